import numpy as np
import pytest


class SolverError(ValueError):
    pass


class Diverged(SolverError):
    pass


def fail(kind):
    scratch = np.ones(4)
    if kind == 1:
        raise ValueError("plain")
    if kind == 2:
        raise Diverged(f"after {kind} steps", scratch)
    if kind == 3:
        raise KeyError
    return scratch[kind] + 1 // (kind + 1)


KINDS = (0, 1, 2, 3, 9, -1)


def test_the_first_matching_handler_runs(check):
    def run(kind):
        try:
            result = fail(kind)
        except SolverError:
            result = -1.0
        except (ValueError, ArithmeticError):
            result = -2.0
        except IndexError:
            return -3.0
        else:
            result += 100
        return result

    for kind in KINDS:
        check(run, kind)


def test_a_bare_except_catches_everything(check):
    def run(kind):
        try:
            return fail(kind)
        except:
            pass

    for kind in KINDS:
        check(run, kind)


def test_a_handler_sees_what_the_body_had_assigned(check):
    def run(a, n):
        total = 0
        try:
            for i in range(n):
                view = a[: i + 1]
                total += a[i]
        except IndexError:
            return total, i, len(view)
        return total, -1, 0

    for n in (2, 5):
        check(run, np.arange(3.0), n)


def test_a_handler_sees_what_the_body_had_not_assigned(check):
    def run(kind):
        try:
            x = fail(kind)
            y = fail(1)
        except ValueError:
            return x

    for kind in (0, 1):
        check(run, kind)


def test_errors_in_else_and_in_handlers_pass_on(check):
    def run(first, second):
        try:
            fail(first)
        except ValueError:
            fail(second)
        else:
            fail(second)

    for args in [(0, 1), (1, 2), (2, 0), (3, 0)]:
        check(run, *args)


def test_reraising(check):
    def run(kind):
        try:
            try:
                fail(kind)
            except ValueError as error:
                if isinstance(error, Diverged):
                    raise
                print("wrapping")
                raise RuntimeError("wrapped") from error
            except LookupError as error:
                raise error
        except KeyError:
            return 1
        return 0

    for kind in KINDS:
        check(run, kind)


def test_finally_runs_on_every_way_out(check):
    def run(way):
        steps = 0
        for i in range(2):
            held = np.ones(2)
            try:
                steps += 1
                if way == 4:
                    continue
                if way == 5:
                    break
                if way == 6:
                    return steps
                fail(way)
                steps += 10
            finally:
                print(steps, held[0])
                steps += 100
        return steps

    for way in range(7):
        check(run, way)


def test_leaving_a_finally_drops_the_exception(check):
    def run(kind):
        try:
            try:
                return fail(kind)
            finally:
                print("inner")
        finally:
            if kind == 2:
                return -1.0

    for kind in KINDS:
        check(run, kind)


def countdown(n):
    if n == 0:
        raise Diverged("bottom")
    try:
        return countdown(n - 1)
    except Diverged:
        if n < 3:
            raise
        return 6 // (n - 3)
    except ZeroDivisionError:
        return -n


def test_handlers_in_a_recursive_function(check):
    for n in (2, 3, 5):
        check(countdown, n)


def endless(n):
    return endless(n + 1) + 1


def test_catching_endless_recursion(check):
    def run():
        try:
            return endless(0)
        except RecursionError:
            return -1

    check(run)


def test_arguments_reach_python(njit):
    with pytest.raises(Diverged) as raised:
        njit(fail)(2)
    message, scratch = raised.value.args
    assert (message, scratch.tolist()) == ("after 2 steps", [1.0] * 4)
    del raised, scratch


def test_messages_are_formatted_as_python_formats_them(njit):
    @njit
    def run(x, width):
        raise ValueError(f"{{{x:{width}.2f}}} {(width, None)!r} {'text'}")

    with pytest.raises(ValueError) as raised:
        run(1.5, 7)
    assert str(raised.value) == "{   1.50} (7, None) text"
