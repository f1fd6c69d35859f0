"""The frequencies of a transform's terms, and their order."""

import numpy as np

from ..arrays.axes import as_axis
from ..arrays.coercion import as_array
from ..arrays.maps import elementwise
from ..arrays.shapes import as_int, as_ints, picked, up_to
from ..intrinsics import Array, Value, implements, rank, shape


@implements("numpy.fft.fftfreq")
def fftfreq(n: int, d: Value = 1.0) -> Value:
    count = as_int(n)
    if count < 0:
        raise ValueError("negative dimensions are not allowed")
    cycles = elementwise(lambda k: k - count if 2 * k >= count else k, np.arange(count))
    return cycles * (1.0 / (count * d))


@implements("numpy.fft.rfftfreq")
def rfftfreq(n: int, d: Value = 1.0) -> Value:
    count = as_int(n)
    return np.arange(count // 2 + 1) * (1.0 / (count * d))


@implements("numpy.fft.fftshift")
def fftshift(x: Value, axes: Value = None) -> Value:
    return rolled_by_half(as_array(x), axes, 1)


@implements("numpy.fft.ifftshift")
def ifftshift(x: Value, axes: Value = None) -> Value:
    return rolled_by_half(as_array(x), axes, -1)


def rolled_by_half(a: Array, axes: Value, direction: int) -> Value:
    along = up_to(rank(a)) if axes is None else tuple(as_axis(k, rank(a)) for k in as_ints(axes))
    return np.roll(a, tuple(direction * (picked(shape(a), k) // 2) for k in along), along)
