"""Whole scripts print what CPython prints for them, and fail as it does."""

import contextlib
import io
import textwrap
import traceback

import pytest

from keelback import sandbox, types

PRELUDE = "import math, random, time\nimport numpy as np\nimport keelback\n"


def run(source):
    return sandbox.run(PRELUDE + textwrap.dedent(source), timeout=120)


def interpret(source):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        exec(
            compile(PRELUDE + textwrap.dedent(source), "<script>", "exec"), {"__name__": "__main__"}
        )
    return printed.getvalue()


SCRIPTS = {
    "globals": """
        from math import pi, sqrt as root
        SIZE, label = 3, "total"
        RANK = 2 ** 1
        SHAPE = (RANK, 3)
        grid, seen, calls = np.ones(SHAPE), [], 0

        def tally(x, step=SIZE + 1):
            global calls, latest
            calls += step
            latest = x
            seen.append(x * grid[0, 0] * root(pi))

        known = {}

        def fibonacci(n):
            if n not in known:
                known[n] = n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
            return known[n]

        def describe():
            return f"{label}: {calls} of {SIZE}, {grid.ndim}"

        if __name__ == "__main__":
            for i in range(2):
                tally(i + 0.5)
                SIZE += 1
            grid = np.zeros(4).reshape(2, 2)
            print(describe(), latest, seen, i, fibonacci(80))
            label = 7
            print(describe())
            del label
            try:
                describe()
            except NameError as error:
                print(error)
    """,
    "definitions": """
        try:
            from keelback import njit
        except ImportError:
            njit = lambda function: function

        def twice(function):
            def wrapper(x):
                return function(function(x))
            return wrapper

        def step(x):
            return x + 1

        def use():
            return step(0)

        print(use())

        @twice
        def step(x):
            return x + 10

        def scaled_by(factor):
            @njit(cache=False)
            def scaled(x):
                return factor * x
            return scaled

        def even(n):
            return n == 0 or odd(n - 1)

        def odd(n):
            return n != 0 and even(n - 1)

        if time.time() > 0:
            scale = 2
        else:
            scale = 3
        copy = scale
        print(step(0), njit(even)(10), scaled_by(copy)(4))
    """,
    "options": """
        from keelback import float32, int32, njit, prange, types
        vector = types.float64[::1]

        @njit([float32(vector), "int64(int32[:, :])"], fastmath=True, cache=False)
        def first(a):
            return a.ravel()[0]

        @njit(overflow="wrap", locals={"small": int32})
        def wraps(n):
            small = n + 2**32
            return small, n * 2**62

        @njit(parallel=True)
        def total(n):
            s = 0
            for i in prange(n):
                s += i
            return s

        print(first(np.full(2, 1.5)), first(np.ones((1, 1), np.int32)), *wraps(2), total(10))
        print(keelback.typeof(np.ones((1, 1))), keelback.typeof(1.5) == keelback.float64)
    """,
    "ufuncs": """
        from keelback import guvectorize, int64, vectorize

        @vectorize([int64(int64, int64)], identity=0)
        def join(a, b):
            return 10 * a + b

        @guvectorize(["(int64[:], int64[:])"], "(n)->()")
        def span(row, out):
            out[0] = row[-1] - row[0]

        a = np.arange(6).reshape(2, 3)
        print(join(a, 1), join.reduce(a[1]), span(a))
    """,
    "jitclasses": """
        from keelback import float64
        from keelback.experimental import jitclass
        from keelback.scijitclass import Array, Opt, Scalar, scijitclass, sig
        spec = [("level", float64)]

        @jitclass(spec)
        class Tank:
            below: "Tank | None"
            UNIT = "l"

            def __init__(self, level, below=None):
                self.level, self.below = level, below

            @property
            def depth(self):
                return 1 if self.below is None else 1 + self.below.depth

            @staticmethod
            def empty():
                return Tank(0.0)

        table = [("one", sig(Scalar, Opt(Scalar))), ("all", sig(Array))]

        @scijitclass({"gain": float64}, dispatch=table)
        class Amplifier:
            def __init__(self, gain):
                self.gain = gain

            def one(self, x, bias=0.0):
                return self.gain * x + bias

            def all(self, xs):
                return xs.sum() * self.gain

        top, louder = Tank(2, Tank.empty()), Amplifier(3)
        print(top.level, top.depth, top.UNIT, louder(2), louder(2, 1), louder(np.ones(4)))
    """,
    "other_classes": """
        import enum
        from collections import namedtuple
        from dataclasses import dataclass, field
        from typing import NamedTuple
        Pair = namedtuple("Pair", "left, right", defaults=[5])

        class Point(NamedTuple):
            x: int
            y: int = 4

        class Phase(enum.IntEnum):
            SOLID = 3
            LIQUID = enum.auto()
            ICE = 3

        class Named:
            def name(self):
                return "body"

        @dataclass(order=True)
        class Body(Named):
            mass: int
            age: int = field(default=1)

            def name(self):
                return "a " + super().name()

        class Missing(KeyError):
            pass

        print(Pair(1), Point(2).y, Phase.ICE.name, Phase.LIQUID + 1)
        print(Body(2), Body(2) < Body(3), Body(1).name())
        try:
            raise Missing("key")
        except LookupError:
            print("caught")
    """,
    "seeded_streams": """
        np.random.seed(4)
        random.seed(4)
        print(np.random.randint(1000), random.randrange(1000), np.random.random())
    """,
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_prints_what_python_does(name):
    assert run(SCRIPTS[name]) == interpret(SCRIPTS[name])


def test_numba_and_scijitclass_are_names_for_keelback():
    source = """
        import numba
        from numba import *
        from scijitclass import scijitclass

        @scijitclass([("k", numba.types.int64)])
        class Shift:
            def __init__(self, k):
                self.k = k

            def ev_one(self, x):
                return x + self.k

        @numba.jit(int32(int32), nopython=True)
        def moved(x):
            return Shift(2)(x) + numba.int8(1)

        keelback.show(np.zeros((2, 2, 3), np.uint8))
        print(moved(4))
    """
    assert run(source) == "7\n"


def test_types_have_the_same_names_as_in_python():
    kinds = (types.Number, types.Boolean)
    numbers = {name: ty for name, ty in vars(types).items() if isinstance(ty, kinds)}
    source = "".join(f"print(np.dtype(keelback.types.{name}))\n" for name in numbers)
    assert run(source).split() == [ty.name for ty in numbers.values()]


def test_unseeded_streams_differ_between_runs():
    assert len({run("print(np.random.randint(2**62))") for _ in range(2)}) == 2


@pytest.mark.parametrize(
    "statement",
    [
        "int(str(n) + 'x')",
        "{'a': 1}['é' * n]",
        "raise ValueError(f'{{{n / 7:>{n + 5}.2f}}} {str(n)!r} {(n, -n)}')",
        "raise RuntimeError(n, None, n > 0, 0.5j * n)",
        "early",
    ],
)
def test_a_failure_has_pythons_frames_and_message(statement):
    source = f"def fail(n):\n    {statement}\nprint('before')\nfail(2)\nearly = 1\n"
    with pytest.raises(Exception) as expected:  # noqa: B017 (it depends on the statement)
        interpret(source)
    with pytest.raises(sandbox.ScriptError) as failure:
        run(source)
    assert str(failure.value).splitlines() == [
        "Traceback (most recent call last):",
        '  File "<script>", line 7, in <module>',
        "    fail(2)",
        '  File "<script>", line 5, in fail',
        f"    {statement}",
        traceback.format_exception_only(expected.value)[-1].strip(),
    ]
    assert (failure.value.kind, failure.value.output) == (expected.typename, "before\n")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import matplotlib.pyplot as plt", "keelback.show"),
        ("def f(:\n    pass", "invalid syntax"),
        ("print(speling)", "`speling` is not defined"),
        ("yield 1", "outside a function"),
        ("if time.time(): break", "outside a loop"),
        ("return 1", "outside a function"),
        ("@keelback.njit(paralel=True)\ndef f(): pass", "unknown option `paralel`"),
        ("@keelback.njit('float65(int64)')\ndef f(x): pass", "not a type or a signature"),
        ("@keelback.njit('void(int64)')\ndef f(): pass", "must have 0 parameters"),
        ("@keelback.guvectorize('n->n')\ndef f(a, b): pass", "a layout such as"),
        ("class A:\n    print(1)", "only methods"),
        ("keelback.show(np.ones(2, complex))", "real numbers"),
    ],
)
def test_what_cannot_compile_is_refused_in_place(source, message):
    with pytest.raises(sandbox.ScriptError, match=message) as failure:
        run(source)
    assert failure.value.kind == "TypingError"
    assert "--> <script>:" in str(failure.value)
