"""128-bit integers, for Python ints and steps on the way that `int64` does not hold.

A wide integer is its signed high word and its unsigned low word. Where a high word is known to be
zero, the optimizer leaves only the work on the low one.
"""

from typing import TypeAlias

from .. import intrinsics as op
from ..intrinsics import Number, Type, is_constant, kind, routine, unlikely, variable
from . import machine
from .errors import check_division, check_overflow, check_shift
from .kinds import FLOAT, INT, UNSIGNED, fits_int64, is_huge
from .squaring import repeat

Wide: TypeAlias = tuple[Number, Number]


def compute(name: str, a: Number, b: Number) -> Number:
    """The binary operator on any two integers, as a Python int."""
    return narrow(apply(name, of(a), of(b)), result_type(name, a, b))


def result_type(name: str, a: Number, b: Number) -> Type:
    """Signed where the result is sure, or likely, to be less than 2**63."""
    if name == "mod":
        is_signed = fits_int64(b)
    elif name == "and":
        is_signed = _is_short_mask(a) or _is_short_mask(b) or (fits_int64(a) and fits_int64(b))
    elif name in ("floordiv", "rshift"):
        shrinks = is_constant(b) and b != (1 if name == "floordiv" else 0)
        is_signed = fits_int64(a) or is_huge(a) or shrinks
    elif name == "sub":
        is_signed = fits_int64(a) or (is_constant(b) and b >= 2**63)
    else:
        is_signed = fits_int64(a) and (fits_int64(b) or name in ("lshift", "pow"))
    return INT if is_signed else UNSIGNED


def _is_short_mask(x: Number) -> bool:
    return is_constant(x) and bool(0 <= x < 2**63)


def of(x: Number) -> Wide:
    if is_constant(x):
        return variable(x >> 64), op.convert(x % 2**64, UNSIGNED)
    high = op.shift_right(op.convert(x, INT), 63) if kind(x) == "i" else variable(0)
    return high, op.convert(x, UNSIGNED)


def narrow(x: Wide, to: Type) -> Number:
    result = op.convert(x[1], to)
    check_overflow(op.not_equal(x[0], of(result)[0]))
    return result


def apply(name: str, a: Wide, b: Wide) -> Wide:
    if name == "add":
        low = op.add(a[1], b[1])
        return a[0] + b[0] + op.less(low, a[1]), low
    if name == "sub":
        return a[0] - b[0] - op.less(a[1], b[1]), op.sub(a[1], b[1])
    if name == "mul":
        return _multiply(a, b)
    if name in ("floordiv", "mod"):
        return _divide(a, b)[0 if name == "floordiv" else 1]
    if name == "lshift":
        return _left_shift(a, _count(b))
    if name == "rshift":
        return _right_shift(a, _count(b))
    if name == "pow":
        check_overflow(op.not_equal(b[0], 0))
        high, low = repeat(_multiply, of(1), a, b[1])
        return high, low
    if name == "and":
        return op.bit_and(a[0], b[0]), op.bit_and(a[1], b[1])
    if name == "or":
        return op.bit_or(a[0], b[0]), op.bit_or(a[1], b[1])
    return op.bit_xor(a[0], b[0]), op.bit_xor(a[1], b[1])


def true_divide(a: Wide, b: Wide) -> Number:
    return op.convert(routine("wide_ratio", a[0], a[1], b[0], b[1]), FLOAT)


def _multiply(a: Wide, b: Wide) -> Wide:
    # The bound is a little under 2**127, to cover the error of the estimates.
    check_overflow(op.less(1.7014118e38, op.absolute(op.mul(_estimate(a), _estimate(b)))))
    return _wrapping_product(a, b)


def _estimate(x: Wide) -> Number:
    low = op.convert(x[1], INT)
    high = op.add(op.convert(x[0], FLOAT), op.convert(op.less(low, 0), FLOAT))
    return op.add(op.mul(high, 1.8446744073709552e19), op.convert(low, FLOAT))


def _wrapping_product(a: Wide, b: Wide) -> Wide:
    cross = op.add(op.mul(a[0], op.convert(b[1], INT)), op.mul(b[0], op.convert(a[1], INT)))
    return op.add(cross, op.convert(op.mul_high(a[1], b[1]), INT)), op.mul(a[1], b[1])


def _divide(a: Wide, b: Wide) -> tuple[Wide, Wide]:
    if unlikely(op.bit_or(op.not_equal(op.bit_or(a[0], b[0]), 0), op.equal(b[1], 0))):
        if op.bit_and(op.equal(b[0], 0), op.equal(b[1], 0)):
            check_division(True)
            return b, b
        high = routine("wide_quotient", a[0], a[1], b[0], b[1], 64)
        low = routine("wide_quotient", a[0], a[1], b[0], b[1], 0)
        quotient = op.convert(high, INT), op.convert(low, UNSIGNED)
        return quotient, apply("sub", a, _wrapping_product(quotient, b))
    return of(op.div(a[1], b[1])), of(op.rem(a[1], b[1]))


def _count(x: Wide) -> Number:
    """A shift count, cut down to one that has the same effect."""
    check_shift(x[0])
    return op.select(op.equal(x[0], 0), op.minimum(x[1], 127), 127)


def _left_shift(a: Wide, count: Number) -> Wide:
    high = op.bit_or(machine.left_shift(op.convert(a[0], UNSIGNED), count), _spill(a[1], count))
    shifted = op.convert(high, INT), machine.left_shift(a[1], count)
    restored = _right_shift(shifted, count)
    check_overflow(op.bit_or(op.not_equal(restored[0], a[0]), op.not_equal(restored[1], a[1])))
    return shifted


def _spill(word: Number, count: Number) -> Number:
    """The high word of `word << count`."""
    short = machine.right_shift(word, op.sub(64, count))
    return op.bit_or(short, machine.left_shift(word, op.sub(count, 64)))


def _right_shift(a: Wide, count: Number) -> Wide:
    signed_count = op.convert(count, INT)
    from_high = machine.left_shift(op.convert(a[0], UNSIGNED), op.sub(64, count))
    short = op.bit_or(op.shift_right(a[1], count), from_high)
    long = op.convert(op.shift_right(a[0], signed_count), UNSIGNED)
    return machine.right_shift(a[0], signed_count), op.select(op.less(count, 64), short, long)
