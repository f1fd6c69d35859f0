"""The hash table behind dicts and sets.

Entries are columns in insertion order: keys, their codes (zero where one was deleted) and a dict's
values. The index is at most half full, and is probed by double hashing. Each 32-bit slot has an
entry's place plus one in the bits under the mask, and spare bits of its code above them, so a probe
seldom looks at a wrong key. A slot is zero if it was never used, and the mask once it is deleted.
"""

from .. import intrinsics as op
from ..intrinsics import Pointer, Type, Value, held, outlined, shared, unlikely
from ..numbers.kinds import INT, UINT32
from .columns import at, copy_run, get, items_of, new_column, nothing, put, size_of, untyped, vacate
from .keys import code_of, is_same, unshared_code

_LEAST_CAPACITY = 8
_MOST_CAPACITY = 2**31
# Below this size a table grows fourfold, as memory matters less than rebuilding.
_SMALL = 2**13


@shared("keelback.Table")
class Table:
    """`_mask` is zero while there is no index: in an empty table, and in one from the host."""

    _types: Value
    _items: Pointer
    _size: int
    _is_typed: bool
    _is_raw: bool
    _used: int
    _room: int
    _mask: int
    _index: Pointer
    _codes: Pointer

    def __len__(self) -> Value:
        return size_of(self)

    def __contains__(self, key: Value) -> Value:
        return op.less_equal(0, find(self, op.variable(key)))

    def __iter__(self) -> Value:
        return entries(self, self._size, key_at)


def new_table(cls: Type, types: Value, *rest: Value) -> Value:
    return cls(types, nothing(), 0, False, False, 0, 0, 0, nothing(), nothing(), *rest)


def values_of(table: Value) -> Pointer:
    return op.offset(table._values, 0, held(table, 1))


def key_at(table: Value, place: int) -> Value:
    return get(items_of(table), place)


def find(table: Value, key: Value) -> Value:
    """The place of a key's entry, or -1."""
    return probe(table, key, code_of(key))


def probe(table: Value, key: Value, code: int) -> Value:
    mask = table._mask
    if op.equal(mask, 0):
        return -1
    tag, slot = _tag(code, mask), _first_slot(code, mask)
    while True:
        entry = _slot_at(table._index, slot)
        place = op.sub_exact(op.bit_xor(entry, tag), 1)
        if op.below(place, op.sub_exact(mask, 1)) and is_same(get(items_of(table), place), key):
            return op.assume(place, 0, _MOST_CAPACITY)
        if op.equal(entry, 0):
            return -1
        slot = _next_slot(slot, code, mask)


def add_key(table: Value, key: Value, code: int) -> Value:
    """Adds an entry for a key that the table lacks, and gives its place."""
    if unlikely(op.equal(table._room, 0)):
        _make_room(table)
    place = table._used
    _link(table._index, table._codes, table._mask, place, _stored_code(key, code, place))
    put(items_of(table), place, key)
    table._used, table._room = op.add_exact(place, 1), op.sub_exact(table._room, 1)
    table._size = op.add_exact(table._size, 1)
    return place


def remove(table: Value, place: int) -> None:
    _unlink(table._index, table._codes, table._mask, place)
    table._size = op.sub_exact(table._size, 1)
    vacate(at(items_of(table), place))
    if isinstance(table, dict):
        vacate(at(values_of(table), place))


def last_place(table: Value) -> Value:
    """The place of the newest entry, in a table that is not empty."""
    while not _is_live(table._codes, op.sub_exact(table._used, 1)):
        table._used = op.sub_exact(table._used, 1)
    return op.sub_exact(table._used, 1)


def clear(table: Value) -> None:
    table._size, table._used, table._room, table._mask = 0, 0, 0, 0
    table._items, table._index, table._codes = nothing(), nothing(), nothing()
    if isinstance(table, dict):
        table._values = nothing()  # type: ignore[attr-defined]


def entries(table: Value, size: int, entry_at: Value) -> Value:
    """`entry_at` of each place, for as long as the table keeps this size."""
    place, left = -1, size
    while True:
        _require_size(table, size)
        place = op.add_exact(place, 1)
        if op.less_equal(table._used, place):
            return
        if _is_live(table._codes, place):
            if op.equal(left, 0) and isinstance(table, dict):
                raise RuntimeError("dictionary keys changed during iteration")
            left = op.sub_exact(left, 1)
            yield entry_at(table, place)


def entries_backwards(table: Value, size: int, used: int, entry_at: Value) -> Value:
    for place in range(op.sub_exact(used, 1), -1, -1):
        _require_size(table, size)
        if op.less(place, table._used) and _is_live(table._codes, place):
            yield entry_at(table, place)
    _require_size(table, size)


