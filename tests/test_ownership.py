"""Memory lives as long as it is needed, on every path, and no longer. `check` looks for leaks."""

import numpy as np
import pytest

import keelback
from keelback._native import live_blocks


def filled(n, value):
    out = np.empty(n, np.int64)
    for i in range(n):
        out[i] = value + i
    return out


def view_outlives_its_base(a, n):
    tail = filled(8, n)[2:]
    other = filled(8, -50)
    return tail[::2], other[0]


def one_array_returned_twice(a, n):
    own = filled(4, n)
    return own, own[1:], a


def swapped_with_an_argument(a, n):
    u, v = a, filled(len(a), 1)
    for _ in range(n):
        v[0] = u[1] + 1
        u, v = v, u
    return u


def replaced_on_some_iterations(a, n):
    older = current = a
    for i in range(n):
        if i % 2:
            older, current = current, filled(len(a), current[0] + older[1])
    return older, current


def chosen_by_a_branch(a, n):
    first, second = filled(3, 1), filled(3, 2)
    chosen = first if n > 2 else second if n > 0 else a
    third = filled(3, 3)
    return chosen[1] + third[1]


def left_early(a, n):
    outer = filled(3, n)
    for i in range(4):
        inner = filled(3, i)
        if i == n:
            return inner
        if i + 4 == n:
            break
        if i % 2:
            continue
        outer[0] += inner[2]
    return outer


def last_used_by_a_branch_that_returns(a, n):
    own = filled(3, n)
    if n % 2:
        return own[0]
    return a[0]


def leaves_many_behind(a, n):
    kept = a
    for k in range(3):
        b, c, d, e, f = filled(2, k), filled(2, 1), filled(2, 2), filled(2, 3), filled(2, 4)
        g, h, i, j = filled(2, 5), filled(2, 6), filled(2, 7), filled(2, 8)
        if n == k:
            break
        if n == k + 3:
            return e
        kept = filled(2, b[0] + c[0] + d[0] + e[0] + f[0] + g[0] + h[0] + i[0] + j[0] + kept[0])
    return kept


def found_in_a_while_loop(a, n):
    best = a
    while True:
        candidate = filled(4, n)
        if n <= 0:
            break
        best, n = candidate, n - 2
    return best


def fails_in_a_loop(a, n):
    kept = filled(3, 0)
    for i in range(n):
        fresh = filled(3, kept[0])
        fresh[0] += a[i]
        kept = fresh
    return kept


def caught_in_a_loop(a, n):
    kept, misses = filled(3, 0), 0
    for i in range(n):
        try:
            fresh = filled(3, kept[0])
            fresh[0] += a[i * 3 % 7]
            kept = fresh
        except IndexError:
            misses += 1
    return kept, misses


def passed_through_recursion(a, n):
    if n == 0:
        return a
    own = filled(len(a), a[n])
    return passed_through_recursion(own, n - 1) if n % 2 else passed_through_recursion(a, n - 1)


def optional_result(a, n):
    found = None
    for i in range(n):
        if i % 3 == 1:
            found = filled(2, i)
    return found


def held_by_a_generator(a, n):
    def rows():
        row = a
        for i in range(5):
            row = filled(4, row[1] + i)
            yield row

    previous, total = a, 0
    for row in rows():
        total += previous[0] * row[1]
        previous = row
        if total > 10 * n:
            break
    return total, previous


@pytest.mark.parametrize(
    "function",
    [
        view_outlives_its_base,
        one_array_returned_twice,
        swapped_with_an_argument,
        replaced_on_some_iterations,
        chosen_by_a_branch,
        left_early,
        leaves_many_behind,
        last_used_by_a_branch_that_returns,
        found_in_a_while_loop,
        fails_in_a_loop,
        caught_in_a_loop,
        passed_through_recursion,
        optional_result,
        held_by_a_generator,
    ],
)
def test_every_path_frees_what_it_does_not_return(check, function):
    for n in range(9):
        check(function, np.arange(4), n)


class BlockCounter:
    """A stream that notes how many blocks are alive whenever compiled code prints."""

    def __init__(self):
        self.start, self.counts = live_blocks(), []

    def write(self, text):
        self.counts.append(live_blocks() - self.start)


def test_an_array_is_freed_after_its_last_use(monkeypatch):
    @keelback.njit
    def rebind(n):
        x = filled(n, 1)
        x = filled(n, x[0])
        for _ in range(3):
            x = filled(n, x[1])
            print()
        last = x[2]
        print()
        return last

    monkeypatch.setattr("sys.stdout", counter := BlockCounter())
    rebind(1000)
    assert counter.counts == [1, 1, 1, 0]


def test_swaps_and_views_count_no_references():
    @keelback.njit
    def relax(u, v, steps):
        for _ in range(steps):
            for row in u:
                v[0, 0] += row[1:][0]
            u, v = v, u

    relax(np.ones((2, 2)), np.ones((2, 2)), 3)
    (stages,) = relax.inspect_ir().values()
    assert "retain" not in stages["lowered"]
    assert "release" not in stages["lowered"]
