"""`random` in compiled code draws what it draws in Python."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np


def test_real_distributions(check):
    def draws(a, b):
        out = np.empty((200, 11))
        for row in out:
            row[0], row[1] = random.uniform(a, b), random.triangular(0, a + b, a)
            row[2], row[3] = random.gauss(a, b), random.normalvariate(a, b)
            row[4], row[5] = random.lognormvariate(a, b), random.expovariate(a)
            row[6], row[7] = random.gammavariate(a, b), random.betavariate(a, b)
            row[8], row[9] = random.paretovariate(a), random.weibullvariate(a, b)
            row[10] = random.vonmisesvariate(a, b)
        return out, random.random()

    for a, b in (0.3, 1.0), (1.0, 4.5), (8.0, 0.4), (0.0, 1.0), (1.0, -1.0):
        check(draws, a, b, ulps=4)


def test_integers(check):
    def draws(a, b, step, k):
        first = random.getrandbits(k), random.getrandbits(64), random.randrange(a, b, step)
        return first, random.randint(a, b), random.randrange(b), random.random()

    cases = (0, 1, 1, 0), (-5, 64, 3, 32), (9, 2, -2, 33), (1, 1, 1, 5), (0, 5, 0, 1), (0, 5, 1, -1)
    for case in *cases, (-(2**63), 2**63 - 2, 1, 63):
        check(draws, *case)


def test_sequences(check):
    def draws(items, k):
        random.shuffle(items)
        return (
            random.sample(items, k),
            random.choice(items),
            random.choices(items, k=k),
            random.choices("abc", (1, 0, 2.5), k=k),
        )

    for count, k in (1, 0), (5, 6), (20, 5), (30, 5), (80, 7), (90, 7):
        check(draws, list(range(count)), k)


def test_seeding(check):
    def seeded(seed):
        random.gauss(0, 1)
        random.seed(seed)
        return random.gauss(0, 1), random.random()

    for seed in 0, -7, 2**32, -(2**63):
        check(seeded, seed)


def test_python_and_compiled_code_take_turns(njit):
    def draw(own):
        return random.gauss(0, 1), random.random(), own.gauss(0, 1)

    runs = []
    for functions in (draw, draw, draw), (draw, njit(draw), njit(draw)):
        random.seed(1)
        own = random.Random(2)
        runs.append([function(own) for function in functions * 150])
    assert runs[0] == runs[1]


def test_numbas_dialect_has_its_own_streams_in_each_thread(njit):
    @njit(dialect="numba", nogil=True)
    def draw(seed):
        if seed:
            random.seed(seed)
            np.random.seed(seed)
        return random.random(), np.random.random()

    first, second = np.random.RandomState(3).random(2)
    before = random.getstate()
    assert draw(3) == (first, first)
    np.random.seed(1)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(draw, 0).result()[0] != second
    assert draw(0) == (second, second)
    assert random.getstate() == before
