"""`interp`, `convolve` and `correlate`."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.coercion import as_array, as_operand, at_least_vector
from ..arrays.dtypes import numpy_type, working_type
from ..arrays.folds import add_in_lanes
from ..arrays.kernels import isnan
from ..arrays.maps import as_scalar, converted
from ..arrays.traversal import positions_in
from ..intrinsics import Array, Number, Value, element_type, implements, kind, load, rank, shape
from ..numbers import machine
from ..numbers.kinds import FLOAT64, is_integer
from ..numbers.machine import cast
from ..ordering.ranks import REAL_KINDS
from ..ordering.searching import count_leading
from ..times.units import is_time

# A shorter kernel is applied a few taps at a time, to a block of results that stays in the cache.
_LONG_KERNEL = 64
_BLOCK = 1024


@implements("numpy.interp")
def interp(
    x: Value, xp: Value, fp: Value, left: Value = None, right: Value = None, period: Value = None
) -> Value:
    points, knots, heights = as_scalar(as_operand(x)), as_array(xp), as_array(fp)
    if kind(points) not in REAL_KINDS or kind(knots) not in REAL_KINDS or is_time(heights):
        raise TypeError("`interp` takes real coordinates, and numbers as values")
    if rank(knots) != 1 or rank(heights) != 1:
        raise ValueError("Data points must be 1-D sequences")
    if len(knots) != len(heights):
        raise ValueError("fp and xp are not of the same length.")
    if period is not None:
        if period == 0:
            raise ValueError("period must be a non-zero value")
        cycle = abs(float(period))
        wrapped = converted(knots, FLOAT64) % cycle
        order = np.argsort(wrapped)
        around = np.concatenate((order[-1:], order, order[:1]))
        spread = wrapped[around]
        spread[:1] -= cycle
        spread[-1:] += cycle
        return interp(np.remainder(np.astype(points, FLOAT64), cycle), spread, heights[around])
    count = len(knots)
    element = numpy_type(complex if kind(heights) == "c" else float)
    if count == 0 and np.size(points) > 0:
        raise ValueError("array of sample points is empty")

    def knot(k: int) -> Number:
        return cast(load(knots, (k,)), FLOAT64)

    def height(k: int) -> Number:
        return cast(load(heights, (k,)), element)

    def passed(point: Number) -> Value:
        return count_leading(count, lambda k: op.less_equal(knot(k), point))

    def lies_before(point: Number, k: int) -> bool:
        """Whether a point is between knot `k` and the one before it."""
        before = op.sub_exact(k, 1)
        return op.below(before, count - 1) and bool(
            op.bit_and(op.less_equal(knot(before), point), op.less(point, knot(k)))
        )

    def value_at(point: Number, after: int) -> Number:
        """The value at a point that has `after` knots at or before it."""
        if after == 0:
            if isnan(point):
                return height(0) if count == 1 else cast(point, element)
            return height(0) if left is None else cast(left, element)
        before = op.sub_exact(after, 1)
        if op.equal(knot(before), point):
            return height(before)
        if after == count:
            return height(before) if right is None else cast(right, element)
        return on_chord(point, knot(before), knot(after), height(before), height(after))

    if op.is_number(points):
        return value_at(cast(points, FLOAT64), passed(cast(points, FLOAT64)))
    result = new_array(shape(points), element)
    after = 0
    for index in positions_in("C", (points, result)):
        point = cast(load(points, index), FLOAT64)
        # Points in order lie in the last interval or the next one.
        if not lies_before(point, after):
            after = after + 1 if lies_before(point, after + 1) else passed(point)
        op.store(result, index, value_at(point, after))
    return result


def on_chord(x: Number, x0: Number, x1: Number, y0: Number, y1: Number) -> Number:
    if kind(y0) == "c":
        real = on_chord(x, x0, x1, y0.real, y1.real)
        return op.make_complex(real, on_chord(x, x0, x1, y0.imag, y1.imag))
    slope = op.div(op.sub(y1, y0), op.sub(x1, x0))
    y = op.add(op.mul(slope, op.sub(x, x0)), y0)
    if op.unlikely(isnan(y)):
        # An infinity at one end may still leave an answer from the other.
        y = op.add(op.mul(slope, op.sub(x, x1)), y1)
        return y0 if isnan(y) and y0 == y1 else y
    return y


@implements("numpy.convolve")
def convolve(a: Value, v: Value, mode: str = "full") -> Array:
    first, second = as_signals(at_least_vector(as_array(a)), at_least_vector(as_array(v)))
    longer, shorter = (first, second) if len(first) >= len(second) else (second, first)
    result = slide(longer, shorter[::-1].copy(), mode, False)
    return converted(result, op.promote(as_array(a), as_array(v)))


@implements("numpy.correlate")
def correlate(a: Value, v: Value, mode: str = "valid") -> Array:
    first, second = as_signals(as_array(a), as_array(v).conj())
    is_swapped = len(first) < len(second)
    longer, shorter = (second, first) if is_swapped else (first, second)
    result = slide(longer, shorter, mode, is_swapped)
    return converted(result, op.promote(as_array(a), as_array(v)))


def as_signals(a: Array, v: Array) -> tuple[Array, Array]:
    if rank(a) != 1 or rank(v) != 1:
        raise ValueError("both arrays must have one axis")
    if len(a) == 0 or len(v) == 0:
        raise ValueError("neither array can be empty")
    element = working_type(op.promote(a, v))
    return np.ascontiguousarray(a, element), np.ascontiguousarray(v, element)


def slide(signal: Array, taps: Array, mode: str, backward: bool) -> Array:
    """The dot product of `taps` with each window of a signal that is at least as long."""
    if mode not in ("valid", "same", "full"):
        raise ValueError("mode must be one of 'valid', 'same', or 'full'")
    length, width = len(signal), len(taps)
    lead = 0 if mode == "valid" else width // 2 if mode == "same" else width - 1
    count = length - width + 1 if mode == "valid" else length if mode == "same" else length + lead
    result = new_array((count,), element_type(signal), "C", True)
    inner = length - width + 1 if width < _LONG_KERNEL else 0
    for begin in range(0, inner, _BLOCK):
        block = result[lead + begin : lead + min(begin + _BLOCK, inner)]
        for j in range(0, width - 3, 4):
            apply_taps(block, signal[begin + j :], tuple(load(taps, (j + k,)) for k in range(4)))
        for j in range(width & -4, width):
            apply_taps(block, signal[begin + j :], (load(taps, (j,)),))
    for k in range(count - inner):
        place = k if k < lead else k + inner
        start = place - lead
        total = cast(0, signal)
        for j in range(max(-start, 0), min(width, length - start)):
            term = machine.multiply(load(signal, (op.add_exact(start, j),)), load(taps, (j,)))
            total = machine.add(total, term) if is_integer(total) else add_in_lanes(total, term)
        op.store(result, (place,), total)
    return result[::-1].copy() if backward else result


def apply_taps(totals: Array, signal: Array, taps: Value) -> None:
    for k in range(len(totals)):
        total = load(totals, (k,))
        for j in tuple(range(len(taps))):
            total = machine.add(
                total, machine.multiply(load(signal, (op.add_exact(k, j),)), taps[j])
            )
        op.store(totals, (k,), total, signal)
