"""Reading and writing by index and by mask."""

import itertools

import numpy as np
from harness.arrays import sample, samples


def test_take(check, rng):
    def taken(a, places, axis):
        return a.take(places), np.take(a, places, axis), np.take(a, 0, axis)

    def tamed(a, places):
        return np.take(a, places, mode="wrap"), np.take(a, places, -1, mode="clip")

    for a in samples(rng, 2, layouts=["C", "strided"]):
        for places in ([[0, -1], [1, 1]], [[40], [-41]], np.zeros((0, 2))):
            places = np.array(places, np.int16)
            for axis in range(-1, 3):
                if a.size or axis == 2:
                    check(taken, a, places, axis)
            if a.size:
                check(tamed, a, places)
    check(lambda a, out: np.take(a, [True, False], out=out), np.arange(3.0), np.zeros(2))
    check(lambda a: np.take(a, 0, mode="clip"), np.zeros(0))


def test_along_an_axis(check, rng):
    def moved(a, places, axis):
        taken = np.take_along_axis(a, places, axis)
        np.put_along_axis(a, places, taken + 1, axis)
        return taken

    for a in samples(rng, 2, layouts=["F"]):
        for shape, axis in itertools.product([a.shape, (1, 3), (7, 1), (1, 1)], range(-1, 3)):
            check(moved, a, rng.integers(-2, 2, shape), axis)


def test_values_repeat_when_put(check, rng):
    def put(a, places, values):
        np.put(a, places, values, "wrap")
        a.put(0, 9)

    def masked(a, b, mask, values):
        np.putmask(a, mask, values)
        np.place(b, mask, values)
        np.putmask(a, a < 0, 0)

    for a in samples(rng, 2, layouts=["C", "F"]):
        for count in (0, 2, 50):
            check(put, a, rng.integers(-50, 50, 5), np.arange(count))
            check(masked, a, a + 1, a.ravel() > 0, np.arange(count))
    check(masked, np.ones((2, 2)), np.ones((2, 2)), np.ones(3, bool), np.arange(2))


def test_compress_and_extract(check, rng):
    def kept(a, mask, axis):
        return np.compress(mask, a, axis), a.compress(mask), np.extract(a > 0, a)

    for a in samples(rng, 2, layouts=["F"]):
        for length, axis in itertools.product((0, 2, 4, 7), range(-1, 3)):
            if a.size:
                check(kept, a, rng.integers(0, 2, length), axis)


def test_choose_and_select(check, rng):
    def chosen(k, a):
        return np.choose(k, (a, 1, -a)), np.choose(k, np.stack((a, a + 1)), mode="wrap")

    def selected(a):
        tests, choices = [a > k for k in range(1, -2, -1)], [a * k for k in range(3)]
        return np.select([a > 1, a > 0], [a, 2]), np.select(tests, choices, -1.5)

    for a in samples(rng, 2, ["float32"], ["C"]):
        check(selected, a)
        for top in (3, 9):
            if a.size:
                check(chosen, rng.integers(0, top, a.shape[1]), a)
    check(chosen, np.zeros(3, int), sample(rng, (2, 2), "float32"))


def test_piecewise(check, rng):
    def pieces(x):
        return np.piecewise(x, [x < -1, x > 0], [-1, lambda v, by: v * by, lambda v, by: -v], 3)

    for x in samples(rng, 2, layouts=["F"], edges=0.2):
        check(pieces, x)
