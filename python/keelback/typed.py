"""Lists and dicts that Python and compiled code share, with no copies.

Their methods compile the library's own, so both sides see one behaviour.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, MutableSequence
from typing import Any

from keelback import types
from keelback._native import Container
from keelback.decorators import njit

__all__ = ["Dict", "List"]

_PICKLE_VERSION = 1
_MISSING: Any = object()


def _shared(value: Any) -> Any:
    """In compiled code, makes a list or a dict reach Python as a typed one."""
    return value


def _method(function: Callable[..., Any]) -> Any:
    """Native, so that nothing is copied. They are small, so the quickest generator serves."""
    return njit(backend="cranelift")(function)


@_method
def _get(container: Any, key: Any) -> Any:
    return _shared(container[key])


@_method
def _set(container: Any, key: Any, value: Any) -> None:
    container[key] = value


@_method
def _delete(container: Any, key: Any) -> None:
    del container[key]


@_method
def _get_run(items: Any, start: int, stop: int, step: int) -> Any:
    return _shared(items[start:stop:step])


@_method
def _set_run(items: Any, start: int, stop: int, step: int, given: Any) -> None:
    items[start:stop:step] = given


@_method
def _delete_run(items: Any, start: int, stop: int, step: int) -> None:
    del items[start:stop:step]


@_method
def _contains(container: Any, key: Any) -> bool:
    return key in container


@_method
def _pop(container: Any, key: Any) -> Any:
    return _shared(container.pop(key))


@_method
def _pop_item(mapping: Any) -> Any:
    return _shared(mapping.popitem())


@_method
def _append(items: Any, item: Any) -> None:
    items.append(item)


@_method
def _extend(items: Any, more: Any) -> None:
    items.extend(more)


@_method
def _insert(items: Any, index: int, item: Any) -> None:
    items.insert(index, item)


@_method
def _sort(items: Any, reverse: bool) -> None:
    items.sort(reverse=reverse)


@_method
def _update(mapping: Any, more: Any) -> None:
    mapping.update(more)


@_method
def _copy(container: Any) -> Any:
    return _shared(container.copy())


@_method
def _clear(container: Any) -> None:
    container.clear()


class _Typed(Container):
    __slots__ = ()

    def __class_getitem__(cls, item_types: Any) -> Any:
        from types import GenericAlias

        return GenericAlias(cls, item_types)

    def clear(self) -> None:
        if len(self):
            _clear(self)

    def __reduce__(self: Any) -> Any:
        return _restore, (_PICKLE_VERSION, type(self), self._numba_type_, self._plain())


class List(_Typed, MutableSequence[Any]):
    """A list of one element type, which is that of its first items unless it is declared."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, iterable: Iterable[Any] = (), /, *, lsttype: Any = None) -> None:
        if lsttype is not None:
            self._start([], lsttype)
        self.extend(iterable)

    @classmethod
    def empty_list(cls, item_type: types.Type, allocated: int = 0) -> List:
        return cls(lsttype=types.ListType(item_type))

    def __getitem__(self, index: Any) -> Any:
        if not self._typed:
            return List([][index])
        if isinstance(index, slice):
            return _get_run(self, *self._run(index))
        return _get(self, operator.index(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        if not self._typed:
            items: list[Any] = []
            items[index] = value
            self.extend(items)
        elif isinstance(index, slice):
            _set_run(self, *self._run(index), list(value))
        else:
            _set(self, operator.index(index), value)

    def __delitem__(self, index: Any) -> None:
        if not self._typed:
            del [][index]
        elif isinstance(index, slice):
            _delete_run(self, *self._run(index))
        else:
            _delete(self, operator.index(index))

    def __iter__(self) -> Iterator[Any]:
        index = 0
        while index < len(self):
            yield _get(self, index)
            index += 1

    def __eq__(self, other: object) -> bool:
        return self._compare(operator.eq, other)

    def __lt__(self, other: object) -> bool:
        return self._compare(operator.lt, other)

    def __le__(self, other: object) -> bool:
        return self._compare(operator.le, other)

    def __gt__(self, other: object) -> bool:
        return self._compare(operator.gt, other)

    def __ge__(self, other: object) -> bool:
        return self._compare(operator.ge, other)

    def __str__(self) -> str:
        return str(self._plain())

    def __repr__(self) -> str:
        return f"{self._numba_type_ or 'ListType[Undefined]'}({self})"

    def append(self, value: Any) -> None:
        if self._typed:
            _append(self, value)
        else:
            self._start([value])

    def extend(self, values: Iterable[Any]) -> None:
        items = values._plain() if isinstance(values, List) else list(values)
        if items and self._typed:
            _extend(self, items)
        elif items:
            self._start(items)

    def insert(self, index: int, value: Any) -> None:
        if self._typed:
            _insert(self, operator.index(index), value)
        else:
            self._start([value])

    def pop(self, index: int = -1) -> Any:
        return _pop(self, operator.index(index)) if self._typed else [].pop(index)

    def copy(self) -> List:
        return self[:]  # type: ignore[no-any-return]

    def sort(self, key: Any = None, reverse: bool = False) -> None:
        if len(self) and key is None:
            _sort(self, bool(reverse))
        elif len(self):
            self[:] = sorted(self._plain(), key=key, reverse=reverse)

    def _plain(self) -> list[Any]:
        return self._columns()[0]

    def _compare(self, comparison: Callable[[Any, Any], bool], other: object) -> bool:
        if not isinstance(other, (List, list)):
            return NotImplemented  # type: ignore[no-any-return]
        return comparison(self._plain(), other._plain() if isinstance(other, List) else other)

    def _run(self, run: slice) -> tuple[int, int, int]:
        """The slice as three ints. A bound of -1, which `indices` means as "before 0", moves."""
        start, stop, step = run.indices(len(self))
        before = -len(self) - 1
        step = max(-(2**62), min(step, 2**62))
        return start if start >= 0 else before, stop if stop >= 0 else before, step


class Dict(_Typed, MutableMapping[Any, Any]):
    """A dict of one key type and one value type, in insertion order."""

    __slots__ = ()

    def __init__(self, source: Any = (), /, *, dcttype: Any = None) -> None:
        if dcttype is not None:
            self._start({}, dcttype)
        self.update(source)

    @classmethod
    def empty(cls, key_type: types.Type, value_type: types.Type, n_keys: int = 0) -> Dict:
        return cls(dcttype=types.DictType(key_type, value_type))

    def __getitem__(self, key: Any) -> Any:
        if not len(self):
            raise KeyError(key)
        return _get(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._typed:
            _set(self, key, value)
        else:
            self._start({key: value})

    def __delitem__(self, key: Any) -> None:
        if not len(self):
            raise KeyError(key)
        _delete(self, key)

    def __contains__(self, key: object) -> bool:
        return len(self) > 0 and _contains(self, key)

    def __iter__(self) -> Iterator[Any]:
        return self._while_unchanged(self._columns()[0])

    def __reversed__(self) -> Iterator[Any]:
        return self._while_unchanged(self._columns()[0][::-1])

    def __str__(self) -> str:
        return str(self._plain())

    def __repr__(self) -> str:
        return f"{self._numba_type_ or 'DictType[Undefined,Undefined]'}({self})"

    def pop(self, key: Any, default: Any = _MISSING) -> Any:
        if key in self:
            return _pop(self, key)
        if default is _MISSING:
            raise KeyError(key)
        return default

    def popitem(self) -> Any:
        return _pop_item(self) if len(self) else {}.popitem()

    def update(self, source: Any = (), /, **named: Any) -> None:
        entries = dict(source._plain() if isinstance(source, Dict) else source, **named)
        if entries and self._typed:
            _update(self, entries)
        elif entries:
            self._start(entries)

    def copy(self) -> Dict:
        return _copy(self) if self._typed else Dict()

    def _plain(self) -> Mapping[Any, Any]:
        return dict(zip(*self._columns(), strict=True))

    def _while_unchanged(self, keys: list[Any]) -> Iterator[Any]:
        for key in [*keys, _MISSING]:
            if len(self) != len(keys):
                raise RuntimeError("dictionary changed size during iteration")
            if key is not _MISSING:
                yield key


def _restore(version: int, cls: Any, declared: Any, contents: Any) -> Any:
    if version != _PICKLE_VERSION:
        raise ValueError(
            f"this typed container has pickle version {version}, not {_PICKLE_VERSION}"
        )
    container = cls()
    if declared is not None:
        container._start(contents, declared if _can_declare(declared) else None)
    return container


def _can_declare(ty: Any) -> bool:
    parts = getattr(ty, "element_types", None) or getattr(ty, "types", ())
    return not isinstance(ty, types.Opaque) and all(map(_can_declare, parts))
