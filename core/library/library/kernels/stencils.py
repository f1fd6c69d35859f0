"""`@stencil`."""

import numpy as np

from ..arrays.allocation import new_array
from ..arrays.coercion import require_array
from ..arrays.dtypes import numpy_type, stored
from ..arrays.maps import apart_from, require_writable
from ..arrays.shapes import as_int, is_index, repeated, same_shape, up_to
from ..arrays.traversal import Nest, common_layout
from ..intrinsics import (
    Array,
    Shape,
    Value,
    add_exact,
    assume,
    element_type,
    implements,
    in_parallel,
    is_number,
    load,
    option,
    rank,
    record,
    reject,
    shape,
    store,
)
from ..parallel.shares import Part, part_of_nest, parts_of_nest
from .choice import result_of


@record("keelback.Stencil")
class Stencil:
    kernel: Value
    neighborhood: Value
    """The least and the greatest offset on each axis, or `None` if the kernel has no offsets."""
    cval: Value
    standard: Value
    """The positions of the arguments that the kernel indexes as usual."""

    def __call__(self, *arguments: Value, out: Array = None) -> Array:
        if len(arguments) == 0:
            reject("a stencil takes an array")
        first = arguments[0]
        require_array(first, "a stencil's first argument")
        reach = repeated((0, 0), rank(first)) if self.neighborhood is None else self.neighborhood
        if len(reach) != rank(first) or rank(first) == 0:
            reject(f"the stencil's neighborhood has {len(reach)} axes, but it is given {first}")
        reach = tuple((as_int(least), as_int(most)) for least, most in reach)
        for k in up_to(len(arguments)):
            if is_relative(self, arguments, k):
                require_cover(arguments[k], shape(first))
        if out is None:
            element = result_of(lambda: at(self, arguments, reach, repeated(0, rank(first))))
            result = new_array(shape(first), numpy_type(element), common_layout((first,)))
            fill_border(result, reach, 0 if self.cval is None else self.cval)
            fill_interior(self, arguments, reach, result)
            return result
        require_array(out, "`out`")
        require_writable(out)
        if not same_shape(shape(out), shape(first)):
            raise ValueError(f"`out` has shape {shape(out)}, but the stencil's is {shape(first)}")
        apart = tuple(apart_from(out, x) if isinstance(x, np.ndarray) else x for x in arguments)
        if self.cval is not None:
            fill_border(out, reach, self.cval)
        fill_interior(self, apart, reach, out)
        return out

    def drive(self, out: Array, *arguments: Value) -> Array:
        return self(*arguments, out=out)


@implements("keelback.stencil")
def stencil(func_or_mode: Value, *, neighborhood: Value = None, cval: Value = None) -> Stencil:
    if neighborhood is None or not callable(func_or_mode):
        reject("in compiled code, `stencil` takes a function and its `neighborhood`")
    return Stencil(func_or_mode, neighborhood, cval, ())


def is_relative(own: Value, arguments: Value, k: int) -> bool:
    return isinstance(arguments[k], np.ndarray) and k not in own.standard


def require_cover(a: Array, lengths: Shape) -> None:
    if rank(a) != len(lengths):
        reject(f"{a} is indexed by offsets, so it needs the first argument's {len(lengths)} axes")
    for k in up_to(len(lengths)):
        if shape(a)[k] < lengths[k]:
            raise ValueError(
                f"an array of shape {shape(a)} is indexed by offsets, "
                f"but is smaller than the first, of shape {lengths}"
            )


def interior(length: int, least: int, most: int) -> tuple[int, int]:
    """The first place on an axis whose neighbors all exist, and how many such places there are."""
    start = max(-least, 0)
    return start, assume(max(length - start - max(most, 0), 0), 0, 2**56)


def fill_border(out: Array, reach: Value, value: Value) -> None:
    for k in up_to(rank(out)):
        start, count = interior(shape(out)[k], *reach[k])
        whole = repeated(slice(None), k)
        out[(*whole, slice(None, start))] = value
        out[(*whole, slice(start + count, None))] = value


def fill_interior(own: Value, arguments: Value, reach: Value, out: Array) -> None:
    each = up_to(rank(out))
    spans = tuple(interior(shape(arguments[0])[k], *reach[k]) for k in each)
    nest = Nest(tuple(count for _, count in spans), common_layout((arguments[0],)))

    def fill(places: Value) -> None:
        for place in places:
            index = tuple(add_exact(spans[k][0], place[k]) for k in each)
            store(out, index, stored(at(own, arguments, reach, index), element_type(out)))

    if not option("parallel"):
        fill(nest)
        return
    stops = nest.__bounds__()[1]
    parts = parts_of_nest(stops, out.size)
    for part in range(parts):
        in_parallel()
        fill(Part(nest, part_of_nest(stops, parts, part)))


def at(own: Value, arguments: Value, reach: Value, index: Shape) -> Value:
    result = own.kernel(
        *tuple(
            Neighbors(arguments[k], index, reach)
            if is_relative(own, arguments, k)
            else arguments[k]
            for k in up_to(len(arguments))
        )
    )
    if not is_number(result):
        reject(f"the kernel of a stencil must return a number, not {result}")
    return result


@record("keelback.Neighbors")
class Neighbors:
    """An array, indexed from a place whose whole neighborhood lies within it."""

    _array: Value
    _center: Value
    _reach: Value

    def __getitem__(self, key: Value) -> Value:
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) != rank(self._array):
            reject(f"a stencil takes an offset for each of the {rank(self._array)} axes")
        index = tuple(moved(keys[k], self._center[k], *self._reach[k]) for k in up_to(len(keys)))
        if all(is_index(one) for one in keys):
            return load(self._array, index)
        return self._array[index]

    def __getattr__(self, name: str) -> Value:
        is_plain = name in ("dtype", "ndim", "shape", "size")
        return getattr(self._array, name) if is_plain else NotImplemented


def moved(key: Value, center: int, least: int, most: int) -> Value:
    """The index or slice for an offset. The check costs nothing where its range is known."""
    if isinstance(key, slice):
        start = least if key.start is None else key.start
        last = most if key.stop is None else key.stop - 1
        if key.step is not None and key.step < 0:
            raise ValueError("a stencil's slices must run forwards")
        first = moved(start, center, least, most)
        return slice(first, moved(last, center, min(least, start - 1), most) + 1, key.step)
    offset = as_int(key)
    if offset < min(least, 0) or offset > max(most, 0):
        raise IndexError(f"offset {offset} is outside the stencil's neighborhood ({least}, {most})")
    return add_exact(center, offset)
