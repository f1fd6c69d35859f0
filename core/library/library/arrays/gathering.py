"""Indexing by integer arrays and masks, alone or among other keys."""

from collections.abc import Callable

import numpy as np

from ..intrinsics import (
    Array,
    Shape,
    Value,
    add_exact,
    convert,
    data,
    element_type,
    is_number,
    item_type,
    kind,
    lazy_map,
    load,
    minimum,
    never,
    option,
    outlined,
    overlaps,
    rank,
    record,
    reject,
    shape,
    store,
    unlikely,
)
from ..numbers.machine import cast
from .allocation import contiguous, new_array
from .coercion import as_array
from .dtypes import numpy_type, stored
from .keys import check_positions, position, subview
from .maps import apart_from, as_scalar, common_shape, copied, without_leading_ones
from .shapes import broadcasts_to, is_index, product, repeated, same_shape, up_to
from .traversal import Nest, positions, positions_in


def is_basic(key: Value) -> bool:
    return key is None or key is ... or isinstance(key, slice)


def is_advanced(keys: Value) -> bool:
    for key in keys:
        if not is_basic(key) and not is_index(key):
            return True
    return False


def is_mask(key: Value) -> bool:
    return isinstance(key, np.ndarray) and kind(key) == "b"


def spelled_out(keys: Value, ndim: int) -> Value:
    """The keys with whole slices in place of `...`."""
    used, gap = 0, -1
    for k in up_to(len(keys)):
        if keys[k] is ...:
            if gap >= 0:
                reject("an index can only have one `...`")
            gap = k
        elif keys[k] is not None:
            used += rank(keys[k]) if is_mask(keys[k]) else 1
    if used > ndim:
        reject(f"too many indices: the array has {ndim} axes, but {used} are indexed")
    if gap < 0:
        return keys
    return (*keys[:gap], *repeated(slice(None), ndim - used), *keys[gap + 1 :])


def gather(a: Array, given: Value) -> Value:
    keys = tuple(as_key(key) for key in given)
    if is_whole_mask(keys, a):
        return compressed(a, keys[0])
    selection = select_from(a, keys)
    result = new_array(selection.lengths, element_type(a))
    if product(selection.before) == 0:
        selection.check()
    selection.visit(lambda at, index: store(result, at, load(selection.base, index), a))
    return as_scalar(result)


def scatter(a: Array, given: Value, value: Value) -> None:
    keys = tuple(as_key(key) for key in given)
    if is_whole_mask(keys, a) and is_number(value):
        require_mask_shape(keys[0], shape(a))
        mask, item = keys[0], stored(value, element_type(a))
        if unlikely(overlaps(a, mask)):
            fill_where_aside(a, mask.copy(), item)
        else:
            fill_where(a, mask, item)
        return
    selection = select_from(a, keys, a)
    base = selection.base
    if is_number(value):
        item = stored(value, element_type(a))
        selection.check()
        selection.visit(lambda _, index: store(base, index, item))
    else:
        source = value if isinstance(value, np.ndarray) else as_array(value, element_type(a))
        values = spread_over(selection, apart_from(a, source), element_type(a))
        selection.check()
        selection.visit(lambda at, index: store(base, index, load(values, at), values))


def fill_where(a: Array, mask: Array, item: Value) -> None:
    for index in positions(a, mask):
        # Storing the old value back would race with another thread's store.
        if load(mask, index):
            store(a, index, item, mask)


@outlined
def fill_where_aside(a: Array, mask: Array, item: Value) -> None:
    fill_where(a, mask, item)


def spread_over(selection: "Selection", source: Array, element: Value) -> Array:
    values = without_leading_ones(source, len(selection.lengths))
    if not broadcasts_to(shape(values), selection.lengths):
        raise ValueError(
            f"shape mismatch: value array of shape {shape(source)} could not be broadcast "
            f"to indexing result of shape {selection.lengths}"
        )
    return copied(values, element, selection.lengths, "C")


def as_key(key: Value) -> Value:
    if is_basic(key) or is_index(key):
        return key
    if isinstance(key, (tuple, list)) and item_type(key) == never():
        return as_array(key, int)
    indices = as_array(key)
    if kind(indices) not in ("b", "i", "u"):
        reject(f"cannot index an array with {key}", "use integers, slices, or arrays of them")
    return indices


def is_whole_mask(keys: Value, a: Array) -> bool:
    return len(keys) == 1 and is_mask(keys[0]) and rank(keys[0]) == rank(a)


def require_mask_shape(mask: Array, lengths: Shape) -> None:
    if not same_shape(shape(mask), lengths):
        raise IndexError(
            f"boolean index of shape {shape(mask)} did not match indexed axes of shape {lengths}"
        )


