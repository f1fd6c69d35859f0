import numpy as np
import pytest

import keelback
from keelback.errors import TypingError


def refusal(function, *args):
    with pytest.raises(TypingError) as raised:
        keelback.njit(function)(*args)
    text = str(raised.value)
    assert len(text.splitlines()) <= 12
    assert "library" not in text and ".rs" not in text
    return text


def marked(text):
    """The source that the carets underline."""
    lines = text.splitlines()
    row = next(row for row, line in enumerate(lines) if "^" in line)
    start = lines[row].index("^")
    return lines[row - 1][start : start + lines[row].count("^")]


def test_an_operator_names_its_types():
    def run(x):
        return 1 + (x + (1, 2))

    text = refusal(run, 5)
    assert "int64 and UniTuple(int64 x 2)" in text
    assert marked(text) == "x + (1, 2)"
    assert "help:" in text


def test_a_conflict_shows_both_places():
    def run(flag):
        value = 1.5
        if flag:
            value = np.zeros(2)
        return value + 1

    text = refusal(run, True)
    assert "value = 1.5" in text and "value = np.zeros(2)" in text
    assert "float64" in text and "array(float64, 1d, C)" in text


def test_an_error_in_the_library_is_shown_at_the_call():
    def run(a):
        return 2 * np.zeros(a, dtype=a)

    assert marked(refusal(run, 1.5)) == "np.zeros(a, dtype=a)"


def test_an_unsupported_keyword_is_named():
    def run(a):
        return np.sum(a, colour=1)

    assert "`colour`" in refusal(run, np.zeros(2))


def test_a_missing_attribute_is_named():
    def run(a):
        return a.shpae[0]

    text = refusal(run, np.zeros(2))
    assert "`shpae`" in text and marked(text) == "a.shpae"


def test_an_error_in_a_callee_is_shown_there():
    def inner(x):
        return x[0]

    def middle(x):
        return inner(x)

    def outer(x):
        return middle(x)

    assert marked(refusal(outer, 1.0)) == "x[0]"


def test_a_missing_argument_is_named():
    def helper(a, tolerance):
        return a

    def run(a):
        return helper(a)

    assert "`tolerance`" in refusal(run, 1)


def test_assigning_a_global_is_refused():
    def run():
        global counter
        counter = 1

    assert "`counter`" in refusal(run)


def test_types_that_never_settle_are_refused():
    def nest(x, n):
        return nest((x,), n - 1) if n else 0

    def grow(n):
        x = ()
        for i in range(n):
            x = x + (i,)
        return x

    assert "nested calls" in refusal(nest, 1, 3)
    assert "`x` can be either" in refusal(grow, 3)


def test_a_yield_that_would_skip_its_cleanup_is_refused():
    def items():
        try:
            yield 1
        finally:
            print("done")

    def run():
        for _ in items():
            break

    assert marked(refusal(run)) == "yield 1"
