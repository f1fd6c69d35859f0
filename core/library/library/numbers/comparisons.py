"""Comparisons of numbers. Integers compare exactly, and so does a Python int with a float."""

from .. import intrinsics as op
from ..intrinsics import Number, implements, is_constant, is_python, kind, promote, reject, variable
from . import machine
from .kinds import (
    FLOAT,
    INT,
    INT64,
    UINT64,
    UNSIGNED,
    fits_int64,
    is_huge,
    is_integer,
    is_natural,
)
from .machine import cast


@implements("number.__eq__")
def equal(a: Number, b: Number) -> Number:
    if (kind(a) == "c" or kind(b) == "c") and is_python(a) and is_python(b):
        return (a.real == b.real) & (a.imag == b.imag)
    x, y = _stand_ins(a, b)
    return machine.equal(x, y)


@implements("number.__ne__")
def not_equal(a: Number, b: Number) -> Number:
    if kind(a) == "c" or kind(b) == "c":
        return op.invert(equal(a, b))
    x, y = _stand_ins(a, b)
    return op.invert(machine.equal(x, y)) if kind(x) == "f" else op.not_equal(x, y)


@implements("number.__lt__")
def less(a: Number, b: Number) -> Number:
    x, y = _stand_ins(a, b)
    return machine.less(x, y)


@implements("number.__le__")
def less_equal(a: Number, b: Number) -> Number:
    x, y = _stand_ins(a, b)
    return machine.less_equal(x, y)


@implements("number.__gt__")
def greater(a: Number, b: Number) -> Number:
    x, y = _stand_ins(a, b)
    return machine.less(y, x)


@implements("number.__ge__")
def greater_equal(a: Number, b: Number) -> Number:
    x, y = _stand_ins(a, b)
    return machine.less_equal(y, x)


def _stand_ins(a: Number, b: Number) -> tuple[Number, Number]:
    """Two numbers of one type that compare as these do."""
    python = is_python(a) and is_python(b)
    if is_integer(a) and is_integer(b):
        if fits_int64(a) and fits_int64(b):
            to = INT if python else INT64
            return op.convert(a, to), op.convert(b, to)
        return _unsigned_stand_ins(a, b, UNSIGNED if python else UINT64)
    if python and (kind(a) == "c" or kind(b) == "c"):
        reject(f"{a} and {b} have no order", help="compare `abs(z)` or `z.real`")
    if python and kind(a) in ("i", "u"):
        return _float_stand_ins(a, b)
    if python and kind(b) in ("i", "u"):
        return _float_stand_ins(b, a)[::-1]
    return cast(a, promote(a, b)), cast(b, promote(a, b))


def _unsigned_stand_ins(a: Number, b: Number, to: op.Type) -> tuple[Number, Number]:
    if is_huge(a):
        return op.convert(a > 0, to), op.convert(a < 0, to)
    if is_huge(b) or not is_natural(b):
        return _unsigned_stand_ins(b, a, to)[::-1]
    x, y = op.convert(a, to), op.convert(b, to)
    if is_natural(a):
        return x, y
    is_negative = op.less(variable(a), 0)
    return op.select(is_negative, 0, x), op.select(is_negative, 1, y)


def _float_stand_ins(n: Number, x: Number) -> tuple[Number, Number]:
    """Measures both from a float next to `n`, where the difference is exact if it is small."""
    if not is_constant(n):
        return rounding_error(n), op.sub(x, op.convert(n, FLOAT))
    if -(2**53) <= n <= 2**53:
        return op.convert(n, FLOAT), x
    dropped = 0
    for step in (64, 32, 16, 8, 4, 2, 1):
        if not -(2**53) <= n >> (dropped + step - 1) < 2**53:
            dropped += step
    below = n >> dropped << dropped
    return op.convert(n != below, FLOAT), op.sub(x, cast(below, FLOAT))


def rounding_error(n: Number) -> Number:
    """`n - float(n)`, exactly, for a 64-bit integer."""
    low = op.bit_and(n, 2**32 - 1)
    high = op.convert(op.sub(n, low), FLOAT)
    return op.add(op.sub(high, op.convert(n, FLOAT)), op.convert(low, FLOAT))
