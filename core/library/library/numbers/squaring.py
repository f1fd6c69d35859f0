"""Powers by repeated squaring, for any kind of product."""

from collections.abc import Callable

from .. import intrinsics as op
from ..intrinsics import Number, Value, is_constant


def repeat(times: Callable[[Value, Value], Value], one: Value, x: Value, count: Number) -> Value:
    """The product of `count` copies of `x`. No square is formed that the result does not need."""
    if is_constant(count):
        if count <= 1:
            return x if count == 1 else one
        squares = repeat(times, one, times(x, x), count >> 1)
        return times(x, squares) if count & 1 else squares
    product = one
    while True:
        if op.not_equal(op.bit_and(count, 1), 0):
            product = times(product, x)
        count = op.shift_right(count, 1)
        if op.equal(count, 0):
            return product
        x = times(x, x)
