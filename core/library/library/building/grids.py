"""Coordinates: spaced samples, grids, and conversions between flat and full indices."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import as_layout, contiguous, new_array
from ..arrays.coercion import as_array, as_operand
from ..arrays.dtypes import as_element_type, numpy_type, stored
from ..arrays.maps import as_scalar, copied, elementwise
from ..arrays.reshaping import require_valid, stretched
from ..arrays.shapes import as_int, as_ints, product, repeated, replaced, unraveled, up_to
from ..arrays.traversal import Nest
from ..intrinsics import (
    Array,
    Number,
    Shape,
    Value,
    data,
    implements,
    kind,
    load,
    outlined,
    rank,
    shape,
    store,
)
from ..numbers.kinds import INT64
from ..numbers.machine import cast
from .regions import paste, slab
from .taking import brought_within


@implements("numpy.logspace")
def logspace(
    start: Value,
    stop: Value,
    num: int = 50,
    endpoint: bool = True,
    base: Number = 10.0,
    dtype: Value = None,
    axis: int = 0,
) -> Array:
    if not op.is_number(base):
        op.reject("`logspace` takes a number as its base in compiled code")
    return as_array(np.power(base, np.linspace(start, stop, num, endpoint, axis=axis)), dtype)


@implements("numpy.geomspace")
def geomspace(
    start: Value,
    stop: Value,
    num: int = 50,
    endpoint: bool = True,
    dtype: Value = None,
    axis: int = 0,
) -> Array:
    low, high = as_scalar(as_operand(start)), as_scalar(as_operand(stop))
    if np.any(low == 0) or np.any(high == 0):
        raise ValueError("Geometric sequence cannot include zero")
    common = op.promote(op.promote(numpy_type(low), numpy_type(high)), numpy_type(float))
    common = common if dtype is None else op.promote(common, as_element_type(dtype))
    # Turned so that the start is positive, which keeps the logarithms off their branch cut.
    turn = np.sign(np.astype(low, common))
    first, last = np.divide(np.astype(low, common), turn), np.divide(np.astype(high, common), turn)
    result = logspace(np.log10(first), np.log10(last), num, endpoint)
    if num > 0:
        result[0] = first
    if num > 1 and endpoint:
        result[-1] = last
    result *= turn
    return as_array(result if rank(result) == 1 else np.moveaxis(result, 0, axis), dtype)


def laid_along(vector: Array, axis: int, ndim: int) -> Array:
    """A view with `ndim` axes, of which all but one have length 1."""
    return vector[replaced(repeated(None, ndim), axis, slice(None))]  # type: ignore[arg-type]


def index_grids(lengths: Shape, dtype: Value, sparse: bool) -> Value:
    """For each axis, the index along it. Full grids are lazy maps."""
    require_valid(lengths)
    element, axes = as_element_type(dtype), up_to(len(lengths))
    lines = tuple(laid_along(np.arange(lengths[k], dtype=element), k, len(axes)) for k in axes)
    return lines if sparse else tuple(copied(line, element, lengths, "C") for line in lines)


@implements("numpy.indices")
def indices(dimensions: Value, dtype: Value = int, sparse: bool = False) -> Value:
    lengths = as_ints(dimensions)
    grids = index_grids(lengths, dtype, op.literally(sparse))
    return grids if sparse else np.empty(0, dtype) if len(lengths) == 0 else np.stack(grids)


@implements("numpy.fromfunction")
def fromfunction(function: Value, shape: Value, *, dtype: Value = float, **kwargs: Value) -> Value:
    return function(*index_grids(as_ints(shape), dtype, False), **kwargs)


@implements("numpy.meshgrid")
def meshgrid(*xi: Value, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Value:
    if op.literally(indexing) not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    ndim = len(xi)
    axes = (1, 0, *up_to(ndim)[2:]) if indexing == "xy" and ndim > 1 else up_to(ndim)
    lines = tuple(laid_along(np.ravel(xi[k]), axes[k], ndim) for k in up_to(ndim))
    if op.literally(sparse):
        return tuple(line.copy() for line in lines) if op.literally(copy) else lines
    lengths = tuple(shape(lines[axes[k]])[k] for k in up_to(ndim))
    require_valid(lengths)
    if op.literally(copy):
        return tuple(copied(line, op.element_type(line), lengths, "C") for line in lines)
    return tuple(stretched(line, lengths, op.is_writable(line)) for line in lines)


@implements("numpy.ix_")
def open_mesh(*args: Value) -> Value:
    vectors = tuple(as_array(arg) for arg in args)
    if any(rank(vector) != 1 for vector in vectors):
        raise ValueError("Cross index must be 1 dimensional")
    places = tuple(np.nonzero(v)[0] if kind(v) == "b" else v for v in vectors)
    return tuple(laid_along(places[k], k, len(args)) for k in up_to(len(args)))


@implements("numpy.fromiter")
def fromiter(iter: Value, dtype: Value, count: int = -1) -> Array:
    element, wanted = as_element_type(dtype), as_int(count)
    room = new_array((wanted if wanted >= 0 else 8,), element)
    filled = 0
    if wanted != 0:
        for item in iter:
            if op.unlikely(filled == len(room)):
                room = doubled(room)
            store(room, (filled,), stored(item, element))
            filled += 1
            if filled == wanted:
                break
    if filled < wanted:
        raise ValueError(f"iterator too short: expected {wanted} but it had only {filled} items")
    return contiguous(data(room), (filled,))


@outlined
def doubled(room: Array) -> Array:
    larger = new_array((2 * len(room),), op.element_type(room))
    paste(slab(larger, 0, 0, len(room)), room)
    return larger


@implements("numpy.unravel_index")
def unravel_index(indices: Value, shape: Value, order: str = "C") -> Value:
    lengths, given = as_ints(shape), as_scalar(integers(indices))
    require_valid(lengths)
    way = -1 if as_layout(order) == "F" else 1

    def located(flat: int) -> Value:
        if not op.below(cast(flat, int), product(lengths)):
            raise ValueError(f"index {flat} is out of bounds for an array of shape {lengths}")
        return tuple(cast(k, INT64) for k in unraveled(cast(flat, int), lengths[::way])[::way])

    if op.is_number(given):
        return located(given)
    results = tuple(new_array(op.shape(given), INT64) for _ in lengths)
    for index in Nest(op.shape(given), "C"):
        places = located(load(given, index))
        for k in up_to(len(lengths)):
            store(results[k], index, places[k], given)
    return results


def integers(value: Value) -> Value:
    given = as_operand(value)
    if kind(given) not in ("b", "i", "u"):
        raise TypeError("only int indices permitted")
    return given


@implements("numpy.ravel_multi_index")
def ravel_multi_index(
    multi_index: Value, dims: Value, mode: Value = "raise", order: str = "C"
) -> Value:
    lengths = as_ints(dims)
    axes = up_to(len(lengths))
    modes = mode if isinstance(mode, tuple) else repeated(mode, len(axes))
    if len(multi_index) != len(axes) or len(modes) != len(axes):
        raise ValueError(f"there must be an index and a mode for each of {len(axes)} axes")
    if any(op.literally(one) not in ("raise", "wrap", "clip") for one in modes):
        raise ValueError("clipmode must be one of 'clip', 'raise', or 'wrap'")
    require_valid(lengths)
    way = -1 if as_layout(order) == "F" else 1

    def flattened(*places: int) -> Number:
        flat = 0
        for k in axes[::way]:
            place = cast(places[k], int)
            if modes[k] != "raise":
                place = int(brought_within(place, lengths[k], modes[k]))
            if not op.below(place, lengths[k]):
                raise ValueError("invalid entry in coordinates array")
            flat = op.add(op.mul(flat, lengths[k]), place)
        return cast(flat, INT64)

    return elementwise(flattened, *tuple(integers(multi_index[k]) for k in axes))
