"""`cov` and `corrcoef`."""

import math

import numpy as np

from .. import intrinsics as op
from ..arrays.coercion import as_array
from ..arrays.dtypes import as_element_type
from ..arrays.maps import converted, elementwise
from ..intrinsics import Array, Number, Value, implements, kind, rank, shape
from ..numbers.kinds import FLOAT64


@implements("numpy.cov")
def cov(
    m: Value,
    y: Value = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Value = None,
    fweights: Value = None,
    aweights: Value = None,
    *,
    dtype: Value = None,
) -> Array:
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    first = as_array(m)
    common = op.promote(first, FLOAT64)
    element = as_element_type(dtype, common if y is None else op.promote(common, as_array(y)))
    rows = converted(as_rows(first, rowvar or rank(first) < 2), element)
    if y is not None:
        second = as_array(y)
        more = as_rows(second, rowvar or rank(second) < 2 or len(second) == 1)
        # With no variables in `m`, NumPy ignores `y`.
        rows = np.concatenate((rows, converted(more[: len(more) if len(rows) else 0], element)))
    elif rank(first) == 2 and len(rows) == 1:
        raise ValueError(
            "the covariance of one variable has no axes, so compiled code needs it as a vector"
        )
    spent = (0 if bias else 1) if ddof is None else ddof
    count = shape(rows)[1]
    if fweights is None and aweights is None:
        centred = rows - rows.mean(1, keepdims=True)
        weighted, degrees = centred, float(count - spent)
    else:
        frequencies = 1.0 if fweights is None else as_weights(fweights, count)
        if fweights is not None and np.any(frequencies != np.rint(frequencies)):
            raise TypeError("fweights must be integer")
        trust = 1.0 if aweights is None else as_weights(aweights, count)
        weights: Array = frequencies * trust
        centred = converted(rows - np.average(rows, 1, weights, keepdims=True), element)
        weighted, mass = centred * weights, weights.sum()
        degrees = float(mass - spent * (weights * trust).sum() / mass)
    result = np.dot(centred, weighted.T.conj()) * (1.0 / degrees if degrees > 0 else math.inf)
    return result[0, 0, ...] if y is None and rank(first) < 2 else result


def as_rows(a: Array, is_by_row: bool) -> Array:
    """A matrix with a row for each variable."""
    if rank(a) > 2:
        raise ValueError("the observations have more than 2 dimensions")
    matrix = np.atleast_2d(a)
    return matrix if is_by_row else matrix.T


def as_weights(given: Value, count: int) -> Array:
    weights = as_array(given, float)
    if rank(weights) != 1 or len(weights) != count:
        raise RuntimeError("the weights must be a vector with one for each observation")
    if np.any(weights < 0):
        raise ValueError("weights cannot be negative")
    return weights


@implements("numpy.corrcoef")
def corrcoef(x: Value, y: Value = None, rowvar: bool = True, *, dtype: Value = None) -> Value:
    c = cov(x, y, rowvar, dtype=dtype)
    if rank(c) == 0:
        return c / c
    deviations = np.sqrt(np.diagonal(c).real)
    return elementwise(within_unit, c / deviations[:, None] / deviations)


def within_unit(r: Number) -> Number:
    """Rounding may carry a coefficient past 1."""
    if kind(r) == "c":
        return op.make_complex(within_unit(r.real), within_unit(r.imag))
    return np.clip(r, -1, 1)
