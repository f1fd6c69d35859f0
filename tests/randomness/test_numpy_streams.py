"""`numpy.random` in compiled code draws what it draws in Python."""

import numpy as np
import pytest

from keelback import jit, prange
from keelback.errors import TypingError

NAN = float("nan")
VALUES = (0.0, -1.0, 1e-9, 0.004, 0.3, 0.5, 0.9, 1.0, 1.5, 7.0, 45.0, 2e6)
KINDS = pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])


def one_parameter(rng, law, a, n):
    match law:
        case 0:
            return rng.chisquare(a, n)
        case 1:
            return rng.exponential(a, n)
        case 2:
            return rng.pareto(a, n)
        case 3:
            return rng.power(a, n)
        case 4:
            return rng.rayleigh(a, n)
        case 5:
            return rng.standard_t(a, n)
        case 6:
            return rng.weibull(a, n)
        case 7:
            return rng.standard_gamma(a, n)
        case 8:
            return rng.geometric(a, n)
        case 9:
            return rng.logseries(a, n)
        case 10:
            return rng.poisson(a, n)
        case 11:
            return rng.zipf(min(a, 99), n)
        case _:
            return rng.standard_cauchy(n)


def two_parameters(rng, law, a, b, n):
    match law:
        case 0:
            return rng.beta(a, b, n)
        case 1:
            return rng.gamma(a, b, n)
        case 2:
            return rng.gumbel(a, b, n)
        case 3:
            return rng.laplace(a, b, n)
        case 4:
            return rng.logistic(a, b, n)
        case 5:
            return rng.lognormal(a, b, n)
        case 6:
            return rng.noncentral_chisquare(a, b, n)
        case 7:
            return rng.noncentral_f(a, 3, b, n)
        case 8:
            return rng.f(a, b, n)
        case 9:
            return rng.normal(a, b, n)
        case 10:
            return rng.vonmises(a, b, n)
        case 11:
            return rng.wald(a, b, n)
        case 12:
            return rng.triangular(a, b, 7, n)
        case 13:
            return rng.uniform(a, b, n)
        case 14:
            return rng.binomial(int(a * 30), b, n)
        case 15:
            return rng.negative_binomial(a, max(b, 0.004), n)
        case 16:
            return rng.hypergeometric(int(a * 20), int(b * 20), int(a * 9 + b * 13), n)
        case 17:
            return rng.dirichlet((a, b, a), n)
        case _:
            return rng.multinomial(int(a * 9), [b / 2, b / 3, 0, 0.1], n)


def agree(compiled, rngs, *args):
    """Far quicker than `check`. The streams go on, so a difference in state shows next time."""
    outcomes = []
    for function, rng in zip((compiled, compiled.py_func), rngs):
        try:
            outcomes.append(function(rng, *args))
        except ValueError:
            outcomes.append(np.array([-1], np.int8))
    np.testing.assert_allclose(*outcomes, rtol=1e-12, atol=1e-300, strict=True, err_msg=str(args))


@KINDS
def test_distributions_and_their_limits(njit, make):
    rngs, one, two = (make(1), make(1)), njit(one_parameter), njit(two_parameters)
    for a in VALUES:
        for law in range(13):
            agree(one, rngs, law, a, 500)
        for b in VALUES:
            for law in range(19):
                agree(two, rngs, law, a, b, 100)


def scalars(rng, n):
    total = 0.0
    for _ in range(n):
        total += rng.random() + rng.uniform(2, 5) + rng.standard_normal() + rng.poisson(3)
    return (
        total,
        rng.binomial(10, 0.5),
        rng.choice(7),
        rng.standard_exponential(),
        rng.random((2, 3)),
    )


