"""`int` and `float` of a text."""

from .. import intrinsics as op
from ..intrinsics import Value, is_constant, routine, unlikely
from ..numbers.kinds import FLOAT
from .units import is_bytes, operand


def parse_integer(s: Value, base: int) -> Value:
    if base != 0 and not 2 <= base <= 36:
        raise ValueError("int() base must be >= 2 and <= 36, or 0")
    value = routine("parse_integer", *operand(s), is_bytes(s), base)
    if unlikely(op.equal(value, -(2**63))):
        fault = routine("integer_fault", *operand(s), is_bytes(s), base)
        if fault == 1:
            raise OverflowError(f"the integer {s!r} does not fit in 64 bits")
        if fault == 2:
            raise ValueError(f"invalid literal for int() with base {base}: {s!r}")
    return value


def parse_float(s: Value) -> Value:
    # These are how programs write the special values, so they must cost nothing.
    if is_constant(s) and s in ("inf", "-inf", "nan"):
        return (
            op.reinterpret(0x7FF8 << 48, FLOAT) if s == "nan" else 1e999 if s == "inf" else -1e999
        )
    value = routine("parse_float", *operand(s), is_bytes(s))
    if unlikely(op.not_equal(value, value)):
        if not routine("is_float", *operand(s), is_bytes(s)):
            raise ValueError(f"could not convert string to float: {s!r}")
    return value
