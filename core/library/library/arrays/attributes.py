"""What an array tells of itself, and its conversions to Python numbers."""

import math

import numpy as np

from .. import intrinsics as op
from ..containers.lists import new_list
from ..intrinsics import (
    Array,
    Number,
    Shape,
    Value,
    attribute,
    data,
    implements,
    is_number,
    is_writable,
    itemsize,
    kind,
    load,
    rank,
    record,
    shape,
    strides,
    view,
)
from ..structures.layout import field_named
from .axes import as_axes, with_axes
from .coercion import as_array
from .dtypes import real_type
from .keys import position
from .shapes import as_ints, permuted, product, repeated, same_shape, size_of, unraveled, up_to


@attribute("numpy.ndarray.shape")
def array_shape(a: Array) -> Shape:
    return shape(a)


@attribute("numpy.ndarray.ndim")
def array_ndim(a: Array) -> int:
    return rank(a)


@attribute("numpy.ndarray.size")
def array_size(a: Array) -> int:
    return size_of(a)


@attribute("numpy.ndarray.dtype")
def array_dtype(a: Array) -> Value:
    return op.dtype_of(op.element_type(a))


@attribute("numpy.ndarray.strides")
def array_strides(a: Array) -> Shape:
    return strides(a)


@attribute("numpy.ndarray.nbytes")
def array_nbytes(a: Array) -> int:
    return size_of(a) * itemsize(a)


@attribute("numpy.ndarray.T")
def reversed_axes(a: Array) -> Array:
    return a if rank(a) < 2 else with_axes(a, up_to(rank(a))[::-1])


@implements("numpy.shape")
def shape_function(a: Value) -> Shape:
    return () if is_number(a) else shape(as_array(a))


@implements("numpy.ndim")
def ndim_function(a: Value) -> int:
    return len(shape_function(a))


@implements("numpy.size")
def size_function(a: Value, axis: Value = None) -> int:
    lengths = shape_function(a)
    return product(permuted(lengths, as_axes(axis, len(lengths))))


@attribute("numpy.ndarray.real")
def real_parts(a: Array) -> Array:
    return parts(a, 0) if kind(a) == "c" else a


@attribute("numpy.ndarray.imag")
def imaginary_parts(a: Array) -> Array:
    if kind(a) == "c":
        return parts(a, itemsize(a) // 2)
    zeros = np.zeros_like(a)
    return view(data(zeros), shape(a), strides(zeros), op.order(zeros), False)


def parts(a: Array, skipped: int) -> Array:
    first = op.offset(data(a), skipped, real_type(a))
    return view(first, shape(a), strides(a), "A" if rank(a) > 0 else "C", is_writable(a))


@implements("numpy.real")
def real(val: Value) -> Value:
    return val.real if is_number(val) else real_parts(as_array(val))


@implements("numpy.imag")
def imag(val: Value) -> Value:
    return val.imag if is_number(val) else imaginary_parts(as_array(val))


@implements("numpy.ndarray.__setattr__")
def set_attribute(a: Array, name: str, value: Value) -> Value:
    if name not in ("real", "imag", "flat") and field_named(a, name) is None:
        return NotImplemented
    if name == "imag" and kind(a) != "c":
        raise TypeError("array does not have imaginary part to set")
    getattr(a, name)[...] = value
    return None


def is_contiguous(a: Array, layout: str) -> Value:
    """NumPy's flag, which does not look at axes of length 1, or at empty arrays."""
    if op.order(a) == layout or (op.order(a) == "C" and rank(a) < 2):
        return True
    lengths, steps = shape(a), strides(a)
    expected, fits = itemsize(a), True
    for k in up_to(rank(a))[:: 1 if layout == "F" else -1]:
        fits = op.bit_and(fits, op.bit_or(op.equal(lengths[k], 1), op.equal(steps[k], expected)))
        expected = op.mul(expected, lengths[k])
    return op.bit_or(fits, op.equal(expected, 0))


@record("numpy.flagsobj")
class Flags:
    c_contiguous: bool
    f_contiguous: bool
    contiguous: bool
    fortran: bool
    forc: bool
    fnc: bool
    writeable: bool
    aligned: bool

    def __getitem__(self, key: str) -> bool:
        if op.literally(key) in ("C", "C_CONTIGUOUS", "CONTIGUOUS"):
            return self.c_contiguous
        if key in ("F", "F_CONTIGUOUS", "FORTRAN"):
            return self.f_contiguous
        if key in ("W", "WRITEABLE"):
            return self.writeable
        if key in ("A", "ALIGNED"):
            return self.aligned
        op.reject(f"the flag {key} is not supported in compiled code")


@attribute("numpy.ndarray.flags")
def flags(a: Array) -> Flags:
    c, f = is_contiguous(a, "C"), is_contiguous(a, "F")
    bits = op.address(data(a))
    for k in up_to(rank(a)):
        bits = op.bit_or(bits, op.select(op.less(1, shape(a)[k]), strides(a)[k], 0))
    aligned = bits % itemsize(real_type(a)) == 0 or size_of(a) == 0
    return Flags(c, f, c, f, c or f, f and not c, is_writable(a), aligned)


@implements("numpy.isfortran")
def isfortran(a: Array) -> bool:
    return flags(a).fnc


@implements("numpy.ndarray.__is__")
def is_same_array(a: Array, other: Value) -> bool:
    """Arrays have no identity here, so two that view the same elements alike are the same."""
    if not isinstance(other, np.ndarray) or op.element_type(a) != op.element_type(other):
        return False
    alike = same_shape(shape(a), shape(other)) and same_shape(strides(a), strides(other))
    return alike and op.address(data(a)) == op.address(data(other))


@implements("numpy.may_share_memory")
def may_share_memory(a: Value, b: Value, /) -> bool:
    (low, high), (other_low, other_high) = extent(as_array(a)), extent(as_array(b))
    return low < other_high and other_low < high and low < high and other_low < other_high


def extent(a: Array) -> tuple[int, int]:
    """The addresses between which the elements lie."""
    low = op.address(data(a))
    high = op.add(low, itemsize(a))
    for k in up_to(rank(a)):
        reach = op.mul(op.sub(shape(a)[k], 1), strides(a)[k])
        low, high = op.add(low, op.minimum(reach, 0)), op.add(high, op.maximum(reach, 0))
    return low, op.select(op.equal(size_of(a), 0), low, high)


@implements("numpy.ndarray.item")
def item(a: Array, *args: Value) -> Number:
    keys = as_ints(args[0] if len(args) == 1 else args)
    if len(keys) == 0:
        if size_of(a) != 1:
            raise ValueError("can only convert an array of size 1 to a Python scalar")
        return load(a, repeated(0, rank(a))).item()
    if len(keys) == 1:
        return load(a, unraveled(position(keys[0], size_of(a), 0), shape(a))).item()
    if len(keys) != rank(a):
        raise ValueError("incorrect number of indices for array")
    return a[keys].item()


@implements("numpy.ndarray.tolist")
def tolist(a: Array, *, _types: Value = None) -> Value:
    if rank(a) == 0:
        return load(a, ()).item()
    return new_list(map(lambda part: part.tolist(), a), _types=_types)


@attribute("numpy.pi")
def pi() -> float:
    return math.pi


@attribute("numpy.e")
def e() -> float:
    return math.e


@attribute("numpy.inf")
def inf() -> float:
    return math.inf


@attribute("numpy.nan")
def nan() -> float:
    return math.nan
