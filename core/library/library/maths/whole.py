"""The `math` module's functions of integers."""

from .. import intrinsics as op
from ..intrinsics import Number, Value, implements, is_number, outlined, reject
from ..numbers import modular
from ..numbers.conversions import index
from ..numbers.kinds import FLOAT, INT, UNSIGNED, is_huge, is_integer


@implements("math.gcd")
def gcd(*integers: Number) -> Number:
    divisor = _size(integers[0] if integers else 0)
    for n in integers[1:]:
        divisor = unsigned_gcd(divisor, _size(n))
    return index(divisor)


@implements("math.lcm")
def lcm(*integers: Number) -> Number:
    if any(_size(n) == 0 for n in integers):
        return 0
    multiple = 1
    for n in integers:
        multiple = multiple // gcd(multiple, n) * index(_size(n))
    return multiple


def _size(n: Value) -> Number:
    if not is_number(n) or not is_integer(n) or is_huge(n):
        reject(f"{n} cannot be interpreted as a 64-bit integer")
    return modular.size(n)


def unsigned_gcd(a: Number, b: Number) -> Number:
    """Stein's algorithm, which shifts and subtracts where Euclid's divides."""
    if op.bit_or(op.equal(a, 0), op.equal(b, 0)):
        return op.bit_or(a, b)
    twos = op.trailing_zeros(op.bit_or(a, b))
    a, b = op.shift_right(a, op.trailing_zeros(a)), op.shift_right(b, op.trailing_zeros(b))
    while op.not_equal(a, b):
        zeros = op.trailing_zeros(op.sub(a, b))
        smaller = op.minimum(a, b)
        a, b = smaller, op.shift_right(op.sub(op.maximum(a, b), smaller), zeros)
    return op.shift_left(a, twos)


@implements("math.isqrt")
def isqrt(n: Number) -> Number:
    size = _size(n)
    if n < 0:
        raise ValueError("isqrt() argument must be nonnegative")
    # Rounding can only have made the root one too large.
    root = op.minimum(op.convert(op.sqrt(op.convert(size, FLOAT)), UNSIGNED), 2**32 - 1)
    return op.convert(op.sub(root, op.convert(op.less(size, op.mul(root, root)), UNSIGNED)), INT)


@implements("math.factorial")
def factorial(n: Number) -> Number:
    return perm(n)


@implements("math.perm")
def perm(n: Number, k: Value = None) -> Number:
    return _choose(op.variable(index(n)), op.variable(index(n if k is None else k)), True)


@implements("math.comb")
def comb(n: Number, k: Number) -> Number:
    return _choose(op.variable(index(n)), op.variable(index(k)), False)


@outlined
def _choose(n: int, k: int, in_order: bool) -> int:
    if n < 0 or k < 0:
        raise ValueError("the arguments must be non-negative integers")
    if k > n:
        return 0
    ways = 1
    for taken in range(k if in_order else min(k, n - k)):
        # Dividing first keeps each step within the size of the answer.
        divisor = 1 if in_order else taken + 1
        common = 1 if in_order else gcd(ways, divisor)
        ways = ways // common * ((n - taken) // (divisor // common))
    return ways
