"""`sort`, `argsort`, `partition`, `argpartition`, `lexsort` and `sort_complex`."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.axes import as_axis
from ..arrays.coercion import as_array, at_least_vector
from ..arrays.keys import part_at
from ..arrays.lines import for_lines, map_lines, moved_last
from ..arrays.maps import converted, copied, initialize, require_writable
from ..arrays.reshaping import flatten, ravel
from ..arrays.shapes import as_int, picked, same_shape, size_of
from ..arrays.traversal import Nest, common_layout
from ..intrinsics import Array, Value, element_type, implements, load, rank, shape
from ..numbers.kinds import INT64
from ..numbers.machine import cast
from .ranks import precedes
from .vectors import (
    lexical_order,
    rearrange_stably,
    scratch_copy,
    settle,
    settle_any,
    write_order,
)


@implements("numpy.sort")
def sort(
    a: Value, axis: Value = -1, kind: Value = None, order: Value = None, *, stable: Value = None
) -> Array:
    result = copy_to_sort(a, axis)
    sort_lines(result, -1 if axis is None else axis, wants_stable(kind, order, stable), settle)
    return result


@implements("numpy.ndarray.sort")
def sort_in_place(
    a: Array, axis: Value = -1, kind: Value = None, order: Value = None, *, stable: Value = None
) -> None:
    require_writable(a)
    sort_lines(a, axis, wants_stable(kind, order, stable), settle_any)


def copy_to_sort(a: Value, axis: Value) -> Array:
    if axis is None:
        return flatten(a)
    source = as_array(a)
    return copied(source, element_type(source), shape(source), common_layout((source,)))


def wants_stable(kind: Value, order: Value, stable: Value) -> bool:
    require_no_fields(order)
    if kind is None:
        return stable is not None and bool(stable)
    if stable is not None:
        raise ValueError("`kind` and `stable` parameters can't be provided at the same time")
    if kind not in ("quicksort", "heapsort", "mergesort", "stable"):
        raise ValueError("sort kind must be one of 'quicksort', 'heapsort', 'mergesort', 'stable'")
    return kind in ("mergesort", "stable")


def require_no_fields(order: Value) -> None:
    if order is not None:
        op.reject("compiled code cannot sort by `order`", "use `np.lexsort` on the fields")


def sort_lines(a: Array, axis: Value, is_stable: bool, settle_line: Value) -> None:
    def sort_line(line: Array) -> None:
        if op.kind(line) == "f" and is_stable and has_distinct_equals(line):
            rearrange_stably(line)
        else:
            settle_line(line, 0, len(line))

    for_lines(as_axis(axis, rank(a)), sort_line, a)


def has_distinct_equals(line: Array) -> bool:
    """Only signed zeros and NaNs can show whether a sort of floats was stable."""
    return bool(np.any(np.isnan(line) | ((line == 0) & np.signbit(line))))


@implements("numpy.argsort", "numpy.ndarray.argsort")
def argsort(
    a: Value, axis: Value = -1, kind: Value = None, order: Value = None, *, stable: Value = None
) -> Array:
    wants_stable(kind, order, stable)
    source = ravel(a) if axis is None else at_least_vector(as_array(a))
    return orders_along(source, as_axis(-1 if axis is None else axis, rank(source)))


def orders_along(a: Array, axis: int) -> Array:
    spare = new_array((picked(shape(a), axis) if size_of(a) > 0 else 0,), INT64)
    return map_lines(a, axis, INT64, lambda line, order: write_order(line, order, spare))


@implements("numpy.partition")
def partition(
    a: Value, kth: Value, axis: Value = -1, kind: str = "introselect", order: Value = None
) -> Array:
    require_selection(kind, order)
    result = copy_to_sort(a, axis)
    partition_lines(result, kth, -1 if axis is None else axis, settle)
    return result


@implements("numpy.ndarray.partition")
def partition_in_place(
    a: Array, kth: Value, axis: Value = -1, kind: str = "introselect", order: Value = None
) -> None:
    require_selection(kind, order)
    require_writable(a)
    partition_lines(a, kth, axis, settle_any)


def require_selection(kind: str, order: Value) -> None:
    require_no_fields(order)
    if kind != "introselect":
        raise ValueError("select kind must be 'introselect'")


def partition_lines(a: Array, kth: Value, axis: Value, settle_line: Value) -> None:
    along = as_axis(axis, rank(a))
    first, stop = places_between(kth, a, along)
    for_lines(along, lambda line: settle_line(line, first, stop), a)


def places_between(kth: Value, a: Array, axis: int) -> tuple[int, int]:
    """The run of places from the least `kth` to the greatest."""
    places = (kth,) if op.is_number(kth) else as_array(kth)
    if op.kind(kth if op.is_number(kth) else places) == "b":
        raise ValueError("Booleans unacceptable as partition index")
    if not op.is_number(kth) and rank(places) > 1:
        raise ValueError("kth array must have dimension <= 1")
    length = picked(shape(a), axis)
    first, stop = length, 0
    for given in places if op.is_number(kth) else at_least_vector(places):
        k = as_int(given)
        if size_of(a) > 0 and not -length <= k < length:
            raise ValueError(f"kth(={k}) out of bounds ({length})")
        place = k + length if k < 0 else k
        first, stop = min(first, place), max(stop, place + 1)
    return first, stop


@implements("numpy.argpartition", "numpy.ndarray.argpartition")
def argpartition(
    a: Value, kth: Value, axis: Value = -1, kind: str = "introselect", order: Value = None
) -> Array:
    require_selection(kind, order)
    source = ravel(a) if axis is None else at_least_vector(as_array(a))
    along = as_axis(-1 if axis is None else axis, rank(source))
    first, _ = places_between(kth, source, along)
    if not op.is_number(kth):
        return orders_along(source, along)
    return map_lines(source, along, INT64, lambda line, places: split_at(line, first, places))


def split_at(line: Array, kth: int, places: Array) -> None:
    """Lists the places of what sorts before the `kth` element, of its equals, and of the rest."""
    length = len(line)
    if length == 0:
        return
    values = scratch_copy(line)
    settle(values, kth, kth + 1)
    pivot = cast(load(values, (kth,)), element_type(line))
    ties = new_array((length,), INT64)
    low, tied, high = 0, 0, length - 1
    for k in range(length):
        x = load(line, (k,))
        is_low, is_high = op.convert(precedes(x, pivot), int), op.convert(precedes(pivot, x), int)
        # Each list gets every place and keeps only its own, so that no branch is mispredicted.
        op.store(places, (low,), cast(k, INT64))
        op.store(places, (high,), cast(k, INT64))
        op.store(ties, (tied,), cast(k, INT64))
        low, high = op.add_exact(low, is_low), op.sub_exact(high, is_high)
        tied = op.add_exact(tied, op.sub_exact(1, op.bit_or(is_low, is_high)))
    initialize(places[low : low + tied], ties[:tied])


@implements("numpy.lexsort")
def lexsort(keys: Value, axis: Value = -1) -> Array:
    if not isinstance(keys, tuple):
        stacked = as_array(keys)
        if len(stacked) == 0:
            raise TypeError("need sequence of keys with len > 0 in lexsort")
        if rank(stacked) < 2:
            op.reject("the keys of `lexsort` must be arrays", "pass a tuple of them")
        lengths = shape(stacked)[1:]
        along = as_axis(axis, len(lengths))
        table = moved_last(stacked, (0, along + 1))
        return order_lines(lengths, along, lambda index: part_at(table, index))
    if len(keys) == 0:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    columns = tuple(as_array(key) for key in keys)
    for column in columns[1:]:
        if not same_shape(shape(column), shape(columns[0])):
            raise ValueError("all keys need to be the same shape")
    along = as_axis(axis, rank(columns[0]))
    moved = tuple(moved_last(column, (along,)) for column in columns)
    return order_lines(
        shape(columns[0]), along, lambda index: tuple(part_at(key, index) for key in moved)
    )


def order_lines(lengths: Value, axis: int, keys_at: Value) -> Array:
    if len(lengths) == 1:
        return lexical_order(keys_at(()))
    result = new_array(lengths, INT64)
    lines = moved_last(result, (axis,))
    for index in Nest(shape(lines)[:-1], "C"):
        initialize(part_at(lines, index), lexical_order(keys_at(index)))
    return result


@implements("numpy.sort_complex")
def sort_complex(a: Value) -> Array:
    ordered = sort(a)
    if op.kind(ordered) == "c":
        return ordered
    is_narrow = op.kind(ordered) in ("i", "u") and op.itemsize(ordered) <= 2
    return converted(ordered, element_type(np.complex64 if is_narrow else np.complex128))
