"""`functools.reduce`, `functools.partial`, and the getters of `operator`."""

from .. import intrinsics as op
from ..intrinsics import Value, implements, record
from .protocol import lasting


@implements("functools.reduce")
def reduce(function: Value, iterable: Value, initial: Value = ..., /) -> Value:
    if initial is not ...:
        for item in iterable:
            initial = function(initial, item)
        return initial
    # In a tuple, so that `None` can be a result.
    state: Value = None
    for item in iterable:
        state = (item,) if state is None else (function(state[0], item),)
    if state is None:
        raise TypeError("reduce() of empty iterable with no initial value")
    return state[0]


@implements("functools.partial")
def new_partial(function: Value, /, *args: Value, **keywords: Value) -> Value:
    return Partial(function, tuple(lasting(arg) for arg in args), keywords)


@record("functools.partial")
class Partial:
    func: Value
    args: Value
    keywords: Value

    def __call__(self, /, *args: Value, **keywords: Value) -> Value:
        return self.func(*self.args, *args, **self.keywords, **keywords)


@implements("operator.itemgetter")
def item_getter(first: Value, /, *rest: Value) -> Value:
    if len(rest) == 0:
        return lambda x: x[first]
    return lambda x: tuple(x[key] for key in (first, *rest))


@implements("operator.attrgetter")
def attribute_getter(first: str, /, *rest: str) -> Value:
    if len(rest) == 0:
        return lambda x: _follow(x, first)
    return lambda x: tuple(_follow(x, path) for path in (first, *rest))


@implements("operator.methodcaller")
def method_caller(name: str, /, *args: Value, **keywords: Value) -> Value:
    return lambda x: getattr(x, name)(*args, **keywords)


def _follow(x: Value, path: str) -> Value:
    for k in op.constant_range(0, len(op.literally(path))):
        if path[k] == ".":
            return _follow(getattr(x, path[:k]), path[k + 1 :])
    return getattr(x, path)
