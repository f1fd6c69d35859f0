"""The `axis=` argument. Constant axes give constant results."""

import numpy as np

from ..intrinsics import (
    Array,
    Shape,
    Value,
    data,
    is_constant,
    is_writable,
    order,
    rank,
    shape,
    strides,
    view,
)
from .shapes import as_int, as_ints, permuted, removed, up_to


def as_axis(axis: Value, ndim: int) -> int:
    """One axis, counted from the front, or NumPy's `AxisError`."""
    given: int = as_int(axis)
    if given < -ndim or given >= ndim:
        raise np.exceptions.AxisError(given, ndim)
    if ndim == 1:
        return 0
    return given + ndim if given < 0 else given


def as_axes(axis: Value, ndim: int) -> Shape:
    """The distinct axes that an int or a tuple names, in its order. `None` names them all."""
    if axis is None:
        return up_to(ndim)
    axes = tuple(as_axis(one, ndim) for one in as_ints(axis))
    for k in up_to(len(axes)):
        if is_among(axes[k], axes[:k]):
            raise ValueError("duplicate value in 'axis'")
    return axes


def is_among(axis: int, axes: Shape) -> bool:
    found = False
    for other in axes:
        found = found or axis == other
    return found


def other_axes(axes: Shape, ndim: int) -> Shape:
    """The axes that are not among these, in order."""
    rest = up_to(ndim)
    for k in up_to(len(axes)):
        place = axes[k]
        for earlier in axes[:k]:
            place = place - 1 if earlier < axes[k] else place
        rest = removed(rest, place)
    return rest


def collapsed(lengths: Shape, axes: Shape) -> Shape:
    """The shape with length 1 on these axes, as `keepdims` leaves it."""
    return tuple(1 if is_among(k, axes) else lengths[k] for k in up_to(len(lengths)))


def with_axes(a: Array, axes: Shape) -> Array:
    """A view whose axes are these of `a`'s, which name each once."""
    layout = "A"
    if is_constant(axes):
        if axes == up_to(rank(a)):
            layout = order(a)
        elif axes[::-1] == up_to(rank(a)) and order(a) != "A":
            layout = "F" if order(a) == "C" else "C"
    lengths, steps = permuted(shape(a), axes), permuted(strides(a), axes)
    return view(data(a), lengths, steps, layout, is_writable(a))
