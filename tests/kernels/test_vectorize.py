import copy
import gc
import pickle
import traceback
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import keelback
from keelback import TypingError, float32, float64, int64

SCALE = 2.0


@pytest.fixture
def vectorize(backend, njit):
    return lambda *signatures, **options: keelback.vectorize(
        *signatures, backend=backend, **options
    )


def minus(a, b):
    return a - b


def add(a, b):
    return a + b


@keelback.vectorize(["float64(float64, float64)"], identity=0)
def importable(a, b):
    return a + b


def assert_same(actual, expected):
    assert type(actual) is type(expected)
    assert_array_equal(actual, expected, strict=True)


def test_broadcasting_out_and_where_are_numpys(vectorize, rng):
    ufunc, a, b = vectorize()(minus), rng.random((5, 40)), rng.random(40)
    for operands in [(a, b), (a.T, b[:5]), (a[:, ::-2], 2.5), (1.5, 2.0), (a[:0], b), ([1.0], b)]:
        assert_same(ufunc(*operands), np.subtract(*operands))
    assert_same(ufunc(a.astype(">f8"), b), a - b)
    ours, theirs = a.astype(np.float32), a.astype(np.float32)
    assert ufunc(a, b, out=ours, where=b > 0.5) is ours
    assert_same(ours, np.subtract(a, b, out=theirs, where=b > 0.5))
    expected = b[:-1] - b[1:]
    assert_same(ufunc(b[:-1], b[1:], out=b[1:]), expected)
    assert (ufunc.nin, ufunc.nout, ufunc.__name__, ufunc.types) == (2, 1, "minus", ["dd->d"])


def test_loops_follow_the_operands_without_signatures(vectorize):
    ufunc, small = vectorize()(minus), np.arange(5, dtype=np.float32)
    assert_same(ufunc(small, small[::-1], dtype=np.float32), small - small[::-1])
    assert_same(ufunc(small, 0.5), small - 0.5)
    assert_same(ufunc(np.arange(3), 1), np.arange(3) - 1)
    assert_same(ufunc(small, small, dtype=complex), np.zeros(5, complex))
    with pytest.raises(TypeError, match="takes numbers"):
        ufunc(np.array(["a"]), 1)


def test_signatures_are_tried_in_order(vectorize):
    ufunc = vectorize([int64(int64, int64), float32(float32, float32), "f8(f8, f8)"])(minus)
    assert ufunc.types == ["ll->l", "ff->f", "dd->d"]
    for first, second, dtype in [
        (np.ones(2, np.int8), np.ones(2, bool), np.int64),
        (np.ones(2, np.float16), np.ones(2, np.int8), np.float32),
        (np.ones(2, np.float32), 1.0, np.float32),
        (np.ones(2, np.int8), 1.0, np.float64),
        (np.ones(2, np.float32), np.ones(2, np.longlong), np.float64),
    ]:
        assert_same(ufunc(first, second), np.zeros(2, dtype))
    assert_same(ufunc(np.ones(2), np.ones(2), dtype=np.float32), np.zeros(2, np.float32))
    with pytest.raises(TypeError, match=r"no loop for \(complex128, int\)"):
        ufunc(np.ones(2, complex), 1)


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_methods_keep_their_order(vectorize, rng, target):
    ufunc, a = vectorize(target=target)(minus), rng.integers(99, size=(3, 5000))
    for use in [
        lambda f: f(a, a[0]),
        lambda f: f.reduce(a),
        lambda f: f.reduce(a, axis=1, keepdims=True, initial=7),
        lambda f: f.accumulate(a, axis=1),
        lambda f: f.reduceat(a[0], [0, 5, 3, 90]),
        lambda f: f.outer(a[0, :3], a[1, :4]),
        lambda f: (f.at(b := a[0].copy(), [1, 1, 4], 3), b)[1],
    ]:
        assert_same(use(ufunc), use(np.subtract))
    with pytest.raises(ValueError, match="no identity"):
        ufunc.reduce(a[:0])
    with pytest.raises(ValueError, match="not reorderable"):
        ufunc.reduce(a, axis=None)


def test_identity_starts_reductions(vectorize, njit):
    least = vectorize(identity=np.inf)(lambda a, b: min(a, b))
    a = np.arange(24.0).reshape(2, 3, 4)[::-1]

    def reductions(f, a):
        return f.reduce(a[:0]), f.reduce(a, axis=(0, 2), keepdims=True), f.reduce(a, None)

    expected = np.full((3, 4), np.inf), a.min((0, 2), keepdims=True), a.min()
    for run in reductions, njit(reductions):
        for ours, theirs in zip(run(least, a), expected, strict=True):
            assert_array_equal(ours, theirs, strict=True)


def test_identity_wraps_to_the_type(vectorize, check):
    both = vectorize(identity=-1)(lambda a, b: a & b)
    assert check(lambda a: both.reduce(a), np.zeros(0, np.uint8)) == 255


