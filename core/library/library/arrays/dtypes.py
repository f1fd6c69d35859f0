"""Element types: `dtype=` arguments, NumPy's casting rules, and `numpy.dtype` itself."""

import numpy as np

from ..intrinsics import (
    Number,
    Type,
    Value,
    attribute,
    class_name,
    convert,
    dtype_of,
    element_type,
    implements,
    is_number,
    is_python,
    itemsize,
    kind,
    literally,
    number_type,
    option,
    promote,
    reject,
    trunc,
    type_of,
)
from ..numbers.kinds import FLOAT32, is_half, is_huge, is_integer, part_type
from ..numbers.machine import cast
from ..structures.layout import packed_structure
from ..times.units import can_cast_time, is_time, named_time_type, time_type, unit_of

# Kind, size, name, character code, `dtype.str` and other spellings.
DTYPES = (
    ("f", 8, ("float64", "d", "<f8", "f8", "float", "double")),
    ("i", 8, ("int64", "l", "<i8", "i8", "int", "int_", "intp", "long", "longlong", "q", "p")),
    ("f", 4, ("float32", "f", "<f4", "f4", "single")),
    ("i", 4, ("int32", "i", "<i4", "i4", "intc")),
    ("b", 1, ("bool", "?", "|b1", "b1", "bool_")),
    ("u", 1, ("uint8", "B", "|u1", "u1", "ubyte")),
    ("c", 16, ("complex128", "D", "<c16", "c16", "complex", "cdouble")),
    ("c", 8, ("complex64", "F", "<c8", "c8", "csingle")),
    ("u", 8, ("uint64", "L", "<u8", "u8", "uint", "uintp", "ulong", "ulonglong", "Q", "P")),
    ("u", 4, ("uint32", "I", "<u4", "u4", "uintc")),
    ("i", 2, ("int16", "h", "<i2", "i2", "short")),
    ("u", 2, ("uint16", "H", "<u2", "u2", "ushort")),
    ("i", 1, ("int8", "b", "|i1", "i1", "byte")),
    ("f", 2, ("float16", "e", "<f2", "f2", "half")),
)


def numpy_type(of: Type) -> Type:
    """The element type that NumPy gives a number, a number type, a dtype or an array."""
    return element_type(dtype_of(element_type(of)))


def as_element_type(dtype: Value, default: Type = float) -> Type:
    """The element type that a `dtype=` argument names. `None` gives that of `default`."""
    if dtype is None:
        return numpy_type(default)
    if isinstance(dtype, str):
        for code, size, names in DTYPES:
            if literally(dtype) in names:
                return number_type(code, size)
        if named_time_type(dtype) is not None:
            return named_time_type(dtype)
    elif isinstance(dtype, tuple):
        return packed_structure(dtype)
    elif not is_number(dtype) and not isinstance(dtype, np.ndarray) and kind(dtype) != "O":
        return numpy_type(dtype)
    elif dtype is np.datetime64 or dtype is np.timedelta64:
        return time_type("M" if dtype is np.datetime64 else "m", "")
    reject(f"data type {dtype} is not understood", "use a number type, such as `np.float64`")


def spellings(of: Type) -> Value:
    for code, size, names in DTYPES:
        if kind(of) == code and itemsize(of) == size:
            return names
    reject(f"{of} is not a number type")


def inexact_type(of: Type) -> Type:
    """The type of a mean or a quotient: `float64` for integers and bools."""
    return numpy_type(float if is_integer(of) else of)


def real_type(of: Type) -> Type:
    """The type of a complex number's parts. Any other type is its own."""
    return numpy_type(part_type(of) if kind(of) == "c" else of)


def working_type(of: Type) -> Type:
    """The type that arithmetic is done in: `float16` is only stored."""
    return FLOAT32 if is_half(of) else element_type(of)


def lowest_int(of: Type) -> int:
    return -(1 << (8 * itemsize(of) - 1)) if kind(of) == "i" else 0


def highest_int(of: Type) -> int:
    return lowest_int(of) + (1 << (8 * itemsize(of))) - 1


def kind_level(of: Type) -> int:
    code = kind(of)
    return 0 if code == "b" else 1 if code == "u" else 2 if code == "i" else 3 if code == "f" else 4


def is_castable(source: Type, target: Type, casting: str) -> Value:
    """`numpy.can_cast`, for NumPy types."""
    if literally(casting) == "unsafe":
        return True
    if casting in ("safe", "same_kind") and (is_time(source) or is_time(target)):
        return can_cast_time(source, target, casting)
    if kind(source) == "V" or kind(target) == "V":
        return element_type(source) == target
    if casting == "same_kind":
        return kind_level(source) <= kind_level(target)
    if casting == "safe":
        return promote(source, target) == target
    if casting not in ("no", "equiv"):
        raise ValueError("casting must be one of 'no', 'equiv', 'safe', 'same_kind', 'unsafe'")
    return element_type(source) == target


