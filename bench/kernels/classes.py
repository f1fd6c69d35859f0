"""Jitclasses, namedtuples and enums."""

import enum
from typing import Any, NamedTuple

import numpy as np
from registry import jitclass, kernel, njit

Array = np.ndarray[Any, Any]


def samples(rng: np.random.Generator, n: int) -> tuple[Array]:
    return (rng.random(n),)


@jitclass(level="float64", weight="float64")
class Smoother:
    def __init__(self, first: float, weight: float) -> None:
        self.level = first
        self.weight = weight

    def update(self, x: float) -> None:
        self.level += self.weight * (x - self.level)


@kernel(lambda rng, n: (rng.random((n, 6)),), small=10, large=100_000)
@njit
def one_object_for_each_row(table: Array) -> Array:
    levels = np.empty(len(table))
    for k in range(len(table)):
        smoother = Smoother(table[k, 0], 0.25)
        for x in table[k, 1:]:
            smoother.update(x)
        levels[k] = smoother.level
    return levels


@jitclass(x="float64", y="float64")
class Vector:
    def __init__(self, x: float, y: float) -> None:
        self.x = x
        self.y = y

    def __add__(self, other: Any) -> Any:
        return Vector(self.x + other.x, self.y + other.y)

    def __mul__(self, factor: float) -> Any:
        return Vector(self.x * factor, self.y * factor)


@kernel(samples, small=10, large=100_000)
@njit
def operators(times: Array) -> float:
    start, velocity, furthest = Vector(1.0, 2.0), Vector(0.5, -1.0), 0.0
    for t in times:
        place = start + velocity * t + Vector(0.0, -4.9) * (t * t)
        furthest = max(furthest, place.x * place.y)
    return furthest


@jitclass(slots="float64[::1]", used="int64")
class Stack:
    def __init__(self, capacity: int) -> None:
        self.slots = np.empty(capacity)
        self.used = 0

    def push(self, x: float) -> None:
        while self.used > 0 and self.slots[self.used - 1] < x:
            self.used -= 1
        self.slots[self.used] = x
        self.used += 1


@kernel(samples, small=10, large=100_000)
@njit
def array_in_a_field(values: Array) -> int:
    stack = Stack(len(values))
    for x in values:
        stack.push(x)
    return stack.used


@kernel(samples, small=10, large=100_000)
@njit
def list_of_objects(values: Array) -> float:
    smoothers = [Smoother(x, 0.5) for x in values]
    total = 0.0
    for smoother in smoothers:
        smoother.update(1.0)
        total += smoother.level
    return total


class Range(NamedTuple):
    low: float
    high: float


class Trend(enum.Enum):
    FALLING = -1
    RISING = 1


@kernel(samples, small=10, large=100_000)
@njit
def namedtuples_and_enums(values: Array) -> float:
    seen, trend, turns = Range(values[0], values[0]), Trend.RISING, 0
    for k in range(1, len(values)):
        seen = Range(min(seen.low, values[k]), max(seen.high, values[k]))
        now = Trend.RISING if values[k] > values[k - 1] else Trend.FALLING
        turns += now is not trend
        trend = now
    return turns * (seen.high - seen.low)
