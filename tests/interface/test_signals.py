"""Ctrl-C, and other threads' turns, during a long call."""

import _thread
import signal
import threading
import traceback

import numpy as np
import pytest


def spin(x):
    steps = 0
    while x > 0 and steps < 10**9:
        x = x * 0.5 + 1
        steps += 1
    return x


@pytest.mark.parametrize("nogil", [False, True])
def test_a_signal_stops_a_long_loop(njit, nogil):
    compiled = njit(lambda a: spin(a[0]), nogil=nogil)
    compiled(np.zeros(1))
    earlier = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            compiled(np.ones(1))
    finally:
        signal.signal(signal.SIGVTALRM, earlier)
    assert traceback.extract_tb(caught.tb)[-1].name == "spin"


def test_other_threads_run_during_a_call_that_shares_nothing(njit):
    compiled = njit(spin)
    compiled(0.0)
    timer = threading.Timer(0.02, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt) as caught:
        timer.start()
        compiled(1.0)
        timer.join()
    assert traceback.extract_tb(caught.tb)[-1].name == "spin"
