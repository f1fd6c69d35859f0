"""The same elements under another shape, order of axes or dtype."""

from .. import intrinsics as op
from ..intrinsics import (
    Array,
    Shape,
    Value,
    attribute,
    data,
    element_type,
    implements,
    is_writable,
    itemsize,
    rank,
    strides,
    view,
)
from ..intrinsics import shape as shape_of
from .allocation import as_layout, contiguous, refuse_shape
from .attributes import is_contiguous, reversed_axes
from .axes import as_axes, as_axis, is_among, other_axes, with_axes
from .coercion import as_array
from .creation import in_layout
from .dtypes import as_element_type
from .maps import common_shape, copied, copy_aside
from .shapes import (
    LONGEST_AXIS,
    as_ints,
    broadcast_shape,
    broadcasts_to,
    inserted,
    permuted,
    picked,
    product,
    repeated,
    replaced,
    size_of,
    up_to,
)


@implements("numpy.ndarray.reshape")
def reshape_method(a: Array, *shape: Value, order: str = "C") -> Array:
    return reshape(a, shape[0] if len(shape) == 1 else shape, order)


@implements("numpy.reshape")
def reshape(a: Value, /, shape: Value, order: str = "C") -> Array:
    source = as_array(a)
    lengths = resolved_shape(as_ints(shape), size_of(source))
    if order == "K":
        raise ValueError("order 'K' is not permitted for reshaping")
    if order == "A":
        op.reject("`reshape` does not take order 'A' in compiled code", 'use "C" or "F"')
    if as_layout(order) == "F":
        return reversed_axes(reshaped(reversed_axes(source), lengths[::-1]))
    return reshaped(source, lengths)


def resolved_shape(wanted: Shape, size: int) -> Shape:
    """The shape with its one negative length, if any, worked out."""
    known, unknowns, overflowed = 1, 0, False
    for length in wanted:
        if length < 0:
            unknowns += 1
        else:
            overflowed = overflowed or length > LONGEST_AXIS or op.mul_overflows(known, length)
            known = op.mul(known, length)
    if unknowns > 1:
        raise ValueError("can only specify one unknown dimension")
    missing = op.div(size, op.maximum(known, 1)) if unknowns else 1
    if overflowed or op.mul(known, missing) != size or (unknowns > 0 and known == 0):
        raise ValueError(f"cannot reshape array of size {size} into shape {wanted}")
    require_valid((missing,))
    return tuple(missing if length < 0 else length for length in wanted)


def reshaped(a: Array, lengths: Shape) -> Array:
    """A view in C order if strides can express it, as NumPy gives, and otherwise a copy."""
    if op.order(a) == "C" or len(lengths) == 0:
        return contiguous(data(a), lengths, "C", is_writable(a))
    # How many elements one step along each new axis passes.
    spans = tuple(product(lengths[k + 1 :]) for k in up_to(len(lengths)))
    steps = tuple(op.mul(span, itemsize(a)) for span in spans)
    is_viewable = True
    passed, expected = 1, 0
    if size_of(a) > 0:
        for k in up_to(rank(a))[::-1]:
            length, stride = shape_of(a)[k], strides(a)[k]
            if length > 1:
                if passed == 1 or stride != expected:
                    # An evenly spaced run starts here, so a new axis must too.
                    is_viewable = is_viewable and is_among(passed, spans)
                    steps = tuple(
                        op.mul(stride, op.div(spans[j], passed)) if spans[j] >= passed else steps[j]
                        for j in up_to(len(spans))
                    )
                passed, expected = op.mul(passed, length), op.mul(stride, length)
    if is_viewable:
        return view(data(a), lengths, steps, "A", is_writable(a))
    return contiguous(data(copy_aside(a, "C")), lengths)


def in_reading_order(a: Array, order: str) -> Array:
    """A view whose C order is the order that `order=` names."""
    if op.literally(order) == "K" and op.order(a) == "A" and rank(a) > 1:
        return with_axes(a, memory_axes((a,)))
    if order == "A" and op.order(a) == "A" and rank(a) > 1:
        return reversed_axes(a) if is_contiguous(a, "F") and not is_contiguous(a, "C") else a
    return reversed_axes(a) if as_layout(order, a) == "F" else a


def memory_axes(arrays: Value) -> Shape:
    """The axes from the widest stride to the narrowest. Where arrays disagree, C order wins."""
    ndim = rank(arrays[0])
    axes = op.variable(up_to(ndim))
    for k in range(ndim - 2, -1, -1):
        moving, place = picked(axes, k), k
        for j in range(k + 1, ndim):
            is_decided, is_narrower = False, True
            for a in arrays:
                ours, theirs = reach(a, moving), reach(a, picked(axes, j))
                if ours != 0 and theirs != 0:
                    is_decided, is_narrower = True, is_narrower and ours < theirs
            if is_decided and not is_narrower:
                break
            place = j if is_decided else place
        for j in range(k, place):
            axes = replaced(axes, j, picked(axes, j + 1))
        axes = replaced(axes, place, moving)
    return axes


