"""`print` writes what CPython and NumPy write."""

import math

import numpy as np
import pytest
from harness.numbers import samples


def show(x):
    print(x, (x,), type(x))


@pytest.mark.parametrize(
    "number_type",
    [bool, int, float, complex, np.bool_, np.int8, np.uint64, np.float32, np.complex64],
)
def test_numbers_alone_and_in_tuples(check, number_type):
    for x in samples(number_type):
        check(show, x)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_have_the_shortest_digits(check, rng, dtype):
    def show_all(values):
        for x in values:
            print(x, float(x))

    limits = np.finfo(dtype)
    with np.errstate(over="ignore"):
        twos = np.ldexp(1.0, np.arange(limits.minexp - limits.nmant, limits.maxexp)).astype(dtype)
        tens = (10.0 ** np.arange(-8, 24)).astype(dtype)
    noise = np.frombuffer(rng.bytes(8000), dtype)
    check(show_all, np.concatenate([twos, tens, np.nextafter(tens, 0), noise]))


def test_complex_numbers_show_signed_zeros(check):
    for real in [0.0, -0.0, 1e16, math.nan]:
        for imag in [0.0, -0.0, -1e-5, math.inf, math.nan]:
            check(show, complex(real, imag))


def test_constants_separators_and_endings(check):
    def greet(n):
        print()
        print("a", n, None, True, 10**30, sep=", ", end="!\n", flush=True)
        print((), ("it's", 'a "b"\n', "é\x00\u200b", (n, None)), sep=None, end=None)
        print(slice(n), np.dtype(np.int16), (np.dtype(float),), float, type((1,)))

    check(greet, 3)
