"""Arrays written as subscripts: `r_`, `c_`, `mgrid`, `ogrid` and `s_`."""

import numpy as np

from ..arrays.coercion import as_operand
from ..arrays.shapes import up_to
from ..intrinsics import Array, Value, attribute, kind, record
from .grids import laid_along
from .joining import with_numbers_typed


@record("keelback.Subscripted")
class Subscripted:
    """Calls a function with its subscript."""

    _function: Value

    def __getitem__(self, key: Value) -> Value:
        return self._function(key)


@attribute("numpy.s_")
def subscript_itself() -> Subscripted:
    return Subscripted(lambda key: key)


@attribute("numpy.r_")
def rows() -> Subscripted:
    return Subscripted(lambda key: end_to_end(with_numbers_typed(as_parts(key))))


@attribute("numpy.c_")
def columns() -> Subscripted:
    return Subscripted(lambda key: side_by_side(with_numbers_typed(as_parts(key))))


@attribute("numpy.mgrid")
def full_grid() -> Subscripted:
    return Subscripted(lambda key: grid(key, False))


@attribute("numpy.ogrid")
def open_grid() -> Subscripted:
    return Subscripted(lambda key: grid(key, True))


def as_parts(key: Value) -> Value:
    parts = key if isinstance(key, tuple) else (key,)
    return tuple(samples(part) if isinstance(part, slice) else as_operand(part) for part in parts)


def end_to_end(parts: Value) -> Array:
    return np.concatenate(parts, None if all(np.ndim(part) < 2 for part in parts) else 0)


def side_by_side(parts: Value) -> Array:
    return np.concatenate(parts, -1) if np.ndim(parts[0]) > 2 else np.column_stack(parts)


def samples(key: Value) -> Array:
    """An imaginary step is a number of samples, which include the stop."""
    start = 0 if key.start is None else key.start
    if key.step is not None and kind(key.step) == "c":
        return np.linspace(start, key.stop, int(abs(key.step)))
    return np.arange(start, key.stop, key.step)


def grid(key: Value, sparse: bool) -> Value:
    if isinstance(key, slice):
        return samples(key)
    lines = as_parts(key)
    common = np.result_type(*lines)
    if sparse:
        return tuple(laid_along(lines[k].astype(common), k, len(lines)) for k in up_to(len(lines)))
    return np.stack(np.meshgrid(*lines, indexing="ij"))
