"""Between `str`, `bytes` and ints: codecs, the `bytes` constructor, hexadecimal and translation."""

from .. import intrinsics as op
from ..intrinsics import Value, constant_bytes, implements, is_number, literally, reject, routine
from ..numbers.conversions import index
from ..python.buffers import is_buffer, to_bytes
from .characters import is_space
from .searching import has_code
from .sequence import put_code
from .units import (
    alike,
    attempt,
    code_at,
    is_bytes,
    new_text,
    operand,
    part,
    recast,
    shift,
    size,
    text,
)

_CODECS = (
    ("utf-8", ("utf8", "UTF-8", "UTF8", "utf_8")),
    ("ascii", ("ASCII", "us-ascii")),
    ("latin-1", ("latin1", "latin_1", "Latin-1", "iso-8859-1", "ISO-8859-1")),
)
_HANDLERS = (
    "strict", "ignore", "replace", "backslashreplace", "xmlcharrefreplace", "surrogateescape",
    "surrogatepass",
)  # fmt: skip


@implements("builtins.str.encode")
def encode(s: Value, encoding: Value = "utf-8", errors: Value = "strict") -> Value:
    return _recoded(text(s), b"", _codec(encoding), errors)


@implements("builtins.bytes.decode")
def decode(s: Value, encoding: Value = "utf-8", errors: Value = "strict") -> Value:
    return _recoded(text(s), "", _codec(encoding), errors)


def _codec(name: Value) -> str:
    for codec, aliases in _CODECS:
        if literally(name) == codec or name in aliases:
            return codec
    reject(f"the encoding {name} is not supported", "use 'utf-8', 'ascii' or 'latin-1'")


def _recoded(s: Value, like: Value, codec: str, errors: Value) -> Value:
    if literally(errors) not in _HANDLERS or (is_bytes(s) and errors == "xmlcharrefreplace"):
        reject(f"the error handler {errors} is not supported here")
    if shift(s) == 0 and (codec == "latin-1" or s.isascii()):
        return recast(s, like)
    given = (*operand(s), is_bytes(s), *constant_bytes(codec), *constant_bytes(errors))
    result, failed = attempt(like, "recode", op.mul(size(s), 2), *given)
    if failed:
        start, end = (
            routine("recoding_fault", False, *given),
            routine("recoding_fault", True, *given),
        )
        error = UnicodeDecodeError if is_bytes(s) else UnicodeEncodeError
        raise error(codec, s, start, end, recast(result, ""))
    return result


@implements("builtins.bytes")
def new_bytes(source: Value = b"", encoding: Value = None, errors: Value = "strict") -> Value:
    if isinstance(source, str) != (encoding is not None):
        reject("`bytes` takes an encoding for a string, and for nothing else")
    if isinstance(source, (str, bytes)):
        return source if is_bytes(source) else encode(source, encoding, errors)
    if is_number(source):
        if index(source) < 0:
            raise ValueError("negative count")
        return b"\0" * index(source)
    if is_buffer(source):
        return to_bytes(source)
    items = source if isinstance(source, (tuple, list, range)) else list(source)
    result, place = new_text(b"", len(items), 0), op.variable(0)
    for item in items:
        if not 0 <= index(item) < 256:
            raise ValueError("bytes must be in range(0, 256)")
        put_code(result, place, index(item))
        place = op.add_exact(place, 1)
    return result


@implements("builtins.bytes.hex")
def to_hex(s: Value, sep: Value = None, bytes_per_sep: Value = 1) -> Value:
    digits = new_text("", 2 * len(s), 0)
    for k, byte in enumerate(text(s)):
        put_code(digits, 2 * k, b"0123456789abcdef"[byte >> 4])
        put_code(digits, 2 * k + 1, b"0123456789abcdef"[byte & 15])
    if sep is None:
        return digits
    if len(sep) != 1 or ord(sep) >= 128:
        raise ValueError("sep must be one ASCII character")
    if bytes_per_sep == 0:
        return digits
    step = 2 * abs(index(bytes_per_sep))
    first = -(-len(digits) % step) if bytes_per_sep > 0 else 0
    return chr(ord(sep)).join(_runs(digits, first, step))


def _runs(s: Value, first: int, step: int) -> Value:
    for start in range(first, len(s), step):
        yield s[max(start, 0) : start + step]


@implements("builtins.bytes.fromhex")
def from_hex(string: Value, /) -> Value:
    s = alike("", string)
    result, count, place = new_text(b"", len(s) // 2, 0), 0, 0
    while place < len(s):
        if is_space(result, code_at(s, place)):
            place += 1
        else:
            high, low = _hex_digit(s, place), _hex_digit(s, place + 1)
            put_code(result, count, 16 * high + low)
            count, place = count + 1, place + 2
    return part(result, 0, count)


def _hex_digit(s: Value, place: int) -> Value:
    code = code_at(s, place) if place < len(s) else 0
    if ord("0") <= code <= ord("9"):
        return code - ord("0")
    if not ord("a") <= code | 32 <= ord("f"):
        raise ValueError(f"non-hexadecimal number found in fromhex() arg at position {place}")
    return (code | 32) - ord("a") + 10


@implements("builtins.bytes.maketrans")
def byte_table(before: Value, after: Value, /) -> Value:
    if len(alike(b"", before)) != len(alike(b"", after)):
        raise ValueError("maketrans arguments must have same length")
    table = bytes(range(256))
    for old, new in zip(before, after):
        put_code(table, old, new)
    return table


@implements("builtins.bytes.translate")
def translate_bytes(s: Value, table: Value, /, delete: Value = b"") -> Value:
    if table is not None and len(alike(s, table)) != 256:
        raise ValueError("translation table must be 256 characters long")
    result, count, dropped = new_text(s, len(s), 0), 0, alike(s, delete)
    for byte in s:
        if not has_code(dropped, byte):
            put_code(result, count, byte if table is None else table[byte])
            count += 1
    return part(result, 0, count)


@implements("builtins.str.maketrans")
def character_table(
    x: Value, y: Value = None, z: Value = None, /, *, _types: Value = None
) -> Value:
    if y is not None and len(alike("", x)) != len(alike("", y)):
        raise ValueError("the first two maketrans arguments must have equal length")
    return dict(_table_entries(x, y, z), _types=_types)


def _table_entries(x: Value, y: Value, z: Value) -> Value:
    if y is None:
        for key, value in x.items():
            if isinstance(key, str) and len(key) != 1:
                raise ValueError("string keys in translate table must be of length 1")
            yield ord(key) if isinstance(key, str) else key, value
        return
    for old, new in zip(text(x), text(y)):
        yield ord(old), ord(new)
    if z is not None:
        for old in text(z):
            yield ord(old), None


@implements("builtins.str.translate")
def translate(s: Value, table: Value, /) -> Value:
    result = ""
    for c in text(s):
        if isinstance(table, dict):
            result += _translated(table[ord(c)]) if ord(c) in table else c
        else:
            result += _translated(table[ord(c)]) if ord(c) < len(table) else c
    return result


def _translated(value: Value) -> Value:
    return "" if value is None else value if isinstance(value, str) else chr(value)
