"""Applying a function of vectors along an axis."""

from collections.abc import Callable

from ..intrinsics import (
    Array,
    Shape,
    Type,
    Value,
    data,
    literally,
    rank,
    shape,
    store,
)
from .allocation import contiguous, new_array
from .axes import as_axes, as_axis, collapsed, other_axes, with_axes
from .folds import kept_whole
from .keys import part_at
from .shapes import replaced
from .traversal import Nest


def reduce_lines(
    a: Array, axis: Value, keepdims: bool, element: Type, function: Callable[[Array], Value]
) -> Value:
    """Gathers `function`, which gives an `element`, of each view that spans the reduced axes."""
    axes = as_axes(axis, rank(a))
    if len(axes) == rank(a):
        return kept_whole(function(a), rank(a), keepdims)
    moved = moved_last(a, axes)
    result = new_array(shape(moved)[: rank(a) - len(axes)], element)
    for index in Nest(shape(result), "C"):
        store(result, index, function(part_at(moved, index)), a)
    return contiguous(data(result), collapsed(shape(a), axes)) if literally(keepdims) else result


def map_lines(
    a: Array, axis: Value, element: Type, function: Callable[..., None], length: Value = None
) -> Array:
    """A new array, each line of which `function(line, new_line)` fills from that line of `a`.

    The new lines are as long as the old, unless a `length` is given.
    """
    along = as_axis(axis, rank(a))
    result = new_array(shape(a) if length is None else replaced(shape(a), along, length), element)
    for_lines(along, function, a, result)
    return result


def for_lines(axis: int, function: Callable[..., None], *arrays: Array) -> None:
    """Calls `function` with each line of arrays whose shapes differ only along a valid `axis`."""
    moved = tuple(moved_last(a, (axis,)) for a in arrays)
    for index in Nest(shape(moved[0])[:-1], "C"):
        function(*tuple(part_at(a, index) for a in moved))


def moved_last(a: Array, axes: Shape) -> Array:
    return with_axes(a, (*other_axes(axes, rank(a)), *axes))
