"""Which loop of a user's ufunc serves some operands, in calls from Python and from compiled code.

A loop is a type for each input and then each output. `wanted` is one too, with `None` where the
caller leaves the choice open. Python's numbers are weak, as in NumPy.
"""

from collections.abc import Callable

from ..arrays.dtypes import is_castable, numpy_type, real_type
from ..arrays.shapes import up_to
from ..intrinsics import Type, Value, dtype_of, element_type, is_python, item_type, kind, promote


def as_types(given: Value) -> Value:
    return tuple(None if item is None else element_type(item) for item in given)


def as_dtypes(loop: Value) -> Value:
    return None if loop is None else tuple(dtype_of(element) for element in loop)


def result_of(call: Callable[[], Value]) -> Type:
    """The type that a call would give. It is not made."""
    return item_type(map(lambda _: call(), range(0)))


def declared_loop(declared: Value, inputs: Value, wanted: Value) -> Value:
    """The first loop that takes the inputs as they are, or else safely, or else `None`."""
    loops = tuple(as_types(loop) for loop in declared)
    strongest = strongest_level(inputs)
    for weak_up_to, casting in ((-1, "no"), (strongest, "safe"), (2, "safe")):
        for loop in loops:
            if is_wanted(loop, wanted) and takes(loop, inputs, weak_up_to, casting):
                return loop
    # A caller who names a type accepts a narrower one.
    if any(element is not None for element in wanted):
        for loop in loops:
            if is_wanted(loop, wanted):
                return loop
    return None


def is_wanted(loop: Value, wanted: Value) -> bool:
    return all(
        wanted[k] is None or loop[k] is None or loop[k] == wanted[k] for k in up_to(len(loop))
    )


def takes(loop: Value, inputs: Value, weak_up_to: int, casting: str) -> bool:
    return all(
        level(inputs[k]) <= level(loop[k])
        if is_python(inputs[k]) and level(inputs[k]) <= weak_up_to
        else is_castable(numpy_type(inputs[k]), loop[k], casting)
        for k in up_to(len(inputs))
    )


def level(element: Type) -> int:
    return 0 if kind(element) == "b" else 1 if kind(element) in ("i", "u") else 2


def strongest_level(inputs: Value) -> int:
    strongest = -1
    for element in inputs:
        if not is_python(element) and level(element) > strongest:
            strongest = level(element)
    return strongest


def own_types(inputs: Value, wanted: Value) -> Value:
    """What a kernel with no signatures is given. A Python float takes other floats' precision."""
    return tuple(
        own_type(inputs[k], inputs) if wanted[k] is None else wanted[k] for k in up_to(len(inputs))
    )


def own_type(element: Type, inputs: Value) -> Type:
    if is_python(element) and level(element) == 2:
        for other in inputs:
            if not is_python(other) and level(other) == 2:
                element = promote(element, real_type(other))
    return numpy_type(element)
