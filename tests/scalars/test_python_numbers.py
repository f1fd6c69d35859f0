"""Operators on Python's own bools, ints, floats and complex numbers."""

import itertools
import math

import pytest
from harness.numbers import (
    COMPLEXES,
    FLOATS,
    INTS,
    UNSIGNED,
    outcome,
    require,
    require_exact_or_overflow,
)

INT_OPERATORS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "truediv": lambda a, b: a / b,
    "floordiv": lambda a, b: a // b,
    "mod": lambda a, b: a % b,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "rshift": lambda a, b: a >> b,
}


def compare(a, b):
    return a == b, a != b, a < b, a <= b, a > b, a >= b


@pytest.mark.parametrize("name", INT_OPERATORS)
def test_ints_give_the_answer_or_overflow(njit, name):
    compiled = njit(INT_OPERATORS[name])
    for a, b in itertools.product(INTS, INTS):
        require_exact_or_overflow(compiled, a, b)
    for a, b in itertools.product(INTS + UNSIGNED, UNSIGNED):
        for args in (a, b), (b, a):
            expected = outcome(compiled.py_func, *args)
            may_overflow = type(expected) is int and not 0 <= expected < 2**63
            assert outcome(compiled, *args) in (expected, may_overflow and OverflowError), args


def test_shifts_and_powers_of_ints(njit):
    shift, power = njit(lambda a, n: a << n), njit(lambda a, n: a**n)
    for a, n in itertools.product(INTS + UNSIGNED, [0, 1, 2, 3, 39, 62, 63, 64, 200]):
        require_exact_or_overflow(shift, a, n)
        require_exact_or_overflow(power, a, n)
    assert outcome(shift, 1, -1) is ValueError
    assert outcome(power, 0, -1) is ZeroDivisionError
    with pytest.raises(OverflowError, match="make the base a float"):
        power(2, -1)


def test_unary_operators(njit, check):
    def unary(x):
        return -x, +x, abs(x), not x

    for x in [True, False, *INTS[:-1], *FLOATS, *COMPLEXES]:
        check(unary, x)
    for x in [True, *INTS]:
        check(lambda x: ~x, x)
    assert outcome(njit(lambda x: -x), -(2**63)) is OverflowError
    assert outcome(njit(lambda x: abs(x)), -(2**63)) is OverflowError


def test_bools_are_ints_except_to_bitwise_operators(check):
    def combine(a, b):
        return a + b, a - b, a * b, a & b, a | b, a ^ b, a << b, a**b, a & 3, a / 2, 5 // True

    for a, b in itertools.product([False, True], repeat=2):
        check(combine, a, b)


def test_constant_divisors_and_counts(check):
    def divide(n):
        quotients = n // 1, n // 8, n // 10, n // -4, n // 2**62, n / 4, n / 10, n // 2**64
        return quotients, n % 1, n % 8, n % 10, n % -4, n % 2**64, n >> 3, n >> 70, n / 10**20

    for n in INTS:
        check(divide, n)


def test_constants_may_exceed_64_bits(check):
    def use(n, x):
        return n < 10**30, -(10**30) >= n, x * 10**25, x < 10**25, x == 2**100, 10**20 // (n | 64)

    for n, x in [(5, 1e25), (2**40, 2.0**100), (-(2**20), 9.999999999999999e24), (0, math.nan)]:
        check(use, n, x)


def test_ints_and_floats_compare_exactly(check):
    near = [2.0**53 + 2, 2.0**64, -(2.0**63), float(3**39)]
    for a, b in itertools.product(INTS + UNSIGNED, FLOATS + near):
        check(compare, a, b)
        check(compare, b, a)
    for a, b in itertools.product(INTS + UNSIGNED, repeat=2):
        check(compare, a, b)
    for a, b in itertools.product([2**53, 2**53 + 1, 1], [2**53 + 0j, 1 + 1j]):
        check(lambda a, b: (a == b, b != a), a, b)


def test_float_arithmetic(check, rng):
    def arithmetic(a, b):
        return a + b, a - b, a * b, a / b, a // b, a % b, divmod(a, b)

    scattered = (rng.normal(size=(300, 2)) * 10.0 ** rng.integers(-9, 9, (300, 2))).tolist()
    for a, b in [*itertools.product(FLOATS, FLOATS), *scattered]:
        check(arithmetic, a, b)
    for a, b in itertools.product(INTS, FLOATS):
        check(arithmetic, a, b)


def test_division_of_long_ints_rounds_once(check, rng):
    for a, b in (rng.integers(-(2**63), 2**63, (300, 2)) >> rng.integers(0, 30, (300, 2))).tolist():
        check(INT_OPERATORS["truediv"], a, b)


