"""`heapq`, which leaves a list just as CPython's does, and `bisect`."""

from .. import intrinsics as op
from ..intrinsics import Value, fit, implements, outlined, reject
from ..numbers.conversions import index
from .columns import get, items_of, put, size_of
from .lists import sorted_list


@implements("heapq.heappush")
def push(heap: Value, item: Value, /) -> None:
    _require_list(heap)
    stored = fit(heap, 0, item)
    heap.append(stored)
    _rise(heap, stored, op.sub_exact(size_of(heap), 1), 0)


@implements("heapq.heappop")
def pop(heap: Value, /) -> Value:
    _require_items(heap)
    last = heap.pop()
    return _replace_first(heap, last) if heap else last


@implements("heapq.heapreplace")
def replace(heap: Value, item: Value, /) -> Value:
    _require_items(heap)
    return _replace_first(heap, fit(heap, 0, item))


@implements("heapq.heappushpop")
def push_pop(heap: Value, item: Value, /) -> Value:
    _require_list(heap)
    stored = fit(heap, 0, item)
    return _replace_first(heap, stored) if heap and heap[0] < stored else stored


@implements("heapq.heapify")
def heapify(heap: Value, /) -> None:
    _require_list(heap)
    for place in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, heap[place], place)


@implements("heapq.nsmallest")
def smallest(n: Value, iterable: Value, key: Value = None, *, _types: Value = None) -> Value:
    return _first(n, sorted_list(iterable, key=key, _types=_types))


@implements("heapq.nlargest")
def largest(n: Value, iterable: Value, key: Value = None, *, _types: Value = None) -> Value:
    return _first(n, sorted_list(iterable, key=key, reverse=True, _types=_types))


@implements("heapq.merge")
def merge(*iterables: Value, key: Value = None, reverse: Value = False) -> Value:
    if len(iterables) < 2:
        return iter(iterables[0] if iterables else ())
    rest = merge(*iterables[1:], key=key, reverse=reverse)
    return _merge_two(iter(iterables[0]), iter(rest), key, reverse)


def _merge_two(first: Value, second: Value, key: Value, reverse: Value) -> Value:
    a, b = _head(first, key), _head(second, key)
    while True:
        if b is not None and (a is None or (a[1] < b[1] if reverse else b[1] < a[1])):
            yield b[0]
            b = _head(second, key)
        elif a is not None:
            yield a[0]
            a = _head(first, key)
        else:
            return


def _head(iterator: Value, key: Value) -> Value:
    for item in iterator:
        return item, item if key is None else key(item)
    return None


def _first(n: Value, items: Value) -> Value:
    del items[max(n, 0) :]
    return items


def _require_list(heap: Value) -> None:
    if not isinstance(heap, list):
        reject(f"a heap must be a list, not {heap}")


def _require_items(heap: Value) -> None:
    _require_list(heap)
    if not heap:
        raise IndexError("index out of range")


def _replace_first(heap: Value, item: Value) -> Value:
    first = get(items_of(heap), 0)
    _sink(heap, item, op.variable(0))
    return first


def _precedes(heap: Value, size: int, a: Value, b: Value) -> Value:
    holds = bool(a < b)
    # Only comparing objects can run code that changes the heap.
    if op.holds_references(op.held(heap, 0)) and op.not_equal(heap._size, size):
        raise RuntimeError("list changed size during iteration")
    return op.variable(holds)


def _rise(heap: Value, item: Value, hole: int, top: int) -> None:
    size = size_of(heap)
    while op.less(top, hole):
        above = op.shift_right(op.sub_exact(hole, 1), 1)
        parent = get(items_of(heap), above)
        if not _precedes(heap, size, item, parent):
            break
        put(items_of(heap), hole, parent)
        hole = above
    put(items_of(heap), hole, item)


@outlined
def _sink(heap: Value, item: Value, top: int) -> None:
    """Takes the hole at `top` down to a leaf, and lets the item rise from there."""
    size, hole = size_of(heap), top
    while op.less(hole, op.shift_right(size, 1)):
        child = op.add_exact(op.add_exact(hole, hole), 1)
        right = op.add_exact(child, 1)
        if op.less(right, size):
            is_left = _precedes(heap, size, get(items_of(heap), child), get(items_of(heap), right))
            child = op.sub_exact(right, op.convert(is_left, int))
        put(items_of(heap), hole, get(items_of(heap), child))
        hole = child
    _rise(heap, item, hole, top)


@implements("bisect.bisect_left")
def search_left(a: Value, x: Value, lo: Value = 0, hi: Value = None, *, key: Value = None) -> int:
    return _boundary(a, lo, hi, lambda item: (item if key is None else key(item)) < x)


@implements("bisect.bisect_right", "bisect.bisect")
def search_right(a: Value, x: Value, lo: Value = 0, hi: Value = None, *, key: Value = None) -> int:
    return _boundary(a, lo, hi, lambda item: not x < (item if key is None else key(item)))


@implements("bisect.insort_left")
def insert_left(a: Value, x: Value, lo: Value = 0, hi: Value = None, *, key: Value = None) -> None:
    a.insert(search_left(a, x if key is None else key(x), lo, hi, key=key), x)


@implements("bisect.insort_right", "bisect.insort")
def insert_right(a: Value, x: Value, lo: Value = 0, hi: Value = None, *, key: Value = None) -> None:
    a.insert(search_right(a, x if key is None else key(x), lo, hi, key=key), x)


def _boundary(a: Value, lo: Value, hi: Value, is_before: Value) -> int:
    low: int = index(lo)
    if low < 0:
        raise ValueError("lo must be non-negative")
    high = len(a) if hi is None or hi == -1 else index(hi)
    while low < high:
        middle = op.add_exact(low, op.shift_right(op.sub_exact(high, low), 1))
        goes_right = op.variable(bool(is_before(a[middle])))
        low = op.select(goes_right, op.add_exact(middle, 1), low)
        high = op.select(goes_right, high, middle)
    return low
