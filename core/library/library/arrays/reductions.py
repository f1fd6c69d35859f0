"""`sum`, `prod`, `min`, `max`, `mean`, `any`, `all`, `argmin` and `argmax`."""

import numpy as np

from ..intrinsics import (
    Array,
    Number,
    Shape,
    Value,
    add_exact,
    bit_or,
    element_type,
    implements,
    load,
    minimum,
    rank,
    select,
    shape,
    store,
    sub_exact,
)
from ..numbers import machine
from ..numbers.kinds import INT64
from ..numbers.machine import cast
from ..times.arithmetic import nat_shift, order_keys
from ..times.units import is_time
from .allocation import new_array
from .axes import as_axes, as_axis, collapsed
from .coercion import as_array, at_least_vector
from .dtypes import as_element_type, inexact_type, working_type
from .folds import Lines, all_lines, kept, kept_whole, line_through
from .kernels import isnan, pick
from .maps import converted, elementwise, fill
from .methods import deliver_reduced, fold_for, neutral, reduce
from .shapes import permuted, picked, product, repeated, replaced, size_of
from .traversal import Nest, common_layout, fastest_axis
from .ufunc import is_everywhere

# Up to this length, one scalar pass finds an extreme sooner than two in vector code.
SHORT_LINE = 16


@implements("numpy.sum", "numpy.ndarray.sum", "number.sum")
def total(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    return reduce(np.add, a, axis, dtype, out, keepdims, initial, where)


@implements("numpy.prod", "numpy.ndarray.prod", "number.prod")
def prod(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    return reduce(np.multiply, a, axis, dtype, out, keepdims, initial, where)


@implements("numpy.max", "numpy.amax", "numpy.ndarray.max", "number.max")
def greatest(
    a: Value,
    axis: Value = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    return reduce(np.maximum, a, axis, None, out, keepdims, initial, where)


@implements("numpy.min", "numpy.amin", "numpy.ndarray.min", "number.min")
def least(
    a: Value,
    axis: Value = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    return reduce(np.minimum, a, axis, None, out, keepdims, initial, where)


@implements("numpy.any", "numpy.ndarray.any", "number.any")
def any_true(
    a: Value, axis: Value = None, out: Array = None, keepdims: bool = False, *, where: Value = True
) -> Value:
    return reduce(np.logical_or, a, axis, bool, out, keepdims, None, where)


@implements("numpy.all", "numpy.ndarray.all", "number.all")
def all_true(
    a: Value, axis: Value = None, out: Array = None, keepdims: bool = False, *, where: Value = True
) -> Value:
    return reduce(np.logical_and, a, axis, bool, out, keepdims, None, where)


@implements("numpy.mean", "numpy.ndarray.mean", "number.mean")
def mean(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    out: Array = None,
    keepdims: bool = False,
    *,
    where: Value = True,
) -> Value:
    values = as_array(a)
    if is_time(values):
        summed = reduce(np.add, values, axis, dtype, None, keepdims, None, where)
        return np.divide(summed, reduced_count(values, axis, keepdims), out)
    element = as_element_type(dtype, inexact_type(values))
    summed = reduce(np.add, values, axis, working_type(element), None, keepdims, None, where)
    quotient = inexact_type(summed)
    result = elementwise(
        lambda x, n: cast(machine.true_divide(cast(x, quotient), cast(n, quotient)), element),
        summed,
        reduced_count(values, axis, keepdims, where),
    )
    return result if out is None else deliver_reduced(result, out)


def reduced_count(a: Array, axis: Value, keepdims: bool, where: Value = True) -> Value:
    """How many elements go into each result: a number, or with a mask perhaps an array."""
    if is_everywhere(where):
        return product(permuted(shape(a), as_axes(axis, rank(a))))
    return reduce(np.add, np.broadcast_to(where, shape(a)), axis, None, None, keepdims)


@implements("numpy.argmax", "numpy.ndarray.argmax", "number.argmax")
def argmax(a: Value, axis: Value = None, out: Array = None, *, keepdims: bool = False) -> Value:
    result = locate_extreme(np.maximum, as_array(a), axis, keepdims)
    return result if out is None else deliver_reduced(result, out)


@implements("numpy.argmin", "numpy.ndarray.argmin", "number.argmin")
def argmin(a: Value, axis: Value = None, out: Array = None, *, keepdims: bool = False) -> Value:
    result = locate_extreme(np.minimum, as_array(a), axis, keepdims)
    return result if out is None else deliver_reduced(result, out)


def locate_extreme(ufunc: Value, given: Array, axis: Value, keepdims: bool) -> Value:
    if is_time(given):
        return locate_extreme(ufunc, order_keys(given, nat_shift(ufunc.name)), axis, keepdims)
    a = converted(at_least_vector(given), working_type(given))
    along = None if axis is None else as_axis(axis, rank(a))
    length = size_of(a) if along is None else picked(shape(a), along)
    if length == 0:
        raise ValueError(f"attempt to get arg{ufunc.name[:3]} of an empty sequence")
    if along is None or rank(a) == 1:
        return kept_whole(first_extreme(ufunc, a, all_lines(a, "C")), rank(given), keepdims)
    layout = common_layout((a,))
    inner = fastest_axis(layout, rank(a))
    places = new_array(collapsed(shape(a), (along,)), INT64, layout)
    if along == inner:
        for first in Nest(shape(places), layout):
            store(places, first, first_extreme(ufunc, a, line_through(a, first, inner)), a)
    else:
        extremes = reduce(ufunc, a, along, None, None, True)
        fill(places, cast(length - 1, INT64))
        for index in Nest(shape(a), layout):
            at = replaced(index, along, 0)
            k = select(matches(load(a, index), load(extremes, at)), picked(index, along), length)
            store(places, at, minimum(load(places, at), k), a)
    return kept(places, (along,), keepdims)


def first_extreme(ufunc: Value, a: Array, lines: Lines) -> Number:
    """Finds the first block that holds the extreme, in vector code, and then searches only that."""
    if lines.count == 1 and lines.end <= SHORT_LINE:
        for first in lines.starts:
            place, has_nan = scan_short(ufunc, a, first, lines)
            if not has_nan:
                return cast(place, INT64)
    start = neutral(ufunc, element_type(a))
    fold = fold_for(ufunc, element_type(a))
    best, passed, before = start, 0, 0
    found, begin, end = repeated(0, rank(a)), 0, 1
    for first in lines.starts:
        for k in range(lines.block_count()):
            block = lines.block(first, k)
            extreme = ufunc.kernel(best, fold(a, block, ufunc.kernel, start))
            if not matches(best, extreme):
                best, before, found, begin, end = extreme, passed, first, block.begin, block.end
        passed = add_exact(passed, lines.end)
    place = last = sub_exact(end, 1)
    for k in range(begin, end):
        x = load(a, replaced(found, lines.axis, k))
        place = minimum(place, select(matches(x, best), k, last))
    return cast(add_exact(before, place), INT64)


def scan_short(ufunc: Value, a: Array, first: Shape, lines: Lines) -> tuple[int, Number]:
    """The place of a line's extreme, without a branch, and whether a NaN makes that wrong."""
    best, place = load(a, first), 0
    has_nan = isnan(best)
    for k in range(1, lines.end):
        x = load(a, replaced(first, lines.axis, k))
        is_better = machine.less(best, x) if ufunc.name == "maximum" else machine.less(x, best)
        best, place = pick(is_better, x, best), select(is_better, k, place)
        has_nan = bit_or(has_nan, isnan(x))
    return place, has_nan


def matches(x: Number, extreme: Number) -> Number:
    """If there is a NaN, it is the extreme."""
    return bit_or(machine.equal(x, extreme), isnan(x))
