"""Polynomials as vectors of coefficients, highest power first, as `numpy.polyval` has them."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous, new_array
from ..arrays.coercion import as_array, as_operand, at_least_vector
from ..arrays.dtypes import inexact_type, numpy_type
from ..arrays.maps import as_scalar, elementwise, fill
from ..intrinsics import Array, Number, Type, Value, implements, is_number, load, rank, store
from ..numbers.kinds import INT64
from ..numbers.machine import add, cast, multiply
from .regions import slab

# So many points stay in the cache while each coefficient passes over them.
POINTS_AT_ONCE = 512


@implements("numpy.polyval")
def polyval(p: Value, x: Value) -> Value:
    points = as_operand(x)
    coefficients = as_vector(p)
    element = op.promote(numpy_type(points), coefficients)
    if isinstance(p, tuple):
        return elementwise(lambda at: horner(p, cast(at, element)), points)
    return evaluated(coefficients, points, element)


def as_vector(coefficients: Value) -> Array:
    a = at_least_vector(as_array(coefficients))
    if rank(a) != 1:
        op.reject("a polynomial's coefficients must be a vector in compiled code")
    return a


def horner(coefficients: Value, x: Number) -> Number:
    total = cast(0, x)
    for coefficient in coefficients:
        total = add(multiply(total, x), cast(coefficient, x))
    return total


def evaluated(coefficients: Array, x: Value, element: Type) -> Value:
    if is_number(as_scalar(x)):
        return horner(coefficients, cast(as_scalar(x), element))
    points = np.ravel(x)
    result = new_array((len(points),), element)
    for start in range(0, len(points), POINTS_AT_ONCE):
        count = min(POINTS_AT_ONCE, len(points) - start)
        totals, at = slab(result, 0, start, count), slab(points, 0, start, count)
        fill(totals, cast(0, element))
        for coefficient in coefficients:
            for k in range(count):
                product = multiply(load(totals, (k,)), cast(load(at, (k,)), element))
                store(totals, (k,), add(product, cast(coefficient, element)), at)
    return contiguous(op.data(result), op.shape(x))


@implements("numpy.polyadd")
def polyadd(a1: Value, a2: Value) -> Array:
    return combined(np.add, as_vector(a1), as_vector(a2))


@implements("numpy.polysub")
def polysub(a1: Value, a2: Value) -> Array:
    return combined(np.subtract, as_vector(a1), as_vector(a2))


def combined(ufunc: Value, a: Array, b: Array) -> Array:
    """Applies `add` or `subtract` to the coefficients of equal powers."""
    element = op.promote(a, b)
    result = new_array((max(len(a), len(b)),), element)
    shared = min(len(a), len(b))
    zero, extra = cast(0, element), len(result) - shared
    if len(a) > shared:
        ufunc(a[:extra], zero, result[:extra])
    else:
        ufunc(zero, b[:extra], result[:extra])
    ufunc(a[len(a) - shared :], b[len(b) - shared :], result[extra:])
    return result


@implements("numpy.polymul")
def polymul(a1: Value, a2: Value) -> Array:
    return np.convolve(without_leading_zeros(as_vector(a1)), without_leading_zeros(as_vector(a2)))


def without_leading_zeros(a: Array) -> Array:
    """At least one coefficient stays."""
    if len(a) == 0:
        return np.zeros(1, a.dtype)
    return a[len(a) - max(len(np.trim_zeros(a, "f")), 1) :]


@implements("numpy.polydiv")
def polydiv(u: Value, v: Value) -> tuple[Array, Array]:
    dividend, divisor = as_vector(u), as_vector(v)
    element = op.promote(inexact_type(dividend), inexact_type(divisor))
    if len(dividend) == 0 or len(divisor) == 0:
        raise IndexError("a polynomial needs at least one coefficient")
    scale = np.divide(1.0, cast(divisor[0], inexact_type(divisor)))
    quotient = np.zeros(max(len(dividend) - len(divisor) + 1, 1), element)
    rest = dividend.astype(element)
    for k in range(len(dividend) - len(divisor) + 1):
        quotient[k] = np.multiply(scale, rest[k])
        subtract_multiple(rest[k:], divisor, quotient[k])
    start = 0
    while start < len(rest) - 1 and abs(rest[start]) <= 1e-8:
        start += 1
    return quotient, rest[start:]


def subtract_multiple(a: Array, b: Array, factor: Number) -> None:
    """Subtracts from the start of `a`, which is no shorter than `b` and lies apart from it."""
    for k in range(len(b)):
        store(a, (k,), np.subtract(load(a, (k,)), multiply(factor, cast(load(b, (k,)), factor))), b)


@implements("numpy.polyder")
def polyder(p: Value, m: int = 1) -> Array:
    if m < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    given = as_vector(p)
    if op.is_constant(m) and m == 0:
        return given
    result = given.astype(op.promote(given, INT64))
    for _ in range(min(m, len(result))):
        result = result[:-1]
        for k in range(len(result)):
            result[k] = multiply(result[k], cast(len(result) - k, result))
    return result


@implements("numpy.polyint")
def polyint(p: Value, m: int = 1, k: Value = None) -> Array:
    if m < 0:
        raise ValueError("Order of integral must be positive (see polyder)")
    given, constants = as_vector(p), as_vector(0.0 if k is None else k)
    if len(constants) != 1 and len(constants) < m:
        raise ValueError("k must be a scalar or a rank-1 array of length 1 or >m.")
    if op.is_constant(m) and m == 0:
        return given
    result = new_array(
        (len(given) + m,), op.promote(op.promote(given, constants), numpy_type(float))
    )
    result[: len(given)] = given
    for step in range(m):
        length = len(given) + step
        for j in range(length):
            result[j] = np.divide(result[j], length - j)
        result[length] = constants[step if len(constants) > 1 else 0]
    return result
