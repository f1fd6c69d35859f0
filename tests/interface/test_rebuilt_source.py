"""Functions with no source. `pytest --rebuilt` sends the whole suite down the same route."""

import subprocess
import sys
import traceback

import pytest

from keelback.errors import TypingError

PROGRAM = """\
from keelback import njit
@njit
def triangle(n):
    total = 0
    for k in range(n + 1):
        if k and k % 2 or k == 4:
            total += k
        else:
            total += 100
    return total

print(triangle(5))
"""


def defined(text, name="f"):
    namespace = {}
    exec(compile(text, "<made>", "exec"), namespace)
    return namespace[name]


@pytest.mark.parametrize(
    ("options", "stdin"), [(["-c", PROGRAM], ""), (["-"], PROGRAM), (["-i"], PROGRAM)]
)
def test_code_given_to_the_interpreter(options, stdin):
    ran = subprocess.run([sys.executable, *options], input=stdin, capture_output=True, text=True)
    assert ran.stdout == "213\n", ran.stderr


def test_a_lambda_made_by_eval(check):
    check(eval("lambda x, scale=2.5: -x if x < 0 else (x * scale) ** 2"), 3)


def test_builtins_that_rebuilt_code_needs_may_be_shadowed(check):
    f = defined("def f(slice, isinstance):\n    return (1, 2, 3)[1:], slice + isinstance - 1j")
    check(f, 1, 2)


def test_a_traceback_has_the_original_line(njit):
    f = defined("def f(n):\n    a = n + 1\n\n\n    b = (a if n else 0)\n\n    return a // b")
    with pytest.raises(ZeroDivisionError) as raised:
        njit(f)(0)
    assert traceback.extract_tb(raised.tb)[-1][:2] == ("<made>", 7)


def test_a_typing_error_shows_the_rebuilt_line(njit):
    with pytest.raises(TypingError, match=r"(?s)<made>, line 3, rebuilt.*n \+ None"):
        njit(defined("def f(n):\n\n    return n + None"))(0)


def test_code_that_cannot_be_rebuilt_is_refused(njit):
    with pytest.raises(TypingError, match="`f` has no source"):
        njit(defined("def f():\n    class Inner: pass"))()


def test_private_names_in_a_class_are_mangled(njit):
    class Holder:
        @staticmethod
        def read():
            return __secret  # noqa: F821

    assert njit(Holder.read)() == 7


_Holder__secret = 7
