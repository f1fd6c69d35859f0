"""Sorting, order statistics, histograms and calculus on samples, at 10, 10⁴ and 10⁷ elements."""

from typing import Any

import numpy as np
from registry import timed


def vector(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.random(n),)


def singles(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.random(n, np.float32),)


def with_gaps(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (np.where(rng.random(n) < 0.1, np.nan, rng.random(n)),)


def labels(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.integers(0, n // 10 + 2, n),)


def table_and_points(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return np.sort(rng.random(min(n, 1000))), rng.random(n)


@timed(vector, 6)
def sort(a: np.ndarray) -> Any:
    return np.sort(a)


@timed(singles, 6)
def sort_singles(a: np.ndarray) -> Any:
    return np.sort(a)


@timed(vector, 6)
def argsort(a: np.ndarray) -> Any:
    return np.argsort(a)


@timed(labels, 6)
def unique(a: np.ndarray) -> Any:
    return np.unique(a)


@timed(labels, 6)
def isin(a: np.ndarray) -> Any:
    return np.isin(a, a[: len(a) // 20 + 1])


@timed(table_and_points, 6)
def searchsorted(a: np.ndarray, x: np.ndarray) -> Any:
    return np.searchsorted(a, x)


@timed(vector, 6)
def median(a: np.ndarray) -> Any:
    return np.median(a)


@timed(vector, 6)
def percentile(a: np.ndarray) -> Any:
    return np.percentile(a, (25, 75))


@timed(vector)
def std(a: np.ndarray) -> Any:
    return a.std()


@timed(with_gaps)
def nanmean(a: np.ndarray) -> Any:
    return np.nanmean(a)


@timed(with_gaps)
def nanmax(a: np.ndarray) -> Any:
    return np.nanmax(a)


@timed(vector)
def cumsum(a: np.ndarray) -> Any:
    return a.cumsum()


@timed(vector)
def diff(a: np.ndarray) -> Any:
    return np.diff(a)


@timed(labels, 6)
def bincount(a: np.ndarray) -> Any:
    return np.bincount(a)


@timed(vector, 6)
def histogram(a: np.ndarray) -> Any:
    return np.histogram(a, 50)


@timed(table_and_points, 6)
def interp(a: np.ndarray, x: np.ndarray) -> Any:
    return np.interp(x, a, a)


@timed(vector, 6)
def convolve(a: np.ndarray) -> Any:
    return np.convolve(a, a[:7])
