import fractions
import json
import traceback

import numpy as np
import pytest

import keelback
from keelback import TypingError, objmode


def test_values_go_in_and_come_out(check):
    suffix = "!"

    def run(a, n, names):
        total = 0.0
        for k in range(n):
            with objmode(ratio="float64", row=keelback.float64[:], text="unicode_type"):
                scratch = fractions.Fraction(k, n)
                ratio = float(scratch)
                row = np.array(sorted(a, reverse=True))[::2]
                text = json.dumps(names) + suffix
                a[0] += 1
            total += ratio + row[0] + a[0] + len(text)
        return total, row, text

    check(run, np.arange(5.0), 3, {"x": [1, 2]})


def test_a_block_with_no_results(check):
    def run(x):
        with objmode:
            print(f"{x:>{5}}", fractions.Fraction(x, 4))
        with objmode():
            print("again")

    check(run, 6)


def test_a_container_comes_back_when_it_is_declared(check):
    table = keelback.types.DictType(keelback.int64, keelback.float64)

    def run(n):
        with objmode(roots=table):
            roots = keelback.typed.Dict.empty(keelback.int64, keelback.float64)
            roots.update((k, k**0.5) for k in range(n))
        return roots[4]

    check(run, 5)


def test_its_exceptions_can_be_caught(check):
    def run(text):
        try:
            with objmode(value="int64"):
                value = json.loads(text)["x"]
            return value, ""
        except KeyError:
            return -1, ""
        except ValueError as error:
            return -2 - isinstance(error, json.JSONDecodeError), str(error)

    for text in ('{"x": 3}', "{}", "{", "[]"):
        check(run, text)


def test_a_traceback_shows_the_line_in_the_block(njit):
    @njit
    def run(n):
        with objmode():
            fractions.Fraction(1, 1)
            1 / n

    with pytest.raises(ZeroDivisionError) as raised:
        run(0)
    assert traceback.extract_tb(raised.tb)[-1].line == "1 / n"


def test_a_result_of_another_type_is_an_error(njit):
    @njit
    def run():
        with objmode(x="float64[:]"):
            x = np.zeros(2, np.int8)
        return x

    with pytest.raises(TypeError, match=r"gave array\(int8, 1d, C\), but declares array\(float64"):
        run()


def test_changing_a_copied_list_is_an_error(njit):
    @njit
    def run():
        items = [1]
        with objmode():
            items.append(2)
        return items

    with pytest.raises(TypeError, match="changed `items`"):
        run()


def test_an_undeclared_result_and_a_way_out_are_refused():
    def undeclared():
        with objmode():
            x = 1
        return x

    def leaves():
        with objmode():
            return 1

    for function, problem in [
        (undeclared, "`x` is used after"),
        (leaves, "only be left by its end"),
    ]:
        with pytest.raises(TypingError, match=problem):
            keelback.njit(function)()
