"""Products, norms, decompositions and Fourier transforms. A matrix's size is its side."""

from typing import Any

import numpy as np
from registry import Function, Inputs, kernel, njit


def timed(inputs: Inputs, *sizes: int, numba: bool = True) -> Function:
    """The undecorated function is its own NumPy version."""
    named = {str(size): size for size in sizes}
    return lambda function: kernel(inputs, function, numba=numba, **named)(njit(function))


def vectors(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random(n), rng.random(n)


def matrices(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random((n, n)), rng.random((n, n))


def singles(rng: np.random.Generator, n: int) -> tuple[np.ndarray, ...]:
    return tuple(a.astype(np.float32) for a in matrices(rng, n))


def integers(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.integers(0, 9, (n, n)), rng.integers(0, 9, (n, n))


def stacks(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random((1000, n, n)), rng.random((1000, n, n))


def system(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random((n, n)), rng.random(n)


def tall_system(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.random((5 * n, n)), rng.random(5 * n)


def matrix(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.random((n, n)),)


def definite(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    a = rng.normal(size=(n, n))
    return (a @ a.T + np.eye(n),)


def complex_matrix(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.random((n, n)) + 1j * rng.random((n, n)),)


def signal(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.random(n),)


@timed(vectors, 10, 10**4, 10**7)
def dot(a: np.ndarray, b: np.ndarray) -> Any:
    return a @ b


@timed(vectors, 10, 10**4, 10**7)
def distance(a: np.ndarray, b: np.ndarray) -> Any:
    return np.linalg.norm(a - b)


@timed(system, 3, 100, 2000)
def matrix_vector(a: np.ndarray, x: np.ndarray) -> Any:
    return a @ x


@timed(system, 3, 100, 2000)
def vector_matrix(a: np.ndarray, x: np.ndarray) -> Any:
    return x @ a


@timed(matrices, 3, 10, 100, 600)
def matrix_product(a: np.ndarray, b: np.ndarray) -> Any:
    return a @ b


@timed(singles, 10, 100, 600)
def single_product(a: np.ndarray, b: np.ndarray) -> Any:
    return a @ b.T


@timed(complex_matrix, 10, 100, 300)
def complex_product(a: np.ndarray) -> Any:
    return a @ a


@timed(matrix, 10, 100, 600)
def gram(a: np.ndarray) -> Any:
    return a.T @ a


@timed(integers, 3, 100, numba=False)
def integer_product(a: np.ndarray, b: np.ndarray) -> Any:
    return a @ b


@timed(stacks, 3, 16, numba=False)
def stacked_product(a: np.ndarray, b: np.ndarray) -> Any:
    return a @ b


@timed(matrices, 3, 100, numba=False)
def einsum(a: np.ndarray, b: np.ndarray) -> Any:
    return np.einsum("ij,kj->ik", a, b)


@timed(system, 3, 30, 500)
def solve(a: np.ndarray, b: np.ndarray) -> Any:
    return np.linalg.solve(a, b)


@timed(matrix, 3, 30, 300)
def inv(a: np.ndarray) -> Any:
    return np.linalg.inv(a)


@timed(matrix, 3, 30, 300)
def det(a: np.ndarray) -> Any:
    return np.linalg.det(a)


@timed(matrix, 3, 30, 300)
def qr(a: np.ndarray) -> Any:
    return np.linalg.qr(a)


@timed(matrix, 3, 30, 300)
def svd(a: np.ndarray) -> Any:
    return np.linalg.svd(a)[1]


@timed(definite, 3, 30, 300)
def cholesky(a: np.ndarray) -> Any:
    return np.linalg.cholesky(a)


@timed(definite, 3, 30, 300)
def eigh(a: np.ndarray) -> Any:
    return np.linalg.eigh(a)[0]


@timed(complex_matrix, 3, 30, 100)
def eig(a: np.ndarray) -> Any:
    return np.abs(np.linalg.eig(a)[0]).sum()


@timed(tall_system, 3, 30, 200)
def lstsq(a: np.ndarray, b: np.ndarray) -> Any:
    return np.linalg.lstsq(a, b, 1e-12)


@timed(signal, 16, 10**4, 2**20, numba=False)
def fft(x: np.ndarray) -> Any:
    return np.fft.fft(x)


@timed(signal, 16, 10**4, 2**20, numba=False)
def real_round_trip(x: np.ndarray) -> Any:
    return np.fft.irfft(np.fft.rfft(x))


@timed(complex_matrix, 4, 100, 512, numba=False)
def fft2(a: np.ndarray) -> Any:
    return np.fft.fft2(a)
