"""`a[key]` and `a[key] = value`, and arrays as sequences."""

import numpy as np

from ..intrinsics import (
    Array,
    Value,
    constant_range,
    element_type,
    implements,
    is_number,
    is_writable,
    kind,
    load,
    rank,
    reject,
    shape,
    store,
)
from ..structures.fields import field_view, required_field
from .coercion import as_array
from .dtypes import stored
from .gathering import gather, is_advanced, scatter, spelled_out
from .keys import part_at, position, subview
from .maps import as_scalar, assign, fill, require_writable, without_leading_ones
from .shapes import repeated, size_of


@implements("numpy.ndarray.__getitem__")
def get_item(a: Array, key: Value) -> Value:
    keys = key if isinstance(key, tuple) else (key,)
    if selects_element(keys, rank(a)):
        lengths = shape(a)
        return load(a, tuple(position(keys[k], lengths[k], k) for k in constant_range(0, rank(a))))
    if isinstance(key, str):
        return field_view(a, required_field(a, key))
    if is_advanced(keys):
        return gather(a, keys)
    return subview(a, spelled_out(keys, rank(a)))


@implements("numpy.ndarray.__setitem__")
def set_item(a: Array, key: Value, value: Value) -> None:
    if not is_writable(a):
        require_writable(a)
    keys = key if isinstance(key, tuple) else (key,)
    if selects_element(keys, rank(a)):
        lengths = shape(a)
        index = tuple(position(keys[k], lengths[k], k) for k in constant_range(0, rank(a)))
        store(a, index, stored(value if is_number(value) else as_scalar(value), element_type(a)))
    elif isinstance(key, str):
        a[key][...] = value
    elif is_advanced(keys):
        scatter(a, keys, value)
    else:
        target = subview(a, spelled_out(keys, rank(a)))
        if is_number(value):
            fill(target, stored(value, element_type(a)))
        else:
            source = value if isinstance(value, np.ndarray) else as_array(value, element_type(a))
            assign(target, without_leading_ones(source, rank(target)))


@implements("numpy.ndarray.__is_view__")
def is_view(a: Array, key: Value) -> Value:
    return (
        NotImplemented
        if not isinstance(key, str) and is_advanced(key if isinstance(key, tuple) else (key,))
        else True
    )


def selects_element(keys: Value, ndim: int) -> bool:
    for key in keys:
        if not is_number(key) or kind(key) not in ("i", "u"):
            return False
    return len(keys) == ndim


@implements("numpy.ndarray.__len__")
def length(a: Array) -> int:
    if rank(a) == 0:
        reject("an array with no axes has no length and no items")
    return shape(a)[0]


@implements("numpy.ndarray.__bounds__")
def bounds(a: Array) -> tuple[int, int]:
    return 0, length(a)


@implements("numpy.ndarray.__item__")
def item_at(a: Array, k: int) -> Value:
    return load(a, (k,)) if rank(a) == 1 else part_at(a, (k,))


@implements("numpy.ndarray.__bool__")
def truth(a: Array) -> bool:
    if size_of(a) != 1:
        raise ValueError(
            f"the truth value of an array with {size_of(a)} elements is ambiguous: "
            "use a.any(), a.all() or a.size"
        )
    return bool(load(a, repeated(0, rank(a))))


@implements("numpy.ndarray.__contains__")
def contains(a: Array, value: Value) -> bool:
    return bool(np.any(a == value))
