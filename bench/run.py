"""Times Keelback beside other engines, and checks that their results agree.

Each ratio is an engine's time over Keelback's: above 1, Keelback is faster.
"""

import argparse
import re
import statistics
import time
import timeit
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from engines import ENGINES
from registry import Function, Kernel, load

from keelback._native import settle

BASELINE = "keelback"
FIRST_CALL = "first call"
ROUNDS = 5
BATCH_SECONDS = 0.03

# Seconds, by engine.
Times = dict[str, float]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="matched in area.kernel")
    others = [name for name in ENGINES if name != BASELINE]
    parser.add_argument(
        "--engines", nargs="+", choices=others, default=["numba", "numpy", "wasm", "cpython"]
    )
    options = parser.parse_args()
    engines = [BASELINE, *options.engines]
    for engine in engines:
        warm_up(engine)

    print_row("", "", BASELINE, options.engines)
    for path in sorted(Path(__file__).with_name("kernels").glob("*.py")):
        loaded = {engine: load(path, engine, ENGINES[engine].decorator) for engine in engines}
        ratios: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for name in loaded[BASELINE]:
            if not re.search(options.only, f"{path.stem}.{name}"):
                continue
            kernels = {engine: own[name] for engine, own in loaded.items() if name in own}
            for label, times in measure(kernels):
                row = {engine: [seconds / times[BASELINE]] for engine, seconds in times.items()}
                cells = ratio_cells(row, options.engines)
                print_row(f"{path.stem}.{name}", label, duration(times[BASELINE]), cells)
                for engine, ratio in row.items():
                    ratios[label][engine] += ratio
        for label, columns in ratios.items():
            cells = ratio_cells(columns, options.engines)
            print_row(f"{path.stem}: geometric mean", label, "", cells)
        if ratios:
            print()


def warm_up(engine: str) -> None:
    """Keeps an engine's import and start-up out of the first kernel's time."""

    def first_item(values: np.ndarray) -> Any:
        return values[0] + len(np.zeros(1))

    ENGINES[engine].decorator()(first_item)(np.ones(1))


def measure(kernels: dict[str, Kernel]) -> Iterator[tuple[str, Times]]:
    picked = {engine: ENGINES[engine].pick(kernel) for engine, kernel in kernels.items()}
    kernel = kernels[BASELINE]
    for index, (label, size) in enumerate(kernel.sizes.items()):
        calls = {
            engine: (function, kernel.inputs(np.random.default_rng(0), size))
            for engine, function in picked.items()
            if function and label not in ENGINES[engine].skips
        }
        first, outcomes = {}, {}
        for engine, (function, args) in calls.items():
            start = time.perf_counter()
            outcomes[engine] = function(*args), args
            first[engine] = time.perf_counter() - start
            if kernel.compared:
                require_equal(
                    outcomes[engine], outcomes[BASELINE], f"{function.__name__} on {engine}"
                )
        if index == 0:
            yield FIRST_CALL, {name: first[name] for name in first if ENGINES[name].compiles}
        yield label, steady(calls)


def steady(calls: dict[str, tuple[Function, tuple[Any, ...]]]) -> Times:
    """The best time of each. Engines take turns, so that a busy spell slows them alike."""
    timers = {engine: timer(*call) for engine, call in calls.items()}
    repeats, best = dict.fromkeys(calls, 1), dict.fromkeys(calls, float("inf"))
    for _ in range(ROUNDS):
        settle()
        for engine in calls:
            seconds = timers[engine].timeit(repeats[engine]) / repeats[engine]
            best[engine] = min(best[engine], seconds)
            repeats[engine] = 1 + int(BATCH_SECONDS / seconds)
    return best


def timer(function: Function, args: tuple[Any, ...]) -> timeit.Timer:
    """Times a plain positional call, with nothing around it."""
    names = {f"arg{index}": arg for index, arg in enumerate(args)}
    return timeit.Timer(f"function({', '.join(names)})", globals={"function": function, **names})


def require_equal(actual: Any, expected: Any, what: str) -> None:
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            require_equal(*pair, what)
    elif (dtype := np.asarray(expected).dtype).kind in "fc":
        # Engines may add in different orders.
        tolerance = float(np.finfo(dtype).eps) ** 0.5
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, err_msg=what)
    else:
        np.testing.assert_equal(actual, expected, err_msg=what)


def ratio_cells(ratios: dict[str, list[float]], engines: list[str]) -> list[str]:
    means = {engine: statistics.geometric_mean(values) for engine, values in ratios.items()}
    return [f"{means[engine]:.2f}x" if engine in means else "-" for engine in engines]


def duration(seconds: float) -> str:
    units = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)]
    unit, scale = next((unit for unit in units if seconds >= unit[1]), ("ns", 1e-9))
    return f"{seconds / scale:.1f} {unit:2}"


def print_row(name: str, label: str, baseline: str, cells: list[str]) -> None:
    print(f"{name:32}{label:11}{baseline:>10}", *(f"{cell:>10}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
