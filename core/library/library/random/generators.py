"""NumPy's `RandomState` and `Generator`."""

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.coercion import as_array
from ..arrays.shapes import as_int
from ..intrinsics import Array, Value, implements, is_number, record, reject
from ..numbers.kinds import FLOAT64, INT64
from ..numbers.machine import cast
from . import selection
from .distributions import Distributions
from .sampling import in_precision, integers, require, sample
from .seeding import entropy, reseed, seed_twister, words_of
from .source import OWN_WORDS, UINT8, UINT32, UINT64


@record("numpy.random.RandomState")
class RandomState(Distributions):
    def seed(self, seed: Value = None) -> None:
        if seed is None or is_number(seed):
            seed_twister(self, seed)
            return
        given = as_array(seed)
        if op.rank(given) != 1 or op.kind(given) not in ("i", "u"):
            reject("a seed must be an integer or a vector of them")
        for word in given:
            require(0 <= word < 2**32, "Seed must be between 0 and 2**32 - 1")
        require(len(given) > 0, "Seed must be non-empty")
        reseed(self, given.astype(UINT32), True)

    def random(self, size: Value = None) -> Value:
        return sample(self, "unit", size)

    def random_sample(self, size: Value = None) -> Value:
        return self.random(size)

    def rand(self, *lengths: int) -> Value:
        return self.random(None if len(lengths) == 0 else lengths)

    def randn(self, *lengths: int) -> Value:
        return self.standard_normal(None if len(lengths) == 0 else lengths)

    def randint(
        self, low: Value, high: Value = None, size: Value = None, dtype: Value = int
    ) -> Value:
        return integers(self, low, high, size, dtype, False)

    def standard_normal(self, size: Value = None) -> Value:
        return sample(self, "standard_normal", size)

    def standard_exponential(self, size: Value = None) -> Value:
        return sample(self, "standard_exponential", size)

    def standard_gamma(self, shape: Value, size: Value = None) -> Value:
        return in_precision(self, "standard_gamma", size, FLOAT64, None, shape)

    def shuffle(self, x: Value) -> None:
        selection.shuffle(self, x, 0)

    def permutation(self, x: Value) -> Array:
        return selection.permutation(self, x, 0)

    def choice(self, a: Value, size: Value = None, replace: bool = True, p: Value = None) -> Value:
        return selection.choice(self, a, size, replace, p, 0, True)


@record("numpy.random.Generator")
class Generator(Distributions):
    def random(self, size: Value = None, dtype: Value = float, out: Value = None) -> Value:
        return in_precision(self, "unit", size, dtype, out)

    def integers(
        self,
        low: Value,
        high: Value = None,
        size: Value = None,
        dtype: Value = INT64,
        endpoint: bool = False,
    ) -> Value:
        return integers(self, low, high, size, dtype, endpoint)

    def standard_normal(self, size: Value = None, dtype: Value = float, out: Value = None) -> Value:
        return in_precision(self, "standard_normal", size, dtype, out)

    def standard_exponential(
        self, size: Value = None, dtype: Value = float, method: str = "zig", out: Value = None
    ) -> Value:
        law = "standard_exponential" if op.literally(method) == "zig" else "inverted_exponential"
        return in_precision(self, law, size, dtype, out)

    def standard_gamma(
        self, shape: Value, size: Value = None, dtype: Value = float, out: Value = None
    ) -> Value:
        return in_precision(self, "standard_gamma", size, dtype, out, shape)

    def shuffle(self, x: Value, axis: int = 0) -> None:
        selection.shuffle(self, x, axis)

    def permutation(self, x: Value, axis: int = 0) -> Array:
        return selection.permutation(self, x, axis)

    def choice(
        self,
        a: Value,
        size: Value = None,
        replace: bool = True,
        p: Value = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Value:
        return selection.choice(self, a, size, replace, p, axis, shuffle)


@implements("numpy.random.default_rng")
def default_rng(seed: Value = None) -> Generator:
    if isinstance(seed, Generator):
        return seed
    state = op.data(new_array((OWN_WORDS,), UINT64, "C", True))
    generator = Generator(op.variable(0), op.offset(state, 0, UINT8))
    if seed is None:
        reseed(generator, entropy(), True)
    else:
        require(as_int(seed) >= 0, "expected non-negative integer")
        reseed(generator, words_of(cast(seed, UINT64)), True)
    return generator
