"""Reductions over any axes, in memory order.

`combine(total, x)` joins two values of the array's element type in any order, and `start` is
neutral for it. A *fold* is a way to combine whole lines of elements: `fold(a, lines, combine,
start)`. `fold_each` suits every `combine`; the others are faster or more accurate for theirs.
"""

import math
from collections.abc import Callable

from .. import intrinsics as op
from ..intrinsics import Array, Number, Shape, Value, itemsize, kind, load, rank, record, shape
from ..numbers import machine
from ..numbers.floats import is_finite
from ..numbers.machine import cast
from ..parallel.shares import Part, part_of_nest, parts_of_nest
from .allocation import contiguous, new_array
from .axes import as_axes, collapsed, is_among, other_axes
from .dtypes import highest_int
from .maps import fill
from .shapes import permuted, product, repeated, replaced, up_to
from .traversal import Nest, common_layout, fastest_axis, positions_in

BLOCK_BITS = 9


@record("keelback.Lines")
class Lines:
    """The elements from `begin` to `end` along `axis`, on the line through each of `starts`."""

    starts: Value
    count: int
    axis: int
    begin: int
    end: int

    def block_count(self) -> Value:
        length = op.sub_exact(self.end, self.begin)
        return op.shift_right(op.add_exact(length, (1 << BLOCK_BITS) - 1), BLOCK_BITS)

    def block(self, first: Shape, k: int) -> "Lines":
        begin = op.add_exact(self.begin, op.mul_exact(k, 1 << BLOCK_BITS))
        end = op.minimum(op.add_exact(begin, 1 << BLOCK_BITS), self.end)
        return Lines((first,), 1, self.axis, begin, end)


def all_lines(a: Array, layout: str) -> Lines:
    """Every element of an array with an axis, in this order and in as few lines as can be."""
    axis = fastest_axis(layout, rank(a))
    if rank(a) == 1:
        return line_through(a, (0,), axis)
    lengths = positions_in(layout, (a,)).lengths
    outer = replaced(lengths, axis, 1)
    return Lines(Nest(outer, layout), product(outer), axis, 0, lengths[axis])


def line_through(a: Array, first: Shape, axis: int) -> Lines:
    return Lines((first,), 1, axis, 0, shape(a)[axis])


def fold_each(a: Array, lines: Lines, combine: Callable[..., Value], start: Value) -> Value:
    total = start
    for first in lines.starts:
        for k in range(lines.begin, lines.end):
            total = combine(total, load(a, replaced(first, lines.axis, k)))
    return total


def reduce_axes(
    a: Array,
    axis: Value,
    keepdims: bool,
    combine: Callable[..., Value],
    start: Value,
    fold: Callable[..., Value] = fold_each,
) -> Value:
    """Combines the elements along the axes that `axis=` names. `a` may stay lazy."""
    ndim, layout = rank(a), common_layout((a,))
    axes = as_axes(axis, ndim)
    if len(axes) == ndim:
        if ndim == 0:
            return combine(start, load(a, ()))
        if op.option("parallel") and fold is not fold_until_changed:
            return kept_whole(fold_in_parts(a, layout, combine, start, fold), ndim, keepdims)
        return kept_whole(fold(a, all_lines(a, layout), combine, start), ndim, keepdims)
    lengths, inner = shape(a), fastest_axis(layout, ndim)
    totals = new_array(collapsed(lengths, axes), op.element_type(a), layout)
    is_inner_reduced = is_among(inner, axes)
    if len(axes) > 1 or not is_inner_reduced:
        fill(totals, start)
    for first in Nest(replaced(lengths, inner, 1), layout):
        place = tuple(0 if is_among(k, axes) else first[k] for k in up_to(ndim))
        if is_inner_reduced:
            total = fold(a, line_through(a, first, inner), combine, start)
            total = combine(load(totals, place), total) if len(axes) > 1 else total
            op.store(totals, place, total, a)
        else:
            for k in range(lengths[inner]):
                at = replaced(place, inner, k)
                total = combine(load(totals, at), load(a, replaced(first, inner, k)))
                op.store(totals, at, total, a)
    return kept(totals, axes, keepdims)