def test_reductions_widen_to_the_result(vectorize, njit):
    ratio, a = vectorize()(lambda a, b: a / b), np.array([8, 3, 2])
    assert ratio.reduce(a) == njit(lambda a: ratio.reduce(a))(a) == 8 / 3 / 2
    assert_same(ratio.accumulate(a), np.divide.accumulate(a))
    assert_same(ratio(a, 0), np.full(3, np.inf))
    assert_same(ratio.accumulate(a, out=np.empty(3, complex)), np.divide.accumulate(a + 0j))
    with pytest.raises(TypeError, match="no loop"):
        vectorize()(lambda a, b: a > b).reduce(a)


def test_compiled_code_calls_ufuncs(vectorize, check, rng):
    open_ended, declared = vectorize()(add), vectorize(["f4(f4, f4)", "f8(f8, f8)"])(minus)

    def expression(a, b, n):
        declared(a, 1.5, out=a)
        scalars = open_ended(n, 2), declared(n, 2), open_ended.nin
        methods = open_ended.reduce(b), declared.accumulate(b), declared.outer(b, b)
        return open_ended(a, b) * declared(b, 0.5), scalars, methods

    check(expression, rng.random((3, 4)), rng.random(4, np.float32), 3)


def test_at_tells_a_list_of_rows_from_an_index(vectorize, check):
    ufunc = vectorize()(minus)

    def update(a):
        ufunc.at(a, [0, 1], 2.0)
        np.add.at(a, [1, 1], [1, 2, 3])
        np.add.at(a, ([0, 2], [1, 1]), 5)

    check(update, np.zeros((3, 3)))


def test_ufuncs_fuse_into_array_expressions(vectorize, njit):
    ufunc = vectorize()(minus)
    total = njit(lambda a, b: np.sum(ufunc(a, b) * 2))
    assert total(np.ones(9), np.zeros(9)) == 18
    assert "alloc" not in total.inspect_ir(total.signatures[0])["lowered"].lower()


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_exceptions_keep_the_kernels_line(vectorize, njit, target):
    @vectorize([float64(float64)], target=target)
    def root(x):
        if x < 0:
            raise ValueError(f"{x} is negative")
        return x**0.5

    a = np.arange(5000.0)
    assert_allclose(root(a), a**0.5)
    a[[3000, 4000]] = -1, -2
    for call in root, njit(lambda a: root(a).sum()):
        with pytest.raises(ValueError, match=r"-1\.0 is negative") as caught:
            call(a)
        assert "raise ValueError" in traceback.extract_tb(caught.tb)[-1].line


def test_names_are_live_unless_numbas_type_list_binds_them(vectorize, monkeypatch):
    helper = keelback.njit(lambda x: x * SCALE)
    live = vectorize(["f8(f8)"])(lambda x: helper(x) + SCALE)
    bound = vectorize(["f8(f8)"], dialect="numba")(lambda x: helper(x) + SCALE)
    open_ended = vectorize()(lambda x: x * SCALE)
    assert (live(1.0), open_ended(1.0)) == (4, 2)
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    assert (live(1.0), bound(1.0), open_ended(1.0)) == (6, 4, 3)
    monkeypatch.setitem(globals(), "SCALE", 1j)
    with pytest.raises(TypingError, match="now gives"):
        open_ended(1.0)


def test_bad_definitions_are_refused():
    with pytest.raises(TypingError, match="open"):
        keelback.vectorize(["f8(f8)"])(lambda x: open(x))  # noqa: SIM115
    with pytest.raises(TypingError, match="must return a number"):
        keelback.vectorize(lambda x: np.ones(2))(1.0)
    with pytest.raises(TypeError, match="should have 2 argument types"):
        keelback.vectorize(["f8(f8)"])(minus)
    with pytest.raises(ValueError, match="target must be"):
        keelback.vectorize(target="cuda")
    with pytest.raises(ValueError, match="identity must be"):
        keelback.vectorize(identity="zero")(minus)


def test_overrides_get_a_real_ufunc_that_pickles():
    class Lazy:
        def __array_ufunc__(self, ufunc, method, *inputs):
            return pickle.dumps(ufunc), method

    pickled, method = importable.reduce(Lazy())
    assert (pickle.loads(pickled), method) == (importable.ufunc, "reduce")
    assert isinstance(importable.ufunc, np.ufunc) and importable.ufunc.identity == 0
    assert pickle.loads(pickle.dumps((importable, np.add))) == (importable, np.add)
    assert importable(np.ma.array([1.0, 2.0], mask=[0, 1]), 1).mask.tolist() == [False, True]


def test_ufuncs_are_their_own_copies_and_are_collected():
    ufunc = keelback.vectorize(["f4(f4, f4)"], identity=1)(lambda a, b: a * b)
    assert copy.deepcopy(ufunc) is ufunc and ufunc.reduce(np.empty(0, np.float32)) == 1
    gone = weakref.ref(ufunc)
    del ufunc
    gc.collect()
    assert gone() is None
