"""Heat spreads through a plate from three hot spots."""

import numpy as np

from keelback import njit, show


@njit
def diffuse(u, rate, steps):
    rows, columns = u.shape
    new = u.copy()
    for _ in range(steps):
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                down = u[i - 1, j] - 2 * u[i, j] + u[i + 1, j]
                across = u[i, j - 1] - 2 * u[i, j] + u[i, j + 1]
                new[i, j] = u[i, j] + rate * (down + across)
        u, new = new, u
    return u


plate = np.zeros((160, 320))
for row, column, size in ((80, 70, 24), (60, 165, 16), (95, 245, 20)):
    plate[row - size : row + size, column - size : column + size] = 100.0

plate = diffuse(plate, 0.24, 600)
print("The middle is at", int(plate[80, 160]), "degrees")
show(plate)
show(plate[80])
