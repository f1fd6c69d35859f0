"""Strict comparison of a compiled value with Python's."""

from typing import NamedTuple

import numpy as np


class Tolerance(NamedTuple):
    """How far a finite float may be from the expected one. The allowances add up."""

    ulps: float = 0
    rtol: float = 0.0
    atol: float = 0.0


def differences(path, actual, expected, tolerance):
    """Describes each way in which `actual` is not `expected`."""
    # A NumPy scalar comes back as Python's, unless it is passed through untouched.
    plain = as_python(expected)
    passed_through = type(actual) is type(expected) and not path.startswith("result")
    if type(actual) is not type(plain) and not passed_through:
        yield f"{path}: {describe(actual)}, expected {describe(plain)}"
    elif isinstance(expected, np.ndarray):
        yield from array_differences(path, actual, expected, tolerance)
    elif isinstance(expected, np.datetime64 | np.timedelta64 | np.void):
        yield from array_differences(path, np.asarray(actual), np.asarray(expected), tolerance)
    elif isinstance(plain, float | complex):
        if not matches(np.asarray(actual), np.asarray(expected), tolerance):
            yield f"{path}: {actual!r}, expected {plain!r}"
    elif isinstance(expected, tuple | list):
        if len(actual) != len(expected):
            yield f"{path}: {actual!r}, expected {expected!r}"
            return
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            yield from differences(f"{path}[{index}]", *pair, tolerance)
    elif isinstance(expected, dict):
        items = list(actual.items()), list(expected.items())
        yield from differences(f"{path}.items()", *items, tolerance)
    elif isinstance(expected, set | frozenset):
        members = sorted(actual, key=order), sorted(expected, key=order)
        yield from differences(f"{path} (sorted)", *members, tolerance)
    elif actual is expected:
        return
    elif isinstance(expected, np.random.Generator):
        states = actual.bit_generator.state, expected.bit_generator.state
        yield from differences(f"{path}.state", *states, tolerance)
    elif isinstance(expected, np.random.RandomState):
        states = actual.get_state(legacy=False), expected.get_state(legacy=False)
        yield from differences(f"{path}.state", *states, tolerance)
    elif hasattr(expected, "__dict__") and not hasattr(expected, "__name__"):
        yield from differences(f"{path}.__dict__", vars(actual), vars(expected), tolerance)
    elif actual != expected:
        yield f"{path}: {actual!r}, expected {expected!r}"


def array_differences(path, actual, expected, tolerance):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        yield f"{path}: {actual.dtype}{actual.shape}, expected {expected.dtype}{expected.shape}"
    elif expected.dtype.names:
        for name in expected.dtype.names:
            yield from array_differences(f"{path}.{name}", actual[name], expected[name], tolerance)
    elif len(wrong := np.argwhere(~matches(actual, expected, tolerance))):
        at = tuple(wrong[0].tolist())
        yield (
            f"{path}{list(at)}: {actual[at]!r}, expected {expected[at]!r} "
            f"({len(wrong)} of {expected.size} elements differ)"
        )


def matches(actual, expected, tolerance):
    """Which elements agree. NaN equals NaN, and zeros differ in sign unless `rtol` or `atol`."""
    if expected.dtype.kind not in "fc":
        return np.asarray((actual == expected) | ((actual != actual) & (expected != expected)))
    with np.errstate(all="ignore"):
        parts = [(actual.real, expected.real), (actual.imag, expected.imag)]
        # The larger finite part sets the scale of both.
        size = np.maximum(*(np.where(np.isfinite(part), abs(part), 0) for _, part in parts))
        ulp = np.fmin(np.spacing(size), np.finfo(size.dtype).eps * np.finfo(size.dtype).max)
        allowed = tolerance.ulps * ulp.astype(float) + tolerance.rtol * size + tolerance.atol
        agree = np.ones(expected.shape, bool)
        for ours, theirs in parts:
            near = np.isfinite(theirs) & (abs(ours.astype(float) - theirs) <= allowed)
            agree &= near | (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
            if not (tolerance.rtol or tolerance.atol):
                agree &= (ours != 0) | (theirs != 0) | (np.signbit(ours) == np.signbit(theirs))
    return agree


def as_python(value):
    if isinstance(value, np.timedelta64):
        return value
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def order(member):
    """A sort key that any member of a set has."""
    return repr(tuple(map(order, member)) if isinstance(member, tuple) else as_python(member))


def describe(value):
    return f"{type(value).__name__} {value!r}"