def count_true(mask: Array) -> int:
    count = 0
    for index in positions(mask):
        count = add_exact(count, convert(load(mask, index), int))
    return count


def compressed(a: Array, mask: Array) -> Array:
    """`a[mask]`, for a mask of `a`'s shape."""
    require_mask_shape(mask, shape(a))
    count = count_true(mask)
    # A spare element lets every one be stored, so that no branch is mispredicted. It also takes
    # the excess if another thread has changed the mask since it was counted.
    room = new_array((count + 1,), element_type(a))
    filled = 0
    for index in positions_in("C", (a, mask)):
        store(room, (minimum(filled, count),), load(a, index), a)
        filled = add_exact(filled, convert(load(mask, index), int))
    return contiguous(data(room), (count,))


def true_indices(mask: Array) -> Value:
    """`numpy.nonzero` of a mask: for each axis, the indices of the true elements."""
    count = count_true(mask)
    rooms = tuple(new_array((count + 1,), numpy_type(int), "C", True) for _ in shape(mask))
    filled = 0
    for index in Nest(shape(mask), "C"):
        for k in up_to(rank(mask)):
            store(rooms[k], (minimum(filled, count),), cast(index[k], numpy_type(int)), mask)
        filled = add_exact(filled, convert(load(mask, index), int))
    return tuple(contiguous(data(room), (count,)) for room in rooms)


@record("keelback.Selection")
class Selection:
    """The elements that advanced keys pick. The result's axes are `before`, `picks`, `after`."""

    base: Array
    """The array after its slices, with an axis for each index array."""
    indices: Value
    """Integer arrays, all of shape `picks`."""
    axes: Shape
    """The axis of `base` that each of them indexes."""
    before: Shape
    picks: Shape
    after: Shape
    lengths: Shape

    def locate(self, pick: Shape) -> Shape:
        lengths = shape(self.base)
        return tuple(
            position(load(self.indices[k], pick), lengths[self.axes[k]], self.axes[k])
            for k in up_to(len(self.axes))
        )

    def check(self) -> None:
        """Raises for a bad index before anything is stored."""
        if option("check_bounds"):
            for k in up_to(len(self.axes)):
                check_positions(self.indices[k], shape(self.base)[self.axes[k]], self.axes[k])

    def visit(self, action: Callable[[Shape, Shape], None]) -> None:
        """Calls `action` with each index into the result, and the index into `base` for it."""
        for outer in Nest(self.before, "C"):
            for pick in Nest(self.picks, "C"):
                places = self.locate(pick)
                for inner in Nest(self.after, "C"):
                    index = (*outer, *inner)
                    for k in up_to(len(places)):
                        index = (*index[: self.axes[k]], places[k], *index[self.axes[k] :])
                    action((*outer, *pick, *inner), index)


def select_from(a: Array, keys: Value, written: Array = None) -> Selection:
    """Resolves keys that `as_key` gave. Index arrays are kept apart from one to be `written`."""
    whole = slice(None)
    found: Value
    slices: Value = ()
    indices: Value = ()
    axes: Shape = ()
    axis = 0
    for key in spelled_out(keys, rank(a)):
        first = len(slices)
        if is_basic(key):
            slices, found = (*slices, key), ()
            axis += 0 if key is None else 1
        elif is_mask(key) and rank(key) == 0:
            # It adds an axis, and takes its one element or none.
            slices, found = (*slices, None), true_indices(key[None])
        elif is_mask(key):
            require_mask_shape(key, shape(a)[axis : axis + rank(key)])
            slices, found = (*slices, *repeated(whole, rank(key))), true_indices(key)
            axis += rank(key)
        else:
            if is_number(key):
                key = position(key, shape(a)[axis], axis)
            elif written is not None:
                key = apart_from(written, key)
            slices, found = (*slices, whole), (key,)
            axis += 1
        indices, axes = (*indices, *found), (*axes, *tuple(first + k for k in up_to(len(found))))
    base = subview(a, slices)
    picks = common_shape(indices, IndexError)
    rest = shape(base)
    for taken in axes[::-1]:
        rest = (*rest[:taken], *rest[taken + 1 :])
    split = axes[0] if len(axes) > 0 and are_adjacent(keys) else 0
    spread = tuple(lazy_map(lambda k: k, picks, "C", as_array(index)) for index in indices)
    lengths = (*rest[:split], *picks, *rest[split:])
    return Selection(base, spread, axes, rest[:split], picks, rest[split:], lengths)


def are_adjacent(keys: Value) -> bool:
    """Whether no slice, `...` or `None` stands between advanced keys."""
    runs = 0
    for k in up_to(len(keys)):
        if not is_basic(keys[k]) and (k == 0 or is_basic(keys[k - 1])):
            runs += 1
    return runs == 1
