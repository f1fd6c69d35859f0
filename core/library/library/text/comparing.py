"""Equality, order and hashes of texts."""

from .. import intrinsics as op
from ..intrinsics import Pointer, Type, Value, implements, is_constant, outlined, routine, unlikely
from ..numbers.kinds import INT, UINT32, UINT64
from .units import BYTE, code_at, is_bytes, is_like, length, operand, produce, shift, size, text

# Odd, with about half of their bits set.
_FIRST_KEY = 0x9FB21C651E98DF25
_SECOND_KEY = 0xD6E8FEB86659FD93


@implements("builtins.str.__eq__", "builtins.bytes.__eq__")
def equal(a: Value, b: Value) -> Value:
    if not is_like(a, b):
        return NotImplemented
    if is_constant(b) and len(b) < 2:
        s = text(a)
        return op.equal(length(s), len(b)) and (len(b) == 0 or op.equal(code_at(s, 0), ord(b)))
    if is_constant(a) and len(a) < 2:
        return equal(b, a)
    return is_equal(text(a), text(b))


def is_equal(a: Value, b: Value) -> bool:
    if op.not_equal(length(a), length(b)):
        return False
    if op.equal(length(a), 1):
        return op.equal(code_at(a, 0), code_at(b, 0))
    return bool(_same_units(a, b))


@outlined
def _same_units(a: Value, b: Value) -> Value:
    if not is_bytes(a) and op.not_equal(shift(a), shift(b)):
        return op.equal(routine("compare_texts", *operand(a), *operand(b)), 0)
    count, at = size(a), op.variable(0)
    while op.less(16, op.sub_exact(count, at)):
        if op.not_equal(_word(a._data, at, UINT64), _word(b._data, at, UINT64)):
            return False
        at = op.add_exact(at, 8)
    ours, theirs = _tail(a._data, at, count), _tail(b._data, at, count)
    return op.bit_and(op.equal(ours[0], theirs[0]), op.equal(ours[1], theirs[1]))


@implements("builtins.str.__lt__", "builtins.bytes.__lt__")
def less(a: Value, b: Value) -> Value:
    return op.less(_order(text(a), text(b)), 0) if is_like(a, b) else NotImplemented


@implements("builtins.str.__le__", "builtins.bytes.__le__")
def less_equal(a: Value, b: Value) -> Value:
    return op.less_equal(_order(text(a), text(b)), 0) if is_like(a, b) else NotImplemented


def _order(a: Value, b: Value) -> Value:
    """Negative, zero or positive. The first characters usually decide."""
    if op.less(0, op.minimum(length(a), length(b))):
        difference = op.sub_exact(code_at(a, 0), code_at(b, 0))
        if op.not_equal(difference, 0):
            return difference
    return routine("compare_texts", *operand(a), *operand(b))


@implements("builtins.str.__hash__", "builtins.bytes.__hash__")
def hashed(s: Value) -> Value:
    code = digest(s)
    return op.select(op.equal(code, -1), -2, code)


@implements("builtins.str.__digest__", "builtins.bytes.__digest__")
def digest(s: Value) -> Value:
    s = text(s)
    if not is_bytes(s):
        if unlikely(op.not_equal(shift(s), 0)):
            s = produce(s, "narrowed_text", size(s), *operand(s))
    return _digest_bytes(s._data, size(s))


@outlined
def _digest_bytes(data: Pointer, count: int) -> Value:
    state, at = op.convert(count, UINT64), op.variable(0)
    while op.less(16, op.sub_exact(count, at)):
        state = _mixed(state, _word(data, at, UINT64), _word(data, op.add_exact(at, 8), UINT64))
        at = op.add_exact(at, 16)
    return op.convert(_mixed(op.mul(state, _FIRST_KEY), *_tail(data, at, count)), INT)


def _mixed(state: Value, first: Value, second: Value) -> Value:
    x, y = op.bit_xor(first, _FIRST_KEY), op.bit_xor(op.bit_xor(second, state), _SECOND_KEY)
    return op.bit_xor(op.mul(x, y), op.mul_high(x, y))


def _tail(data: Pointer, start: int, stop: int) -> tuple[Value, Value]:
    """Two words that hold all of up to 16 bytes, read with overlaps rather than past the end."""
    count = op.sub_exact(stop, start)
    if op.less_equal(8, count):
        return _word(data, start, UINT64), _word(data, op.sub_exact(stop, 8), UINT64)
    if op.less_equal(4, count):
        return _word(data, start, UINT32), _word(data, op.sub_exact(stop, 4), UINT32)
    if op.equal(count, 0):
        return op.convert(0, UINT64), op.convert(0, UINT64)
    middle = _word(data, op.add_exact(start, op.shift_right(count, 1)), BYTE)
    first = op.bit_or(_word(data, start, BYTE), op.shift_left(middle, 8))
    return first, _word(data, op.sub_exact(stop, 1), BYTE)


def _word(data: Pointer, at: int, unit: Type) -> Value:
    return op.convert(op.read(op.offset(data, at, unit)), UINT64)
