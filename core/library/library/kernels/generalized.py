"""`@guvectorize`."""

import numpy as np

from ..arrays.allocation import new_array
from ..arrays.coercion import as_array, as_operand, require_array
from ..arrays.keys import part_at
from ..arrays.maps import apart_from, as_scalar, converted, require_writable
from ..arrays.shapes import broadcast_shape, repeated, same_shape, up_to
from ..arrays.traversal import Nest
from ..arrays.ufunc import deliver
from ..intrinsics import (
    Array,
    Shape,
    Value,
    data,
    element_type,
    is_number,
    load,
    option,
    order,
    rank,
    record,
    reject,
    select,
    shape,
    strides,
    view,
)
from .choice import as_dtypes, as_types, declared_loop, own_types, result_of
from .inner import share


@record("keelback.Generalized")
class Generalized:
    name: Value
    kernel: Value
    nin: Value
    loops: Value
    """Those that were declared, if any were."""
    axes: Value
    """The names, or the fixed lengths, of each operand's core axes."""
    ranks: Value
    """How many axes the kernel sees on each. One with no core axis may be a vector of one."""
    writable: Value

    def __call__(self, *arguments: Value, out: Value = None) -> Value:
        nout = len(self.axes) - self.nin
        given = arguments[self.nin :] if out is None else out if isinstance(out, tuple) else (out,)
        if not self.nin <= len(arguments) <= (len(self.axes) if out is None else self.nin):
            reject(f"`{self.name}` takes {self.nin} operands, and then only its outputs")
        outputs = *given, *repeated(None, nout - len(given))
        results = apply(self, arguments[: self.nin], outputs)
        return results[0] if nout == 1 else results

    def drive(self, first: Value, *rest: Value) -> Value:
        """Python asks for a loop's dtypes, or has an inner loop run."""
        if isinstance(first, tuple):
            return as_dtypes(loop_for(self, as_types(first), as_types(rest[0])))
        return run_inner_loop(self, first, rest)


def loop_for(own: Value, inputs: Value, wanted: Value) -> Value:
    if len(own.loops) > 0:
        loop = declared_loop(own.loops, inputs, wanted)
    elif any(element is None for element in wanted[own.nin :]):
        reject(f"`{own.name}` has no signatures, so pass it its outputs")
    else:
        loop = *own_types(inputs, wanted), *wanted[own.nin :]
    if loop is not None:
        # So that a fault in the kernel is reported when it is declared.
        each = up_to(len(loop))
        result_of(
            lambda: call_kernel(
                own, tuple(new_array(repeated(0, len(own.axes[k])), loop[k]) for k in each)
            )
        )
    return loop


def call_kernel(own: Value, cores: Value) -> None:
    own.kernel(*tuple(as_argument(own, k, cores[k]) for k in up_to(len(cores))))


def as_argument(own: Value, k: int, core: Array) -> Value:
    if own.ranks[k] == 0:
        return load(core, ())
    writable = own.writable[k] or option("numba_dialect")
    if rank(core) == 0:
        return view(data(core), (1,), (1,), "C", writable)
    return view(data(core), shape(core), strides(core), order(core), writable)


def run_inner_loop(own: Value, count: int, operands: Value) -> None:
    each = up_to(len(operands))
    moves = tuple(rank(operands[k]) > len(own.axes[k]) for k in each)

    def run(start: int, stop: int) -> None:
        for index in range(start, stop):
            call_kernel(
                own, tuple(part_at(operands[k], (index,) if moves[k] else ()) for k in each)
            )

    share(count, 1, all(moves[k] or not own.writable[k] for k in each), run)


def apply(own: Value, given: Value, outputs: Value) -> Value:
    """A call from compiled code, which does NumPy's part too."""
    nin, each = own.nin, up_to(len(own.axes))
    for output in outputs:
        if output is not None:
            require_array(output, "an output")
            require_writable(output)
    types = as_types(tuple(as_operand(operand) for operand in given))
    open_types = repeated(None, len(outputs)) if len(own.loops) > 0 else as_types(outputs)
    loop = loop_for(own, types, (*repeated(None, nin), *open_types))
    if loop is None:
        reject(f"`{own.name}` has no loop for {given}", "convert the operands")
    inputs = tuple(as_input(own, k, given[k], loop[k], outputs) for k in up_to(nin))
    known = *inputs, *outputs
    outer = outer_shape(own, known)
    lengths = tuple((*outer, *core_shape(own, known, k)) for k in each)
    targets = tuple(as_target(own, known[k], lengths[k], loop[k]) for k in each[nin:])
    operands = *inputs, *targets
    for index in Nest(outer, "C"):
        call_kernel(own, tuple(core_at(operands[k], len(own.axes[k]), index) for k in each))
    return tuple(delivered(targets[k], outputs[k]) for k in up_to(len(outputs)))


def as_input(own: Value, k: int, given: Value, element: Value, outputs: Value) -> Array:
    a = as_array(given, element if is_number(given) else None)
    if own.writable[k]:
        if not isinstance(given, np.ndarray) or element_type(a) != element:
            reject(f"`{own.name}` writes to operand {k}, so it must be an array of {element}")
        require_writable(a)
        return a
    a = converted(a, element)
    for output in outputs:
        if output is not None:
            a = apart_from(output, a)
    return a


def outer_shape(own: Value, operands: Value) -> Shape:
    outer: Shape = ()
    for k in up_to(len(operands)):
        if operands[k] is not None:
            count = rank(operands[k]) - len(own.axes[k])
            if count < 0:
                reject(f"operand {k} of `{own.name}` needs the axes {own.axes[k]}")
            outer = broadcast_shape(outer, shape(operands[k])[:count])
    return outer


def core_shape(own: Value, operands: Value, k: int) -> Shape:
    lengths = tuple(axis_length(own, operands, name) for name in own.axes[k])
    if operands[k] is not None:
        found = shape(operands[k])[rank(operands[k]) - len(lengths) :]
        if not same_shape(found, lengths):
            raise ValueError(
                f"{own.name}: operand {k} has a mismatch in its core dimensions: "
                f"{found} is not {lengths}"
            )
    return lengths


def axis_length(own: Value, operands: Value, name: Value) -> Value:
    """That of the first operand that has the axis."""
    if not isinstance(name, str):
        return name
    for k in up_to(len(operands)):
        for axis in up_to(len(own.axes[k])):
            if operands[k] is not None and own.axes[k][axis] == name:
                return shape(operands[k])[axis - len(own.axes[k])]
    reject(f"no operand of `{own.name}` gives the length of {name}", "pass it its outputs")


def as_target(own: Value, output: Array, lengths: Shape, element: Value) -> Array:
    if output is None:
        return new_array(lengths, element)
    if not same_shape(shape(output), lengths):
        raise ValueError(f"{own.name}: an output has shape {shape(output)}, not {lengths}")
    return output if element_type(output) == element else output.astype(element)


def core_at(a: Array, core_rank: int, index: Shape) -> Array:
    outer = shape(a)[: rank(a) - core_rank]
    own = index[len(index) - len(outer) :]
    return part_at(a, tuple(select(outer[k] == 1, 0, own[k]) for k in up_to(len(outer))))


def delivered(target: Array, output: Array) -> Value:
    if output is None:
        return as_scalar(target)
    return output if element_type(output) == element_type(target) else deliver(target, output)
