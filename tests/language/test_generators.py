import numpy as np
import pytest


def countdown(n):
    while n > 0:
        yield n
        n -= 1


def framed(a):
    yield -1
    for i in range(len(a)):
        if a[i] < 0:
            return
        if a[i] % 2:
            yield a[i]
        else:
            scaled = a * 2
            yield scaled[i]
            yield scaled[0]
    yield -2


def tree(depth):
    if depth > 0:
        yield from tree(depth - 1)
        yield depth
        yield from tree(depth - 1)


def guarded(a, n):
    for i in range(n):
        try:
            yield a[i]
            yield 6 // i
        except IndexError:
            yield -1
        except ZeroDivisionError:
            pass


def rows(n):
    for i in range(n):
        row = np.full(2, i)
        yield row
        print(row[0])


def test_a_loop_over_a_generator(check):
    def run(n, limit):
        total = 0
        for k in countdown(n):
            if k == 4:
                continue
            total += k
            if total > limit:
                break
        else:
            total = -total
        return total

    for limit in (8, 100):
        check(run, 6, limit)


@pytest.mark.parametrize("a", [[], [1, 2, 3], [2, -1, 3]])
def test_several_yields(check, a):
    def directly(a):
        for x in framed(a):
            print(x)

    def until_large(a):
        for x in framed(a):
            if x > 3:
                return x
        return 0

    def through_a_variable(a):
        items = framed(a)
        for x in items:
            print(x)

    for run in (directly, until_large, through_a_variable):
        check(run, np.array(a, np.int64))


def test_a_generator_resumes_where_a_loop_left_it(check):
    def run(n):
        items = countdown(n)
        for x in items:
            if x == 3:
                break
        for x in items:
            print(x)
        for x in items:
            print("never")

    check(run, 5)


def test_a_generator_does_nothing_until_it_is_asked(check):
    def run(n):
        items = rows(n)
        print("made")
        for row in items:
            print(row[1] + 10)
            if row[0] == 1:
                break

    check(run, 4)


def test_recursive_generator(check):
    def run(depth):
        for x in tree(depth):
            print(x)

    check(run, 3)


def test_handlers_in_a_generator_see_only_its_own_errors(check):
    def run(a, fail_at):
        for x in guarded(a, 4):
            print(x)
            if x == fail_at:
                a[100] = 0

    for fail_at in (6, 99):
        check(run, np.array([10, 20]), fail_at)


def test_an_exception_finishes_a_generator(check):
    def reciprocals(n):
        for k in range(-n, n):
            yield 1 / k

    def run(n):
        items = reciprocals(n)
        try:
            for x in items:
                print(x)
        except ZeroDivisionError:
            print("caught")
        for x in items:
            print("never")

    check(run, 2)


def test_generator_expressions(check):
    def run(a, k):
        total = 0.0
        for x in (v * k + j for v in a if v > 0 for j in range(2)):
            total += x
            k += 1
        return total

    check(run, np.array([1.0, -2.0, 3.0]), 2)


def test_a_stored_generator_expression_sees_later_assignments(check):
    def run(a, k):
        scaled = (v * k for v in a if v)
        k = 10
        for x in scaled:
            print(x)

    check(run, np.arange(3), 2)


def test_a_generator_passed_to_a_function(check):
    def first(items):
        for item in items:
            return item

    def run(n):
        items = countdown(n)
        return first(items), first(items), first(items)

    check(run, 2)
