"""What all distributions share: `size`, `out`, `dtype`, array parameters and their checks."""

import math
from collections.abc import Callable

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.coercion import as_array, as_operand, require_array
from ..arrays.dtypes import as_element_type
from ..arrays.maps import as_scalar, common_shape, converted, require_writable
from ..arrays.shapes import as_ints, broadcasts_to, same_shape, size_of
from ..arrays.traversal import Nest
from ..intrinsics import Array, Number, Shape, Type, Value, is_number, kind, reject
from ..numbers.kinds import FLOAT32, FLOAT64, INT64
from ..numbers.machine import cast
from .source import UINT64, Source, bounded, run, standard_normal, unit


def sample(
    source: Source,
    law: str,
    size: Value,
    given: Value = (),
    check: Value = None,
    element: Type = FLOAT64,
    out: Value = None,
) -> Value:
    """Draws from one of the runtime's laws, once `check` has passed all of its parameters."""
    if all(is_number(parameter) for parameter in given):
        if check is not None:
            check(*given)
        if size is None and out is None:
            return draw(source, law, *given)
        result = output(size, out, (), element)
        run(source, "fill_" + law, *given, op.data(result), size_of(result))
        return result
    return sample_each(source, law, output(size, out, common_shape(given), element), given, check)


def sample_each(source: Source, law: str, result: Array, given: Value, check: Value) -> Array:
    if check is not None:
        for_each(common_shape(given), given, lambda _, *xs: check(*xs))
    for_each(
        op.shape(result),
        given,
        lambda index, *xs: op.store(result, index, cast(draw(source, law, *xs), result)),
    )
    return result


def draw(source: Source, law: str, *given: Number) -> Number:
    if law == "unit":
        return unit(source)
    if law == "standard_normal":
        return standard_normal(source)
    if law == "normal":
        return op.add(given[0], op.mul(given[1], standard_normal(source)))
    if law == "uniform":
        return op.add(given[0], op.mul(op.sub(given[1], given[0]), unit(source)))
    return run(source, "draw_" + law, *given)


def for_each(lengths: Shape, given: Value, visit: Callable[..., Value]) -> None:
    """Calls `visit` with each index in C order, and the parameters there."""
    spread = tuple(x if is_number(x) else np.broadcast_to(x, lengths) for x in given)
    for index in Nest(lengths, "C"):
        visit(index, *_at(spread, index))


def _at(given: Value, index: Shape) -> Value:
    return tuple(x if is_number(x) else op.load(x, index) for x in given)


def output(size: Value, out: Value, lengths: Shape, element: Type) -> Array:
    """The contiguous array to fill, given the shape of the parameters."""
    if out is None:
        result = new_array(lengths if size is None else as_ints(size), element)
    else:
        require_array(out, "`out`")
        require_writable(out)
        if op.element_type(out) != element:
            raise TypeError("Supplied output array has the wrong type")
        if not (op.is_dense(out, "C") or (len(lengths) == 0 and op.is_dense(out, "F"))):
            raise ValueError("Supplied output array must be contiguous")
        if size is not None and not same_shape(as_ints(size), op.shape(out)):
            raise ValueError("size must match out.shape when used together")
        result = out
    if not broadcasts_to(lengths, op.shape(result)):
        raise ValueError(f"parameters of shape {lengths} do not fit the size {op.shape(result)}")
    return result


def operands(*given: Value) -> Value:
    """Real numbers, or arrays of them that have axes."""
    ready = tuple(as_scalar(as_operand(x)) for x in given)
    if any(kind(x) == "c" for x in ready):
        reject("the parameters of a distribution must be real")
    return ready


def reals(*given: Value) -> Value:
    return tuple(_as(x, FLOAT64) for x in operands(*given))


def counts(*given: Value) -> Value:
    return tuple(_as(x, INT64) for x in operands(*given))


