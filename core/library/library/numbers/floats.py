"""Floor division, remainders and whole powers of `float32` and `float64`."""

from .. import intrinsics as op
from ..intrinsics import Number, itemsize, option, outlined, routine, unlikely
from ..maths import elementary
from .kinds import FLOAT64, INT
from .squaring import repeat

# Past this exponent, `elementary.power` is cheaper than products.
_LONGEST_PRODUCT = 64


def is_finite(x: Number) -> Number:
    return op.equal(op.sub(x, x), 0)


def fmod(a: Number, b: Number) -> Number:
    """The exact remainder with the sign of `a`."""
    x, y = op.absolute(op.convert(a, FLOAT64)), op.absolute(op.convert(b, FLOAT64))
    if not option("fma"):
        return op.copy_sign(op.convert(routine("fmod", x, y), a), a)
    # A quotient with room for a fraction is right or one too large, and either remainder is exact.
    quotient = op.floor(op.div(x, y))
    rest = op.fma(op.neg(quotient), y, x)
    if unlikely(op.invert(op.bit_and(op.less(quotient, 2**52), op.equal(rest, rest)))):
        rest = op.convert(routine("fmod", x, y), FLOAT64)
    return op.copy_sign(op.convert(op.select(op.less(rest, 0), op.add(rest, y), rest), a), a)


def remainder(a: Number, b: Number) -> Number:
    rest = fmod(a, b)
    return op.copy_sign(op.select(_opposes(rest, b), op.add(rest, b), rest), b)


def floor_divide(a: Number, b: Number) -> Number:
    rest = fmod(a, b)
    near = op.sub(op.div(op.sub(a, rest), b), op.convert(_opposes(rest, b), a))
    below = op.floor(near)
    whole = op.select(op.less(0.5, op.sub(near, below)), op.add(below, 1), below)
    ratio = op.div(a, b)
    return op.select(op.equal(b, 0), ratio, op.copy_sign(whole, ratio))


def _opposes(rest: Number, divisor: Number) -> Number:
    return op.less(op.mul(rest, op.copy_sign(op.convert(1, rest), divisor)), 0)


def constant_power(x: Number, n: int) -> Number:
    """Plain products where they stay within 2 ulp, and otherwise products in more precision."""
    one = op.convert(1, x)
    if not -_LONGEST_PRODUCT <= n <= _LONGEST_PRODUCT:
        return elementary.power(x, op.convert(n, x))
    if -1 <= n <= 4 or option("reassociate"):
        return repeat(_times, one, x, n) if n >= 0 else op.div(one, repeat(_times, one, x, -n))
    if itemsize(x) == 4:
        double = op.convert(x, FLOAT64)
        base = double if n > 0 else op.div(1, double)
        return op.convert(repeat(_times, one, base, abs(n)), x)
    return _precise_power(x, n) if option("fma") else elementary.power(x, op.convert(n, x))


def whole_power(x: Number, n: Number) -> Number:
    """A `float64` to the power of an integer that is only known at run time."""
    if option("fma") and -_LONGEST_PRODUCT <= n <= _LONGEST_PRODUCT:
        return _precise_power(x, op.convert(n, INT))
    return _long_power(x, n)


@outlined
def _long_power(x: Number, n: Number) -> Number:
    # The exponent as a float may have lost its last bit, which decides the sign.
    size = elementary.power(op.absolute(x), op.convert(n, x))
    return op.select(n % 2 == 1, op.copy_sign(size, x), size)


def _precise_power(x: Number, n: int) -> Number:
    one, zero = op.convert(1, x), op.convert(0, x)
    pair = (x, zero)
    if n < 0:
        inverse = op.div(one, x)
        pair = (inverse, op.mul(op.fma(op.neg(inverse), x, one), inverse))
    high, low = repeat(_times_pairs, (one, zero), pair, abs(n))
    return op.select(is_finite(low), op.copy_sign(op.add(high, low), high), high)


def _times(a: Number, b: Number) -> Number:
    return op.mul(a, b)


def _times_pairs(a: tuple[Number, Number], b: tuple[Number, Number]) -> tuple[Number, Number]:
    high = op.mul(a[0], b[0])
    return high, op.fma(a[0], b[1], op.fma(a[1], b[0], op.fma(a[0], b[0], op.neg(high))))
