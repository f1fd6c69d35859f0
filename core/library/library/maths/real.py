"""The `math` module's functions of floats. They give NaN or infinity where CPython raises."""

from .. import intrinsics as op
from ..intrinsics import Number, Value, attribute, implements, is_number, kind, reject, routine
from ..numbers import floats
from ..numbers.conversions import index, integer
from ..numbers.kinds import FLOAT, INT, UINT64, is_integer
from ..numbers.machine import cast
from . import elementary
from .precision import exact_sum

# The words of an exact sum; see the routine `exact_add`.
_SUM_WORDS = 68


def real(x: Value) -> Number:
    """The argument as a Python float."""
    if op.defines(x, "__float__") or op.defines(x, "__index__"):
        return float(x)
    if not is_number(x) or kind(x) == "c":
        reject(f"a real number is needed, not {x}", help="use `cmath`, or NumPy's function")
    return cast(x, FLOAT)


@attribute("math.pi", "cmath.pi")
def pi() -> float:
    return 3.141592653589793


@attribute("math.tau", "cmath.tau")
def tau() -> float:
    return 6.283185307179586


@attribute("math.e", "cmath.e")
def e() -> float:
    return 2.718281828459045


@attribute("math.inf", "cmath.inf")
def inf() -> float:
    return 1e999


@attribute("math.nan", "cmath.nan")
def nan() -> Number:
    return op.reinterpret(0x7FF8 << 48, FLOAT)


@implements("math.isnan")
def isnan(x: Number) -> Number:
    return op.not_equal(real(x), real(x))


@implements("math.isinf")
def isinf(x: Number) -> Number:
    return op.equal(fabs(x), 1e999)


@implements("math.isfinite")
def isfinite(x: Number) -> Number:
    return op.less(fabs(x), 1e999)


@implements("math.isclose")
def isclose(a: Number, b: Number, *, rel_tol: Number = 1e-09, abs_tol: Number = 0.0) -> Number:
    return are_close(real(a), real(b), rel_tol, abs_tol)


def are_close(a: Number, b: Number, relative: Number, absolute: Number) -> Number:
    if relative < 0 or absolute < 0:
        raise ValueError("tolerances must be non-negative")
    size = max(abs(a), abs(b))
    return a == b or (size < 1e999 and abs(a - b) <= max(real(relative) * size, real(absolute)))


@implements("math.floor")
def floor(x: Number) -> Number:
    return integer(x if is_number(x) and is_integer(x) else op.floor(real(x)))


@implements("math.ceil")
def ceil(x: Number) -> Number:
    return integer(x if is_number(x) and is_integer(x) else op.ceil(real(x)))


@implements("math.trunc")
def trunc(x: Number) -> Number:
    return integer(x if is_number(x) and is_integer(x) else real(x))


@implements("math.fabs")
def fabs(x: Number) -> Number:
    return op.absolute(real(x))


@implements("math.copysign")
def copysign(x: Number, y: Number) -> Number:
    return op.copy_sign(real(x), real(y))


@implements("math.sqrt")
def sqrt(x: Number) -> Number:
    return op.sqrt(real(x))


@implements("math.fma")
def fma(x: Number, y: Number, z: Number) -> Number:
    return op.fma(real(x), real(y), real(z))


@implements("math.fmod")
def fmod(x: Number, y: Number) -> Number:
    return floats.fmod(real(x), real(y))


@implements("math.remainder")
def remainder(x: Number, y: Number) -> Number:
    return routine("remainder", real(x), real(y))


@implements("math.modf")
def modf(x: Number) -> tuple[Number, Number]:
    whole = op.trunc(real(x))
    return copysign(op.select(isinf(x), 0.0, op.sub(real(x), whole)), x), whole


@implements("math.frexp")
def frexp(x: Number) -> tuple[Number, Number]:
    is_tiny = op.less(fabs(x), 2.2250738585072014e-308)
    bits = op.reinterpret(op.mul(real(x), op.select(is_tiny, op.convert(2**64, FLOAT), 1.0)), INT)
    exponent = op.sub((bits >> 52) & 0x7FF, op.select(is_tiny, 1022 + 64, 1022))
    fraction = op.reinterpret(bits & ~(0x7FF << 52) | (1022 << 52), FLOAT)
    is_ordinary = isfinite(x) & (real(x) != 0)
    return op.select(is_ordinary, fraction, real(x)), op.select(is_ordinary, exponent, 0)


@implements("math.ldexp")
def ldexp(x: Number, i: Number) -> Number:
    return routine("ldexp", real(x), op.variable(index(i)))


@implements("math.nextafter")
def nextafter(x: Number, y: Number, *, steps: Value = None) -> Number:
    count = 1 if steps is None else index(steps)
    if count < 0:
        raise ValueError("steps must be a non-negative integer")
    start, end = _rank(real(x)), _rank(real(y))
    gap = op.convert(op.sub(op.maximum(start, end), op.minimum(start, end)), UINT64)
    place = op.add(start, op.select(start < end, count, -count))
    size = op.reinterpret(op.absolute(place), FLOAT)
    moved = op.select(gap < count, real(y), copysign(size, op.select(place == 0, start, place)))
    moved = op.select(count == 0, real(x), moved)
    return op.select(isnan(x) | isnan(y), op.add(real(x), real(y)), moved)


def _rank(x: Number) -> Number:
    """How many floats lie from zero to `x`, with its sign."""
    size = op.reinterpret(op.absolute(x), INT)
    return op.select(x < 0, op.neg(size), size)


