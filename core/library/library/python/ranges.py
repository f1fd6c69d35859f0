"""`range` and `slice`."""

from .. import intrinsics as op
from ..intrinsics import Value, constant_range, implements, is_constant, is_number, record, variable
from ..numbers.conversions import index
from ..numbers.kinds import INT, UNSIGNED, is_integer

# With a constant step up to this, a loop takes years to cover 2**63, so its offset cannot overflow.
_SHORT_STEP = 64
_MOST_ITEMS = 1000


@implements("builtins.range", "keelback.prange")
def new_range(first: Value, stop: Value = ..., step: Value = 1) -> Value:
    if stop is ...:
        return Range(0, index(first), 1)
    if step == 0:
        raise ValueError("range() arg 3 must not be zero")
    return Range(index(first), index(stop), index(step))


@record("builtins.range")
class Range:
    start: int
    stop: int
    step: int

    def __bounds__(self) -> tuple[int, int]:
        if not is_constant(self.step):
            return 0, op.convert(op.minimum(_count(self), 2**63 - 1), INT)
        if self.step == 1:
            return self.start, self.stop
        if self.step == -1:
            return op.sub_exact(-1, self.start), op.sub_exact(-1, self.stop)
        most = (2**63 - 1) // (abs(self.step) if abs(self.step) <= _SHORT_STEP else 1)
        return 0, op.convert(op.minimum(_count(self), most), INT)

    def __item__(self, k: int) -> Value:
        if not is_constant(self.step) or not -_SHORT_STEP <= self.step <= _SHORT_STEP:
            return _at(self, k)
        if self.step in (1, -1):
            return k if self.step == 1 else op.sub_exact(-1, k)
        return op.add_exact(self.start, op.mul_exact(k, self.step))

    def __items__(self) -> Value:
        if not is_constant(self) or len(self) > _MOST_ITEMS:
            return NotImplemented
        return constant_range(self.start, self.stop, self.step)

    def __len__(self) -> Value:
        if is_constant(self):
            return max(0, -((self.start - self.stop) // self.step))
        return index(_count(self))

    def __bool__(self) -> Value:
        return self.start < self.stop if self.step > 0 else self.start > self.stop

    def __contains__(self, x: Value) -> Value:
        if not is_number(x):
            return False
        if self.step > 0:
            is_inside = (self.start <= x) & (x < self.stop)
        else:
            is_inside = (self.stop < x) & (x <= self.start)
        if not is_integer(x):
            return is_inside and x == int(x) and int(x) in self
        return is_inside and op.rem(_distance(self, self.start, int(x)), _stride(self)) == 0

    def __getitem__(self, key: Value) -> Value:
        if isinstance(key, slice):
            start, stop, step = key.indices(len(self))
            first, last = self.start + start * self.step, self.start + stop * self.step
            return Range(first, last, step * self.step)
        k, count = index(key), len(self)
        if not -count <= k < count:
            raise IndexError("range object index out of range")
        return _at(self, k + count if k < 0 else k)

    def __eq__(self, other: Value) -> Value:
        if not isinstance(other, range):
            return NotImplemented
        count = _count(self)
        same_items = self.start == other.start and (count == 1 or self.step == other.step)
        return count == _count(other) and (count == 0 or same_items)

    def count(self, x: Value) -> Value:
        return int(x in self)

    def index(self, x: Value) -> Value:
        if x not in self:
            raise ValueError(f"{x} is not in range")
        return index(op.div(_distance(self, self.start, int(x)), _stride(self)))


def _at(items: Value, k: int) -> Value:
    """The offset may wrap, but the item does not."""
    return op.add(items.start, op.mul(k, items.step))


def _count(items: Value) -> Value:
    last = op.div(op.sub(_distance(items, items.start, items.stop), 1), _stride(items))
    return op.select(bool(items), op.add(last, 1), op.convert(0, UNSIGNED))


def _distance(items: Value, start: int, end: int) -> Value:
    """How far `end` is from `start`, in the direction of the range."""
    return op.convert(op.select(items.step > 0, op.sub(end, start), op.sub(start, end)), UNSIGNED)


def _stride(items: Value) -> Value:
    return op.convert(op.absolute(variable(items.step)), UNSIGNED)


@implements("builtins.slice")
def new_slice(first: Value, stop: Value = ..., step: Value = None) -> Value:
    return Slice(None, first, None) if stop is ... else Slice(first, stop, step)


@record("builtins.slice")
class Slice:
    start: Value
    stop: Value
    step: Value

    def indices(self, length: Value) -> tuple[int, int, int]:
        size, step = index(length), 1 if self.step is None else index(self.step)
        if size < 0:
            raise ValueError("length should not be negative")
        if step == 0:
            raise ValueError("slice step cannot be zero")
        first, end = (0, size) if step > 0 else (size - 1, -1)
        return _clip(self.start, first, size, step), _clip(self.stop, end, size, step), step

    def __eq__(self, other: Value) -> Value:
        if not isinstance(other, slice):
            return NotImplemented
        return (self.start, self.stop, self.step) == (other.start, other.stop, other.step)


def _clip(bound: Value, default: int, size: int, step: int) -> Value:
    if bound is None:
        return default
    place, shift = index(bound), int(step < 0)
    return max(place + size, -shift) if place < 0 else min(place, size - shift)
