"""Reductions and fills of large arrays, under `parallel=True`."""

import numpy as np
import pytest

import keelback
from keelback import set_num_threads


def summary(a):
    return (a * a + 1).sum(), a.mean(), np.abs(a).min(), a.max(), (a > 2).sum()


def views(a):
    return a, a[::2, ::3], a.T, a[:1, ::2], a[:3, :5], a[:0], a.ravel(), a.reshape(6, 50, -1)[:, 1:]


def test_reductions_of_any_layout(check, rng):
    a = rng.integers(-999, 999, (300, 400)) / 8
    for view in views(a):
        check(summary, view, parallel=True)
    a[250, 3] = np.nan
    check(summary, a, parallel=True)


def test_fills_of_any_layout(check):
    def run(a):
        a[:] = 1.5
        a[1:].fill(2.5)
        return np.full(a.shape, 7)

    for view in views(np.zeros((300, 400)))[:6]:
        check(run, view, parallel=True)


def test_a_sum_runs_in_parallel_and_does_not_depend_on_threads(rng, capsys, request):
    request.addfinalizer(lambda: set_num_threads(keelback.config.NUM_THREADS))
    a, results = rng.normal(size=500_001), set()
    for backend in ("llvm", "cranelift"):
        total = keelback.njit(parallel=True, backend=backend)(lambda a: np.sum(a * a - 1))
        for threads in (1, 2, 4):
            set_num_threads(threads)
            results.add(total(a))
    assert list(results) == [pytest.approx(np.sum(a * a - 1), rel=1e-12)]
    total.parallel_diagnostics()
    assert "this runs in parallel" in capsys.readouterr().out
