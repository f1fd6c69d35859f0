"""The edges of a histogram's bins."""

import math

import numpy as np

from .. import intrinsics as op
from ..arrays.coercion import as_array
from ..arrays.dtypes import inexact_type
from ..arrays.gathering import compressed
from ..arrays.shapes import is_index
from ..intrinsics import Array, Number, Value, kind, rank
from ..numbers.kinds import is_integer
from ..numbers.machine import cast

RULES = ("auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt")


def are_even(bins: Value) -> bool:
    """Whether `bins=` asks for bins of one width, rather than giving their edges."""
    return op.is_number(bins) or isinstance(bins, str)


def given_edges(bins: Value) -> Array:
    edges = as_array(bins)
    if rank(edges) != 1:
        raise ValueError("`bins` must be 1d, when an array")
    if np.any(edges[:-1] > edges[1:]):
        raise ValueError("`bins` must increase monotonically, when an array")
    return edges


def bin_count(bins: Value) -> Value:
    if not is_index(bins):
        raise TypeError("`bins` must be an integer, a string, or an array")
    if bins < 1:
        raise ValueError("`bins` must be positive, when an integer")
    return int(bins)


def outer_edges(values: Array, limits: Value) -> tuple[Number, Number]:
    """Two floats, in the precision of the limits or else of the data."""
    if limits is not None:
        low, high = limits
        first, last = as_real(low), as_real(high)
        if first > last:
            raise ValueError("max must be larger than min in range parameter.")
    elif len(values) == 0:
        first, last = cast(0, inexact_type(values)), cast(1, inexact_type(values))
    else:
        first, last = (
            cast(values.min(), inexact_type(values)),
            cast(values.max(), inexact_type(values)),
        )
    if not (np.isfinite(first) and np.isfinite(last)):
        raise ValueError(f"the range [{first}, {last}] is not finite")
    if first == last:
        return cast(first - 0.5, first), cast(last + 0.5, last)
    return first, last


def as_real(x: Number) -> Number:
    if kind(x) == "f":
        return x
    return float(x) if op.is_python(x) else np.float64(x)


def even_edges(values: Array, bins: Value, limits: Value) -> Array:
    first, last = outer_edges(values, limits)
    if isinstance(bins, str):
        inside = (
            values if limits is None else compressed(values, (values >= first) & (values <= last))
        )
        count = count_by_rule(bins, inside, float(first), float(last))
    else:
        count = bin_count(bins)
    element = inexact_type(op.promote(op.promote(values, first), last))
    edges = np.linspace(first, last, count + 1, dtype=element)
    if np.any(edges[:-1] >= edges[1:]):
        raise ValueError(f"Too many bins for data range. Cannot create {count} finite-sized bins.")
    return edges


def count_by_rule(rule: str, values: Array, first: float, last: float) -> int:
    if op.literally(rule) not in RULES:
        raise ValueError(f"'{rule}' is not a valid estimator for `bins`")
    if len(values) == 0:
        return 1
    if rule == "stone":
        width = cross_validated_width(values, first, last)
    else:
        width = bin_width(rule, values)
    if width == 0:
        return 1
    return math.ceil((last - first) / (max(width, 1.0) if is_integer(values) else width))


def extent(values: Array) -> float:
    return float(values.max()) - float(values.min())


def bin_width(rule: str, values: Array) -> float:
    count = len(values)
    if rule == "auto":
        robust = max(bin_width("fd", values), bin_width("sqrt", values) / 2)
        return min(robust, bin_width("sturges", values))
    if rule == "fd":
        quartiles = np.percentile(values, (75, 25))
        return float(2.0 * (quartiles[0] - quartiles[1]) * count ** (-1 / 3))
    if rule == "scott":
        return float((24 * math.sqrt(math.pi) / count) ** (1 / 3) * values.std())
    if rule == "sqrt":
        return extent(values) / math.sqrt(count)
    if rule == "rice":
        return float(extent(values) / (2 * count ** (1 / 3)))
    if rule == "sturges":
        return extent(values) / (math.log2(count) + 1)
    deviation = values.std()
    if count <= 2 or not deviation > 0:
        return 0.0
    skew = float(np.mean(((values - values.mean()) / deviation) ** 3))
    skew_error = math.sqrt(6.0 * (count - 2) / ((count + 1.0) * (count + 3)))
    return extent(values) / (1 + math.log2(count) + math.log2(1 + abs(skew) / skew_error))


def cross_validated_width(values: Array, first: float, last: float) -> float:
    """Stone's rule: the width with the least estimated squared error."""
    count, spread = len(values), extent(values)
    if count <= 1 or spread == 0:
        return 0.0
    best, least = 1, math.inf
    for bins in range(1, max(100, int(math.sqrt(count))) + 1):
        shares = np.histogram(values, bins, (first, last))[0] / count
        error = (2 - (count + 1) * float(np.sum(shares * shares))) / (spread / bins)
        if error < least:
            best, least = bins, error
    return spread / best
