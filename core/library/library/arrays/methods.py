"""The methods of every ufunc: `reduce`, `accumulate`, `reduceat`, `outer` and `at`."""

import math
from collections.abc import Callable

import numpy as np

from ..intrinsics import (
    Array,
    Number,
    Type,
    Value,
    attribute,
    element_type,
    implements,
    is_number,
    kind,
    load,
    placeholder,
    rank,
    reject,
    shape,
    store,
)
from ..numbers.kinds import INT64, UINT64, is_integer, is_machine_float
from ..numbers.machine import cast
from ..times.arithmetic import fold_times
from ..times.units import is_time
from . import folds
from .allocation import new_array
from .axes import as_axes, as_axis
from .coercion import as_array, as_operand, require_array
from .dtypes import as_element_type, highest_int, lowest_int, stored, working_type
from .gathering import as_key, select_from, spread_over
from .keys import subview
from .lines import map_lines, reduce_lines
from .maps import apart_from, converted, elementwise, require_writable
from .shapes import broadcasts_to, picked, repeated, replaced, same_shape
from .traversal import Nest, common_layout, fastest_axis
from .ufunc import apply, deliver, is_everywhere, loop_types

EXTREMES = ("maximum", "minimum", "fmax", "fmin")


@attribute("numpy.ufunc.__name__")
def name_of(ufunc: Value) -> Value:
    return ufunc.name


@attribute("numpy.ufunc.nargs")
def argument_count(ufunc: Value) -> Value:
    return ufunc.nin + ufunc.nout


