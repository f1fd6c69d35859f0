"""Compiled functions that are called by address: cfuncs, and values of a `FunctionType`."""

from __future__ import annotations

import _thread
import functools
from types import FunctionType

from keelback import _native, options, signatures, types
from keelback.decorators import call_natively
from keelback.dispatcher import Dispatcher
from keelback.errors import KeelbackError, TypingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_C_TYPES = (types.Boolean, types.Integer, types.CPointer, types.RawPointer)


def cfunc(sig: object, **given: Any) -> Callable[[Any], CFunc]:
    """Compiles a function at once, to one that C can call. The options are those of `njit`."""
    if isinstance(sig, (FunctionType, Dispatcher)):
        raise TypeError('cfunc needs a signature, as in @cfunc("float64(float64)")')
    signature = signatures.as_signature(sig)
    given = {**given, "nopython": True}
    options.complete(given)

    def decorate(function: Any) -> CFunc:
        try:
            return CFunc(getattr(function, "py_func", function), signature, given)
        except KeelbackError as error:
            error.__traceback__ = None
            raise

    return decorate


class CFunc(_native.CFunc):
    """A compiled function with a C entry, which is valid for as long as this object lives."""

    __qualname__: str

    def __init__(self, function: Any, signature: types.Signature, given: dict[str, Any]) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"only a Python function can be compiled, not {function!r}")
        functools.update_wrapper(self, function)
        self._function = function
        self._code = _compile(function, signature, given)
        for ty in self._code.arguments:
            _require_c_type(ty)
        if self._code.result != types.none:
            _require_c_type(self._code.result)
        self.signature = types.Signature(self._code.result, self._code.arguments)
        self._closure = _native.Closure(self._code, self.signature.as_type(), self, True)
        self._closure.bind()

    def __repr__(self) -> str:
        return f"<C callback {self.__qualname__!r}>"

    def __reduce__(self) -> str:
        return self.__qualname__

    def __call__(self, /, *arguments: object, **keywords: object) -> Any:
        if keywords or len(arguments) != len(self.signature.args):
            import inspect

            bound = inspect.signature(self._function).bind(*arguments, **keywords)
            bound.apply_defaults()
            arguments = tuple(bound.arguments.values())
        return call_natively(self, *arguments)

    @property
    def address(self) -> int:
        return self._closure.address

    @property
    def native_name(self) -> str:
        return f"cfunc.{self.__module__}.{self.__qualname__}"

    @functools.cached_property
    def ctypes(self) -> Any:
        """A ctypes function pointer, which keeps this object alive."""
        import ctypes

        from keelback.foreign.values import as_ctypes

        parts = (self._code.result, *self.signature.args)
        pointer: Any = ctypes.CFUNCTYPE(*map(as_ctypes, parts))(self.address)
        pointer._keeper = self
        return pointer

    @property
    def cffi(self) -> Any:
        """A cffi function pointer, which keeps this object alive."""
        import cffi  # type: ignore[import-untyped, unused-ignore]

        from keelback.foreign.values import c_name

        ffi, parameters = cffi.FFI(), ", ".join(map(c_name, self.signature.args)) or "void"
        pointer = ffi.cast(f"{c_name(self._code.result)}(*)({parameters})", self.address)
        return ffi.gc(pointer, lambda _: self)

    def inspect_llvm(self) -> str:
        """The optimized LLVM IR of the function's body."""
        return self._code.llvm()


class Adapter:
    """Gives any function as a value of one function type."""

    def __init__(self, function: Any, ty: types.FunctionType) -> None:
        self._function = function
        self._type = ty
        self._closure: _native.Closure | None = None
        self._lock = _thread.RLock()
        # The function may refer to itself through this very object.
        self._is_busy = False

    @property
    def current(self) -> _native.Closure | None:
        """Bound to the values that the function's names have now."""
        with self._lock:
            if not self._is_busy:
                self._is_busy = True
                try:
                    self._update()
                finally:
                    self._is_busy = False
            return self._closure

    def _update(self) -> None:
        if self._closure and self._closure.is_current():
            return
        function, wanted = self._function, self._type.signature
        signature = types.Signature(wanted.return_type, [types.Tuple(wanted.args)])
        backend = getattr(function, "targetoptions", {}).get("backend")

        def adapted(*arguments: object) -> object:
            return function(*arguments)

        code = _compile(adapted, signature, {"nopython": True, "backend": backend})
        self._closure = _native.Closure(code, self._type, function, False)
        self._closure.bind()


def adapter(function: Any, ty: types.FunctionType) -> Adapter:
    known: dict[types.Type, Adapter] = vars(function).setdefault("_adapters", {})
    # `functools.wraps` copies a function's attributes to another.
    if any(other._function is not function for other in known.values()):
        known = vars(function)["_adapters"] = {}
    return known.setdefault(ty, Adapter(function, ty))


def _compile(
    function: Any, signature: types.Signature, given: dict[str, Any]
) -> _native.Specialization:
    dispatcher = Dispatcher(function, given)
    dispatcher._declare([signature])
    return dispatcher._specializations[-1]


def _require_c_type(ty: types.Type) -> None:
    if not isinstance(ty, _C_TYPES) and ty not in (types.float32, types.float64):
        raise TypingError(
            f"a cfunc takes and gives only real numbers and pointers, not {ty}; "
            "for an array, take a `CPointer` and a length, and use `carray`"
        )


def carray(ptr: Any, shape: Any, dtype: Any = None) -> Any:
    """An array in C order over the memory that a pointer points at."""
    return _array_at(ptr, shape, dtype, "C")


def farray(ptr: Any, shape: Any, dtype: Any = None) -> Any:
    """An array in Fortran order over the memory that a pointer points at."""
    return _array_at(ptr, shape, dtype, "F")


def _array_at(pointer: Any, shape: Any, dtype: Any, order: Any) -> Any:
    import ctypes

    import numpy as np

    from keelback.foreign.values import address

    ty = types.voidptr if isinstance(pointer, int) else _native.typeof(pointer)
    own = types.as_dtype(ty.dtype) if isinstance(ty, types.CPointer) else None
    if own is None and (ty != types.voidptr or dtype is None):
        raise TypeError(f"expected a typed pointer, or a `void *` and a dtype, not {pointer!r}")
    dtype = types.as_dtype(dtype) if isinstance(dtype, types.Type) else dtype
    dtype = np.dtype(own if dtype is None else dtype)
    if own is not None and dtype != own:
        raise TypeError(f"the dtype {dtype} is not that of the pointer, {ty}")
    size = np.broadcast_to(np.empty((), dtype), shape).nbytes
    if size and not address(pointer):
        raise ValueError("NULL pointer access")
    memory: Any = (ctypes.c_char * size).from_address(address(pointer))
    memory._keeper = pointer
    return np.ndarray(shape, dtype, memory, order=order)
