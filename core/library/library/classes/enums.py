"""Enums. A member's one field is its index among its class's members."""

import enum

from .. import intrinsics as op
from ..containers.keys import digest
from ..intrinsics import Value, attribute, field_names, implements, is_constant, is_number
from ..text.concatenation import joined


def _index(member: Value) -> Value:
    return op.fields_of(member)[0]


def _places(cls: Value) -> Value:
    return op.constant_range(0, len(field_names(cls)))


@implements("enum.EnumType.__items__")
def members(cls: Value) -> Value:
    return tuple(getattr(cls, name) for name in field_names(cls))


@implements("enum.EnumType.__iter__")
def each_member(cls: Value) -> Value:
    yield from members(cls)


@implements("enum.EnumType.__reversed__")
def members_reversed(cls: Value) -> Value:
    return members(cls)[::-1]


@implements("enum.EnumType.__len__")
def count(cls: Value) -> int:
    return len(field_names(cls))


@implements("enum.EnumType.__contains__")
def contains(cls: Value, member: Value) -> Value:
    if not isinstance(member, enum.Enum):
        op.reject(f"only a member can be looked for in an enum, not {member}")
    return isinstance(member, cls)


@implements("enum.EnumType.__getitem__")
def named(cls: Value, name: Value) -> Value:
    for spelling in cls.__spellings__:
        if name == spelling:
            return getattr(cls, spelling)
    raise KeyError(name)


@implements("hooks.enum_lookup")
def with_value(cls: Value, value: Value) -> Value:
    if isinstance(value, cls):
        return value
    for member in members(cls):
        if value_of(member) == value:
            return member
    if hasattr(cls, "_missing_"):
        found = cls._missing_(value)
        if found is not None:
            return found
    raise ValueError(f"{value!r} is not a valid {cls.__name__}")


@attribute("enum.Enum.value", "enum.Enum._value_")
def value_of(member: Value) -> Value:
    cls, index = type(member), _index(member)
    if is_constant(index):
        return op.member_value(cls, index)
    values = tuple(op.member_value(cls, place) for place in _places(cls))
    if all(is_constant(x) and type(x) is int for x in values):
        if all(values[place] == values[0] + place for place in _places(cls)):
            return index + values[0]
    if all(is_number(x) for x in values):
        return values.__item__(index)  # type: ignore[attr-defined]
    for place in _places(cls)[1:]:
        if index == place:
            return values[place]
    return values[0]


@attribute("enum.Enum.name", "enum.Enum._name_")
def name_of(member: Value) -> Value:
    return field_names(member)[_index(member)]


@implements("enum.Enum.__is__")
def is_same(a: Value, b: Value) -> Value:
    return type(a) is type(b) and _index(a) == _index(b)


@implements("enum.Enum.__hash__")
def hashed(member: Value) -> Value:
    return hash(value_of(member) if isinstance(member, (int, float, str)) else name_of(member))


@implements("enum.Enum.__digest__")
def digest_of(member: Value) -> Value:
    if op.defines(member, "__hash__"):
        return digest(hash(member))
    return digest(value_of(member) if isinstance(member, (int, float, str)) else _index(member))


@implements("enum.Enum.__repr__")
def represent(member: Value) -> Value:
    return joined("<", _qualified(member), ": ", _value_text(member), ">")


def _value_text(member: Value) -> Value:
    """An int among floats would be joined with them before it was shown."""
    if not is_constant(member) and isinstance(value_of(member), (float, complex)):
        for each in members(type(member)):
            if member is each:
                return repr(value_of(each))
    return repr(value_of(member))


@implements("enum.Enum.__str__")
def as_text(member: Value) -> Value:
    return str(value_of(member)) if _shows_value(member) else _qualified(member)


@implements("enum.Enum.__format__")
def formatted(member: Value, spec: Value) -> Value:
    return format(value_of(member) if _shows_value(member) else str(member), spec)


def _shows_value(member: Value) -> bool:
    return isinstance(member, (enum.IntEnum, enum.StrEnum))


def _qualified(member: Value) -> Value:
    return joined(op.own_class_name(member), ".", name_of(member))
