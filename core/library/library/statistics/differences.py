"""Calculus on samples: `diff`, `ediff1d`, `gradient`, `trapezoid` and `unwrap`."""

import math

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.axes import as_axes, as_axis
from ..arrays.coercion import as_array, as_operand
from ..arrays.dtypes import inexact_type, is_castable, numpy_type
from ..arrays.keys import subview
from ..arrays.lines import map_lines
from ..arrays.maps import as_scalar, converted, initialize
from ..arrays.reshaping import ravel
from ..arrays.shapes import as_int, picked, repeated, replaced, up_to
from ..arrays.traversal import common_layout
from ..building.regions import keys_along, slab
from ..intrinsics import Array, Number, Value, element_type, implements, load, rank, shape
from ..numbers.kinds import FLOAT64, is_integer
from ..numbers.machine import cast
from ..times.units import is_time


def run_along(a: Array, axis: int, front: int, back: int) -> Array:
    """The view without so many elements at the front and at the back of a valid axis."""
    if op.is_constant((axis, front, back)):
        return subview(a, keys_along(axis, slice(front, -back if back else None)))
    return slab(a, axis, front, op.maximum(picked(shape(a), axis) - front - back, 0))


def lined_up(vector: Array, axis: int, ndim: int) -> Array:
    """A view of a vector that broadcasts along this axis."""
    return np.moveaxis(vector[(..., *repeated(None, ndim - 1))], 0, axis) if ndim > 1 else vector


@implements("numpy.diff")
def diff(
    a: Value, n: int = 1, axis: Value = -1, prepend: Value = None, append: Value = None
) -> Array:
    given, times = as_array(a), as_int(n)
    if times < 0:
        raise ValueError(f"order must be non-negative but got {times}")
    if op.is_constant(times) and times == 0:
        return given
    if rank(given) == 0:
        raise ValueError("diff requires input that is at least one dimensional")
    along = as_axis(axis, rank(given))
    result = given
    if prepend is not None or append is not None:
        pieces = tuple(part for part in (prepend, given, append) if part is not None)
        result = np.concatenate(tuple(as_border(part, given, along) for part in pieces), along)
        if times == 0:
            return converted(given, element_type(result))
    if op.is_constant(times) and times == 1:
        return steps_along(result, along)
    for _ in range(min(times, picked(shape(result), along))):
        result = steps_along(result, along)
    return result


def as_border(value: Value, a: Array, axis: int) -> Array:
    border = as_array(value)
    return np.broadcast_to(border, replaced(shape(a), axis, 1)) if rank(border) == 0 else border


def steps_along(a: Array, axis: int) -> Array:
    later, earlier = run_along(a, axis, 1, 0), run_along(a, axis, 0, 1)
    return later != earlier if op.kind(a) == "b" else later - earlier


@implements("numpy.ediff1d")
def ediff1d(ary: Value, to_end: Value = None, to_begin: Value = None) -> Array:
    flat = ravel(ary)
    steps = flat[1:] - flat[:-1]
    if to_end is None and to_begin is None:
        return steps
    pieces = tuple(ravel(part) for part in (to_begin, steps, to_end) if part is not None)
    for piece in pieces:
        if not is_castable(piece, element_type(flat), "same_kind"):
            raise TypeError("the dtypes of `to_begin` and `to_end` must be compatible with `ary`")
    return np.concatenate(tuple(converted(piece, element_type(flat)) for piece in pieces))


@implements("numpy.gradient")
def gradient(f: Value, *varargs: Value, axis: Value = None, edge_order: int = 1) -> Value:
    samples = as_array(f)
    if op.kind(samples) == "b":
        raise TypeError("bools cannot be subtracted, so they have no gradient")
    if is_time(samples) or any(is_time(as_operand(spacing)) for spacing in varargs):
        op.reject("`gradient` does not take times in compiled code", "divide by a `timedelta64`")
    axes = as_axes(axis, rank(samples))
    spacings: Value = tuple(as_scalar(as_operand(spacing)) for spacing in varargs)
    if len(spacings) == 0 or (len(spacings) == 1 and op.is_number(spacings[0])):
        spacings = repeated(spacings[0] if len(spacings) else 1.0, len(axes))
    if len(spacings) != len(axes):
        raise TypeError("invalid number of arguments")
    if edge_order > 2:
        raise ValueError("'edge_order' greater than 2 not supported")
    real = converted(samples, inexact_type(samples))
    slopes = tuple(slope(real, axes[k], spacings[k], edge_order) for k in up_to(len(axes)))
    return slopes[0] if len(axes) == 1 else slopes


