"""Splitting, stripping and padding. The pieces share the units of their source."""

from .. import intrinsics as op
from ..intrinsics import Value, implements, outlined
from ..numbers.conversions import index
from .characters import is_space
from .concatenation import concatenated, repeated
from .searching import find_in, find_last_in, has_code, separator
from .units import (
    alike,
    between,
    code_at,
    is_bytes,
    length,
    operand,
    part,
    produce,
    recast,
    size,
    text,
)

# This many characters are compared inline before a separator is left to the routine.
_NEARBY = 24


@implements("builtins.str.split", "builtins.bytes.split")
def split(s: Value, sep: Value = None, maxsplit: Value = -1, *, _types: Value = None) -> Value:
    most = op.variable(index(maxsplit))
    pieces = _words(text(s), most) if sep is None else _fields(text(s), separator(s, sep), most)
    return list(pieces, _types=_types)  # type: ignore[call-overload]


@implements("builtins.str.rsplit", "builtins.bytes.rsplit")
def split_from_end(
    s: Value, sep: Value = None, maxsplit: Value = -1, *, _types: Value = None
) -> Value:
    most = op.variable(index(maxsplit))
    if sep is None:
        pieces = _last_words(text(s), most)
    else:
        pieces = _last_fields(text(s), separator(s, sep), most)
    result = list(pieces, _types=_types)  # type: ignore[call-overload]
    result.reverse()
    return result


def _words(s: Value, most: int) -> Value:
    start = _skip(s, 0, lambda code: is_space(s, code))
    while op.less(start, length(s)):
        stop = length(s)
        if op.not_equal(most, 0):
            stop = _skip(s, start, lambda code: not is_space(s, code))
        yield between(s, start, stop)
        start, most = _skip(s, stop, lambda code: is_space(s, code)), op.sub(most, 1)


def _last_words(s: Value, most: int) -> Value:
    stop = _skip_back(s, length(s), lambda code: is_space(s, code))
    while op.less(0, stop):
        start = 0
        if op.not_equal(most, 0):
            start = _skip_back(s, stop, lambda code: not is_space(s, code))
        yield between(s, start, stop)
        stop, most = _skip_back(s, start, lambda code: is_space(s, code)), op.sub(most, 1)


def _fields(s: Value, sep: Value, most: int) -> Value:
    while True:
        place = _next_separator(s, sep) if op.not_equal(most, 0) else -1
        yield part(s, 0, op.select(op.less(place, 0), length(s), place))
        if op.less(place, 0):
            return
        s, most = between(s, op.add_exact(place, length(sep)), length(s)), op.sub(most, 1)


def _next_separator(s: Value, sep: Value) -> Value:
    if op.equal(length(sep), 1):
        for k in range(op.minimum(length(s), _NEARBY)):
            if op.equal(code_at(s, k), code_at(sep, 0)):
                return k
    return find_in(s, sep)


def _last_fields(s: Value, sep: Value, most: int) -> Value:
    while True:
        place = find_last_in(s, sep) if op.not_equal(most, 0) else -1
        yield between(s, op.select(op.less(place, 0), 0, op.add(place, length(sep))), length(s))
        if op.less(place, 0):
            return
        s, most = part(s, 0, place), op.sub(most, 1)


@implements("builtins.str.splitlines", "builtins.bytes.splitlines")
def split_lines(s: Value, keepends: Value = False, *, _types: Value = None) -> Value:
    return list(_lines(text(s), bool(keepends)), _types=_types)  # type: ignore[call-overload]


def _lines(s: Value, keeps_ends: bool) -> Value:
    breaks = "\n\r" if is_bytes(s) else "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
    start = 0
    while op.less(start, length(s)):
        stop = _skip(s, start, lambda code: 0x1E < code < 0x85 or not has_code(breaks, code))
        is_pair = stop + 1 < length(s) and code_at(s, stop) == 13 and code_at(s, stop + 1) == 10
        end = op.minimum(stop + 1 + is_pair, length(s))
        yield between(s, start, end if keeps_ends else stop)
        start = end


def _skip(s: Value, place: int, is_skipped: Value) -> Value:
    for k in range(place, length(s)):
        if not is_skipped(code_at(s, k)):
            return k
    return length(s)


def _skip_back(s: Value, stop: int, is_skipped: Value) -> Value:
    while op.less(0, stop) and is_skipped(code_at(s, op.sub_exact(stop, 1))):
        stop = op.sub_exact(stop, 1)
    return stop


@implements("builtins.str.strip", "builtins.bytes.strip")
def strip(s: Value, chars: Value = None, /) -> Value:
    return strip_end(strip_start(s, chars), chars)


@implements("builtins.str.lstrip", "builtins.bytes.lstrip")
def strip_start(s: Value, chars: Value = None, /) -> Value:
    units = text(s)
    return between(units, _skip(units, 0, _stripped(units, chars)), length(units))


@implements("builtins.str.rstrip", "builtins.bytes.rstrip")
def strip_end(s: Value, chars: Value = None, /) -> Value:
    units = text(s)
    return part(units, 0, _skip_back(units, length(units), _stripped(units, chars)))


def _stripped(s: Value, chars: Value) -> Value:
    if chars is None:
        return lambda code: is_space(s, code)
    alike(s, chars)
    return lambda code: has_code(chars, code)


@implements("builtins.str.ljust", "builtins.bytes.ljust")
def left_justified(s: Value, width: Value, fillchar: Value = None, /) -> Value:
    return _padded(text(s), op.variable(0), _room(s, width), _fill(s, fillchar))


@implements("builtins.str.rjust", "builtins.bytes.rjust")
def right_justified(s: Value, width: Value, fillchar: Value = None, /) -> Value:
    return _padded(text(s), _room(s, width), op.variable(0), _fill(s, fillchar))


@implements("builtins.str.center", "builtins.bytes.center")
def centered(s: Value, width: Value, fillchar: Value = None, /) -> Value:
    room = _room(s, width)
    before = room // 2 + (room & index(width) & 1)
    return _padded(text(s), before, room - before, _fill(s, fillchar))


def _room(s: Value, width: Value) -> Value:
    return op.sub_exact(op.maximum(op.variable(index(width)), len(s)), len(s))


def _fill(s: Value, fill: Value) -> Value:
    if fill is None:
        return recast(text(" "), s)
    if len(alike(s, fill)) != 1:
        raise TypeError("The fill character must be exactly one character long")
    return text(fill)


@outlined
def _padded(s: Value, before: int, after: int, fill: Value) -> Value:
    run = repeated(fill, op.maximum(before, after))
    return concatenated((part(run, 0, before), s, part(run, 0, after)))


@implements("builtins.str.zfill", "builtins.bytes.zfill")
def zero_filled(s: Value, width: Value, /) -> Value:
    units = text(s)
    signs = op.convert(length(units) > 0 and has_code("+-", code_at(units, 0)), int)
    zeros = repeated(recast(text("0"), s), _room(s, width))
    return concatenated((part(units, 0, signs), zeros, between(units, signs, length(units))))


@implements("builtins.str.expandtabs", "builtins.bytes.expandtabs")
def expand_tabs(s: Value, tabsize: Value = 8) -> Value:
    return produce(s, "expand_tabs", op.mul(size(text(s)), 2), *operand(s), index(tabsize))
