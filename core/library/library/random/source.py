"""The source of bits, through which every draw goes."""

from .. import intrinsics as op
from ..intrinsics import Number, Pointer, Value, class_name, convert, number_type, record
from ..numbers.kinds import FLOAT, INT

UINT8 = number_type("u", 1)
UINT32 = number_type("u", 4)
UINT64 = number_type("u", 8)
TWISTER_WORDS = 624
OWN_WORDS = 5


@record("keelback.Source")
class Source:
    handle: int
    """The embedder's name for a generator, or 0 for a PCG64 that is all in `state`."""
    state: Pointer
    """A `Generator`'s PCG64, or the others' twister. It is null for any other, and for a guest."""


def numpy_stream() -> Value:
    """The `RandomState` behind the functions of `numpy.random`."""
    return op.host_stream("numpy", not op.option("numba_dialect"))


def python_stream() -> Value:
    """The `Random` behind the functions of `random`."""
    return op.host_stream("python", not op.option("numba_dialect"))


def is_legacy(source: Source) -> bool:
    return class_name(source) != "numpy.random.Generator"


def run(source: Source, name: str, *arguments: Value) -> Value:
    """Calls one of the runtime's routines on the source."""
    own = op.select(op.equal(source.handle, 0), OWN_WORDS, 0)
    return op.routine(name, *arguments, convert(source.handle, UINT64), source.state, own)


def unit(source: Source) -> Number:
    """A float in [0, 1). The commonest draws step the state inline, to save a call."""
    if is_legacy(source):
        at = _position(source)
        if op.unlikely(not op.less(at, TWISTER_WORDS - 1)):
            return run(source, "draw_unit")
        op.write(_counter(source), convert(op.add(at, 2), UINT32))
        high = convert(op.shift_right(_tempered(source, at), 5), INT)
        low = convert(op.shift_right(_tempered(source, op.add(at, 1)), 6), INT)
        bits = op.bit_or(op.shift_left(high, 26), low)
    else:
        if op.unlikely(op.equal(op.address(source.state), 0)):
            return run(source, "draw_unit")
        bits = convert(op.shift_right(_pcg(source.state), 11), INT)
    return op.mul(convert(bits, FLOAT), 1.1102230246251565e-16)


def word(source: Source) -> Number:
    """32 bits from a legacy source, as a `uint64`."""
    at = _position(source)
    if op.unlikely(not op.less(at, TWISTER_WORDS)):
        return convert(run(source, "draw_word"), UINT64)
    op.write(_counter(source), convert(op.add(at, 1), UINT32))
    return convert(_tempered(source, at), UINT64)


def masked(source: Source, most: Number) -> Number:
    """A `uint64` up to `most` inclusive, by rejection."""
    if not is_legacy(source):
        return run(source, "draw_masked", most)
    if op.unlikely(not op.less(op.sub(most, 1), 2**32 - 1)):
        return run(source, "draw_masked", most)
    mask = op.shift_right(convert(2**64 - 1, UINT64), op.leading_zeros(most))
    while True:
        drawn = op.bit_and(word(source), mask)
        if op.less_equal(drawn, most):
            return drawn


def _counter(source: Source) -> Pointer:
    """CPython keeps the position before the key, and NumPy after it."""
    at = -4 if class_name(source) == "random.Random" else 4 * TWISTER_WORDS
    return op.offset(source.state, at, UINT32)


def _position(source: Source) -> Number:
    """A state that cannot be seen counts as used up."""
    if op.unlikely(op.equal(op.address(source.state), 0)):
        return op.variable(TWISTER_WORDS)
    return convert(op.read(_counter(source)), INT)


def _tempered(source: Source, at: int) -> Number:
    y = op.read(op.offset(source.state, op.mul(at, 4), UINT32))
    y = op.bit_xor(y, op.shift_right(y, 11))
    y = op.bit_xor(y, op.bit_and(op.shift_left(y, 7), 0x9D2C5680))
    y = op.bit_xor(y, op.bit_and(op.shift_left(y, 15), 0xEFC60000))
    return op.bit_xor(y, op.shift_right(y, 18))


def _pcg(state: Pointer) -> Number:
    at = tuple(op.offset(state, 8 * k, UINT64) for k in op.constant_range(0, 4))
    low, high, step_low, step_high = tuple(op.read(pointer) for pointer in at)
    by_low, by_high = 0x4385DF649FCCF645, 0x2360ED051FC65DA4
    crossed = op.add(op.mul(low, by_high), op.mul(high, by_low))
    high = op.add(op.add(op.mul_high(low, by_low), step_high), crossed)
    low = op.add(op.mul(low, by_low), step_low)
    high = op.add(high, convert(op.less(low, step_low), UINT64))
    op.write(at[0], low)
    op.write(at[1], high)
    folded, turn = op.bit_xor(high, low), op.shift_right(high, 58)
    back = op.bit_and(op.neg(turn), 63)
    return op.bit_or(op.shift_right(folded, turn), op.shift_left(folded, back))
