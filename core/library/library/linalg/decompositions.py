"""Cholesky, QR, singular value and eigenvalue decompositions."""

import numpy as np

from ..arrays.dtypes import real_type
from ..arrays.maps import converted, copied
from ..arrays.shapes import size_of
from ..intrinsics import Array, Value, implements, kind, literally, reject, shape
from .results import EighResult, EigResult, QRResult, SVDResult
from .routines import complex_type
from .stacks import (
    adjoint,
    as_matrices,
    as_square,
    decomposed,
    fill_identity,
    new_results,
    result_type,
)


@implements("numpy.linalg.cholesky")
def cholesky(a: Value, /, *, upper: bool = False) -> Value:
    matrices = as_square(a)
    # The transpose of a Hermitian matrix is Hermitian, with the transposed factor.
    given = np.matrix_transpose(matrices) if upper else matrices
    factors = new_results(given, shape(given)[-2:])
    if not decomposed("cholesky", given, factors):
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    if upper:
        return copied(np.matrix_transpose(factors), result_type(given), shape(factors), "C")
    return converted(factors, result_type(given))


@implements("numpy.linalg.qr")
def qr(a: Value, mode: str = "reduced") -> Value:
    if literally(mode) == "raw":
        reject('`qr` does not take mode "raw" in compiled code', 'use "reduced"')
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"Unrecognized mode '{mode}'")
    matrices = as_matrices(a)
    (m, n), element = shape(matrices)[-2:], result_type(matrices)
    inner = m if mode == "complete" else min(m, n)
    q = None if mode == "r" else new_basis(matrices, m, inner)
    r = new_results(matrices, (inner, n))
    decomposed("qr", matrices, inner, q, r)
    if q is None:
        return converted(r, element)
    return QRResult(converted(q, element), converted(r, element))


def new_basis(matrices: Array, rows: int, columns: int) -> Array:
    """Room for orthonormal vectors. Those of matrices with no elements are filled in."""
    basis = new_results(matrices, (rows, columns))
    if size_of(matrices) == 0:
        fill_identity(basis)
    return basis


@implements("numpy.linalg.svd")
def svd(
    a: Value, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Value:
    given = as_matrices(a)
    matrices = from_lower_triangle(as_square(given)) if literally(hermitian) else given
    (m, n), element = shape(matrices)[-2:], result_type(matrices)
    least, has_vectors = min(m, n), literally(compute_uv)
    u = new_basis(matrices, m, m if full_matrices else least) if has_vectors else None
    vh = new_basis(matrices, n if full_matrices else least, n) if has_vectors else None
    values = new_results(matrices, (least,), float)
    if not decomposed("svd", matrices, bool(full_matrices), u, values, vh):
        raise np.linalg.LinAlgError("SVD did not converge")
    s = converted(values, real_type(element))
    return SVDResult(converted(u, element), s, converted(vh, element)) if has_vectors else s


def from_lower_triangle(a: Array) -> Array:
    n = shape(a)[-1]
    return np.where(np.eye(n, dtype=bool), a.real, np.where(np.tri(n, dtype=bool), a, adjoint(a)))


@implements("numpy.linalg.svdvals")
def svdvals(x: Value, /) -> Value:
    return svd(x, False, False)


@implements("numpy.linalg.eigh")
def eigh(a: Value, UPLO: str = "L") -> Value:
    matrices = as_square(a)
    vectors = new_results(matrices, shape(matrices)[-2:])
    values = hermitian_values(matrices, UPLO, vectors)
    return EighResult(values, converted(vectors, result_type(matrices)))


@implements("numpy.linalg.eigvalsh")
def eigvalsh(a: Value, UPLO: str = "L") -> Value:
    return hermitian_values(as_square(a), UPLO, None)


def hermitian_values(matrices: Array, triangle: str, vectors: Array) -> Array:
    is_upper = triangle == "U" or triangle == "u"
    if not (is_upper or triangle == "L" or triangle == "l"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    values = new_results(matrices, shape(matrices)[-1:], float)
    given = adjoint(matrices) if is_upper else matrices
    if not decomposed("hermitian_eigen", given, values, vectors):
        raise np.linalg.LinAlgError("Eigenvalues did not converge")
    return converted(values, real_type(result_type(matrices)))


@implements("numpy.linalg.eig")
def eig(a: Value) -> Value:
    matrices = as_square(a)
    vectors, element = new_results(matrices, shape(matrices)[-2:], complex), result_type(matrices)
    values = complex_values(matrices, vectors)
    if kind(element) != "c" and is_real(values):
        return EigResult(converted(values, element), converted(vectors, element))
    element = complex_type(element)
    return EigResult(converted(values, element), converted(vectors, element))


@implements("numpy.linalg.eigvals")
def eigvals(a: Value) -> Value:
    matrices = as_square(a)
    values, element = complex_values(matrices, None), result_type(matrices)
    if kind(element) != "c" and is_real(values):
        return converted(values, element)
    return converted(values, complex_type(element))


def complex_values(matrices: Array, vectors: Array) -> Array:
    values = new_results(matrices, shape(matrices)[-1:], complex)
    if not decomposed("eigen", matrices, values, vectors):
        raise np.linalg.LinAlgError("Array must not contain infs or NaNs")
    return values


def is_real(values: Array) -> Value:
    return not np.any(values.imag)