@pytest.mark.parametrize("bits", ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"])
@pytest.mark.parametrize("wrapper", [np.random.Generator, np.random.RandomState])
def test_any_bit_generator(check, wrapper, bits):
    check(lambda rng: (scalars(rng, 700), rng.normal()), wrapper(getattr(np.random, bits)(5)))


def test_ziggurats_in_both_precisions(check, rng):
    def draws(rng, n, out):
        rng.random(out=out)
        return (
            rng.standard_normal(n),
            rng.standard_exponential(n),
            rng.standard_normal(n, np.float32),
            rng.standard_exponential(n, np.float32),
            rng.standard_exponential(9, method="inv"),
            rng.standard_gamma(0.5, 99, np.float32),
            rng.standard_gamma(4, 99, "float32"),
            rng.random(dtype=np.float32),
        )

    for out in np.zeros((2, 3), order="F"), np.zeros((3, 4), np.float32).T:
        check(draws, rng, 50_000, out, ulps=1)


@KINDS
def test_array_parameters(check, make):
    def draws(rng, loc, scale, size):
        return rng.normal(loc, scale), rng.binomial([3, 90], 0.4, size), rng.uniform(loc, 9)

    for scale, size in ([1.0, 2.0], (3, 2)), ([1.0, -2.0], (3, 2)), ([1.0, NAN], (2, 3)):
        check(draws, make(2), np.arange(3)[:, None], np.array(scale), size)


def legacy_integers(rng, low, high, n):
    return (
        rng.randint(low, high), rng.randint(low, high, n), rng.randint(low, high, (n, 2)).T,
        rng.randint(2, size=n, dtype=bool), rng.randint(-5, 90, n, np.int8),
        rng.randint(700, dtype=np.uint16), rng.randint(0, 2**64, n, np.uint64),
        rng.randint([1, 2, 3], 200, dtype=np.uint8), rng.randint(low, np.array([high, high])),
    )  # fmt: skip


def new_integers(rng, low, high, n):
    return (
        rng.integers(low, high), rng.integers(low, high, n, endpoint=True),
        rng.integers(2, size=n, dtype=bool), rng.integers(-5, 90, n, np.int8),
        rng.integers(700, dtype=np.uint16), rng.integers(0, 2**64, n, np.uint64),
        rng.integers([1, 2, 3], 200, dtype=np.uint8), rng.integers(low, np.array([high, high])),
    )  # fmt: skip


def test_integers(check, rng):
    ends = (0, 1), (3, 3), (-4, 9), (0, 2**32), (0, 2**32 - 1), (1, 3 << 30), (-(2**63), 2**63 - 1)
    for low, high in ends:
        check(legacy_integers, np.random.RandomState(3), low, high, 70)
        check(new_integers, rng, low, high, 70)
    check(lambda: np.random.randint(0, 257, dtype=np.uint8))


@KINDS
def test_choices_and_shuffles(check, make):
    def choose(rng, a, p, n, replace, rows):
        rng.shuffle(rows)
        return (
            rng.choice(a), rng.choice(a, p=p), rng.choice(a, n, replace),
            rng.choice(len(a), (n, 1), replace, p), rng.permutation(5), rng.permutation(a),
        )  # fmt: skip

    rows = np.arange(12).reshape(4, 3)
    for count, n in (0, 1), (6, 0), (6, 5), (6, 7), (11_000, 30), (11_000, 600):
        for replace in True, False:
            p = np.arange(count) / max(np.arange(count).sum(), 1)
            check(choose, make(4), np.arange(count) * 1.5, p, n, replace, rows)
    check(choose, make(4), np.ones(2), np.ones(2), 1, True, rows)


def test_along_an_axis(check, rng):
    def along(rng, a, axis):
        rng.shuffle(a, axis)
        return rng.permutation(a, axis), rng.choice(a, 2, False, axis=axis, shuffle=False)

    for axis in 0, -1, 2:
        check(along, rng, np.arange(12).reshape(4, 3), axis)


def test_python_and_compiled_code_take_turns(njit):
    def draw():
        return np.random.randn(), np.random.rand(), np.random.randint(9), np.random.ranf()

    compiled = njit(draw)
    np.random.seed(6)
    expected = [draw() for _ in range(400)]
    np.random.seed(6)
    assert [(draw if k % 3 == 0 else compiled)() for k in range(400)] == expected


def test_seeding(check):
    def seeded(seed):
        np.random.standard_normal()
        rng = np.random.default_rng(seed)
        first = rng.random(), rng.integers(9, size=3), rng.normal()
        np.random.seed(seed % 2**33)
        second = np.random.normal(size=3)
        np.random.seed([seed % 99, 7])
        return first, second, np.random.rand(2, 2)

    for seed in 0, 42, -1, 2**32, 2**62 + 5:
        check(seeded, seed)


def test_no_seed_means_fresh_entropy(njit):
    @njit
    def fresh():
        np.random.seed()
        return np.random.default_rng().random(), np.random.random()

    assert len({*fresh(), *fresh()}) == 4


def test_a_global_generator_is_shared(njit):
    rng, twin = np.random.default_rng(7), np.random.default_rng(7)
    draw = njit(lambda: rng.random())
    assert [draw(), rng.random(), draw()] == twin.random(3).tolist()
    rng = np.random.default_rng(8)
    assert draw() == np.random.default_rng(8).random()


def test_a_subclass_is_refused(njit):
    class Loaded(np.random.Generator):
        pass

    with pytest.raises(TypingError, match="Loaded"):
        njit(lambda rng: rng.random())(Loaded(np.random.PCG64()))


def test_a_parallel_loop_that_draws_from_a_shared_generator_keeps_its_order(check, rng):
    def fill(rng, out):
        for k in prange(len(out)):
            out[k] = rng.random() + rng.integers(9)

    check(fill, rng, np.empty(20_000), parallel=True)


def test_a_call_that_has_drawn_is_not_run_again(backend, rng):
    @jit(backend=backend)
    def overflow(rng, n):
        return rng.random() + n * n

    with pytest.raises(OverflowError):
        overflow(rng, 2**40)
