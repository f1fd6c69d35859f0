"""The functions of `itertools` that take items one at a time."""

from collections import deque

from .. import intrinsics as op
from ..intrinsics import Value, implements, reject, shared
from ..numbers.conversions import index


@implements("itertools.count")
def count(start: Value = 0, step: Value = 1) -> Value:
    while True:
        yield start
        start = start + step


@implements("itertools.cycle")
def cycle(iterable: Value, /) -> Value:
    source, seen = iter(iterable), _no_items(iterable)
    place, is_fresh = 0, True
    while True:
        if is_fresh:
            is_fresh = _save_next(source, seen)
        if place == len(seen):
            if place == 0:
                return
            place = 0
        yield seen[place]
        place += 1


@implements("itertools.repeat")
def repeat(object: Value, times: Value = None) -> Value:
    if times is None:
        while True:
            yield object
    for _ in range(times):
        yield object


@implements("itertools.accumulate")
def accumulate(iterable: Value, func: Value = None, *, initial: Value = None) -> Value:
    # In a tuple, so that `None` can be a total.
    state: Value = None
    if initial is not None:
        state = (initial,)
        yield initial
    for item in iterable:
        if state is None:
            state = (item,)
        else:
            state = (state[0] + item if func is None else func(state[0], item),)
        yield state[0]


@implements("itertools.chain")
def chain(*iterables: Value) -> Value:
    return flatten(iterables)


@implements("itertools.chain.from_iterable")
def flatten(iterables: Value, /) -> Value:
    for iterable in iterables:
        yield from iterable


@implements("itertools.compress")
def compress(data: Value, selectors: Value) -> Value:
    for item, is_selected in zip(data, selectors):
        if is_selected:
            yield item


@implements("itertools.dropwhile")
def drop_while(predicate: Value, iterable: Value, /) -> Value:
    is_dropping = True
    for item in iterable:
        is_dropping = is_dropping and bool(predicate(item))
        if not is_dropping:
            yield item


@implements("itertools.takewhile")
def take_while(predicate: Value, iterable: Value, /) -> Value:
    for item in iterable:
        if not predicate(item):
            return
        yield item


@implements("itertools.filterfalse")
def filter_false(predicate: Value, iterable: Value, /) -> Value:
    return filter(lambda item: not (item if predicate is None else predicate(item)), iterable)


@implements("itertools.starmap")
def star_map(function: Value, iterable: Value, /) -> Value:
    return map(lambda row: function(*row), iterable)


@implements("itertools.islice")
def sliced(iterable: Value, first: Value, stop: Value = ..., step: Value = None, /) -> Value:
    start, end = (None, first) if stop is ... else (first, stop)
    if (start is not None and start < 0) or (end is not None and end < 0):
        raise ValueError("indices for islice() must be None or an integer: 0 <= x <= sys.maxsize")
    if step is not None and step < 1:
        raise ValueError("step for islice() must be a positive integer or None")
    wanted, stride = 0 if start is None else index(start), 1 if step is None else index(step)
    consumed = 2**63 - 1 if end is None else max(index(end), wanted)
    return _slice_of(iterable, op.variable(wanted), op.variable(consumed), stride)


def _slice_of(iterable: Value, wanted: int, stop: int, step: int) -> Value:
    """Takes no more items than Python's does, which matters if the source is used again."""
    place = 0
    if stop > 0:
        for item in iterable:
            if place == wanted and place < stop:
                yield item
                wanted = op.add(wanted, step)
            place += 1
            if place == stop:
                return


@implements("itertools.pairwise")
def pairwise(iterable: Value, /) -> Value:
    previous: Value = None
    for item in iterable:
        if previous is not None:
            yield previous[0], item
        previous = (item,)


@implements("itertools.zip_longest")
def zip_longest(*iterables: Value, fillvalue: Value = None) -> Value:
    sources = tuple(iter(iterable) for iterable in iterables)
    while True:
        heads = tuple(_head(source) for source in sources)
        if all(head is None for head in heads):
            return
        yield tuple(fillvalue if head is None else head[0] for head in heads)


@implements("itertools.tee")
def tee(iterable: Value, n: int = 2, /) -> Value:
    if not op.is_constant(n):
        reject("the number of iterators that `tee` gives must be a constant")
    if n < 0:
        raise ValueError("n must be >= 0")
    source = iter(iterable)
    queues = tuple(deque(_no_items(source)) for _ in op.constant_range(0, n))
    return tuple(iter(_branch(source, queue, queues)) for queue in queues)


def _branch(source: Value, own: Value, queues: Value) -> Value:
    while True:
        if not own:
            for item in source:
                for queue in queues:
                    queue.append(item)
                break
            else:
                return
        yield own.popleft()


@implements("itertools.groupby")
def group_by(iterable: Value, key: Value = None) -> Value:
    source = iter((item if key is None else key(item), item) for item in iterable)
    lookahead = Lookahead(_no_items(source), 0)
    while _peek(source, lookahead):
        label = lookahead._pending[0][0]
        yield label, iter(_group(source, lookahead, label, lookahead._group))
        lookahead._group += 1
        while _peek(source, lookahead) and lookahead._pending[0][0] == label:
            lookahead._pending.pop()


@shared("keelback.Lookahead")
class Lookahead:
    """The key and the item that no group has taken yet, if any, and the number of the group."""

    _pending: Value
    _group: int


def _group(source: Value, lookahead: Value, label: Value, number: int) -> Value:
    pending = lookahead._pending
    while lookahead._group == number and _peek(source, lookahead) and pending[0][0] == label:
        yield pending.pop()[1]


def _peek(source: Value, lookahead: Value) -> bool:
    return len(lookahead._pending) > 0 or _save_next(source, lookahead._pending)


def _no_items(iterable: Value) -> Value:
    """An empty list that can hold the iterable's items."""
    return list(_slice_of(iterable, 0, op.variable(0), 1))


def _head(source: Value) -> Value:
    for item in source:
        return (item,)
    return None


def _save_next(source: Value, saved: Value) -> bool:
    for item in source:
        saved.append(item)
        return True
    return False
