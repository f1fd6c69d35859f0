"""Which subclasses of `numpy.ndarray` compiled code may treat as plain arrays."""

import functools

import numpy as np

# These only say how an instance is made, shown or stored.
_HARMLESS = frozenset({
    "__array_finalize__", "__array_priority__", "__copy__", "__deepcopy__", "__doc__", "__init__",
    "__module__", "__new__", "__reduce__", "__reduce_ex__", "__repr__", "__setstate__",
})  # fmt: skip


@functools.lru_cache(maxsize=64)
def acts_as_ndarray(cls: type) -> bool:
    """Whether the class leaves every operator, method and attribute of arrays as it is."""
    bases = [base for base in cls.__mro__ if base not in (*np.memmap.__mro__, np.recarray)]
    meaningful = set(dir(np.ndarray)) - _HARMLESS
    return all(meaningful.isdisjoint(vars(base)) for base in bases)
