"""Three equal masses chase each other around a figure of eight."""

import math

import numpy as np

from keelback import njit, show


@njit
def advance(position, velocity, dt):
    count = len(position)
    for i in range(count):
        for j in range(i + 1, count):
            apart = position[j] - position[i]
            squared = apart.real * apart.real + apart.imag * apart.imag
            pull = apart * (dt / (squared * math.sqrt(squared)))
            velocity[i] += pull
            velocity[j] -= pull
    for i in range(count):
        position[i] += velocity[i] * dt


@njit
def trails(position, velocity, steps, dt):
    image = np.zeros((300, 640, 3))
    for step in range(steps):
        advance(position, velocity, dt)
        for body in range(len(position)):
            pixel = 320 + 150j + 270 * position[body]
            row, column = int(pixel.imag), int(pixel.real)
            for i in range(max(row - 2, 0), min(row + 3, 300)):
                for j in range(max(column - 2, 0), min(column + 3, 640)):
                    image[i, j, body] = step / steps
    return image


# Points in the plane are complex numbers.
start, speed = 0.970004 - 0.243088j, 0.466204 + 0.432366j
position = np.array([start, -start, 0j])
velocity = np.array([speed, speed, -2 * speed])

show(trails(position, velocity, 200_000, 1e-5))
print(f"The first body ends at x = {position[0].real:.4f}")
