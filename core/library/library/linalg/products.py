"""`matmul`, `dot` and NumPy's other products."""

import numpy as np

from ..arrays.allocation import contiguous, new_array
from ..arrays.attributes import is_contiguous
from ..arrays.axes import as_axes, as_axis, other_axes, with_axes
from ..arrays.coercion import as_array, require_array
from ..arrays.dtypes import as_element_type, numpy_type, require_castable
from ..arrays.kernels import conjugate
from ..arrays.keys import subview
from ..arrays.lines import moved_last
from ..arrays.maps import as_scalar, converted, copied, elementwise
from ..arrays.reshaping import reshaped
from ..arrays.shapes import picked, product, repeated, same_shape, up_to
from ..arrays.ufunc import deliver
from ..intrinsics import (
    Array,
    Shape,
    Type,
    Value,
    data,
    element_type,
    implements,
    is_constant,
    is_number,
    kind,
    literally,
    outlined,
    promote,
    rank,
    shape,
    variable,
)
from .multiply import matrix_product, products, require_aligned, sum_of_products


@implements("numpy.matmul", "numpy.linalg.matmul")
def matmul(
    x1: Value, x2: Value, /, out: Array = None, *, casting: str = "same_kind", dtype: Value = None
) -> Value:
    a, b = as_array(x1), as_array(x2)
    result = matrix_product(a, b, product_type((a, b), dtype, casting))
    return delivered(result, out, (rank(a) > 1) + (rank(b) > 1), casting)


def product_type(arrays: Value, dtype: Value = None, casting: str = "same_kind") -> Type:
    common = numpy_type(bool)
    for a in arrays:
        common = promote(common, a)
        if dtype is not None:
            require_castable(a, as_element_type(dtype), casting)
    return as_element_type(dtype, common)


def delivered(result: Value, out: Value, core: int, casting: str = "same_kind") -> Value:
    """The result, through `out` if there is one. Its last `core` axes are not broadcast."""
    if out is None:
        return result
    target = out[0] if isinstance(out, tuple) else out
    require_array(target, "`out`")
    if core > 0 and not same_shape(shape(result)[-core:], shape(target)[-core:]):
        raise ValueError(f"`out` has shape {shape(target)}, but the result has {shape(result)}")
    return deliver(result, target, casting)


def conjugated(a: Array) -> Value:
    return elementwise(conjugate, a) if kind(a) == "c" else a


@implements("numpy.dot", "numpy.ndarray.dot")
def dot(a: Value, b: Value, out: Array = None) -> Value:
    x, y = as_array(a), as_array(b)
    if rank(x) == 0 or rank(y) == 0:
        result = products(x, y, product_type((x, y)))
    elif rank(x) == 1 or rank(y) <= 2:
        result = matrix_product(x, y, product_type((x, y)))
    else:
        result = contract(x, y, (rank(x) - 1,), (rank(y) - 2,))
    if out is None:
        return result
    require_array(out, "`out`")
    if element_type(out) != element_type(result) or not is_contiguous(out, "C"):
        raise ValueError("`out` must be in C order and have the result's dtype")
    if not same_shape(np.shape(result), shape(out)):
        raise ValueError(f"`out` has shape {shape(out)}, but the result has {np.shape(result)}")
    return as_scalar(deliver(result, out))


@implements("numpy.vdot")
def vdot(a: Value, b: Value, /) -> Value:
    x, y = flat(a), flat(b)
    return matrix_product(conjugated(x), y, product_type((x, y)))


def flat(value: Value) -> Array:
    """A vector, which stays lazy if it is one already."""
    a = as_array(value)
    return a if rank(a) == 1 else np.ravel(a)


@implements("numpy.inner")
def inner(a: Value, b: Value, /) -> Value:
    x, y = as_array(a), as_array(b)
    if rank(x) == 0 or rank(y) <= 1:
        return dot(x, y)
    return dot(x, np.matrix_transpose(y))


