"""Powers, cube roots and hypotenuses."""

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
    floor,
    invert,
    itemsize,
    less,
    mul,
    neg,
    not_equal,
    reinterpret,
    select,
    shift_left,
    shift_right,
    sqrt,
    sub,
    unlikely,
)
from ..numbers.kinds import UINT32
from .exponentials import exp_of_sum
from .logarithms import log_pair
from .precision import bits, constants, exact_product, madd, polynomial, residual


def power(x: Number, y: Number) -> Number:
    """Within one ulp, so a result that a float holds is exact."""
    size = absolute(x)
    # These two tests vanish when the exponent is written in the source.
    if unlikely(equal(y, 0.5)):
        return select(equal(size, 1e999), size, absolute(sqrt(x)))
    if unlikely(equal(y, 2)):
        return mul(x, x)
    high, low = log_pair(size)
    exponent, error = exact_product(high, y)
    result = exp_of_sum(exponent, madd(low, y, error))
    if unlikely(invert(bit_and(less(0, x), less(add(x, absolute(y)), 1e999)))):
        return _special_power(x, y, result)
    return result


def _special_power(x: Number, y: Number, result: Number) -> Number:
    """`result` is right for `abs(x)`, if that is finite and neither 0 nor 1."""
    size = absolute(x)
    is_extreme = bit_or(equal(size, 0), equal(size, 1e999))
    extreme = select(equal(less(size, 1), less(y, 0)), convert(1e999, x), 0)
    result = select(equal(size, 1), 1, select(is_extreme, extreme, result))
    is_whole, half = equal(floor(y), y), mul(y, 0.5)
    result = select(bit_and(is_whole, not_equal(floor(half), half)), copy_sign(result, x), result)
    has_no_value = bit_and(less(x, 0), invert(bit_or(is_whole, is_extreme)))
    has_no_value = bit_or(has_no_value, bit_or(not_equal(x, x), not_equal(y, y)))
    return select(bit_or(equal(x, 1), equal(y, 0)), 1, select(has_no_value, div(0.0, 0.0), result))


def cbrt(x: Number) -> Number:
    """Refines a guess at the inverse cube root, which takes no division."""
    up, down = constants(x).RESCALE
    is_small = less(absolute(x), 1)
    size = mul(absolute(x), select(is_small, up, down))
    # The bits of a float are nearly its logarithm, so minus a third of them is within 4%.
    unused = 8 * itemsize(x) - 32
    third = div(convert(shift_right(bits(size), unused), UINT32), 3)
    guess = sub(0x553EF0FF if itemsize(x) == 8 else 0x54A21D2A, third)
    inverse = reinterpret(shift_left(convert(guess, bits(x)), unused), x)
    for _ in (1, 2) if itemsize(x) == 8 else (1,):
        error = madd(neg(mul(size, inverse)), mul(inverse, inverse), 1)
        series = polynomial(error, (0.3333333333333333, 0.2222222222222222, 0.1728395061728395))
        inverse = madd(mul(inverse, error), series, inverse)
    root = mul(mul(size, inverse), inverse)
    square, square_error = exact_product(root, root)
    rest = madd(neg(square_error), root, residual(size, square, root))
    root = madd(rest, mul(mul(inverse, inverse), 0.3333333333333333), root)
    root_up, root_down = constants(x).RESCALE_ROOTS
    result = copy_sign(mul(root, select(is_small, root_down, root_up)), x)
    return select(equal(add(x, x), x), x, result)


def hypot(x: Number, y: Number) -> Number:
    square = add(mul(x, x), mul(y, y))
    if unlikely(
        invert(bit_and(less(1e-290 if itemsize(x) == 8 else 1e-30, square), less(square, 1e999)))
    ):
        up, down = constants(x).RESCALE
        factor = select(less(square, 1), up, down)
        p, q = mul(x, factor), mul(y, factor)
        length = mul(sqrt(add(mul(p, p), mul(q, q))), select(less(square, 1), down, up))
        return select(bit_or(equal(absolute(x), 1e999), equal(absolute(y), 1e999)), 1e999, length)
    return sqrt(square)
