"""Compiled code gives Python's answer, or raises. It never wraps around."""

import numpy as np

from keelback import njit


@njit
def factorial(n):
    product = 1
    for factor in range(2, n + 1):
        product *= factor
    return product


@njit
def total(values, count):
    result = 0.0
    for i in range(count):
        result += values[i]
    return result


print("20! =", factorial(20))
try:
    print("21! =", factorial(21))
except OverflowError:
    print("21! does not fit in 64 bits")

values = np.ones(10)
print("Ten ones make", total(values, 10))
print("Eleven make", total(values, 11))
