"""Lists, against CPython."""

import numpy as np
import pytest

from keelback import TypingError


def squares(n):
    out = []
    for i in range(n):
        out.append(i * i)
    return out, len(out), sum(out)


def test_the_element_type_comes_from_later_use(check):
    for n in (0, 1, 8, 9, 1000):
        check(squares, n)


def test_an_empty_list_that_is_never_filled_works(check):
    def f(i):
        xs = []
        for x in xs:
            i += x
        return xs, xs[i] if i else len(xs), 3 in xs, sorted(xs), xs + xs, xs * 2

    check(f, 0)
    check(f, 1)


def test_displays_and_comprehensions(check):
    def f(a, n):
        rows = [[i * j for j in range(i)] for i in range(n)]
        picked = [(i, x) for i, x in enumerate(a) if x > 0 for _ in range(2)]
        return rows, picked, [*a, 1.5, *[2.5] * n], [x + 1 for x in (n, n + 1)], [[], [n]]

    check(f, np.array([1.0, -2.0, 3.0]), 4)
    check(f, np.empty(0), 0)


def test_none_and_values_share_a_list(check):
    def f(n):
        slots = [None] * n
        slots[1] = (n, 2.5)
        return slots, [s[0] for s in slots if s is not None]

    check(f, 3)
    check(f, 1)


def test_a_copy_has_its_own_element_type(check):
    def f(n):
        counts = list(range(n))
        halves = counts[:]
        for i in counts:
            halves[i] = counts[i] / 2
        return counts, halves

    check(f, 3)


def edit(items, steps, make):
    log = []
    for op, a, b in steps:
        try:
            if op == 0:
                items.append(make(a))
            elif op == 1:
                items.insert(a, make(b))
            elif op == 2:
                log.append(items.pop(a))
            elif op == 3:
                log.append(items.pop())
            elif op == 4:
                items.remove(make(a))
            elif op == 5:
                items[a] = items[b]
            elif op == 6:
                del items[a]
            elif op == 7:
                items.extend(items[a:b])
            elif op == 8:
                items.reverse()
            elif op == 9:
                log.append(make(items.index(make(a), b) + items.count(make(b))))
            elif op == 10:
                items[a:b] = [make(a), make(b)]
            elif op == 11:
                del items[a:b]
            elif op == 12:
                items += [make(a)] * b
            elif len(items) > 30:
                items.clear()
        except IndexError:
            log.append(make(-100))
        except ValueError:
            log.append(make(-200))
    return log


@pytest.mark.parametrize("make", [lambda k: k, lambda k: (k, [k])], ids=["ints", "references"])
def test_random_edits_match(check, rng, make):
    for _ in range(20):
        steps = [(int(rng.integers(14)), *rng.integers(-6, 7, 2).tolist()) for _ in range(150)]
        check(edit, [make(k) for k in range(3)], steps, make)


def sliced(items, a, b, c, count):
    part = items[a:b:c], items[a:], items[:b], items[::c]
    kept = items.copy()
    del kept[a:b:c]
    items[a:b:c] = [[k] for k in range(count)]
    return part, kept


def test_extended_slices_match(check, rng):
    for _ in range(150):
        a, b, c, count = rng.integers((-9, -9, -3, 0), (9, 9, 4, 4)).tolist()
        check(sliced, [[k] for k in range(rng.integers(1, 8))], a, b, c, count)


def test_a_list_may_be_given_itself(check):
    def f(xs):
        xs.extend(xs)
        xs[1:2] = xs
        xs *= 2
        xs[::-1] = xs

    check(f, [(1, [2]), (3, [4])])


def test_comparisons(check):
    def f(a, b):
        return a == b, a != b, a < b, a <= b, a > b, a >= b, a is b, bool(a), a == (1, 2)

    for a in ([1, 2], [1, 2, 3], [2]):
        check(f, a, [1.0, 2.0])


def test_a_loop_sees_changes_to_its_list(check):
    def f(xs, how):
        seen = []
        for x in xs:
            if how == 0 and len(xs) < 40:
                xs.append([x[0] + 1])
            elif how == 1:
                xs.pop(0)
            elif how == 2:
                xs.clear()
            seen.append(x[0])
        for x in reversed(xs):
            del xs[-2:]
            seen.append(x[0])
        return seen

    for how in range(4):
        check(f, [[1], [2], [3], [4]], how)


def test_unpacking(check):
    def f(xs):
        first, *middle, last = xs
        a, b = middle
        c, d = (x + 1 for x in middle)
        return first, middle, last, a, b, c, d

    for n in range(1, 6):
        check(f, list(range(n)))


def ordered(xs, reverse):
    by_key = xs.copy()
    by_key.sort(key=lambda x: -abs(x), reverse=reverse)
    pairs = sorted([(x // 3, [x]) for x in xs], reverse=reverse), sorted(zip(xs, xs[::-1]))
    return sorted(xs, reverse=reverse), by_key, pairs, sorted(xs, key=lambda x: (x % 3, x > 0))


@pytest.mark.parametrize("scale", [1, 0.5])
def test_sorting_is_stable(check, rng, scale):
    for size in (1, 2, 3, 4, 5, 9, 17, 100, 333):
        for reverse in (False, True):
            check(ordered, [x * scale for x in rng.integers(-9, 9, size).tolist()], reverse)


def test_sorting_keeps_the_order_of_signed_zeros_and_of_large_unsigned_ints(check):
    def f(a):
        return sorted(a), sorted(a, reverse=True)

    check(f, np.array([0.0, -0.0, 1.0, -np.inf, -0.0, 0.0, np.inf, -1.0]))
    check(f, np.array([2**63, 1, 2**64 - 1, 0], np.uint64))


def test_a_key_sees_an_empty_list_and_may_not_change_it(check):
    def f(xs, how):
        def key(x):
            if how == 1:
                xs.append(x)
            return -x + len(xs) * 0 + 1 // (how - 2)

        xs.sort(key=key)

    for how in range(3):
        check(f, [1, 3, 2], how)


def test_lists_hold_arrays(check):
    def f(a, others):
        rows = [row * 2 for row in a] + others
        rows[0][0] = 7
        others.append(a[0])
        return rows, others[0] in others

    check(f, np.ones((2, 3)), [np.zeros(2)])


def test_a_list_too_long_for_memory_raises(check):
    check(lambda n: len([1, 2] * n), 2**62)


def test_conflicting_elements_show_both_places(njit):
    @njit
    def f():
        xs = []
        xs.append(1)
        xs.append((1, 2))

    with pytest.raises(TypingError, match=r"(?s)cannot be stored together.*append\(1\).*\(1, 2\)"):
        f()
