"""Arrays from iterables, and lists from arrays."""

from itertools import islice

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous
from ..arrays.dtypes import as_element_type, stored
from ..intrinsics import Array, Value, implements, item_type
from .lists import collected, new_list


@implements("hooks.array_of")
def array_of(items: Value, dtype: Value = None) -> Array:
    """`np.array` of a list comprehension's items. Numbers go straight into the array."""
    if item_type(items) == op.never() or not op.is_number(op.placeholder(item_type(items))):
        return np.array(list(items), dtype)
    return _vector(items, as_element_type(dtype, item_type(items)))


@implements("numpy.fromiter")
def from_iterable(iter: Value, dtype: Value, count: Value = -1) -> Array:
    if op.is_constant(count) and count < 0:
        return _vector(iter, as_element_type(dtype))
    result = _vector(islice(iter, None if count < 0 else count), as_element_type(dtype))
    if len(result) < count:
        raise ValueError(f"iterator too short: expected {count} items, but it had {len(result)}")
    return result


@implements("numpy.ndarray.tolist")
def to_list(a: Array, *, _types: Value = None) -> Value:
    if op.rank(a) == 0:
        return a.item()
    return new_list(map(lambda part: part.tolist(), a), _types=_types)


def _vector(items: Value, element: Value, _types: Value = None) -> Array:
    elements = map(lambda item: stored(item, element), items)
    column, size, _ = collected(op.admit(_types, element), elements)
    return contiguous(column, (size,))
