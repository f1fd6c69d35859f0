"""`numpy.pad`. The borders are filled an axis at a time, each from the last one's result."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import as_layout, new_array
from ..arrays.coercion import as_array
from ..arrays.dtypes import stored
from ..arrays.maps import assign, fill
from ..arrays.shapes import as_int, repeated, replaced, size_of, up_to
from ..arrays.traversal import Nest
from ..intrinsics import Array, Value, element_type, implements, is_number, kind, rank, shape
from .regions import box, paste, slab

COPYING_MODES = ("edge", "wrap", "reflect", "symmetric")
STATISTICS = (("maximum", "max"), ("minimum", "min"), ("mean", "mean"), ("median", "median"))


@implements("numpy.pad")
def pad(
    array: Value,
    pad_width: Value,
    mode: str = "constant",
    *,
    constant_values: Value = None,
    end_values: Value = None,
    stat_length: Value = None,
    reflect_type: Value = None,
) -> Array:
    a = as_array(array)
    is_statistic = any(op.literally(mode) == name for name, _ in STATISTICS)
    if not is_statistic and mode not in (*COPYING_MODES, "constant", "linear_ramp", "empty"):
        op.reject(f"`pad` has no mode {mode} in compiled code")
    if reflect_type is not None and op.literally(reflect_type) != "even":
        op.reject("`pad` only reflects evenly in compiled code")
    if (
        (constant_values is not None and mode != "constant")
        or (end_values is not None and mode != "linear_ramp")
        or (stat_length is not None and not is_statistic)
        or (reflect_type is not None and mode not in ("reflect", "symmetric"))
    ):
        raise ValueError("unsupported keyword arguments for this mode")
    axes, lengths = up_to(rank(a)), shape(a)
    widths = as_lengths(pad_width, rank(a))
    padded = tuple(widths[k][0] + lengths[k] + widths[k][1] for k in axes)
    starts = tuple(before for before, _ in widths)
    result = new_array(padded, element_type(a), as_layout("K", a))
    paste(box(result, starts, lengths), a)
    if mode == "empty":
        return result
    if mode != "constant" and size_of(a) == 0:
        if any(lengths[k] == 0 and padded[k] > 0 for k in axes):
            raise ValueError(
                "can't extend an empty axis with modes other than 'constant' or 'empty'"
            )
        return result
    values = constant_values if mode == "constant" else end_values
    settings = as_pairs(0 if values is None else values, rank(a))
    if stat_length is not None:
        settings = as_lengths(stat_length, rank(a))
    for k in axes:
        corner = (*repeated(0, k + 1), *starts[k + 1 :])
        band = box(result, corner, (*padded[: k + 1], *lengths[k + 1 :]))
        inside = slab(band, k, starts[k], lengths[k])
        for side in range(2):
            # Places are counted from the first element inside.
            first = lengths[k] if side else -starts[k]
            border = slab(band, k, starts[k] + first, widths[k][side])
            if mode == "constant":
                fill(border, stored(settings[k][side], element_type(a)))
            elif mode in COPYING_MODES:
                copy_outward(border, inside, k, first, mode)
            elif mode == "linear_ramp":
                ramp(border, inside, k, side, settings[k][side])
            else:
                count = lengths[k] if stat_length is None else min(settings[k][side], lengths[k])
                near = slab(inside, k, lengths[k] - count if side else 0, count)
                assign(border, statistic(near, k, mode))
    return result


def as_pairs(value: Value, ndim: int) -> Value:
    """For each axis, what goes before and after it."""
    if is_number(value):
        return repeated((value, value), ndim)
    if isinstance(value, tuple) and len(value) == 2 and all(is_number(x) for x in value):
        return repeated(value, ndim)
    table = np.broadcast_to(value, (ndim, 2))
    return tuple((table[k, 0], table[k, 1]) for k in up_to(ndim))


def as_lengths(value: Value, ndim: int) -> Value:
    pairs = tuple((as_int(before), as_int(after)) for before, after in as_pairs(value, ndim))
    if any(before < 0 or after < 0 for before, after in pairs):
        raise ValueError("index can't contain negative values")
    return pairs


def copy_outward(border: Array, inside: Array, axis: int, first: int, mode: str) -> None:
    length = shape(inside)[axis]
    for outer in Nest(shape(border)[: axis + 1], "C"):
        place = folded(op.add(first, outer[axis]), length, mode)
        for inner in Nest(shape(border)[axis + 1 :], "C"):
            index = (*outer, *inner)
            op.store(border, index, op.load(inside, replaced(index, axis, place)))


def folded(place: int, length: int, mode: str) -> int:
    """The place inside an axis that a place outside it repeats."""
    if mode == "edge":
        return 0 if place < 0 else length - 1
    if mode == "wrap":
        return place % length
    period = 2 * length if mode == "symmetric" else max(2 * length - 2, 1)
    phase = place % period
    return phase if phase < length else period - phase - (1 if mode == "symmetric" else 0)


def ramp(border: Array, inside: Array, axis: int, side: int, end: Value) -> None:
    edge = np.squeeze(slab(inside, axis, shape(inside)[axis] - 1 if side else 0, 1), axis)
    inward = np.linspace(end, edge, shape(border)[axis], False, dtype=border.dtype, axis=axis)
    assign(np.flip(border, axis) if side else border, inward)


def statistic(near: Array, axis: int, mode: str) -> Array:
    for name, function in STATISTICS:
        if mode == name:
            values = getattr(np, function)(near, axis, keepdims=True)
    return np.rint(values) if kind(near) in ("i", "u") and kind(values) == "f" else values
