"""Functions that read and write elements by index or by mask."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.axes import as_axis
from ..arrays.coercion import as_array, as_operand, at_least_vector, require_array
from ..arrays.dtypes import numpy_type, require_castable
from ..arrays.iterators import Flat
from ..arrays.kernels import pick
from ..arrays.keys import position
from ..arrays.loops import BOOL
from ..arrays.maps import (
    apart_from,
    as_scalar,
    assign,
    common_shape,
    elementwise,
    require_writable,
)
from ..arrays.reshaping import stretched
from ..arrays.shapes import broadcast_shape, picked, replaced, size_of, up_to
from ..arrays.traversal import Nest
from ..intrinsics import (
    Array,
    Number,
    Shape,
    Value,
    element_type,
    implements,
    is_number,
    kind,
    load,
    rank,
    shape,
    store,
)
from ..numbers.kinds import INT64
from ..numbers.machine import cast
from .regions import destination, keys_along, on_axis, slab


@implements("numpy.take", "numpy.ndarray.take")
def take(
    a: Value, indices: Value, axis: Value = None, out: Array = None, mode: str = "raise"
) -> Value:
    source = at_least_vector(as_array(a))
    if axis is None:
        return exactly_into(out, Flat(source)[in_range(indices, size_of(source), mode)])
    along = as_axis(axis, rank(source))
    places = as_array(in_range(indices, picked(shape(source), along), mode))
    return exactly_into(out, on_axis(along, rank(source), lambda k: source[keys_along(k, places)]))


def in_range(indices: Value, length: int, mode: str) -> Value:
    """Integers, wrapped or clipped. Under "raise" they are left for indexing to check."""
    if op.literally(mode) not in ("raise", "wrap", "clip"):
        raise ValueError("clipmode must be one of 'clip', 'raise', or 'wrap'")
    is_empty = isinstance(indices, tuple) and len(indices) == 0
    given = as_array(indices, INT64) if is_empty else as_operand(indices)
    if kind(given) not in ("b", "i", "u"):
        op.reject(f"indices must be integers, not {indices}")
    if mode == "raise":
        return elementwise(lambda k: cast(k, INT64), given) if kind(given) == "b" else given
    if length == 0 and np.size(given) > 0:
        raise IndexError("cannot take from or put into an empty axis")
    return elementwise(lambda k: brought_within(cast(k, int), length, mode), given)


def brought_within(k: int, length: int, mode: str) -> Number:
    if mode == "clip":
        k = op.maximum(op.minimum(k, op.sub(length, 1)), 0)
    elif op.unlikely(not op.below(k, length)):
        k = np.remainder(k, length)
    return cast(k, INT64)


def exactly_into(out: Array, result: Value) -> Value:
    if out is None:
        return result
    assign(destination(out, np.shape(result), element_type(out)), as_array(result))
    return out


@implements("numpy.put", "numpy.ndarray.put")
def put(a: Array, ind: Value, v: Value, mode: str = "raise") -> None:
    require_array(a, "the first argument of `put`")
    Flat(a)[as_array(in_range(ind, size_of(a), mode))] = v


@implements("numpy.take_along_axis")
def take_along_axis(arr: Array, indices: Array, axis: Value = -1) -> Array:
    if axis is None:
        return take_along_axis(np.ravel(arr), indices, 0)
    along, base, places = lined_up(arr, indices, axis)
    result = new_array(shape(places), element_type(arr))
    for index in Nest(shape(places), "C"):
        store(result, index, load(base, located(base, places, index, along)), base)
    return result


@implements("numpy.put_along_axis")
def put_along_axis(arr: Array, indices: Array, values: Value, axis: Value) -> None:
    require_writable(arr)
    if axis is None:
        # NumPy writes through to a contiguous array only, and refuses any other.
        if rank(indices) != 1 or not arr.flags.c_contiguous:
            raise ValueError("with no axis, the array must be contiguous and the indices a vector")
        put_along_axis(np.ravel(arr), indices, values, 0)
        return
    along, base, places = lined_up(arr, apart_from(arr, indices), axis)
    new = np.broadcast_to(apart_from(arr, as_array(values, element_type(arr))), shape(places))
    for index in Nest(shape(places), "C"):
        located(base, places, index, along)
    for index in Nest(shape(places), "C"):
        store(base, located(base, places, index, along), load(new, index), new)


def lined_up(a: Array, indices: Array, axis: int) -> tuple[int, Array, Array]:
    """The axis, and both arrays broadcast along all of the others."""
    along = as_axis(axis, rank(a))
    if kind(indices) not in ("i", "u"):
        raise IndexError("`indices` must be an integer array")
    if rank(indices) != rank(a):
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    lengths = broadcast_shape(replaced(shape(a), along, 1), shape(indices), IndexError)
    base = stretched(a, replaced(lengths, along, picked(shape(a), along)), op.is_writable(a))
    return along, base, stretched(indices, lengths, False)


def located(base: Array, places: Array, index: Shape, axis: int) -> Shape:
    return replaced(index, axis, position(load(places, index), picked(shape(base), axis), axis))


@implements("numpy.putmask")
def putmask(a: Array, /, mask: Value, values: Value) -> None:
    write_masked(a, mask, values, False)


@implements("numpy.place")
def place(arr: Array, mask: Value, vals: Value) -> None:
    write_masked(arr, mask, vals, True)


def write_masked(a: Array, mask: Value, given: Value, is_packed: bool) -> None:
    """Stores values, repeated as needed: one for each element, or if packed, each chosen one."""
    require_array(a, "the first argument")
    require_writable(a)
    chosen = as_array(mask, BOOL)
    if size_of(chosen) != size_of(a):
        raise ValueError("mask and data must be the same size")
    if is_number(given):
        a[chosen if rank(a) == 1 == rank(chosen) else chosen.reshape(shape(a))] = given
        return
    if isinstance(given, np.ndarray):
        require_castable(element_type(given), element_type(a), "safe")
    values = as_array(given, element_type(a)).flatten()
    chosen = apart_from(a, chosen.reshape(shape(a)))
    if len(values) == 0:
        if is_packed and np.any(chosen):
            raise ValueError("Cannot insert from an empty array!")
        return
    k = 0
    for index in Nest(shape(a), "C"):
        is_chosen = load(chosen, index)
        if is_chosen:
            store(a, index, load(values, (k,)), chosen)
        k = op.add(k, int(is_chosen) if is_packed else 1)
        k = 0 if k == len(values) else k


@implements("numpy.compress")
def compress(condition: Value, a: Value, axis: Value = None, out: Array = None) -> Array:
    return compress_method(as_array(a), condition, axis, out)


@implements("numpy.ndarray.compress")
def compress_method(a: Array, condition: Value, axis: Value = None, out: Array = None) -> Array:
    mask, source = as_array(condition, BOOL), np.ravel(a) if axis is None else at_least_vector(a)
    if rank(mask) != 1:
        raise ValueError("condition must be a 1-d array")
    along = 0 if axis is None else as_axis(axis, rank(source))
    length = min(len(mask), picked(shape(source), along))
    if np.any(mask[length:]):
        raise IndexError(f"the condition selects past the end of an axis with size {length}")
    result = on_axis(
        along, rank(source), lambda k: slab(source, k, 0, length)[keys_along(k, mask[:length])]
    )
    return exactly_into(out, result)


@implements("numpy.extract")
def extract(condition: Value, arr: Value) -> Array:
    return compress(np.ravel(condition), arr)


@implements("numpy.choose", "numpy.ndarray.choose")
def choose(a: Value, choices: Value, out: Array = None, mode: str = "raise") -> Value:
    if len(choices) == 0:
        raise ValueError("there must be at least one choice")
    which = as_operand(in_range(a, len(choices), mode))
    if mode == "raise" and np.any((which < 0) | (which >= len(choices))):
        raise ValueError("invalid entry in choice array")
    if isinstance(choices, tuple):
        tests = tuple(which == k for k in up_to(len(choices)))
        return exactly_into(out, first_match(tests, choices, choices[0]))
    table, places = as_array(choices), as_array(which)
    lengths = broadcast_shape(shape(places), shape(table)[1:])
    options = stretched(np.moveaxis(table, 0, -1), (*lengths, len(table)), False)
    picks = stretched(places[..., None], (*lengths, 1), False)
    return exactly_into(out, as_scalar(take_along_axis(options, picks)[..., 0]))


@implements("numpy.select")
def select(condlist: Value, choicelist: Value, default: Value = 0) -> Array:
    if len(condlist) != len(choicelist):
        raise ValueError("list of cases must be same length as list of conditions")
    if len(condlist) == 0:
        raise ValueError("select with an empty condition list is not possible")
    if isinstance(condlist, tuple) and isinstance(choicelist, tuple):
        return as_array(first_match(condlist, choicelist, default))
    lengths = common_shape(tuple(as_operand(x) for x in (condlist[0], choicelist[0], default)))
    for k in range(len(condlist)):
        lengths = np.broadcast_shapes(lengths, np.shape(condlist[k]), np.shape(choicelist[k]))
    element = op.promote(as_operand(choicelist[0]), as_operand(default))
    result = np.full(lengths, default, element)
    for k in range(len(condlist) - 1, -1, -1):
        np.copyto(result, choicelist[k], where=condlist[k])
    return result


@implements("numpy.piecewise")
def piecewise(x: Value, condlist: Value, funclist: Value, *args: Value, **kw: Value) -> Array:
    a = as_array(x)
    masks = tuple(
        as_array(mask, BOOL) for mask in (condlist if isinstance(condlist, tuple) else (condlist,))
    )
    if len(funclist) == len(masks) + 1:
        masks = (*masks, ~first_match(masks, masks, False))
    if len(funclist) != len(masks):
        raise ValueError("there must be a function for each condition, and perhaps one more")
    result = np.zeros_like(a)
    for k in up_to(len(masks)):
        if not callable(funclist[k]):
            result[masks[k]] = funclist[k]
        elif len(chosen := a[masks[k]]) > 0:
            result[masks[k]] = funclist[k](chosen, *args, **kw)
    return result


def first_match(tests: Value, choices: Value, default: Value) -> Value:
    """For each element, the choice that goes with the first true test, as one lazy map."""
    masks = tuple(as_operand(test) for test in tests)
    if any(kind(mask) != "b" for mask in masks):
        raise TypeError("conditions must be boolean")
    options = tuple(as_operand(choice) for choice in (*choices, default))
    common = element_type(options[0])
    for option in options:
        common = op.promote(common, option)
    element, count = numpy_type(common), len(masks)

    def kernel(*items: Number) -> Number:
        chosen = cast(items[-1], element)
        for k in up_to(count)[::-1]:
            chosen = pick(items[k], cast(items[count + k], element), chosen)
        return chosen

    return elementwise(kernel, *masks, *options)
