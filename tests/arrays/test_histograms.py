"""Counting values into bins."""

import numpy as np
import pytest
from harness.arrays import edge_values, sample

from keelback.errors import TypingError

CLOSE = {"rtol": 1e-12, "atol": 1e-12}


def test_bincount(check, rng):
    def count(x, weights, shortest):
        return np.bincount(x, minlength=shortest), np.bincount(x, weights)

    for x in ([0], [3, 1, 3, 7], [2, -1]):
        for shortest in (0, 5, -1):
            check(count, np.array(x, "int16"), rng.random(len(x)), shortest)
    check(count, np.array([1, 2], "int16"), rng.random(3), 0)
    check(lambda x: np.bincount(x, minlength=2), np.zeros(0, "uint8"))


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
def test_even_bins(check, rng, dtype):
    def count(a, bins, limits):
        return np.histogram(a, bins), np.histogram(a, bins, limits)

    on_edges = np.linspace(-1, 2, 31).astype(dtype)
    for a in (sample(rng, 500, dtype), on_edges, on_edges[:1], on_edges[:0]):
        for bins in (1, 10, 30, 0):
            for limits in ((-1.0, 2.0), (1.0, 1.0), (2.0, 1.0), (0.0, np.inf)):
                check(count, a, bins, limits, ulps=1)


def test_values_next_to_an_edge_fall_on_its_proper_side(njit, rng):
    count = njit(lambda a, bins, limits: np.histogram(a, bins, limits)[0])
    for limits in ((0.1, 0.7), (1e15, 1e15 + 64), (-1e300, 1e300), (0.0, 1e-310), (-3e9, -1.0)):
        for bins in (1, 7, 100):
            edges = np.linspace(*limits, bins + 1)
            near = np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)
            a = np.concatenate([edges, *near, rng.uniform(*limits, 99), edge_values("float64")])
            np.testing.assert_equal(count(a, bins, limits), np.histogram(a, edges)[0])


def test_given_edges_weights_and_density(check, rng):
    def count(a, edges, weights):
        return np.histogram(a, edges, weights=weights), np.histogram(a, edges, density=True)

    a = sample(rng, (200, 90), "float64", "F", edges=0.3)
    for edges in ([-1, 0, 1, 7], [0, 1, 1, 2], [1], [2, 1]):
        check(count, a, np.array(edges), sample(rng, a.shape, "int32"), **CLOSE)
    check(lambda a: np.histogram(a), a)


@pytest.mark.parametrize("rule", ["auto", "doane", "scott", "stone", "rice"])
def test_rules_for_the_number_of_bins(check, rng, rule):
    def edges(a):
        return np.histogram_bin_edges(a, rule, (-2, 3))

    for a in (sample(rng, 300), rng.exponential(size=50), np.ones(4), np.ones(0)):
        check(edges, a)


def test_two_dimensions(check, rng):
    def count(x, y, edges, weights):
        mixed = np.histogram2d(x, y, (3, edges), ((-1, 1), None), True, weights)
        return np.histogram2d(x, y), mixed, np.histogram2d(x, y, edges)

    for length in (200, 199):
        x, y = sample(rng, 200), sample(rng, length, "int8")
        check(count, x, y, np.array([-5.0, 0, 1, 20]), rng.random(200), **CLOSE)


def test_any_number_of_dimensions(check, njit, rng):
    for width in (3, 2):
        check(lambda a: np.histogramdd(a, (2, 3, 4)), sample(rng, (90, width)))
    with pytest.raises(TypingError, match="rank of this histogram"):
        njit(lambda a: np.histogramdd(a))(np.ones((3, 2)))
