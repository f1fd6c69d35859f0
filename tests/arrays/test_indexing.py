"""Reading and writing elements, slices, index arrays and masks."""

import itertools

import numpy as np
import pytest
from harness.arrays import LAYOUTS, overlapping_pairs, sample, samples

from keelback.errors import TypingError

HUGE = 2**63 - 1


def swap(a, i, j):
    old = a[i, j]
    a[i, j] = 7
    return old


def test_integer_indices_wrap_or_raise(check, rng):
    for a in samples(rng, 2, count=3):
        for i, j in itertools.product((-HUGE - 1, -7, -2, 0, 1, 6, HUGE), repeat=2):
            check(swap, a, i, j)


def test_indices_of_any_integer_type(check, rng):
    a = sample(rng, (3, 200))
    check(swap, a, np.int8(-1), np.uint8(199))
    check(lambda a: (a[-1, 0], a[2, -200]), a)
    check(lambda a: a[-4, 0], a)


def test_a_huge_unsigned_index_does_not_wrap(njit):
    with pytest.raises(IndexError):
        njit(lambda a, i: a[i])(np.ones(3), np.uint64(2**64 - 1))


def test_an_index_error_says_what_went_wrong(njit):
    with pytest.raises(IndexError, match=r"index -5 .* axis 1 with size 4.*boundscheck=False"):
        njit(swap)(np.ones((3, 4)), 0, -5)


def test_unchecked_indices_still_wrap(check, rng):
    check(swap, sample(rng, (3, 4)), -1, -4, boundscheck=False)


def test_bad_keys_are_refused(njit):
    for function in (lambda a: a[0, 0], lambda a: a[1.0], lambda a: a[..., ...], lambda a: a[a]):
        with pytest.raises(TypingError):
            njit(function)(np.ones(3))


def test_slices_clamp_as_pythons_do(check):
    def cuts(a, i, j, k):
        return a[i:j:k], a[i::k], a[:j:k], a[::k], a[i:j], a[i:], a[:j]

    bounds = (-HUGE - 1, -9, -5, -1, 0, 2, 5, HUGE)
    for i, j, k in itertools.product(bounds, bounds, (-HUGE, -2, -1, 0, 1, 3, HUGE)):
        check(cuts, np.arange(5), i, j, k)


def test_slice_bounds_may_be_optional(check):
    def cuts(a, n):
        bound = -n if n else None
        return a[:, :bound], a[bound:], a[::bound], a[bound::-1]

    for n in (0, 2):
        check(cuts, np.arange(12).reshape(3, 4), n)


def test_constant_slices_of_short_arrays(check):
    def cuts(a):
        return a[2:], a[1:-1], a[:-3], a[:2], a[-2:], a[3:1], a[-3:-1], a[::-1], a[4::-2], a[1::2]

    for length in range(6):
        check(cuts, np.arange(length))


def test_views_of_every_form(check, rng):
    def views(a):
        return a[1], a[:, 1], a[..., -1], a[None, 1:, ..., None], a[1, ..., 0, 1], a[()], a[0, 1:]

    for a in samples(rng, 3):
        check(views, a)


def test_contiguous_views_are_typed_so(njit):
    views = njit(lambda a: (a[1], a[1, 1:], a.T[:, :, 1], a[:, 1]))
    views(np.ones((2, 3, 4)))
    result = views.nopython_signatures[0].return_type
    assert [view.layout for view in result] == ["C", "C", "F", "A"]


def test_views_share_memory(check, rng):
    def write(a):
        row, column = a[0], a[::-1, 1]
        row[1] = 5
        column[-1] += 1
        a.T[0][1:] = 2

    for layout in LAYOUTS:
        check(write, sample(rng, (3, 3), layout=layout))


def test_slice_stores_broadcast_or_raise(check, rng):
    def put(a, value):
        a[1:, ::2] = value

    for layout in LAYOUTS:
        for shape in ((3, 3), (1, 3), (3, 1), (2, 3), (0, 3)):
            check(put, sample(rng, (4, 5), layout=layout), sample(rng, shape, "int16"))
    for value in (2, (1, 2, 3), (1, 2), np.ones((1, 1, 3)), np.ones((2, 1, 3)), np.array(4.0)):
        check(put, np.zeros((4, 5)), value)


def test_slice_stores_read_before_they_write(check, rng):
    def put(a, b):
        # With one axis, NumPy itself reads some elements too late.
        a[None] = b[None]

    def smooth(a):
        a[1:-1] = a[2:] + a[:-2]

    for a, b in overlapping_pairs(rng):
        check(put, a, b)
    check(smooth, sample(rng, (9, 3)))


def test_augmented_stores_apply_once(check, rng):
    def update(a, rows):
        a[0] += a[1]
        a[1:, ::2] *= a[:-1, ::2]
        a[rows] -= 1
        a[a > 0] /= 2
        a[0, 0] += 1
        a[0, 0, ...] += 1

    for layout in LAYOUTS:
        check(update, sample(rng, (3, 4), layout=layout), np.array([2, 0, 2]))


