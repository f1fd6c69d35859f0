"""Assignment to several targets, from something whose length is not known at compile time."""

from itertools import islice

from ..intrinsics import Value, constant_range, implements
from .lists import new_list


@implements("hooks.unpack")
def unpack(iterable: Value, count: int) -> Value:
    is_indexed = hasattr(iterable, "__item__") and hasattr(iterable, "__getitem__")
    items = iterable if is_indexed else list(islice(iterable, count + 1))
    if len(items) > count:
        raise ValueError(f"too many values to unpack (expected {count})")
    if len(items) < count:
        raise ValueError(f"not enough values to unpack (expected {count}, got {len(items)})")
    return tuple(items[k] for k in constant_range(0, count))


@implements("hooks.unpack_around")
def unpack_around(iterable: Value, before: int, after: int, *, _types: Value = None) -> Value:
    rest = new_list(iterable, _types=_types)
    if len(rest) < before + after:
        raise ValueError(
            f"not enough values to unpack (expected at least {before + after}, got {len(rest)})"
        )
    last = tuple(rest.pop() for _ in constant_range(0, after))
    first = tuple(rest[k] for k in constant_range(0, before))
    del rest[:before]
    return (*first, rest, *last[::-1])
