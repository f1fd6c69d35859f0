"""New arrays, and new shapes for contiguous memory."""

from typing import NoReturn

from ..intrinsics import (
    Array,
    Pointer,
    Shape,
    Type,
    Value,
    address,
    allocate,
    below,
    bit_or,
    equal,
    itemsize,
    less,
    literally,
    maximum,
    mul,
    mul_overflows,
    order,
    outlined,
    reject,
    select,
    variable,
    view,
)
from .shapes import LONGEST_AXIS


def new_array(lengths: Shape, element: Type, layout: str = "C", zeroed: bool = False) -> Array:
    """An array of a NumPy element type. Bad lengths raise as NumPy's do."""
    count = 1
    invalid = False
    for length in lengths:
        invalid = bit_or(invalid, below(LONGEST_AXIS, length))
        invalid = bit_or(invalid, mul_overflows(count, length))
        count = mul(count, length)
    memory = allocate(element, select(invalid, -1, count), zeroed)
    if equal(address(memory), 0):
        refuse_shape(variable(lengths), variable(itemsize(element)))
    return view(memory, lengths, lengths, layout, True)


@outlined
def refuse_shape(lengths: Shape, size: int) -> NoReturn:
    for length in lengths:
        if less(length, 0):
            raise ValueError("negative dimensions are not allowed")
        if mul_overflows(size, length):
            raise ValueError(f"an array of shape {lengths} is too big")
        size = mul(size, maximum(length, 1))
    raise MemoryError(f"unable to allocate {size} bytes for an array of shape {lengths}")


def contiguous(memory: Pointer, lengths: Shape, layout: str = "C", writable: bool = True) -> Array:
    """A view of memory that holds exactly so many elements, in "C" or "F" order."""
    return view(memory, lengths, lengths, layout, writable)


def as_layout(requested: Value, like: Array = None) -> Value:
    """An `order=` argument as "C" or "F". With an array to follow, it may be "K" or "A"."""
    if requested is not None and literally(requested) in ("C", "F"):
        return requested
    if requested is not None and (like is None or requested not in ("K", "A")):
        reject(f"order {requested} is not understood", 'use "C" or "F"')
    return "F" if like is not None and order(like) == "F" else "C"
