"""Awkward numbers of each type, and what Keelback's departures make of Python's answers."""

import math

import numpy as np
import pytest
from harness.comparing import Tolerance, differences

INTS = [0, 1, -1, 2, -3, 7, 63, 64, 10**9 + 7, -(2**31), 2**53 + 1, 3**39, 2**63 - 1, -(2**63)]
UNSIGNED = [2**63, 2**63 + 1025, 2**64 - 1]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.1, 0.5, 2.5, -3.0, 7.25, 1e-7, 6e4, 2.0**53, 2.0**63, -1e19]
FLOATS += [1e300, 5e-324, math.inf, -math.inf, math.nan]
COMPLEXES = [0j, 1 + 0j, -2 + 0j, 1j, 0.5 - 1.5j, -3 + 4j, 1e3 + 1e-3j]


def samples(number_type):
    if number_type in (bool, np.bool_):
        return [number_type(False), number_type(True)]
    if number_type is int:
        return INTS + UNSIGNED
    if issubclass(number_type, np.integer):
        limits = np.iinfo(number_type)
        inside = [n for n in INTS + UNSIGNED if limits.min < n < limits.max]
        return [number_type(n) for n in [*inside, limits.min, limits.max]]
    with np.errstate(all="ignore"):
        is_complex = issubclass(number_type, complex | np.complexfloating)
        return [number_type(x) for x in (COMPLEXES if is_complex else FLOATS)]


def outcome(function, *args):
    """The result, or the class of the exception."""
    try:
        with np.errstate(all="ignore"):
            return function(*args)
    except (ArithmeticError, ValueError, IndexError) as error:
        return type(error)


def require(actual, expected, args, **tolerance):
    __tracebackhide__ = True
    if faults := list(differences("result", actual, expected, Tolerance(**tolerance))):
        pytest.fail(f"on {args!r}: {faults[0]}")


def require_exact_or_overflow(compiled, *args):
    """Python's answer, which only an int outside 64 bits excuses."""
    __tracebackhide__ = True
    expected = outcome(compiled.py_func, *args)
    if type(expected) is int and not -(2**63) <= expected < 2**63:
        assert outcome(compiled, *args) in (expected, OverflowError), args
    else:
        require(outcome(compiled, *args), expected, args)
