"""The fields of a structure, and structures that compiled code declares."""

from .. import intrinsics as op
from ..arrays.dtypes import as_element_type
from ..arrays.shapes import as_ints
from ..intrinsics import Type, Value, kind, reject


def fields_in(of: Type) -> Value:
    """Each is a name, a dtype, a shape, an offset and a size."""
    return op.placeholder(op.element_type(of))._fields


def field_named(of: Type, name: str) -> Value:
    """`None` if there is none."""
    if kind(of) == "V":
        for field in fields_in(of):
            if field[0] == op.literally(name):
                return field
    return None


def packed_structure(specification: Value) -> Type:
    """The element type for a list such as `[("x", "f8"), ("counts", int, 3)]`."""
    fields: Value = ()
    end = 0
    for entry in op.literally(specification):
        if (
            not isinstance(entry, tuple)
            or len(entry) not in (2, 3)
            or not isinstance(entry[0], str)
        ):
            reject(f"a field is a name, a dtype and perhaps a shape, not {entry}")
        if any(field[0] == entry[0] for field in fields):
            raise ValueError("a field occurs more than once")
        element, lengths = as_element_type(entry[1]), as_ints(entry[2] if len(entry) == 3 else ())
        size = op.itemsize(element)
        for length in lengths:
            if length < 0:
                raise ValueError("a field's shape cannot be negative")
            size *= length
        fields, end = (*fields, (entry[0], op.dtype_of(element), lengths, end, size)), end + size
    if not 0 < end < 2**31:
        reject("a structure must have between 1 and 2**31 bytes")
    return op.type_of(op.builtin_record("keelback.Structure", end, fields, False))


def tuple_depth(element: Type) -> int:
    """How deep the first number lies in the tuple that spells an element."""
    if kind(element) != "V":
        return 0
    _, dtype, lengths, _, _ = fields_in(element)[0]
    return 1 + len(lengths) + tuple_depth(dtype)
