"""The builtins and standard functions that make or consume iterators."""

import functools
import itertools as it
import operator
import time

import numpy as np
import pytest

from keelback import TypingError, literal_unroll


def test_an_iterator_is_used_up(check):
    def f(xs):
        source, doubled = iter(xs), map(lambda x: 2 * x, xs)
        first = next(source), next(doubled, None)
        return first, list(zip(source, source)), list(source), sum(doubled), next(doubled, -1)

    for n in range(6):
        check(f, np.arange(n))
    check(f, [1, 2, 3, 4])
    check(f, {1: 0, 2: 0})
    check(f, (1, 2, 3, 4, 5, 6))


def test_next_needs_an_iterator(njit):
    with pytest.raises(TypingError, match="not an iterator"):
        njit(lambda: next([1]))()


def test_iter_calls_a_function_until_a_sentinel(check):
    check(lambda xs: list(iter(xs.pop, 2)), [1, 2, 3, 4])


def test_map_is_lazy(check):
    def f(n):
        pair = (n, 0)
        return any(10 // x for x in pair), tuple(map(abs, pair)), next(map(lambda x: 1 / x, pair))

    check(f, 2)
    check(f, 20)


def test_builtins_take_any_iterable(check):
    def f(xs, table, a):
        rows = list(zip(xs, table.values(), a, it.count(5), xs)), list(enumerate(table, 1))
        folded = sum(xs), min(xs, default=-1), max(table, key=lambda k: -k), all(xs), any(table)
        mapped = list(map(pow, xs, range(9))), list(filter(None, xs)), list(filter(bool, a))
        return rows, folded, mapped, list(reversed(xs)), sorted(table.items(), reverse=True)

    check(f, [3, 0, 2], {1: 0.5, 2: 1.5}, np.arange(4.0))
    check(f, [], {1: 0.5}, np.arange(4.0))


def test_a_strict_zip_compares_lengths(check):
    def f(a, b):
        return list(zip(a, b, iter(a), strict=True))

    for n in (1, 2, 3):
        check(f, [1, 2], list(range(n)))


def test_functools(check):
    def scaled(x, by, shift=0):
        return x * by + shift

    def f(xs):
        triple = functools.partial(scaled, by=3, shift=1)
        total = functools.reduce(operator.add, xs, 0.5), functools.reduce(operator.mul, xs)
        return total, triple(2), triple(2, shift=5), list(map(functools.partial(min, 2), xs))

    check(f, [1, 2, 3])
    check(f, [])


def test_operator(check):
    def f(pairs, z):
        ordered = (
            sorted(pairs, key=operator.itemgetter(1, 0)),
            max(pairs, key=operator.itemgetter(0)),
        )
        parts = operator.attrgetter("imag", "real.real")(z), operator.methodcaller("conjugate")(z)
        operator.setitem(pairs, 0, operator.getitem(pairs, 1))
        operator.iadd(pairs, [(7, 7)])
        return ordered, parts, operator.neg(z), operator.lt(1, 2.5), operator.countOf(pairs, (7, 7))

    check(f, [(1, 5), (2, 3)], 1 + 2j)


def test_literal_unroll_is_accepted(check):
    def f(items):
        total = 0.0
        for item in literal_unroll(items):
            total += item
        return total

    check(f, (1, 2.5, True))


def streams(xs, n):
    small = lambda x: x < n
    return (
        list(it.chain(xs, range(n), (7, 8))),
        list(it.chain.from_iterable([xs, xs[:n]])),
        list(it.accumulate(xs)),
        list(it.accumulate(xs, max, initial=n)),
        list(it.islice(it.count(0.5, 2), n)),
        list(it.islice(it.cycle(xs), 1, 9, n + 1)),
        list(it.repeat(1.5, n)),
        list(zip(xs, it.repeat(n))),
        list(it.takewhile(small, xs)),
        list(it.dropwhile(small, xs)),
        list(it.filterfalse(small, xs)),
        list(it.compress(range(9), xs)),
        list(it.starmap(divmod, [(7, 2), (n, 3)])),
        list(it.pairwise(xs)),
        list(it.zip_longest(xs, range(n))),
        list(it.zip_longest(xs, range(n), fillvalue=-1)),
        [(key, list(group)) for key, group in it.groupby(xs, small)],
        [key for key, _ in it.groupby(xs)],
        [list(group) for _, group in list(it.groupby(xs))],
    )


def test_itertools_streams(check, rng):
    for n in range(5):
        for size in (1, 2, 7):
            check(streams, rng.integers(0, 4, size).tolist(), n)
    check(streams, [], 2)


def test_islice_and_tee_take_no_more_than_they_need(check):
    def f(start, stop, step):
        source = iter(range(12))
        part = list(it.islice(source, start, stop, step))
        ahead, behind = it.tee(source)
        return part, next(ahead), next(ahead), list(behind), list(ahead)

    for bounds in ((0, 0, 1), (3, 1, 1), (1, 6, 3), (0, 4, 1), (-1, 2, 1), (0, 2, 0)):
        check(f, *bounds)


def test_combinatorics(check):
    def f(n):
        xs = [k * 1.5 for k in range(n)]
        products = list(it.product(xs, range(2), (4, 5))), list(it.product(range(n), repeat=2))
        chosen = list(it.combinations(xs, 3)), list(it.combinations_with_replacement(xs, 2))
        orders = list(it.permutations(xs, 2)), list(it.permutations(range(4)))
        return products, chosen, orders, list(it.permutations((n, 7, 8))), list(it.product())

    for n in range(6):
        check(f, n)


def test_a_tuple_length_must_be_constant(njit):
    with pytest.raises(TypingError, match="must be a constant"):
        njit(lambda xs: list(it.permutations(xs)))([1, 2])


@pytest.mark.parametrize(
    "clock", [time.perf_counter, time.monotonic_ns, time.time, time.process_time]
)
def test_clocks_are_pythons(njit, clock):
    read = njit(lambda: (clock(), clock()))
    before, (first, second), after = clock(), read(), clock()
    assert type(first) is type(before)
    assert before <= first <= second <= after
