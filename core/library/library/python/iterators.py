"""`enumerate`, `zip` and `reversed`. Over counted sources, each is one counted loop."""

from .. import intrinsics as op
from ..intrinsics import Value, attribute, implements, is_constant, record, reject
from ..iterators.protocol import bounds_of, is_counted, length_hint
from ..numbers.conversions import index

# A longer range of constants stays a loop inside these.
_MOST_UNROLLED = 32


@implements("builtins.enumerate")
def new_enumerate(iterable: Value, start: Value = 0) -> Value:
    return Enumerate(_linear(iterable), index(start))


@record("builtins.enumerate")
class Enumerate:
    _source: Value
    _first: int

    def __bounds__(self) -> Value:
        return bounds_of(self._source)

    def __iter__(self) -> Value:
        count = self._first
        for item in self._source:
            yield count, item
            count += 1

    def __length_hint__(self) -> Value:
        return length_hint(self._source)

    def __item__(self, k: int) -> Value:
        start = self._source.__bounds__()[0]
        place = k if is_constant(start) and start == 0 else op.sub_exact(k, start)
        count = place if is_constant(self._first) and self._first == 0 else self._first + place
        return count, self._source.__item__(k)

    def __items__(self) -> Value:
        items = _known_items(self._source)
        if items is NotImplemented:
            return items
        return tuple((self._first + k, items[k]) for k in op.constant_range(0, len(items)))


@implements("builtins.zip")
def new_zip(*iterables: Value, strict: Value = False) -> Value:
    return Zip(tuple(_linear(iterable) for iterable in iterables), strict)


@record("builtins.zip")
class Zip:
    _sources: Value
    _strict: bool

    def __bounds__(self) -> Value:
        if any(bounds_of(source) is NotImplemented for source in self._sources):
            return NotImplemented
        counts = tuple(_count(source) for source in self._sources)
        if len(counts) == 0:
            return 0, 0
        # A strict zip finds out that its sources differ when it is asked for one more item.
        return 0, min(counts) + (max(counts) != min(counts)) if self._strict else min(counts)

    def __iter__(self) -> Value:
        others = tuple(s if _has_places(s) else iter(s) for s in self._sources[1:])
        k = 0
        for first in self._sources[0]:
            row: Value = (first,)
            for other in others:
                for item in _next_of(other, k):
                    row = (*row, item)
                    break
                else:
                    _check_lengths(self._strict)
                    return
            yield row
            k = op.add_exact(k, 1)
        if self._strict:
            for other in others:
                for _ in _next_of(other, k):
                    _check_lengths(True)

    def __length_hint__(self) -> Value:
        return min(length_hint(source) for source in self._sources)

    def __item__(self, k: int) -> Value:
        _check_lengths(self._strict and any(k == _count(source) for source in self._sources))
        return tuple(source.__item__(_place(source, k)) for source in self._sources)

    def __items__(self) -> Value:
        columns = tuple(_known_items(source) for source in self._sources)
        count = len(columns[0]) if columns and columns[0] is not NotImplemented else 0
        for column in columns:
            if column is NotImplemented:
                return NotImplemented
            if len(column) != count and (not is_constant(self._strict) or self._strict):
                return NotImplemented
            count = len(column) if len(column) < count else count
        return tuple(tuple(column[k] for column in columns) for k in op.constant_range(0, count))


def _has_places(source: Value) -> bool:
    """Whether its items can be had by number, with no iterator."""
    return isinstance(source, list) or is_counted(source)


def _next_of(source: Value, k: int) -> Value:
    """Something to loop over, whose first item is the source's next, after `k` others."""
    return _one_item(source, k) if _has_places(source) else source


def _one_item(source: Value, k: int) -> Value:
    if k < (len(source) if isinstance(source, list) else _count(source)):
        yield source.__item__(k if isinstance(source, list) else _place(source, k))


def _check_lengths(differ: bool) -> None:
    if differ:
        raise ValueError("zip() arguments have different lengths")


@implements("builtins.reversed")
def new_reversed(sequence: Value) -> Value:
    if hasattr(sequence, "__reversed__"):
        return sequence.__reversed__()
    if op.defines(sequence, "__len__") and op.defines(sequence, "__getitem__"):
        return map(sequence.__getitem__, range(len(sequence) - 1, -1, -1))
    source = _linear(sequence)
    if bounds_of(source) is NotImplemented or hasattr(source, "__once__"):
        reject(f"{sequence} is not reversible")
    return Reversed(source)


@record("builtins.reversed")
class Reversed:
    _source: Value

    def __bounds__(self) -> Value:
        start, stop = self._source.__bounds__()
        return -max(start, stop), -start

    def __item__(self, k: int) -> Value:
        return self._source.__item__(op.sub_exact(-1, k))

    def __items__(self) -> Value:
        items = _known_items(self._source)
        return items if items is NotImplemented else items[::-1]


@attribute("builtins.enumerate.__once__", "builtins.zip.__once__", "builtins.reversed.__once__")
def is_iterator(iterator: Value) -> bool:
    return True


def _known_items(source: Value) -> Value:
    if isinstance(source, tuple):
        return source
    if isinstance(source, range) and is_constant(source) and len(source) > _MOST_UNROLLED:
        return NotImplemented
    return source.__items__() if hasattr(source, "__items__") else NotImplemented


def _count(source: Value) -> Value:
    start, stop = source.__bounds__()
    return max(stop, 0) if is_constant(start) and start == 0 else max(start, stop) - start


def _place(source: Value, k: int) -> Value:
    start = source.__bounds__()[0]
    return k if is_constant(start) and start == 0 else op.add_exact(start, k)


def _linear(iterable: Value) -> Value:
    """The iterable, with one int for each place even if its loop is a nest."""
    if isinstance(iterable, tuple):
        return iterable
    if isinstance(iterable, str) and is_constant(iterable) and len(iterable) <= _MOST_UNROLLED:
        return tuple(iterable)
    bounds = bounds_of(iterable)
    if bounds is NotImplemented or not isinstance(bounds[0], tuple):
        return iterable
    starts, stops = bounds
    return Flattened(iterable, starts, tuple(max(b - a, 0) for a, b in zip(starts, stops)))


@record("keelback.Flattened")
class Flattened:
    _nest: Value
    _starts: Value
    _counts: Value

    def __bounds__(self) -> Value:
        total = 1
        for count in self._counts:
            total *= count
        return 0, total

    def __item__(self, k: int) -> Value:
        places: Value = ()
        for start, count in zip(self._starts[::-1], self._counts[::-1]):
            places, k = (start + op.rem(k, count), *places), op.div(k, count)
        return self._nest.__item__(places)
