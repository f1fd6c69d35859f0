"""An array expression becomes one SIMD loop. See Remarks, and Wasm."""

import numpy as np

from keelback import njit, show


@njit
def wave(x, y, source):
    distance = np.sqrt((x - source) ** 2 + y**2)
    phase = 5.0 * distance - np.floor(5.0 * distance)
    return (phase * (1.0 - phase)) ** 2 / (1.0 + distance)


x = np.linspace(-2.0, 2.0, 800)
y = np.linspace(-1.0, 1.0, 400)[:, None]

water = wave(x, y, -0.6) + wave(x, y, 0.6)
print("Two sources,", water.size, "points")
show(water)
