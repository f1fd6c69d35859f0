import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import keelback


@pytest.fixture
def guvectorize(backend, njit):
    return lambda *given, **options: keelback.guvectorize(*given, backend=backend, **options)


def running(x, start, out):
    for i in range(len(x)):
        start += x[i]
        out[i] = start


def extremes(x, least, most):
    least[0], most[0] = x.min(), x.max()


def apply_matrix(m, v, out):
    for i in range(m.shape[0]):
        out[i] = np.sum(m[i] * v)


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_core_axes_broadcast_and_move(guvectorize, rng, target):
    signatures = ["(i8[:], i8, i8[:])", "void(f8[:], f8, f8[:])"]
    gufunc = guvectorize(signatures, "(n),()->(n)", target=target)(running)
    a = rng.random((2, 30, 7))
    assert_allclose(gufunc(a, 0), a.cumsum(-1))
    assert_allclose(gufunc(a, 0, axis=1), a.cumsum(1))
    assert_allclose(gufunc(a, 0, axes=[0, (), 2]), np.moveaxis(a.cumsum(0), 0, 2))
    assert_array_equal(gufunc([1, 2], [0, 10]), np.array([[1, 3], [11, 13]]), strict=True)
    assert gufunc(a[:0], 0).shape == (0, 30, 7) and gufunc(a[..., :0], 0).shape == (2, 30, 0)
    expected = a.cumsum(-1)[..., ::-1]
    assert_allclose(gufunc(a, 0, out=a[..., ::-1])[..., ::-1], expected)
    assert gufunc.signature == "(n),()->(n)"


def test_scalar_outputs(guvectorize, check, rng):
    gufunc, a = guvectorize(["(f8[:], f8[:], f8[:])"], "(n)->(),()")(extremes), rng.random((4, 6))
    assert_array_equal(gufunc(a), (a.min(1), a.max(1)))
    assert_array_equal(gufunc(a, keepdims=True)[1], a.max(1, keepdims=True))
    check(lambda a: (gufunc(a), gufunc(a[0]), gufunc(np.arange(3))), a)
    with pytest.raises(ValueError, match="zero-size"):
        gufunc(a[:, :0])


def test_outputs_give_the_types_without_signatures(guvectorize, check):
    gufunc, a = guvectorize("(n),()->(n)")(running), np.arange(6).reshape(2, 3)
    for dtype in np.int64, np.float32, np.int64:
        out = np.empty((2, 3), dtype)
        assert gufunc(a, 1, out) is out
        assert_array_equal(out, a.cumsum(1) + 1)
    check(lambda a, out: gufunc(a, 0.5, out), a, np.empty((2, 3)))
    with pytest.raises(TypeError, match="pass it its outputs"):
        gufunc(a, 1)


def test_compiled_calls_check_shapes_as_numpy_does(guvectorize, check, rng):
    gufunc = guvectorize(["(f8[:, :], f8[:], f8[:])"], "(m,n),(n)->(m)")(apply_matrix)
    for matrices, vectors, out in [
        ((2, 1, 3, 4), (5, 4), (2, 5, 3)),
        ((2, 1, 3, 4), (5, 3), (2, 5, 3)),
        ((2, 2, 3, 4), (5, 4), (2, 5, 3)),
        ((2, 1, 3, 4), (5, 4), (2, 1, 3)),
    ]:
        operands = rng.random(matrices), rng.random(vectors), np.zeros(out, np.float32)
        check(lambda m, v, out: gufunc(m, v, out=out), *operands, rtol=1e-6)
    check(lambda m, v: gufunc(m, v, v), rng.random((3, 3)), rng.random(3), rtol=1e-12)


def test_inputs_are_read_only_unless_listed(guvectorize, njit):
    def take(x, out):
        out[0], x[0] = x[0], 0

    a = np.ones((3, 2), np.float32)
    with pytest.raises(ValueError, match="read-only"):
        guvectorize(["(f8[:], f8[:])"], "(n)->()")(take)(a)
    gufunc = guvectorize(["(f8[:], f8[:])"], "(n)->()", writable_args=["x"])(take)
    assert (gufunc(a).tolist(), a.tolist()) == ([1] * 3, [[0, 1]] * 3)


def test_inputs_fit_signatures_in_numbas_dialect(guvectorize, njit):
    first = njit("f8(f8[:])")(lambda x: x[0])

    @guvectorize(["(f8[:], f8[:])"], "(n)->()", dialect="numba")
    def firsts(x, out):
        out[0] = first(x)

    assert firsts(np.eye(2)).tolist() == [1, 0]


def test_kept_operands_outlive_numpys_temporaries(guvectorize):
    @guvectorize(["(f8[:], f8[:])"], "(n)->(n)")
    def refuse(x, out):
        out[:] = x
        if x[0] < 0:
            raise ValueError(x)

    assert_array_equal(refuse(np.arange(6).reshape(2, 3)), [[0, 1, 2], [3, 4, 5]])
    with pytest.raises(ValueError) as caught:
        refuse(np.arange(-1, 4))
    for _ in range(9):
        np.full(5, 7.0)
    assert_array_equal(caught.value.args[0], np.arange(-1, 4))
    del caught


def test_bad_layouts_are_refused():
    with pytest.raises(ValueError, match="invalid layout"):
        keelback.guvectorize("(n),(->(n)")(running)
    with pytest.raises(TypeError, match="has 2 operands"):
        keelback.guvectorize("(n)->(n)")(running)
    with pytest.raises(TypeError, match="do not fit the layout"):
        keelback.guvectorize(["(f8[:], f8[:], f8)"], "(n)->(),()")(extremes)
