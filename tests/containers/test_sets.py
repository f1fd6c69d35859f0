"""Sets, against CPython."""

import pytest


def edit(members, steps):
    log = []
    for op, a, b in steps:
        try:
            if op <= 2:
                members.add(a)
            elif op == 3:
                members.discard(a)
            elif op == 4:
                members.remove(a)
            elif op == 5:
                members |= {a, b}
            elif op == 6:
                members -= {a, b}
            elif op == 7:
                members ^= {a, b}
            elif op == 8:
                members.intersection_update(range(a - 30, b + 30))
            elif op == 9:
                members.add(members.pop())
            log.append((len(members), b in members))
        except KeyError:
            log.append((-1, False))
    return log


def test_random_edits_match(check, rng):
    for spread in (3, 10, 40, 500):
        steps = rng.integers((0, -spread, -spread), (11, spread, spread), (800, 3)).tolist()
        check(edit, {0, 1}, steps)


def algebra(a, b):
    operators = a | b, a & b, a - b, a ^ b
    methods = a.union(b, [9]), a.intersection(list(b), range(4)), a.difference(b, [1]), a.copy()
    compared = a == b, a != b, a <= b, a < b, a >= b, a > b, a.isdisjoint(b)
    return operators, methods, compared, a.issubset(range(4)), a.issuperset([1, 1])


@pytest.mark.parametrize("cls", [set, frozenset])
def test_set_algebra(check, rng, cls):
    for _ in range(40):
        check(algebra, cls(rng.integers(0, 5, 3).tolist()), set(rng.integers(0, 5, 3).tolist()))


def test_a_set_may_be_given_itself(check):
    def f(a, b, c):
        a |= a
        a &= a
        b -= b
        c ^= c

    check(f, {1, 2}, {1, 2}, {1, 2})


def test_sets_nest(check):
    def f(groups, n):
        return {frozenset(range(k % 3)) for k in range(n)} | groups, frozenset((2, 1)) in groups

    check(f, {frozenset({1, 2})}, 7)


def test_a_loop_notices_that_its_set_grew(check):
    def f(members):
        for x in members:
            members.add(x + 1)

    check(f, {1})
