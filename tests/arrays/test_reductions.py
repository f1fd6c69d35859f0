"""Sums, products, extremes, means and truth, over whole arrays and along axes."""

import math

import numpy as np
import pytest
from harness.arrays import LAYOUTS, TYPICAL, sample, samples

NAMES = ("sum", "prod", "min", "max", "mean", "any", "all", "argmin", "argmax")
CLOSE = {"rtol": 1e-12, "atol": 1e-12}


def along(function, a, axis):
    return function(a, axis)


@pytest.mark.parametrize("dtype", [*TYPICAL, "float16"])
def test_whole_arrays(check, rng, dtype):
    def totals(a):
        return np.array(a.sum()), np.array(a.prod()), np.array(a.mean()), a.any(), a.all()

    def extremes(a):
        return np.array(a.min()), a.max(), a.argmin(), a.argmax()

    close = 100 * float(np.finfo(dtype).eps) if np.dtype(dtype).kind in "fc" else 0
    for a in samples(rng, 2, [dtype], [LAYOUTS[len(dtype) % 3]]):
        check(totals, a, rtol=close, atol=close)
        check(extremes, a)


@pytest.mark.parametrize("name", NAMES)
def test_an_axis_known_only_at_run_time(check, rng, name):
    for a in samples(rng, 3, layouts=[LAYOUTS[NAMES.index(name) % 3]]):
        a[a > 1.5], a[a < -1] = np.nan, 0
        for axis in range(-4, 4):
            check(along, getattr(np, name), a, axis, **CLOSE)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_constant_axes(check, rng, layout):
    def reduce(a):
        kept = a.sum(-1, keepdims=True), a.sum(keepdims=True), a.sum(())
        return a.sum(0), a.sum(1), a.sum((2, 0)), kept, a.max((1, 2)), a.argmin(0, keepdims=True)

    for a in samples(rng, 3, ["int8"], [layout]):
        check(reduce, a)


def test_tuples_of_axes_known_only_at_run_time(check, rng):
    a = sample(rng, (2, 3, 4, 5), "int32")
    for axes in ((0, 1), (3, 0), (-1, 2), (2, 1), (1, -3), (0, 4)):
        check(along, np.sum, a, axes)
        check(along, np.mean, a, axes, **CLOSE)


def test_scalars_reduce_to_themselves(check):
    for x in (2, np.array(2.5)):
        check(lambda x: (np.sum(x, 0), np.max(x), np.mean(x), np.any(x), np.argmax(x)), x)


def test_dtype_initial_and_where(check, rng):
    def options(a, mask):
        sums = a.sum(dtype=np.uint8), a.sum(0, initial=5), a.sum(1, where=mask)
        return sums, a.max(0, initial=3, where=mask), a.mean(0, where=mask), a.all(where=mask)

    for a in samples(rng, 2, ["uint8"], ["C"]):
        check(options, a * 10, sample(rng, a.shape[1], "bool"), **CLOSE)
    check(lambda a, mask: a.min(where=mask), np.ones(2), np.ones(2, bool))
    check(lambda a, mask: a.sum(where=mask), np.ones(1), np.ones(2, bool))


def test_out_must_have_the_results_shape(check, rng):
    for length in (4, 1, 3):
        check(lambda a, out: a.sum(0, out=out), sample(rng, (3, 4), "int8"), np.zeros(length))
    check(lambda a: a.max(0, out=a[0]), sample(rng, (3, 4)))


def test_extremes_and_truth_are_found_in_any_block(check, rng):
    def search(a):
        return a.max(), a.min(), a.argmax(), a.argmin(), (a > 9).any(), (a > -9).all()

    for place in (0, 511, 512, 1400, 2099):
        for value in (np.nan, -np.nan, np.inf, -np.inf):
            for layout in ("C", "strided"):
                a = sample(rng, (3, 700), "float32", layout)
                a.flat[place] = a.flat[-1] = value
                check(search, a)
    check(search, np.full((2, 600), -np.inf, np.float32))
    check(lambda a: (a.argmax(), a.argmin()), np.repeat([-0.0, 0.0, -0.0], 600))


def test_long_sums_keep_the_pairwise_error_bound(njit):
    total = njit(lambda a: a.sum())
    for a in (np.full(10**6, 0.1, np.float32), np.full((10**5, 20), 0.1, np.float32)[:, :10]):
        exact = math.fsum(a.ravel().tolist())
        assert abs(total(a) - exact) <= 20 * np.finfo(np.float32).eps * exact


def test_sums_keep_infinities(check):
    for values in ([np.inf], [np.inf, -np.inf], [np.nan], [1e308, 1e308]):
        a = np.ones(2000)
        a[: 600 * len(values) : 600] = values
        check(lambda a: a.sum(), a)
