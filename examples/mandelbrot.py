"""Draws the Mandelbrot set, compiled and under CPython, and saves it as mandelbrot.png."""

import math
import time
from collections.abc import Callable

import numpy as np
from PIL import Image

from keelback import njit

WIDTH, HEIGHT, STEPS = 960, 640, 200


@njit
def escape_times(width: int, height: int, steps: int) -> np.ndarray:
    """How long each point's orbit takes to leave, smoothed; zero if it stays."""
    times = np.zeros((height, width))
    for row in range(height):
        for column in range(width):
            c = complex(3.3 * column / width - 2.3, 2.2 * row / height - 1.1)
            z = 0j
            for step in range(steps):
                z = z * z + c
                size = z.real * z.real + z.imag * z.imag
                if size > 256.0:
                    times[row, column] = step + 4 - math.log2(math.log2(size))
                    break
    return times


def colours(times: np.ndarray) -> np.ndarray:
    palette = np.array([(0, 0, 0), (8, 24, 72), (32, 128, 176), (248, 240, 208), (224, 104, 24)])
    position = np.log1p(times) / math.log1p(STEPS)
    channels = [np.interp(position, [0, 0.3, 0.55, 0.75, 1], channel) for channel in palette.T]
    return np.dstack(channels).astype(np.uint8)


def timed(function: Callable[[int, int, int], np.ndarray]) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return function(WIDTH, HEIGHT, STEPS), time.perf_counter() - start


def main() -> None:
    _, first = timed(escape_times)
    times, compiled = timed(escape_times)
    expected, interpreted = timed(escape_times.py_func)
    np.testing.assert_allclose(times, expected, rtol=1e-12)

    print(f"CPython   {interpreted * 1e3:6.0f} ms")
    print(f"Keelback  {compiled * 1e3:6.0f} ms, or {first * 1e3:.0f} ms with compiling")
    print(f"Speed-up  {interpreted / compiled:6.0f}x")
    Image.fromarray(colours(times)).save("mandelbrot.png")
    print("Saved mandelbrot.png")


if __name__ == "__main__":
    main()
