"""`searchsorted`, `digitize`, `argwhere` and `flatnonzero`."""

from collections.abc import Callable

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous, new_array
from ..arrays.coercion import as_array, as_operand, is_scalar
from ..arrays.dtypes import numpy_type
from ..arrays.gathering import count_true, true_indices
from ..arrays.loops import BOOL
from ..arrays.maps import as_scalar, converted, elementwise
from ..arrays.reshaping import ravel
from ..arrays.shapes import up_to
from ..arrays.traversal import Nest
from ..intrinsics import Array, Number, Value, implements, kind, load, rank, shape, store
from ..numbers.kinds import INT64
from ..numbers.machine import cast
from .ranks import REAL_KINDS, precedes

# Searches that advance together, so that their loads overlap.
_BATCH = 64


def count_leading(length: int, holds_at: Callable[[int], Number]) -> Value:
    """How many places pass a test that fails from some place on. No branch depends on the test."""
    if length == 0:
        return 0
    base, span = 0, length
    while span > 1:
        half = op.shift_right(span, 1)
        middle = op.add_exact(base, half)
        base, span = op.select(holds_at(middle), middle, base), op.sub_exact(span, half)
    return op.add_exact(base, op.convert(holds_at(base), int))


def count_leading_for(keys: Array, length: int, holds: Callable[[int, Number], Number]) -> Array:
    """`count_leading` for each of a vector of keys."""
    counts = new_array(shape(keys), INT64, "C", True)
    for begin in range(0, len(keys) if length > 0 else 0, _BATCH):
        end = op.minimum(op.add_exact(begin, _BATCH), len(keys))
        span = length
        while span > 0:
            half = op.shift_right(span, 1)
            step = op.maximum(half, 1)
            for k in range(begin, end):
                base = op.convert(load(counts, (k,)), int)
                moves = holds(op.add_exact(base, half), load(keys, (k,)))
                store(counts, (k,), cast(op.add_exact(base, op.select(moves, step, 0)), INT64))
            span = op.sub_exact(span, step)
    return counts


@implements("numpy.searchsorted", "numpy.ndarray.searchsorted")
def searchsorted(a: Value, v: Value, side: str = "left", sorter: Value = None) -> Value:
    if side not in ("left", "right"):
        raise ValueError("search side must be 'left' or 'right'")
    given = as_array(a)
    if rank(given) != 1:
        raise ValueError("the sorted array must have one axis")
    ordered = given if sorter is None else in_sorted_order(given, as_array(sorter))
    return insertion_places(ordered, as_operand(v), side == "right")


def in_sorted_order(a: Array, sorter: Array) -> Array:
    if rank(sorter) != 1 or kind(sorter) not in ("i", "u"):
        raise TypeError("sorter must be a vector of integers")
    if len(sorter) != len(a):
        raise ValueError("sorter.size must equal a.size")
    if np.any((sorter < 0) | (sorter >= len(a))):
        raise ValueError("Sorter index out of range.")
    return a[sorter]


def insertion_places(ordered: Array, values: Value, after_equals: bool) -> Value:
    common = op.promote(ordered, numpy_type(values))

    def comes_first(place: int, key: Number) -> Number:
        x = cast(load(ordered, (place,)), common)
        return op.invert(precedes(key, x)) if after_equals else precedes(x, key)

    if is_scalar(as_scalar(values)):
        key = cast(as_scalar(values), common)
        return cast(count_leading(len(ordered), lambda place: comes_first(place, key)), INT64)
    places = count_leading_for(ravel(converted(values, common)), len(ordered), comes_first)
    return contiguous(op.data(places), shape(values))


@implements("numpy.digitize")
def digitize(x: Value, bins: Value, right: bool = False) -> Value:
    values, edges = as_operand(x), as_array(bins)
    if kind(values) not in REAL_KINDS or kind(edges) not in REAL_KINDS:
        raise TypeError("`digitize` takes real numbers")
    if rank(edges) != 1:
        raise ValueError("bins must have one axis")
    count = len(edges)
    is_rising = not np.any(elementwise(precedes, edges[1:], edges[:-1]))
    if not is_rising and np.any(elementwise(precedes, edges[:-1], edges[1:])):
        raise ValueError("bins must be monotonically increasing or decreasing")
    places = insertion_places(edges if is_rising else edges[::-1], values, not right)
    return elementwise(lambda k: op.select(is_rising, k, op.sub(count, k)), places)


@implements("numpy.flatnonzero")
def flatnonzero(a: Value) -> Array:
    return true_indices(ravel(converted(as_array(a), BOOL)))[0]


@implements("numpy.argwhere")
def argwhere(a: Value) -> Array:
    mask = converted(as_array(a), BOOL)
    count = count_true(mask)
    room = new_array((count + 1, rank(mask)), INT64, "C", True)
    filled = 0
    for index in Nest(shape(mask), "C"):
        for k in up_to(rank(mask)):
            store(room, (op.minimum(filled, count), k), cast(index[k], INT64), mask)
        filled = op.add_exact(filled, op.convert(load(mask, index), int))
    return contiguous(op.data(room), (count, rank(mask)))
