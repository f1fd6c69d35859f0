import numpy as np
import pytest


def test_elif_chain(check):
    def grade(score):
        if score > 90:
            return 4
        elif score > 70:
            points = 3
        elif score > 50:
            points = 2
        else:
            points = 0
        return points * 10

    for score in (95, 80, 60, 3):
        check(grade, score)


def test_for_else_runs_unless_broken(check):
    def first_factor(n):
        for k in range(2, n):
            if n % k == 0:
                break
        else:
            return -1
        return k

    for n in (2, 7, 9, 91):
        check(first_factor, n)


def test_while_else_and_continue(check):
    def skip_threes(n, limit):
        total = 0
        while n > 0:
            n -= 1
            if n % 3 == 0:
                continue
            total += n
            if total > limit:
                break
        else:
            total = -total
        return total, n

    for limit in (5, 1000):
        check(skip_threes, 10, limit)


def test_break_in_an_else_leaves_the_outer_loop(check):
    def first_prime_after(n):
        for candidate in range(n + 1, 10 * n):
            for k in range(2, candidate):
                if candidate % k == 0:
                    break
            else:
                break
        return candidate

    check(first_prime_after, 24)


def test_endless_loop_left_by_return(check):
    def digits(n):
        count = 0
        while True:
            count += 1
            n //= 10
            if not n:
                return count

    for n in (0, 9, 12345):
        check(digits, n)


def test_assigning_the_index_does_not_steer_the_loop(check):
    def run(n):
        total = 0
        for i in range(n):
            total += i
            i += 10
            n = 0
        return total, i

    check(run, 5)


def test_short_circuits_skip_their_other_side(check):
    def run(a, i):
        return i < len(a) and a[i] > 0, i >= len(a) or a[i] > 0, not (i and 6 // i)

    for i in (0, 1, 7):
        check(run, np.array([1.0, -1.0]), i)


def test_and_or_give_an_operand(check):
    def run(a, b, c):
        return a or b or c, a and b and c, (a and b) or c

    for args in [(0, 0, 3), (1, 2, 3), (1, 0, 3), (0, 5, 0)]:
        check(run, *args)


def test_chained_comparison_evaluates_each_operand_once(check):
    def noisy(x):
        print(x)
        return x

    def run(a, b, c):
        return noisy(a) < noisy(b) <= noisy(c) != 7

    for args in [(1, 2, 3), (3, 2, 1), (1, 2, 7), (1, 3, 2)]:
        check(run, *args)


def test_unpacking(check):
    def run(pair, rest):
        a, b = pair
        a, b = b, a + b
        (c, d), e = rest
        x = y = a * b
        [p, q] = [c, d]
        return (a, b, *pair, *(p, q), e, x, y)

    check(run, (1, 2), ((3.5, True), None))


@pytest.mark.parametrize("items", [(1,), (1, 2, 3)])
def test_unpacking_the_wrong_length(check, items):
    def run(items):
        a, b = items
        return a + b

    check(run, items)


def test_unpacking_an_array(check):
    def run(v):
        x, y, z = v
        return x * y - z

    for n in (2, 3, 4):
        check(run, np.arange(float(n)))


def test_looping_over_a_mixed_tuple(check):
    def run(items):
        total = 0.0
        for item in items:
            if item is None:
                continue
            if total > 100:
                break
            total += item
        else:
            total = -total
        return total

    for first in (1, 500):
        check(run, (first, 2.5, None, True, np.float32(2)))


def test_looping_over_a_long_tuple(check):
    def run(x):
        total = 0
        for coefficient in (3, 1, 4, 1, 5, 9, 2, 6):
            total = total * x + coefficient
        return total

    check(run, 3)


def test_tuple_built_from_a_tuple(check):
    def run(a):
        return tuple(2 * length for length in a.shape), tuple(a.shape[k] for k in range(a.ndim))

    check(run, np.zeros((2, 3, 4)))


def test_walrus(check):
    def run(n):
        steps = 0
        while (n := n // 2) > 0:
            steps += 1
        return steps if (doubled := 2 * steps) < 5 else doubled

    for n in (3, 100):
        check(run, n)


def test_assert(check):
    def run(x):
        assert x != 0
        assert x > 0, f"{x} is negative"
        return x

    for x in (1, 0, -1):
        check(run, x)
