"""The default back end: Cranelift's code first, and LLVM's once it is hot."""

import numpy as np
import pytest
from harness.checking import no_leaks
from harness.processes import run_script

import keelback
from keelback import _native, config, notice, options, prange


def tier(dispatcher):
    """Whose code the next call starts in, and how many running functions have moved to LLVM's."""
    return dispatcher._specializations[-1].tier


def nest(a, n):
    total, small = 0.0, np.zeros(4)
    for k in range(n):
        row = a * (k % 7)
        for i in range(len(a)):
            j = 0
            while j < i % 5:
                small[j] += row[i] * 1e-3
                j += 1
        total += row.sum() + small[k % 4]
    return total, small


def one_sum(a, n):
    total = 0.0
    for i in range(n * 1000):
        total += (i % 1000) * 0.1
    return total, np.float32(total) > 5


def containers(a, n):
    seen, words = {}, []
    for k in range(n * 50):
        try:
            seen[k % 100] = str(k) + "!" * (10 // (k % 9))
        except ZeroDivisionError:
            words = [seen.get(1, "none"), str(k)]
    return len(seen), words[0]


def fails_at_the_end(a, n):
    held = a.copy()
    for k in range(n * 1000, -1, -1):
        held[k % len(a)] += 1 / k
    return held


@keelback.njit
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def recursive(a, n):
    return fibonacci(int(np.log2(n) * 1.5) + 12)


@keelback.njit(inline="never")
def spread(a, k):
    low, high = 0.0, 0.0
    for x in a:
        low, high = min(low, x - k), max(high, x * k)
    return low, high, k % 2 == 0


def calls(a, n):
    total = 0.0
    for k in range(n):
        low, high, is_even = spread(a, k)
        total += high if is_even else low
    return total


def tasks(a, n):
    out = np.zeros(64)
    for i in prange(64):
        for k in range(n * 20):
            out[i] = out[i] * 0.5 + (k ^ i)
    return out


def short_tasks(a, n):
    out = np.zeros(8)
    for k in range(n // 10):
        for i in prange(8):
            for x in a:
                out[i] = out[i] * 0.5 + x * k
    return out


def outcome(function, *args):
    try:
        return repr(np.hstack(function(*args), dtype=object).tolist())
    except TypeError:
        return repr(function(*args))
    except ZeroDivisionError as error:
        return repr(error)


@pytest.mark.parametrize(
    "function", [nest, one_sum, containers, fails_at_the_end, recursive, calls, tasks, short_tasks]
)
def test_a_long_first_call_moves_over_and_gives_the_same_bits(function, rng):
    a, given = rng.random(1000), {"parallel": "tasks" in function.__name__}
    pinned, n = keelback.njit(backend="cranelift", **given)(function), 10_000
    with no_leaks():
        # How long a call must be depends on how soon LLVM gets its turn.
        while True:
            tiered = keelback.njit(**given)(function)
            assert outcome(tiered, a, n) == outcome(pinned, a, n)
            if tier(tiered)[1]:
                break
            n *= 3
            assert n < 10**8
        _native.settle()
        assert tier(tiered)[0] == "llvm"
        assert outcome(tiered, a, 100) == outcome(pinned, a, 100)


def test_cold_code_stays_on_cranelift_and_many_short_calls_are_hot():
    add = keelback.njit(lambda x: x + 1)
    assert add(1) == 2
    _native.settle()
    assert tier(add) == ("cranelift", 0)
    assert sum(map(add, range(600))) == 180_300
    _native.settle()
    assert (tier(add), add(1)) == (("llvm", 0), 2)


def test_one_sweep_of_a_large_array_is_hot():
    total = keelback.njit(lambda a: a.sum())
    assert total(np.ones(3_000_000)) == 3e6
    _native.settle()
    assert tier(total)[0] == "llvm"


def test_an_eager_signature_is_checked_at_once_and_generated_when_needed():
    with pytest.raises(keelback.TypingError):
        keelback.njit("f8(f8)")(lambda x: x.missing)
    double = keelback.njit("f8(f8)")(lambda x: 2 * x)
    assert tier(double) is None
    assert (double(2), tier(double)) == (4.0, ("cranelift", 0))


def test_a_build_without_llvm_says_so_once(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(options._CHOICES, "backend", ("auto", "cranelift", "wasm"))
    for _ in range(2):
        # As in a new process.
        notice.say_once.cache_clear()
        keelback.njit(lambda: 1)
    assert capsys.readouterr().err.count("built without LLVM") == 1


BUSY = """
import os, sys, warnings
import numpy as np
from keelback import _native, njit

a = np.ones(3_000_000)
sums = [njit(lambda a: (np.sin(a) * 0 + a).sum()) for _ in range(3)]
for function in sums:
    function.compile("f8(f8[::1])")
assert [function(a) for function in sums] == [3e6] * 3
"""


def test_exit_during_a_background_compilation_is_clean(tmp_path):
    assert run_script(tmp_path, BUSY + "print('done')") == "done\n"


def test_both_sides_of_a_fork_finish_the_background_compilations(tmp_path):
    forking = """
warnings.simplefilter("error")
child = os.fork()
while any(function._specializations[0].tier[0] != "llvm" for function in sums):
    assert [function(a) for function in sums] == [3e6] * 3
if child:
    print(os.waitpid(child, 0)[1])
"""
    assert run_script(tmp_path, BUSY + forking) == "0\n"
