"""When plain `@jit` runs the original function."""

import warnings
from fractions import Fraction

import numpy as np
import pytest

from keelback import TypingError, jit
from keelback.errors import FallbackWarning

pytestmark = pytest.mark.filterwarnings("error")


def test_code_that_cannot_be_compiled_runs_after_one_warning():
    @jit
    def third(x):
        return Fraction(x) / 3

    with pytest.warns(FallbackWarning, match="third` runs in the interpreter") as caught:
        assert [third(1), third(2), third(0.5)] == [Fraction(n, 6) for n in (2, 4, 1)]
    assert [warning.filename for warning in caught] == [__file__]
    assert "Fraction" in str(caught[0].message)
    assert third.signatures == []


def test_only_the_arguments_that_cannot_be_compiled_fall_back():
    double = jit(lambda x: x + x)
    with pytest.warns(FallbackWarning, match="Fraction"):
        assert double(Fraction(1, 3)) == Fraction(2, 3)
    assert double(2) == 4
    assert len(double.signatures) == 1


def test_a_warning_that_is_an_error_is_raised_each_time():
    third = jit(lambda x: Fraction(x))
    for _ in range(2):
        with pytest.raises(FallbackWarning):
            third(1)


def test_it_compiles_once_the_obstacle_is_gone():
    step = Fraction(1, 2)
    add = jit(lambda x: x + step)
    with warnings.catch_warnings(action="ignore"):
        assert add(1) == Fraction(3, 2)
    step = 2
    assert add(1) == 3
    assert len(add.signatures) == 1


def test_an_overflow_gives_pythons_exact_answer(backend):
    @jit(backend=backend)
    def power_of_three(n):
        return 1 if n == 0 else 3 * power_of_three(n - 1)

    assert [power_of_three(n) for n in (5, 45)] == [3**5, 3**45]
    assert jit(lambda a, b: a - b)(10**30, 10**30 - 1) == 1


def test_an_int_that_a_float_cannot_hold_gives_pythons_answer():
    either = jit(lambda n, exact: n if exact else 0.5)
    assert either(2**53 + 1, True) == 2**53 + 1


def test_a_call_that_has_changed_something_is_not_repeated(backend, capsys):
    @jit(backend=backend)
    def square(log, n, is_loud):
        if is_loud:
            print(n)
        else:
            log[0] += 1
        return n * n

    log = np.zeros(1)
    for is_loud in (False, True):
        with pytest.raises(OverflowError):
            square(log, 2**40, is_loud)
    assert (log[0], capsys.readouterr().out) == (1, f"{2**40}\n")


def test_only_writes_that_may_reach_an_argument_prevent_a_repeat(backend):
    @jit(backend=backend)
    def scratch(given, n):
        u, v = given + 1, given * 2
        for _ in range(3):
            u[:] = v + given
            u, v = v, u
        return n * n, u[0]

    @jit(backend=backend)
    def through_a_cell(given, n):
        target = given.copy()

        def redirect():
            nonlocal target
            target = given

        redirect()
        target[0] += 1
        return n * n

    given = np.ones(2)
    assert scratch(given, 2**40) == scratch.py_func(given, 2**40)
    with pytest.raises(OverflowError):
        through_a_cell(given, 2**40)
    assert given[0] == 2


def test_nopython_never_falls_back():
    with pytest.raises(TypingError):
        jit(lambda x: Fraction(x), nopython=True)(1)
    with pytest.raises(OverflowError):
        jit(lambda x: x * x, nopython=True)(2**40)


def test_forceobj_runs_the_original_function_in_silence():
    class Box:
        size = 3

        @jit(forceobj=True)
        def share(self, n):
            return Fraction(self.size, n)

    assert Box().share(2) == Fraction(3, 2)
