"""Shapes, indices and strides as tuples. An `axis` here is in range, and constant or not."""

from ..intrinsics import (
    Array,
    Shape,
    Value,
    assume,
    bit_and,
    bit_or,
    broadcast_length,
    constant_range,
    convert,
    div,
    equal,
    is_constant,
    is_number,
    kind,
    less,
    mul,
    not_equal,
    reject,
    rem,
    select,
    shape,
)

LONGEST_AXIS = 2**56


def up_to(count: int) -> Shape:
    """The constants below `count`. A loop over them is unrolled."""
    return constant_range(0, count)


def repeated(value: Value, count: int) -> Value:
    return tuple(value for _ in constant_range(0, count))


def picked(items: Shape, axis: int) -> int:
    if is_constant(axis):
        return items[axis]
    item = items[0]
    for k in constant_range(1, len(items)):
        item = select(equal(axis, k), items[k], item)
    return item


def replaced(items: Shape, axis: int, item: int) -> Shape:
    if is_constant(axis):
        return (*items[:axis], item, *items[axis + 1 :])
    return tuple(select(equal(axis, k), item, items[k]) for k in up_to(len(items)))


def removed(items: Shape, axis: int) -> Shape:
    if is_constant(axis):
        return (*items[:axis], *items[axis + 1 :])
    return tuple(select(less(k, axis), items[k], items[k + 1]) for k in up_to(len(items) - 1))


def inserted(items: Shape, axis: int, item: int) -> Shape:
    if is_constant(axis):
        return (*items[:axis], item, *items[axis:])
    before, after = (*items, item), (item, *items)
    moved = tuple(select(less(k, axis), before[k], after[k]) for k in up_to(len(before)))
    return replaced(moved, axis, item)


def permuted(items: Shape, axes: Shape) -> Shape:
    return tuple(picked(items, axis) for axis in axes)


def product(lengths: Shape) -> int:
    """The number of elements in an existing array of this shape."""
    if len(lengths) == 0:
        return 1
    count = lengths[0]
    for length in lengths[1:]:
        count = assume(mul(count, length), 0, 2**63 - 1)
    return count


def size_of(a: Array) -> int:
    return product(shape(a))


def is_index(value: Value) -> bool:
    return is_number(value) and kind(value) in ("i", "u")


def as_int(value: Value) -> Value:
    """An integer argument as a Python int. Constants stay so, and a huge `uint64` stays huge."""
    if not is_index(value):
        reject(f"expected an integer, not {value}")
    if is_constant(value):
        return value
    number = convert(value, int)
    return select(less(number, 0), 2**63 - 1, number) if kind(value) == "u" else number


def as_ints(value: Value) -> Shape:
    """An argument that is one integer or a tuple of them, such as a shape."""
    if isinstance(value, tuple):
        return tuple(as_int(item) for item in value)
    return (as_int(value),)


def same_shape(first: Shape, second: Shape) -> bool:
    if len(first) != len(second):
        return False
    same = True
    for k in up_to(len(first)):
        same = bit_and(same, equal(first[k], second[k]))
    return same


def broadcast_shape(first: Shape, second: Shape, error: Value = ValueError) -> Shape:
    """The shape that both broadcast to, if there is one."""
    shared = len(first) if len(first) < len(second) else len(second)
    lengths = (*first[: len(first) - shared], *second[: len(second) - shared])
    for k in constant_range(-shared, 0):
        ours, theirs = first[k], second[k]
        if bit_and(not_equal(ours, theirs), bit_and(not_equal(ours, 1), not_equal(theirs, 1))):
            raise error(f"operands could not be broadcast together with shapes {first} {second}")
        lengths = (*lengths, broadcast_length(ours, theirs))
    return lengths


def broadcasts_to(lengths: Shape, target: Shape) -> bool:
    if len(lengths) > len(target):
        return False
    fits = True
    for k in constant_range(-len(lengths), 0):
        fits = bit_and(fits, bit_or(equal(lengths[k], target[k]), equal(lengths[k], 1)))
    return fits


def unraveled(flat: int, lengths: Shape) -> Shape:
    """The index of an element that exists, from its number in C order."""
    if len(lengths) <= 1:
        return (flat,)[: len(lengths)]
    return (*unraveled(div(flat, lengths[-1]), lengths[:-1]), rem(flat, lengths[-1]))
