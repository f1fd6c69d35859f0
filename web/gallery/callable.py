"""An instance is called like a function, on a number or on an array."""

import numpy as np
from scijitclass import scijitclass

from keelback import float64, njit, show


@scijitclass([("frequency", float64), ("damping", float64)])
class Oscillator:
    def __init__(self, frequency, damping):
        self.frequency = frequency
        self.damping = damping

    def ev_one(self, t):
        return np.exp(-self.damping * t) * np.cos(self.frequency * t)

    def ev(self, times):
        return np.exp(-self.damping * times) * np.cos(self.frequency * times)


@njit
def integrate(function, start, stop, steps):
    width = (stop - start) / steps
    total = 0.0
    for step in range(steps):
        total += function(start + (step + 0.5) * width)
    return total * width


spring = Oscillator(6.0, 0.4)
area = integrate(spring, 0.0, 10.0, 100_000)
print(f"The area under the curve is {area:.6f}")
show(spring(np.linspace(0.0, 10.0, 600)))
