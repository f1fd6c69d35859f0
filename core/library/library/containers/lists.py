"""`list`."""

from .. import intrinsics as op
from ..intrinsics import Pointer, Value, admit, fit, held, implements, item_type, shared, unlikely
from ..iterators.protocol import is_counted, length_hint
from ..numbers.conversions import index
from . import columns
from .columns import at, get, items_of, new_column, nothing, put, size_of, untyped
from .sequences import Sequence, insertion_place, place_in
from .sorting import sorted_column


@implements("builtins.list")
def new_list(iterable: Value = (), /, *, _types: Value = None) -> Value:
    if isinstance(iterable, tuple):
        return from_tuple(_types, op.variable(iterable))
    if isinstance(iterable, list):
        return _copy_of(_types, iterable, 0, len(iterable))
    types = admit(_types, item_type(iterable))
    column, size, capacity = collected(types, iterable)
    return List(types, untyped(column), size, False, False, capacity)


@implements("hooks.list_display")
def display(*items: Value, _types: Value = None) -> Value:
    return from_tuple(_types, op.variable(items))


@implements("builtins.sorted")
def sorted_list(
    iterable: Value, /, *, key: Value = None, reverse: Value = False, _types: Value = None
) -> Value:
    result = new_list(iterable, _types=_types)
    column = sorted_column(items_of(result), len(result), key, op.variable(bool(reverse)))
    return _over(result._types, column, len(result))


def from_tuple(given: Value, items: Value) -> Value:
    types = admit(given, item_type(items))
    if len(items) == 0:
        return List(types, nothing(), 0, False, False, 0)
    column = new_column(held(types, 0), op.variable(len(items)))
    place = op.variable(0)
    for item in items:
        put(column, place, fit(types, 0, item))
        place = op.add_exact(place, 1)
    return _over(types, column, place)


def collected(types: Value, iterable: Value) -> tuple[Pointer, int, int]:
    """A column of all the items, how many there are, and its capacity."""
    capacity = op.variable(length_hint(iterable))
    column = new_column(held(types, 0), capacity)
    size = 0
    for item in iterable:
        if not is_counted(iterable):
            if unlikely(op.equal(size, capacity)):
                column, capacity = columns.grown(column, size, op.add_exact(size, 1))
        put(column, size, fit(types, 0, item))
        size = op.add_exact(size, 1)
    return column, size, capacity


@shared("builtins.list")
class List(Sequence):
    def __iter__(self) -> Value:
        # Unless the list grows meanwhile, this is one counted loop.
        start = 0
        while op.less(start, self._size):
            stop = size_of(self)
            for k in range(start, stop):
                if unlikely(op.less_equal(self._size, k)):
                    return
                yield get(items_of(self), k)
            start = stop

    def __reversed__(self) -> Value:
        return _backwards(self, size_of(self))

    def __slice__(self, key: Value, _types: Value = None) -> Value:
        start, count, step = _span(self, key)
        if key.step is None:
            return _copy_of(_types, self, start, count)
        types = admit(_types, held(self, 0))
        column = new_column(held(types, 0), count)
        for k in range(count):
            put(column, k, fit(types, 0, self.__item__(op.add(start, op.mul(k, step)))))
        return _over(types, column, count)

    def __add__(self, other: Value, _types: Value = None) -> Value:
        if not isinstance(other, list):
            return NotImplemented
        both = op.join(held(self, 0), held(other, 0))
        types = admit(admit(_types, held(self, 0) if both is None else both), held(other, 0))
        size = op.add_exact(len(self), len(other))
        column = new_column(held(types, 0), size)
        _convert_run(types, column, items_of(self), len(self))
        _convert_run(types, at(column, len(self)), items_of(other), len(other))
        return _over(types, column, size)

    @implements("builtins.list.__rmul__")
    def __mul__(self, times: Value, _types: Value = None) -> Value:
        if not op.is_number(times):
            return NotImplemented
        types = admit(_types, held(self, 0))
        column, size = _repeated(types, items_of(self), len(self), index(op.variable(times)))
        return _over(types, column, size)

    def __imul__(self, times: Value) -> Value:
        column, size = _repeated(self._types, items_of(self), len(self), index(op.variable(times)))
        _replace(self, column, size, size)
        return self

    def append(self, x: Value, /) -> None:
        item = fit(self, 0, x)
        size = size_of(self)
        _reserve(self, op.add_exact(size, 1))
        put(items_of(self), size, item)
        self._size = op.add_exact(size, 1)

    def extend(self, iterable: Value, /) -> None:
        if isinstance(iterable, list):
            size, count = len(self), len(iterable)
            _reserve(self, op.add_exact(size, count))
            _convert_run(self._types, self._slot(size), items_of(iterable), count)
            self._size = op.add_exact(size, count)
        else:
            for item in op.variable(iterable):
                self.append(item)

    def insert(self, key: Value, x: Value, /) -> None:
        item = fit(self, 0, x)
        place, size = insertion_place(self, key), size_of(self)
        _reserve(self, op.add_exact(size, 1))
        columns.open_gap(self._slot(place), op.sub_exact(size, place))
        op.write(self._slot(place), item)
        self._size = op.add_exact(size, 1)

    def pop(self, key: Value = -1, /) -> Value:
        if op.equal(self._size, 0):
            raise IndexError("pop from empty list")
        if op.is_constant(key) and key == -1:
            last = op.sub_exact(size_of(self), 1)
            item = self.__item__(last)
            columns.vacate(self._slot(last))
            self._size = last
            return item
        place = place_in(self, op.variable(key), "pop index")
        item = self.__item__(place)
        self._delete(place)
        return item

    def clear(self) -> None:
        self._items, self._size, self._capacity = nothing(), 0, 0

    def copy(self, _types: Value = None) -> Value:
        result = _copy_of(_types, self, 0, len(self))
        result._is_typed = self._is_typed
        return result

    def sort(self, *, key: Value = None, reverse: Value = False) -> None:
        column, size, backwards = items_of(self), len(self), op.variable(bool(reverse))
        if key is None:
            _replace(self, sorted_column(column, size, None, backwards), size, size)
            return
        # As in CPython, the key function sees an empty list, which it may not change.
        self.clear()
        try:
            column = sorted_column(column, size, key, backwards)
        finally:
            has_changed = self._capacity != 0
            _replace(self, column, size, size)
        if has_changed:
            raise ValueError("list modified during sort")

    def _slot(self, k: int) -> Pointer:
        return at(items_of(self), k)

    def _delete(self, k: int) -> None:
        self._size = op.sub_exact(self._size, 1)
        columns.close_gap(self._slot(k), op.sub_exact(self._size, k))

    def _assign(self, key: Value, iterable: Value) -> None:
        # The items are copied first, as they may come from this very list.
        items, given, _ = collected(self._types, op.variable(iterable))
        start, count, step = _span(self, key)
        if step == 1:
            _splice(self, start, count, items, given)
            return
        if given != count:
            raise ValueError(
                f"attempt to assign sequence of size {given} to extended slice of size {count}"
            )
        for k in range(count):
            op.write(self._slot(op.add(start, op.mul(k, step))), get(items, k))

    def _cut(self, key: Value) -> None:
        start, count, step = _span(self, key)
        if step != 1 and count > 1:
            # What lies between the cuts moves down, which leaves one run to cut.
            stride = abs(step)
            first = start if step > 0 else start - (count - 1) * stride
            start = first
            for k in range(count - 1):
                columns.copy_run(self._slot(start), self._slot(first + k * stride + 1), stride - 1)
                start += stride - 1
        if count > 0:
            _splice(self, start, count, items_of(self), op.variable(0))


