"""The `cmath` module, with the special values of C99 where CPython raises.

The inverse functions use the formulas of Kahan's "Branch Cuts for Complex Elementary Functions".
"""

import math

from .. import intrinsics as op
from ..intrinsics import Number, Value, attribute, implements, is_number, outlined, reject
from ..numbers import machine
from ..numbers.kinds import COMPLEX
from .real import are_close, real

_LN2 = 0.6931471805599453
# Beside a part this large, 1 is lost, and squares are near to overflowing.
_LARGE = 1e150
# Past this, `exp` overflows although its product with a sine may not.
_LONGEST_EXP = 709.0


def _parts(z: Value) -> tuple[float, float]:
    if not is_number(z):
        reject(f"a number is needed, not {z}", help="use NumPy's function for an array")
    z = machine.cast(z, COMPLEX)
    return z.real, z.imag


@attribute("cmath.infj")
def infj() -> complex:
    return complex(0.0, math.inf)


@attribute("cmath.nanj")
def nanj() -> complex:
    return complex(0.0, math.nan)


@implements("cmath.isnan")
def isnan(z: Number) -> bool:
    x, y = _parts(z)
    return math.isnan(x) | math.isnan(y)


@implements("cmath.isinf")
def isinf(z: Number) -> bool:
    x, y = _parts(z)
    return math.isinf(x) | math.isinf(y)


@implements("cmath.isfinite")
def isfinite(z: Number) -> bool:
    x, y = _parts(z)
    return math.isfinite(x) & math.isfinite(y)


@implements("cmath.isclose")
def isclose(a: Number, b: Number, *, rel_tol: Number = 1e-09, abs_tol: Number = 0.0) -> Number:
    return are_close(complex(*_parts(a)), complex(*_parts(b)), rel_tol, abs_tol)


@implements("cmath.phase")
def phase(z: Number) -> float:
    x, y = _parts(z)
    return math.atan2(y, x)


@implements("cmath.polar")
def polar(z: Number) -> tuple[float, float]:
    return math.hypot(*_parts(z)), phase(z)


@implements("cmath.rect")
def rect(r: Number, phi: Number) -> complex:
    radius, angle = real(r), real(phi)
    if op.unlikely(not math.isfinite(op.mul(radius, angle))):
        if angle == 0:
            return complex(radius, angle * math.copysign(1.0, radius))
        if not math.isfinite(angle) and (radius == 0 or math.isinf(radius)):
            return complex(abs(radius), 0.0 if radius == 0 else math.nan)
    return complex(radius * math.cos(angle), radius * math.sin(angle))


@implements("cmath.exp")
def exp(z: Number) -> complex:
    x, y = _parts(z)
    is_large = _LONGEST_EXP < x < math.inf
    size = math.exp(0.5 * min(x, 1419.0) if is_large else x)
    w = rect(size, y)
    if op.unlikely(is_large):
        return complex(w.real * size, w.imag * size)
    return w if math.isfinite(y) or math.isinf(x) else complex(math.nan, math.nan)


@implements("cmath.log")
@outlined
def log(z: Number, base: Value = None) -> Number:
    if base is not None:
        return machine.true_divide(log(z), log(base))
    return complex(_log_size(*_parts(z)), phase(z))


@implements("cmath.log10")
def log10(z: Number) -> complex:
    w = log(z)
    return complex(op.div(w.real, 2.302585092994046), op.div(w.imag, 2.302585092994046))


@outlined
def _log_size(x: float, y: float) -> float:
    size = math.hypot(x, y)
    if 0.75 < size < 1.5:
        large, small = max(abs(x), abs(y)), min(abs(x), abs(y))
        return 0.5 * math.log1p((large - 1) * (large + 1) + small * small)
    twos = 0 if 1e-300 < size < 1e300 else 60 if size < 1 else -60
    return math.log(math.hypot(math.ldexp(x, twos), math.ldexp(y, twos))) - twos * _LN2


@implements("cmath.sqrt")
def sqrt(z: Number) -> complex:
    return _sqrt(*_parts(z))


@outlined
def _sqrt(x: float, y: float) -> complex:
    if math.isinf(y) or (x == 0 and y == 0):
        return complex(abs(y), y)
    size = max(abs(x), abs(y))
    scale = 0.5 if size > 1e300 else 1.0 if size > 1e-300 else 18014398509481984.0  # 2**54
    p, q = op.mul(abs(x), scale * scale), op.mul(y, scale * scale)
    large = op.div(math.sqrt(0.5 * (p + math.hypot(p, q))), scale)
    large = math.inf if math.isinf(x) else large
    small = op.div(abs(y), 2 * large)
    return (
        complex(large, math.copysign(small, y))
        if x >= 0
        else complex(small, math.copysign(large, y))
    )


@implements("cmath.sinh")
def sinh(z: Number) -> complex:
    x, y = _parts(z)
    return _hyperbolic(x, y, True)


