"""`iter`, `next`, `map` and `filter`."""

from .. import intrinsics as op
from ..classes.instances import advance
from ..intrinsics import Value, attribute, implements, record, reject
from .protocol import bounds_of, is_counted, is_iterator, length_hint

# A longer tuple of one type is counted rather than unrolled.
_MOST_UNROLLED = 4


@implements("builtins.iter")
def new_iterator(iterable: Value, sentinel: Value = ..., /) -> Value:
    if sentinel is not ...:
        return op.start(_until(iterable, sentinel))
    if op.is_generator(iterable):
        return op.start(iterable)
    if op.defines(iterable, "__iter__"):
        iterator = iterable.__iter__()
        return iterator if op.defines(iterator, "__next__") else new_iterator(iterator)
    if hasattr(iterable, "__iter__") and not is_counted(iterable):
        return new_iterator(iterable.__iter__())
    return op.start(_each(op.variable(iterable)))


def _each(iterable: Value) -> Value:
    if _is_long_tuple(iterable):
        for k in range(len(iterable)):
            yield iterable[k]
    else:
        yield from iterable


def _until(function: Value, sentinel: Value) -> Value:
    while (item := function()) != sentinel:
        yield item


@implements("builtins.next", "builtins.generator.__next__")
def next_item(iterator: Value, default: Value = ..., /) -> Value:
    if op.defines(iterator, "__next__"):
        if default is ...:
            return iterator.__next__()
        return next_item(advance(iterator), default)
    if not is_iterator(iterator):
        reject(f"{iterator} is not an iterator", help="call `iter` on it first")
    for item in iterator:
        return item
    if default is ...:
        raise StopIteration
    return default


@implements("builtins.map")
def new_map(function: Value, iterable: Value, /, *others: Value) -> Value:
    if len(others) == 0:
        return Map(function, op.variable(iterable))
    return Map(lambda row: function(*row), zip(iterable, *others))


@record("builtins.map")
class Map:
    """It has no `__items__`, with which a loop would call the function ahead of its turn."""

    _function: Value
    _source: Value

    def __bounds__(self) -> Value:
        source = self._source
        is_unrolled = isinstance(source, tuple) and not _is_long_tuple(source)
        return NotImplemented if is_unrolled else bounds_of(source)

    def __item__(self, k: Value) -> Value:
        return self._function(self._source.__item__(k))

    def __iter__(self) -> Value:
        return _mapped(self._function, _opened(self._source))

    def __length_hint__(self) -> Value:
        return length_hint(self._source)

    def __spread__(self) -> Value:
        source = self._source
        items = source.__items__() if hasattr(source, "__items__") else source
        if isinstance(items, (tuple, str)) or hasattr(items, "__spread__"):
            return tuple(self._function(item) for item in items)
        return NotImplemented


def _mapped(function: Value, source: Value) -> Value:
    for item in source:
        yield function(item)


def _opened(iterable: Value) -> Value:
    """As in Python, a loop over a container begins when the iterator is made."""
    is_container = hasattr(iterable, "__iter__") and hasattr(iterable, "__len__")
    return iterable.__iter__() if is_container and not is_counted(iterable) else iterable


@attribute("builtins.map.__once__")
def runs_once(iterator: Value) -> bool:
    return True


@implements("builtins.filter")
def filtered(function: Value, iterable: Value, /) -> Value:
    for item in iterable:
        if item if function is None else function(item):
            yield item


@implements("keelback.literal_unroll")
def literal_unroll(container: Value) -> Value:
    return container


def _is_long_tuple(iterable: Value) -> bool:
    if not isinstance(iterable, tuple) or len(iterable) <= _MOST_UNROLLED:
        return False
    first = op.type_of(iterable[0])
    return not op.is_constant(iterable) and all(op.type_of(item) == first for item in iterable)
