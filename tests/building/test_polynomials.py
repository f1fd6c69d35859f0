"""Polynomials, in both of NumPy's orders of coefficients."""

import itertools

import numpy as np
from harness.arrays import sample
from numpy.polynomial import polynomial as series
from numpy.polynomial import polyutils

COEFFICIENTS = [np.array(c, int) for c in ([], [0], [2], [0, 1, 3], [4, -1, 0, 2, 5, 0])]
CLOSE = {"rtol": 1e-13, "atol": 1e-13}


def test_evaluation(check, rng):
    def values(p, x):
        return np.polyval(p, x), np.polyval([1, 0, -2], x), series.polyval(x, p)

    points = 1.5, sample(rng, 1100, "complex64"), sample(rng, (2, 3), "int8", "F")
    for p, x in itertools.product(COEFFICIENTS, points):
        check(values, p, x, **CLOSE)
    table, x = sample(rng, (3, 2)), sample(rng, 2)
    check(lambda c, x: (series.polyval(x, c), series.polyval(x, c, False)), table, x, **CLOSE)


def test_arithmetic_from_the_highest_power(check):
    for p, q in itertools.product(COEFFICIENTS, repeat=2):
        check(lambda p, q: (np.polyadd(p, q), np.polysub(p, q), np.polymul(p, q)), p, q * 0.5)
        check(lambda p, q: np.polydiv(p, q), p, q * 0.5, **CLOSE)


def test_arithmetic_from_the_lowest_power(check):
    def combined(p, q):
        sums = series.polyadd(p, q), series.polysub(p, q), polyutils.as_series((p, q))
        return sums, series.polymul(p, q), series.polydiv(p, q)

    for p, q in itertools.product(COEFFICIENTS, repeat=2):
        check(combined, p, q.astype(np.float32), **CLOSE)


def test_calculus(check, rng):
    def lowest_first(c, m, axis):
        return series.polyder(c, m, 2, axis), series.polyint(c, m + 1, [3], 0.5, 2, axis)

    for p, m in itertools.product(COEFFICIENTS[1:], (-1, 1, 2, 7)):
        check(lambda p, m: (np.polyder(p, m), np.polyint(p, m), np.polyint(p, 2, (1, 2))), p, m)
        check(lowest_first, p, m, 0, **CLOSE)
    for axis in (0, 1, 2):
        check(lowest_first, sample(rng, (3, 4)), 1, axis, **CLOSE)
