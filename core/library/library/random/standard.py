"""Python's `random.Random`."""

import math

import numpy as np

from .. import intrinsics as op
from ..arrays.shapes import as_int
from ..intrinsics import Number, Value, convert, record
from ..numbers.kinds import INT
from .sampling import require
from .seeding import entropy, reseed, seed_twister, words_of
from .selection import shuffle_by
from .source import UINT64, Source, run, unit, word


@record("random.Random")
class Random(Source):
    def seed(self, a: Value = None) -> None:
        if a is None:
            reseed(self, entropy(), True)
        elif op.option("numba_dialect"):
            seed_twister(self, a)
        else:
            bits = convert(a, UINT64)
            reseed(self, words_of(op.select(as_int(a) < 0, op.neg(bits), bits)), True)

    def random(self) -> Number:
        return unit(self)

    def uniform(self, a: Number, b: Number) -> Number:
        return op.add(float(a), op.mul(float(b - a), unit(self)))

    def triangular(self, low: Number = 0.0, high: Number = 1.0, mode: Number = None) -> Number:
        u, start, end = unit(self), float(low), float(high)
        if mode is not None and start == end:
            return start
        share = 0.5 if mode is None else (mode - start) / (end - start)
        if u > share:
            u, share, start, end = 1 - u, 1 - share, end, start
        return start + (end - start) * math.sqrt(u * share)

    def getrandbits(self, k: int) -> Number:
        require(as_int(k) >= 0, "number of bits must be non-negative")
        if op.is_constant(k) and k == 64:
            return _bits(self, convert(k, UINT64))
        if k > 63:
            raise OverflowError("`getrandbits` gives at most 63 bits, or a constant 64")
        return 0 if k == 0 else convert(_bits(self, convert(k, UINT64)), INT)

    def randrange(self, start: int, stop: Value = None, step: int = 1) -> Number:
        first, end = (0, as_int(start)) if stop is None else (as_int(start), as_int(stop))
        stride = as_int(step)
        require(stride != 0, "zero step for randrange()")
        require(first < end if stride > 0 else first > end, "empty range for randrange()")
        width = op.sub(convert(max(first, end), UINT64), convert(min(first, end), UINT64))
        count = op.add(op.div(op.sub(width, 1), convert(abs(stride), UINT64)), 1)
        return op.add(convert(first, INT), op.mul(_below(self, count), convert(stride, INT)))

    def randint(self, a: int, b: int) -> Number:
        return self.randrange(a, as_int(b) + 1)

    def choice(self, seq: Value) -> Value:
        if len(seq) == 0:
            raise IndexError("Cannot choose from an empty sequence")
        return seq[_below(self, len(seq))]

    def choices(
        self, population: Value, weights: Value = None, *, cum_weights: Value = None, k: int = 1
    ) -> Value:
        count = len(population)
        if weights is None and cum_weights is None:
            return list(population[int(unit(self) * count)] for _ in range(k))
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        totals = np.asarray(cum_weights) if weights is None else np.add.accumulate(weights)
        require(len(totals) == count, "The number of weights does not match the population")
        total = float(totals[-1])
        require(0 < total < math.inf, "Total of weights must be finite and greater than zero")
        return list(population[_bisect(totals, unit(self) * total)] for _ in range(k))

    def shuffle(self, x: Value) -> None:
        if isinstance(x, np.ndarray) and op.rank(x) > 1 and not op.option("numba_dialect"):
            op.reject("`random.shuffle` would duplicate rows", "use `numpy.random.shuffle`")
        shuffle_by(lambda last: _below(self, last + 1), x, 0)

    def sample(self, population: Value, k: int) -> Value:
        count, wanted = len(population), as_int(k)
        require(0 <= wanted <= count, "Sample larger than population or is negative")
        return list(population[index] for index in _distinct(self, count, wanted))

    def gauss(self, mu: Number = 0.0, sigma: Number = 1.0) -> Number:
        return mu + run(self, "draw_gauss") * sigma

    def normalvariate(self, mu: Number = 0.0, sigma: Number = 1.0) -> Number:
        return mu + run(self, "draw_normalvariate") * sigma

    def lognormvariate(self, mu: Number, sigma: Number) -> Number:
        return math.exp(self.normalvariate(mu, sigma))

    def expovariate(self, lambd: Number = 1.0) -> Number:
        return run(self, "draw_standard_exponential") / lambd

    def gammavariate(self, alpha: Number, beta: Number) -> Number:
        require(not (alpha <= 0 or beta <= 0), "gammavariate: alpha and beta must be > 0.0")
        return run(self, "draw_gammavariate", float(alpha)) * beta

    def betavariate(self, alpha: Number, beta: Number) -> Number:
        y = self.gammavariate(alpha, 1.0)
        return y / (y + self.gammavariate(beta, 1.0)) if y else 0.0

    def paretovariate(self, alpha: Number) -> Number:
        return (1.0 - unit(self)) ** (-1.0 / alpha)

    def weibullvariate(self, alpha: Number, beta: Number) -> Number:
        return alpha * run(self, "draw_standard_exponential") ** (1.0 / beta)

    def vonmisesvariate(self, mu: Number, kappa: Number) -> Number:
        return run(self, "draw_vonmisesvariate", float(mu), float(kappa))


def _bits(source: Source, count: Number) -> Number:
    """From 1 to 64 bits. The low word is drawn first."""
    low = word(source)
    if op.less_equal(count, 32):
        return op.shift_right(low, op.sub(32, count))
    return op.bit_or(op.shift_left(op.shift_right(word(source), op.sub(64, count)), 32), low)


def _below(source: Source, count: Number) -> Number:
    limit = convert(count, UINT64)
    width = op.sub(64, op.leading_zeros(limit))
    while True:
        drawn = _bits(source, width)
        if op.less(drawn, limit):
            return convert(drawn, INT)


def _bisect(totals: Value, x: float) -> int:
    low, high = 0, len(totals) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if x < totals[middle] else (middle + 1, high)
    return low


def _distinct(source: Source, count: int, wanted: int) -> Value:
    """Python keeps a pool unless a set would be smaller, and the two ways draw differently."""
    table = op.variable(1)
    while table < 3 * wanted:
        table *= 4
    chosen = np.empty(wanted, np.int64)
    if count <= (21 + table if wanted > 5 else 21):
        pool = np.arange(count)
        for k in range(wanted):
            at = _below(source, count - k)
            chosen[k], pool[at] = pool[at], pool[count - k - 1]
        return chosen
    seen = {-1}
    while len(seen) <= wanted:
        at = _below(source, count)
        chosen[len(seen) - 1] = at
        seen.add(at)
    return chosen
