"""The clocks of `time`, which the environment reads."""

from ..intrinsics import Value, convert, implements, routine

# As `Clock` in the runtime.
_WALL = 0
_MONOTONIC = 1
_COUNTER = 2
_PROCESS = 3


@implements("time.time_ns")
def wall_ns() -> Value:
    return convert(routine("read_clock", _WALL), int)


@implements("time.monotonic_ns")
def monotonic_ns() -> Value:
    return convert(routine("read_clock", _MONOTONIC), int)


@implements("time.perf_counter_ns")
def counter_ns() -> Value:
    return convert(routine("read_clock", _COUNTER), int)


@implements("time.process_time_ns")
def process_ns() -> Value:
    return convert(routine("read_clock", _PROCESS), int)


@implements("time.time")
def wall() -> Value:
    return wall_ns() / 1e9


@implements("time.monotonic")
def monotonic() -> Value:
    return monotonic_ns() / 1e9


@implements("time.perf_counter")
def counter() -> Value:
    return counter_ns() / 1e9


@implements("time.process_time")
def process() -> Value:
    return process_ns() / 1e9
