"""Making arrays: the `empty` family, copies, conversions, `arange` and `linspace`."""

import math

import numpy as np

from .. import intrinsics as op
from ..intrinsics import Array, Number, Value, element_type, implements, is_number, kind, rank
from ..intrinsics import shape as shape_of
from ..numbers import machine
from ..numbers.kinds import INT64, is_integer
from ..numbers.machine import cast
from ..times.arithmetic import time_range
from ..times.units import is_time
from .allocation import as_layout, contiguous, new_array
from .attributes import is_contiguous
from .coercion import as_array, as_operand, at_least_vector, is_scalar
from .dtypes import (
    as_element_type,
    numpy_type,
    require_castable,
    stored,
    weak_cast,
    working_type,
)
from .maps import (
    as_scalar,
    assign,
    copied,
    elementwise,
    fill,
    require_writable,
    without_leading_ones,
)
from .shapes import LONGEST_AXIS, as_int, as_ints, repeated
from .ufunc import deliver


@implements("numpy.empty", "numpy.ndarray")
def empty(shape: Value, dtype: Value = None, order: str = "C") -> Array:
    return new_array(as_ints(shape), as_element_type(dtype), as_layout(order))


@implements("numpy.zeros")
def zeros(shape: Value, dtype: Value = None, order: str = "C") -> Array:
    return new_array(as_ints(shape), as_element_type(dtype), as_layout(order), True)


@implements("numpy.ones")
def ones(shape: Value, dtype: Value = None, order: str = "C") -> Array:
    return full(shape, 1, as_element_type(dtype), order)


@implements("numpy.full")
def full(shape: Value, fill_value: Value, dtype: Value = None, order: str = "C") -> Array:
    value = as_operand(fill_value)
    result = new_array(as_ints(shape), as_element_type(dtype, value), as_layout(order))
    if is_number(value):
        fill(result, weak_cast(value, element_type(result)))
    else:
        assign(result, without_leading_ones(value, rank(result)))
    return result


def like(prototype: Value, dtype: Value, order: str, shape: Value) -> Value:
    """The shape, element type and order of an array made after another."""
    a = as_array(prototype)
    lengths = shape_of(a) if shape is None else as_ints(shape)
    follows = len(lengths) == rank(a) or order != "K"
    return lengths, as_element_type(dtype, a), as_layout(order, a) if follows else "C"


@implements("numpy.empty_like")
def empty_like(
    prototype: Value, dtype: Value = None, order: str = "K", subok: bool = True, shape: Value = None
) -> Array:
    return new_array(*like(prototype, dtype, order, shape))


@implements("numpy.zeros_like")
def zeros_like(
    a: Value, dtype: Value = None, order: str = "K", subok: bool = True, shape: Value = None
) -> Array:
    lengths, element, layout = like(a, dtype, order, shape)
    return new_array(lengths, element, layout, True)


@implements("numpy.ones_like")
def ones_like(
    a: Value, dtype: Value = None, order: str = "K", subok: bool = True, shape: Value = None
) -> Array:
    return full_like(a, 1, dtype, order, subok, shape)


@implements("numpy.full_like")
def full_like(
    a: Value,
    fill_value: Value,
    dtype: Value = None,
    order: str = "K",
    subok: bool = True,
    shape: Value = None,
) -> Array:
    lengths, element, layout = like(a, dtype, order, shape)
    return full(lengths, fill_value, element, layout)


@implements("numpy.ndarray.fill")
def fill_method(a: Array, value: Number) -> None:
    require_writable(a)
    fill(a, stored(value, element_type(a)))


@implements("numpy.copyto")
def copyto(dst: Array, src: Value, casting: str = "same_kind", where: Value = True) -> None:
    value = as_operand(src)
    if is_number(value):
        deliver(weak_cast(value, op.promote(dst, value)), dst, casting, where)
    else:
        deliver(without_leading_ones(value, rank(dst)), dst, casting, where)


@implements("numpy.ndarray.copy")
def copy_method(a: Array, order: str = "C") -> Array:
    return copied(a, element_type(a), shape_of(a), as_layout(order, a))


@implements("numpy.copy", "numpy.ndarray.__copy__")
def copy(a: Value, order: str = "K", subok: bool = False) -> Array:
    return array(a, order=order)


