"""The checks that scalar arithmetic shares. Each message names the way to turn its check off."""

from typing import NoReturn

from .. import intrinsics as op
from ..intrinsics import Number, option, reject


def check_overflow(overflows: Number) -> None:
    if option("check_overflow") and overflows:
        raise OverflowError('a Python int outgrew 64 bits (overflow="wrap" lets it wrap)')


def check_division(is_zero: Number) -> None:
    if option("check_division") and is_zero:
        raise ZeroDivisionError('division by zero (error_model="numpy" gives inf, nan or 0)')


def check_shift(count: Number) -> None:
    if op.less(count, 0):
        raise ValueError("negative shift count")


def check_exponent(exponent: Number) -> None:
    if exponent < 0:
        raise OverflowError("an int to a negative power is a float, so make the base a float")


def unsupported(symbol: str, a: Number, b: Number) -> NoReturn:
    reject(f"unsupported operand types for {symbol}: {a} and {b}")