@implements("numpy.outer")
def outer(a: Value, b: Value, out: Array = None) -> Value:
    return np.multiply(flat(a)[:, None], flat(b), out=out)


@implements("numpy.linalg.outer")
def outer_of_vectors(x1: Value, x2: Value, /) -> Value:
    if np.ndim(x1) != 1 or np.ndim(x2) != 1:
        raise ValueError("input arrays must be one-dimensional")
    return outer(x1, x2)


@implements("numpy.linalg.cross")
def cross(x1: Value, x2: Value, /, *, axis: int = -1) -> Value:
    for a in (as_array(x1), as_array(x2)):
        if picked(shape(a), as_axis(axis, rank(a))) != 3:
            raise ValueError("both input arrays must be (arrays of) 3-dimensional vectors")
    return np.cross(x1, x2, axis=axis)


@implements("numpy.vecdot", "numpy.linalg.vecdot")
def vecdot(
    x1: Value,
    x2: Value,
    /,
    out: Array = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    dtype: Value = None,
) -> Value:
    a, b = as_array(x1), as_array(x2)
    if rank(a) == 0 or rank(b) == 0:
        raise ValueError("vecdot: an operand does not have enough dimensions")
    x, y = with_last(a, axis), with_last(b, axis)
    require_aligned(a, shape(x)[-1], b, shape(y)[-1])
    result = sum_of_products(conjugated(x), y, product_type((a, b), dtype), -1)
    return delivered(np.expand_dims(result, axis) if literally(keepdims) else result, out, 0)


def with_last(a: Array, axis: int) -> Array:
    """Moves an axis to the end. If it is known to be there, the array stays lazy."""
    along = as_axis(axis, rank(a))
    return a if is_constant(along) and along == rank(a) - 1 else moved_last(a, (along,))


@implements("numpy.matvec")
def matvec(x1: Value, x2: Value, /, out: Array = None, *, dtype: Value = None) -> Value:
    a, b = as_array(x1), as_array(x2)
    if rank(a) < 2 or rank(b) == 0:
        raise ValueError("matvec: an operand does not have enough dimensions")
    if rank(b) == 1:
        return matmul(a, b, out, dtype=dtype)
    columns = matmul(a, b[..., None], dtype=dtype)
    return delivered(contiguous(data(columns), shape(columns)[:-1]), out, 1)


@implements("numpy.vecmat")
def vecmat(x1: Value, x2: Value, /, out: Array = None, *, dtype: Value = None) -> Value:
    return matvec(np.matrix_transpose(x2), conjugated(as_array(x1)), out, dtype=dtype)


@implements("numpy.kron")
def kron(a: Value, b: Value) -> Value:
    x, y = as_array(a), as_array(b)
    if rank(x) == 0 or rank(y) == 0:
        return dot(x, y)
    ndim = rank(x) if rank(x) > rank(y) else rank(y)
    every = slice(None)
    blocks = subview(x, (*repeated(None, 2 * (ndim - rank(x))), *((every, None) * rank(x))))
    terms = products(blocks, subview(y, (None, every) * rank(y)), product_type((x, y)))
    pairs = shape(terms)
    dense = copied(terms, element_type(terms), pairs, "C")
    return contiguous(data(dense), tuple(product(pairs[2 * k : 2 * k + 2]) for k in up_to(ndim)))


@implements("numpy.tensordot", "numpy.linalg.tensordot")
def tensordot(a: Value, b: Value, axes: Value = 2) -> Value:
    x, y = as_array(a), as_array(b)
    if is_number(axes):
        count = literally(axes) if axes > 0 else 0
        named = tuple(k - count for k in up_to(count)), up_to(count)
    else:
        named = axes
    first, second = as_axes(named[0], rank(x)), as_axes(named[1], rank(y))
    if len(first) != len(second):
        raise ValueError("shape-mismatch for sum")
    return contract(x, y, first, second)


