"""Sorting, selection, searching and the set routines."""

import numpy as np
import pytest
from harness.arrays import DTYPES, LAYOUTS, laid_out, sample, samples

from keelback.errors import TypingError

# NumPy leaves the order of 0.0 and -0.0 open, and any tolerance lets their signs differ.
ANY_ZERO = {"atol": 1e-320}


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_is_ordered_as_in_numpy(check, rng, dtype):
    def order(a):
        ordered = np.sort(a)
        return ordered, np.argsort(a, kind="stable"), np.searchsorted(ordered, a)

    for length in (0, 1, 9, 70, 300, 5000):
        check(order, sample(rng, length, dtype, edges=0.3), **ANY_ZERO)


def test_a_stable_sort_keeps_the_order_of_zeros(check, rng):
    check(lambda a: np.sort(a, stable=True), rng.choice([0.0, -0.0, 1.0, -np.nan], 200))


def test_times_are_ordered_with_nat_last(check, rng):
    def order(a):
        places = a.argsort(kind="stable"), np.searchsorted(np.sort(a), a.astype("M8[s]"))
        places += (np.searchsorted(np.sort(a), a[1]),)
        return np.sort(a), places, np.unique(a, return_counts=True), np.diff(a), np.isin(a, a[:20])

    a = sample(rng, 90, "int64").astype("M8[D]")
    a[::7] = np.datetime64("NaT")
    check(order, a)


def test_structures_are_refused(njit):
    with pytest.raises(TypingError, match="structured arrays cannot be sorted"):
        njit(lambda a: np.sort(a))(np.zeros(3, [("x", "f8")]))


def test_close_values_among_distant_ones_are_told_apart(check, rng):
    a = 1 + rng.integers(0, 900, 3000) * np.finfo(float).eps
    a[:2] = -1e300, np.nan
    check(lambda a: a.argsort(kind="stable"), a)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_axis_is_sorted(check, rng, layout):
    def along(a, axis):
        results = np.sort(a, axis), a.argsort(axis, kind="stable"), np.sort(a, None)
        a.sort(axis)
        return results

    for a in samples(rng, 3, ["int32"], [layout]):
        for axis in range(-4, 4):
            check(along, a, axis)


def test_sorting_in_place_respects_the_memory(check, rng):
    def sort_doubles(a):
        a[1:81].view(np.float64).sort()

    check(sort_doubles, sample(rng, 90, "uint8"))
    check(lambda a: np.broadcast_to(a, (2, 3)).sort(), sample(rng, 3))
    check(lambda a: np.sort(a, kind="bubble"), sample(rng, 3))
    check(lambda a: np.sort_complex(a), sample(rng, 5, "int8"))


