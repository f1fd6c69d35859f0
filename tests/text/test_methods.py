"""The methods of `str` and `bytes`, against CPython's."""

import sys
import unicodedata

import numpy as np
import pytest
from harness.texts import ALPHABETS, as_bytes, pairs, text, texts

KINDS = pytest.mark.parametrize("kind", [str, as_bytes], ids=["str", "bytes"])


@KINDS
def test_searching(check, rng, kind):
    def search(s, sub, i, j):
        return (
            (sub in s, s.find(sub), s.rfind(sub), s.count(sub)),
            (s.find(sub, i, j), s.rfind(sub, i, j), s.count(sub, i, j), s.find(sub, None, j)),
            (s.startswith(sub), s.startswith(sub, i, j), s.endswith((sub, s[1:2]), i, j)),
            (s.removeprefix(sub), s.removesuffix(sub), s.replace(sub, s[:2]), s.replace(sub, s, i)),
        )

    def require(s, sub, i):
        return s.index(sub, i), s.rindex(sub), s.partition(sub), s.rpartition(sub + sub)

    for s, sub in pairs(rng, 15):
        i, j = rng.integers(-30, 30, 2).tolist()
        check(search, kind(s), kind(sub), i, j)
        check(require, kind(s), kind(sub), i)


def test_a_match_must_start_at_a_character(check):
    def search(s, sub):
        return s.find(sub), s.rfind(sub), s.count(sub), s.replace(sub, "-"), s[:1] in "aeiouĀ"

    for s, sub in [("\u6100\u0100a", "a"), ("ĀĀĀ", "\x01"), ("\U00010000\0", "Ā"), ("āāā", "āā")]:
        check(search, s, sub)


def test_ints_are_sought_in_bytes(check):
    for byte in [97, 0, 256, -1]:
        check(lambda s, byte: (byte in s, s.find(byte), s.count(byte)), b"banana", byte)


@KINDS
def test_splitting_and_stripping(check, rng, kind):
    def by_spaces(s, n):
        words = s.split(), s.split(None, n), s.rsplit(maxsplit=n)
        return words, s.splitlines(n > 0), s.strip(), s.lstrip(), s.rstrip()

    def by_separator(s, sep, n):
        return s.strip(sep), s.split(sep, n), s.rsplit(sep, n), sep.join(s.split(sep))

    for s, sep in pairs(rng, 12):
        n = int(rng.integers(-2, 4))
        check(by_spaces, kind(s), n)
        check(by_separator, kind(s), kind(sep), n)
    for _ in range(40):
        check(by_spaces, kind(text(rng, "a\r\n\v\f\x1c\x1f\x85\u2029 ", 10)), int(rng.integers(2)))


@KINDS
def test_padding(check, rng, kind):
    def pad(s, width, fill):
        plain = s.center(width), s.zfill(width), s.expandtabs(), s.expandtabs(width)
        return plain, s.ljust(width, fill), s.rjust(width, fill), s.center(width, fill)

    for s in [*texts(rng, 12), "-12", "+", "a\tb\r\tc\n\t"]:
        fill = text(rng, "*€", 1) if rng.random() < 0.3 else "."
        check(pad, kind(s), int(rng.integers(-2, 16)), kind(fill))


def classify(s):
    cases = s.lower(), s.upper(), s.title(), s.capitalize(), s.swapcase()
    classes = s.isalpha(), s.isalnum(), s.isdigit(), s.isspace(), s.isascii()
    if isinstance(s, str):
        more = s.casefold(), s.isdecimal(), s.isnumeric(), s.isprintable(), s.isidentifier()
    else:
        more = ()
    return cases, classes, more, s.islower(), s.isupper(), s.istitle(), repr(s)


@KINDS
def test_classes_and_case(check, rng, kind):
    for s in [*texts(rng, 30, 4), "ΑΣ", "Α'Σ'", "ΑΣ'Α", "Σ", "they're Ab Cd", "_a1", "Ab Cd"]:
        check(classify, kind(s))


