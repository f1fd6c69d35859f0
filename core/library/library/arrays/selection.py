"""Element-wise functions that are not ufuncs: `where`, `clip`, `round`, `isclose` and kin."""

import math

import numpy as np

from .. import intrinsics as op
from ..intrinsics import Array, Number, Value, implements, is_number, is_python, kind, promote
from ..numbers import machine
from ..numbers.attributes import round_by_scaling
from ..numbers.kinds import FLOAT64, is_integer
from ..numbers.machine import cast
from . import kernels
from .coercion import as_array, as_operand, is_scalar
from .dtypes import highest_int, lowest_int, numpy_type, weak_cast
from .gathering import true_indices
from .limits import float_info
from .loops import BOOL
from .maps import converted, elementwise
from .shapes import as_int, same_shape
from .ufunc import deliver


@implements("numpy.nonzero", "numpy.ndarray.nonzero")
def nonzero(a: Value) -> Value:
    source = as_array(a)
    if op.rank(source) == 0:
        raise ValueError("Calling nonzero on 0d arrays is not allowed.")
    return true_indices(converted(source, BOOL))


@implements("numpy.where")
def where(condition: Value, x: Value = None, y: Value = None, /) -> Value:
    if x is None and y is None:
        return nonzero(condition)
    if x is None or y is None:
        raise ValueError("either both or neither of x and y should be given")
    first, second = as_operand(x), as_operand(y)
    element = numpy_type(promote(first, second))
    if op.option("numba_dialect"):
        element = promote(numpy_type(first), numpy_type(second))

    def choose(test: Number, a: Number, b: Number) -> Number:
        return kernels.pick(cast(test, BOOL), cast(a, element), cast(b, element))

    return as_array(elementwise(choose, as_operand(condition), first, second))


@implements("numpy.clip")
def clip(
    a: Value,
    a_min: Value = None,
    a_max: Value = None,
    out: Array = None,
    *,
    min: Value = None,
    max: Value = None,
) -> Value:
    if (a_min is not None or a_max is not None) and (min is not None or max is not None):
        raise ValueError("`min` and `max` cannot be given with `a_min` and `a_max`")
    return clip_method(a, a_min if min is None else min, a_max if max is None else max, out)


@implements("numpy.ndarray.clip", "number.clip")
def clip_method(a: Value, min: Value = None, max: Value = None, out: Array = None) -> Value:
    x = cast(a, numpy_type(a)) if is_number(a) else as_array(a)
    bounds = tuple(as_operand(bound) for bound in (min, max) if bound is not None)
    element = op.element_type(x)
    for bound in bounds:
        element = promote(element, bound)
    result = np.positive(x) if len(bounds) == 0 else x
    if min is not None:
        result = np.maximum(result, within(min, x, True), dtype=element)
    if max is not None:
        result = np.minimum(result, within(max, x, False), dtype=element)
    return result if out is None else deliver(result, out)


def within(bound: Value, x: Value, is_lower: bool) -> Value:
    """A Python int that bounds nothing of this type is moved into the type's range."""
    if not (is_number(bound) and is_python(bound) and is_integer(bound) and kind(x) in ("i", "u")):
        return bound
    edge = lowest_int(x) if is_lower else highest_int(x)
    if bound <= edge if is_lower else bound >= edge:
        return cast(edge, x)
    return weak_cast(bound, op.element_type(x))


@implements("numpy.round", "numpy.around", "numpy.ndarray.round", "number.round")
def rounded(a: Value, decimals: int = 0, out: Array = None) -> Value:
    x, places = as_operand(a), as_int(decimals)
    element = numpy_type(x)
    if op.is_constant(places) and places == 0 and kind(x) not in ("i", "u"):
        result = np.rint(x)
    else:
        if kind(x) == "b":
            op.reject("bools cannot be rounded to decimal places")
        result = elementwise(lambda v: round_one(cast(v, element), places), x)
    return result if out is None else deliver(result, out)


def round_one(x: Number, places: int) -> Number:
    if kind(x) == "c":
        return op.make_complex(round_by_scaling(x.real, places), round_by_scaling(x.imag, places))
    if is_integer(x):
        return x if places >= 0 else cast(round_by_scaling(cast(x, FLOAT64), places), x)
    return round_by_scaling(x, places)


@implements("numpy.fix")
def fix(x: Value, out: Array = None) -> Value:
    return np.trunc(x, out=out)


@implements("numpy.isclose")
def isclose(
    a: Value, b: Value, rtol: Value = 1e-05, atol: Value = 1e-08, equal_nan: bool = False
) -> Value:
    given = as_operand(b)
    x, y = as_operand(a), np.astype(given, FLOAT64) if is_integer(given) else given
    common = numpy_type(promote(x, given if is_python(given) and not is_integer(x) else y))

    def is_close(u: Number, v: Number, allowed: Number) -> Number:
        gap = machine.absolute(machine.subtract(cast(u, common), cast(v, common)))
        near = op.bit_and(np.less_equal(gap, allowed), kernels.isfinite(v))
        both_nan = op.bit_and(op.bit_and(kernels.isnan(u), kernels.isnan(v)), bool(equal_nan))
        return op.bit_or(op.bit_or(near, np.equal(u, v)), both_nan)

    return elementwise(is_close, x, y, as_operand(atol) + as_operand(rtol) * abs(y))


