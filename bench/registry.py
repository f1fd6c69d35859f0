"""What a file of kernels imports. Each file is run once for each engine."""

import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Function = Callable[..., Any]
Inputs = Callable[[np.random.Generator, int], tuple[Any, ...]]


@dataclass(frozen=True)
class Kernel:
    function: Function
    inputs: Inputs
    sizes: dict[str, int]
    numpy: Function | None
    compared: bool
    numba: bool = True
    # Whether the function also runs undecorated.
    is_plain: bool = True


# That of the engine that is loading the file.
prange: Function
_decorator: Function
_kernels: dict[str, Kernel]


def njit(function: Function | None = None, **options: Any) -> Any:
    """The decorator of the engine that is loading the file."""
    decorate = _decorator(**options)
    return decorate(function) if function else decorate


def jitclass(**fields: str) -> Function:
    """The class decorator of the engine that is loading the file. Types are written as text."""
    compiled = njit(lambda: None)
    package = type(compiled).__module__.partition(".")[0]
    if package == "builtins":
        return lambda cls: cls
    names = vars(importlib.import_module(f"{package}.types"))
    spec = {name: eval(text, dict(names)) for name, text in fields.items()}
    decorate: Function = importlib.import_module(f"{package}.experimental").jitclass(spec)
    return decorate


def kernel(
    inputs: Inputs,
    numpy: Function | None = None,
    compared: bool = True,
    numba: bool = True,
    **sizes: int,
) -> Function:
    """Times a function on `inputs(rng, size)` for each named size.

    `numpy` is the same computation in array operations. Both are called many times on the same
    arguments, so changing those must not change the work. Results are `compared` between
    engines, unless each has random streams of its own.
    """

    def register(function: Function) -> Function:
        _kernels[function.__name__] = Kernel(function, inputs, sizes, numpy, compared, numba)
        return function

    return register


def wrapped(
    inputs: Inputs, numpy: Function, decorator: str, *arguments: Any, **options: Any
) -> Function:
    """Times a kernel under another of the engine's decorators, at 10, 10⁴ and 10⁶ elements."""
    sizes = {"10": 10, "10⁴": 10**4, "10⁶": 10**6}

    def register(function: Function) -> Function:
        compiled: Function = _decorator(decorator, *arguments, **options)(function)
        # Numba compiles a stencil again for each call from Python.
        timed = njit(lambda a: compiled(a)) if decorator == "stencil" else compiled
        _kernels[function.__name__] = Kernel(timed, inputs, sizes, numpy, True, is_plain=False)
        return compiled

    return register


def timed(inputs: Inputs, largest: int = 7, numba: bool = True) -> Function:
    """Compiles and times a function that is its own NumPy version, at 10, 10⁴ and 10**largest.

    `numba=False` is for what Numba cannot compile.
    """
    sizes = {"10": 10, "10⁴": 10**4, "10" + "⁰¹²³⁴⁵⁶⁷⁸⁹"[largest]: 10**largest}

    def register(function: Function) -> Function:
        _kernels[function.__name__] = Kernel(njit(function), inputs, sizes, function, True, numba)
        return function

    return register


def load(path: Path, engine: str, decorator: Function) -> dict[str, Kernel]:
    """The kernels of a file, by name, with `decorator` as its `njit`."""
    global prange, _decorator, _kernels
    prange = importlib.import_module("numba" if engine == "numba" else "keelback").prange
    _decorator, _kernels = decorator, {}
    spec = importlib.util.spec_from_file_location(f"{path.stem}_on_{engine}", path)
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return _kernels