def test_every_character_that_python_knows(njit):
    # Unicode has since changed the case or the class of these.
    changed = {0x19B, 0x264, 0x295, 0x10FC, 0x200C, 0x200D, 0x30FB, 0xA7D3, 0xA7D5, 0xAB69, 0xFF65}
    changed |= {0xA7F2, 0xA7F3, 0xA7F4, 0x12038, 0x12039, 0x12079, 0x12226, 0x1222B}
    changed |= {0x1230B, 0x1230D, 0x12399, *map(ord, "两京俩倆拐洞皕秭鈎钩")}
    compiled = njit(classify)
    for code in range(sys.maxunicode + 1):
        category = unicodedata.category(chr(code))
        is_sampled = category not in ("Lo", "Co", "So") or code < 0x3000 or code % 64 == 0
        if category != "Cn" and is_sampled and code not in changed:
            assert compiled(chr(code)) == classify(chr(code)), hex(code)


def test_join_takes_any_iterable(check, rng):
    def join(sep, s):
        words = [c + c for c in s]
        return sep.join(words), sep.join(c.upper() for c in s), "".join(reversed(s)), sep.join(s)

    for s, sep in pairs(rng, 3):
        check(join, sep, s)


def test_strings_as_keys_and_items(check, rng):
    def tally(s):
        counts, names = {}, ["zero", "één"]
        for word in s.split():
            counts[word.lower()] = counts.get(word.lower(), 0) + 1
        names.extend(counts)
        return counts, sorted(names, key=str.upper), "a" in counts, len(set(s)), max(names)

    for alphabet in ALPHABETS.values():
        check(tally, text(rng, alphabet + " " * 8, 400))


@pytest.mark.parametrize("codec", ["utf-8", "ascii", "latin1"])
def test_encoding_and_decoding(check, rng, codec):
    def encode(s):
        try:
            strict = s.encode(codec)
        except UnicodeError as error:
            strict = str(error).encode()
        lenient = s.encode(codec, "ignore"), bytes(s, codec, "replace")
        return strict, lenient, s.encode(codec, errors="xmlcharrefreplace")

    def decode(b):
        try:
            strict = b.decode(codec)
        except UnicodeDecodeError as error:
            strict = str(error) + repr(error)
        escaped = b.decode(codec, "surrogateescape")
        lenient = str(b, codec, "replace"), b.decode(codec, "backslashreplace")
        return strict, lenient, escaped, escaped.encode(codec, "surrogateescape")

    for s in texts(rng, 10):
        check(encode, s)
        check(decode, as_bytes(s))
        check(decode, as_bytes(s)[1:-1] + rng.bytes(2))


def test_surrogates_pass_or_raise(check, rng):
    def there_and_back(s):
        return s.encode("utf-8", "surrogatepass").decode("utf-8", "surrogatepass"), s.encode()

    for s in texts(rng, 5):
        check(there_and_back, s)


def test_making_bytes(check):
    def make(n, a):
        listed = bytes([n, 1]), bytes(k * n for k in range(2)), bytes(range(3))
        return bytes(), bytes(n), listed, bytes(a.T), list(b"ab")  # noqa: UP018

    for n in [-1, 0, 3, 256]:
        check(make, n, np.arange(6, dtype=np.int16).reshape(2, 3))


def test_hexadecimal(check, rng):
    for step in range(-3, 4):
        check(lambda b, n: (b.hex(), b.hex(":", n)), rng.bytes(step + 4), step)
    for s in ["", "00fF", " 1a\t2b ", "1 a", "abc", "g0", "é"]:
        check(lambda s: bytes.fromhex(s), s)


def test_translation(check, rng):
    def translate(s, b):
        table = str.maketrans("abé", "€Ba", ", ")
        named = str.maketrans({"A": "<>", "€": ""})
        in_bytes = b.translate(bytes.maketrans(b"ab", b"xy"), b"A"), b.translate(None, delete=b",")
        return s.translate(table), s.translate(named), table, in_bytes

    for s in texts(rng, 3):
        check(translate, s, as_bytes(s))
