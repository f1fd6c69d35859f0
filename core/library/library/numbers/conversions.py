"""Calls of number classes, and the conversions that the compiler asks for."""

from .. import intrinsics as op
from ..intrinsics import (
    Number,
    Type,
    Value,
    class_name,
    implements,
    is_constant,
    is_number,
    is_python,
    itemsize,
    kind,
    make_complex,
    option,
    reject,
    type_of,
)
from ..text.parsing import parse_float, parse_integer
from . import half
from .comparisons import rounding_error
from .errors import check_overflow
from .kinds import (
    FLOAT,
    INT,
    INT64,
    UINT64,
    fits_int64,
    is_half,
    is_huge,
    is_integer,
    part_type,
)
from .machine import cast


@implements("type.__call__")
def construct(to: Type, real: Value = False, imag: Value = None, *, base: Value = None) -> Number:
    if kind(to) in ("M", "m"):
        return cast(real, to)
    if kind(to) in ("O", "V"):
        reject(f"{to} cannot be called in compiled code")
    if class_name(real) in ("builtins.str", "builtins.bytes") and kind(to) != "b":
        return _from_text(real, to, imag if base is None else base)
    if imag is not None or base is not None:
        return _complex(to, real, imag)
    if kind(to) == "b":
        return _truth(real, to)
    if not is_number(real):
        return _from_object(real, to)
    if kind(to) in ("i", "u") and is_python(to):
        return integer(real)
    return narrow(real, to)


def _truth(x: Value, to: Type) -> Number:
    truth = not not x
    return truth if is_python(to) else op.convert(truth, to)


def _complex(to: Type, real: Value, imag: Value) -> Number:
    if kind(to) != "c" or not (is_number(real) and is_number(imag)):
        reject(f"{to} cannot be called with {real} and {imag}")
    part = part_type(to)
    x, y = cast(real, part), cast(imag, part)
    if kind(imag) == "c":
        x = op.sub(x, cast(imag.imag, part))
    if kind(real) == "c":
        y = op.add(y, cast(real.imag, part))
    return make_complex(x, y)


def _from_object(x: Value, to: Type) -> Value:
    if kind(to) == "c" and op.defines(x, "__complex__"):
        return construct(to, x.__complex__())
    if kind(to) in ("f", "c") and op.defines(x, "__float__"):
        return construct(to, x.__float__())
    if kind(to) in ("i", "u") and op.defines(x, "__int__"):
        return construct(to, x.__int__())
    if op.defines(x, "__index__") or class_name(x) == "keelback.CPointer":
        return construct(to, x.__index__())
    if class_name(x) == "numpy.ndarray":
        return construct(to, x.item()) if is_python(to) else x.astype(to)
    if kind(x) in ("M", "m") and not is_python(to):
        return cast(x, to)
    reject(f"{x} cannot be converted to {to} in compiled code")


def _from_text(s: Value, to: Type, base: Value) -> Number:
    if to == INT or (is_integer(to) and base is None):
        return narrow(parse_integer(s, op.variable(index(10 if base is None else base))), to)
    if kind(to) != "f" or base is not None:
        reject(f"{s} cannot be converted to {to} in compiled code")
    return cast(parse_float(s), to)


def integer(x: Number) -> Number:
    """`int(x)`."""
    if is_constant(x):
        return x + 0
    if kind(x) == "c":
        reject(f"{x} cannot be converted to an int", help="take `z.real` or `abs(z)` first")
    if kind(x) == "f":
        return _whole_part(x, INT)
    if not fits_int64(x):
        if is_python(x):
            return x
        check_overflow(op.less(op.convert(x, INT), 0))
    return op.convert(x, INT)


@implements("operator.index", "number.__index__")
def index(x: Value) -> Number:
    """An integer of any type as a Python int within `int64`. Constants stay so."""
    if op.defines(x, "__index__"):
        return index(x.__index__())
    if not is_number(x) or not is_integer(x):
        reject(f"{x} cannot be interpreted as an integer", help="convert it with `int(x)`")
    if is_constant(x) and fits_int64(x):
        return x + 0
    check_overflow(not fits_int64(x) and (is_huge(x) or x >= 2**63))
    return cast(x, INT)


def _whole_part(x: Number, to: Type) -> Number:
    """A float, truncated to a 64-bit integer."""
    x = half.decode(x) if is_half(x) else x
    end = 1.8446744073709552e19 if kind(to) == "u" else 9.223372036854776e18
    if option("check_overflow"):
        if op.invert(op.bit_and(op.less_equal(-9.223372036854776e18, x), op.less(x, end))):
            if op.not_equal(x, x):
                raise ValueError("cannot convert float NaN to integer")
            raise OverflowError(
                'the float does not fit a 64-bit integer (overflow="wrap" clamps it)'
            )
    return cast(x, to)


@implements("hooks.narrow")
def narrow(x: Number, to: Type) -> Number:
    if kind(x) == "c" and kind(to) not in ("b", "c"):
        reject(f"{x} cannot be converted to {to}", help="take `z.real` or `abs(z)` first")
    if kind(x) == "f" and kind(to) in ("i", "u"):
        is_unsigned = kind(to) == "u" and itemsize(to) == 8
        return op.convert(_whole_part(x, UINT64 if is_unsigned else INT64), to)
    return cast(x, to)


@implements("hooks.widen")
def widen(x: Number, to: Type) -> Number:
    if kind(x) in ("i", "u") and itemsize(x) == 8 and type_of(x) != to:
        if not is_integer(to):
            is_short = is_constant(x) and -(2**53) <= x <= 2**53
            if option("check_overflow") and not is_short and _is_inexact(x):
                raise OverflowError(
                    "an int became a float where paths join, and the float cannot hold it exactly "
                    '(overflow="wrap" rounds it)'
                )
        elif kind(x) != kind(to) and option("check_overflow") and not 0 <= x < 2**63:
            raise OverflowError(
                "a signed and an unsigned 64-bit integer share a variable, whose type cannot hold "
                'this value (overflow="wrap" lets it wrap)'
            )
    check_overflow(is_huge(x) and is_integer(to))
    return cast(x, to)


def _is_inexact(n: Number) -> Number:
    return cast(n, FLOAT) != n if is_constant(n) else op.not_equal(rounding_error(n), 0)
