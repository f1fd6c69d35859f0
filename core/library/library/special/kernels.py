"""The special functions that are inline, on `float64`."""

import math

from ..intrinsics import Number, absolute, add, div, equal, less, mul, neg, not_equal, select, sub
from ..maths.elementary import lgamma
from ..maths.error_functions import erfc
from ..maths.exponentials import exp
from ..maths.logarithms import log, log1p


def expit(x: Number) -> Number:
    return div(1.0, add(1.0, exp(neg(x))))


def logit(p: Number) -> Number:
    """By symmetry, from the nearer end, so that neither 0.5 nor 1 loses digits."""
    is_low = less(p, 0.5)
    near = select(is_low, p, sub(1.0, p))
    odds = div(sub(1.0, add(near, near)), near)
    size = select(less(absolute(near), 1e-300), neg(log(near)), log1p(odds))
    return select(is_low, neg(size), size)


def log_expit(x: Number) -> Number:
    return sub(select(less(x, 0.0), x, -0.0), log1p(exp(neg(absolute(x)))))


def xlogy(x: Number, y: Number) -> Number:
    return _times(x, y, log(y))


def xlog1py(x: Number, y: Number) -> Number:
    return _times(x, y, log1p(y))


def _times(x: Number, y: Number, logarithm: Number) -> Number:
    return select(not_equal(x, 0.0) | not_equal(y, y), mul(x, logarithm), 0.0)


def entr(x: Number) -> Number:
    return select(less(x, 0.0), -math.inf, select(equal(x, 0.0), 0.0, mul(neg(x), log(x))))


def ndtr(x: Number) -> Number:
    return mul(0.5, erfc(mul(x, -0.7071067811865476)))


def gammaln(x: Number) -> Number:
    return select(equal(x, -math.inf), x, lgamma(x))


def loggamma(x: Number) -> Number:
    return select(less(x, 0.0), math.nan, lgamma(x))
