"""Mutable structures, shared by reference, whose fields' types are those of their first values.

Each type of structure is a jitclass with no methods, which derives from the user's proxy.
"""

from __future__ import annotations

import keyword

from keelback import _native, types
from keelback.classes.jitclass import ClassType, Instance, metaclass_for, new_model
from keelback.decorators import call_natively
from keelback.errors import TypingError
from keelback.extending import overload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

__all__ = [
    "StructRefProxy",
    "define_boxing",
    "define_constructor",
    "define_proxy",
    "new",
    "register",
]

_PICKLE_VERSION = 1

_classes: dict[types.StructRef, type] = {}
_proxies: dict[type, type] = {}


class StructRefProxy:
    """The base of the classes that Python sees structures as."""

    def __new__(cls, *values: Any) -> Any:
        return call_natively(cls, *values)

    def __init__(self, *values: object, **named: object) -> None:
        """`__new__` has done everything."""

    __setattr__ = object.__setattr__

    def __reduce__(self: Any) -> Any:
        import contextlib

        ty, values = self._numba_type_, {}
        for index in range(len(ty.field_dict)):
            # A property may hide the field's own descriptor.
            with contextlib.suppress(AttributeError):
                values[index] = _native.Field(index).__get__(self, None)
        return _restore, (_PICKLE_VERSION, type(ty), [*ty.field_dict.items()]), (values, vars(self))

    def __setstate__(self, state: tuple[dict[int, object], dict[str, object]]) -> None:
        for index, value in state[0].items():
            _native.Field(index).__set__(self, value)
        vars(self).update(state[1])


def _restore(version: int, struct_typeclass: Any, fields: list[tuple[str, types.Type]]) -> Any:
    if version != _PICKLE_VERSION:
        raise ValueError(
            f"this structure was pickled in format {version}, and only {_PICKLE_VERSION} is known"
        )
    return new(struct_typeclass(fields))


def register(struct_type: Any) -> Any:
    """Decorates a subclass of `types.StructRef`."""
    is_subclass = isinstance(struct_type, type) and issubclass(struct_type, types.StructRef)
    if not is_subclass or struct_type is types.StructRef:
        raise ValueError(f"expected a subclass of types.StructRef, not {struct_type!r}")
    return struct_type


def define_proxy(py_class: type, struct_typeclass: Any, fields: Iterable[str]) -> None:
    """Both `define_constructor` and `define_boxing`."""
    define_constructor(py_class, struct_typeclass, fields)
    define_boxing(struct_typeclass, py_class)


def define_boxing(struct_type: Any, obj_class: type) -> None:
    """Makes structures of this class of types reach Python as instances of `obj_class`."""
    if not (isinstance(obj_class, type) and issubclass(obj_class, StructRefProxy)):
        raise TypeError(f"expected a subclass of StructRefProxy, not {obj_class!r}")
    _proxies[register(struct_type)] = obj_class


def define_constructor(py_class: type, struct_typeclass: Any, fields: Iterable[str]) -> None:
    """Makes a call of `py_class` with a value for each field give a new structure."""
    register(struct_typeclass)
    names = list(fields)
    for name in names:
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise ValueError(f"{name!r} cannot be the name of a field")
    listed = ", ".join(names)
    stores = "".join(f"        _made_.{name} = {name}\n" for name in names)
    source = (
        f"def typing({listed}):\n"
        f"    _class_ = _class_for_({listed})\n"
        f"    def construct({listed}):\n"
        f"        _made_ = _class_()\n{stores}"
        f"        return _made_\n"
        f"    return construct\n"
    )

    def class_for(*given: types.Type) -> type:
        return class_of(struct_typeclass(zip(names, map(types.unliteral, given), strict=True)))

    namespace: dict[str, Any] = {"_class_for_": class_for}
    exec(compile(source, f"<constructor of {py_class.__name__}>", "exec"), namespace)
    overload(py_class)(namespace["typing"])


def new(struct_type: types.StructRef) -> Any:
    """A structure of this type, none of whose fields is set."""
    return struct_type.instance_class._blank()


@overload(new)
def _new(struct_type: Any) -> Any:
    wanted = getattr(struct_type, "instance_type", None)
    if not isinstance(wanted, types.StructRef):
        raise TypingError(f"expected a StructRef type, not {struct_type}")
    cls = wanted.instance_class
    return lambda struct_type: cls()


def class_of(struct_type: types.StructRef) -> type:
    """The jitclass behind a type."""
    if struct_type not in _classes:
        _classes.setdefault(struct_type, _build(struct_type))
    return _classes[struct_type]


def _build(struct_type: types.StructRef) -> type:
    known = (_proxies[base] for base in type(struct_type).__mro__ if base in _proxies)
    proxy = next(known, StructRefProxy)
    name = (type(struct_type) if proxy is StructRefProxy else proxy).__name__
    class_type = ClassType(type(name, (), {}), struct_type.field_dict, {}, None)
    class_type.instance_type = struct_type  # type: ignore[assignment]
    fields = enumerate(class_type.declared)
    namespace = {
        "__module__": proxy.__module__,
        "__slots__": (),
        "class_type": class_type,
        "_model_": new_model({}, None),
        "_numba_type_": struct_type,
        # A property of the proxy's comes before the field, for Python.
        **{field: _native.Field(index) for index, field in fields if not hasattr(proxy, field)},
    }
    return metaclass_for(type(proxy))(name, (proxy, Instance), namespace)  # type: ignore[no-any-return]
