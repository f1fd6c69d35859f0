"""NumPy's arithmetic on operands of one dtype. Nothing here raises.

Array expressions use these kernels as they are; the scalar operators add promotion and checks.
"""

from .. import intrinsics as op
from ..intrinsics import (
    Number,
    Type,
    element_type,
    imag_part,
    is_constant,
    itemsize,
    kind,
    make_complex,
    real_part,
    type_of,
    unlikely,
)
from ..maths import elementary
from ..structures.elements import cast_record
from ..times.units import cast_time
from . import complexes, floats, half
from .kinds import FLOAT64, INT32, INT64, UINT64, is_half, part_type
from .squaring import repeat


def cast(x: Number, to: Type) -> Number:
    """`astype`: integers wrap, floats truncate, and an imaginary part is dropped."""
    to = element_type(to)
    if type_of(x) == to and not is_constant(x):
        return x
    if kind(x) == "V" or kind(to) == "V":
        return cast_record(x, to)
    if kind(x) in ("M", "m") or kind(to) in ("M", "m"):
        return cast_time(x, to)
    if kind(to) == "c":
        part = part_type(to)
        if kind(x) == "c":
            return make_complex(op.convert(real_part(x), part), op.convert(imag_part(x), part))
        return make_complex(cast(x, part), op.convert(0, part))
    if kind(x) == "c":
        if kind(to) == "b":
            return op.bit_or(op.convert(real_part(x), to), op.convert(imag_part(x), to))
        return cast(real_part(x), to)
    if is_half(x):
        return cast(half.decode(x), to)
    if is_half(to):
        return half.encode(cast(x, FLOAT64))
    if kind(x) == "f" and kind(to) in ("i", "u"):
        return _truncate(x, to)
    return op.convert(x, to)


def _truncate(x: Number, to: Type) -> Number:
    """Goes through a wider signed integer, so that a value out of range wraps."""
    if kind(to) == "u" and itemsize(to) == 8:
        return op.select(op.less(x, 0), op.convert(op.convert(x, INT64), to), op.convert(x, to))
    return op.convert(op.convert(x, INT32 if itemsize(to) < 4 else INT64), to)


def _in_single(kernel: op.Value, a: Number, b: Number) -> Number:
    return cast(kernel(half.decode(a), b if is_constant(b) else half.decode(b)), type_of(a))


def add(a: Number, b: Number) -> Number:
    if kind(a) == "c":
        return make_complex(op.add(real_part(a), real_part(b)), op.add(imag_part(a), imag_part(b)))
    if kind(a) == "b":
        return op.bit_or(a, b)
    return _in_single(add, a, b) if is_half(a) else op.add(a, b)


def subtract(a: Number, b: Number) -> Number:
    if kind(a) == "c":
        return make_complex(op.sub(real_part(a), real_part(b)), op.sub(imag_part(a), imag_part(b)))
    if kind(a) == "b":
        return op.bit_xor(a, b)
    return _in_single(subtract, a, b) if is_half(a) else op.sub(a, b)


def multiply(a: Number, b: Number) -> Number:
    if kind(a) == "c":
        return complexes.multiply(a, b)
    if kind(a) == "b":
        return op.bit_and(a, b)
    return _in_single(multiply, a, b) if is_half(a) else op.mul(a, b)


def true_divide(a: Number, b: Number) -> Number:
    """Integers give `float64`."""
    if kind(a) == "c":
        return complexes.divide(a, b)
    if kind(a) != "f":
        return op.div(op.convert(a, FLOAT64), op.convert(b, FLOAT64))
    return _in_single(true_divide, a, b) if is_half(a) else op.div(a, b)