def reach(a: Array, axis: int) -> int:
    return 0 if picked(shape_of(a), axis) == 1 else abs(picked(strides(a), axis))


@implements("numpy.ravel", "numpy.ndarray.ravel", "number.ravel")
def ravel(a: Value, order: str = "C") -> Array:
    dense = in_layout(in_reading_order(as_array(a), order), "C")
    return dense if rank(dense) == 1 else as_vector(dense)


@implements("numpy.ndarray.flatten", "number.flatten")
def flatten(a: Value, order: str = "C") -> Array:
    source = in_reading_order(as_array(a), order)
    return as_vector(copied(source, element_type(source), shape_of(source), "C"))


def as_vector(dense: Array) -> Array:
    require_valid((size_of(dense),))
    return contiguous(data(dense), (size_of(dense),), "C", is_writable(dense))


def require_valid(lengths: Shape) -> None:
    """Checks the shape of a view that no allocation vouches for."""
    count = 1
    for length in lengths:
        if op.bit_or(op.below(LONGEST_AXIS, length), op.mul_overflows(count, length)):
            refuse_shape(op.variable(lengths), op.variable(1))
        count = op.mul(count, length)


@implements("numpy.ndarray.transpose")
def transpose_method(a: Array, *axes: Value) -> Array:
    return transpose(a, None if len(axes) == 0 else axes[0] if len(axes) == 1 else axes)


@implements("numpy.transpose", "numpy.permute_dims")
def transpose(a: Value, axes: Value = None) -> Array:
    source = as_array(a)
    if axes is None:
        return reversed_axes(source)
    if len(as_ints(axes)) != rank(source):
        raise ValueError("axes don't match array")
    return with_axes(source, as_axes(axes, rank(source)))


@implements("numpy.swapaxes", "numpy.ndarray.swapaxes")
def swapaxes(a: Value, axis1: int, axis2: int) -> Array:
    source = as_array(a)
    first, second = as_axis(axis1, rank(source)), as_axis(axis2, rank(source))
    return with_axes(source, replaced(replaced(up_to(rank(source)), first, second), second, first))


@implements("numpy.matrix_transpose", "numpy.linalg.matrix_transpose")
def matrix_transpose(x: Value, /) -> Array:
    if rank(as_array(x)) < 2:
        raise ValueError("matrix transpose with ndim < 2 is undefined")
    return swapaxes(x, -1, -2)


@attribute("numpy.ndarray.mT")
def transposed_matrices(a: Array) -> Array:
    return matrix_transpose(a)


@implements("numpy.moveaxis")
def moveaxis(a: Value, source: Value, destination: Value) -> Array:
    given = as_array(a)
    ndim = rank(given)
    moved, places = as_axes(source, ndim), as_axes(destination, ndim)
    if len(moved) != len(places):
        raise ValueError("`source` and `destination` must have the same number of elements")
    old, new = (*moved, *other_axes(moved, ndim)), (*places, *other_axes(places, ndim))
    return with_axes(given, scattered(old, new))


def scattered(items: Shape, places: Shape) -> Shape:
    """Undoes `permuted`."""
    result = items
    for k in up_to(len(items)):
        result = replaced(result, places[k], items[k])
    return result


@implements("numpy.rollaxis")
def rollaxis(a: Value, axis: int, start: int = 0) -> Array:
    source = as_array(a)
    moving = as_axis(axis, rank(source))
    place = start + rank(source) if start < 0 else start
    # It may be the end, but may not wrap twice.
    place = as_axis(place if place >= 0 else start - 1, rank(source) + 1)
    rest = other_axes((moving,), rank(source))
    return with_axes(source, inserted(rest, place - 1 if moving < place else place, moving))


@implements("numpy.squeeze", "numpy.ndarray.squeeze")
def squeeze(a: Value, axis: Value = None) -> Array:
    source = as_array(a)
    if axis is None and rank(source) > 0:
        op.reject("`squeeze` needs an `axis`: the number of axes must be known at compile time")
    axes = as_axes(axis, rank(source))
    if any(picked(shape_of(source), k) != 1 for k in axes):
        raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    rest = other_axes(axes, rank(source))
    lengths, steps = permuted(shape_of(source), rest), permuted(strides(source), rest)
    return view(data(source), lengths, steps, op.order(source), is_writable(source))


@implements("numpy.expand_dims")
def expand_dims(a: Value, axis: Value) -> Array:
    source = as_array(a)
    added = len(as_ints(axis))
    axes = as_axes(axis, rank(source) + added)
    places = (*axes, *other_axes(axes, rank(source) + added))
    lengths = scattered((*repeated(1, added), *shape_of(source)), places)
    steps = scattered((*repeated(0, added), *strides(source)), places)
    return view(data(source), lengths, steps, op.order(source), is_writable(source))


