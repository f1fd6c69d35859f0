"""Attributes and methods of numbers."""

from .. import intrinsics as op
from ..intrinsics import (
    Number,
    Type,
    Value,
    attribute,
    dtype_of,
    imag_part,
    implements,
    is_constant,
    is_python,
    itemsize,
    kind,
    make_complex,
    real_part,
    reject,
    routine,
    type_of,
)
from . import machine, modular, wide
from .conversions import index, integer, narrow
from .kinds import BOOL, COMPLEX, FLOAT, INT, is_huge, is_integer
from .machine import cast

# The prime modulo which Python hashes numbers.
_HASH_MODULUS = 2**61 - 1


@attribute("number.real")
def real(x: Number) -> Number:
    if kind(x) == "c":
        return real_part(x)
    return +x if is_python(x) else x


@attribute("number.imag")
def imag(x: Number) -> Number:
    if kind(x) == "c":
        return imag_part(x)
    return 0 if is_python(x) and is_integer(x) else cast(0, type_of(x))


@implements("number.conjugate", "number.conj")
def conjugate(x: Number) -> Number:
    return make_complex(real_part(x), op.neg(imag_part(x))) if kind(x) == "c" else real(x)


@attribute("number.numerator")
def numerator(x: Number) -> Number:
    _need_integer(x, "numerator")
    return real(x)


@attribute("number.denominator")
def denominator(x: Number) -> Number:
    _need_integer(x, "denominator")
    return 1


@implements("number.bit_length")
def bit_length(x: Number) -> Number:
    _need_integer(x, "bit_length")
    if is_huge(x):
        return 64 + bit_length(abs(x) >> 64)
    return op.assume(op.sub(64, op.convert(op.leading_zeros(modular.size(x)), INT)), 0, 64)


@implements("number.bit_count")
def bit_count(x: Number) -> Number:
    _need_integer(x, "bit_count")
    if is_huge(x):
        return bit_count(abs(x) >> 64) + bit_count(abs(x) % 2**64)
    return op.assume(op.convert(op.count_ones(modular.size(x)), INT), 0, 64)


def _need_integer(x: Number, name: str) -> None:
    if not is_integer(x):
        reject(f"{x} has no attribute '{name}'")


@implements("number.is_integer")
def is_whole(x: Number) -> Number:
    if kind(x) == "c":
        reject(f"{x} has no attribute 'is_integer'")
    if is_integer(x):
        return True
    x = cast(x, FLOAT)
    return op.equal(op.sub(x, op.floor(x)), 0)


@implements("number.item", "number.tolist")
def item(x: Number) -> Number:
    if kind(x) in ("i", "u"):
        return integer(x)
    return cast(x, BOOL if kind(x) == "b" else FLOAT if kind(x) == "f" else COMPLEX)


@implements("number.astype")
def astype(x: Number, dtype: Type) -> Number:
    return cast(x, dtype_of(dtype))


@implements("number.view")
def view(x: Number, dtype: Type) -> Number:
    if itemsize(x) != itemsize(dtype) or kind(x) in ("b", "c") or kind(dtype) in ("b", "c"):
        reject(f"{x} cannot be viewed as {dtype}")
    return op.reinterpret(x, op.element_type(dtype_of(dtype)))


@attribute("number.dtype")
def dtype(x: Number) -> Value:
    return dtype_of(x)


@attribute("number.itemsize", "number.nbytes")
def size_in_bytes(x: Number) -> int:
    return itemsize(x)


@attribute("number.ndim")
def ndim(x: Number) -> int:
    return 0


@attribute("number.size")
def size(x: Number) -> int:
    return 1


@attribute("number.shape", "number.strides")
def shape(x: Number) -> tuple[()]:
    return ()


@implements("number.__round__")
def rounded(x: Number, ndigits: Value = None) -> Number:
    if kind(x) == "c":
        reject(f"{x} cannot be rounded")
    if ndigits is None:
        return integer(x if is_integer(x) else op.round_even(cast(x, FLOAT)))
    digits = index(ndigits)
    if is_integer(x):
        return +x if digits >= 0 else _round_integer(+x, digits)
    if is_python(x):
        return op.convert(routine("round_decimal", x, digits), FLOAT)
    return round_by_scaling(x, digits)


def _round_integer(x: Number, digits: int) -> Number:
    unit = wide.apply("pow", wide.of(10), wide.of(-max(digits, -21)))
    units = wide.apply("floordiv", wide.of(x), unit)
    # Rounding halves up from just below, unless the count of units is odd, sends ties to even.
    is_even = wide.of(op.bit_and(op.invert(units[1]), 1))
    bias = wide.apply("sub", wide.apply("rshift", unit, wide.of(1)), is_even)
    units = wide.apply("floordiv", wide.apply("add", wide.of(x), bias), unit)
    result = wide.apply("mul", units, unit)
    return wide.narrow(result, type_of(x)) if is_python(x) else narrow(result[1], type_of(x))


def round_by_scaling(x: Number, digits: int) -> Number:
    """NumPy's rounding of a float, in the float's own precision."""
    scale = cast(routine("power_of_ten", abs(digits)), type_of(x))
    scaled = machine.multiply(x, scale) if digits >= 0 else machine.true_divide(x, scale)
    whole = cast(op.round_even(cast(scaled, FLOAT)), type_of(x))
    return machine.true_divide(whole, scale) if digits >= 0 else machine.multiply(whole, scale)


@implements("number.__hash__")
def hashed(x: Number) -> Number:
    if kind(x) == "c":
        code = op.add(hashed(real_part(x)), op.mul(hashed(imag_part(x)), 1000003))
    elif kind(x) == "f":
        code = op.convert(routine("hash_float", cast(x, FLOAT)), INT)
    else:
        size = abs(x) % _HASH_MODULUS if is_constant(x) else op.rem(modular.size(x), _HASH_MODULUS)
        code = op.convert(size, INT)
        code = op.select(x < 0, op.neg(code), code)
    return op.select(op.equal(code, -1), -2, code)
