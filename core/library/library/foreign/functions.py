"""Functions behind pointers. Each is a constant `_result` and `_params`, and `_data`."""

from .. import intrinsics as op
from ..intrinsics import Value, attribute, implements, type_of
from .pointers import VOID, as_python, c_pointer, data_of, is_pointer


@implements("keelback.CFunction.__call__")
def call_c_function(f: Value, *arguments: Value) -> Value:
    passed = tuple(x._data if is_pointer(x) else x for x in op.as_parameters(f, *arguments))
    if op.address(f._data) == 0:
        raise ValueError("a NULL function pointer was called")
    if f._result == VOID:
        return op.call_foreign(VOID, f._data, *passed)
    if op.kind(f._result) != "O":
        return as_python(op.call_foreign(f._result, f._data, *passed))
    data = op.call_foreign(type_of(f._data), f._data, *passed)
    # ctypes gives None for a null `void *`.
    if op.join(f._result, VOID) == f._result:
        return c_pointer(VOID, data) if op.address(data) else None
    return c_pointer(op.placeholder(f._result)._target, data)


@implements("keelback.Function.__call__")
def call_function(f: Value, *arguments: Value) -> Value:
    return op.invoke(f, *arguments)


@attribute("keelback.Function.address")
def address_of_entry(f: Value) -> int:
    return op.address(data_of(f))


@implements("keelback.Function.__is__", "keelback.CFunction.__is__")
def is_same(f: Value, other: Value) -> bool:
    return op.address(f._data) == op.address(other._data)
