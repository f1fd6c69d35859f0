"""C pointers. Each is a constant `_target`, which is None's type for `void *`, and `_data`."""

import operator

from .. import intrinsics as op
from ..arrays.allocation import contiguous
from ..arrays.dtypes import as_element_type
from ..arrays.shapes import LONGEST_AXIS, as_int, as_ints
from ..intrinsics import Array, Pointer, Type, Value, attribute, implements, reject, type_of
from ..numbers.kinds import INT64, is_integer

VOID = type_of(None)


def is_pointer(value: Value) -> bool:
    return op.class_name(value) == "keelback.CPointer"


def c_pointer(target: Type, data: Pointer) -> Value:
    op.require_native()
    return op.builtin_record(
        "keelback.CPointer", target, op.offset(data, 0, op.number_type("u", 1))
    )


@implements("hooks.c_address")
def data_of(value: Value) -> Pointer:
    """Where anything that converts to a C pointer points."""
    if value is None or op.is_number(value):
        return op.pointer_at(0 if value is None else value)
    if op.class_name(value) == "numpy.ndarray":
        return ctypes_of(value)._data
    if op.class_name(value) == "keelback.Function":
        entry = op.read(op.offset(value._data, 0, INT64))
        if entry == 0:
            raise TypeError("only a cfunc has an address that C can call")
        return op.pointer_at(entry)
    return value._data


def as_python(number: Value) -> Value:
    """As ctypes and cffi give numbers."""
    if op.kind(number) == "b":
        return bool(number)
    if op.kind(number) == "c":
        return complex(number)
    return int(number) if is_integer(number) else float(number)


@attribute("numpy.ndarray.ctypes")
def ctypes_of(a: Array) -> Value:
    return c_pointer(op.element_type(a), op.data(a))


@implements("keelback.FFI.from_buffer")
def from_buffer(ffi: Value, buffer: Value) -> Value:
    if op.class_name(buffer) != "numpy.ndarray":
        if not hasattr(buffer, "_array"):
            reject(f"`from_buffer` takes an array or a buffer, not {buffer}")
        return from_buffer(ffi, buffer._array)
    if not buffer.flags.c_contiguous:
        raise ValueError("ndarray is not C-contiguous")
    return ctypes_of(buffer)


@attribute("keelback.FFI.NULL")
def null(ffi: Value) -> Value:
    return c_pointer(VOID, op.pointer_at(0))


@attribute("keelback.CPointer.data")
def untyped(p: Value) -> Value:
    """It acts as the address, but unlike an int it keeps the memory alive."""
    return c_pointer(VOID, p._data)


@implements("keelback.CPointer.__index__", "keelback.CPointer.__int__")
def address_of(p: Value) -> int:
    return op.address(p._data)


@implements("keelback.CPointer.__bool__")
def is_not_null(p: Value) -> bool:
    return address_of(p) != 0


@implements("keelback.CPointer.__repr__")
def shown(p: Value) -> str:
    return repr(address_of(p))


def moved(p: Value, count: Value) -> Value:
    size = 1 if p._target == VOID else 8 if _points_at_pointers(p) else op.itemsize(p._target)
    return c_pointer(p._target, op.offset(p._data, op.mul(as_int(count), size)))


@implements("keelback.CPointer.__operator__")
def operate(name: str, left: Value, right: Value) -> Value:
    if name in ("add", "sub") and is_integer(right):
        return moved(left, right if name == "add" else -int(right))
    if name == "add" and is_integer(left):
        return moved(right, left)
    if not all(is_pointer(x) or is_integer(x) for x in (left, right)):
        return NotImplemented
    a, b = (address_of(x) if is_pointer(x) else x for x in (left, right))
    if name in ("eq", "ne", "lt", "le", "gt", "ge"):
        return getattr(operator, name)(a, b)
    if name in ("sub", "mod", "and") and is_pointer(left) and left._target == VOID:
        return a - b if name == "sub" else a % b if name == "mod" else a & b
    return NotImplemented


def _points_at_pointers(p: Value) -> bool:
    return bool(p._target != VOID and op.kind(p._target) == "O")


def _cell(p: Value, index: Value) -> Array:
    if p._target == VOID:
        reject("a `voidptr` cannot be indexed", help="use `carray(p, shape, dtype)`")
    if address_of(p) == 0:
        raise ValueError("NULL pointer access")
    element = INT64 if _points_at_pointers(p) else p._target
    return contiguous(op.offset(moved(p, index)._data, 0, element), ())


@implements("keelback.CPointer.__getitem__")
def item(p: Value, index: Value) -> Value:
    value = op.load(_cell(p, index), ())
    if _points_at_pointers(p):
        return c_pointer(op.placeholder(p._target)._target, op.pointer_at(value))
    return as_python(value) if op.is_number(value) else value


@implements("keelback.CPointer.__setitem__")
def set_item(p: Value, index: Value, value: Value) -> None:
    _cell(p, index)[()] = op.address(data_of(value)) if _points_at_pointers(p) else value


@implements("keelback.carray")
def carray(ptr: Value, shape: Value, dtype: Value = None) -> Array:
    return _array_at(ptr, as_ints(shape), dtype, "C")


@implements("keelback.farray")
def farray(ptr: Value, shape: Value, dtype: Value = None) -> Array:
    return _array_at(ptr, as_ints(shape), dtype, "F")


def _array_at(p: Value, lengths: Value, dtype: Value, order: str) -> Array:
    if not is_pointer(p) or _points_at_pointers(p):
        reject(f"expected a pointer to an array's elements, not {p}")
    if dtype is None and p._target == VOID:
        reject("an array over a `voidptr` needs a `dtype`")
    element = p._target if dtype is None else as_element_type(dtype)
    if p._target != VOID and element != p._target:
        reject(f"the dtype {element} is not that of the pointer, {p}")
    is_empty = False
    for length in lengths:
        if op.below(LONGEST_AXIS, length):
            raise ValueError(f"an array cannot have the shape {lengths}")
        is_empty = is_empty or length == 0
    if address_of(p) == 0 and not is_empty:
        raise ValueError("NULL pointer access")
    return contiguous(op.offset(p._data, 0, element), lengths, order)
