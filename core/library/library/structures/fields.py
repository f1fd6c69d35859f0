"""Fields of structured arrays and scalars, by name and by attribute."""

import numpy as np

from .. import intrinsics as op
from ..arrays.allocation import contiguous
from ..arrays.maps import as_scalar, require_writable
from ..arrays.shapes import is_index, product, up_to
from ..intrinsics import Array, Value, attribute, implements, is_writable, kind, reject, shape
from .layout import field_named, fields_in


def field_view(a: Array, field: Value) -> Array:
    """The field in every element. Its own axes come last."""
    name, dtype, lengths, offset, _ = field
    if isinstance(dtype, str):
        reject(f"the field {name} has the dtype {dtype}, which compiled code cannot read or write")
    first = op.offset(op.data(a), offset, dtype)
    if op.rank(a) == 0:
        return contiguous(first, lengths, "C", is_writable(a))
    inner = tuple(product(lengths[k + 1 :]) * op.itemsize(dtype) for k in up_to(len(lengths)))
    return op.view(first, (*shape(a), *lengths), (*op.strides(a), *inner), "A", is_writable(a))


def required_field(of: Value, key: Value) -> Value:
    if kind(of) != "V":
        reject(f"only a structured array can be indexed by a name, not {of}")
    if is_index(key):
        return fields_in(of)[op.literally(key)]
    if not isinstance(key, str):
        reject(f"a field is chosen by its name or its position, not by {key}")
    if field_named(of, key) is None:
        reject(f"{op.element_type(of)} has no field {key}")
    return field_named(of, key)


@implements("numpy.ndarray.__getattr__")
def array_attribute(a: Array, name: str) -> Value:
    field = field_named(a, name)
    return NotImplemented if field is None else field_view(a, field)


@implements("numpy.void.__getattr__")
def record_attribute(record: Value, name: str) -> Value:
    return NotImplemented if field_named(record, name) is None else get_field(record, name)


@implements("numpy.void.__setattr__")
def set_record_attribute(record: Value, name: str, value: Value) -> Value:
    return NotImplemented if field_named(record, name) is None else set_field(record, name, value)


@implements("numpy.void.__getitem__")
def get_field(record: Value, key: Value) -> Value:
    return as_scalar(field_view(record._array, required_field(record, key)))


@implements("numpy.void.__setitem__")
def set_field(record: Value, key: Value, value: Value) -> Value:
    require_writable(record._array)
    field_view(record._array, required_field(record, key))[()] = value


@implements("numpy.void.__len__")
def field_count(record: Value) -> int:
    return len(fields_in(record))


@implements("numpy.void.__items__")
def values_of(record: Value) -> Value:
    return tuple(get_field(record, k) for k in up_to(len(record)))


@implements("numpy.void.copy")
def copy(record: Value) -> Value:
    return record._array.copy()[()]


@implements("numpy.void.__eq__")
def is_equal(record: Value, other: Value) -> Value:
    if isinstance(other, np.ndarray):
        return NotImplemented
    if op.class_name(other) != "numpy.void":
        reject(f"cannot compare a structured element with {other}")
    if field_names(record.dtype) != field_names(other.dtype):
        raise TypeError("cannot compare structures whose fields have different names")
    return all(bool(np.all(record[k] == other[k])) for k in up_to(len(record)))


@attribute("numpy.dtype.names")
def field_names(dtype: Value) -> Value:
    return tuple(field[0] for field in fields_in(dtype)) if kind(dtype) == "V" else None
