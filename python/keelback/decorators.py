"""`jit` and `njit`."""

from __future__ import annotations

import functools
from types import FunctionType

from keelback import config, options, signatures
from keelback.dispatcher import Dispatcher
from keelback.errors import KeelbackError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def jit(signature_or_function: Any = None, **given: Any) -> Any:
    """Compiles a function on its first call with each set of argument types.

    What cannot be compiled runs in the interpreter, after one warning. Given a signature, or a list
    of them, it compiles those at once and accepts no other types.
    """
    options.complete(given)
    target = signature_or_function
    if isinstance(target, (FunctionType, Dispatcher, staticmethod, classmethod)):
        return _Decorator([], given)(target)
    if target is None or isinstance(target, list):
        return _Decorator(target or [], given)
    return _Decorator([target], given)


def njit(signature_or_function: Any = None, **given: Any) -> Any:
    """Like `jit`, but raises `TypingError` rather than run the interpreter."""
    if given.get("nopython") is False:
        raise ValueError("njit is always in nopython mode; use jit")
    return jit(signature_or_function, **{**given, "nopython": True})


def call_natively(function: object, *arguments: object) -> Any:
    """Makes one call in compiled code, for something whose meaning is only defined there."""
    return _caller()(function, *arguments)


@functools.cache
def _caller() -> Any:
    def call(function: Any, *arguments: object) -> object:
        return function(*arguments)

    return njit(call, backend="cranelift")


class _Decorator:
    def __init__(self, declared: list[Any], given: dict[str, Any]) -> None:
        self._declared = [signatures.as_signature(signature) for signature in declared]
        self._given = given

    def __call__(self, function: Any) -> Any:
        try:
            if isinstance(function, (staticmethod, classmethod)):
                return type(function)(self(function.__func__))
            if isinstance(function, Dispatcher):
                function = function.py_func
            if not isinstance(function, FunctionType):
                raise TypeError(f"only a Python function can be compiled, not {function!r}")
            if config.DISABLE_JIT:
                return function
            dispatcher = Dispatcher(function, self._given)
            dispatcher._declare(self._declared)
        except KeelbackError as error:
            # A bare `raise` adds no frame, so the traceback ends in the user's code.
            error.__traceback__ = None
            raise
        return dispatcher
