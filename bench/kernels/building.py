"""Joining, repeating, taking, polynomials, times and structures, at 10, 10⁴ and 10⁷ elements."""

from typing import Any

import numpy as np
from registry import timed

BODY = np.dtype([("mass", "f8"), ("at", "f8"), ("speed", "f8"), ("kind", "i4")], align=True)


def vector(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.random(n),)


def matrix(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    rows = int(n**0.5)
    return (rng.random((rows, n // rows)),)


def size(rng: np.random.Generator, n: int) -> tuple[int]:
    return (n,)


def with_indices(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random(n), rng.integers(0, n, n // 4)


def with_counts(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random(n // 2), rng.integers(0, 5, n // 2)


def with_coefficients(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random(n), rng.random(6)


def triples(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random((n // 3, 3)), rng.random((n // 3, 3))


def bits(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.integers(0, 2, n, np.uint8),)


def stamps(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.integers(0, 10**9, n).view("M8[s]"), rng.integers(0, 10**4, n).view("M8[D]")


def bodies(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (np.ones(n // 4, BODY),)


@timed(vector)
def concatenate(a: np.ndarray) -> Any:
    return np.concatenate((a, a[::2]))


@timed(matrix)
def stack_expressions(a: np.ndarray) -> Any:
    return np.vstack((a + 1, a * 2))


@timed(matrix)
def hstack(a: np.ndarray) -> Any:
    return np.hstack((a, a))


@timed(vector)
def column_stack(a: np.ndarray) -> Any:
    return np.column_stack((a, a))


@timed(vector)
def append(a: np.ndarray) -> Any:
    return np.append(a, 1.0)


@timed(vector)
def delete(a: np.ndarray) -> Any:
    return np.delete(a, 3)


@timed(vector)
def roll(a: np.ndarray) -> Any:
    return np.roll(a, 3)


@timed(vector)
def repeat(a: np.ndarray) -> Any:
    return np.repeat(a, 2)


@timed(with_counts)
def repeat_each(a: np.ndarray, counts: np.ndarray) -> Any:
    return np.repeat(a, counts)


@timed(matrix, numba=False)
def tile(a: np.ndarray) -> Any:
    return np.tile(a, 2)


@timed(matrix, numba=False)
def pad(a: np.ndarray) -> Any:
    return np.pad(a, 2, "reflect")


@timed(with_indices)
def take(a: np.ndarray, places: np.ndarray) -> Any:
    return np.take(a, places)


@timed(vector)
def select(a: np.ndarray) -> Any:
    return np.select([a < 0.3, a > 0.6], [a, -a], 0.0)


@timed(matrix)
def eye(a: np.ndarray) -> Any:
    return np.eye(len(a))


@timed(matrix)
def triangle(a: np.ndarray) -> Any:
    return np.tril(a)


@timed(matrix, numba=False)
def grid(a: np.ndarray) -> Any:
    x, y = np.meshgrid(a[0], a[1])
    return x * x + y


@timed(size)
def hanning(n: int) -> Any:
    return np.hanning(n)


@timed(size, 6)
def kaiser(n: int) -> Any:
    return np.kaiser(n, 8.6)


@timed(with_coefficients)
def polyval(x: np.ndarray, c: np.ndarray) -> Any:
    return np.polynomial.polynomial.polyval(x, c)


@timed(triples)
def cross(a: np.ndarray, b: np.ndarray) -> Any:
    return np.cross(a, b)


@timed(bits, numba=False)
def packbits(a: np.ndarray) -> Any:
    return np.packbits(a)


@timed(bits, numba=False)
def unpackbits(a: np.ndarray) -> Any:
    return np.unpackbits(a[: len(a) // 8])


@timed(stamps, numba=False)
def time_differences(a: np.ndarray, b: np.ndarray) -> Any:
    return a - b


@timed(bodies)
def fields(a: np.ndarray) -> Any:
    return a["at"] + a["mass"] * a["speed"]


@timed(bodies)
def copy_structures(a: np.ndarray) -> Any:
    # Numba crashes on a field of one record of a large temporary, so the field is taken first.
    return a["mass"].sum() + a.copy()["mass"][-1]
