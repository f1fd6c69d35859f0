"""Cutting an array into a list of views."""

from collections.abc import Iterator

from ..arrays.axes import as_axis
from ..arrays.coercion import as_array
from ..arrays.keys import run_of
from ..arrays.shapes import as_int, picked
from ..containers.lists import new_list
from ..intrinsics import Array, Value, implements, is_number, rank, shape, variable
from .regions import slab


@implements("numpy.array_split")
def array_split(
    ary: Value, indices_or_sections: Value, axis: int = 0, *, _types: Value = None
) -> Value:
    a = as_array(ary)
    return new_list(parts(a, indices_or_sections, *split_axis(a, axis)), _types=_types)


def parts(a: Array, cuts: Value, axis: int, length: int) -> Iterator[Array]:
    if is_number(cuts):
        count = variable(int(cuts))
        if count <= 0:
            raise ValueError("number sections must be larger than 0.")
        each, longer = divmod(length, count)
        for k in range(count):
            yield slab(a, axis, k * each + min(k, longer), each + (k < longer))
    else:
        start = variable(0)
        for cut in cuts:
            yield slab(a, axis, *run_of(start, as_int(cut), length))
            start = variable(as_int(cut))
        yield slab(a, axis, *run_of(start, None, length))


def split_axis(a: Array, axis: int) -> tuple[int, int]:
    if not -rank(a) <= axis < rank(a):
        raise IndexError(f"axis {axis} is out of bounds for an array with {rank(a)} axes")
    along = as_axis(axis, rank(a))
    return along, picked(shape(a), along)


@implements("numpy.split")
def split(ary: Value, indices_or_sections: Value, axis: int = 0, *, _types: Value = None) -> Value:
    a = as_array(ary)
    if is_number(indices_or_sections) and split_axis(a, axis)[1] % indices_or_sections != 0:
        raise ValueError("array split does not result in an equal division")
    return array_split(a, indices_or_sections, axis, _types=_types)


@implements("numpy.hsplit")
def hsplit(ary: Value, indices_or_sections: Value, *, _types: Value = None) -> Value:
    a = with_rank(ary, 1)
    return split(a, indices_or_sections, 1 if rank(a) > 1 else 0, _types=_types)


@implements("numpy.vsplit")
def vsplit(ary: Value, indices_or_sections: Value, *, _types: Value = None) -> Value:
    return split(with_rank(ary, 2), indices_or_sections, 0, _types=_types)


@implements("numpy.dsplit")
def dsplit(ary: Value, indices_or_sections: Value, *, _types: Value = None) -> Value:
    return split(with_rank(ary, 3), indices_or_sections, 2, _types=_types)


def with_rank(value: Value, least: int) -> Array:
    a = as_array(value)
    if rank(a) < least:
        raise ValueError(f"this split only works on arrays of {least} or more dimensions")
    return a
