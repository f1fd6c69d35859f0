"""`format`, f-strings, `str.format` and `%`. Templates, unlike specs, must be constants."""

from .. import intrinsics as op
from ..intrinsics import Array, Number, Value, implements, is_number, kind, reject
from ..numbers import wide
from ..numbers.conversions import integer
from ..numbers.kinds import COMPLEX, FLOAT, is_integer
from ..numbers.machine import cast
from .concatenation import joined
from .searching import as_part
from .showing import has_method
from .units import attempt, operand, recast, size, text


@implements("builtins.format")
def formatted(value: Value, format_spec: Value = "", /) -> Value:
    if not isinstance(format_spec, str):
        reject(f"a format spec must be a string, not {format_spec}")
    if has_method(value, "__format__"):
        return value.__format__(format_spec)
    return _without_spec(value, format_spec)


def _without_spec(value: Value, spec: Value) -> Value:
    if len(spec) > 0:
        raise TypeError(
            f"unsupported format string passed to {op.own_class_name(value)}.__format__"
        )
    return str(value)


@implements("builtins.str.__format__")
def format_text(s: Value, spec: Value) -> Value:
    return s if len(spec) == 0 else _apply(spec, False, s)


@implements("number.__format__")
def format_number(x: Number, spec: Value) -> Value:
    value = x if is_integer(x) else cast(x, FLOAT if kind(x) == "f" else COMPLEX)
    return str(value) if len(spec) == 0 else _apply(spec, False, value)


@implements("numpy.ndarray.__format__")
def format_array(a: Array, spec: Value) -> Value:
    return format(op.load(a, ()), spec) if op.rank(a) == 0 else _without_spec(a, spec)


def _apply(spec: Value, is_percent: bool, x: Value) -> Value:
    given = (*operand(spec), is_percent)
    if isinstance(x, str):
        result, failed = attempt("", "format_text", op.add(size(text(x)), 32), *given, *operand(x))
    elif kind(x) == "f":
        result, failed = attempt("", "format_float", 32, *given, x)
    elif kind(x) == "c":
        result, failed = attempt("", "format_complex", 64, *given, x.real, x.imag)
    else:
        result, failed = attempt("", "format_integer", 32, *given, *wide.of(x))
    if failed:
        if is_number(x) and is_integer(x) and result[:2] == "%c":
            raise OverflowError(result)
        raise ValueError(result)
    return result


@implements("hooks.format_field")
def format_field(value: Value, conversion: str, spec: Value) -> Value:
    return format(_converted(value, conversion), spec)


def _converted(value: Value, conversion: str) -> Value:
    if conversion == "":
        return value
    return str(value) if conversion == "s" else repr(value) if conversion == "r" else ascii(value)


@implements("hooks.format")
def format_message(message: Value) -> Value:
    return _filled(_parsed(op.fields_of(message)[0], False)[0], op.fields_of(message)[1:], None)


@implements("builtins.str.format")
def format_template(template: Value, /, *arguments: Value, **named: Value) -> Value:
    return _filled(_parsed(template, False)[0], arguments, named)


@implements("builtins.str.format_map")
def format_mapping(template: Value, mapping: Value, /) -> Value:
    return _filled(_parsed(template, False)[0], (), mapping)


def _parsed(template: Value, is_percent: bool) -> Value:
    if not op.is_constant(template):
        reject("a template must be a constant", "use an f-string, whose specs may vary")
    return op.parse_template(template, is_percent)


def _filled(pieces: Value, arguments: Value, named: Value) -> Value:
    return joined(*(_field(piece, arguments, named) for piece in pieces))


def _field(piece: Value, arguments: Value, named: Value) -> Value:
    if isinstance(piece, str):
        return piece
    key, path, conversion, spec = piece
    if not isinstance(key, str) and key >= len(arguments):
        raise IndexError(f"Replacement index {key} out of range for positional args tuple")
    value = named[key] if isinstance(key, str) else arguments[key]
    for is_attribute, step in path:
        value = getattr(value, step) if is_attribute else value[step]
    return format_field(value, conversion, _filled(spec, arguments, named))


@implements("builtins.str.__mod__", "builtins.bytes.__mod__")
def interpolate(template: Value, given: Value) -> Value:
    pieces, count = _parsed(template, True)
    arguments = given if isinstance(given, tuple) else (given,)
    is_mapping = hasattr(given, "__getitem__") and not isinstance(given, (tuple, str, bytes))
    if len(arguments) < count:
        raise TypeError("not enough arguments for format string")
    if len(arguments) > count and not is_mapping:
        raise TypeError("not all arguments converted during string formatting")
    in_bytes = isinstance(template, bytes)
    result = joined(*(_percent_field(piece, arguments, given, in_bytes) for piece in pieces))
    return recast(text(result), template) if in_bytes else result


def _percent_field(piece: Value, arguments: Value, mapping: Value, in_bytes: bool) -> Value:
    if isinstance(piece, str):
        return piece
    key, _, conversion, flags = piece
    if isinstance(key, str):
        value = mapping[key.encode("latin-1") if in_bytes else key]
    else:
        value = arguments[key]
    spec = joined(*(_percent_field(flag, arguments, mapping, False) for flag in flags))
    operand = _percent_operand(value, conversion, in_bytes)
    if len(flags) == 0 and (isinstance(operand, str) or conversion in "d*"):
        return str(operand)
    return _apply(joined(spec, conversion), True, operand)


def _percent_operand(value: Value, conversion: str, in_bytes: bool) -> Value:
    if conversion == "c":
        return _percent_character(value, in_bytes)
    if conversion == "b" and not in_bytes:
        raise ValueError("unsupported format character 'b'")
    if conversion in "sb" and in_bytes:
        if not isinstance(value, bytes):
            reject(f"%{conversion} in bytes needs bytes, not {value}")
        return recast(text(value), "")
    if conversion in "sra":
        return _converted(value, "a" if in_bytes else conversion)
    return _percent_number(conversion, value)


def _percent_number(conversion: str, value: Value) -> Number:
    if not is_number(value) and isinstance(value, (int, float)):
        return _percent_number(conversion, value._value_)  # type: ignore[union-attr]
    if not is_number(value) or kind(value) not in ("biu" if conversion in "oxX*" else "biuf"):
        raise TypeError(f"%{conversion} format: cannot take {op.own_class_name(value)}")
    if conversion in "eEfFgG":
        return cast(value, FLOAT)
    return value if kind(value) in "iu" else integer(value)


def _percent_character(value: Value, in_bytes: bool) -> Value:
    if is_number(value) and not 0 <= value < (0x100 if in_bytes else 0x110000):
        raise OverflowError("%c arg not in range")
    if not (is_integer(value) if is_number(value) else len(value) == 1):
        raise TypeError("%c requires an int or a single character")
    return chr(value if is_number(value) else ord(as_part(b"" if in_bytes else "", value)))