@implements("numpy.allclose")
def allclose(
    a: Value, b: Value, rtol: Value = 1e-05, atol: Value = 1e-08, equal_nan: bool = False
) -> bool:
    return bool(np.all(isclose(a, b, rtol, atol, equal_nan)))


@implements("numpy.array_equal")
def array_equal(a1: Value, a2: Value, equal_nan: bool = False) -> bool:
    a, b = as_array(a1), as_array(a2)
    if not same_shape(op.shape(a), op.shape(b)):
        return False
    return bool(np.all((a == b) | (np.isnan(a) & np.isnan(b)) if equal_nan else a == b))


@implements("numpy.array_equiv")
def array_equiv(a1: Value, a2: Value) -> bool:
    a, b = as_array(a1), as_array(a2)
    for ours, theirs in zip(op.shape(a)[::-1], op.shape(b)[::-1]):
        if ours != theirs and ours != 1 and theirs != 1:
            return False
    return bool(np.all(a == b))


@implements("numpy.nan_to_num")
def nan_to_num(
    x: Value, copy: bool = True, nan: Number = 0.0, posinf: Value = None, neginf: Value = None
) -> Value:
    source = as_operand(x)
    element = numpy_type(source)

    def mended(v: Number) -> Number:
        largest = float_info(op.type_of(v)).max
        top = largest if posinf is None else cast(posinf, v)
        bottom = machine.negative(largest) if neginf is None else cast(neginf, v)
        finite = kernels.pick(kernels.isinf(v), kernels.pick(kernels.signbit(v), bottom, top), v)
        return kernels.pick(kernels.isnan(v), cast(nan, v), finite)

    def kernel(given: Number) -> Number:
        v = cast(given, element)
        if kind(v) == "c":
            return op.make_complex(mended(v.real), mended(v.imag))
        return v if is_integer(v) else mended(v)

    result = elementwise(kernel, source)
    if op.literally(copy) or is_number(result) or not isinstance(x, np.ndarray):
        return result
    return deliver(result, x)


@implements("numpy.isposinf")
def isposinf(x: Value, out: Array = None) -> Value:
    return np.logical_and(np.isinf(x), np.logical_not(np.signbit(x)), out=out)


@implements("numpy.isneginf")
def isneginf(x: Value, out: Array = None) -> Value:
    return np.logical_and(np.isinf(x), np.signbit(x), out=out)


@implements("numpy.iscomplex")
def iscomplex(x: Value) -> Value:
    return elementwise(lambda v: cast(v.imag, BOOL), as_operand(x))


@implements("numpy.isreal")
def isreal(x: Value) -> Value:
    return np.logical_not(iscomplex(x))


@implements("numpy.iscomplexobj")
def iscomplexobj(x: Value) -> bool:
    return kind(as_operand(x)) == "c"


@implements("numpy.isrealobj")
def isrealobj(x: Value) -> bool:
    return not iscomplexobj(x)


@implements("numpy.isscalar")
def isscalar(element: Value) -> bool:
    return is_scalar(element) or isinstance(element, (str, bytes, memoryview))


@implements("numpy.iterable")
def iterable(y: Value) -> bool:
    if isinstance(y, np.ndarray):
        return op.rank(y) > 0
    return op.is_generator(y) or hasattr(y, "__bounds__") or hasattr(y, "__iter__")


@implements("numpy.real_if_close")
def real_if_close(a: Value, tol: Number = 100) -> Array:
    """The result's dtype depends on the values, so for complex numbers it is a union."""
    source = as_array(a)
    if kind(source) != "c":
        return source
    limit = float_info(source.dtype).eps * tol if tol > 1 else tol
    if np.all(np.absolute(source.imag) < limit):
        return source.real
    return source


@implements("numpy.angle")
def angle(z: Value, deg: bool = False) -> Value:
    radians = elementwise(
        lambda v: np.arctan2(v.imag if kind(v) == "c" else 0, v.real), as_operand(z)
    )
    return np.multiply(radians, 180 / math.pi if deg else 1.0)


@implements("numpy.sinc")
def sinc(x: Value) -> Value:
    def kernel(v: Number) -> Number:
        turned = np.multiply(math.pi, v)
        ratio = np.divide(np.sin(turned), turned)
        return kernels.pick(cast(turned, BOOL), ratio, cast(1, ratio))

    return elementwise(kernel, as_operand(x))


@implements("numpy.ndarray.conj", "numpy.ndarray.conjugate")
def conjugate(a: Array) -> Array:
    return np.conjugate(a) if kind(a) == "c" else a
