"""Finding, counting and replacing parts of a text."""

from .. import intrinsics as op
from ..intrinsics import Value, implements, is_constant, is_number, routine
from ..numbers.conversions import index
from .comparing import is_equal
from .units import alike, between, code_at, is_bytes, length, operand, part, produce, size, text

# A constant with up to this many characters is searched for one of them by comparing with each.
_LONGEST_COMPARED = 16


def as_part(s: Value, sub: Value) -> Value:
    """What is sought in `s`. In bytes, that may be given as an int."""
    return bytes((sub,)) if is_bytes(s) and is_number(sub) else alike(s, sub)


def find_in(s: Value, sub: Value) -> Value:
    return routine("find_text", *operand(s), *operand(sub))


def find_last_in(s: Value, sub: Value) -> Value:
    return routine("find_last_text", *operand(s), *operand(sub))


def has_code(s: Value, code: int) -> bool:
    if isinstance(s, str) and is_constant(s) and len(s) <= _LONGEST_COMPARED:
        found = op.variable(False)
        for c in tuple(s):
            found = op.bit_or(found, op.equal(code, ord(c)))
        return found
    units = text(s)
    for k in range(length(units)):
        if op.equal(code_at(units, k), code):
            return True
    return False


@implements("builtins.str.__contains__", "builtins.bytes.__contains__")
def contains(s: Value, sub: Value) -> bool:
    sought = as_part(s, sub)
    if op.equal(length(sought), 1) and len(s) <= _LONGEST_COMPARED:
        return has_code(s, code_at(sought, 0))
    return op.less_equal(0, find_in(s, sought))


def _window(s: Value, start: Value, end: Value) -> tuple[int, int]:
    """As for a slice, except that a start past the end stays there."""
    count = len(s)
    first = 0 if start is None else _from_either_end(op.variable(index(start)), count)
    last = count if end is None else min(_from_either_end(op.variable(index(end)), count), count)
    return op.variable((first, last))


def _from_either_end(place: int, count: int) -> Value:
    return op.select(op.less(place, 0), op.maximum(op.add(place, count), 0), place)


def _search(find: Value, s: Value, sub: Value, start: Value, end: Value) -> Value:
    sought = as_part(s, sub)
    first, last = _window(s, start, end)
    if op.less(last, first):
        return -1
    place = find(between(text(s), first, last), sought)
    return op.select(op.less(place, 0), -1, op.add(place, first))


def _required(place: int, s: Value) -> int:
    if op.less(place, 0):
        raise ValueError("subsection not found" if is_bytes(s) else "substring not found")
    return place


@implements("builtins.str.find", "builtins.bytes.find")
def find(s: Value, sub: Value, start: Value = None, end: Value = None, /) -> Value:
    return _search(find_in, s, sub, start, end)


@implements("builtins.str.rfind", "builtins.bytes.rfind")
def find_last(s: Value, sub: Value, start: Value = None, end: Value = None, /) -> Value:
    return _search(find_last_in, s, sub, start, end)


@implements("builtins.str.index", "builtins.bytes.index")
def place_of(s: Value, sub: Value, start: Value = None, end: Value = None, /) -> Value:
    return _required(find(s, sub, start, end), s)


@implements("builtins.str.rindex", "builtins.bytes.rindex")
def last_place_of(s: Value, sub: Value, start: Value = None, end: Value = None, /) -> Value:
    return _required(find_last(s, sub, start, end), s)


@implements("builtins.str.count", "builtins.bytes.count")
def count(s: Value, sub: Value, start: Value = None, end: Value = None, /) -> Value:
    sought = as_part(s, sub)
    first, last = _window(s, start, end)
    if op.less(last, first):
        return 0
    return routine("count_text", *operand(between(text(s), first, last)), *operand(sought))


@implements("builtins.str.startswith", "builtins.bytes.startswith")
def starts_with(s: Value, prefix: Value, start: Value = None, end: Value = None, /) -> bool:
    return _has_at_edge(text(s), prefix, *_window(s, start, end), False)


@implements("builtins.str.endswith", "builtins.bytes.endswith")
def ends_with(s: Value, suffix: Value, start: Value = None, end: Value = None, /) -> bool:
    return _has_at_edge(text(s), suffix, *_window(s, start, end), True)


def _has_at_edge(s: Value, edge: Value, first: int, last: int, at_end: bool) -> bool:
    if isinstance(edge, tuple):
        for choice in edge:
            if _has_at_edge(s, alike(s, choice), first, last, at_end):
                return True
        return False
    sought = alike(s, edge)
    latest = op.sub_exact(last, length(sought))
    if op.less(latest, first):
        return False
    return is_equal(part(s, latest if at_end else first, length(sought)), sought)


@implements("builtins.str.removeprefix", "builtins.bytes.removeprefix")
def without_prefix(s: Value, prefix: Value, /) -> Value:
    return s[len(prefix) if starts_with(s, alike(s, prefix)) else op.variable(0) :]


@implements("builtins.str.removesuffix", "builtins.bytes.removesuffix")
def without_suffix(s: Value, suffix: Value, /) -> Value:
    return s[: len(s) - (len(suffix) if ends_with(s, alike(s, suffix)) else op.variable(0))]


@implements("builtins.str.replace", "builtins.bytes.replace")
def replace(s: Value, old: Value, new: Value, /, count: Value = -1) -> Value:
    units, before, after = text(s), alike(s, old), alike(s, new)
    guess = op.shift_left(size(units), op.convert(op.less(size(before), size(after)), int))
    texts = (*operand(units), *operand(before), *operand(after))
    return produce(units, "replace_text", guess, *texts, index(count))


@implements("builtins.str.partition", "builtins.bytes.partition")
def partition(s: Value, sep: Value, /) -> Value:
    place = find_in(s, separator(s, sep))
    return _around(text(s), len(s), 0) if place < 0 else _around(text(s), place, len(sep))


@implements("builtins.str.rpartition", "builtins.bytes.rpartition")
def partition_at_last(s: Value, sep: Value, /) -> Value:
    place = find_last_in(s, separator(s, sep))
    return _around(text(s), 0, 0) if place < 0 else _around(text(s), place, len(sep))


def _around(s: Value, place: int, count: int) -> Value:
    after = op.add_exact(op.variable(place), count)
    return part(s, 0, place), part(s, place, count), between(s, after, length(s))


def separator(s: Value, sep: Value) -> Value:
    checked = alike(s, sep)
    if len(sep) == 0:
        raise ValueError("empty separator")
    return checked
