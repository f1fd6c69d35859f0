"""`tile`, `repeat`, `resize`, `roll` and the flips."""

import itertools

import numpy as np
from harness.arrays import sample, samples


def test_tile_and_resize(check, rng):
    def tiled(a, n, m):
        return np.tile(a, n), np.tile(a, (m, 1, n)), np.resize(a, (n, m)), np.tile(2.5, m)

    for a in samples(rng, 2, ["int16"], ["C", "strided"]):
        for n, m in [(1, 1), (3, 2), (0, 2), (9, 7), (-1, 2)]:
            check(tiled, a, n, m)


def test_repeat(check, rng):
    def evenly(a, n, axis):
        return a.repeat(n), np.repeat(a, n, axis)

    for a in samples(rng, 2, layouts=["F"]):
        for n, axis in itertools.product((0, 1, 3), range(-3, 2)):
            check(evenly, a, n, axis)
        for length, axis in itertools.product((1, *a.shape, 8), (0, 1)):
            check(lambda a, n, axis: np.repeat(a, n, axis), a, rng.integers(0, 4, length), axis)
    check(evenly, np.ones((2, 2), order="F"), -1, 0)
    check(lambda a: np.repeat(a, [2, -1]), np.ones(2))


def test_roll(check, rng):
    def rolled(a, n, i, j):
        return (
            np.roll(a, n),
            np.roll(a, n, i),
            np.roll(a, (n, 1), (i, j)),
            np.roll(a[..., 0:1], -1, 0),
        )

    for a in samples(rng, 2, layouts=["C", "strided"]):
        for n, i, j in itertools.product((-7, 0, 1, 11), range(-3, 2), (0, 1)):
            check(rolled, a, n, i, j)


def test_flips_and_turns_are_views(check, rng):
    def flips(a, i, j):
        np.flip(a, i)[0] = 0
        return np.flip(a), np.flip(a, (i, j)), np.fliplr(a), np.flipud(a), np.rot90(a)

    a = sample(rng, (2, 3, 4))
    for i, j in itertools.product(range(-4, 4), range(3)):
        check(flips, a, i, j)
        for k in range(-1, 4):
            check(lambda a, k, i, j: np.rot90(a, k, (i, j)), a, k, i, j)
