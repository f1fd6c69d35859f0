"""Arguments that are a matrix or a stack of them. Like NumPy, we compute in double precision."""

import numpy as np

from ..arrays.allocation import new_array
from ..arrays.coercion import as_array
from ..arrays.dtypes import inexact_type
from ..arrays.maps import as_scalar, converted
from ..arrays.shapes import size_of
from ..intrinsics import Array, Shape, Type, Value, implements, kind, rank, reject, shape
from ..numbers.kinds import is_half
from .products import conjugated
from .routines import double_type, in_double, succeeds


@implements("numpy.linalg.diagonal")
def diagonal(x: Value, /, *, offset: int = 0) -> Array:
    return np.diagonal(x, offset, -2, -1)


@implements("numpy.linalg.trace")
def trace(x: Value, /, *, offset: int = 0, dtype: Value = None) -> Value:
    return np.trace(x, offset, -2, -1, dtype)


def as_matrices(value: Value) -> Array:
    a = as_array(value)
    if rank(a) < 2:
        raise np.linalg.LinAlgError(
            f"{rank(a)}-dimensional array given. Array must be at least two-dimensional"
        )
    return a


def as_square(value: Value) -> Array:
    a = as_matrices(value)
    if shape(a)[-1] != shape(a)[-2]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")
    return a


def result_type(a: Array) -> Type:
    if is_half(a):
        reject("`numpy.linalg` does not take float16", "convert with `astype(np.float32)`")
    return inexact_type(a)


def new_results(a: Array, lengths: Shape, like: Type = None) -> Array:
    """Room for a result of this shape for each matrix, complex if `like`, or else `a`, is."""
    return new_array((*shape(a)[:-2], *lengths), double_type(a if like is None else like))


def decomposed(name: str, a: Array, *arguments: Value) -> Value:
    """Whether the routine suits every matrix. It is not called if they have no elements."""
    if size_of(a) == 0:
        return True
    return succeeds(name, in_double(a), *shape(a)[-2:], kind(a) == "c", *arguments)


def narrowed(results: Array, element: Type) -> Value:
    return as_scalar(converted(results, element))


def adjoint(a: Array) -> Array:
    return conjugated(np.matrix_transpose(a))


def fill_identity(a: Array) -> None:
    a[...] = np.eye(*shape(a)[-2:], dtype=a.dtype)
