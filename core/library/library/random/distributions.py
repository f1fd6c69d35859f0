"""The distributions that `RandomState` and `Generator` both have."""

import math

import numpy as np

from ..arrays.allocation import new_array
from ..arrays.shapes import as_int, as_ints, size_of
from ..intrinsics import Array, Number, Value, convert, data, record
from ..numbers.kinds import FLOAT64, INT, INT64
from .sampling import counts, non_negative, positive, reals, require, sample, vector
from .source import Source, is_legacy, run

LARGEST_POISSON = 9.223372006484771e18


@record("keelback.Distributions")
class Distributions(Source):
    def beta(self, a: Value, b: Value, size: Value = None) -> Value:
        return sample(
            self, "beta", size, reals(a, b), lambda a, b: (positive("a", a), positive("b", b))
        )

    def chisquare(self, df: Value, size: Value = None) -> Value:
        return sample(self, "chisquare", size, reals(df), lambda df: positive("df", df))

    def exponential(self, scale: Value = 1.0, size: Value = None) -> Value:
        return sample(
            self, "exponential", size, reals(scale), lambda scale: non_negative("scale", scale)
        )

    def gamma(self, shape: Value, scale: Value = 1.0, size: Value = None) -> Value:
        return sample(
            self,
            "gamma",
            size,
            reals(shape, scale),
            lambda shape, scale: (non_negative("shape", shape), non_negative("scale", scale)),
        )

    def gumbel(self, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        return sample(
            self, "gumbel", size, reals(loc, scale), lambda loc, scale: non_negative("scale", scale)
        )

    def laplace(self, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        return sample(
            self,
            "laplace",
            size,
            reals(loc, scale),
            lambda loc, scale: non_negative("scale", scale),
        )

    def logistic(self, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        return sample(
            self,
            "logistic",
            size,
            reals(loc, scale),
            lambda loc, scale: non_negative("scale", scale),
        )

    def lognormal(self, mean: Value = 0.0, sigma: Value = 1.0, size: Value = None) -> Value:
        return sample(
            self,
            "lognormal",
            size,
            reals(mean, sigma),
            lambda mean, sigma: non_negative("sigma", sigma),
        )

    def noncentral_chisquare(self, df: Value, nonc: Value, size: Value = None) -> Value:
        return sample(
            self,
            "noncentral_chisquare",
            size,
            reals(df, nonc),
            lambda df, nonc: (positive("df", df), non_negative("nonc", nonc)),
        )

    def noncentral_f(self, dfnum: Value, dfden: Value, nonc: Value, size: Value = None) -> Value:
        return sample(
            self,
            "f",
            size,
            reals(dfnum, dfden, nonc),
            lambda dfnum, dfden, nonc: (
                positive("dfnum", dfnum),
                positive("dfden", dfden),
                non_negative("nonc", nonc),
            ),
        )

    def normal(self, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        return sample(
            self, "normal", size, reals(loc, scale), lambda loc, scale: non_negative("scale", scale)
        )

    def pareto(self, a: Value, size: Value = None) -> Value:
        return sample(self, "pareto", size, reals(a), lambda a: positive("a", a))

    def power(self, a: Value, size: Value = None) -> Value:
        return sample(self, "power", size, reals(a), lambda a: positive("a", a))

    def rayleigh(self, scale: Value = 1.0, size: Value = None) -> Value:
        return sample(
            self, "rayleigh", size, reals(scale), lambda scale: non_negative("scale", scale)
        )

    def standard_t(self, df: Value, size: Value = None) -> Value:
        return sample(self, "t", size, reals(df), lambda df: positive("df", df))

    def vonmises(self, mu: Value, kappa: Value, size: Value = None) -> Value:
        return sample(
            self, "vonmises", size, reals(mu, kappa), lambda mu, kappa: non_negative("kappa", kappa)
        )

    def wald(self, mean: Value, scale: Value, size: Value = None) -> Value:
        return sample(
            self,
            "wald",
            size,
            reals(mean, scale),
            lambda mean, scale: (positive("mean", mean), positive("scale", scale)),
        )

    def weibull(self, a: Value, size: Value = None) -> Value:
        return sample(self, "weibull", size, reals(a), lambda a: non_negative("a", a))

    def f(self, dfnum: Value, dfden: Value, size: Value = None) -> Value:
        return self.noncentral_f(dfnum, dfden, 0.0, size)

    def standard_cauchy(self, size: Value = None) -> Value:
        return sample(self, "cauchy", size)

    def triangular(self, left: Value, mode: Value, right: Value, size: Value = None) -> Value:
        return sample(self, "triangular", size, reals(left, mode, right), _check_triangle)

    def uniform(self, low: Value = 0.0, high: Value = 1.0, size: Value = None) -> Value:
        return sample(
            self, "uniform", size, reals(low, high), lambda a, b: _check_range(self, b - a)
        )

    def binomial(self, n: Value, p: Value, size: Value = None) -> Value:
        return sample(self, "binomial", size, (*counts(n), *reals(p)), _check_trials, INT64)

    def geometric(self, p: Value, size: Value = None) -> Value:
        return sample(
            self,
            "geometric",
            size,
            reals(p),
            lambda p: require(0 < p <= 1, "p must be in (0, 1]"),
            INT64,
        )

    def hypergeometric(
        self, ngood: Value, nbad: Value, nsample: Value, size: Value = None
    ) -> Value:
        given = counts(ngood, nbad, nsample)
        return sample(self, "hypergeometric", size, given, lambda *ns: _check_urn(self, *ns), INT64)

    def logseries(self, p: Value, size: Value = None) -> Value:
        return sample(
            self,
            "logseries",
            size,
            reals(p),
            lambda p: require(0 <= p < 1, "p must be in [0, 1)"),
            INT64,
        )

    def negative_binomial(self, n: Value, p: Value, size: Value = None) -> Value:
        return sample(
            self,
            "negative_binomial",
            size,
            reals(n, p),
            lambda n, p: _check_successes(self, n, p),
            INT64,
        )

    def poisson(self, lam: Value = 1.0, size: Value = None) -> Value:
        return sample(self, "poisson", size, reals(lam), _check_rate, INT64)

    def zipf(self, a: Value, size: Value = None) -> Value:
        return sample(
            self, "zipf", size, reals(a), lambda a: require(a > 1, "a <= 1 or a is NaN"), INT64
        )

    def dirichlet(self, alpha: Value, size: Value = None) -> Array:
        shapes = vector(alpha, "alpha")
        for shape in shapes:
            require(not (shape <= 0 if is_legacy(self) else shape < 0), "alpha <= 0")
        out = _rows(size, len(shapes), FLOAT64)
        run(self, "fill_dirichlet", data(shapes), len(shapes), data(out), size_of(out))
        return out

    def multinomial(self, n: int, pvals: Value, size: Value = None) -> Array:
        chances, trials = vector(pvals, "pvals"), convert(as_int(n), INT)
        require(is_legacy(self) or len(chances) > 0, "pvals must not be empty")
        for chance in chances:
            _check_trials(trials, chance)
        require(trials >= 0, "n < 0")
        require(np.sum(chances[:-1]) <= 1 + 1e-12, "sum(pvals[:-1]) > 1.0")
        out = _rows(size, len(chances), INT64)
        run(self, "fill_multinomial", trials, data(chances), len(chances), data(out), size_of(out))
        return out


def _rows(size: Value, length: int, element: Value) -> Array:
    return new_array((length,) if size is None else (*as_ints(size), length), element)


def _check_triangle(left: Number, mode: Number, right: Number) -> None:
    require(not left > mode, "left > mode")
    require(not mode > right, "mode > right")
    require(left != right, "left == right")


def _check_range(source: Source, width: Number) -> None:
    if not math.isfinite(width):
        raise OverflowError("high - low range exceeds valid bounds")
    if not is_legacy(source):
        non_negative("high - low", width)


def _check_trials(n: Number, p: Number) -> None:
    require(0 <= p <= 1, "p < 0, p > 1 or p is NaN")
    require(n >= 0, "n < 0")


def _check_successes(source: Source, n: Number, p: Number) -> None:
    positive("n", n)
    _check_trials(0, p)
    if not is_legacy(source):
        require(p > 0 and n > 0, "p <= 0 or n is NaN")
        require(
            (1 - p) / p * (n + 10 * math.sqrt(n)) <= LARGEST_POISSON, "n too large or p too small"
        )


def _check_rate(lam: Number) -> None:
    require(lam >= 0, "lam < 0 or lam is NaN")
    require(lam <= LARGEST_POISSON, "lam value too large")


def _check_urn(source: Source, good: Number, bad: Number, drawn: Number) -> None:
    require(good >= 0 and bad >= 0, "ngood < 0 or nbad < 0")
    require(drawn >= 1 if is_legacy(source) else drawn >= 0, "nsample is too small")
    require(good + bad >= drawn, "ngood + nbad < nsample")
    if not is_legacy(source):
        require(max(good, bad) < 10**9, "both ngood and nbad must be less than 1000000000")
