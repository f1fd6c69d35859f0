"""Arithmetic operators on numbers: promotion and checks around the machine's kernels."""

from .. import intrinsics as op
from ..intrinsics import (
    Number,
    Type,
    implements,
    is_constant,
    is_python,
    itemsize,
    kind,
    option,
    promote,
    reject,
    type_of,
)
from . import floats, integers, machine, wide
from .errors import check_division, check_exponent, check_overflow, check_shift, unsupported
from .kinds import (
    BOOL,
    FLOAT,
    FLOAT64,
    INT,
    INT64,
    UINT32,
    UINT64,
    UNSIGNED,
    domain,
    fits_int64,
    inexact_type,
    is_huge,
    is_integer,
    is_machine_float,
    is_natural,
    wrapping_type,
)
from .machine import cast


@implements("number.__add__")
def add(a: Number, b: Number) -> Number:
    how = domain(a, b)
    if how == "checked":
        return integers.add(op.convert(a, INT), op.convert(b, INT))
    if how == "wide":
        return wide.compute("add", a, b)
    to = inexact_type(a, b) if how == "inexact" else wrapping_type(a, b)
    if option("reassociate") and is_machine_float(to):
        return op.add_any_order(cast(a, to), cast(b, to))
    return machine.add(cast(a, to), cast(b, to))


@implements("number.__sub__")
def subtract(a: Number, b: Number) -> Number:
    how = domain(a, b)
    if how == "checked":
        return integers.subtract(op.convert(a, INT), op.convert(b, INT))
    if how == "wide":
        return wide.compute("sub", a, b)
    to = inexact_type(a, b) if how == "inexact" else wrapping_type(a, b)
    if option("reassociate") and is_machine_float(to):
        return op.add_any_order(cast(a, to), op.neg(cast(b, to)))
    return machine.subtract(cast(a, to), cast(b, to))


@implements("number.__mul__")
def multiply(a: Number, b: Number) -> Number:
    how = domain(a, b)
    if how == "checked":
        return integers.multiply(op.convert(a, INT), op.convert(b, INT))
    if how == "wide":
        return wide.compute("mul", a, b)
    to = inexact_type(a, b) if how == "inexact" else wrapping_type(a, b)
    if type_of(a) == UINT32 and type_of(b) == UINT32:
        to = UINT64
    if option("reassociate") and is_machine_float(to):
        return op.mul_any_order(cast(a, to), cast(b, to))
    return machine.multiply(cast(a, to), cast(b, to))


@implements("number.__truediv__")
def true_divide(a: Number, b: Number) -> Number:
    how = domain(a, b)
    if how in ("checked", "wide"):
        check_division(b == 0)
        if how == "wide":
            return wide.true_divide(wide.of(a), wide.of(b))
        return integers.true_divide(op.convert(a, INT), _divisor(b, INT))
    to = inexact_type(a, b) if how == "inexact" else FLOAT64
    x, y = cast(a, to), cast(b, to)
    check_division((b if is_integer(b) else y) == 0)
    if option("reciprocal") and is_machine_float(to) and kind(b) == "f":
        return op.mul(x, op.div(1, y))
    return machine.true_divide(x, y)


@implements("number.__floordiv__")
def floor_divide(a: Number, b: Number) -> Number:
    how = domain(a, b)
    if how == "checked":
        return integers.floor_divide(op.convert(a, INT), _divisor(b, INT))
    if how != "inexact" and not _share_a_type(a, b):
        return _mixed("floordiv", a, b)
    x, y = _division_operands("//", a, b)
    return machine.floor_divide(x, y)


@implements("number.__mod__")
def remainder(a: Number, b: Number) -> Number:
    if domain(a, b) != "inexact" and not _share_a_type(a, b):
        return _mixed("mod", a, b)
    x, y = _division_operands("%", a, b)
    rest = machine.remainder(x, y)
    if kind(rest) == "i" and is_constant(y) and y > 0:
        return op.assume(rest, 0, y - 1)
    return rest


def _share_a_type(a: Number, b: Number) -> bool:
    """Whether the type of the result holds both integers."""
    if fits_int64(a) and fits_int64(b):
        return True
    return domain(a, b) == "wrapping" and is_natural(a) and is_natural(b)


def _mixed(name: str, a: Number, b: Number) -> Number:
    """An operator that must see both integers as they are, whatever their signs and sizes."""
    if domain(a, b) == "wide":
        return wide.compute(name, a, b)
    exact, to = wide.apply(name, wide.of(a), wide.of(b)), wrapping_type(a, b)
    if is_python(a) or is_python(b):
        return wide.narrow(exact, to)
    return op.convert(exact[1], to)


def _division_operands(symbol: str, a: Number, b: Number) -> tuple[Number, Number]:
    how = domain(a, b)
    to = (
        inexact_type(a, b) if how == "inexact" else INT if how == "checked" else wrapping_type(a, b)
    )
    if kind(to) == "c":
        unsupported(symbol, a, b)
    divisor = cast(b, to) if how == "inexact" else _divisor(b, to)
    check_division(divisor == 0)
    return cast(a, to), divisor


def _divisor(b: Number, to: Type) -> Number:
    """Constant ints stay so, for the shortcuts that they allow."""
    return b if is_constant(b) and kind(b) != "b" else op.convert(b, to)


