"""Names mean what they mean now, by identity."""

import cmath
import math
import sys
import types
from math import sqrt as root

import numpy as np
import pytest

import keelback
from keelback import TypingError, njit

xp = np
SCALE = 2
TABLE = np.zeros(2)


@pytest.fixture
def rebind(monkeypatch):
    return lambda name, value: monkeypatch.setattr(sys.modules[__name__], name, value, False)


def scaled(x):
    return x * SCALE


def test_names_resolve_by_identity(rebind):
    assert njit(lambda x: root(x) + xp.float32(x) + keelback.uint8(257))(4.0) == 7.0
    rebind("abs", math.floor)
    assert njit(lambda x: abs(x))(-1.5) == -2


def test_a_function_patched_into_a_module_is_not_the_librarys(monkeypatch):
    sine = njit(lambda x: math.sin(x))
    assert sine(0.0) == 0.0
    monkeypatch.setattr(math, "sin", math.cos)
    assert sine(0.0) == 1.0

    monkeypatch.setattr(math, "sin", cmath.sin)
    assert repr(sine(0.0)) == "0j"

    def sin(x):
        return x + 5

    monkeypatch.setattr(math, "sin", sin)
    assert sine(0.0) == 5.0


def test_the_next_call_sees_a_rebound_global(njit, rebind):
    direct = njit(scaled)
    for value in (2, 3, 0.5, (1.5 + 0j), 3):
        rebind("SCALE", value)
        assert direct(4) == 4 * value


def test_callees_names_are_checked_too(rebind):
    outer = njit(lambda x: scaled(x) + 1)
    assert outer(1) == 3
    rebind("SCALE", 10)
    assert outer(1) == 11
    rebind("scaled", njit(lambda x: -x))
    assert outer(1) == 0


def test_a_global_that_keeps_changing_stops_forcing_compilations(njit, rebind):
    compiled = njit(scaled)
    for value in range(100):
        rebind("SCALE", value + 0.5)
        assert compiled(2) == 2 * value + 1
    assert len(compiled._specializations) == 3
    assert len(compiled.signatures) == 1


def test_a_changing_global_stays_constant_where_it_has_to(rebind):
    pick = njit(lambda mixed: mixed[SCALE])
    mixed = (1, None, (2.5,), "text")
    for index in (0, 1, 2, 3, 1):
        rebind("SCALE", index)
        assert pick(mixed) == mixed[index]


def test_an_equal_value_needs_no_compilation(rebind):
    compiled = njit(scaled)
    for value in (float("0.5"), float("0.5")):
        rebind("SCALE", value)
        assert compiled(2) == 1.0
    assert len(compiled._specializations) == 1
    for zero in (0.0, -0.0):
        rebind("SCALE", zero)
        assert math.copysign(1, compiled(2)) == math.copysign(1, zero)


def test_global_arrays_are_shared(njit, rebind):
    @njit
    def bump():
        TABLE[0] += 1
        return TABLE

    for table in (np.zeros(2), np.ones(5), np.zeros(2, np.int8)):
        rebind("TABLE", table)
        expected = table[0] + 1
        assert bump() is table
        assert table[0] == expected
    assert len(bump._specializations) == 2


def test_closure_variables_and_module_attributes_are_live():
    settings, offset = types.ModuleType("settings"), 1
    settings.gain = 2
    compiled = njit(lambda x: x * settings.gain + offset)
    assert compiled(5) == 11
    offset = 2
    assert compiled(5) == 12
    settings.gain = 3
    assert compiled(5) == 17
    del settings.gain
    with pytest.raises(TypingError, match="module `settings` has no attribute `gain`"):
        compiled(5)


def test_a_new_global_hides_a_builtin(rebind):
    size = njit(lambda items: len(items))
    assert size((1, 2)) == 2
    rebind("len", lambda items: -1)
    assert size((1, 2)) == -1


def test_replaced_code_and_defaults_are_noticed():
    def helper(x, by=1):
        return x + by

    def other(x, by=1):
        return x * by

    outer, direct = njit(lambda x: helper(x)), njit(helper)
    assert (outer(5), direct(5)) == (6, 6)
    helper.__defaults__ = (3,)
    assert (outer(5), direct(5)) == (8, 8)
    helper.__code__ = other.__code__
    assert (outer(5), direct(5)) == (15, 15)


def test_frozen_globals_keep_their_first_value_until_recompile(rebind):
    frozen = njit(scaled, freeze_globals=True)
    caller = njit(lambda x: frozen(x) + SCALE)
    assert frozen(1) == 2
    rebind("SCALE", 10)
    assert (frozen(1), frozen(1.0), caller(1)) == (2, 2.0, 12)
    frozen.recompile()
    assert (frozen(1), caller(1)) == (10, 20)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (object(), "values of type `object` are not supported"),
        (sys.getsizeof, "the function `getsizeof` is not supported"),
        (np.savetxt, "`numpy.savetxt` is not supported"),
        (2**200, "too large"),
    ],
)
def test_a_global_that_cannot_be_compiled_is_named(rebind, value, words):
    rebind("SCALE", value)
    with pytest.raises(TypingError, match=words) as caught:
        njit(scaled)(1)
    assert "return x * SCALE" in str(caught.value)


def test_a_name_may_be_defined_after_a_failed_call(rebind):
    late = njit(lambda: LATE)  # noqa: F821
    with pytest.raises(TypingError, match="name `LATE` is not defined"):
        late()
    rebind("LATE", (1, 2.5, "text", None))
    assert late() == (1, 2.5, "text", None)
