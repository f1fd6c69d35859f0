"""The ufuncs, reductions and ranges of times."""

import math
from collections.abc import Callable

import numpy as np

from .. import intrinsics as op
from ..arrays.coercion import as_array, is_scalar
from ..arrays.dtypes import as_element_type
from ..arrays.loops import BOOL
from ..arrays.maps import elementwise
from ..arrays.methods import EXTREMES
from ..intrinsics import Array, Number, Type, Value, implements, kind, reject, select
from ..numbers import machine
from ..numbers.kinds import FLOAT64, INT64, is_integer
from ..numbers.machine import cast
from .units import NAT, common_unit, from_text, is_nat, is_time, make_time, time_type, with_ticks

COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")


def apply_to_times(ufunc: Value, given: Value, dtype: Value) -> Value:
    operands = tuple(x if is_scalar(x) else as_array(x) for x in given)
    if dtype is not None:
        if ufunc.name not in EXTREMES or not is_time(as_element_type(dtype)):
            reject(f"`{ufunc.name}` takes no `dtype` for times in compiled code")
        operands = tuple(np.astype(x, dtype, copy=False) for x in operands)
    if ufunc.name == "divmod":
        return np.floor_divide(*operands), np.remainder(*operands)
    return elementwise(lambda *xs: (unary if len(xs) == 1 else binary)(ufunc, *xs), *operands)


@implements("numpy.isnat")
def isnat(x: Value, /) -> Value:
    if not is_time(x if is_scalar(x) else as_array(x)):
        raise TypeError("`isnat` is only defined for datetimes and timedeltas")
    return np.isnan(x)


def unary(ufunc: Value, x: Value) -> Value:
    if ufunc.name in ("isnan", "isfinite", "isinf"):
        answer = is_nat(x) if ufunc.name == "isnan" else ufunc.name == "isfinite" and not is_nat(x)
        return cast(answer, BOOL)
    if kind(x) != "m" or ufunc.name not in ("negative", "positive", "absolute", "sign"):
        reject(f"`{ufunc.name}` is not defined for {x}")
    return with_ticks(x, ufunc(ticks_of(x)))


def binary(ufunc: Value, x: Value, y: Value) -> Value:
    name, kinds = ufunc.name, ("m" if is_integer(x) else kind(x), "m" if is_integer(y) else kind(y))
    if name == "multiply" and kind(y) == "m" and not is_time(x):
        return binary(ufunc, y, x)
    if name in ("multiply", "divide", "floor_divide") and kind(x) == "m" and kind(y) in "biuf":
        return with_ticks(x, rescaled(x._ticks, y, name == "multiply"))
    if any(code not in ("M", "m") for code in kinds):
        reject(f"`{name}` is not defined for {x} and {y}")
    unit = common_unit(x, y)
    a, b = (
        ticks_of(cast(x, time_type(kinds[0], unit))),
        ticks_of(cast(y, time_type(kinds[1], unit))),
    )
    either_nat = op.bit_or(op.equal(a, NAT), op.equal(b, NAT))
    if name in COMPARISONS and kinds[0] == kinds[1]:
        return select(either_nat, cast(name == "not_equal", BOOL), ufunc(a, b))
    if name in EXTREMES and kinds[0] == kinds[1]:
        shift = nat_shift(name)
        return make_time(kinds[0], unit, op.add(ufunc(op.sub(a, shift), op.sub(b, shift)), shift))
    if (name == "add" and kinds != ("M", "M")) or (name == "subtract" and kinds != ("m", "M")):
        code = "m" if kinds[0] == kinds[1] else "M"
        return make_time(code, unit, select(either_nat, NAT, ufunc(a, b)))
    if kind(x) == "m" and kind(y) == "m":
        if name == "divide":
            return select(either_nat, cast(math.nan, FLOAT64), np.divide(a, b))
        if name == "floor_divide":
            return select(either_nat, 0, machine.floor_divide(a, b))
        if name == "remainder":
            is_void = op.bit_or(either_nat, op.equal(b, 0))
            return make_time("m", unit, select(is_void, NAT, machine.remainder(a, b)))
    reject(f"`{name}` is not defined for {x} and {y}")


def ticks_of(x: Value) -> Number:
    return cast(x._ticks, INT64)


def rescaled(ticks: int, by: Number, multiplies: bool) -> Value:
    """A timedelta's product or quotient, rounded toward zero."""
    if is_integer(by):
        n = cast(by, int)
        if op.equal(ticks, NAT) or (not multiplies and op.equal(n, 0)):
            return NAT
        return op.mul(ticks, n) if multiplies else op.div(ticks, n)
    exact = (op.mul if multiplies else op.div)(float(ticks), cast(by, float))
    fits = op.bit_and(op.not_equal(ticks, NAT), op.less(op.absolute(exact), 2.0**63))
    return select(fits, op.convert(exact, int), NAT)


def nat_shift(name: str) -> int:
    """Taking 1 from the ticks turns `NaT` from the least of them into the greatest."""
    return 1 if name in ("maximum", "fmin") else 0


def order_keys(a: Value, shift: int = 1) -> Value:
    """Integers in the order of the times. By default `NaT` comes last, as it does in a sort."""
    return elementwise(lambda x: op.sub(ticks_of(x), shift), a)


def from_order_keys(keys: Value, element: Type, shift: int = 1) -> Value:
    return elementwise(lambda key: with_ticks(element, op.add(key, shift)), keys)


def fold_times(ufunc: Value, a: Array, fold: Callable[[Value, Array], Value]) -> Value:
    """A reduction or a scan of times, from `fold(ufunc, integers)`."""
    element = op.element_type(a)
    if ufunc.name in EXTREMES:
        shift = nat_shift(ufunc.name)
        return from_order_keys(fold(ufunc, order_keys(a, shift)), element, shift)
    if ufunc.name != "add" or kind(a) != "m":
        reject(f"`{ufunc.name}` cannot accumulate {element}")
    totals, spoiled = fold(ufunc, order_keys(a, 0)), fold(np.logical_or, np.isnan(a))
    return elementwise(
        lambda total, nat: with_ticks(element, select(nat, NAT, total)), totals, spoiled
    )


def time_range(start: Value, stop: Value, step: Value, dtype: Value) -> Array:
    """`numpy.arange`."""
    first, end = tuple(from_text("M", x) if isinstance(x, str) else x for x in (start, stop))
    element = op.element_type(first + step + (end - first if kind(end) == "M" else end))
    if dtype is not None and np.datetime_data(dtype)[0] != "generic":
        element = as_element_type(dtype)
    if kind(first) == "M" and kind(end) != "M":
        end = first + end
    if kind(end) == "M" and kind(first) != "M":
        raise ValueError("arange requires both a start and a stop for NumPy datetime64 ranges")
    stride = cast(step, time_type("m", op.placeholder(element)._unit))
    bounds = cast(first, element), cast(end, element), stride
    if any(is_nat(x) for x in bounds):
        raise ValueError("arange: cannot use NaT (not-a-time) datetime values")
    if stride._ticks == 0:
        raise ValueError("arange: step cannot be zero")
    return np.arange(*tuple(x._ticks for x in bounds)).view(element)
