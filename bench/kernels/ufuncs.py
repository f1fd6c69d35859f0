"""`vectorize`, `guvectorize` and `stencil`."""

from typing import Any

import numpy as np
from registry import wrapped


def vector(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.normal(size=n),)


def pair(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.normal(size=n), rng.normal(size=n)


def square(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.random((round(n**0.5),) * 2),)


def bordered(a: np.ndarray) -> Any:
    return np.pad(a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] - 4 * a[1:-1, 1:-1], 1)


@wrapped(vector, lambda x: np.log1p(np.exp(x)), "vectorize")
def softplus(x: float) -> Any:
    return np.log1p(np.exp(x))


@wrapped(
    pair,
    lambda a, b: np.where(abs(a - b) < 1, 0.5 * (a - b) ** 2, abs(a - b) - 0.5),
    "vectorize",
    ["f8(f8, f8)"],
)
def huber(a: float, b: float) -> float:
    error = abs(a - b)
    return 0.5 * error * error if error < 1 else error - 0.5


@wrapped(vector, lambda x: np.sin(x) * np.exp(-x * x), "vectorize", ["f8(f8)"], target="parallel")
def threaded_wavelet(x: float) -> Any:
    return np.sin(x) * np.exp(-x * x)


@wrapped(
    square,
    lambda a: a / np.sqrt((a * a).sum(1, keepdims=True)),
    "guvectorize",
    ["(f8[:], f8[:])"],
    "(n)->(n)",
)
def normalize_rows(row: np.ndarray, out: np.ndarray) -> None:
    out[:] = row / np.sqrt(np.sum(row * row))


@wrapped(square, bordered, "stencil")
def laplacian(a: np.ndarray) -> Any:
    return a[-1, 0] + a[1, 0] + a[0, -1] + a[0, 1] - 4 * a[0, 0]
