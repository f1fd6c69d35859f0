"""How calls reach compiled code."""

import copy
import cProfile
import gc
import inspect
import pickle
import pstats
import threading
import time
import weakref

import numpy as np
import pytest

import keelback
from keelback import TypingError, float64, int64, jit, njit


@njit
def twice(x):
    """Doubles."""
    return x + x


def every_kind_of_parameter(a, b=2, /, c=3.5, *rest, d, e=None):
    return a, b, c, rest, d, e


def test_each_set_of_argument_types_is_compiled_once():
    double = njit(twice.py_func)
    assert double.signatures == []
    assert [double(1), double(2.5), double(3), double(4.5)] == [2, 5.0, 6, 9.0]
    assert double.signatures == [(int64,), (float64,)]
    assert double.nopython_signatures == [int64(int64), float64(float64)]


@pytest.mark.parametrize(
    ("args", "keywords"),
    [
        ((1,), {"d": 4}),
        ((1, 5), {"e": 7, "d": 4, "c": 1.5}),
        ((1, 5, 2.5, 8, 9.0), {"d": 4}),
        ((1,), {"".join(["d"]): 4}),
    ],
)
def test_arguments_bind_as_in_python(args, keywords):
    compiled = njit(every_kind_of_parameter)
    expected = every_kind_of_parameter(*args, **keywords)
    assert compiled(*args, **keywords) == expected
    assert compiled.__call__(*args, **keywords) == expected


@pytest.mark.parametrize(
    ("args", "keywords"),
    [((), {"d": 1}), ((1,), {}), ((), {"a": 1, "d": 1}), ((1, 2, 3), {"c": 1, "d": 1})],
)
def test_a_call_that_does_not_fit_gives_pythons_error(args, keywords):
    with pytest.raises(TypeError) as expected:
        every_kind_of_parameter(*args, **keywords)
    with pytest.raises(TypeError) as found:
        njit(every_kind_of_parameter)(*args, **keywords)
    assert str(found.value) == str(expected.value)


def test_a_mutable_default_is_shared_between_calls(njit):
    @njit
    def count(calls=np.zeros(1)):  # noqa: B008
        calls[0] += 1
        return calls[0]

    through_compiled_code = njit(lambda: count())
    assert [count(), through_compiled_code(), count()] == [1, 2, 3]
    assert count.py_func() == 4


def test_functions_are_arguments():
    apply = njit(lambda function, x: function(x))
    assert apply(twice, 3) == 6
    assert apply(lambda x: x - 1, 3) == 2
    assert apply(abs, -3) == 3


def test_it_looks_like_the_function():
    assert (twice.__name__, twice.__doc__, twice.__module__) == ("twice", "Doubles.", __name__)
    assert twice.__wrapped__ is twice.py_func
    assert inspect.signature(njit(every_kind_of_parameter)) == inspect.signature(
        every_kind_of_parameter
    )
    assert pickle.loads(pickle.dumps(twice)) is twice
    assert copy.deepcopy(twice) is twice


def test_it_works_as_a_method():
    class Shape:
        @njit
        def scaled(self, x, by=2):
            return x * by

        @staticmethod
        @njit
        def inner(x):
            return x + 1

        @njit
        @staticmethod
        def outer(x):
            return x + 2

        @njit
        def reads_self(self):
            return self.side

    shape = Shape()
    bound = shape.scaled
    assert (shape.scaled(3), bound(3, by=4), Shape.scaled(shape, 5)) == (6, 12, 10)
    assert (shape.inner(1), shape.outer(1)) == (2, 3)
    with pytest.raises(TypingError, match="Shape"):
        shape.reads_self()


def test_calls_show_in_cprofile():
    twice(1)
    with cProfile.Profile() as profile:
        assert [twice(1), twice(x=2), twice(3)] == [2, 4, 6]
    code = twice.py_func.__code__
    calls = pstats.Stats(profile).stats[code.co_filename, code.co_firstlineno, "twice"][0]
    assert calls == 3


