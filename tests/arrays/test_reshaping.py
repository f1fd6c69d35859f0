"""Views of another shape, order or dtype, and the iterators."""

import itertools

import numpy as np
import pytest
from harness.arrays import LAYOUTS, sample, samples
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from keelback.errors import TypingError


def test_reshape_is_a_view_exactly_when_numpys_is(check, rng):
    def write_through(a, shape):
        b = a.reshape(shape)
        before = b.copy()
        b[...] = 0
        return before

    whole = sample(rng, (4, 6, 4))
    arrays = whole[::2, :3], whole[:2, ::2], whole[:2, :3].T, whole[:1, ::-1, ::-1], whole[:0, ::2]
    lengths = (-1, 0, 1, 2, 3, 4, 6)
    for a in (*arrays, whole[:2, :3].copy(), whole[:2, :3].copy("F")):
        for shape in itertools.product(lengths, lengths, (-1, 1, 2, 4)):
            check(write_through, a, shape)
    check(write_through, whole[:0], (2**62, 4, 0))


def test_flattening_in_each_order(check, rng):
    def flat(a):
        return a.ravel(), a.flatten("F"), np.ravel(a, "K"), a.ravel("A"), a.reshape(-1, order="F")

    def write_through(a):
        a.ravel()[:1] = 1
        a.flatten()[1:] = 2

    for a in samples(rng, 3):
        check(flat, a)
        check(write_through, a)
    for axes in itertools.permutations(range(3)):
        check(flat, sample(rng, (2, 3, 4), layout="strided").transpose(axes))


def test_axes_move(check, rng):
    def constant(a):
        return a.transpose(), a.transpose([1, 0, 2]), np.moveaxis(a, (0, 1), (2, 0)), a.mT

    a = sample(rng, (2, 3, 4))
    check(constant, a)
    for i, j in itertools.product(range(-4, 5), repeat=2):
        check(lambda a, i, j: (a.swapaxes(i, j), np.moveaxis(a, i, j)), a, i, j)
        check(lambda a, i, j: np.rollaxis(a, i, j), a, i, j)
        check(lambda a, i, j: np.expand_dims(a, (i, j)), a, i, j)
    for axes in ((2, 0, 1), (0, -1, 1), (0, 0, 1), (0, 1, 3)):
        check(lambda a, axes: np.transpose(a, axes), a, axes)


def test_axes_of_length_one_come_and_go(check, rng):
    for axis in range(-1, 4):
        check(lambda a, axis: a.squeeze(axis), sample(rng, (1, 3, 1), layout="F"), axis)
    for x in (1.5, np.ones(2), np.ones((2, 3))):
        check(lambda x: (np.atleast_1d(x), np.atleast_2d(x, x), np.atleast_3d(x)), x)


def test_squeeze_needs_an_axis(njit):
    with pytest.raises(TypingError, match="needs an `axis`"):
        njit(lambda a: a.squeeze())(np.ones((1, 2)))


def test_broadcast_views(check, rng):
    def write(a):
        np.broadcast_to(a, (2, 3))[0, 0] = 1

    a = sample(rng, (3, 1))
    for shape in ((2, 3, 4), (0, 3, 1), (2, 2, 2), (-1, 3, 1)):
        check(lambda a, shape: np.broadcast_to(a, shape), a, shape)
        check(lambda a, shape: np.broadcast_shapes(a.shape, shape, 1), a, shape)
    check(lambda a: np.broadcast_arrays(a, a.T, 2), a)
    check(write, np.ones(3))


def test_views_as_another_dtype(check, rng):
    for a in samples(rng, 2, ["int32"]):
        check(lambda a: (a.view(np.uint32), a.view()), a)
        check(lambda a: a.view(np.uint8), a)
        check(lambda a: a.view(np.int64), a)


def test_strided_windows(check, rng):
    a = sample(rng, (4, 5))
    check(lambda a: as_strided(a, (3, 2), (a.strides[0] + 8, 8)), a)
    for window in ((2, 3), (4, 5), (0, 1), (5, 1), (-1, 1)):
        check(lambda a, window: sliding_window_view(a, window), a, window)
        check(lambda a, window: sliding_window_view(a, window, (1, -1)), a, window)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_flat(check, rng, layout):
    def use(a, k):
        total = 0.0
        for place, x in enumerate(a.flat):
            total += place * x
        for x in a.flat:
            total = total / 2 + x
        a.T.flat = a[0] * 2
        a.flat[k] += 1
        a.flat[1::2] = (7, 8)
        return total, len(a.flat), a.flat[::-3], a.flat[np.array([k, 0])], np.array(a.flat)

    for k in (0, 7, -12, 12):
        check(use, sample(rng, (3, 4), layout=layout), k)


def test_ndindex_and_ndenumerate(check, rng):
    def visit(a):
        for index in np.ndindex(a.shape):
            print(index, a[index])
        for index, x in np.ndenumerate(a):
            print(index, x)
        for i, j in np.ndindex(2, a.ndim):
            print(i, j)

    for a in (np.array(3), *samples(rng, 2, ["int8"], ["F"])):
        check(visit, a)


def test_nditer_follows_memory(check, rng):
    def visit(a, b):
        for x in np.nditer(a):
            print(x.item())
        for x, y in np.nditer((a, b)):
            print(x.item(), y.item())

    def double(a):
        for x in np.nditer(a, op_flags=["readwrite"]):
            x[...] = 2 * x

    for axes in itertools.permutations(range(3)):
        a = sample(rng, (2, 3, 2), "int8", "strided").transpose(axes)
        check(visit, a, sample(rng, a.shape[1:], "int8", "strided"))
    check(visit, np.ones((2, 0)), np.ones(1))
    check(double, sample(rng, (2, 3), layout="F"))
