"""Classes of characters, and case. ASCII is handled inline, and the rest by routines."""

from .. import intrinsics as op
from ..intrinsics import Value, implements, outlined, routine, unlikely
from .units import BYTE, code_at, is_bytes, length, new_text, operand, produce, shift, size, text


def is_space(s: Value, code: int) -> bool:
    if op.less_equal(code, 32):
        spaces = 0x100003E00 if is_bytes(s) else 0x1F0003E00
        return op.not_equal(op.bit_and(op.shift_right(op.variable(spaces), code), 1), 0)
    if not is_bytes(s):
        if unlikely(op.less_equal(0x85, code)):
            others = (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)
            return _within(code, 0x2000, 11) or _is_among(code, others)
    return False


@outlined
def _is_among(code: int, codes: Value) -> bool:
    return code in codes


def _within(code: int, first: int, count: int) -> bool:
    return op.below(op.sub(code, first), count)


def _is(name: str, s: Value, code: int) -> bool:
    """Whether the character is in the class that the routine `is_in_class` knows by this name."""
    if not is_bytes(s):
        if unlikely(op.less_equal(128, code)):
            return bool(routine("is_in_class", code, ord(name[0])))
    if name in ("decimal", "figure", "numeric"):
        return _within(code, ord("0"), 10)
    if name in ("lower", "upper"):
        return _within(code, ord("a" if name == "lower" else "A"), 26)
    if name in ("printable", "title"):
        return name == "printable" and _within(code, 32, 95)
    if name in ("word start", "identifier") and op.equal(code, ord("_")):
        return True
    is_letter = _within(op.bit_or(code, 32), ord("a"), 26)
    return is_letter or (name == "identifier" and _within(code, ord("0"), 10))


def _all(s: Value, test: Value) -> bool:
    """False for an empty text."""
    for k in range(length(s)):
        if not test(s, code_at(s, k)):
            return False
    return op.less(0, length(s))


def _all_in(name: str, s: Value) -> bool:
    return _all(text(s), lambda s, code: _is(name, s, code))


@implements("builtins.str.isspace", "builtins.bytes.isspace")
def is_all_space(s: Value) -> bool:
    return _all(text(s), is_space)


@implements("builtins.str.isalpha", "builtins.bytes.isalpha")
def is_alphabetic(s: Value) -> bool:
    return _all_in("alphabetic", s)


@implements("builtins.str.isalnum", "builtins.bytes.isalnum")
def is_alphanumeric(s: Value) -> bool:
    return _all(text(s), lambda s, code: _is("alphabetic", s, code) or _is("numeric", s, code))


@implements("builtins.str.isdigit", "builtins.bytes.isdigit")
def is_digit(s: Value) -> bool:
    return _all_in("figure", s)


@implements("builtins.str.isdecimal")
def is_decimal(s: Value) -> bool:
    return _all_in("decimal", s)


@implements("builtins.str.isnumeric")
def is_numeric(s: Value) -> bool:
    return _all_in("numeric", s)


@implements("builtins.str.isprintable")
def is_printable(s: Value) -> bool:
    return len(s) == 0 or _all_in("printable", s)


@implements("builtins.str.isidentifier")
def is_identifier(s: Value) -> bool:
    return _all_in("word start", text(s)[:1]) and _all_in("identifier", s)


@implements("builtins.str.isascii", "builtins.bytes.isascii")
def is_ascii(s: Value) -> bool:
    return bool(routine("is_ascii", *operand(s)))


@implements("builtins.str.islower", "builtins.bytes.islower")
def is_lower(s: Value) -> bool:
    return _has_only_case("lower", "upper", text(s))


@implements("builtins.str.isupper", "builtins.bytes.isupper")
def is_upper(s: Value) -> bool:
    return _has_only_case("upper", "lower", text(s))


def _has_only_case(wanted: str, other: str, s: Value) -> bool:
    has_wanted = False
    for k in range(length(s)):
        code = code_at(s, k)
        if _is(other, s, code) or _is("title", s, code):
            return False
        has_wanted = has_wanted or _is(wanted, s, code)
    return has_wanted


@implements("builtins.str.istitle", "builtins.bytes.istitle")
def is_title(s: Value) -> bool:
    units, has_cased, follows_cased = text(s), False, False
    for k in range(length(units)):
        code = code_at(units, k)
        starts = _is("upper", units, code) or _is("title", units, code)
        is_cased = starts or _is("lower", units, code)
        if is_cased and starts == follows_cased:
            return False
        has_cased, follows_cased = has_cased or is_cased, is_cased
    return has_cased


@implements("builtins.str.lower", "builtins.bytes.lower")
def lower(s: Value) -> Value:
    return _in_one_case("lower", text(s))


@implements("builtins.str.upper", "builtins.bytes.upper")
def upper(s: Value) -> Value:
    return _in_one_case("upper", text(s))


@implements("builtins.str.casefold")
def casefold(s: Value) -> Value:
    return _in_one_case("casefold", text(s))


@outlined
def _in_one_case(method: str, s: Value) -> Value:
    if op.equal(op.variable(shift(s)), 0):
        result, seen = new_text(s, length(s), 0), op.convert(0, BYTE)
        for k in range(length(s)):
            byte = op.read(op.offset(s._data, k))
            changes = op.less(op.sub(byte, ord("a" if method == "upper" else "A")), 26)
            flip = op.shift_left(op.convert(changes, BYTE), 5)
            op.write(op.offset(result._data, k), op.bit_xor(byte, flip))
            seen = op.bit_or(seen, byte)
        if is_bytes(s) or op.less(seen, 128):
            return result
    return _with_case(method, s)


def _with_case(method: str, s: Value) -> Value:
    name = op.constant_bytes(method)
    return produce(s, "change_case", size(text(s)), *operand(s), *name, is_bytes(s))


@implements("builtins.str.title", "builtins.bytes.title")
def title(s: Value) -> Value:
    return _with_case("title", s)


@implements("builtins.str.capitalize", "builtins.bytes.capitalize")
def capitalize(s: Value) -> Value:
    return _with_case("capitalize", s)


@implements("builtins.str.swapcase", "builtins.bytes.swapcase")
def swapcase(s: Value) -> Value:
    return _with_case("swapcase", s)
