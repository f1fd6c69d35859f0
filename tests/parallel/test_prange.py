import numpy as np
import pytest

import keelback
from keelback import get_num_threads, get_thread_id, prange

IN_PARALLEL = "this runs in parallel"


def remarks(capsys, function, *args):
    compiled = keelback.njit(parallel=True, backend="cranelift")(function)
    compiled(*args)
    capsys.readouterr()
    compiled.parallel_diagnostics()
    lines = capsys.readouterr().out.splitlines()
    return [line.split("`: ")[1] for line in lines if "`prange(" in line]


def stepped(start, stop, step):
    out = np.zeros(40, np.int64)
    for i in prange(start, stop, step):
        out[i] = i * i
    return out


@pytest.mark.parametrize("bounds", [(0, 40, 1), (-9, 9, 2), (39, 3, -3), (5, 5, 1), (0, 9, 0)])
def test_any_step_and_a_signed_index(check, bounds):
    check(stepped, *bounds, parallel=True)


def scalar_reductions(a):
    total, left, product, count = 0, 1000.0, 1.0, 3
    lowest, highest, any_bits, all_bits, parity = 99, -99, 0, -1, 5
    for i in prange(len(a)):
        x = a[i]
        total += x
        left = left - x / 4
        if x > 0:
            count = 1 + count
        if i < 8:
            product *= 2.0
            product /= 4.0
        lowest = min(lowest, x)
        highest = max(x, highest, -50)
        any_bits |= x
        all_bits &= x | 3
        parity ^= x
    return total, left, product, count, lowest, highest, any_bits, all_bits, parity


def array_reductions(table, into):
    fresh, peak = np.ones(table.shape[1]), np.zeros(table.shape[1])
    before = fresh
    for r in prange(len(table)):
        into += table[r]
        fresh = fresh + table[r] * 2
        peak = np.maximum(peak, table[r])
    return fresh, before, peak


def nested(table):
    total, sums = 0.0, np.zeros(len(table))
    for i in prange(len(table)):
        own = 0.0
        for j in prange(table.shape[1]):
            own += table[i, j]
            total += 1.0
        sums[i] = own
    return total, sums


def histogram(bins, size):
    hist, weights = np.zeros(size, np.int64), np.zeros((size, 2))
    for i in prange(len(bins)):
        b = bins[i]
        hist[b] += 1
        weights[b, i % 2] -= 0.5
    return hist, weights


def own_updates(table, offsets, flat):
    for i in prange(len(table)):
        row = table[i]
        row[0] += 1
        table[i, 1] *= table[i, 0]
        scratch = [0.5]
        for k in range(offsets[i], offsets[i + 1]):
            scratch.append(flat[k])
            flat[k] *= len(scratch)


def counts(rng, *shape):
    return rng.integers(-20, 20, shape)


PARALLEL = {
    scalar_reductions: lambda rng, n: (counts(rng, n),),
    array_reductions: lambda rng, n: (counts(rng, n, 3) / 2, np.ones(3)),
    nested: lambda rng, n: (counts(rng, n, 5) / 2,),
    histogram: lambda rng, n: (rng.integers(0, 7, n), 7),
    own_updates: lambda rng, n: (counts(rng, n, 2), np.arange(n + 1) * 3, np.ones(3 * n)),
}


@pytest.mark.parametrize("function", PARALLEL)
def test_independent_iterations_give_pythons_answer(check, rng, function):
    for n in (1, 3, 1000):
        check(function, *PARALLEL[function](rng, n), parallel=True)


@pytest.mark.parametrize("function", PARALLEL)
def test_independent_iterations_run_in_parallel(capsys, rng, function):
    assert remarks(capsys, function, *PARALLEL[function](rng, 3)) == [IN_PARALLEL]


def test_an_empty_loop_leaves_its_reductions(check):
    def run(n, total):
        for i in prange(n):
            total += i
        else:
            total *= 2
        return total

    for n in (0, -5, 4):
        check(run, n, 7, parallel=True)