@implements("math.ulp")
def ulp(x: Number) -> Number:
    binade = op.reinterpret(op.reinterpret(real(x), INT) & (0x7FF << 52), FLOAT)
    return op.select(isnan(x), real(x), max(op.mul(binade, 2.220446049250313e-16), 5e-324))


@implements("math.degrees")
def degrees(x: Number) -> Number:
    return op.mul(real(x), 57.29577951308232)


@implements("math.radians")
def radians(x: Number) -> Number:
    return op.mul(real(x), 0.017453292519943295)


@implements("math.hypot")
def hypot(*coordinates: Number) -> Number:
    if len(coordinates) == 2:
        return elementary.hypot(real(coordinates[0]), real(coordinates[1]))
    return _norm(tuple(real(x) for x in coordinates))


@implements("math.dist")
def dist(p: Value, q: Value) -> Number:
    if len(p) != len(q):
        raise ValueError("both points must have the same number of dimensions")
    if isinstance(p, tuple) and isinstance(q, tuple):
        return hypot(*(real(x) - real(y) for x, y in zip(p, q)))
    return _norm(zip(p, q))


def _norm(items: Value) -> Number:
    """The length of a vector, given its coordinates or pairs of them to subtract."""
    largest = 0.0
    for item in items:
        largest = max(largest, abs(_coordinate(item)))
    scale = 1.0 if 1e-140 < largest < 1e140 else 2.0**600 if largest < 1 else 2.0**-600
    total, lost = 0.0, 0.0
    for item in items:
        x = op.mul(_coordinate(item), scale)
        total, error = exact_sum(total, op.mul(x, x))
        lost = op.add(lost, error)
    return largest if largest == 1e999 else op.div(op.sqrt(op.add(total, lost)), scale)


def _coordinate(item: Value) -> Number:
    return real(item[0]) - real(item[1]) if isinstance(item, tuple) else item


@implements("math.fsum")
def fsum(iterable: Value) -> Number:
    words = op.allocate(UINT64, _SUM_WORDS, True)
    if op.address(words) == 0:
        raise MemoryError
    special = 0.0
    for x in iterable:
        if isfinite(x):
            routine("exact_add", words, _SUM_WORDS, real(x))
        else:
            special += real(x)
    return special if special != 0 else routine("exact_total", words, _SUM_WORDS)


@implements("math.prod")
def prod(iterable: Value, /, *, start: Value = 1) -> Value:
    for x in iterable:
        start = start * x
    return start


@implements("math.sumprod")
def sumprod(p: Value, q: Value) -> Value:
    total = 0
    for x, y in zip(p, q, strict=True):
        total = total + x * y
    return total


@implements("math.log")
def log(x: Number, base: Value = None) -> Number:
    natural = elementary.log(real(x))
    return natural if base is None else op.div(natural, elementary.log(real(base)))


@implements("math.pow")
def power(x: Number, y: Number) -> Number:
    return real(x) ** (y if op.is_constant(y) else real(y))


@implements("math.atan2")
def atan2(y: Number, x: Number) -> Number:
    return elementary.arctan2(real(y), real(x))


@implements("math.exp")
def exp(x: Number) -> Number:
    return elementary.exp(real(x))


@implements("math.exp2")
def exp2(x: Number) -> Number:
    return elementary.exp2(real(x))


@implements("math.expm1")
def expm1(x: Number) -> Number:
    return elementary.expm1(real(x))


@implements("math.log2")
def log2(x: Number) -> Number:
    return elementary.log2(real(x))


@implements("math.log10")
def log10(x: Number) -> Number:
    return elementary.log10(real(x))


@implements("math.log1p")
def log1p(x: Number) -> Number:
    return elementary.log1p(real(x))


@implements("math.sin")
def sin(x: Number) -> Number:
    return elementary.sin(real(x))


@implements("math.cos")
def cos(x: Number) -> Number:
    return elementary.cos(real(x))


@implements("math.tan")
def tan(x: Number) -> Number:
    return elementary.tan(real(x))


@implements("math.asin")
def asin(x: Number) -> Number:
    return elementary.arcsin(real(x))


@implements("math.acos")
def acos(x: Number) -> Number:
    return elementary.arccos(real(x))


@implements("math.atan")
def atan(x: Number) -> Number:
    return elementary.arctan(real(x))


@implements("math.sinh")
def sinh(x: Number) -> Number:
    return elementary.sinh(real(x))


@implements("math.cosh")
def cosh(x: Number) -> Number:
    return elementary.cosh(real(x))


@implements("math.tanh")
def tanh(x: Number) -> Number:
    return elementary.tanh(real(x))


@implements("math.asinh")
def asinh(x: Number) -> Number:
    return elementary.arcsinh(real(x))


@implements("math.acosh")
def acosh(x: Number) -> Number:
    return elementary.arccosh(real(x))


@implements("math.atanh")
def atanh(x: Number) -> Number:
    return elementary.arctanh(real(x))


@implements("math.cbrt")
def cbrt(x: Number) -> Number:
    return elementary.cbrt(real(x))


@implements("math.erf")
def erf(x: Number) -> Number:
    return elementary.erf(real(x))


@implements("math.erfc")
def erfc(x: Number) -> Number:
    return elementary.erfc(real(x))


@implements("math.gamma")
def gamma(x: Number) -> Number:
    return elementary.gamma(real(x))


@implements("math.lgamma")
def lgamma(x: Number) -> Number:
    return elementary.lgamma(real(x))
