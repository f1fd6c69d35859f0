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
    unlikely,
)
from .precision import (
    Pair,
    at_most,
    bits,
    constants,
    exact_sum,
    exponent_bias,
    fraction_bits,
    madd,
    ordered_sum,
    polynomial,
)


def exp(x: Number) -> Number:
    return exp_of_sum(x, None)


def exp2(x: Number) -> Number:
    c = constants(x)
    shifted = add(x, c.BIASED_SHIFTER)
    r = mul(sub(x, sub(shifted, c.BIASED_SHIFTER)), 0.6931471805599453)
    near_one = add(1, madd(mul(r, r), polynomial(r, c.EXP), r))
    return _scale_any(near_one, shifted, x, exponent_bias(x) - 1)


def expm1(x: Number) -> Number:
    # Half of it is computed, because the greatest 2**k is not finite.
    within = at_most(select(less(x, -40), -40, x), sub(constants(x).EXP_LIMIT, 1))
    shifted, r, small = reduce(within)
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
    shifted, r, small = reduce(at_most(x, c.EXP_LIMIT))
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


def exp_of_sum(x: Number, correction: Number) -> Number:
    shifted, near_one = exp_pair(x, correction)
    return _scale_any(add(*near_one), shifted, x, 708 if exponent_bias(x) == 1023 else 87)


def _scale_any(near_one: Number, shifted: Number, x: Number, normal: int) -> Number:
    """`2**k` is normal while `abs(x)` is within `normal`. Far past that, `near_one` is rubbish."""
    if unlikely(less(normal, absolute(x))):
        extreme = select(less(x, 0), 0, convert(1e999, x))
        return select(less(normal * 3 // 2, absolute(x)), extreme, scale(near_one, shifted))
    return mul(near_one, power_of_two(shifted, 0))


def exp_pair(x: Number, correction: Number) -> tuple[Number, Pair]:
    """What `scale` needs for `exp(x + correction)`. The correction may be `None`."""
    shifted, r, small = reduce(x)
    high, low = ordered_sum(convert(1, x), r)
    small = small if correction is None else add(small, correction)
    return shifted, (high, excess(r, small, low))


def reduce(x: Number) -> tuple[Number, Number, Number]:
    """`k`, in the last bits of a float; an exact `r`; and a small part that belongs with `r`."""
    c = constants(x)
    shifted = madd(x, c.LOG2_E[0], c.BIASED_SHIFTER)
    minus_k = sub(c.BIASED_SHIFTER, shifted)
    return shifted, madd(minus_k, c.LN_2[0], x), mul(minus_k, c.LN_2[1])


def excess(r: Number, small: Number, extra: Number = None) -> Number:
    """`exp(r + small) - 1 - r + extra`."""
    whole = add(r, small)
    rest = small if extra is None else add(small, extra)
    return madd(mul(whole, whole), polynomial(whole, constants(r).EXP), rest)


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