def require_castable(source: Type, target: Type, casting: str) -> None:
    if not is_castable(source, target, casting):
        reject(
            f"cannot cast from {element_type(source)} to {target} under the rule {casting}",
            "convert with `astype`, or use an output of a wider type",
        )


def weak_cast(x: Number, element: Type) -> Number:
    """Converts an operand. A Python int that an integer type cannot hold raises."""
    if kind(element) == "V":
        return x
    if is_huge(x) and kind(element) in ("i", "u"):
        raise OverflowError("Python int too large to convert to C long")
    converted = cast(x, element)
    if is_python(x) and kind(x) in ("i", "u") and kind(element) in ("i", "u"):
        if (kind(x) != kind(element) or itemsize(element) < 8) and converted != x:
            raise OverflowError(f"Python integer {x} out of bounds for {spellings(element)[0]}")
    return converted


def stored(x: Value, element: Type) -> Value:
    """Converts a number as `a[i] = x` does."""
    if type_of(x) == element or kind(element) == "V":
        return x
    if is_time(element) and (kind(x) in (kind(element), "b", "i", "u") or isinstance(x, str)):
        return cast(x, element)
    if class_name(x) == "keelback.CPointer" and kind(element) in ("i", "u"):
        return stored(int(x), element)
    if not is_number(x) or is_time(element):
        reject(f"cannot store {x} in an array of {element}")
    if kind(x) == "c" and is_python(x) and kind(element) not in ("b", "c"):
        reject(f"cannot store a complex number in an array of {element}", "take its `real` part")
    if option("numba_dialect"):
        return cast(x, element)
    if kind(x) == "f" and (kind(element) == "i" or (kind(element) == "u" and is_python(x))):
        whole = trunc(cast(x, float))
        lowest, highest = float(lowest_int(element)), float(highest_int(element))
        if not (whole >= lowest and whole < highest + 1.0):
            if whole != whole:
                raise ValueError("cannot convert float NaN to integer")
            raise OverflowError(f"float {x} out of bounds for {spellings(element)[0]}")
        return convert(whole, element)
    return weak_cast(x, element)


@implements("numpy.dtype")
def new_dtype(dtype: Value) -> Value:
    return dtype_of(as_element_type(dtype))


@implements("numpy.dtype.__eq__")
def is_same_dtype(dtype: Value, other: Value) -> bool:
    return other is not None and element_type(dtype) == as_element_type(other)


@implements("numpy.dtype.__ne__")
def is_other_dtype(dtype: Value, other: Value) -> bool:
    return not is_same_dtype(dtype, other)


@attribute("numpy.dtype.type")
def dtype_type(dtype: Value) -> Type:
    return element_type(dtype)


@attribute("numpy.dtype.kind")
def dtype_kind(dtype: Value) -> str:
    return kind(dtype)


@attribute("numpy.dtype.itemsize", "numpy.ndarray.itemsize")
def dtype_itemsize(dtype: Value) -> int:
    return itemsize(dtype)


@attribute("numpy.dtype.name")
def dtype_name(dtype: Value) -> Value:
    if is_time(dtype):
        stem = "datetime64" if kind(dtype) == "M" else "timedelta64"
        return stem if unit_of(dtype) == "" else stem + "[" + unit_of(dtype) + "]"
    return spellings(dtype)[0]


@attribute("numpy.dtype.char")
def dtype_char(dtype: Value) -> Value:
    return spellings(dtype)[1]


@attribute("numpy.dtype.str")
def dtype_str(dtype: Value) -> Value:
    return spellings(dtype)[2]


@implements("numpy.result_type")
def result_type(first: Value, *others: Value) -> Value:
    common = operand_type(first)
    for other in others:
        common = promote(common, operand_type(other))
    return dtype_of(common)


def operand_type(value: Value) -> Type:
    if is_number(value) or class_name(value) == "numpy.ndarray":
        return element_type(value)
    return as_element_type(value)


@implements("numpy.promote_types")
def promote_types(type1: Value, type2: Value, /) -> Value:
    return dtype_of(promote(as_element_type(type1), as_element_type(type2)))


@implements("numpy.can_cast")
def can_cast(from_: Value, to: Value, casting: str = "safe") -> Value:
    return is_castable(numpy_type(operand_type(from_)), as_element_type(to), casting)
