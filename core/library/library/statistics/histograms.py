"""`bincount`, and histograms in any number of dimensions."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.coercion import as_array
from ..arrays.dtypes import numpy_type
from ..arrays.maps import converted
from ..arrays.reshaping import ravel
from ..arrays.shapes import as_int, repeated, same_shape, up_to
from ..intrinsics import Array, Number, Shape, Value, implements, kind, load, rank, shape
from ..numbers import machine
from ..numbers.kinds import FLOAT64, INT64, is_integer
from ..numbers.machine import cast
from ..ordering.ranks import REAL_KINDS
from ..ordering.searching import count_leading, insertion_places
from .bins import are_even, bin_count, even_edges, given_edges, outer_edges
from .differences import diff, lined_up

# Adding 2**32 to a float leaves twenty bits of its fraction at the end of its encoding.
_FIXED_ZERO = 4294967296.0
_FRACTION_BITS = 20
_ONE = 1 << _FRACTION_BITS
_BLOCK = 16384


@implements("numpy.bincount")
def bincount(x: Value, /, weights: Value = None, minlength: int = 0) -> Array:
    given, shortest = as_array(x), as_int(minlength)
    if rank(given) != 1:
        raise ValueError("`bincount` takes a vector")
    if not is_integer(given) or (weights is not None and kind(as_array(weights)) not in REAL_KINDS):
        raise TypeError("`bincount` takes integers, and real weights")
    if shortest < 0:
        raise ValueError("'minlength' must not be negative")
    values, masses = converted(given, INT64), None if weights is None else as_array(weights, float)
    if masses is not None and not same_shape(shape(masses), shape(values)):
        raise ValueError("The weights and list don't have the same length.")
    # As unsigned numbers, the negative ones are the greatest.
    top = np.max(values.astype(np.uint64), initial=0)
    if top >= 2**63:
        raise ValueError("'list' argument must have no negative elements")
    length = max(int(min(top, 2**62)) + 1 if len(values) > 0 else 0, shortest)
    counts = new_array((length,), INT64 if masses is None else FLOAT64, "C", True)
    for k in range(len(values)):
        tally(counts, (op.convert(load(values, (k,)), int),), masses, k)
    return counts


def tally(counts: Array, place: Shape, masses: Array, k: int) -> None:
    """Adds sample `k` to a bin, if there is such a bin."""
    is_inside = True
    for axis in up_to(rank(counts)):
        is_inside = op.bit_and(is_inside, op.below(place[axis], shape(counts)[axis]))
    if is_inside:
        mass = cast(1 if masses is None else load(masses, (k,)), counts)
        op.store(counts, place, machine.add(load(counts, place), mass))


def locator(edges: Array, values: Array, is_even: bool) -> Value:
    """The function from a value to its bin, which is out of range if the value has none."""
    common, last = op.promote(edges, values), len(edges) - 1

    def edge(k: int) -> Number:
        return cast(load(edges, (k,)), common)

    def search(value: Number) -> Value:
        x = cast(value, common)
        if last < 1 or not (machine.less_equal(edge(0), x) and machine.less_equal(x, edge(last))):
            return -1
        return op.sub_exact(count_leading(last, lambda k: machine.less_equal(edge(k), x)), 1)

    if not is_even:
        return search
    guess = guesser(converted(edges, common))

    def locate(value: Number) -> Value:
        x = cast(value, common)
        k, is_clear = guess(x)
        is_bin = op.below(k, last)
        if op.unlikely(not op.bit_and(is_bin, is_clear)):
            if not (is_bin and machine.less_equal(edge(k), x) and machine.less(x, edge(k + 1))):
                return search(value)
        return k

    return locate


def guesser(edges: Array) -> Value:
    """The function from a value to its likely bin, and whether it is too far inside to be wrong.

    It scales the value into fixed point. That never reverses an order, so the most that it
    misplaces any edge is all the margin that it needs.
    """
    last, low = len(edges) - 1, float(load(edges, (0,)))
    scale = op.div(float(last), op.sub(float(load(edges, (last,))), low))

    def fixed(x: Number) -> Value:
        shifted = op.add(op.mul(op.sub(float(x), low), scale), _FIXED_ZERO)
        return op.sub(op.reinterpret(shifted, int), op.reinterpret(_FIXED_ZERO, int))

    margin = 0
    for k in range(last + 1):
        error = op.sub(fixed(load(edges, (k,))), op.shift_left(k, _FRACTION_BITS))
        margin = op.maximum(margin, op.absolute(op.maximum(error, -_ONE)))
    margin = op.minimum(margin, _ONE)

    def guess(x: Number) -> tuple[int, bool]:
        place = op.add(fixed(x), margin)
        is_clear = op.less(op.add(margin, margin), op.bit_and(place, _ONE - 1))
        return op.shift_right(place, _FRACTION_BITS), is_clear

    return guess


def as_samples(a: Value, bins: Value, weights: Value) -> tuple[Array, Array]:
    given = as_array(a)
    require_real(given)
    if weights is not None and not same_shape(shape(as_array(weights)), shape(given)):
        raise ValueError("weights should have the same shape as a.")
    if weights is not None and isinstance(bins, str):
        raise TypeError("The number of bins cannot be estimated for weighted data")
    values = converted(given, numpy_type(np.uint8)) if kind(given) == "b" else given
    return values if rank(values) == 1 else ravel(values), None if weights is None else ravel(
        weights
    )


def require_real(samples: Value) -> None:
    if kind(samples) not in REAL_KINDS:
        op.reject("a histogram needs real numbers", "convert them with `astype`")


@implements("numpy.histogram_bin_edges")
def histogram_bin_edges(
    a: Value, bins: Value = 10, range: Value = None, weights: Value = None
) -> Array:
    values, _ = as_samples(a, bins, weights)
    return even_edges(values, bins, range) if are_even(bins) else given_edges(bins)


@implements("numpy.histogram")
def histogram(
    a: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
) -> tuple[Array, Array]:
    values, masses = as_samples(a, bins, weights)
    edges = histogram_bin_edges(values, bins, range)
    element = INT64 if masses is None else op.element_type(masses)
    sums = op.promote(element, FLOAT64) if kind(element) in ("f", "c") else element
    if masses is None and not are_even(bins):
        counts = counted_by_sorting(values, edges)
    else:
        counts = converted(counted((values,), (edges,), (are_even(bins),), masses, sums), element)
    if op.literally(density):
        return counts / converted(diff(edges), FLOAT64) / counts.sum(), edges
    return counts, edges


def counted_by_sorting(values: Array, edges: Array) -> Array:
    """Sorting a block that fits the cache is faster than a search of the edges for each value."""
    below = new_array(shape(edges), INT64, "C", True)
    for begin in range(0, len(values) if len(edges) > 0 else 0, _BLOCK):
        block = np.sort(values[begin : begin + _BLOCK])
        below[:-1] += insertion_places(block, edges[:-1], False)
        below[-1] += insertion_places(block, edges[-1], True)
    return diff(below)


def counted(columns: Value, edges: Value, evenness: Value, masses: Array, element: Value) -> Array:
    axes = up_to(len(columns))
    counts = new_array(tuple(max(len(own) - 1, 0) for own in edges), element, "C", True)
    locators = tuple(locator(edges[axis], columns[axis], evenness[axis]) for axis in axes)
    for k in range(len(columns[0])):
        tally(counts, tuple(locators[axis](load(columns[axis], (k,))) for axis in axes), masses, k)
    return counts


@implements("numpy.histogram2d")
def histogram2d(
    x: Value,
    y: Value,
    bins: Value = 10,
    range: Value = None,
    density: Value = None,
    weights: Value = None,
) -> tuple[Array, Array, Array]:
    counts, edges = joint_histogram((x, y), for_both_axes(bins), range, density, weights)
    return counts, edges[0], edges[1]


def for_both_axes(bins: Value) -> Value:
    """Two entries are one for each axis. Any other number of them are the edges of both."""
    if isinstance(bins, tuple):
        return bins if len(bins) == 2 else (bins, bins)
    if op.is_number(bins) or not op.is_number(bins[0]):
        return bins
    if len(bins) == 2:
        raise ValueError("in compiled code, two counts of bins must be given as a tuple")
    return bins, bins


@implements("numpy.histogramdd")
def histogramdd(
    sample: Value,
    bins: Value = 10,
    range: Value = None,
    density: Value = None,
    weights: Value = None,
) -> Value:
    counts, edges = joint_histogram(as_columns(sample, bins, range), bins, range, density, weights)
    return counts, list(edges)


def as_columns(sample: Value, bins: Value, limits: Value) -> Value:
    """A vector for each dimension. Their number is the result's rank, so a tuple must show it."""
    if isinstance(sample, tuple) and not op.is_number(sample[0]):
        return sample
    table = as_array(sample)
    if rank(table) == 1:
        return (table,)
    witness = bins if isinstance(bins, tuple) else limits
    if not isinstance(witness, tuple):
        op.reject(
            "the rank of this histogram is not known at compile time",
            "give `sample`, `bins` or `range` as a tuple, with an item for each dimension",
        )
    if shape(table)[1] != len(witness):
        raise ValueError("`bins` and `range` must have one entry for each dimension of the sample")
    return tuple(table[:, axis] for axis in up_to(len(witness)))


