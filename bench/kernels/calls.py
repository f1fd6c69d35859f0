"""The cost of a call from Python."""

import numpy as np
from registry import kernel, njit

SCALE = 2.5
WEIGHTS = np.ones(4)


@kernel(lambda rng, n: (), small=1)
@njit
def no_arguments() -> int:
    return 1


@kernel(lambda rng, n: (1.5, 2), small=1)
@njit
def two_numbers(x: float, n: int) -> float:
    return x * n


@kernel(lambda rng, n: (rng.random(n), rng.random((n, n))), small=4)
@njit
def two_arrays(vector: np.ndarray, matrix: np.ndarray) -> float:
    return vector[0] + matrix[0, 0]


@kernel(lambda rng, n: (1.5,), small=1)
@njit
def global_number(x: float) -> float:
    return x * SCALE


@kernel(lambda rng, n: (rng.random(n),), small=4)
@njit
def global_array(vector: np.ndarray) -> float:
    return np.sqrt(vector[0]) * WEIGHTS[0]


@kernel(lambda rng, n: (n,), numpy=np.zeros, small=4)
@njit
def new_array(n: int) -> np.ndarray:
    return np.zeros(n)
