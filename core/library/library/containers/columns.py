"""Columns: blocks of values of one type, which every container is made of.

A place that holds no value holds no reference either, so a column can be freed at any moment. Any
loop may be interrupted, so none runs while a reference is in two places on one share.
"""

from .. import intrinsics as op
from ..intrinsics import Pointer, Type, Value, element_type, holds_references, itemsize, outlined
from ..numbers.kinds import UINT64

BYTE = op.number_type("u", 1)
LONGEST = 2**56
_LEAST_CAPACITY = 8


def nothing() -> Pointer:
    """What a container has in a field where it has no column yet."""
    return op.placeholder(op.type_of(op.allocate(BYTE, 0)))


def untyped(column: Pointer) -> Pointer:
    return op.offset(column, 0, BYTE)


def items_of(container: Value) -> Pointer:
    """A sequence's items, or a table's keys."""
    return op.offset(container._items, 0, op.held(container, 0))


def size_of(container: Value) -> Value:
    return op.assume(container._size, 0, LONGEST)


def at(column: Pointer, place: int) -> Pointer:
    return op.offset(column, op.mul_exact(place, itemsize(column)))


def get(column: Pointer, place: int) -> Value:
    return op.read(op.offset(column, op.mul_exact(place, itemsize(column))))


def put(column: Pointer, place: int, value: Value) -> None:
    op.write(op.offset(column, op.mul_exact(place, itemsize(column))), value)


def new_column(element: Type, capacity: int, zeroed: bool = False) -> Pointer:
    column = op.allocate(element, op.select(op.below(LONGEST, capacity), -1, capacity), zeroed)
    if op.equal(op.address(column), 0):
        raise MemoryError
    return column


@outlined
def grown(column: Pointer, size: int, needed: int) -> tuple[Pointer, int]:
    """A column that has taken over the first `size` values, and its capacity."""
    capacity = op.maximum(op.maximum(op.add_exact(size, size), needed), _LEAST_CAPACITY)
    larger = new_column(element_type(column), capacity)
    used = op.mul_exact(size, itemsize(column))
    op.move(larger, column, used)
    if holds_references(element_type(column)):
        # The larger column's second half is still zero.
        op.move(column, op.offset(larger, used), used)
    return larger, capacity


def copy_run(target: Pointer, source: Pointer, count: int) -> None:
    """Copies values, last first if need be, so that the runs may overlap."""
    if not holds_references(element_type(target)):
        op.move(target, source, op.mul_exact(count, itemsize(target)))
    else:
        _share_run(target, source, op.variable(count))


@outlined
def _share_run(target: Pointer, source: Pointer, count: int) -> None:
    is_forward = op.below(op.address(target), op.address(source))
    for k in range(count):
        place = op.select(is_forward, k, op.sub_exact(op.sub_exact(count, 1), k))
        put(target, place, get(source, place))


def vacate(place: Pointer) -> None:
    """Gives up the references of the value there."""
    if holds_references(element_type(place)):
        op.write(place, op.placeholder(element_type(place)))


def vacate_run(first: Pointer, count: int) -> None:
    if holds_references(element_type(first)):
        for k in range(count):
            vacate(at(first, k))


def open_gap(place: Pointer, following: int) -> None:
    """Moves values up by one, into a vacant place."""
    op.move(at(place, 1), place, op.mul_exact(following, itemsize(place)))
    _forget(place)


def close_gap(place: Pointer, following: int) -> None:
    """Drops one value, and moves down those that follow."""
    vacate(place)
    op.move(place, at(place, 1), op.mul_exact(following, itemsize(place)))
    _forget(at(place, following))


def _forget(place: Pointer) -> None:
    """Zeroes a value whose references have moved elsewhere."""
    if holds_references(element_type(place)):
        for word in op.constant_range(0, itemsize(place), 8):
            op.write(op.offset(place, word, UINT64), op.convert(0, UINT64))
