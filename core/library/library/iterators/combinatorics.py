"""Products, permutations and combinations. A tuple's length is in its type, so it is a constant."""

from .. import intrinsics as op
from ..intrinsics import Value, constant_range, implements, is_constant, outlined, reject
from ..numbers.conversions import index


@implements("itertools.product")
def product(*iterables: Value, repeat: Value = 1) -> Value:
    pools = tuple(_pool(iterable) for iterable in iterables)
    return _products(pools * _length(repeat, "repeat"), ())


def _products(pools: Value, chosen: Value) -> Value:
    if len(pools) == 0:
        yield chosen
    else:
        for k in range(len(pools[0])):
            yield from _products(pools[1:], (*chosen, pools[0][k]))


@implements("itertools.combinations")
def combinations(iterable: Value, r: Value) -> Value:
    return _ascending(_pool(iterable), _length(r, "r"), 1, op.variable(0), ())


@implements("itertools.combinations_with_replacement")
def combinations_with_replacement(iterable: Value, r: Value) -> Value:
    return _ascending(_pool(iterable), _length(r, "r"), 0, op.variable(0), ())


def _ascending(pool: Value, r: int, gap: int, first: int, chosen: Value) -> Value:
    if r == 0:
        yield chosen
    else:
        for k in range(first, len(pool) - gap * (r - 1)):
            yield from _ascending(pool, r - 1, gap, op.add_exact(k, gap), (*chosen, pool[k]))


@implements("itertools.permutations")
def permutations(iterable: Value, r: Value = None) -> Value:
    pool = _pool(iterable)
    return _arrangements(pool, _length(len(pool) if r is None else r, "r"))


def _arrangements(pool: Value, r: int) -> Value:
    size = len(pool)
    places = list(range(op.variable(size)))
    while r <= size:
        yield tuple(pool[places[k]] for k in constant_range(0, r))
        if not _advance(places, op.variable(r)):
            return


@outlined
def _advance(places: Value, r: int) -> bool:
    """Steps to the next order of the first `r` places. Those after them stay ascending."""
    _flip(places, r)
    pivot = len(places) - 2
    while pivot >= 0 and places[pivot] > places[pivot + 1]:
        pivot -= 1
    if pivot < 0:
        return False
    successor = len(places) - 1
    while places[successor] < places[pivot]:
        successor -= 1
    places[pivot], places[successor] = places[successor], places[pivot]
    _flip(places, pivot + 1)
    return True


def _flip(places: Value, low: int) -> None:
    high = len(places) - 1
    while low < high:
        places[low], places[high] = places[high], places[low]
        low, high = low + 1, high - 1


def _pool(iterable: Value) -> Value:
    """The items, which later changes to the iterable do not reach."""
    if isinstance(iterable, range):
        return iterable
    is_tuple = isinstance(iterable, tuple) or (isinstance(iterable, str) and is_constant(iterable))
    return op.variable(tuple(iterable)) if is_tuple else list(iterable)


def _length(count: Value, name: str) -> Value:
    if not is_constant(count):
        reject(
            f"`{name}` sets the length of each tuple, so it must be a constant",
            help=f"write `{name}` as a number in the call",
        )
    if count < 0:
        raise ValueError(f"{name} must be non-negative")
    return index(count)
