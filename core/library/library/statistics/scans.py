"""Running sums and products, and `apply_along_axis`."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.axes import as_axis
from ..arrays.coercion import as_array, at_least_vector
from ..arrays.keys import part_at
from ..arrays.lines import moved_last
from ..arrays.maps import fill, initialize
from ..arrays.methods import accumulate, deliver_reduced
from ..arrays.reshaping import ravel
from ..arrays.shapes import picked, product, repeated, replaced, up_to
from ..arrays.traversal import Nest
from ..intrinsics import Array, Value, element_type, implements, rank, shape
from ..numbers.machine import cast
from .differences import run_along


@implements("numpy.cumsum", "numpy.ndarray.cumsum", "number.cumsum")
def cumsum(a: Value, axis: Value = None, dtype: Value = None, out: Array = None) -> Array:
    return scan(np.add, as_array(a), axis, dtype, out)


@implements("numpy.cumprod", "numpy.ndarray.cumprod", "number.cumprod")
def cumprod(a: Value, axis: Value = None, dtype: Value = None, out: Array = None) -> Array:
    return scan(np.multiply, as_array(a), axis, dtype, out)


def scan(ufunc: Value, a: Array, axis: Value, dtype: Value, out: Array) -> Array:
    if axis is None:
        return accumulate(ufunc, a if rank(a) == 1 else ravel(a), 0, dtype, out)
    return accumulate(ufunc, at_least_vector(a), axis, dtype, out)


@implements("numpy.cumulative_sum")
def cumulative_sum(
    x: Value,
    /,
    *,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    include_initial: bool = False,
) -> Array:
    return cumulative(np.add, as_array(x), axis, dtype, out, include_initial)


@implements("numpy.cumulative_prod")
def cumulative_prod(
    x: Value,
    /,
    *,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    include_initial: bool = False,
) -> Array:
    return cumulative(np.multiply, as_array(x), axis, dtype, out, include_initial)


def cumulative(
    ufunc: Value, a: Array, axis: Value, dtype: Value, out: Array, include_initial: bool
) -> Array:
    if axis is None and rank(a) > 1:
        raise ValueError("For arrays which have more than one dimension `axis` is required.")
    if not include_initial:
        return scan(ufunc, a, axis, dtype, out)
    running = scan(ufunc, a, axis, dtype, None)
    along = as_axis(0 if axis is None else axis, rank(running))
    length = picked(shape(running), along)
    result = new_array(replaced(shape(running), along, length + 1), element_type(running))
    fill(run_along(result, along, 0, length), cast(ufunc.identity, running))
    initialize(run_along(result, along, 1, 0), running)
    return result if out is None else deliver_reduced(result, out)


@implements("numpy.apply_along_axis")
def apply_along_axis(func1d: Value, axis: int, arr: Value, *args: Value, **kwargs: Value) -> Array:
    a = as_array(arr)
    along = as_axis(axis, rank(a))
    lines = moved_last(a, (along,))
    outer = shape(lines)[:-1]
    if product(outer) == 0:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    origin = op.variable(repeated(0, len(outer)))
    first = as_array(func1d(part_at(lines, origin), *args, **kwargs))
    results = new_array((*outer, *shape(first)), element_type(first))
    results[(*origin, ...)] = first
    for index in Nest(outer, "C"):
        if index != origin:
            results[index] = func1d(part_at(lines, index), *args, **kwargs)
    inner = up_to(rank(first))
    return np.moveaxis(
        results, tuple(len(outer) + k for k in inner), tuple(along + k for k in inner)
    )
