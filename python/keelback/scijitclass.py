"""Jitclasses whose instances can be called, through a table of methods.

A *test* takes one type and says whether it will do. A *guard* takes the tuple of a call's argument
types. Any Python callable can be either.
"""

from __future__ import annotations

from keelback import _native, types
from keelback.classes import description, jitclass
from keelback.classes.predicates import Guard, Test
from keelback.errors import AmbiguousDispatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    import typing
    from collections.abc import Callable, Iterable

__all__ = [
    "AmbiguousDispatch", "Any", "Array", "ArrayOf", "Boolean", "Complex", "Float", "Instance",
    "Integer", "Opt", "Optional", "Scalar", "String", "Tuple", "all_scalar", "arity",
    "dispatch_table", "first_array", "is_array", "is_callable_jitclass", "is_scalar",
    "resolved_method", "scijitclass", "sig",
]  # fmt: skip


def scijitclass(
    spec: typing.Any = None,
    dispatch: Iterable[typing.Any] | None = None,
    strict: bool = True,
    **options: typing.Any,
) -> typing.Any:
    """A `jitclass` whose instances run, when called, the method that accepts the arguments.

    Each entry of `dispatch` is a method's name, or a pair of that and a guard. Without it, `ev`
    takes an array first and `ev_one` takes scalars. Under `strict`, only one method may accept.
    """
    if isinstance(dispatch, str):
        raise TypeError("`dispatch` is a list of entries, not one name")
    entries = None if dispatch is None else [_entry(entry) for entry in dispatch]

    def decorate(cls: typing.Any) -> typing.Any:
        for name, _ in entries or ():
            if not description.is_function(next(iter(_definitions(cls, name)), None)):
                raise AttributeError(f"{cls.__name__} has no method {name!r} to make callable")
        if any(map(description.is_function, _definitions(cls, "__call__"))):
            raise TypeError(f"`{cls.__name__}` has its own `__call__`, so make it a `jitclass`")
        return jitclass.decorator(
            cls, None if cls is spec else spec, options, (entries, bool(strict))
        )

    return decorate(spec) if isinstance(spec, type) else decorate


def _definitions(cls: type, name: str) -> list[object]:
    return [vars(base)[name] for base in getattr(cls, "__mro__", ()) if name in vars(base)]


def _entry(entry: typing.Any) -> tuple[str, object]:
    match entry:
        case str(name) | (str(name), None):
            return name, None
        case (str(name), Test() as test):
            raise TypeError(f"the guard of `{name}` is a test of one type; write `sig({test})`")
        case (str(name), guard) if callable(guard):
            return name, guard
    raise TypeError(f"an entry of `dispatch` is a name, or a name and a guard, not {entry!r}")


def sig(*tests: Callable[[typing.Any], object]) -> Guard:
    """The guard with one test for each argument."""
    return Guard("sig", *map(_test, tests))


def Opt(test: Callable[[typing.Any], object]) -> Test:
    """In `sig`, the test of an argument that may be left out."""
    return Test("Opt", _test(test))


def _test(test: object) -> object:
    if isinstance(test, (Guard, types.Type)) or not callable(test):
        raise TypeError(f"expected a test such as `Scalar`, not {test!r}")
    return test


def arity(n: int) -> Guard:
    """The guard that accepts exactly `n` arguments, of any types."""
    if not isinstance(n, int) or n < 0:
        raise ValueError(f"an arity is a count of arguments, not {n!r}")
    return Guard("arity", n)


def ArrayOf(ndim: int | None = None, dtype: typing.Any = None) -> Test:
    """The test for an array, with this many axes and this number type if they are given."""
    if dtype is not None and not isinstance(dtype, types.Type):
        dtype = types.from_dtype(dtype)
    # Making the type checks both.
    types.Array(dtype or types.float64, ndim or 0, "A")
    if not isinstance(dtype, (types.Number, types.Boolean, type(None))):
        raise TypeError(f"`ArrayOf` takes a number type, not {dtype}")
    return Test("ArrayOf", ndim, dtype)


def Instance(cls: typing.Any) -> Test:
    """The test for an instance of exactly this jitclass."""
    return Test("Instance", _required_class(cls))


Any = Test("Any")
Scalar = Test("Scalar")
Integer = Test("Integer")
Float = Test("Float")
Complex = Test("Complex")
Boolean = Test("Boolean")
Array = ArrayOf()
String = Test("String")
Tuple = Test("Tuple")
Optional = Test("Optional")

is_scalar = sig(Scalar)
is_array = sig(Array)
all_scalar = Guard("all_scalar")
first_array = Guard("first_array")


def resolved_method(obj: object, *values: object) -> str | None:
    """The name of the method that calling `obj` with these values would run, or `None`."""
    cls = _required_class(obj)
    return cls._model_.resolve(cls, values)  # type: ignore[no-any-return]


def dispatch_table(obj: object) -> list[tuple[str, bool]]:
    """Each method in the table of a class, an instance or its type, and whether it has a guard."""
    return _native.Model.table(_required_class(obj))


def is_callable_jitclass(obj: object) -> bool:
    """Whether it is a class, an instance or an instance's type whose table has any method."""
    return _class_of(obj) is not None and bool(dispatch_table(obj))


def _class_of(obj: object) -> typing.Any:
    if isinstance(obj, types.ClassInstanceType):
        return obj.instance_class
    cls = obj if isinstance(obj, type) else type(obj)
    return cls if "_model_" in vars(cls) else None


def _required_class(obj: object) -> typing.Any:
    if (cls := _class_of(obj)) is None:
        raise TypeError(f"expected a jitclass, an instance of one or its type, not {obj!r}")
    return cls
