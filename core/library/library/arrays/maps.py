"""Element-wise expressions, and stores of them."""

from collections.abc import Callable

import numpy as np

from ..intrinsics import (
    Array,
    Shape,
    Type,
    Value,
    data,
    element_type,
    implements,
    in_parallel,
    is_writable,
    lazy_map,
    load,
    option,
    order,
    outlined,
    overlaps,
    overwrite,
    placeholder,
    rank,
    shape,
    store,
    type_of,
    unlikely,
)
from ..numbers.machine import cast
from ..parallel.shares import Part, part_of_nest, parts_of_nest
from .allocation import contiguous, new_array
from .shapes import broadcast_shape, broadcasts_to
from .traversal import common_layout, positions


def elementwise(kernel: Callable[..., Value], *operands: Value) -> Value:
    """`kernel` of numbers and broadcast arrays: a lazy map, or a number if there are no axes."""
    lengths = common_shape(operands)
    if len(lengths) == 0:
        return kernel(*tuple(as_scalar(operand) for operand in operands))
    return lazy_map(kernel, lengths, common_layout(operands), *operands)


def common_shape(operands: Value, error: Value = ValueError) -> Shape:
    lengths: Shape = ()
    for operand in operands:
        if isinstance(operand, np.ndarray):
            own = shape(operand)
            lengths = own if len(lengths) == 0 else broadcast_shape(lengths, own, error)
    return lengths


def as_scalar(value: Value) -> Value:
    """The element of an array with no axes. Anything else is itself."""
    return load(value, ()) if isinstance(value, np.ndarray) and rank(value) == 0 else value


def copied(a: Array, element: Type, lengths: Shape, layout: str) -> Array:
    """A new array, still lazy, of `a` cast to `element` and broadcast, unchecked, to `lengths`."""
    return lazy_map(lambda x: cast(x, element), lengths, layout, a)


def converted(a: Array, element: Type) -> Array:
    """`a` if it has this element type, or else a lazy cast of it."""
    if element_type(a) == element:
        return a
    return copied(a, element, shape(a), common_layout((a,)))


@implements("hooks.compute")
def compute(a: Array) -> Array:
    result = new_array(shape(a), element_type(a), order(a))
    initialize(result, a)
    return result


def initialize(target: Array, source: Array) -> None:
    """Copies between arrays of one shape and element type that lie apart."""
    nest = positions(target, source)
    if not option("parallel") or rank(target) == 0:
        for index in nest:
            store(target, index, load(source, index), source)
        return
    parts = parts_of_nest(nest.__bounds__()[1], target.size)
    for part in range(parts):
        in_parallel()
        for index in Part(nest, part_of_nest(nest.__bounds__()[1], parts, part)):
            store(target, index, load(source, index), source)


def fill(target: Array, value: Value) -> None:
    """Stores a value of the element type everywhere."""
    nest = positions(target)
    if not option("parallel") or rank(target) == 0:
        for index in nest:
            store(target, index, value)
        return
    parts = parts_of_nest(nest.__bounds__()[1], target.size)
    for part in range(parts):
        in_parallel()
        for index in Part(nest, part_of_nest(nest.__bounds__()[1], parts, part)):
            store(target, index, value)


def assign(target: Array, value: Array) -> None:
    """Stores an array, cast and broadcast, as if all of it were read before any is written."""
    require_writable(target)
    lengths, element, layout = shape(target), element_type(target), common_layout((target,))
    if not broadcasts_to(shape(value), lengths):
        raise ValueError(
            f"could not broadcast input array from shape {shape(value)} into shape {lengths}"
        )
    overwrite(target, copied(value, element, lengths, layout))


@implements("hooks.overwrite")
def store_all(target: Array, source: Array) -> None:
    # One copy of the loop serves both cases. `spare` owns the temporary, so that `destination`
    # only borrows, and the usual case counts no reference.
    clash = overlaps(target, source)
    spare, destination = placeholder(type_of(data(target))), target
    if unlikely(clash):
        spare = data(new_array(shape(target), element_type(target)))
    if unlikely(clash):
        destination = contiguous(spare, shape(target), order(source))
    initialize(destination, source)
    if unlikely(clash):
        copy_back(target, destination)


@outlined
def copy_back(target: Array, temporary: Array) -> None:
    initialize(target, temporary)


def apart_from(target: Array, source: Array) -> Array:
    """`source`, or a copy if it may share memory with `target`, for stores in no set pattern."""
    if unlikely(np.may_share_memory(target, source)):
        return copy_aside(source, common_layout((source,)))
    return source


@outlined
def copy_aside(a: Array, layout: str) -> Array:
    return copied(a, element_type(a), shape(a), layout)


def require_writable(a: Array) -> None:
    if not is_writable(a):
        raise ValueError("assignment destination is read-only")


def without_leading_ones(a: Array, ndim: int) -> Array:
    """Drops the axes of length 1 by which a stored value may outrank its target."""
    if rank(a) <= ndim:
        return a
    if shape(a)[0] != 1:
        raise ValueError(f"could not broadcast input array from shape {shape(a)} into {ndim} axes")
    return without_leading_ones(a[0, ...], ndim)
