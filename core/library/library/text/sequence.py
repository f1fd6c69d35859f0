"""Texts as sequences: length, indexing, slicing and iteration, `ord` and `chr`."""

from .. import intrinsics as op
from ..intrinsics import Value, implements, make_text, outlined, reject
from ..numbers.conversions import index
from ..numbers.kinds import UINT16, UINT32
from .units import BYTE, code_at, is_bytes, length, new_text, part, shift, text

_ASCII = (
    b"\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f"
    b"\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f"
    b" !\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`"
    b"abcdefghijklmnopqrstuvwxyz{|}~\x7f"
)


@implements("builtins.str.__len__", "builtins.bytes.__len__")
def length_of(s: Value) -> Value:
    return length(text(s))


@implements("builtins.str.__bounds__", "builtins.bytes.__bounds__")
def bounds(s: Value) -> tuple[int, int]:
    return 0, len(s)


@implements("builtins.str.__item__", "builtins.bytes.__item__")
def item_at(s: Value, k: int) -> Value:
    return code_at(text(s), k) if is_bytes(s) else part(text(s), k, 1)


@implements("builtins.str.__getitem__", "builtins.bytes.__getitem__")
def get(s: Value, key: Value) -> Value:
    if isinstance(key, slice):
        return _sliced(text(s), key)
    k = op.variable(index(key))
    place = op.select(op.less(k, 0), op.add(k, len(s)), k)
    if not op.below(place, len(s)):
        raise IndexError("index out of range" if is_bytes(s) else "string index out of range")
    return item_at(s, place)


def _sliced(s: Value, key: Value) -> Value:
    start, stop, step = key.indices(length(s))
    if step == 1:
        return part(s, start, op.maximum(op.sub_exact(op.variable(stop), start), 0))
    return _strided(s, *op.variable((start, len(range(start, stop, step)), step)))


@outlined
def _strided(s: Value, start: int, count: int, step: int) -> Value:
    result = new_text(s, count, shift(s))
    for k in range(count):
        put_code(result, k, code_at(s, op.add(start, op.mul(k, step))))
    return result


def put_code(s: Value, k: int, code: int) -> None:
    """Writes a unit of a new text."""
    if is_bytes(s) or op.equal(shift(s), 0):
        op.write(op.offset(s._data, k), op.convert(code, BYTE))
    elif op.equal(shift(s), 1):
        op.write(op.offset(s._data, op.shift_left(k, 1), UINT16), op.convert(code, UINT16))
    else:
        op.write(op.offset(s._data, op.shift_left(k, 2), UINT32), op.convert(code, UINT32))


@implements("builtins.ord")
def code_of(c: Value, /) -> Value:
    if not isinstance(c, (str, bytes)):
        reject(f"ord() expected a string of length 1, not {c}")
    if len(c) != 1:
        raise TypeError(f"ord() expected a character, but string of length {len(c)} found")
    return code_at(text(c), 0)


@implements("builtins.chr")
def character(i: Value, /) -> Value:
    code = op.variable(index(i))
    if op.below(code, 128):
        return make_text("", op.offset(op.constant_bytes(_ASCII)[0], code), 1, 0)
    return _new_character(code)


@outlined
def _new_character(code: int) -> Value:
    if not op.below(code, 0x110000):
        raise ValueError("chr() arg not in range(0x110000)")
    result = new_text("", 1, (code > 0xFF) + (code > 0xFFFF))
    put_code(result, 0, code)
    return result
