"""The optimizer fires where it should, and changes no answer at the edges of what it assumes."""

import re
import signal

import numpy as np
import pytest

import keelback

BIG = 2**63 - 1


def vector_loops(function, *args):
    """LLVM's blocks that store or add vectors of doubles, and branch only to repeat themselves."""
    compiled = keelback.njit(function, backend="llvm")
    compiled(*args)
    (text,) = compiled.inspect_llvm().values()
    blocks = re.findall(r"(?ms)^([\w.]+):(.*?)^$", text)
    return [
        code
        for label, code in blocks
        if re.search(rf"label %{re.escape(label)}\b(?!\.)", code)
        and re.search(r"(store|fadd) <\d+ x double>", code)
    ]


def optimized_ir(function, *args):
    compiled = keelback.njit(function, backend="cranelift")
    compiled(*args)
    (stages,) = compiled.inspect_ir().values()
    return stages["optimized"]


def stencil(u, v):
    for i in range(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            v[i, j] = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u[i, j]


def flat_stencil(u, v, rows, width):
    for i in range(1, rows - 1):
        for j in range(width):
            v[i * width + j] = u[(i - 1) * width + j] + u[(i + 1) * width + j]


def scale_while(u, v):
    i = 0
    while i < len(u):
        v[i] = 2 * u[i]
        i += 1


def differences(u, v):
    for i in range(len(u)):
        v[i] = u[i] - u[i - 1]


def relax(d):
    for k in range(len(d)):
        for i in range(len(d)):
            for j in range(len(d)):
                d[i, j] = 0.5 * d[i, j] + 0.25 * d[i, k]


def add_arrays(u, v):
    return u + v


def total(u):
    return u.sum()


@pytest.mark.parametrize(
    ("function", "shapes", "rest"),
    [
        (stencil, [(9, 9)] * 2, ()),
        (flat_stencil, [81] * 2, (9, 9)),
        (scale_while, [9] * 2, ()),
        (differences, [9] * 2, ()),
        (relax, [(9, 9)], ()),
        (add_arrays, [(9, 9)] * 2, ()),
        (total, [9], ()),
    ],
)
def test_the_inner_loop_is_vectorized_and_holds_no_check(function, shapes, rest):
    loops = vector_loops(function, *map(np.ones, shapes), *rest)
    assert loops
    for code in loops:
        assert code.count("icmp") == 1
        assert "call" not in code


def test_a_counter_needs_no_overflow_check():
    def count_positive(a):
        count = 0
        for row in a:
            for x in row:
                if x > 0:
                    count += 1
        return count

    assert "overflows" not in optimized_ir(count_positive, np.ones((2, 2)))


def test_a_small_array_is_never_allocated():
    def turn(steps):
        point = np.zeros(2)
        for k in range(steps):
            moved = np.array([point[1] + k, -point[0]])
            point[0], point[1] = moved[0], moved[1]
        return point[0]

    assert "allocate" not in optimized_ir(turn, 3)


@pytest.mark.parametrize("rows", [2, 5, 6, 7])
@pytest.mark.parametrize("columns", [3, 6, 7])
def test_a_stencil_fails_on_the_iteration_where_python_does(check, rng, rows, columns):
    check(stencil, rng.random((7, 7)), np.zeros((rows, columns)))


def test_flat_indices_wrap_and_fail_as_in_python(check, rng):
    for rows, width in [(6, 6), (7, 6), (6, 7), (6, 0), (6, -2), (0, 6), (3, 2**40)]:
        check(flat_stencil, rng.random(36), np.zeros(36), rows, width)


def test_an_offset_index_wraps_and_fails_as_in_python(check):
    def fill(a, start, stop, offset):
        for i in range(start, stop):
            a[i + offset] = i

    for start, stop in [(0, 8), (0, 9), (-3, 3), (5, 2), (BIG - 4, BIG), (-BIG, 4 - BIG)]:
        for offset in (0, 1, -1, -8, -9, 4 - BIG, BIG):
            if abs(start + offset) < BIG - 16:
                check(fill, np.zeros(8, np.int64), start, stop, offset)


def test_an_overflow_happens_on_its_own_iteration(njit):
    @njit
    def mark(a, offset):
        for i in range(len(a)):
            a[i] = (i + offset) & 7 if i + offset > 0 else 0

    a = np.full(6, -1)
    with pytest.raises(OverflowError):
        mark(a, BIG - 2)
    assert a.tolist() == [5, 6, 7, -1, -1, -1]


def test_an_index_that_is_never_reached_is_no_error(check):
    def search(a, unused, limit, use):
        for i in range(limit):
            if use:
                unused[i] = 1
            if i + 1 < len(a) and a[i + 1] < a[i]:
                return i
        return -1

    for use in (False, True):
        for limit in (0, 2, 10**6):
            check(search, np.array([1, 2, 3, 0]), np.zeros(2), limit, use)


def test_a_counter_that_starts_near_the_limit_is_checked(njit):
    @njit
    def count(a, seen):
        for x in a:
            if x > 0:
                seen += 1
        return seen

    assert count(np.ones(2), BIG - 2) == BIG
    with pytest.raises(OverflowError):
        count(np.ones(3), BIG - 2)


@pytest.mark.parametrize("size", [0, 1, 2, 5, 40])
def test_a_store_is_seen_by_the_invariant_load_that_it_overlaps(check, rng, size):
    check(relax, rng.random((size, size)))
    check(differences, rng.random(size), np.zeros(size))


def test_an_accumulator_may_be_one_of_its_own_terms(check):
    def accumulate(a, into, start):
        terms = a[start:]
        for k in range(len(terms)):
            a[into] += terms[k]

    for into in (0, 3, 7, -1, 8):
        for start in (0, 4, 8):
            check(accumulate, np.arange(8.0), into, start)


def test_a_regrouped_sum_does_not_depend_on_layout_or_checks(njit, rng):
    def add_up(a, n):
        total = 0.0
        for i in range(n):
            total += a[i]
        return total

    checked = njit(add_up, fastmath=True)
    reference = keelback.njit(add_up, fastmath=True, boundscheck=False, backend="cranelift")
    for n in (0, 15, 16, 17, 100):
        spaced = rng.normal(size=2 * n)[::2]
        expected = reference(spaced.copy(), n)
        assert checked(spaced, n) == checked(spaced.copy(), n) == expected
        assert expected == pytest.approx(spaced.sum())


def count_for_ever(n):
    x = 1.0
    for _ in range(n):
        x = x * 0.5 + 1.0
    return x


def search_for_ever(n):
    x = 0.0
    for _ in range(n):
        for k in range(n):
            x = x * 0.5 + 1.0
            if k > x + 1000:
                break
    return x


def walk_for_ever(n):
    a = np.zeros((50, 50))
    for _ in range(n):
        for i in range(len(a)):
            for j in range(a.shape[1]):
                a[i, j] += 1
    return a


def allocate_for_ever(n):
    a = np.zeros(100)
    while n:
        a = a + 1
    return a


def branch(depth):
    return 0.0 if depth == 0 else branch(depth - 1) + branch(depth - 1)


def recurse_for_ever(n):
    return branch(n.bit_length())


@pytest.mark.parametrize(
    "function",
    [count_for_ever, search_for_ever, walk_for_ever, allocate_for_ever, recurse_for_ever],
)
def test_an_endless_computation_can_be_interrupted(njit, function):
    compiled = njit(function)
    compiled(0)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            compiled(2**62)
    finally:
        signal.signal(signal.SIGALRM, previous)
