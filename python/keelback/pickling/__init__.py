"""Pickles of compiled functions and classes, which `docs/distributed.md` describes.

What another process cannot import travels as a *parcel*: a pickle of its own, written by
`writer.py`, inside the caller's. Stored pickles name the functions in this package that restore
things, so their paths and parameters must never change.
"""

from __future__ import annotations

import collections
import hashlib
import io
import os
import pickle
import sys
import weakref
from types import FrameType
from typing import Any

VERSION = 1
# Workers drop a function after each task, and would otherwise compile it for the next.
_MOST_KEPT = 64

_tokens: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_opened: weakref.WeakValueDictionary[object, Any] = weakref.WeakValueDictionary()
_recent: collections.deque[object] = collections.deque(maxlen=_MOST_KEPT)


def reduce(function: Any, caller: FrameType | None) -> Any:
    """For a dispatcher, a ufunc or a stencil."""
    if is_importable(function):
        return function.__qualname__
    from keelback.pickling import writer

    parcel = writer.pack(function, is_cloudpickle(caller))
    return restore, (VERSION, token(function), *parcel)


def restore(version: int, token: str, parcel: bytes, classes: tuple[type, ...]) -> Any:
    """What the parcel holds. Equal parcels of one original give one object, compiled once."""
    require_known(version)
    key = token, fingerprint(parcel, classes)
    found = _opened.get(key)
    if found is None:
        found = _opened.setdefault(key, unpack(parcel, classes))
        adopt_token(found, token)
    keep(found)
    return found


def named_or(name: str, *arguments: Any) -> Any:
    """The class of this name in `__main__`, which plain `pickle` would give, or else its copy."""
    found = lookup("__main__", name)
    return found if isinstance(found, type) else arguments[0](*arguments[1:])


def unpack(parcel: bytes, classes: tuple[type, ...]) -> Any:
    class Reader(pickle.Unpickler):
        def persistent_load(self, index: int) -> type:
            return classes[index]

    found, declared = Reader(io.BytesIO(parcel)).load()
    compiled = [(it, signatures) for it, signatures in declared if hasattr(it, "_declare")]
    # A callee's signatures convert its arguments, so all must be known before any is compiled.
    for dispatcher, signatures in compiled:
        dispatcher._restrict(signatures)
    for dispatcher, signatures in compiled:
        dispatcher._declare(signatures)
    return found


def require_known(version: int) -> None:
    if version != VERSION:
        raise pickle.UnpicklingError(
            f"this was pickled in format {version}, and this release of Keelback reads {VERSION}"
        )


def fingerprint(parcel: bytes, classes: tuple[type, ...]) -> object:
    return hashlib.sha256(parcel).digest(), classes


def token(original: object) -> str:
    """Tells apart originals that are alike, such as two closures, each with its own state."""
    return _tokens.setdefault(original, os.urandom(16).hex())


def adopt_token(copy: object, token: str) -> None:
    _tokens.setdefault(copy, token)


def keep(restored: object) -> None:
    if restored not in _recent:
        _recent.append(restored)


def is_importable(thing: Any) -> bool:
    module = str(thing.__module__)
    return not goes_by_value(module) and lookup(module, thing.__qualname__) is thing


def is_in_main(cls: type) -> bool:
    return cls.__module__ == "__main__" and lookup("__main__", cls.__qualname__) is cls


def goes_by_value(module: str) -> bool:
    cloudpickle = sys.modules.get("cloudpickle")
    registered = cloudpickle.list_registry_pickle_by_value() if cloudpickle else ()
    return any(f"{module}.".startswith(f"{name}.") for name in ("__main__", *registered))


def lookup(module: str, name: str) -> object:
    found = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found


def is_cloudpickle(caller: FrameType | None) -> bool:
    """Whether the caller is cloudpickle, or a copy of it such as joblib's. Picklers do not say."""
    return caller is not None and "cloudpickle" in caller.f_globals.get("__name__", "").split(".")
