"""Ufuncs and operators: values, promotion, broadcasting, outputs and methods."""

import numpy as np
import pytest
from harness.arrays import DTYPES, edge_values, overlapping_pairs, sample, samples, shapes

from keelback.errors import TypingError

GENERAL = {"isnat", "matmul", "matvec", "vecdot", "vecmat"}
UFUNCS = sorted(
    {f.__name__ for f in vars(np).values() if isinstance(f, np.ufunc)} - GENERAL,
)
# NumPy's own answer for zeros of opposite signs depends on the processor.
ZERO_SIGN_VARIES = {"maximum", "minimum", "fmax", "fmin"}
EXACT = {
    *("add subtract multiply divide floor_divide remainder fmod divmod negative positive".split()),
    *("sqrt square reciprocal sign floor ceil trunc rint copysign nextafter spacing".split()),
    *("ldexp frexp modf heaviside conjugate fabs absolute".split()),
}


def call(ufunc, *operands):
    return ufunc(*operands)


def operands_for(rng, ufunc, dtype):
    values = np.concatenate([edge_values(dtype), sample(rng, 12, dtype)])
    is_exact = ufunc.__name__ in EXACT or ufunc.__name__.startswith(("is", "logical", "equal"))
    if values.dtype.kind == "c" and (not is_exact or ufunc.__name__ in ("sqrt", "reciprocal")):
        values = sample(rng, 30, dtype)
    if ufunc is np.reciprocal and values.dtype.kind in "biu":
        values = values[values != 0]
    if ufunc.nin == 1:
        return (values,)
    first, second = (grid.ravel() for grid in np.meshgrid(values, values))
    if ufunc is np.ldexp:
        second = rng.choice([-5000, -130, -3, 0, 2, 127, 1030], len(first))
    if ufunc is np.power and values.dtype.kind == "i":
        second = np.maximum(second, 0)
    return first, second


@pytest.mark.parametrize("name", UFUNCS)
def test_each_ufunc_gives_numpys_values(check, njit, rng, name):
    ufunc = getattr(np, name)
    # Each ufunc meets float64, a complex type and a different few of the rest.
    turn = UFUNCS.index(name)
    for dtype in {"float64", DTYPES[12 + turn % 2], DTYPES[9 + turn % 2], DTYPES[turn % 9]}:
        operands = operands_for(rng, ufunc, dtype)
        try:
            with np.errstate(all="ignore"):
                ufunc(*operands)
        except TypeError:
            with pytest.raises(TypingError, match=name):
                njit(call)(ufunc, *operands)
            continue
        if dtype.startswith("complex"):
            check(call, ufunc, *operands, ulps=32, atol=1e-300)
        else:
            atol = 1e-300 if name in ZERO_SIGN_VARIES else 0
            atol = 1e-6 if name.startswith("logaddexp") else atol
            check(call, ufunc, *operands, ulps=0 if name in EXACT else 4, atol=atol)


def test_scalars_give_numpy_scalars(check):
    def typed(x):
        return np.array(np.sqrt(x)), np.array(np.add(x, 1)), np.array(np.maximum(x, 2.5))

    for x in (4, 2.0, True, np.int8(9), np.float32(2), np.array(3.0)):
        check(typed, x)


def test_operators_apply_their_ufuncs(check, rng):
    def arithmetic(a, b):
        return a + b, a - b, a * b, a / b, a // b, a % b, -a, +a, abs(a), divmod(a, b)

    def comparisons(a, b):
        return a < b, a <= b, a > b, a >= b, a == b, a != b

    def bits(a, b):
        return a & b, a | b, a ^ b, ~a, a << b, a >> b

    for dtype in ("int16", "float64"):
        a, b = (sample(rng, 40, dtype, edges=0.3) for _ in range(2))
        check(arithmetic, a, b)
        check(comparisons, a, b)
    check(bits, sample(rng, 40, "int32"), sample(rng, 40, "int32"))


def test_mixed_dtypes_promote(check, rng):
    for _ in range(12):
        a, b = (sample(rng, 9, rng.choice(DTYPES)) for _ in range(2))
        check(lambda a, b: (a + b, a == b), a, b)


def test_python_scalars_are_weak(check, rng):
    for dtype in ("bool", "uint8", "float16", "float32", "complex64"):
        check(lambda a: (a * 2, 0.5 * a, a + 1j, a * True), sample(rng, 9, dtype))
    check(lambda a, x: a * x, sample(rng, 9, "float32"), np.float64(0.1))


def test_a_python_int_that_does_not_fit_raises(check, rng):
    for n in (255, 256, -1):
        check(lambda a, n: a + n, sample(rng, 5, "uint8"), n)
    check(lambda a: a + 2**70, np.arange(3))


def test_integer_comparisons_are_exact(check):
    signed, unsigned = edge_values("int64"), edge_values("uint64")
    check(lambda a, b: (a < b, a == b), signed[:, None], unsigned)
    for n in (-1, 3, 300):
        check(lambda a, n: (a < n, a != n), edge_values("uint8"), n)


def test_the_numba_dialect_lets_python_scalars_widen(njit):
    def widen(small, single):
        small += 200
        return small * 2, single * 0.5, single * 2

    small = np.array([100], np.uint8)
    doubled, halved, twice = njit(dialect="numba")(widen)(small, np.ones(1, np.float32))
    assert (doubled.dtype, halved.dtype, twice.dtype) == (np.int64, np.float64, np.float32)
    assert (small[0], doubled[0]) == (44, 88)