def test_a_dropped_function_is_freed_with_what_it_refers_to():
    def make():
        table = np.ones(3)

        @njit
        def walk(n):
            return table[0] if n == 0 else walk(n - 1)

        assert walk(2) == 1
        return weakref.ref(walk), weakref.ref(table)

    references = make()
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_the_oldest_specializations_make_room_for_new_ones():
    echo = njit(backend="wasm")(lambda text: keelback.literally(text))
    texts = [str(number) for number in range(260)]
    assert [echo(text) for text in texts] == texts
    assert len(echo._specializations) == 256
    assert echo("0") == "0"


@pytest.mark.parametrize("nogil", [False, True])
def test_threads_may_call_and_compile_at_once(njit, nogil):
    double = njit(twice.py_func, nogil=nogil)
    start, results = threading.Barrier(4), {}

    def work(value):
        start.wait()
        results[value] = {double(value) for _ in range(50)}

    threads = [threading.Thread(target=work, args=(value,)) for value in (1, 2.5, 3, 4.5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {1: {2}, 2.5: {5.0}, 3: {6}, 4.5: {9.0}}
    assert sorted(map(str, double.signatures)) == ["(float64,)", "(int64,)"]


def test_nogil_lets_python_run_during_the_call():
    @njit(nogil=True, overflow="wrap")
    def churn(state, steps):
        state[0] = 1
        x = 1
        for _ in range(steps):
            x = x * x + 7 ^ x >> 3
        state[1] = x
        state[0] = 2

    state = np.zeros(2, np.int64)
    churn(state.copy(), 1)
    thread = threading.Thread(target=churn, args=(state, 10**8))
    thread.start()
    while thread.is_alive() and state[0] == 0:
        time.sleep(0)
    assert state[0] == 1
    thread.join()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"paralel": True}, TypeError, "unknown option 'paralel'"),
        ({"backend": "gcc"}, ValueError, "backend must be"),
        ({"overflow": "clip"}, ValueError, "overflow must be 'raise' or 'wrap'"),
        ({"fastmath": {"quick"}}, ValueError, "fastmath flag"),
        ({"nogil": "yes"}, ValueError, "nogil must be"),
        ({"locals": {"x": float}}, TypeError, "expected a type"),
        ({"locals": 3}, TypeError, "locals must map"),
        ({"nopython": True, "forceobj": True}, ValueError, "forceobj"),
    ],
)
def test_bad_options_are_refused_at_once(options, error, words):
    with pytest.raises(error, match=words):
        jit(**options)


@pytest.mark.parametrize("target", [len, int, 3])
def test_only_python_functions_can_be_decorated(target):
    with pytest.raises(TypeError, match="Python function"):
        njit(target)
    with pytest.raises(TypeError, match="Python function"):
        njit()(target)


def test_options_reach_the_compiler():
    def square(x):
        y = x * x
        return y

    assert njit(square, overflow="wrap")(2**40) == 0
    assert njit(square, locals={"y": keelback.uint8})(20) == 144
    assert njit(lambda a, b: a / b, error_model="numpy")(1.0, 0.0) == np.inf
    assert njit(square, fastmath={"contract"}, inline="always", debug=True)(1.5) == 2.25


def test_recompile_takes_up_edited_options():
    square = njit(lambda x: x * x)
    square.recompile()
    with pytest.raises(OverflowError):
        square(2**40)
    square.targetoptions["overflow"] = "wrap"
    square.recompile()
    assert square.signatures == [(int64,)]
    assert square(2**40) == 0


def test_inspection_shows_each_stage(capsys):
    @njit
    def mean_of(a, b):
        total = a + b
        return total / 2

    mean_of(1, 2)
    mean_of.inspect_types()
    assert "total = a + b\n            # total: int64\n" in capsys.readouterr().out
    assert "define" in mean_of.inspect_llvm()[int64, int64]
    assert "ret" in mean_of.inspect_asm("(int64, int64)")
    stages = mean_of.inspect_ir(mean_of.signatures[0])
    assert list(stages) == ["typed", "fused", "lowered", "optimized"]
    assert "mean_of" in stages["typed"]
    with pytest.raises(KeyError, match="not compiled"):
        mean_of.inspect_llvm((float64, float64))
