"""New arrays, conversions, attributes and dtypes."""

import numpy as np
import pytest
from harness.arrays import DTYPES, FLOATS, INTEGERS, LAYOUTS, sample, samples

from keelback.errors import TypingError


def test_filled_arrays(check):
    def make(n):
        fortran = np.ones((n, 2), np.int16, order="F")
        return np.zeros(n), fortran, np.full((2, n), 1.5), np.full((), n), np.empty((n, 3)).shape

    for n in (0, 3, np.uint8(2), -1):
        check(make, n)
    for value in (255, 256, 2.5, (1, 2), (1, 2, 3)):
        check(lambda value: np.full((3, 2), value, np.uint8), value)


def test_impossible_sizes_raise(check):
    for shape in ((2**40, 2**40), (2**62, 1), (2**62, 0), (2**25, 2**25), (-1, -1), (0, -1)):
        assert isinstance(check(lambda shape: np.empty(shape).ndim, shape), Exception)


def test_arrays_like_others(check, rng):
    def like(a):
        other = np.zeros_like(a, shape=(2, 1))
        return np.zeros_like(a), np.ones_like(a, float), np.full_like(a, 2.5), other

    for a in samples(rng, 2, ["int32"]):
        check(like, a)
    check(lambda a: np.empty_like(a).strides, sample(rng, (2, 3), layout="F"))


def test_dtypes_are_named_in_every_way(check):
    def make(a):
        by_class = np.zeros(1, bool), np.zeros(1, int), np.zeros(1, complex), np.zeros(1, np.uint16)
        by_text = np.zeros(1, "f4"), np.zeros(1, "int8"), np.zeros(1, "<u8"), np.zeros(1, "?")
        return by_class, by_text, np.zeros(1, a.dtype), np.zeros(1, np.dtype("e"))

    check(make, np.ones(1, np.complex64))


def test_an_unknown_dtype_is_refused(njit):
    with pytest.raises(TypingError, match="not understood"):
        njit(lambda: np.zeros(1, "float7"))()


def test_arange(check, rng):
    def spans(start, stop, step):
        return np.arange(stop), np.arange(start, stop), np.arange(start, stop, step)

    for _ in range(30):
        check(spans, *rng.integers(-9, 9, 3).tolist())
        check(spans, *(rng.integers(-30, 30, 3) / 10).tolist())
    check(spans, 0.0, np.nan, 1.0)
    check(spans, np.int8(1), np.float32(4), 1)
    check(lambda: (np.arange(250, 260, dtype=np.uint8), np.arange(0.5, 9, 1.7, dtype=np.int32)))
    check(lambda: (np.arange(0, 3, 0.1, np.float32), np.arange(stop=3), np.arange(5, step=2)))


def test_linspace_is_bit_equal_to_numpys(check, rng):
    def spaced(start, stop, num, endpoint):
        return np.linspace(start, stop, num, endpoint, retstep=True)

    for num in (-1, 0, 1, 2, 7, 50):
        for endpoint in (True, False):
            check(spaced, *rng.normal(size=2).tolist(), num, endpoint)
            check(spaced, 0.0, 5e-324, num, endpoint)
            check(spaced, np.float32(0.1), 3, num, endpoint)
    check(lambda: np.linspace(-5, 5, 8, dtype=np.int16))
    check(lambda a: np.linspace(a, 2, 4, axis=-1), sample(rng, 3))


def test_arrays_from_sequences(check, rng):
    def build(x, v):
        nested = np.array([[1, x], [True, 4]])
        return nested, np.array(x), np.array((v, v)), np.array(()), np.array([1, 2], ndmin=2)

    check(build, 2.5, sample(rng, 3, "int8"))
    check(build, np.uint8(2), sample(rng, (2, 2), layout="F"))
    check(lambda n: np.asarray(range(1, n, 2), np.float32), 8)
    check(lambda n: np.array((1, n), np.uint8), 256)
    check(lambda a, b: np.array((a, b)), np.ones(2), np.ones(3))


