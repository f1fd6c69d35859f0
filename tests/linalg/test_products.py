"""`@`, `dot`, `einsum` and the other products."""

import numpy as np
import pytest
from harness.arrays import sample

from keelback.errors import TypingError

CLOSE = {"rtol": 1e-11, "atol": 1e-11}
# Empty, inline, and each of the kernels for larger sizes.
SIZES = [
    (0, 3, 2),
    (2, 0, 3),
    (1, 1, 1),
    (2, 3, 4),
    (1, 70, 9),
    (9, 70, 1),
    (20, 1, 20),
    (37, 41, 29),
]


def product(a, b):
    return a @ b


def tolerance(*dtypes):
    common = np.result_type(*dtypes)
    error = 200 * float(np.finfo(common).eps) if common.kind in "fc" else 0
    return {"rtol": error, "atol": error}


@pytest.mark.parametrize(
    "left, right",
    [
        (("float64", "C"), ("float64", "C")),
        (("float64", "F"), ("float64", "strided")),
        (("float32", "strided"), ("float32", "F")),
        (("complex128", "C"), ("int64", "F")),
        (("complex64", "F"), ("complex64", "C")),
        (("int8", "C"), ("int8", "C")),
        (("uint8", "strided"), ("int32", "F")),
        (("bool", "C"), ("bool", "C")),
        (("float16", "C"), ("float16", "C")),
    ],
    ids=str,
)
def test_matrix_products_of_every_type_and_layout(check, rng, left, right):
    for m, k, n in SIZES:
        a, b = sample(rng, (m, k), *left), sample(rng, (k, n), *right)
        check(product, a, b, **tolerance(a.dtype, b.dtype))
    assert isinstance(check(product, a, a), ValueError)


def test_products_with_vectors(check, rng):
    def products(a, x, y):
        return a @ x, y @ a, x @ x, np.dot(a.T, y), np.vdot(y, y), np.inner(a, x), np.outer(x, y)

    for dtype, layout in [("float64", "C"), ("complex128", "strided"), ("int32", "F")]:
        for m, n in [(0, 2), (3, 0), (2, 3), (40, 700)]:
            arrays = [sample(rng, shape, dtype, layout) for shape in [(m, n), n, m]]
            check(products, *arrays, **CLOSE)


def test_gaps_broadcasts_and_special_values_reach_the_large_kernels(check, rng):
    def products(a, b):
        repeated = np.broadcast_to(b[0], b.shape)
        return a[::2, ::3] @ b[::3, 1:], a @ repeated, a[:, ::2] @ b[::2, 0]

    a, b = sample(rng, (40, 60)), sample(rng, (60, 30))
    check(products, a, b, **CLOSE)
    a[2, 6], a[4], b[12, 3] = np.nan, 0, np.inf
    check(products, a, b, **CLOSE)


def test_a_matrix_times_its_transpose_is_exactly_symmetric(check, rng):
    for shape in [(9, 7), (50, 45)]:
        for gram in check(lambda a: (a @ a.T, a.T @ a), sample(rng, shape), **CLOSE):
            assert np.array_equal(gram, gram.T)


def test_stacks_broadcast(check, rng):
    def products(a, b, x):
        return a @ b, a @ b[0], a @ x, x @ b, np.dot(a, b), np.matvec(a, b[..., 0])

    for outer, inner, k in [(2, 3, 2), (0, 3, 2), (2, 1, 12)]:
        a, b = sample(rng, (outer, 1, k + 1, k)), sample(rng, (inner, k, k + 2), layout="strided")
        check(products, a, b, sample(rng, k), **CLOSE)
    assert isinstance(check(product, np.ones((2, 3, 3)), np.ones((4, 3, 3))), ValueError)


def test_out_may_be_an_operand(check, rng):
    def in_place(a, b):
        a @= b
        return np.dot(a, b, a), np.matmul(b, b, out=b)

    for n in (2, 12):
        check(in_place, sample(rng, (3, n)), sample(rng, (n, n)), **CLOSE)
    assert isinstance(check(in_place, np.ones((3, 3)), np.ones((3, 1))), ValueError)
    assert isinstance(
        check(lambda a, out: np.dot(a, a, out), np.eye(2), np.eye(2, dtype="f")), ValueError
    )


