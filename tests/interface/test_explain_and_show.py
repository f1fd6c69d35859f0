"""`explain` and `show`."""

import matplotlib
import numpy as np
import pytest

import keelback


def test_explain_says_what_was_fused_and_which_checks_stay(capsys):
    @keelback.njit(backend="cranelift")
    def gather(a, places):
        scaled = a * 2 + 1
        for i in range(len(places)):
            a[0] += scaled[places[i]]
        return scaled

    gather(np.ones(3), np.arange(3))
    gather.explain()
    remarks = {line.split(", ", 1)[1] for line in capsys.readouterr().out.splitlines()[1:]}
    assert remarks == {
        "`a * 2`: this is fused into what uses it, with no array of its own",
        "`a * 2 + 1`: this is computed into a new array",
        "`scaled[places[i]]`: an index check stays in the loop",
    }


@pytest.fixture
def drawn(monkeypatch):
    """The values in each figure that is shown."""
    matplotlib.use("agg")
    from matplotlib import pyplot

    figures = []

    def show():
        axes = pyplot.gca()
        figures.append(axes.lines[0].get_ydata() if axes.lines else axes.images[0].get_array())
        pyplot.close()

    monkeypatch.setattr(pyplot, "show", show)
    return figures


@pytest.mark.parametrize("shape", [(12,), (3, 4), (3, 2, 2)])
def test_show_draws_from_python_and_from_compiled_code(drawn, shape):
    a = np.arange(12, dtype=np.uint8).reshape(shape).T
    keelback.show(a)
    keelback.njit(lambda a: keelback.show(a), backend="cranelift")(a)
    np.testing.assert_array_equal(drawn[0], a)
    np.testing.assert_allclose(drawn[1], a / 255 if a.ndim == 3 else a)


def test_show_refuses_other_shapes(check):
    with pytest.raises(ValueError, match="RGB"):
        keelback.show(np.ones((2, 2, 2)))
    check(lambda a: keelback.show(a), np.ones((2, 2, 2)))
