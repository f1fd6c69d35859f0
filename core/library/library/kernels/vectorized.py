"""`@vectorize`."""

import numpy as np

from ..arrays import methods
from ..arrays.axes import as_axes, collapsed, other_axes, with_axes
from ..arrays.coercion import as_array
from ..arrays.dtypes import as_element_type, is_castable, numpy_type
from ..arrays.maps import as_scalar
from ..arrays.shapes import permuted, product, repeated, up_to
from ..arrays.ufunc import Ufunc
from ..intrinsics import (
    Array,
    Type,
    Value,
    address,
    assume,
    data,
    element_type,
    kind,
    load,
    never,
    overlaps,
    placeholder,
    rank,
    record,
    reject,
    shape,
    store,
    variable,
)
from ..numbers.machine import cast
from .choice import as_dtypes, as_types, declared_loop, own_types, result_of
from .inner import share

# Fewer than for an array expression, as those who ask for threads have a costly kernel.
ELEMENTS_PER_PART = 1 << 10


@record("keelback.Vectorized")
class Vectorized:
    name: Value
    kernel: Value
    nin: Value
    loops: Value
    """Those that were declared, if any were."""
    identity: Value
    is_reorderable: Value

    def __call__(self, *arguments: Value, dtype: Value = None, **keywords: Value) -> Value:
        return as_ufunc(self, dtype)(*arguments, dtype=dtype, **keywords)

    def __getattr__(self, name: str) -> Value:
        ufunc = as_ufunc(self, None, name in ("accumulate", "reduceat"))
        return getattr(ufunc, name) if hasattr(ufunc, name) else NotImplemented

    def reduce(
        self,
        array: Value,
        axis: Value = 0,
        dtype: Value = None,
        out: Array = None,
        keepdims: bool = False,
        initial: Value = None,
    ) -> Value:
        """Always in order, as the kernel need not be associative."""
        ufunc, a = as_ufunc(self, None, True), as_array(array)
        first = initial
        if initial is None and self.identity is not None:
            first = cast(self.identity, methods.accumulator_type(ufunc, a, dtype, out))
        axes = as_axes(axis, rank(a))
        if len(axes) < 2 or not self.is_reorderable:
            return methods.reduce(ufunc, a, axis, dtype, out, keepdims, first)
        kept = other_axes(axes, rank(a))
        lengths = *permuted(shape(a), kept), product(permuted(shape(a), axes))
        lines = with_axes(a, (*kept, *axes)).reshape(lengths)
        result = methods.reduce(ufunc, lines, -1, dtype, None, keepdims, first)
        if keepdims:
            result = result.reshape(collapsed(shape(a), axes))
        return result if out is None else methods.deliver_reduced(result, out)

    def drive(self, first: Value, *rest: Value) -> Value:
        """Python asks for a loop's dtypes, or has an inner loop run."""
        if isinstance(first, tuple):
            return as_dtypes(loop_for(self, as_types(first), as_types(rest[0])))
        return run_inner_loop(self, first, rest[:-1], rest[-1])


def as_ufunc(own: Value, dtype: Value, is_reduction: bool = False) -> Ufunc:
    wanted = *repeated(None, own.nin), None if dtype is None else as_element_type(dtype)

    def rule(common: Type, operands: Value) -> Value:
        inputs = (None, common) if is_reduction else as_types(operands)
        loop = loop_for(own, inputs, wanted)
        return None if loop is None else loop[:-1]

    def kernel(*xs: Value) -> Value:
        result = loop_for(own, as_types(xs), wanted)[-1]
        return cast(own.kernel(*xs), result)

    return Ufunc(own.name, own.nin, 1, rule, kernel, None)


def loop_for(own: Value, inputs: Value, wanted: Value) -> Value:
    """As in `choice`. A reduction has no first input, and needs one that holds its results."""
    if inputs[0] is None:
        loop = loop_for(own, (inputs[1], inputs[1]), repeated(None, 3))
        if loop is None or loop[0] == loop[2]:
            return loop
        is_wider = is_castable(numpy_type(inputs[1]), loop[2], "safe")
        return loop_for(own, (loop[2], loop[2]), repeated(None, 3)) if is_wider else None
    if len(own.loops) > 0:
        loop = declared_loop(own.loops, inputs, wanted)
        if loop is None:
            return None
        result = result_type(own, loop[:-1])
        return (*loop[:-1], result if loop[-1] is None else loop[-1])
    types = own_types(inputs, wanted)
    if wanted[-1] is not None and result_type(own, types) != wanted[-1]:
        types = tuple(wanted[-1] if wanted[k] is None else wanted[k] for k in up_to(own.nin))
    result = result_type(own, types)
    return (*types, result) if wanted[-1] is None or wanted[-1] == result else None


def result_type(own: Value, types: Value) -> Type:
    result = result_of(lambda: variable(own.kernel(*tuple(placeholder(ty) for ty in types))))
    if result == never():
        return types[0]
    if kind(result) not in ("b", "i", "u", "f", "c") or element_type(result) != result:
        reject(f"the ufunc {own.name} must return a number, not {result}")
    return numpy_type(result)


def run_inner_loop(own: Value, count: int, inputs: Value, out: Array) -> None:
    """In a reduction the first input is `out`, and in an accumulation it is just behind it."""
    element = element_type(out)

    def compute(operands: Value, index: int) -> Value:
        result = own.kernel(
            *tuple(load(x, (index,)) if np.ndim(x) == 1 else as_scalar(x) for x in operands)
        )
        if len(own.loops) == 0 and not is_castable(numpy_type(result), element, "safe"):
            reject(
                f"the kernel now gives {result} where it gave {element}",
                "give the ufunc signatures, or keep the types of the names that it reads",
            )
        return cast(result, element)

    if rank(out) == 0:
        if rank(inputs[0]) == 0 and element_type(inputs[0]) == element:
            if address(data(inputs[0])) == address(data(out)):
                total = load(out, ())
                for index in range(count):
                    total = compute((total, *inputs[1:]), index)
                store(out, (), total)
                return
        for index in range(count):
            store(out, (), compute(inputs, index))
        return

    ready = tuple(as_scalar(x) for x in inputs)

    def run(start: int, stop: int) -> None:
        for index in range(assume(start, 0, 2**56), assume(stop, 0, 2**56)):
            store(out, (index,), compute(ready, index))

    is_apart = not any(rank(x) == 1 and overlaps(out, x) for x in inputs)
    share(count, ELEMENTS_PER_PART, is_apart, run)
