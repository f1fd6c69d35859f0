"""Dicts, `defaultdict` and `Counter`, against CPython."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from keelback import TypingError


def test_key_and_value_types_come_from_later_use(check, rng):
    def f(keys, weights):
        sums, counts, members = {}, {}, {}
        for key, weight in zip(keys, weights):
            sums[key] = sums[key] + weight if key in sums else weight
            counts[key] = counts.get(key, 0) + 1
            members.setdefault(key % 3, []).append(weight)
        return sums, counts, members, max(counts, key=lambda k: counts[k], default=-1)

    for size in (0, 5, 3000):
        check(f, rng.integers(-700, 700, size), rng.random(size))


def test_a_bound_method_is_a_key(check):
    check(
        lambda table: (max(table, key=table.get), sorted(table, key=table.get)), {1: 5, 2: 9, 3: 1}
    )


def test_ways_to_make_a_dict(check):
    def f(n):
        squares = {k: k * k for k in range(n)}
        merged = {-1: 5, **squares, 1: 7}
        pairs = dict(zip(range(n), [(k, 0.5) for k in range(n)]))
        named = dict(a=1, b=n), {"a": "b"}
        return squares | merged, dict(squares), pairs, dict.fromkeys(squares, 1.5), named, {}

    check(f, 0)
    check(f, 4)


def edit(table, steps, key_of):
    log = []
    for op, a, b in steps:
        key = key_of(a)
        try:
            if op <= 2:
                table[key] = [b]
            elif op == 3:
                log.append(table[key])
            elif op == 4:
                del table[key]
            elif op == 5:
                log.append(table.pop(key, [-1]))
            elif op == 6:
                log.append(table.pop(key))
            elif op == 7:
                log.append(table.popitem()[1])
            elif op == 8:
                table.setdefault(key, []).append(b)
            elif op == 9:
                table.update({key: [a], key_of(b): [b]})
            elif op == 10:
                log.append([len(table), int(key in table), int([b] in table.values())])
            elif a == b:
                table.clear()
        except KeyError:
            log.append([-2])
    return log, list(reversed(table.items())), table == table.copy()


KEYS = {
    "ints": lambda k: k << 40,
    "floats": lambda k: k / 4,
    "tuples": lambda k: (k // 5, (k % 5) * 0.5),
    "strings": lambda k: "ab"[k % 2] * abs(k),
    "frozensets": lambda k: frozenset((k, k + 1)),
}


@pytest.mark.parametrize("key_of", KEYS.values(), ids=KEYS)
def test_random_edits_match(check, rng, key_of):
    for spread in (4, 20, 20, 300):
        steps = list(
            map(tuple, rng.integers((0, -spread, -spread), (12, spread, spread), (600, 3)).tolist())
        )
        check(edit, {key_of(k): [k] for k in range(5)}, steps, key_of)


def test_equal_numbers_are_equal_keys(check):
    def f(table, x):
        return x in table, table.get(x), (x, 1) in {(k, 1.0) for k in table}

    for x in (1.0, -0.0, -3.0, 1.5, 2.0**62, 2.0**63, np.nan, np.inf, True, 1 + 0j, np.float32(1)):
        check(f, {0: 1, 1: 2, -3: 3, 2**62: 4, 2**63 - 1: 5}, x)
    for x in (0, -3, 2**53 + 1, 2**63):
        check(f, {-0.0: 1, -3.0: 2, 2.0**53: 3, 2.0**63: 4}, x)


def test_each_nan_is_a_new_key(check):
    check(lambda a: len({x: 0 for x in a}), np.full(50_000, np.nan))


def test_none_is_a_key(check):
    def f(n):
        table = {None: 0}
        table[n] = 1
        return table, table[None], n + 1 in table

    check(f, 3)


def test_views_follow_their_dict(check):
    def f(a, b):
        keys, values, items = a.keys(), a.values(), a.items()
        a[9] = 9.5
        compared = keys == b.keys(), keys <= b.keys(), items >= b.items(), keys.isdisjoint([1])
        combined = keys & b.keys(), keys | [5], keys - b.keys(), items ^ b.items()
        return len(keys), list(values), (9, 9.5) in items, compared, combined

    check(f, {1: 1.0, 2: 2.0}, {2: 2.0})


def test_a_loop_notices_changes_to_its_dict(check):
    def f(table, how):
        for key, value in table.items():
            if how == 0:
                table[key] = [key]
            elif how == 1:
                table[key + 100] = value
            elif how == 2:
                del table[key]
            elif how == 3:
                table.clear()
            value.append(1)

    for how in range(4):
        check(f, {1: [2], 3: [4]}, how)
        check(f, {1: [2]}, how)


def test_a_missing_key_is_in_the_error(check):
    assert check(lambda table: table[3, 4], {(1, 2): 0}).args == ((3, 4),)


def test_a_list_is_no_key(njit):
    with pytest.raises(TypingError, match="unhashable"):
        njit(lambda: {[1]: 2})()


def test_defaultdict(check):
    def f(xs):
        totals, groups, marks = defaultdict(int), defaultdict(list), defaultdict(set)
        nested = defaultdict(lambda: defaultdict(float))
        for x in xs:
            totals[x % 3] += x
            groups[x % 2].append((x, 0.5))
            marks[x > 2].add(x)
            nested[x % 2][x % 3] += 1
        return totals, groups.copy(), marks, {k: dict(v) for k, v in nested.items()}, totals.get(7)

    check(f, [1, 2, 3, 4, 9])
    for factory in (int, None, lambda: 7):
        check(lambda table: table[5] + len(table), defaultdict(factory, {1: 2}))


def test_counter(check):
    def f(xs, given):
        counts = Counter(xs)
        counts[8] += 2
        counts.update([1, 1])
        counts.subtract(given)
        del counts[77]
        sums = counts + given, counts - given, counts & given, counts | given, +counts, -counts
        given += counts
        ranked = counts.most_common(), counts.most_common(2)
        return sums, ranked, counts[99], counts.total(), list(counts.elements()), counts <= given

    check(f, [3, 1, 3, 2, 2, 5], Counter({2: 3, 7: 1}))


def test_keywords_read_like_a_dict(check):
    def inner(**options):
        total = 0.0
        for name, value in options.items():
            total += value * len(name)
        return total, len(options), "b" in options, options["a"], options.get("c", -1)

    check(lambda x: inner(a=x, b=2.5), 1)
