"""`set` and `frozenset`. They keep insertion order, though nothing may rely on that."""

from .. import intrinsics as op
from ..intrinsics import Type, Value, admit, fit, implements, item_type, record, shared
from . import tables
from .keys import code_of
from .tables import Table, find, key_at, new_table


@implements("builtins.set")
def new_set(iterable: Value = (), /, *, _types: Value = None) -> Value:
    return _union(Set, _types, (op.variable(iterable),))


@implements("builtins.frozenset")
def new_frozenset(iterable: Value = (), /, *, _types: Value = None) -> Value:
    return _union(FrozenSet, _types, (op.variable(iterable),))


@implements("hooks.set_display")
def display(*items: Value, _types: Value = None) -> Value:
    return _union(Set, _types, (op.variable(items),))


@record("keelback.SetLike")
class SetLike:
    """The operators of sets, and of a dict's keys and items, which take any iterable."""

    def __eq__(self: Value, other: Value) -> Value:
        if not _is_set_like(other):
            return NotImplemented
        return len(self) == len(other) and _is_within(self, other)

    def __le__(self: Value, other: Value) -> Value:
        if not _is_set_like(other):
            return NotImplemented
        return len(self) <= len(other) and _is_within(self, other)

    def __lt__(self: Value, other: Value) -> Value:
        if not _is_set_like(other):
            return NotImplemented
        return len(self) < len(other) and _is_within(self, other)

    def __or__(self, other: Value, _types: Value = None) -> Value:
        if not _combines(self, other):
            return NotImplemented
        return _union(_class_of(self), _types, (self, other))

    def __and__(self, other: Value, _types: Value = None) -> Value:
        return _intersection(self, other, _types) if _combines(self, other) else NotImplemented

    def __sub__(self, other: Value, _types: Value = None) -> Value:
        return _difference(self, other, _types) if _combines(self, other) else NotImplemented

    def __xor__(self, other: Value, _types: Value = None) -> Value:
        return _either(self, other, _types) if _combines(self, other) else NotImplemented

    def isdisjoint(self: Value, other: Value, /) -> bool:
        return not any(x in self for x in other)


@shared("keelback.AnySet")
class AnySet(Table, SetLike):
    def copy(self, _types: Value = None) -> Value:
        return _union(type(self), _types, (self,))

    def union(self, *others: Value, _types: Value = None) -> Value:
        return _union(type(self), _types, (self, *others))

    def intersection(self, *others: Value, _types: Value = None) -> Value:
        if len(others) == 0:
            return self.copy(_types)
        common = self if len(others) == 1 else self.intersection(*others[:-1])
        return _intersection(common, others[-1], _types)

    def difference(self, *others: Value, _types: Value = None) -> Value:
        if len(others) == 0:
            return self.copy(_types)
        result = _difference(self, others[0], _types)
        for other in others[1:]:
            _discard_all(result, other)
        return result

    def symmetric_difference(self, other: Value, /, *, _types: Value = None) -> Value:
        return _either(self, other, _types)

    def issubset(self, other: Value, /) -> Value:
        return self <= _searchable(other)

    def issuperset(self, other: Value, /) -> bool:
        return _is_within(other, self)


@shared("builtins.frozenset")
class FrozenSet(AnySet):
    def __digest__(self) -> Value:
        total = 0
        for key in self:
            code = code_of(key)
            total = op.add(total, op.mul(code, op.shift_right(code, 29)))
        return op.bit_xor(total, op.shift_right(total, 32))


@shared("builtins.set")
class Set(AnySet):
    def __ior__(self, other: Value) -> Value:
        return _in_place(self, other, self.update)

    def __iand__(self, other: Value) -> Value:
        return _in_place(self, other, self.intersection_update)

    def __isub__(self, other: Value) -> Value:
        return _in_place(self, other, self.difference_update)

    def __ixor__(self, other: Value) -> Value:
        return _in_place(self, other, self.symmetric_difference_update)

    def add(self, x: Value, /) -> None:
        _add(self, fit(self, 0, x))

    def discard(self, x: Value, /) -> None:
        _discard(self, op.variable(x))

    def remove(self, x: Value, /) -> None:
        if not _discard(self, op.variable(x)):
            raise KeyError(x)

    def pop(self) -> Value:
        if len(self) == 0:
            raise KeyError("pop from an empty set")
        place = tables.last_place(self)
        key = key_at(self, place)
        tables.remove(self, place)
        return key

    def clear(self) -> None:
        tables.clear(self)

    def update(self, *others: Value) -> None:
        for other in others:
            _add_all(self, op.variable(other))

    def intersection_update(self, *others: Value) -> None:
        for other in others:
            _discard_all(self, self.difference(other))

    def difference_update(self, *others: Value) -> None:
        for other in others:
            if isinstance(other, set) and other is self:  # type: ignore[comparison-overlap]
                self.clear()
            else:
                _discard_all(self, other)

    def symmetric_difference_update(self, other: Value, /) -> None:
        _toggle_all(self, new_set(other))


def _in_place(target: Value, other: Value, change: Value) -> Value:
    if not isinstance(other, (set, frozenset)):
        return NotImplemented
    change(other)
    return target


def _is_set_like(x: Value) -> bool:
    return hasattr(x, "isdisjoint")


def _combines(ours: Value, other: Value) -> bool:
    return _is_set_like(other) or not isinstance(ours, (set, frozenset))


def _class_of(operand: Value) -> Type:
    return FrozenSet if isinstance(operand, frozenset) else Set


def _searchable(iterable: Value) -> Value:
    return iterable if _is_set_like(iterable) else new_set(iterable)


def _is_within(part: Value, whole: Value) -> bool:
    return all(x in whole for x in part)


def _add(target: Value, key: Value) -> None:
    code = code_of(key)
    if op.less(tables.probe(target, key, code), 0):
        tables.add_key(target, key, code)


def _add_all(target: Value, iterable: Value) -> None:
    for x in iterable:
        _add(target, fit(target, 0, x))


def _discard(target: Value, key: Value) -> bool:
    place = find(target, key)
    if op.less(place, 0):
        return False
    tables.remove(target, place)
    return True


def _discard_all(target: Value, iterable: Value) -> None:
    for x in op.variable(iterable):
        _discard(target, x)


def _toggle_all(target: Value, distinct: Value) -> None:
    for x in distinct:
        if not _discard(target, x):
            _add(target, fit(target, 0, x))


def _each_of(iterables: Value) -> Value:
    for iterable in iterables:
        yield from iterable


def _union(cls: Type, given: Value, iterables: Value) -> Value:
    result = new_table(cls, admit(given, item_type(_each_of(iterables))))
    for iterable in iterables:
        _add_all(result, iterable)
    return result


def _intersection(ours: Value, other: Value, given: Value) -> Value:
    result = new_table(_class_of(ours), admit(given, item_type(ours)))
    theirs = _searchable(other)
    if item_type(ours) == item_type(theirs) and len(theirs) < len(ours):
        _add_all(result, (x for x in theirs if x in ours))
    else:
        _add_all(result, (x for x in ours if x in theirs))
    return result


def _difference(ours: Value, other: Value, given: Value) -> Value:
    result = new_table(_class_of(ours), admit(given, item_type(ours)))
    theirs = _searchable(other)
    _add_all(result, (x for x in ours if x not in theirs))
    return result


def _either(ours: Value, other: Value, given: Value) -> Value:
    theirs = _searchable(other)
    result = new_table(_class_of(ours), admit(given, item_type(_each_of((ours, theirs)))))
    _add_all(result, ours)
    _toggle_all(result, theirs)
    return result
