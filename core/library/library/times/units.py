"""The types of times, their promotion, and conversions between them."""

from .. import intrinsics as op
from ..intrinsics import Type, Value, implements, is_number, kind, reject, select
from ..numbers.kinds import is_integer
from ..numbers.machine import cast
from .calendar import days_before_month, month_of_day
from .parsing import parsed

NAT = -(2**63)
SECOND = 10**18
# Lengths in attoseconds. A year and a month are their averages over 400 years.
UNITS = (
    ("ns", 10**9),
    ("D", 86400 * SECOND),
    ("s", SECOND),
    ("us", 10**12),
    ("ms", 10**15),
    ("m", 60 * SECOND),
    ("h", 3600 * SECOND),
    ("W", 604800 * SECOND),
    ("M", 2629746 * SECOND),
    ("Y", 31556952 * SECOND),
    ("ps", 10**6),
    ("fs", 10**3),
    ("as", 1),
)


def is_time(of: Type) -> bool:
    return kind(of) in ("M", "m")


def make_time(code: str, unit: str, ticks: Value) -> Value:
    """A datetime if `code` is "M", or else a timedelta."""
    name = "numpy.datetime64" if code == "M" else "numpy.timedelta64"
    return op.builtin_record(name, unit, op.convert(op.variable(ticks), int))


def time_type(code: str, unit: str) -> Type:
    if unit not in ("", "generic"):
        length_of(unit)
    return op.type_of(make_time(code, "" if unit == "generic" else unit, 0))


def with_ticks(like: Type, ticks: Value) -> Value:
    return make_time(kind(like), unit_of(like), ticks)


def unit_of(of: Type) -> Value:
    """Integers, like `NaT`, count whatever unit they meet."""
    return op.placeholder(op.element_type(of))._unit if is_time(of) else ""


def is_nat(x: Value) -> bool:
    return op.equal(x._ticks, NAT)


def length_of(unit: str) -> int:
    for name, length in UNITS:
        if op.literally(unit) == name:
            return length
    reject(f"the time unit {unit} is not supported", "use a plain unit such as 's' or 'D'")


def is_calendrical(unit: str) -> bool:
    return unit in ("Y", "M")


def named_time_type(name: str) -> Type:
    """The type that a string such as "M8[s]" names, or `None`."""
    for code, stem in (("M", "datetime64"), ("m", "timedelta64"), ("M", "M8"), ("m", "m8")):
        for spelling in (stem, "<" + stem):
            if name == spelling:
                return time_type(code, "")
            if name[: len(spelling) + 1] == spelling + "[" and name[-1:] == "]":
                return time_type(code, name[len(spelling) + 1 : -1])
    return None


def common_unit(first: Type, second: Type) -> Value:
    """The finer of two units."""
    ours, theirs = unit_of(first), unit_of(second)
    if ours == "" or theirs == "":
        return ours + theirs
    coarse, fine = (first, theirs) if length_of(ours) > length_of(theirs) else (second, ours)
    if kind(coarse) == "m" and is_calendrical(unit_of(coarse)) and not is_calendrical(fine):
        reject(f"{op.element_type(coarse)} has no fixed length, so it cannot meet the unit {fine}")
    return fine


@implements("hooks.promote")
def promote_others(first: Type, second: Type) -> Type:
    ours, theirs = op.element_type(first), op.element_type(second)
    if ours == theirs and kind(ours) != "O":
        return ours
    for time, other in ((ours, theirs), (theirs, ours)):
        if is_time(time) and (
            kind(other) == kind(time) or (kind(time) == "m" and is_integer(other))
        ):
            return time_type(kind(time), common_unit(time, other))
    reject(f"{ours} and {theirs} have no common dtype")


def can_cast_time(source: Type, target: Type, casting: str) -> Value:
    """Under "safe" or "same_kind"."""
    if kind(source) != kind(target):
        return kind(target) == "m" and is_integer(source)
    ours, theirs = unit_of(source), unit_of(target)
    if ours == "" or theirs == "":
        return ours == ""
    if kind(source) == "m" and is_calendrical(ours) != is_calendrical(theirs):
        return False
    return casting == "same_kind" or length_of(ours) >= length_of(theirs)


def cast_time(x: Value, to: Type) -> Value:
    """`astype`, from or to a time."""
    if isinstance(x, str):
        return cast_time(from_text(kind(to), x), to)
    if is_number(x):
        return with_ticks(to, select(x != x, NAT, cast(x, int)))
    if not is_time(x) or kind(to) in ("V", "O"):
        reject(f"cannot convert {x} to {to}")
    if not is_time(to):
        return cast(x._ticks, to)
    if kind(x) != kind(to) or x._unit == unit_of(to) or x._unit == "":
        return with_ticks(to, x._ticks)
    if unit_of(to) == "":
        reject(f"cannot convert {x} to a time with no unit", "name one, as in 'datetime64[s]'")
    return with_ticks(to, select(is_nat(x), NAT, recounted(x, unit_of(to))))


def from_text(code: str, text: str) -> Value:
    if op.literally(text) in ("NaT", "nat", "NAT", ""):
        return make_time(code, "", NAT)
    if code == "m":
        reject(f"cannot convert the text {text} to a timedelta", "give a number and a unit")
    return make_time(code, *parsed(text))


def recounted(x: Value, unit: str) -> Value:
    """The ticks in another unit, rounded down. Dates follow the calendar."""
    if kind(x) == "m" or is_calendrical(x._unit) == is_calendrical(unit):
        return scaled(x._ticks, x._unit, unit)
    if is_calendrical(unit):
        return scaled(month_of_day(scaled(x._ticks, x._unit, "D")), "M", unit)
    return scaled(days_before_month(scaled(x._ticks, x._unit, "M")), "D", unit)


def scaled(ticks: int, old: str, new: str) -> Value:
    shared = common_divisor(length_of(old), length_of(new))
    up, down = length_of(old) // shared, length_of(new) // shared
    if up >= 2**63 or down >= 2**63:
        raise OverflowError(f"cannot convert between the time units {old} and {new}")
    return op.mul(ticks, up) // down


def common_divisor(a: int, b: int) -> int:
    return a if b == 0 else common_divisor(b, a % b)
