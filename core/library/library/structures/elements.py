"""Loads, stores and maps of whole elements."""

from collections.abc import Callable

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import new_array
from ..arrays.coercion import any_item, as_array, is_list
from ..arrays.keys import part_at
from ..arrays.loops import BOOL
from ..arrays.maps import elementwise
from ..arrays.reshaping import stretched
from ..arrays.shapes import up_to
from ..arrays.traversal import Nest
from ..intrinsics import Array, Shape, Type, Value, class_name, implements, load, reject, store
from ..numbers.machine import cast
from .fields import field_view
from .layout import fields_in, tuple_depth


@implements("hooks.load_structure")
def record_at(a: Array, index: Shape) -> Value:
    return op.builtin_record("numpy.void", part_at(a, index))


@implements("hooks.store_structure")
def store_record(a: Array, index: Shape, value: Value, source: Array = None) -> None:
    """Stores field by field, by position. The bytes between fields may be another view's."""
    cell, fields = part_at(a, index), fields_in(a)
    is_record = class_name(value) == "numpy.void"
    if (is_record or isinstance(value, tuple)) and len(value) != len(fields):
        reject(f"cannot store {value} in {op.element_type(a)}: their numbers of fields differ")
    for k in up_to(len(fields)):
        _, dtype, _, offset, size = fields[k]
        if isinstance(dtype, str) and is_record and fields_in(value)[k][1:3] == fields[k][1:3]:
            theirs = op.offset(op.data(value._array), fields_in(value)[k][3])
            op.move(op.offset(op.data(cell), offset), theirs, size)
        elif is_record:
            theirs = field_view(value._array, fields_in(value)[k])
            ours = field_view(cell, fields[k])
            ours[()] = cast(theirs[()], dtype) if op.rank(theirs) == 0 else theirs
        else:
            field_view(cell, fields[k])[()] = value[k] if isinstance(value, tuple) else value


@implements("hooks.map_structures")
def map_now(kernel: Callable[..., Value], lengths: Shape, layout: str, *operands: Value) -> Array:
    views = tuple(
        stretched(x, lengths, False) if isinstance(x, np.ndarray) else x for x in operands
    )

    def element_at(index: Shape) -> Value:
        return kernel(*tuple(load(x, index) if isinstance(x, np.ndarray) else x for x in views))

    element = op.element_type(
        op.dtype_of(op.item_type(element_at(k) for k in Nest(lengths, layout)))
    )
    result = new_array(lengths, element, layout)
    for index in Nest(lengths, layout):
        store(result, index, element_at(index))
    return result


def cast_record(x: Value, to: Type) -> Value:
    if class_name(x) != "numpy.void" or op.kind(to) != "V":
        reject(f"cannot convert {x} to {to}")
    if op.element_type(x) == to:
        return x
    cell = new_array((), to, "C", True)
    store(cell, (), x)
    return load(cell, ())


def compare_records(name: str, given: Value) -> Value:
    if name not in ("equal", "not_equal") or any(op.kind(x) != "V" for x in given):
        reject(f"`{name}` is not defined for structured arrays", "apply it to their fields")
    operands = tuple(as_array(x) for x in given)
    return elementwise(lambda x, y: cast((x == y) == (name == "equal"), BOOL), *operands)


def records_from(value: Value, element: Type) -> Array:
    """`numpy.array` of tuples that spell elements, or of sequences of them."""
    result = new_array(outer_shape(value, element), element, "C", True)
    write_records(result, value)
    return result


def depth_of(value: Value) -> int:
    if isinstance(value, np.ndarray) or class_name(value) == "numpy.void":
        return np.ndim(value) + tuple_depth(value)
    if is_list(value):
        return 1 + depth_of(any_item(value))
    return 1 + depth_of(value[0]) if isinstance(value, tuple) and len(value) > 0 else 0


def outer_shape(value: Value, element: Type) -> Shape:
    if not is_list(value) and depth_of(value) <= tuple_depth(element):
        return ()
    first = any_item(value) if is_list(value) and len(value) == 0 else value[0]
    return (len(value), *outer_shape(first, element))


def write_records(target: Array, value: Value) -> None:
    if op.rank(target) == 0:
        store(target, (), value)
        return
    if len(value) != len(target):
        raise ValueError("setting an array element with a sequence of inhomogeneous shape")
    k = op.variable(0)
    for item in value:
        write_records(part_at(target, (k,)), item)
        k += 1
