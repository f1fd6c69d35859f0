import numpy as np


def test_values_alternatives_and_guards(check):
    def run(n):
        match n:
            case 0:
                label = 10
            case 1 | 2 | -1:
                label = 20
            case k if k % 2:
                return k
            case 4 | 6 as k:
                label = 2 * k
        return label

    for n in (0, 2, -1, 5, 6, 8):
        check(run, n)


def test_sequences(check):
    def run(point):
        match point:
            case (0, 0):
                return 0
            case (x, 0) | (0, x):
                return x
            case (x, y):
                return x * y
            case (first, *_, last):
                return first - last
            case _:
                return -1

    for point in [(0, 0), (3, 0), (0, 4), (2, 5), (9, 1, 2), (1,), 7, np.zeros(2)]:
        check(run, point)


def test_classes_and_singletons(check):
    def pick(k):
        if k == 0:
            return None
        if k == 1:
            return (1.5, 2)
        return k

    def run(k):
        match pick(k):
            case None:
                return -1.0
            case int(n) if n > 2:
                return n + 0.5
            case (float(x), _):
                return x
        return 0.0

    for k in range(4):
        check(run, k)


def test_leaving_a_loop_from_a_case(check):
    def run(n):
        total = 0
        for i in range(n):
            match i % 4, i > 5:
                case 0, _:
                    continue
                case _, True:
                    break
            total += i
        return total

    check(run, 20)