def test_arrays_to_and_from_lists(check, rng):
    def round_trip(a):
        rows = a.tolist()
        return rows, np.array(rows), np.asarray(rows[0], complex), np.sum([row for row in a], 0)

    def ragged(n):
        return np.array([list(range(2)), list(range(n))][:])

    for dtype in ("bool", "int8", "complex64"):
        check(round_trip, sample(rng, (2, 3), dtype, "F"))
    check(round_trip, np.ones((2, 0)))
    for n in (2, 3):
        check(ragged, n)


def test_conversions_copy_only_when_numpys_do(check, rng):
    def touch(a):
        np.asarray(a)[0, 0] = 1
        np.array(a)[0, 1] = 2
        np.ascontiguousarray(a[:])[0, 2] = 3
        np.asfortranarray(a)[1, 0] = 4
        a.astype(a.dtype, copy=False)[1, 1] = 5
        a.astype(a.dtype)[1, 2] = 6
        a.copy()[2, 0] = 7
        np.ascontiguousarray(a[::1, 0:3])[2, 1] = 8

    for layout in LAYOUTS:
        check(touch, sample(rng, (3, 3), layout=layout))


def test_a_copy_keeps_the_values_of_its_time(check, rng):
    def snapshot(a):
        before, doubled = a.copy(), a * 2
        a[0] = 9
        return before.sum(), doubled[0]

    check(snapshot, sample(rng, 4, "int64"))


def test_astype(check, rng):
    def casts(a):
        return a.astype(bool), a.astype(np.int8), a.astype(np.float16), a.astype(np.complex64)

    for dtype in ("bool", "int64", "float64"):
        check(casts, sample(rng, (3, 4), dtype, "strided"))


def test_fill_and_copyto(check, rng):
    def write(a, b, mask):
        a.fill(2)
        np.copyto(a, b, where=mask)
        np.copyto(b, 1)

    check(write, sample(rng, (2, 4)), sample(rng, 4, "uint8"), sample(rng, 4, "bool"))


def test_attributes(check, rng):
    def describe(a):
        flags = a.flags
        layout = flags.c_contiguous, flags["F"], flags.writeable, flags.aligned, np.isfortran(a)
        return a.shape, a.ndim, a.size, a.itemsize, a.nbytes, a.T, a.real, a.imag, layout

    for a in samples(rng, 2, ["complex64", "int16"]):
        check(describe, a)
    check(describe, np.array(1.5))
    for layout in LAYOUTS:
        check(lambda a: (a.strides, a.item(4), a.item(1, 2)), sample(rng, (2, 3), layout=layout))


def test_the_parts_of_complex_arrays_are_views(check, rng):
    def write(z):
        z.real[0] = 1
        z.imag = z.real[::-1]

    check(write, sample(rng, 4, "complex128"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtype_attributes(check, dtype):
    def describe(a):
        d = a.dtype
        print(d.kind, d.name, d.char, d.str, np.result_type(a, 1.0), np.promote_types(d, "i2"))
        kinds = np.issubdtype(d, np.integer), np.issubdtype(d, np.float32), np.can_cast(d, "f4")
        return d.itemsize, d.type(1), d == np.float32, d != "int8", kinds

    check(describe, np.zeros(1, dtype))


def test_limits(check):
    def of_float(a):
        f = np.finfo(a.dtype)
        sizes = f.max, f.min, f.eps, f.epsneg, f.tiny, f.smallest_subnormal, f.resolution
        return sizes, f.bits, f.precision, f.nmant, f.nexp, f.machep, f.negep, f.minexp, f.maxexp

    def of_int(a):
        info = np.iinfo(a.dtype)
        return info.min, info.max, info.bits

    for dtype in (*FLOATS, "complex64"):
        check(of_float, np.zeros(1, dtype))
    for dtype in INTEGERS:
        check(of_int, np.zeros(1, dtype))
