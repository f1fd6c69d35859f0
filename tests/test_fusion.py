"""Array expressions give NumPy's values, and build no array that they do not need."""

import re

import numpy as np
import pytest

import keelback


def lowered(function, *args):
    """The low IR, before the optimizer has had a chance to remove anything."""
    compiled = keelback.njit(function)
    compiled(*args)
    (stages,) = compiled.inspect_ir().values()
    return stages["lowered"]


def allocations(function, *args):
    """How many places allocate, outside the branches for rare cases."""
    count, rare_depth = 0, None
    for line in lowered(function, *args).splitlines():
        depth = len(line) - len(line.lstrip())
        if rare_depth is not None and depth <= rare_depth:
            rare_depth = None
        if rare_depth is None:
            count += " allocate(" in line
            if re.search(r"cold r\d+ \{$", line):
                rare_depth = depth
    return count


def squared_distance(a, b):
    return ((a - b) ** 2).sum()


def products_of_vectors(a, b):
    return (a - b) @ (a + b) + np.linalg.norm(a * b) + np.einsum("i,i,i", a, b - 1, b)


def shifted_sum(a, b):
    a[1:] = a[1:] + b[:-1]


def across_statements(a, b):
    total = a + b
    scaled = total * 2.0
    return scaled - a


def halved(x):
    return x / 2


def across_calls(a, b):
    return halved(a + b).max()


def correlation(a, b):
    da, db = a - a.mean(), b - b.mean()
    return (da * db).sum() / np.sqrt((da**2).sum() * (db**2).sum())


def updated_in_place(a, b):
    h = a * a
    h += b * b
    h *= 0.5
    return h.sum()


def along_axes(a, b):
    table = a[:, None] - b
    return table.min(axis=1)[0] + table.sum(axis=0)[0] + (table > 0).any()


def few_elements(a, b):
    d = a - b
    return d[0] * d[1] + d[-1]


def past_a_write_to_a_new_array(a, b):
    total = a + b
    marks = np.zeros(len(a))
    marks[0] = 1.0
    return (total * marks).sum()


def costly_and_used_twice(a, b):
    ratio = np.sqrt(a / b) / b
    return ratio.sum() + ratio.max()


def costly_and_broadcast(a, b):
    return (np.sqrt(a / b) * b[:, None]).sum()


def read_in_a_loop(a, b):
    total, answer = a + b, 0.0
    for _ in range(3):
        answer += total.sum()
    return answer


@pytest.mark.parametrize(
    ("function", "needed"),
    [
        (squared_distance, 0),
        (products_of_vectors, 0),
        (shifted_sum, 0),
        (across_statements, 1),
        (across_calls, 0),
        (correlation, 0),
        (updated_in_place, 0),
        (along_axes, 2),
        (few_elements, 0),
        (past_a_write_to_a_new_array, 1),
        (costly_and_used_twice, 1),
        (costly_and_broadcast, 1),
        (read_in_a_loop, 1),
    ],
)
def test_only_arrays_that_pay_are_built(check, rng, function, needed):
    a, b = rng.random((2, 37)) + 1
    check(function, a, b, rtol=1e-12)
    assert allocations(function, a, b) == needed


def write_before_use(a, b):
    total = (a + b) * 2
    b[0] = 100
    return total.sum()


def write_through_a_view(a, b):
    own = np.zeros(len(a), a.dtype)
    shifted = own + b
    own[::-1][0] = 100
    return shifted.sum()


def write_on_one_branch(a, b):
    total = a + b
    if a[1] > 0:
        a[1] = -5
    return total[1]


def write_while_iterating(a, b):
    answer = 0
    for x in a + b:
        a[-1] += x
        answer += x
    return answer


def used_after_its_own_store(a, b):
    total = a + b
    a[:] = total
    return total.sum()


def used_after_its_store_in_a_single_iteration(a, b):
    total = a + b
    for _ in range(1):
        a[:] = total
        b[0] = total.sum()


def operand_used_after_a_store(a, b):
    inner = a + b
    a[:] = inner * 2
    return inner.sum()


