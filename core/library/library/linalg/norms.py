"""Norms and condition numbers. An order need not be a constant, but one compiles to less code."""

import math

import numpy as np

from ..arrays.axes import as_axes
from ..arrays.coercion import as_array
from ..arrays.dtypes import inexact_type, real_type, working_type
from ..arrays.lines import moved_last
from ..arrays.maps import converted, elementwise
from ..intrinsics import Array, Number, Shape, Value, implements, kind, rank, shape
from ..numbers import machine
from ..numbers.machine import cast
from .decompositions import svdvals
from .stacks import as_matrices, as_square, decomposed, new_results, result_type


@implements("numpy.linalg.norm")
def norm(x: Value, ord: Value = None, axis: Value = None, keepdims: bool = False) -> Value:
    a = as_inexact(x)
    axes = as_axes(axis, rank(a))
    if len(axes) == 1 or (axis is None and ord is None):
        return of_vectors(a, 2 if ord is None else ord, axes, keepdims)
    if len(axes) != 2:
        raise ValueError("Improper number of dimensions to norm.")
    return of_matrices(a, "fro" if ord is None else ord, axes, keepdims)


@implements("numpy.linalg.vector_norm")
def vector_norm(
    x: Value, /, *, axis: Value = None, keepdims: bool = False, ord: Value = 2
) -> Value:
    a = as_inexact(x)
    return of_vectors(a, 2 if ord is None else ord, as_axes(axis, rank(a)), keepdims)


@implements("numpy.linalg.matrix_norm")
def matrix_norm(x: Value, /, *, keepdims: bool = False, ord: Value = "fro") -> Value:
    return norm(x, ord, (-2, -1), keepdims)


def as_inexact(x: Value) -> Array:
    a = as_array(x)
    return converted(a, inexact_type(a))


def squared_size(x: Number) -> Number:
    if kind(x) == "c":
        return machine.add(squared_size(x.real), squared_size(x.imag))
    wide = cast(x, working_type(x))
    return machine.multiply(wide, wide)


def of_vectors(a: Array, order: Value, axes: Shape, keepdims: bool) -> Value:
    real = real_type(a)
    if isinstance(order, str):
        raise ValueError(f"Invalid norm order '{order}' for vectors")
    if order == 2:
        squares = np.sum(elementwise(squared_size, a), axes, keepdims=keepdims)
        return elementwise(lambda total: cast(np.sqrt(total), real), squares)
    if order == 0:
        return np.sum(a != 0, axes, real, keepdims=keepdims)
    if order == 1:
        return np.sum(np.abs(a), axes, keepdims=keepdims)
    if is_infinite(order) and order > 0:
        return np.max(np.abs(a), axes, keepdims=keepdims, initial=0)
    if is_infinite(order):
        return np.min(np.abs(a), axes, keepdims=keepdims)
    power = cast(order, real)
    return np.power(
        np.sum(np.power(np.abs(a), power), axes, keepdims=keepdims), np.reciprocal(power)
    )


def is_infinite(order: Value) -> Value:
    return kind(order) == "f" and math.isinf(order)


def of_matrices(a: Array, order: Value, axes: Shape, keepdims: bool) -> Value:
    if isinstance(order, str):
        if order == "fro" or order == "f":
            return of_vectors(a, 2, axes, keepdims)
        if order == "nuc":
            return np.sum(singular_values(a, axes), axes, keepdims=keepdims)
        raise ValueError("Invalid norm order for matrices.")
    if order == 2 or order == -2:
        sizes = singular_values(a, axes)
    elif order == 1 or order == -1:
        sizes = np.sum(np.abs(a), axes[0], keepdims=True)
    elif is_infinite(order):
        sizes = np.sum(np.abs(a), axes[1], keepdims=True)
    else:
        raise ValueError("Invalid norm order for matrices.")
    if order > 0:
        return np.max(sizes, axes, keepdims=keepdims, initial=0)
    return np.min(sizes, axes, keepdims=keepdims)


def singular_values(a: Array, axes: Shape) -> Array:
    """Those of the matrices on these axes, along the first of them. The second has length 1."""
    return np.moveaxis(svdvals(moved_last(a, axes))[..., None], (-2, -1), axes)


@implements("numpy.linalg.cond")
def cond(x: Value, p: Value = None) -> Value:
    a = as_matrices(x)
    if shape(a)[-1] == 0 or shape(a)[-2] == 0:
        raise np.linalg.LinAlgError("cond is not defined on empty arrays")
    real = real_type(result_type(a))
    if p is None or (not isinstance(p, str) and (p == 2 or p == -2)):
        values = svdvals(a)
        largest, least = values[..., 0], values[..., -1]
        ratio = np.divide(largest, least) if p is None or p > 0 else np.divide(least, largest)
    else:
        inverses = new_results(as_square(a), shape(a)[-2:])
        decomposed("invert", a, inverses)
        ratio = np.multiply(matrix_norm(a, ord=p), matrix_norm(inverses, ord=p))
    # A NaN that was not in the matrix means that it is singular.
    has_nan = np.any(np.isnan(a), (-2, -1))
    return elementwise(
        lambda r, is_given: cast(r if r == r or is_given else math.inf, real), ratio, has_nan
    )