def test_powers(check, rng):
    def usual(a):
        return a**2, a**3, a**0, a**0.5, a**2.0, 2**a

    check(usual, sample(rng, 30, "float64", edges=0.4), ulps=2)
    check(usual, sample(rng, 30, "uint8"), ulps=2)
    check(lambda a: a**2, np.array([True, False]))
    for dtype in ("int8", "uint8"):
        check(lambda a: a**-1, np.ones(2, dtype))
    for n in (3, -1):
        check(lambda a, n: a**n, sample(rng, 5, "int32"), n)


def test_operands_broadcast_or_raise(check, rng):
    for layout in ("C", "F", "strided"):
        for shape in shapes(rng, 3):
            a = sample(rng, shape, layout=layout)
            for other in (shape[1:], (1, shape[2]), (shape[1], 1), (1, 1), (7, 2), (0, 1)):
                check(lambda a, b: a * b - b, a, sample(rng, other, layout=layout))


def test_results_keep_fortran_order(check, rng):
    check(
        lambda a: ((a + 1).strides, np.add(a, 1, order="C").strides),
        sample(rng, (3, 4), layout="F"),
    )


def test_in_place_operators_update_the_array(check, rng):
    def update(a, b):
        alias = a
        a += b
        a *= 2
        a -= b[0]
        return alias

    for a in samples(rng, 2):
        check(update, a, sample(rng, (max(len(a), 1), a.shape[1]), "float32"))
    frozen = np.ones((2, 2))
    frozen.flags.writeable = False
    check(update, frozen, np.ones((2, 2)))


def test_in_place_operators_refuse_to_narrow_in_kind(njit):
    def halve(a):
        a /= 2

    with pytest.raises(TypingError, match="cannot cast from float64 to int64"):
        njit(halve)(np.arange(3))


def test_overlapping_operands_are_read_before_they_are_written(check, rng):
    def add_transpose(a):
        a += a.T

    def subtract_first_row(a):
        a -= a[0]

    for a, b in overlapping_pairs(rng):
        check(lambda a, b: np.multiply(a, b + 1, out=a), a, b)
    check(add_transpose, sample(rng, (5, 5)))
    check(subtract_first_row, sample(rng, (5, 5)))


def test_out_where_and_dtype(check, rng):
    a, b, mask = sample(rng, 6), sample(rng, 6), sample(rng, 6, "bool")
    for out in (np.zeros((2, 6), np.float32), np.zeros((2, 5), np.float32)):
        check(lambda a, b, out, mask: np.add(a, b, out, where=mask), a, b, out, mask)
    check(lambda a, b, q, r: np.divmod(a, b, out=(q, r)), a, b, a.copy(), b.copy())
    check(lambda out: np.add(1, 2, out=out), np.zeros(3))
    check(lambda a: np.multiply(a, a, dtype=np.int64), edge_values("uint8"))
    check(lambda a, out: np.add(a, 1, out=out, casting="unsafe"), a, np.zeros(6, int))


def test_an_unsupported_keyword_is_named(njit):
    with pytest.raises(TypingError, match="signature"):
        njit(lambda a: np.add(a, a, signature="dd->d"))(np.ones(2))


@pytest.mark.parametrize("name", ["subtract", "bitwise_and", "logical_xor", "fmax", "gcd"])
def test_reduce_and_accumulate(check, rng, name):
    ufunc = getattr(np, name)
    for a in samples(rng, 2, ["int32"], ["C"]):
        for axis in (0, 1, 2):
            check(lambda f, a, k: (f.reduce(a, k), f.accumulate(a, k)), ufunc, a, axis)


def test_reduce_in_order_takes_one_axis_and_an_initial_value(check, rng):
    a = sample(rng, (3, 4), layout="F")
    check(lambda a: np.subtract.reduce(a, 1, keepdims=True, initial=2), a)
    check(lambda a: np.subtract.reduce(a, None), a)
    check(lambda a: (np.add.accumulate(a), np.logaddexp.reduce(a, 1)), a, ulps=8)


def test_outer(check, rng):
    check(lambda a, b: np.subtract.outer(a, b), sample(rng, (2, 3)), sample(rng, 4, "int8"))


def test_at_applies_once_for_each_index(check, rng):
    def update(a, rows, values):
        np.add.at(a, rows, values)
        np.negative.at(a, (rows, 1))
        np.maximum.at(a, (slice(None), rows), 0.25)

    for rows in ([0, 2, 0, -1], [0, 1, 5, 1]):
        check(update, sample(rng, (3, 3)), np.array(rows), sample(rng, (4, 3)))


def test_reduceat(check, rng):
    a = sample(rng, (6, 5), "int8")
    for starts in ([0, 2, 2, 4, 1], [3], [0, 6], [-1]):
        for axis in (0, 1):
            check(lambda a, starts, k: np.add.reduceat(a, starts, k), a, np.array(starts), axis)


def test_errstate_may_only_silence(check, njit):
    def quotient(a):
        with np.errstate(divide="ignore", invalid="ignore"):
            return a / 0

    def strict(a):
        with np.errstate(all="raise"):
            return a / 0

    check(quotient, np.arange(2.0))
    with pytest.raises(TypingError, match="errstate"):
        njit(strict)(np.arange(2.0))
