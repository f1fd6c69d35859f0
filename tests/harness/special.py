"""The error of `scipy.special` in compiled code, measured against mpmath."""

import functools

import mpmath as mp
import numpy as np
import scipy.special


def inverse_erfc(y):

    return mp.findroot(lambda x: mp.log(mp.erfc(x) / y), scipy.special.erfcinv(float(y)))


WIDE, UNIT, SHAPE = (-26, 26), (0, 1), (0, 60)
# Each function's exact value, the interval of each argument, and the most ulps that it may be off.
FUNCTIONS = {
    "erf": (mp.erf, [(-6, 6)], 2),
    "erfc": (mp.erfc, [WIDE], 2),
    "erfcx": (lambda x: mp.exp(x * x) * mp.erfc(x), [(-26, 60)], 6),
    "erfinv": (mp.erfinv, [(-1, 1)], 5),
    "erfcinv": (inverse_erfc, [(0, 2)], 5),
    "ndtr": (mp.ncdf, [(-8, 8)], 100),
    "ndtri": (lambda p: -mp.sqrt(2) * inverse_erfc(2 * p), [UNIT], 6),
    "log_ndtr": (lambda x: mp.log(mp.ncdf(x)), [(-60, 8)], 100),
    "gamma": (mp.gamma, [(-20, 170)], 12),
    "gammaln": (mp.loggamma, [SHAPE], 4),
    "loggamma": (mp.loggamma, [SHAPE], 4),
    "rgamma": (mp.rgamma, [(-20, 170)], 12),
    "digamma": (mp.digamma, [(0, 20)], 6),
    "beta": (mp.beta, [SHAPE, SHAPE], 400),
    "betaln": (lambda a, b: mp.log(mp.beta(a, b)), [(2, 600), (2, 600)], 20),
    "binom": (mp.binomial, [(30, 60), (0, 30)], 400),
    "gammainc": (lambda a, x: mp.gammainc(a, 0, x, regularized=True), [SHAPE, SHAPE], 1500),
    "gammaincc": (lambda a, x: mp.gammainc(a, x, regularized=True), [SHAPE, SHAPE], 200),
    "expit": (lambda x: 1 / (1 + mp.exp(-x)), [WIDE], 3),
    "logit": (lambda p: mp.log(p / (1 - p)), [UNIT], 3),
    "log_expit": (lambda x: -mp.log1p(mp.exp(-x)), [WIDE], 3),
    "xlogy": (lambda x, y: x * mp.log(y), [WIDE, SHAPE], 3),
    "xlog1py": (lambda x, y: x * mp.log1p(y), [WIDE, (-1, 3)], 3),
    "entr": (lambda x: -x * mp.log(x), [(0, 3)], 3),
}


def applied(name):
    """A function for `njit` that calls the ufunc."""
    function = getattr(scipy.special, name)
    return (lambda x: function(x)) if function.nin == 1 else lambda x, y: function(x, y)


def worst_error(compiled, name, count):
    """In ulps."""
    columns, nearest, rest = _reference(name, count)
    return np.max(abs(compiled(*columns) - nearest - rest) / np.spacing(abs(nearest)))


@functools.cache
def _reference(name, count):
    """Half of the arguments are crowded towards the low ends of their intervals."""
    exact, intervals, _ = FUNCTIONS[name]
    rng = np.random.default_rng(1)
    powers = np.resize([1, 3], count)
    columns = [low + (high - low) * rng.random(count) ** powers for low, high in intervals]
    with mp.workprec(120):
        values = [exact(*map(mp.mpf, row)) for row in zip(*columns)]
        nearest = np.array(values, float)
        return columns, nearest, np.array([v - n for v, n in zip(values, nearest.tolist())], float)
