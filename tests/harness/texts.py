"""Seeded strings of every width."""

ALPHABETS = {
    "ascii": "abAB01 _-\t\n,'",
    "latin-1": "abAéÉßÿµ²½\xa0\x85 ,",
    "bmp": 'aAéΣσςİǅǆﬁᾳ€中四٣\u0301\u2028\u3000\u0100\u6100\ud800 ,"',
    "astral": "aAé€😀𐐀𐐨𝟘\U00010000\U000e0001\udfff\0 ,",
}


def text(rng, alphabet, longest):
    return "".join(alphabet[k] for k in rng.integers(0, len(alphabet), rng.integers(longest + 1)))


def texts(rng, count, longest=12):
    """The empty string, and `count` others from each alphabet."""
    drawn = [text(rng, letters, longest) for letters in ALPHABETS.values() for _ in range(count)]
    return ["", *drawn]


def pairs(rng, count):
    """A string, and a short one that is often a part of it."""
    everything = texts(rng, count, 40)
    for s in everything:
        start = rng.integers(len(s) + 1)
        yield s, s[start : start + rng.integers(4)]
        yield s, everything[rng.integers(len(everything))][:2]
        yield s, s


def as_bytes(s):
    return s.encode("utf-8", "surrogatepass")
