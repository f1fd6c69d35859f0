"""`where`, `clip`, `round`, `isclose` and their kin."""

import numpy as np
import pytest
from harness.arrays import edge_values, sample, samples


def test_where_chooses_and_promotes(check, rng):
    def choose(mask, a):
        return np.where(mask, a, 0), np.where(a, 1.5, a), np.where(mask, 1, 2), np.where(True, 1, 2)

    for dtype in ("uint8", "float32", "complex64"):
        check(choose, sample(rng, (3, 1), "bool"), sample(rng, 4, dtype))


def test_where_alone_lists_the_true_places(check, rng):
    for a in samples(rng, 2):
        check(lambda a: (np.where(a > 0), a.nonzero()), a)


def test_clip(check, rng):
    def limit(a, low, high):
        return np.clip(a, low, high), a.clip(max=high), np.clip(a, min=low), a.clip()

    for low, high in ((-0.5, 0.75), (1.0, -1.0), (np.nan, 1.0)):
        check(limit, sample(rng, 30, "float32", edges=0.3), low, high)
    for low, high in ((-5, 300), (3, 9), (300, 400)):
        check(limit, edge_values("uint8"), low, high)
    check(limit, sample(rng, 4, "int8"), sample(rng, (2, 1)), 5)
    check(lambda a, x: (np.clip(a, -1, 1, out=a), np.clip(x, 0, 1)), sample(rng, 9), 2.5)


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64", "complex128"])
def test_round(check, rng, dtype):
    a = sample(rng, 30, dtype) * 55
    for decimals in (-2, -1, 0, 1, 3):
        check(lambda a, decimals: (np.round(a, decimals), a.round()), a, decimals)


def test_closeness_and_equality(check, rng):
    def compare(a, b):
        loose = np.isclose(a, b, rtol=0.5, atol=0.25, equal_nan=True)
        whole = np.allclose(a, b), np.array_equal(a, b), np.array_equal(a, a, equal_nan=True)
        return np.isclose(a, b), loose, whole, np.array_equiv(a, b)

    for dtype in ("float64", "uint8", "complex64"):
        values = edge_values(dtype)
        check(compare, values[:, None], values)
    a = sample(rng, 9, "float32")
    check(compare, a, a * np.float32(1 + 1e-6))
    check(compare, a, 0.5)
    check(compare, 1.0, 1.0 + 1e-9)


def test_nan_to_num(check):
    def mend(a):
        return np.nan_to_num(a), np.nan_to_num(a, nan=2, neginf=-3), np.nan_to_num(a, copy=False)

    for dtype in ("float32", "complex128", "int8"):
        check(mend, edge_values(dtype))


def test_kinds_of_value(check):
    def of_reals(a):
        return np.isposinf(a), np.isneginf(a), np.fix(a), np.isscalar(a), np.isscalar(a[0])

    def of_any(a):
        return np.isreal(a), np.iscomplex(a), np.iscomplexobj(a), np.isrealobj(a), a.conj()

    check(of_reals, edge_values("float64"))
    for dtype in ("float32", "complex128"):
        check(of_any, edge_values(dtype))


def test_angle_and_sinc(check, rng):
    for dtype in ("float64", "complex128"):
        a = np.append(sample(rng, 9, dtype), 0)
        check(lambda a: (np.angle(a), np.angle(a, deg=True), np.sinc(a)), a, ulps=8, atol=1e-15)


def test_real_if_close_gives_either_dtype(check):
    for a in (np.array([1 + 1e-15j, 2]), np.array([1 + 1e-9j, 2])):
        check(lambda a: (np.real_if_close(a), np.real_if_close(a.real), np.iterable(a)), a)
