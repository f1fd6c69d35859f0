"""The ways to run a kernel."""

import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from registry import Function, Kernel


@dataclass(frozen=True)
class Engine:
    # Takes `njit`'s options, or another decorator's name and arguments, and gives a decorator.
    decorator: Function
    compiles: bool = True
    # Its version of a kernel, if it has one.
    pick: Callable[[Kernel], Function | None] = lambda kernel: kernel.function
    skips: tuple[str, ...] = ()


def njit_of(package: str, name: str = "njit", *arguments: Any, **options: Any) -> Function:
    decorator: Function = getattr(importlib.import_module(package), name)(*arguments, **options)
    return decorator


def unchanged(*arguments: Any, **options: Any) -> Function:
    return lambda function: function


ENGINES = {
    "keelback": Engine(functools.partial(njit_of, "keelback")),
    "llvm": Engine(functools.partial(njit_of, "keelback", backend="llvm")),
    "cranelift": Engine(functools.partial(njit_of, "keelback", backend="cranelift")),
    "wasm": Engine(functools.partial(njit_of, "keelback", backend="wasm")),
    "numba": Engine(
        functools.partial(njit_of, "numba"),
        pick=lambda kernel: kernel.function if kernel.numba else None,
    ),
    "numpy": Engine(unchanged, compiles=False, pick=lambda kernel: kernel.numpy),
    "cpython": Engine(
        unchanged,
        compiles=False,
        pick=lambda kernel: kernel.function if kernel.is_plain else None,
        skips=("large",),
    ),
}
