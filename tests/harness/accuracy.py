"""The error of the elementary functions, measured against mpmath."""

import functools
import math

import mpmath
import numpy as np

# Each function's exact value, and the interval on which most of its samples are drawn.
FUNCTIONS = {
    np.exp: (mpmath.exp, -100, 100),
    np.exp2: (lambda x: 2**x, -150, 150),
    np.expm1: (mpmath.expm1, -2, 2),
    np.log: (mpmath.log, 0, 3),
    np.log2: (lambda x: mpmath.log(x, 2), 0, 3),
    np.log10: (mpmath.log10, 0, 3),
    np.log1p: (mpmath.log1p, -1, 2),
    np.sin: (mpmath.sin, -20, 20),
    np.cos: (mpmath.cos, -20, 20),
    np.tan: (mpmath.tan, -20, 20),
    np.arcsin: (mpmath.asin, -1, 1),
    np.arccos: (mpmath.acos, -1, 1),
    np.arctan: (mpmath.atan, -3, 3),
    np.sinh: (mpmath.sinh, -3, 3),
    np.cosh: (mpmath.cosh, -3, 3),
    np.tanh: (mpmath.tanh, -3, 3),
    np.arcsinh: (mpmath.asinh, -3, 3),
    np.arccosh: (mpmath.acosh, 1, 3),
    np.arctanh: (mpmath.atanh, -1, 1),
    np.cbrt: (lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)), -9, 9),
    math.erf: (mpmath.erf, -6, 6),
    math.erfc: (lambda x: mpmath.erfc(max(min(x, 30), -30)), -3, 28),
    np.arctan2: (mpmath.atan2, -3, 3),
    np.hypot: (mpmath.hypot, -3, 3),
    np.power: (mpmath.power, 0, 30),
}


def looped(function):
    """A loop for `njit` that applies `function` to vectors."""

    def unary(x, out):
        for k in range(len(out)):
            out[k] = function(x[k])

    def binary(x, y, out):
        for k in range(len(out)):
            out[k] = function(x[k], y[k])

    return binary if arity(function) == 2 else unary


def arity(function):
    return getattr(function, "nin", 1)


def apply(loop, rows):
    out = np.empty(len(rows), rows.dtype)
    loop(*rows.T.copy(), out)
    return out


def approximate(function, rows):
    """What NumPy or CPython gives."""
    return (function if isinstance(function, np.ufunc) else np.vectorize(function))(*rows.T)


def worst_error(loop, function, dtype, count):
    """In ulps, with the arguments that gave it."""
    rows, nearest, offsets = _reference(function, dtype, count)
    errors = abs((apply(loop, rows).astype(float) - nearest) / _ulp(nearest) - offsets)
    worst = np.argmax(errors)
    return errors[worst], rows[worst].tolist()


@functools.cache
def _reference(function, dtype, count):
    """Arguments, their rounded results, and how many ulps the exact results are above those."""
    exact, low, high = FUNCTIONS[function]
    rng = np.random.default_rng(1)
    shape = count // 4, arity(function)
    limits = np.finfo(dtype)
    any_size = np.exp2(rng.uniform(limits.minexp - limits.nmant, limits.maxexp, shape))
    moderate = rng.choice([-1, 1], shape) * np.exp2(rng.uniform(-30, 45, shape))
    quarter_turns = np.round(np.exp2(rng.uniform(0, 42, shape))) * (np.pi / 2)
    hard = quarter_turns if function in (np.sin, np.cos, np.tan) else rng.uniform(low, high, shape)
    rows = np.concatenate([any_size, moderate, hard, rng.uniform(low, high, shape)]).astype(dtype)
    with np.errstate(all="ignore"), mpmath.workprec(100):
        rows = rows[np.isfinite(approximate(function, rows)) & rows.all(axis=1)]
        values = [exact(*map(mpmath.mpf, row)) for row in rows.tolist()]
        nearest = np.array(values, float).astype(dtype)
        places = zip(values, nearest.tolist(), _ulp(nearest).tolist())
        return rows, nearest, np.array([(value - near) / ulp for value, near, ulp in places], float)


def _ulp(x):
    return np.spacing(abs(x)).astype(float)
