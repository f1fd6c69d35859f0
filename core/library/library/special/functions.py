"""The functions of `scipy.special` that are not ufuncs."""

import math

import numpy as np

from ..arrays.coercion import as_array, as_operand, at_least_vector
from ..arrays.dtypes import inexact_type
from ..arrays.maps import converted, elementwise
from ..intrinsics import Array, Number, Value, implements, kind, reject
from ..maths.elementary import gamma
from ..numbers.kinds import FLOAT64
from ..numbers.machine import cast


@implements("scipy.special.factorial")
def factorial(n: Value) -> Value:
    return elementwise(lambda x: 0.0 if x < 0 else gamma(cast(x, FLOAT64) + 1), as_operand(n))


@implements("scipy.special.logsumexp")
def logsumexp(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    values = at_least_vector(_floats(a))
    top = np.max(values, axis, keepdims=True, initial=-np.inf)
    # The greatest terms are counted apart, so that a sum near 1 keeps its digits.
    ties = np.sum(values == top, axis, values.dtype, keepdims=True)
    rest = np.sum(np.where(values == top, 0, np.exp(values - top)), axis, keepdims=True)
    result = elementwise(_log_of_total, top, ties, rest)
    return np.max(result, axis, keepdims=keepdims)


def _log_of_total(top: Number, ties: Number, rest: Number) -> Number:
    return cast(top + math.log1p(rest + (ties - 1)), top)


@implements("scipy.special.softmax")
def softmax(x: Value, axis: Value = None) -> Value:
    values = _floats(x)
    weights = np.exp(values - np.max(values, axis, keepdims=True))
    return weights / np.sum(weights, axis, keepdims=True)


@implements("scipy.special.log_softmax")
def log_softmax(x: Value, axis: Value = None) -> Value:
    values = _floats(x)
    top = np.max(values, axis, keepdims=True)
    shifted = values - np.where(np.isfinite(top), top, 0)
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))


def _floats(given: Value) -> Array:
    values = as_array(given)
    if kind(values) == "c":
        reject("`scipy.special` takes only real numbers in compiled code")
    return converted(values, inexact_type(values))
