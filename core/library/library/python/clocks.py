"""The clocks of `time`, which the environment reads."""

from ..intrinsics import Value, convert, implements, routine

# As `Clock` in the runtime.
_WALL = 0
_MONOTONIC = 1
_PROCESS = 2


@implements("time.time_ns")
def wall_ns() -> Value:
    return _read(_WALL)


@implements("time.monotonic_ns", "time.perf_counter_ns")
def monotonic_ns() -> Value:
    return _read(_MONOTONIC)


@implements("time.process_time_ns")
def process_ns() -> Value:
    return _read(_PROCESS)


@implements("time.time")
def wall() -> Value:
    return wall_ns() / 1e9


@implements("time.monotonic", "time.perf_counter")
def monotonic() -> Value:
    return monotonic_ns() / 1e9


@implements("time.process_time")
def process() -> Value:
    return process_ns() / 1e9


def _read(clock: int) -> Value:
    nanoseconds = convert(routine("read_clock", clock), int)
    if nanoseconds < 0:
        raise RuntimeError("compiled code is given no clock here")
    return nanoseconds