@implements("cmath.cosh")
def cosh(z: Number) -> complex:
    x, y = _parts(z)
    return _hyperbolic(x, y, False)


@outlined
def _hyperbolic(x: float, y: float, is_sine: bool) -> complex:
    if abs(x) > _LONGEST_EXP:
        root = math.exp(0.5 * min(abs(x), 1419.0)) if math.isfinite(x) else math.inf
        even, odd = 0.5 * root, math.copysign(0.5 * root, x)
    else:
        root, even, odd = 1.0, math.cosh(x), math.sinh(x)
    p, q = (odd, even) if is_sine else (even, odd)
    if y == 0:
        return complex(op.mul(p, root), y * math.copysign(1.0, q))
    if not math.isfinite(y):
        first = abs(p) if p == 0 or math.isinf(x) else math.nan
        return complex(first, 0.0 if q == 0 else math.nan)
    return complex(op.mul(p * math.cos(y), root), op.mul(q * math.sin(y), root))


@implements("cmath.tanh")
@outlined
def tanh(z: Number) -> complex:
    x, y = _parts(z)
    if y == 0 or (math.isinf(x) and not math.isfinite(y)):
        return complex(math.tanh(x), y if y == 0 else 0.0)
    t = math.tan(y)
    secant_squared = 1 + t * t
    if abs(x) > 22 and math.isfinite(y):
        return complex(math.copysign(1.0, x), op.div(4 * t, secant_squared) * math.exp(-2 * abs(x)))
    s = math.sinh(x)
    divisor = 1 + secant_squared * s * s
    return complex(op.div(secant_squared * math.sqrt(1 + s * s) * s, divisor), op.div(t, divisor))


@implements("cmath.acos")
@outlined
def acos(z: Number) -> complex:
    x, y = _parts(z)
    if abs(x) > _LARGE or abs(y) > _LARGE:
        return complex(math.atan2(abs(y), x), -math.copysign(_log_size(x, y) + _LN2, y))
    if x == 0 and math.isnan(y):
        return complex(0.5 * math.pi, y)
    a, b = _sqrt(1 - x, -y), _sqrt(1 + x, y)
    return complex(2 * math.atan2(a.real, b.real), math.asinh(b.real * a.imag - b.imag * a.real))


@implements("cmath.acosh")
def acosh(z: Number) -> complex:
    y, w = _parts(z)[1], acos(z)
    return complex(abs(w.imag), y if math.isnan(y) else math.copysign(w.real, y))


@implements("cmath.asinh")
@outlined
def asinh(z: Number) -> complex:
    x, y = _parts(z)
    if abs(x) > _LARGE or abs(y) > _LARGE:
        return complex(math.copysign(_log_size(x, y) + _LN2, x), math.atan2(y, abs(x)))
    if y == 0:
        return complex(math.asinh(x), y)
    a, b = _sqrt(1 + y, -x), _sqrt(1 - y, x)
    first = math.asinh(a.real * b.imag - b.real * a.imag)
    return complex(first, math.atan2(y, a.real * b.real - a.imag * b.imag))


@implements("cmath.atanh")
@outlined
def atanh(z: Number) -> complex:
    signed, y = _parts(z)
    x = abs(signed)
    if x > _LARGE or abs(y) > _LARGE:
        size = math.hypot(0.5 * x, 0.5 * y)
        first = 0.0 if math.isinf(size) else op.div(op.div(0.25 * x, size), size)
        second = math.nan if math.isnan(size) or math.isnan(y) else math.copysign(0.5 * math.pi, y)
    elif x == 1 and abs(y) < 1e-150:
        first = 0.5 * (_LN2 - math.log(abs(y)))
        second = y if y == 0 else math.copysign(0.25 * math.pi, y)
    else:
        first = x if x == 0 else 0.25 * math.log1p(op.div(4 * x, (1 - x) ** 2 + y * y))
        second = 0.5 * math.atan2(2 * y, (1 - x) * (1 + x) - y * y)
    return complex(math.copysign(first, signed), second)


def _turned(z: Value) -> complex:
    """`1j * z`, with the signs of zeros kept."""
    x, y = _parts(z)
    return complex(-y, x)


def _turned_back(z: complex) -> complex:
    return complex(z.imag, -z.real)


@implements("cmath.sin")
def sin(z: Number) -> complex:
    return _turned_back(sinh(_turned(z)))


@implements("cmath.cos")
def cos(z: Number) -> complex:
    return cosh(_turned(z))


@implements("cmath.tan")
def tan(z: Number) -> complex:
    return _turned_back(tanh(_turned(z)))


@implements("cmath.asin")
def asin(z: Number) -> complex:
    return _turned_back(asinh(_turned(z)))


@implements("cmath.atan")
def atan(z: Number) -> complex:
    return _turned_back(atanh(_turned(z)))
