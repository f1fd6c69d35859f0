"""Window functions, and the Bessel function that Kaiser's needs."""

import math
from collections.abc import Callable

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.coercion import as_array
from ..arrays.dtypes import inexact_type
from ..arrays.maps import elementwise
from ..arrays.shapes import as_int
from ..intrinsics import Array, Number, Value, constant_range, implements, outlined
from ..numbers.kinds import FLOAT64
from ..numbers.machine import cast

# Below this the power series of I0 converges in 34 terms, and above it the asymptotic one in 24.
SERIES_LIMIT = 20.0


def window(length: int, shape: Callable[[float], Number]) -> Array:
    """Samples an even function from -1 to 1."""
    count = max(as_int(length), 0)
    result = new_array((count,), FLOAT64)
    half, last = count >> 1, float(count - 1)
    for k in range(half):
        op.store(result, (k,), cast(shape(op.div(last - 2.0 * k, last)), FLOAT64))
    for k in range(half):
        op.store(result, (op.add(count - half, k),), op.load(result, (op.sub(half - 1, k),)))
    if count & 1:
        result[half] = 1.0
    return result


@implements("numpy.bartlett")
def bartlett(M: int) -> Array:
    return window(M, lambda x: 1.0 - x)


@implements("numpy.hanning")
def hanning(M: int) -> Array:
    return window(M, lambda x: 0.5 + 0.5 * math.cos(math.pi * x))


@implements("numpy.hamming")
def hamming(M: int) -> Array:
    return window(M, lambda x: 0.54 + 0.46 * math.cos(math.pi * x))


@implements("numpy.blackman")
def blackman(M: int) -> Array:
    def shape(x: float) -> float:
        cosine = math.cos(math.pi * x)
        return 0.42 + 0.5 * cosine + 0.08 * (2.0 * cosine * cosine - 1.0)

    return window(M, shape)


@implements("numpy.kaiser")
def kaiser(M: int, beta: float) -> Array:
    peak = bessel_i0(float(beta))
    return window(M, lambda x: op.div(bessel_i0(beta * math.sqrt(1.0 - x * x)), peak))


@implements("numpy.i0")
def i0(x: Value) -> Array:
    a = as_array(x)
    if op.kind(a) == "c":
        raise TypeError("i0 not supported for complex values")
    return as_array(elementwise(lambda v: cast(bessel_i0(cast(v, float)), inexact_type(a)), a))


def bessel_i0(x: float) -> Number:
    size, total = abs(x), 1.0
    if op.unlikely(size > SERIES_LIMIT):
        return large_i0(size)
    quarter = 0.25 * size * size
    for k in constant_range(34, 0, -1):
        total = 1.0 + total * (quarter * (1.0 / (k * k)))
    return total


@outlined
def large_i0(x: float) -> Number:
    total = 1.0
    for k in range(24, 0, -1):
        total = 1.0 + total * (2 * k - 1) ** 2 / (8 * k * x)
    return op.div(math.exp(x) * total, math.sqrt(2.0 * math.pi * x))
