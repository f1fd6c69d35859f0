"""NumPy's ufuncs, each a constant: a rule for its types, a kernel, and perhaps an identity."""

import math
from collections.abc import Callable

from .. import intrinsics as op
from ..intrinsics import Value, attribute
from ..maths import complex_plane, elementary
from ..numbers import machine
from . import kernels, loops
from .kernels import widened
from .ufunc import Ufunc


def unary(name: str, loop: Callable[..., Value], kernel: Callable[..., Value]) -> Ufunc:
    return Ufunc(name, 1, 1, loop, kernel, None)


def binary(name: str, loop: Callable[..., Value], kernel: Value, identity: Value = None) -> Ufunc:
    return Ufunc(name, 2, 1, loop, kernel, identity)


# Arithmetic.


@attribute("numpy.add")
def add() -> Ufunc:
    return binary("add", loops.any_type, machine.add, 0)


@attribute("numpy.subtract")
def subtract() -> Ufunc:
    return binary("subtract", loops.no_bools, machine.subtract)


@attribute("numpy.multiply")
def multiply() -> Ufunc:
    return binary("multiply", loops.any_type, machine.multiply, 1)


@attribute("numpy.divide", "numpy.true_divide")
def divide() -> Ufunc:
    return binary("divide", loops.quotient, machine.true_divide)


@attribute("numpy.floor_divide")
def floor_divide() -> Ufunc:
    return binary("floor_divide", loops.real_arithmetic, machine.floor_divide)


@attribute("numpy.remainder", "numpy.mod")
def remainder() -> Ufunc:
    return binary("remainder", loops.real_arithmetic, machine.remainder)


@attribute("numpy.fmod")
def fmod() -> Ufunc:
    return binary("fmod", loops.real_arithmetic, kernels.fmod)


@attribute("numpy.divmod")
def divmod_() -> Ufunc:
    return Ufunc("divmod", 2, 2, loops.real_arithmetic, kernels.divide_with_remainder, None)


@attribute("numpy.power", "numpy.pow")
def power() -> Ufunc:
    return binary("power", loops.power, kernels.power)


@attribute("numpy.float_power")
def float_power() -> Ufunc:
    return binary("float_power", loops.wide_power, machine.power)


@attribute("numpy.negative")
def negative() -> Ufunc:
    return unary("negative", loops.no_bools, machine.negative)


@attribute("numpy.positive")
def positive() -> Ufunc:
    return unary("positive", loops.no_bools, lambda x: x)


@attribute("numpy.absolute", "numpy.abs")
def absolute() -> Ufunc:
    return unary("absolute", loops.any_type, machine.absolute)


@attribute("numpy.fabs")
def fabs() -> Ufunc:
    return unary("fabs", loops.floats, machine.absolute)


@attribute("numpy.sign")
def sign() -> Ufunc:
    return unary("sign", loops.no_bools, kernels.sign)


@attribute("numpy.square")
def square() -> Ufunc:
    return unary("square", loops.arithmetic, lambda x: machine.multiply(x, x))


@attribute("numpy.reciprocal")
def reciprocal() -> Ufunc:
    return unary("reciprocal", loops.arithmetic, kernels.reciprocal)


@attribute("numpy.conjugate", "numpy.conj")
def conjugate() -> Ufunc:
    return unary("conjugate", loops.arithmetic, kernels.conjugate)


@attribute("numpy.gcd")
def gcd() -> Ufunc:
    return binary("gcd", loops.whole_numbers, kernels.gcd, 0)


@attribute("numpy.lcm")
def lcm() -> Ufunc:
    return binary("lcm", loops.whole_numbers, kernels.lcm)


@attribute("numpy.heaviside")
def heaviside() -> Ufunc:
    return binary("heaviside", loops.floats, widened(kernels.heaviside))


# Comparisons and logic.


@attribute("numpy.equal")
def equal() -> Ufunc:
    return binary("equal", loops.comparison, kernels.equal)


@attribute("numpy.not_equal")
def not_equal() -> Ufunc:
    return binary("not_equal", loops.comparison, lambda a, b: op.invert(kernels.equal(a, b)))


@attribute("numpy.less")
def less() -> Ufunc:
    return binary("less", loops.comparison, kernels.less)


@attribute("numpy.less_equal")
def less_equal() -> Ufunc:
    return binary("less_equal", loops.comparison, kernels.less_equal)


@attribute("numpy.greater")
def greater() -> Ufunc:
    return binary("greater", loops.comparison, lambda a, b: kernels.less(b, a))


