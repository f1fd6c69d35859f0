"""Prints each elementary function's worst error, and its speed in a loop beside Numba's."""

import argparse
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np
import scipy.special

import keelback

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from harness import special
from harness.accuracy import FUNCTIONS, arity, looped, worst_error


def seconds(loop: Callable[..., None], columns: np.ndarray) -> float:
    arguments = [*columns, np.empty(columns.shape[1])]
    return min(timeit.repeat(lambda: loop(*arguments), number=1, repeat=50))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=20_000)
    samples = parser.parse_args().samples
    print(
        "| Function | ulp, float64 | without FMA | ulp, float32 | without FMA | Speed over Numba |"
    )
    print("|---|---|---|---|---|---|")
    for function, (_, low, high) in FUNCTIONS.items():
        loops = [keelback.njit(backend=backend)(looped(function)) for backend in ("llvm", "wasm")]
        errors = [
            f"{worst_error(loop, function, dtype, samples)[0]:.2f}"
            for dtype in (np.float64, np.float32)
            for loop in loops
        ]
        columns = np.random.default_rng(0).uniform(low, high, (arity(function), 10_000))
        ratio = seconds(numba.njit(looped(function)), columns) / seconds(loops[0], columns)
        print(f"| `{function.__name__}` | {' | '.join(errors)} | {ratio:.1f}x |")
    print("\n| `scipy.special` | Arguments | ulp | SciPy's |\n|---|---|---|---|")
    for name, (_, intervals, _) in special.FUNCTIONS.items():
        functions = keelback.njit(special.applied(name)), getattr(scipy.special, name)
        errors = [f"{special.worst_error(f, name, samples // 40):.1f}" for f in functions]
        print(f"| `{name}` | {', '.join(map(str, intervals))} | {' | '.join(errors)} |")


if __name__ == "__main__":
    main()
