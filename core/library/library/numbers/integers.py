"""Checked arithmetic on Python ints within `int64`. The right operand may be a constant."""

from .. import intrinsics as op
from ..intrinsics import Number, is_constant, option, unlikely, variable
from . import machine, wide
from .errors import check_division, check_overflow, check_shift
from .kinds import FLOAT, INT
from .squaring import repeat


def add(a: Number, b: Number) -> Number:
    if not option("check_overflow"):
        return op.add(a, b)
    check_overflow(op.add_overflows(a, b))
    return op.add_exact(a, b)


def subtract(a: Number, b: Number) -> Number:
    if not option("check_overflow"):
        return op.sub(a, b)
    check_overflow(op.sub_overflows(a, b))
    return op.sub_exact(a, b)


def multiply(a: Number, b: Number) -> Number:
    if not option("check_overflow"):
        return op.mul(a, b)
    check_overflow(op.mul_overflows(a, b))
    return op.mul_exact(a, b)


def true_divide(a: Number, b: Number) -> Number:
    """Rounded once, as Python's is, even where a float cannot hold an operand."""
    if not (is_constant(b) and b > 0 and b & (b - 1) == 0):
        if unlikely(op.bit_or(_is_long(a), _is_long(b))):
            return wide.true_divide(wide.of(a), wide.of(b))
    return op.div(op.convert(a, FLOAT), op.convert(b, FLOAT))


def _is_long(x: Number) -> Number:
    return op.bit_or(op.less(variable(x), -(2**53)), op.less(2**53, variable(x)))


def floor_divide(a: Number, b: Number) -> Number:
    if not (is_constant(b) and b > 0) and unlikely(op.less_equal(variable(b), 0)):
        check_division(op.equal(variable(b), 0))
        check_overflow(op.bit_and(op.equal(a, -(2**63)), op.equal(variable(b), -1)))
    return machine.floor_divide(a, b)


def left_shift(a: Number, b: Number) -> Number:
    if is_constant(b) and 0 <= b < 63:
        return multiply(a, 1 << b)
    b = variable(b)
    check_shift(b)
    check_overflow(op.bit_and(shift_overflows(a, b), op.not_equal(a, 0)))
    return machine.left_shift(a, b)


def shift_overflows(a: Number, b: Number) -> Number:
    """Also true of any count outside 0 to 63."""
    is_lossy = op.not_equal(op.shift_right(op.shift_left(a, b), b), a)
    return op.bit_or(op.invert(op.below(b, 64)), is_lossy)


def power(a: Number, b: Number) -> Number:
    """`b` is not negative."""
    return repeat(multiply, op.convert(1, INT), a, b)
