"""What the ufuncs compute for one element, beyond `numbers.machine`. Operands share a dtype."""

import math
from collections.abc import Callable

from .. import intrinsics as op
from ..intrinsics import Number, Value, is_constant, is_python, itemsize, kind, type_of
from ..maths import complex_plane, elementary, real
from ..numbers import floats, machine
from ..numbers.kinds import FLOAT32, FLOAT64, INT32, is_half, is_integer, is_machine_float
from ..numbers.machine import cast
from .loops import BOOL

LOG_2 = 0.6931471805599453


def widened(on_real: Callable[..., Number], on_complex: Value = None) -> Callable[..., Number]:
    """Extends a function of `float32` and `float64` to `float16`, and to complex numbers."""

    def kernel(x: Number, *others: Number) -> Number:
        if kind(x) == "c":
            return cast(on_complex(cast(x, complex)), x)
        if is_half(x):
            return cast(on_real(single(x), *tuple(single(y) for y in others)), x)
        return cast(on_real(x, *others), x)

    return kernel


def single(x: Number) -> Number:
    return cast(x, FLOAT32) if is_half(x) else x


def pick(condition: Number, if_true: Number, if_false: Number) -> Number:
    """`select`, for any element type."""
    if not op.is_number(if_true):
        return if_true if condition else if_false
    if kind(if_true) == "c":
        real_part = op.select(condition, if_true.real, if_false.real)
        return op.make_complex(real_part, op.select(condition, if_true.imag, if_false.imag))
    if is_half(if_true):
        return cast(op.select(condition, single(if_true), single(if_false)), if_true)
    return op.select(condition, if_true, if_false)


# Tests.


def equal(a: Number, b: Number) -> Number:
    return cast(machine.equal(a, b) if type_of(a) == type_of(b) else a == b, BOOL)


def less(a: Number, b: Number) -> Number:
    return cast(machine.less(a, b) if type_of(a) == type_of(b) else a < b, BOOL)


def less_equal(a: Number, b: Number) -> Number:
    return cast(machine.less_equal(a, b) if type_of(a) == type_of(b) else a <= b, BOOL)


def isnan(x: Number) -> Number:
    return cast(False, BOOL) if is_integer(x) else op.invert(machine.equal(x, x))


def isinf(x: Number) -> Number:
    if kind(x) == "c":
        return op.bit_or(isinf(x.real), isinf(x.imag))
    return cast(False, BOOL) if is_integer(x) else op.equal(op.absolute(single(x)), math.inf)


def isfinite(x: Number) -> Number:
    if kind(x) == "c":
        return op.bit_and(isfinite(x.real), isfinite(x.imag))
    return cast(True, BOOL) if is_integer(x) else op.less(op.absolute(single(x)), math.inf)


def signbit(x: Number) -> Number:
    return op.less(op.reinterpret(single(x), op.number_type("i", itemsize(single(x)))), 0)


# Order.


def maximum(a: Number, b: Number) -> Number:
    if kind(a) in ("i", "u"):
        return op.maximum(a, b)
    return pick(op.bit_or(machine.less(b, a), isnan(a)), a, b)


def minimum(a: Number, b: Number) -> Number:
    if kind(a) in ("i", "u"):
        return op.minimum(a, b)
    return pick(op.bit_or(machine.less(a, b), isnan(a)), a, b)


def fmax(a: Number, b: Number) -> Number:
    if is_integer(a):
        return maximum(a, b)
    return pick(op.bit_or(machine.less_equal(b, a), isnan(b)), a, b)


def fmin(a: Number, b: Number) -> Number:
    if is_integer(a):
        return minimum(a, b)
    return pick(op.bit_or(machine.less_equal(a, b), isnan(b)), a, b)


def sign(x: Number) -> Number:
    if kind(x) == "c":
        return complex_sign(x)
    zero = cast(0, x)
    step = machine.subtract(cast(machine.less(zero, x), x), cast(machine.less(x, zero), x))
    return pick(isnan(x), x, step)


def complex_sign(z: Number) -> Number:
    x, y, size = z.real, z.imag, machine.absolute(z)
    if op.equal(size, 0):
        return cast(0, z)
    if op.not_equal(size, math.inf):
        return op.make_complex(op.div(x, size), op.div(y, size))
    if isinf(x) and isinf(y):
        return cast(complex(math.nan, math.nan), z)
    zero = cast(0, x)
    return op.make_complex(sign(x), zero) if isinf(x) else op.make_complex(zero, sign(y))


def heaviside(x: Number, at_zero: Number) -> Number:
    return op.select(op.equal(x, 0), at_zero, op.select(isnan(x), x, cast(op.less(0, x), x)))


# Arithmetic.


def power(x: Number, y: Number) -> Number:
    if kind(x) == "i" and y < 0:
        raise ValueError("Integers to negative integer powers are not allowed.")
    if is_constant(y) or not is_python(y):
        return machine.power(x, y)
    # NumPy has these shortcuts too. A literal exponent decides them at compile time.
    exponent = cast(y, x)
    if is_machine_float(x):
        if op.equal(exponent, 2):
            return op.mul(x, x)
        if op.equal(exponent, 0.5):
            return op.sqrt(x)
    return machine.power(x, exponent)


