"""`einsum`. Its subscripts are read at compile time, into a *term* for each operand: a string with
a label for each axis. The axes that an ellipsis stands for get labels that users cannot write.
"""

import numpy as np

from ..arrays.axes import with_axes
from ..arrays.coercion import as_array
from ..arrays.dtypes import working_type
from ..arrays.keys import subview
from ..arrays.maps import as_scalar, converted
from ..arrays.methods import deliver_reduced, reduce
from ..arrays.shapes import up_to
from ..building.matrices import diagonal_view
from ..intrinsics import (
    Array,
    Value,
    element_type,
    implements,
    is_writable,
    literally,
    rank,
    reject,
    shape,
)
from .multiply import products, rounded
from .products import grouped_product, product_type

ELLIPSIS_LABELS = "0123456789!#$%&()*+/:;<=?@[]^_|~"


@implements("numpy.einsum")
def einsum(
    subscripts: str,
    /,
    *operands: Value,
    out: Array = None,
    dtype: Value = None,
    casting: str = "safe",
    optimize: Value = False,
) -> Value:
    if not isinstance(subscripts, str):
        reject("`einsum` takes its subscripts as a string in compiled code")
    arrays = tuple(as_array(operand) for operand in operands)
    terms, output = parsed(literally(subscripts), tuple(rank(a) for a in arrays))
    element = product_type(
        arrays if out is None or dtype is not None else (*arrays, out), dtype, casting
    )
    is_view = len(arrays) == 1 and len(without(terms[0], output)) == 0
    working = element if is_view else working_type(element)
    a, term = diagonals(converted(arrays[0], working), terms[0])
    for k in up_to(len(arrays))[1:]:
        needed = output
        for later in terms[k + 1 :]:
            for label in later:
                needed = needed + without(label, needed)
        b, b_term = diagonals(converted(arrays[k], working), terms[k])
        a, term = paired(a, term, b, b_term, needed)
    a, term = summed(a, term, output)
    result = rounded(arranged(a, term, output), element)
    return as_scalar(result) if out is None else deliver_reduced(result, out)


def paired(a: Array, a_term: str, b: Array, b_term: str, needed: str) -> Value:
    """The product of two operands and its term. Labels that are not `needed` may be summed away."""
    shared = among(a_term, b_term)
    for label in shared:
        ours, theirs = shape(a)[place(label, a_term)], shape(b)[place(label, b_term)]
        if ours != theirs and ours != 1 and theirs != 1:
            raise ValueError(f"operands could not be broadcast together: {shape(a)} {shape(b)}")
    x, x_term = summed(a, a_term, needed + shared)
    y, y_term = summed(b, b_term, needed + shared)
    rows, columns = without(x_term, shared), without(y_term, shared)
    stack, inner = among(shared, needed), without(shared, needed)
    if len(inner) == 0 or len(rows) + len(columns) == 0:
        term = among(needed, x_term + y_term) + inner if len(rows + columns) > 0 else x_term
        both = products(arranged(x, x_term, term), arranged(y, y_term, term), element_type(x))
        return summed(both, term, needed)
    left = arranged(stretched(x, x_term, y, y_term), x_term, stack + rows + inner)
    right = arranged(stretched(y, y_term, x, x_term), y_term, stack + inner + columns)
    return grouped_product(left, right, len(stack), len(inner)), stack + rows + columns


def diagonals(a: Array, term: str) -> Value:
    """A view in which no label is repeated, and its term."""
    for second in up_to(len(term)):
        first = place(term[second], term)
        if first < second:
            if shape(a)[first] != shape(a)[second]:
                raise ValueError(f"axes with one subscript differ in length, in shape {shape(a)}")
            rest = term[:first] + term[first + 1 : second] + term[second + 1 :]
            return diagonals(diagonal_view(a, 0, first, second, is_writable(a)), rest + term[first])
    return a, term


def summed(a: Array, term: str, needed: str) -> Value:
    """The sum over the labels that are not needed, and its term."""
    axes = tuple(place(label, term) for label in without(term, needed))
    if len(axes) == 0:
        return a, term
    return reduce(np.add, a, axes, element_type(a)), among(term, needed)


