"""Linear systems, inverses, determinants and powers."""

import numpy as np

from ..arrays.allocation import contiguous, new_array
from ..arrays.axes import as_axes
from ..arrays.coercion import as_array
from ..arrays.creation import in_layout
from ..arrays.dtypes import real_type
from ..arrays.lines import moved_last
from ..arrays.maps import converted, copied, elementwise, fill
from ..arrays.shapes import as_int, broadcast_shape, product, size_of
from ..intrinsics import (
    Array,
    Value,
    data,
    element_type,
    implements,
    is_number,
    literally,
    outlined,
    promote,
    rank,
    shape,
    variable,
)
from ..numbers.kinds import INT32
from ..numbers.machine import cast
from .decompositions import svd
from .multiply import require_aligned
from .norms import squared_size
from .results import SlogdetResult
from .routines import double_type, in_double
from .stacks import (
    adjoint,
    as_matrices,
    as_square,
    decomposed,
    fill_identity,
    narrowed,
    new_results,
    result_type,
)


@implements("numpy.linalg.solve")
def solve(a: Value, b: Value) -> Value:
    matrices, sides = as_square(a), as_array(b)
    if rank(sides) == 0:
        raise ValueError("solve: the right-hand side does not have enough dimensions")
    element = promote(result_type(matrices), result_type(sides))
    require_aligned(matrices, shape(matrices)[-1], sides, shape(sides)[-2:][0])
    batch = broadcast_shape(shape(matrices)[:-2], shape(sides)[:-2])
    x = new_array((*batch, *shape(sides)[-2:]), double_type(element))
    if rank(matrices) > 2:
        matrices = spread(matrices, (*batch, *shape(matrices)[-2:]))
        sides = spread(sides, shape(x))
    count = shape(sides)[-1] if np.ndim(b) > 1 else 1
    system = in_double(matrices, element), in_double(sides, element)
    if size_of(x) > 0 and not decomposed("solve", *system, count, x):
        raise np.linalg.LinAlgError("Singular matrix")
    return converted(x, element)


def spread(a: Array, lengths: Value) -> Array:
    return copied(a, element_type(a), lengths, "C")


@implements("numpy.linalg.inv")
def inv(a: Value) -> Value:
    matrices = as_square(a)
    inverses = new_results(matrices, shape(matrices)[-2:])
    if not decomposed("invert", matrices, inverses):
        raise np.linalg.LinAlgError("Singular matrix")
    return converted(inverses, result_type(matrices))


@implements("numpy.linalg.det")
def det(a: Value) -> Value:
    matrices = as_square(a)
    return narrowed(determinants(matrices, None), result_type(matrices))


@implements("numpy.linalg.slogdet")
def slogdet(a: Value) -> Value:
    matrices = as_square(a)
    element, logarithms = result_type(matrices), np.zeros(shape(matrices)[:-2])
    signs = determinants(matrices, logarithms)
    return SlogdetResult(narrowed(signs, element), narrowed(logarithms, real_type(element)))


def determinants(matrices: Array, logarithms: Array) -> Array:
    values = new_results(matrices, ())
    fill(values, cast(1, values))
    decomposed("determinant", matrices, values, logarithms)
    return values


@implements("numpy.linalg.tensorsolve")
def tensorsolve(a: Value, b: Value, axes: Value = None) -> Value:
    given, sides = as_array(a), as_array(b)
    tensor = given if axes is None else moved_last(given, as_axes(axes, rank(given)))
    lengths = shape(tensor)[rank(sides) :]
    count = product(lengths)
    if size_of(tensor) != count * count:
        raise np.linalg.LinAlgError("the axes of `a` past those of `b` must have as many elements")
    return solve(tensor.reshape(count, count), sides.ravel()).reshape(lengths)


@implements("numpy.linalg.tensorinv")
def tensorinv(a: Value, ind: int = 2) -> Value:
    tensor = as_array(a)
    if literally(ind) <= 0:
        raise ValueError("Invalid ind argument.")
    rows, columns = shape(tensor)[:ind], shape(tensor)[ind:]
    return inv(tensor.reshape(product(columns), -1)).reshape((*columns, *rows))


