import gc
import itertools
import traceback

import numpy as np
import pytest


def pairs(a, labels):
    for i, x in enumerate(a):
        if x < 0:
            raise ValueError(f"negative at {i}")
        yield labels[i % len(labels)], a[:i] * x, [i]


def test_python_steps_through_a_compiled_generator(njit):
    args = np.arange(4.0), ["a", "b"]
    compiled = njit(pairs)(*args)
    assert iter(compiled) is compiled
    assert repr(list(compiled)) == repr(list(pairs(*args)))
    assert list(compiled) == []


def test_generators_of_one_function_are_independent(njit):
    @njit
    def naturals(n):
        while True:
            print(n)
            yield n
            n += 1

    first, second = naturals(0), naturals(10)
    assert [next(first), next(second), next(first)] == [0, 10, 1]
    first.close()
    assert list(first) == [] and list(itertools.islice(second, 2)) == [11, 12]


def test_a_function_may_return_a_generator(njit):
    @njit
    def squares(n):
        return (k * k for k in range(n) if k % 2)

    assert list(squares(6)) == [1, 9, 25]


def test_an_exception_ends_it(njit):
    items = njit(pairs)(np.array([1.0, -1.0, 2.0]), ["a"])
    next(items)
    with pytest.raises(ValueError, match="negative at 1") as raised:
        next(items)
    assert traceback.extract_tb(raised.tb)[-1].line.startswith("raise ValueError")
    assert list(items) == []


def test_each_side_sees_the_others_writes_to_an_array(njit):
    @njit
    def doubling(a, log):
        for i in range(len(a)):
            a[i] *= 2
            log.append(i)
            yield a[i]

    a, log = np.ones(3), []
    items = doubling(a, log)
    assert (next(items), a.tolist(), log) == (2, [2, 1, 1], [0])
    a[1] = 5
    assert (next(items), a.tolist(), log) == (10, [2, 10, 1], [0, 1])


def test_it_outlives_its_function_and_its_arguments(njit):
    items = njit(pairs)(np.arange(3.0), ["x" * 50])
    gc.collect()
    assert [label for label, _, _ in items] == ["x" * 50] * 3
