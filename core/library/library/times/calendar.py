"""The proleptic Gregorian calendar. Days and months are counted from the start of 1970.

The sums use years that start in March, which puts each leap day last.
"""

from ..intrinsics import Value, add, mul, sub, variable

DAYS_IN_400_YEARS = 146097
# From 1 March of the year 0 to 1970.
DAYS_BEFORE_EPOCH = 719468
MONTHS_BEFORE_EPOCH = 23638


def days_before_month(month: int) -> Value:
    year, within = divmod(add(variable(month), MONTHS_BEFORE_EPOCH), 12)
    leap_days = year // 4 - year // 100 + year // 400
    return add(mul(year, 365), leap_days + (153 * within + 2) // 5 - DAYS_BEFORE_EPOCH)


def month_of_day(day: int) -> Value:
    era, rest = divmod(add(day, DAYS_BEFORE_EPOCH), DAYS_IN_400_YEARS)
    year = (rest - rest // 1460 + rest // 36524 - rest // 146096) // 365
    day_of_year = rest - (365 * year + year // 4 - year // 100)
    return sub((400 * era + year) * 12 + (5 * day_of_year + 2) // 153, MONTHS_BEFORE_EPOCH)