@implements("numpy.linalg.matrix_power")
def matrix_power(a: Value, n: int) -> Value:
    matrices, exponent = as_square(a), as_int(n)
    if exponent < 0:
        return natural_power(inv(matrices), variable(-exponent))
    return natural_power(in_layout(matrices, "C"), variable(exponent))


@outlined
def natural_power(a: Array, exponent: int) -> Array:
    if exponent == 0:
        identity = new_array(shape(a), element_type(a))
        fill_identity(identity)
        return identity
    if exponent == 1:
        return a.copy()
    result = a @ a if exponent < 4 else natural_power(a @ a, exponent >> 1)
    return result @ a if exponent & 1 else result


@implements("numpy.linalg.lstsq")
def lstsq(a: Value, b: Value, rcond: Value = None) -> Value:
    given, sides = as_array(a), as_array(b)
    if rank(given) != 2 or rank(sides) not in (1, 2):
        raise np.linalg.LinAlgError("Array must be two-dimensional")
    m, n = shape(given)
    if m != shape(sides)[0]:
        raise np.linalg.LinAlgError("Incompatible dimensions")
    element, epsilon = promote(result_type(given), result_type(sides)), 2.0**-52
    cutoff = epsilon * max(m, n) if rcond is None else float(rcond) if rcond >= 0 else epsilon / 2
    columns = contiguous(
        data(in_double(sides, element)), (m, product(shape(sides)[1:])), "C", False
    )
    x, residuals, found, values = least_squares(in_double(given, element), columns, cutoff)
    solution = converted(contiguous(data(x), (n, *shape(sides)[1:])), element)
    real = real_type(element)
    return solution, converted(residuals, real), cast(found, INT32), converted(values, real)


@outlined
def least_squares(a: Array, b: Array, cutoff: float) -> Value:
    u, values, vh = svd(a, False)
    found = 0
    while found < len(values) and values[found] > cutoff * values[0]:
        found += 1
    x = adjoint(vh[:found]) @ ((adjoint(u[:, :found]) @ b) / values[:found, None])
    if found < shape(a)[1] or shape(a)[0] <= shape(a)[1]:
        return x, np.empty(0), found, values
    return x, np.sum(elementwise(squared_size, b - a @ x), 0), found, values


@implements("numpy.linalg.pinv")
def pinv(a: Value, rcond: Value = None, hermitian: bool = False, *, rtol: Value = ...) -> Value:
    matrices = as_matrices(a)
    if rcond is not None and rtol is not ...:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    u, values, vh = svd(matrices, False, True, hermitian)
    relative = rcond if rcond is not None else 1e-15 if rtol is ... else rtol
    cutoff = relative_cutoff(matrices, values, relative)
    inverses = elementwise(
        lambda s, least: np.reciprocal(s) if s > least else cast(0, s), values, cutoff
    )
    return adjoint(vh) @ (inverses[..., None] * adjoint(u))


@implements("numpy.linalg.matrix_rank")
def matrix_rank(
    A: Value, tol: Value = None, hermitian: bool = False, *, rtol: Value = None
) -> Value:
    a = as_array(A)
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    if rank(a) < 2:
        return int(np.any(a != 0))
    values = svd(a, False, False, hermitian)
    cutoff = relative_cutoff(a, values, rtol) if tol is None else for_each_value(tol)
    return np.sum(values > cutoff, -1)


def relative_cutoff(a: Array, values: Array, relative: Value) -> Value:
    """The size below which singular values count as zero."""
    largest = np.max(values, -1, keepdims=True, initial=0)
    if relative is None:
        return largest * (max(shape(a)[-2:]) * float(np.finfo(values.dtype).eps))
    return largest * for_each_value(relative)


def for_each_value(setting: Value) -> Value:
    """A number, or one for each matrix, made to broadcast with their singular values."""
    return setting if is_number(setting) else as_array(setting)[..., None]