def stored_twice_by_one_line(a, b):
    total = a + 1
    for target in (a, b):
        target[:] = total


def write_to_an_operand_map(a, b):
    inner = a + b
    outer = inner * 2
    inner[0] = 100
    return outer.sum() + inner[0]


def spoil(a, depth):
    a[depth] = 100
    if depth > 0:
        spoil(a, depth - 1)


def write_in_an_opaque_call(a, b):
    total = a + b
    spoil(a, 2)
    return total.sum()


def write_before_a_handler(a, b):
    total = a + b
    try:
        a[0] = 100
        return b[99]
    except IndexError:
        return total[0]


def write_to_an_array_chosen_later(a, b):
    own = a.copy()
    total = own + b
    target = own if a[1] > 0 else b
    target[2] = 100
    return total.sum()


def update_seen_through_a_view(a, b):
    h = a * 2
    tail = h[1:]
    h += b
    return tail.sum()


def update_unseen_by_an_earlier_map(a, b):
    h = a * 2
    before, same = h + 1, h
    h += b
    return before.sum(), same.sum()


def update_on_one_branch(a, b):
    h = a * 2
    if a[1] > 0:
        h += b
    return h.sum()


def overlapping_stores(a, b):
    a[1:] = a[:-1] + b[1:]
    a[:] = a[::-1] * 2
    b += a[:1]


@pytest.mark.parametrize(
    "function",
    [
        write_before_use,
        write_through_a_view,
        write_on_one_branch,
        write_while_iterating,
        used_after_its_own_store,
        used_after_its_store_in_a_single_iteration,
        operand_used_after_a_store,
        stored_twice_by_one_line,
        write_to_an_operand_map,
        write_in_an_opaque_call,
        write_before_a_handler,
        write_to_an_array_chosen_later,
        update_seen_through_a_view,
        update_unseen_by_an_earlier_map,
        update_on_one_branch,
        overlapping_stores,
    ],
)
def test_an_expression_holds_the_values_it_had_when_written(check, function):
    a, b = np.arange(6), np.arange(6) * 3 - 4
    check(function, a, b)
    check(function, -a, b)
    check(function, a, a)


def test_operands_broadcast_at_any_depth(check, rng):
    def nested(a, b, c, row):
        inner = a * b
        return (inner + c) * (inner - row) + a

    for _ in range(40):
        full = rng.integers(0, 4, 2)
        a, b, c, row = (rng.integers(-9, 9, np.where(rng.random(2) < 0.3, 1, full)) for _ in "abcd")
        check(nested, a, b, c, row.ravel()[: row.shape[1]].copy())


def test_a_matrix_is_added_to_its_own_transpose(check, rng):
    def symmetrize(w):
        w += w.T
        w[1:, 1:] -= w[:-1, :-1]

    check(symmetrize, rng.integers(0, 9, (5, 5)))


def test_shapes_are_checked_even_if_the_result_is_unused(check):
    def discard(a, b):
        a + b
        return 0

    assert isinstance(check(discard, np.ones(2), np.ones(3)), ValueError)


def test_code_grows_linearly_with_shared_subexpressions(tmp_path):
    def size(steps):
        source = "def f(x, y):\n" + "    x = (x + y) * (x - y)\n" * steps + "    return x\n"
        path, names = tmp_path / f"chain_{steps}.py", {}
        path.write_text(source)
        exec(compile(source, path, "exec"), names)
        return len(lowered(names["f"], np.zeros(3), np.zeros(3)).splitlines())

    assert size(80) < 5 * size(20)


def test_a_constant_length_survives_broadcasting(check):
    def turned(v):
        return np.array([v[1], -v[0]])

    def step(a):
        return turned(a + turned(a)) - a

    for length in (1, 2, 3):
        check(step, np.arange(1.0, length + 1))
    compiled = keelback.njit(step)
    compiled(np.ones(2))
    (stages,) = compiled.inspect_ir().values()
    assert stages["optimized"].count(" allocate(") == 1
    assert " for " not in stages["optimized"].split("\nf1")[0]
