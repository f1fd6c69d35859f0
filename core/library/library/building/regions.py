"""Unchecked views of parts of an array, and copies into them."""

from collections.abc import Callable

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.coercion import require_array, write_nested
from ..arrays.maps import converted, initialize, require_writable
from ..arrays.shapes import picked, replaced, same_shape, up_to
from ..intrinsics import Array, Shape, Type, Value, data, is_writable, rank, shape, strides, view


def slab(a: Array, axis: int, start: int, length: int) -> Array:
    """`length` places from `start` along one axis, and all of the others."""
    slowest = rank(a) - 1 if op.order(a) == "F" else 0
    layout = op.order(a) if op.is_constant(axis) and axis == slowest else "A"
    first = op.offset(data(a), op.mul(start, picked(strides(a), axis)))
    return view(first, replaced(shape(a), axis, length), strides(a), layout, is_writable(a))


def box(a: Array, starts: Shape, lengths: Shape) -> Array:
    """The part of this shape whose first element is at `starts`."""
    skipped = 0
    for k in up_to(rank(a)):
        skipped = op.add(skipped, op.mul(starts[k], strides(a)[k]))
    layout = op.order(a) if rank(a) < 2 else "A"
    return view(op.offset(data(a), skipped), lengths, strides(a), layout, is_writable(a))


def destination(out: Array, lengths: Shape, element: Type, layout: str = "C") -> Array:
    """A new array, or an `out=` argument, which must have exactly this shape."""
    if out is None:
        return new_array(lengths, element, layout)
    require_array(out, "`out`")
    require_writable(out)
    if not same_shape(shape(out), lengths):
        raise ValueError(f"`out` has shape {shape(out)}, but the result has shape {lengths}")
    return out


def paste(target: Array, source: Value) -> None:
    """Copies an array, a number or a sequence into a part of a new array that has its shape."""
    if isinstance(source, np.ndarray):
        initialize(target, converted(source, op.element_type(target)))
    else:
        write_nested(target, (), source, op.element_type(target))


def on_axis(axis: int, ndim: int, function: Callable[[int], Value]) -> Value:
    """Calls `function` with a valid axis as a constant."""
    if op.is_constant(axis):
        return function(axis)
    for k in up_to(ndim - 1):
        if axis == k:
            return function(k)
    return function(ndim - 1)


def keys_along(axis: int, key: Value) -> Value:
    """The keys that apply `key` to a constant axis."""
    return (*tuple(slice(None) for _ in up_to(axis)), key)