@attribute("numpy.greater_equal")
def greater_equal() -> Ufunc:
    return binary("greater_equal", loops.comparison, lambda a, b: kernels.less_equal(b, a))


@attribute("numpy.maximum")
def maximum() -> Ufunc:
    return binary("maximum", loops.any_type, kernels.maximum)


@attribute("numpy.minimum")
def minimum() -> Ufunc:
    return binary("minimum", loops.any_type, kernels.minimum)


@attribute("numpy.fmax")
def fmax() -> Ufunc:
    return binary("fmax", loops.any_type, kernels.fmax)


@attribute("numpy.fmin")
def fmin() -> Ufunc:
    return binary("fmin", loops.any_type, kernels.fmin)


@attribute("numpy.logical_and")
def logical_and() -> Ufunc:
    return binary("logical_and", loops.logical, machine.multiply, True)


@attribute("numpy.logical_or")
def logical_or() -> Ufunc:
    return binary("logical_or", loops.logical, machine.add, False)


@attribute("numpy.logical_xor")
def logical_xor() -> Ufunc:
    return binary("logical_xor", loops.logical, machine.subtract, False)


@attribute("numpy.logical_not")
def logical_not() -> Ufunc:
    return unary("logical_not", loops.logical, lambda x: op.invert(x))


# Bits.


@attribute("numpy.bitwise_and")
def bitwise_and() -> Ufunc:
    return binary("bitwise_and", loops.bits, lambda a, b: op.bit_and(a, b), -1)


@attribute("numpy.bitwise_or")
def bitwise_or() -> Ufunc:
    return binary("bitwise_or", loops.bits, lambda a, b: op.bit_or(a, b), 0)


@attribute("numpy.bitwise_xor")
def bitwise_xor() -> Ufunc:
    return binary("bitwise_xor", loops.bits, lambda a, b: op.bit_xor(a, b), 0)


@attribute("numpy.invert", "numpy.bitwise_not", "numpy.bitwise_invert")
def invert() -> Ufunc:
    return unary("invert", loops.bits, lambda x: op.invert(x))


@attribute("numpy.left_shift", "numpy.bitwise_left_shift")
def left_shift() -> Ufunc:
    return binary("left_shift", loops.integers, machine.left_shift)


@attribute("numpy.right_shift", "numpy.bitwise_right_shift")
def right_shift() -> Ufunc:
    return binary("right_shift", loops.integers, machine.right_shift)


@attribute("numpy.bitwise_count")
def bitwise_count() -> Ufunc:
    return unary("bitwise_count", loops.integers, kernels.bitwise_count)


# Floats.


@attribute("numpy.isnan")
def isnan() -> Ufunc:
    return unary("isnan", loops.any_type, kernels.isnan)


@attribute("numpy.isinf")
def isinf() -> Ufunc:
    return unary("isinf", loops.any_type, kernels.isinf)


@attribute("numpy.isfinite")
def isfinite() -> Ufunc:
    return unary("isfinite", loops.any_type, kernels.isfinite)


@attribute("numpy.signbit")
def signbit() -> Ufunc:
    return unary("signbit", loops.floats, kernels.signbit)


@attribute("numpy.floor")
def floor() -> Ufunc:
    return unary("floor", loops.reals, kernels.whole(op.floor))


@attribute("numpy.ceil")
def ceil() -> Ufunc:
    return unary("ceil", loops.reals, kernels.whole(op.ceil))


@attribute("numpy.trunc")
def trunc() -> Ufunc:
    return unary("trunc", loops.reals, kernels.whole(op.trunc))


@attribute("numpy.rint")
def rint() -> Ufunc:
    return unary("rint", loops.inexact, widened(op.round_even, kernels.complex_rint))


@attribute("numpy.copysign")
def copysign() -> Ufunc:
    return binary("copysign", loops.floats, widened(op.copy_sign))


@attribute("numpy.nextafter")
def nextafter() -> Ufunc:
    return binary("nextafter", loops.floats, kernels.nextafter)


@attribute("numpy.spacing")
def spacing() -> Ufunc:
    return unary("spacing", loops.floats, kernels.spacing)


@attribute("numpy.ldexp")
def ldexp() -> Ufunc:
    return binary("ldexp", loops.scaling, kernels.ldexp)


@attribute("numpy.frexp")
def frexp() -> Ufunc:
    return Ufunc("frexp", 1, 2, loops.floats, kernels.frexp, None)


@attribute("numpy.modf")
def modf() -> Ufunc:
    return Ufunc("modf", 1, 2, loops.floats, kernels.modf, None)


# Elementary functions.


