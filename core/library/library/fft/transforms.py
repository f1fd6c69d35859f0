"""Fourier transforms. They are computed in double precision, and rounded once at the end."""

import math

from ..arrays.allocation import new_array
from ..arrays.axes import as_axis
from ..arrays.coercion import as_array
from ..arrays.dtypes import inexact_type, real_type
from ..arrays.maps import converted
from ..arrays.shapes import (
    as_int,
    as_ints,
    permuted,
    picked,
    product,
    repeated,
    replaced,
    size_of,
    up_to,
)
from ..intrinsics import Array, Shape, Value, implements, kind, rank, reject, shape
from ..linalg.products import conjugated, delivered
from ..linalg.routines import complex_type, double_type, in_double, succeeds


@implements("numpy.fft.fft")
def fft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Array = None) -> Value:
    x = as_array(a)
    return finished(of_complex(x, n, axis, norm, False), x, out)


@implements("numpy.fft.ifft")
def ifft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Array = None) -> Value:
    x = as_array(a)
    return finished(of_complex(x, n, axis, norm, True), x, out)


@implements("numpy.fft.rfft")
def rfft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Array = None) -> Value:
    x = as_array(a)
    return finished(from_real(x, n, axis, norm, False), x, out)


@implements("numpy.fft.irfft")
def irfft(
    a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Array = None
) -> Value:
    x = as_array(a)
    return finished(to_real(x, n, axis, norm, True), x, out)


@implements("numpy.fft.hfft")
def hfft(a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Array = None) -> Value:
    x = as_array(a)
    return finished(to_real(as_array(conjugated(x)), n, axis, norm, False), x, out)


@implements("numpy.fft.ihfft")
def ihfft(
    a: Value, n: Value = None, axis: int = -1, norm: Value = None, out: Array = None
) -> Value:
    x = as_array(a)
    return finished(conjugated(from_real(x, n, axis, norm, True)), x, out)


@implements("numpy.fft.fftn")
def fftn(
    a: Value, s: Value = None, axes: Value = None, norm: Value = None, out: Array = None
) -> Value:
    return whole_transform(as_array(a), s, axes, norm, out, False)


@implements("numpy.fft.ifftn")
def ifftn(
    a: Value, s: Value = None, axes: Value = None, norm: Value = None, out: Array = None
) -> Value:
    return whole_transform(as_array(a), s, axes, norm, out, True)


@implements("numpy.fft.rfftn")
def rfftn(
    a: Value, s: Value = None, axes: Value = None, norm: Value = None, out: Array = None
) -> Value:
    x = as_array(a)
    lengths, along = lengths_and_axes(x, s, axes)
    halved = from_real(x, lengths[-1], along[-1], norm, False)
    return finished(over_axes(halved, lengths[:-1], along[:-1], norm, False), x, out)


@implements("numpy.fft.irfftn")
def irfftn(
    a: Value, s: Value = None, axes: Value = None, norm: Value = None, out: Array = None
) -> Value:
    x = as_array(a)
    lengths, along = lengths_and_axes(x, s, axes)
    halved = over_axes(x, lengths[:-1][::-1], along[:-1][::-1], norm, True)
    n = 2 * (lengths[-1] - 1) if s is None else lengths[-1]
    return finished(to_real(halved, n, along[-1], norm, True), x, out)


@implements("numpy.fft.fft2")
def fft2(
    a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, out: Array = None
) -> Value:
    return fftn(a, s, axes, norm, out)


@implements("numpy.fft.ifft2")
def ifft2(
    a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, out: Array = None
) -> Value:
    return ifftn(a, s, axes, norm, out)


@implements("numpy.fft.rfft2")
def rfft2(
    a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, out: Array = None
) -> Value:
    return rfftn(a, s, axes, norm, out)


@implements("numpy.fft.irfft2")
def irfft2(
    a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, out: Array = None
) -> Value:
    return irfftn(a, s, axes, norm, out)


def whole_transform(
    a: Array, s: Value, axes: Value, norm: Value, out: Array, is_inverse: bool
) -> Value:
    lengths, along = lengths_and_axes(a, s, axes)
    if len(along) == 0:
        return a
    return finished(over_axes(a, lengths, along, norm, is_inverse), a, out)


def finished(result: Array, given: Array, out: Array) -> Value:
    """The result in the input's precision."""
    precise = inexact_type(given)
    element = complex_type(precise) if kind(result) == "c" else real_type(precise)
    return delivered(converted(result, element), out, rank(result))


def lengths_and_axes(a: Array, s: Value, axes: Value) -> tuple[Shape, Shape]:
    count = rank(a) if s is None else len(s)
    named = tuple(k - count for k in up_to(count)) if axes is None else as_ints(axes)
    along = tuple(as_axis(axis, rank(a)) for axis in named)
    asked = repeated(-1, len(along)) if s is None else as_ints(s)
    if len(asked) != len(along):
        raise ValueError("Shape and axes have different lengths.")
    own = permuted(shape(a), along)
    return tuple(own[k] if asked[k] == -1 else asked[k] for k in up_to(len(along))), along


def over_axes(a: Array, lengths: Shape, axes: Shape, norm: Value, is_inverse: bool) -> Array:
    for k in up_to(len(axes))[::-1]:
        a = of_complex(a, lengths[k], axes[k], norm, is_inverse)
    return a


def of_complex(a: Array, n: Value, axis: int, norm: Value, is_inverse: bool) -> Array:
    along = as_axis(axis, rank(a))
    points = as_points(n, picked(shape(a), along))
    result = new_array(replaced(shape(a), along, points), double_type(complex))
    settings = points, scale(points, norm, is_inverse), is_inverse
    return transformed("transform_complex", in_double(a, complex), result, along, settings)


def from_real(a: Array, n: Value, axis: int, norm: Value, is_inverse: bool) -> Array:
    if kind(a) == "c":
        reject("this transform takes real input", "use `np.fft.fft`, or take the `real` part")
    along = as_axis(axis, rank(a))
    points = as_points(n, picked(shape(a), along))
    result = new_array(replaced(shape(a), along, points // 2 + 1), double_type(complex))
    settings = points, scale(points, norm, is_inverse)
    return transformed("transform_from_real", in_double(a), result, along, settings)


def to_real(a: Array, n: Value, axis: int, norm: Value, is_inverse: bool) -> Array:
    along = as_axis(axis, rank(a))
    points = as_points(n, 2 * (picked(shape(a), along) - 1))
    result = new_array(replaced(shape(a), along, points), double_type(float))
    settings = points, scale(points, norm, is_inverse)
    return transformed("transform_to_real", in_double(a, complex), result, along, settings)


def transformed(name: str, a: Array, result: Array, axis: int, settings: Value) -> Array:
    inner = product(tuple(shape(a)[k] if k > axis else 1 for k in up_to(rank(a))))
    if size_of(result) > 0:
        succeeds(name, a, result, picked(shape(a), axis), inner, *settings)
    return result


def as_points(n: Value, default: int) -> int:
    points: int = default if n is None else as_int(n)
    if points < 1:
        raise ValueError(f"Invalid number of FFT data points ({points}) specified.")
    return points


def scale(points: int, norm: Value, is_inverse: bool) -> float:
    if norm is None or norm == "backward":
        return 1.0 / points if is_inverse else 1.0
    if norm == "forward":
        return 1.0 if is_inverse else 1.0 / points
    if norm == "ortho":
        return 1.0 / math.sqrt(points)
    raise ValueError(f'Invalid norm value {norm}; should be "backward", "ortho" or "forward".')
