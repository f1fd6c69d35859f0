"""The named tuples that `numpy.linalg` returns."""

from ..intrinsics import Array, Value, fields_of, record


@record("keelback.NamedResult")
class NamedResult:
    def __items__(self) -> Value:
        return fields_of(self)

    def __len__(self) -> int:
        return len(fields_of(self))

    def __getitem__(self, index: Value) -> Value:
        return fields_of(self)[index]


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
