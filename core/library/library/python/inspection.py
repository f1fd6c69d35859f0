"""`show` and `typeof`."""

import numpy as np

from .. import intrinsics as op
from ..arrays.coercion import as_array
from ..intrinsics import Value, implements, record, reject


@implements("keelback.show")
def show(array: Value) -> None:
    given = as_array(array)
    kind = op.kind(op.element_type(op.type_of(given)))
    if kind not in ("b", "i", "u", "f") or given.ndim not in (1, 2, 3):
        reject(f"`show` takes a 1-D, 2-D or RGB array of real numbers, not {given}")
    values = np.ascontiguousarray(given, np.float64)
    if given.ndim == 3:
        if given.shape[2] != 3:
            raise ValueError(
                f"`show` takes a 1-D, 2-D or RGB array, not one of shape {given.shape}"
            )
        if kind in ("i", "u"):
            values = values / 255
    shape = np.array(given.shape, np.uint64)
    if not op.routine("show", op.data(shape), given.ndim, op.data(values), values.size):
        op.stop()


@record("keelback.Type")
class TypeName:
    """What `typeof` gives, which can be printed and compared."""

    name: Value

    def __repr__(self) -> Value:
        return self.name

    def __eq__(self, other: Value) -> Value:
        if isinstance(other, TypeName):
            return self.name == other.name
        return op.class_name(other) == "builtins.type" and self.name == f"{other}"

    def __ne__(self, other: Value) -> Value:
        return not self == other


@implements("keelback.typeof")
def typeof(value: Value) -> Value:
    return TypeName("unicode_type" if isinstance(value, str) else f"{op.type_of(value)}")
