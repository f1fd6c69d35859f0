"""Python's operators on arrays."""

import numpy as np

from ..intrinsics import Array, Value, implements
from .ufunc import apply, deliver

UFUNC_NAMES = (
    ("add", "add"),
    ("mul", "multiply"),
    ("sub", "subtract"),
    ("truediv", "divide"),
    ("pow", "power"),
    ("lt", "less"),
    ("gt", "greater"),
    ("eq", "equal"),
    ("ne", "not_equal"),
    ("le", "less_equal"),
    ("ge", "greater_equal"),
    ("and", "bitwise_and"),
    ("or", "bitwise_or"),
    ("floordiv", "floor_divide"),
    ("mod", "remainder"),
    ("xor", "bitwise_xor"),
    ("lshift", "left_shift"),
    ("rshift", "right_shift"),
)


@implements("numpy.ndarray.__operator__")
def operator(name: str, left: Value, right: Value) -> Value:
    if name == "matmul":
        return np.matmul(left, right)
    return apply(ufunc_for(name), (left, right))


@implements("numpy.ndarray.__inplace__")
def in_place(name: str, a: Array, other: Value) -> Value:
    if name == "matmul":
        if np.ndim(other) < 2:
            raise ValueError("`@=` needs a matrix on its right")
        return np.matmul(a, other, a)
    return deliver(operator(name, a, other), a)


def ufunc_for(name: str) -> Value:
    for operator_name, ufunc_name in UFUNC_NAMES:
        if name == operator_name:
            return getattr(np, ufunc_name)


@implements("numpy.ndarray.__neg__")
def negated(a: Array) -> Value:
    return apply(np.negative, (a,))


@implements("numpy.ndarray.__pos__")
def unchanged(a: Array) -> Value:
    return apply(np.positive, (a,))


@implements("numpy.ndarray.__invert__")
def inverted(a: Array) -> Value:
    return apply(np.invert, (a,))


@implements("numpy.ndarray.__abs__")
def magnitudes(a: Array) -> Value:
    return apply(np.absolute, (a,))
