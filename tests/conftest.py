"""Fixtures that run a test on every back end. `docs/contributing.md` describes them."""

import functools
import os
import signal

import numpy as np
import pytest

# Before Keelback loads, and for the processes that tests start.
os.environ["KEELBACK_VERIFY"] = "1"
os.environ["KEELBACK_NUM_THREADS"] = "4"

from harness.checking import Checker, no_leaks

import keelback
import keelback.source

BACKENDS = ("llvm", "cranelift", "wasm")
PASSED = pytest.StashKey[bool]()


def pytest_addoption(parser):
    parser.addoption(
        "--backend",
        action="append",
        choices=BACKENDS,
        help="test this back end only; may be repeated",
    )
    parser.addoption(
        "--rebuilt",
        action="store_true",
        help="run the `check` tests on source that is rebuilt from code objects",
    )


def pytest_configure(config):
    # A shell's background job ignores SIGINT, which some tests need to end their endless loops.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if config.getoption("rebuilt"):
        keelback.source.find = lambda function: None


def pytest_collection_modifyitems(config, items):
    if config.getoption("rebuilt"):
        items[:] = [item for item in items if "check" in item.fixturenames]


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        metafunc.parametrize("backend", metafunc.config.getoption("backend") or BACKENDS)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    item.stash[PASSED] = True
    return result


@pytest.fixture(scope="module")
def checkers():
    """One for each back end, so that a file's tests share compiled code."""
    return {backend: Checker(backend) for backend in BACKENDS}


@pytest.fixture
def check(checkers, backend):
    """Compiles a function, and requires it to do what it does undecorated."""
    return checkers[backend].check


@pytest.fixture
def njit(backend, request):
    """`keelback.njit` on this back end. The test must leave no block allocated."""
    # A failed test's traceback still holds its results.
    with no_leaks(applies=lambda: PASSED in request.node.stash):
        yield functools.partial(keelback.njit, backend=backend)


@pytest.fixture
def rng():
    return np.random.default_rng(20_250_101)
