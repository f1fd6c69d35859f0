"""Loop nests whose indices are linear in the counters."""

import numpy as np
from registry import kernel, njit


def blur_numpy(image: np.ndarray, out: np.ndarray) -> None:
    sides = image[:-2, 1:-1] + image[2:, 1:-1] + image[1:-1, :-2] + image[1:-1, 2:]
    out[1:-1, 1:-1] = 0.5 * image[1:-1, 1:-1] + 0.125 * sides


@kernel(lambda rng, n: (rng.random((n, n)), np.zeros((n, n))), blur_numpy, small=32, large=1000)
@njit
def blur(image: np.ndarray, out: np.ndarray) -> None:
    for i in range(1, image.shape[0] - 1):
        for j in range(1, image.shape[1] - 1):
            sides = image[i - 1, j] + image[i + 1, j] + image[i, j - 1] + image[i, j + 1]
            out[i, j] = 0.5 * image[i, j] + 0.125 * sides


@kernel(lambda rng, n: (rng.random((n, n)), rng.random((n, n))), np.matmul, small=12, large=250)
@njit
def matrix_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            for j in range(b.shape[1]):
                out[i, j] += a[i, k] * b[k, j]
    return out


@kernel(lambda rng, n: (rng.random(n), rng.random(16)), np.correlate, small=200, large=500_000)
@njit
def moving_filter(signal: np.ndarray, taps: np.ndarray) -> np.ndarray:
    out = np.empty(len(signal) - len(taps) + 1)
    for i in range(len(out)):
        total = 0.0
        for k in range(len(taps)):
            total += signal[i + k] * taps[k]
        out[i] = total
    return out


def summed_area_numpy(pixels: np.ndarray) -> np.ndarray:
    return np.pad(pixels.cumsum(0, dtype=np.int64).cumsum(1), ((1, 0), (1, 0)))


@kernel(
    lambda rng, n: (rng.integers(0, 256, (n, n), np.uint8),),
    summed_area_numpy,
    small=32,
    large=1000,
)
@njit
def summed_area(pixels: np.ndarray) -> np.ndarray:
    rows, columns = pixels.shape
    table = np.zeros((rows + 1, columns + 1), np.int64)
    for i in range(rows):
        for j in range(columns):
            table[i + 1, j + 1] = table[i, j + 1] + table[i + 1, j] - table[i, j] + pixels[i, j]
    return table


@kernel(lambda rng, n: (rng.random((n, n)) + n * np.eye(n), rng.random(n)), small=24, large=1200)
@njit
def back_substitution(upper: np.ndarray, right: np.ndarray) -> np.ndarray:
    n = len(right)
    x = np.empty(n)
    for i in range(n - 1, -1, -1):
        rest = right[i]
        for j in range(i + 1, n):
            rest -= upper[i, j] * x[j]
        x[i] = rest / upper[i, i]
    return x
