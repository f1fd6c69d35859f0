"""Constant dates in ISO 8601, such as "2024-02-29T12:30"."""

from ..intrinsics import Value, constant_range, reject
from .calendar import days_before_month

PATTERN = "0000-00-00T00:00:00.000000000"
# The unit that a text of at most each length has.
UNITS_BY_LENGTH = (
    (4, "Y"),
    (7, "M"),
    (10, "D"),
    (13, "h"),
    (16, "m"),
    (19, "s"),
    (23, "ms"),
    (26, "us"),
    (29, "ns"),
)


def parsed(text: str) -> tuple[str, Value]:
    """The unit and the ticks."""
    for end, unit in UNITS_BY_LENGTH:
        if len(text) == end or 20 < len(text) < end:
            if all(fits(text[k], PATTERN[k]) for k in constant_range(0, len(text))):
                return unit, ticks_in(text + PATTERN[len(text) : end])
    reject(f"cannot read {text} as a date", "write it as in '2024-02-29T12:30:00'")


def fits(character: str, expected: str) -> bool:
    if expected == "0":
        return 48 <= ord(character) <= 57
    return character == expected or (expected == "T" and character == " ")


def ticks_in(text: str) -> Value:
    years = digits(text[:4]) - 1970
    if len(text) == 4:
        return years
    months = 12 * years + field(text[5:7], 1, 12)
    if len(text) == 7:
        return months
    first = days_before_month(months)
    ticks = first + field(text[8:10], 1, days_before_month(months + 1) - first)
    for start, count in ((11, 24), (14, 60), (17, 60)):
        if len(text) > start:
            ticks = ticks * count + field(text[start : start + 2], 0, count)
    return ticks * 10 ** len(text[20:]) + digits(text[20:])


def field(text: str, first: int, count: int) -> int:
    if not first <= digits(text) < first + count:
        raise ValueError(f"{text} is out of range in a datetime string")
    return digits(text) - first


def digits(text: str) -> int:
    return 0 if len(text) == 0 else 10 * digits(text[:-1]) + ord(text[-1]) - 48
