"""`numpy.errstate`. Compiled code issues no floating-point warnings to silence."""

from ..intrinsics import Value, implements, literally, record, reject


@record("numpy.errstate")
class ErrorState:
    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: Value) -> None:
        return None


@implements("numpy.errstate")
def errstate(
    *,
    all: Value = None,
    divide: Value = None,
    over: Value = None,
    under: Value = None,
    invalid: Value = None,
) -> ErrorState:
    for treatment in (all, divide, over, under, invalid):
        if treatment is not None and literally(treatment) not in ("ignore", "warn"):
            reject(f"`errstate` cannot {treatment} in compiled code", "test with `np.isfinite`")
    return ErrorState()
