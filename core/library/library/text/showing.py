"""`str`, `repr`, `ascii` and `print`. A class plugs in with `__repr__`, and perhaps `__str__`."""

from .. import intrinsics as op
from ..intrinsics import (
    Number,
    Value,
    implements,
    is_constant,
    is_python,
    kind,
    record,
    reject,
    routine,
)
from ..numbers import wide
from ..numbers.conversions import index
from ..numbers.kinds import FLOAT
from ..numbers.machine import cast
from .concatenation import joined
from .encoding import decode
from .units import operand, produce, size, text

_CLASSES = (
    "NoneType", "bytes", "dict", "frozenset", "list", "numpy.ndarray", "set", "str", "tuple",
)  # fmt: skip


@implements("builtins.print")
def print_values(*values: Value, sep: Value = " ", end: Value = "\n", flush: Value = False) -> None:
    separator, ending = _given("sep", sep, " "), _given("end", end, "\n")
    if any(isinstance(value, Spread) for value in values):
        pieces = (separator.join(_each_text(values)),)
    else:
        pieces = separated(tuple(str(value) for value in values), separator)
    _emit("write", *operand(joined(*pieces, ending)))
    if flush:
        _emit("flush")


def _given(name: str, value: Value, default: str) -> Value:
    if value is None:
        return default
    if not isinstance(value, str):
        reject(f"`{name}` must be None or a string, not {value}")
    return value


@implements("hooks.spread")
def spread(items: Value) -> Value:
    return Spread(list(map(str, items)))


@record("keelback.Spread")
class Spread:
    texts: Value


def _each_text(values: Value) -> Value:
    for value in values:
        if isinstance(value, Spread):
            yield from value.texts
        else:
            yield text(str(value))


def _emit(name: str, *arguments: Value) -> None:
    if not routine(name, *arguments):
        op.stop()


def separated(pieces: Value, separator: Value) -> Value:
    return tuple(part for piece in pieces for part in (separator, piece))[1:]


@implements("builtins.str")
def new_str(object: Value = "", encoding: Value = None, errors: Value = None) -> Value:
    if encoding is None and errors is None:
        return object.__str__() if has_method(object, "__str__") else repr(object)
    if not isinstance(object, bytes):
        reject(f"only bytes can be decoded, not {object}")
    return decode(object, encoding or "utf-8", errors or "strict")


def has_method(x: Value, name: str) -> bool:
    """A class has its instances' methods as attributes, but they do not apply to it."""
    return op.class_name(x) not in ("builtins.type", "builtins.function") and hasattr(x, name)


@implements("builtins.repr")
def represent(x: Value, /) -> Value:
    name = op.class_name(x)
    if x is None or x is ... or x is NotImplemented:
        return "None" if x is None else "Ellipsis" if x is ... else "NotImplemented"
    if name == "builtins.type" or (name == "builtins.function" and f"{x}" in _CLASSES):
        return f"<class '{op.name_of_class(x)}'>"
    if not has_method(x, "__repr__"):
        reject(f"{x} cannot be printed or made a string in compiled code")
    return x.__repr__()


@implements("builtins.ascii")
def represent_in_ascii(x: Value, /) -> Value:
    return repr(x).encode("ascii", "backslashreplace").decode("latin-1")


@implements("builtins.str.__str__")
def itself(s: Value) -> Value:
    return s


@implements("builtins.str.__repr__", "builtins.bytes.__repr__")
def quoted(s: Value) -> Value:
    is_bytes = isinstance(s, bytes)
    body = produce("", "quoted_text", op.add_exact(size(text(s)), 16), *operand(s), is_bytes)
    return joined("b", body) if is_bytes else body


@implements("number.__str__")
def digits(x: Number, is_alone: bool = True) -> Value:
    if is_constant(x):
        return f"{x}"
    if kind(x) == "b":
        return "True" if x else "False"
    if kind(x) == "f":
        return produce("", "float_text", 24, cast(x, FLOAT), _byte(op.itemsize(x)))
    if kind(x) == "c":
        real, imag = cast(x.real, FLOAT), cast(x.imag, FLOAT)
        return produce("", "complex_text", 56, real, imag, _byte(op.itemsize(x.real)), is_alone)
    return produce("", "integer_text", 24, *wide.of(x))


def _byte(n: int) -> Number:
    return op.convert(n, op.number_type("u", 1))


@implements("number.__repr__")
def number_repr(x: Number) -> Value:
    if is_python(x):
        return digits(x)
    if kind(x) == "b":
        return "np.True_" if x else "np.False_"
    return joined("np.", op.own_class_name(x), "(", digits(x, False), ")")


@implements("builtins.bin")
def binary(x: Value, /) -> Value:
    return format(_whole(x), "#b")


@implements("builtins.oct")
def octal(x: Value, /) -> Value:
    return format(_whole(x), "#o")


@implements("builtins.hex")
def hexadecimal(x: Value, /) -> Value:
    return format(_whole(x), "#x")


def _whole(x: Value) -> Number:
    return x if op.is_number(x) and kind(x) in ("i", "u") else index(x)


@implements("numpy.dtype.__str__")
def dtype_name(dtype: Value) -> str:
    return f"{dtype}"


@implements("numpy.dtype.__repr__")
def dtype_repr(dtype: Value) -> str:
    return f"dtype('{dtype}')"
