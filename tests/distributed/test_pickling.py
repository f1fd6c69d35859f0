"""Compiled functions that cannot be imported are pickled by value."""

import copy
import gc
import pickle
import threading
import traceback
from pathlib import Path
from random import random

import cloudpickle
import numpy as np
import pytest
from harness import notebook
from numpy.random import normal

import keelback
from keelback import njit

DEFINITIONS = """
    import math
    import numpy as np
    from keelback import njit, prange

    SCALE, TABLE = 2, np.arange(4.0)

    def helper(x, offset=0.5):
        return math.sqrt(x) + offset

    @njit("int8(int8)", overflow="wrap")
    def narrow(n):
        return n + 100

    @njit
    def is_even(n):
        return n == 0 or is_odd(n - 1)

    @njit
    def is_odd(n):
        return n != 0 and is_even(n - 1)

    def adder(k):
        return njit(lambda x: (x
            + k))

    add_three = adder(3)

    @njit("float64(int64)", parallel=True)
    def everything(n):
        total = 0.0
        for i in prange(n):
            total += helper(i * i) * SCALE + TABLE[i]
        return total + narrow(np.int8(100)) + is_even(n) + add_three(n)
"""
EVERYTHING_OF_4 = 22 - 56 + 1 + 7
# Written by format 1 from `DEFINITIONS`, and never to be written again.
STORED = Path(__file__).with_name("function_v1.pickle")


def sent(thing):
    return pickle.loads(pickle.dumps(thing))


@njit
def importable(x):
    return x + 1


@pytest.mark.parametrize("pickler", ["pickle", "cloudpickle"])
def test_a_function_from_a_notebook_runs_in_another_process(pickler):
    send = f"import sys, {pickler}; {pickler}.dump(everything, sys.stdout.buffer)"
    received = pickle.loads(notebook.run(DEFINITIONS, send))
    assert received.signatures == [(keelback.int64,)]
    assert received.targetoptions["parallel"]
    assert received(4) == sent(received)(4) == EVERYTHING_OF_4
    with pytest.raises(TypeError):
        received("four")


UFUNCS = """
    import numpy as np
    from keelback import guvectorize, njit, vectorize

    SHIFT = 1

    @vectorize(["int64(int64, int64)"], identity=0)
    def plus(a, b):
        return a + b + SHIFT

    @guvectorize(["void(int64[:], int64[:])"], "(n)->()")
    def total(row, out):
        out[0] = plus(row, 0).sum()

    cargo = plus, total, plus.ufunc, njit(lambda a: plus(a, 10))
"""


@pytest.mark.parametrize("is_new", [True, False])
def test_ufuncs_travel_and_are_made_once(is_new):
    send = "import pickle, sys; pickle.dump(cargo, sys.stdout.buffer)"
    old = STORED.with_name("ufuncs_v1.pickle")
    stored = notebook.run(UFUNCS, send) if is_new else old.read_bytes()
    plus, total, real, caller = pickle.loads(stored)
    a = np.arange(3)
    assert (plus(a, a).tolist(), plus.identity, total(a)) == ([1, 3, 5], 0, 6)
    assert caller(a).tolist() == [11, 12, 13]
    assert real is plus.ufunc
    assert pickle.loads(stored)[:2] == (plus, total)


def test_a_stencil_travels_with_its_options():
    define = """
        import keelback, pickle, sys
        HALF = 0.5
        smooth = keelback.stencil(lambda a: HALF * (a[-1] + a[1]), cval=9.0)
        pickle.dump((smooth, keelback.njit(lambda a: smooth(a).sum())), sys.stdout.buffer)
    """
    smooth, total = pickle.loads(notebook.run(define))
    assert (smooth(np.arange(4.0)).tolist(), total(np.arange(4.0))) == ([9, 1, 2, 9], 21)


def test_a_stored_pickle_still_opens():
    assert pickle.loads(STORED.read_bytes())(4) == EVERYTHING_OF_4


def test_a_pickle_of_a_later_format_is_refused():
    restore, (version, *rest) = njit(lambda: 1).__reduce__()
    with pytest.raises(pickle.UnpicklingError, match="format 2"):
        restore(version + 1, *rest)


def test_what_can_be_imported_goes_by_name():
    def calls(x):
        return importable(x)

    assert sent(importable) is cloudpickle.loads(cloudpickle.dumps(importable)) is importable
    assert sent(njit(calls)).py_func.__globals__["importable"] is importable
    assert sent(njit(importable.py_func))(1) == 2


def test_a_function_is_its_own_copy():
    local = njit(lambda x: x)
    assert copy.copy(local) is copy.deepcopy(local) is local


def test_a_function_that_arrives_twice_is_compiled_once():
    square = njit(lambda x: x * x)
    sent(square)(3)
    square(3.0)
    gc.collect()
    assert sent(square).signatures == [(keelback.int64,)]


def test_a_pickle_holds_the_values_that_names_had():
    factor = 2
    scale = njit(lambda x: x * factor)
    before = pickle.dumps(scale)
    factor = 3
    assert [pickle.loads(before)(1), sent(scale)(1), pickle.loads(before)(1)] == [2, 3, 2]


def test_closures_that_are_alike_stay_apart():
    def counter():
        count = np.zeros(1)

        @njit
        def step():
            count[0] += 1
            return count[0]

        return step

    first, second = sent((counter(), counter()))
    assert [first(), first(), second()] == [1, 2, 1]


def test_a_recursive_closure_keeps_its_signatures_and_labels():
    @njit("int64(int64)")
    def factorial(n: int = 5):
        """Multiplies."""
        return 1 if n < 2 else n * factorial(n - 1)

    factorial.compile("float64(float64)")
    factorial.unit = "ways"
    received = sent(factorial)
    assert received.nopython_signatures == factorial.nopython_signatures
    assert (received(), received.__doc__, received.unit) == (120, "Multiplies.", "ways")
    assert received.__qualname__ == factorial.__qualname__


def test_the_modules_random_streams_are_not_copied():
    received = sent(njit(lambda: normal() + random()))
    assert received.py_func.__globals__["normal"] is normal
    assert received.py_func.__globals__["random"] is random


def test_submodules_are_imported_on_arrival():
    import xml.dom.minidom

    function = keelback.jit(lambda: xml.dom.minidom.__name__, forceobj=True)
    call = "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"
    assert notebook.run(call, given=pickle.dumps(function)) == b"xml.dom.minidom\n"


def test_tracebacks_show_the_original_line():
    def divide(x):
        y = x - 1
        return x // y

    with pytest.raises(ZeroDivisionError) as raised:
        sent(njit(divide))(1)
    last = traceback.extract_tb(raised.tb)[-1]
    assert (last.lineno, last.line) == (divide.__code__.co_firstlineno + 2, "return x // y")
    assert __file__ in last.filename


def test_a_function_with_no_source_suits_only_its_own_python(monkeypatch):
    function = njit(eval("lambda x: x + len('abc')"))
    assert sent(function)(1) == 4
    stored = pickle.dumps([njit(function.py_func)]), pickle.dumps(njit(lambda x: x + 3))
    monkeypatch.setattr("importlib.util.MAGIC_NUMBER", b"next")
    with pytest.raises(pickle.UnpicklingError, match="had no source"):
        pickle.loads(stored[0])
    assert pickle.loads(stored[1]).py_func(1) == 4


def test_an_error_names_the_function_that_cannot_be_pickled():
    lock = threading.Lock()

    def locked():
        return lock

    with pytest.raises(pickle.PicklingError, match="locked.*_thread.lock"):
        pickle.dumps(njit(locked))
