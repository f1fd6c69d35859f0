"""`keelback.typed.List` and `keelback.typed.Dict`."""

import copy
import pickle
from collections.abc import MutableMapping, MutableSequence

import numpy as np
import pytest

import keelback
from keelback import TypingError, types
from keelback.typed import Dict, List

VECTOR = types.float64[:]


def test_both_sides_see_each_others_changes(njit):
    @njit
    def f(items, table):
        items.append(len(table))
        items[0] += 1
        table[len(items)] = np.ones(2)
        return items

    items, table = List([5]), Dict.empty(types.int64, VECTOR)
    assert f(items, table) is items
    items.append(9)
    table[0] = np.zeros(4)[::2]
    f(items, table)
    assert items == [7, 0, 9, 2] and list(table) == [2, 0, 4] and table[4].tolist() == [1, 1]


def test_compiled_code_makes_them(njit):
    @njit
    def f(n):
        inferred, declared = List(), List.empty_list(types.float32)
        table = Dict.empty(key_type=types.UniTuple(types.int64, 2), value_type=types.float64[:])
        nested = Dict.empty(types.unicode_type, types.ListType(types.float64))
        loose = Dict()
        for k in range(n):
            inferred.append(k)
            declared.append(k)
            table[k, k] = np.zeros(k)
            nested.setdefault("a" * k, List()).append(k)
            loose[k] = 0.5
        return inferred, declared, List(range(n)), table, nested, loose, List.empty_list(VECTOR)

    results = f(2)
    assert [str(keelback.typeof(x)) for x in results] == [
        "ListType[int64]",
        "ListType[float32]",
        "ListType[int64]",
        "DictType[UniTuple(int64 x 2),array(float64, 1d, A)]",
        "DictType[unicode_type,ListType[float64]]",
        "DictType[int64,float64]",
        "ListType[array(float64, 1d, A)]",
    ]
    assert results[3][1, 1].shape == (1,) and results[4] == {"": [0.0], "a": [1.0]}


def test_nested_containers_are_shared(njit):
    @njit
    def f(rows):
        rows[0].append(3)
        rows.append([4])

    rows = List([[1]])
    first = rows[0]
    first.append(2)
    f(rows)
    rows[1].append(5)
    assert rows == [[1, 2, 3], [4, 5]] and first == [1, 2, 3]


def test_one_with_no_type_takes_it_from_compiled_code(njit):
    items, table = List(), Dict()
    njit(lambda a, b: (a.append(1.5), b.setdefault(1, 2)))(items, table)
    assert repr(items) == "ListType[float64]([1.5])"
    assert repr(table) == "DictType[int64,int64]({1: 2})"


def test_a_signature_takes_numpys_and_pythons_numbers_alike(njit):
    total = njit(types.float64(types.ListType(types.float64)))(lambda items: sum(items))
    assert total(List(np.arange(3.0))) == total(List([1.0, 2.0])) == 3


def outcome(action, target):
    try:
        return action(target)
    except (IndexError, KeyError, ValueError) as error:
        return type(error)


def test_a_list_acts_as_pythons(rng):
    ours, theirs = List(), []
    assert isinstance(ours, MutableSequence)
    for op, a, b, c in rng.integers((0, -6, -6, -2), (14, 7, 7, 3), (1500, 4)).tolist():
        run = slice(a or None, b or None, c or None)
        action = [
            lambda xs: xs[a],
            lambda xs: xs[run],
            lambda xs: xs.append(a),
            lambda xs: xs.insert(a, b),
            lambda xs: xs.extend(range(a, b)),
            lambda xs: xs.pop(a),
            lambda xs: xs.remove(a),
            lambda xs: xs.__setitem__(a, b),
            lambda xs: xs.__setitem__(run, [a, b]),
            lambda xs: xs.__delitem__(run),
            lambda xs: xs.sort(key=abs if c else None, reverse=a < 0),
            lambda xs: xs.reverse(),
            lambda xs: (a in xs, xs.count(a), xs < [a], xs.copy(), xs.index(a)),
            lambda xs: xs.clear() if a == b else list(reversed(xs)),
        ][op]
        assert outcome(action, ours) == outcome(action, theirs)
        assert ours == theirs


def test_a_dict_acts_as_pythons(rng):
    ours, theirs = Dict(), {}
    assert isinstance(ours, MutableMapping)
    for op, a, b in rng.integers(0, 9, (800, 3)).tolist():
        action = [
            lambda d: d[a],
            lambda d: d.__setitem__(a, b),
            lambda d: d.__delitem__(a),
            lambda d: d.pop(a, None),
            lambda d: d.popitem(),
            lambda d: d.setdefault(a, b),
            lambda d: d.update({a: b, b: a}),
            lambda d: (d.get(a), a in d, d.copy(), list(reversed(d))),
            lambda d: d.clear() if a == b else list(d.values()),
        ][op]
        assert outcome(action, ours) == outcome(action, theirs)
        assert list(ours.items()) == list(theirs.items())


def test_elements_keep_their_declared_type():
    items = List.empty_list(types.int32)
    items.append(1)
    with pytest.raises(TypingError, match="cannot store float64 in a container of int32"):
        items.append(0.5)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_pickling_keeps_the_type(duplicate):
    table = Dict.empty(types.int32, types.ListType(types.float32))
    table[1] = [2.5]
    for original in (table, List(), List.empty_list(types.uint8), List([(1, 2.5)])):
        assert repr(duplicate(original)) == repr(original)


def test_a_pickle_of_another_version_is_refused():
    restore, (_, *rest) = List([1]).__reduce__()
    with pytest.raises(ValueError, match="version 99"):
        restore(99, *rest)
