"""Random draws, one at a time and as arrays, at 10, 10⁴ and 10⁷ of them."""

import random
from typing import Any

import numpy as np
from registry import Function, kernel, njit

Generator = np.random.Generator


def timed(numpy: Function | None = None) -> Function:
    """Without a NumPy version, the undecorated function is its own."""
    sizes = {"10": 10, "10⁴": 10**4, "10⁷": 10**7}

    def register(function: Function) -> Function:
        timer = kernel(lambda rng, n: (rng, n), numpy or function, compared=False, **sizes)
        return timer(njit(function))

    return register


def looped(draw: Function) -> Function:
    """A function that sums single draws."""
    compiled = njit(draw)

    def total(rng: Generator, n: int) -> float:
        result = 0.0
        for _ in range(n):
            result += compiled(rng)
        return result

    total.__name__ = draw.__name__
    return total


@timed(lambda rng, n: np.random.random(n).sum())
@looped
def each_legacy_random(rng: Generator) -> Any:
    return np.random.random()


@timed(lambda rng, n: np.random.normal(size=n).sum())
@looped
def each_legacy_normal(rng: Generator) -> Any:
    return np.random.normal()


@timed(lambda rng, n: np.random.randint(0, 100, n).sum())
@looped
def each_legacy_integer(rng: Generator) -> Any:
    return np.random.randint(0, 100)


@timed(lambda rng, n: np.random.random(n).sum())
@looped
def each_python_random(rng: Generator) -> Any:
    return random.random()


@timed(lambda rng, n: rng.random(n).sum())
@looped
def each_random(rng: Generator) -> Any:
    return rng.random()


@timed(lambda rng, n: rng.standard_normal(n).sum())
@looped
def each_normal(rng: Generator) -> Any:
    return rng.standard_normal()


@timed(lambda rng, n: rng.integers(0, 100, n).sum())
@looped
def each_integer(rng: Generator) -> Any:
    return rng.integers(0, 100)


@timed()
def legacy_random(rng: Generator, n: int) -> Any:
    return np.random.random(n)


@timed()
def normal(rng: Generator, n: int) -> Any:
    return rng.standard_normal(n)


@timed()
def integers(rng: Generator, n: int) -> Any:
    return rng.integers(0, 100, n)


@timed()
def poisson(rng: Generator, n: int) -> Any:
    return rng.poisson(30.0, n)


@timed()
def permutation(rng: Generator, n: int) -> Any:
    return rng.permutation(n)
