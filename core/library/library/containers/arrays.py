"""Arrays from list comprehensions."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous
from ..arrays.dtypes import as_element_type, stored
from ..intrinsics import Array, Value, implements, item_type
from .lists import collected


@implements("hooks.array_of")
def array_of(items: Value, dtype: Value, _types: Value = None) -> Array:
    """`np.array` of a list comprehension's items. Numbers go straight into the array."""
    if item_type(items) == op.never() or not op.is_number(op.placeholder(item_type(items))):
        return np.array(list(items), dtype)
    element = as_element_type(dtype, item_type(items))
    elements = map(lambda item: stored(item, element), items)
    column, size, _ = collected(op.admit(_types, element), elements)
    return contiguous(column, (size,))
