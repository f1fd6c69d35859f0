"""Exponentials and hyperbolic functions, from `x = k * log(2) + r` with a whole `k`."""

from ..intrinsics import (
    Number,
    absolute,
    add,
    convert,
    copy_sign,
    div,
    less,
    mul,
    neg,
    reinterpret,
    select,
    shift_left,
    shift_right,
    sub,
)
from .precision import (
    Pair,
    at_most,
    bits,
    clamp,
    constants,
    exact_sum,
    exponent_bias,
    fraction_bits,
    madd,
    ordered_sum,
    polynomial,
)


def exp(x: Number) -> Number:
    shifted, near_one = exp_pair(clamp(x, *constants(x).EXP_LIMITS), -0.0)
    return scale(add(*near_one), shifted)


def exp2(x: Number) -> Number:
    c = constants(x)
    x = clamp(x, -2 * exponent_bias(x) + 4, 2 * exponent_bias(x) - 4)
    shifted = add(x, c.BIASED_SHIFTER)
    r = mul(sub(x, sub(shifted, c.BIASED_SHIFTER)), 0.6931471805599453)
    return scale(add(1, madd(mul(r, r), polynomial(r, c.EXP), r)), shifted)


def expm1(x: Number) -> Number:
    # Half of it is computed, because the greatest 2**k is not finite.
    shifted, r, small = reduce(clamp(x, -40, sub(constants(x).EXP_LIMITS[1], 1)))
    half = power_of_two(shifted, -1)
    result = mul(madd(half, excess(r, small), madd(half, r, sub(half, 0.5))), 2)
    return select(less(absolute(x), 1e-20), x, result)


def sinh(x: Number) -> Number:
    result = _hyperbolic(absolute(x), True)
    return select(less(absolute(x), constants(x).NEGLIGIBLE), x, copy_sign(result, x))


def cosh(x: Number) -> Number:
    return _hyperbolic(absolute(x), False)


def _hyperbolic(x: Number, is_sine: bool) -> Number:
    """The addition formula for `k * log(2)` and `r`, in eighths so that no step overflows."""
    c = constants(x)
    shifted, r, small = reduce(at_most(x, c.EXP_LIMITS[1]))
    up = power_of_two(shifted, -4)
    down = power_of_two(
        sub(mul(c.BIASED_SHIFTER, 2), at_most(shifted, add(c.BIASED_SHIFTER, 60))), -4
    )
    own, other = (sub(up, down), add(up, down)) if is_sine else (add(up, down), sub(up, down))
    whole = add(r, small)
    z = mul(whole, whole)
    even = mul(z, polynomial(z, c.EXP[::2]))
    odd = madd(mul(z, whole), polynomial(z, c.EXP[1::2]), small)
    # `other * r` is taken as two exact products, because the sum with `own` may cancel.
    first, first_error = ordered_sum(own, mul(up, r))
    high, low = ordered_sum(first, mul(down if is_sine else neg(down), r))
    return mul(add(high, madd(own, even, madd(other, odd, add(low, first_error)))), 8)


def tanh(x: Number) -> Number:
    """`n / (n + 2)` for `n = expm1(2 * x)`, corrected for the roundings of both."""
    shifted, r, small = reduce(mul(at_most(absolute(x), 20), 2))
    power = power_of_two(shifted, 0)
    top, top_error = ordered_sum(madd(power, r, sub(power, 1)), mul(power, excess(r, small)))
    bottom, bottom_error = exact_sum(convert(2, x), top)
    ratio = div(top, bottom)
    error = madd(neg(ratio), add(bottom_error, top_error), top_error)
    return copy_sign(madd(error, madd(ratio, -0.5, 0.5), ratio), x)


def exp_pair(x: Number, correction: Number) -> tuple[Number, Pair]:
    """What `scale` needs for `exp(x + correction)`. `x` is within the limits."""
    shifted, r, small = reduce(x)
    high, low = ordered_sum(convert(1, x), r)
    return shifted, (high, add(low, excess(r, add(small, correction))))


def reduce(x: Number) -> tuple[Number, Number, Number]:
    """`k`, in the last bits of a float; an exact `r`; and a small part that belongs with `r`."""
    c = constants(x)
    shifted = madd(x, c.LOG2_E[0], c.BIASED_SHIFTER)
    minus_k = sub(c.BIASED_SHIFTER, shifted)
    return shifted, madd(minus_k, c.LN_2[0], x), mul(minus_k, c.LN_2[1])


def excess(r: Number, small: Number) -> Number:
    """`exp(r + small) - 1 - r`."""
    whole = add(r, small)
    return madd(mul(whole, whole), polynomial(whole, constants(r).EXP), small)


def power_of_two(shifted: Number, offset: int) -> Number:
    """`2 ** (k + offset)`, which must be normal."""
    exponent = add(bits(shifted), offset - exponent_bias(shifted))
    return reinterpret(shift_left(exponent, fraction_bits(shifted)), shifted)


def scale(x: Number, shifted: Number) -> Number:
    """`x * 2**k`, in two halves, so that it overflows or underflows only as the result should."""
    first = shift_right(bits(shifted), 1)
    second = sub(bits(shifted), first)
    x = mul(x, reinterpret(shift_left(first, fraction_bits(x)), x))
    return mul(x, reinterpret(shift_left(second, fraction_bits(x)), x))
