"""Stable sorting. Real keys go to the runtime's routines; others are merged here, by `<` alone."""

from .. import intrinsics as op
from ..intrinsics import Number, Pointer, Value, element_type, itemsize, kind, outlined
from ..numbers.kinds import FLOAT, INT, fits_int64
from ..numbers.machine import cast
from .columns import at, get, new_column, put

# Runs this long are sorted by insertion.
_FIRST_RUN = 4


def sorted_column(column: Pointer, count: int, key: Value, reverse: bool) -> Pointer:
    """The values in order, in this column or in a new one of just that length."""
    if element_type(column) == op.never():
        return column
    if key is not None:
        keys = new_column(op.item_type(_keys(column, count, key)), count)
        for k in range(count):
            put(keys, k, key(get(column, k)))
        return _arranged(column, _order(keys, count, reverse), count, reverse)
    if _is_real(column) and kind(column) == "i" and itemsize(column) == 8:
        op.routine("sort_integers", column, count, reverse)
        return column
    return _arranged(column, _order(column, count, reverse), count, reverse)


def _keys(column: Pointer, count: int, key: Value) -> Value:
    yield key(get(column, count))


def _is_real(column: Pointer) -> bool:
    return op.is_number(op.placeholder(element_type(column))) and kind(column) != "c"


def _mirrored(k: int, count: int, reverse: bool) -> Value:
    return op.select(reverse, op.sub_exact(op.sub_exact(count, 1), k), k)


@outlined
def _arranged(column: Pointer, order: Pointer, count: int, reverse: bool) -> Pointer:
    result = new_column(element_type(column), count)
    for k in range(count):
        place = get(order, _mirrored(k, count, reverse))
        put(result, k, get(column, _mirrored(place, count, reverse)))
    return result


@outlined
def _order(keys: Pointer, count: int, reverse: bool) -> Pointer:
    """The places of the keys in ascending order, counted from the end if `reverse`.

    Reversing before and after keeps equal keys in their first order.
    """
    room = op.add_exact(count, count)
    order = new_column(INT, room)
    if _is_real(keys):
        for k in range(count):
            put(order, op.add_exact(k, k), _rank(get(keys, _mirrored(k, count, reverse))))
        op.routine("order_by_rank", order, room)
    else:
        _merge_sort(order, count, lambda k: get(keys, _mirrored(k, count, reverse)))
    return order


def _rank(x: Number) -> Value:
    """An int that is ordered as the number is. NaN comes last."""
    if kind(x) != "f":
        return cast(x, INT) if fits_int64(x) else op.bit_xor(cast(x, INT), -(2**63))
    real = cast(x, FLOAT)
    size = op.convert(op.reinterpret(op.absolute(real), INT), INT)
    return op.select(op.less(real, 0.0), op.neg(size), size)


def _merge_sort(order: Pointer, count: int, key_at: Value) -> None:
    """Fills the first half of `order`. The second holds the left run of each merge."""
    for k in range(count):
        key, hole, first = key_at(k), k, op.bit_and(k, -_FIRST_RUN)
        while hole > first and key < key_at(get(order, op.sub_exact(hole, 1))):
            put(order, hole, get(order, op.sub_exact(hole, 1)))
            hole = op.sub_exact(hole, 1)
        put(order, hole, k)
    width = _FIRST_RUN
    while width < count:
        start = 0
        while op.add_exact(start, width) < count:
            middle = op.add_exact(start, width)
            stop = op.minimum(op.add_exact(middle, width), count)
            if key_at(get(order, middle)) < key_at(get(order, op.sub_exact(middle, 1))):
                op.move(at(order, count), at(order, start), op.mul_exact(width, 8))
                _merge(order, count, op.add_exact(count, width), start, middle, stop, key_at)
            start = stop
        width = op.add_exact(width, width)


def _merge(
    order: Pointer, left: int, left_stop: int, place: int, right: int, stop: int, key_at: Value
) -> None:
    while left < left_stop and right < stop:
        a, b = get(order, left), get(order, right)
        takes_right = bool(key_at(b) < key_at(a))
        put(order, place, op.select(takes_right, b, a))
        step = op.convert(op.variable(takes_right), INT)
        left, right = op.add_exact(left, op.sub_exact(1, step)), op.add_exact(right, step)
        place = op.add_exact(place, 1)
    op.move(at(order, place), at(order, left), op.mul_exact(op.sub_exact(left_stop, left), 8))
