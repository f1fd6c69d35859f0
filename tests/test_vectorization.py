"""Loops run in lanes where they should, and no edge of a group of lanes changes an answer."""

import math
import re
import signal

import numpy as np
import pytest

import keelback

# Around each multiple of each number of lanes.
LENGTHS = [0, 1, 2, 3, 7, 8, 9, 15, 16, 17, 18, 31, 32, 33, 39, 40, 63, 64, 65, 100, 300]


def ratios(a, b, out):
    for i in range(len(out)):
        out[i] = math.sqrt(abs(a[i])) / float(b[i]) + 1.0


def waves(x):
    return np.sin(x) * np.exp(-x * x) + np.log(np.abs(x))


def ordered_sum(x):
    total, count = 0.0, 0
    for i in range(len(x)):
        total += math.sqrt(abs(x[i])) / (1.5 + i) / float(x[i])
        count += 2
    return total, count


def conditional_sums(x):
    total, product = -0.0, 1.0
    for i in range(len(x)):
        if i == 5:
            continue
        if x[i] > 0:
            total -= math.sqrt(math.sqrt(x[i]) + math.sqrt(i + x[i]))
        elif x[i] > -1:
            product *= math.sqrt(1 - x[i])
    return total, product


def windows(x, width, out):
    for i in range(width, len(x)):
        total = 0.0
        for j in range(i - width, i):
            total += x[j]
        out[i] = total


def smooth(x, weights, out):
    for i in range(len(out)):
        for k in range(len(weights)):
            out[i] += weights[k] * x[i + k]


def distances(points):
    out = np.zeros((len(points), 2))
    for i in range(len(points)):
        near = far = 0.0
        for j in range(len(points)):
            if i == j:
                continue
            d = math.sqrt(abs(points[i, 0] - points[j, 0]) + abs(points[i, 1] - points[j, 1]))
            near += d
            far = max(far, d)
        out[i, 0], out[i, 1] = near, far
    return out


def escape_times(c, limit, out):
    for i in range(len(c)):
        x = 0.0
        for n in range(limit):
            x = x * x + c[i]
            if not abs(x) < 2:
                out[i] = n
                break


def hailstones(starts, out):
    for i in range(len(starts)):
        n, steps = int(starts[i]), 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        out[i] = 100 // steps


def guarded(x, y, out):
    for i in range(len(x)):
        if 3 <= i < len(y) + 3 and x[i] > 0:
            out[i] = math.sqrt(x[i]) / math.sqrt(1 + y[i - 3] * y[i - 3])


def looked_up(table, keys, out):
    for i in range(len(keys)):
        out[i] = math.sqrt(math.sqrt(table[keys[i]]) + 1) / (i + 1)


def vector_code(function, *args, backend):
    compiled = keelback.njit(function, backend=backend)
    compiled(*args)
    (stages,) = compiled.inspect_ir().values()
    return stages["optimized"]


ONES = np.ones(40)


@pytest.mark.parametrize(
    ("function", "args", "operation"),
    [
        (ratios, (ONES, ONES, ONES.copy()), "sqrt"),
        (waves, (ONES,), "div"),
        (ordered_sum, (ONES,), "sqrt"),
        (windows, (ONES, 3, ONES.copy()), "add"),
        (smooth, (ONES, ONES[:3], np.ones(9)), "mul"),
    ],
)
def test_loops_with_checks_sums_and_inner_loops_use_vectors(backend, function, args, operation):
    assert re.search(rf"f64x\d+ = {operation}", vector_code(function, *args, backend=backend))


@pytest.mark.parametrize("backend_name", ["cranelift", "wasm"])
@pytest.mark.parametrize("function", [lambda a, b: 2 * a + b, lambda a, b: (a * b).sum()])
def test_fused_loops_use_vectors_where_the_generator_makes_none(backend_name, function):
    assert re.search(r"f64x\d+ = mul", vector_code(function, ONES, ONES, backend=backend_name))


def test_iterations_with_their_own_exits_use_vectors():
    code = vector_code(escape_times, ONES, 5, ONES.copy(), backend="llvm")
    assert re.search(r"f64x\d+ = mul", code)


def test_the_terms_of_conditional_sums_use_vectors():
    assert re.search(r"f64x\d+ = sqrt", vector_code(conditional_sums, ONES, backend="llvm"))


