"""Numbers to text and back: format specs, templates, `%`, `int` and `float`."""

import math

import numpy as np
import pytest
from harness.texts import text

from keelback import TypingError

FLOATS = [0.0, -0.0, 1.0, 0.5, 2.5, -1e-7, 1234567.891, 99999.5, 1e16, 1e-4, 123.0, 1e300]
FLOATS += [math.inf, -math.inf, math.nan]
VALUES = {
    "int": ([0, 7, -1234567, 65, 2**63 - 1, -(2**63)], "bcdoxXnef%s"),
    "float": (FLOATS, "eEfFgGn%d"),
    "complex": ([0j, 1.5j, complex(-0.0, -2), 1234.5 - 1e20j, complex(math.nan, 1)], "eEfg%"),
    "str": (["", "abc", "é€😀 text"], "sd"),
    "bool": ([True, False], "dxf"),
}


def pick(rng, choices, chance=1.0):
    return choices[rng.integers(len(choices))] if rng.random() < chance else ""


def random_spec(rng, kinds):
    parts = [
        pick(rng, ["<", ">", "^", "=", "*<", "€^", "0=", "0>", "<="], 0.4),
        pick(rng, "+- ", 0.2) + pick(rng, "z", 0.05) + pick(rng, "#", 0.2) + pick(rng, "0", 0.25),
        pick(rng, ["1", "8", "11", "12", "13", "30"], 0.6) + pick(rng, ",_", 0.25),
        pick(rng, [".0", ".1", ".2", ".3", ".17", ".40", "."], 0.2 if "x" in kinds else 0.5),
        pick(rng, kinds, 0.7),
    ]
    return "".join(parts)


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ValueError, TypeError, OverflowError) as error:
        return type(error)


@pytest.mark.parametrize("name", VALUES)
def test_format_specs(njit, rng, name):
    compiled = njit(lambda x, spec: format(x, spec))
    values, kinds = VALUES[name]
    for _ in range(3000):
        x, spec = pick(rng, values), random_spec(rng, kinds)
        assert outcome(compiled, x, spec) == outcome(format, x, spec), (x, spec)


def test_f_strings(check):
    def show(n, x, s, width):
        items = [n]
        first = f"{n} {x:.2f} {s!r:>{width}} {s!a} {n:c}{{}} {x:{width}.{width // 4}e} {n=} {None}"
        numpy = f"{np.float32(x)} {np.uint8(n):#x} {np.int16(n)!r} {np.bool_(n)} {np.array(x):.1f}"
        return first, numpy, f"{items} {items.pop()} {(n, s)}", f"{'a'}{1}", f"{2**70:,}"

    check(show, 233, 0.1, "ü€", 12)
    check(lambda n: f"{(n, n):5}", 1)


def test_templates(check):
    def fill(n, z, s):
        named = "{a}{b[1]:{w}}{0.imag!r:>6}".format(z, a=s, b=(n, s), w=n)  # noqa: UP032
        mapped = "{k:3}|".format_map({"k": n})
        return "{} {{}} {:{}}".format(n, s, n), "{1}{0}{1}".format(n, s), named, mapped

    check(fill, 4, 1 + 2j, "é")
    for template in ["{", "}", "{0}{}", "{1}", "{x}", "{!z}", "{0:{0:{0}}}", "{0[}", "a{:}b"]:
        check(lambda template, n: template.format(n), template, 1)


def test_a_template_that_varies_is_refused(njit):
    with pytest.raises(TypingError, match="a template must be a constant"):
        njit(lambda n: (str(n) + "{}").format(n))(1.5)


def test_percent(check):
    def fill(n, x, s, width):
        return (
            "%d %5i|%-5d|%05d|%+.3d|% x|%#o|%#X|%%|%c%3c" % (n, n, n, n, n, n, n, n, 65, s[0]),
            "%f %.2e %10.3G|%-08.1f|%+08.1f|%#.0f|%d|%g" % (x, x, x, x, x, x, x, n),
            "%s %6s|%-6.2s|%r|%a|%s|%05s" % (s, s, s, s, s, (n, x), n),
            "%*d|%.*f|%ld" % (width, n, width, x, True),
            "%(a)s %(a)4d" % {"a": n},
            "%s" % x,
            b"%d %b %5s %r %c" % (n, b"\xff", b"a", s, 200),
        )

    for n, x, width in [(42, 1234.5678, 7), (-7, -0.00001, -7), (0, math.inf, 0)]:
        check(fill, n, x, "é€c", width)
    for template in ["%d %d", "no fields", "%", "%y", "%x", "%c", "%b"]:
        check(lambda template, x: template % x, template, 1.5)


def test_bases(check):
    for n in [0, -5, 255, -(2**63), 2**64 - 1, True, np.int8(-3)]:
        check(lambda n: (bin(n), oct(n), hex(n), str(n)), n)


def test_parsing_ints(njit, check, rng):
    compiled = njit(lambda s, base: int(s, base))
    for _ in range(4000):
        s = pick(rng, [" ", "-", "+", "\xa0-"], 0.4) + pick(
            rng, ["0x", "0B", "0o", "0", "0x_"], 0.3
        )
        s += text(rng, "0011__9fz٣ ", 4)
        base = pick(rng, [0, 0, 2, 8, 10, 10, 16, 36, 1, 37])
        assert outcome(compiled, s, base) == outcome(int, s, base), (s, base)
    for s in ["-9223372036854775808", "9223372036854775807\n", "\x1c1", "--1", b"12", b"\xa01"]:
        check(lambda s: (int(s), int(s, base=10)), s)
    check(lambda s: (np.int16(s), np.float32(s)), "12")
    assert outcome(compiled, "9223372036854775808", 10) is OverflowError


def test_parsing_floats(njit, rng):
    compiled = njit(lambda s: float(s))
    cases = ["inf", "-Infinity", "+NaN", "infinit", "1e400", "1_0.0_1e1_0", "0x1", b" 1.5 "]
    cases += [text(rng, "112.._e-+ ٣", 6) for _ in range(3000)]
    cases += [repr(float(x)) for x in np.frombuffer(rng.bytes(800))]
    for s in cases:
        assert repr(outcome(compiled, s)) == repr(outcome(float, s)), s
