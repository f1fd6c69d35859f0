"""`unique`, and the set routines that stand on it."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous, new_array
from ..arrays.axes import as_axis
from ..arrays.coercion import as_array
from ..arrays.gathering import compressed, true_indices
from ..arrays.loops import BOOL
from ..arrays.maps import converted, elementwise, initialize
from ..arrays.reshaping import ravel
from ..arrays.results import NamedResult
from ..arrays.shapes import product, size_of
from ..intrinsics import Array, Number, Value, implements, literally, load, record, shape, store
from ..numbers.kinds import INT64, UINT64, is_integer
from ..numbers.machine import cast
from .searching import insertion_places
from .sorting import sort
from .vectors import lexical_order, stable_order, taken

# Up to this many candidates are tried one by one.
_FEW = 16


@implements("numpy.unique")
def unique(
    ar: Value,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Value = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Value:
    a = as_array(ar)
    wanted = bool(literally(return_index)), bool(literally(return_inverse))
    along = None if axis is None else as_axis(axis, op.rank(a))
    if along is not None and op.rank(a) > 1:
        values, order, firsts = unique_slices(a, along)
    else:
        flat = ravel(a)
        order = stable_order(flat) if wanted[0] or wanted[1] else None
        ordered = sort(flat) if order is None else taken(flat, order)
        firsts = first_of_runs(ordered, equal_nan)
        values = compressed(ordered, firsts)
    results: Value = (values,)
    if wanted[0]:
        results = (*results, compressed(order, firsts))
    if wanted[1]:
        inverse = run_numbers(order, firsts)
        results = (*results, contiguous(op.data(inverse), shape(a)) if axis is None else inverse)
    if literally(return_counts):
        results = (*results, run_lengths(firsts))
    return results if len(results) > 1 else values


def first_of_runs(ordered: Array, equal_nan: bool) -> Array:
    def differs(x: Number, previous: Number) -> Number:
        both_nan = op.bit_and(op.bit_and(np.isnan(x), np.isnan(previous)), bool(equal_nan))
        return cast(op.invert(op.bit_or(np.equal(x, previous), both_nan)), BOOL)

    firsts = new_array(shape(ordered), BOOL)
    firsts[:1] = True
    initialize(firsts[1:], elementwise(differs, ordered[1:], ordered[:-1]))
    return firsts


def unique_slices(a: Array, axis: int) -> tuple[Array, Array, Array]:
    """The distinct slices, the order of all slices, and which in that order start a run."""
    slices = np.moveaxis(a, axis, 0)
    count, width = len(slices), product(shape(slices)[1:])
    rows = contiguous(op.data(ravel(slices)), (count, width))
    order = lexical_order(rows.T[::-1]) if width > 0 else np.arange(count)
    firsts = np.ones(count, bool)
    for k in range(1, count):
        firsts[k] = np.any(rows[order[k]] != rows[order[k - 1]])
    return np.moveaxis(slices[compressed(order, firsts)], 0, axis), order, firsts


def run_numbers(order: Array, firsts: Array) -> Array:
    numbers = new_array(shape(order), INT64)
    run = cast(-1, INT64)
    for k in range(len(order)):
        run = op.add(run, cast(load(firsts, (k,)), INT64))
        store(numbers, (int(load(order, (k,))),), run)
    return numbers


def run_lengths(firsts: Array) -> Array:
    starts = true_indices(firsts)[0]
    lengths = new_array(shape(starts), INT64)
    initialize(lengths[:-1], starts[1:] - starts[:-1])
    if len(starts) > 0:
        lengths[-1] = len(firsts) - starts[-1]
    return lengths


@implements("numpy.unique_values")
def unique_values(x: Value) -> Array:
    return unique(x, equal_nan=False)


@record("numpy.lib._arraysetops_impl.UniqueCountsResult")
class UniqueCountsResult(NamedResult):
    values: Array
    counts: Array


@record("numpy.lib._arraysetops_impl.UniqueInverseResult")
class UniqueInverseResult(NamedResult):
    values: Array
    inverse_indices: Array


@record("numpy.lib._arraysetops_impl.UniqueAllResult")
class UniqueAllResult(NamedResult):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


@implements("numpy.unique_counts")
def unique_counts(x: Value) -> UniqueCountsResult:
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


@implements("numpy.unique_inverse")
def unique_inverse(x: Value) -> UniqueInverseResult:
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


@implements("numpy.unique_all")
def unique_all(x: Value) -> UniqueAllResult:
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


@implements("numpy.isin")
def isin(
    element: Value,
    test_elements: Value,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Value = None,
) -> Array:
    given, tests = as_array(element), ravel(test_elements)
    are_whole = is_integer(given) and is_integer(tests)
    if kind is not None and kind not in ("sort", "table"):
        raise ValueError("Invalid kind. Please use None, 'sort' or 'table'.")
    if kind is not None and kind == "table" and not are_whole:
        raise ValueError("The 'table' method is only supported for boolean or integer arrays.")
    common = op.promote(given, tests)
    if are_whole and not is_integer(common):
        # No float holds both a `uint64` and a signed integer.
        common = op.element_type(given)
        tests = compressed(tests, (tests >= 0) & (tests <= 2**63 - 1))
    values, candidates = ravel(converted(given, common)), ravel(converted(tests, common))
    found = new_array(shape(values), BOOL, "C", True)
    if len(candidates) <= _FEW:
        for candidate in candidates:
            initialize(found, found | (values == candidate))
    elif not (are_whole and find_in_table(values, candidates, found)):
        ordered, last = sort(candidates), len(candidates) - 1
        nearest = taken(ordered, np.minimum(insertion_places(ordered, values, False), last))
        initialize(found, nearest == values)
    if invert:
        initialize(found, ~found)
    return contiguous(op.data(found), shape(given))


def find_in_table(values: Array, candidates: Array, found: Array) -> bool:
    """Looks integers up in a table, unless that would be much larger than the arrays."""
    least = cast(candidates.min(), UINT64)
    span = op.sub(cast(candidates.max(), UINT64), least)
    if span > 8 * (size_of(values) + size_of(candidates)):
        return False
    outside = op.add(span, 1)

    def place(x: Number) -> Value:
        return (op.convert(op.minimum(op.sub(cast(x, UINT64), least), outside), int),)

    table = new_array((int(outside) + 1,), BOOL, "C", True)
    for candidate in candidates:
        store(table, place(candidate), cast(True, BOOL))
    for k in range(len(values)):
        store(found, (k,), load(table, place(load(values, (k,)))))
    return True


def distinct(ar: Value, assume_unique: bool) -> Array:
    """The elements as a vector, without repeats."""
    return ravel(ar) if assume_unique else unique(ar)


@implements("numpy.union1d")
def union1d(ar1: Value, ar2: Value) -> Array:
    return unique(np.concatenate((ravel(ar1), ravel(ar2))))


@implements("numpy.intersect1d")
def intersect1d(
    ar1: Value, ar2: Value, assume_unique: bool = False, return_indices: bool = False
) -> Value:
    if not literally(return_indices):
        both = sort(np.concatenate((distinct(ar1, assume_unique), distinct(ar2, assume_unique))))
        return compressed(both[:-1], both[:-1] == both[1:])
    (first, first_places), (second, second_places) = unique(ar1, True), unique(ar2, True)
    joined = np.concatenate((first, second))
    order = stable_order(joined)
    both, places = taken(joined, order), taken(np.concatenate((first_places, second_places)), order)
    pairs = true_indices(both[:-1] == both[1:])[0]
    return taken(both, pairs), taken(places, pairs), taken(places[1:], pairs)


@implements("numpy.setxor1d")
def setxor1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> Array:
    both = sort(np.concatenate((distinct(ar1, assume_unique), distinct(ar2, assume_unique))))
    is_alone = first_of_runs(both, False)
    is_alone[:-1] &= both[:-1] != both[1:]
    return compressed(both, is_alone)


@implements("numpy.setdiff1d")
def setdiff1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> Array:
    first = distinct(ar1, assume_unique)
    return compressed(first, isin(first, ar2, invert=True))
