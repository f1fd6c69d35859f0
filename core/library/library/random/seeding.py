"""Seeds, as vectors of `uint32`."""

from ..arrays.allocation import new_array
from ..arrays.shapes import as_int
from ..intrinsics import Array, Number, Value, convert, data, routine, shift_right, store
from .sampling import require
from .source import UINT32, UINT64, Source, run


def reseed(source: Source, key: Array, as_array: bool) -> None:
    if not run(source, "seed", as_array, data(key), len(key)):
        raise NotImplementedError("compiled code can only seed an MT19937 or a PCG64")


def seed_twister(source: Source, seed: Value) -> None:
    """As `numpy.random.seed` does with one integer, or with none."""
    if seed is None:
        reseed(source, entropy(), True)
    else:
        require(0 <= as_int(seed) < 2**32, "Seed must be between 0 and 2**32 - 1")
        reseed(source, words_of(convert(seed, UINT64)), False)


def words_of(seed: Number) -> Array:
    """As few words as hold a `uint64`, the low one first."""
    key = new_array((2,), UINT32)
    store(key, (0,), convert(seed, UINT32))
    store(key, (1,), convert(shift_right(seed, 32), UINT32))
    return key[: 1 if seed < 2**32 else 2]


def entropy() -> Array:
    key = new_array((8,), UINT32)
    if not routine("entropy", data(key), len(key)):
        raise RuntimeError("there is no source of entropy here, so a seed is needed")
    return key
