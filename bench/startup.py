"""Times what comes before steady speed: a whole script, a long first call, and large functions."""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import keelback

ROUNDS = 15
LONG_CALL_SECONDS = 5
SCRIPT = """
import numpy as np
from {engine} import njit

@njit
def total(values):
    result = 0.0
    for value in values:
        result += value * value
    return result

total(np.ones(10))
"""
# A child starts with its parent's peak memory, so each script reports its own.
REPORT = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
STATEMENTS = {
    "arithmetic": "x = x * 0.5 + a[{k} % len(a)]",
    "branches": "x = x - {k} if x > a[n] else x + a[n + {k} % 3]",
    "loops": "for i in range(n): x += a[i] * {k}",
    "arrays": "x += (a * {k}).sum()",
}


def main() -> None:
    measures = {"script": whole_script, "long": long_first_call, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            measures[name](Path(folder))


def whole_script(folder: Path) -> None:
    texts = {"numpy alone": "import numpy"}
    texts |= {engine: SCRIPT.format(engine=engine) for engine in ("keelback", "numba")}
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    best, memory = dict.fromkeys(texts, float("inf")), {}
    for _ in range(ROUNDS):
        for name, text in texts.items():
            (path := folder / "script.py").write_text(text + REPORT)
            start = time.perf_counter()
            memory[name] = int(subprocess.check_output([sys.executable, path], env=environment))
            best[name] = min(best[name], time.perf_counter() - start)
    for name, seconds in best.items():
        ratio = seconds / best["numpy alone"]
        print(
            f"script, {name:12}{seconds * 1e3:7.1f} ms, {ratio:5.2f}x NumPy;"
            f"{memory[name] / 1024:6.0f} MiB, {memory[name] / memory['numba']:.2f}x Numba"
        )


def relax(grid: np.ndarray, other: np.ndarray, steps: int) -> None:
    for _ in range(steps):
        for i in range(1, grid.shape[0] - 1):
            for j in range(1, grid.shape[1] - 1):
                around = grid[i - 1, j] + grid[i + 1, j] + grid[i, j - 1] + grid[i, j + 1]
                other[i, j] = 0.25 * around
        grid, other = other, grid


def long_first_call(_: Path) -> None:
    def first_call(backend: str, steps: int) -> float:
        function = keelback.njit(backend=backend)(relax)
        return seconds_of(function, np.ones((40, 130)), np.ones((40, 130)), steps)

    first_call("llvm", 1)
    trial = 200_000
    steps = int(trial * LONG_CALL_SECONDS / (first_call("llvm", trial) - first_call("llvm", 1)))
    runs = [(first_call("llvm", steps), first_call("auto", steps)) for _ in range(3)]
    pinned, tiered = map(min, zip(*runs, strict=True))
    print(f"long first call: {tiered:.2f} s, {tiered / pinned:.3f}x that under backend='llvm'")


def growth(folder: Path) -> None:
    for kind, statement in STATEMENTS.items():
        costs = {}
        for count in (100, 300, 1000, 3000):
            lines = "".join(f"    {statement.format(k=k)}\n" for k in range(count))
            path = folder / f"{kind}{count}.py"
            path.write_text(f"def large(a, n):\n    x = 0.0\n{lines}    return x\n")
            runs = (seconds_of(keelback.njit(load(path).large), np.ones(8), 2) for _ in range(2))
            costs[count] = min(runs) / count
        cells = ", ".join(f"{cost * 1e6:.0f} us at {count}" for count, cost in costs.items())
        print(f"first call for each statement, {kind}: {cells}", flush=True)


def load(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def seconds_of(function: Callable[..., object], *args: object) -> float:
    start = time.perf_counter()
    function(*args)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