@attribute("numpy.sqrt")
def sqrt() -> Ufunc:
    return unary("sqrt", loops.inexact, widened(op.sqrt, complex_plane.sqrt))


@attribute("numpy.cbrt")
def cbrt() -> Ufunc:
    return unary("cbrt", loops.floats, widened(elementary.cbrt))


@attribute("numpy.exp")
def exp() -> Ufunc:
    return unary("exp", loops.inexact, widened(elementary.exp, complex_plane.exp))


@attribute("numpy.log")
def log() -> Ufunc:
    return unary("log", loops.inexact, widened(elementary.log, complex_plane.log))


@attribute("numpy.log10")
def log10() -> Ufunc:
    return unary("log10", loops.inexact, widened(elementary.log10, complex_plane.log10))


@attribute("numpy.sin")
def sin() -> Ufunc:
    return unary("sin", loops.inexact, widened(elementary.sin, complex_plane.sin))


@attribute("numpy.cos")
def cos() -> Ufunc:
    return unary("cos", loops.inexact, widened(elementary.cos, complex_plane.cos))


@attribute("numpy.tan")
def tan() -> Ufunc:
    return unary("tan", loops.inexact, widened(elementary.tan, complex_plane.tan))


@attribute("numpy.sinh")
def sinh() -> Ufunc:
    return unary("sinh", loops.inexact, widened(elementary.sinh, complex_plane.sinh))


@attribute("numpy.cosh")
def cosh() -> Ufunc:
    return unary("cosh", loops.inexact, widened(elementary.cosh, complex_plane.cosh))


@attribute("numpy.tanh")
def tanh() -> Ufunc:
    return unary("tanh", loops.inexact, widened(elementary.tanh, complex_plane.tanh))


@attribute("numpy.exp2")
def exp2() -> Ufunc:
    return unary("exp2", loops.inexact, widened(elementary.exp2, kernels.complex_exp2))


@attribute("numpy.expm1")
def expm1() -> Ufunc:
    return unary("expm1", loops.inexact, widened(elementary.expm1, kernels.complex_expm1))


@attribute("numpy.log2")
def log2() -> Ufunc:
    return unary("log2", loops.inexact, widened(elementary.log2, kernels.complex_log2))


@attribute("numpy.log1p")
def log1p() -> Ufunc:
    return unary("log1p", loops.inexact, widened(elementary.log1p, kernels.complex_log1p))


@attribute("numpy.arcsin", "numpy.asin")
def arcsin() -> Ufunc:
    return unary("arcsin", loops.inexact, widened(elementary.arcsin, complex_plane.asin))


@attribute("numpy.arccos", "numpy.acos")
def arccos() -> Ufunc:
    return unary("arccos", loops.inexact, widened(elementary.arccos, complex_plane.acos))


@attribute("numpy.arctan", "numpy.atan")
def arctan() -> Ufunc:
    return unary("arctan", loops.inexact, widened(elementary.arctan, complex_plane.atan))


@attribute("numpy.arcsinh", "numpy.asinh")
def arcsinh() -> Ufunc:
    return unary("arcsinh", loops.inexact, widened(elementary.arcsinh, complex_plane.asinh))


@attribute("numpy.arccosh", "numpy.acosh")
def arccosh() -> Ufunc:
    return unary("arccosh", loops.inexact, widened(elementary.arccosh, complex_plane.acosh))


@attribute("numpy.arctanh", "numpy.atanh")
def arctanh() -> Ufunc:
    return unary("arctanh", loops.inexact, widened(elementary.arctanh, complex_plane.atanh))


@attribute("numpy.arctan2", "numpy.atan2")
def arctan2() -> Ufunc:
    return binary("arctan2", loops.floats, widened(elementary.arctan2))


@attribute("numpy.hypot")
def hypot() -> Ufunc:
    return binary("hypot", loops.floats, widened(elementary.hypot), 0)


@attribute("numpy.logaddexp")
def logaddexp() -> Ufunc:
    return binary("logaddexp", loops.floats, widened(kernels.log_add_exp), -math.inf)


@attribute("numpy.logaddexp2")
def logaddexp2() -> Ufunc:
    return binary("logaddexp2", loops.floats, widened(kernels.log_add_exp2), -math.inf)


@attribute("numpy.degrees", "numpy.rad2deg")
def degrees() -> Ufunc:
    return unary("degrees", loops.floats, widened(kernels.to_degrees))


@attribute("numpy.radians", "numpy.deg2rad")
def radians() -> Ufunc:
    return unary("radians", loops.floats, widened(kernels.to_radians))
