"""Containers that are shared with the host, or come from it."""

from .. import intrinsics as op
from ..intrinsics import (
    Pointer,
    Type,
    Value,
    admit,
    implements,
    is_constant,
    kind,
    outlined,
    reject,
)
from .columns import get, items_of, nothing
from .dicts import Dict, new_dict
from .lists import List, new_list
from .tables import index_entries, new_table, values_of


@implements("hooks.receive")
@outlined
def receive(value: Value) -> None:
    """Completes the tables within an argument, which the host does not know how to hash."""
    if not op.holds_tables(op.type_of(value)):
        return
    if isinstance(value, tuple):
        for item in value:
            receive(item)
    elif value is not None and hasattr(value, "_is_raw") and value._is_raw:
        # It is as the host made it, with no gaps.
        _receive_all(items_of(value), len(value))
        if isinstance(value, dict):
            _receive_all(values_of(value), len(value))
        if isinstance(value, (dict, set, frozenset)):
            index_entries(value)
        value._is_raw = False


def _receive_all(column: Pointer, count: int) -> None:
    if op.holds_tables(op.element_type(column)):
        for place in range(count):
            receive(get(column, place))


@implements("keelback.typed.List")
def new_typed_list(iterable: Value = (), /, *, _types: Value = None) -> Value:
    return shared_with_host(new_list(iterable, _types=_types))


@implements("keelback.typed.List.empty_list")
def empty_list(item_type: Type, allocated: Value = 0) -> Value:
    return List(_closed(item_type), nothing(), 0, True, False, 0)


@implements("keelback.typed.Dict")
def new_typed_dict(source: Value = (), /, *, _types: Value = None) -> Value:
    return shared_with_host(new_dict(source, _types=_types))


@implements("keelback.typed.Dict.empty")
def empty_dict(key_type: Type, value_type: Type, n_keys: Value = 0) -> Value:
    return shared_with_host(new_table(Dict, _closed(key_type, value_type), nothing()))


@implements("keelback.typed._shared")
def shared_with_host(value: Value) -> Value:
    """The value, whose lists and dicts the host will now be given as they are, not as copies."""
    if isinstance(value, tuple):
        for item in value:
            shared_with_host(item)
    elif op.class_name(value) in ("builtins.list", "builtins.dict"):
        value._is_typed = True
    return value


@implements("keelback.types.ListType")
def list_type(item_type: Type) -> Type:
    return op.type_of(empty_list(item_type))


@implements("keelback.types.DictType")
def dict_type(key_type: Type, value_type: Type) -> Type:
    return op.type_of(empty_dict(key_type, value_type))


@implements("keelback.types.Tuple")
def tuple_type(types: Value) -> Type:
    return op.type_of(tuple(op.placeholder(_declared(ty)) for ty in types))


@implements("keelback.types.UniTuple")
def uniform_tuple_type(dtype: Type, count: int) -> Type:
    return tuple_type((dtype,) * count)


@implements("type.__getitem__")
def array_type(element: Type, axes: Value) -> Type:
    """`types.float64[:, ::1]`"""
    steps = tuple(axis.step for axis in (axes if isinstance(axes, tuple) else (axes,)))
    layout = "C" if steps[-1] == 1 else "F" if steps[0] == 1 else "A"
    shape = (0,) * len(steps)
    return op.type_of(op.view(op.allocate(element, 0), shape, shape, layout, True))


def _closed(*declared: Type, _types: Value = None) -> Value:
    return admit(_types, *(_declared(ty) for ty in declared))


def _declared(ty: Value) -> Type:
    """In a declaration, a number is Python's own kind wherever Python has its dtype."""
    if not is_constant(ty) or op.class_name(ty) not in ("builtins.type", "numpy.dtype"):
        reject(f"expected a type such as `types.float64`, not {ty}")
    sample = op.placeholder(ty)
    if not op.is_number(sample):
        return ty
    size = op.itemsize(sample)
    is_python = (kind(sample), size) in (("b", 1), ("i", 8), ("f", 8), ("c", 16))
    return op.number_type(kind(sample), size, is_python)
