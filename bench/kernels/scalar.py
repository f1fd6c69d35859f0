"""Loops and recursion over numbers."""

import math

import numpy as np
from registry import kernel, njit


def count(rng: np.random.Generator, n: int) -> tuple[int]:
    return (n,)


@njit
def common_divisor(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return a


@kernel(count, small=30, large=700)
@njit
def coprime_pairs(n: int) -> int:
    pairs = 0
    for a in range(1, n):
        for b in range(1, a):
            if common_divisor(a, b) == 1:
                pairs += 1
    return pairs


@kernel(count, small=300, large=500_000)
@njit
def digit_squares(n: int) -> int:
    total = 0
    for number in range(n):
        while number > 0:
            digit = number % 10
            total += digit * digit
            number //= 10
    return total


@kernel(count, small=1_000, large=2_000_000)
@njit
def lehmer_walk(n: int) -> int:
    state, position = 1, 0
    for _ in range(n):
        state = state * 48_271 % 2_147_483_647
        position += (state & 2) - 1
    return position


@kernel(count, small=1_000, large=2_000_000)
@njit
def lorenz_height(n: int) -> float:
    x, y, z, dt = 1.0, 1.0, 1.0, 1e-5
    for _ in range(n):
        x, y, z = x + dt * 10 * (y - x), y + dt * (x * (28 - z) - y), z + dt * (x * y - 8 / 3 * z)
    return z


def damped_wave_area_numpy(n: int) -> float:
    x = (np.arange(n) + 0.5) * (10 / n)
    return float(np.sum(np.exp(-x) * np.cos(3 * x)) * (10 / n))


@kernel(count, numpy=damped_wave_area_numpy, small=200, large=500_000)
@njit
def damped_wave_area(n: int) -> float:
    width, total = 10 / n, 0.0
    for index in range(n):
        x = (index + 0.5) * width
        total += math.exp(-x) * math.cos(3 * x)
    return total * width


@njit
def placements(full: int, columns: int, rising: int, falling: int) -> int:
    if columns == full:
        return 1
    total, free = 0, full & ~(columns | rising | falling)
    while free:
        bit = free & -free
        free ^= bit
        total += placements(full, columns | bit, (rising | bit) << 1, (falling | bit) >> 1)
    return total


@kernel(count, small=6, large=11)
@njit
def queens(n: int) -> int:
    return placements((1 << n) - 1, 0, 0, 0)