def index_entries(table: Value) -> None:
    """Gives an index to a table in which the host has only put keys and values."""
    size = size_of(table)
    if size > 0:
        index, codes, mask = _new_index(size)
        for place in range(size):
            key = key_at(table, place)
            _link(index, codes, mask, place, _stored_code(key, code_of(key), place))
        # The host's columns are full, so the first new key makes room.
        table._index, table._codes, table._mask = index, codes, mask


def _require_size(table: Value, size: int) -> None:
    if op.not_equal(table._size, size):
        name = "dictionary" if isinstance(table, dict) else "Set"
        raise RuntimeError(f"{name} changed size during iteration")


def _stored_code(key: Value, code: int, place: int) -> Value:
    return unshared_code(place) if _is_unequal_to_itself(key) else code


def _is_unequal_to_itself(key: Value) -> Value:
    if isinstance(key, tuple):
        return any(_is_unequal_to_itself(item) for item in key)
    return op.is_number(key) and op.kind(key) in ("f", "c") and key != key


@outlined
def _make_room(table: Value) -> None:
    """Moves the live entries to new columns. Nothing changes until nothing can fail."""
    size, used, old = table._size, table._used, table._codes
    index, codes, mask = _rebuilt_index(old, size, used)
    capacity = op.add_exact(op.shift_right(mask, 1), 1)
    keys = _compacted(items_of(table), old, size, used, capacity)
    if isinstance(table, dict):
        values = _compacted(values_of(table), old, size, used, capacity)
        table._values = untyped(values)  # type: ignore[attr-defined]
    table._items, table._index, table._codes = untyped(keys), index, codes
    table._mask, table._used, table._room = mask, size, op.sub_exact(capacity, size)


@outlined
def _compacted(column: Pointer, codes: Pointer, size: int, used: int, capacity: int) -> Pointer:
    result = new_column(op.element_type(column), capacity)
    if op.equal(size, used):
        copy_run(result, column, size)
        return result
    count = 0
    for place in range(used):
        if _is_live(codes, place):
            put(result, count, get(column, place))
            count = op.add_exact(count, 1)
    return result


@outlined
def _rebuilt_index(old: Pointer, size: int, used: int) -> tuple[Pointer, Pointer, int]:
    index, codes, mask = _new_index(op.mul_exact(size, op.select(op.less(size, _SMALL), 4, 2)))
    count = 0
    for place in range(used):
        if _is_live(old, place):
            _link(index, codes, mask, count, _code_at(old, place))
            count = op.add_exact(count, 1)
    return index, codes, mask


def _new_index(needed: int) -> tuple[Pointer, Pointer, int]:
    """Empty slots, room for codes, and the mask, for at least this many entries."""
    if needed > _MOST_CAPACITY:
        raise MemoryError("too many entries in a dict or a set")
    unused_bits = op.leading_zeros(op.sub_exact(op.maximum(needed, _LEAST_CAPACITY), 1))
    capacity = op.shift_left(op.variable(1), op.sub_exact(64, unused_bits))
    slots = op.add_exact(capacity, capacity)
    block = new_column(INT, slots, True)
    return untyped(block), untyped(at(block, capacity)), op.sub_exact(slots, 1)


@outlined
def _link(index: Pointer, codes: Pointer, mask: int, place: int, code: int) -> None:
    slot = _first_slot(code, mask)
    while op.not_equal(_slot_at(index, slot), 0):
        slot = _next_slot(slot, code, mask)
    _set_slot(index, slot, op.bit_or(_tag(code, mask), op.add_exact(place, 1)))
    put(op.offset(codes, 0, INT), place, code)


@outlined
def _unlink(index: Pointer, codes: Pointer, mask: int, place: int) -> None:
    code = _code_at(codes, place)
    slot = _first_slot(code, mask)
    while op.not_equal(op.bit_and(_slot_at(index, slot), mask), op.add_exact(place, 1)):
        slot = _next_slot(slot, code, mask)
    _set_slot(index, slot, mask)
    put(op.offset(codes, 0, INT), place, op.variable(0))


def _code_at(codes: Pointer, place: int) -> Value:
    return get(op.offset(codes, 0, INT), place)


def _is_live(codes: Pointer, place: int) -> bool:
    return op.not_equal(_code_at(codes, place), 0)


def _tag(code: int, mask: int) -> Value:
    return op.bit_and(code, op.bit_xor(mask, 2**32 - 1))


def _first_slot(code: int, mask: int) -> Value:
    return op.bit_and(op.shift_right(code, op.leading_zeros(mask)), mask)


def _next_slot(slot: int, code: int, mask: int) -> Value:
    return op.bit_and(op.add(slot, op.bit_or(op.shift_right(code, 20), 1)), mask)


def _slot_at(index: Pointer, slot: int) -> Value:
    return op.convert(get(op.offset(index, 0, UINT32), slot), INT)


def _set_slot(index: Pointer, slot: int, entry: int) -> None:
    put(op.offset(index, 0, UINT32), slot, op.convert(entry, UINT32))
