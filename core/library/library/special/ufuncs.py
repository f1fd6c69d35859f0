"""The ufuncs of `scipy.special`, for real numbers. Each computes in `float64`."""

from ..arrays.loops import floats
from ..arrays.ufunc import Ufunc
from ..intrinsics import Type, Value, attribute, element_type, kind, promote, routine
from ..maths import elementary
from ..numbers.kinds import FLOAT32, FLOAT64
from ..numbers.machine import cast
from . import kernels


def double(common: Type, operands: Value) -> Type:
    """The rule of most: all but `float32` is taken as `float64`."""
    if kind(common) == "c":
        return None
    return FLOAT32 if all(element_type(x) == FLOAT32 for x in operands) else FLOAT64


def narrowest(common: Type, operands: Value) -> Type:
    least = floats(common, operands)
    return None if least is None else promote(least, FLOAT32)


def inline(name: str, nin: int, function: Value, loop: Value = double) -> Ufunc:
    def kernel(*xs: Value) -> Value:
        return cast(function(*tuple(cast(x, FLOAT64) for x in xs)), xs[0])

    return Ufunc(name, nin, 1, loop, kernel, None)


def called(name: str, nin: int, loop: Value = double) -> Ufunc:
    """The ufunc for the runtime's routine of this name."""
    return inline(name, nin, lambda *xs: routine(name, *xs), loop)


@attribute("scipy.special.erf")
def erf() -> Ufunc:
    return inline("erf", 1, elementary.erf)


@attribute("scipy.special.erfc")
def erfc() -> Ufunc:
    return inline("erfc", 1, elementary.erfc)


@attribute("scipy.special.erfcx")
def erfcx() -> Ufunc:
    return called("erfcx", 1)


@attribute("scipy.special.erfinv")
def erfinv() -> Ufunc:
    return called("erfinv", 1, narrowest)


@attribute("scipy.special.erfcinv")
def erfcinv() -> Ufunc:
    return called("erfcinv", 1, narrowest)


@attribute("scipy.special.ndtr")
def ndtr() -> Ufunc:
    return inline("ndtr", 1, kernels.ndtr)


@attribute("scipy.special.ndtri")
def ndtri() -> Ufunc:
    return called("ndtri", 1, narrowest)


@attribute("scipy.special.log_ndtr")
def log_ndtr() -> Ufunc:
    return called("log_ndtr", 1)


@attribute("scipy.special.gamma")
def gamma() -> Ufunc:
    return called("gamma", 1)


@attribute("scipy.special.gammaln")
def gammaln() -> Ufunc:
    return inline("gammaln", 1, kernels.gammaln)


@attribute("scipy.special.loggamma")
def loggamma() -> Ufunc:
    return inline("loggamma", 1, kernels.loggamma)


@attribute("scipy.special.rgamma")
def rgamma() -> Ufunc:
    return called("rgamma", 1)


@attribute("scipy.special.digamma", "scipy.special.psi")
def digamma() -> Ufunc:
    return called("digamma", 1)


@attribute("scipy.special.beta")
def beta() -> Ufunc:
    return called("beta", 2)


@attribute("scipy.special.betaln")
def betaln() -> Ufunc:
    return called("betaln", 2)


@attribute("scipy.special.binom")
def binom() -> Ufunc:
    return called("binom", 2, narrowest)


@attribute("scipy.special.gammainc")
def gammainc() -> Ufunc:
    return called("gammainc", 2)


@attribute("scipy.special.gammaincc")
def gammaincc() -> Ufunc:
    return called("gammaincc", 2)


@attribute("scipy.special.expit")
def expit() -> Ufunc:
    return inline("expit", 1, kernels.expit)


@attribute("scipy.special.logit")
def logit() -> Ufunc:
    return inline("logit", 1, kernels.logit)


@attribute("scipy.special.log_expit")
def log_expit() -> Ufunc:
    return inline("log_expit", 1, kernels.log_expit)


@attribute("scipy.special.xlogy")
def xlogy() -> Ufunc:
    return inline("xlogy", 2, kernels.xlogy)


@attribute("scipy.special.xlog1py")
def xlog1py() -> Ufunc:
    return inline("xlog1py", 2, kernels.xlog1py)


@attribute("scipy.special.entr")
def entr() -> Ufunc:
    return inline("entr", 1, kernels.entr, narrowest)
