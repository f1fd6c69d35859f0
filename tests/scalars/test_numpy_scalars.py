"""Operators, casts and attributes of NumPy's scalars, with the departures applied."""

import itertools
import math

import numpy as np
import pytest
from harness.numbers import outcome, require, samples

from keelback.errors import TypingError

INTEGER_PAIRS = [
    (np.bool_, np.bool_),
    (np.uint8, np.int8),
    (np.int16, int),
    (np.uint32, np.uint16),
    (np.int64, np.int32),
    (np.uint64, np.uint8),
    (np.uint64, np.int64),
    (np.int32, np.uint64),
    (np.uint64, int),
]
INEXACT_PAIRS = [
    (np.float16, np.float16),
    (np.float16, float),
    (np.float32, np.float32),
    (np.int16, np.float32),
    (np.float32, np.int64),
    (np.float32, float),
    (int, np.float32),
    (np.uint64, np.float64),
    (np.uint8, float),
]
COMPLEX_PAIRS = [(np.complex64, np.complex64), (np.float32, complex), (np.complex64, np.float64)]


def pairs(first, second):
    """Python ints are kept within `int64`."""
    for a, b in itertools.product(samples(first), samples(second)):
        if not any(type(x) is int and x >= 2**63 for x in (a, b)):
            yield a, b


def compare(a, b):
    return a == b, a != b, a < b, a <= b, a > b, a >= b


def ring(a, b):
    return a + b, a - b, a * b


def division(a, b):
    return a / b, a // b, a % b


@pytest.mark.parametrize("types", INTEGER_PAIRS)
def test_integers_are_computed_in_64_bits(njit, types):
    def operators(a, b):
        return ring(a, b), (a & b, a | b, a ^ b), compare(a, b), division(a, b) if b > 0 else None

    is_unsigned = np.uint64 in types and not any(issubclass(t, np.signedinteger) for t in types)
    lowest = 0 if is_unsigned else -(2**63)

    def wrapped(values):
        return tuple((n - lowest) % 2**64 + lowest for n in values)

    compiled = njit(operators)
    for a, b in pairs(*types):
        sums, bits, order, parts = operators(int(a), int(b))
        actual = compiled(a, b)
        assert actual[:3] == (wrapped(sums), wrapped(bits), order), (a, b)
        assert actual[3] == (parts and (float(a) / float(b), *wrapped(parts[1:]))), (a, b)


@pytest.mark.parametrize("integer", [np.int64, np.uint64])
def test_64_bit_integers_wrap_as_numpy_does(check, integer):
    def operators(a, b):
        return ring(a, b), a << b, a >> b, a >> 3, a << 64, a**3, ~a, -a, abs(a), a // 4, a % 10

    for a, b in pairs(integer, integer):
        check(operators, a, b)
        check(lambda a, b: a**b, a, b)
        if b:
            check(division, a, b)


def test_a_shift_count_past_64_bits_raises(check):
    check(lambda x: x >> 2**64, np.int64(4))


def test_narrow_integers_do_not_wrap(njit):
    def widen(byte, word):
        return byte + byte, -byte, byte << 8, byte**3, word * word, word << 32, ~byte, byte & 256

    most = 2**32 - 1
    expected = 400, -200, 51200, 8_000_000, most * most, most << 32, 55, 0
    assert njit(widen)(np.uint8(200), np.uint32(most)) == expected


@pytest.mark.parametrize("types", INEXACT_PAIRS)
def test_floats_follow_numpy(njit, types):
    def operators(a, b):
        return ring(a, b), division(a, b), type(a + b) == type(a / b), (a + b).itemsize

    compiled, compiled_compare = njit(error_model="numpy")(operators), njit(compare)
    power = njit(lambda a, b: a**b)
    is_widened = np.float32 in types and (int in types or float in types)
    for a, b in pairs(*types):
        promoted = [np.float64(x) if is_widened else x for x in (a, b)]
        require(compiled(a, b), outcome(operators, *promoted), (a, b))
        require(compiled_compare(a, b), outcome(compare, a, b), (a, b))
        if isinstance(b, float | np.floating):
            require(power(a, b), outcome(pow, *promoted), (a, b), ulps=1)