@implements("numpy.ndarray.astype")
def astype_method(
    a: Array,
    dtype: Value,
    order: str = "K",
    casting: str = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Array:
    require_castable(element_type(a), as_element_type(dtype), casting)
    return array(a, as_element_type(dtype), copy=True if op.literally(copy) else None, order=order)


@implements("numpy.astype")
def astype(x: Value, dtype: Value, /, *, copy: bool = True) -> Value:
    return cast(x, as_element_type(dtype)) if is_scalar(x) else astype_method(x, dtype, copy=copy)


@implements("numpy.array")
def array(
    object: Value,
    dtype: Value = None,
    *,
    copy: Value = True,
    order: Value = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> Array:
    if not isinstance(object, np.ndarray) and hasattr(object, "__array__"):
        return array(object.__array__(), dtype, copy=copy, order=order, ndmin=ndmin)
    is_array = isinstance(object, np.ndarray)
    a = object if is_array else as_array(object, dtype)
    element, layout = as_element_type(dtype, a), as_layout(order, a)
    may_not_copy = copy is not None and not op.literally(copy)
    if may_not_copy and not (is_array and element == element_type(a)):
        raise ValueError("unable to avoid a copy while creating an array as requested")
    if element != element_type(a) or (is_array and copy is not None and copy):
        a = copied(a, element, shape_of(a), layout)
    elif order in ("C", "F"):
        if may_not_copy and not is_contiguous(a, layout):
            raise ValueError("unable to avoid a copy while creating an array as requested")
        a = in_layout(a, layout)
    return a if op.literally(ndmin) <= rank(a) else a[repeated(None, ndmin - rank(a))]


def in_layout(a: Array, layout: str) -> Array:
    """`a`, or a view of it, if it is contiguous in this order, and otherwise a copy."""
    if op.order(a) == layout or (op.order(a) == "C" and rank(a) < 2):
        return a
    # One type must serve both cases, and a copy can be written to.
    if op.is_writable(a) and is_contiguous(a, layout):
        return contiguous(op.data(a), shape_of(a), layout)
    return copied(a, element_type(a), shape_of(a), layout)


@implements("numpy.asarray", "numpy.asanyarray")
def asarray(a: Value, dtype: Value = None, order: Value = None, *, copy: Value = None) -> Array:
    if order is None and copy is None:
        return as_array(a, dtype)
    return array(a, dtype, copy=copy, order=order)


@implements("numpy.ascontiguousarray")
def ascontiguousarray(a: Value, dtype: Value = None) -> Array:
    return at_least_vector(array(a, dtype, copy=None, order="C"))


@implements("numpy.asfortranarray")
def asfortranarray(a: Value, dtype: Value = None) -> Array:
    return at_least_vector(array(a, dtype, copy=None, order="F"))


@implements("numpy.asarray_chkfinite")
def asarray_chkfinite(a: Value, dtype: Value = None, order: Value = None) -> Array:
    result = asarray(a, dtype, order)
    if not np.all(np.isfinite(result)):
        raise ValueError("array must not contain infs or NaNs")
    return result


@implements("numpy.arange")
def arange(
    start: Value = None, stop: Value = None, step: Value = None, dtype: Value = None
) -> Array:
    first = 0 if start is None or stop is None else start
    end, stride = start if stop is None else stop, 1 if step is None else step
    if any(is_time(x) for x in (first, end, stride, as_element_type(dtype))):
        return time_range(first, end, stride, dtype)
    common = INT64
    for bound in (first, end, stride):
        if not is_number(bound) or kind(bound) == "c":
            op.reject(f"`arange` takes real numbers, not {bound}")
        common = op.promote(common, numpy_type(bound))
    element = as_element_type(dtype, common)
    count = arange_length(first, end, stride)
    if kind(element) == "b" and count > 2:
        raise TypeError("`arange` gives bools only if there are at most 2")
    result = new_array((count,), element)
    if count > 0:
        # NumPy converts the first two values, and steps by their difference.
        origin = cast(stored(first, element), working_type(element))
        second = stored(first + stride, element) if count > 1 else origin
        delta = machine.subtract(cast(second, origin), origin)
        if is_integer(common) and is_integer(element) and kind(element) != "b":
            delta = cast(stride, element)
        for k in range(count):
            value = machine.add(origin, machine.multiply(cast(k, origin), delta))
            op.store(result, (k,), cast(value, element))
    return result


def arange_length(start: Number, stop: Number, step: Number) -> Value:
    if step == 0:
        raise ZeroDivisionError("division by zero")
    if is_integer(start) and is_integer(stop) and is_integer(step):
        return len(range(start, stop, step))
    distance = stop - start
    steps = float(distance / step)
    if steps != steps or abs(steps) > LONGEST_AXIS:
        raise ValueError("arange: cannot compute length")
    if steps == 0 and distance != 0:
        return 1 if math.copysign(1.0, steps) > 0 else 0
    return op.maximum(op.convert(op.ceil(steps), int), 0)


@implements("numpy.linspace")
def linspace(
    start: Value,
    stop: Value,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Value = None,
    axis: int = 0,
) -> Value:
    count = as_int(num)
    if count < 0:
        raise ValueError(f"Number of samples, {count}, must be non-negative.")
    low, high = as_scalar(as_operand(start)), as_scalar(as_operand(stop))
    common = numpy_type(op.promote(op.promote(low, high), float))
    element = as_element_type(dtype, common)
    first, last = np.astype(low, common), np.astype(high, common)
    gaps = count - 1 if endpoint else count
    distance = np.subtract(last, first)
    step = np.divide(distance, gaps if gaps > 0 else 1)
    # A step that underflows is applied in two parts.
    is_tiny = gaps > 0 and (step == 0 if is_number(step) else np.any(step == 0))
    final = count - 1 if endpoint and count > 1 else -1

    def sample(k: Number, origin: Number, end: Number, whole: Number, part: Number) -> Number:
        x = cast(k, common)
        if is_tiny:
            x = machine.multiply(machine.true_divide(x, cast(gaps, common)), whole)
        else:
            x = machine.multiply(x, part)
        x = end if k == final else machine.add(x, origin)
        return cast(np.floor(x) if kind(element) in ("i", "u") else x, element)

    if is_number(step):
        result = new_array((count,), element)
        for k in range(count):
            op.store(result, (k,), sample(k, first, last, distance, step))
    else:
        ks = arange(count)[(slice(None), *repeated(None, rank(step)))]
        result = np.moveaxis(elementwise(sample, ks, first, last, distance, step), 0, axis)
    if not op.literally(retstep):
        return result
    return result, np.multiply(step, 1.0 if gaps > 0 else math.nan)
