"""Deep copies in which arrays keep their strides, alignment, writability and overlaps."""

import copy
import ctypes

import numpy as np
from numpy.lib.array_utils import byte_bounds

ALIGNMENT = 64
FILLER = 0xA5


class Copy:
    def __init__(self, original):
        reached = {}
        reach(original, reached)
        # Compiled functions are shared, as `deepcopy` shares plain ones.
        memo = {key: value for key, value in reached.items() if hasattr(value, "py_func")}
        arrays = [value for value in reached.values() if is_plain_array(value)]
        self.spans = [Span(group) for group in overlapping(arrays)]
        for span in self.spans:
            memo |= {id(array): span.copy_of(array) for array in span.arrays}
        self.value = copy.deepcopy(original, memo)

    def has_stray_writes(self):
        return any(span.has_stray_writes() for span in self.spans)


class Span:
    """A copy of the memory under some arrays, with a margin on both sides."""

    def __init__(self, arrays):
        self.arrays = arrays
        lows, highs = zip(*map(byte_bounds, arrays), strict=True)
        low, size = min(lows), max(highs) - min(lows)
        self.memory = np.full(size + 3 * ALIGNMENT, FILLER, np.uint8)
        start = ALIGNMENT + (low - address(self.memory)) % ALIGNMENT
        self.origin = low - start
        ctypes.memmove(address(self.memory) + start, low, size)
        self.initial = self.memory.copy()

    def copy_of(self, array):
        offset = address(array) - self.origin
        view = np.ndarray(array.shape, array.dtype, self.memory, offset, array.strides)
        view.flags.writeable = array.flags.writeable
        return view

    def has_stray_writes(self):
        changed = self.memory != self.initial
        for array in self.arrays:
            shape, strides = (*array.shape, array.itemsize), (*array.strides, 1)
            np.ndarray(shape, bool, changed, address(array) - self.origin, strides)[...] = False
        return changed.any()


def reach(value, reached):
    if isinstance(value, int | float | str) or id(value) in reached:
        return
    reached[id(value)] = value
    if isinstance(value, dict):
        parts = value.values()
    elif isinstance(value, tuple | list):
        parts = value
    elif hasattr(value, "__dict__") and not hasattr(value, "__name__"):
        parts = vars(value).values()
    else:
        parts = ()
    for part in parts:
        reach(part, reached)


def is_plain_array(value):
    return type(value) is np.ndarray and not value.dtype.hasobject


def address(array):
    return array.__array_interface__["data"][0]


def overlapping(arrays):
    """Groups of arrays, such that no two groups have a byte in common."""
    groups, end = [], -1
    for array in sorted(arrays, key=byte_bounds):
        low, high = byte_bounds(array)
        if low >= end:
            groups.append([])
        groups[-1].append(array)
        end = max(end, high)
    return groups
