"""`prange` loops. Their parts depend on sizes alone, so the thread count changes no result."""

from collections.abc import Callable

import numpy as np

from ..intrinsics import (
    Value,
    add_any_order,
    address,
    allocate,
    implements,
    in_parallel,
    is_number,
    item_type,
    itemsize,
    kind,
    offset,
    read,
    routine,
    type_of,
    variable,
    write,
)
from ..numbers.machine import cast
from ..random.streams import seeded
from .shares import MOST_PARTS, Part, boundary

# Each part has its own copy of an array that is reduced into.
MOST_COPIES = 32
MOST_COPIED_ELEMENTS = 1 << 24
# What copies of an array that is only updated here and there may cost, for each iteration.
COPIED_ELEMENTS_PER_ITERATION = 16


@implements("hooks.parallel")
def run_in_parts(
    items: Value, body: Callable[..., Value], combiners: Value, totals: Value, draws: Value
) -> Value:
    start, stop = variable(items.__bounds__())
    items = seeded(items, start, draws)
    count = max(stop - start, 0)
    parts = min(count, MOST_PARTS)
    reductions = tuple(zip(combiners, variable(totals)))
    for combiner, total in reductions:
        parts = min(parts, most_parts(combiner, total, count))

    def run(part: int) -> Value:
        bounds = start + boundary(count, parts, part), start + boundary(count, parts, part + 1)
        return body(
            Part(items, bounds),
            *(beginning(combiner, total, parts) for combiner, total in reductions),
        )

    if len(totals) == 0:
        for part in range(parts):
            in_parallel()
            run(part)
        return totals

    result = item_type(map(run, range(parts)))
    results = allocate(result, parts)
    if address(results) == 0:
        raise MemoryError
    for part in range(parts):
        in_parallel()
        write(offset(results, part * itemsize(result)), run(part))
    for part in range(parts):
        found = read(offset(results, part * itemsize(result)))
        totals = tuple(
            combined(combiners[k], totals[k], found[k], parts) for k in range(len(totals))
        )
    return totals


def most_parts(combiner: Value, total: Value, count: int) -> int:
    if not isinstance(total, np.ndarray):
        return MOST_PARTS
    room = MOST_COPIED_ELEMENTS
    if combiner == "elements":
        room = min(room, COPIED_ELEMENTS_PER_ITERATION * min(count, room))
    return max(1, min(MOST_COPIES, room // max(total.size, 1)))


def beginning(combiner: Value, total: Value, parts: int) -> Value:
    """What a part starts its own reduction from."""
    if combiner == "elements":
        return total if parts == 1 else np.zeros_like(total)
    if combiner in ("add", "iadd", "xor", "ixor"):
        return filled(total, 0)
    if combiner in ("mul", "imul"):
        return filled(total, 1)
    return total.copy() if isinstance(total, np.ndarray) else total


def filled(like: Value, value: int) -> Value:
    return (
        np.full_like(like, value)
        if isinstance(like, np.ndarray)
        else cast(variable(value), type_of(like))
    )


def combined(combiner: Value, total: Value, found: Value, parts: int) -> Value:
    if combiner == "elements":
        if parts > 1:
            total += found
    elif combiner == "iadd":
        total += found
    elif combiner == "imul":
        total *= found
    elif combiner == "iand":
        total &= found
    elif combiner == "ior":
        total |= found
    elif combiner == "ixor":
        total ^= found
    else:
        return applied(combiner, total, found)
    return total


def applied(combiner: Value, total: Value, found: Value) -> Value:
    if combiner == "add":
        return total + found
    if combiner == "mul":
        return total * found
    if combiner == "and":
        return total & found
    if combiner == "or":
        return total | found
    return total ^ found if combiner == "xor" else combiner(total, found)


@implements("hooks.accumulate")
def accumulate(total: Value, term: Value) -> Value:
    """`total + term`, in a sum that may be regrouped."""
    exact = total + term
    if is_number(exact) and kind(exact) == "f" and itemsize(exact) >= 4:
        return add_any_order(
            cast(variable(total), type_of(exact)), cast(variable(term), type_of(exact))
        )
    return exact


@implements("keelback.get_thread_id")
def get_thread_id() -> Value:
    return routine("thread_id")


@implements("keelback.get_num_threads")
def get_num_threads() -> Value:
    return routine("thread_count")


@implements("keelback.set_num_threads")
def set_num_threads(n: int) -> None:
    if not routine("set_thread_count", int(n)):
        raise ValueError(
            f"cannot use {n} threads: KEELBACK_NUM_THREADS or the machine is the limit"
        )
