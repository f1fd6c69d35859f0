"""Sorting of vectors, by the runtime's routines. Complex numbers and times take several passes."""

from .. import intrinsics as op
from ..arrays.allocation import contiguous, new_array
from ..arrays.maps import converted, copied, elementwise, initialize
from ..arrays.reshaping import ravel
from ..arrays.shapes import permuted, product, size_of, up_to
from ..intrinsics import (
    Array,
    Shape,
    Type,
    Value,
    element_type,
    itemsize,
    kind,
    load,
    outlined,
    shape,
)
from ..numbers.kinds import FLOAT32, INT32, INT64
from .ranks import REAL_KINDS, ranks


def sortable_type(of: Type) -> Type:
    """The type that numbers are sorted as: the routines take none of under four bytes."""
    if itemsize(of) >= 4 or kind(of) == "V":
        return element_type(of)
    return FLOAT32 if kind(of) == "f" else INT32


def scratch_copy(a: Array) -> Array:
    """The elements in a new vector, which `settle` needs not copy again."""
    return ravel(copied(a, sortable_type(a), shape(a), "C"))


def scratch_for(a: Array, axes: Shape) -> Array:
    """A vector with room for any one part of `a` that spans these axes."""
    length = product(permuted(shape(a), axes)) if size_of(a) > 0 else 0
    return new_array((length,), sortable_type(a))


def refill(scratch: Array, part: Array) -> Array:
    initialize(contiguous(op.data(scratch), shape(part)), converted(part, element_type(scratch)))
    return scratch


def settle(line: Array, first: int, stop: int) -> None:
    """Sorts an aligned vector far enough that the places `first:stop` hold their final values."""
    if kind(line) not in REAL_KINDS:
        rearrange_stably(line)
    elif op.order(line) == "C" and itemsize(line) >= 4:
        name = "sort_" + kind(line) + ("4" if itemsize(line) == 4 else "8")
        op.routine(name, op.data(line), len(line), first, stop)
    else:
        settle_aside(line, op.variable(first), op.variable(stop))


def settle_any(line: Array, first: int, stop: int) -> None:
    """As `settle`, for a vector that may be a misaligned view."""
    if op.unlikely(op.address(op.data(line)) % itemsize(line) != 0):
        settle_aside(line, op.variable(first), op.variable(stop))
    else:
        settle(line, first, stop)


@outlined
def settle_aside(line: Array, first: int, stop: int) -> None:
    values = scratch_copy(line)
    settle(values, first, stop)
    initialize(line, converted(values, element_type(line)))


def rearrange_stably(line: Array) -> None:
    values = taken(line, stable_order(line))
    initialize(line, values)


def taken(line: Array, places: Array) -> Array:
    """`line[places]`, for a vector of places that are known to be in range."""
    result = new_array(shape(places), element_type(line))
    for k in range(len(places)):
        op.store(result, (k,), load(line, (int(load(places, (k,))),)), line)
    return result


def stable_order(line: Array) -> Array:
    """The places of a vector's elements, from the least."""
    order = new_array(shape(line), INT64)
    write_order(line, order, new_array(shape(line), INT64))
    return order


def write_order(line: Array, order: Array, spare: Array) -> None:
    """`spare` is room for as many integers, which all the lines of an array can share."""
    if op.order(order) != "C":
        initialize(order, stable_order(line))
        return
    columns = rank_columns(line)
    initialize(spare, columns[-1])
    op.routine("order_ranks", op.data(order), len(order), op.data(spare), len(spare))
    for column in columns[-2::-1]:
        reorder_by(column, order)


def rank_columns(line: Array) -> Value:
    count = len(ranks(op.placeholder(element_type(line))))
    return tuple(rank_column(line, k) for k in up_to(count))


def rank_column(line: Array, k: int) -> Array:
    return elementwise(lambda x: ranks(x)[k], line)


@outlined
def reorder_by(line: Array, order: Array) -> None:
    """Sorts places by a key that outranks those they were sorted by."""
    initialize(order, taken(order, stable_order(taken(line, order))))


def lexical_order(keys: Value) -> Array:
    """The order by several vectors, of which the last counts most. There is at least one."""
    order = stable_order(keys[0])
    for key in keys[1:]:
        reorder_by(key, order)
    return order
