"""Differences, integrals, interpolation and convolution of samples."""

import numpy as np
import pytest
from harness.arrays import sample, samples

CLOSE = {"rtol": 1e-11, "atol": 1e-11}


@pytest.mark.parametrize("dtype", ["bool", "uint8"])
def test_diff_of_any_order(check, rng, dtype):
    for a in samples(rng, 2, [dtype], ["C"]):
        for n in (-1, 0, 1, 2, 9):
            for axis in (0, -1):
                check(lambda a, n, axis: (np.diff(a), np.diff(a, n, axis)), a, n, axis)


def test_differences_with_borders(check, rng):
    def steps(a):
        return np.diff(a, 2, 0, 0.5, a[:1]), np.ediff1d(a), np.ediff1d(a, [7, 8], 1)

    for a in samples(rng, 2, ["int16"], ["F"]):
        check(steps, a)
    check(lambda a: np.ediff1d(a, 0.5), a)


def test_gradients(check, rng):
    def even(a, order):
        return np.gradient(a, 0.5, edge_order=order)

    def uneven(a, x, axis, order):
        return np.gradient(a, x, axis=axis, edge_order=order)

    for order in (1, 2, 3):
        for shape in ((5, 4), (2, 3)):
            check(even, sample(rng, shape, "uint8"), order, **CLOSE)
            for axis in (0, 1):
                x = np.cumsum(0.1 + rng.random(shape[0]))
                check(uneven, sample(rng, shape), x, axis, order, **CLOSE)
    for length in (9, 1):
        check(lambda a: np.gradient(a), sample(rng, length, "float32"))


def test_trapezoid(check, rng):
    def areas(y, x, axis):
        return np.trapezoid(y, dx=2, axis=axis), np.trapezoid(y, x), np.trapezoid(y, y, axis=axis)

    for y in samples(rng, 2, ["float32"], ["strided"]):
        for axis in (0, 1):
            check(areas, y, sample(rng, y.shape[1], "int8"), axis, rtol=1e-5, atol=1e-5)


def test_unwrap(check, rng):
    check(lambda p: (np.unwrap(p), np.unwrap(p, 5, 0)), 4 * sample(rng, (9, 30), edges=0), **CLOSE)
    for period in (4, 5):
        check(lambda p, period: np.unwrap(p, period=period), sample(rng, 60, "int64"), period)


def test_interp(check, rng):
    def values(x, xp, fp):
        return np.interp(x, xp, fp), np.interp(x, xp, fp, -1, 2), np.interp(0.25, xp, fp)

    for count in (0, 1, 2, 30):
        xp, fp = np.sort(sample(rng, count).round(1)), sample(rng, count, edges=0.2)
        for x in (sample(rng, 99).round(1), np.linspace(-3, 3, 200), np.array([np.inf, -np.inf])):
            check(values, x, xp, fp)
    check(values, np.array([np.nan]), xp, fp)
    check(values, x, xp, fp[1:])


def test_interp_of_periodic_complex_values(check, rng):
    x, xp, fp = sample(rng, (4, 5), "int8"), 9 * sample(rng, 6), sample(rng, 6, "complex64")
    check(lambda x, xp, fp: np.interp(x, xp, fp, period=-7), x, xp, fp, **CLOSE)


@pytest.mark.parametrize(
    "dtype, mode",
    [("float64", "same"), ("int8", "valid"), ("complex128", "full"), ("bool", "same")],
)
def test_convolution_and_correlation(check, rng, dtype, mode):
    def both(a, v):
        return np.convolve(a, v, mode), np.correlate(a, v, mode)

    for first, second in ((1, 1), (9, 4), (4, 9), (5, 8), (2100, 7), (70, 90), (0, 3)):
        check(both, sample(rng, first, dtype), sample(rng, second, dtype), **CLOSE)
