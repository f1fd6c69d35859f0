"""The named tuples that `numpy.linalg` returns."""

from ..arrays.results import NamedResult
from ..intrinsics import Array, Value, record


@record("numpy.linalg._linalg.EigResult")
class EigResult(NamedResult):
    eigenvalues: Array
    eigenvectors: Array


@record("numpy.linalg._linalg.EighResult")
class EighResult(NamedResult):
    eigenvalues: Array
    eigenvectors: Array


@record("numpy.linalg._linalg.QRResult")
class QRResult(NamedResult):
    Q: Array
    R: Array


@record("numpy.linalg._linalg.SlogdetResult")
class SlogdetResult(NamedResult):
    sign: Value
    logabsdet: Value


@record("numpy.linalg._linalg.SVDResult")
class SVDResult(NamedResult):
    U: Array
    S: Array
    Vh: Array
