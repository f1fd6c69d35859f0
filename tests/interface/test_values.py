"""Values on their way into and out of compiled code."""

import gc
import math
import sys
import weakref

import numpy as np
import pytest

from keelback import TypingError, njit, typeof


def identity(value):
    return value


def test_numbers_come_back_as_pythons_own(njit):
    given = (
        *(True, -(2**63), 2**63, 2**64 - 1, -0.0, 1 - 2j),
        *(np.bool_(True), np.int8(-128), np.uint16(65535), np.int32(-7), np.uint64(2**64 - 1)),
        *(np.float16(0.1), np.float32(0.1), np.float64(0.1), np.complex64(0.1 - 3j)),
    )
    expected = tuple(x.item() if isinstance(x, np.generic) else x for x in given)
    assert repr(njit(identity)(given)) == repr(expected)


def test_constants_come_back_as_themselves():
    given = (
        None,
        ...,
        "é",
        b"x",
        (),
        float,
        np.int16,
        np.dtype("f4"),
        math,
        identity,
        len,
        KeyError,
    )
    assert njit(identity)(given) == given


def test_python_and_numpy_ints_get_their_own_code():
    square = njit(lambda x: x * x)
    assert square(np.int64(2**32)) == 0
    with pytest.raises(OverflowError):
        square(2**32)
    assert len(square.signatures) == 1


@pytest.mark.parametrize("value", [2**64, -(2**63) - 1, (1, 10**30)])
def test_an_int_beyond_64_bits_is_an_overflow(value):
    with pytest.raises(OverflowError, match="too large"):
        njit(identity)(value)


def test_a_result_may_be_none_or_a_value(njit):
    @njit
    def maybe(a, wanted):
        return (a, 1.5) if wanted else None

    a = np.ones(2)
    assert maybe(a, False) is None
    assert maybe(a, True)[0] is a


def unaligned(count):
    return np.zeros(8 * count + 1, np.uint8)[1:].view(np.float64)


def test_an_argument_comes_back_as_the_same_object(njit):
    cube = np.arange(24.0).reshape(2, 3, 4)
    arrays = (
        *(cube, cube.T, cube[::-1, 1:, ::2], cube[:0], cube[0, :1], np.array(5), unaligned(3)),
        *(np.broadcast_to(cube[0, 0], (5, 4)), np.ones((1,) * 32, np.complex64)),
    )
    counts = [sys.getrefcount(array) for array in arrays]
    assert list(map(id, njit(identity)(arrays))) == list(map(id, arrays))
    assert [sys.getrefcount(array) for array in arrays] == counts


def test_a_view_shares_and_keeps_its_base(njit):
    base = np.arange(6.0)
    view = njit(lambda a: a[::-2])(base)
    assert np.shares_memory(view, base)
    reference = weakref.ref(base)
    del base
    gc.collect()
    assert view.tolist() == [5, 3, 1]
    del view
    assert reference() is None


def test_new_arrays_outlive_their_function_and_may_share_memory(njit):
    def make():
        whole = np.zeros(4)
        return whole, whole[2:]

    whole, tail = njit(make)()
    gc.collect()
    tail[0] = 7
    assert whole.tolist() == [0, 0, 7, 0]
    whole.flags.writeable = False
    whole.flags.writeable = True


def test_overlapping_arguments_see_each_others_writes_even_if_the_call_raises(njit):
    def smear(target, source, stop):
        for i in range(stop):
            target[i] = source[i] + 1

    def run(function, first, second, stop):
        base = np.arange(12.0)
        try:
            function(base[first], base[second], stop)
        except IndexError:
            base += 0.5
        return base.tolist()

    rng = np.random.default_rng(0)
    compiled = njit(smear)
    for _ in range(60):
        first, second = (slice(rng.integers(12), None, rng.choice([-3, -1, 2])) for _ in range(2))
        stop = int(rng.integers(6))
        assert run(compiled, first, second, stop) == run(smear, first, second, stop)


def test_unaligned_and_interleaved_elements_are_written_in_place(njit):
    @njit
    def count_up(a):
        for i in range(a.shape[0]):
            a[i] += i

    records = np.zeros(40, [("tag", "u1"), ("value", "f8")])
    records["tag"] = 9
    for array in (unaligned(40), records["value"]):
        count_up(array)
        assert array.tolist() == list(range(40))
    assert set(records["tag"]) == {9}


def test_subclasses_that_change_nothing_are_arrays(tmp_path):
    class Labelled(np.ndarray):
        def __array_finalize__(self, parent):
            self.label = "x"

    mapped = np.memmap(tmp_path / "data", np.float64, "w+", shape=2)
    first = njit(lambda a: a[0])
    assert (first(np.ones(2).view(Labelled)), first(mapped)) == (1, 0)


class Doubled(np.ndarray):
    def __getitem__(self, index):
        return 2 * super().__getitem__(index)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (np.ma.array([1.0]), "class `numpy.ma.MaskedArray`"),
        (np.ones((1, 1)).view(np.matrix), "class `numpy.matrix`"),
        (np.ones(1).view(Doubled), "Doubled"),
        (np.ones(1, ">f8"), "byte-swapped"),
        (np.ones(1, object), "dtype `object`"),
        (np.ones(1, "U3"), "dtype `<U3`"),
        (np.ones(1, np.longdouble), "dtype `float128`"),
        (np.broadcast_to(np.uint8(1), 2**57), r"at most 2\*\*56"),
        (tuple(range(10_001)), "10000 items"),
        (object(), "values of type `object`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_compiled_code_lacks_is_refused_by_name(value, words):
    compiled = njit(identity)
    compiled(np.ones(1))
    with pytest.raises(TypingError, match=words) as caught:
        compiled(value)
    assert "def identity(value):" in str(caught.value)
    with pytest.raises(TypingError, match=words):
        typeof(value)


def test_deeply_nested_tuples_are_refused():
    nested = ()
    for _ in range(1000):
        nested = (nested,)
    with pytest.raises(TypingError, match="nested 32 deep"):
        njit(identity)(nested)