def test_lists_index_as_arrays_do(check, rng):
    def use(a, k):
        rows = [k, 0]
        a[rows, [1, 2]] = [7, 8]
        return a[rows], a[:, [True, False, True]], a + [1, 2, 3]

    for k in (1, 3):
        check(use, sample(rng, (3, 3)), k)


def test_stores_convert_as_numpys_do(check):
    def put(a, x):
        a[0] = x
        a[1:] = x

    for dtype in ("int8", "uint64"):
        for x in (127, 128, -128, -129, -0.5, 127.9, 128.0, -1.0, 2.0**64, np.inf, np.nan, True):
            check(put, np.zeros(2, dtype), x)
    check(put, np.zeros(2, "uint8"), np.int64(300))
    check(put, np.zeros(2, "bool"), 0.5)
    check(put, np.zeros(2, "float16"), 0.1)
    check(put, np.zeros(2, "complex64"), 3)


def test_stores_wrap_in_the_numba_dialect(njit):
    def put(a, x):
        a[0] = x
        return a[0]

    assert njit(dialect="numba")(put)(np.zeros(1, np.uint8), 300) == 44


def test_read_only_arrays_refuse_stores(check):
    def fill_row(a):
        a[0][:] = 1

    a = np.zeros((2, 2))
    a.flags.writeable = False
    assert isinstance(check(swap, a, 0, 0), ValueError)
    assert isinstance(check(fill_row, a), ValueError)


def test_arrays_are_sequences(check, rng):
    def walk(a):
        total = 0.0
        for k, row in enumerate(a):
            for x in row:
                total = total / 2 + k * x
        return total, len(a), 0.5 in a

    for a in samples(rng, 2):
        check(walk, a)
    check(walk, np.full((2, 2), 0.5))
    for values in ([], [0.0], [2.0], [1.0, 1.0]):
        check(lambda a: 1 if a else 2, np.array(values))


ADVANCED = {
    "first axis": lambda i, j, mask: i,
    "last axis": lambda i, j, mask: (..., i),
    "broadcast pair": lambda i, j, mask: (i[:, None], j),
    "after a slice": lambda i, j, mask: (slice(1, None), i, 1),
    "around a slice": lambda i, j, mask: (i, slice(None, None, -1), j),
    "integer apart": lambda i, j, mask: (1, slice(None), j),
    "around a new axis": lambda i, j, mask: (slice(None), i, None, j),
    "around an empty ellipsis": lambda i, j, mask: (slice(None), i, ..., j),
    "nested tuple": lambda i, j, mask: ((0, 2), 1),
    "whole mask": lambda i, j, mask: mask,
    "leading mask": lambda i, j, mask: mask[:, :, 0],
    "inner mask": lambda i, j, mask: (slice(None), mask[0, :, 0]),
    "mask and integer": lambda i, j, mask: (mask[:, 0, 0], ..., 2),
    "scalar mask": lambda i, j, mask: (0, mask[0, 0, 0]),
}


def read_and_write(a, make_key, i, j, mask):
    key = make_key(i, j, mask)
    picked = a[key]
    a[key] = 9
    filled = a.copy()
    a[key] = picked * 2
    return picked, filled


@pytest.mark.parametrize("name", ADVANCED)
def test_index_arrays_and_masks(check, rng, name):
    layout = LAYOUTS[list(ADVANCED).index(name) % 3]
    for count, reach in ((3, 3), (3, 3), (0, 3), (4, 9)):
        i, j = rng.integers(-reach, reach, (2, count))
        a, mask = sample(rng, (3, 4, 5), layout=layout), sample(rng, (3, 4, 5), "bool")
        check(read_and_write, a, ADVANCED[name], i, j.astype(np.int8), mask)


def test_mismatched_keys_and_values_raise(check, rng):
    def put(a, key, values):
        a[key] = values

    a = sample(rng, (3, 4))
    check(lambda a, i, j: a[i, j], a, np.arange(2), np.arange(3))
    check(lambda a, mask: a[mask], a, np.ones((3, 3), bool))
    check(lambda a, mask: a[:, mask], a, np.ones(3, bool))
    check(put, a, np.ones((4, 3), bool), 1.0)
    check(put, a, np.ones((3, 4), bool), np.ones(5))
    check(put, a, np.array([0, 1, 3]), np.ones(4))
    check(lambda a, j: a[:, j], a[:0], np.array([4]))
    check(lambda a, j: a[3, j], a, np.arange(0))


def test_advanced_stores_read_before_they_write(check, rng):
    def permute(a, order):
        a[order] = a
        order[order] = order[::-1]

    def clear(flags):
        flags[flags[::-1]] = False

    def clamp(a):
        a[a[::-1] > 0] = -1

    check(permute, sample(rng, 8), rng.permutation(8))
    check(clear, np.ones(8, bool))
    check(clamp, np.ones(8))
