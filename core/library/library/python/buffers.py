"""`bytearray`, `memoryview` and `array.array`, whose items can change but whose lengths cannot."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous
from ..arrays.dtypes import as_element_type
from ..arrays.shapes import as_int, is_index
from ..intrinsics import (
    Array,
    Value,
    attribute,
    builtin_record,
    class_name,
    implements,
    kind,
    rank,
    reject,
)
from ..text.units import BYTE, text

BUFFERS = ("builtins.bytearray", "builtins.memoryview", "array.array")


def is_buffer(value: Value) -> bool:
    return isinstance(value, (bytes, np.ndarray)) or class_name(value) in BUFFERS


def elements_of(buffer: Value) -> Array:
    """The memory of anything that has Python's buffer protocol."""
    if isinstance(buffer, bytes):
        return contiguous(text(buffer)._data, (len(buffer),), "C", False)
    if not is_buffer(buffer):
        reject(f"a bytes-like object is required, not {buffer}")
    return buffer if isinstance(buffer, np.ndarray) else buffer._array


@implements("numpy.frombuffer")
def frombuffer(buffer: Value, dtype: Value = float, count: int = -1, offset: int = 0) -> Array:
    source, element = elements_of(buffer), as_element_type(dtype)
    if not source.flags.c_contiguous:
        error = ValueError if isinstance(buffer, np.ndarray) else BufferError
        raise error("the buffer is not C-contiguous")
    skipped, wanted = as_int(offset), as_int(count)
    if not 0 <= skipped <= source.nbytes:
        raise ValueError("offset must be non-negative and no greater than buffer length")
    available, spare = divmod(source.nbytes - skipped, op.itemsize(element))
    if wanted < 0 and spare != 0:
        raise ValueError("buffer size must be a multiple of element size")
    if wanted > available:
        raise ValueError("buffer is smaller than requested size")
    first = op.offset(op.data(source), skipped, element)
    return contiguous(first, (available if wanted < 0 else wanted,), "C", op.is_writable(source))


@implements("builtins.memoryview")
def new_memoryview(object: Value) -> Value:
    return builtin_record("builtins.memoryview", elements_of(object))


@implements("builtins.bytearray")
def new_bytearray(source: Value = 0, /) -> Value:
    if is_index(source):
        items = np.zeros(source, BYTE)
    elif is_buffer(source):
        items = elements_of(source).flatten().view(BYTE)
    else:
        items = np.fromiter((as_byte(item) for item in source), BYTE)
    return builtin_record("builtins.bytearray", items)


def as_byte(value: Value) -> Value:
    if not 0 <= as_int(value) < 256:
        raise ValueError("byte must be in range(0, 256)")
    return value


@implements(
    "builtins.bytearray.__array__",
    "builtins.memoryview.__array__",
    "array.array.__array__",
    "numpy.void.__array__",
)
def as_view(buffer: Value) -> Array:
    return buffer._array


@implements("builtins.bytearray.__len__", "builtins.memoryview.__len__", "array.array.__len__")
def length(buffer: Value) -> int:
    return len(buffer._array)


@implements(
    "builtins.bytearray.__bounds__", "builtins.memoryview.__bounds__", "array.array.__bounds__"
)
def bounds(buffer: Value) -> tuple[int, int]:
    if rank(buffer._array) != 1:
        raise NotImplementedError("multi-dimensional sub-views are not implemented")
    return 0, len(buffer)


@implements("builtins.bytearray.__item__", "builtins.memoryview.__item__", "array.array.__item__")
def item_at(buffer: Value, k: int) -> Value:
    return op.load(buffer._array, (k,)).item()


@implements(
    "builtins.bytearray.__getitem__", "builtins.memoryview.__getitem__", "array.array.__getitem__"
)
def get_item(buffer: Value, key: Value) -> Value:
    if not isinstance(key, slice):
        return buffer._array[full_index(buffer, key)].item()
    part, name = buffer._array[key], class_name(buffer)
    return builtin_record(name, part if name == "builtins.memoryview" else part.copy())


def full_index(buffer: Value, key: Value) -> Value:
    keys = key if isinstance(key, tuple) else (key,)
    if len(keys) != rank(buffer._array) or not all(is_index(k) for k in keys):
        reject(f"cannot index {buffer} with {key}", "give an integer for each axis")
    return keys


@implements(
    "builtins.bytearray.__setitem__", "builtins.memoryview.__setitem__", "array.array.__setitem__"
)
def set_item(buffer: Value, key: Value, value: Value) -> None:
    items = buffer._array
    if not op.is_writable(items):
        raise TypeError("cannot modify read-only memory")
    if isinstance(key, slice):
        new = elements_of(value)
        if op.element_type(new) != op.element_type(items) or new.shape != items[key].shape:
            raise ValueError("compiled code can only assign a buffer of the same type and length")
        items[key] = new
    elif kind(items) in ("i", "u"):
        number = as_int(value) if kind(value) != "u" else value
        if op.convert(number, op.element_type(items)) != number:
            error = OverflowError if class_name(buffer) == "array.array" else ValueError
            raise error(f"{number} is out of range for this buffer")
        items[full_index(buffer, key)] = number
    else:
        items[full_index(buffer, key)] = value


@implements(
    "builtins.bytearray.__contains__",
    "builtins.memoryview.__contains__",
    "array.array.__contains__",
)
def contains(buffer: Value, value: Value) -> bool:
    if not op.is_number(value):
        reject(f"compiled code can only look for a number in a buffer, not {value}")
    return (
        as_byte(value) if class_name(buffer) == "builtins.bytearray" else value
    ) in buffer._array


@implements("builtins.bytearray.__eq__")
def has_same_bytes(buffer: Value, other: Value) -> Value:
    if class_name(other) == "builtins.memoryview" and not other.c_contiguous:
        return has_same_items(other, buffer)
    return to_bytes(buffer) == to_bytes(other) if is_buffer(other) else NotImplemented


@implements("builtins.memoryview.__eq__", "array.array.__eq__")
def has_same_items(buffer: Value, other: Value) -> Value:
    if not is_buffer(other) or class_name(buffer) not in ("builtins.memoryview", class_name(other)):
        return NotImplemented
    return np.array_equal(buffer._array, elements_of(other))


@implements("builtins.memoryview.__getattr__")
def view_attribute(view: Value, name: str) -> Value:
    items = view._array
    if name in ("shape", "strides", "ndim", "itemsize", "nbytes"):
        return getattr(items, name)
    if name in ("c_contiguous", "f_contiguous", "contiguous"):
        return getattr(items.flags, "forc" if name == "contiguous" else name)
    return not op.is_writable(items) if name == "readonly" else NotImplemented


@attribute("array.array.itemsize")
def item_size(buffer: Value) -> int:
    return op.itemsize(buffer._array)


@implements("numpy.ndarray.tobytes", "builtins.memoryview.tobytes", "array.array.tobytes")
def to_bytes(buffer: Value, order: str = "C") -> Value:
    raw = elements_of(buffer).flatten(order).view(BYTE)
    return op.make_text(b"", op.data(raw), len(raw), 0)
