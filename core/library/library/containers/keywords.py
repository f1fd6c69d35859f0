"""A `**` parameter: a record that reads like a dict whose keys are known at compile time."""

from ..intrinsics import Value, field_names, fields_of, implements


@implements("keelback.keywords.keys", "keelback.keywords.__items__")
def names(keywords: Value) -> Value:
    return field_names(keywords)


@implements("keelback.keywords.values")
def values(keywords: Value) -> Value:
    return fields_of(keywords)


@implements("keelback.keywords.items")
def items(keywords: Value) -> Value:
    return tuple(zip(field_names(keywords), fields_of(keywords)))


@implements("keelback.keywords.__len__")
def length(keywords: Value) -> int:
    return len(field_names(keywords))


@implements("keelback.keywords.__contains__")
def contains(keywords: Value, key: Value) -> bool:
    return key in field_names(keywords)


@implements("keelback.keywords.get")
def get(keywords: Value, key: Value, default: Value = None, /) -> Value:
    for name, value in items(keywords):
        if name == key:
            return value
    return default


@implements("keelback.keywords.__getitem__")
def required(keywords: Value, key: Value) -> Value:
    for name, value in items(keywords):
        if name == key:
            return value
    raise KeyError(key)