def arranged(a: Array, term: str, wanted: str) -> Array:
    """A view with the wanted labels, of length 1 where `a` has none. It may be lazy `a` itself."""
    present = among(wanted, term)
    axes = tuple(place(label, term) for label in present)
    ordered = a if present == term else with_axes(a, axes)
    if wanted[len(wanted) - len(present) :] == present:
        return ordered
    return subview(ordered, tuple(slice(None) if has(term, label) else None for label in wanted))


def stretched(a: Array, term: str, other: Array, other_term: str) -> Array:
    """`a`, broadcast along the labels that it shares with another operand."""
    lengths = tuple(
        shape(other)[place(term[k], other_term)]
        if has(other_term, term[k]) and shape(a)[k] == 1
        else shape(a)[k]
        for k in up_to(len(term))
    )
    return np.broadcast_to(a, lengths)


def parsed(subscripts: str, ranks: Value) -> Value:
    """The operands' terms, and the result's."""
    sides = split(without(subscripts, " "), "->")
    written = split(sides[0], ",")
    if len(sides) > 2 or len(written) != len(ranks):
        raise ValueError("the subscripts do not have one term for each operand")
    terms: Value = ()
    letters, depth = "", 0
    for k in up_to(len(ranks)):
        own = without(written[k], ".")
        term = expanded(written[k], ranks[k] - len(own))
        if len(term) != ranks[k]:
            raise ValueError(f"operand {k} does not have one axis for each of its subscripts")
        terms, letters = (*terms, term), letters + own
        depth = len(term) - len(own) if len(term) - len(own) > depth else depth
    broadcast = expanded("...", depth)
    if len(sides) == 1:
        return terms, broadcast + lone_letters(letters)
    output = expanded(sides[1], depth)
    if len(without(broadcast, output)) > 0:
        raise ValueError("the output has more axes than subscripts, and no ellipsis")
    if any(place(output[k], output) < k for k in up_to(len(output))):
        raise ValueError("the output has a subscript more than once")
    if len(without(output, broadcast + letters)) > 0:
        raise ValueError("the output has a subscript that no input has")
    return terms, output


def expanded(written: str, depth: int) -> str:
    """A term, with so many labels for its ellipsis."""
    parts = split(written, "...")
    letters = parts[0] if len(parts) == 1 else parts[0] + parts[1]
    if len(parts) > 2 or not all("a" <= c <= "z" or "A" <= c <= "Z" for c in letters):
        raise ValueError("subscripts must be letters, with at most one ellipsis in each term")
    if len(parts) == 1 or depth <= 0:
        return letters
    return parts[0] + ELLIPSIS_LABELS[-depth:] + parts[1]


def lone_letters(letters: str) -> str:
    """Those that appear once, in alphabetical order."""
    lone = ""
    for k in up_to(len(letters)):
        letter = letters[k]
        if not has(letters[:k] + letters[k + 1 :], letter):
            lone = inserted(lone, letter)
    return lone


def inserted(ordered: str, letter: str) -> str:
    earlier = kept(ordered, lambda other: other < letter)
    return earlier + letter + ordered[len(earlier) :]


def split(text: str, separator: str) -> tuple[str, ...]:
    for k in up_to(len(text)):
        if text[k : k + len(separator)] == separator:
            return (text[:k], *split(text[k + len(separator) :], separator))
    return (text,)


def place(label: str, term: str) -> int:
    """Where a label first is, or else the term's length."""
    for k in up_to(len(term)):
        if term[k] == label:
            return k
    return len(term)


def has(term: str, label: str) -> bool:
    return place(label, term) < len(term)


def among(term: str, others: str) -> str:
    return kept(term, lambda label: has(others, label))


def without(term: str, others: str) -> str:
    return kept(term, lambda label: not has(others, label))


def kept(term: str, test: Value) -> str:
    labels = ""
    for label in term:
        if test(label):
            labels = labels + label
    return labels
