"""`numpy.linalg`. Vectors are only fixed up to a unit factor, so we compare what they rebuild."""

import numpy as np
import pytest
from harness.arrays import sample
from numpy import linalg

from keelback.errors import TypingError

CLOSE = {"rtol": 1e-8, "atol": 1e-8}
KINDS = pytest.mark.parametrize(
    "dtype, layout, stack, error",
    [("float64", "C", (), 1e-8), ("complex64", "strided", (2,), 2e-3)],
    ids=["real", "complex stack"],
)
SIDES = [0, 1, 2, 5, 12, 17, 70]
SHAPES = [(0, 2), (2, 0), (1, 1), (1, 3), (4, 4), (3, 6), (9, 2), (60, 25), (35, 40)]


def well_conditioned(rng, shape, dtype, layout):
    a = sample(rng, shape, dtype, layout)
    a += 3 * shape[-1] ** 0.5 * np.eye(shape[-1], dtype=dtype)
    return a


@KINDS
def test_systems_inverses_and_determinants(check, rng, dtype, layout, stack, error):
    def solved(a, b, x):
        sign, logarithm = linalg.slogdet(a)
        return (
            linalg.solve(a, b),
            linalg.solve(a, x),
            linalg.inv(a),
            linalg.det(a / 9),
            sign,
            logarithm,
        )

    for n in SIDES:
        a = well_conditioned(rng, (*stack, n, n), dtype, layout)[..., ::-1].copy()
        b, x = sample(rng, (3, 1, n, 2), dtype, layout), sample(rng, n, "int8")
        check(solved, a, b, x, rtol=error, atol=error)
    for a in [np.ones((*stack, 70, 70), dtype), np.ones((*stack, 70, 2), dtype)]:
        assert isinstance(check(solved, a, b, x), linalg.LinAlgError)


def test_determinants_at_the_extremes(check):
    for diagonal in [
        (1e200, 1e200, 1e-300),
        (1e-200, -1e-200, 1),
        (1, 0, 1),
        (1, np.inf, -1),
        (np.nan,),
    ]:
        check(
            lambda a: (linalg.det(a), linalg.slogdet(a)),
            np.diag(np.array(diagonal, float)),
            rtol=1e-12,
        )


@KINDS
def test_hermitian_matrices_are_read_from_one_triangle(check, rng, dtype, layout, stack, error):
    def decomposed(a, upper):
        values, vectors = linalg.eigh(a, "U" if upper else "L")
        rebuilt = (vectors * values[..., None, :]) @ np.conj(vectors.mT)
        return linalg.cholesky(a, upper=upper), values, rebuilt, linalg.eigvalsh(a)

    for n in SIDES:
        for upper in (False, True):
            check(
                decomposed,
                well_conditioned(rng, (*stack, n, n), dtype, layout),
                upper,
                rtol=error,
                atol=error,
            )
    indefinite = -well_conditioned(rng, (*stack, 3, 3), dtype, layout)
    assert isinstance(check(lambda a: linalg.cholesky(a), indefinite), linalg.LinAlgError)


@KINDS
def test_qr_and_svd(check, rng, dtype, layout, stack, error):
    def decomposed(a, full):
        q, r = linalg.qr(a)
        whole = linalg.qr(a, "complete")
        u, s, vh = linalg.svd(a, full)
        k = s.shape[-1]
        rebuilt = q @ r, whole.Q @ whole.R, (u[..., :k] * s[..., None, :]) @ vh[..., :k, :]
        grams = np.conj(whole[0].mT) @ whole[0], np.conj(u.mT) @ u, vh @ np.conj(vh.mT)
        return rebuilt, grams, np.tril(r, -1), np.diagonal(r, 0, -2, -1).imag, s, linalg.svdvals(a)

    for k, shape in enumerate(SHAPES):
        a = sample(rng, (*stack, *shape), dtype, layout)
        check(decomposed, a, k % 2 == 0, rtol=error, atol=error)
        a[..., :2] = 1
        check(decomposed, a, k % 2 == 1, rtol=error, atol=error)
        a[...] = 0
        check(decomposed, a, True, rtol=error, atol=error)


