"""`numpy.fft`."""

import numpy as np
import pytest
from harness.arrays import sample
from numpy import fft

from keelback.errors import TypingError

CLOSE = {"rtol": 1e-11, "atol": 1e-11}


@pytest.mark.parametrize("dtype, error", [("float64", 1e-11), ("float32", 1e-4), ("int16", 1e-10)])
def test_every_length(check, rng, dtype, error):
    def transforms(x):
        z = fft.fft(x)
        return z, fft.ifft(z), fft.rfft(x), fft.ihfft(x), fft.irfft(z), fft.hfft(z, norm="forward")

    for n in [*range(20), 64, 97, 360, 1031]:
        check(transforms, sample(rng, n, dtype), rtol=error, atol=error)


def test_lengths_axes_and_scaling(check, rng):
    def transforms(a, n, axis, norm):
        return (
            fft.fft(a, n, axis, norm),
            fft.ifft(a, n, axis, norm),
            fft.rfft(a.real, n, axis, norm),
            fft.irfft(a, n, axis, norm),
        )

    for shape in [(5, 4, 11), (2, 0, 3)]:
        a = sample(rng, shape, "complex128", "strided")
        for n, norm in [(1, "backward"), (4, "ortho"), (7, "forward"), (30, "ortho")]:
            for axis in (0, -1) if 0 in shape else (0, 1, -1):
                check(transforms, a, n, axis, norm, **CLOSE)
    for n, axis, norm in [(0, 0, "ortho"), (2, 3, "ortho"), (2, 0, "other")]:
        assert isinstance(check(transforms, a, n, axis, norm), Exception)


def test_several_axes(check, rng):
    def transforms(a):
        return (
            fft.fftn(a),
            fft.ifft2(a, norm="ortho"),
            fft.fft2(a, (3, -1), (2, 0)),
            fft.ifftn(a, axes=(1, 1)),
            fft.rfft2(a),
            fft.irfft2(a),
            fft.irfftn(fft.rfftn(a), a.shape, (0, 1, 2)),
        )

    for shape in [(2, 3, 4), (1, 12, 9), (2, 0, 3)]:
        check(transforms, sample(rng, shape, layout="F"), **CLOSE)


def test_out_may_be_the_input(check, rng):
    check(lambda z: fft.fft(z, out=z), sample(rng, 12, "complex128"), **CLOSE)


def test_nan_spreads(njit):
    assert np.isnan(njit(lambda x: fft.irfft(fft.rfft(x)))(np.array([1, np.nan, 3, 4]))).all()


def test_a_result_does_not_depend_on_earlier_transforms(njit, rng):
    transform, x = njit(lambda x, n: fft.fft(x, n)), sample(rng, 1440)
    first = transform(x, 1440)
    for n in range(40, 760, 40):
        transform(x, n)
    assert np.array_equal(transform(x, 1440), first)


def test_frequencies_and_shifts(check, rng):
    def frequencies(a, n):
        return fft.fftfreq(n), fft.rfftfreq(n, 0.1), fft.fftshift(a), fft.ifftshift(a, axes=-1)

    for n in range(6):
        check(frequencies, sample(rng, (3, n), "int32"), n)


def test_a_real_transform_refuses_complex_input(njit):
    with pytest.raises(TypingError, match="real input"):
        njit(lambda z: fft.rfft(z))(np.ones(4, complex))
