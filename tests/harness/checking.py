"""Running a function compiled and undecorated, and comparing all that can be observed."""

import contextlib
import gc
import io
import random
import reprlib
import traceback
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from harness.comparing import Tolerance, differences
from harness.copying import Copy

import keelback
from keelback._native import live_blocks
from keelback.errors import TypingError


class Checker:
    def __init__(self, backend):
        self.backend = backend
        self.dispatchers = {}

    def check(
        self,
        function,
        /,
        *args,
        kwargs=None,
        reference=None,
        ulps=0,
        rtol=0.0,
        atol=0.0,
        **jit_options,
    ):
        """Returns a copy of the compiled result, or the exception if both runs raised.

        Python runs `reference` instead, if that is given.
        """
        __tracebackhide__ = True
        function = getattr(function, "py_func", function)
        # A lambda written inside a loop is a new function each time, with the same meaning.
        has_state = function.__closure__ or function.__defaults__ or function.__kwdefaults__
        meaning = function if has_state else (function.__code__, id(function.__globals__))
        key = meaning, repr(sorted(jit_options.items()))
        if key not in self.dispatchers:
            self.dispatchers[key] = keelback.njit(backend=self.backend, **jit_options)(function)

        call = args, kwargs or {}
        with same_random_streams(), warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore", RuntimeWarning)
            expected = Run.of(reference or function, call)
        with no_leaks():
            actual = Run.of(self.dispatchers[key], call)
            faults = list(actual.differences(expected, Tolerance(ulps, rtol, atol)))
            if faults:
                shown = ", ".join(map(reprlib.repr, args))
                pytest.fail("\n".join([f"{function.__name__}({shown}) differs:", *faults]))
            # The result itself would keep its blocks alive.
            if actual.error:
                actual.error.args = Copy(actual.error.args).value
            result = actual.error or Copy(actual.result).value
            del actual
        return result


@dataclass
class Run:
    call: Copy
    printed: str = ""
    result: object = None
    error: Exception | None = None
    trace: str = ""

    @classmethod
    def of(cls, function, call):
        __tracebackhide__ = True
        run = cls(Copy(call))
        args, kwargs = run.call.value
        with contextlib.redirect_stdout(io.StringIO()) as output:
            try:
                run.result = function(*args, **kwargs)
            except TypingError:
                raise
            except Exception as error:
                run.trace = traceback.format_exc(limit=-3)
                run.error = error.with_traceback(None)
        run.printed = output.getvalue()
        return run

    def differences(self, expected, tolerance):
        if public_class(self.error) is not public_class(expected.error):
            yield f"compiled: {self.trace or f'returned {self.result!r}'}"
            yield f"Python: {expected.trace or f'returned {expected.result!r}'}"
            return
        yield from differences("result", self.result, expected.result, tolerance)
        yield from differences("printed", self.printed, expected.printed, tolerance)
        changes = zip(("args", "kwargs"), self.call.value, expected.call.value, strict=True)
        for name, ours, theirs in changes:
            yield from differences(name, ours, theirs, tolerance)
        if self.call.has_stray_writes():
            yield "bytes around or between an argument's elements were overwritten"


def public_class(error):
    """NumPy raises private subclasses of the exceptions that it documents."""
    return next(cls for cls in type(error).__mro__ if not cls.__module__.startswith("numpy._"))


@contextlib.contextmanager
def same_random_streams():
    """Rewinds the global generators afterwards, so that the next run draws the same numbers."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    yield
    np.random.set_state(numpy_state)
    random.setstate(python_state)


@contextlib.contextmanager
def no_leaks(applies=lambda: True):
    __tracebackhide__ = True
    before = live_blocks()
    yield
    if live_blocks() > before and applies():
        gc.collect()
        if (leaked := live_blocks() - before) > 0:
            pytest.fail(f"{leaked} heap blocks leaked")
