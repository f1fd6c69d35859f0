"""Products, quotients and powers of complex numbers of one type."""

from .. import intrinsics as op
from ..intrinsics import (
    Number,
    imag_part,
    is_constant,
    is_python,
    make_complex,
    outlined,
    real_part,
)
from ..maths import elementary
from .kinds import INT
from .squaring import repeat

# Whole exponents up to this are done by products, as CPython and NumPy do them.
_LONGEST_PRODUCT = 100


def multiply(a: Number, b: Number) -> Number:
    p, q, r, s = real_part(a), imag_part(a), real_part(b), imag_part(b)
    return make_complex(op.sub(op.mul(p, r), op.mul(q, s)), op.add(op.mul(p, s), op.mul(q, r)))


def divide(a: Number, b: Number) -> Number:
    """Smith's method, which scales by the divisor's larger part so that nothing overflows."""
    p, q, r, s = real_part(a), imag_part(a), real_part(b), imag_part(b)
    is_flat = op.less_equal(op.absolute(s), op.absolute(r))
    large, small = op.select(is_flat, r, s), op.select(is_flat, s, r)
    is_zero = op.bit_and(is_flat, op.equal(large, 0))
    ratio = op.select(is_zero, 0, op.div(small, large))
    scale = op.select(is_zero, 0, op.add(large, op.mul(small, ratio)))
    p_part = op.select(is_zero, 0, op.mul(p, ratio))
    q_part = op.select(is_zero, 0, op.mul(q, ratio))
    real = op.select(is_flat, op.add(p, q_part), op.add(p_part, q))
    imag = op.select(is_flat, op.sub(q, p_part), op.sub(q_part, p))
    if is_python(a):
        return make_complex(op.div(real, scale), op.div(imag, scale))
    inverse = op.div(1, scale)
    return make_complex(op.mul(real, inverse), op.mul(imag, inverse))


def precedes(a: Number, b: Number, on_tie: Number) -> Number:
    """NumPy's order, in which nothing precedes or follows a NaN in either part."""
    p, q, r, s = real_part(a), imag_part(a), real_part(b), imag_part(b)
    is_before = op.bit_and(op.less(p, r), op.bit_and(op.equal(q, q), op.equal(s, s)))
    return op.bit_or(is_before, op.bit_and(op.equal(p, r), on_tie))


def power(a: Number, b: Number) -> Number:
    """`b` may be a constant."""
    if not is_constant(b):
        return _any_power(a, b)
    if -_LONGEST_PRODUCT <= b <= _LONGEST_PRODUCT:
        return _whole_power(a, b)
    return _any_power(a, _like(a, b, 0))


def _whole_power(a: Number, n: int) -> Number:
    one = _like(a, 1, 0)
    product = repeat(multiply, one, a, -n if n < 0 else n)
    return divide(one, product) if n < 0 else product


@outlined
def _any_power(a: Number, b: Number) -> Number:
    p, q, r, s = real_part(a), imag_part(a), real_part(b), imag_part(b)
    if s == 0 and r == op.floor(r) and op.absolute(r) <= _LONGEST_PRODUCT:
        return _whole_power(a, op.convert(r, INT))
    if p == 0 and q == 0:
        nothing = 0.0 if r > 0 else op.div(0.0, 0.0)
        return _like(a, nothing, nothing)
    radius, angle = elementary.hypot(p, q), elementary.arctan2(q, p)
    length, phase = elementary.power(radius, r), op.mul(angle, r)
    if s != 0:
        length = op.div(length, elementary.exp(op.mul(angle, s)))
        phase = op.add(phase, op.mul(s, elementary.log(radius)))
    return make_complex(
        op.mul(length, elementary.cos(phase)), op.mul(length, elementary.sin(phase))
    )


def _like(z: Number, real: Number, imag: Number) -> Number:
    return make_complex(op.convert(real, real_part(z)), op.convert(imag, real_part(z)))
