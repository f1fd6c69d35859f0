"""`erf` and `erfc`."""

from ..intrinsics import Number, absolute, add, convert, copy_sign, div, less, mul, neg, select, sub
from .exponentials import excess, exp_pair, power_of_two, reduce, scale
from .precision import (
    at_most,
    careful_polynomial,
    constants,
    exact_product,
    exact_sum,
    madd,
    ordered_sum,
    quotient,
)


def erf(x: Number) -> Number:
    c = constants(x)
    size = at_most(absolute(x), c.ERF_LIMIT)
    near = madd(size, careful_polynomial(mul(size, size), c.ERF), size)
    shifted, r, small = reduce(careful_polynomial(sub(size, 1), c.ERF_TAIL))
    power = power_of_two(shifted, 0)
    far = sub(1, madd(power, add(r, excess(r, small)), power))
    return copy_sign(select(less(size, 1), near, far), x)


def erfc(x: Number) -> Number:
    c = constants(x)
    size, one = at_most(absolute(x), c.ERFC_LIMIT), convert(1, x)
    z, z_error = exact_product(size, size)
    high, low = ordered_sum(one, neg(x))
    near = add(high, madd(neg(x), careful_polynomial(z, c.ERF), low))
    exponent, error = exact_sum(
        careful_polynomial(sub(div(size, add(size, 2)), 0.5), c.ERFC), neg(z)
    )
    shifted, top = exp_pair(exponent, sub(error, z_error))
    bottom = ordered_sum(add(size, size), one)
    far = scale(add(*quotient(top, bottom, div(1, bottom[0]))), shifted)
    return select(less(size, 0.5), near, select(less(x, 0), sub(2, far), far))