def joint_histogram(
    sample: Value, bins: Value, limits: Value, density: Value, weights: Value
) -> Value:
    given, axes = tuple(as_array(column) for column in sample), up_to(len(sample))
    common = op.element_type(given[0])
    for column in given:
        common = op.promote(common, column)
        if rank(column) != 1 or len(column) != len(given[0]):
            raise ValueError("the coordinates must be vectors of one length")
    require_real(common)
    columns = tuple(converted(column, common) for column in given)
    masses = None if weights is None else as_array(weights, float)
    if masses is not None and not same_shape(shape(masses), shape(columns[0])):
        raise ValueError("The weights and the sample don't have the same length.")
    each = repeated(bins, len(axes)) if op.is_number(bins) else bins
    if len(each) != len(axes) or (limits is not None and len(limits) != len(axes)):
        raise ValueError("`bins` and `range` must have one entry for each dimension of the sample")
    edges = tuple(
        axis_edges(columns[axis], each[axis], None if limits is None else limits[axis])
        for axis in axes
    )
    counts = counted(
        columns, edges, tuple(op.is_number(each[axis]) for axis in axes), masses, FLOAT64
    )
    if op.literally(density):
        mass = counts.sum()
        for axis in axes:
            counts = counts / lined_up(diff(edges[axis]), axis, len(axes))
        counts = counts / mass
    return counts, edges


def axis_edges(column: Array, bins: Value, limits: Value) -> Array:
    if not op.is_number(bins):
        return given_edges(bins)
    first, last = outer_edges(column, limits)
    return np.linspace(first, last, bin_count(bins) + 1)
