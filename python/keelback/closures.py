"""Calls an inner function that compiled code has returned."""

import functools
import keyword
from collections.abc import Callable
from typing import Any

from keelback.decorators import njit


def call(
    closure: object, args: tuple[Any, ...], keywords: dict[str, Any] | None, is_native: bool
) -> object:
    keywords = keywords or {}
    return _caller(tuple(keywords), is_native)(closure, args, *keywords.values())


@functools.lru_cache(maxsize=64)
def _caller(names: tuple[str, ...], is_native: bool) -> Callable[..., object]:
    for name in names:
        if not name.isidentifier() or keyword.iskeyword(name):
            raise TypeError(f"no parameter can be named {name!r}")
    named = "".join(f", {name}=values[{index}]" for index, name in enumerate(names))
    caller = eval(f"lambda closure, args, *values: closure(*args{named})")
    compiled: Callable[..., object] = njit(backend=None if is_native else "wasm")(caller)
    return compiled
