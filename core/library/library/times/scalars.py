"""The classes `numpy.datetime64` and `numpy.timedelta64`."""

import numpy as np

from .. import intrinsics as op
from ..arrays.dtypes import as_element_type
from ..arrays.operators import operator
from ..intrinsics import Value, attribute, implements, is_number, kind, reject
from ..numbers.kinds import is_integer
from ..numbers.machine import cast
from .units import from_text, make_time, time_type, unit_of, with_ticks


@implements("numpy.datetime64")
def new_datetime(value: Value = "NaT", unit: str = "", /) -> Value:
    if is_number(value) and op.literally(unit) == "":
        raise ValueError("Converting an integer to a NumPy datetime requires a specified unit")
    return new_time("M", value, unit)


@implements("numpy.timedelta64")
def new_timedelta(value: Value = 0, unit: str = "", /) -> Value:
    return new_time("m", value, unit)


def new_time(code: str, value: Value, unit: str) -> Value:
    if isinstance(value, str):
        value = from_text(code, value)
    elif is_number(value) and is_integer(value):
        value = make_time(code, "", value)
    if kind(value) != code or isinstance(value, np.ndarray):
        reject(f"cannot make a time of this kind from {value}", "give an integer and a unit")
    return value if op.literally(unit) == "" else cast(value, time_type(code, unit))


@implements("numpy.datetime64.__operator__", "numpy.timedelta64.__operator__")
def time_operator(name: str, left: Value, right: Value) -> Value:
    return NotImplemented if left is None or right is None else operator(name, left, right)


@implements("numpy.timedelta64.__neg__")
def negated(x: Value) -> Value:
    return np.negative(x)


@implements("numpy.timedelta64.__pos__")
def unchanged(x: Value) -> Value:
    return x


@implements("numpy.timedelta64.__abs__")
def magnitude(x: Value) -> Value:
    return np.absolute(x)


@implements("numpy.timedelta64.__bool__")
def truth(x: Value) -> bool:
    return op.not_equal(x._ticks, 0)


@attribute("numpy.datetime64.dtype", "numpy.timedelta64.dtype", "numpy.void.dtype")
def scalar_dtype(x: Value) -> Value:
    return op.dtype_of(x)


@implements("numpy.datetime64.astype", "numpy.timedelta64.astype")
def astype(x: Value, dtype: Value) -> Value:
    return cast(x, as_element_type(dtype))


@implements("numpy.datetime64.view", "numpy.timedelta64.view")
def view_as(x: Value, dtype: Value) -> Value:
    element = as_element_type(dtype)
    if kind(element) in ("M", "m"):
        return with_ticks(element, x._ticks)
    return op.reinterpret(x._ticks, element)


@implements("numpy.datetime_data")
def datetime_data(dtype: Value, /) -> tuple[str, int]:
    element = as_element_type(dtype)
    if kind(element) not in ("M", "m"):
        raise TypeError("cannot get datetime metadata from non-datetime type")
    return unit_of(element) or "generic", 1
