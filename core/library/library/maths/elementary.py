"""Elementary functions. Each takes `float32` or `float64` operands of one type, and gives that."""

from ..intrinsics import Number, convert, routine
from ..numbers.kinds import FLOAT64


def exp(x: Number) -> Number:
    return convert(routine("exp", convert(x, FLOAT64)), x)


def exp2(x: Number) -> Number:
    return convert(routine("exp2", convert(x, FLOAT64)), x)


def expm1(x: Number) -> Number:
    return convert(routine("expm1", convert(x, FLOAT64)), x)


def log(x: Number) -> Number:
    return convert(routine("log", convert(x, FLOAT64)), x)


def log2(x: Number) -> Number:
    return convert(routine("log2", convert(x, FLOAT64)), x)


def log10(x: Number) -> Number:
    return convert(routine("log10", convert(x, FLOAT64)), x)


def log1p(x: Number) -> Number:
    return convert(routine("log1p", convert(x, FLOAT64)), x)


def sin(x: Number) -> Number:
    return convert(routine("sin", convert(x, FLOAT64)), x)


def cos(x: Number) -> Number:
    return convert(routine("cos", convert(x, FLOAT64)), x)


def tan(x: Number) -> Number:
    return convert(routine("tan", convert(x, FLOAT64)), x)


def arcsin(x: Number) -> Number:
    return convert(routine("arcsin", convert(x, FLOAT64)), x)


def arccos(x: Number) -> Number:
    return convert(routine("arccos", convert(x, FLOAT64)), x)


def arctan(x: Number) -> Number:
    return convert(routine("arctan", convert(x, FLOAT64)), x)


def sinh(x: Number) -> Number:
    return convert(routine("sinh", convert(x, FLOAT64)), x)


def cosh(x: Number) -> Number:
    return convert(routine("cosh", convert(x, FLOAT64)), x)


def tanh(x: Number) -> Number:
    return convert(routine("tanh", convert(x, FLOAT64)), x)


def arcsinh(x: Number) -> Number:
    return convert(routine("arcsinh", convert(x, FLOAT64)), x)


def arccosh(x: Number) -> Number:
    return convert(routine("arccosh", convert(x, FLOAT64)), x)


def arctanh(x: Number) -> Number:
    return convert(routine("arctanh", convert(x, FLOAT64)), x)


def cbrt(x: Number) -> Number:
    return convert(routine("cbrt", convert(x, FLOAT64)), x)


def erf(x: Number) -> Number:
    return convert(routine("erf", convert(x, FLOAT64)), x)


def erfc(x: Number) -> Number:
    return convert(routine("erfc", convert(x, FLOAT64)), x)


def gamma(x: Number) -> Number:
    return convert(routine("gamma", convert(x, FLOAT64)), x)


def lgamma(x: Number) -> Number:
    return convert(routine("lgamma", convert(x, FLOAT64)), x)


def power(x: Number, y: Number) -> Number:
    return convert(routine("power", convert(x, FLOAT64), convert(y, FLOAT64)), x)


def arctan2(x: Number, y: Number) -> Number:
    return convert(routine("arctan2", convert(x, FLOAT64), convert(y, FLOAT64)), x)


def hypot(x: Number, y: Number) -> Number:
    return convert(routine("hypot", convert(x, FLOAT64), convert(y, FLOAT64)), x)
