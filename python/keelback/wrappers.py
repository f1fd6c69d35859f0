"""What ufuncs and stencils share: a user's kernel, which the library's loops call."""

from __future__ import annotations

import functools
import sys
from types import FunctionType

from keelback.dispatcher import Dispatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Self

_PICKLE_FORMAT = 1
# The options that say how a whole compilation is made and run, rather than what one function means.
_DRIVER_OPTIONS = ("backend", "cache", "debug", "dialect", "freeze_globals", "nogil", "parallel")


class Wrapper:
    """Subclasses take a kernel and then keywords, which they pass on as `recipe`."""

    __name__: str
    __qualname__: str
    _record: tuple[str, tuple[object, ...]]
    """The library's class that stands for this in compiled code, and its fields."""

    __call__: Callable[..., Any]

    def __init__(self, kernel: Dispatcher, recipe: dict[str, Any], **driver_options: Any) -> None:
        functools.update_wrapper(self, kernel.py_func)
        self._kernel, self._recipe = kernel, recipe
        own = {name: kernel.targetoptions.get(name) for name in _DRIVER_OPTIONS}
        own = {name: value for name, value in own.items() if value is not None}

        def drive(*arguments: object) -> object:
            return self.drive(*arguments)  # type: ignore[attr-defined]

        self._driver = as_kernel(drive, {**own, **driver_options})

    @property
    def py_func(self) -> FunctionType:
        """The undecorated kernel."""
        function: FunctionType = self._kernel.py_func
        return function

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.py_func!r})"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> Any:
        from keelback import pickling

        return pickling.reduce(self, sys._getframe().f_back)

    def _by_value(self) -> Any:
        return _unpickle, (_PICKLE_FORMAT, type(self), self._kernel, self._recipe)


def as_kernel(function: object, options: Mapping[str, Any]) -> Dispatcher:
    """A new dispatcher. If `function` is one, its options hold unless they are given again."""
    if isinstance(function, Dispatcher):
        return as_kernel(function.py_func, {**function.targetoptions, **options})
    if not isinstance(function, FunctionType):
        raise TypeError(f"only a Python function can be compiled, not {function!r}")
    return Dispatcher(
        function, {"inline": "always", "error_model": "numpy", **options, "nopython": True}
    )


def _unpickle(version: int, cls: Any, kernel: Dispatcher, recipe: dict[str, Any]) -> object:
    if version != _PICKLE_FORMAT:
        raise ValueError(f"this {cls.__name__} was pickled by another version of Keelback")
    return cls(kernel, **recipe)
