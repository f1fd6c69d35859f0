"""Expressions on Python ints whose answer fits in 64 bits although a step on the way does not.

The operands below a `%`, `&`, `//` or `>>` are gathered in a tree. Under a mask, the tree wraps.
Otherwise it is computed as usual, and where that would overflow it is computed again, out of line,
in residues or in 128 bits.
"""

from .. import intrinsics as op
from ..intrinsics import (
    Number,
    Value,
    implements,
    is_constant,
    is_number,
    outlined,
    record,
    unlikely,
    variable,
)
from . import integers, machine, modular, wide
from .errors import check_division, check_exponent, check_shift
from .kinds import INT, INT64, UNSIGNED, fits_int64, is_huge, is_natural
from .machine import cast

# Each step has its own way out to the slow path, so the code grows with the square of this.
_MOST_STEPS = 32


@record("keelback.Deferred")
class Deferred:
    name: str
    left: Value
    right: Value
    steps: int


@implements("hooks.defer")
def defer(name: str, a: Value, b: Value) -> Value:
    steps = _steps(a) + _steps(b) + 1
    if steps > _MOST_STEPS:
        return _apply(name, evaluate(a), evaluate(b))
    if name == "pow" and is_constant(b) and 2 <= b <= 4:
        return defer("mul", a, a if b == 2 else defer("pow", a, b - 1))
    if name == "lshift" and is_constant(b) and 0 <= b < 63:
        return defer("mul", a, 1 << b)
    return Deferred(name, a, b, steps)


@implements("hooks.evaluate")
def evaluate(a: Value) -> Value:
    return _apply(a.name, evaluate(a.left), evaluate(a.right)) if _steps(a) else a


@implements("hooks.finish")
def finish(name: str, a: Value, b: Value) -> Value:
    if name == "and" and not _steps(a) and _steps(b):
        return finish(name, b, a)
    b = evaluate(b)
    if not _steps(a):
        return _apply(name, evaluate(a), b)
    if name == "mod" and is_constant(b) and 0 < b <= 2**64 and b & (b - 1) == 0:
        return _masked(a, b - 1)
    if name == "and" and (is_natural(b) or not is_constant(b)):
        return _masked(a, b)
    if not (_is_plain(a) and fits_int64(b)):
        return _slowly(name, a, b)
    stack: tuple[Number, ...] = ()
    for step in _postfix(a):
        if is_number(step):
            stack = (*stack, variable(step))
        else:
            x, y = stack[-2:]
            if step not in ("or", "xor") and unlikely(_overflows(step, x, y)):
                return _slowly(name, a, b)
            stack = (*stack[:-2], _exact(step, x, y))
    return _apply(name, stack[0], b)


def _steps(a: Value) -> int:
    return 0 if is_number(a) else a.steps


def _is_plain(a: Value) -> bool:
    """Whether `int64` holds every leaf, and each step is one machine operation."""
    if is_number(a):
        return fits_int64(a)
    return a.name != "pow" and _is_plain(a.left) and _is_plain(a.right)


def _is_signed(a: Value) -> bool:
    return fits_int64(a) if is_number(a) else _is_signed(a.left) and _is_signed(a.right)


def _postfix(a: Value) -> tuple[Value, ...]:
    return (a,) if is_number(a) else (*_postfix(a.left), *_postfix(a.right), a.name)


def _apply(name: str, a: Value, b: Value) -> Value:
    if name == "add":
        return a + b
    if name == "sub":
        return a - b
    if name == "mul":
        return a * b
    if name == "floordiv":
        return a // b
    if name == "mod":
        return a % b
    if name == "pow":
        return a**b
    if name == "lshift":
        return a << b
    if name == "rshift":
        return a >> b
    if name == "and":
        return a & b
    return a | b if name == "or" else a ^ b


def _overflows(name: str, a: Number, b: Number) -> Number:
    if name == "add":
        return op.add_overflows(a, b)
    if name == "sub":
        return op.sub_overflows(a, b)
    return op.mul_overflows(a, b) if name == "mul" else integers.shift_overflows(a, b)


def _exact(name: str, a: Number, b: Number) -> Number:
    if name == "add":
        return op.add_exact(a, b)
    if name == "sub":
        return op.sub_exact(a, b)
    if name == "mul":
        return op.mul_exact(a, b)
    return op.shift_left(a, b) if name == "lshift" else _apply(name, a, b)


def _masked(a: Value, mask: Number) -> Number:
    if not is_natural(mask) and unlikely(mask < 0):
        return _slowly("and", a, mask)
    to = INT if fits_int64(mask) else UNSIGNED
    return op.bit_and(op.convert(_wrapped(a), to), op.convert(mask, to))


def _wrapped(a: Value) -> Number:
    """The low 64 bits."""
    if is_number(a):
        return cast(a, INT64)
    x = _wrapped(a.left)
    if a.name == "lshift":
        check_shift(wide.of(a.right)[0])
    if a.name == "pow":
        return machine.power(x, _exponent(a.right))
    return _apply(a.name, x, _wrapped(a.right))


def _exponent(n: Number) -> Number:
    check_exponent(n)
    return op.convert(n, UNSIGNED)


@outlined
def _slowly(name: str, a: Value, b: Number) -> Number:
    to = wide.result_type(name, op.convert(0, INT if _is_signed(a) else UNSIGNED), b)
    if name == "and" and fits_int64(b) and not is_constant(b):
        to = INT
    if name != "mod" or is_huge(b):
        return wide.narrow(wide.apply(name, _widened(a), wide.of(b)), to)
    if b == 0:
        check_division(True)
        return op.convert(0, to)
    return op.convert(modular.with_sign(_residue(a, modular.size(b)), b), to)


def _widened(a: Value) -> wide.Wide:
    return wide.of(a) if is_number(a) else wide.apply(a.name, _widened(a.left), _widened(a.right))


def _residue(a: Value, modulus: Number) -> Number:
    if is_number(a) or a.name in ("or", "xor"):
        return modular.residue(_widened(a), modulus)
    x = _residue(a.left, modulus)
    if a.name == "pow":
        return modular.power(x, _exponent(a.right), modulus)
    if a.name == "lshift":
        check_shift(wide.of(a.right)[0])
        return modular.multiply(x, modular.power(2, _exponent(a.right), modulus), modulus)
    y = _residue(a.right, modulus)
    if a.name == "mul":
        return modular.multiply(x, y, modulus)
    return modular.subtract(x, y if a.name == "sub" else op.sub(modulus, y), modulus)
