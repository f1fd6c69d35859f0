"""Where each of NumPy's quantile methods looks in sorted data."""

import numpy as np

from .. import intrinsics as op
from ..intrinsics import Number, Value
from ..numbers.machine import cast

# These pick one observation. The rest interpolate between two.
DISCRETE = ("inverted_cdf", "closest_observation", "lower", "higher", "nearest")
CONTINUOUS = (
    "averaged_inverted_cdf",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "midpoint",
)


def locate(method: str, count: int, q: Number) -> tuple[int, int, Number]:
    """Two places among `count` values, and how far from the first to the second the quantile is."""
    position = position_of(method, count, q)
    below = np.floor(position)
    weight = np.subtract(position, below)
    if method == "averaged_inverted_cdf":
        weight = cast(0.5 if weight == 0 else 1.0, q)
    low = op.convert(below, int)
    high = low if method in DISCRETE else op.add_exact(low, 1)
    return clamped(low, count), clamped(high, count), weight


def clamped(place: int, count: int) -> Value:
    return op.maximum(op.minimum(place, op.sub_exact(count, 1)), 0)


def position_of(method: str, count: int, q: Number) -> Number:
    """A fractional place, in the precision of `q`."""
    spanned = np.multiply(count - 1, q)
    if method == "linear":
        return spanned
    if method == "lower":
        return np.floor(spanned)
    if method == "higher":
        return np.ceil(spanned)
    if method == "nearest":
        return np.rint(spanned)
    if method == "midpoint":
        return np.multiply(0.5, np.add(np.floor(spanned), np.ceil(spanned)))
    scaled = np.multiply(count, q)
    if method == "inverted_cdf":
        return np.ceil(np.subtract(scaled, 1))
    if method == "averaged_inverted_cdf":
        return np.subtract(scaled, 1)
    if method == "closest_observation":
        return np.subtract(np.rint(scaled), 1)
    alpha, beta = plotting_constants(method)
    return np.subtract(np.add(scaled, np.add(alpha, np.multiply(q, 1 - alpha - beta))), 1)


def plotting_constants(method: str) -> tuple[float, float]:
    if method == "interpolated_inverted_cdf":
        return 0.0, 1.0
    if method == "weibull":
        return 0.0, 0.0
    both = 1 / 2 if method == "hazen" else 1 / 3 if method == "median_unbiased" else 3 / 8
    return both, both


def interpolate(low: Number, high: Number, weight: Number) -> Number:
    """Steps from the nearer end, so that the result is exact at both."""
    gap = np.subtract(high, low)
    if weight >= 0.5:
        return np.subtract(high, np.multiply(gap, cast(np.subtract(1, weight), weight)))
    return np.add(low, np.multiply(gap, weight))
