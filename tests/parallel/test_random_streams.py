"""Each iteration of a parallel loop draws from a stream of its own."""

import random

import numpy as np
import pytest

import keelback
from keelback import prange, set_num_threads

MASK = 2**64 - 1


def iteration_bits(key, iteration, is_python=False):
    low = key + (2 * iteration + is_python + 1) * 0x9E3779B97F4A7C15 & MASK
    low = (low ^ low >> 30) * 0xBF58476D1CE4E5B9 & MASK
    low = (low ^ low >> 27) * 0x94D049BB133111EB & MASK
    bits = np.random.PCG64()
    increment = 0x5851F42D4C957F2D14057B7EF767814F
    bits.state = {**bits.state, "state": {"state": key << 64 | low ^ low >> 31, "inc": increment}}
    return bits


def numpy_key():
    return int(np.random.randint(0, 2**64, dtype=np.uint64))


def several(bits):
    legacy, normal = np.random.RandomState(bits), np.random.Generator(bits).normal
    return legacy.random(), normal(), legacy.randint(1000), legacy.gamma(2.0, 1.0, 3).sum()


@keelback.njit
def compiled_callee():
    return np.random.random(), np.random.normal()


@keelback.njit(parallel=True)
def parallel_callee():
    total = 0
    for _ in prange(1):
        total += np.random.randint(1000)
    return total


def through_callees(out):
    def closure():
        return np.random.gamma(2.0, 1.0, 3).sum()

    for i in prange(2, len(out)):
        out[i] = (*compiled_callee(), parallel_callee(), closure())
    return np.random.random()


@pytest.fixture(autouse=True)
def all_threads_afterwards():
    yield
    set_num_threads(keelback.config.NUM_THREADS)


def test_iterations_and_their_callees_draw_from_streams_derived_from_one_key(njit):
    np.random.seed(5)
    key, after = numpy_key(), np.random.random()
    expected = [several(iteration_bits(key, i)) for i in range(700)]
    compiled = njit(parallel=True)(through_callees)
    for threads in (1, 3, 4):
        set_num_threads(threads)
        np.random.seed(5)
        out = np.zeros((702, 4))
        assert compiled(out) == after
        np.testing.assert_allclose(out[2:], expected, rtol=1e-13)


def test_each_module_gives_a_key_only_to_loops_that_draw_from_it(njit):
    @njit(parallel=True)
    def run(out):
        for i in prange(len(out)):
            out[i] = i
        for i in prange(len(out)):
            out[i] = random.random()

    np.random.seed(1)
    random.seed(1)
    out, twin = np.empty(300), random.Random(1)
    run(out)
    key = twin.getrandbits(32) << 32 | twin.getrandbits(32)
    streams = [np.random.RandomState(iteration_bits(key, i, True)) for i in range(300)]
    assert out.tolist() == [stream.random() for stream in streams]
    assert random.random() == twin.random()
    assert np.random.random() == np.random.RandomState(1).random()


def test_seeding_in_an_iteration_affects_only_that_iteration(njit):
    @njit(parallel=True)
    def run(out, every):
        for i in prange(len(out)):
            if i % every == 0:
                np.random.seed(i)
            out[i] = np.random.random()
        return np.random.random()

    seeded, unseeded = np.empty(900), np.empty(900)
    np.random.seed(2)
    after = run(unseeded, 1000)
    np.random.seed(2)
    assert run(seeded, 2) == after
    assert seeded[1::2].tolist() == unseeded[1::2].tolist()
    assert seeded[::2].tolist() == [np.random.default_rng(i).random() for i in range(0, 900, 2)]


def test_neighbouring_iterations_and_modules_are_unrelated(njit):
    @njit(parallel=True)
    def run(out):
        for i in prange(len(out)):
            out[i] = np.random.random(), np.random.random(), random.random()

    out = np.empty((100_000, 3))
    np.random.seed([3])
    random.seed(3)
    run(out)
    columns = np.hstack([out[1:], out[:-1]]).T
    assert np.abs(np.corrcoef(columns) - np.eye(6)).max() < 0.015
    assert np.abs(np.bincount((out * 20).astype(int).ravel()) / 15_000 - 1).max() < 0.04


def own_generators(out):
    for i in prange(len(out)):
        out[i] = np.random.default_rng(i).normal()


def shared_generator(out):
    rng = np.random.default_rng(0)
    for i in prange(len(out)):
        out[i] = rng.random()


def held_generator(out):
    rng = np.random.default_rng(0)
    for i in prange(len(out)):
        held = [rng]
        out[i] = held[0].integers(9)


def every_module(out):
    for i in prange(len(out)):
        order = np.random.permutation(4)
        out[i] = random.gauss(0, 1) + random.randrange(9) + order[np.random.choice(4)]


@pytest.mark.parametrize("function", [own_generators, shared_generator, held_generator])
def test_generators_made_in_compiled_code_give_numpys_numbers(check, function):
    check(function, np.empty(5000), parallel=True)


@pytest.mark.parametrize(
    ("function", "is_parallel"),
    [(every_module, True), (own_generators, True), (shared_generator, False)],
)
def test_only_a_shared_generator_keeps_a_loop_in_order(capsys, function, is_parallel):
    compiled = keelback.njit(parallel=True, backend="cranelift")(function)
    compiled(np.empty(5000))
    compiled.parallel_diagnostics()
    (remark,) = [line for line in capsys.readouterr().out.splitlines() if "`prange(" in line]
    assert ("runs in parallel" in remark) == is_parallel