@implements("numpy.atleast_1d")
def atleast_1d(*arys: Value) -> Value:
    return each_padded(arys, ((None,),))


@implements("numpy.atleast_2d")
def atleast_2d(*arys: Value) -> Value:
    return each_padded(arys, ((None, None), (None,)))


@implements("numpy.atleast_3d")
def atleast_3d(*arys: Value) -> Value:
    return each_padded(arys, ((None, None, None), (None, ..., None), (..., None)))


def each_padded(values: Value, keys: Value) -> Value:
    """Indexes each array by the key for its rank, if there is one."""
    arrays = tuple(as_array(value) for value in values)
    padded = tuple(a[keys[rank(a)]] if rank(a) < len(keys) else a for a in arrays)
    return padded[0] if len(padded) == 1 else padded


@implements("numpy.broadcast_to")
def broadcast_to(array: Value, shape: Value, subok: bool = False) -> Array:
    source, lengths = as_array(array), as_ints(shape)
    require_valid(lengths)
    if not broadcasts_to(shape_of(source), lengths):
        raise ValueError(f"cannot broadcast shape {shape_of(source)} to shape {lengths}")
    return stretched(source, lengths, False)


def stretched(a: Array, lengths: Shape, writable: bool) -> Array:
    own = tuple(0 if shape_of(a)[k] == 1 else strides(a)[k] for k in up_to(rank(a)))
    return view(data(a), lengths, (*repeated(0, len(lengths) - rank(a)), *own), "A", writable)


@implements("numpy.broadcast_arrays")
def broadcast_arrays(*args: Value, subok: bool = False) -> Value:
    arrays = tuple(as_array(value) for value in args)
    lengths = common_shape(arrays)
    require_valid(lengths)
    return tuple(stretched(a, lengths, is_writable(a)) for a in arrays)


@implements("numpy.broadcast_shapes")
def broadcast_shapes(*args: Value) -> Shape:
    lengths: Shape = ()
    for given in args:
        require_valid(as_ints(given))
        lengths = broadcast_shape(lengths, as_ints(given))
    return lengths


@implements("numpy.ndarray.view")
def view_as(a: Array, dtype: Value = None) -> Array:
    element = as_element_type(dtype, a)
    memory, size = op.offset(data(a), 0, element), itemsize(element)
    if size == itemsize(a):
        return view(memory, shape_of(a), strides(a), op.order(a), is_writable(a))
    if rank(a) == 0:
        raise ValueError("the dtype of a 0-d array can only change to one of the same size")
    length = shape_of(a)[-1]
    if length != 1 and size_of(a) != 0 and strides(a)[-1] != itemsize(a):
        raise ValueError("to change to a dtype of another size, the last axis must be contiguous")
    if length * itemsize(a) % size != 0:
        raise ValueError("the new dtype's size must divide the bytes of the last axis")
    lengths = (*shape_of(a)[:-1], length * itemsize(a) // size)
    require_valid(lengths)
    layout = "C" if op.order(a) == "C" else "A"
    return view(memory, lengths, (*strides(a)[:-1], size), layout, is_writable(a))


@implements("numpy.lib.stride_tricks.as_strided")
def as_strided(
    x: Value,
    shape: Value = None,
    strides: Value = None,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    source = as_array(x)
    lengths = shape_of(source) if shape is None else as_ints(shape)
    writable = is_writable(source) and op.literally(writeable)
    require_valid(lengths)
    if strides is None and op.order(source) == "C":
        return contiguous(data(source), lengths, "C", writable)
    steps = op.strides(source) if strides is None else as_ints(strides)
    if len(steps) != len(lengths):
        raise ValueError("mismatch in length of strides and shape")
    return view(data(source), lengths, steps, "A", writable)


@implements("numpy.lib.stride_tricks.sliding_window_view")
def sliding_window_view(
    x: Value,
    window_shape: Value,
    axis: Value = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    source, window = as_array(x), as_ints(window_shape)
    ndim = rank(source)
    axes = up_to(ndim) if axis is None else tuple(as_axis(k, ndim) for k in as_ints(axis))
    if len(axes) != len(window):
        raise ValueError("`window_shape` must have one length for each axis")
    lengths = shape_of(source)
    for k in up_to(len(axes)):
        if not 0 <= window[k] <= picked(lengths, axes[k]):
            raise ValueError("window shape cannot be negative or larger than input array shape")
        lengths = replaced(lengths, axes[k], picked(lengths, axes[k]) - window[k] + 1)
    steps = (*strides(source), *permuted(strides(source), axes))
    return as_strided(source, (*lengths, *window), steps, writeable=writeable)
