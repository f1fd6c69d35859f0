"""The `nan` forms of reductions and scans, which pass over NaNs."""

import math

import numpy as np

from .. import intrinsics as op
from ..arrays.coercion import as_array, as_operand
from ..arrays.dtypes import as_element_type, working_type
from ..arrays.kernels import isnan, pick
from ..arrays.maps import elementwise
from ..arrays.methods import deliver_reduced, reduce
from ..arrays.reductions import argmax, argmin, prod, total
from ..arrays.reductions import mean as mean_of
from ..arrays.shapes import size_of
from ..intrinsics import Array, Number, Type, Value, implements
from ..numbers.kinds import INT64, is_integer
from ..numbers.machine import cast
from .moments import centre_of, degrees_spent, deliver_root, share, squared_deviations, var
from .scans import cumprod, cumsum


def filled(a: Value, substitute: Number) -> Value:
    """The array, with `substitute` for each NaN."""
    values = as_array(a)
    if is_integer(values):
        return values
    return elementwise(lambda x: pick(isnan(x), cast(substitute, x), x), values)


def count_present(a: Array, axis: Value, keepdims: bool, where: Value) -> Value:
    return total(np.logical_not(np.isnan(a)), axis, INT64, None, keepdims, None, where)


def mean_type(a: Array, dtype: Value, out: Array) -> Type:
    element = as_element_type(dtype, a)
    if is_integer(element) or (out is not None and is_integer(out)):
        raise TypeError("If a is inexact, then dtype and out must be inexact")
    return element


@implements("numpy.nansum")
def nansum(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    return total(filled(a, 0), axis, dtype, out, keepdims, initial, where)


@implements("numpy.nanprod")
def nanprod(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    return prod(filled(a, 1), axis, dtype, out, keepdims, initial, where)


@implements("numpy.nancumsum")
def nancumsum(a: Value, axis: Value = None, dtype: Value = None, out: Array = None) -> Array:
    return cumsum(filled(a, 0), axis, dtype, out)


@implements("numpy.nancumprod")
def nancumprod(a: Value, axis: Value = None, dtype: Value = None, out: Array = None) -> Array:
    return cumprod(filled(a, 1), axis, dtype, out)


@implements("numpy.nanmax")
def nanmax(
    a: Value,
    axis: Value = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    return reduce(np.fmax, a, axis, None, out, keepdims, initial, where)


@implements("numpy.nanmin")
def nanmin(
    a: Value,
    axis: Value = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    return reduce(np.fmin, a, axis, None, out, keepdims, initial, where)


@implements("numpy.nanargmax")
def nanargmax(a: Value, axis: Value = None, out: Array = None, *, keepdims: bool = False) -> Value:
    return argmax(filled(with_numbers(as_array(a), axis), -math.inf), axis, out, keepdims=keepdims)


@implements("numpy.nanargmin")
def nanargmin(a: Value, axis: Value = None, out: Array = None, *, keepdims: bool = False) -> Value:
    return argmin(filled(with_numbers(as_array(a), axis), math.inf), axis, out, keepdims=keepdims)


def with_numbers(a: Array, axis: Value) -> Array:
    if not is_integer(a) and size_of(a) > 0 and np.any(np.all(np.isnan(a), axis)):
        raise ValueError("All-NaN slice encountered")
    return a


@implements("numpy.nanmean")
def nanmean(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> Value:
    values = as_array(a)
    if is_integer(values):
        return mean_of(values, axis, dtype, out, keepdims, where=where)
    element = mean_type(values, dtype, out)
    result = elementwise(
        lambda x, n: cast(share(x, n), element),
        nansum(values, axis, working_type(element), None, keepdims, None, where),
        count_present(values, axis, keepdims, where),
    )
    return result if out is None else deliver_reduced(result, out)


@implements("numpy.nanvar")
def nanvar(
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
    values, spent = as_array(a), degrees_spent(ddof, correction)
    if is_integer(values):
        return var(values, axis, dtype, out, spent, keepdims, where=where, mean=mean)
    element = mean_type(values, dtype, out)
    centre = centre_of(nanmean, values, axis, element, where) if mean is None else as_operand(mean)
    squares = elementwise(
        lambda x, square: pick(isnan(x), cast(0, x.real), cast(square, x.real)),
        values,
        squared_deviations(values, centre),
    )

    def per_degree(summed: Number, count: Number) -> Number:
        degrees = op.sub(cast(count, float), spent)
        return share(summed, op.select(op.less(0.0, degrees), degrees, math.nan))

    result = elementwise(
        per_degree,
        total(squares, axis, dtype, None, keepdims, None, where),
        count_present(values, axis, keepdims, where),
    )
    return result if out is None else deliver_reduced(result, out)


@implements("numpy.nanstd")
def nanstd(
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
    spent = degrees_spent(ddof, correction)
    return deliver_root(nanvar(a, axis, dtype, None, spent, keepdims, where=where, mean=mean), out)
