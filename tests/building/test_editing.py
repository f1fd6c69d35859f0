"""`insert`, `delete`, `trim_zeros` and `pad`."""

import itertools

import numpy as np
import pytest
from harness.arrays import sample, samples

from keelback.errors import TypingError


def test_delete(check, rng):
    def deleted(a, places, axis):
        return np.delete(a, places, axis)

    for a in samples(rng, 2, layouts=["strided"]):
        for axis in range(-3, 2):
            for places in (0, -1, 3, 7, np.array([1, 1, -2]), np.array([], int), np.arange(3) > 0):
                check(deleted, a, places, axis)
        check(lambda a: (np.delete(a, np.s_[1::2]), np.delete(a, [0, 2])), a)


def test_insert(check, rng):
    def inserted(a, places, values, axis):
        return np.insert(a, places, values, axis)

    for a in samples(rng, 2, ["int32"], ["F"]):
        for axis, length in itertools.product((-1, 0, 2), {1, 3, *a.shape}):
            for places in (0, -1, 2, 7, np.array([1]), np.array([2, 0, 2]), np.array([], int)):
                check(inserted, a, places, np.arange(length) + 50.5, axis)
    check(lambda a: (np.insert(a, 1, 5), np.insert(a, np.s_[1:4:2], [7, 8])), np.zeros((2, 2)))


def test_trim_zeros(check, rng):
    def trimmed(a):
        return np.trim_zeros(a), np.trim_zeros(a, "f"), np.trim_zeros(a, "b", -1)

    for _ in range(20):
        check(trimmed, (rng.random(rng.integers(6)) < 0.3) * 1.5)
        check(trimmed, rng.random((4, 5)) < 0.1)


def test_pad_with_constants(check, rng):
    def padded(a, n, m):
        return np.pad(a, n), np.pad(a, ((n, 1), (0, m)), constant_values=((1, 2), (3, 4.5)))

    for a in samples(rng, 2, ["int8"], ["F"]):
        for n, m in [(0, 0), (1, 3), (-1, 1)]:
            check(padded, a, n, m)


def test_pad_with_copies(check, rng):
    def padded(a, w):
        return (
            np.pad(a, w, "edge"),
            np.pad(a, w, "wrap"),
            np.pad(a, w, "reflect"),
            np.pad(a, w, "symmetric"),
        )

    for a in samples(rng, 2, layouts=["C"], count=8):
        for widths in [(0, 0), (1, 2), (13, 9)]:
            check(padded, a, widths)


def test_pad_with_statistics_and_ramps(check, rng):
    def padded(a, w, n):
        ramps = np.pad(a, w, "linear_ramp", end_values=(5, -4))
        return (
            ramps,
            np.pad(a, w, "maximum", stat_length=n),
            np.pad(a, w, "mean"),
            np.pad(a, w, "median"),
        )

    for a in samples(rng, 2, ["int16"], ["C"]):
        for widths, n in [((1, 4), 2), ((3, 0), 9)]:
            check(padded, a, widths, n)
    check(padded, sample(rng, 5), (2, 3), 1, rtol=1e-14)


def test_an_unknown_mode_is_named(njit):
    with pytest.raises(TypingError, match=r"no mode .*mirror"):
        njit(lambda a: np.pad(a, 1, "mirror"))(np.ones(2))
