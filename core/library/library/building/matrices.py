"""Diagonals, triangles and Vandermonde matrices."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import as_layout, new_array
from ..arrays.axes import as_axis, other_axes
from ..arrays.coercion import as_array, require_array
from ..arrays.dtypes import as_element_type, stored
from ..arrays.keys import part_at
from ..arrays.maps import fill, require_writable
from ..arrays.shapes import as_int, permuted, picked, repeated, size_of
from ..arrays.traversal import Nest
from ..intrinsics import Array, Value, data, element_type, implements, load, rank, shape, store
from ..numbers import machine
from ..numbers.kinds import INT64
from ..numbers.machine import cast
from .regions import paste, slab


@implements("numpy.eye")
def eye(N: int, M: Value = None, k: int = 0, dtype: Value = float, order: str = "C") -> Array:
    lengths = as_int(N), as_int(N if M is None else M)
    result = new_array(lengths, as_element_type(dtype), as_layout(order), True)
    fill(diagonal_view(result, k, 0, 1, True), cast(1, result))
    return result


@implements("numpy.identity")
def identity(n: int, dtype: Value = None) -> Array:
    return eye(n, dtype=dtype)


@implements("numpy.diagonal", "numpy.ndarray.diagonal")
def diagonal(a: Value, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    source = as_array(a)
    if rank(source) < 2:
        raise ValueError("diag requires an array of at least two dimensions")
    first, second = as_axis(axis1, rank(source)), as_axis(axis2, rank(source))
    if first == second:
        raise ValueError("axis1 and axis2 cannot be the same")
    return diagonal_view(source, offset, first, second, False)


def diagonal_view(a: Array, offset: int, first: int, second: int, writable: bool) -> Array:
    rows, columns = picked(shape(a), first), picked(shape(a), second)
    down, across = picked(op.strides(a), first), picked(op.strides(a), second)
    k = within(offset, rows, columns)
    top, left = op.maximum(op.neg(k), 0), op.maximum(k, 0)
    length = op.minimum(op.sub(rows, top), op.sub(columns, left))
    rest = other_axes((first, second), rank(a))
    return op.view(
        op.offset(data(a), op.add(op.mul(top, down), op.mul(left, across))),
        (*permuted(shape(a), rest), length),
        (*permuted(op.strides(a), rest), op.add(down, across)),
        "A",
        writable,
    )


def within(offset: int, rows: int, columns: int) -> Value:
    """The number of a diagonal, moved to just outside the matrix if it is further out."""
    return op.minimum(op.maximum(as_int(offset), op.neg(rows)), columns)


@implements("numpy.diag")
def diag(v: Value, k: int = 0) -> Array:
    source = as_array(v)
    if rank(source) == 2:
        return diagonal(source, k)
    if rank(source) != 1:
        raise ValueError("Input must be 1- or 2-d.")
    length = len(source) + abs(as_int(k))
    result = new_array((length, length), element_type(source), "C", True)
    paste(diagonal_view(result, k, 0, 1, True), source)
    return result


@implements("numpy.diagflat")
def diagflat(v: Value, k: int = 0) -> Array:
    return diag(np.ravel(v), k)


@implements("numpy.fill_diagonal")
def fill_diagonal(a: Array, val: Value, wrap: bool = False) -> None:
    require_array(a, "the first argument of `fill_diagonal`")
    if rank(a) < 2:
        raise ValueError("array must be at least 2-d")
    if rank(a) > 2:
        require_cube(a)
    require_writable(a)
    rows, columns = shape(a)[:2]
    values = stored(val, element_type(a)) if op.is_number(val) else as_array(val, a.dtype).flatten()
    if size_of(a) == 0 or (not op.is_number(val) and len(values) == 0):
        return
    # A tall matrix wraps after leaving one row out.
    filled = 0
    for top in range(0, rows if wrap else 1, columns + 1):
        for k in range(min(rows - top, columns)):
            value = values if op.is_number(val) else values[filled % len(values)]
            store(a, (op.add(top, k), *repeated(k, rank(a) - 1)), value)
            filled += 1


def require_cube(a: Array) -> None:
    if any(length != len(a) for length in shape(a)):
        raise ValueError("All dimensions of input must be of equal length")


@implements("numpy.diag_indices")
def diag_indices(n: int, ndim: int = 2) -> Value:
    return repeated(np.arange(n), op.literally(ndim))


@implements("numpy.diag_indices_from")
def diag_indices_from(arr: Array) -> Value:
    if rank(arr) < 2:
        raise ValueError("input array must be at least 2-d")
    require_cube(arr)
    return diag_indices(len(arr), rank(arr))


@implements("numpy.tri")
def tri(N: int, M: Value = None, k: int = 0, dtype: Value = float) -> Array:
    rows, columns = triangle_shape(N, M)
    result = new_array((rows, columns), as_element_type(dtype), "C", True)
    for row in range(rows):
        start, count = kept_run(row, k, rows, columns, True)
        fill(slab(part_at(result, (row,)), 0, start, count), cast(1, result))
    return result


def triangle_shape(rows: int, columns: Value) -> tuple[int, int]:
    return max(as_int(rows), 0), max(as_int(rows if columns is None else columns), 0)


def kept_run(row: int, k: int, rows: int, columns: int, is_lower: bool) -> tuple[int, int]:
    """The first column and the count of a row's elements that lie in a triangle."""
    crossing = op.add(op.add(row, within(k, rows, columns)), 1 if is_lower else 0)
    edge = op.minimum(op.maximum(crossing, 0), columns)
    return (0, edge) if is_lower else (edge, op.sub(columns, edge))


