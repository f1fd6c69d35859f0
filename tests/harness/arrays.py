"""Seeded arrays of every dtype, rank and layout, for comparing the library with NumPy."""

import numpy as np

INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "float32", "float64")
COMPLEXES = ("complex64", "complex128")
DTYPES = ("bool", *INTEGERS, *FLOATS, *COMPLEXES)
# One of each kind, for tests that cannot afford to compile for all.
TYPICAL = ("bool", "uint8", "int64", "float32", "float64", "complex128")
LAYOUTS = ("C", "F", "strided")


def edge_values(dtype):
    """The values of a dtype at which code tends to go wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, info.bits, info.max - 1, info.max]
        return np.array(values + [-1, -2, -7, info.min + 1, info.min] * (dtype.kind == "i"), dtype)
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, 0.3, 0.5, 1, 1.5, 2.5, 7, info.max, np.inf]
    reals = np.array([*sizes, *(-float(size) for size in sizes), np.nan], info.dtype)
    if dtype.kind == "f":
        return reals
    parts = reals[[0, 3, 4, 6, 9, 14, 17, 20]]
    return np.array([complex(real, imag) for real in parts for imag in parts], dtype)


def sample(rng, shape, dtype="float64", layout="C", edges=0.0):
    """Values of modest size, with a fraction of `edges` among them: NaN, infinities and limits."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        values = rng.random(shape) < 0.5
    elif dtype.kind in "iu":
        values = rng.integers(0 if dtype.kind == "u" else -20, 21, shape)
    else:
        values = rng.normal(size=shape) + (1j * rng.normal(size=shape) if dtype.kind == "c" else 0)
    values = np.asarray(values).astype(dtype)
    values = np.where(rng.random(shape) < edges, rng.choice(edge_values(dtype), shape), values)
    return laid_out(values, layout)


def laid_out(values, layout):
    """A copy in "C" or "F" order, or "strided": with gaps, and backward along its first axis."""
    if layout != "strided" or values.ndim == 0:
        return np.array(values, order="F" if layout == "F" else "C")
    room = np.zeros([2 * length + 1 for length in values.shape], values.dtype)
    view = room[(slice(1, None, 2),) * values.ndim][::-1]
    view[...] = values
    return view


def shapes(rng, ndim, count=4):
    """Small shapes, among them an empty one and some with axes of length 1."""
    for k in range(count):
        shape = rng.integers(2, 7, ndim)
        if ndim and k % 4 >= 2:
            shape[rng.integers(ndim)] = k % 2
        yield tuple(shape.tolist())


def samples(rng, ndim, dtypes=("float64",), layouts=LAYOUTS, edges=0.0, count=4):
    """Arrays of this rank in several shapes, for each dtype and layout."""
    for dtype in dtypes:
        for layout in layouts:
            for shape in shapes(rng, ndim, count):
                yield sample(rng, shape, dtype, layout, edges)


def overlapping_pairs(rng, length=12, dtype="float64"):
    """Pairs of vectors of one length that share memory in every way, or just miss."""
    whole = sample(rng, 3 * length, dtype)
    for start, step in [(0, 1), (1, 1), (length - 1, 1), (length, 1), (0, 2), (length - 1, -1)]:
        first, second = whole[:length], whole[start::step][:length]
        yield first, second
        yield second, first
