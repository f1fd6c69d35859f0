"""Joining arrays. Each piece is written straight into the result, so a lazy map stays lazy."""

from collections.abc import Callable

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous
from ..arrays.axes import as_axis
from ..arrays.coercion import any_item, as_array, as_operand, is_list, nested_shape, nested_type
from ..arrays.dtypes import as_element_type, numpy_type, require_castable, weak_cast
from ..arrays.maps import assign
from ..arrays.shapes import inserted, picked, product, removed, replaced, same_shape, up_to
from ..arrays.traversal import Nest, common_layout
from ..intrinsics import Array, Shape, Type, Value, data, implements, is_number
from ..numbers.machine import cast
from .regions import destination, paste, slab


@implements("numpy.concatenate", "numpy.concat")
def concatenate(
    arrays: Value,
    /,
    axis: Value = 0,
    out: Array = None,
    *,
    dtype: Value = None,
    casting: str = "same_kind",
) -> Array:
    pieces = as_pieces(arrays)
    if axis is None and isinstance(pieces, tuple):
        pieces = with_numbers_typed(pieces)
    element = joined_type(pieces, dtype, casting, out)
    if axis is None:
        return run_together(pieces, element, out)
    if first_rank(pieces) == 0:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    return join(pieces, as_axis(axis, first_rank(pieces)), lambda _: (), element, out)


@implements("numpy.stack")
def stack(
    arrays: Value,
    axis: int = 0,
    out: Array = None,
    *,
    dtype: Value = None,
    casting: str = "same_kind",
) -> Array:
    pieces = as_pieces(arrays)
    along = as_axis(axis, first_rank(pieces) + 1)
    element = joined_type(pieces, dtype, casting, out)
    return join(pieces, along, lambda _: (along,), element, out)


@implements("numpy.hstack")
def hstack(tup: Value, *, dtype: Value = None, casting: str = "same_kind") -> Array:
    pieces = as_pieces(tup)
    axis = 0 if first_rank(pieces) < 2 else 1
    return join(pieces, axis, lambda ndim: up_to(1 - ndim), joined_type(pieces, dtype, casting))


@implements("numpy.vstack", "numpy.row_stack")
def vstack(tup: Value, *, dtype: Value = None, casting: str = "same_kind") -> Array:
    pieces = as_pieces(tup)
    return join(pieces, 0, lambda ndim: up_to(2 - ndim), joined_type(pieces, dtype, casting))


@implements("numpy.dstack")
def dstack(tup: Value) -> Array:
    pieces = as_pieces(tup)
    added = ((0, 1, 2), (0, 2), (2,))
    return join(pieces, 2, lambda ndim: added[ndim] if ndim < 3 else (), joined_type(pieces))


@implements("numpy.column_stack")
def column_stack(tup: Value) -> Array:
    pieces = as_pieces(tup)
    return join(pieces, 1, lambda ndim: (0, 1)[ndim:], joined_type(pieces))


@implements("numpy.append")
def append(arr: Value, values: Value, axis: Value = None) -> Array:
    pieces = tuple(cast(x, numpy_type(x)) if is_number(x) else x for x in (arr, values))
    return concatenate(pieces, axis)


@implements("numpy.block")
def block(arrays: Value) -> Array:
    if not isinstance(arrays, tuple) and not is_list(arrays):
        return np.array(arrays)
    depth, ndim = nesting(arrays)
    return blocked(arrays, depth, ndim if ndim > depth else depth)


def nesting(blocks: Value) -> tuple[int, int]:
    """How deep the lists go, and the highest rank in them."""
    if is_list(blocks):
        depth, ndim = nesting(any_item(blocks))
        return depth + 1, ndim
    if not isinstance(blocks, tuple):
        return 0, op.rank(blocks) if isinstance(blocks, np.ndarray) else 0
    if len(blocks) == 0:
        raise ValueError("a list of blocks cannot be empty")
    depth, ndim = nesting(blocks[0])
    for other in blocks[1:]:
        if nesting(other)[0] != depth:
            raise ValueError("list depths are mismatched")
        ndim = nesting(other)[1] if nesting(other)[1] > ndim else ndim
    return depth + 1, ndim