def test_a_histogram_much_larger_than_its_loop(check):
    check(histogram, np.array([5, 5, 99_999]), 100_000, parallel=True)


def running_total(a):
    for i in prange(1, len(a)):
        a[i] += a[i - 1]


def carried(a):
    state = 1
    for i in prange(len(a)):
        state = (state * 3 + a[i]) % 1000
    return state


def read_while_reduced(a):
    total = 0
    for i in prange(len(a)):
        total += a[i]
        a[i] = total


def last_index(a):
    for i in prange(len(a)):
        a[i] = 0
    return i


def shared_scratch(a):
    scratch = np.zeros(2, np.int64)
    for i in prange(len(a)):
        for k in range(2):
            scratch[k] = a[i] + k
        a[i] = scratch[0] * scratch[1]


def largest_in_bin(a):
    best = np.zeros(3, np.int64)
    for i in prange(len(a)):
        if a[i] > best[a[i] % 3]:
            best[a[i] % 3] = a[i]
    return best


def leaves_early(a):
    for i in prange(len(a)):
        if a[i] > 15:
            return i
    return -1


def remember(found, x):
    found.append(x)


def grows_a_list(a):
    found = []
    for i in prange(len(a)):
        remember(found, a[i])
    return found


def prints(a):
    for i in prange(len(a)):
        print(a[i])


IN_ORDER = {
    running_total: "writes elements of `a` that other iterations use",
    carried: "assigns `state`",
    read_while_reduced: "assigns `total`",
    last_index: "assigns `i`",
    shared_scratch: "writes the same elements of `scratch`",
    largest_in_bin: "updates parts of `best`",
    leaves_early: "may leave the loop",
    grows_a_list: "changes a container",
    prints: "prints",
}


@pytest.mark.parametrize("function", IN_ORDER)
def test_dependent_iterations_give_pythons_answer(check, rng, function):
    check(function, counts(rng, 2000), parallel=True)


@pytest.mark.parametrize("function", IN_ORDER)
def test_diagnostics_say_why_a_loop_runs_in_order(capsys, rng, function):
    [remark] = remarks(capsys, function, counts(rng, 3))
    assert "runs in order" in remark and IN_ORDER[function] in remark


def test_the_first_failing_iteration_raises(njit):
    @njit(parallel=True)
    def run(a):
        for i in prange(len(a)):
            held = np.full(3, a[i])
            if a[i] < 0:
                raise ValueError(i, held)

    a = np.ones(5000)
    a[[1234, 1300, 2600, 4999]] = -1
    for _ in range(20):
        with pytest.raises(ValueError) as raised:
            run(a)
        assert raised.value.args[0] == 1234
    assert raised.traceback[-1].statement.lines[0].strip() == "raise ValueError(i, held)"
    del raised


def test_an_error_in_a_loop_can_be_caught(check):
    def run(a, n):
        total = 0
        try:
            for i in prange(n):
                total += a[i]
        except IndexError:
            return -1
        return total

    for n in (100, 300):
        check(run, np.arange(200), n, parallel=True)


def test_large_array_expressions(check, rng):
    def run(a, b, out):
        out[1:] = a[:-1] * 2 + b
        a += a[::-1]
        return np.sqrt(abs(a)) - out

    a = rng.random((300, 400))
    for view in (a, a[::2, ::3], a.T, a[:2], a.ravel()):
        check(run, view, view[0], np.zeros_like(view), parallel=True)


def test_declared_locals_apply_inside_the_loop(njit):
    @njit(parallel=True, locals={"small": keelback.int8})
    def run(out):
        for i in prange(len(out)):
            small = i
            out[i] = small
        return out[200]

    assert run(np.zeros(300)) == 200 - 256


def test_each_thread_may_have_its_own_row(njit):
    @njit(parallel=True)
    def run(n):
        rows = np.zeros((get_num_threads(), 2), np.int64)
        for i in prange(n):
            rows[get_thread_id(), i % 2] += 1
        return rows.sum()

    assert run(100_000) == 100_000
