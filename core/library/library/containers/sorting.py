"""Stable sorting. Reals and short tuples of them go to the runtime; others are merged by `<`."""

from .. import intrinsics as op
from ..intrinsics import Pointer, Value, element_type, itemsize, kind, outlined
from ..numbers.kinds import INT
from ..numbers.machine import cast
from ..ordering.ranks import real_rank
from .columns import at, get, new_column, put

# Runs this long are sorted by insertion.
_FIRST_RUN = 4
# Each number in a key takes a pass of its own.
_MOST_PASSES = 4


def sorted_column(column: Pointer, count: int, key: Value, reverse: bool) -> Pointer:
    """The values in order, in this column or in a new one of just that length."""
    if element_type(column) == op.never():
        return column
    if key is not None:
        keys = new_column(op.item_type(_keys(column, count, key)), count)
        for k in range(count):
            put(keys, k, key(get(column, k)))
        return _arranged(column, _order(keys, count, reverse), count, reverse)
    if _has_identical_ties(column, count):
        op.routine(f"sort_{kind(column)}8", op.offset(column, 0, INT), count, 0, count)
        for k in range(op.select(reverse, op.shift_right(count, 1), 0)):
            opposite = _mirrored(k, count, True)
            low, high = get(column, k), get(column, opposite)
            put(column, k, high)
            put(column, opposite, low)
        return column
    return _arranged(column, _order(column, count, reverse), count, reverse)


def _keys(column: Pointer, count: int, key: Value) -> Value:
    yield key(get(column, count))


def _has_identical_ties(column: Pointer, count: int) -> bool:
    """Whether these are 8-byte numbers for which any sort is stable, as it is without -0.0."""
    if not op.is_number(_sample(column)) or kind(column) == "c" or itemsize(column) != 8:
        return False
    if kind(column) != "f":
        return True
    words, found = op.offset(column, 0, INT), False
    for k in range(count):
        found = op.bit_or(found, op.equal(get(words, k), -(2**63)))
    return not found


def _sample(column: Pointer) -> Value:
    return op.placeholder(element_type(column))


def _leaves(key: Value) -> Value:
    """What is in a key and in its tuples, in the order in which it is compared."""
    if op.class_name(key) != "builtins.tuple":
        return (key,)
    return tuple(leaf for item in key for leaf in _leaves(item))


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
    order = new_column(INT, op.add_exact(count, count))
    leaves = _leaves(_sample(keys))
    if 0 < len(leaves) <= _MOST_PASSES and all(op.is_number(x) and kind(x) != "c" for x in leaves):
        _rank_sort(order, count, lambda k: _leaves(get(keys, _mirrored(k, count, reverse))), leaves)
    else:
        _merge_sort(order, count, lambda k: get(keys, _mirrored(k, count, reverse)))
    return order


def _rank_sort(order: Pointer, count: int, leaves_at: Value, leaves: Value) -> None:
    """Fills the first half of `order`, by one stable pass for each leaf, from the last."""
    ranks = at(order, count)
    for k in range(count):
        put(ranks, k, cast(real_rank(leaves_at(k)[-1]), INT))
    op.routine("order_ranks", order, count, ranks, count)
    for leaf in op.constant_range(len(leaves) - 2, -1, -1):
        moves = new_column(INT, count)
        for k in range(count):
            put(ranks, k, cast(real_rank(leaves_at(get(order, k))[leaf]), INT))
        op.routine("order_ranks", moves, count, ranks, count)
        for k in range(count):
            put(ranks, k, get(order, get(moves, k)))
        op.move(order, ranks, op.mul_exact(count, 8))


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
