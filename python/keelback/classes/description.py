"""A class's definition, in the terms that the extension passes on to the compiler."""

from __future__ import annotations

import sys
from types import BuiltinFunctionType, DynamicClassAttribute, FunctionType

from keelback import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from keelback import types

    # A name, its sort, and its function or a property's two.
    Member = tuple[str, str, object, object]

# Their text and `args` are not simply the constructor's arguments, as if they had a `__new__`.
_ELABORATE_EXCEPTIONS = (OSError, SyntaxError, UnicodeError)
_DEFINED_AT_RUN_TIME = 1 << 9
_DATACLASS_METHODS = (
    "__init__", "__repr__", "__hash__", "__eq__", "__lt__", "__le__", "__gt__", "__ge__",
)  # fmt: skip


def outline(cls: Any) -> tuple[str, str, list[str]] | None:
    """The dotted name, the kind and the field names of a class, unless it is a library's."""
    name = f"{cls.__module__}.{cls.__name__}"
    if own := vars(cls).get("class_type") if issubclass(cls, _native.Instance) else None:
        return name, "jit", list(own.declared)
    if issubclass(cls, BaseException):
        return name, "exception", []
    if issubclass(cls, tuple) and hasattr(cls, "_fields") and hasattr(cls, "_make"):
        return name, "namedtuple", list(cls._fields)
    if _is_enum(cls) and cls.__members__:
        if issubclass(cls, sys.modules["enum"].Flag):
            raise TypeError(f"the flags `{cls.__name__}` are not supported in compiled code")
        return name, "enum", [member._name_ for member in cls]
    if hasattr(cls, "__dataclass_fields__"):
        return name, "data", [field.name for field in dataclass_fields(cls)]
    return None if _is_from_library(cls) else (name, "base", [])


def fields(cls: Any) -> list[tuple[types.Type | None, str]]:
    """Each field's declared type, and whether it has a default "value" or a "factory"."""
    from keelback.classes import annotations

    _, kind, names = outline(cls) or ("", "", [])
    known = cls.class_type.struct if kind == "jit" else {}
    known, given = annotations.hints(cls) if kind == "data" else known, defaults(cls)
    factories = {field.name for field in dataclass_fields(cls) if _has_factory(field)}
    sorts = {name: "factory" if name in factories else "value" for name in given}
    return [(known.get(name), sorts.get(name, "")) for name in names]


def defaults(cls: Any) -> dict[str, object]:
    """The default, or its factory, of each field that has one. For an enum, its values."""
    if _is_enum(cls):
        return {member._name_: member._value_ for member in cls}
    if issubclass(cls, tuple):
        values = getattr(cls.__new__, "__defaults__", None) or ()
        return dict(zip(cls._fields[::-1], values[::-1], strict=False))
    if issubclass(cls, _native.Instance) and cls.class_type.initial:
        return dict(cls.class_type.initial)
    given = {
        field.name: field.default_factory if _has_factory(field) else field.default
        for field in dataclass_fields(cls)
    }
    return {name: it for name, it in given.items() if it is not sys.modules["dataclasses"].MISSING}


def is_frozen(cls: Any) -> bool:
    return hasattr(cls, "__dataclass_params__") and cls.__dataclass_params__.frozen


def calls(cls: Any) -> object:
    return cls.class_type.calls


def ancestors(cls: Any) -> list[tuple[type, list[Member]]]:
    """The class and its bases, each with the members that its own body defines."""
    if not issubclass(cls, _native.Instance) or "class_type" not in vars(cls):
        return [(base, members(base)) for base in cls.__mro__]
    compiled = cls.class_type.members
    return [(base, compiled.get(base) or _later_values(base)) for base in cls.__mro__]


def members(cls: type) -> list[Member]:
    if cls in _ELABORATE_EXCEPTIONS:
        return [("__new__", "value", None, None)]
    if _is_from_library(cls) and not issubclass(cls, BaseException):
        return []
    hidden = {"__module__", "__doc__", "__dict__", "__weakref__", "__setattr__", "__delattr__"}
    if "_fields" in vars(cls) and issubclass(cls, tuple):
        hidden |= {"__new__", "__repr__", "_make", "_replace", "_asdict", "_fields"}
    if _is_enum(cls):
        hidden |= {"__new__", *(member._name_ for member in cls)}  # type: ignore[attr-defined]
        hidden |= {name for name in vars(cls) if name[0] == "_" != name[1:2] and name[-1] == "_"}
        hidden -= {"_missing_"}
    found = (_member(cls, name, it) for name, it in vars(cls).items() if name not in hidden)
    return [member for member in found if member]


def _member(cls: type, name: str, value: Any) -> Member | None:
    if is_generated(cls, name, value):
        return name, "generated", None, None
    is_built_in = isinstance(value, BuiltinFunctionType) or hasattr(value, "__objclass__")
    if name[:2] == "__" and is_built_in:
        return None
    if (name == "__hash__" and value is None) or getattr(value, "__module__", "") == "enum":
        return None if not isinstance(value, DynamicClassAttribute) else _property(name, value)
    if is_function(value):
        return name, "method", value, None
    if isinstance(value, (staticmethod, classmethod)) and is_function(value.__func__):
        return name, "static" if isinstance(value, staticmethod) else "class", value.__func__, None
    if isinstance(value, (property, DynamicClassAttribute)):
        return _property(name, value)
    return None if cls.__module__ == "builtins" else (name, "value", None, None)


def _property(name: str, value: Any) -> Member:
    if not is_function(value.fget):
        return name, "value", None, None
    return name, "property", value.fget, value.fset if is_function(value.fset) else None


def _later_values(cls: type) -> list[Member]:
    """What has been assigned to a jitclass since it was made."""
    added = vars(cls)["class_type"].added if "_model_" in vars(cls) else ()
    return [(name, "value", None, None) for name in added]


def is_function(value: object) -> bool:
    return isinstance(value, (FunctionType, _native.Dispatcher))


def is_generated(cls: type, name: str, value: object) -> bool:
    """Whether `@dataclass` wrote the method, with every field taking part in the usual way."""
    code = getattr(getattr(value, "__wrapped__", value), "__code__", None)
    if name not in _DATACLASS_METHODS or "__create_fn__" not in getattr(code, "co_qualname", ""):
        return False
    every = dataclass_fields(cls)
    if name == "__init__":
        parameters = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]  # type: ignore[union-attr]
        return list(parameters) == [field.name for field in every]
    if name == "__repr__":
        return all(field.repr for field in every)
    return all(field.compare and field.hash is not False for field in every)


def dataclass_fields(cls: type) -> tuple[Any, ...]:
    return sys.modules["dataclasses"].fields(cls) if hasattr(cls, "__dataclass_fields__") else ()


def _has_factory(field: Any) -> bool:
    return field.default_factory is not sys.modules["dataclasses"].MISSING


def _is_enum(cls: type) -> bool:
    return "enum" in sys.modules and issubclass(cls, sys.modules["enum"].Enum)


def _is_from_library(cls: type) -> bool:
    """Whether it comes with Python, NumPy or Keelback. A program's own module may share a name."""
    package = str(cls.__module__).partition(".")[0]
    if package in ("numpy", "keelback") or not cls.__flags__ & _DEFINED_AT_RUN_TIME:
        return True
    path = getattr(sys.modules.get(package), "__file__", None) or sys.base_prefix
    is_standard = package in sys.stdlib_module_names and path.startswith(sys.base_prefix)
    # `namedtuple` and `make_dataclass` may name their own module as that of what they make.
    return is_standard and hasattr(sys.modules.get(cls.__module__), cls.__name__)
