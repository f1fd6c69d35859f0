"""Builtin functions of numbers and iterables."""

from .. import intrinsics as op
from ..intrinsics import Value, implements, is_constant, is_number, kind, reject, type_of
from ..numbers import modular, wide
from ..numbers.conversions import index
from ..numbers.kinds import INT, UNSIGNED, fits_int64, is_huge, is_integer, is_machine_float


@implements("builtins.len")
def length(x: Value) -> Value:
    if not hasattr(x, "__len__"):
        reject(f"{x} has no len()")
    if not op.defines(x, "__len__"):
        return x.__len__()
    count = index(x.__len__())
    if count < 0:
        raise ValueError("__len__() should return >= 0")
    return count


@implements("builtins.abs")
def absolute(x: Value) -> Value:
    if not hasattr(x, "__abs__"):
        reject(f"bad operand type for abs(): {x}")
    return x.__abs__()


@implements("builtins.round")
def rounded(number: Value, ndigits: Value = None) -> Value:
    if not hasattr(number, "__round__"):
        reject(f"{number} cannot be rounded", help="use `np.round` for an array")
    if ndigits is None and op.defines(number, "__round__"):
        return number.__round__()
    return number.__round__(ndigits)


@implements("builtins.hash")
def hashed(x: Value) -> Value:
    if not hasattr(x, "__hash__"):
        reject(f"{x} cannot be hashed in compiled code")
    return x.__hash__()


@implements("keelback.jit", "keelback.njit")
def already_compiled(
    function: Value = None,
    *,
    nopython: Value = None,
    cache: Value = None,
    nogil: Value = None,
    fastmath: Value = None,
    parallel: Value = None,
    inline: Value = None,
) -> Value:
    """It takes only the options without which the result is still right."""
    if function is None:
        return lambda decorated: decorated
    if op.class_name(function) != "builtins.function":
        reject("only a function at the top level can have a signature")
    return function


@implements("keelback.literally")
def literally(value: Value) -> Value:
    return op.literally(value)


@implements("builtins.divmod")
def quotient_and_remainder(a: Value, b: Value) -> Value:
    if op.defines(a, "__divmod__"):
        return a.__divmod__(b)
    return b.__rdivmod__(a) if op.defines(b, "__rdivmod__") else (a // b, a % b)


@implements("builtins.pow")
def power(base: Value, exp: Value, mod: Value = None) -> Value:
    if mod is None:
        return base**exp
    if not all(is_number(x) and is_integer(x) for x in (base, exp, mod)):
        reject("pow() with a modulus takes only integers")
    if is_huge(exp) or is_huge(mod):
        reject("pow() takes an exponent and a modulus of at most 64 bits")
    if mod == 0:
        raise ValueError("pow() 3rd argument cannot be 0")
    size = modular.size(mod)
    residue = modular.residue(wide.of(base), size)
    if exp < 0:
        residue = modular.inverse(residue, size)
    result = modular.with_sign(modular.power(residue, modular.size(exp), size), mod)
    return op.convert(result, INT if fits_int64(mod) else UNSIGNED)


@implements("builtins.sum")
def total(iterable: Value, /, start: Value = 0) -> Value:
    if is_number(start) and op.join(type_of(start), op.item_type(iterable)) is None:
        # The sum of no arrays is a number, so the running total cannot start as one.
        so_far = None
        for x in iterable:
            so_far = start + x if so_far is None else so_far + x
        if so_far is None:
            return start
        return so_far
    for x in iterable:
        start = start + x
    return start


@implements("builtins.any")
def any_true(iterable: Value) -> bool:
    for x in iterable:
        if x:
            return True
    return False


@implements("builtins.all")
def all_true(iterable: Value) -> bool:
    for x in iterable:
        if not x:
            return False
    return True


@implements("builtins.min")
def minimum(first: Value, /, *rest: Value, key: Value = None, default: Value = ...) -> Value:
    if len(rest) == 1 and key is None:
        return _better("min", first, rest[0])
    return _best("min", (first, *rest) if rest else first, key, default)


@implements("builtins.max")
def maximum(first: Value, /, *rest: Value, key: Value = None, default: Value = ...) -> Value:
    if len(rest) == 1 and key is None:
        return _better("max", first, rest[0])
    return _best("max", (first, *rest) if rest else first, key, default)


def _best(name: str, items: Value, key: Value, default: Value) -> Value:
    best: Value = None
    for x in items:
        if key is None:
            best = (x,) if best is None else (_better(name, best[0], x),)
        else:
            rank = key(x)
            if best is None or _beats(name, rank, best[1]):
                best = (x, rank)
    if best is not None:
        return best[0]
    if default is ...:
        raise ValueError(f"{name}() iterable argument is empty")
    return default


def _beats(name: str, challenger: Value, holder: Value) -> Value:
    return challenger < holder if name == "min" else challenger > holder


def _better(name: str, a: Value, b: Value) -> Value:
    """`a`, unless `b` beats it. Numbers are chosen without a branch, so that loops vectorize."""
    if is_number(a) and is_number(b) and not (is_constant(a) and is_constant(b)):
        to = op.join(type_of(a), type_of(b))
        if kind(to) in ("i", "u") and (type_of(a) == type_of(b) or kind(to) == "i"):
            if fits_int64(a) == fits_int64(b) and not (is_huge(a) or is_huge(b)):
                x, y = op.convert(a, to), op.convert(b, to)
                return op.minimum(x, y) if name == "min" else op.maximum(x, y)
        elif is_machine_float(to) and _is_float_already(a) and _is_float_already(b):
            return op.select(_beats(name, b, a), op.coerce(b, to), op.coerce(a, to))
    return b if _beats(name, b, a) else a


def _is_float_already(x: Value) -> bool:
    return kind(x) == "f" or (is_constant(x) and bool(-(2**53) <= x <= 2**53))