def test_real_qr_has_numpys_signs(check, rng):
    for shape in SHAPES:
        check(lambda a: (linalg.qr(a), linalg.qr(a, mode="r")), sample(rng, shape), **CLOSE)


@KINDS
def test_eigenvectors(njit, rng, dtype, layout, stack, error):
    decomposed = njit(lambda a: (linalg.eig(a), linalg.eigvals(a)))
    for n in SIDES:
        general = sample(rng, (*stack, n, n), dtype, layout)
        triangular = sample(rng, (*stack, n, n), dtype, layout)
        triangular[...] = np.triu(triangular) / 9 + np.diag(np.arange(n))
        defective = sample(rng, (*stack, n, n), dtype, layout)
        defective[...] = np.eye(n) + np.eye(n, k=1)
        for a in (general, triangular, defective):
            result, alone = decomposed(a)
            values, vectors = result
            expected = linalg.eig(a)
            assert type(result) is type(expected)
            assert values.dtype == vectors.dtype == alone.dtype == expected.eigenvalues.dtype
            distances = abs(values[..., None] - expected.eigenvalues[..., None, :])
            assert (distances.min(-2, initial=np.inf) < error).all()
            np.testing.assert_allclose(alone, values, atol=error)
            np.testing.assert_allclose(a @ vectors, vectors * values[..., None, :], atol=error)
            np.testing.assert_allclose(linalg.norm(vectors, axis=-2), 1, atol=error)


def test_eigenvalues_are_real_or_complex_as_the_matrix_has_it(check, rng):
    def rebuilt(a):
        values, vectors = linalg.eig(a)
        return (vectors * values) @ linalg.inv(vectors)

    for a in ([[1.0, 2], [3, 4]], [[1.0, -2], [3, 1]]):
        check(rebuilt, np.array(a), **CLOSE)


def test_huge_and_tiny_matrices_keep_their_precision(check, rng):
    def values(a):
        return (
            linalg.svdvals(a),
            linalg.eigvalsh(a),
            np.abs(linalg.eigvals(a)).max(),
            linalg.qr(a, "r"),
        )

    for scale in (1e-290, 1e290):
        check(values, sample(rng, (6, 6)) * scale, rtol=1e-9)


def test_values_that_are_not_finite_raise_or_spread(njit, rng):
    @njit
    def total(a, choice):
        if choice == 0:
            return linalg.svd(a).S.sum()
        if choice == 1:
            return linalg.eigh(a).eigenvalues.sum()
        if choice == 2:
            return np.abs(linalg.eig(a).eigenvalues).sum()
        if choice == 3:
            return linalg.cholesky(a).sum()
        return linalg.qr(a).R.sum() if choice == 4 else linalg.inv(a).sum()

    for n in (2, 40):
        for bad in (np.nan, np.inf):
            a = np.eye(n)
            a[-2:, -2:] = bad
            for choice in range(4):
                with pytest.raises(linalg.LinAlgError):
                    total(a, choice)
            assert np.isnan(total(a, 4)) and np.isnan(total(a, 5))


@pytest.mark.parametrize("dtype, sides, error", [("float64", (), 1e-8), ("complex64", (2,), 2e-3)])
def test_least_squares(check, rng, dtype, sides, error):
    def fitted(a, b):
        return (
            linalg.lstsq(a, b),
            linalg.lstsq(a, b, 1e-4),
            linalg.pinv(a, 1e-4),
            linalg.matrix_rank(a),
        )

    for shape in SHAPES[2:]:
        a, b = sample(rng, shape, dtype), sample(rng, (shape[0], *sides), dtype)
        check(fitted, a, b, rtol=error, atol=error)
        a[:, 0] = 0
        check(fitted, a, b, rtol=error, atol=error)
    for shape in SHAPES[:2]:
        check(fitted, np.ones(shape, dtype), np.ones((shape[0], *sides), dtype))
    assert isinstance(check(fitted, a, b[1:]), linalg.LinAlgError)


