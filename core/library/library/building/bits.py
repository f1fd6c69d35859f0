"""Bits packed into bytes, and back."""

from .. import intrinsics as op
from ..arrays.dtypes import numpy_type
from ..arrays.lines import map_lines
from ..arrays.maps import fill
from ..arrays.shapes import as_int, picked, up_to
from ..intrinsics import Array, Value, implements, kind, load, shape, store
from ..numbers.machine import cast
from .editing import with_axis
from .regions import slab

BYTE = op.number_type("u", 1)


@implements("numpy.packbits")
def packbits(a: Value, /, axis: Value = None, bitorder: str = "big") -> Array:
    source, along = with_axis(a, axis)
    if kind(source) not in ("b", "i", "u"):
        raise TypeError("Expected an input array of integer or boolean data type")
    shifts = bit_places(bitorder)

    def bit(bits: Array, place: int, shift: int) -> Value:
        return op.shift_left(cast(cast(load(bits, (place,)), bool), BYTE), cast(shift, BYTE))

    def pack(bits: Array, packed: Array) -> None:
        whole = len(bits) >> 3
        for k in range(whole):
            byte = cast(0, BYTE)
            for j in up_to(8):
                byte = op.bit_or(byte, bit(bits, op.add_exact(op.mul_exact(k, 8), j), shifts[j]))
            store(packed, (k,), byte, bits)
        if whole < len(packed):
            last = cast(0, BYTE)
            for j in range(len(bits) & 7):
                last = op.bit_or(last, bit(bits, 8 * whole + j, shifts[j]))
            store(packed, (whole,), last)

    return map_lines(source, along, BYTE, pack, (picked(shape(source), along) + 7) >> 3)


@implements("numpy.unpackbits")
def unpackbits(
    a: Value, /, axis: Value = None, count: Value = None, bitorder: str = "big"
) -> Array:
    source, along = with_axis(a, axis)
    if numpy_type(source) != BYTE:
        raise TypeError("Expected an input array of unsigned byte data type")
    shifts, available = bit_places(bitorder), 8 * picked(shape(source), along)
    length = available if count is None else as_int(count) + (available if count < 0 else 0)

    def unpack(packed: Array, bits: Array) -> None:
        known = min(len(bits), available)
        for k in range(known >> 3):
            byte = load(packed, (k,))
            for j in up_to(8):
                place = op.add_exact(op.mul_exact(k, 8), j)
                store(bits, (place,), op.bit_and(op.shift_right(byte, shifts[j]), 1), packed)
        for place in range(known & -8, known):
            bits[place] = packed[place >> 3] >> shifts[place & 7] & 1
        fill(slab(bits, 0, known, len(bits) - known), cast(0, BYTE))

    return map_lines(source, along, BYTE, unpack, length)


def bit_places(bitorder: str) -> tuple[int, ...]:
    if op.literally(bitorder) not in ("big", "little"):
        raise ValueError("'order' must be either 'little' or 'big'")
    return up_to(8)[:: -1 if bitorder == "big" else 1]
