"""`median`, `quantile` and `percentile`, with and without NaNs."""

import math

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous, new_array
from ..arrays.axes import as_axes, collapsed
from ..arrays.coercion import as_array, as_operand
from ..arrays.dtypes import inexact_type, numpy_type, working_type
from ..arrays.gathering import count_true
from ..arrays.keys import part_at
from ..arrays.lines import moved_last, reduce_lines
from ..arrays.maps import as_scalar
from ..arrays.methods import deliver_reduced
from ..arrays.reshaping import ravel
from ..arrays.shapes import permuted, product
from ..arrays.traversal import Nest
from ..intrinsics import Array, Number, Type, Value, implements, kind, load, rank, shape
from ..numbers import machine
from ..numbers.kinds import is_integer
from ..numbers.machine import cast
from ..ordering.searching import insertion_places
from ..ordering.vectors import refill, scratch_for, settle, stable_order, taken
from .estimators import CONTINUOUS, DISCRETE, interpolate, locate
from .moments import aligned_weights, share


@implements("numpy.median")
def median(
    a: Value,
    axis: Value = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Value:
    return medians(as_array(a), axis, out, keepdims, False)


@implements("numpy.nanmedian")
def nanmedian(
    a: Value,
    axis: Value = None,
    out: Array = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Value:
    return medians(as_array(a), axis, out, keepdims, True)


def medians(a: Array, axis: Value, out: Array, keepdims: bool, skips_nans: bool) -> Value:
    element = inexact_type(a)
    working, scratch = working_type(element), scratch_for(a, as_axes(axis, rank(a)))

    def middle(part: Array) -> Number:
        values = refill(scratch, part)
        count = usable_count(values, skips_nans)
        if count == 0:
            return cast(complex(math.nan, math.nan) if kind(a) == "c" else math.nan, element)
        low, high = (count - 1) >> 1, count >> 1
        settle(values, low, high + 1)
        x, y = cast(load(values, (low,)), working), cast(load(values, (high,)), working)
        return cast(x if low == high else share(machine.add(x, y), 2), element)

    result = reduce_lines(a, axis, keepdims, element, middle)
    return result if out is None else deliver_reduced(result, out)


def usable_count(values: Array, skips_nans: bool) -> int:
    """How many values, from the least, the statistic is taken over. With none, it is NaN."""
    nans = 0 if is_integer(values) else count_true(np.isnan(values))
    return len(values) - nans if skips_nans or nans == 0 else 0


@implements("numpy.quantile")
def quantile(
    a: Value,
    q: Value,
    axis: Value = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Value = None,
) -> Value:
    return quantiles(as_array(a), q, axis, out, method, keepdims, weights, False)


@implements("numpy.nanquantile")
def nanquantile(
    a: Value,
    q: Value,
    axis: Value = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Value = None,
) -> Value:
    return quantiles(as_array(a), q, axis, out, method, keepdims, weights, True)


@implements("numpy.percentile")
def percentile(
    a: Value,
    q: Value,
    axis: Value = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Value = None,
) -> Value:
    return quantiles(as_array(a), hundredths(q), axis, out, method, keepdims, weights, False)


@implements("numpy.nanpercentile")
def nanpercentile(
    a: Value,
    q: Value,
    axis: Value = None,
    out: Array = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Value = None,
) -> Value:
    return quantiles(as_array(a), hundredths(q), axis, out, method, keepdims, weights, True)


def hundredths(q: Value) -> Value:
    """A Python number stays one, so that it does not widen the result."""
    return q / 100 if op.is_number(q) and op.is_python(q) else np.divide(q, 100)


def quantiles(
    a: Array,
    q: Value,
    axis: Value,
    out: Array,
    method: str,
    keepdims: bool,
    weights: Value,
    skips_nans: bool,
) -> Value:
    if kind(a) == "c":
        raise TypeError("a must be an array of real numbers")
    if op.literally(method) not in DISCRETE + CONTINUOUS:
        raise ValueError(f"'{method}' is not a valid method")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"Only method 'inverted_cdf' supports weights. Got: {method}.")
    levels = as_scalar(as_operand(q))
    if not np.all(np.logical_and(levels >= 0, levels <= 1)):
        raise ValueError("Quantiles must be in the range [0, 1], and percentiles in [0, 100]")
    # Whole levels are the two ends, which keep the type of the data.
    chosen = "lower" if method == "linear" and is_integer(levels) else method
    if kind(a) == "b" and chosen not in DISCRETE:
        raise TypeError("bools cannot be interpolated")
    element = op.element_type(a)
    if chosen not in DISCRETE:
        element = numpy_type(op.promote(op.promote(a, levels), float))
    axes = as_axes(axis, rank(a))
    if product(permuted(shape(a), axes)) == 0 and not (skips_nans and kind(element) == "f"):
        raise IndexError("cannot take a quantile of an empty array")

    scratch = scratch_for(a, axes) if weights is None else None

    def reader_of(part: Array) -> Value:
        return reader(
            refill(scratch, part), op.element_type(a), levels, chosen, element, skips_nans
        )

    if op.is_number(levels) and weights is None:
        result = reduce_lines(a, axis, keepdims, element, lambda part: reader_of(part)(levels))
    else:
        parts = moved_last(a, axes)
        masses = None if weights is None else moved_last(spread_weights(weights, a, axis), axes)
        table = as_array(levels)
        outer = shape(parts)[: rank(a) - len(axes)]
        result = new_array((*shape(table), *outer), element)
        for index in Nest(outer, "C"):
            if masses is None:
                read = reader_of(part_at(parts, index))
            else:
                read = weighted_reader(part_at(parts, index), part_at(masses, index), skips_nans)
            for at in Nest(shape(table), "C"):
                op.store(result, (*at, *index), read(load(table, at)))
        if op.literally(keepdims):
            result = contiguous(op.data(result), (*shape(table), *collapsed(shape(a), axes)))
        result = as_scalar(result)
    return result if out is None else deliver_reduced(result, out)


def reader(
    values: Array, given: Type, levels: Value, method: str, element: Type, skips_nans: bool
) -> Value:
    """Sorts values as far as these levels need, and gives the function from level to quantile."""
    count = usable_count(values, skips_nans)
    precision = inexact_type(levels)
    is_single = op.is_number(levels)
    least = levels if is_single else np.min(levels, initial=1)
    greatest = levels if is_single else np.max(levels, initial=0)
    first = locate(method, count, cast(least, precision))[0]
    settle(values, first, locate(method, count, cast(greatest, precision))[1] + 1)

    def read(level: Number) -> Number:
        if count == 0:
            return cast(math.nan, element)
        low, high, weight = locate(method, count, cast(level, precision))
        x, y = cast(load(values, (low,)), given), cast(load(values, (high,)), given)
        if method in DISCRETE:
            return x
        is_weak = is_single and op.is_python(levels)
        return cast(interpolate(x, y, float(weight) if is_weak else weight), element)

    return read


def spread_weights(weights: Value, a: Array, axis: Value) -> Array:
    masses = aligned_weights(as_array(weights), a, axis)
    if np.any(masses < 0):
        raise ValueError("Weights must be non-negative.")
    return np.broadcast_to(masses, shape(a))


def weighted_reader(part: Array, masses: Array, skips_nans: bool) -> Value:
    """As `reader`, for the inverse of a weighted distribution."""
    values = ravel(part)
    count, order = usable_count(values, skips_nans), stable_order(values)
    shares = np.cumsum(taken(ravel(masses), order[:count]), dtype=float)
    if count > 0:
        if not 0 < shares[-1] < math.inf:
            raise ValueError("Weights included NaN, inf or were all zero.")
        # No level picks a value that has no weight.
        shares = np.where(shares == 0, -1.0, shares / shares[-1])

    def read(level: Number) -> Number:
        if count == 0:
            return cast(math.nan, values)
        place = insertion_places(shares.astype(inexact_type(level), copy=False), level, False)
        return values[order[min(place, count - 1)]]

    return read
