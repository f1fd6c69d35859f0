"""NumPy's sort order, in which NaNs and `NaT` come last and are all alike."""

from .. import intrinsics as op
from ..arrays.dtypes import highest_int, lowest_int
from ..arrays.kernels import isnan, single
from ..intrinsics import Number, Value, itemsize, kind
from ..numbers import machine
from ..numbers.kinds import INT64
from ..numbers.machine import cast
from ..times.arithmetic import order_keys
from ..times.units import is_time

REAL_KINDS = ("b", "i", "u", "f")


def precedes(a: Number, b: Number) -> Number:
    """Whether `a` sorts strictly before `b`, which has its type."""
    if kind(a) == "c":
        return bool(ranks(a) < ranks(b))
    if is_time(a):
        return op.less(real_rank(a), real_rank(b))
    if kind(a) == "f":
        return op.bit_and(op.invert(machine.less_equal(b, a)), machine.equal(a, a))
    return machine.less(a, b)


def ranks(x: Number) -> Value:
    """Integers whose lexical order is the order of the numbers."""
    if kind(x) == "V":
        op.reject("structured arrays cannot be sorted", "use `np.lexsort` on their fields")
    if kind(x) != "c":
        return (real_rank(x),)
    nans = op.add(op.mul(cast(isnan(x.real), INT64), 2), cast(isnan(x.imag), INT64))
    return nans, real_rank(x.real), real_rank(x.imag)


def real_rank(x: Number) -> Number:
    if is_time(x):
        return order_keys(x)
    if kind(x) == "f":
        real = single(x)
        size = cast(op.reinterpret(op.absolute(real), op.number_type("i", itemsize(real))), INT64)
        signed = op.select(op.less(real, 0.0), op.neg(size), size)
        return op.select(isnan(real), highest_int(op.number_type("i", itemsize(real))), signed)
    if kind(x) == "u" and itemsize(x) == 8:
        return op.bit_xor(cast(x, INT64), lowest_int(INT64))
    return cast(x, INT64)