@implements("numpy.tril")
def tril(m: Value, k: int = 0) -> Array:
    return triangle(as_array(m), k, True)


@implements("numpy.triu")
def triu(m: Value, k: int = 0) -> Array:
    return triangle(as_array(m), k, False)


def triangle(a: Array, k: int, is_lower: bool) -> Array:
    if rank(a) == 0:
        raise TypeError("an array with no axes has no triangle")
    lengths = shape(a) if rank(a) > 1 else (len(a), len(a))
    result = new_array(lengths, element_type(a), "C", True)
    for outer in Nest(lengths[:-1], "C"):
        start, count = kept_run(outer[-1], k, lengths[-2], lengths[-1], is_lower)
        for column in range(start, op.add(start, count)):
            index = (*outer, column)
            store(result, index, load(a, index[-rank(a) :]), a)
    return result


@implements("numpy.tril_indices")
def tril_indices(n: int, k: int = 0, m: Value = None) -> Value:
    return triangle_indices(n, m, k, True)


@implements("numpy.triu_indices")
def triu_indices(n: int, k: int = 0, m: Value = None) -> Value:
    return triangle_indices(n, m, k, False)


@implements("numpy.tril_indices_from")
def tril_indices_from(arr: Array, k: int = 0) -> Value:
    return triangle_indices(*matrix_shape(arr), k, True)


@implements("numpy.triu_indices_from")
def triu_indices_from(arr: Array, k: int = 0) -> Value:
    return triangle_indices(*matrix_shape(arr), k, False)


@implements("numpy.mask_indices")
def mask_indices(n: int, mask_func: Value, k: int = 0) -> Value:
    return np.nonzero(mask_func(np.ones((n, n), int), k))


def matrix_shape(a: Array) -> tuple[int, int]:
    if rank(a) != 2:
        raise ValueError("input array must be 2-d")
    return shape(a)[0], shape(a)[1]


def triangle_indices(n: int, m: Value, k: int, is_lower: bool) -> Value:
    rows, columns = triangle_shape(n, m)
    total = 0
    for row in range(rows):
        total += kept_run(row, k, rows, columns, is_lower)[1]
    down, across = new_array((total,), INT64), new_array((total,), INT64)
    filled = 0
    for row in range(rows):
        start, count = kept_run(row, k, rows, columns, is_lower)
        for j in range(count):
            store(down, (op.add(filled, j),), cast(row, INT64))
            store(across, (op.add(filled, j),), cast(op.add(start, j), INT64))
        filled = op.add(filled, count)
    return down, across


@implements("numpy.vander")
def vander(x: Value, N: Value = None, increasing: bool = False) -> Array:
    points = as_array(x)
    if rank(points) != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    columns = len(points) if N is None else as_int(N)
    element = op.promote(points, INT64)
    result = new_array((len(points), columns), element)
    for row in range(len(points)):
        base, power = cast(load(points, (row,)), element), cast(1, element)
        for k in range(columns):
            store(result, (row, k if increasing else columns - 1 - k), power)
            power = base if k == 0 else machine.multiply(power, base)
    return result
