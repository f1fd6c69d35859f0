"""`math` and `cmath`, but for the accuracy of the elementary functions."""

import cmath
import itertools
import math

import numpy as np
import pytest
from harness.numbers import FLOATS, INTS, outcome, require, require_exact_or_overflow

PARTS = [0.0, -0.0, 1.0, -1.0, 0.3, -2.5, 1e-200, 30.0, 709.9, -1e200, 1.5e308, 5e-324]
PARTS += [math.inf, -math.inf, math.nan]


def test_functions_of_one_float(check):
    def exact(x):
        tests = math.isnan(x), math.isinf(x), math.isfinite(x)
        angles = math.degrees(x), math.radians(x)
        return tests, angles, math.fabs(x), math.modf(x), math.frexp(x), math.ulp(x)

    for x in [*FLOATS, 7, np.float32(0.1)]:
        check(exact, x)
    for x in [-2.5, 2.5, 3.0, -0.0, math.inf, math.nan, 2**62 + 1, np.float32(1.5)]:
        check(lambda x: (math.floor(x), math.ceil(x)), x)
    check(lambda: (math.pi, math.e, math.tau, math.inf, math.nan, cmath.infj, math.trunc(-2.5)))


def test_functions_of_two_floats(check):
    def exact(x, y):
        close = math.isclose(x, y), math.isclose(x, y, rel_tol=0.9, abs_tol=1e-3)
        return close, math.copysign(x, y), math.nextafter(x, y)

    for x, y in itertools.product(FLOATS, FLOATS):
        check(exact, x, y)
        check(lambda x, y: (math.hypot(x, y, 1e-9), math.dist((x, 1), (0, y))), x, y, ulps=1)
        if math.isfinite(x) and y != 0:
            check(lambda x, y: (math.fmod(x, y), math.remainder(x, y)), x, y)
    for x, n in itertools.product([0.75, -3.0, 0.0], [0, 10, -1074, -(2**40)]):
        check(lambda x, n: math.ldexp(x, n), x, n)


def test_domain_errors_are_nan_or_infinity(njit):
    def outside(x):
        return math.sqrt(-x), math.log(x - x), math.asin(x), math.exp(x * 1000), math.gamma(-x)

    require(njit(outside)(2.0), (math.nan, -math.inf, math.nan, math.inf, math.nan), 2.0)


def test_gamma_functions(check):
    for x in [0.5, 5.0, 20.0, 33.3, -1.5]:
        check(lambda x: (math.gamma(x), math.lgamma(x)), x, rtol=1e-14)


def test_functions_of_integers(njit, rng):
    binary = [
        njit(lambda a, b: math.gcd(a, b, 0)),
        njit(lambda a, b: math.lcm(a, b)),
    ]
    for function, a, b in itertools.product(binary, INTS, INTS):
        require_exact_or_overflow(function, a, b)
    counts = [njit(lambda n, k: math.comb(n, k)), njit(lambda n, k: math.perm(n, k))]
    for function, n, k in itertools.product(counts, [-1, 0, 5, 66, 67], [-1, 0, 2, 10, 33, 64]):
        require_exact_or_overflow(function, n, k)
    root, factorial = njit(lambda n: math.isqrt(n)), njit(lambda n: math.factorial(n))
    for n in [-1, 0, 20, 21]:
        require_exact_or_overflow(factorial, n)
    for n in [0, 2**32, *rng.integers(2**26, 2**32, 50).tolist()]:
        require_exact_or_overflow(root, n * n - 1)
        require_exact_or_overflow(root, (n - 1) ** 2)


def test_fsum_is_exact(check, rng):
    def totals(values):
        return math.fsum(values), math.prod(values)

    scattered = rng.normal(size=200) * 10.0 ** rng.integers(-300, 300, 200)
    ties = [[1.0, 2.0**-53], [1.0, 2.0**-53, 5e-324], [-1e100, 1.0, 1e100], [5e-324] * 3]
    for values in [[0.1] * 10, [*scattered, *-scattered[1:]], [math.inf, 1.0], *ties]:
        check(totals, np.array(values))


COMPLEX_FUNCTIONS = {
    "exp": lambda z: cmath.exp(z),
    "log": lambda z: cmath.log(z),
    "log10": lambda z: cmath.log10(z),
    "sqrt": lambda z: cmath.sqrt(z),
    "sin": lambda z: cmath.sin(z),
    "cos": lambda z: cmath.cos(z),
    "tan": lambda z: cmath.tan(z),
    "sinh": lambda z: cmath.sinh(z),
    "cosh": lambda z: cmath.cosh(z),
    "tanh": lambda z: cmath.tanh(z),
    "asin": lambda z: cmath.asin(z),
    "acos": lambda z: cmath.acos(z),
    "atan": lambda z: cmath.atan(z),
    "asinh": lambda z: cmath.asinh(z),
    "acosh": lambda z: cmath.acosh(z),
    "atanh": lambda z: cmath.atanh(z),
}


@pytest.mark.parametrize("name", COMPLEX_FUNCTIONS)
def test_complex_functions_keep_to_their_branch_cuts(njit, rng, name):
    compiled = njit(COMPLEX_FUNCTIONS[name])
    for x, y in [*itertools.product(PARTS, PARTS), *rng.normal(size=(100, 2)).tolist()]:
        z = complex(x, y)
        actual, expected = compiled(z), outcome(compiled.py_func, z)
        if isinstance(expected, type):
            assert not cmath.isfinite(actual), z
        elif cmath.isfinite(z):
            require((actual.real, actual.imag), (expected.real, expected.imag), z, ulps=12)
        else:
            # C leaves some of these signs open.
            sizes = [(abs(w.real), abs(w.imag)) for w in (actual, expected)]
            require(*sizes, z, ulps=2)


def test_polar_form_and_classification(check):
    def describe(z):
        tests = cmath.isnan(z), cmath.isinf(z), cmath.isfinite(z), cmath.isclose(z, 1 + 1e-10j)
        return tests, cmath.polar(z), cmath.phase(z), cmath.rect(z.real, 0.5), cmath.log(2 + z, 10)

    for x, y in itertools.product([0.0, 1.0, -0.3, 1e300], [0.0, -0.0, 2.5]):
        check(describe, complex(x, y), ulps=4)
