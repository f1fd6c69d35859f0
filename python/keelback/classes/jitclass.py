"""`jitclass`.

The decorator makes a subclass of the class that it is given, whose instances are blocks that
compiled code shares. It has a descriptor for each field, and a dispatcher for each method.
"""

from __future__ import annotations

import copyreg
import functools
import sys
from types import FunctionType

from keelback import _native, config, options, signatures, types
from keelback.classes import description
from keelback.decorators import njit
from keelback.errors import TypingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_PICKLE_VERSION = 1
_UNSUPPORTED = ("__new__", "__del__", "__getattribute__", "__setattr__", "__delattr__")
_LABELS = ("__doc__", "__module__", "__name__", "__qualname__", "__abstractmethods__")
# Only the interpreter calls these, with objects that compiled code does not have.
_INTERPRETED = (
    "__class_getitem__", "__init_subclass__", "__reduce__", "__reduce_ex__", "__getstate__",
    "__setstate__", "__copy__", "__deepcopy__", "__replace__", "__array__", "__getattr__",
    "__annotate_func__", "__setattr__", "__delattr__",
)  # fmt: skip


def jitclass(cls_or_spec: Any = None, spec: Any = None, **given: Any) -> Any:
    """Compiles a class, whose instances then work in Python and in compiled code alike.

    Its fields are those of `spec`, a dict or a list of pairs of a name and a type, and its
    annotated attributes. The options are those of `njit`, for all of its methods.
    """
    return decorator(cls_or_spec, spec, given, None)


def decorator(cls_or_spec: Any, spec: Any, given: dict[str, Any], calls: Any) -> Any:
    options.complete(given)
    if isinstance(cls_or_spec, type):
        return build(cls_or_spec, spec, given, calls)
    spec = spec if cls_or_spec is None else cls_or_spec
    return lambda cls: build(cls, spec, given, calls)


class ClassType:
    """What is known of a jitclass."""

    instance_type: types.ClassInstanceType

    def __init__(self, cls: type, spec: Any, given: dict[str, Any], calls: Any) -> None:
        from keelback.classes import annotations

        base = next((vars(it)["class_type"] for it in cls.__mro__ if "_model_" in vars(it)), None)
        self.class_name = cls.__name__
        self.options = given
        self.calls = calls or (base.calls if base and "__call__" not in vars(cls) else None)
        # Each field's type or annotation, and the class that declares it.
        self.declared: dict[str, tuple[Any, type]] = dict(base.declared) if base else {}
        self.defaults: dict[str, object] = dict(base.defaults) if base else {}
        self.members: dict[type, list[Any]] = dict(base.members) if base else {}
        self.added: list[str] = []
        self._inherited = base
        own = [it for it in cls.__mro__ if not base or it not in base.instance_class.__mro__]
        for ancestor in reversed(own):
            self.declared |= {
                name: (it, ancestor) for name, it in annotations.own(ancestor).items()
            }
        self.declared |= {name: (ty, cls) for name, ty in _checked(spec, cls).items()}
        for ancestor in reversed(own):
            self.members[ancestor] = [
                self._compiled(ancestor, member, given) for member in description.members(ancestor)
            ]
        self.compiles_init = "__init__" in self.jit_methods
        # What is in the fields before `__init__` runs. A dataclass's sets them all.
        self.initial = {} if "__init__" in self.visible("generated") else self.defaults

    def _compiled(self, owner: type, member: Any, given: dict[str, Any]) -> Any:
        name, sort, *functions = member
        if name in self.declared and sort != "value":
            raise TypeError(f"`{name}` of `{self.class_name}` is both a field and a {sort}")
        if name in self.declared:
            self.defaults[name] = vars(owner)[name]
        if name in _INTERPRETED:
            return member
        compile = njit(**given)
        return (
            name,
            sort,
            *(compile(it) if isinstance(it, FunctionType) else it for it in functions),
        )

    @property
    def instance_class(self) -> Any:
        return self.instance_type.instance_class

    @functools.cached_property
    def struct(self) -> dict[str, types.Type]:
        """The type of each field. An annotation may name a class that is defined later."""
        from keelback.classes import annotations

        inherited = self._inherited.struct if self._inherited else {}
        found = {}
        for name, (annotation, owner) in self.declared.items():
            if name in inherited and self._inherited.declared[name] == (annotation, owner):  # type: ignore[union-attr]
                found[name] = inherited[name]
                continue
            names = annotations.names_in(owner) | {self.class_name: self.instance_class}
            try:
                found[name] = annotations.declared(annotation, names)
            except TypeError as error:
                raise TypeError(f"the field `{name}` of `{self.class_name}`: {error}") from None
        return found

    def visible(self, *sorts: str) -> dict[str, Any]:
        """The members of these sorts that no subclass hides."""
        found = {it[0]: it for members in self.members.values() for it in members}
        return {name: it for name, it in found.items() if it[1] in sorts}

    @property
    def jit_methods(self) -> dict[str, Any]:
        return {name: it[2] for name, it in self.visible("method").items()}

    @property
    def jit_static_methods(self) -> dict[str, Any]:
        return {name: it[2] for name, it in self.visible("static").items()}

    @property
    def jit_props(self) -> dict[str, Any]:
        both = self.visible("property").items()
        return {name: {"get": get} | ({"set": set} if set else {}) for name, (*_, get, set) in both}


