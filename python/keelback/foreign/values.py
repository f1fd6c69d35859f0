"""Between the values and types of ctypes and cffi, and those of compiled code."""

from __future__ import annotations

import ctypes
import functools
import sys
from typing import Any

from keelback import types
from keelback._native import CFunc, Declared

_FUNCTION: Any = ctypes._CFuncPtr  # type: ignore[attr-defined]
_POINTERS = (ctypes._Pointer, ctypes.Array, ctypes.c_void_p)
_TAKES_OBJECTS = 4


def describe(value: Any) -> Declared | str | None:
    """The type of a function or a pointer, or else "library" or "ffi", if it is any of those."""
    if isinstance(value, _FUNCTION):
        if value.argtypes is None:
            raise TypeError("a ctypes function needs its `argtypes` to be set")
        if value.errcheck or value._flags_ & _TAKES_OBJECTS:
            raise TypeError("a ctypes function with an `errcheck`, or of a `PyDLL`, needs Python")
        return _ctypes_function(value.restype, *value.argtypes)
    if isinstance(value, _POINTERS):
        return _declared(_from_ctypes, type(value))
    if isinstance(value, ctypes.CDLL):
        return "library"
    return _describe_cffi(value) if "_cffi_backend" in sys.modules else None


def address(value: Any) -> int:
    """Where anything that converts to a pointer points."""
    if isinstance(value, ctypes.Array):
        return ctypes.addressof(value)
    if isinstance(value, (_FUNCTION, *_POINTERS)):
        return int.from_bytes(bytes(value), sys.byteorder)
    if isinstance(value, CFunc):
        return int(value.address)  # type: ignore[attr-defined]
    if hasattr(type(value), "ctypes"):
        return int(value.ctypes.data)
    if value is None or hasattr(value, "__index__"):
        return int(value or 0) % 2**64
    if _is_cffi_builtin(value):
        value = _ffi().addressof(value.__self__, value.__name__)
    return int(_ffi().cast("uintptr_t", value))


def pointer(ty: types.Type, address: int, keeper: object) -> Any:
    """A ctypes pointer, which keeps `keeper` alive."""
    made = ctypes.cast(address, as_ctypes(ty))
    made._keeper = keeper
    return made


def as_ctypes(ty: types.Type) -> Any:
    import numpy as np

    if isinstance(ty, types.CPointer):
        return ctypes.POINTER(as_ctypes(ty.dtype))
    if ty in (types.none, types.voidptr):
        return None if ty == types.none else ctypes.c_void_p
    if isinstance(ty, types.Complex):
        return as_ctypes(ty.underlying_float) * 2
    return np.ctypeslib.as_ctypes_type(types.as_dtype(ty))


def c_name(ty: types.Type) -> str:
    """As SciPy spells types, where it has them."""
    if isinstance(ty, types.CPointer):
        return "void *" if isinstance(ty.dtype, types.Record) else f"{c_name(ty.dtype)} *"
    return _C_NAMES.get(ty.name, f"{ty}_t")


_C_NAMES = {
    "none": "void", "void*": "void *", "bool": "_Bool", "int32": "int", "int64": "long",
    "float32": "float", "float64": "double", "complex64": "float _Complex",
    "complex128": "double _Complex",
}  # fmt: skip


@functools.lru_cache(1024)
def _declared(convert: Any, c_type: object) -> Declared:
    return Declared(convert(c_type))


@functools.lru_cache(1024)
def _ctypes_function(result: Any, *parameters: Any) -> Declared:
    given = types.none if result is None else _from_ctypes(result)
    given = types.Optional(given) if result is ctypes.c_void_p else given
    signature = types.Signature(given, map(_from_ctypes, parameters))
    return Declared(types.ExternalFunctionPointer(signature))


def _from_ctypes(c_type: Any) -> types.Type:
    is_class = isinstance(c_type, type)
    if is_class and issubclass(c_type, (ctypes.c_void_p, _FUNCTION)):
        # NumPy's `ndpointer` makes those that have a dtype.
        dtype = getattr(c_type, "_dtype_", None)
        return types.voidptr if dtype is None else types.CPointer(types.from_dtype(dtype))
    if is_class and issubclass(c_type, (ctypes._Pointer, ctypes.Array)):
        target: Any = c_type._type_
        if issubclass(target, (ctypes.Structure, ctypes.Union)):
            is_opaque = not hasattr(target, "_fields_")
            return types.voidptr if is_opaque else types.CPointer(types.from_dtype(target))
        if issubclass(target, ctypes.Array):
            return _from_ctypes(target)
        return types.CPointer(types.int8 if target is ctypes.c_char else _from_ctypes(target))
    if is_class and issubclass(c_type, ctypes._SimpleCData) and c_type._type_ in "?bBhHiIlLqQfd":
        return types.from_dtype(c_type)
    raise TypeError(f"compiled code cannot pass the C type `{getattr(c_type, '__name__', c_type)}`")


@functools.cache
def _ffi() -> Any:
    return sys.modules["_cffi_backend"].FFI()


def _is_cffi_builtin(value: object) -> bool:
    """A function of a module that cffi compiled."""
    return type(getattr(value, "__self__", None)) is sys.modules["_cffi_backend"].Lib


def _describe_cffi(value: object) -> Declared | str | None:
    backend, kind = sys.modules["_cffi_backend"], type(value)
    if isinstance(value, backend.FFI.CData) or (kind is type(len) and _is_cffi_builtin(value)):
        c_type = _ffi().typeof(value)
        if c_type.kind == "function":
            return _declared(_cffi_function, c_type)
        return _declared(_from_cffi, c_type) if c_type.kind in ("pointer", "array") else None
    if kind is backend.Lib or (kind.__module__, kind.__name__) == ("cffi.api", "FFILibrary"):
        return "library"
    is_ffi = kind is backend.FFI or (kind.__module__, kind.__name__) == ("cffi.api", "FFI")
    return "ffi" if is_ffi else None


def _cffi_function(c_type: Any) -> types.Type:
    if c_type.ellipsis:
        raise TypeError("compiled code cannot call a C function with variable arguments")
    signature = types.Signature(_from_cffi(c_type.result), map(_from_cffi, c_type.args))
    return types.ExternalFunctionPointer(signature)


def _from_cffi(c_type: Any) -> types.Type:
    kind, name = c_type.kind, c_type.cname
    if kind in ("pointer", "array"):
        if c_type.item.kind in ("void", "struct", "union", "array"):
            return types.voidptr
        return types.CPointer(
            types.int8 if c_type.item.cname == "char" else _from_cffi(c_type.item)
        )
    plain = {"void": types.none, "float": types.float32, "double": types.float64}
    if name in plain or name in ("_Bool", "bool"):
        return plain.get(name, types.boolean)
    if kind == "function":
        return types.voidptr
    is_text = name in ("char", "wchar_t", "char16_t", "char32_t")
    is_real = "double" in name or "complex" in name.lower()
    if kind not in ("primitive", "enum") or is_text or is_real:
        raise TypeError(f"compiled code cannot pass the C type `{name}`")
    is_signed = int(_ffi().cast(c_type, -1)) < 0
    return types.Integer.from_bitwidth(8 * _ffi().sizeof(c_type), is_signed)
