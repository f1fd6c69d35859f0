"""Arrays from whatever NumPy accepts as one: numbers, nested sequences and ranges."""

from typing import NoReturn

import numpy as np

from ..intrinsics import (
    Array,
    Shape,
    Type,
    Value,
    class_name,
    is_number,
    item_type,
    kind,
    load,
    never,
    placeholder,
    promote,
    rank,
    reject,
    shape,
    store,
    variable,
)
from ..numbers.machine import cast
from ..structures.elements import records_from
from .allocation import new_array
from .dtypes import as_element_type, numpy_type, stored
from .maps import converted
from .shapes import same_shape, up_to
from .traversal import Nest

OTHER_SCALARS = ("numpy.datetime64", "numpy.timedelta64", "numpy.void")


def as_array(value: Value, dtype: Value = None) -> Array:
    """`numpy.asarray`. An array of the right type is returned as it is, lazy or not."""
    if isinstance(value, np.ndarray):
        return value if dtype is None else converted(value, as_element_type(dtype))
    if hasattr(value, "__array__"):
        return as_array(value.__array__(), dtype)
    if isinstance(value, range):
        return np.arange(value.start, value.stop, value.step, dtype=dtype)
    element = nested_type(value) if dtype is None else as_element_type(dtype)
    if kind(element) == "V":
        return records_from(value, element)
    result = new_array(nested_shape(value), element)
    write_nested(result, (), value, element)
    return result


def as_operand(value: Value) -> Value:
    """A number as it is, so that Python's stay weak; otherwise an array."""
    return value if is_number(value) or isinstance(value, np.ndarray) else as_array(value)


def is_scalar(value: Value) -> bool:
    """Whether it is a number, a time or an element of a structured array."""
    return is_number(value) or class_name(value) in OTHER_SCALARS


def nested_type(value: Value) -> Type:
    if is_scalar(value) or isinstance(value, np.ndarray):
        return numpy_type(value)
    if is_list(value):
        return numpy_type(float) if item_type(value) == never() else nested_type(any_item(value))
    if not isinstance(value, tuple):
        refuse(value)
    if len(value) == 0:
        return numpy_type(float)
    common = nested_type(variable(value[0]))
    for item in variable(value):
        common = promote(common, nested_type(item))
    return common


def nested_shape(value: Value) -> Shape:
    if is_scalar(value) or isinstance(value, str):
        return ()
    if isinstance(value, np.ndarray):
        return shape(value)
    if is_list(value) and (item_type(value) == never() or is_scalar(any_item(value))):
        return (len(value),)
    if not is_list(value) and not isinstance(value, tuple):
        refuse(value)
    if len(value) == 0:
        if is_list(value):
            raise ValueError("an empty list of sequences has too few axes for this array's type")
        return (0,)
    inner = nested_shape(value[0])
    for item in value if is_list(value) else variable(value[1:]):
        if not same_shape(nested_shape(item), inner):
            raise ValueError("setting an array element with a sequence of inhomogeneous shape")
    return (len(value), *inner)


def refuse(value: Value) -> NoReturn:
    reject(f"cannot make an array from {value}", "use numbers, arrays or sequences of them")


def is_list(value: Value) -> bool:
    return class_name(value) in ("builtins.list", "collections.deque")


def any_item(items: Value) -> Value:
    """A stand-in for an item, of which only the type may be used."""
    return placeholder(item_type(items))


def write_nested(result: Array, prefix: Shape, value: Value, element: Type) -> None:
    if is_scalar(value) or isinstance(value, str):
        store(result, prefix, stored(value, element))
    elif isinstance(value, np.ndarray):
        for index in Nest(shape(value), "C"):
            store(result, (*prefix, *index), cast(load(value, index), element), value)
    elif is_list(value):
        for k in range(shape(result)[len(prefix)]):
            write_nested(result, (*prefix, k), value[k], element)
    else:
        # As variables, the items share one specialization.
        items = variable(value)
        for k in up_to(len(items)):
            write_nested(result, (*prefix, variable(k)), items[k], element)


def require_array(value: Value, what: str) -> None:
    if not isinstance(value, np.ndarray):
        reject(f"{what} must be an array, not {value}")


def at_least_vector(a: Array) -> Array:
    return a[None] if rank(a) == 0 else a