class JitClass(type):
    """The class of jitclasses."""

    class_type: ClassType

    def __new__(mcls, name: str, bases: Any, body: dict[str, Any], /, **keywords: Any) -> Any:
        match body.get("__orig_bases__"):
            case (stand_in,) if "_carried_" in getattr(stand_in, "__dict__", ()):
                return stand_in._carried_
        copyreg.pickle(mcls, _reduce_class)
        return super().__new__(mcls, name, bases, body, **keywords)

    @property
    def __bases__(cls) -> Any:  # type: ignore[override]
        from keelback import pickling

        if pickling.is_cloudpickle(sys._getframe().f_back) and is_compiled(cls):
            from keelback.pickling import classes

            return (classes.StandIn(cls),)
        return super().__bases__

    def __call__(cls: Any, /, *arguments: Any, **keywords: Any) -> Any:
        class_type = cls.class_type
        if class_type.instance_type.instance_class is not cls:
            raise TypeError(f"`{cls.__name__}` derives from a jitclass, so it must be one too")
        instance = cls._blank()
        for name, value in class_type.initial.items():
            object.__setattr__(instance, name, value)
        if class_type.compiles_init:
            instance._initialize(arguments, keywords)
        else:
            instance.__init__(*arguments, **keywords)
        return instance

    def __setattr__(cls, name: str, value: object) -> None:
        is_variable = cls._is_variable(name, value)
        super().__setattr__(name, value)
        if is_variable and name not in cls.class_type.added:
            cls.class_type.added.append(name)

    def __delattr__(cls, name: str) -> None:
        is_variable = cls._is_variable(name, None)
        super().__delattr__(name)
        if is_variable:
            cls.class_type.added.remove(name)

    def _is_variable(cls, name: str, value: object) -> bool:
        """Instances are laid out by what the methods do, so it is an error to change those."""
        if "_numba_type_" not in vars(cls) or name in _LABELS:
            return False
        is_taken = name in vars(cls) and name not in cls.class_type.added
        if is_taken or name[:2] == "__" or hasattr(type(value), "__get__"):
            raise TypeError(f"`{name}` of the jitclass `{cls.__name__}` cannot be changed")
        return True


def is_compiled(cls: object) -> bool:
    return isinstance(cls, JitClass) and "_model_" in vars(cls)


def _reduce_class(cls: JitClass) -> Any:
    from keelback.pickling import classes

    return classes.reduce(cls)


class Instance(_native.Instance):
    """The base of jitclasses."""

    __slots__ = ()
    class_type: ClassType

    def __init__(self, /, *arguments: object, **keywords: object) -> None:
        if arguments or keywords:
            raise TypeError(f"{type(self).__name__}() takes no arguments")

    def __setattr__(self, name: str, value: object) -> None:
        if not isinstance(getattr(type(self), name, None), (_native.Field, property)):
            raise AttributeError(f"`{type(self).__name__}` has no field `{name}`")
        object.__setattr__(self, name, value)

    def __reduce__(self) -> Any:
        return _restore, (_PICKLE_VERSION, type(self)), self.__getstate__()

    def __getstate__(self) -> object:
        missing = object()
        values = ((name, getattr(self, name, missing)) for name in self.class_type.declared)
        return {name: value for name, value in values if value is not missing}

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in state.items():
            Instance.__setattr__(self, name, value)
        self._require_complete()


def _restore(version: int, cls: type[Instance]) -> Instance:
    if version != _PICKLE_VERSION:
        raise ValueError(
            f"this instance was pickled in format {version}, and only {_PICKLE_VERSION} is known"
        )
    if "_model_" not in vars(cls):
        raise TypeError(f"`{cls.__name__}` was pickled as a jitclass, and is no longer one")
    return cls._blank()


