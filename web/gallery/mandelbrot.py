"""It compiles as you type. Hover over a name for its type."""

import math

import numpy as np

from keelback import njit, show


@njit
def escape_time(c, steps):
    z = 0j
    for step in range(steps):
        z = z * z + c
        size = z.real * z.real + z.imag * z.imag
        if size > 256.0:
            return step + 4 - math.log2(math.log2(size))
    return 0.0


@njit
def mandelbrot(centre, span, width, height, steps):
    image = np.empty((height, width))
    for row in range(height):
        for column in range(width):
            offset = complex(column - width / 2, row - height / 2)
            time = escape_time(centre + offset * (span / width), steps)
            image[row, column] = math.sqrt(time)
    return image


print("Seahorse valley, 900 by 640 points")
show(mandelbrot(-0.7463 + 0.1102j, 0.012, 900, 640, 400))
