"""Conversions of `float16`, which the machine only stores."""

from .. import intrinsics as op
from ..intrinsics import Number
from .kinds import FLOAT16, FLOAT32, FLOAT64, INT64, UINT16, UINT32


def decode(x: Number) -> Number:
    """The `float32` of the same value."""
    bits = op.convert(op.reinterpret(x, UINT16), UINT32)
    rest = op.bit_and(bits, 0x7FFF)
    bias = op.select(op.less(rest, 0x7C00), op.convert(112 << 23, UINT32), 224 << 23)
    normal = op.reinterpret(op.add(op.shift_left(rest, 13), bias), FLOAT32)
    subnormal = op.mul(op.convert(rest, FLOAT32), 5.960464477539063e-08)  # 2**-24
    sign = op.reinterpret(op.shift_left(bits, 16), FLOAT32)
    return op.copy_sign(op.select(op.less(rest, 0x400), subnormal, normal), sign)


def encode(x: Number) -> Number:
    """The nearest `float16` to a `float64`."""
    size = op.absolute(x)
    exponent = op.shift_right(op.reinterpret(size, INT64), 52)
    exponent = op.minimum(op.maximum(exponent, 1023 - 14), 1023 + 16)
    # Adding a float whose last place is that of the result rounds to it, and counts the places.
    anchor = op.shift_left(op.add(exponent, 42), 52)
    places = op.sub(op.reinterpret(op.add(size, op.reinterpret(anchor, FLOAT64)), INT64), anchor)
    finite = op.add(op.shift_left(op.sub(exponent, 1023 - 14), 10), places)
    bits = op.select(op.equal(x, x), op.minimum(finite, 0x7C00), 0x7E00)
    sign = op.bit_and(op.shift_right(op.reinterpret(x, INT64), 48), 0x8000)
    return op.reinterpret(op.convert(op.bit_or(bits, sign), UINT16), FLOAT16)
