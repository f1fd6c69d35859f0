"""`print` writes what CPython and NumPy write."""

import math
import sys
import types
from collections import Counter, defaultdict, deque

import numpy as np
import pytest
from harness.numbers import samples


def show(x):
    print(x, (x,), type(x))


@pytest.mark.parametrize(
    "number_type",
    [bool, int, float, complex, np.bool_, np.int8, np.uint64, np.float32, np.complex64],
)
def test_numbers_alone_and_in_tuples(check, number_type):
    for x in samples(number_type):
        check(show, x)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_have_the_shortest_digits(check, rng, dtype):
    def show_all(values):
        for x in values:
            print(x, float(x))

    limits = np.finfo(dtype)
    with np.errstate(over="ignore"):
        twos = np.ldexp(1.0, np.arange(limits.minexp - limits.nmant, limits.maxexp)).astype(dtype)
        tens = (10.0 ** np.arange(-8, 24)).astype(dtype)
    noise = np.frombuffer(rng.bytes(8000), dtype)
    check(show_all, np.concatenate([twos, tens, np.nextafter(tens, 0), noise]))


def test_complex_numbers_show_signed_zeros(check):
    for real in [0.0, -0.0, 1e16, math.nan]:
        for imag in [0.0, -0.0, -1e-5, math.inf, math.nan]:
            check(show, complex(real, imag))


def test_constants_separators_and_endings(check):
    def greet(n):
        print()
        print("a", n, None, True, 10**30, sep=", ", end="!\n", flush=True)
        print((), ("it's", 'a "b"\n', "é\x00\u200b", (n, None)), sep=None, end=None)
        print(slice(n), np.dtype(np.int16), (np.dtype(float),), float, type((1,)))

    check(greet, 3)


def test_each_call_is_one_write(njit, monkeypatch):
    writes = []
    monkeypatch.setattr(sys, "stdout", types.SimpleNamespace(write=writes.append))
    njit(lambda s, n: print(s, n, (s,), sep=s[0], end=s))("é\ud800", 1)
    assert writes == ["é\ud800é1é('é\\ud800',)é\ud800"]


def test_starred_arguments_and_optional_values(check):
    def show_all(a, sep):
        x, y = None if len(a) > 0 else 1, None if len(a) > 1 else 2
        between = sep if x else None
        print(*a, "and", *(x, y), *[k + 1 for k in a], *"ab", sep=between)
        print(*a)
        print(x, y, x, y, x, y, x, y, x, y, x, y, x, y, x, y, x, y, x, y, end=sep if y else None)

    for count in range(3):
        check(show_all, np.arange(count), "é")


def test_a_starred_array_before_a_conditional_separator(njit, capsys):
    def show_all(a, sep):
        x = None if len(a) > 0 else 1
        print(*a, "and", *[k + 1 for k in a], sep=sep if x else None)

    compiled = njit(show_all)
    for count in range(3):
        show_all(np.arange(count), "é")
        expected = capsys.readouterr().out
        compiled(np.arange(count), "é")
        assert capsys.readouterr().out == expected


def test_containers(check):
    def show_all(n, x, s):
        print([n, n], [x], [[s], []], {s: (n, None), "b": (1, n)}, {n}, set(), frozenset([s]))
        mapping = {n: b"\xff'"}
        print(mapping.keys(), mapping.values(), mapping.items(), range(n), range(0, 9, n))
        print(deque([x]), deque([n], 2), Counter(s), defaultdict(list, {n: [x]}), (n,) * 20)
        return ascii([s]), str([np.arange(n)]), repr(None), str(type(s)), str(KeyError)

    check(show_all, 3, np.float32(0.1), "é😀é")


class Custom(Exception):
    pass


class Reworded(Exception):
    def __init__(self, n):
        super().__init__(f"got {n}")


def test_exceptions(check):
    def describe(n, s):
        try:
            if n == 0:
                raise ValueError(f"bad {s!r}: {n / 3:.2f}")
            if n == 1:
                raise Custom(n, s)
            if n == 2:
                raise RuntimeError
            return str({"a": 1}[s] if n == 3 else int(s))
        except Exception as error:
            return f"{error}|{error!r}|{error.args}"

    for n in range(5):
        check(describe, n, "é")


def test_an_exception_may_reword_its_arguments(check):
    check(lambda n: (str(Reworded(n)), repr(Reworded(n))), 1)


def texts_of(a):
    return str(a), repr(a)


SHAPES = {
    0: [()],
    1: [(0,), (1,), (5,), (40,), (1001,)],
    2: [(0, 3), (2, 3), (3, 25), (7, 200), (300, 4)],
    4: [(2, 1, 2, 11), (7, 2, 9, 9)],
}


def noise(rng, dtype, shape):
    if np.dtype(dtype).kind == "c":
        parts = [noise(rng, np.finfo(dtype).dtype, shape) for _ in range(2)]
        return np.stack(parts, axis=-1).view(dtype).reshape(shape)
    values = rng.normal(size=shape) * 10.0 ** rng.choice([0, 0, 1, 2, 3, 6, 8, -3, -5, 120])
    style = rng.integers(5)
    if style < 2:
        values = np.round(values, 2 * style)
    elif style == 2:
        values = rng.choice([0.0, -0.0, 1.0, 1e-4, 0.1, 1e3, 0.099999999999], shape)
    if np.dtype(dtype).kind == "f" and rng.random() < 0.3:
        values = np.where(rng.random(shape) < 0.4, rng.choice([np.nan, np.inf, -np.inf]), values)
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(dtype)


@pytest.mark.parametrize(
    ("dtype", "ranks"),
    [
        (np.float64, [0, 1, 2, 4]), (np.float32, [1]), (np.float16, [1]), (np.complex128, [2]),
        (np.complex64, [0, 1]), (np.int64, [2]), (np.uint8, [1]), (np.bool_, [0, 2]),
    ],
)  # fmt: skip
def test_arrays(njit, rng, dtype, ranks):
    compiled = njit(texts_of)
    for shape in (shape for rank in ranks for shape in SHAPES[rank]):
        for _ in range(30):
            a = noise(rng, dtype, shape)
            assert compiled(a) == texts_of(a)


def test_views_and_expressions(check):
    check(lambda a: print(a.T, a[::-2] * 2, f"{a[0]}"), np.arange(12).reshape(3, 4))
