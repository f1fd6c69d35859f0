"""Loop nests over the elements of arrays."""

import numpy as np

from ..intrinsics import (
    Array,
    Counted,
    Shape,
    Value,
    bit_and,
    is_dense,
    order,
    rank,
    record,
    select,
    shape,
)
from .shapes import product, repeated, replaced, up_to


@record("keelback.Nest")
class Nest(Counted):
    """Iterates over every index of a shape, in "C" or "F" order."""

    lengths: Shape
    layout: str

    def __bounds__(self) -> tuple[Shape, Shape]:
        stops = self.lengths[::-1] if self.layout == "F" else self.lengths
        return repeated(0, len(stops)), stops

    def __item__(self, counters: Shape) -> Shape:
        return counters[::-1] if self.layout == "F" else counters


def positions(*arrays: Array) -> Value:
    """Visits the elements of arrays of one shape, in memory order.

    The indices are only good for `load` and `store` on these arrays: if all are dense, the fastest
    index runs past its axis, so that one long loop does the work.
    """
    return positions_in(common_layout(arrays), arrays)


def positions_in(layout: str, arrays: Value) -> Value:
    """As `positions`, in this order."""
    lengths = shape(arrays[0])
    ndim = len(lengths)
    if ndim > 1:
        dense = True
        for a in arrays:
            dense = bit_and(dense, is_dense(a, layout))
        run = replaced(repeated(1, ndim), fastest_axis(layout, ndim), product(lengths))
        lengths = tuple(select(dense, run[k], lengths[k]) for k in up_to(ndim))
    return Nest(lengths, layout)


def common_layout(operands: Value) -> str:
    """The order to compute in: "F" if some matrix has it, and none has "C"."""
    layout = "C"
    for operand in operands:
        if isinstance(operand, np.ndarray) and rank(operand) > 1:
            if order(operand) == "C":
                return "C"
            if order(operand) == "F":
                layout = "F"
    return layout


def fastest_axis(layout: str, ndim: int) -> int:
    return 0 if layout == "F" else ndim - 1
