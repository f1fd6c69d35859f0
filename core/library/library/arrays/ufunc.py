"""The one mechanism behind every ufunc and array operator."""

from collections.abc import Callable

import numpy as np

from ..intrinsics import (
    Array,
    Type,
    Value,
    element_type,
    is_constant,
    is_number,
    is_python,
    kind,
    option,
    promote,
    record,
    reject,
    shape,
)
from ..numbers.kinds import is_integer
from ..numbers.machine import cast
from ..structures.elements import compare_records
from ..times.arithmetic import apply_to_times
from ..times.units import is_time
from .allocation import as_layout
from .coercion import as_operand, require_array
from .dtypes import as_element_type, numpy_type, require_castable, weak_cast
from .maps import assign, copied, elementwise, fill, require_writable
from .shapes import repeated, up_to


@record("numpy.ufunc")
class Ufunc:
    name: str
    nin: int
    nout: int
    loop: Callable[[Type, Value], Value]
    """A rule, as in `loops`."""
    kernel: Callable[..., Value]
    """Takes numbers of the types that the rule gave, and gives NumPy numbers."""
    identity: Value

    def __call__(
        self,
        *arguments: Value,
        out: Value = None,
        where: Value = True,
        dtype: Value = None,
        casting: str = "same_kind",
        order: str = "K",
    ) -> Value:
        given = arguments[self.nin :]
        if len(arguments) < self.nin or len(given) > (self.nout if out is None else 0):
            reject(f"`{self.name}` takes {self.nin} operands, and then only its outputs")
        result = apply(self, arguments[: self.nin], dtype, casting)
        if out is None and len(given) == 0 and order == "K":
            return result
        outputs = given if out is None else out if isinstance(out, tuple) else (out,)
        outputs = (*outputs, *repeated(None, self.nout - len(outputs)))
        results = (result,) if self.nout == 1 else result
        delivered = tuple(
            in_order(results[k], order)
            if outputs[k] is None
            else deliver(results[k], outputs[k], casting, where)
            for k in up_to(self.nout)
        )
        return delivered[0] if self.nout == 1 else delivered


def apply(ufunc: Value, given: Value, dtype: Value = None, casting: str = "same_kind") -> Value:
    """The ufunc's result, which is lazy if it is an array."""
    if kind(given[0]) == "V" or kind(given[-1]) == "V":
        return compare_records(ufunc.name, given)
    if is_time(given[0]) or is_time(given[-1]):
        return apply_to_times(ufunc, given, dtype)
    operands = tuple(as_operand(operand) for operand in given)
    types = loop_types(ufunc, operands, dtype)
    if dtype is not None or casting != "same_kind":
        for k in up_to(len(types)):
            if types[k] is not None and kind(types[k]) != "b":
                weak = promote(operands[k], types[k]) if is_python(operands[k]) else operands[k]
                require_castable(weak, types[k], casting)
    # Scalars are converted once, outside the loop.
    ready = tuple(
        weak_cast(operands[k], types[k])
        if is_number(operands[k]) and types[k] is not None
        else operands[k]
        for k in up_to(len(types))
    )
    kernel = ufunc.kernel
    if any(types[k] is not None and types[k] != element_type(ready[k]) for k in up_to(len(types))):
        kernel = converting(kernel, types)
    if ufunc.nout > 1:
        return tuple(elementwise(one_result(kernel, k), *ready) for k in up_to(ufunc.nout))
    result = elementwise(kernel, *ready)
    if dtype is not None and element_type(result) != as_element_type(dtype):
        reject(f"`{ufunc.name}` has no loop that gives {as_element_type(dtype)}")
    return result


def loop_types(ufunc: Value, operands: Value, dtype: Value = None) -> Value:
    """The type that the kernel takes for each operand, or `None` where it takes any."""
    common = element_type(operands[0])
    for operand in operands[1:]:
        common = promote(common, operand)
    if option("numba_dialect"):
        for operand in operands:
            if is_python(operand) and (is_integer(common) or not is_integer(operand)):
                common = promote(common, numpy_type(operand))
    # A test gives bools whatever its operands are.
    if dtype is not None and kind(as_element_type(dtype)) != "b":
        common = as_element_type(dtype)
    types = ufunc.loop(numpy_type(common), operands)
    if types is None:
        reject(f"`{ufunc.name}` is not defined for {numpy_type(common)}", "convert the operands")
    return types if isinstance(types, tuple) else repeated(types, len(operands))


def converting(kernel: Callable[..., Value], types: Value) -> Callable[..., Value]:
    return lambda *xs: kernel(
        *tuple(xs[k] if types[k] is None else cast(xs[k], types[k]) for k in up_to(len(xs)))
    )


def one_result(kernel: Callable[..., Value], k: int) -> Callable[..., Value]:
    return lambda *xs: kernel(*xs)[k]


def in_order(result: Value, requested: str) -> Value:
    if is_number(result):
        return result
    return copied(result, element_type(result), shape(result), as_layout(requested, result))


def is_everywhere(where: Value) -> bool:
    """Whether a `where=` argument is its default."""
    if kind(as_operand(where)) != "b":
        reject(f"`where` must hold bools, not {where}")
    return is_constant(where) and where is True


def deliver(result: Value, out: Array, casting: str = "same_kind", where: Value = True) -> Array:
    """Stores a result in an `out=` argument, and gives that."""
    require_array(out, "`out`")
    element = element_type(out)
    if not (option("numba_dialect") and is_integer(result) and is_integer(out)):
        require_castable(numpy_type(result), element, casting)
    if not is_everywhere(where):
        mask = as_operand(where)
        result = elementwise(lambda m, x, old: cast(x, element) if m else old, mask, result, out)
    if isinstance(result, np.ndarray):
        assign(out, result)
    else:
        require_writable(out)
        fill(out, cast(result, element))
    return out
