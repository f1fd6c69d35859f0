"""The generators behind `numpy.random` and `random`, imported when a draw is first compiled."""

import os
import random
import threading

import numpy as np

numpy = np.random.mtrand._rand
python = random._inst


class _Own(threading.local):
    """Numba's dialect gives compiled code streams of its own, in each thread and process."""

    def __init__(self) -> None:
        self.numpy = np.random.RandomState()
        self.python = random.Random()


_own = _Own()
os.register_at_fork(after_in_child=lambda: _Own.__init__(_own))
