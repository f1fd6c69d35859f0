"""Functions by value: a skeleton first, and then contents, which may lead back to it."""

from __future__ import annotations

import builtins
import importlib.util
import marshal
import pickle
import sys
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from keelback import bytecode, source
from keelback.decorators import jit

_LABELS = ("__name__", "__qualname__", "__module__", "__doc__")
_ATTRIBUTES = ("__defaults__", "__kwdefaults__", "__annotations__", "__dict__")
# What relative imports and warnings need of a function's module.
_MODULE_NAMES = ("__name__", "__package__")


def skeleton(function: FunctionType, namespace: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments of `new_function`. Source, unlike bytecode, suits every version of Python."""
    code = function.__code__
    written: tuple[Any, ...]
    if found := source.find(function):
        written = "source", *found, code.co_name, source.defers_annotations(code)
    else:
        # Version 2 records nothing about identity, so equal code gives equal bytes.
        written = "bytecode", importlib.util.MAGIC_NUMBER, marshal.dumps(code, 2)
    return written, namespace, _cells(function), {it: getattr(function, it) for it in _LABELS}


def new_function(
    written: tuple[Any, ...],
    namespace: dict[str, Any],
    cells: dict[str, CellType],
    labels: dict[str, Any],
) -> FunctionType:
    name = labels["__qualname__"]
    code = _code(written, tuple(cells), name).replace(co_qualname=name)
    namespace.setdefault("__builtins__", builtins)
    function = FunctionType(
        code, namespace, closure=tuple(map(cells.__getitem__, code.co_freevars))
    )
    for label, value in labels.items():
        setattr(function, label, value)
    return function


def _code(written: tuple[Any, ...], free: tuple[str, ...], name: str) -> CodeType:
    if written[0] == "source":
        return source.adopt(*written[1:], free=free)
    _, magic, code = written
    if magic != importlib.util.MAGIC_NUMBER:
        raise pickle.UnpicklingError(
            f"`{name}` had no source, so only the version of Python that pickled it can load it"
        )
    return marshal.loads(code)  # type: ignore[no-any-return]


def new_cell() -> CellType:
    return CellType()


def contents(function: FunctionType) -> dict[str, Any]:
    code, known = function.__code__, function.__globals__
    names = sorted({*bytecode.global_names(code), *_MODULE_NAMES} & known.keys())
    used = {name: known[name] for name in names}
    captured = {name: it.cell_contents for name, it in _cells(function).items() if it != CellType()}
    return {
        "globals": used,
        "captured": captured,
        "imports": _submodules(code, [*used.values(), *captured.values()]),
        "attributes": {name: getattr(function, name) for name in _ATTRIBUTES},
    }


def fill(function: FunctionType, contents: dict[str, Any]) -> None:
    function.__globals__.update(contents["globals"])
    for name, cell in _cells(function).items():
        if name in contents["captured"]:
            cell.cell_contents = contents["captured"][name]
    for name, value in contents["attributes"].items():
        setattr(function, name, value)


def new_dispatcher(function: FunctionType, options: dict[str, Any]) -> Any:
    return jit(function, **options)


def _cells(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _submodules(code: CodeType, values: list[object]) -> list[ModuleType]:
    """Those that the code may reach as attributes, which it can only once they are imported."""
    names = sorted(bytecode.names(code))
    found = [value for value in values if isinstance(value, ModuleType)]
    for module in found:
        paths = (f"{module.__name__}.{name}" for name in names)
        found += [it for it in map(sys.modules.get, paths) if it and it not in found]
    return found
