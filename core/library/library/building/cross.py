"""The cross product of vectors."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.coercion import as_array
from ..arrays.reshaping import stretched
from ..arrays.shapes import broadcast_shape
from ..arrays.traversal import Nest
from ..intrinsics import Array, Shape, Type, Value, implements, load, rank, shape
from ..numbers.machine import cast, multiply, subtract


@implements("numpy.cross")
def cross(
    a: Value, b: Value, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: Value = None
) -> Array:
    if axis is not None:
        return cross(a, b, axis, axis, axis)
    u, v = vectors(a, axisa), vectors(b, axisb)
    if shape(u)[-1] == 2 and shape(v)[-1] == 2:
        raise ValueError(
            "the cross product of two plane vectors has another rank, so compiled code refuses it: "
            "use a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]"
        )
    element = op.promote(u, v)
    if op.kind(element) == "b":
        op.reject("`cross` is not defined for bools")
    lengths = broadcast_shape(shape(u)[:-1], shape(v)[:-1])
    u, v = (
        stretched(u, (*lengths, shape(u)[-1]), False),
        stretched(v, (*lengths, shape(v)[-1]), False),
    )
    result = new_array((*lengths, 3), element)
    for index in Nest(lengths, "C"):
        p, q = components(u, index, element), components(v, index, element)
        for k, i, j in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            op.store(result, (*index, k), subtract(multiply(p[i], q[j]), multiply(p[j], q[i])), u)
    return np.moveaxis(result, -1, axisc)


def vectors(value: Value, axis: int) -> Array:
    """A view with the components last."""
    if rank(as_array(value)) == 0:
        raise ValueError("At least one array has zero dimension")
    a = np.moveaxis(value, axis, -1)
    if shape(a)[-1] != 2 and shape(a)[-1] != 3:
        raise ValueError("incompatible dimensions for cross product (dimension must be 2 or 3)")
    return a


def components(a: Array, index: Shape, element: Type) -> Value:
    third = cast(load(a, (*index, 2)), element) if shape(a)[-1] == 3 else cast(0, element)
    return cast(load(a, (*index, 0)), element), cast(load(a, (*index, 1)), element), third
