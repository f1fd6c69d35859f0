"""Python's own containers, as arguments, results and globals."""

import numpy as np
import pytest

import keelback
from keelback import TypingError, types


def test_changes_reach_the_caller_when_the_call_raises(check):
    def f(xs, table, members):
        xs.append(1)
        table[2].pop()
        members.clear()
        raise ValueError(xs)

    assert check(f, [0], {2: [3, 4]}, {5}).args == ([0, 1],)


def test_identity_is_kept(njit):
    @njit
    def f(rows):
        new = [1]
        rows[0].append(2)
        return rows, rows[1], new, new

    row = [0]
    rows = [row, row]
    outer, inner, first, second = f(rows)
    assert outer is rows and inner is row and rows[0] is row and first is second
    assert row == [0, 2]


def test_one_list_may_be_two_arguments(check):
    def f(a, b):
        a.append(0.5)
        return [x for x in b], a is b

    shared = []
    for a, b in (([], []), (shared, shared), ([1.0], [2]), ([], [])):
        check(f, a, b)


def test_what_the_call_leaves_alone_is_not_touched(njit):
    @njit
    def f(xs, table):
        xs.append(0.5)
        table[1] = 7.5
        return len(table)

    large = 2**40
    xs, table = [large, np.int64(3)], {1: 0.5, 2: 1.5}
    table[0] = table.pop(2)
    for _ in table:
        f(xs, table)
    assert xs[0] is large and type(xs[1]) is np.int64 and xs[2:] == [0.5, 0.5]
    assert table == {1: 7.5, 0: 1.5}


def test_an_empty_argument_takes_the_type_that_is_stored(check):
    def f(xs, table, members):
        xs.append((1, [2.5]))
        table[1.5] = xs
        members.add(3)

    check(f, [], {}, set())


ELEMENTS = [
    [[], [1]],
    [None, [1.5], []],
    [(1, 2j, True)],
    {1: {2: {3}}},
    {"é": ["a", "b"]},
    [np.float32(1)],
    [2**63],
    [np.arange(3), np.arange(6)[::2]],
]


def test_elements_of_many_kinds_pass(check):
    def f(x):
        return x.copy()

    for x in ELEMENTS:
        check(f, x)


def test_arrays_in_a_list_are_shared(njit):
    @njit
    def f(arrays):
        arrays[0][0] = 5
        return arrays.pop()

    a = np.zeros(2)
    assert f([a]) is a and a[0] == 5


LOG = []
WEIGHTS = {(0, 1): 0.5}


def test_globals_are_read_and_changed(njit, monkeypatch):
    monkeypatch.setitem(globals(), "LOG", [])

    @njit
    def f(k):
        LOG.append(WEIGHTS.get((0, k), -1.0))

    f(1)
    monkeypatch.setitem(WEIGHTS, (0, 2), 2.5)
    f(2)
    f(3)
    assert LOG == [0.5, 2.5, -1.0]


def test_a_signature_converts_the_elements(njit):
    signature = types.ListType(types.float32)(types.List(types.float32), types.Set(types.int64))

    @njit(signature)
    def f(xs, members):
        return [xs[k] for k in members]

    caller = njit(lambda: f([1, 2], {1}))
    assert f([0.1, 2], {0}) == [np.float32(0.1)]
    assert f([], set()) == []
    assert caller() == [2.0]


def test_unsuitable_containers_are_refused(njit):
    length = njit(lambda x: len(x))
    endless = []
    endless += [endless, endless]
    for value, message in (([1, (2,)], "holds both int64 and"), (endless, "hold itself")):
        with pytest.raises(TypingError, match=message):
            length(value)
    for value in ([2**64], [0.5, 2**60 + 1]):
        with pytest.raises(OverflowError):
            length(value)


def test_a_container_that_is_reached_many_ways_is_copied_once(njit):
    nest = [1]
    for _ in range(6):
        nest = [nest] * 100
    assert njit(lambda x: x[5][5][5][5][5][5][0])(nest) == 1


def test_jit_runs_the_original_after_an_overflow(backend):
    @keelback.jit(backend=backend)
    def f(xs, table):
        return xs[0] ** table[1]

    assert f([10], {1: 30}) == 10**30
