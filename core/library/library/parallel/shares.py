"""Cutting work into parts for threads to share."""

from ..intrinsics import Counted, Shape, Value, add, div, minimum, mul, record, rem, select

# Enough to balance uneven iterations.
MOST_PARTS = 256
# Fewer than these are not worth another thread's while.
ELEMENTS_PER_PART = 1 << 14


@record("keelback.Part")
class Part(Counted):
    """The items of something counted that lie within narrower bounds."""

    items: Value
    bounds: Value

    def __bounds__(self) -> Value:
        return self.bounds

    def __item__(self, counter: Value) -> Value:
        return self.items.__item__(counter)


def boundary(count: int, parts: int, part: int) -> int:
    """Where a part starts, when `count` things are cut into nearly equal `parts`."""
    start: int = add(mul(div(count, parts), part), minimum(part, rem(count, parts)))
    return start


def parts_of_nest(stops: Shape, size: int) -> int:
    return max(
        1, min(size // ELEMENTS_PER_PART, MOST_PARTS, stops[-1] if stops[0] == 1 else stops[0])
    )


def part_of_nest(stops: Shape, parts: int, part: int) -> tuple[Shape, Shape]:
    """The bounds of a part. The outermost loop is cut, or the innermost if that runs only once."""
    is_cut = tuple(
        len(stops) == 1 or (k == 0 and stops[0] != 1) or (k == len(stops) - 1 and stops[0] == 1)
        for k in range(len(stops))
    )
    return (
        tuple(select(is_cut[k], boundary(stops[k], parts, part), 0) for k in range(len(stops))),
        tuple(
            select(is_cut[k], boundary(stops[k], parts, part + 1), stops[k])
            for k in range(len(stops))
        ),
    )
