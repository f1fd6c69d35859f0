"""Structures that are defined through `experimental.structref`."""

import copy
import operator
import pickle

import numpy as np
import pytest

import keelback
from keelback import TypingError, types
from keelback.experimental import structref
from keelback.extending import overload, overload_attribute, overload_method


@structref.register
class SeriesType(types.StructRef):
    def preprocess_fields(self, fields):
        return tuple((name, types.unliteral(ty)) for name, ty in fields)


class Series(structref.StructRefProxy):
    def __new__(cls, name, values):
        return structref.StructRefProxy.__new__(cls, name, values)

    @property
    def name(self):
        return name_of(self).title()


structref.define_proxy(Series, SeriesType, ["name", "values"])
name_of = keelback.njit(lambda series: series.name, backend="cranelift")


@overload_method(SeriesType, "scale")
def scale(self, by):
    def implementation(self, by):
        self.values = self.values * by

    return implementation


@overload_attribute(SeriesType, "total")
def total(self):
    return lambda self: self.values.sum()


@overload(operator.lt)
def is_less(a, b):
    if isinstance(a, SeriesType) and isinstance(b, SeriesType):
        return lambda a, b: a.total < b.total


def test_a_structure_is_shared_between_python_and_compiled_code(njit):
    @njit
    def f(series):
        series.scale(2.0)
        series.name += "s"
        other = Series(values=np.ones(2), name="ones")
        return series.total, min(series, other)

    series = Series("step", np.arange(3.0))
    found, least = f(series)
    assert found == 6 and series.name == "Steps" and series.values.tolist() == [0, 2, 4]
    assert isinstance(least, Series) and least.name == "Ones"
    fields = [("name", types.unicode_type), ("values", types.float64[::1])]
    assert keelback.typeof(series) == SeriesType(fields)


def test_new_makes_a_structure_whose_fields_must_be_set_before_they_are_read(njit):
    pair = SeriesType([("name", types.unicode_type), ("values", types.int32)])

    @njit(pair(types.boolean))
    def make(sets):
        made = structref.new(pair)
        if sets:
            made.values = 5
        made.values += 1
        return made

    assert make(True).values == 6
    with pytest.raises(AttributeError, match="values"):
        make(False)


def test_copies_and_pickles_have_the_fields_and_not_the_properties():
    series = Series("step", np.arange(3.0))
    for other in (copy.deepcopy(series), pickle.loads(pickle.dumps(series))):
        other.values[0] = 7
        assert name_of(other) == "step" and other.values.sum() == 10 and series.values[0] == 0


def test_a_pickle_of_a_later_format_is_refused():
    restore, (version, *rest), _ = Series("step", np.arange(3.0)).__reduce__()
    with pytest.raises(ValueError, match="pickled in format 2"):
        restore(version + 1, *rest)


def test_misuse_is_named():
    with pytest.raises(ValueError, match="subclass of types.StructRef"):
        structref.register(types.StructRef)
    with pytest.raises(ValueError, match="name of a field"):
        structref.define_proxy(Series, SeriesType, ["x=print()"])
    with pytest.raises(TypingError, match="expected a StructRef type"):
        keelback.njit(lambda: structref.new(types.int64))()
