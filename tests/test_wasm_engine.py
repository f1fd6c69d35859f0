"""The Wasm engine shares its process with CPython, and must not get in its way."""

import faulthandler
import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from keelback import njit


@njit(backend="wasm")
def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


@njit(backend="wasm", boundscheck=False)
def unchecked_item(values, index):
    return values[index]


def in_child(task):
    child = multiprocessing.get_context("fork").Process(target=task)
    child.start()
    child.join()
    assert child.exitcode == 0


def test_a_stray_access_raises_whoever_handles_signals():
    def stray_accesses():
        for change_handlers in (faulthandler.disable, lambda: faulthandler.enable(sys.__stderr__)):
            change_handlers()
            with pytest.raises(RuntimeError, match="out of bounds memory access"):
                unchecked_item(np.ones(2), 1 << 28)
            assert unchecked_item(np.ones(2), 1) == 1.0

    assert unchecked_item(np.ones(2), 0) == 1.0
    in_child(stray_accesses)


def test_a_forked_child_runs_old_code_and_compiles_new():
    def both():
        assert depth(20) == 20
        assert njit(backend="wasm")(lambda x: x + 1)(os.getpid()) == os.getpid() + 1

    assert depth(10) == 10
    in_child(both)


def test_recursion_is_deep_and_bounded_on_a_thread_with_little_stack():
    assert depth(1) == 1
    usual = threading.stack_size(128 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(depth, 10_000).result() == 10_000
            assert isinstance(pool.submit(depth, -1).exception(), RecursionError)
    finally:
        threading.stack_size(usual)
