"""What the elementary functions are built from: polynomials, bits, and sums and products that keep
their rounding errors. A pair is a float and a much smaller one that corrects it.

Only intrinsics are used, so `fastmath` cannot regroup anything and `float32` stays `float32`.
"""

from typing import TypeAlias

from ..intrinsics import (
    Number,
    Value,
    add,
    bit_and,
    constant_range,
    convert,
    fma,
    itemsize,
    less,
    mul,
    neg,
    number_type,
    option,
    reinterpret,
    select,
    sub,
)
from . import constants32, constants64

Pair: TypeAlias = tuple[Number, Number]


def constants(x: Number) -> Value:
    return constants64 if itemsize(x) == 8 else constants32


def fraction_bits(x: Number) -> int:
    return 52 if itemsize(x) == 8 else 23


def exponent_bias(x: Number) -> int:
    return 1023 if itemsize(x) == 8 else 127


def bits(x: Number) -> Number:
    return reinterpret(x, number_type("u", itemsize(x)))


def at_most(x: Number, highest: Number) -> Number:
    """NaN passes through."""
    return select(less(highest, x), highest, x)


def madd(a: Number, b: Number, c: Number) -> Number:
    """`a * b + c`, rounded once or twice, whichever is quicker."""
    return fma(a, b, c) if option("fma") else add(mul(a, b), c)


def polynomial(x: Number, terms: tuple[Number, ...]) -> Number:
    """Estrin's scheme joins neighbouring terms, which do not wait for each other."""
    if len(terms) == 1:
        return terms[0]
    pairs = tuple(madd(x, terms[k + 1], terms[k]) for k in constant_range(0, len(terms) - 1, 2))
    return polynomial(mul(x, x), (*pairs, terms[-1]) if len(terms) % 2 else pairs)


def careful_polynomial(x: Number, terms: tuple[Number, ...]) -> Number:
    """The constant term goes in last, so that only one rounding is as large as the result's."""
    return madd(polynomial(x, terms[1:]), x, terms[0])


def ordered_sum(large: Number, small: Number) -> Pair:
    """Exact if `large` is zero or has the greater exponent."""
    total = add(large, small)
    return total, add(sub(large, total), small)


def exact_sum(a: Number, b: Number) -> Pair:
    total = add(a, b)
    part = sub(total, a)
    return total, add(sub(a, sub(total, part)), sub(b, part))


def exact_product(a: Number, b: Number) -> Pair:
    product = mul(a, b)
    if option("fma"):
        return product, fma(a, b, neg(product))
    (p, q), (r, s) = _halves(convert(a, product)), _halves(convert(b, product))
    return product, add(add(add(sub(mul(p, r), product), mul(p, s)), mul(q, r)), mul(q, s))


def _halves(x: Number) -> Pair:
    high = reinterpret(bit_and(bits(x), -1 << (fraction_bits(x) + 2) // 2), x)
    return high, sub(x, high)


def residual(target: Number, a: Number, b: Number) -> Number:
    """`target - a * b`, where the product is close to the target."""
    if option("fma"):
        return fma(neg(a), b, target)
    product, error = exact_product(a, b)
    return sub(sub(target, product), error)


def quotient(top: Pair, bottom: Pair, inverse: Number) -> Pair:
    """`inverse` is `1 / bottom[0]`."""
    ratio = mul(top[0], inverse)
    rest = madd(neg(ratio), bottom[1], add(residual(top[0], ratio, bottom[0]), top[1]))
    return ratio, mul(rest, inverse)