@implements("numpy.ufunc.reduce")
def reduce(
    ufunc: Value,
    array: Value,
    axis: Value = 0,
    dtype: Value = None,
    out: Array = None,
    keepdims: bool = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    a = as_array(array)
    if rank(a) == 0 and is_number(axis):
        # NumPy lets a scalar pass for a vector here.
        as_axis(axis, 1)
        axis = None
    if is_time(a) and ufunc.name not in ("logical_or", "logical_and"):
        if dtype is not None or initial is not None or not is_everywhere(where):
            reject("a reduction of times takes no `dtype`, `initial` or `where` in compiled code")
        result = fold_times(ufunc, a, lambda f, ints: reduce(f, ints, axis, keepdims=keepdims))
        return result if out is None else deliver_reduced(result, out)
    element = accumulator_type(ufunc, a, dtype, out)
    if ufunc.identity is None and ufunc.name not in EXTREMES:
        if not is_everywhere(where):
            reject(f"`{ufunc.name}.reduce` does not take `where` in compiled code")
        result = reduce_in_order(ufunc, converted(a, element), axis, keepdims, initial)
        return result if out is None else deliver_reduced(result, out)
    if ufunc.identity is None and initial is None:
        if not is_everywhere(where):
            raise ValueError(f"'{ufunc.name}' has no identity, so `where` needs an `initial`")
        for reduced in as_axes(axis, rank(a)):
            require_elements(ufunc, picked(shape(a), reduced))
    working = working_type(element)
    values, start = converted(converted(a, element), working), neutral(ufunc, working)
    if not is_everywhere(where):
        values = masked(values, as_operand(where), start)
    combine = ufunc.kernel
    result = folds.reduce_axes(values, axis, keepdims, combine, start, fold_for(ufunc, working))
    if initial is not None:
        result = elementwise(combine, cast(stored(initial, element), working), result)
    if working != element:
        result = elementwise(lambda x: cast(x, element), result)
    return result if out is None else deliver_reduced(result, out)


def accumulator_type(ufunc: Value, a: Array, dtype: Value, out: Array) -> Type:
    """The type of the running result, which is also that of both operands."""
    if ufunc.nin != 2 or ufunc.nout != 1:
        reject(f"`{ufunc.name}` is not a function of two operands with one result")
    element = as_element_type(dtype, a)
    if dtype is None and out is not None:
        element = element_type(np.result_type(a, out))
    elif dtype is None and ufunc.name in ("add", "multiply") and is_integer(a):
        element = UINT64 if kind(a) == "u" else INT64
    x = placeholder(element)
    chosen = loop_types(ufunc, (x, x))[0]
    if ufunc.name in ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"):
        if kind(element) != "b":
            reject(f"`{ufunc.name}` gives bools, so it cannot accumulate {element}")
    return element if chosen is None else chosen


def neutral(ufunc: Value, element: Type) -> Number:
    """A value that changes nothing when the ufunc combines it with another."""
    if ufunc.identity is not None:
        return cast(ufunc.identity, element)
    is_greatest = ufunc.name in ("maximum", "fmax")
    if kind(element) == "b":
        return cast(not is_greatest, element)
    if is_integer(element):
        return cast(lowest_int(element) if is_greatest else highest_int(element), element)
    bound = math.nan if ufunc.name in ("fmax", "fmin") else -math.inf if is_greatest else math.inf
    return cast(complex(bound, bound) if kind(element) == "c" else bound, element)


def fold_for(ufunc: Value, element: Type) -> Callable[..., Value]:
    if ufunc.name == "add" and not is_integer(element):
        return folds.fold_sum
    if ufunc.name in EXTREMES and is_machine_float(element):
        return folds.fold_greatest if ufunc.name in ("maximum", "fmax") else folds.fold_least
    if ufunc.name in ("logical_and", "logical_or"):
        return folds.fold_until_changed
    return folds.fold_each


def masked(a: Array, mask: Value, elsewhere: Number) -> Array:
    if not is_number(mask) and not broadcasts_to(shape(mask), shape(a)):
        raise ValueError(f"`where` of shape {shape(mask)} does not broadcast to {shape(a)}")
    return as_array(np.where(mask, a, elsewhere))


def require_elements(ufunc: Value, length: int) -> None:
    if length == 0:
        raise ValueError(
            f"zero-size array to reduction operation {ufunc.name} which has no identity"
        )


def deliver_reduced(result: Value, out: Array) -> Array:
    """As `deliver`, but a reduction's result is cast in any way, and is not broadcast."""
    require_array(out, "`out`")
    lengths = () if is_number(result) else shape(result)
    if not same_shape(lengths, shape(out)):
        raise ValueError(f"`out` has shape {shape(out)}, but the result has shape {lengths}")
    return deliver(result, out, "unsafe")


def reduce_in_order(ufunc: Value, a: Array, axis: Value, keepdims: bool, initial: Value) -> Value:
    axes = as_axes(axis, rank(a))
    if len(axes) > 1:
        raise ValueError(f"'{ufunc.name}' is not reorderable, so it reduces at most one axis")
    if initial is None:
        require_elements(ufunc, picked(shape(a), axes[0]))
    first = None if initial is None else stored(initial, element_type(a))
    return reduce_lines(
        a,
        axis,
        keepdims,
        element_type(a),
        lambda line: reduce_run(ufunc, line, 0, len(line), first),
    )


def reduce_run(ufunc: Value, line: Array, begin: int, end: int, first: Value = None) -> Number:
    total = load(line, (begin,)) if first is None else first
    for k in range(begin + 1 if first is None else begin, end):
        total = cast(ufunc.kernel(total, load(line, (k,))), element_type(line))
    return total


@implements("numpy.ufunc.accumulate")
def accumulate(
    ufunc: Value, array: Value, axis: Value = 0, dtype: Value = None, out: Array = None
) -> Array:
    given = as_array(array)
    if is_time(given) and dtype is None:
        times = fold_times(ufunc, given, lambda f, ints: accumulate(f, ints, axis))
        return times if out is None else deliver_reduced(times, out)
    element = accumulator_type(ufunc, given, dtype, out)
    a, layout = converted(given, element), common_layout((given,))
    along = as_axis(axis, rank(a))
    result = new_array(shape(a), element, layout)
    inner = fastest_axis(layout, rank(a))
    if along == inner:
        # The running result stays in a register.
        for first in Nest(replaced(shape(a), inner, min(shape(a)[inner], 1)), layout):
            total = load(a, first)
            store(result, first, total, a)
            for k in range(1, shape(a)[inner]):
                index = replaced(first, inner, k)
                total = cast(ufunc.kernel(total, load(a, index)), element)
                store(result, index, total, a)
    else:
        for index in Nest(shape(a), layout):
            x, k = load(a, index), picked(index, along)
            if k > 0:
                x = cast(ufunc.kernel(load(result, replaced(index, along, k - 1)), x), element)
            store(result, index, x, a)
    return result if out is None else deliver_reduced(result, out)


@implements("numpy.ufunc.reduceat")
def reduceat(
    ufunc: Value,
    array: Value,
    indices: Value,
    axis: Value = 0,
    dtype: Value = None,
    out: Array = None,
) -> Array:
    given = as_array(array)
    element = accumulator_type(ufunc, given, dtype, out)
    a, starts = converted(given, element), as_key(indices)
    if rank(starts) != 1:
        raise ValueError("the indices of `reduceat` must have one axis")
    # A copy, which no other thread can change after it is checked.
    begins = starts.astype(np.int64)
    length = picked(shape(a), as_axis(axis, rank(a)))
    for begin in begins:
        if not 0 <= begin < length:
            raise IndexError(f"index {begin} out-of-bounds in {ufunc.name}.reduceat [0, {length})")

    def reduce_runs(line: Array, totals: Array) -> None:
        for k in range(len(begins)):
            end = int(begins[k + 1]) if k + 1 < len(begins) else length
            store(totals, (k,), reduce_run(ufunc, line, int(begins[k]), end))

    result = map_lines(a, axis, element, reduce_runs, len(begins))
    return result if out is None else deliver_reduced(result, out)


@implements("numpy.ufunc.outer")
def outer(
    ufunc: Value,
    A: Value,
    B: Value,
    /,
    *,
    out: Array = None,
    where: Value = True,
    dtype: Value = None,
) -> Value:
    a, b = as_array(A), as_array(B)
    spread = subview(a, (*repeated(slice(None), rank(a)), *repeated(None, rank(b))))
    return ufunc(spread, b, out=out, where=where, dtype=dtype)


@implements("numpy.ufunc.at")
def at(ufunc: Value, a: Array, indices: Value, b: Value = None, /) -> None:
    require_array(a, "the first operand")
    if (b is None) != (ufunc.nin == 1):
        raise ValueError(f"`{ufunc.name}.at` takes {ufunc.nin} operands")
    require_writable(a)
    given = indices if isinstance(indices, tuple) else (indices,)
    selection = select_from(a, tuple(as_key(key) for key in given), a)
    base, element = selection.base, element_type(a)
    selection.check()
    operands = () if b is None else (apart_from(a, as_array(b)),)
    values = tuple(spread_over(selection, operand, element_type(operand)) for operand in operands)

    def update(place: Value, index: Value) -> None:
        others = tuple(load(operand, place) for operand in values)
        store(base, index, cast(apply(ufunc, (load(base, index), *others)), element))

    selection.visit(update)
