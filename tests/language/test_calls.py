import numpy as np
import pytest


def weigh(a, b=2, /, c=3.5, *rest, scale=1, shift=0):
    return (a + b + c + len(rest)) * scale + shift


def test_defaults_and_keywords(check):
    def run(x):
        return weigh(x), weigh(x, 1, c=1.0), weigh(x, 1, 2.0, None, 4, shift=x, scale=2)

    check(run, 5)


def test_spreading_arguments(check):
    def forward(*args, **kwargs):
        return weigh(*args, **kwargs)

    def run(pair):
        return forward(*pair, 1.5, shift=2), forward(1)

    check(run, (1, 2))


def test_arguments_are_evaluated_in_the_order_written(check):
    def noisy(x):
        print(x)
        return x

    def run():
        return weigh(noisy(1), shift=noisy(2), c=noisy(3.0))

    check(run)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def halvings(x, n):
    if n == 0:
        return 1
    return halvings(x, n - 1) / x


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def merge_depth(a):
    if len(a) < 2:
        return a.copy()
    half = len(a) // 2
    out = np.empty(len(a))
    out[:half] = merge_depth(a[:half]) + 1
    out[half:] = merge_depth(a[half:]) + 1
    return out


def test_recursion(check):
    check(fibonacci, 15)
    check(merge_depth, np.arange(7.0))


def test_recursion_widens_its_result(check):
    check(halvings, 2, 3)


def test_mutual_recursion(check):
    for n in (10, 7):
        check(is_even, n)


def test_compiled_functions_call_each_other(njit):
    @njit
    def square(x):
        return x * x

    @njit
    def norm(x, y):
        return (square(x) + square(y)) ** 0.5

    assert norm(3, 4.0) == 5.0


def test_a_callee_keeps_its_own_options(njit):
    @njit(overflow="wrap")
    def wrapping(x):
        return x * x

    @njit
    def checked(x):
        return wrapping(x) + x * 2**23

    assert checked(2**32) == 2**55
    with pytest.raises(OverflowError):
        checked(2**40)


def test_a_callee_converts_to_its_signature(njit):
    @njit(["float32(float32)", "int8(int64)"])
    def convert(x):
        return x

    @njit
    def run(n, x):
        return convert(n), convert(x)

    assert run(257, 0.1) == (1, float(np.float32(0.1)))


def test_functions_as_arguments(check):
    def apply_twice(function, x):
        return function(function(x))

    def run(x, k):
        return apply_twice(lambda v: v * k, x), apply_twice(abs, -x), apply_twice(fibonacci, 6)

    check(run, 1.5, 3)


def test_a_helper_gets_the_constants_that_it_needs(check):
    def pick(items, index):
        return items[index:]

    def run(items):
        return pick(items, 1), pick(items, 2)

    check(run, (1, 2.5, None))


def test_the_builtin_sum_of_arrays(check):
    def run(table):
        return sum(table), sum(row * 2 for row in table)

    for rows in (3, 0):
        check(run, np.ones((rows, 2), np.float32))
