"""The source of bits, through which every draw goes."""

from .. import intrinsics as op
from ..intrinsics import Number, Pointer, Value, class_name, convert, number_type, record
from ..numbers.kinds import FLOAT, FLOAT64, INT
from .layers import NORMAL

UINT8 = number_type("u", 1)
UINT32 = number_type("u", 4)
UINT64 = number_type("u", 8)
TWISTER_WORDS = 624
OWN_WORDS = 6
# A PCG64 and a spare normal draw.
ITERATION_WORDS = 8


@record("keelback.Source")
class Source:
    _handle: int
    """The embedder's name for a generator, or 0 for a PCG64 that is all in `state`."""
    state: Pointer
    """A `Generator`'s PCG64, or the others' twister. It is null for any other, and for a guest."""


def is_legacy(source: Source) -> bool:
    return class_name(source) != "numpy.random.Generator"


def _is_an_iterations(source: Source) -> bool:
    """Whether it is the PCG64 that stands in for a module's twister in a parallel loop."""
    return class_name(source) in ("keelback.IterationRandomState", "keelback.IterationRandom")


def _is_twister(source: Source) -> bool:
    return is_legacy(source) and not _is_an_iterations(source)


def run(source: Source, name: str, *arguments: Value) -> Value:
    """Calls one of the runtime's routines on the source."""
    if _is_an_iterations(source):
        return op.routine(name, *arguments, 0, source.state, ITERATION_WORDS)
    own = op.select(op.equal(source._handle, 0), OWN_WORDS, 0)
    return op.routine(name, *arguments, convert(source._handle, UINT64), source.state, own)


def unit(source: Source) -> Number:
    """A float in [0, 1). The commonest draws step the state inline, to save a call."""
    if _is_twister(source):
        at = _position(source)
        if op.unlikely(not op.less(at, TWISTER_WORDS - 1)):
            return run(source, "draw_unit")
        op.write(_counter(source), convert(op.add(at, 2), UINT32))
        high = convert(op.shift_right(_tempered(source, at), 5), INT)
        low = convert(op.shift_right(_tempered(source, op.add(at, 1)), 6), INT)
        bits = op.bit_or(op.shift_left(high, 26), low)
    else:
        if op.unlikely(_is_hidden(source)):
            return run(source, "draw_unit")
        bits = convert(op.shift_right(_commit(source, *_peek(source)), 11), INT)
    return op.mul(convert(bits, FLOAT), 1.1102230246251565e-16)


def standard_normal(source: Source) -> Number:
    """An iteration has no numbers of NumPy's to match, so it takes the faster, newer method."""
    if not _is_twister(source) and not _is_hidden(source):
        output, low, high = _peek(source)
        layer = op.mul(convert(op.bit_and(output, 255), INT), 16)
        at = op.bit_and(op.shift_right(output, 9), 2**52 - 1)
        entry = op.offset(op.constant_bytes(NORMAL)[0], layer, UINT64)
        if op.less(at, op.read(entry)):
            _commit(source, output, low, high)
            size = op.mul(convert(convert(at, INT), FLOAT), op.read(op.offset(entry, 8, FLOAT64)))
            sign = op.shift_left(op.shift_right(output, 8), 63)
            return op.reinterpret(op.bit_or(op.reinterpret(size, UINT64), sign), FLOAT)
    if _is_an_iterations(source):
        return op.routine("draw_standard_normal", 0, source.state, OWN_WORDS)
    return run(source, "draw_standard_normal")


def bounded(source: Source, most: Number) -> Number:
    """A `uint64` up to `most` inclusive, as `randint` or `integers` draws it."""
    if is_legacy(source):
        return masked(source, most)
    if op.unlikely(op.bit_or(_is_hidden(source), not op.less(op.sub(most, 1), 2**32 - 1))):
        return run(source, "draw_bounded", 0, most)
    count = op.add(most, 1)
    while True:
        product = op.mul(_half(source), count)
        rest = op.bit_and(product, 2**32 - 1)
        if op.less(most, rest) or op.less_equal(op.rem(op.sub(2**32, count), count), rest):
            return op.shift_right(product, 32)


def word(source: Source) -> Number:
    """32 bits, as a `uint64`."""
    if not _is_twister(source):
        return convert(run(source, "draw_word"), UINT64) if _is_hidden(source) else _half(source)
    at = _position(source)
    if op.unlikely(not op.less(at, TWISTER_WORDS)):
        return convert(run(source, "draw_word"), UINT64)
    op.write(_counter(source), convert(op.add(at, 1), UINT32))
    return convert(_tempered(source, at), UINT64)


def masked(source: Source, most: Number) -> Number:
    """A `uint64` up to `most` inclusive, by rejection."""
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
    if op.unlikely(_is_hidden(source)):
        return op.variable(TWISTER_WORDS)
    return convert(op.read(_counter(source)), INT)


def _tempered(source: Source, at: int) -> Number:
    y = op.read(op.offset(source.state, op.mul(at, 4), UINT32))
    y = op.bit_xor(y, op.shift_right(y, 11))
    y = op.bit_xor(y, op.bit_and(op.shift_left(y, 7), 0x9D2C5680))
    y = op.bit_xor(y, op.bit_and(op.shift_left(y, 15), 0xEFC60000))
    return op.bit_xor(y, op.shift_right(y, 18))


def _peek(source: Source) -> tuple[Number, Number, Number]:
    """A PCG64's next output, and the state that `_commit` is to store if that is used."""
    low, high, step_low, step_high = tuple(op.read(_slot(source, k)) for k in (2, 3, 4, 5))
    by_low, by_high = 0x4385DF649FCCF645, 0x2360ED051FC65DA4
    crossed = op.add(op.mul(low, by_high), op.mul(high, by_low))
    high = op.add(op.add(op.mul_high(low, by_low), step_high), crossed)
    low = op.add(op.mul(low, by_low), step_low)
    high = op.add(high, convert(op.less(low, step_low), UINT64))
    folded, turn = op.bit_xor(high, low), op.shift_right(high, 58)
    back = op.bit_and(op.neg(turn), 63)
    return op.bit_or(op.shift_right(folded, turn), op.shift_left(folded, back)), low, high


def _commit(source: Source, output: Number, low: Number, high: Number) -> Number:
    op.write(_slot(source, 2), low)
    op.write(_slot(source, 3), high)
    return output


def _slot(source: Source, index: int) -> Pointer:
    """A PCG64 is an unused half of a draw, a gap, and then its state and its increment."""
    return op.offset(source.state, 8 * index, UINT64)


def _half(source: Source) -> Number:
    held = op.read(_slot(source, 0))
    if op.not_equal(convert(held, UINT32), 0):
        op.write(_slot(source, 0), op.bit_and(held, 2**64 - 2**32))
        return op.shift_right(held, 32)
    output = _commit(source, *_peek(source))
    op.write(_slot(source, 0), op.bit_or(op.bit_and(output, 2**64 - 2**32), 1))
    return op.bit_and(output, 2**32 - 1)


def _is_hidden(source: Source) -> bool:
    return not _is_an_iterations(source) and op.equal(op.address(source.state), 0)
