"""`flat`, `ndindex`, `ndenumerate` and `nditer`."""

import numpy as np

from .. import intrinsics as op
from ..intrinsics import (
    Array,
    Shape,
    Value,
    attribute,
    element_type,
    implements,
    load,
    rank,
    record,
    shape,
    store,
    strides,
)
from .allocation import new_array
from .axes import with_axes
from .coercion import as_array
from .dtypes import stored
from .gathering import as_key, is_mask
from .keys import part_at, position, span
from .maps import common_shape, require_writable
from .reshaping import flatten, memory_axes, stretched
from .shapes import as_ints, is_index, product, repeated, size_of, unraveled, up_to
from .traversal import Nest, positions_in


@record("numpy.flatiter")
class Flat:
    base: Array

    def __len__(self) -> int:
        return size_of(self.base)

    def __bounds__(self) -> Value:
        if op.order(self.base) == "C" or rank(self.base) < 2:
            return 0, size_of(self.base)
        return positions_in("C", (self.base,)).__bounds__()

    def __item__(self, k: Value) -> Value:
        return load(self.base, k if isinstance(k, tuple) else self.index_of(k))

    def __array__(self) -> Array:
        return flatten(self.base)

    def copy(self) -> Array:
        return flatten(self.base)

    def index_of(self, k: int) -> Shape:
        if op.order(self.base) == "C" and rank(self.base) > 1:
            return (*repeated(0, rank(self.base) - 1), k)
        return unraveled(k, shape(self.base))

    def locate(self, key: Value) -> Shape:
        return self.index_of(position(key, size_of(self.base), 0))

    def places(self, key: Value) -> Array:
        """The numbers of the elements that a key other than an integer picks."""
        if key is ...:
            return np.arange(size_of(self.base))
        if isinstance(key, slice):
            start, count, step = span(key, size_of(self.base))
            return start + np.arange(count) * step
        return np.arange(size_of(self.base))[key] if is_mask(as_key(key)) else as_key(key)

    def __getitem__(self, key: Value) -> Value:
        if is_index(key):
            return load(self.base, self.locate(key))
        places = self.places(key)
        result = new_array(shape(places), element_type(self.base))
        for index in Nest(shape(places), "C"):
            store(result, index, load(self.base, self.locate(load(places, index))))
        return result

    def __setitem__(self, key: Value, value: Value) -> None:
        require_writable(self.base)
        element = element_type(self.base)
        if is_index(key):
            store(self.base, self.locate(key), stored(value, element))
            return
        # Values repeat if there are too few.
        places, values = flatten(self.places(key)), flatten(as_array(value, element))
        if len(values) > 0:
            for k in range(len(places)):
                store(self.base, self.locate(places[k]), values[k % len(values)])


@attribute("numpy.ndarray.flat")
def flat(a: Array) -> Flat:
    return Flat(a)


@record("numpy.ndindex")
class Indices:
    """Gives `item` of each index of a shape, in C order, once."""

    _lengths: Shape
    _item: Value

    @attribute()
    def __once__(self) -> bool:
        return True

    def __bounds__(self) -> tuple[Shape, Shape]:
        return repeated(0, len(self._lengths)), self._lengths

    def __item__(self, index: Shape) -> Value:
        return self._item(index)


@implements("numpy.ndindex")
def ndindex(*shape: Value) -> Indices:
    lengths = as_ints(shape[0] if len(shape) == 1 else shape)
    if any(length < 0 for length in lengths):
        raise ValueError("negative dimensions are not allowed")
    return Indices(lengths, lambda index: index)


@implements("numpy.ndenumerate")
def ndenumerate(arr: Value) -> Indices:
    a = as_array(arr)
    return Indices(shape(a), lambda index: (index, load(a, index)))


@implements("numpy.nditer")
def nditer(op: Value, flags: Value = None, op_flags: Value = None, order: str = "K") -> Indices:
    return elements_together(op if isinstance(op, tuple) else (op,), flags, op_flags, order)


def elements_together(operands: Value, flags: Value, op_flags: Value, order: str) -> Indices:
    if flags is not None and any(flag != "zerosize_ok" for flag in flags):
        op.reject("the only one of `nditer`'s flags that compiles is 'zerosize_ok'")
    arrays = tuple(as_array(operand) for operand in operands)
    lengths = common_shape(arrays)
    if (flags is None or len(flags) == 0) and any(length == 0 for length in lengths):
        raise ValueError("Iteration of zero-sized operands is not enabled")
    views = tuple(
        operand_view(arrays[k], lengths, is_written(op_flags, k)) for k in up_to(len(arrays))
    )
    if op.literally(order) == "F":
        views = tuple(a.T for a in views)
    elif order != "C" and order != "K":
        op.reject(f"`nditer` does not take order {order} in compiled code")
    elif order == "K" and any(op.order(a) != "C" for a in arrays) and len(lengths) > 0:
        views = in_memory_order(views)

    def item(index: Shape) -> Value:
        cells = tuple(part_at(a, index) for a in views)
        return cells[0] if len(cells) == 1 else cells

    return Indices(shape(views[0]), item)


def is_written(op_flags: Value, k: int) -> Value:
    if op_flags is None:
        return False
    own = op_flags if isinstance(op_flags[0], str) else op_flags[k]
    if len(own) != 1 or own[0] not in ("readonly", "readwrite", "writeonly"):
        op.reject("each of `nditer`'s op_flags must be 'readonly', 'readwrite' or 'writeonly'")
    return own[0] != "readonly"


def operand_view(a: Array, lengths: Shape, written: bool) -> Array:
    if written:
        require_writable(a)
        if size_of(a) != product(lengths):
            raise ValueError("an operand that is written cannot be broadcast")
    return stretched(a, lengths, written)


def in_memory_order(views: Value) -> Value:
    """Reverses the axes along which every array runs backward, and sorts the axes by stride."""
    for k in up_to(rank(views[0])):
        if all(strides(a)[k] <= 0 for a in views) and any(strides(a)[k] < 0 for a in views):
            views = tuple(a[(*repeated(slice(None), k), slice(None, None, -1))] for a in views)
    axes = memory_axes(views)
    return tuple(with_axes(a, axes) for a in views)
