"""The sums of products that every kind of product comes down to."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous, new_array
from ..arrays.dtypes import working_type
from ..arrays.keys import part_at
from ..arrays.maps import converted, copy_aside, elementwise, fill
from ..arrays.methods import reduce
from ..arrays.shapes import broadcast_shape, product, up_to
from ..arrays.traversal import Nest
from ..intrinsics import Array, Shape, Type, Value, data, kind, load, rank, shape, store
from ..numbers import machine
from ..numbers.kinds import is_integer
from ..numbers.machine import cast
from .routines import floats

# Up to so many multiplications, a call would cost more than it saves.
MOST_INLINE = 128


def products(a: Value, b: Value, element: Type) -> Value:
    """The lazy element-wise product, in this type."""
    return elementwise(lambda x, y: machine.multiply(cast(x, element), cast(y, element)), a, b)


def sum_of_products(
    a: Array, b: Array, element: Type, axis: Value = None, keepdims: bool = False
) -> Value:
    working = working_type(element)
    return rounded(reduce(np.add, products(a, b, working), axis, working, None, keepdims), element)


def rounded(result: Value, element: Type) -> Value:
    """A number or an array, from its working type."""
    if op.element_type(result) == element:
        return result
    return elementwise(lambda x: cast(x, element), result)


def require_aligned(a: Array, a_length: int, b: Array, b_length: int) -> None:
    if a_length != b_length:
        raise ValueError(f"shapes {shape(a)} and {shape(b)} not aligned: {a_length} != {b_length}")


def matrix_product(a: Array, b: Array, element: Type) -> Value:
    """`a @ b`, computed in this type."""
    if rank(a) == 0 or rank(b) == 0:
        raise ValueError("matmul: an operand does not have enough dimensions")
    require_aligned(a, shape(a)[-1], b, shape(b)[0 if rank(b) == 1 else -2])
    if rank(a) == 1 and rank(b) == 1:
        return sum_of_products(a, b, element)
    working = working_type(element)
    left, right = converted(a, working), converted(b, working)
    batch = broadcast_shape(shape(a)[:-2], shape(b)[:-2])
    own = (*shape(a)[-2:-1], *(shape(b)[-1:] if rank(b) > 1 else ()))
    result = new_array((*batch, *own), working)
    if rank(a) > 2 and rank(b) <= 2 and op.order(left) == "C":
        multiply(as_rows(result, rank(a) - 1), as_rows(left, rank(a) - 1), right)
    elif len(batch) == 0:
        multiply(result, left, right)
    else:
        for index in Nest(batch, "C"):
            multiply(part_at(result, index), matrix_at(left, index), matrix_at(right, index))
    return converted(result, element)


def as_rows(a: Array, count: int) -> Array:
    """Merges the first axes of a contiguous array."""
    return contiguous(
        data(a), (product(shape(a)[:count]), *shape(a)[count:]), "C", op.is_writable(a)
    )


def matrix_at(a: Array, index: Shape) -> Array:
    """The operand for an index into the shape that the stack is broadcast to."""
    depth = rank(a) - 2
    if depth <= 0:
        return a
    return part_at(a, tuple(0 if shape(a)[k] == 1 else index[k - depth] for k in up_to(depth)))


def multiply(out: Array, a: Array, b: Array) -> None:
    """Fills new, contiguous memory. One operand may be a vector."""
    m, n = shape(a)[0] if rank(a) == 2 else 1, shape(b)[1] if rank(b) == 2 else 1
    if is_integer(out) and rank(b) == 2 and op.order(b) != "F":
        add_rows(out, a, b, m)
    elif is_integer(out) or float(op.mul(m, n)) * shape(b)[0] <= MOST_INLINE:
        multiply_each(out, a, b, m, n)
    else:
        left, right = with_plain_strides(a), with_plain_strides(b)
        op.routine(
            "multiply_f32"
            if op.itemsize(out) == (8 if kind(out) == "c" else 4)
            else "multiply_f64",
            *floats(out, op.mul(m, n)),
            *strided(left, steps(left) if rank(a) == 2 else (0, *steps(left))),
            *strided(right, steps(right) if rank(b) == 2 else (*steps(right), 0)),
            m,
            shape(b)[0],
            n,
            kind(out) == "c",
        )


def multiply_each(out: Array, a: Array, b: Array, m: int, n: int) -> None:
    for i in range(m):
        for j in range(n):
            row, column = (i,)[: rank(a) - 1], (j,)[: rank(b) - 1]
            total = cast(0, out)
            for k in range(shape(b)[0]):
                term = machine.multiply(load(a, (*row, k)), load(b, (k, *column)))
                total = machine.add(total, term)
            store(out, (*row, *column), total)


def add_rows(out: Array, a: Array, b: Array, m: int) -> None:
    """The order in which the innermost loop runs along rows."""
    fill(out, cast(0, out))
    for i in range(m):
        row = (i,)[: rank(a) - 1]
        for k in range(shape(b)[0]):
            factor = load(a, (*row, k))
            for j in range(shape(b)[1]):
                term = machine.multiply(factor, load(b, (k, j)))
                store(out, (*row, j), machine.add(load(out, (*row, j)), term), b)


def with_plain_strides(a: Array) -> Array:
    """`a`, or a copy if it runs backward or its strides are not whole elements."""
    if op.order(a) != "A":
        return a
    is_plain = all(stride >= 0 and op.rem(stride, op.itemsize(a)) == 0 for stride in op.strides(a))
    return a if is_plain else copy_aside(a, "C")


def steps(a: Array) -> Shape:
    return tuple(op.div(stride, op.itemsize(a)) for stride in op.strides(a))


def strided(a: Array, matrix_steps: Shape) -> Value:
    """The words for an operand that has elements."""
    count = 1
    for k in up_to(rank(a)):
        count = op.add(count, op.mul(op.sub(shape(a)[k], 1), steps(a)[k]))
    return (*floats(a, count), *matrix_steps)