def contract(a: Array, b: Array, a_axes: Shape, b_axes: Shape) -> Array:
    """Sums products over these pairs of axes. The others follow in order, `a`'s first."""
    for k in up_to(len(a_axes)):
        require_aligned(a, picked(shape(a), a_axes[k]), b, picked(shape(b), b_axes[k]))
    left = with_axes(a, (*other_axes(a_axes, rank(a)), *a_axes))
    right = with_axes(b, (*b_axes, *other_axes(b_axes, rank(b))))
    return grouped_product(left, right, 0, len(a_axes))


def grouped_product(a: Array, b: Array, depth: int, summed: int) -> Array:
    """A matrix product in which each side of a matrix is a group of axes.

    The first `depth` axes of both are the stack. `summed` axes end `a`, and follow those in `b`.
    """
    stack, rows = shape(a)[:depth], shape(a)[depth : rank(a) - summed]
    length, columns = product(shape(a)[rank(a) - summed :]), shape(b)[depth + summed :]
    left = regrouped(a, (*stack, product(rows), length), len(rows) == 1 and summed == 1)
    right = regrouped(b, (*stack, length, product(columns)), len(columns) == 1 and summed == 1)
    result = matrix_product(left, right, product_type((a, b)))
    return contiguous(data(result), (*stack, *rows, *columns))


def regrouped(a: Array, lengths: Shape, is_unchanged: bool) -> Array:
    return a if is_unchanged else reshaped(a, lengths)


@implements("numpy.linalg.multi_dot")
def multi_dot(arrays: Value, *, out: Array = None) -> Value:
    if len(arrays) < 2:
        raise ValueError("Expecting at least two arrays.")
    if not isinstance(arrays, tuple):
        return delivered(chain_product(arrays), out, 2)
    if len(arrays) == 2:
        return dot(arrays[0], arrays[1], out)
    given = tuple(as_array(a) for a in arrays)
    first, last, element = given[0], given[-1], product_type(given)
    ends = np.atleast_2d(first), last[:, None] if rank(last) == 1 else last
    chain = tuple(converted(a, element) for a in (ends[0], *given[1:-1], ends[1]))
    if any(rank(a) != 2 for a in chain):
        raise np.linalg.LinAlgError("Array must be two-dimensional")
    result = chain_product(chain)
    lengths = (*shape(first)[:-1], *shape(last)[1:])
    return delivered(as_scalar(contiguous(data(result), lengths)), out, len(lengths))


def chain_product(chain: Value) -> Array:
    """Multiplies two or more matrices of one dtype, in the order that takes the least work."""
    count = len(chain)
    if rank(chain[0]) != 2:
        raise np.linalg.LinAlgError("Array must be two-dimensional")
    sides = new_array((count + 1,), numpy_type(float))
    sides[0] = shape(chain[0])[0]
    for k, matrix in enumerate(chain):
        sides[k + 1] = shape(matrix)[1]
    return part_of_chain(chain, cheapest_splits(sides), variable(0), variable(count - 1))


@outlined
def cheapest_splits(sides: Array) -> Array:
    """For each run of matrices from `i` to `j`, the last one of its left factor."""
    count = len(sides) - 1
    costs, splits = np.zeros((count, count)), np.zeros((count, count), np.int64)
    for span in range(1, count):
        for i in range(count - span):
            j = i + span
            for k in range(i, j):
                cost = costs[i, k] + costs[k + 1, j] + sides[i] * sides[k + 1] * sides[j + 1]
                if k == i or cost < costs[i, j]:
                    costs[i, j], splits[i, j] = cost, k
    return splits


@outlined
def part_of_chain(chain: Value, splits: Array, first: int, last: int) -> Array:
    split = int(splits[first, last])
    left = chain[first] if split == first else part_of_chain(chain, splits, first, split)
    right = chain[last] if split + 1 == last else part_of_chain(chain, splits, split + 1, last)
    return matrix_product(left, right, element_type(left))
