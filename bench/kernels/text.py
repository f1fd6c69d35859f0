"""String work: scanning, splitting, building, formatting and parsing."""

import numpy as np
from registry import kernel, njit


def prose(rng: np.random.Generator, words: int) -> tuple[str]:
    return (" ".join(f"Item{k}" for k in rng.integers(0, 1 + words // 10, words)),)


def table(rng: np.random.Generator, rows: int) -> tuple[str]:
    return ("\n".join(f"row{k}, {k * 37 % 1000} ,{rng.random():.4f}" for k in range(rows)),)


@kernel(prose, small=10, large=100_000)
@njit
def word_counts(text: str) -> int:
    counts: dict[str, int] = {}
    for word in text.split():
        key = word.lower()
        counts[key] = counts[key] + 1 if key in counts else 1
    return len(counts)


@kernel(prose, small=10, large=100_000)
@njit
def classify_characters(text: str) -> int:
    total = 0
    for c in text:
        if c in "aeiou":
            total += 1
        elif c.isdigit():
            total += ord(c) - ord("0")
    return total


@kernel(prose, small=10, large=100_000)
@njit
def search_and_replace(text: str) -> int:
    return text.replace("Item", "No. ").count("11") + text.find("absent")


@kernel(prose, small=10, large=100_000)
@njit
def reverse_words(text: str) -> str:
    return " ".join([word[::-1].upper() for word in text.split(" ")])


@kernel(prose, small=10, large=2000)
@njit
def append_pieces(text: str) -> str:
    result = ""
    for c in text:
        result += "_" if c == " " else c
    return result


@kernel(lambda rng, n: (n,), small=10, large=100_000)
@njit
def label_integers(n: int) -> int:
    total = 0
    for k in range(n):
        total += len(f"item {k} of {n}")
    return total


@kernel(lambda rng, n: (n,), small=10, large=100_000, numba=False)
@njit
def format_floats(n: int) -> int:
    total = 0
    for k in range(n):
        total += len(f"{k / 7:10.3f} {k / 3}")
    return total


@kernel(table, small=10, large=30_000, numba=False)
@njit
def parse_table(text: str) -> float:
    total = 0.0
    for line in text.splitlines():
        fields = line.split(",")
        total += int(fields[1].strip()) * float(fields[2])
    return total