def test_scalars_multiply_in_dot_but_not_in_matmul(check):
    check(lambda a: (np.dot(a, 2.0), np.dot(2, 3), np.kron(2, a)), np.ones(3, np.float32))
    assert isinstance(check(product, np.ones(3), 2.0), ValueError)


def test_tensor_products(check, rng):
    def products(a, b, axis):
        return (
            np.tensordot(a, b),
            np.tensordot(a, b, ([axis, 1], [1, 0])),
            np.tensordot(a[0], b[..., 0]),
            np.kron(a, b[0]),
            np.kron(b[0], a),
            np.inner(a, a),
            np.vecdot(a, a[0]),
            np.vecdot(a, a, axis=axis),
            np.vecmat(a[0, :, 0], a),
        )

    for m, k, n in [(2, 3, 4), (1, 0, 2), (5, 6, 7)]:
        a, b = sample(rng, (m, k, n), "complex128"), sample(rng, (k, n, 3), layout="F")
        check(products, a, b, -1, **CLOSE)
    assert isinstance(check(products, a, b, 0, **CLOSE), ValueError)


def test_the_linalg_forms_work_on_the_last_axes(check, rng):
    def forms(a):
        outer = np.linalg.outer(a[0, 0], a[0, 1])
        return np.linalg.trace(a), np.linalg.diagonal(a, offset=1), np.linalg.cross(a, a[0]), outer

    for columns in (3, 2):
        check(forms, sample(rng, (2, 4, columns), "int64"))


def test_multi_dot_multiplies_in_the_cheapest_order(check, rng):
    def chain(x, a, b):
        return np.linalg.multi_dot([a, b, a, b]), np.linalg.multi_dot((x, a, b, x))

    check(
        chain,
        sample(rng, 5),
        sample(rng, (5, 2), "int64"),
        sample(rng, (2, 5), layout="F"),
        **CLOSE,
    )
    # From the left, this would need 8 TB.
    column = np.ones((10**6, 1))
    check(lambda c: np.linalg.multi_dot([c, c.T, c]).sum(), column)


def test_einsum(check, rng):
    def of_matrices(a, b, x):
        return (
            np.einsum("ij,jk->ik", a, b),
            np.einsum("kj, jA", a, b),
            np.einsum("ij,ji", a, b),
            np.einsum("ij,ji->i", a, b),
            np.einsum("ij->", a),
            np.einsum("ji", a),
            np.einsum("j,k", x, x),
            np.einsum("ij,j,jk,->ki", a, x, b, 2),
            np.einsum("ij,kl->ik", a, b),
        )

    def of_stacks(a):
        return (
            np.einsum("...ii->...i", a),
            np.einsum("ijj", a),
            np.einsum("...ij,...kj", a, a[0]),
            np.einsum("bij,bjk->kbi", a, a[:1], optimize=True),
            np.einsum("i...,i...->...", a, a),
        )

    for m, n in [(2, 3), (0, 2), (3, 0), (9, 11)]:
        check(
            of_matrices,
            sample(rng, (m, n)),
            sample(rng, (n, m), layout="F"),
            sample(rng, n),
            **CLOSE,
        )
        check(of_stacks, sample(rng, (m + 1, n, n), "int16"))
    assert isinstance(check(of_matrices, np.ones((2, 3)), np.ones((2, 2)), np.ones(3)), ValueError)
    assert isinstance(check(of_stacks, np.ones((2, 3, 4), np.int16)), ValueError)


def test_einsum_gives_views_and_fills_out(check):
    def write(a, out):
        np.einsum("ii->i", a)[:] = 7
        return np.einsum("ij,ij->j", a, a, out=out)

    check(write, np.eye(3), np.zeros(3))


def test_bad_subscripts_raise(check):
    for function in [
        lambda a: np.einsum("i", a),
        lambda a: np.einsum("ij,jk", a),
        lambda a: np.einsum("ij->k", a),
        lambda a: np.einsum("ij->ii", a),
        lambda a: np.einsum("i1", a),
        lambda a: np.einsum("...i->i", a),
    ]:
        assert isinstance(check(function, np.eye(2)), ValueError)


def test_einsum_subscripts_are_a_string(njit):
    with pytest.raises(TypingError, match="as a string"):
        njit(lambda a: np.einsum(a, (0, 0)))(np.eye(2))
