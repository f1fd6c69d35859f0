"""Calls into the embedder's interpreter."""

from ..intrinsics import (
    Value,
    address,
    allocate,
    implements,
    itemsize,
    read,
    reject,
    routine,
    stop,
    type_of,
    variable,
    write,
)


@implements("hooks.call_back")
def call_back(index: int, arguments: Value, blank: Value) -> Value:
    """The embedder reads the arguments from a block, and puts its result beside them."""
    both = variable((arguments, blank))
    block = allocate(type_of(both), 1)
    if address(block) == 0:
        raise MemoryError
    write(block, both)
    if not routine("call_back", index, block, itemsize(type_of(both))):
        stop()
    return read(block)[1]


@implements("keelback.objmode")
def objmode(**types: Value) -> None:
    reject("`objmode` can only open a `with` block, and must be alone there")
