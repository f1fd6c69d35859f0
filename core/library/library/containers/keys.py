"""How containers hash and compare what they hold."""

import numpy as np

from .. import intrinsics as op
from ..intrinsics import Number, Value, is_number, kind, reject
from ..numbers.kinds import FLOAT, INT, UNSIGNED, is_huge
from ..numbers.machine import cast

# 2**64 over the golden ratio, as an int64. Its multiples spread runs of keys evenly.
_SPREAD = 0x9E3779B97F4A7C15 - 2**64
_STIR = 0x2545F4914F6CDD1D


def is_same(held: Value, sought: Value) -> bool:
    """Python's test for membership. A number has no identity here, so NaN is never found."""
    if isinstance(held, np.ndarray) and isinstance(sought, np.ndarray) and held is sought:
        return True
    if op.defines(held, "__eq__") and not isinstance(held, tuple) and held is sought:
        return True
    return bool(held == sought)


def code_of(key: Value) -> Value:
    """An odd int, the same for equal keys, with all of the key in its top bits."""
    return op.bit_or(op.mul(digest(key), _SPREAD), 1)


def unshared_code(place: int) -> Value:
    """For a key that equals nothing, such as NaN, so that many of them do not collide."""
    return code_of(op.mul(place, _STIR))


def digest(key: Value) -> Value:
    """An int that is the same for equal keys, and is cheaper than Python's hash."""
    if key is None:
        return op.variable(_STIR)
    if isinstance(key, tuple):
        state = op.variable(0)
        for item in key:
            state = op.add(op.mul(state, _STIR), digest(item))
        return state
    if is_number(key):
        return _folded(_bits(key))
    if hasattr(key, "__digest__"):
        return key.__digest__()
    if not hasattr(key, "__hash__"):
        reject(f"{key} is unhashable", help="use a number, a string or a tuple as the key")
    return _folded(cast(hash(key), INT))


def _bits(x: Number) -> Value:
    if kind(x) == "c":
        return op.add(_bits(x.real), op.mul(_folded(_bits(x.imag)), _STIR))
    if kind(x) != "f" and not is_huge(x):
        return cast(x, INT)
    real = cast(x, FLOAT)
    whole = op.select(real < 0.0, op.convert(real, INT), cast(op.convert(real, UNSIGNED), INT))
    is_whole = op.bit_and(
        op.equal(op.trunc(real), real), op.less(op.absolute(real), 1.8446744073709552e19)
    )
    return op.select(is_whole, whole, op.convert(op.reinterpret(real, INT), INT))


def _folded(bits: int) -> Value:
    """Multiplication only carries bits upwards, so this brings the top ones down."""
    return op.bit_xor(bits, cast(op.shift_right(cast(bits, UNSIGNED), 32), INT))
