import enum

import numpy as np
import pytest

import keelback
from keelback.errors import TypingError


class Color(enum.Enum):
    RED = 1
    GREEN = 2
    BLUE = 4
    CRIMSON = 1

    def is_warm(self):
        return self is Color.RED

    @property
    def doubled(self):
        return 2 * self.value


class Level(enum.IntEnum):
    OFF = 0
    LOW = 1
    HIGH = 2


class Mode(enum.StrEnum):
    FAST = enum.auto()
    EXACT = enum.auto()


class Mixed(enum.Enum):
    COUNT = 1
    NAME = "one"

    @classmethod
    def _missing_(cls, value):
        return cls.NAME if value < 0 else None


def test_members_are_compared_and_shown(check):
    def use(color):
        print(color, repr(color), f"{color:>12}", [color, Color.CRIMSON])
        tests = color is Color.RED, color != Color.BLUE, color == 1, color in (Color.GREEN,)
        own = color.is_warm(), color.doubled, isinstance(color, Color), isinstance(color, int)
        return color, color.value, color.name, tests, own, bool(color), color is Level.LOW

    for color in Color:
        check(use, color)


def test_members_are_looked_up(check):
    def find(value, name):
        return Color(value), Color[name], Mixed(value - 3).value, len(Color), list(Color)

    for value, name in [(4, "GREEN"), (1, "CRIMSON"), (3, "RED"), (2, "PINK")]:
        check(find, value, name)


def test_a_member_is_a_variable_and_a_key(check):
    def run(steps):
        state, seen = Color.RED, dict.fromkeys(Color, 0)
        for _ in range(steps):
            match state:
                case Color.RED:
                    state = Color.GREEN
                case Color.GREEN:
                    state = Color.BLUE
                case _:
                    state = Color.RED
            seen[state] += 1
        return state, seen, {state, Color.RED}

    check(run, 7)


def test_an_int_enum_is_an_int(check):
    def use(level, a):
        print(level, repr(level), f"{level:03d}", "%d" % level, a[level:], level in Level)  # noqa: UP031
        a[level] = Level.HIGH
        numbers = level + 1, 2.5 * level, -level, level > Level.LOW, int(level), float(level)
        others = a[a == level], np.zeros(level), list(range(level)), (5, 6, 7)[level], not level
        return numbers, others, {1: "one"}.get(level), max(level, Level.LOW), hash(level)

    for level in Level:
        check(use, level, np.arange(3))


def test_a_str_enum_is_a_str(check):
    def use(mode):
        return str(mode), mode == "fast", mode + "er", mode.upper(), len(mode), Mode("exact")

    check(use, Mode.FAST)


def test_flags_are_refused():
    bits = enum.Flag("Bits", "A B")
    with pytest.raises(TypingError, match="the flags `Bits` are not supported"):
        keelback.njit(lambda it: it.value)(bits.A)
