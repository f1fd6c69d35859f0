"""`print`. A class that the library adds is printed by its method `__write__(as_repr)`."""

from ..intrinsics import (
    Number,
    Value,
    class_name,
    constant_bytes,
    implements,
    is_constant,
    is_number,
    is_python,
    itemsize,
    kind,
    outlined,
    reject,
    routine,
    stop,
)
from ..numbers import wide
from ..numbers.kinds import FLOAT
from ..numbers.machine import cast
from ..text.units import operand


@implements("builtins.print")
def print_values(*values: Value, sep: Value = " ", end: Value = "\n", flush: Value = False) -> None:
    _write_all(values, " " if sep is None else sep, False)
    write("\n" if end is None else end, False)
    if flush:
        _emit("flush")


def _write_all(values: Value, separator: Value, as_repr: bool) -> None:
    for value in values[:1]:
        write(value, as_repr)
    for value in values[1:]:
        write(separator, False)
        write(value, as_repr)


def write(value: Value, as_repr: bool) -> None:
    name = class_name(value)
    if is_number(value):
        _write_number(value, as_repr)
    elif name == "builtins.str" and is_constant(value):
        _emit("write_quoted" if as_repr else "write", *constant_bytes(value))
    elif name == "builtins.str":
        _emit("write_text", *operand(value), as_repr)
    elif name == "builtins.tuple":
        _write_call("", value, ",)" if len(value) == 1 else ")")
    elif name == "builtins.slice":
        _write_call("slice", (value.start, value.stop, value.step), ")")
    elif name == "builtins.range":
        _write_call("range", (value.start, value.stop), "")
        if value.step != 1:
            write(", ", False)
            write(value.step, False)
        write(")", False)
    elif hasattr(value, "__write__"):
        value.__write__(as_repr)
    else:
        write(_constant_text(value, as_repr), False)


def _write_call(name: str, arguments: Value, end: str) -> None:
    write(name + "(", False)
    _write_all(arguments, ", ", True)
    write(end, False)


def _constant_text(value: Value, as_repr: bool) -> str:
    name = class_name(value)
    if value is None:
        return "None"
    if value is ...:
        return "Ellipsis"
    if name == "numpy.dtype":
        return f"dtype('{value}')" if as_repr else f"{value}"
    if name == "builtins.type" and kind(value) != "O":
        return f"<class '{class_name(cast(0, value))[9 if is_python(value) else 0 :]}'>"
    if name == "builtins.function" and f"{value}" in ("numpy.ndarray", "tuple", "str", "NoneType"):
        return f"<class '{value}'>"
    reject(f"{value} cannot be printed in compiled code")


def _write_number(x: Number, as_repr: bool) -> None:
    if is_constant(x):
        write(f"{x}", False)
    elif is_python(x) or not as_repr:
        _write_digits(x, True)
    else:
        write("np." if kind(x) == "b" else f"np.{class_name(x)[6:]}(", False)
        _write_digits(x, False)
        write("_" if kind(x) == "b" else ")", False)


@outlined
def _write_digits(x: Number, is_alone: bool) -> None:
    if kind(x) == "b":
        if x:
            write("True", False)
        else:
            write("False", False)
    elif kind(x) == "f":
        _emit("write_float", cast(x, FLOAT), itemsize(x))
    elif kind(x) == "c":
        real, imag = cast(x.real, FLOAT), cast(x.imag, FLOAT)
        _emit("write_complex", real, imag, itemsize(x.real), is_alone)
    else:
        _emit("write_integer", *wide.of(x))


def _emit(name: str, *arguments: Value) -> None:
    if not routine(name, *arguments):
        stop()
