"""`var`, `std`, `ptp`, `average`, `count_nonzero` and `trace`."""

import numpy as np

from .. import intrinsics as op
from ..arrays.axes import as_axes
from ..arrays.coercion import as_array, as_operand
from ..arrays.dtypes import as_element_type, inexact_type, numpy_type, real_type, working_type
from ..arrays.loops import BOOL
from ..arrays.maps import converted, elementwise
from ..arrays.methods import deliver_reduced
from ..arrays.reductions import mean as mean_of
from ..arrays.reductions import reduced_count, total
from ..arrays.shapes import permuted, repeated, same_shape, up_to
from ..intrinsics import Array, Number, Type, Value, implements, kind, rank, shape
from ..numbers import machine
from ..numbers.kinds import FLOAT64, INT64, is_integer
from ..numbers.machine import cast


@implements("numpy.var", "numpy.ndarray.var", "number.var")
def var(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    ddof: Number = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value = None,
    correction: Value = None,
) -> Value:
    values = as_array(a)
    spent = degrees_spent(ddof, correction)
    element = as_element_type(dtype, inexact_type(values))
    centre = centre_of(mean_of, values, axis, element, where) if mean is None else as_operand(mean)
    squares = squared_deviations(values, centre)
    summed = total(squares, axis, None if dtype is None else element, None, keepdims, None, where)
    result = elementwise(
        lambda x, n: share(x, max(cast(n, float) - spent, 0.0)),
        summed,
        reduced_count(values, axis, keepdims, where),
    )
    return result if out is None else deliver_reduced(result, out)


@implements("numpy.std", "numpy.ndarray.std", "number.std")
def std(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    ddof: Number = 0,
    keepdims: bool = False,
    *,
    where: Value = True,
    mean: Value = None,
    correction: Value = None,
) -> Value:
    spread = var(
        a, axis, dtype, None, ddof, keepdims, where=where, mean=mean, correction=correction
    )
    return deliver_root(spread, out)


def degrees_spent(ddof: Number, correction: Value) -> Value:
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction can't be provided simultaneously.")
    return cast(ddof if correction is None else correction, float)


def centre_of(averager: Value, a: Array, axis: Value, element: Type, where: Value) -> Value:
    """The means, to broadcast against `a`. A single one is a number, which needs no memory."""
    is_single = len(as_axes(axis, rank(a))) == rank(a)
    return averager(a, axis, element, None, not is_single, where=where)


def squared_deviations(a: Array, centre: Value) -> Value:
    common = numpy_type(op.promote(a, centre))

    def square(x: Number, middle: Number) -> Number:
        gap = machine.subtract(cast(x, common), cast(middle, common))
        if kind(gap) == "c":
            squares = op.add(op.mul(gap.real, gap.real), op.mul(gap.imag, gap.imag))
            return cast(squares, real_type(common))
        return machine.multiply(gap, gap)

    return elementwise(square, a, centre)


def share(x: Number, count: Number) -> Number:
    """`x / count` in `x`'s type, with no error for a count of zero."""
    quotient = working_type(inexact_type(x))
    return cast(machine.true_divide(cast(x, quotient), cast(count, quotient)), x)


def deliver_root(variance: Value, out: Array) -> Value:
    result = elementwise(lambda x: cast(np.sqrt(x), x), variance)
    return result if out is None else deliver_reduced(result, out)


@implements("numpy.ptp")
def ptp(a: Value, axis: Value = None, out: Array = None, keepdims: bool = False) -> Value:
    values = as_array(a)
    return np.subtract(values.max(axis, None, keepdims), values.min(axis, None, keepdims), out=out)


@implements("numpy.average")
def average(
    a: Value,
    axis: Value = None,
    weights: Value = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Value:
    values = as_array(a)
    if weights is None:
        result = mean_of(values, axis, None, None, keepdims)
        scale = reduced_count(values, axis, keepdims)
    else:
        spread = aligned_weights(as_array(weights), values, axis)
        element = op.promote(values, spread)
        element = op.promote(element, FLOAT64) if is_integer(values) else element
        scale = total(spread, axis, element, None, keepdims)
        if np.any(scale == 0):
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
        products = np.multiply(values, spread, dtype=element)
        result = np.divide(total(products, axis, None, None, keepdims), scale)
    if not op.literally(returned):
        return result
    return result, elementwise(lambda x, n: cast(n, x), result, scale)


def aligned_weights(weights: Array, a: Array, axis: Value) -> Array:
    """Weights for each element or for the reduced axes, with as many axes as `a`."""
    if rank(weights) == rank(a) and same_shape(shape(weights), shape(a)):
        return weights
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    axes = as_axes(axis, rank(a))
    if not same_shape(shape(weights), permuted(shape(a), axes)):
        raise ValueError(
            "Shape of weights must be consistent with shape of a along specified axis."
        )
    padded = weights[(..., *repeated(None, rank(a) - len(axes)))]
    return np.moveaxis(padded, up_to(len(axes)), axes)


@implements("numpy.count_nonzero")
def count_nonzero(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return total(converted(as_array(a), BOOL), axis, INT64, None, keepdims)


@implements("numpy.trace", "numpy.ndarray.trace")
def trace(
    a: Value,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: Value = None,
    out: Array = None,
) -> Value:
    return total(np.diagonal(a, offset, axis1, axis2), -1, dtype, out)
