"""Arithmetic modulo an unsigned 64-bit number that is not zero."""

from .. import intrinsics as op
from ..intrinsics import Number, routine
from . import wide
from .kinds import INT, UNSIGNED, is_natural


def size(modulus: Number) -> Number:
    if is_natural(modulus):
        return op.convert(modulus, UNSIGNED)
    return op.convert(op.absolute(op.convert(modulus, INT)), UNSIGNED)


def with_sign(rest: Number, modulus: Number) -> Number:
    """A residue of `size(modulus)` as Python's remainder, which has the sign of `modulus`."""
    if is_natural(modulus):
        return rest
    rest = op.convert(rest, INT)
    return op.select((modulus < 0) & (rest != 0), op.add(rest, modulus), rest)


def residue(x: wide.Wide, modulus: Number) -> Number:
    if op.bit_and(op.equal(x[0], 0), op.less(x[1], modulus)):
        return x[1]
    return wide.apply("mod", x, wide.of(modulus))[1]


def subtract(a: Number, b: Number, modulus: Number) -> Number:
    """`b` may be the modulus itself."""
    return op.add(op.sub(a, b), op.select(op.less(a, b), modulus, 0))


def multiply(a: Number, b: Number, modulus: Number) -> Number:
    return op.convert(routine("multiply_modulo", a, b, modulus), UNSIGNED)


def power(base: Number, exponent: Number, modulus: Number) -> Number:
    return op.convert(routine("power_modulo", base, exponent, modulus), UNSIGNED)


def inverse(a: Number, modulus: Number) -> Number:
    found = op.convert(routine("inverse_modulo", a, modulus), UNSIGNED)
    if op.equal(found, modulus):
        raise ValueError("base is not invertible for the given modulus")
    return found
