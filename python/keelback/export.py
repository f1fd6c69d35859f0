"""Stand-alone Wasm modules."""

from __future__ import annotations

import runpy
from collections.abc import Iterable
from pathlib import Path

from keelback import _native, signatures
from keelback.decorators import njit
from keelback.dispatcher import Dispatcher


def build(path: Path, requests: Iterable[str] = ()) -> bytes:
    """Runs a Python file, and makes one module of its functions.

    Each request is `name=signature`. With none, the module has every function that the file has
    compiled. A function's second signature is exported as `name_2`, and so on.
    """
    names = runpy.run_path(str(path), run_name=path.stem)
    wanted: dict[str, list[object]] = {}
    for request in requests:
        name, _, signature = request.partition("=")
        if not callable(names.get(name)) or not signature:
            raise ValueError(f"expected NAME=SIGNATURE for a function in {path}, not {request!r}")
        wanted.setdefault(name, []).append(signature)
    wanted = wanted or {
        name: [*value.nopython_signatures]
        for name, value in names.items()
        if isinstance(value, Dispatcher) and value.__module__ == path.stem
    }
    functions = [
        (
            f"{name}_{count}" if count > 1 else name,
            names[name] if isinstance(names[name], Dispatcher) else njit(names[name]),
            signatures.as_signature(signature),
        )
        for name, declared in wanted.items()
        for count, signature in enumerate(declared, 1)
    ]
    if not functions:
        raise ValueError(f"no function in {path} has a signature; give one as NAME=SIGNATURE")
    return _native.wasm_module(functions)