def reciprocal(x: Number) -> Number:
    return cast(machine.true_divide(cast(1, x), x), x)


def conjugate(x: Number) -> Number:
    return op.make_complex(x.real, op.neg(x.imag)) if kind(x) == "c" else x


def fmod(a: Number, b: Number) -> Number:
    if kind(a) == "f":
        return widened(floats.fmod)(a, b)
    # Dividing by 1 instead of 0 or -1 leaves the same 0, and cannot trap.
    is_unsafe = op.equal(b, 0) if kind(a) == "u" else op.below(op.add(b, 1), 2)
    return op.rem(a, op.select(is_unsafe, 1, b))


def divide_with_remainder(a: Number, b: Number) -> tuple[Number, Number]:
    return machine.floor_divide(a, b), machine.remainder(a, b)


def magnitude(x: Number) -> Number:
    return op.convert(machine.absolute(x), op.number_type("u", itemsize(x)))


def gcd(a: Number, b: Number) -> Number:
    x, y = magnitude(a), magnitude(b)
    while op.not_equal(y, 0):
        x, y = y, op.rem(x, y)
    return op.convert(x, a)


def lcm(a: Number, b: Number) -> Number:
    x, y = magnitude(a), magnitude(b)
    return op.convert(op.mul(op.div(x, op.maximum(gcd(x, y), 1)), y), a)


def bitwise_count(x: Number) -> Number:
    return op.convert(op.count_ones(magnitude(x)), op.number_type("u", 1))


def whole(rounding: Callable[[Number], Number]) -> Callable[[Number], Number]:
    return lambda x: x if is_integer(x) else widened(rounding)(x)


def complex_rint(z: complex) -> complex:
    return complex(op.round_even(z.real), op.round_even(z.imag))


# Logarithms.


def log_add_exp(a: Number, b: Number) -> Number:
    gap = op.neg(op.absolute(op.sub(a, b)))
    rise = op.select(op.equal(a, b), cast(LOG_2, a), elementary.log1p(elementary.exp(gap)))
    return op.add(maximum(a, b), rise)


def log_add_exp2(a: Number, b: Number) -> Number:
    gap = op.neg(op.absolute(op.sub(a, b)))
    rise = op.div(elementary.log1p(elementary.exp2(gap)), LOG_2)
    return op.add(maximum(a, b), op.select(op.equal(a, b), 1, rise))


def complex_exp2(z: complex) -> Number:
    return complex_plane.exp(complex(z.real * LOG_2, z.imag * LOG_2))


def complex_log2(z: complex) -> complex:
    natural = complex_plane.log(z)
    return complex(natural.real / LOG_2, natural.imag / LOG_2)


def complex_expm1(z: complex) -> complex:
    half_sine = math.sin(z.imag / 2)
    real_part = math.expm1(z.real) * math.cos(z.imag) - 2 * half_sine * half_sine
    return complex(real_part, math.exp(z.real) * math.sin(z.imag))


def complex_log1p(z: complex) -> Number:
    return complex_plane.log(complex(z.real + 1, z.imag))


# The parts of a float.


def frexp(x: Number) -> tuple[Number, Number]:
    fraction, exponent = real.frexp(cast(x, FLOAT64))
    return cast(fraction, x), cast(exponent, INT32)


def modf(x: Number) -> tuple[Number, Number]:
    fraction, integral = real.modf(cast(x, FLOAT64))
    return cast(fraction, x), cast(integral, x)


def ldexp(x: Number, exponent: Number) -> Number:
    return cast(real.ldexp(cast(x, FLOAT64), exponent), x)


def nextafter(x: Number, toward: Number) -> Number:
    bits = op.number_type("u", itemsize(x))
    here, there = single(x), single(toward)
    grows = op.equal(op.less(here, there), op.less(0, here))
    stepped = op.add(op.reinterpret(x, bits), op.select(grows, cast(1, bits), cast(-1, bits)))
    least = single(op.reinterpret(cast(1, bits), x))
    moved = single(op.reinterpret(stepped, x))
    moved = op.select(op.equal(here, 0), op.copy_sign(least, there), moved)
    moved = op.select(op.equal(here, there), here if is_half(x) else there, moved)
    return cast(op.select(op.bit_or(isnan(x), isnan(toward)), op.add(here, there), moved), x)


def spacing(x: Number) -> Number:
    # NumPy measures a `float16` upward, and other floats away from zero.
    is_down = False if is_half(x) else op.less(x, 0)
    away = cast(-math.inf if is_down else math.inf, x)
    return pick(isinf(x), cast(math.nan, x), machine.subtract(nextafter(x, away), x))


def to_degrees(x: Number) -> Number:
    return op.mul(x, op.div(180, cast(math.pi, x)))


def to_radians(x: Number) -> Number:
    return op.mul(x, op.div(cast(math.pi, x), 180))