def _over(types: Value, column: Pointer, size: int) -> Value:
    return List(types, untyped(column), size, False, False, size)


def _replace(items: Value, column: Pointer, size: int, capacity: int) -> None:
    items._items, items._size, items._capacity = untyped(column), size, capacity


def _reserve(items: Value, needed: int) -> None:
    if unlikely(op.less(items._capacity, needed)):
        column, items._capacity = columns.grown(items_of(items), items._size, needed)
        items._items = untyped(column)


def _splice(items: Value, start: int, count: int, source: Pointer, given: int) -> None:
    """Replaces `count` items by `given` others. The size only covers places that are filled."""
    size, stop = len(items), op.add_exact(start, count)
    resized = op.add_exact(op.sub_exact(size, count), given)
    if resized != size:
        _reserve(items, resized)
        following = items._slot(op.add_exact(start, given))
        columns.copy_run(following, items._slot(stop), op.sub_exact(size, stop))
    columns.copy_run(items._slot(start), source, given)
    items._size = resized
    columns.vacate_run(items._slot(resized), op.sub_exact(size, resized))


def _span(items: Value, key: Value) -> tuple[int, int, int]:
    """The first place, the count and the step of a slice."""
    start, stop, step = key.indices(len(items))
    if key.step is None:
        return start, op.maximum(op.sub_exact(stop, start), 0), 1
    return start, len(range(start, stop, step)), step


def _copy_of(given: Value, source: Value, start: int, count: int) -> Value:
    types = admit(given, held(source, 0))
    column = new_column(held(types, 0), count)
    _convert_run(types, column, source._slot(start), count)
    return _over(types, column, count)


def _convert_run(types: Value, target: Pointer, source: Pointer, count: int) -> None:
    if op.element_type(target) == op.element_type(source):
        columns.copy_run(target, source, count)
    else:
        for k in range(count):
            put(target, k, fit(types, 0, get(source, k)))


def _repeated(types: Value, source: Pointer, count: int, times: int) -> tuple[Pointer, int]:
    times = op.maximum(times, 0)
    size = op.select(op.mul_overflows(count, times), -1, op.mul(count, times))
    column = new_column(held(types, 0), size)
    # Each item in turn, so that `[x] * n` is a plain fill.
    for k in range(op.minimum(count, size)):
        item = fit(types, 0, get(source, k))
        for turn in range(times):
            put(column, op.add_exact(op.mul_exact(turn, count), k), item)
    return column, size


def _backwards(items: Value, size: int) -> Value:
    for k in range(op.sub_exact(size, 1), -1, -1):
        if unlikely(op.less_equal(items._size, k)):
            return
        yield get(items_of(items), k)
