"""How `str` and `bytes` are held, which is all that the other modules here stand on.

A text is a pointer to its units, their number, and its form. A unit is a whole code point, in one,
two or four bytes, so indexing takes constant time. A slice shares its units with its source, and so
may be wider than it needs to be. The form's low two bits are the logarithm of a unit's size. The
rest is the room behind the text, as `concatenation` describes.
"""

from .. import intrinsics as op
from ..intrinsics import Pointer, Value, class_name, make_text, outlined, reject, routine
from ..numbers.kinds import INT, UINT16, UINT32

BYTE = op.number_type("u", 1)
LONGEST = 2**56


def text(x: Value) -> Value:
    """A constant as a run-time value, so that all texts share the code that it is passed to."""
    return op.coerce(x, op.stored_type(x))


def is_bytes(x: Value) -> bool:
    return class_name(x) == "builtins.bytes"


def is_like(s: Value, other: Value) -> bool:
    return class_name(s) == class_name(other)


def alike(s: Value, other: Value) -> Value:
    """An argument that must be of the same class as `s`."""
    if not is_like(s, other):
        reject(f"expected {class_name(s)[9:]}, not {other}")
    return text(other)


def empty(like: Value) -> Value:
    return text(b"" if is_bytes(like) else "")


def length(s: Value) -> Value:
    return op.assume(s._length, 0, LONGEST)


def shift(s: Value) -> Value:
    return 0 if is_bytes(s) else op.bit_and(s._form, 3)


def size(s: Value) -> Value:
    """In bytes."""
    return op.shift_left(length(s), shift(s))


def operand(s: Value) -> Value:
    """The words of a routine's `Text` parameter."""
    s = text(s)
    return s._data, size(s), shift(s)


def recast(s: Value, like: Value) -> Value:
    """The same one-byte units as the class of `like`, which is how Latin-1 converts."""
    return make_text(like, s._data, s._length, 0)


def code_at(s: Value, k: int) -> Value:
    if is_bytes(s) or op.equal(shift(s), 0):
        return op.convert(op.read(op.offset(s._data, k)), INT)
    if op.equal(shift(s), 1):
        return op.convert(op.read(op.offset(s._data, op.shift_left(k, 1), UINT16)), INT)
    return op.convert(op.read(op.offset(s._data, op.shift_left(k, 2), UINT32)), INT)


def part(s: Value, start: int, count: int) -> Value:
    """An unchecked slice."""
    return make_text(s, op.offset(s._data, op.shift_left(start, shift(s))), count, shift(s))


def between(s: Value, start: int, stop: int) -> Value:
    return part(s, start, op.sub_exact(stop, start))


def new_bytes(count: int) -> Pointer:
    data = op.allocate(BYTE, count)
    if op.equal(op.address(data), 0):
        raise MemoryError
    return data


def new_text(like: Value, count: int, unit_shift: int) -> Value:
    """Its units are yet to be written."""
    too_long = op.below(LONGEST, count)
    data = new_bytes(op.select(too_long, -1, op.shift_left(op.variable(count), unit_shift)))
    return make_text(like, data, count, unit_shift)


@outlined
def copy_into(target: Value, place: int, source: Value) -> None:
    """The target's units are at least as wide as the source's."""
    to = op.offset(target._data, op.shift_left(place, shift(target)))
    if op.equal(op.variable(shift(target)), shift(source)):
        op.move(to, source._data, size(source))
    else:
        room = op.shift_left(length(source), shift(target))
        routine("widen_text", to, room, shift(target), *operand(source))


def produce(like: Value, name: str, guess: int, *arguments: Value) -> Value:
    """The text that a routine writes to its `Sink`. `guess` is a likely bound on its bytes."""
    return attempt(like, name, guess, *arguments)[0]


def attempt(like: Value, name: str, guess: int, *arguments: Value) -> tuple[Value, bool]:
    """Like `produce`, and whether the routine failed, in which case the text says why."""
    data, outcome = _written(name, op.variable(guess), op.variable(arguments))
    written = op.maximum(outcome, op.invert(outcome))
    result = make_text(like, data, op.shift_right(written, 2), op.bit_and(written, 3))
    return result, op.less(outcome, 0)


@outlined
def _written(name: str, room: int, arguments: Value) -> tuple[Pointer, int]:
    while True:
        data = new_bytes(room)
        outcome = routine(name, data, room, *arguments)
        written = op.maximum(outcome, op.invert(outcome))
        needed = op.shift_left(op.shift_right(written, 2), op.bit_and(written, 3))
        if op.less_equal(needed, room):
            return data, outcome
        room = needed
