"""Lists, dicts, sets and heaps."""

import heapq
from typing import Any

import numpy as np
from registry import kernel, njit

Array = np.ndarray[Any, Any]


def count(rng: np.random.Generator, n: int) -> tuple[int]:
    return (n,)


def labels(rng: np.random.Generator, n: int) -> tuple[Array]:
    return (rng.integers(0, 10**9, n // 4)[rng.integers(0, n // 4, n)],)


def samples(rng: np.random.Generator, n: int) -> tuple[Array]:
    return (rng.random(n),)


@kernel(count, small=200, large=200_000)
@njit
def primes_by_trial(n: int) -> int:
    primes = [2]
    for candidate in range(3, n, 2):
        for prime in primes:
            if prime * prime > candidate:
                primes.append(candidate)
                break
            if candidate % prime == 0:
                break
    return len(primes)


@kernel(count, small=20, large=1_000)
@njit
def binomial_rows(n: int) -> int:
    rows = [[1]]
    for _ in range(n):
        last = rows[-1]
        rows.append([1] + [(last[k] + last[k + 1]) & 0xFFFF for k in range(len(last) - 1)] + [1])
    return sum(rows[-1])


@kernel(samples, small=100, large=1_000_000)
@njit
def rising_spans(values: Array) -> int:
    stack = [0]
    total = 0
    for k in range(1, len(values)):
        while stack and values[stack[-1]] < values[k]:
            total += k - stack.pop()
        stack.append(k)
    return total


@kernel(samples, small=100, large=300_000)
@njit
def median_of_a_list(values: Array) -> Any:
    ordered = [x for x in values if x > 0.1]
    ordered.sort()
    return ordered[len(ordered) // 2]


@kernel(labels, small=100, large=300_000)
@njit
def sorted_pairs(keys: Array) -> Any:
    return sorted([(key % 1000, key) for key in keys])[len(keys) // 2][1]


@kernel(labels, small=100, large=1_000_000)
@njit
def longest_gap(keys: Array) -> int:
    last_seen = {keys[0]: 0}
    longest = 0
    for k, key in enumerate(keys):
        longest = max(longest, k - last_seen.get(key, k))
        last_seen[key] = k
    return longest


@kernel(labels, small=100, large=1_000_000)
@njit
def odd_ones_out(keys: Array) -> int:
    unpaired = {keys[0]}
    for key in keys[1:]:
        if key in unpaired:
            unpaired.remove(key)
        else:
            unpaired.add(key)
    return len(unpaired)


@kernel(labels, small=100, large=500_000)
@njit
def cells_visited(moves: Array) -> int:
    x, y = 0, 0
    visits = {(x, y): 1}
    for k in range(len(moves)):
        turn = int(moves[k] + k * k // 7) % 4
        x, y = x + (turn == 0) - (turn == 1), y + (turn == 2) - (turn == 3)
        visits[x, y] = visits.get((x, y), 0) + 1
    return len(visits)


@kernel(samples, small=100, large=200_000)
@njit
def merging_cost(weights: Array) -> Any:
    heap = [weight for weight in weights]
    heapq.heapify(heap)
    cost = 0.0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        cost += merged
        heapq.heappush(heap, merged)
    return cost
