"""The decorators' options, and their checks."""

from __future__ import annotations

from keelback import _native, cache, signatures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from typing import Any

_FLAGS = {
    "nopython": False,
    "forceobj": False,
    "boundscheck": True,
    "cache": False,
    "nogil": False,
    "parallel": False,
    "debug": False,
    "freeze_globals": False,
}
# The first of each is the default.
_CHOICES = {
    "error_model": ("python", "numpy"),
    "overflow": ("raise", "wrap"),
    "dialect": ("python", "numba"),
    "inline": ("auto", "always", "never"),
    "backend": tuple(_native.backends()),
}
_FASTMATH_FLAGS = ("fast", "reassoc", "contract", "arcp", "nnan", "ninf", "nsz", "afn")
_NAMES = sorted([*_FLAGS, *_CHOICES, "fastmath", "locals"])


def complete(options: Mapping[str, Any]) -> dict[str, Any]:
    """Every option, in the form that the extension takes. None stands for an option's default."""
    settings: dict[str, Any] = {**_FLAGS, "fastmath": [], "locals": []}
    settings.update((name, choices[0]) for name, choices in _CHOICES.items())
    for name, value in options.items():
        if name not in _NAMES:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(_NAMES)}")
        if value is not None:
            settings[name] = _checked(name, value)
    if settings["nopython"] and settings["forceobj"]:
        raise ValueError("forceobj=True runs the interpreter, which nopython mode never does")
    settings["cache"] = cache.use() if settings["cache"] else None
    if settings["backend"] == "auto" and "llvm" not in _CHOICES["backend"]:
        from keelback import notice

        notice.say_once()
    return settings


def _checked(name: str, value: Any) -> object:
    if name == "locals":
        if not hasattr(value, "items"):
            raise TypeError(f"locals must map variables' names to types, not be {value!r}")
        return [(variable, signatures.as_type(ty)) for variable, ty in value.items()]
    if name == "fastmath":
        if isinstance(value, dict):
            value = [flag for flag, is_on in value.items() if is_on]
        if isinstance(value, (set, frozenset, list, tuple)):
            return [_one_of("a fastmath flag", flag, _FASTMATH_FLAGS) for flag in value]
        return ["fast"] if _one_of(name, value, (True, False)) else []
    if name == "parallel" and isinstance(value, dict):
        return any(value.values())
    if name in _FLAGS:
        return bool(_one_of(name, value, (True, False)))
    if name == "inline" and isinstance(value, bool):
        return "always" if value else "never"
    return _one_of(name, value, _CHOICES[name])


def _one_of(name: str, value: object, choices: Collection[object]) -> object:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value
