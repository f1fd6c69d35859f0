"""`scipy.special` in compiled code."""

import numpy as np
import pytest
import scipy.special
from harness.special import FUNCTIONS, applied, worst_error
from scipy.special import expit, factorial, log_softmax, logsumexp, psi, softmax

from keelback.errors import TypingError

EDGES = np.array([0, 1e-300, 1e-9, 0.3, 0.5, 1, 1.5, 2, 3, 7.25, 30, 200, 2e6, 2.001e6])
EDGES = np.concatenate([EDGES, -EDGES[1:-2], [np.nan, np.inf, -np.inf]])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_error_and_special_values(njit, name):
    function = getattr(scipy.special, name)
    compiled = njit(applied(name))
    assert worst_error(compiled, name, 40) <= FUNCTIONS[name][2]
    # SciPy's answers for these at the infinities and the poles are accidents of its algorithms.
    edges = EDGES[(EDGES > 1e-3) & (EDGES < 1e3)] if name[0] == "b" else EDGES
    columns = [grid.ravel() for grid in np.meshgrid(*[edges] * function.nin)]
    np.testing.assert_allclose(compiled(*columns), function(*columns), rtol=1e-10, atol=1e-305)


def test_types_follow_scipy(check):
    def mixed(x):
        return expit(x), psi(x + 1), scipy.special.xlogy(2, x), factorial(x)

    for x in 3, np.arange(4), np.arange(4, dtype=np.float32):
        check(mixed, x, ulps=4)


def test_sums_of_exponentials(check):
    def sums(a):
        return logsumexp(a), logsumexp(a, 0, keepdims=True), softmax(a, 1), log_softmax(a)

    for row in [0, -40, -50], [900, 900, 1], [-np.inf] * 3, [np.inf, 0, 1], [np.nan, 1, 2]:
        check(sums, np.array([row, [-60, -np.inf, -70]], float), ulps=4)


def test_complex_arguments_are_refused(njit):
    with pytest.raises(TypingError, match="not defined for complex128"):
        njit(lambda z: scipy.special.gamma(z))(1j)
