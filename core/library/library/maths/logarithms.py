"""Logarithms and inverse hyperbolic functions, from `x = 2**k * (1 + f)` with `1 + f` near 1."""

from ..intrinsics import (
    Number,
    absolute,
    add,
    bit_and,
    bit_or,
    convert,
    copy_sign,
    div,
    equal,
    itemsize,
    less,
    less_equal,
    mul,
    neg,
    reinterpret,
    select,
    shift_right,
    sqrt,
    sub,
    unlikely,
)
from .precision import (
    Pair,
    bits,
    constants,
    exact_product,
    exact_sum,
    exponent_bias,
    fraction_bits,
    madd,
    ordered_sum,
    polynomial,
    quotient,
    residual,
)


def log(x: Number) -> Number:
    return _with_special_values(x, _natural(*_split_any(x), None))


def log2(x: Number) -> Number:
    k, f = _split_any(x)
    return _with_special_values(x, _in_base((k, -0.0), f, constants(x).LOG2_E))


def log10(x: Number) -> Number:
    c = constants(x)
    k, f = _split_any(x)
    return _with_special_values(
        x, _in_base((mul(k, c.LOG10_2[0]), mul(k, c.LOG10_2[1])), f, c.LOG10_E)
    )


def log1p(x: Number) -> Number:
    return select(equal(x, 0), x, _log_of_pair(ordered_sum(convert(1, x), x), 0))


def arcsinh(x: Number) -> Number:
    """`log(1 + x + x**2 / (1 + sqrt(1 + x**2)))`."""
    size = absolute(x)
    z = mul(x, x)
    rest, rest_error = ordered_sum(size, div(z, add(1, sqrt(add(1, z)))))
    high, low = exact_sum(convert(1, x), rest)
    result = _log_of_sum(size, (high, add(low, rest_error)))
    return select(less(size, constants(x).NEGLIGIBLE), x, copy_sign(result, x))


def arccosh(x: Number) -> Number:
    """`log(x + sqrt(x**2 - 1))`."""
    z, z_error = exact_product(x, x)
    square, square_error = ordered_sum(sub(z, 1), z_error)
    root = sqrt(square)
    root_error = div(add(residual(square, root, root), square_error), madd(root, 2, 1e-30))
    high, low = ordered_sum(x, root)
    result = _log_of_sum(x, ordered_sum(high, add(low, root_error)))
    return select(less(x, 1), div(0.0, 0.0), result)


def _log_of_sum(x: Number, total: Pair) -> Number:
    """The logarithm of `total`, which for a large `x` is `2 * x` but may have overflowed."""
    is_large = less(1, mul(x, constants(x).NEGLIGIBLE))
    pair = select(is_large, x, total[0]), select(is_large, 0, total[1])
    return _log_of_pair(pair, convert(is_large, x))


def arctanh(x: Number) -> Number:
    """`log((1 + x) / (1 - x)) / 2`."""
    size, one = absolute(x), convert(1, x)
    bottom = ordered_sum(one, neg(size))
    twice = quotient((mul(size, 2), -0.0), bottom, div(1, bottom[0]))
    high, low = exact_sum(one, twice[0])
    result = mul(_log_of_pair((high, add(low, twice[1])), 0), 0.5)
    return select(less(size, constants(x).NEGLIGIBLE), x, copy_sign(result, x))


def log_pair(x: Number) -> Pair:
    """The logarithm of a finite, positive `x`, to a dozen more bits than a float has."""
    c = constants(x)
    k, f = _split_any(x)
    bottom = ordered_sum(convert(2, x), f)
    s, s_error = quotient((f, -0.0), bottom, div(1, bottom[0]))
    z, z_error = exact_product(s, s)
    cube, cube_error = exact_product(z, s)
    factor, factor_error = ordered_sum(c.TWO_THIRDS[0], mul(z, polynomial(z, c.PRECISE_LOG)))
    term, error = exact_product(cube, factor)
    error = madd(cube, add(factor_error, c.TWO_THIRDS[1]), error)
    error = madd(madd(z_error, s, cube_error), factor, error)
    error = madd(add(s_error, s_error), madd(z, z, add(z, 1)), madd(k, c.LN_2[1], error))
    first, first_error = ordered_sum(mul(k, c.LN_2[0]), add(s, s))
    high, low = ordered_sum(first, term)
    return ordered_sum(high, add(add(first_error, low), error))


def _with_special_values(x: Number, logarithm: Number) -> Number:
    if unlikely(_is_unusual(x)):
        undefined = select(equal(x, 0), convert(-1e999, x), div(0.0, 0.0))
        return select(less(0, x), select(less(x, 1e999), logarithm, x), undefined)
    return logarithm


def _is_unusual(x: Number) -> Number:
    """Whether it is anything but a positive, normal, finite number."""
    one_binade = 1 << fraction_bits(x)
    return less_equal(2 * exponent_bias(x) * one_binade, sub(bits(x), one_binade))


def _log_of_pair(x: Pair, twos: Number) -> Number:
    """The logarithm of `x * 2**twos`, where `x` is not subnormal."""
    k, f = _split(x[0])
    return _with_special_values(x[0], _natural(add(k, twos), f, div(x[1], x[0])))


def _natural(k: Number, f: Number, correction: Number) -> Number:
    whole, part = constants(f).LN_2
    high, low = ordered_sum(mul(k, whole), f)
    low = madd(k, part, low if correction is None else add(low, correction))
    return add(high, madd(*_shortfall(f), low))


def _in_base(whole: Pair, f: Number, log_of_e: Pair) -> Number:
    product, error = exact_product(f, log_of_e[0])
    high, low = ordered_sum(whole[0], product)
    error = madd(mul(*_shortfall(f)), log_of_e[0], madd(f, log_of_e[1], add(error, whole[1])))
    return add(high, add(low, error))


def _shortfall(f: Number) -> tuple[Number, Number]:
    """Two factors of `log(1 + f) - f`."""
    s = div(f, add(f, 2))
    z = mul(s, s)
    return s, madd(z, polynomial(z, constants(f).LOG), neg(f))


def _split_any(x: Number) -> tuple[Number, Number]:
    """Right for a subnormal `x` too."""
    twos = convert(0, x)
    if unlikely(_is_unusual(x)):
        x, twos = mul(x, 2**60), convert(60, x)
    k, f = _split(x)
    return sub(k, twos), f


def _split(x: Number) -> tuple[Number, Number]:
    """`k` and `f` for a normal `x`. No integer is converted, which few vector units can do."""
    width, bias = fraction_bits(x), exponent_bias(x)
    root_half = 0x3FE6A09E667F3BCD if itemsize(x) == 8 else 0x3F3504F3
    moved = add(bits(x), (bias << width) - root_half)
    near_one = reinterpret(add(bit_and(moved, (1 << width) - 1), root_half), x)
    exponent = reinterpret(bit_or(shift_right(moved, width), (bias + width) << width), x)
    return sub(exponent, (1 << width) + bias), sub(near_one, 1)
