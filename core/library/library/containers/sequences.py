"""What lists and deques have in common."""

from .. import intrinsics as op
from ..intrinsics import Pointer, Value, class_name, shared, unlikely
from ..numbers.conversions import index
from .columns import size_of
from .keys import is_same


@shared("keelback.Sequence")
class Sequence:
    """A subclass has `_slot(k)`, the address of an item, and `_delete(k)`."""

    _types: Value
    _items: Pointer
    _size: int
    _is_typed: bool
    _is_raw: bool
    _capacity: int

    def __len__(self) -> Value:
        return size_of(self)

    def __item__(self: Value, k: int) -> Value:
        return op.read(self._slot(k))

    def __getitem__(self: Value, key: Value) -> Value:
        return op.read(self._slot(place_in(self, op.variable(key), "index")))

    def __setitem__(self: Value, key: Value, value: Value) -> None:
        if isinstance(key, slice) and isinstance(self, list):
            self._assign(key, value)  # type: ignore[attr-defined]
        else:
            item = op.fit(self, 0, value)
            op.write(self._slot(place_in(self, op.variable(key), "assignment index")), item)

    def __delitem__(self: Value, key: Value) -> None:
        if isinstance(key, slice) and isinstance(self, list):
            self._cut(key)  # type: ignore[attr-defined]
        else:
            self._delete(place_in(self, op.variable(key), "assignment index"))

    def __contains__(self: Value, x: Value) -> Value:
        return _search(self, op.variable(x), 0, size_of(self)) >= 0

    def __eq__(self: Value, other: Value) -> Value:
        if class_name(other) != class_name(self):
            return NotImplemented
        return len(self) == len(other) and _common_length(self, other) == len(self)

    def __lt__(self: Value, other: Value) -> Value:
        if class_name(other) != class_name(self):
            return NotImplemented
        k = _common_length(self, other)
        if k < min(len(self), len(other)):
            return self.__item__(k) < other.__item__(k)
        return len(self) < len(other)

    def __le__(self: Value, other: Value) -> Value:
        if class_name(other) != class_name(self):
            return NotImplemented
        k = _common_length(self, other)
        if k < min(len(self), len(other)):
            return self.__item__(k) <= other.__item__(k)
        return len(self) <= len(other)

    def __iadd__(self: Value, iterable: Value) -> Value:
        self.extend(iterable)
        return self

    def count(self: Value, x: Value, /) -> Value:
        found = 0
        for item in self:
            found = op.add_exact(found, op.convert(is_same(item, x), int))
        return found

    def index(self: Value, x: Value, start: Value = 0, stop: Value = None, /) -> Value:
        first, end, _ = slice(start, stop).indices(len(self))
        place = _search(self, op.variable(x), first, end)
        if place < 0:
            raise ValueError(f"{x!r} is not in {_name(self)}")
        return place

    def remove(self: Value, x: Value, /) -> None:
        place = _search(self, op.variable(x), 0, size_of(self))
        if place < 0:
            raise ValueError(f"{_name(self)}.remove(x): x not in {_name(self)}")
        self._delete(place)

    def reverse(self: Value) -> None:
        last = op.sub_exact(len(self), 1)
        for k in range(op.shift_right(len(self), 1)):
            low, high = self._slot(k), self._slot(op.sub_exact(last, k))
            item = op.read(low)
            op.write(low, op.read(high))
            op.write(high, item)


def place_in(sequence: Value, key: Value, what: str) -> Value:
    """The place that an index means. Unlike an array's, it is always checked."""
    k, size = index(key), size_of(sequence)
    if unlikely(not op.below(k, size)):
        k = op.add(k, size)
        if not op.below(k, size):
            raise IndexError(f"{_name(sequence)} {what} out of range")
    return k


def insertion_place(sequence: Value, key: Value) -> Value:
    k, size = index(op.variable(key)), size_of(sequence)
    return op.select(op.less(k, 0), op.maximum(op.add(k, size), 0), op.minimum(k, size))


def _name(sequence: Value) -> str:
    return "list" if isinstance(sequence, list) else "deque"


def _search(sequence: Value, x: Value, start: int, stop: int) -> int:
    for k in range(start, stop):
        # A comparison may have shortened it.
        if op.less(k, sequence._size) and is_same(sequence.__item__(k), x):
            return k
    return -1


def _common_length(a: Value, b: Value) -> int:
    k = 0
    while k < min(len(a), len(b)) and is_same(a.__item__(k), b.__item__(k)):
        k = op.add_exact(k, 1)
    return k
