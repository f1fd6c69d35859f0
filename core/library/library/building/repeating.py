"""The same elements again or in another order: `tile`, `repeat`, `roll` and the flips."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import as_layout, contiguous, new_array
from ..arrays.axes import as_axes, as_axis, is_among
from ..arrays.coercion import as_array, as_operand, at_least_vector
from ..arrays.dtypes import require_castable
from ..arrays.maps import as_scalar, initialize
from ..arrays.reshaping import require_valid
from ..arrays.shapes import as_int, as_ints, inserted, picked, repeated, replaced, size_of, up_to
from ..arrays.traversal import Nest
from ..intrinsics import (
    Array,
    Shape,
    Value,
    data,
    element_type,
    implements,
    load,
    rank,
    shape,
    store,
    strides,
    view,
)
from ..numbers.kinds import INT64
from .regions import box, on_axis, slab


@implements("numpy.tile")
def tile(A: Value, reps: Value) -> Array:
    given, counts = as_array(A), as_ints(reps)
    require_valid(counts)
    counts = (*repeated(1, rank(given) - len(counts)), *counts)
    source = given[(*repeated(None, len(counts) - rank(given)), ...)]
    axes = up_to(len(counts))
    lengths = tuple(length for k in axes for length in (counts[k], shape(source)[k]))
    steps = tuple(step for k in axes for step in (0, strides(source)[k]))
    return spread(source, lengths, steps, tuple(counts[k] * shape(source)[k] for k in axes))


def spread(a: Array, lengths: Shape, steps: Shape, merged: Shape) -> Array:
    """A new array of shape `merged`, holding the view of `a` with these lengths and strides."""
    result = new_array(merged, element_type(a))
    if size_of(result) > 0:
        source, target = (
            view(data(a), lengths, steps, "A", False),
            contiguous(data(result), lengths),
        )
        for index in Nest(lengths, "C"):
            store(target, index, load(source, index), source)
    return result


@implements("numpy.repeat", "numpy.ndarray.repeat", "number.repeat")
def repeat(a: Value, repeats: Value, axis: Value = None) -> Array:
    source = np.ravel(a) if axis is None else at_least_vector(as_array(a))
    along = 0 if axis is None else as_axis(axis, rank(source))
    counts = as_scalar(as_operand(repeats))
    if not op.is_number(counts):
        return on_axis(along, rank(source), lambda k: repeat_each(source, counts, k))
    count, length = as_int(counts), picked(shape(source), along)
    return spread(
        source,
        inserted(shape(source), along + 1, count),
        inserted(strides(source), along + 1, 0),
        replaced(shape(source), along, count * length),
    )


def repeat_each(a: Array, given: Array, axis: int) -> Array:
    require_castable(element_type(given), INT64, "same_kind")
    if rank(given) > 1:
        raise ValueError("`repeats` must be a number or a vector")
    lengths = shape(a)
    # The copy cannot change between the two passes.
    counts = np.broadcast_to(given, (lengths[axis],)).astype(INT64)
    total, signs = 0, 0
    for count in counts:
        total, signs = total + int(count), op.bit_or(signs, int(count))
    if signs < 0:
        raise ValueError("repeats may not contain negative values.")
    result = new_array(replaced(lengths, axis, total), element_type(a))
    for outer in Nest(lengths[:axis], "C"):
        start = 0
        for k in range(lengths[axis]):
            end = op.add(start, int(load(counts, (k,))))
            for place in range(start, end):
                for inner in Nest(lengths[axis + 1 :], "C"):
                    store(result, (*outer, place, *inner), load(a, (*outer, k, *inner)), a)
            start = end
    return result


@implements("numpy.resize")
def resize(a: Value, new_shape: Value) -> Array:
    source = np.ravel(a)
    result = new_array(as_ints(new_shape), element_type(source))
    total = size_of(result)
    flat = contiguous(data(result), (total,))
    if len(source) == 0:
        flat[:] = 0
    else:
        for start in range(0, total, len(source)):
            count = min(len(source), total - start)
            initialize(slab(flat, 0, start, count), slab(source, 0, 0, count))
    return result


@implements("numpy.roll")
def roll(a: Value, shift: Value, axis: Value = None) -> Array:
    source = as_array(a)
    if axis is None and rank(source) != 1:
        return contiguous(data(roll(np.ravel(source), shift, 0)), shape(source))
    shifts = as_ints(shift)
    axes = tuple(as_axis(k, rank(source)) for k in as_ints(0 if axis is None else axis))
    if len(shifts) != len(axes) and len(shifts) != 1 and len(axes) != 1:
        raise ValueError("`shift` and `axis` must have the same length, or one be a number")
    lengths = shape(source)
    result = new_array(lengths, element_type(source), as_layout("K", source))
    if size_of(source) == 0:
        return result
    moves, parts = repeated(0, rank(source)), repeated(1, rank(source))
    for k in up_to(len(shifts) if len(axes) == 1 else len(axes)):
        along = axes[k % len(axes)]
        moved = (picked(moves, along) + shifts[k % len(shifts)]) % picked(lengths, along)
        moves, parts = replaced(moves, along, moved), replaced(parts, along, 2)
    # Along each axis, part 0 moves forward and part 1 wraps around to the front.
    for wraps in Nest(parts, "C"):
        every = up_to(rank(source))
        stays = tuple(op.sub(lengths[k], moves[k]) for k in every)
        sizes = tuple(moves[k] if wraps[k] else stays[k] for k in every)
        target = box(result, tuple(0 if wraps[k] else moves[k] for k in every), sizes)
        initialize(target, box(source, tuple(stays[k] if wraps[k] else 0 for k in every), sizes))
    return result


@implements("numpy.flip")
def flip(m: Value, axis: Value = None) -> Value:
    source = as_array(m)
    axes = as_axes(axis, rank(source))
    return as_scalar(flipped(source, tuple(is_among(k, axes) for k in up_to(rank(source)))))


def flipped(a: Array, backward: tuple[bool, ...]) -> Array:
    skipped, steps = 0, strides(a)
    for k in up_to(rank(a)):
        if backward[k]:
            skipped = op.add(skipped, op.mul(op.maximum(op.sub(shape(a)[k], 1), 0), steps[k]))
            steps = replaced(steps, k, op.neg(steps[k]))
    return view(op.offset(data(a), skipped), shape(a), steps, "A", op.is_writable(a))


@implements("numpy.flipud")
def flipud(m: Value) -> Array:
    if np.ndim(m) < 1:
        raise ValueError("Input must be >= 1-d.")
    return flip(m, 0)


@implements("numpy.fliplr")
def fliplr(m: Value) -> Array:
    if np.ndim(m) < 2:
        raise ValueError("Input must be >= 2-d.")
    return flip(m, 1)


@implements("numpy.rot90")
def rot90(m: Value, k: int = 1, axes: Value = (0, 1)) -> Array:
    source, plane = as_array(m), as_ints(axes)
    ndim = rank(source)
    if len(plane) != 2 or ndim < 2 or any(axis < -ndim or axis >= ndim for axis in plane):
        raise ValueError(f"axes {plane} are not a plane of an array with {ndim} axes")
    first, second = as_axes(plane, ndim)
    turns = as_int(k) % 4
    backward = tuple(
        (axis == first and turns >= 2) or (axis == second and 1 <= turns <= 2)
        for axis in up_to(ndim)
    )
    turned = flipped(source, backward)
    return np.swapaxes(turned, first, second) if turns % 2 == 1 else turned
