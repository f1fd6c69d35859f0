"""Spaced samples, grids, index conversions, bits, windows and cross products."""

import itertools

import numpy as np
import pytest
from harness.arrays import sample, samples


def test_samples_on_a_log_scale(check):
    def spaced(a, b, n, endpoint):
        return np.logspace(a, b, n, endpoint, 2), np.geomspace(a, b, n, endpoint)

    ends = [(1, 9.0), (-3, -0.5), (0, 1.0), (1j, 2 + 1j), (np.array([1.0, 2.0]), 5.0)]
    for (a, b), n, endpoint in itertools.product(ends, (-1, 0, 1, 7), (True, False)):
        check(spaced, a, b, n, endpoint, rtol=1e-14)


def test_grids(check, rng):
    def from_sizes(n, m):
        table = np.fromfunction(lambda i, j, by: by * i + j, (n, m), dtype=np.int32, by=10)
        return table, np.indices((n, m)), np.indices((n, 2, m), np.float32, sparse=True)

    def from_vectors(x, y):
        full, sparse = np.meshgrid(x, y), np.meshgrid(x, y, x, indexing="ij", sparse=True)
        return full, sparse, np.meshgrid(y, x, copy=False), np.ix_(x, y > 0)

    for n, m in [(2, 3), (0, 1), (1, 4), (-1, 2)]:
        check(from_sizes, n, m)
        check(from_vectors, sample(rng, abs(n), "int8", "strided"), sample(rng, m))


def test_subscript_shorthands(check, rng):
    def written(a, m, n):
        joined = np.r_[0, a, 1:n, 0:1:3j], np.r_[a, 1.5], np.r_[m, m], np.c_[a, m]
        return joined, np.mgrid[0:n, -1:1:3j], np.ogrid[:n, 1:2:0.5], np.mgrid[1:n]

    check(written, sample(rng, 2, "float32"), sample(rng, (2, 3)), 4)


def test_fromiter_takes_no_more_than_it_needs(check):
    def squares(n, count):
        source = (k * k for k in range(n))
        return np.fromiter(source, np.uint8, count), np.fromiter(source, float)

    for n, count in itertools.product((0, 3, 16, 17), (-1, 0, 3)):
        check(squares, n, count)


def test_flat_and_full_indices(check, rng):
    def unraveled(flat, shape):
        return np.unravel_index(flat, shape), np.unravel_index(flat, shape, "F")

    def raveled(i, j, shape):
        tamed = np.ravel_multi_index((i + 9, j), shape, ("wrap", "clip"), "F")
        return tamed, np.ravel_multi_index((i, j), shape)

    for shape in [(3, 4), (5, 1), (2, 0)]:
        for flat in (4, -1, 12, rng.integers(0, 5, (2, 3))):
            check(unraveled, flat, shape)
        for i, j in [(1, 0), (3, 2), (rng.integers(0, 3, 4), 0), (np.array([-1]), 0)]:
            check(raveled, i, j, shape)


def test_bits(check, rng):
    def packed(a, axis):
        return np.packbits(a), np.packbits(a, axis, "little")

    def unpacked(a, axis, count):
        return np.unpackbits(a), np.unpackbits(a, axis, count, "little")

    for shape, axis in itertools.product([(3, 19), (16, 1), (0, 2)], range(-1, 3)):
        check(packed, rng.integers(-1, 2, shape), axis)
        for count in (0, 5, -3, 200, -200):
            if 0 not in shape:
                check(unpacked, rng.integers(0, 256, shape, np.uint8), axis, count)


def test_windows(check):
    def windows(n, beta):
        return np.bartlett(n), np.hanning(n), np.hamming(n), np.blackman(n), np.kaiser(n, beta)

    for n, beta in itertools.product((-1, 0, 1, 2, 7, 64), (0.0, 8.6, 30.0)):
        check(windows, n, beta, rtol=1e-13, atol=1e-15)


def test_i0(check):
    x = np.concatenate([np.linspace(-25, 25, 101), [100, 700, 800, np.inf, np.nan]])
    check(lambda x: (np.i0(x), np.i0(3)), x, rtol=4e-15)


@pytest.mark.filterwarnings("ignore:Arrays of 2-dimensional vectors")
def test_cross(check, rng):
    for shapes in [((3,), (3,)), ((2,), (3,)), ((4,), (3,)), ((5, 3), (3,)), ((5, 3), (2,))]:
        check(lambda a, b: np.cross(a, b), sample(rng, shapes[0]), sample(rng, shapes[1], "int8"))
    for a, axis in itertools.product(samples(rng, 2, ["int64"], ["F"], count=8), range(-1, 3)):
        if axis == 2 or a.shape[axis] != 2:
            check(lambda a, axis: np.cross(a, a[::-1] + 1, axis=axis), a, axis)
