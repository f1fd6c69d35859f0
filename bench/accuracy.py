"""Prints each elementary function's worst error, and its speed in a loop beside Numba's."""

import argparse
import sys
import timeit
from pathlib import Path

import numba
import numpy as np

import keelback

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from harness.accuracy import FUNCTIONS, apply, arity, looped, worst_error


def seconds(loop: object, rows: np.ndarray) -> float:
    return min(timeit.repeat(lambda: apply(loop, rows), number=1, repeat=30))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=20_000)
    samples = parser.parse_args().samples
    print("| Function | ulp, float64 | without FMA | ulp, float32 | without FMA | Numba's time |")
    print("|---|---|---|---|---|---|")
    for function, (_, low, high) in FUNCTIONS.items():
        loops = [keelback.njit(backend=backend)(looped(function)) for backend in ("llvm", "wasm")]
        errors = [
            f"{worst_error(loop, function, dtype, samples)[0]:.2f}"
            for dtype in (np.float64, np.float32)
            for loop in loops
        ]
        rows = np.random.default_rng(0).uniform(low, high, (20_000, arity(function)))
        ratio = seconds(numba.njit(looped(function)), rows) / seconds(loops[0], rows)
        print(f"| `{function.__name__}` | {' | '.join(errors)} | {ratio:.1f}x |")


if __name__ == "__main__":
    main()
