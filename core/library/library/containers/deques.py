"""`collections.deque`, as a ring."""

from .. import intrinsics as op
from ..intrinsics import Pointer, Value, admit, fit, implements, outlined, shared, unlikely
from ..numbers.conversions import index
from .columns import at, copy_run, items_of, new_column, nothing, untyped, vacate
from .sequences import Sequence, insertion_place

_LEAST_CAPACITY = 8


@implements("collections.deque")
def new_deque(iterable: Value = (), maxlen: Value = None, *, _types: Value = None) -> Value:
    if maxlen is not None and maxlen < 0:
        raise ValueError("maxlen must be non-negative")
    limit = -1 if maxlen is None else index(maxlen)
    result = Deque(
        admit(_types, op.item_type(iterable)), nothing(), 0, False, False, 0, 0, limit, 0
    )
    for item in op.variable(iterable):
        result.append(item)
    return result


@shared("collections.deque")
class Deque(Sequence):
    """`_limit` is -1 if there is none. `_changes` lets a loop notice that items have moved."""

    _head: int
    _limit: int
    _changes: int

    @property
    def maxlen(self) -> Value:
        return None if self._limit < 0 else self._limit

    def __iter__(self) -> Value:
        return _walk(self, self._changes, range(len(self)), True)

    def __reversed__(self) -> Value:
        return _walk(self, self._changes, range(len(self) - 1, -1, -1), False)

    def __add__(self, other: Value, _types: Value = None) -> Value:
        if op.class_name(other) != "collections.deque":
            return NotImplemented
        return self.copy(_types).__iadd__(other)

    @implements("collections.deque.__rmul__")
    def __mul__(self, times: Value, _types: Value = None) -> Value:
        return self.copy(_types).__imul__(times) if op.is_number(times) else NotImplemented

    def __imul__(self: Value, times: Value) -> Value:
        items = list(self) * times
        self.clear()
        self.extend(items)
        return self

    def append(self, x: Value, /) -> None:
        item = fit(self, 0, x)
        _make_room(self)
        op.write(self._slot(self._size), item)
        self._size = op.add_exact(self._size, 1)
        if op.below(self._limit, self._size):
            self.popleft()

    def appendleft(self, x: Value, /) -> None:
        item = fit(self, 0, x)
        _make_room(self)
        self._head = op.sub_exact(op.select(op.equal(self._head, 0), self._capacity, self._head), 1)
        op.write(at(items_of(self), self._head), item)
        self._size = op.add_exact(self._size, 1)
        if op.below(self._limit, self._size):
            self.pop()

    def pop(self) -> Value:
        _shrink(self)
        return _taken(self._slot(self._size))

    def popleft(self) -> Value:
        _shrink(self)
        head = self._head
        self._head = _wrapped(self, op.add_exact(head, 1))
        return _taken(at(items_of(self), head))

    def extend(self, iterable: Value, /) -> None:
        for item in _apart(iterable):
            self.append(item)

    def extendleft(self, iterable: Value, /) -> None:
        for item in _apart(iterable):
            self.appendleft(item)

    def insert(self, key: Value, x: Value, /) -> None:
        if self._size == self._limit:
            raise IndexError("deque already at its maximum size")
        place = insertion_place(self, key)
        self.rotate(-place)
        self.appendleft(x)
        self.rotate(place)

    def rotate(self, steps: Value = 1, /) -> None:
        _rotate(self, index(op.variable(steps)))

    def clear(self) -> None:
        self._changes = op.add(self._changes, op.minimum(self._size, 1))
        self._items, self._size, self._capacity, self._head = nothing(), 0, 0, 0

    def copy(self, _types: Value = None) -> Value:
        result = new_deque(self, _types=_types)
        result._limit = self._limit
        return result

    def _slot(self, k: int) -> Pointer:
        return at(items_of(self), _wrapped(self, op.add_exact(self._head, k)))

    def _delete(self, k: int) -> None:
        self.rotate(-k)
        self.popleft()
        self.rotate(k)


def _wrapped(ring: Value, place: int) -> Value:
    return op.select(op.less(place, ring._capacity), place, op.sub_exact(place, ring._capacity))


def _taken(place: Pointer) -> Value:
    item = op.read(place)
    vacate(place)
    return item


def _shrink(ring: Value) -> None:
    if op.equal(ring._size, 0):
        raise IndexError("pop from an empty deque")
    ring._size, ring._changes = op.sub_exact(ring._size, 1), op.add(ring._changes, 1)


def _make_room(ring: Value) -> None:
    ring._changes = op.add(ring._changes, 1)
    if unlikely(op.equal(ring._size, ring._capacity)):
        column, ring._capacity = _unwound(items_of(ring), ring._head, ring._size)
        ring._items, ring._head = untyped(column), 0


@outlined
def _unwound(full: Pointer, head: int, size: int) -> tuple[Pointer, int]:
    """A larger column with the same items from its start, and its capacity."""
    capacity = op.maximum(op.add_exact(size, size), _LEAST_CAPACITY)
    column = new_column(op.element_type(full), capacity)
    copy_run(column, at(full, head), op.sub_exact(size, head))
    copy_run(at(column, op.sub_exact(size, head)), full, head)
    return column, capacity


@outlined
def _rotate(ring: Value, steps: int) -> None:
    size = len(ring)
    if size > 1:
        right = steps % size
        ring._changes = op.add(ring._changes, 1)
        if right <= size - right:
            for _ in range(right):
                ring.appendleft(ring.pop())
        else:
            for _ in range(size - right):
                ring.append(ring.popleft())


def _apart(iterable: Value) -> Value:
    """A deque may be extended by itself."""
    is_deque = op.class_name(iterable) == "collections.deque"
    return list(iterable) if is_deque else op.variable(iterable)


def _walk(ring: Value, changes: int, places: Value, checks_at_end: bool) -> Value:
    for k in places:
        _require_unchanged(ring, changes)
        yield ring.__item__(k)
    if checks_at_end:
        _require_unchanged(ring, changes)


def _require_unchanged(ring: Value, changes: int) -> None:
    if op.not_equal(ring._changes, changes):
        raise RuntimeError("deque mutated during iteration")
