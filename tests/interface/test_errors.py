"""Errors and their tracebacks."""

import contextlib
import os
import threading
import traceback

import numpy as np
import pytest

from keelback import TypingError, njit


class OutOfRange(ValueError):
    def __init__(self, value, limit):
        super().__init__(f"{value} is over {limit}")
        self.value = value


def item(a, i):
    return a[i]


def test_the_traceback_passes_through_the_users_lines(njit):
    @njit(inline="never")
    def middle(a, i):
        return item(a, i) + 1

    @njit
    def outer(a, i):
        total = middle(a, 0)
        return total + middle(a, i)

    with pytest.raises(IndexError) as caught:
        outer(np.ones(2), 5)
    frames = traceback.extract_tb(caught.tb)[1:]
    assert [(frame.filename, frame.name, frame.line) for frame in frames] == [
        (__file__, "outer", "return total + middle(a, i)"),
        (__file__, "middle", "return item(a, i) + 1"),
        (__file__, "item", "return a[i]"),
    ]
    assert "return a[i]" in "".join(traceback.format_exception(caught.value))


def test_exceptions_are_built_from_their_arguments(njit):
    @njit
    def fail(x, a):
        if x > 9:
            raise OutOfRange(x, 9.5)
        if x > 0:
            raise KeyError(f"no {{key}} {x:03d}")
        raise ValueError("bad", a[1:], None)

    a = np.arange(3)
    with pytest.raises(OutOfRange, match="12 is over 9.5") as own:
        fail(12, a)
    assert own.value.value == 12
    with pytest.raises(KeyError, match="no {key} 007"):
        fail(7, a)
    with pytest.raises(ValueError, match="bad") as caught:
        fail(0, a)
    assert caught.value.args[1].tolist() == [1, 2]
    del caught


def test_a_typing_error_is_short_and_shows_only_the_users_code():
    @njit
    def broken(x):
        y = x + 1
        return y[0]

    with pytest.raises(TypingError) as caught:
        broken(5)
    message = str(caught.value)
    assert len(message.splitlines()) <= 12
    assert "return y[0]" in message and "^^^^" in message and "int64" in message
    assert [entry.path.name for entry in caught.traceback] == ["test_errors.py"]


def test_a_result_that_python_cannot_have_is_refused():
    with pytest.raises(TypingError, match="cannot be given to Python"):
        njit(lambda x: [iter((x, x))])(1)


def test_endless_recursion_raises_on_any_thread(njit):
    @njit
    def descend(a, n):
        a[0] = descend(a, n + 1) if n >= 0 else 0
        return a[0]

    errors = []

    def run():
        try:
            descend(np.zeros(1), 0)
        except RecursionError as error:
            errors.append(error)

    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
    run()
    assert len(errors) == 2
    assert descend(np.zeros(1), -1) == 0


def test_print_writes_to_whatever_stdout_is(njit):
    greet = njit(lambda: print("hello"))
    with contextlib.redirect_stdout(None):
        greet()
    with open(os.devnull) as unwritable, contextlib.redirect_stdout(unwritable):  # noqa: SIM117
        with pytest.raises(OSError, match="not writable"):
            greet()
