"""The polynomial functions that stand on linear algebra."""

import numpy as np

from ..arrays.coercion import as_array, at_least_vector
from ..intrinsics import Array, Value, implements, kind, literally, rank, shape
from .decompositions import eigvals
from .norms import as_inexact
from .solving import inv, lstsq


@implements("numpy.roots")
def roots(p: Value) -> Value:
    coefficients = as_inexact(at_least_vector(as_array(p)))
    if rank(coefficients) != 1:
        raise ValueError("Input must be a rank-1 array.")
    first, last = 0, len(coefficients) - 1
    while first <= last and coefficients[first] == 0:
        first += 1
    while first < last and coefficients[last] == 0:
        last -= 1
    at_zero = len(coefficients) - 1 - last
    if last <= first:
        return np.zeros(at_zero)
    companion = np.eye(last - first, k=-1, dtype=coefficients.dtype)
    companion[0] = -coefficients[first + 1 : last + 1] / coefficients[first]
    # Bools take on the type of the other roots, whether those are real or complex.
    return np.append(eigvals(companion), np.zeros(at_zero, bool))


@implements("numpy.poly")
def poly(seq_of_zeros: Value) -> Value:
    given = at_least_vector(as_array(seq_of_zeros))
    if rank(given) > 2 or len(given) == 0 or len(given) != shape(given)[-1]:
        raise ValueError("input must be a non-empty vector or square matrix")
    return np.poly(eigvals(given)) if rank(given) == 2 else from_roots(given)


def from_roots(given: Array) -> Value:
    zeros = as_inexact(given)
    coefficients = np.zeros(len(zeros) + 1, zeros.dtype)
    coefficients[0] = 1
    for degree in range(len(zeros)):
        for k in range(degree + 1, 0, -1):
            coefficients[k] -= zeros[degree] * coefficients[k - 1]
    if kind(zeros) == "c":
        for zero in zeros:
            if zero != zero or np.sum(zeros == zero) != np.sum(zeros == np.conjugate(zero)):
                return coefficients
        return coefficients.real.copy()
    return coefficients


@implements("numpy.polyfit")
def polyfit(
    x: Value,
    y: Value,
    deg: int,
    rcond: Value = None,
    full: bool = False,
    w: Value = None,
    cov: Value = False,
) -> Value:
    points, values, count = as_inexact(x), as_inexact(y), int(deg) + 1
    if count < 1:
        raise ValueError("expected deg >= 0")
    if rank(points) != 1 or len(points) == 0:
        raise TypeError("expected a non-empty vector for x")
    if rank(values) not in (1, 2) or len(values) != len(points):
        raise TypeError("expected y to have one or two axes, and the length of x")
    cutoff = len(points) * np.finfo(points.dtype).eps if rcond is None else rcond
    powers = np.vander(points, count)
    if w is not None:
        weights = as_inexact(w)
        if rank(weights) != 1 or len(weights) != len(points):
            raise TypeError("expected w to be a vector with the length of y")
        powers, values = powers * weights[:, None], values * along_rows(weights, values)
    # Columns of one length make a far better conditioned system.
    scales = np.sqrt(np.sum(powers * powers, 0))
    scaled = powers / scales
    solution, residuals, found, singular_values = lstsq(scaled, values, cutoff)
    coefficients = solution / along_rows(scales, solution)
    if literally(full):
        return coefficients, residuals, found, singular_values, cutoff
    if not literally(cov):
        return coefficients
    unscaled = inv(scaled.T @ scaled) / np.outer(scales, scales)
    base = unscaled if rank(values) == 1 else unscaled[:, :, None]
    if isinstance(cov, str) and cov == "unscaled":
        return coefficients, base
    if len(points) <= count:
        raise ValueError("scaling the covariance takes more points than coefficients")
    return coefficients, base * (residuals / (len(points) - count))


def along_rows(factors: Array, a: Array) -> Array:
    return factors if rank(a) == 1 else factors[:, None]
