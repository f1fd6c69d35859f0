"""The functions of `numpy.random` and `random`: as in Python, methods of a hidden generator."""

from ..intrinsics import Value, attribute
from .streams import numpy_stream, python_stream


@attribute("numpy.random.beta")
def numpy_beta() -> Value:
    return numpy_stream().beta


@attribute("numpy.random.binomial")
def numpy_binomial() -> Value:
    return numpy_stream().binomial


@attribute("numpy.random.chisquare")
def numpy_chisquare() -> Value:
    return numpy_stream().chisquare


@attribute("numpy.random.choice")
def numpy_choice() -> Value:
    return numpy_stream().choice


@attribute("numpy.random.dirichlet")
def numpy_dirichlet() -> Value:
    return numpy_stream().dirichlet


@attribute("numpy.random.exponential")
def numpy_exponential() -> Value:
    return numpy_stream().exponential


@attribute("numpy.random.f")
def numpy_f() -> Value:
    return numpy_stream().f


@attribute("numpy.random.gamma")
def numpy_gamma() -> Value:
    return numpy_stream().gamma


@attribute("numpy.random.geometric")
def numpy_geometric() -> Value:
    return numpy_stream().geometric


@attribute("numpy.random.gumbel")
def numpy_gumbel() -> Value:
    return numpy_stream().gumbel


@attribute("numpy.random.hypergeometric")
def numpy_hypergeometric() -> Value:
    return numpy_stream().hypergeometric


@attribute("numpy.random.laplace")
def numpy_laplace() -> Value:
    return numpy_stream().laplace


@attribute("numpy.random.logistic")
def numpy_logistic() -> Value:
    return numpy_stream().logistic


@attribute("numpy.random.lognormal")
def numpy_lognormal() -> Value:
    return numpy_stream().lognormal


@attribute("numpy.random.logseries")
def numpy_logseries() -> Value:
    return numpy_stream().logseries


@attribute("numpy.random.multinomial")
def numpy_multinomial() -> Value:
    return numpy_stream().multinomial


@attribute("numpy.random.negative_binomial")
def numpy_negative_binomial() -> Value:
    return numpy_stream().negative_binomial


@attribute("numpy.random.noncentral_chisquare")
def numpy_noncentral_chisquare() -> Value:
    return numpy_stream().noncentral_chisquare


@attribute("numpy.random.noncentral_f")
def numpy_noncentral_f() -> Value:
    return numpy_stream().noncentral_f


@attribute("numpy.random.normal")
def numpy_normal() -> Value:
    return numpy_stream().normal


@attribute("numpy.random.pareto")
def numpy_pareto() -> Value:
    return numpy_stream().pareto


@attribute("numpy.random.permutation")
def numpy_permutation() -> Value:
    return numpy_stream().permutation


@attribute("numpy.random.poisson")
def numpy_poisson() -> Value:
    return numpy_stream().poisson


@attribute("numpy.random.power")
def numpy_power() -> Value:
    return numpy_stream().power


@attribute("numpy.random.rand")
def numpy_rand() -> Value:
    return numpy_stream().rand


@attribute("numpy.random.randint")
def numpy_randint() -> Value:
    return numpy_stream().randint


@attribute("numpy.random.randn")
def numpy_randn() -> Value:
    return numpy_stream().randn


@attribute(
    "numpy.random.random", "numpy.random.random_sample", "numpy.random.ranf", "numpy.random.sample"
)
def numpy_random() -> Value:
    return numpy_stream().random


@attribute("numpy.random.rayleigh")
def numpy_rayleigh() -> Value:
    return numpy_stream().rayleigh


@attribute("numpy.random.seed")
def numpy_seed() -> Value:
    return numpy_stream().seed


@attribute("numpy.random.shuffle")
def numpy_shuffle() -> Value:
    return numpy_stream().shuffle


@attribute("numpy.random.standard_cauchy")
def numpy_standard_cauchy() -> Value:
    return numpy_stream().standard_cauchy


@attribute("numpy.random.standard_exponential")
def numpy_standard_exponential() -> Value:
    return numpy_stream().standard_exponential


@attribute("numpy.random.standard_gamma")
def numpy_standard_gamma() -> Value:
    return numpy_stream().standard_gamma


@attribute("numpy.random.standard_normal")
def numpy_standard_normal() -> Value:
    return numpy_stream().standard_normal


@attribute("numpy.random.standard_t")
def numpy_standard_t() -> Value:
    return numpy_stream().standard_t


@attribute("numpy.random.triangular")
def numpy_triangular() -> Value:
    return numpy_stream().triangular


@attribute("numpy.random.uniform")
def numpy_uniform() -> Value:
    return numpy_stream().uniform


@attribute("numpy.random.vonmises")
def numpy_vonmises() -> Value:
    return numpy_stream().vonmises


@attribute("numpy.random.wald")
def numpy_wald() -> Value:
    return numpy_stream().wald


@attribute("numpy.random.weibull")
def numpy_weibull() -> Value:
    return numpy_stream().weibull


@attribute("numpy.random.zipf")
def numpy_zipf() -> Value:
    return numpy_stream().zipf


@attribute("random.betavariate")
def python_betavariate() -> Value:
    return python_stream().betavariate


@attribute("random.choice")
def python_choice() -> Value:
    return python_stream().choice


@attribute("random.choices")
def python_choices() -> Value:
    return python_stream().choices


@attribute("random.expovariate")
def python_expovariate() -> Value:
    return python_stream().expovariate


@attribute("random.gammavariate")
def python_gammavariate() -> Value:
    return python_stream().gammavariate


@attribute("random.gauss")
def python_gauss() -> Value:
    return python_stream().gauss


@attribute("random.getrandbits")
def python_getrandbits() -> Value:
    return python_stream().getrandbits


@attribute("random.lognormvariate")
def python_lognormvariate() -> Value:
    return python_stream().lognormvariate


@attribute("random.normalvariate")
def python_normalvariate() -> Value:
    return python_stream().normalvariate


@attribute("random.paretovariate")
def python_paretovariate() -> Value:
    return python_stream().paretovariate


@attribute("random.randint")
def python_randint() -> Value:
    return python_stream().randint


@attribute("random.random")
def python_random() -> Value:
    return python_stream().random


@attribute("random.randrange")
def python_randrange() -> Value:
    return python_stream().randrange


@attribute("random.sample")
def python_sample() -> Value:
    return python_stream().sample


@attribute("random.seed")
def python_seed() -> Value:
    return python_stream().seed


@attribute("random.shuffle")
def python_shuffle() -> Value:
    return python_stream().shuffle


@attribute("random.triangular")
def python_triangular() -> Value:
    return python_stream().triangular


@attribute("random.uniform")
def python_uniform() -> Value:
    return python_stream().uniform


@attribute("random.vonmisesvariate")
def python_vonmisesvariate() -> Value:
    return python_stream().vonmisesvariate


@attribute("random.weibullvariate")
def python_weibullvariate() -> Value:
    return python_stream().weibullvariate