@implements("number.__pow__")
def power(a: Number, b: Number) -> Number:
    how = domain(a, b)
    if how == "inexact":
        return _inexact_power(a, b)
    if is_constant(b) and b < 0:
        check_division(a == 0)
        return _inexact_power(cast(a, FLOAT if is_python(a) else FLOAT64), b)
    if not is_natural(b) and b < 0:
        if how == "wrapping":
            raise ValueError("Integers to negative integer powers are not allowed.")
        check_division(a == 0)
        check_exponent(b)
    if how == "checked":
        return integers.power(op.convert(a, INT), _divisor(b, INT))
    if how == "wide":
        return wide.compute("pow", a, b)
    to = UINT64 if type_of(a) == UINT32 and is_constant(b) and b == 2 else wrapping_type(a, b)
    return machine.power(cast(a, to), _divisor(b, to))


def _inexact_power(a: Number, b: Number) -> Number:
    to = type_of(a) if is_integer(b) and is_python(b) else inexact_type(a, b)
    x, y = cast(a, to), b if is_constant(b) and kind(b) == "i" and fits_int64(b) else cast(b, to)
    if kind(to) == "c" and is_python(to):
        check_division(x == 0 and (y.real < 0 or y.imag != 0))
    if kind(to) == "f" and is_integer(b) and not is_constant(y):
        return cast(floats.whole_power(cast(x, FLOAT64), +b), to)
    return machine.power(x, y)


@implements("number.__lshift__")
def left_shift(a: Number, b: Number) -> Number:
    how = _integer_domain("<<", a, b)
    if how == "checked":
        return integers.left_shift(op.convert(a, INT), _divisor(b, INT))
    if how == "wide":
        return wide.compute("lshift", a, b)
    to = UINT64 if type_of(a) == UINT32 and is_constant(b) and b >= 32 else _shift_type(a, b)
    return machine.left_shift(cast(a, to), cast(b, to))


@implements("number.__rshift__")
def right_shift(a: Number, b: Number) -> Number:
    how = _integer_domain(">>", a, b)
    if how == "wide":
        return wide.compute("rshift", a, b)
    to = INT if how == "checked" else _shift_type(a, b)
    if is_constant(b) and 0 <= b < 64:
        return op.shift_right(cast(a, to), op.convert(b, to))
    if how == "checked":
        check_shift(op.convert(b, INT))
    return machine.right_shift(cast(a, to), cast(b, to))


def _shift_type(a: Number, b: Number) -> Type:
    """A signed count does not make a `uint64` signed, which would change the next right shift."""
    check_overflow(is_huge(b))
    return wrapping_type(a, b) if fits_int64(a) else UINT64


@implements("number.__and__")
def bit_and(a: Number, b: Number) -> Number:
    if _integer_domain("&", a, b) == "wide":
        return wide.compute("and", a, b)
    is_mask = (is_python(a) and not fits_int64(a)) or (is_python(b) and not fits_int64(b))
    to = UINT64 if is_mask else _bitwise_type(a, b)
    return op.bit_and(cast(a, to), cast(b, to))


@implements("number.__or__")
def bit_or(a: Number, b: Number) -> Number:
    if _integer_domain("|", a, b) == "wide":
        return wide.compute("or", a, b)
    to = _bitwise_type(a, b)
    return op.bit_or(cast(a, to), cast(b, to))


@implements("number.__xor__")
def bit_xor(a: Number, b: Number) -> Number:
    if _integer_domain("^", a, b) == "wide":
        return wide.compute("xor", a, b)
    to = _bitwise_type(a, b)
    return op.bit_xor(cast(a, to), cast(b, to))


def _integer_domain(symbol: str, a: Number, b: Number) -> str:
    how = domain(a, b)
    if how == "inexact":
        unsupported(symbol, a, b)
    return how


def _bitwise_type(a: Number, b: Number) -> Type:
    """These never need more bits than their operands have, so NumPy's type is kept if it can be."""
    if is_python(a) and is_python(b):
        return BOOL if kind(a) == "b" and kind(b) == "b" else INT
    return wrapping_type(a, b) if itemsize(a) == 8 or itemsize(b) == 8 else promote(a, b)


@implements("number.__neg__")
def negative(a: Number) -> Number:
    if not is_integer(a):
        return machine.negative(a)
    return 0 - a


@implements("number.__pos__")
def positive(a: Number) -> Number:
    return op.convert(a, INT if is_python(a) else INT64) if kind(a) == "b" else a


@implements("number.__invert__")
def invert(a: Number) -> Number:
    if not is_integer(a):
        reject(f"bad operand type for unary ~: {a}")
    if type_of(a) == UNSIGNED:
        return -1 - a
    return op.invert(op.convert(a, INT) if is_python(a) else a)


@implements("number.__abs__")
def absolute(a: Number) -> Number:
    if is_constant(a):
        return -a if a < 0 else +a
    if type_of(a) == INT:
        check_overflow(op.equal(a, -(2**63)))
    elif type_of(a) == BOOL:
        return +a
    elif kind(a) == "i":
        return op.absolute(op.convert(a, INT64))
    return machine.absolute(a)
