"""The elementary functions. Wasm has no fused multiply-add, so both of their forms are tested."""

import itertools
import math

import numpy as np
import pytest
from harness.accuracy import FUNCTIONS, apply, approximate, arity, looped, worst_error
from harness.numbers import require

SPECIAL = [0.0, 1.0, 0.5, 2.0, 3.0, 1e-30, 88.5, 89.2, 104.0, 709.7, 710.3, 711.0, 746.0, 1e30]
SPECIAL += [math.inf, math.nan]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_within_two_ulps_and_exact_at_special_values(njit, function, dtype):
    loop = njit(looped(function))
    error, arguments = worst_error(loop, function, dtype, 600)
    assert error < 2, arguments

    limits = np.finfo(dtype)
    sizes = [*SPECIAL, limits.max, limits.smallest_normal, limits.smallest_subnormal]
    rows = np.array(
        [*itertools.product(sizes + [-x for x in sizes], repeat=arity(function))], dtype
    )
    with np.errstate(all="ignore"):
        expected = approximate(function, rows.astype(float)).astype(dtype)
    for row, ours, theirs in zip(rows.tolist(), apply(loop, rows), expected):
        require(ours.item(), theirs, row, ulps=2 if theirs else 0)


def test_results_that_a_float_holds_are_exact(check, njit):
    def exact(k, x):
        logarithms = math.log2(2.0**k), math.log10(10.0**k), math.log(1.0)
        return logarithms, x**k, math.exp2(k), math.hypot(3 * x, 4 * x)

    for k, x in itertools.product(range(15), [1.0, -2.0, 3.0, 0.5, 10.0]):
        check(exact, k, x)
    cube_root = njit(lambda x: math.cbrt(x))
    assert all(cube_root(float(n**3)) == n for n in range(-500, 500))


def test_familiar_values_are_pythons(check):
    def familiar(one, pi):
        angles = 4 * math.atan(one), math.acos(-one), math.asin(one), math.atan2(0, -one)
        turns = math.sin(pi), math.cos(pi), math.sin(pi / 2), math.cos(pi / 2)
        logarithms = math.log(math.e * one), math.log(8 * one, 2), math.log(1000 * one, 10)
        return angles, turns, logarithms, math.exp(one), (8 * one) ** (1 / 3)

    check(familiar, 1.0, math.pi)
