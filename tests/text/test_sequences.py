"""`str` and `bytes` as values: passing, joining, indexing, comparing and concatenating."""

import gc

import numpy as np
import pytest
from harness.texts import as_bytes, pairs, texts

import keelback
from keelback import TypingError, typed, types

KINDS = pytest.mark.parametrize("kind", [str, as_bytes], ids=["str", "bytes"])
GREETING = "grüß 😀 " * 20
UNPAIRED = "a\ud800"


@KINDS
def test_indices_and_slices(check, rng, kind):
    def pick(s, i, j, step):
        return s, len(s), bool(s), s[i:j], s[i:], s[:j], s[i:j:step], s[::-1], s[i]

    for s in texts(rng, 25):
        check(pick, kind(s), *rng.integers(-8, 8, 2).tolist(), int(rng.integers(-3, 4)))


@KINDS
def test_comparisons_and_hashes_ignore_width(check, rng, kind):
    def compare(a, b, wide):
        c = (wide + a)[len(wide) :]
        same = c == a, hash(c) == hash(a), hash(a) == hash(b)
        return a == b, a != b, a < b, a <= b, c > b, c >= b, c == b, same, a == 1

    for a, b in pairs(rng, 20):
        check(compare, kind(a), kind(b), kind("😀"))
    for size in range(1, 40):
        for place in range(size):
            other = "x" * place + "y" + "x" * (size - place - 1)
            check(compare, kind("x" * size), kind(other), kind("€"))


@KINDS
def test_concatenation_and_repetition(check, rng, kind):
    def combine(a, b, n):
        return a + b, b + a + b, a * n, n * b, b.join((a, a, b))

    for a, b in pairs(rng, 10):
        check(combine, kind(a), kind(b), int(rng.integers(-1, 6)))
    check(combine, kind("ab"), kind(""), 2**62)


def test_appending_leaves_other_strings_alone(check, rng):
    def grow(piece, other, n):
        s, kept, branch = "", "", ""
        for k in range(n):
            s += piece
            if k % 7 == 0:
                kept, branch = s, branch[:3] + (s + other)
            elif k % 11 == 0:
                branch = kept + other + s[:70] + "."
        return s, kept, branch

    for piece, other in pairs(rng, 3):
        check(grow, piece, other, 60)


def test_appending_takes_linear_time(njit):
    def build(n):
        s = ""
        for _ in range(n):
            s += "0123456789"
        return len(s), s[-3:]

    assert njit(build)(3_000_000) == (30_000_000, "789")


def test_iteration_ord_and_chr(check, rng):
    def walk(s):
        out, total = "", 0
        for k, c in enumerate(s):
            out = chr(ord(c)) + out
            total += k * (c == "a") + ("é" == c) + (c != "")
        for c in reversed(GREETING):
            total += ord(c)
        return out, total, UNPAIRED

    for s in texts(rng, 5):
        check(walk, s)
    for code in [-1, 0, 127, 128, 255, 256, 0xD800, 0x10000, 0x10FFFF, 0x110000]:
        check(lambda code: chr(code), code)
    for s in ["", "ab", b"a"]:
        check(lambda s: ord(s), s)


def test_different_constants_join(check):
    def name(n):
        word = "none" if n == 0 else "ône" if n == 1 else None if n == 2 else "many 😀"
        return word, ("a", "bc", "€")[n % 3], b"x" if n else b"yz"

    for n in range(4):
        check(name, n)


def test_one_compilation_serves_every_string(njit):
    def count(s):
        return 0 if s == "" else 1 + counted(s[1:])

    counted = njit(count)
    assert [counted(s) for s in ["", "ab", "€😀c"]] == [0, 2, 3]
    assert counted.signatures == [(types.unicode_type,)]


def test_signatures_may_name_strings(njit):
    twice = njit("unicode_type(string, int64)")(lambda s, n: s * n if n else "nothing")
    assert (twice("é", 2), twice("a", 0)) == ("éé", "nothing")
    with pytest.raises(TypeError, match="No matching definition"):
        twice(b"a", 1)


def test_arguments_that_must_be_constants_are_specialized_on(njit):
    def total(a, dtype, keepdims, label, n):
        return a.astype(dtype).sum(axis=0, keepdims=keepdims) + n, label

    compiled, a = njit(total), np.arange(6).reshape(2, 3)
    for n, (dtype, keepdims) in enumerate([("f4", True), ("int8", False), ("f4", True)]):
        arguments = a, dtype, keepdims, f"call {n}", n
        assert repr(compiled(*arguments)) == repr(total(*arguments))
    assert len(compiled._specializations) == 2


def test_literally_asks_for_a_constant(check):
    def repeat(n, mode):
        first = 1.5 if mode == "float" else (1, 2)
        return (first,) * keelback.literally(n)

    for n, mode in [(1, "float"), (3, "pair"), (3, "float")]:
        check(repeat, n, mode)


def test_a_typed_container_outlives_the_code_and_the_arguments_that_filled_it(njit):
    def fill(names, s):
        names.append("a constant")
        names.append(s[2:])

    def make(s):
        return typed.Dict({"key": s})

    names = typed.List.empty_list(types.unicode_type)
    njit(fill)(names, "x" * len(GREETING))
    made = njit(make)("y" * len(GREETING))
    gc.collect()
    assert list(names) == ["a constant", "x" * (len(GREETING) - 2)]
    assert dict(made) == {"key": "y" * len(GREETING)}


def test_a_surrogate_in_a_literal_is_refused(njit):
    with pytest.raises(TypingError, match="cannot hold a surrogate"):
        njit(lambda n: f"\ud800{n}")(1)
    assert njit(lambda: "\ufffd\ud7ff" + chr(0xD800))() == "\ufffd\ud7ff\ud800"
