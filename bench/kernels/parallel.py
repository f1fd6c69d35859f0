"""Threads: the cost of entering a loop, how compute-bound loops scale, and shared array work.

For scaling, compare each `_on_all` kernel with its `_on_one` twin.
"""

import numpy as np
from registry import Function, kernel, njit, prange

SIZES = {"10": 10, "10⁴": 10**4, "10⁷": 10**7}


def vector(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.random(n),)


def twins(compared: bool = True) -> Function:
    def register(function: Function) -> None:
        for suffix, parallel in (("one", False), ("all", True)):
            compiled = njit(function, parallel=parallel)
            compiled.__name__ = f"{function.__name__}_on_{suffix}"
            kernel(vector, compared=compared, **{"10⁵": 10**5})(compiled)

    return register


@kernel(vector, **{"2": 2, "100": 100})
@njit(parallel=True)
def entering(a: np.ndarray) -> None:
    for i in prange(len(a)):
        a[i] = i


@kernel(vector, **{"2": 2, "100": 100})
@njit(parallel=True)
def entering_a_reduction(a: np.ndarray) -> float:
    total = 0.0
    for i in prange(len(a)):
        total += a[i]
    return total


@twins()
def orbits(starts: np.ndarray) -> int:
    escaped = 0
    for i in prange(len(starts)):
        x, c, steps = 0.0, 0.25 + starts[i] / 1000, 0
        while x < 2 and steps < 200:
            x, steps = x * x + c, steps + 1
        escaped += steps
    return escaped


@twins(compared=False)
def walks(starts: np.ndarray) -> float:
    total = 0.0
    for i in prange(len(starts)):
        x = starts[i]
        for _ in range(20):
            x += np.random.normal()
        total += x * x
    return total


@twins(compared=False)
def darts(starts: np.ndarray) -> int:
    inside = 0
    for _ in prange(len(starts)):
        inside += np.random.random() ** 2 + np.random.random() ** 2 < 1
    return inside


@kernel(vector, lambda a: np.sum(np.sqrt(a) * a), **SIZES)
@njit(parallel=True)
def fused_sum(a: np.ndarray) -> float:
    return np.sum(np.sqrt(a) * a)


@kernel(vector, np.max, **SIZES)
@njit(parallel=True)
def greatest(a: np.ndarray) -> float:
    return a.max()


@kernel(vector, lambda a: a.fill(1.0), **SIZES)
@njit(parallel=True)
def filling(a: np.ndarray) -> None:
    a[:] = 1.0
