"""The generators behind the modules' functions, which each `prange` iteration has its own of."""

from .. import intrinsics as op
from ..intrinsics import Counted, Number, Value, convert, record
from .generators import RandomState
from .source import UINT64, word
from .standard import Random

NUMPY = 0
PYTHON = 1
GOLDEN_RATIO = 0x9E3779B97F4A7C15
INCREMENT_LOW = 0x14057B7EF767814F
INCREMENT_HIGH = 0x5851F42D4C957F2D


@record("keelback.IterationRandomState")
class IterationRandomState(RandomState):
    pass


@record("keelback.IterationRandom")
class IterationRandom(Random):
    pass


def numpy_stream() -> Value:
    """The `RandomState` behind the functions of `numpy.random`."""
    if op.option("in_iteration"):
        return IterationRandomState(0, op.iteration_stream(NUMPY))
    return op.host_stream("numpy", not op.option("numba_dialect"))


def python_stream() -> Value:
    """The `Random` behind the functions of `random`."""
    if op.option("in_iteration"):
        return IterationRandom(0, op.iteration_stream(PYTHON))
    return op.host_stream("python", not op.option("numba_dialect"))


@record("keelback.Seeded")
class Seeded(Counted):
    """Something counted that starts the streams afresh for each item, from their keys."""

    items: Value
    first: int
    keys: Value

    def __item__(self, counter: Value) -> Value:
        for index in (NUMPY, PYTHON):
            if self.keys[index] is not None:
                _start(index, self.keys[index], op.sub(counter, self.first))
        return self.items.__item__(counter)


def seeded(items: Value, first: int, draws: tuple[bool, bool]) -> Value:
    """Takes a key from each stream that a loop over `items` draws from."""
    if not draws[NUMPY] and not draws[PYTHON]:
        return items
    numpy_key = _key(numpy_stream()) if draws[NUMPY] else None
    return Seeded(items, first, (numpy_key, _key(python_stream()) if draws[PYTHON] else None))


def _key(source: Value) -> Number:
    high = word(source)
    return op.bit_or(op.shift_left(high, 32), word(source))


def _start(index: int, key: Number, iteration: int) -> None:
    """The high half of the state is the key, and the low half an output of its SplitMix64.

    The modules take alternate outputs, since one seed may give both the same key.
    """
    steps = op.add(op.mul(convert(iteration, UINT64), 2), index + 1)
    low = op.add(key, op.mul(steps, GOLDEN_RATIO))
    low = op.mul(op.bit_xor(low, op.shift_right(low, 30)), 0xBF58476D1CE4E5B9)
    low = op.mul(op.bit_xor(low, op.shift_right(low, 27)), 0x94D049BB133111EB)
    low = op.bit_xor(low, op.shift_right(low, 31))
    words = ((0, 0), (2, low), (3, key), (4, INCREMENT_LOW), (5, INCREMENT_HIGH), (6, 0))
    for place, value in words:
        op.write(op.offset(op.iteration_stream(index), 8 * place, UINT64), convert(value, UINT64))
