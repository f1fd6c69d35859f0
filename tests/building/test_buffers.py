"""`bytearray`, `memoryview`, `array.array` and `numpy.frombuffer`."""

import array
import itertools

import numpy as np
import pytest

from keelback.errors import TypingError


def test_items_are_python_numbers(check):
    def used(buffer, k, value):
        buffer[k] = value
        buffer[:2] = buffer[1:3]
        return len(buffer), sum(buffer), buffer[-1] * 300, buffer[::2], 3 in buffer, buffer

    for buffer in (
        bytearray(b"\1\2\xff"),
        array.array("h", [1, -2, 3, 4]),
        array.array("f", [1] * 3),
    ):
        for k, value in [(0, 3), (-1, 255), (4, 0), (1, -1), (1, 2**15)]:
            check(used, buffer, k, value)


def test_equality_and_bytes(check):
    def compared(a, b):
        return a == b, b != a, memoryview(a) == b, bytes(a)

    for a in (bytearray(b"\1\0"), array.array("h", [1]), array.array("h", [1, 0])):
        for b in (b"\1\0", b"\1\1", array.array("h", [1])):
            check(compared, a, b)


def test_a_buffer_comes_back_as_itself(njit):
    same = njit(lambda buffer: buffer)
    for buffer in (bytearray(3), array.array("d", [1.5])):
        assert same(buffer) is buffer
        buffer.append(1)


def test_memoryviews_share_memory(njit):
    def described(view):
        view[1:][0, 1] = 9
        return view.shape, view.strides, view.nbytes, view.readonly, view.contiguous, view.tobytes()

    ours, theirs = (np.arange(12, dtype=np.int16).reshape(3, 4) for _ in range(2))
    assert njit(described)(ours[:, ::2].data) == described(theirs[:, ::2].data)
    assert (ours == theirs).all()
    assert njit(lambda view: view[1:])(memoryview(b"abc")) == b"bc"
    with pytest.raises(TypeError, match="read-only"):
        njit(described)(memoryview(bytes(4)).cast("B", (2, 2)))
    with pytest.raises(TypingError, match="byte-swapped"):
        njit(described)(np.zeros(2, ">i4").data)


def test_frombuffer(check):
    def read(buffer, count, offset):
        a = np.frombuffer(buffer, np.int16, count, offset)
        return a, a.flags.writeable

    def write(buffer):
        np.frombuffer(buffer, np.uint8)[0] = 7
        np.array(buffer)[1] = 8
        np.asarray(buffer)[2] = 9

    for buffer in (bytes(range(9)), bytearray(range(9)), np.arange(6.0).reshape(2, 3)):
        for count, offset in itertools.product((-1, 0, 2, 99), (-1, 0, 1, 9)):
            check(read, buffer, count, offset)
    check(read, np.arange(6)[::2], -1, 0)
    check(write, array.array("i", [1, 2, 3]))


def test_buffers_made_in_compiled_code(check):
    def made(a, n):
        zeros = bytearray(n)
        memoryview(zeros)[0] = 1
        return zeros, bytearray(b"ab"), bytearray(k * 100 for k in range(n)), a.T.tobytes()

    for n in (-1, 2, 4):
        check(made, np.eye(2, 3, dtype=np.float32), n)
