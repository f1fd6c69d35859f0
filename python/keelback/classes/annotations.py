"""The types that annotations declare."""

from __future__ import annotations

import enum
import inspect
import sys
import typing
from types import NoneType, UnionType
from typing import Any

from keelback import types

_PLAIN: dict[object, types.Type] = {
    bool: types.boolean,
    int: types.int64,
    float: types.float64,
    complex: types.complex128,
    str: types.unicode_type,
    bytes: types.bytes_type,
    None: types.none,
    NoneType: types.none,
}
_DEEPEST = 32


def own(cls: type) -> dict[str, Any]:
    """The annotations of instances' attributes in the class's own body, perhaps still as text."""
    if sys.version_info >= (3, 14):
        import annotationlib

        found = annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
    else:
        found = inspect.get_annotations(cls)
    return {name: it for name, it in found.items() if not _is_marker(it)}


def _is_marker(annotation: object) -> bool:
    return any(word in str(annotation) for word in ("ClassVar", "InitVar", "KW_ONLY"))


def hints(cls: type) -> dict[str, types.Type]:
    """The types of those of a dataclass's fields whose annotations give one."""
    found = {}
    for base in reversed(cls.__mro__):
        for name, annotation in own(base).items():
            try:
                found[name] = declared(annotation, names_in(base))
            except (TypeError, NameError, AttributeError):
                found.pop(name, None)
    return found


def names_in(cls: type) -> dict[str, Any]:
    return dict(getattr(sys.modules.get(cls.__module__), "__dict__", {}))


def declared(annotation: Any, names: dict[str, Any], depth: int = 0) -> types.Type:
    """`names` are those that an annotation which is text may use."""

    def inner(part: object) -> types.Type:
        return declared(part, names, depth + 1)

    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if depth > _DEEPEST:
        raise TypeError(f"an annotation may be nested {_DEEPEST} deep")
    if isinstance(annotation, types.Type):
        return annotation
    if isinstance(annotation, (str, typing.ForwardRef)):
        text = annotation if isinstance(annotation, str) else annotation.__forward_arg__
        return inner(eval(text, names))
    if origin is typing.Annotated:
        return inner(next((it for it in parts[1:] if isinstance(it, types.Type)), parts[0]))
    if origin in (typing.Union, UnionType):
        some = [inner(part) for part in parts if part is not NoneType]
        whole = some[0] if len(some) == 1 else types.UnionType(some)
        return types.Optional(whole) if NoneType in parts else whole
    container = {"list": types.ListType, "dict": types.DictType, "set": types.Set}.get(
        getattr(origin, "__name__", "").lower()
    )
    if container and parts:
        return container(*map(inner, parts))  # type: ignore[no-any-return]
    if origin is tuple and ... not in parts:
        return types.Tuple(map(inner, parts))
    if annotation is None or (isinstance(annotation, type) and origin is None):
        return _of_class(annotation, depth)
    raise _unknown(annotation)


def _of_class(cls: Any, depth: int) -> types.Type:
    if cls in _PLAIN:
        return _PLAIN[cls]
    if "class_type" in vars(cls):
        return cls.class_type.instance_type  # type: ignore[no-any-return]
    if issubclass(cls, enum.Enum):
        return types.enum_member(cls)
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        fields = next((found for base in cls.__mro__ if (found := own(base))), {}).values()
        return types.NamedTuple([declared(it, names_in(cls), depth + 1) for it in fields], cls)
    if "numpy" in sys.modules and issubclass(cls, sys.modules["numpy"].generic):
        return types.from_dtype(cls)
    raise _unknown(cls)


def _unknown(annotation: object) -> TypeError:
    return TypeError(
        f"the annotation {annotation!r} does not give a type; "
        "write one such as `keelback.float64[:]` there, or in the spec"
    )