def build(cls: Any, spec: Any, given: dict[str, Any], calls: Any) -> Any:
    if not isinstance(cls, type):
        raise TypeError(f"only a class can be a jitclass, not {cls!r}")
    if config.DISABLE_JIT and calls is None:
        return cls
    cls = _without_slots(cls)
    _require_plain(cls)
    class_type = ClassType(cls, spec, given, calls)
    methods = class_type.jit_methods
    namespace = {
        "__module__": cls.__module__,
        "__qualname__": cls.__qualname__,
        "__doc__": cls.__doc__,
        "__slots__": (),
        "class_type": class_type,
        "_model_": new_model(given, methods.get("__call__")),
        **{name: _native.Field(index) for index, name in enumerate(class_type.declared)},
        **_descriptors(class_type),
    }
    # Defining `__eq__` would otherwise hide a hash that is inherited.
    namespace.setdefault("__hash__", cls.__hash__)
    metaclass = metaclass_for(cls.__class__)
    compiled = metaclass(cls.__name__, (cls, Instance), namespace)
    class_type.instance_type = types.ClassInstanceType(class_type, compiled)
    type.__setattr__(compiled, "_numba_type_", class_type.instance_type)
    if class_type.calls and "__call__" not in methods and _native.Model.table(compiled):
        type.__setattr__(compiled, "__call__", _native.Instance._call)
    # A wrong annotation is best reported here, unless it names what is still to be defined.
    try:
        _ = class_type.struct
    except NameError:
        pass
    return compiled


def new_model(given: dict[str, Any], call: Any) -> _native.Model:
    return _native.Model(njit(**given)(_context), call)


def _context() -> None:
    """Stands for a class's options when the compiler is asked about it."""


@functools.cache
def metaclass_for(own: type) -> Any:
    if issubclass(own, JitClass):
        return own
    return JitClass if own is type else type(own.__name__, (JitClass, own), {})


def _checked(spec: Any, cls: type) -> dict[str, types.Type]:
    try:
        pairs = dict(spec or ())
    except (TypeError, ValueError):
        raise TypeError(
            f"the spec of `{cls.__name__}` must be a dict, or a list of (name, type) pairs"
        ) from None
    for name, ty in pairs.items():
        if not isinstance(name, str):
            raise TypeError(f"a field's name must be a string, not {name!r}")
        try:
            pairs[name] = signatures.as_type(ty)
        except TypeError as error:
            raise TypeError(f"the field `{name}` of `{cls.__name__}`: {error}") from None
    prefix = f"_{cls.__name__.lstrip('_')}"
    is_private = {name: name[:2] == "__" != name[-2:] for name in pairs}
    return {prefix * is_private[name] + name: ty for name, ty in pairs.items()}


def _without_slots(cls: type) -> type:
    """The fields take the place of slots, with which the class could not have a native base."""
    if not vars(cls).get("__slots__"):
        return cls
    dropped = {"__slots__", *vars(cls)["__slots__"]}
    body = {name: value for name, value in vars(cls).items() if name not in dropped}
    return type(cls)(cls.__name__, cls.__bases__, {**body, "__qualname__": cls.__qualname__})


def _require_plain(cls: type) -> None:
    if "_model_" in vars(cls):
        raise TypeError(f"`{cls.__name__}` is already a jitclass")
    compiled = [base for base in cls.__mro__ if "_model_" in vars(base)]
    if not all(issubclass(compiled[0], base) for base in compiled):
        raise TypeError(f"`{cls.__name__}` can derive from only one jitclass")
    for base in cls.__mro__[:-1]:
        if base.__module__ == "builtins" or issubclass(base, (tuple, BaseException)):
            raise TypeError(f"a jitclass cannot derive from `{base.__name__}`")
        if base not in Instance.__mro__ and not description.is_frozen(base):
            for name in filter(vars(base).__contains__, _UNSUPPORTED):
                raise TypeError(f"the jitclass `{cls.__name__}` cannot define `{name}`")


def _descriptors(class_type: ClassType) -> dict[str, Any]:
    wrap: dict[str, Callable[..., Any]] = {
        "method": lambda function, _: function,
        "static": lambda function, _: staticmethod(function),
        "class": lambda function, _: classmethod(function),
        "property": property,
    }
    members = class_type.visible(*wrap).items()
    found = {name: wrap[it[1]](*it[2:]) for name, it in members if name not in _INTERPRETED}
    adapters = {"__eq__": _comparing, "__ne__": _comparing, "__exit__": _exiting}
    return found | {name: adapt(found[name]) for name, adapt in adapters.items() if name in found}


def _comparing(method: Any) -> Any:
    """Python compares objects with anything, even what compiled code cannot take."""

    @functools.wraps(method.py_func)
    def compare(self: object, other: object) -> Any:
        try:
            return method(self, other)
        except TypingError:
            if _has_type(other):
                raise
        return method.py_func(self, other)

    return compare


def _has_type(value: object) -> bool:
    try:
        return bool(_native.typeof(value) is not None)
    except TypingError:
        return False


def _exiting(method: Any) -> Any:
    """Compiled code cannot take the interpreter's exceptions and tracebacks."""

    @functools.wraps(method.py_func)
    def leave(self: object, *details: object) -> Any:
        return (method.py_func if any(details) else method)(self, *details)

    return leave