def test_float32_keeps_its_type_under_a_whole_power(check):
    def powers(x, n):
        return x**2, x**-3, x**40, x**n, type(x**n) is type(x**40) is np.float32

    for x in [1.1, -0.3, 10.0]:
        check(powers, np.float32(x), 5, ulps=1)


@pytest.mark.parametrize("types", COMPLEX_PAIRS)
def test_complex_numbers_follow_numpy(check, types):
    def operators(a, b):
        return ring(a, b), compare(a, b), abs(a + b), a / b if b else a + b, (a * b).itemsize

    for a, b in pairs(*types):
        if np.isfinite(a) and np.isfinite(b) and max(abs(a), abs(b)) < 1e9:
            check(operators, a, b, ulps=2)


def test_numpy_scalars_raise_on_division_by_zero(njit):
    for zero in [np.float32(0), np.int8(0)]:
        assert outcome(njit(division), np.float32(1), zero) is ZeroDivisionError


@pytest.mark.parametrize("source", [np.bool_, np.int8, np.int64, np.uint64, np.float16, np.float64])
def test_casts_wrap_and_round(njit, source):
    def to_integers(x):
        return np.int8(x), np.uint8(x), np.int32(x), np.uint32(x), np.int64(x), np.uint64(x)

    def to_others(x):
        return np.bool_(x), np.float16(x), np.float32(x), np.complex64(x), bool(x), float(x)

    integers, others = njit(to_integers), njit(to_others)
    for x in samples(source):
        require(others(x), outcome(to_others, x), x)
        if x != x:
            assert outcome(integers, x) is ValueError
        elif isinstance(x, np.floating) and not -(2.0**63) <= float(x) < 2.0**63:
            assert outcome(integers, x) is OverflowError
        else:
            assert integers(x) == to_integers(np.uint64(int(x) % 2**64))


def test_every_float16_survives_a_round_trip_and_ties_go_to_even(check):
    def convert(halves, doubles, out):
        for k in range(len(halves)):
            out[k] = float(halves[k])
            halves[k] = np.float16(doubles[k])

    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):
        ties = (halves.astype(float) + np.roll(halves, -1)) / 2
        for doubles in [ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)]:
            check(convert, halves, doubles, np.empty(2**16))


def test_python_classes_convert(check, njit):
    for x in [2.9, -2.9, math.nan, math.inf, True, np.uint8(200), np.float32(1.5), -(2.0**63)]:
        check(
            lambda x: (int(x), float(x), complex(x), complex(x, 2), complex(1j, float(x) + 1j)), x
        )
    check(lambda: (int(), float(), complex(), bool(), float("inf"), float("-inf"), float("nan")))
    assert outcome(njit(lambda x: int(x)), 1e19) is OverflowError


def test_a_join_keeps_the_value_or_raises(njit):
    choose = njit(lambda first, a, b: a if first else b)
    assert choose(True, 2**60, 0.5) == 2**60
    assert choose(True, 5, np.uint64(1)) == 5
    assert outcome(choose, True, 2**60 + 1, 0.5) is OverflowError
    assert outcome(choose, True, -5, np.uint64(1)) is OverflowError


def test_attributes(check):
    def parts(x):
        return x.real, x.imag, x.conjugate(), hash(x)

    def numpy_only(x):
        return x.item(), x.dtype == np.float32, x.ndim, x.shape, x.size, x.astype(np.int16)

    for number_type in [bool, int, float, complex, np.float32, np.complex64, np.uint8]:
        for x in samples(number_type):
            if x == x:
                check(parts, x)
    for x in [np.float32(2.5), np.uint8(7)]:
        check(numpy_only, x)
    for n in samples(int):
        check(lambda n: (n.bit_length(), n.bit_count(), n.numerator, n.denominator), n)
    for x in samples(float):
        check(lambda x: (x.is_integer(), np.float64(x).view(np.int64)), x)


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [
        (lambda x: x & 1, 1.5, "unsupported operand types for &"),
        (lambda z: z // 2, 1j, "unsupported operand types for //"),
        (lambda z: z < 1, 1j, "have no order"),
        (lambda z: float(z), 1j, "z.real"),
        (lambda x: range(x), 1.5, "cannot be interpreted as an integer"),
    ],
)
def test_what_python_refuses_is_a_typing_error(njit, function, argument, message):
    with pytest.raises(TypingError, match=message):
        njit(function)(argument)
