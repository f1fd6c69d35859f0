"""Ranges, slices, tuples, iterators, and the builtin functions over them."""

import itertools
import math

import numpy as np
import pytest
from harness.numbers import FLOATS, INTS

from keelback import prange

MOST, LEAST = 2**63 - 1, -(2**63)
ENDS = [LEAST, LEAST + 2, -7, 0, 3, 10, MOST - 3, MOST]


def first_items(items):
    digest = count = 0
    for item in items:
        digest, count = (digest * 31 + item) % 1_000_003, count + 1
        if count == 12:
            break
    return digest, count


def test_ranges_do_not_overflow_at_the_extremes(check):
    def constant_steps(a, b):
        return (
            first_items(range(b)),
            first_items(range(a, b)),
            first_items(range(a, b, -1)),
            first_items(range(a, b, 3)),
            first_items(range(a, b, -(2**62))),
        )

    for a, b in itertools.product(ENDS, ENDS):
        check(constant_steps, a, b)
        for step in [0, 1, -1, 4, -5, 2**62, MOST, LEAST]:
            check(lambda a, b, step: first_items(range(a, b, step)), a, b, step)


def test_a_range_is_a_sequence(check):
    def ask(a, b, step, k):
        r = range(a, b, step)
        facts = len(r), bool(r), r.start, r.stop, r.step, k in r, k + 0.5 in r, r.count(k)
        print(facts, r, r[1:k:2], r == range(a, b + 1, step))
        for item in reversed(r):
            print(item)
        return r[k], r.index(k)

    for args in itertools.product([-4, 0, 9], [-6, 0, 8], [1, 2, -3], [-9, -1, 0, 2, 6]):
        check(ask, *args)
    check(lambda a, b: first_items(range(a, b)), np.uint8(3), np.uint64(9))


def test_slices_clip_to_a_length(check):
    def clip(a, b, step, n):
        return slice(a, b, step).indices(n), slice(None, b, step).indices(n), slice(a).indices(n)

    for args in itertools.product([-9, -2, 0, 3, 9], [-9, -1, 4, 9], [-2, 0, 1], [-1, 0, 5]):
        check(clip, *args)


def test_iterators_compose(check):
    def walk(a, n):
        for k, (x, i, y) in enumerate(zip(a, range(2, n), reversed(a)), 5):
            print(k, x, i, y)
        for k, item in enumerate(reversed((1, 2.5, None))):
            print(k, item)
        for k, (x, y) in enumerate(zip((1, 2, 3, 4, 5, 6), a), start=n):
            print(k, x, y)

    for size, n in [(0, 5), (4, 0), (4, 5), (7, 50)]:
        check(walk, np.arange(size) * 1.5, n)


def test_iterators_take_nests_and_generators(check):
    def squares(n):
        for k in range(n):
            yield k * k

    def walk(a, n):
        for k, (index, x) in enumerate(zip(np.ndindex(a.shape), range(n))):
            print(k, index, x)
        for k, x in enumerate(squares(n), 2):
            print(k, x)
        for k in prange(1, n):
            print(k)

    for shape, n in [((2, 3), 5), ((2, 3), 9), ((0, 3), 2)]:
        check(walk, np.zeros(shape), n)


def test_a_strict_zip_raises_after_the_common_items(check):
    def walk(n, m, last):
        for i, j in zip(range(n), range(m), strict=True):
            print(i, j)
            if i == last:
                break

    for args in [(2, 2, 9), (2, 3, 9), (3, 2, 9), (2, 3, 1), (0, 1, 9), (0, -1, 9)]:
        check(walk, *args)


def test_tuple_operators(check):
    def operators(a, b, x):
        order = a == b, a != b, a < b, a <= b, a > b, a >= b
        return a + b, a * 2, 0 * b, order, x in a, x not in b, a.count(x), hash(a), a.index(x)

    for a, b in [((1, 2.0), (1, 2)), ((1, 2.0), (1, 3)), ((3, 3.0), (1, 3)), ((1, 2.0), (1,))]:
        for x in [2, 3]:
            check(operators, a, b, x)


@pytest.mark.parametrize("items", [(1.5, 2.5, 3.5), tuple(range(0, 60, 5)), ((1, 2j), (3, 4j))])
def test_a_tuple_takes_a_run_time_index(check, items):
    for k in range(-len(items) - 1, len(items) + 1):
        check(lambda items, k: items[k], items, k)


def test_min_and_max_keep_the_first_of_equals(check):
    def extremes(a, b):
        return min(a, b), max(a, b), min(b, a, b), max((a, b)), max(a, b, key=lambda x: -abs(x))

    for a, b in itertools.product(FLOATS, FLOATS):
        check(extremes, a, b)
    for a, b in itertools.product(INTS[:-1], INTS[:-1]):
        check(extremes, a, b)
    check(lambda a, b: (min(a, b), max(a, 300)), np.uint8(200), np.int8(-3))


def test_reductions_over_iterables(check):
    def reduce(a):
        print(sum(a, 0.5), any(a), all(a), min(a, default=-1.0), sum(range(len(a))))
        return max(a), min(a, key=lambda x: abs(x - 2))

    for values in [[], [0.0], [3.0, 1.0, 2.5], [1.0, math.nan, 0.0]]:
        check(reduce, np.array(values))


def test_rounding(check, rng):
    def to_places(x, places):
        return round(x, places)

    for x in [0.5, 1.5, 2.5, -2.5, 1e15 + 0.5, math.nan, math.inf, 7, True, np.float32(3.5)]:
        check(lambda x: round(x), x)
    hard = [2.675, 0.125, -0.285, 25.0, 35.0, 250.00001, 999.5, 1e22, *FLOATS]
    for x in hard + (rng.normal(size=50) * 1000).round(4).tolist():
        for places in [-400, -3, -2, -1, 0, 2, 3, 17, 30, 400]:
            check(to_places, x, places)
    for x in [25, 35, -25, -26, 149, 10**18 + 5, np.int32(1250), np.float32(2.675), np.float64(15)]:
        for places in [-2, -1, 0, 2]:
            check(to_places, x, places)


def test_modular_powers(check):
    def power(base, exponent, modulus):
        return pow(base, exponent, modulus)

    for args in itertools.product(INTS, [0, 1, -1, -5, 10**18], [0, 1, -7, 12, 2**61 - 1]):
        check(power, *args)
    check(power, 3, 2**64 - 60, 2**64 - 59)
