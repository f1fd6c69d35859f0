"""`scijitclass`."""

import numpy as np
import pytest

import keelback
from keelback import float64, typed, types
from keelback import scijitclass as calls
from keelback.errors import TypingError
from keelback.scijitclass import (
    AmbiguousDispatch,
    ArrayOf,
    Float,
    Instance,
    Integer,
    Opt,
    String,
    arity,
    dispatch_table,
    is_callable_jitclass,
    resolved_method,
    scijitclass,
    sig,
)

quick = keelback.njit(backend="cranelift")


@scijitclass([("gain", float64)], backend="cranelift")
class Amplifier:
    def __init__(self, gain=2.0):
        self.gain = gain

    def ev_one(self, x, bias=0.0):
        return self.gain * x + bias

    def ev(self, xs):
        return np.array([self(x) for x in xs])


def is_pair(ty):
    return isinstance(ty, types.UniTuple) and ty.count == 2


@scijitclass(
    dispatch=[
        ("nothing", arity(0)),
        ("step", sig(Integer, Opt(Float))),
        ("grid", sig(ArrayOf(ndim=2, dtype=float64))),
        ("word", sig(String)),
        ("chain", sig(Instance(Amplifier))),
        ("pair", sig(is_pair)),
        ("many", lambda given: len(given) > 2),
    ],
    backend="cranelift",
)
class Switch:
    def nothing(self):
        return 0.0

    def step(self, count, size=1.0):
        return count * size

    def grid(self, cells):
        return cells.sum()

    def word(self, text):
        return text.size

    def chain(self, inner):
        return inner(1.0)

    def pair(self, both):
        return both[1]

    def many(self, *values):
        return float(len(values))


class Overlapping:
    def grow(self, items):
        items.append(0.5)
        return items.shape

    def count(self, items):
        return len(items)

    def first(self, items):
        return items[0]


def test_the_conventional_table_works_on_both_sides(njit):
    def use(amplifier):
        return amplifier(3.0), amplifier(bias=1.0, x=2), amplifier(np.ones(2)).tolist()

    assert use(Amplifier()) == njit(use)(Amplifier()) == (6.0, 5.0, [2.0, 2.0])


def test_each_guard_selects_its_method(njit):
    def use(switch):
        numbers = switch(), switch(3), switch(size=0.5, count=3), switch(np.ones((2, 2)))
        return numbers, switch(Amplifier(7.0)), switch((1.0, 2.0)), switch(1, "a", None)

    assert use(Switch()) == njit(use)(Switch()) == ((0, 3, 1.5, 4), 7, 2, 3)


DOUBLE = Amplifier()


def test_an_instance_is_called_wherever_it_is_kept(njit):
    @njit
    def use(listed, pair):
        return DOUBLE(1.0) + listed[0](1.0) + pair[1](1.0) + sum(map(DOUBLE, (1.0, 2.0)))

    assert use(typed.List([Amplifier(10.0)]), (Switch(), Amplifier(100.0))) == 118.0


def test_a_refusal_says_why_each_method_was_passed_over():
    reasons = (
        r"(?s)Switch has no method accepting \(str\).*not `step`: its guard.*not `word`: .*size"
    )
    with pytest.raises(TypeError, match=reasons):
        Switch()("text")
    with pytest.raises(TypingError, match=reasons):
        quick(lambda switch, text: switch(text))(Switch(), "text")
    with pytest.raises(TypeError, match=r"Amplifier has no method accepting \(list"):
        Amplifier()([1.0])


def test_only_one_method_may_accept_unless_the_table_is_lenient():
    strict = scijitclass(dispatch=["grow", "count", "first"])(Overlapping)()
    for call in (strict, lambda items: quick(lambda it, items: it(items))(strict, items)):
        with pytest.raises(AmbiguousDispatch, match=r"more than one method .*`count`, `first`"):
            call([1])


def test_trying_a_method_changes_no_types():
    lenient = scijitclass(dispatch=["grow", "first", "count"], strict=False)(Overlapping)()
    result = quick(lambda it: it([3]))(lenient)
    assert (result, type(result)) == (3, int)


def test_an_error_in_a_guard_reaches_the_caller():
    broken = scijitclass(dispatch=[("count", lambda given: given[5])])(Overlapping)()
    with pytest.raises(IndexError):
        broken([1])


def test_tables_are_inspected():
    assert resolved_method(Switch, 1, 2.0) == "step"
    assert resolved_method(Switch(), "text") is None
    for subject in (Amplifier, Amplifier(), Amplifier.class_type.instance_type):
        assert dispatch_table(subject) == [("ev", True), ("ev_one", True)]
        assert is_callable_jitclass(subject)
    tableless = scijitclass()(Overlapping)
    assert not (is_callable_jitclass(tableless) or callable(tableless()) or is_callable_jitclass(1))


def test_a_wrong_table_is_refused():
    with pytest.raises(AttributeError, match="Overlapping has no method 'last'"):
        scijitclass(dispatch=["last"])(Overlapping)
    with pytest.raises(TypeError, match=r"write `sig\(Float\)`"):
        scijitclass(dispatch=[("first", Float)])


def test_built_in_tests_take_type_objects():
    samples = {
        "Integer": types.uint8,
        "Float": types.float32,
        "Complex": types.complex128,
        "Boolean": types.boolean,
        "Array": types.Array(float64, 0, "C"),
        "String": types.unicode_type,
        "Tuple": types.UniTuple(float64, 2),
        "Optional": types.Optional(float64),
    }
    for name in samples:
        assert [key for key, ty in samples.items() if getattr(calls, name)(ty)] == [name]
    assert [calls.Scalar(ty) for ty in samples.values()] == [True] * 4 + [False] * 4
    assert calls.all_scalar(()) and calls.first_array((float64[:], float64))
    assert calls.Any(keelback.typeof(len)) and not calls.is_scalar((float64, float64))
    assert len(calls.__all__) == 24
