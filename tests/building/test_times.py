"""`datetime64` and `timedelta64`."""

import numpy as np
import pytest

import keelback
from keelback.errors import TypingError


def times(rng, dtype, shape=40, reach=10**5):
    ticks = rng.integers(-reach, reach, shape)
    ticks = np.where(rng.random(shape) < 0.1, rng.choice([-(2**63), 0], shape), ticks)
    return ticks.view(dtype)


def test_arithmetic_on_dates(check, rng):
    def shifted(a, b, step):
        moved = a + step, step + a, a - step, a + 1, a - b
        return moved, a < b, a == b, a != b, a >= b, np.maximum(a, b), np.fmin(a, b), np.isnat(a)

    for dtypes in [("M8[D]", "M8[s]", "m8[h]"), ("M8[M]", "M8[W]", "m8[Y]")]:
        operands = [times(rng, dtype) for dtype in dtypes]
        check(shifted, *operands)
    for scalars in zip(*operands, strict=True):
        check(shifted, *scalars)


def test_arithmetic_on_durations(check, rng):
    def combined(a, b, n, x):
        scaled = a * n, x * a, a / n, a // n, a / x
        return (
            scaled,
            a + b,
            a - b,
            a / b,
            a // b,
            a % b,
            -a,
            abs(a),
            np.sign(a),
            a > 0,
            np.fmax(a, b),
        )

    operands = (
        times(rng, "m8[m]"),
        times(rng, "m8[s]"),
        rng.integers(-3, 4, 40),
        rng.normal(size=40),
    )
    operands[3][:3] = np.nan, np.inf, 0
    check(combined, *operands)
    for scalars in zip(*operands, strict=True):
        check(combined, *scalars)


def test_casts_follow_the_calendar(check, rng):
    def dates(a):
        coarse = a.astype("M8[Y]"), a.astype("datetime64[M]"), a.astype("M8[W]")
        return coarse, a.astype("<M8[ms]"), a.astype(np.int64), a.view("i8"), a.astype(float)

    for unit in ("Y", "M", "h"):
        check(dates, times(rng, f"M8[{unit}]", 400, 10**7))
    check(dates, np.arange(-800, 160_000).view("M8[D]"))
    check(lambda a: (a.astype("m8[M]"), a.astype("m8[Y]").astype("m8[s]")), times(rng, "m8[D]"))


def test_times_made_in_compiled_code(check):
    def made(n):
        day, exact = np.datetime64("2024-02-29"), np.datetime64("1969-12-31T23:59:58.25")
        scalars = (
            day + np.timedelta64(n, "h"),
            exact,
            np.datetime64(n, "W"),
            np.datetime64("NaT", "s"),
        )
        days = np.arange("2023-12", "2024-01-09", n, dtype="datetime64[D]")
        blank = np.zeros(2, "m8[us]")
        blank[0], blank[1] = np.timedelta64(n, "ms"), "NaT"
        return scalars, days, blank, np.array([day, exact]), np.full(2, day), bool(blank[0])

    for n in (7, -1, 0):
        check(made, n)
    check(lambda: np.datetime64("2023-02-29"))


START = np.datetime64("2020-01-01T06")


def test_arrays_of_times_are_arrays(check, rng):
    def used(a):
        a[a < START] = START
        a[0] += np.timedelta64(1, "D")
        picked = a.T.copy(), a[[1, 0]], np.where(a > START, a, START), np.concatenate((a, a[::-1]))
        kinds = a.dtype.name, np.issubdtype(a.dtype, np.datetime64), isinstance(START, np.generic)
        return picked, list(a[0]), a.dtype, kinds, np.clip(a, START, START + 99), a.any()

    check(used, times(rng, "M8[m]", (3, 4), 10**8))


def test_reductions_carry_nat(check, rng):
    def reduced(a):
        extremes = a.max(1), a.min(0), a.argmax(1), a.argmin(), np.fmin.reduce(a, 1)
        return extremes, a.sum(1), a.sum(), a.mean(1), np.add.accumulate(a, 1)

    check(reduced, times(rng, "m8[s]", (9, 5)))


def test_nat_sorts_last(check, rng):
    def ordered(a):
        b = np.sort(a)
        return b, np.argsort(a, kind="stable"), np.searchsorted(b, a), np.unique(a), np.diff(a)

    check(ordered, times(rng, "M8[s]", 60, 20))


def test_signatures(njit):
    dates, hours = keelback.types.NPDatetime("D"), keelback.types.NPTimedelta("h")
    gap = njit(hours(dates[:], keelback.from_dtype("M8[h]")))(lambda a, t: a[0] - t)
    assert gap(np.array(["2020-01-02"], "M8[D]"), START) == np.timedelta64(18, "h")
    assert keelback.typeof(START) == keelback.types.NPDatetime("h")


def test_meaningless_operations_are_refused(njit):
    date, months, days = START, np.timedelta64(1, "M"), np.timedelta64(1, "D")
    for a, b in [(date, date), (months, days), (date, months), (date, 1.5)]:
        with pytest.raises(TypingError, match=r"not defined for|no fixed length"):
            njit(lambda a, b: a + b)(a, b)
    with pytest.raises(TypingError, match=r"datetime64\[10s\]"):
        njit(lambda a: a)(np.zeros(1, "M8[10s]"))
