"""Texts made of other texts.

The result of `+` has room behind it, and behind that a marker word that says how much of the room
is still free. A text whose own room equals the marker is the longest in its block, so more can be
written after it without changing any other. That makes `s += piece` take constant time on average.
"""

from .. import intrinsics as op
from ..intrinsics import Value, implements, is_constant, is_number, make_text, outlined, routine
from ..numbers.conversions import index
from ..numbers.kinds import UINT64
from .units import (
    alike,
    copy_into,
    empty,
    is_like,
    length,
    new_bytes,
    new_text,
    shift,
    size,
    text,
)

# Shorter texts are copied, which is quicker than claiming room.
_SHORTEST_GROWN = 64


@implements("builtins.str.__add__", "builtins.bytes.__add__")
def add(a: Value, b: Value) -> Value:
    return _appended(text(a), text(b)) if is_like(a, b) else NotImplemented


@outlined
def _appended(a: Value, b: Value) -> Value:
    count, unit_shift = (
        op.add_exact(length(a), length(b)),
        op.maximum(op.bit_and(a._form, 3), shift(b)),
    )
    used, room = op.shift_left(count, unit_shift), op.shift_right(a._form, 2)
    left = op.sub_exact(room, op.sub_exact(used, size(a)))
    if op.less(0, left) and op.equal(unit_shift, shift(a)):
        marker = op.offset(a._data, op.add_exact(size(a), room), UINT64)
        if routine("claim_room", marker, 1, op.convert(room, UINT64), op.convert(left, UINT64)):
            result = make_text(a, a._data, count, op.bit_or(op.shift_left(left, 2), unit_shift))
            copy_into(result, length(a), b)
            return result
    if op.less(used, _SHORTEST_GROWN):
        data, left = new_bytes(used), op.variable(0)
    else:
        # Only a text that has run out of room has shown that it keeps growing.
        spare = op.select(op.bit_and(op.less(0, room), op.less_equal(left, 0)), used, 0)
        end = op.bit_and(op.add_exact(op.add_exact(used, spare), 8), -8)
        data, left = new_bytes(op.add_exact(end, 8)), op.sub_exact(end, used)
        op.write(op.offset(data, end, UINT64), op.convert(left, UINT64))
    result = make_text(a, data, count, op.bit_or(op.shift_left(left, 2), unit_shift))
    copy_into(result, op.variable(0), a)
    copy_into(result, length(a), b)
    return result


@implements("hooks.concatenate")
def joined(*pieces: Value) -> Value:
    """Strings as one. Neighbouring constants merge at compile time."""
    merged: Value = ()
    constant: Value = ""
    for piece in pieces:
        if is_constant(piece):
            constant += piece
        else:
            merged, constant = (*merged, constant, piece) if constant else (*merged, piece), ""
    if len(merged) == 0:
        return constant
    merged = (*merged, constant) if constant else merged
    return merged[0] if len(merged) == 1 else concatenated(tuple(text(x) for x in merged))


def concatenated(pieces: Value) -> Value:
    """A tuple of run-time texts of one class as one."""
    count, unit_shift = op.variable(0), op.variable(0)
    for piece in pieces:
        count, unit_shift = op.add(count, length(piece)), op.maximum(unit_shift, shift(piece))
    result, place = new_text(pieces[0], count, unit_shift), op.variable(0)
    for piece in pieces:
        copy_into(result, place, piece)
        place = op.add_exact(place, length(piece))
    return result


@implements("builtins.str.join", "builtins.bytes.join")
def join(separator: Value, items: Value, /) -> Value:
    if not isinstance(items, (tuple, list)):
        result, is_first = empty(separator), True
        for item in items:
            if not is_first and len(separator) > 0:
                result += separator
            result, is_first = result + alike(separator, item), False
        return result
    gap = text(separator)
    count, unit_shift = op.variable(0), op.variable(shift(gap))
    for item in items:
        piece = alike(gap, item)
        count += length(piece) + length(gap)
        unit_shift = op.maximum(unit_shift, shift(piece))
    count = op.maximum(op.sub_exact(count, length(gap)), 0)
    result, place = new_text(gap, count, unit_shift), op.variable(0)
    for item in items:
        copy_into(result, place, text(item))
        place = op.add_exact(place, len(item))
        if len(separator) > 0 and op.less(place, count):
            copy_into(result, place, gap)
            place = op.add_exact(place, length(gap))
    return result


@implements(
    "builtins.str.__mul__",
    "builtins.str.__rmul__",
    "builtins.bytes.__mul__",
    "builtins.bytes.__rmul__",
)
def multiply(s: Value, times: Value) -> Value:
    return repeated(text(s), index(op.variable(times))) if is_number(times) else NotImplemented


@outlined
def repeated(s: Value, times: int) -> Value:
    times = op.maximum(times, 0)
    if op.mul_overflows(length(s), times):
        raise OverflowError("repeated string is too long")
    result = new_text(s, op.mul_exact(length(s), times), shift(s))
    filled = op.minimum(size(s), size(result))
    op.move(result._data, s._data, filled)
    while op.less(filled, size(result)):
        step = op.minimum(filled, op.sub_exact(size(result), filled))
        op.move(op.offset(result._data, filled), result._data, step)
        filled = op.add_exact(filled, step)
    return result
