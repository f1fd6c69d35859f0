"""What integers, slices, `...` and `None` select from an array."""

from ..intrinsics import (
    Array,
    Shape,
    Value,
    add,
    add_exact,
    assume,
    below,
    bit_or,
    convert,
    data,
    div,
    is_constant,
    is_writable,
    kind,
    less,
    load,
    maximum,
    minimum,
    mul,
    neg,
    offset,
    option,
    order,
    rank,
    select,
    shape,
    strides,
    sub,
    sub_exact,
    unlikely,
    view,
)
from .shapes import LONGEST_AXIS, as_int, repeated, up_to
from .traversal import positions


def position(index: Value, length: int, axis: int) -> Value:
    """The place that an integer index means on an axis, checked if the caller's options say so."""
    k = convert(index, int)
    may_wrap = index < 0 if is_constant(index) else kind(index) == "i"
    if may_wrap and is_constant(index):
        k = add(k, length)
    elif may_wrap and not option("check_bounds"):
        k = select(less(k, 0), add(k, length), k)
    if option("check_bounds"):
        if unlikely(not below(k, length)):
            k = add(k, length)
            if not may_wrap or is_constant(index) or not below(k, length):
                raise IndexError(
                    f"index {index} is out of bounds for axis {axis} with size {length} "
                    "(boundscheck=False turns this check off)"
                )
    return k


def check_positions(indices: Array, length: int, axis: int) -> None:
    """Raises as `position` would for any of these. The pass that finds nothing is vector code."""
    lowest = neg(length) if kind(indices) == "i" else 0
    valid = sub_exact(length, lowest)
    stray = 0
    for at in positions(indices):
        stray = bit_or(
            stray, select(below(sub(convert(load(indices, at), int), lowest), valid), 0, 1)
        )
    if unlikely(stray != 0):
        for at in positions(indices):
            position(load(indices, at), length, axis)


def subview(a: Array, keys: Value) -> Array:
    """The view that a tuple of keys selects. They have no `...`, and may leave out last axes."""
    lengths, steps = shape(a), strides(a)
    new_lengths: Value = ()
    new_steps: Value = ()
    skipped = 0
    axis = 0
    for key in keys:
        if key is None:
            new_lengths, new_steps = (*new_lengths, 1), (*new_steps, 0)
        else:
            if isinstance(key, slice):
                start, count, step = span(key, lengths[axis])
                new_lengths, new_steps = (*new_lengths, count), (*new_steps, mul(steps[axis], step))
            else:
                start = position(key, lengths[axis], axis)
            skipped = add(skipped, mul(start, steps[axis]))
            axis += 1
    padded = (*keys, *repeated(slice(None), rank(a) - axis))
    stays = order(a) != "A" and stays_contiguous(padded if order(a) == "C" else padded[::-1])
    return view(
        offset(data(a), skipped),
        (*new_lengths, *lengths[axis:]),
        (*new_steps, *steps[axis:]),
        order(a) if stays else "A",
        is_writable(a),
    )


def stays_contiguous(keys: Value) -> bool:
    """Whether keys, slowest axis first, are integers, then any run, and then whole axes."""
    sliced = False
    for key in keys:
        if isinstance(key, slice):
            if not has_unit_step(key) or (sliced and not is_whole(key)):
                return False
            sliced = True
        elif key is not None and sliced:
            return False
    return True


def is_whole(key: Value) -> bool:
    return is_constant(key) and key.start is None and key.stop is None


def has_unit_step(key: Value) -> bool:
    return is_constant(key.step) and (key.step is None or key.step == 1)


def span(key: Value, length: int) -> tuple[int, int, int]:
    """The first place, the count and the step of a slice of an axis."""
    begin, end, by = key.start, key.stop, key.step
    if has_unit_step(key):
        start, count = run_of(begin, end, length)
        return start, count, 1
    step = 1 if by is None else as_int(by)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    if step > 0:
        start, distance = run_of(begin, end, length)
        stride = step
    else:
        last = sub_exact(length, 1)
        start = last if begin is None else clamped(begin, length, -1, last)
        stop = -1 if end is None else clamped(end, length, -1, last)
        distance = maximum(sub_exact(start, stop), 0)
        stride = neg(maximum(step, -LONGEST_AXIS))
    stride = minimum(stride, LONGEST_AXIS)
    count = div(assume(add_exact(distance, sub_exact(stride, 1)), 0, 2 * LONGEST_AXIS), stride)
    return start, assume(count, 0, LONGEST_AXIS), step


def run_of(start: Value, stop: Value, length: int) -> tuple[int, int]:
    """The first place and the count of `start:stop`.

    Small constants are not clamped where that only moves an empty run. So `a[2:]`, `a[1:-1]` and
    `a[:-2]` have the same expression for their length, and need no test to broadcast.
    """
    if start is None and stop is None:
        return 0, length
    first = 0 if start is None else start
    if is_small_constant(first) and first >= 0:
        if stop is None or (is_small_constant(stop) and stop < 0):
            dropped = first if stop is None else first - stop
            return first, maximum(sub_exact(length, dropped), 0)
    else:
        first = clamped(first, length, 0, length)
    end = length if stop is None else clamped(stop, length, 0, length)
    return first, maximum(sub_exact(end, first), 0)


def is_small_constant(bound: Value) -> bool:
    return is_constant(bound) and -(2**31) < as_int(bound) < 2**31


def clamped(bound: Value, length: int, lowest: int, highest: int) -> Value:
    k = as_int(bound)
    return select(less(k, 0), maximum(add(k, length), lowest), minimum(k, highest))


def part_at(a: Array, index: Shape) -> Array:
    """The view at an index into the first axes, unchecked."""
    steps, used = strides(a), len(index)
    skipped = 0
    for k in up_to(used):
        skipped = add(skipped, mul(index[k], steps[k]))
    layout = order(a) if order(a) == "C" or used == 0 else "A"
    return view(offset(data(a), skipped), shape(a)[used:], steps[used:], layout, is_writable(a))