def slope(f: Array, axis: int, spacing: Value, edge_order: int) -> Array:
    """Central differences, and one-sided ones at the ends."""
    length, element = picked(shape(f), axis), element_type(f)
    is_even = op.is_number(spacing)
    if not is_even and (rank(spacing) != 1 or len(spacing) != length):
        raise ValueError("distances must be scalars, or match the length of their dimension")
    if length < max(edge_order + 1, 2):
        raise ValueError("at least (edge_order + 1) elements are required for a gradient")
    result = new_array(shape(f), element, common_layout((f,)))
    before, after = run_along(f, axis, 0, 2), run_along(f, axis, 2, 0)
    if is_even:
        inside = (after - before) / (2.0 * spacing)
        first_gaps = last_gaps = spacing, spacing
    else:
        gaps = diff(converted(spacing, FLOAT64) if is_integer(spacing) else spacing)
        left, right = lined_up(gaps[:-1], axis, rank(f)), lined_up(gaps[1:], axis, rank(f))
        here = run_along(f, axis, 1, 1)
        inside = ((after - here) * (left / right) + (here - before) * (right / left)) / (
            left + right
        )
        # Evenly spaced coordinates give the middle sample no weight, even if it is not finite.
        inside = np.where(left == right, (after - before) / (left + right), inside)
        first_gaps, last_gaps = (gaps[0], gaps[1 % len(gaps)]), (gaps[-1], gaps[-2 % len(gaps)])
    initialize(run_along(result, axis, 1, 1), converted(inside, element))
    source, target = np.moveaxis(f, axis, 0), np.moveaxis(result, axis, 0)
    for end in range(2):
        near, far = last_gaps if end else first_gaps
        edge, inward = -end, 1 - 2 * end
        step = np.divide(np.subtract(source[edge + inward], source[edge]), near)
        if edge_order == 1:
            target[edge] = np.multiply(step, inward)
        else:
            further = np.divide(np.subtract(source[edge + 2 * inward], source[edge + inward]), far)
            bend = np.multiply(np.subtract(further, step), np.divide(near, near + far))
            target[edge] = np.multiply(np.subtract(step, bend), inward)
    return result


@implements("numpy.trapezoid")
def trapezoid(y: Value, x: Value = None, dx: Value = 1.0, axis: Value = -1) -> Value:
    heights = as_array(y)
    along = as_axis(axis, rank(heights))
    if x is None:
        widths = as_operand(dx)
    elif rank(as_array(x)) == 1:
        widths = lined_up(diff(x), along, rank(heights))
    else:
        widths = diff(x, axis=axis)
    sides = run_along(heights, along, 1, 0) + run_along(heights, along, 0, 1)
    return np.sum(widths * sides / 2.0, axis)


@implements("numpy.unwrap")
def unwrap(p: Value, discont: Value = None, axis: Value = -1, *, period: Value = math.tau) -> Array:
    phases = as_array(p)
    element = numpy_type(op.promote(phases, period))
    half = period // 2 if is_integer(element) else period / 2
    has_two_ends = period % 2 == 0 if is_integer(element) else True
    limit = period / 2 if discont is None else discont

    def correction(step: Number) -> Number:
        wrapped = np.subtract(np.remainder(np.add(step, half), period), half)
        if has_two_ends and wrapped == -half and step > 0:
            wrapped = cast(half, wrapped)
        return np.subtract(wrapped, step)

    def unwrap_line(line: Array, result: Array) -> None:
        turns = cast(0, element)
        for k in range(len(line)):
            phase = load(line, (k,))
            step = np.subtract(phase, load(line, (op.maximum(k - 1, 0),)))
            if k > 0 and not np.abs(step) < limit:
                turns = cast(np.add(turns, correction(step)), element)
            op.store(result, (k,), cast(np.add(phase, turns), element))

    return map_lines(phases, axis, element, unwrap_line)