def blocked(blocks: Value, depth: int, ndim: int) -> Value:
    if depth == 0:
        return blocks
    pieces = as_pieces(blocks if depth == 1 else [blocked(x, depth - 1, ndim) for x in blocks])
    return join(pieces, ndim - depth, lambda own: up_to(ndim - own), joined_type(pieces))


def as_pieces(arrays: Value) -> Value:
    """A tuple, list or array with at least one item."""
    if not isinstance(arrays, (tuple, np.ndarray)) and not is_list(arrays):
        op.reject(f"the arrays to join must be in a tuple or a list, not {arrays}")
    if len(arrays) == 0:
        raise ValueError("need at least one array to concatenate")
    return tuple(as_operand(piece) for piece in arrays) if isinstance(arrays, tuple) else arrays


def with_numbers_typed(pieces: Value) -> Value:
    """Gives numbers the pieces' common type, in which Python's count only for their kind."""
    if not any(is_number(piece) for piece in pieces):
        return pieces
    element = op.element_type(np.result_type(*pieces))
    return tuple(weak_cast(x, element) if is_number(x) and op.is_python(x) else x for x in pieces)


def first_rank(pieces: Value) -> int:
    return len(nested_shape(pieces[0]))


def joined_type(
    pieces: Value, dtype: Value = None, casting: str = "same_kind", out: Array = None
) -> Type:
    if dtype is not None and out is not None:
        raise TypeError("only one of `out` and `dtype` can be given")
    element = as_element_type(dtype, nested_type(pieces) if out is None else out)
    if dtype is not None or out is not None or casting != "same_kind":
        for piece in pieces if isinstance(pieces, tuple) else (pieces,):
            require_castable(nested_type(piece), element, casting)
    return element


def join(
    pieces: Value, axis: int, added: Callable[[int], Shape], element: Type, out: Array = None
) -> Array:
    """Joins along a valid axis, after giving a piece of rank `n` the new axes `added(n)`."""
    lengths = padded_shape(pieces[0], added)
    total = 0
    for piece in pieces:
        own = padded_shape(piece, added)
        if len(own) != len(lengths):
            raise ValueError("all the input arrays must have the same number of dimensions")
        if not same_shape(removed(own, axis), removed(lengths, axis)):
            raise ValueError(f"cannot join arrays of shapes {lengths} and {own} along axis {axis}")
        total += picked(own, axis)
    is_plain = len(added(first_rank(pieces))) == 0
    layout = common_layout(pieces if isinstance(pieces, tuple) else (pieces[0],))
    result = destination(out, replaced(lengths, axis, total), element, layout if is_plain else "C")
    if out is None and are_components(pieces, axis, added):
        for index in Nest(lengths[:-1], "C"):
            for k in up_to(len(pieces)):
                op.store(result, (*index, k), cast(op.load(pieces[k], index), element), pieces[k])
        return result
    start = 0
    for piece in pieces:
        own = nested_shape(piece)
        length = picked(padded_shape(piece, added), axis)
        part = slab(result, axis, start, length)
        steps = op.strides(part)
        for new in added(len(own))[::-1]:
            steps = removed(steps, new)
        target = op.view(data(part), own, steps, op.order(part), True)
        if out is None:
            paste(target, piece)
        else:
            assign(target, as_array(piece))
        start = op.add(start, length)
    return result


def are_components(pieces: Value, axis: int, added: Callable[[int], Shape]) -> bool:
    """Whether each piece is one place along a new last axis, so that one pass writes them all."""
    return (
        isinstance(pieces, tuple)
        and op.is_constant(axis)
        and all(
            isinstance(a, np.ndarray) and added(axis) == (axis,) and op.rank(a) == axis
            for a in pieces
        )
    )


def padded_shape(piece: Value, added: Callable[[int], Shape]) -> Shape:
    lengths = nested_shape(piece)
    for new in added(len(lengths)):
        lengths = inserted(lengths, new, 1)
    return lengths


def run_together(pieces: Value, element: Type, out: Array) -> Array:
    """The elements of each piece in C order, in one vector."""
    total = 0
    for piece in pieces:
        total += product(nested_shape(piece))
    result = destination(out, (total,), element)
    start = 0
    for piece in pieces:
        own = nested_shape(piece)
        part = slab(result, 0, start, product(own))
        if out is None:
            paste(contiguous(data(part), own), piece)
        else:
            assign(part, np.ravel(piece))
        start = op.add(start, product(own))
    return result