def _as(x: Value, element: Type) -> Value:
    return cast(x, element) if is_number(x) else converted(x, element)


def vector(given: Value, name: str) -> Array:
    """A new vector of floats."""
    values = as_array(given, FLOAT64)
    if op.rank(values) != 1:
        reject(f"`{name}` must have one axis")
    return values.copy()


def in_precision(
    source: Source, law: str, size: Value, dtype: Value, out: Value, *given: Value
) -> Value:
    """Draws from a law that has a `float32` form. Its parameter, if any, is a gamma's shape."""
    element = as_element_type(dtype)
    if element not in (FLOAT32, FLOAT64):
        reject(f"`dtype` must be float32 or float64, not {element}")
    name = law + "32" if element == FLOAT32 else law
    check = None if len(given) == 0 else lambda shape: non_negative("shape", shape)
    result = sample(source, name, size, reals(*given), check, element, out)
    return float(result) if is_number(result) else result


def non_negative(name: str, x: Number) -> Value:
    if math.copysign(1.0, x) < 0 and not math.isnan(x):
        raise ValueError(f"{name} < 0")


def positive(name: str, x: Number) -> Value:
    if x <= 0:
        raise ValueError(f"{name} <= 0")


def require(holds: Value, message: str) -> None:
    if not holds:
        raise ValueError(message)


def integers(
    source: Source, low: Value, high: Value, size: Value, dtype: Value, endpoint: bool
) -> Value:
    """`randint` and `integers`."""
    element = as_element_type(dtype, int)
    if kind(element) not in ("b", "i", "u"):
        reject(f"`dtype` must be an integer type or bool, not {element}")
    bits = 1 if kind(element) == "b" else 8 * op.itemsize(element)
    given = operands(0, low) if high is None else operands(low, high)

    def span(low: Number, high: Number) -> Number:
        return _span(_whole(low), _whole(high), element, bits, endpoint)

    def first(low: Number) -> Number:
        return cast(_whole(low), UINT64)

    is_scalar = all(is_number(bound) for bound in given)
    if is_scalar and size is None:
        drawn = cast(op.add(first(given[0]), below(source, span(*given), bits)), element)
        return dtype(drawn) if dtype is int or dtype is bool else drawn
    words = output(size, None, common_shape(given), UINT64)
    count = size_of(words)
    if is_scalar and bits >= 32:
        if count > 0:
            run(source, "fill_bounded", first(given[0]), span(*given), op.data(words), count)
    else:
        lengths = op.shape(words)
        for_each(lengths, given, lambda index, *ends: op.store(words, index, span(*ends)))
        run(source, "fill_each_bounded", bits, op.data(words), count)
        for_each(
            lengths,
            (words, given[0]),
            lambda index, drawn, low: op.store(words, index, op.add(drawn, first(low))),
        )
    return words.view(element) if bits == 64 else converted(words, element)


def below(source: Source, most: Number, bits: int = 64) -> Number:
    """A `uint64` up to `most` inclusive, as one of that many bits is drawn."""
    if bits < 32:
        return run(source, "draw_narrow", bits, most)
    return bounded(source, most)


def _whole(bound: Number) -> Number:
    return bound if kind(bound) in ("i", "u") else int(bound)


def _span(low: Number, high: Number, element: Type, bits: int, endpoint: bool) -> Number:
    """The greatest draw less the least."""
    lowest = -(2 ** (bits - 1)) if kind(element) == "i" else 0
    limit = lowest + 2**bits
    if low < lowest:
        raise ValueError("low is out of bounds for the dtype")
    if high >= limit if endpoint else high > limit:
        raise ValueError("high is out of bounds for the dtype")
    if low > high if endpoint else low >= high:
        raise ValueError("low >= high")
    top = cast(high % 2**64 if op.is_constant(high) else high, UINT64)
    return op.sub(op.sub(top, cast(low, UINT64)), cast(not endpoint, UINT64))
