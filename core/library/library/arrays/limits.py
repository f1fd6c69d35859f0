"""`iinfo`, `finfo` and `issubdtype`."""

from .. import intrinsics as op
from ..intrinsics import (
    Number,
    Type,
    Value,
    dtype_of,
    implements,
    is_number,
    itemsize,
    kind,
    record,
)
from ..numbers.machine import cast
from .allocation import new_array
from .dtypes import as_element_type, highest_int, lowest_int, numpy_type, real_type


@record("numpy.iinfo")
class IntInfo:
    min: int
    max: int
    bits: int
    kind: str
    dtype: Value


@implements("numpy.iinfo")
def int_info(int_type: Value) -> IntInfo:
    element = described(int_type)
    if kind(element) not in ("i", "u"):
        raise ValueError("`iinfo` needs an integer type")
    bits = 8 * itemsize(element)
    return IntInfo(
        lowest_int(element), highest_int(element), bits, kind(element), dtype_of(element)
    )


def described(value: Value) -> Type:
    return numpy_type(value) if is_number(value) else as_element_type(value)


@record("numpy.finfo")
class FloatInfo:
    max: Number
    min: Number
    eps: Number
    epsneg: Number
    tiny: Number
    smallest_normal: Number
    smallest_subnormal: Number
    resolution: Number
    precision: int
    bits: int
    nmant: int
    nexp: int
    iexp: int
    machep: int
    negep: int
    maxexp: int
    minexp: int
    dtype: Value


@implements("numpy.finfo")
def float_info(dtype: Value) -> FloatInfo:
    element = real_type(described(dtype))
    if kind(element) != "f":
        raise ValueError("`finfo` needs a float or complex type")
    size = itemsize(element)
    nexp, precision, resolution = (
        (11, 15, 1e-15) if size == 8 else (8, 6, 1e-6) if size == 4 else (5, 3, 1e-3)
    )
    nmant, bias = 8 * size - nexp - 1, 2 ** (nexp - 1) - 1
    largest = ((2 * bias + 1) << nmant) - 1

    def from_bits(bits: int) -> Number:
        return op.reinterpret(cast(bits, op.number_type("u", size)), element)

    return FloatInfo(
        max=from_bits(largest),
        min=from_bits(largest + (1 << (8 * size - 1))),
        eps=from_bits((bias - nmant) << nmant),
        epsneg=from_bits((bias - nmant - 1) << nmant),
        tiny=from_bits(1 << nmant),
        smallest_normal=from_bits(1 << nmant),
        smallest_subnormal=from_bits(1),
        resolution=cast(resolution, element),
        precision=precision,
        bits=8 * size,
        nmant=nmant,
        nexp=nexp,
        iexp=nexp,
        machep=-nmant,
        negep=-nmant - 1,
        maxexp=bias + 1,
        minexp=1 - bias,
        dtype=dtype_of(element),
    )


@implements("numpy.issubdtype")
def issubdtype(arg1: Value, arg2: Value) -> bool:
    is_concrete = isinstance(arg2, str) or kind(arg2) != "O"
    element = as_element_type(arg1)
    sample = new_array((), element)[()] if kind(element) == "V" else cast(0, element)
    return isinstance(sample, as_element_type(arg2) if is_concrete else arg2)
