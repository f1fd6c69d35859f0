import math
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import keelback
from keelback import get_num_threads, get_thread_id, prange, set_num_threads


def rounded_sums(a, bins):
    total, hist = 0.0, np.zeros(5)
    for i in prange(len(a)):
        total += math.sin(a[i])
        hist[bins[i]] += a[i]
    return total, hist.tolist()


@pytest.fixture
def all_threads_afterwards():
    yield
    set_num_threads(keelback.config.NUM_THREADS)


def test_results_do_not_depend_on_threads_or_generator(rng, all_threads_afterwards):
    args = rng.random(100_001), rng.integers(0, 5, 100_001)
    results = []
    for backend in ("llvm", "cranelift"):
        compiled = keelback.njit(parallel=True, backend=backend)(rounded_sums)
        for threads in (1, 2, 3, 4):
            set_num_threads(threads)
            results.append(compiled(*args))
    assert all(result == results[0] for result in results)


@keelback.njit(parallel=True, nogil=True)
def thread_ids(n):
    ids = np.zeros(n, np.int64)
    for i in prange(n):
        x = 1.0
        for _ in range(100_000):
            x = math.sqrt(x + i)
        ids[i] = get_thread_id() + (x < 0)
    return ids


def test_the_thread_count_bounds_the_threads_that_work(all_threads_afterwards):
    assert get_num_threads() == 4
    set_num_threads(2)
    seen = set()
    deadline = time.monotonic() + 30
    while len(seen) < 2 and time.monotonic() < deadline:
        seen.update(thread_ids(64))
    assert seen == {0, 1}


@pytest.mark.parametrize("count", [0, -1, 5, 2**70])
def test_a_thread_count_out_of_range_is_refused(count):
    with pytest.raises(ValueError, match="from 1 to 4"):
        set_num_threads(count)


def test_a_bad_environment_variable_is_refused():
    environment = {**os.environ, "KEELBACK_NUM_THREADS": "many"}
    ran = subprocess.run(
        [sys.executable, "-c", "import keelback"], env=environment, capture_output=True, text=True
    )
    assert "KEELBACK_NUM_THREADS must be" in ran.stderr


@keelback.njit(parallel=True, nogil=True)
def triangle(n):
    total = 0
    for i in prange(n):
        total += i
    return total


@keelback.njit(parallel=True, nogil=True)
def tetrahedron(n):
    total = 0
    for i in prange(n):
        total += triangle(i)
    return total


def test_loops_nest_and_run_beside_each_other():
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(tetrahedron, range(300, 360)))
    assert results == [math.comb(n, 3) for n in range(300, 360)]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_threads_of_its_own():
    thread_ids(8)
    if (child := os.fork()) == 0:
        signal.alarm(60)
        while thread_ids(32).max() == 0:
            pass
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def test_idle_threads_sleep():
    triangle(10_000)
    time.sleep(0.1)
    workers = [
        task for task in os.listdir("/proc/self/task") if name_of(task).startswith("keelback-")
    ]
    states = [
        open(f"/proc/self/task/{task}/stat").read().rpartition(") ")[2][0] for task in workers
    ]
    assert states == ["S"] * 3


def name_of(task):
    with open(f"/proc/self/task/{task}/comm") as file:
        return file.read()


@pytest.mark.parametrize("endless", [0, 63])
def test_ctrl_c_stops_every_thread(endless):
    @keelback.njit(parallel=True, nogil=True)
    def spin(endless, out):
        for i in prange(len(out)):
            x = 0.5
            while i == endless and x < 2:
                x = math.cos(x)
            out[i] = x

    spin(-1, np.zeros(64))
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        spin(endless, np.zeros(64))
    assert triangle(100) == 4950
