"""Copies with parts inserted or left out."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import as_layout, new_array
from ..arrays.axes import as_axes, as_axis, is_among
from ..arrays.coercion import as_array
from ..arrays.gathering import as_key, is_mask
from ..arrays.keys import position, span
from ..arrays.maps import as_scalar, assign, without_leading_ones
from ..arrays.shapes import is_index, picked, repeated, replaced, size_of, up_to
from ..intrinsics import Array, Value, element_type, implements, rank, shape
from ..numbers.kinds import INT64
from .regions import box, keys_along, on_axis, paste, slab


@implements("numpy.delete")
def delete(arr: Value, obj: Value, axis: Value = None) -> Array:
    a, along = with_axis(arr, axis)
    length = picked(shape(a), along)
    if is_index(obj):
        place = position(obj, length, along)
        result = new_array(
            replaced(shape(a), along, length - 1), element_type(a), as_layout("K", a)
        )
        paste_around(result, a, along, place, 1, 0)
        return result
    keep = np.ones(length, np.bool_)
    key = as_key(obj)
    if is_mask(key) and shape(key) != (length,):
        raise ValueError(f"a mask of what to delete must be a vector of length {length}")
    keep[key] = False
    return np.compress(keep, a, along)


def with_axis(value: Value, axis: Value) -> tuple[Array, int]:
    """An array and a valid axis of it. `None` is the axis of the flattened array."""
    if axis is None:
        return np.ravel(value), 0
    a = as_array(value)
    return a, as_axis(axis, rank(a))


def paste_around(result: Array, a: Array, axis: int, place: int, dropped: int, gap: int) -> None:
    """Copies `a`, but for `dropped` places from `place`, where it leaves a gap."""
    rest = picked(shape(a), axis) - place - dropped
    paste(slab(result, axis, 0, place), slab(a, axis, 0, place))
    paste(slab(result, axis, place + gap, rest), slab(a, axis, place + dropped, rest))


@implements("numpy.insert")
def insert(arr: Value, obj: Value, values: Value, axis: Value = None) -> Array:
    a, along = with_axis(arr, axis)
    new = np.array(values, element_type(a), copy=None, ndmin=rank(a))
    if isinstance(obj, slice):
        start, count, step = span(obj, picked(shape(a), along))
        places: Value = start + np.arange(count) * step
    else:
        places = as_scalar(as_key(obj))
    if is_index(places):
        return insert_at(a, places, np.moveaxis(new, 0, along), along)
    if rank(places) != 1:
        raise ValueError("the places to insert at must be a number or a vector")
    indices = np.nonzero(places)[0] if is_mask(places) else places
    if len(indices) == 1:
        return insert_at(a, indices[0], new, along)
    return on_axis(along, rank(a), lambda k: insert_each(a, indices, new, k))


def insert_at(a: Array, index: int, values: Array, axis: int) -> Array:
    length, count = picked(shape(a), axis), picked(shape(values), axis)
    place = place_before(index, length)
    result = new_array(replaced(shape(a), axis, length + count), element_type(a))
    assign(slab(result, axis, place, count), without_leading_ones(values, rank(a)))
    paste_around(result, a, axis, place, 0, count)
    return result


def place_before(index: int, length: int) -> int:
    if not -length <= index <= length:
        raise IndexError(f"index {index} is out of bounds for an axis with size {length}")
    return int(index) + length if index < 0 else int(index)


def insert_each(a: Array, indices: Array, values: Array, axis: int) -> Array:
    length = shape(a)[axis]
    places = np.empty(len(indices), INT64)
    # Counts the values before each old element, to find where that element goes.
    ends = np.zeros(length + 1, INT64)
    for k in range(len(indices)):
        places[k] = place_before(indices[k], length)
        ends[places[k]] += 1
    for k in range(length):
        ends[k + 1] += ends[k] + 1
    result = new_array(replaced(shape(a), axis, length + len(indices)), element_type(a))
    result[keys_along(axis, ends[:length])] = a
    for k in range(len(indices) - 1, -1, -1):
        ends[places[k]] -= 1
        places[k] = ends[places[k]]
    result[keys_along(axis, places)] = values
    return result


@implements("numpy.trim_zeros")
def trim_zeros(filt: Array, trim: str = "fb", axis: Value = None) -> Array:
    if not isinstance(filt, np.ndarray):
        op.reject(f"`trim_zeros` takes an array in compiled code, not {filt}")
    if op.literally(trim) not in ("fb", "bf", "f", "b", "FB", "BF", "F", "B"):
        raise ValueError("`trim` must be 'f', 'b' or 'fb'")
    axes = as_axes(axis, rank(filt))
    starts, lengths = repeated(0, rank(filt)), shape(filt)
    for k in up_to(rank(filt)):
        if is_among(k, axes):
            start, end = 0, lengths[k]
            while trim not in ("b", "B") and start < end and is_blank(filt, k, start):
                start += 1
            while trim not in ("f", "F") and start < end and is_blank(filt, k, end - 1):
                end -= 1
            starts, lengths = replaced(starts, k, start), replaced(lengths, k, end - start)
    return box(filt, starts, lengths)


def is_blank(a: Array, axis: int, place: int) -> bool:
    if rank(a) == 1:
        return not op.load(a, (place,))
    return size_of(a) == 0 or not np.any(slab(a, axis, place, 1))
