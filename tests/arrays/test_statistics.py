"""Moments, scans, quantiles, their forms that pass over NaN, and covariance."""

import numpy as np
import pytest
from harness.arrays import LAYOUTS, sample, samples

CLOSE = {"rtol": 1e-11, "atol": 1e-12}
METHODS = (
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
)
ALONG_AXES = (
    "std ptp count_nonzero cumsum median nansum nanprod nancumprod nanmin nanmax nanargmin "
    "nanargmax nanmean nanstd nanmedian"
).split()


def along(function, a, axis):
    return function(a, axis)


def with_nans(a):
    a[a > 0.5] = np.nan
    return a


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "float32", "complex128"])
def test_result_types(check, rng, dtype):
    def summarize(a):
        spreads = np.array(a.var()), np.array(np.nanvar(a, ddof=1))
        return spreads, np.array(np.median(a)), np.array(np.nanmean(a)), a.cumsum()

    close = 100 * float(np.finfo(dtype).eps) if np.dtype(dtype).kind in "fc" else 1e-12
    for length in (0, 1, 6, 41):
        check(summarize, sample(rng, length, dtype), rtol=close, atol=close)


@pytest.mark.parametrize("name", ALONG_AXES)
def test_an_axis_known_only_at_run_time(check, rng, name):
    for a in samples(rng, 2, layouts=[LAYOUTS[ALONG_AXES.index(name) % 3]], count=8):
        for axis in range(-3, 2):
            if a.size or axis > -3:
                check(along, getattr(np, name), a, axis, **CLOSE)
                check(along, getattr(np, name), with_nans(a.copy(order="K")), axis, **CLOSE)


def test_extremes_pass_over_nans_of_either_sign(check, rng):
    for a in (sample(rng, 700, edges=0.1), np.array([-np.nan, 2, np.nan]), np.full(3, -np.nan)):
        check(lambda a: (np.nanmin(a), np.nanmax(a), np.nanmax(a, initial=5)), a)


def test_variance_options(check, rng):
    def spreads(a, mask, ddof, out):
        a.std(0, out=out)
        kept = a.var((0, 2), ddof=ddof, keepdims=True)
        return kept, np.var(a, 1, np.float32, where=mask), np.std(a, mean=0.5, correction=ddof)

    for ddof in (0, 1, 30):
        a, mask = sample(rng, (2, 3, 4), "int32"), sample(rng, (3, 4), "bool")
        check(spreads, a, mask, ddof, np.zeros((3, 4)), rtol=1e-5)


def test_variance_does_not_cancel(check, rng):
    check(lambda a: a.var(), 1e9 + sample(rng, 3000), rtol=1e-9)


def test_weighted_averages(check, rng):
    def averages(a, weights, axis):
        return np.average(a, axis, weights, True), np.average(a, axis, returned=True)

    a = sample(rng, (3, 4), "int8")
    for weights in (rng.random(3), rng.random(4), np.zeros(3)):
        for axis in (0, 1):
            check(averages, a, weights.astype("float32"), axis, **CLOSE)
    for weights in (rng.random((3, 4)), rng.random((4, 3))):
        check(lambda a, weights: np.average(a, weights=weights), a, weights, **CLOSE)
        check(lambda a, weights: np.average(a, (1, 0), weights), a, weights, **CLOSE)


def test_scans_may_include_their_start(check, rng):
    def scans(a, axis):
        started = np.cumulative_sum(a, axis=axis, include_initial=True)
        return started, np.cumulative_prod(a, axis=axis, dtype=np.int8), np.cumprod(a)

    for a in samples(rng, 2, ["int16"], ["F"]):
        for axis in (0, -1):
            check(scans, a, axis)
    check(lambda a: np.cumulative_sum(a), a)


def test_trace(check, rng):
    for offset in (-9, -1, 0, 2):
        check(
            lambda a, k: (np.trace(a, k, 2, 0), a[0].trace(k)),
            sample(rng, (2, 3, 4), "int8"),
            offset,
        )


def test_apply_along_axis(check, rng):
    def scaled(line, factor):
        return line[:2] * factor

    def apply(a, axis):
        return np.apply_along_axis(scaled, axis, a, 2), np.apply_along_axis(np.sum, axis, a)

    for a in samples(rng, 3, ["int32"], ["C"]):
        for axis in (0, 1, -1, 3):
            check(apply, a, axis)


@pytest.mark.parametrize("method", METHODS)
def test_quantile_methods(check, rng, method):
    def estimate(a, q):
        return np.quantile(a, q, method=method)

    levels = np.append(np.linspace(0, 1, 41), rng.random(9))
    for length in (1, 2, 5, 10, 20, 400):
        for q in (levels, levels[17:20], levels[:0], levels + 0.1):
            check(estimate, sample(rng, length), q, **CLOSE)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_quantile_types(check, rng, dtype):
    def estimates(a):
        weak = np.percentile(a, 30, 0), np.quantile(a, 1, 0)
        return weak, np.quantile(a, np.float64(0.3), 0), np.percentile(a, [10, 90], 0)

    check(estimates, sample(rng, (9, 2), dtype), rtol=1e-6)


def test_quantiles_along_axes_and_past_nans(check, rng):
    def estimates(a, q, axes):
        kept = np.percentile(a, q, axes, keepdims=True)
        return kept, np.nanpercentile(a, q[0], axes[0]), np.nanquantile(a, 0.4), np.median(a, axes)

    for axes in ((0, 1), (2, 0), (1, 1)):
        for a in (sample(rng, (3, 4, 5)), with_nans(sample(rng, (2, 1, 6)))):
            check(estimates, a, np.array([[0, 35], [50, 100]]), axes, **CLOSE)
    check(lambda a: np.percentile(a, 50), np.zeros(0))
    check(lambda a: np.nanpercentile(a, 50), np.zeros(0))


def test_weighted_quantiles(check, rng):
    def estimate(a, q, weights):
        whole = np.nanquantile(a[0], q, method="inverted_cdf", weights=weights)
        return np.quantile(a, q, 1, method="inverted_cdf", weights=weights), whole

    a = sample(rng, (3, 8))
    a[0, 2] = np.nan
    for weights in (rng.integers(0, 3, 8), np.zeros(8, int), np.arange(-1, 7)):
        check(estimate, a, np.linspace(0, 1, 9), weights)


def test_one_variable_in_a_matrix_is_refused(njit):
    with pytest.raises(ValueError, match="needs it as a vector"):
        njit(lambda a: np.cov(a))(np.ones((1, 5)))


def test_covariance(check, rng):
    for rowvar in (True, False):
        a = sample(rng, (4, 6), "float32")
        check(lambda a, rowvar: np.corrcoef(a, rowvar=rowvar), a, rowvar, **CLOSE)
    x, y = sample(rng, 9, "int8"), sample(rng, 9, "complex128")
    check(lambda x, y: (np.cov(x, bias=True), np.corrcoef(x, y)), x, y, **CLOSE)
    for counts in (np.arange(6), np.arange(5), np.arange(-1, 5)):
        check(
            lambda a, f, w: np.cov(a, None, True, False, 2, f, w), a, counts, rng.random(6), **CLOSE
        )
