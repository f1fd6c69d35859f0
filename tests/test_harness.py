"""The `check` fixture is only as good as its copies and its comparison."""

import math

import numpy as np
import pytest
from harness.checking import Run
from harness.comparing import Tolerance, differences
from harness.copying import Copy

from keelback.errors import TypingError


def agree(actual, expected, **tolerance):
    return not list(differences("result", actual, expected, Tolerance(**tolerance)))


def runs_agree(actual, expected, *args):
    runs = [Run.of(function, (args, {})) for function in (actual, expected)]
    return not list(runs[0].differences(runs[1], Tolerance()))


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (1, 1.0),
        (1, True),
        (0.0, -0.0),
        (complex(1, 0.0), complex(1, -0.0)),
        (complex(math.nan, 1), complex(math.nan, 2)),
        (math.nan, 1.0),
        (1.0, math.inf),
        (np.float64(1), np.float64(1)),
        (0.1, np.float32(0.1)),
        (2**62 + 1, np.int64(2**62)),
        ((1, 2), [1, 2]),
        ((1,), (1, 2)),
        ({1: 1, 2: 2}, {2: 2, 1: 1}),
        ({1.0}, {1}),
        (np.zeros(2, np.float32), np.zeros(2)),
        (np.zeros((0, 2)), np.zeros((2, 0))),
        (np.array(1), np.array(2)),
        (np.array([0.0]), np.array([-0.0])),
    ],
)
def test_near_misses_differ(actual, expected):
    assert not agree(actual, expected)


def test_equal_values_agree():
    expected = (
        np.float32(0.5),
        np.uint8(3),
        np.True_,
        [math.nan, -math.inf],
        {np.int64(1), 10},
        None,
    )
    assert agree((0.5, 3, True, [math.nan, -math.inf], {10, 1}, None), expected)


def test_ulps_are_counted_in_the_expected_precision():
    for one in (np.float32(1), np.float64(1)):
        two_up = float(one + 2 * np.spacing(one))
        assert agree(two_up, one, ulps=2)
        assert not agree(two_up, one, ulps=1)
    assert not agree(1e308, math.inf, rtol=1.0)
    assert not agree(1.0, np.finfo(float).max, ulps=1)


def test_copies_keep_strides_writability_and_overlaps():
    base = np.arange(24.0).reshape(4, 6)
    originals = base, base.T, base[::-1, 1::2], np.broadcast_to(base[0], (3, 6)), base[:0]
    copies = Copy({"nested": [originals]}).value["nested"][0]
    for copy, original in zip(copies, originals, strict=True):
        assert agree(copy, original)
        assert (copy.strides, copy.flags.writeable) == (original.strides, original.flags.writeable)
        assert not np.shares_memory(copy, base)
    copies[0][0, 1] = -1
    assert copies[1][1, 0] == copies[2][-1, 0] == copies[3][2, 1] == -1


def test_side_effects_and_exceptions_are_compared():
    def nothing(values):
        pass

    def write_between(values):
        np.lib.stride_tricks.as_strided(values, (2,), (8,))[1] = 5

    values = np.zeros(8)[::2]
    assert runs_agree(nothing, nothing, values)
    for other in (print, write_between, lambda v: v.fill(1), lambda v: v[9]):
        assert not runs_agree(other, nothing, values)
    assert runs_agree(lambda v: v[9], lambda v: [][0], values)
    assert not runs_agree(lambda v: v[9], lambda v: {}[0], values)


def test_check_compiles_once_and_gives_the_outcome(check, checkers, backend):
    def ratio(a, b=1):
        print(a)
        return a / b, a

    assert check(ratio, 6, kwargs={"b": 4}) == (1.5, 6)
    assert isinstance(check(ratio, 6, 0), ZeroDivisionError)
    assert len(checkers[backend].dispatchers) == 1


def test_check_fails_on_another_answer(check):
    with pytest.raises(pytest.fail.Exception, match="result: 0, expected 18446744073709551616"):
        check(lambda x: x * x, 1 << 32, overflow="wrap")


def test_check_fails_on_code_that_does_not_compile_even_if_python_raises(check):
    with pytest.raises(TypingError):
        check(lambda: open("/"))
