"""Number types, and the type in which scalar arithmetic is done. All of it is compile time."""

from ..intrinsics import (
    Number,
    Type,
    is_constant,
    is_python,
    itemsize,
    kind,
    number_type,
    promote,
)

BOOL = number_type("b", 1, True)
INT = number_type("i", 8, True)
# A Python int that may be 2**63 or more.
UNSIGNED = number_type("u", 8, True)
FLOAT = number_type("f", 8, True)
COMPLEX = number_type("c", 16, True)

UINT16 = number_type("u", 2)
INT32 = number_type("i", 4)
UINT32 = number_type("u", 4)
INT64 = number_type("i", 8)
UINT64 = number_type("u", 8)
FLOAT16 = number_type("f", 2)
FLOAT32 = number_type("f", 4)
FLOAT64 = number_type("f", 8)


def is_integer(of: Type) -> bool:
    """Bools count."""
    return kind(of) in ("b", "i", "u")


def is_half(of: Type) -> bool:
    return kind(of) == "f" and itemsize(of) == 2


def is_machine_float(of: Type) -> bool:
    return kind(of) == "f" and itemsize(of) > 2


def part_type(of: Type) -> Type:
    """The type of each half of a complex number."""
    return number_type("f", itemsize(of) // 2, is_python(of))


def fits_int64(x: Number) -> bool:
    """Whether the integer's type, or its value if it is a constant, is within `int64`."""
    if is_constant(x):
        return bool(-(2**63) <= x < 2**63)
    return kind(x) != "u" or itemsize(x) < 8


def is_natural(x: Number) -> bool:
    """Whether the integer's type, or its value if it is a constant, is within `uint64`."""
    if is_constant(x):
        return bool(0 <= x < 2**64)
    return kind(x) != "i"


def is_huge(x: Number) -> bool:
    """Whether it is a constant that no 64-bit type holds."""
    return is_constant(x) and not -(2**63) <= x < 2**64


def domain(a: Number, b: Number) -> str:
    """Which arithmetic applies: on Python ints, "checked" or, past `int64`, "wide";
    on NumPy integers, "wrapping"; on floats and complex numbers, "inexact"."""
    if not (is_integer(a) and is_integer(b)):
        return "inexact"
    if not (is_python(a) and is_python(b)):
        return "wrapping"
    return "checked" if fits_int64(a) and fits_int64(b) else "wide"


def wrapping_type(a: Number, b: Number) -> Type:
    """`uint64` if an operand needs it and neither is a signed NumPy integer, or else `int64`."""
    if (kind(a) == "i" and not is_python(a)) or (kind(b) == "i" and not is_python(b)):
        return INT64
    return INT64 if fits_int64(a) and fits_int64(b) else UINT64


def inexact_type(a: Number, b: Number) -> Type:
    """NumPy's promotion, except that a Python int or float makes a `float32` scalar `float64`."""
    promoted = promote(a, b)
    weak = a if is_python(a) else b
    if promoted == FLOAT32 and is_python(weak) and kind(weak) != "b":
        return FLOAT64
    return promoted
