"""Trigonometric functions, from `x = n * pi / 2 + r`, and their inverses."""

from ..intrinsics import (
    Number,
    absolute,
    add,
    bit_and,
    bit_or,
    bit_xor,
    convert,
    copy_sign,
    div,
    equal,
    itemsize,
    less,
    mul,
    neg,
    option,
    reinterpret,
    routine,
    select,
    shift_left,
    sqrt,
    sub,
    unlikely,
)
from ..numbers.kinds import FLOAT
from .precision import (
    Pair,
    bits,
    constants,
    exact_product,
    madd,
    ordered_sum,
    polynomial,
    quotient,
    residual,
)


def sin(x: Number) -> Number:
    n, sine, cosine = _reduced(absolute(x))
    result = _flip(_in_quadrant(n, sine, cosine), bits(x))
    return _far("sin", x) if unlikely(_is_far(x)) else result


def cos(x: Number) -> Number:
    n, sine, cosine = _reduced(absolute(x))
    result = _in_quadrant(add(n, 1), sine, cosine)
    return _far("cos", x) if unlikely(_is_far(x)) else result


def tan(x: Number) -> Number:
    n, sine, cosine = _reduced(absolute(x))
    is_even = equal(bit_and(n, 1), 0)
    top = ordered_sum(*(select(is_even, sine[k], neg(cosine[k])) for k in (0, 1)))
    bottom = ordered_sum(*(select(is_even, cosine[k], sine[k]) for k in (0, 1)))
    result = _flip(add(*quotient(top, bottom, div(1, bottom[0]))), bits(x))
    return _far("tan", x) if unlikely(_is_far(x)) else result


def _is_far(x: Number) -> Number:
    """Whether three floats hold too little of pi, or their products with `n` are not exact."""
    if itemsize(x) == 8:
        return less(2**40 if option("fma") else 2**26, absolute(x))
    return less(2**16 if option("fma") else 2**12, absolute(x))


def _far(name: str, x: Number) -> Number:
    return convert(routine(name, convert(x, FLOAT)), x)


def _reduced(x: Number) -> tuple[Number, Pair, Pair]:
    """An integer whose last bits are those of `n`, and the sine and cosine of `r`."""
    c = constants(x)
    shifted = madd(x, 0.6366197723675814, c.SHIFTER)
    n, (first, second, third) = sub(shifted, c.SHIFTER), c.HALF_PI
    part, part_error = exact_product(n, neg(second))
    r, r_error = ordered_sum(residual(x, n, first), part)
    r_error = madd(n, neg(third), add(r_error, part_error))
    z = mul(r, r)
    high, low = ordered_sum(convert(1, x), mul(z, -0.5))
    sine = r, madd(mul(z, r), polynomial(z, c.SIN), mul(r_error, high))
    cosine = high, madd(mul(z, z), polynomial(z, c.COS), madd(neg(r), r_error, low))
    return bits(shifted), sine, cosine


def _in_quadrant(n: Number, sine: Pair, cosine: Pair) -> Number:
    value = select(equal(bit_and(n, 1), 0), add(*sine), add(*cosine))
    return _flip(value, shift_left(n, 8 * itemsize(n) - 2))


def _flip(x: Number, word: Number) -> Number:
    """`-x` if the top bit of `word` is set."""
    return reinterpret(bit_xor(bits(x), bit_and(word, 1 << 8 * itemsize(x) - 1)), x)


def arctan(x: Number) -> Number:
    return arctan2(x, convert(1, x))


def arctan2(y: Number, x: Number) -> Number:
    """Turns the point by a multiple of pi / 4, to within a slope of 1 / 2 of the axis."""
    is_steep = less(absolute(x), absolute(y))
    small = select(is_steep, absolute(x), absolute(y))
    large = select(is_steep, absolute(y), absolute(x))
    is_flat = bit_or(less(small, mul(large, 0.5)), equal(small, 0))
    half = select(less(1, large), 0.5, convert(1, x))
    top = select(is_flat, small, mul(sub(small, large), half))
    bottom = select(is_flat, large, madd(small, half, mul(large, half)))
    slope = select(equal(small, large), 0, div(top, bottom))
    eighths = select(is_flat, select(is_steep, 2, convert(0, x)), 1)
    eighths = select(less(copy_sign(1, x), 0), sub(4, eighths), eighths)
    slope = _flip(select(is_steep, neg(slope), slope), bits(x))
    return copy_sign(_angle(eighths, slope, mul(slope, slope), constants(x).ARCTAN), y)


def arcsin(x: Number) -> Number:
    is_small, root, z = _half_angle(absolute(x))
    leading, eighths = (
        select(is_small, absolute(x), mul(root, -2)),
        select(is_small, 0, convert(2, x)),
    )
    return copy_sign(_angle(eighths, leading, z, constants(x).ARCSIN), x)


def arccos(x: Number) -> Number:
    is_small, root, z = _half_angle(absolute(x))
    leading = select(is_small, neg(x), copy_sign(mul(root, 2), x))
    eighths = select(is_small, 2, select(less(x, 0), 4, convert(0, x)))
    return _angle(eighths, leading, z, constants(x).ARCSIN)


def _half_angle(x: Number) -> tuple[Number, Number, Number]:
    """Past 1 / 2, `arcsin(x)` is `pi / 2 - 2 * arcsin(root)`. The last is the series' variable."""
    is_small, half_gap = less(x, 0.5), madd(x, -0.5, 0.5)
    return is_small, sqrt(half_gap), select(is_small, mul(x, x), half_gap)


def _angle(eighths: Number, leading: Number, z: Number, terms: tuple[Number, ...]) -> Number:
    """`eighths * pi / 4 + leading * (1 + z * P(z))`."""
    whole, part = constants(z).QUARTER_PI
    high, low = ordered_sum(mul(eighths, whole), leading)
    return add(high, madd(mul(leading, z), polynomial(z, terms), madd(eighths, part, low)))
