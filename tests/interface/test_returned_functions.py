import numpy as np


def test_a_returned_closure_can_be_called_and_passed_back(njit):
    @njit
    def polynomial(coefficients, name):
        degree = 2

        def at(x, shift=0.5):
            return sum(c * (x + shift) ** k for k, c in enumerate(coefficients)) + degree, name

        return at

    coefficients = np.array([1.0, 2.0, 3.0])
    ours, theirs = polynomial(coefficients, "p"), polynomial.py_func(coefficients, "p")
    coefficients[0] = 10
    assert (ours(2), ours(1.5, shift=0)) == (theirs(2), theirs(1.5, shift=0))
    assert njit(lambda f, x: f(x)[0] * 2)(ours, 2) == theirs(2)[0] * 2


def test_returned_closures_share_their_variables(njit):
    @njit
    def accumulator():
        total, seen = 0, []

        def add(x):
            nonlocal total
            total += x
            seen.append(x)

        return add, lambda: (total, seen)

    add, read = accumulator()
    add(2)
    add(x=3)
    assert read() == (5, [2, 3])
    add(0.5)
    assert read()[0] == 5.5