def floor_divide(a: Number, b: Number) -> Number:
    """Real numbers but bools. An integer divided by zero gives 0. `b` may be a constant."""
    if kind(a) == "f":
        return _in_single(floor_divide, a, b) if is_half(a) else floats.floor_divide(a, b)
    if is_constant(b) and b > 0 and b & (b - 1) == 0:
        return op.shift_right(a, op.trailing_zeros(op.convert(b, a)))
    b = op.convert(b, a)
    if unlikely(op.less_equal(b, 0)):
        if kind(a) == "u" or op.less_equal(-1, b):
            return op.mul(a, b)
        quotient = op.div(a, b)
        return op.sub(quotient, op.convert(op.less(0, op.sub(a, op.mul(quotient, b))), a))
    if kind(a) == "u":
        return op.div(a, b)
    # For a negative a, a // b is ~(~a // b). Unsigned division is the cheaper one.
    sign = _sign_mask(a)
    unsigned = op.number_type("u", itemsize(a))
    quotient = op.div(op.convert(op.bit_xor(a, sign), unsigned), op.convert(b, unsigned))
    return op.bit_xor(op.convert(quotient, a), sign)


def remainder(a: Number, b: Number) -> Number:
    """What `floor_divide` leaves, with the sign of `b`."""
    if kind(a) == "f":
        return _in_single(remainder, a, b) if is_half(a) else floats.remainder(a, b)
    if is_constant(b) and b > 0 and b & (b - 1) == 0:
        return op.bit_and(a, b - 1)
    b = op.convert(b, a)
    if unlikely(op.less_equal(b, 0)):
        if kind(a) == "u" or op.less_equal(-1, b):
            return op.convert(0, a)
        rest = op.rem(a, b)
        return op.select(op.less(0, rest), op.add(rest, b), rest)
    rest = op.rem(a, b)
    return rest if kind(a) == "u" else op.add(rest, op.bit_and(b, _sign_mask(rest)))


def _sign_mask(x: Number) -> Number:
    return op.shift_right(x, 8 * itemsize(x) - 1)


def power(a: Number, b: Number) -> Number:
    """`b` may be a constant. An integer's exponent is read as unsigned."""
    if kind(a) == "c":
        return complexes.power(a, b)
    if is_half(a):
        return _in_single(power, a, b)
    if kind(a) == "f":
        return floats.constant_power(a, b) if is_constant(b) else elementary.power(a, b)
    return repeat(multiply, op.convert(1, a), a, b if is_constant(b) else cast(b, UINT64))


def negative(a: Number) -> Number:
    if kind(a) == "c":
        return make_complex(op.neg(real_part(a)), op.neg(imag_part(a)))
    return cast(op.neg(half.decode(a)), type_of(a)) if is_half(a) else op.neg(a)


def absolute(a: Number) -> Number:
    if kind(a) == "c":
        return elementary.hypot(real_part(a), imag_part(a))
    if kind(a) in ("b", "u"):
        return a
    return cast(op.absolute(half.decode(a)), type_of(a)) if is_half(a) else op.absolute(a)


def left_shift(a: Number, b: Number) -> Number:
    """A count that is negative, or the width or more, shifts every bit out."""
    return op.select(op.below(b, 8 * itemsize(a)), op.shift_left(a, b), 0)


def right_shift(a: Number, b: Number) -> Number:
    is_short = op.below(b, 8 * itemsize(a))
    if kind(a) == "u":
        return op.select(is_short, op.shift_right(a, b), 0)
    return op.shift_right(a, op.select(is_short, b, 8 * itemsize(a) - 1))


def equal(a: Number, b: Number) -> Number:
    if kind(a) == "c":
        same_real = op.equal(real_part(a), real_part(b))
        return op.bit_and(same_real, op.equal(imag_part(a), imag_part(b)))
    return op.equal(half.decode(a), half.decode(b)) if is_half(a) else op.equal(a, b)


def less(a: Number, b: Number) -> Number:
    """Complex numbers are ordered by their real parts, and then their imaginary parts."""
    if kind(a) == "c":
        return complexes.precedes(a, b, op.less(imag_part(a), imag_part(b)))
    if kind(a) == "b":
        return op.bit_and(op.invert(a), b)
    return op.less(half.decode(a), half.decode(b)) if is_half(a) else op.less(a, b)


def less_equal(a: Number, b: Number) -> Number:
    if kind(a) == "c":
        return complexes.precedes(a, b, op.less_equal(imag_part(a), imag_part(b)))
    if kind(a) == "b":
        return op.bit_or(op.invert(a), b)
    return op.less_equal(half.decode(a), half.decode(b)) if is_half(a) else op.less_equal(a, b)