def test_ranks_and_pseudoinverses_of_stacks(check, rng):
    def ranks(a, limits):
        return (
            linalg.matrix_rank(a, limits),
            linalg.matrix_rank(a, hermitian=True, rtol=0.3),
            linalg.matrix_rank(a[0, 0]),
            linalg.pinv(a * 1.0, rtol=None),
        )

    check(ranks, sample(rng, (3, 4, 4), "int32"), np.array([0.1, 15, 99]), **CLOSE)


def test_matrix_powers(check, rng):
    for a in [sample(rng, (3, 3), "int64", "F"), sample(rng, (2, 6, 6))]:
        for n in (0, 1, 2, 3, 6, 13, -1, -3):
            check(lambda a, n: linalg.matrix_power(a, n), a, n, **CLOSE)


def test_tensor_systems(check, rng):
    def solved(a, b):
        return linalg.tensorsolve(a, b), linalg.tensorinv(a)

    check(solved, sample(rng, (2, 3, 6)), sample(rng, (2, 3)), **CLOSE)


def test_vector_norms(check, rng):
    def norms(a, order):
        return (
            linalg.norm(a),
            linalg.norm(a, order, 0),
            linalg.vector_norm(a, ord=order, keepdims=True),
        )

    for dtype, shape, error in [("int8", (9,), 1e-12), ("complex64", (3, 4), 1e-5)]:
        for order in (2.0, 1.0, 0.0, np.inf, -np.inf, 3.0, -0.5):
            check(norms, sample(rng, shape, dtype), order, rtol=error)
            check(norms, np.zeros((0, *shape[1:]), dtype), order)
    check(lambda x: (linalg.norm(x - 1, 1), linalg.norm(x, np.inf)), np.array([1, np.nan, np.inf]))


def test_matrix_norms_and_condition_numbers(check, rng):
    def norms(a, order):
        return (
            linalg.norm(a, order, (2, 0)),
            linalg.matrix_norm(a, ord=order, keepdims=True),
            linalg.cond(a, order),
        )

    a = sample(rng, (2, 4, 4))
    for order in (2.0, -2.0, 1.0, -1.0, np.inf, -np.inf, 3.0, "fro", "nuc", "other"):
        check(norms, a, order, **CLOSE)
    a[1] = 0
    check(norms, a, 1.0, **CLOSE)
    check(lambda a: (linalg.cond(a), linalg.norm(a, 2)), sample(rng, (3, 5), "float32"), rtol=1e-5)


def test_roots_and_coefficients(check, njit, rng):
    roots = njit(lambda p: np.roots(p))
    spread = np.poly(10.0 ** np.arange(-6, 7))
    for p in [[], [0, 0], [3], [2, 0, 0], [0, 1, -3, 2, 0], [1, 0, 1], rng.normal(size=12), spread]:
        ours, theirs = roots(np.array(p, float)), np.roots(np.array(p, float))
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(np.sort(ours), np.sort(theirs), rtol=1e-9)
    for zeros in [
        np.array([1j, 2, -1j]),
        np.array([1j, 1j, -1j]),
        np.arange(4),
        sample(rng, (4, 4)),
    ]:
        check(lambda zeros: np.poly(zeros), zeros, **CLOSE)


def test_polynomial_fits(check, rng):
    def fits(x, y, degree):
        return (
            np.polyfit(x, y[:, 0], degree),
            np.polyfit(x, y, degree, full=True),
            np.polyfit(x, y, degree, w=x + 1, cov=True),
            np.polyfit(x, y[:, 0], degree, cov="unscaled"),
        )

    for count, degree in [(9, 0), (30, 3), (3, 2), (3, -1), (0, 1)]:
        check(fits, np.arange(count), sample(rng, (count, 2)), degree, **CLOSE)


def test_half_precision_and_vectors_are_refused(check, njit):
    assert isinstance(check(lambda a: linalg.inv(a), np.ones(3)), linalg.LinAlgError)
    with pytest.raises(TypingError, match="float16"):
        njit(lambda a: linalg.inv(a))(np.eye(2, dtype=np.float16))
