"""Passing arrays to the routines of `keelback-numerics`."""

import numpy as np

from ..arrays.creation import in_layout
from ..arrays.dtypes import numpy_type
from ..arrays.maps import converted
from ..arrays.shapes import size_of
from ..intrinsics import (
    Array,
    Type,
    Value,
    allocate,
    data,
    kind,
    mul,
    number_type,
    promote,
    routine,
)


def double_type(of: Type) -> Type:
    return numpy_type(complex if kind(of) == "c" else float)


def complex_type(of: Type) -> Type:
    """The narrowest complex type that holds a float or complex type."""
    return promote(of, number_type("c", 8))


def in_double(a: Array, like: Type = None) -> Array:
    """`a` in C order and double precision. It is complex if `like`, by default itself, is."""
    return in_layout(converted(a, double_type(a if like is None else like)), "C")


def succeeds(name: str, *arguments: Value) -> Value:
    """Calls a routine that may fail. Arrays are contiguous, and `None` is an empty one."""
    status = routine(name, *tuple(word for argument in arguments for word in words(argument)))
    if status == 2:
        raise MemoryError("unable to allocate working memory")
    return status == 0


def words(argument: Value) -> Value:
    if argument is None:
        return allocate(numpy_type(float), 0), 0
    if isinstance(argument, np.ndarray):
        return floats(argument, size_of(argument))
    return (argument,)


def floats(a: Array, count: int) -> Value:
    """The slice of floats that so many elements fill, from the first."""
    return data(a), mul(count, 2 if kind(a) == "c" else 1)
