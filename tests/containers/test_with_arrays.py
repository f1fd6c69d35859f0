"""Lists and iterators where NumPy takes an array, and arrays as lists."""

from collections import deque

import numpy as np


def test_numpy_takes_lists(check):
    def f(a, rows, places):
        a[places] += 1
        made = np.array(rows), np.asarray(deque(places)), np.array([a, a][:1], np.float32)
        return (
            made,
            np.sum(rows),
            np.maximum(places, 1),
            a[places],
            a[[]],
            a[: len(places)] * places,
        )

    check(f, np.arange(4.0), [[1, 2], [3, 4]], [0, 3])
    check(f, np.arange(4.0), [[1, 2], [3]], [0, 3])


def test_a_comprehension_fills_an_array(check):
    def f(n):
        flat = np.array([k / 2 for k in range(n)]), np.array([k * 100 for k in range(n)], np.uint8)
        picked = np.asarray([k for k in range(n) if k % 2], dtype=float)
        return flat, picked, np.array([[i * j for j in range(2)] for i in range(n)])

    check(f, 3)
    check(f, 4)


def test_tolist_gives_pythons_numbers(check):
    def f(a):
        rows = a.tolist()
        rows.append([7])
        return rows, a[0].tolist()[1] * 2**40, a.T.tolist(), a[0, 0, ...].tolist()

    check(f, np.arange(6, dtype=np.uint8).reshape(2, 3))
