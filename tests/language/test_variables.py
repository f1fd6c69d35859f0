import numpy as np
import pytest


def test_a_variable_may_change_type_along_a_straight_path(check):
    def run(x):
        x = x + 0.5
        x = (x, 2)
        x = np.full(x[1], x[0])
        return x

    check(run, 1)


def test_a_dead_variable_needs_no_single_type(check):
    def run(flag, n):
        total = 0.0
        for i in range(n):
            if flag:
                scratch = np.ones(2)
                total += scratch[1]
            else:
                scratch = (i, 2.0)
                total += scratch[1]
        return total

    for flag in (True, False):
        check(run, flag, 3)


def test_a_loop_widens_what_it_carries(check):
    def run(a):
        z, total = 0, 0
        for x in a:
            for _ in range(2):
                total = total + z
                z = z * 1j + x
        return total, z

    check(run, np.array([1.5, 2.5]))


def test_an_int_that_a_float_cannot_hold_does_not_join_it(njit):
    @njit
    def run(flag, n):
        x = n if flag else 0.5
        return x

    assert run(True, 2**53) == 2**53
    with pytest.raises(OverflowError):
        run(True, 2**53 + 1)


def test_unassigned_variables_raise(check):
    def run(n, x):
        for i in range(n):
            if i == 2:
                found = x
        if x > 0:
            return i
        return found

    for args in [(0, 1), (1, 1), (1, -1), (3, -1)]:
        check(run, *args)


def test_a_value_from_the_previous_iteration(check):
    def run(a):
        total = 0.0
        for i, x in enumerate(a):
            if i > 0:
                total += x - previous  # noqa: F821
            previous = x
        return total

    check(run, np.array([1.0, 4.0, 9.0]))


def test_del(check):
    def run(flag):
        a = np.ones(3)
        if flag:
            del a
        return a

    for flag in (True, False):
        check(run, flag)


def test_none_until_the_first_iteration(check):
    def run(a):
        best = previous = None
        for i, x in enumerate(a):
            if best is None or x > best:
                best = x
            if i > 0:
                step = x - previous
            previous = x
        return best, previous

    for a in (np.array([1.0, 4.0, 2.0]), np.zeros(0)):
        check(run, a)


def test_using_none_raises_only_when_it_happens(check):
    def run(flag):
        a = np.arange(3) if flag else None
        return a[1] + a.size

    assert check(run, True) == 4
    check(run, False)


def test_branches_on_none_are_pruned(check):
    def run(a, out=None, scale=None):
        if out is None:
            out = np.zeros(len(a))
        if scale is not None and scale > 0:
            a = a * scale
        out[:] = a
        return out

    a = np.arange(3.0)
    check(run, a)
    check(run, a, np.ones(3), 2)


def test_branches_on_types_are_pruned(check):
    def size(x):
        if isinstance(x, (int, float)):
            return 1
        if isinstance(x, tuple):
            return len(x)
        if type(x) is complex:
            return 2
        if x.ndim == 2 and x.dtype == np.float64:
            return x.shape[0] * x.shape[1]
        return -len(x)

    for x in (1, True, 2.5, np.float64(1), (1, 2.0), 1j, np.zeros((2, 3)), np.zeros(4)):
        check(size, x)


def test_isinstance_follows_numpy_and_python(check):
    def run(x):
        return (
            isinstance(x, int),
            isinstance(x, float),
            isinstance(x, bool),
            isinstance(x, np.integer),
            isinstance(x, np.floating),
            isinstance(x, np.ndarray),
        )

    for x in (1, True, 1.0, np.int64(1), np.float32(1), np.float64(1), np.True_, np.zeros(1)):
        check(run, x)


def describe(x):
    if x == 4:
        return "four"
    if x < 0:
        return None
    if x % 1 == 0:
        return int(x)
    return x


def test_a_result_whose_type_depends_on_a_value(check):
    for x in (4.0, -1.0, 3.0, 2.5):
        check(describe, x)


def test_using_a_result_whose_type_depends_on_a_value(check):
    def run(x):
        answer = describe(x)
        if isinstance(answer, str):
            return -1.0
        return answer + 0.5

    for x in (4.0, -1.0, 3.0, 2.5):
        check(run, x)


def test_unpacking_a_result_whose_item_types_depend_on_a_value(check):
    def pair(flag):
        if flag:
            return np.ones(2), 1
        return np.ones(2, np.complex64), 2

    def run(flag):
        values, count = pair(flag)
        return values * count

    for flag in (True, False):
        check(run, flag)


def test_a_variable_that_holds_one_of_several_functions(check):
    def double(x):
        return 2 * x

    def run(flag, x):
        function = double if flag else abs
        return function(x)

    for flag in (True, False):
        check(run, flag, -3)
