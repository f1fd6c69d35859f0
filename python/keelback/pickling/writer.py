"""Writes parcels. Cloudpickle does the work, but for functions and for what Keelback compiles."""

from __future__ import annotations

import importlib
import io
import operator
import pickle
import sys
from types import CellType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from keelback import pickling
from keelback.classes.jitclass import is_compiled
from keelback.dispatcher import Dispatcher
from keelback.pickling import classes, functions
from keelback.wrappers import Wrapper

_PROTOCOL = 5
# Their functions are methods of a hidden generator, which must not be copied.
_RANDOM_MODULES = ("random", "numpy.random")


def pack(root: Any, for_cloudpickle: bool) -> tuple[bytes, tuple[object, ...]]:
    """A parcel, and the classes that it leaves to the caller's pickler.

    Arguments and results go through that one, and must be of the same classes as the code uses.
    """
    writer = Writer(root, leaves_classes=True)
    parcel = writer.parcel()
    return parcel, tuple(
        it if for_cloudpickle or is_compiled(it) else _Named(it) for it in writer.left
    )


class _Named:
    """A class in `__main__`, with a copy for a process whose own `__main__` lacks it."""

    def __init__(self, cls: type) -> None:
        self._cls = cls

    def __reduce__(self) -> Any:
        cls = self._cls
        try:
            parcel = Writer(cls, leaves_classes=False).parcel()
        except pickle.PicklingError:
            return operator.getitem, ((cls,), 0)
        copy = pickling.restore, pickling.VERSION, pickling.token(cls), parcel, ()
        return pickling.named_or, (cls.__qualname__, *copy)


class Writer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, root: Any, leaves_classes: bool) -> None:
        self._file = io.BytesIO()
        super().__init__(self._file, _PROTOCOL)
        self._root, self._leaves_classes = root, leaves_classes
        self._namespaces: dict[int, dict[str, Any]] = {}
        self._declared: list[tuple[Dispatcher, object]] = []
        # The bodies of jitclasses, which are written before anything that leads back to them.
        self._methods: set[FunctionType] = set()
        self._decorated: dict[type, type] = {}
        self.left: dict[type, int] = {}

    def parcel(self) -> bytes:
        try:
            # The list fills up while the root is written.
            self.dump((self._root, self._declared))
        except (TypeError, pickle.PicklingError) as error:
            raise pickle.PicklingError(
                f"`{self._root.__qualname__}` cannot be imported, so it is pickled with all that "
                f"it uses, but: {error}"
            ) from error
        return self._file.getvalue()

    def persistent_id(self, thing: Any) -> int | None:
        if not isinstance(thing, type) or not self._leaves_classes or thing is self._root:
            return None
        # Jitclasses may refer to each other, so one's parcel holds the others.
        is_left = not is_compiled(self._root) if is_compiled(thing) else pickling.is_in_main(thing)
        return self.left.setdefault(thing, len(self.left)) if is_left else None

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, (Dispatcher, Wrapper)) and pickling.is_importable(thing):
            return thing.__qualname__
        if isinstance(thing, Wrapper):
            return thing._by_value()
        if isinstance(thing, Dispatcher):
            return self._dispatcher(thing)
        if is_compiled(thing) and not pickling.is_importable(thing):
            return self._jitclass(thing)
        if isinstance(thing, type) and thing in self._decorated:
            return classes.undecorated, (self._decorated[thing],)
        if isinstance(thing, CellType):
            return functions.new_cell, ()
        if isinstance(thing, ModuleType) and _is_installed(thing):
            return importlib.import_module, (thing.__name__,)
        for module in _RANDOM_MODULES if callable(thing) else ():
            if pickling.lookup(module, name := str(getattr(thing, "__name__", ""))) is thing:
                return getattr, (sys.modules[module], name)
        if isinstance(thing, FunctionType) and not pickling.is_importable(thing):
            return self._function(thing)
        return super().reducer_override(thing)

    def _dispatcher(self, dispatcher: Dispatcher) -> Any:
        if dispatcher._declared and all(it is not dispatcher for it, _ in self._declared):
            self._declared.append((dispatcher, dispatcher._declared))
        own = {name: it for name, it in vars(dispatcher).items() if name[0] != "_"}
        return functions.new_dispatcher, (dispatcher.py_func, own.pop("targetoptions")), own or None

    def _function(self, function: FunctionType) -> Any:
        namespace = self._namespaces.setdefault(id(function.__globals__), {})
        skeleton = functions.new_function, functions.skeleton(function, namespace)
        contents = None if function in self._methods else functions.contents(function)
        return *skeleton, contents, None, None, functions.fill

    def _jitclass(self, cls: Any) -> Any:
        plain = classes.undecorated(cls)
        with_body = not pickling.is_importable(plain) and not pickling.is_in_main(plain)
        if with_body:
            self._decorated[plain] = cls
            self._methods.update(classes.methods(cls).values())
        skeleton = classes.new_class, classes.skeleton(cls, with_body)
        return *skeleton, classes.contents(cls, with_body), None, None, classes.fill


def _is_installed(module: ModuleType) -> bool:
    name = module.__name__
    return sys.modules.get(name) is module and not pickling.goes_by_value(name)