def test_a_recurrence_stays_scalar(backend):
    def decay(x):
        for i in range(1, len(x)):
            x[i] = math.sqrt(abs(x[i - 1]))

    assert "f64x" not in vector_code(decay, ONES.copy(), backend=backend)


def test_a_lane_is_not_run_again_on_its_own_result(check, rng):
    def follow(keys, table):
        for i in range(len(keys)):
            root = math.sqrt(math.sqrt(math.sqrt(table[keys[i]])))
            keys[i] = (root > 0.5) + 2**40

    for n in LENGTHS:
        check(follow, rng.integers(0, 9, n), rng.random(9), boundscheck=False)


def test_narrow_elements_and_masks_keep_their_values(check, rng):
    def mix(a, b, mask):
        return a > b, np.where(mask, a, b), a + b, a * np.float32(0.5), a.astype(np.float64) / 3

    for dtype in (np.uint8, np.int32, np.float32):
        for n in (15, 70, 150):
            a, b = rng.integers(0, 120, (2, n)).astype(dtype)
            check(mix, a, b, rng.random(n) < 0.5)


def test_every_length_gives_the_same_bits(check, rng):
    for n in LENGTHS:
        x, y = rng.normal(size=n), rng.normal(size=n)
        check(ratios, x, y, np.zeros(n))
        check(ordered_sum, x)
        check(conditional_sums, x)
        check(conditional_sums, -abs(x))
        check(windows, x, n % 5, np.zeros(n))
        check(smooth, rng.normal(size=n + 4), rng.normal(size=5), y)
        check(escape_times, x, 20, np.full(n, -1, np.int32))
        check(guarded, x, y[: n // 2], np.zeros(n))
        check(looked_up, abs(x), rng.integers(-n // 8, max(n, 1), n), np.zeros(n))
        check(distances, rng.normal(size=(min(n, 41), 2)))


def test_an_error_in_any_lane_follows_the_stores_before_it(check, rng):
    for position in range(0, 70, 3):
        x, y, keys = rng.random(70), rng.random(70), rng.integers(0, 70, 70)
        y[position], keys[position] = 0, 70
        check(ratios, x, y, np.zeros(70))
        check(ordered_sum, y)
        check(looked_up, x, keys, np.zeros(70))
        check(smooth, x[: position + 4], x[:5], y)


def test_a_lane_that_never_ends_does_not_hide_an_earlier_error(check):
    starts = np.arange(2, 66)
    check(hailstones, starts, np.zeros(64, np.int64))
    starts[33:35] = 1, 0
    check(hailstones, starts, np.zeros(64, np.int64))


def test_an_overflow_in_one_lane_is_raised(njit):
    starts, out = np.full(64, 2), np.zeros(64, np.int64)
    starts[37] = 2**62 + 1
    with pytest.raises(OverflowError):
        njit(hailstones)(starts, out)
    assert out.tolist() == [100] * 37 + [0] * 27


@pytest.mark.parametrize(("kernel", "middle"), [(ratios, 70), (smooth, 5)])
def test_overlapping_operands_see_earlier_stores(njit, rng, kernel, middle):
    compiled, memory = njit(kernel), rng.random(300) + 1
    for shift in [-80, -33, -8, -3, -1, 0, 1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 35, 36, 80]:
        for first, second in [(100 + shift, 200), (0, 100 + shift)]:
            ours, theirs = memory.copy(), memory.copy()
            for function, a in [(compiled, ours), (kernel, theirs)]:
                function(a[first : first + 74], a[second : second + middle], a[100:170])
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rare_values_in_any_lane_give_what_they_give_alone(njit, rng, dtype):
    compiled, x = njit(waves), rng.normal(size=400).astype(dtype)
    rare = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e30, 27.0, np.finfo(dtype).smallest_subnormal]
    x[rng.choice(200, 24, replace=False)] = 3 * rare
    alone = np.concatenate([compiled(x[i : i + 1]) for i in range(len(x))])
    np.testing.assert_array_equal(compiled(x), alone)


def test_a_signal_stops_lanes_that_never_finish(njit):
    compiled, zeros = njit(escape_times), np.zeros(64)
    compiled(zeros, 1, zeros.copy())
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            compiled(zeros, 2**62, zeros.copy())
    finally:
        signal.signal(signal.SIGALRM, previous)
