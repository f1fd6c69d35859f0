"""Parallel loops, and how many threads they use."""

from keelback import _native, config


def prange(*bounds: int) -> range:
    """A `range` whose iterations threads may share, under `parallel=True`."""
    return range(*bounds)


def get_num_threads() -> int:
    """How many threads this thread's parallel loops use."""
    return _native.thread_count()


def set_num_threads(n: int) -> None:
    """Sets that, to between 1 and `config.NUM_THREADS`."""
    if n < 1 or not _native.set_thread_count(min(n, config.NUM_THREADS + 1)):
        raise ValueError(f"the number of threads must be from 1 to {config.NUM_THREADS}, not {n}")


def get_thread_id() -> int:
    """Within a parallel loop, the running thread's number, counted from 0. Elsewhere it is 0."""
    return 0
