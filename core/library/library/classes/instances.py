"""Instances of jitclasses and dataclasses, and the attributes of users' exceptions."""

from .. import intrinsics as op
from ..arrays.dtypes import stored
from ..intrinsics import Number, Type, Value, field_names, implements
from ..text.concatenation import joined
from ..text.showing import separated
from ..text.units import text


@implements("keelback.object.__init__")
def initialize(instance: Value) -> None:
    pass


@implements("keelback.instance.__hash__")
def hashed(instance: Value) -> Value:
    return op.shift_right(op.address(instance), 4)


@implements("keelback.instance.__repr__")
def represent(instance: Value) -> Value:
    return f"<{op.class_name(instance)} object at {op.address(instance):#x}>"


@implements("keelback.instance.__contains__")
def contains(instance: Value, sought: Value) -> Value:
    return any(item == sought for item in instance)


@implements("hooks.advance")
def advance(iterator: Value) -> Value:
    while True:
        try:
            item = iterator.__next__()
        except StopIteration:
            return
        yield item


@implements("hooks.index_in_turn")
def index_in_turn(sequence: Value) -> Value:
    place = op.variable(0)
    while True:
        try:
            item = sequence[place]
        except (IndexError, StopIteration):
            return
        yield item
        place += 1


@implements("hooks.field_number")
def field_number(x: Number, to: Type) -> Value:
    return stored(x, op.element_type(op.dtype_of(to)))


@implements("hooks.call_method")
def call_method(instance: Value, name: str, arguments: Value, keywords: Value) -> Value:
    return getattr(instance, name)(*arguments, **keywords)


@implements("hooks.exception_arguments")
def exception_arguments(error: Value) -> Value:
    return tuple(text(x) if _is_message(x) else x for x in op.fields_of(error))


def _is_message(x: Value) -> bool:
    return op.class_name(x) == "keelback.Message"


@implements("keelback.dataclass.__repr__", "keelback.namedtuple.__repr__")
def represent_fields(instance: Value) -> Value:
    pieces = tuple(f"{name}={getattr(instance, name)!r}" for name in field_names(instance))
    return joined(op.own_class_name(instance), "(", *separated(pieces, ", "), ")")


def _values(instance: Value) -> Value:
    return tuple(getattr(instance, name) for name in field_names(instance))


@implements("keelback.dataclass.__hash__")
def hash_fields(instance: Value) -> Value:
    return hash(_values(instance))


@implements("keelback.dataclass.__eq__")
def equal(a: Value, b: Value) -> Value:
    return a is b or _values(a) == _values(b) if type(a) is type(b) else NotImplemented


@implements("keelback.dataclass.__lt__")
def less(a: Value, b: Value) -> Value:
    return _values(a) < _values(b) if type(a) is type(b) else NotImplemented


@implements("keelback.dataclass.__le__")
def less_equal(a: Value, b: Value) -> Value:
    return _values(a) <= _values(b) if type(a) is type(b) else NotImplemented


@implements("keelback.dataclass.__gt__")
def greater(a: Value, b: Value) -> Value:
    return less(b, a)


@implements("keelback.dataclass.__ge__")
def greater_equal(a: Value, b: Value) -> Value:
    return less_equal(b, a)
