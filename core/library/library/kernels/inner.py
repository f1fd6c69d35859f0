"""What the inner loops of all kernels share."""

from collections.abc import Callable

from ..intrinsics import Value, in_parallel, option
from ..parallel.shares import MOST_PARTS, boundary


def share(count: int, per_part: int, is_apart: Value, run: Callable[[int, int], None]) -> None:
    """Calls `run(start, stop)` on parts of a count: in threads, if asked to and they lie apart."""
    if not option("parallel"):
        run(0, count)
        return
    parts = max(1, min(count // per_part, MOST_PARTS)) if is_apart else 1
    for part in range(parts):
        in_parallel()
        run(boundary(count, parts, part), boundary(count, parts, part + 1))
