"""Diagonals, triangles and Vandermonde matrices."""

import itertools

import numpy as np
from harness.arrays import sample, samples

OFFSETS = (-9, -2, -1, 0, 1, 3, 9)


def test_matrices_from_sizes(check):
    def eyes(n, m, k):
        return np.eye(n), np.eye(n, m, k, np.int8, "F"), np.identity(m, bool), np.diag_indices(n, 3)

    def triangles(n, m, k):
        return (
            np.tri(n, m, k),
            np.tril_indices(n, k, m),
            np.triu_indices(n, k),
            np.mask_indices(m, np.tril, k),
        )

    for n, m, k in itertools.product((-1, 0, 1, 4), (0, 3, 6), OFFSETS):
        check(eyes, n, m, k)
        check(triangles, n, m, k)


def test_parts_of_matrices(check, rng):
    def parts(a, k):
        indices = np.triu_indices_from(a, k), np.tril_indices_from(a)
        return np.diag(a, k), np.tril(a, k), np.triu(a * 2, k), np.diagflat(a, k), indices

    def of_vector(v, k):
        return np.diag(v, k), np.triu(v, k), np.vander(v), np.vander(v, abs(k), k > 0)

    for k in OFFSETS:
        for a in samples(rng, 2, layouts=["F"], edges=0.2):
            check(parts, a, k)
        for v in samples(rng, 1, ["int8"], ["strided"]):
            check(of_vector, v, k)


def test_diagonal_of_any_two_axes(check, rng):
    a = sample(rng, (2, 3, 4), layout="strided")
    for k, i, j in itertools.product((-1, 0, 2, 5), range(-4, 3), range(3)):
        check(lambda a, k, i, j: (a.diagonal(k, i, j), np.tril(a, k)), a, k, i, j)


def test_fill_diagonal(check, rng):
    def filled(a, values, wrap):
        np.fill_diagonal(a, values, wrap)

    for shape, wrap in itertools.product([(3, 3), (2, 5), (9, 2), (0, 2), (2, 0)], (False, True)):
        check(filled, np.zeros(shape), 7, wrap)
        for count in (0, 2, 9):
            check(filled, np.zeros(shape, np.int32), np.arange(1, count + 1), wrap)
    for shape in [(2, 2, 2), (2, 3, 2)]:
        check(filled, np.zeros(shape), 1.5, True)
        check(lambda a: np.diag_indices_from(a), np.zeros(shape))
