"""Tuples. The compiler itself handles their length, and constant indices and slices."""

from .. import intrinsics as op
from ..intrinsics import Value, constant_range, implements, is_number, reject, type_of
from ..numbers.conversions import index
from ..numbers.kinds import INT, UNSIGNED, is_half

# Past this, a jump or a table is quicker than a chain of selects.
_LONGEST_CHAIN = 8


@implements("builtins.tuple.__add__")
def concatenate(a: Value, b: Value) -> Value:
    return (*a, *b) if isinstance(b, tuple) else NotImplemented


@implements("builtins.tuple.__mul__", "builtins.tuple.__rmul__")
def repeat(items: Value, count: Value) -> Value:
    if not is_number(count):
        return NotImplemented
    return tuple(item for _ in constant_range(0, op.literally(count)) for item in items)


@implements("builtins.tuple.__eq__")
def equal(a: Value, b: Value) -> Value:
    if not isinstance(b, tuple):
        return NotImplemented
    return len(a) == len(b) and all(a[k] == b[k] for k in constant_range(0, len(a)))


@implements("builtins.tuple.__lt__")
def less(a: Value, b: Value) -> Value:
    return _precedes(a, b, False) if isinstance(b, tuple) else NotImplemented


@implements("builtins.tuple.__le__")
def less_equal(a: Value, b: Value) -> Value:
    return _precedes(a, b, True) if isinstance(b, tuple) else NotImplemented


def _precedes(a: Value, b: Value, or_equal: bool) -> Value:
    for x, y in zip(a, b):
        if x != y:
            return x <= y if or_equal else x < y
    return len(a) <= len(b) if or_equal else len(a) < len(b)


@implements("builtins.tuple.__contains__")
def contains(items: Value, x: Value) -> Value:
    return any(item == x for item in items)


@implements("builtins.tuple.count")
def count(items: Value, x: Value) -> Value:
    return sum(bool(item == x) for item in items)


@implements("builtins.tuple.index")
def find(items: Value, x: Value, start: Value = 0, stop: Value = None) -> Value:
    first, end, _ = slice(start, stop).indices(len(items))
    for k in constant_range(0, len(items)):
        if first <= k < end and items[k] == x:
            return k
    raise ValueError("tuple.index(x): x not in tuple")


@implements("builtins.tuple.__getitem__")
def get(items: Value, key: Value) -> Value:
    if isinstance(key, slice):
        reject("a slice of a tuple needs constant bounds", help="a tuple's length is in its type")
    k = index(key)
    place = op.select(k < 0, op.add(k, len(items)), k)
    if len(items) == 0 or not op.below(place, len(items)):
        raise IndexError("tuple index out of range")
    return item_at(items, place)


@implements("builtins.tuple.__bounds__")
def bounds(items: Value) -> tuple[int, int]:
    return 0, len(items)


@implements("builtins.tuple.__item__")
def item_at(items: Value, k: int) -> Value:
    if len(items) == 0:
        raise IndexError("tuple index out of range")
    common = type_of(items[0])
    for item in items:
        common = op.join(common, type_of(item))
        if common is None:
            reject(f"the items of {items} have different types, so its index must be a constant")
    is_plain = all(is_number(item) and type_of(item) == common for item in items)
    if is_plain and len(items) <= _LONGEST_CHAIN and op.kind(common) != "c" and not is_half(common):
        chosen = op.variable(items[0])
        for place in constant_range(1, len(items)):
            chosen = op.select(op.equal(k, place), items[place], chosen)
        return chosen
    for place in constant_range(1, len(items)):
        if op.equal(k, place):
            return items[place]
    return items[0]


@implements("builtins.tuple.__hash__")
def hashed(items: Value) -> Value:
    """Rounds of xxHash over the items' hashes, which gives CPython's numbers."""
    state = op.convert(2870177450012600261, UNSIGNED)
    for item in items:
        state = op.add(state, op.mul(op.convert(hash(item), UNSIGNED), 14029467366897019727))
        state = op.bit_or(op.shift_left(state, 31), op.shift_right(state, 33))
        state = op.mul(state, 11400714785074694791)
    code = op.convert(op.add(state, len(items) ^ 2870177450012600261 ^ 3527539), INT)
    return op.select(op.equal(code, -1), 1546275796, code)
