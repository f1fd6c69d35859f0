import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import keelback
from keelback import TypingError


@pytest.fixture
def stencil(backend, njit):
    return lambda *given, **options: keelback.stencil(*given, backend=backend, **options)


def cross(a):
    return a[0, 1] + a[1, 0] + a[0, -2] - a[-1, 0]


def sliced_cross(a, border):
    result = np.full_like(a, border)
    result[1:-1, 2:-1] = a[1:-1, 3:] + a[2:, 2:-1] + a[1:-1, :-3] - a[:-2, 2:-1]
    return result


@pytest.mark.parametrize("parallel", [False, True])
def test_offsets_give_the_neighborhood_and_the_border(stencil, rng, parallel):
    kernel = stencil(cross, cval=-1.5, parallel=parallel)
    assert kernel.neighborhood == ((-1, 1), (-2, 1))
    for shape in (300, 200), (3, 4), (2, 9), (9, 1), (0, 0):
        a = rng.random(shape, np.float32)
        assert_array_equal(kernel(a), sliced_cross(a, -1.5), strict=True)
    a = rng.integers(99, size=(7, 9)).T
    assert_array_equal(kernel(a), sliced_cross(a, -1.5), strict=True)


def test_out_keeps_its_border_without_cval_and_may_be_the_input(stencil, rng):
    kernel, a = stencil("constant")(cross), rng.random((6, 7))
    out = np.full_like(a, 9)
    assert kernel(a, out=out) is out
    assert_array_equal(out, sliced_cross(a, 9))
    assert_array_equal(kernel(a, out=a)[1:-1, 2:-1], out[1:-1, 2:-1])
    with pytest.raises(ValueError, match="`out` has shape"):
        kernel(a, out=out[1:])


def test_loops_slices_and_standard_indexing(stencil, rng):
    @stencil(neighborhood=((-2, 0),), standard_indexing=("weights",))
    def weighted(a, weights, b, scale):
        total = 0.0
        for k in range(1 - len(weights), 1):
            total += a[k] * weights[-k]
        return total * scale + np.sum(b[-1:1])

    a, b, weights = rng.random(20), rng.random(21), rng.random(3)
    expected = np.convolve(a, weights, "valid") * 2 + b[1:19] + b[2:20]
    assert_allclose(weighted(a, weights, b, 2), [0, 0, *expected])
    with pytest.raises(IndexError, match=r"offset -3 is outside .* \(-2, 0\)"):
        weighted(a, np.ones(4), b, 2)
    with pytest.raises(ValueError, match="smaller than the first"):
        weighted(a, weights, b[:19], 2)


@pytest.mark.parametrize("parallel", [False, True])
def test_compiled_code_calls_and_makes_stencils(stencil, check, rng, parallel):
    kernel, step = stencil(cross), stencil(lambda a: a[1] > a[0])

    def uses(a, n):
        window = keelback.stencil(lambda a: a[n] - a[-n], neighborhood=((-n, n),), cval=7.0)
        return kernel(a + 1), step(a[0]), window(a[1])

    check(uses, rng.random((200, 200)), 3, parallel=parallel)


def test_constant_offsets_need_no_checks():
    kernel = keelback.stencil(cross)
    apply = keelback.njit(backend="cranelift")(lambda a: kernel(a))
    apply(np.ones((5, 5)))
    *_, optimized = apply.inspect_ir(apply.signatures[0]).values()
    assert "f64x" in optimized


def test_stencils_pickle_with_their_options(rng):
    kernel, a = pickle.loads(pickle.dumps(keelback.stencil(cross, cval=2))), rng.random((4, 6))
    assert_array_equal(kernel(a), sliced_cross(a, 2))


def test_bad_stencils_are_refused():
    with pytest.raises(TypingError, match="give it a `neighborhood`"):
        keelback.stencil(lambda a, k: a[k])
    with pytest.raises(TypingError, match="has 2 axes"):
        keelback.stencil(cross)(np.ones(5))
    with pytest.raises(ValueError, match="only mode"):
        keelback.stencil("wrap")
    with pytest.raises(ValueError, match="least and the greatest"):
        keelback.stencil(cross, neighborhood=((1, -1),))
    with pytest.raises(ValueError, match="not an argument after the first"):
        keelback.stencil(cross, standard_indexing=("a",))
