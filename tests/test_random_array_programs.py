"""Random programs that mix array expressions, aliases, writes, jumps and errors.

Fusion and ownership both rest on what can happen between two points of a function, so a fault in
either shows here as a wrong value or a leak.
"""

import random

import numpy as np
import pytest

STATEMENTS = (
    "{x} = {e}",
    "{x} = {e}",
    "{x} = {e}",
    "{x} = {y}",
    "{x}, {y} = {y}, {x}",
    "{x} = {y}[::-1]",
    "{x} += {e}",
    "{x}[:] = {e}",
    "{x}[1:] = {y}[:-1] + {z}[1:]",
    "{x}[{k}] = total % 7",
    "{x}[total % 5] += 1",
    "total = (total + ({e}).sum()) % 1009",
    "total = (total + {x}[{k}]) % 1009",
    "bump({x}, 1)",
    "rotate({x})",
)
EXPRESSIONS = ("{y} + {z}", "{y} * 3 - {z}", "{y} - total", "{y}.copy()", "{y}[:1] + {z}")
PREAMBLE = """\
def bump(a, depth):
    a[depth] += 1
    return a if depth == 0 else bump(a, depth - 1)

def program(a, b, total):
    c, d = a + 1, a - b
"""
# The first keeps two variables in heap cells, where a store can free what was loaded before.
ROTATIONS = (
    "    def rotate(x):\n        nonlocal c, d\n        c, d = d, x + c\n",
    "    def rotate(x):\n        x[0], x[1] = x[1], x[0]\n",
)


def block(rng, depth, in_loop):
    lines = []
    for _ in range(rng.randint(1, 3) if depth else 8):
        names = dict(zip("xyz", rng.choices("abcd", k=3), strict=True), k=rng.randrange(4))
        test = f"if total % {rng.randint(2, 3)} == {rng.randrange(2)}:"
        choice = rng.randrange(14 if depth < 2 else 9)
        if choice < 9:
            expression = rng.choice(EXPRESSIONS).format(**names)
            lines.append(rng.choice(STATEMENTS).format(e=expression, **names))
        elif choice == 9:
            lines += ["for _ in range(total % 4):", *block(rng, depth + 1, True)]
        elif choice == 10:
            lines += ["try:", *block(rng, depth + 1, in_loop)]
            lines += ["except IndexError:", *block(rng, depth + 1, in_loop)]
        elif choice == 11:
            jumps = ["return total, {x}".format(**names), *["break", "continue"] * in_loop]
            lines += [test, "    " + rng.choice(jumps)]
        else:
            lines += [test, *block(rng, depth + 1, in_loop)]
            lines += ["else:", *block(rng, depth + 1, in_loop)]
    return ["    " + line for line in lines]


@pytest.mark.parametrize("seed", range(8))
def test_a_random_program_agrees_with_numpy(check, tmp_path, seed):
    rng = random.Random(seed)
    ending = "    return total + c.sum(), " + rng.choice("abcd")
    source = PREAMBLE + ROTATIONS[seed % 2] + "\n".join([*block(rng, 0, False), ending, ""])
    print(source)
    path, names = tmp_path / "program.py", {}
    path.write_text(source)
    exec(compile(source, path, "exec"), names)
    a, b = np.array([3, 1, 4, 1]), np.array([5, 9, 2, 6])
    for total in np.arange(12):
        check(names["program"], a, a if total % 4 == 3 else b, total)
