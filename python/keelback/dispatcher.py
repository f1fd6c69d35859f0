"""A decorated function. Calls are handled in the extension; what is seldom used is here."""

from __future__ import annotations

import functools
import sys

from keelback import _native, inspection, options, signatures, source, types
from keelback.errors import KeelbackError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from types import FunctionType
    from typing import Any, Self, TextIO

    Arguments = tuple[types.Type, ...]


class Dispatcher(_native.Dispatcher):
    """Calls the code compiled for its arguments' types, compiling it if there is none yet."""

    __name__: str
    __qualname__: str
    # The only signatures that it accepts, if there are any.
    _declared: tuple[types.Signature, ...] = ()

    def __new__(cls, function: FunctionType, given: Mapping[str, Any]) -> Self:
        return super().__new__(cls, function, options.complete(given))

    def __init__(self, function: FunctionType, given: Mapping[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.targetoptions = dict(given)
        source.remember(function)
        self._install()

    def __repr__(self) -> str:
        return f"Dispatcher({self.py_func!r})"

    def __reduce__(self) -> Any:
        from keelback import pickling

        return pickling.reduce(self, sys._getframe().f_back)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def __code__(self) -> object:
        return self.py_func.__code__

    @property
    def __defaults__(self) -> Any:
        return self.py_func.__defaults__

    @property
    def signatures(self) -> list[Arguments]:
        """The argument types that have been compiled, in order."""
        return list(self._compiled())

    @property
    def nopython_signatures(self) -> list[types.Signature]:
        """The compiled signatures, with their results' types."""
        return [types.Signature(code.result, key) for key, code in self._compiled().items()]

    def compile(self, signature: object) -> Self:
        """Compiles for a signature now, rather than on a call."""
        parsed = signatures.as_signature(signature)
        try:
            self._compile(parsed)
        except KeelbackError as error:
            error.__traceback__ = None
            raise
        if self._declared:
            self._declared = (*(it for it in self._declared if it.args != parsed.args), parsed)
        return self

    def recompile(self) -> None:
        """Compiles every signature again, with today's `targetoptions` and values of names."""
        try:
            self._recompile(options.complete(self.targetoptions))
        except KeelbackError as error:
            error.__traceback__ = None
            raise

    def inspect_types(self, file: TextIO | None = None, signature: object = None) -> None:
        """Prints the source, with the type that each variable is given under each line."""
        for key, code in self._selected(signature).items():
            print(inspection.annotate(self.py_func, key, code.result, code.variables), file=file)

    def parallel_diagnostics(self, signature: object = None, level: int = 1) -> None:
        """Prints which loops and array expressions run in parallel, and why others do not."""
        self._print_remarks(signature, None, only_parallelism=True)

    def explain(self, signature: object = None, file: TextIO | None = None) -> None:
        """Prints what was fused, which checks stay in loops, and what runs in parallel."""
        self._print_remarks(signature, file, only_parallelism=False)

    def to_wasm(self, signature: object) -> bytes:
        """A stand-alone Wasm module, which exports the function under its name."""
        return _native.wasm_module([(self.__name__, self, signatures.as_signature(signature))])

    def inspect_llvm(self, signature: object = None) -> Any:
        """The optimized LLVM IR for a signature, or a dict of that for each."""
        return self._inspect(signature, lambda code: code.llvm())

    def inspect_asm(self, signature: object = None) -> Any:
        """LLVM's machine code as text for a signature, or a dict of that for each."""
        return self._inspect(signature, lambda code: code.assembly())

    def inspect_ir(self, signature: object = None) -> Any:
        """A dict of each stage's IR as text for a signature, or a dict of those for each."""
        return self._inspect(signature, lambda code: dict(code.stages(self)))

    def _declare(self, declared: Sequence[types.Signature]) -> None:
        """Compiles the decorator's signatures. If there are any, calls may use no others."""
        self._declared = tuple(declared)
        self._restrict(declared)
        self._compile_declared()

    def _print_remarks(
        self, signature: object, file: TextIO | None, only_parallelism: bool
    ) -> None:
        for key, code in self._selected(signature).items():
            print(f"{self.__qualname__}{types.Signature(code.result, key)}", file=file)
            for line, text, remark, is_parallelism in sorted(set(code.remarks)):
                if is_parallelism or not only_parallelism:
                    print(f"  line {line}, `{text.splitlines()[0]}`: {remark}", file=file)

    def _inspect(self, signature: object, view: Callable[[_native.Specialization], object]) -> Any:
        views = {key: view(code) for key, code in self._selected(signature).items()}
        return views if signature is None else views.popitem()[1]

    def _compiled(self) -> dict[Arguments, _native.Specialization]:
        return {code.arguments: code for code in self._specializations if code.is_compiled}

    def _selected(self, signature: object) -> dict[Arguments, _native.Specialization]:
        compiled = self._compiled()
        if signature is None:
            return compiled
        key = signatures.as_signature(signature).args
        if key not in compiled:
            raise KeyError(f"{self.__qualname__} is not compiled for {key}, but for {[*compiled]}")
        return {key: compiled[key]}

    @functools.cached_property
    def _in_frame(self) -> Callable[..., object]:
        """Makes a call in a frame that has the function's name and place, for profilers to see."""
        call, code = self.__call__, self.py_func.__code__
        frame = lambda *args, **keywords: call(*args, **keywords)  # noqa: E731 (it needs one line)
        frame.__code__ = frame.__code__.replace(
            co_name=code.co_name,
            co_qualname=code.co_qualname,
            co_filename=code.co_filename,
            co_firstlineno=code.co_firstlineno,
        )
        return frame
