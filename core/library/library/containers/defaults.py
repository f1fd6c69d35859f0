"""`collections.defaultdict` and `collections.Counter`: dicts with a value for missing keys."""

import collections

from .. import intrinsics as op
from ..intrinsics import Value, admit, fit, implements, item_type, never, reject, shared
from .columns import nothing, put
from .dicts import Dict, add_entry, empty_for, stored_key, value_at
from .lists import sorted_list
from .tables import new_table, values_of


@implements("collections.defaultdict")
def new_defaultdict(
    factory: Value = None, source: Value = (), /, *, _types: Value = None, **named: Value
) -> Value:
    if factory is not None and not callable(factory):
        reject(f"a defaultdict's first argument must be callable or None, not {factory}")
    result = empty_for(DefaultDict, _types, source, named, factory)
    result.update(source, **named)
    return result


@shared("collections.defaultdict")
class DefaultDict(Dict):
    default_factory: Value

    def __getitem__(self, key: Value, _types: Value = None) -> Value:
        factory = self.default_factory
        if factory is None:
            return Dict.__getitem__(self, key)
        admit(self, op.type_of(key), item_type(_made(factory, _types)))
        stored, _, place = stored_key(self, key)
        if op.less_equal(0, place):
            return value_at(self, place)
        # The factory may change the dict, so the key is looked for again.
        value = fit(self, 1, _make(factory, _types))
        self[stored] = value
        return value


def _make(factory: Value, types: Value) -> Value:
    """A new container's element types are those that the caller's use of it shows."""
    is_container = any(
        factory is cls for cls in (list, set, dict, collections.deque, collections.Counter)
    )
    return factory(_types=types) if is_container else factory()


def _made(factory: Value, types: Value) -> Value:
    yield _make(factory, types)


@implements("collections.Counter")
def new_counter(source: Value = None, /, *, _types: Value = None, **named: Value) -> Value:
    if source is None or hasattr(source, "keys"):
        result = empty_for(Counter, _types, () if source is None else source, named)
    else:
        result = new_table(Counter, admit(_types, item_type(source), int), nothing())
    result.update(source, **named)
    return result


@shared("collections.Counter")
class Counter(Dict):
    def __getitem__(self, key: Value) -> Value:
        return self.get(key, 0)

    def __delitem__(self, key: Value) -> None:
        self.pop(key, None)

    def __eq__(self, other: Value) -> Value:
        if not _is_counter(other):
            return self.items() == other.items() if isinstance(other, dict) else NotImplemented
        return all(self[key] == other[key] for key in _keys_of_both(self, other))

    def __le__(self, other: Value) -> Value:
        if not _is_counter(other):
            return NotImplemented
        return all(self[key] <= other[key] for key in _keys_of_both(self, other))

    def __lt__(self, other: Value) -> Value:
        return self <= other and self != other if _is_counter(other) else NotImplemented

    def __add__(self, other: Value, _types: Value = None) -> Value:
        return _combined(self, other, lambda a, b: a + b, _types)

    def __sub__(self, other: Value, _types: Value = None) -> Value:
        return _combined(self, other, lambda a, b: a - b, _types)

    def __or__(self, other: Value, _types: Value = None) -> Value:
        return _combined(self, other, max, _types)

    def __and__(self, other: Value, _types: Value = None) -> Value:
        return _combined(self, other, min, _types)

    def __pos__(self, _types: Value = None) -> Value:
        return _combined(self, self, lambda a, _: a, _types)

    def __neg__(self, _types: Value = None) -> Value:
        return _combined(self, self, lambda a, _: -a, _types)

    def __iadd__(self, other: Value) -> Value:
        return _become(self, self + other)

    def __isub__(self, other: Value) -> Value:
        return _become(self, self - other)

    def __ior__(self, other: Value) -> Value:
        return _become(self, self | other)

    def __iand__(self, other: Value) -> Value:
        return _become(self, self & other)

    def update(self, source: Value = None, /, **named: Value) -> None:
        _tally(self, source, 1)
        _tally(self, named, 1)

    def subtract(self, source: Value = None, /, **named: Value) -> None:
        _tally(self, source, -1)
        _tally(self, named, -1)

    def total(self) -> Value:
        return sum(self.values())

    def elements(self) -> Value:
        for key, count in self.items():
            for _ in range(count):
                yield key

    def most_common(self, n: Value = None, *, _types: Value = None) -> Value:
        ranked = sorted_list(self.items(), key=lambda item: item[1], reverse=True, _types=_types)
        if n is not None:
            del ranked[max(n, 0) :]
        return ranked


def _is_counter(x: Value) -> bool:
    return op.class_name(x) == "collections.Counter"


def _keys_of_both(a: Value, b: Value) -> Value:
    yield from a
    yield from b


def _tally(counter: Value, source: Value, sign: int) -> None:
    if hasattr(source, "keys"):
        for key, count in source.items():
            _count(counter, key, count if sign > 0 else -count)
    elif source is not None:
        for key in op.variable(source):
            _count(counter, key, sign)


def _count(counter: Value, key: Value, change: Value) -> None:
    admit(counter, op.type_of(key), op.type_of(change))
    stored, code, place = stored_key(counter, key)
    if op.less(place, 0):
        add_entry(counter, stored, code, change)
    else:
        put(values_of(counter), place, fit(counter, 1, value_at(counter, place) + change))


def _combined(a: Value, b: Value, combine: Value, given: Value) -> Value:
    """The counts that come out positive."""
    if not _is_counter(b):
        return NotImplemented
    counts = item_type(_keys_of_both(a.values(), b.values()))
    types = admit(given, item_type(_keys_of_both(a, b)), int if counts == never() else counts)
    result = new_table(Counter, types, nothing())
    for key in _keys_of_both(a, b):
        count = combine(a[key], b[key])
        if count > 0:
            result[key] = count
    return result


def _become(counter: Value, other: Value) -> Value:
    counter.clear()
    counter.update(other)
    return counter