def fold_in_parts(
    a: Array, layout: str, combine: Callable[..., Value], start: Value, fold: Callable[..., Value]
) -> Value:
    """Folds every element on several threads, and then their results in order."""
    nest = positions_in(layout, (a,))
    stops = nest.__bounds__()[1]
    parts = parts_of_nest(stops, product(stops))
    totals = new_array((parts,), op.element_type(a))
    for part in range(parts):
        op.in_parallel()
        begins, ends = part_of_nest(stops, parts, part)
        starts = Part(nest, ((*begins[:-1], 0), (*ends[:-1], 1)))
        count = product(tuple(op.sub(ends[k], begins[k]) for k in up_to(rank(a) - 1)))
        lines = Lines(starts, count, fastest_axis(layout, rank(a)), begins[-1], ends[-1])
        op.store(totals, (part,), fold(a, lines, combine, start))
    return fold(totals, line_through(totals, (0,), 0), combine, start)


def kept_whole(value: Value, ndim: int, keepdims: bool) -> Value:
    """The one result of reducing every axis, in the form that `keepdims` asks for."""
    if not op.literally(keepdims) or ndim == 0:
        return value
    result = new_array(repeated(1, ndim), op.type_of(value))
    op.store(result, repeated(0, ndim), value)
    return result


def kept(totals: Array, axes: Shape, keepdims: bool) -> Array:
    """Contiguous results with length 1 on these axes, in the form that `keepdims` asks for."""
    if op.literally(keepdims):
        return totals
    lengths = permuted(shape(totals), other_axes(axes, rank(totals)))
    return contiguous(op.data(totals), lengths, op.order(totals))


def fold_sum(a: Array, lines: Lines, combine: Value, zero: Number) -> Number:
    """Adds floats within the error bound of pairwise summation.

    Each block is added in lanes, and what rounding loses between blocks is carried along.
    """
    total, lost = zero, zero
    blocks = lines.block_count()
    for first in lines.starts:
        for k in range(blocks):
            part = fold_each(a, lines.block(first, k), add_in_lanes, zero)
            if op.bit_and(op.equal(blocks, 1), op.equal(lines.count, 1)):
                return part
            larger = machine.add(total, part)
            absorbed = machine.subtract(larger, total)
            from_total = machine.subtract(total, machine.subtract(larger, absorbed))
            lost = machine.add(lost, machine.add(from_total, machine.subtract(part, absorbed)))
            total = larger
    return corrected(total, lost)


def add_in_lanes(a: Number, b: Number) -> Number:
    if kind(a) == "c":
        return op.make_complex(add_in_lanes(a.real, b.real), add_in_lanes(a.imag, b.imag))
    return op.add_any_order(a, b)


def corrected(total: Number, lost: Number) -> Number:
    if kind(total) == "c":
        return op.make_complex(corrected(total.real, lost.real), corrected(total.imag, lost.imag))
    return op.select(is_finite(lost), op.add(total, lost), total)


def fold_greatest(a: Array, lines: Lines, combine: Value, start: Number) -> Number:
    """The maximum of floats. It is taken over integers, which may go in any order.

    A NaN outranks every number, unless `start` is one: then it is neutral, as for `fmax`.
    """
    top = highest_int(op.number_type("i", itemsize(a)))
    nan_key = op.select(op.equal(start, start), cast(top, ordinal(start)), -top)

    def key_of(x: Number) -> Number:
        return op.select(op.equal(x, x), ordinal(x), nan_key)

    greatest = fold_each(a, lines, lambda key, x: op.maximum(key, key_of(x)), key_of(start))
    return from_ordinal(greatest, start)


def fold_least(a: Array, lines: Lines, combine: Value, start: Number) -> Number:
    negated = op.lazy_map(machine.negative, shape(a), common_layout((a,)), a)
    return op.neg(fold_greatest(negated, lines, combine, op.neg(start)))


def ordinal(x: Number) -> Number:
    """An integer that is ordered as the float is."""
    return flip_negative(op.reinterpret(x, op.number_type("i", itemsize(x))))


def from_ordinal(key: Number, like: Number) -> Number:
    x = op.reinterpret(flip_negative(key), like)
    return op.select(op.equal(x, x), x, math.nan)


def flip_negative(bits: Number) -> Number:
    return op.select(op.less(bits, 0), op.bit_xor(bits, highest_int(bits)), bits)


def fold_until_changed(a: Array, lines: Lines, combine: Value, start: Number) -> Number:
    """For `any` and `all`, which are settled once a block leaves `start`."""
    for first in lines.starts:
        for k in range(lines.block_count()):
            if op.not_equal(fold_each(a, lines.block(first, k), combine, start), start):
                return op.invert(start)
    return start
