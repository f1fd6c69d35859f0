"""Teaching the compiler new functions, methods and attributes, in Python."""

from __future__ import annotations

from types import FunctionType

from keelback import options, types
from keelback.dispatcher import Dispatcher
from keelback.overloads import Overload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeAlias

    Typing: TypeAlias = Callable[..., Any]
    Decorator: TypeAlias = Callable[[Typing], Typing]

__all__ = [
    "get_cython_function_address",
    "is_jitted",
    "overload",
    "overload_attribute",
    "overload_method",
    "register_jitable",
]


def overload(
    func: Callable[..., Any],
    jit_options: Mapping[str, Any] | None = None,
    strict: bool = True,
    inline: Any = None,
    prefer_literal: bool = False,
) -> Decorator:
    """Decorates a typing function, which says what `func` means in compiled code.

    It is called with the types of a call's arguments, and returns a function to compile for them,
    or None to leave the call to later overloads and then to the library.
    """
    if not callable(func):
        raise TypeError(f"only something that can be called can be overloaded, not {func!r}")
    given, name = _options(jit_options, inline), getattr(func, "__name__", repr(func))

    def register(typing: Typing) -> Typing:
        Overload(func, name, typing, given, strict, prefer_literal).register_for_function()
        return typing

    return register


def overload_method(typ: Any, attr: str, **settings: Any) -> Decorator:
    """Like `overload`, for a method of a type or of a class of types, such as `types.Array`."""
    return _member(typ, attr, False, **settings)


def overload_attribute(typ: Any, attr: str, **settings: Any) -> Decorator:
    """Like `overload_method`, for an attribute. Its functions take only the object."""
    return _member(typ, attr, True, **settings)


def register_jitable(function: Any = None, /, **given: Any) -> Any:
    """Leaves a function as it is for Python, and gives it these options in compiled code."""

    def register(function: Any) -> Any:
        if not isinstance(function, FunctionType):
            raise TypeError(f"only a Python function can be compiled, not {function!r}")
        overload(function, given, strict=False)(lambda *_, **__: function)
        return function

    return register if function is None else register(function)


def is_jitted(function: object) -> bool:
    """Whether `jit` or `njit` made this."""
    return isinstance(function, Dispatcher)


def get_cython_function_address(module_name: str, function_name: str) -> int:
    """The address of a C function that a Cython module exports, for ctypes or cffi to wrap."""
    import ctypes
    import importlib

    exports = getattr(importlib.import_module(module_name), "__pyx_capi__", {})
    if function_name not in exports:
        raise ValueError(f"`{module_name}` exports no C function `{function_name}`")
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    capsule = exports[function_name]
    name = name_of(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    return int(pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name))


def _member(
    owner: Any,
    name: str,
    is_attribute: bool,
    jit_options: Mapping[str, Any] | None = None,
    strict: bool = True,
    inline: Any = None,
    prefer_literal: bool = False,
) -> Decorator:
    if not issubclass(owner if isinstance(owner, type) else type(owner), types.Type):
        raise TypeError(f"expected a type or a class of them such as types.Array, not {owner!r}")
    if not isinstance(name, str):
        raise TypeError(f"a member's name must be a string, not {name!r}")
    given = _options(jit_options, inline)

    def register(typing: Typing) -> Typing:
        made = Overload(owner, name, typing, given, strict, prefer_literal, is_attribute)
        made.register_for_member()
        return typing

    return register


def _options(jit_options: Mapping[str, Any] | None, inline: Any) -> dict[str, Any]:
    given = dict(jit_options or {})
    # A function here is a cost model, and the compiler has its own.
    if inline is not None and not callable(inline):
        given["inline"] = inline
    options.complete(given)
    return given
