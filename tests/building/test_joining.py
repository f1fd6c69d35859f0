"""Joining and splitting arrays."""

import numpy as np
import pytest
from harness.arrays import LAYOUTS, sample, samples, shapes

from keelback.errors import TypingError


def test_concatenate_along_any_axis(check, rng):
    def joined(a, b, axis):
        return np.concatenate((a, b, a + 1), axis)

    for layout in LAYOUTS:
        for shape in shapes(rng, 2):
            a = sample(rng, shape, "float32", layout)
            for other in [shape, (3, shape[1]), (shape[0], 0), (7, 8)]:
                for axis in range(-3, 3):
                    check(joined, a, sample(rng, other, "int16", layout), axis)


def test_stacking_gives_each_rank_its_axes(check, rng):
    def stacked(a, b):
        pair = a, b
        return (
            np.hstack(pair),
            np.vstack([a, b, a]),
            np.dstack(pair),
            np.column_stack(pair),
            np.stack(pair, -1),
            np.concatenate(pair, axis=None),
        )

    for ndim, layout in enumerate(("C", "strided", "F", "C")):
        for a in samples(rng, ndim, ["uint8"], [layout]):
            check(stacked, a, sample(rng, a.shape, "complex64", layout))
            check(stacked, a, sample(rng, (5,) * ndim, "complex64", layout))


def test_stack_along_any_axis(check, rng):
    for a in samples(rng, 2, layouts=["F"]):
        for axis in range(-4, 4):
            check(lambda a, axis: np.stack((a, -a), axis), a, axis)


def test_pieces_of_mixed_rank_and_kind(check, rng):
    def mixed(a, m):
        return (
            np.hstack((0, a, [1.5, 2], range(2))),
            np.vstack((a, m)),
            np.column_stack((m.T, a)),
            np.concatenate(m),
            np.append(a, 1),
            np.append(m, [[1, 2, 3]], axis=0),
            np.concatenate((a, a), dtype=np.int8, casting="unsafe"),
            np.block([[m, m], [a, 1, a[:2]]]),
        )

    check(mixed, sample(rng, 3, "float32"), sample(rng, (2, 3), "int32"))
    check(lambda a: np.concatenate((a, a[0])), np.ones((2, 2)))
    check(lambda a: np.concatenate((a[0], a[0])), np.ones(2))


def test_result_types_follow_numpys(check, rng):
    def built(a):
        joined = (
            np.concatenate((a, 1.5), None),
            np.hstack((a[0], 1)),
            np.append(a, 2.5),
            np.r_[a[0], 1],
        )
        formulas = np.vander(a[0]), np.polyval(a[0], a[1]), np.polyder(a[0]), np.polyint(a[0])
        return joined, formulas, np.select([a == 0], [1.5], a), np.pad(a, 1, constant_values=1)

    for dtype in ("bool", "uint8", "float16", "complex64"):
        check(built, sample(rng, (2, 3), dtype), ulps=4)


def test_joining_into_an_operand(check):
    def swap(a, k):
        np.concatenate((a[k:], a[:2]), out=a)

    check(swap, np.arange(5), 2)
    check(swap, np.arange(5), 3)


def test_a_cast_that_loses_the_kind_is_refused(njit):
    with pytest.raises(TypingError, match="cannot cast from float64"):
        njit(lambda a: np.concatenate((a, a), dtype=np.int64))(np.ones(2))


def test_lists_of_arrays(check, rng):
    def joined(a, n):
        pieces = [a * k for k in range(n)]
        return np.concatenate(pieces, -1), np.vstack(pieces), np.stack(pieces, 1), np.block(pieces)

    for a in samples(rng, 1, layouts=["C"]):
        for n in (0, 1, 5):
            check(joined, a, n)


def test_splits_are_lists_of_views(check, rng):
    def pieces(a, cuts, axis):
        parts = np.array_split(a, cuts, axis)
        parts[0][...] = 0
        return parts

    def equal_pieces(a, n):
        return np.hsplit(a, n), np.vsplit(a, n), np.dsplit(a, (1, n)), np.split(a, n, 2)

    a = sample(rng, (4, 6, 2))
    for axis in range(-4, 4):
        for cuts in (0, 1, 3, 7, np.array([1, 3]), np.array([5, -2, 9]), np.array([], int)):
            check(pieces, a, cuts, axis)
    for n in range(-1, 4):
        check(equal_pieces, a, n)