@pytest.mark.parametrize("dtype", ["float64", "int16"])
def test_partitions_put_the_kth_element_in_place(njit, rng, dtype):
    @njit
    def split(a, kth):
        in_place = a.copy()
        in_place.partition(kth)
        return np.partition(a, kth), in_place, a[np.argpartition(a, kth)], np.argpartition(a, kth)

    for length in (1, 7, 200, 3000):
        a = sample(rng, length, dtype, edges=0.2)
        for kth in (0, -1, length // 3, (length // 2, 0)):
            *arranged, places = split(a, kth)
            assert sorted(places) == list(range(length))
            for result in arranged:
                cuts = np.unique(np.ravel(kth) % length)
                runs = np.split(result, np.stack([cuts, cuts + 1], 1).ravel())
                np.testing.assert_equal(np.concatenate([np.sort(run) for run in runs]), np.sort(a))
        with pytest.raises(ValueError, match="out of bounds"):
            split(a, length)


def test_partitions_follow_an_axis(check, rng):
    def second(a):
        return np.partition(a, 1, 0)[1], np.argpartition(a, 1, 0)[1]

    for shape in ((5, 3), (2, 0), (1, 2)):
        check(second, sample(rng, shape))


def test_lexsort_takes_the_last_key_first(check, rng):
    for length in (0, 200):
        keys = sample(rng, length), sample(rng, length, "int8"), sample(rng, length, "bool")
        check(lambda keys: np.lexsort(keys), keys)
    check(lambda keys: np.lexsort(keys), (*keys[:2], keys[2][1:]))
    for axis in (0, 1, 2):
        check(lambda keys, axis: np.lexsort(keys, axis), rng.integers(0, 3, (3, 8, 9)), axis)


def test_searchsorted_on_either_side(check, rng):
    def search(a, v):
        scalars = np.searchsorted(a, 3), a.searchsorted(np.nan, "right")
        return np.searchsorted(a, v), np.searchsorted(a, v, side="right"), scalars

    for length in (0, 1, 2, 50, 333):
        a = np.sort(sample(rng, length, "float32", edges=0.5))
        check(search, a, sample(rng, (9, 11), "float64", "F", edges=0.5))
    a = sample(rng, 30, "int8")
    for sorter in (np.argsort(a), np.arange(29), np.arange(1, 31)):
        check(lambda a, sorter: np.searchsorted(a, a, sorter=sorter), a, sorter)


def test_digitize_takes_rising_and_falling_bins(check, rng):
    x = np.append(rng.integers(-1, 9, 40), np.nan)
    for bins in ([1, 3, 3, 7], [7, 3, 1], [2], [], [1, 5, 2]):
        for right in (False, True):
            check(lambda x, b, right: np.digitize(x, b, right), x, np.array(bins, float), right)


def test_true_elements_are_listed(check, rng):
    for a in samples(rng, 2, layouts=["F"]):
        check(lambda a: (np.argwhere(a > 0), np.flatnonzero(a > 0), np.argwhere(a[..., :1])), a)
    check(lambda x: np.argwhere(x), 3)


@pytest.mark.parametrize("dtype", ["int8", "float64", "complex64"])
def test_unique_with_all_that_it_returns(check, rng, dtype):
    def distinct(a, equal_nan):
        return np.unique(a, True, True, True, equal_nan=equal_nan)

    for shape in ((0, 2), (1, 1), (20, 9)):
        for equal_nan in (False, True):
            check(distinct, sample(rng, shape, dtype, edges=0.7), equal_nan, **ANY_ZERO)
    if dtype != "complex64":
        a = sample(rng, 300, dtype, edges=0.7)
        check(lambda a: (np.unique(a), np.unique(a, return_counts=True)), a, **ANY_ZERO)


def test_unique_results_have_names(check, rng):
    def named(a):
        values, counts = np.unique_counts(a)
        return np.unique_all(a), np.unique_inverse(a).inverse_indices, values, counts

    check(named, sample(rng, (5, 9), "int8"))
    check(lambda a: np.sort(np.unique_values(a)), np.array([np.nan, 2, 1, 2, np.nan]))


def test_unique_slices(check, rng):
    for shape in ((30, 2, 2), (1, 9, 2), (0, 2, 2)):
        for axis in (0, 1, -1, 3):
            a = laid_out(rng.integers(0, 2, shape), "C")
            check(lambda a, axis: np.unique(a, True, True, True, axis), a, axis)


@pytest.mark.parametrize("dtypes", [("int64", "int8"), ("float32", "float64")])
def test_isin_by_every_strategy(check, rng, dtypes):
    for count, edges in ((0, 0), (5, 0.5), (30, 0), (30, 0.5)):
        a, tests = (
            sample(rng, (6, 7), dtypes[0], edges=0.5),
            sample(rng, count, dtypes[1], "C", edges),
        )
        for invert in (False, True):
            check(lambda a, b, invert: np.isin(a, b, invert=invert), a, tests, invert)


def test_isin_compares_signed_and_unsigned_integers_exactly(njit):
    isin = njit(lambda a, b: np.isin(a, b))
    signed, unsigned = np.array([-1, 2**62, 2**62 + 1]), np.array([2**64 - 1, 2**62, 5], "uint64")
    assert isin(signed, unsigned).tolist() == isin(unsigned, signed).tolist() == [0, 1, 0]


def test_set_operations(check, rng):
    def combine(a, b):
        common = np.intersect1d(a, b), np.intersect1d(a, b, return_indices=True)
        return common, np.union1d(a, b), np.setdiff1d(a, b), np.setxor1d(a, b)

    for first, second in ((0, 0), (0, 4), (30, 25)):
        a = sample(rng, first, "int8").astype(float)
        a[:2] = np.nan
        check(combine, a, sample(rng, second, "int16"))
