"""The elementary functions, for `math`, `cmath` and NumPy to share.

Each takes `float32` or `float64` operands of one type, and gives that type. All but the gamma
functions are inline, within 2 ulp, and use no table, so that loops over them vectorize.
"""

from ..intrinsics import Number, convert, routine
from ..numbers.kinds import FLOAT
from .error_functions import erf, erfc
from .exponentials import cosh, exp, exp2, expm1, sinh, tanh
from .logarithms import arccosh, arcsinh, arctanh, log, log1p, log2, log10
from .powers import cbrt, hypot, power
from .trigonometry import arccos, arcsin, arctan, arctan2, cos, sin, tan

__all__ = [
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "cbrt",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "gamma",
    "hypot",
    "lgamma",
    "log",
    "log1p",
    "log2",
    "log10",
    "power",
    "sin",
    "sinh",
    "tan",
    "tanh",
]


def gamma(x: Number) -> Number:
    return convert(routine("gamma", convert(x, FLOAT)), x)


def lgamma(x: Number) -> Number:
    return convert(routine("lgamma", convert(x, FLOAT)), x)
