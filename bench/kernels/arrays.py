"""Array expressions, reductions, indexing and creation, at 10, 10⁴ and 10⁷ elements."""

from typing import Any

import numpy as np
from registry import timed


def vector(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.random(n),)


def vectors(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random(n), rng.random(n)


def matrix(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    rows = int(n**0.5)
    return (rng.random((rows, n // rows)),)


def with_indices(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random(n), rng.integers(0, n, n)


@timed(vectors)
def add(a: np.ndarray, b: np.ndarray) -> Any:
    return a + b


@timed(vectors)
def polynomial(a: np.ndarray, b: np.ndarray) -> Any:
    return 3 * a**2 - a * b + 0.5


@timed(matrix)
def broadcast(a: np.ndarray) -> Any:
    return a * a[0] + a[:, :1]


@timed(vectors)
def slice_store(a: np.ndarray, out: np.ndarray) -> None:
    out[1:] = a[1:] + a[:-1]


@timed(vectors)
def choose(a: np.ndarray, b: np.ndarray) -> Any:
    return np.where(a > b, a, 0.0)


@timed(vector)
def clip(a: np.ndarray) -> Any:
    return np.clip(a, 0.25, 0.75)


@timed(vector)
def total(a: np.ndarray) -> Any:
    return a.sum()


@timed(vectors)
def distance(a: np.ndarray, b: np.ndarray) -> Any:
    return ((a - b) ** 2).sum()


@timed(vector)
def greatest(a: np.ndarray) -> Any:
    return a.max()


@timed(vector)
def place_of_least(a: np.ndarray) -> Any:
    return a.argmin()


@timed(vector)
def all_positive(a: np.ndarray) -> Any:
    return (a >= 0).all()


@timed(matrix)
def column_sums(a: np.ndarray) -> Any:
    return a.sum(axis=0)


@timed(matrix)
def row_sums(a: np.ndarray) -> Any:
    return a.sum(axis=1)


@timed(matrix)
def column_argmax(a: np.ndarray) -> Any:
    return np.argmax(a, axis=0)


@timed(with_indices)
def gather(a: np.ndarray, indices: np.ndarray) -> Any:
    return a[indices]


@timed(with_indices)
def scatter(a: np.ndarray, indices: np.ndarray) -> None:
    a[indices] = 1.0


@timed(vector)
def compress(a: np.ndarray) -> Any:
    return a[a > 0.5]


@timed(vectors)
def mask_store(a: np.ndarray, out: np.ndarray) -> None:
    out[a > 0.5] = 0.0


@timed(vector)
def copy(a: np.ndarray) -> Any:
    return a.copy()


@timed(matrix)
def transposed_copy(a: np.ndarray) -> Any:
    return np.ascontiguousarray(a.T)


@timed(lambda rng, n: (n,))
def ones(n: int) -> Any:
    return np.ones(n)


@timed(lambda rng, n: (n,))
def arange(n: int) -> Any:
    return np.arange(n)


@timed(lambda rng, n: (n,))
def linspace(n: int) -> Any:
    return np.linspace(0.0, 1.0, n)
