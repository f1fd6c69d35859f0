"""Jitclasses by value. Each is made once in a process, so that all its instances have one type."""

from __future__ import annotations

import pickle
import weakref
from typing import Any

from keelback import pickling, types
from keelback.classes import description, jitclass
from keelback.pickling import functions

# Python makes these again, and the fields' types take the place of the annotations.
_DROPPED = (
    "__dict__", "__weakref__", "_abc_impl", "__annotations__", "__annotate_func__",
    "__annotations_cache__",
)  # fmt: skip

_by_token: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
# For each class that is a copy, the fingerprint of the parcel that it last took its globals from.
_copies: weakref.WeakKeyDictionary[type, object] = weakref.WeakKeyDictionary()


def reduce(cls: Any) -> Any:
    """For plain `pickle`, which prefers a class of the same name where it arrives."""
    if not jitclass.is_compiled(cls) or pickling.is_importable(cls):
        return cls.__qualname__
    if not pickling.is_in_main(cls):
        return restore, _packed(cls, for_cloudpickle=False)
    try:
        return pickling.named_or, (cls.__qualname__, restore, *_packed(cls, for_cloudpickle=False))
    except pickle.PicklingError:
        return cls.__qualname__


class StandIn:
    """The only base that cloudpickle sees of a jitclass, which it cannot be told how to pickle.

    It leaves out what a class inherits, which here is everything, and has the metaclass build the
    class from its bases. So this carries the class, and the metaclass hands that over.
    """

    def __init__(self, cls: Any) -> None:
        vars(self).update(vars(cls), _carried_=cls)

    def __reduce__(self) -> Any:
        return _arrive, _packed(vars(self)["_carried_"], for_cloudpickle=True)

    def __mro_entries__(self, bases: object) -> tuple[()]:
        return ()


def _arrive(*packed: Any) -> StandIn:
    return StandIn(restore(*packed))


def _packed(cls: Any, for_cloudpickle: bool) -> tuple[Any, ...]:
    from keelback.pickling import writer

    return pickling.VERSION, pickling.token(cls), *writer.pack(cls, for_cloudpickle)


def restore(version: int, token: str, parcel: bytes, classes: tuple[type, ...]) -> Any:
    pickling.require_known(version)
    cls, fingerprint = _by_token.get(token), pickling.fingerprint(parcel, classes)
    if cls is None or _copies.get(cls, fingerprint) != fingerprint:
        cls = pickling.unpack(parcel, classes)
        _copies[cls] = fingerprint
    pickling.keep(cls)
    return cls


def skeleton(cls: Any, with_body: bool) -> tuple[Any, ...]:
    """The arguments of `new_class`. Nothing in them leads back to the class."""
    token, known, plain = pickling.token(cls), cls.class_type, undecorated(cls)
    _by_token[token] = cls
    if with_body:
        body = {name: it for name, it in vars(plain).items() if name not in _DROPPED}
        body["__qualname__"] = plain.__qualname__
        plain = type(plain), plain.__name__, plain.__bases__, body
    return token, plain, list(known.declared), known.options, known.calls


def new_class(token: str, plain: Any, fields: list[str], options: Any, calls: Any) -> Any:
    if (known := _by_token.get(token)) is not None:
        return known
    if isinstance(plain, tuple):
        metaclass, *definition = plain
        plain = metaclass(*definition)
    # A field's type may be the class's own, so `fill` gives the types.
    cls = jitclass.build(plain, dict.fromkeys(fields, types.none), options, calls)
    _copies[cls] = None
    pickling.adopt_token(cls, token)
    return _by_token.setdefault(token, cls)


def contents(cls: Any, with_body: bool) -> dict[str, Any]:
    own = methods(cls) if with_body else {}
    added = [name for name in cls.class_type.added if name in vars(cls) and name not in _DROPPED]
    return {
        "struct": cls.class_type.struct,
        "methods": {key: functions.contents(function) for key, function in own.items()},
        "added": {name: vars(cls)[name] for name in added},
    }


def fill(cls: Any, contents: dict[str, Any]) -> None:
    """Brings a copy up to date. The original stays as it is."""
    if cls not in _copies:
        return
    vars(cls.class_type)["struct"], own = contents["struct"], methods(cls)
    for key, filling in contents["methods"].items():
        functions.fill(own[key], filling)
    for name, value in contents["added"].items():
        setattr(cls, name, value)


def undecorated(cls: Any) -> Any:
    return cls.__mro__[1]


def methods(cls: Any) -> dict[tuple[str, int], Any]:
    """The functions in the class's own body that travel with it."""
    return {
        (name, place): function
        for name, _, *members in description.members(undecorated(cls))
        for place, member in enumerate(members)
        if (function := getattr(member, "py_func", member)) and not pickling.is_importable(function)
    }
