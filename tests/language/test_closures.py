import numpy as np
import pytest


def test_inner_function_with_a_default(check):
    def run(a, k):
        offset = k + 1

        def shifted(x, scale=k * 2):
            return x * scale + offset + a[0]

        return shifted(1), shifted(1, 0.5)

    check(run, np.ones(2), 3)


def test_a_closure_sees_later_assignments(check):
    def run(n):
        read = lambda: n
        first = read()
        n += 10
        return first, read()

    check(run, 1)


def test_a_closure_made_in_a_loop_sees_the_last_value(check):
    def run(n):
        for i in range(n):
            if i == 0:
                read = lambda: i
        return read()

    for n in (0, 3):
        check(run, n)


def test_nonlocal(check):
    def run(a):
        total, calls = 0, 0

        def add(x):
            def count():
                nonlocal calls
                calls += 1

            nonlocal total
            total += x
            count()

        for x in a:
            add(x)
        return total, calls

    check(run, np.array([1.5, 2.5]))


def make_counter(start):
    def advance(step):
        nonlocal start
        start += step
        return start

    return advance


def test_returned_closures_keep_their_own_state(check):
    def run(n):
        first, second = make_counter(0), make_counter(n)
        first(1)
        second(2)
        return first(5), second(5)

    check(run, 100)


def test_a_captured_array_is_rebound(check):
    def run(n):
        state = np.zeros(2)

        def step():
            nonlocal state
            state = state + 1

        for _ in range(n):
            step()
        return state

    check(run, 3)


def test_calling_before_a_captured_variable_is_assigned(njit):
    @njit
    def run(flag):
        read = lambda: late
        if flag:
            late = 1
        return read()

    assert run(True) == 1
    with pytest.raises(NameError):
        run(False)


def test_an_inner_function_calls_itself_and_a_later_one(check):
    def run(n, base):
        def power(k):
            return 1 if k == 0 else times(power(k - 1))

        def times(x):
            return x * base

        return power(n)

    check(run, 5, 3)


def test_a_decorated_inner_function(check):
    def twice(function):
        return lambda x: function(function(x))

    def run(x):
        @twice
        def increment(v):
            return v + 1

        return increment(x)

    check(run, 1)


def test_inner_functions_call_each_other(check):
    def run(n, step):
        def first(k):
            return 0 if k <= 0 else 1 + second(k - step)

        def second(k):
            return 10 + third(k) if k % 2 else first(k - 1)

        def third(k):
            return 5 if k <= 0 else first(k - 1) + second(k - 3) * (k > 3)

        return first(n), third(n)

    check(run, 9, 2)


def test_closures_made_by_a_comprehension_share_its_variable(check):
    def run(n):
        return [add(10) for add in [lambda x: x + i for i in range(n)]]

    check(run, 3)
