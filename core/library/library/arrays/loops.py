"""Loop selection: the types to which a ufunc converts its operands.

A rule takes the operands' common type, or the caller's `dtype`, and the operands. It gives one type
for them all, a tuple with a type for each, or `None` if it has no loop. In a tuple, `None` passes
that operand on as it is.
"""

from ..intrinsics import Type, Value, is_constant, is_number, is_python, kind, number_type, promote
from ..numbers.kinds import FLOAT16, FLOAT64, INT64, is_integer

BOOL = number_type("b", 1)
INT8 = number_type("i", 1)


def any_type(common: Type, operands: Value) -> Type:
    return common


def no_bools(common: Type, operands: Value) -> Type:
    return None if kind(common) == "b" else common


def arithmetic(common: Type, operands: Value) -> Type:
    return INT8 if kind(common) == "b" else common


def real_arithmetic(common: Type, operands: Value) -> Type:
    return None if kind(common) == "c" else arithmetic(common, operands)


def reals(common: Type, operands: Value) -> Type:
    return None if kind(common) == "c" else common


def bits(common: Type, operands: Value) -> Type:
    return common if is_integer(common) else None


def integers(common: Type, operands: Value) -> Type:
    return arithmetic(common, operands) if is_integer(common) else None


def whole_numbers(common: Type, operands: Value) -> Type:
    return common if kind(common) in ("i", "u") else None


def quotient(common: Type, operands: Value) -> Type:
    return FLOAT64 if is_integer(common) else common


def inexact(common: Type, operands: Value) -> Type:
    """The first float or complex type that holds each operand."""
    if not is_integer(common) or any(is_python(operand) for operand in operands):
        return promote(common, FLOAT16)
    least = FLOAT16
    for operand in operands:
        least = promote(least, operand)
    return least


def floats(common: Type, operands: Value) -> Type:
    return None if kind(common) == "c" else inexact(common, operands)


def logical(common: Type, operands: Value) -> Type:
    return BOOL


def comparison(common: Type, operands: Value) -> Value:
    """Integers are compared exactly, whatever their types."""
    if kind(operands[0]) in ("i", "u") and kind(operands[1]) in ("i", "u"):
        return None, None
    return common


def power(common: Type, operands: Value) -> Value:
    """A Python exponent stays as it is, so that the usual ones need no `pow`."""
    base, exponent = arithmetic(common, operands), operands[1]
    lowest = 0 if is_integer(base) else -128
    if is_constant(exponent) and kind(exponent) == "i" and lowest <= exponent < 128:
        return INT8 if kind(operands[0]) == "b" and exponent == 2 else base, None
    if kind(base) == "f" and is_number(exponent) and is_python(exponent):
        return base, None
    return base


def wide_power(common: Type, operands: Value) -> Type:
    return promote(common, FLOAT64)


def scaling(common: Type, operands: Value) -> Value:
    if not is_integer(operands[1]) or kind(operands[0]) == "c":
        return None
    return FLOAT64 if is_python(operands[0]) else promote(operands[0], FLOAT16), INT64
