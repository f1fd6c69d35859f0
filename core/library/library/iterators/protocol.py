"""What can be known of an iterable before its loop starts."""

from .. import intrinsics as op
from ..intrinsics import Value


def bounds_of(iterable: Value) -> Value:
    return iterable.__bounds__() if hasattr(iterable, "__bounds__") else NotImplemented


def is_counted(iterable: Value) -> bool:
    return bounds_of(iterable) is not NotImplemented


def is_iterator(iterable: Value) -> bool:
    return op.is_generator(iterable) or hasattr(iterable, "__once__")


def lasting(value: Value) -> Value:
    """An argument that will be kept, with a state of its own if it is an iterator."""
    return iter(value) if is_iterator(value) else value


def length_hint(iterable: Value) -> Value:
    """No less than the number of items if the loop is counted, and otherwise a guess."""
    bounds = bounds_of(iterable)
    if bounds is not NotImplemented:
        starts, stops = bounds if isinstance(bounds[0], tuple) else ((bounds[0],), (bounds[1],))
        count = 1
        for start, stop in zip(starts, stops):
            count *= max(start, stop) - start
        return count
    if hasattr(iterable, "__len__"):
        return len(iterable)
    return iterable.__length_hint__() if hasattr(iterable, "__length_hint__") else 0
