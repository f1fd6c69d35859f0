"""`dict` and its views."""

from .. import intrinsics as op
from ..intrinsics import Pointer, Type, Value, admit, fit, implements, item_type, record, shared
from . import tables
from .columns import get, nothing, put
from .keys import code_of, is_same
from .sets import SetLike
from .tables import Table, find, key_at, new_table, values_of


@implements("builtins.dict")
def new_dict(source: Value = (), /, *, _types: Value = None, **named: Value) -> Value:
    result = empty_for(Dict, _types, source, named)
    result.update(source, **named)
    return result


@implements("hooks.dict_display")
def display(*pairs: Value, _types: Value = None) -> Value:
    return new_dict(op.variable(pairs), _types=_types)


@implements("builtins.dict.fromkeys")
def from_keys(keys: Value, value: Value = None, /, *, _types: Value = None) -> Value:
    result = new_table(Dict, admit(_types, item_type(keys), op.type_of(value)), nothing())
    for key in keys:
        result[key] = value
    return result


def empty_for(cls: Type, given: Value, source: Value, named: Value, *rest: Value) -> Value:
    """An empty mapping whose types can hold the entries of `source` and of the keywords."""
    pair = item_type(_all_pairs(source, named))
    types = admit(given, item_type(_half(pair, 0)), item_type(_half(pair, 1)))
    return new_table(cls, types, nothing(), *rest)


def pairs_of(source: Value) -> Value:
    return source.items() if hasattr(source, "keys") else op.variable(source)


def _all_pairs(source: Value, named: Value) -> Value:
    yield from pairs_of(source)
    yield from named.items()


def _half(pair: Type, which: int) -> Value:
    """Only its type is of use."""
    if pair != op.never():
        key, value = op.placeholder(pair)
        yield (key, value)[which]


def value_at(table: Value, place: int) -> Value:
    return get(values_of(table), place)


def item_at(table: Value, place: int) -> Value:
    return key_at(table, place), value_at(table, place)


def add_entry(table: Value, key: Value, code: int, value: Value) -> None:
    stored_key, stored_value = fit(table, 0, key), fit(table, 1, value)
    place = tables.add_key(table, stored_key, code)
    put(values_of(table), place, stored_value)


def stored_key(table: Value, key: Value) -> tuple[Value, int, int]:
    """The key as the table would hold it, its code, and its place or -1."""
    stored = fit(table, 0, key)
    code = code_of(stored)
    return stored, code, tables.probe(table, stored, code)


@shared("builtins.dict")
class Dict(Table):
    _values: Pointer

    def __getitem__(self, key: Value) -> Value:
        return value_at(self, _required(self, op.variable(key)))

    def __setitem__(self, key: Value, value: Value) -> None:
        _widen(self, key, value)
        _store(self, fit(self, 0, key), fit(self, 1, value))

    def __delitem__(self, key: Value) -> None:
        tables.remove(self, _required(self, op.variable(key)))

    def __reversed__(self) -> Value:
        return tables.entries_backwards(self, self._size, self._used, key_at)

    def __eq__(self, other: Value) -> Value:
        if not isinstance(other, dict):
            return NotImplemented
        return len(self) == len(other) and all(item in other.items() for item in self.items())

    def __or__(self, other: Value, _types: Value = None) -> Value:
        if not isinstance(other, dict):
            return NotImplemented
        result = self.copy(_types)
        result.update(other)
        return result

    def __ior__(self, other: Value) -> Value:
        self.update(other)
        return self

    def keys(self) -> Value:
        return Keys(self, key_at)

    def values(self) -> Value:
        return Values(self, value_at)

    def items(self) -> Value:
        return Items(self, item_at)

    def get(self, key: Value, default: Value = None, /) -> Value:
        place = find(self, op.variable(key))
        if op.less(place, 0):
            return default
        return value_at(self, place)

    def setdefault(self, key: Value, default: Value = None, /) -> Value:
        _widen(self, key, default)
        stored, code, place = stored_key(self, key)
        if op.less_equal(0, place):
            return value_at(self, place)
        value = fit(self, 1, default)
        add_entry(self, stored, code, value)
        return value

    def pop(self, key: Value, default: Value = ..., /) -> Value:
        place = (_required if default is ... else find)(self, op.variable(key))
        if default is not ... and op.less(place, 0):
            return default
        value = value_at(self, place)
        tables.remove(self, place)
        return value

    def popitem(self) -> Value:
        if len(self) == 0:
            raise KeyError("popitem(): dictionary is empty")
        place = tables.last_place(self)
        item = item_at(self, place)
        tables.remove(self, place)
        return item

    def update(self, source: Value = (), /, **named: Value) -> None:
        for key, value in pairs_of(source):
            self[key] = value
        for key, value in named.items():
            self[key] = value

    def clear(self) -> None:
        tables.clear(self)

    def copy(self, _types: Value = None) -> Value:
        types = admit(_types, op.held(self, 0), op.held(self, 1))
        factory = (self.default_factory,) if hasattr(self, "default_factory") else ()
        result = new_table(type(self), types, nothing(), *factory)
        result._is_typed = self._is_typed
        for key, value in self.items():
            result[key] = value
        return result


def _widen(table: Value, key: Value, value: Value) -> None:
    """Lets inference learn of the key and the value in one pass."""
    admit(table, op.type_of(key), op.type_of(value))


def _store(table: Value, key: Value, value: Value) -> None:
    code = code_of(key)
    place = tables.probe(table, key, code)
    if op.less(place, 0):
        place = tables.add_key(table, key, code)
    put(values_of(table), place, value)


def _required(table: Value, key: Value) -> Value:
    place = find(table, key)
    if op.less(place, 0):
        raise KeyError(key)
    return place


@record("keelback.View")
class View:
    _table: Value
    _entry_at: Value

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Value:
        return tables.entries(self._table, self._table._size, self._entry_at)

    def __reversed__(self) -> Value:
        table = self._table
        return tables.entries_backwards(table, table._size, table._used, self._entry_at)


@record("builtins.dict_keys")
class Keys(View, SetLike):
    def __contains__(self, key: Value) -> bool:
        return key in self._table


@record("builtins.dict_values")
class Values(View):
    def __contains__(self, value: Value) -> bool:
        return any(is_same(held, value) for held in self)


@record("builtins.dict_items")
class Items(View, SetLike):
    def __contains__(self, item: Value) -> Value:
        if not isinstance(item, tuple) or len(item) != 2:
            return False
        place = find(self._table, op.variable(item[0]))
        return place >= 0 and is_same(value_at(self._table, place), item[1])