def test_constant_exponents(check, rng):
    def powers(x):
        return x**0, x**1, x**2, x**3, x**4, x**7, x**12, x**-1, x**-2, x**-6, x**70

    for x in [2.0, -1.0, math.inf, math.nan, *rng.uniform(-9, 9, 200).tolist()]:
        check(powers, x, ulps=2)
    for n in [2, -3, 10, 0]:
        check(lambda n: (n**0, n**2, n**5, n**-1, n**-3), n, ulps=1)


def test_whole_exponents_at_run_time(check, rng):
    for x in [2.0, -1.0, -0.5, -math.inf, math.nan, *rng.uniform(-9, 9, 20).tolist()]:
        for n in [0, 1, 2, -1, -3, 17, 64, -64, 65, 301, True]:
            check(lambda x, n: x**n, x, n, ulps=1)


def test_float_powers_give_nan_and_infinity(njit):
    power = njit(lambda x, y: x**y)
    assert math.isnan(power(-8.0, 0.5))
    assert power(1e300, 2.0) == power(0.0, -1.0) == math.inf
    assert power(-1.0, 2**53 + 1) == -1.0


def test_complex_arithmetic(check):
    def arithmetic(a, b):
        return a + b, a - b, a * b, a == b, a / b

    def powers(a, b):
        return a**2, a**3, a**-2, a**b

    for a, b in itertools.product(COMPLEXES, [*COMPLEXES, 2, -0.5]):
        check(arithmetic, a, b)
        check(arithmetic, b, a)
    for a, b in itertools.product(COMPLEXES, [*COMPLEXES[:-1], 2, -0.5]):
        check(powers, a, b, rtol=1e-14)
    for z in [3e300 + 4e300j, 3e-320 + 4e-320j, complex(math.nan, -math.inf)]:
        check(lambda z: abs(z), z, ulps=1)


WIDE_STEPS = {
    "product_modulo": lambda a, b, c: (a * b) % c,
    "polynomial_modulo": lambda a, b, c: (a * a * b - b * 31 + a**3) % c,
    "xor_modulo": lambda a, b, c: ((a << 13) ^ b) % c,
    "hash": lambda a, b, c: (a * 31 + b) & 0xFFFFFFFF,
    "xorshift": lambda a, b, c: (a ^ (a << 13) | b) & 0xFFFFFFFFFFFFFFFF,
    "congruential": lambda a, b, c: (a * 6364136223846793005 + b) % 2**64,
    "any_mask": lambda a, b, c: c & (a * b),
    "midpoint": lambda a, b, c: (a + b) // 2,
    "scaled": lambda a, b, c: (a * b) // c,
    "fixed_point": lambda a, b, c: (a * b) >> 62,
}


@pytest.mark.parametrize("name", WIDE_STEPS)
def test_a_step_on_the_way_may_exceed_64_bits(njit, name):
    compiled = njit(WIDE_STEPS[name])
    for args in itertools.product(INTS, INTS, [0, 1, -7, 10**9 + 7, 2**63 - 25, -(2**63)]):
        require_exact_or_overflow(compiled, *args)


def test_powers_and_shifts_under_a_modulus_are_exact(check):
    def reduce(a, n, m):
        return a**n % m, (a << n) % m, (a**n + 1) & 0xFFFF, ((1 << n) - 1) & m

    for args in itertools.product([0, -3, 3**39], [0, 5, 64, 300], [1, 97, 2**61 - 1]):
        check(reduce, *args)


def test_a_64_bit_hash_runs_on_python_ints(check):
    def mix(seed, rounds):
        state = 0xCBF29CE484222325
        for k in range(rounds):
            state = ((state ^ (seed + k)) * 0x100000001B3) & 0xFFFFFFFFFFFFFFFF
            state ^= state >> 33
        signed = state - 2**64 if state >= 2**63 else 0
        return state, state % 1000 - 500, (state & 0xFF) - 128, signed, ~state & (2**64 - 1)

    for rounds in range(8):
        check(mix, 12345, rounds)


def test_errors_name_their_opt_outs(njit):
    multiply, divide = INT_OPERATORS["mul"], INT_OPERATORS["truediv"]
    with pytest.raises(OverflowError, match='overflow="wrap"'):
        njit(multiply)(2**62, 4)
    assert njit(overflow="wrap")(multiply)(2**62 + 1, 4) == 4
    with pytest.raises(ZeroDivisionError, match='error_model="numpy"'):
        njit(divide)(1.0, 0.0)
    unchecked = njit(error_model="numpy")(lambda a, b: (a / b, a // b, a % b))
    require(unchecked(-1.0, 0.0), (-math.inf, -math.inf, math.nan), "floats")
    require(unchecked(2**60, 0), (math.inf, 0, 0), "ints")


def test_fastmath_stays_close(check):
    def series(n, x):
        total = 0.0
        for k in range(n):
            total += k * x / (x + 1.0) - x**6
        return total

    check(series, 100, 0.3, fastmath=True, rtol=1e-13)
