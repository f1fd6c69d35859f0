"""Writes `library/maths/constants32.py` and `constants64.py`. It needs mpmath.

Each polynomial is a weighted least-squares fit at Chebyshev nodes, which is close to the minimax
one. It has the fewest terms that keep its share of the result's relative error within a tolerance.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import mpmath as mp

mp.mp.dps = 120
NODES = 120

Real: TypeAlias = Any
Function: TypeAlias = Callable[[Real], Real]


def rounded(x: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +mp.mpf(x)


def split(x: Real, *widths: int) -> list[Real]:
    """Floats with these many bits, whose sum is nearly `x`."""
    parts = []
    for width in widths:
        parts.append(rounded(x - sum(parts), width))
    return parts


def fit(
    function: Function, weight: Function, start: Real, end: Real, bits: int, tolerance: float
) -> list[Real]:
    """`weight` turns an error of the polynomial into a relative error of the final result."""
    angles = (mp.pi * (k + 0.5) / NODES for k in range(NODES))
    nodes = [start + (end - start) * (1 + mp.cos(angle)) / 2 for angle in angles]
    samples = [(x, function(x), weight(x)) for x in nodes]
    moments = [mp.fsum(w * w * x**k for x, _, w in samples) for k in range(80)]
    targets = [mp.fsum(w * w * y * x**k for x, y, w in samples) for k in range(40)]

    def complete(fixed: list[Real], count: int) -> list[Real]:
        free = range(len(fixed), count)
        gram = mp.matrix([[moments[i + j] for j in free] for i in free])
        rest = [targets[i] - mp.fdot(fixed, moments[i : i + len(fixed)]) for i in free]
        return [*fixed, *mp.lu_solve(gram, rest)]

    def error(terms: list[Real]) -> Real:
        return max(abs(w * (mp.polyval(terms[::-1], x) - y)) for x, y, w in samples)

    count = next(n for n in range(1, 40) if error(complete([], n)) < tolerance * 2.0**-bits)
    # Later terms are fitted again, to make up for the rounding of each earlier one.
    terms = []
    for k in range(count):
        terms.append(rounded(complete(terms, count)[k], bits))
    return terms


def constants(bits: int, bias: int) -> Iterator[str | tuple[str, Real]]:
    """Comments and definitions for floats with these significant bits and exponent bias."""
    ln2, two = mp.log(2), mp.mpf(2)
    short = bits - bias.bit_length() - 1

    def odd(function: Function, end: float) -> list[Real]:
        """P in `function(x) = x + x**3 * P(x**2)`."""
        return fit(
            lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
            lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
            *(0, end**2, bits, 0.2),
        )

    def log_series(z: Real) -> Real:
        return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z

    def erfc_exponent(t: Real) -> Real:
        x = 2 * (0.5 + t) / (0.5 - t)
        return mp.log(mp.erfc(x) * (1 + 2 * x)) + x * x

    yield "Holds an integer that is added to it in its last bits."
    yield "SHIFTER", 3 * two ** (bits - 2)
    yield "The same, with twice the exponent bias added."
    yield "BIASED_SHIFTER", 3 * two ** (bits - 2) + 2 * bias
    yield "Below this, x**2 is lost beside 1. Above its inverse, 1 is lost beside x**2."
    yield "NEGLIGIBLE", two ** -(bits // 2 + 2)
    yield "Brings any float into the range where its square is normal; and its inverse."
    root = two ** (200 if bits > 24 else 30)
    yield "RESCALE", [root**3, root**-3]
    yield "RESCALE_ROOTS", [root, 1 / root]
    yield "Past this, `exp` and `cosh` are infinite."
    yield "EXP_LIMIT", mp.ceil((bias + 2) * ln2)
    yield "The first part of each has an exact product with any exponent."
    yield "LN_2", split(ln2, short, bits)
    yield "LOG10_2", split(mp.log10(2), short, bits)
    yield "LOG2_E", split(1 / ln2, bits, bits)
    yield "LOG10_E", split(1 / mp.log(10), bits, bits)
    yield "TWO_THIRDS", split(two / 3, bits, bits)
    yield "HALF_PI", split(mp.pi / 2, bits, bits, bits)
    yield "The first part has an exact product with 3."
    yield "QUARTER_PI", split(mp.pi / 4, bits - 2, bits)

    yield "exp(r) = 1 + r + r**2 * P(r), for |r| <= log(2) / 2"
    exp = fit(
        lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r), -0.347, 0.347, bits, 0.45
    )
    yield "EXP", exp
    largest = ((mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2
    yield "log((1 + s) / (1 - s)) = 2 * s + s * z * P(z), for z = s**2 <= 0.03"
    yield "LOG", fit(log_series, lambda z: z / 2, 0, largest, bits, 0.1)
    yield "The same, with 2 / 3 + z * P(z) for P, and precise enough for `power`."
    precise = fit(
        lambda z: (log_series(z) - two / 3) / z, lambda z: z * z / 2, 0, largest, bits, 0.1 / bias
    )
    yield "PRECISE_LOG", precise
    yield "sin(r) = r + r * z * P(z), for z = r**2 and |r| <= pi / 4"
    yield "SIN", odd(mp.sin, 0.8)
    yield "cos(r) = 1 - z / 2 + z**2 * P(z)"
    yield (
        "COS",
        fit(lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2, lambda z: z * z, 0, 0.64, bits, 0.1),
    )
    yield "arctan(x) = x + x * z * P(z), for z = x**2 <= 1 / 4; and likewise arcsin"
    yield "ARCTAN", odd(mp.atan, 0.5)
    yield "ARCSIN", odd(mp.asin, 0.5)
    yield "erf(x) = x + x * P(x**2), for |x| <= 1"
    yield "ERF", fit(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, lambda z: 1, 0, 1, bits, 0.2)
    erf_limit = 6 if bits > 24 else 4
    yield "ERF_LIMIT", erf_limit
    yield "erfc(1 + t) = exp(P(t)), to an absolute precision, up to where erf is 1"
    floor = 100 * two**-bits
    tail = fit(
        lambda t: mp.log(mp.erfc(1 + t)),
        lambda t: mp.erfc(1 + t) + floor,
        0,
        erf_limit - 1,
        bits,
        0.25,
    )
    yield "ERF_TAIL", tail
    erfc_limit = mp.ceil(mp.sqrt((bias + bits) * ln2))
    yield "ERFC_LIMIT", erfc_limit
    yield "erfc(x) = exp(P(t) - x**2) / (1 + 2 * x), for t = x / (x + 2) - 1 / 2 and x >= 1 / 2"
    start, end = (mp.mpf(x) / (x + 2) - 0.5 for x in (0.5, erfc_limit))
    yield "ERFC", fit(erfc_exponent, lambda t: 1, start, end, bits, 0.15)


def write(width: int, bits: int, bias: int) -> None:
    def literal(x: Real) -> str:
        return repr(float(x)).replace("e+", "e")

    lines = [
        f'"""Constants for `float{width}`, written by `fit_coefficients.py`. Low terms first."""',
        "",
    ]
    for entry in constants(bits, bias):
        if isinstance(entry, str):
            lines.append(f"# {entry}")
        elif not isinstance(entry[1], list):
            lines.append(f"{entry[0]} = {literal(entry[1])}")
        elif len(line := f"{entry[0]} = ({', '.join(map(literal, entry[1]))})") <= 100:
            lines.append(line)
        else:
            lines += [f"{entry[0]} = (", *(f"    {literal(x)}," for x in entry[1]), ")"]
    path = Path(__file__).parent / "library" / "maths" / f"constants{width}.py"
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write(32, 24, 127)
    write(64, 53, 1023)
