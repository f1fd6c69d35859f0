"""Shuffles and choices."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.axes import as_axis
from ..arrays.coercion import as_array
from ..arrays.maps import as_scalar, require_writable
from ..arrays.shapes import as_int, as_ints, inserted, product, removed, size_of
from ..arrays.traversal import Nest
from ..intrinsics import Array, Value, convert, is_number, rank, reject
from ..numbers.kinds import INT, INT64
from .sampling import below, require, vector
from .source import UINT64, Source, is_legacy, masked, run


def shuffle(source: Source, x: Value, axis: int) -> None:
    shuffle_by(lambda last: convert(masked(source, convert(last, UINT64)), INT), x, axis)


def shuffle_by(partner: Value, x: Value, axis: int) -> None:
    """Fisher and Yates's shuffle. `partner(last)` is an index up to `last` inclusive."""
    if not isinstance(x, np.ndarray):
        for last in range(len(x) - 1, 0, -1):
            other = partner(last)
            x[last], x[other] = x[other], x[last]
        return
    if rank(x) == 0:
        reject("an array with no axes cannot be shuffled")
    require_writable(x)
    along = as_axis(axis, rank(x))
    if size_of(x) == 0:
        return
    for last in range(op.shape(x)[along] - 1, 0, -1):
        other = partner(last)
        if rank(x) == 1:
            _swap(x, (last,), (other,))
        else:
            for rest in Nest(removed(op.shape(x), along), "C"):
                _swap(x, inserted(rest, along, last), inserted(rest, along, other))


def _swap(x: Array, first: Value, second: Value) -> None:
    # A structure's element is a view.
    held = op.load(x, first).copy() if op.kind(x) == "V" else op.load(x, first)
    op.store(x, first, op.load(x, second))
    op.store(x, second, held)


def permutation(source: Source, x: Value, axis: int) -> Array:
    result = np.arange(as_int(x)) if is_number(x) else as_array(x).copy()
    shuffle(source, result, axis)
    return result


def choice(
    source: Source, a: Value, size: Value, replace: bool, p: Value, axis: int, shuffles: bool
) -> Value:
    pool = a if is_number(a) else as_scalar(as_array(a))
    along = 0 if is_number(pool) else as_axis(axis, rank(pool))
    count = as_int(pool) if is_number(pool) else op.shape(pool)[along]
    if is_legacy(source) and not is_number(pool) and rank(pool) > 1:
        raise ValueError("a must be 1-dimensional")
    lengths = () if size is None else as_ints(size)
    require(count > 0 or product(lengths) == 0, "a cannot be empty unless no samples are taken")
    if size is None and p is None and replace is True:
        chosen = convert(below(source, convert(count - 1, UINT64)), INT)
    else:
        indices = new_array(lengths, INT64)
        _choose(source, count, indices, replace, p, shuffles)
        chosen = int(op.load(indices, ())) if size is None else indices
    if is_number(pool):
        return chosen
    return pool[chosen] if rank(pool) == 1 else np.take(pool, chosen, along)


def _choose(
    source: Source, count: int, indices: Array, replace: bool, p: Value, shuffles: bool
) -> None:
    out, wanted = op.data(indices), size_of(indices)
    require(replace or wanted <= max(count, 0), "cannot take a larger sample than the population")
    if p is not None:
        weights = _weights(p, count)
        if not replace:
            require(np.sum(weights > 0) >= wanted, "Fewer non-zero entries in p than size")
        run(source, "fill_weighted", bool(replace), op.data(weights), count, out, wanted)
    elif replace:
        run(source, "fill_bounded", 0, convert(count - 1, UINT64), out, wanted)
    elif is_legacy(source):
        shuffled = permutation(source, count, 0)
        op.move(out, op.data(shuffled), 8 * wanted)
    else:
        run(source, "fill_distinct", convert(count, INT), bool(shuffles), out, wanted)


def _weights(p: Value, count: int) -> Array:
    weights = vector(p, "p")
    require(len(weights) == count, "a and p must have the same size")
    total = 0.0
    for weight in weights:
        require(weight >= 0, "probabilities must not be negative or NaN")
        total += weight
    size = op.itemsize(p) if isinstance(p, np.ndarray) and op.kind(p) == "f" else 8
    tolerance = 2.0**-26 if size == 8 else 2.0**-11.5 if size == 4 else 2.0**-5
    require(abs(total - 1) <= tolerance, "probabilities do not sum to 1")
    return weights
