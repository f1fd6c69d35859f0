"""What a namedtuple has beyond a tuple's methods."""

from ..intrinsics import Value, attribute, field_names, fields_of, implements


@attribute(
    "keelback.namedtuple._fields",
    "keelback.namedtuple.__match_args__",
    "keelback.namedtuple_class._fields",
)
def names(of: Value) -> Value:
    return field_names(of)


@implements("keelback.namedtuple._replace")
def replace(items: Value, /, **changes: Value) -> Value:
    unknown = tuple(name for name in changes if name not in field_names(items))
    if len(unknown) > 0:
        raise ValueError(f"Got unexpected field names: {list(unknown)!r}")
    return type(items)(*(changes.get(name, item) for name, item in _pairs(items)))


@implements("keelback.namedtuple._asdict")
def as_dict(items: Value, *, _types: Value = None) -> Value:
    return dict(_pairs(items), _types=_types)


@implements("keelback.namedtuple_class._make")
def make(cls: Value, iterable: Value) -> Value:
    items = iterable if isinstance(iterable, tuple) else list(iterable)
    count = len(field_names(cls))
    if len(items) != count:
        raise TypeError(f"Expected {count} arguments, got {len(items)}")
    return cls(*(items[place] for place in tuple(range(count))))


def _pairs(items: Value) -> Value:
    return tuple(zip(field_names(items), fields_of(items)))
