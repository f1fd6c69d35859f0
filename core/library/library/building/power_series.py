"""`numpy.polynomial`, whose coefficients start from the lowest power."""

import numpy as np

from .. import intrinsics as op
from ..arrays.coercion import as_array, as_operand, at_least_vector
from ..arrays.dtypes import inexact_type, numpy_type
from ..arrays.shapes import repeated
from ..containers.lists import new_list
from ..intrinsics import Array, Number, Value, implements, is_number, rank, shape
from .polynomials import combined, evaluated, subtract_multiple


@implements("numpy.polynomial.polyutils.trimseq")
def trimseq(seq: Array) -> Array:
    end = len(seq)
    while end > 1 and seq[end - 1] == 0:
        end -= 1
    return seq[:end]


@implements("numpy.polynomial.polyutils.as_series")
def as_series(alist: Value, trim: bool = True, *, _types: Value = None) -> Value:
    if isinstance(alist, tuple):
        return new_list(in_common_type(alist, trim), _types=_types)
    return new_list((in_common_type((item,), trim)[0] for item in alist), _types=_types)


def in_common_type(given: Value, trim: bool = True) -> Value:
    """Copies of vectors of coefficients, of one float or complex type."""
    vectors = tuple(at_least_vector(as_array(one)) for one in given)
    if any(rank(one) != 1 for one in vectors):
        raise ValueError("Coefficient array is not 1-d")
    if any(op.kind(one) == "b" for one in vectors):
        raise ValueError("Coefficient arrays have no common type")
    if any(len(one) == 0 for one in vectors):
        raise ValueError("Coefficient array is empty")
    element = np.result_type(*tuple(inexact_type(one) for one in vectors))
    return tuple((trimseq(one) if trim else one).astype(element) for one in vectors)


@implements("numpy.polynomial.polynomial.polyadd")
def polyadd(c1: Value, c2: Value) -> Array:
    return termwise(np.add, c1, c2)


@implements("numpy.polynomial.polynomial.polysub")
def polysub(c1: Value, c2: Value) -> Array:
    return termwise(np.subtract, c1, c2)


def termwise(ufunc: Value, c1: Value, c2: Value) -> Array:
    a, b = in_common_type((c1, c2))
    return trimseq(combined(ufunc, a[::-1], b[::-1])[::-1].copy())


@implements("numpy.polynomial.polynomial.polymul")
def polymul(c1: Value, c2: Value) -> Array:
    return trimseq(np.convolve(*in_common_type((c1, c2))))


@implements("numpy.polynomial.polynomial.polydiv")
def polydiv(c1: Value, c2: Value) -> tuple[Array, Array]:
    rest, divisor = in_common_type((c1, c2))
    leading, degree = divisor[-1], len(divisor) - 1
    if leading == 0:
        raise ZeroDivisionError("division by a zero polynomial")
    if len(rest) <= degree:
        return rest[:1] * 0, rest
    if degree == 0:
        return rest / leading, rest[:1] * 0
    monic = divisor[:-1] / leading
    for k in range(len(rest) - degree - 1, -1, -1):
        subtract_multiple(rest[k:], monic, rest[k + degree])
    return rest[degree:] / leading, trimseq(rest[:degree])


@implements("numpy.polynomial.polynomial.polyval")
def polyval(x: Value, c: Value, tensor: bool = True) -> Value:
    points, given = as_operand(x), at_least_vector(as_array(c))
    coefficients = as_array(given, inexact_type(given))
    if len(coefficients) == 0:
        raise IndexError("a polynomial needs at least one coefficient")
    if rank(coefficients) == 1:
        return evaluated(coefficients[::-1], points, numpy_type(op.promote(coefficients, points)))
    if op.literally(tensor) and not is_number(points):
        coefficients = coefficients[(..., *repeated(None, rank(points)))]
    total = coefficients[-1] + points * 0
    for k in range(len(coefficients) - 2, -1, -1):
        total[...] = coefficients[k] + total * points
    return total


@implements("numpy.polynomial.polynomial.polyder")
def polyder(c: Value, m: int = 1, scl: Number = 1, axis: int = 0) -> Array:
    result = terms_first(c, m, axis)
    if m >= len(result) and m > 0:
        return np.moveaxis(result[:1] * 0, 0, axis)
    for _ in range(m):
        result = result[1:]
        result *= scl
        for k in range(len(result)):
            result[k] = np.multiply(result[k], k + 1)
    return np.moveaxis(result, 0, axis)


@implements("numpy.polynomial.polynomial.polyint")
def polyint(
    c: Value, m: int = 1, k: Value = (), lbnd: Number = 0, scl: Number = 1, axis: int = 0
) -> Array:
    result, constants = terms_first(c, m, axis), at_least_vector(as_array(k))
    if len(constants) > m:
        raise ValueError("Too many integration constants")
    for step in range(m):
        constant = constants[step] if step < len(constants) else 0
        result *= scl
        if len(result) == 1 and np.all(result == 0):
            result[0] += constant
            continue
        integral = np.empty((len(result) + 1, *shape(result)[1:]), result.dtype)
        integral[0] = result[0] * 0
        for j in range(len(result)):
            integral[j + 1] = np.divide(result[j], j + 1)
        integral[0] += constant - polyval(lbnd, integral)
        result = integral
    return np.moveaxis(result, 0, axis)


def terms_first(c: Value, order: int, axis: int) -> Array:
    """An inexact copy of the coefficients, with the powers along its first axis."""
    given = at_least_vector(as_array(c))
    if order < 0:
        raise ValueError("The order must be non-negative")
    return np.moveaxis(given, axis, 0).astype(inexact_type(given), "C")
