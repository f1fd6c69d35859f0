"""The text of tuples, containers, exceptions and arrays."""

from .. import intrinsics as op
from ..arrays.shapes import size_of, up_to
from ..arrays.traversal import Nest
from ..classes.instances import exception_arguments
from ..containers.columns import new_column, put
from ..intrinsics import Array, Pointer, Value, attribute, implements, kind, outlined, reject
from ..numbers.kinds import FLOAT, UINT64
from ..numbers.machine import cast
from .concatenation import joined
from .showing import separated
from .units import BYTE, operand, produce, text

# NumPy summarizes an array with more elements than this, by so many at each end of an axis.
_LONGEST_IN_FULL = 1000
_EDGE = 3
# Past this, a tuple whose items are alike is written by a loop.
_LONGEST_UNROLLED = 8


@implements("builtins.tuple.__repr__")
def tuple_repr(items: Value) -> Value:
    if len(items) > _LONGEST_UNROLLED:
        if all(op.stored_type(item) == op.stored_type(items[0]) for item in items):
            return joined("(", _listed(items[k] for k in range(len(items))), ")")
    return _call("", items, ",)" if len(items) == 1 else ")")


def _call(name: Value, arguments: Value, end: str = ")") -> Value:
    return joined(name, "(", *separated(tuple(repr(x) for x in arguments), ", "), end)


@implements("builtins.slice.__repr__")
def slice_repr(key: Value) -> Value:
    return _call("slice", (key.start, key.stop, key.step))


@implements("builtins.range.__repr__")
def range_repr(items: Value) -> Value:
    return _call("range", (items.start, items.stop), ")" if items.step == 1 else f", {items.step})")


def _listed(items: Value, show: Value = repr) -> Value:
    result, separator = "", ""
    for item in items:
        result, separator = result + separator + show(item), ", "
    return result


def _entries(pairs: Value) -> Value:
    return joined("{", _listed(pairs, lambda pair: f"{pair[0]!r}: {pair[1]!r}"), "}")


@implements("builtins.list.__repr__")
@outlined
def list_repr(items: Value) -> Value:
    return joined("[", _listed(items), "]")


@implements("builtins.dict.__repr__")
@outlined
def dict_repr(mapping: Value) -> Value:
    return _entries(mapping.items())


@implements("builtins.set.__repr__", "builtins.frozenset.__repr__")
@outlined
def set_repr(items: Value) -> Value:
    if len(items) == 0:
        return f"{op.own_class_name(items)}()"
    return f"{{{_listed(items)}}}" if isinstance(items, set) else f"frozenset({{{_listed(items)}}})"


@implements(
    "builtins.dict_keys.__repr__", "builtins.dict_values.__repr__", "builtins.dict_items.__repr__"
)
def view_repr(view: Value) -> Value:
    return f"{op.own_class_name(view)}([{_listed(view)}])"


@implements("collections.deque.__repr__")
def deque_repr(items: Value) -> Value:
    limit = items.maxlen
    return f"deque([{_listed(items)}]{'' if limit is None else f', maxlen={limit}'})"


@implements("collections.defaultdict.__repr__")
def defaultdict_repr(mapping: Value) -> Value:
    return f"defaultdict({mapping.default_factory!r}, {_entries(mapping.items())})"


@implements("collections.Counter.__repr__")
def counter_repr(counts: Value) -> Value:
    return f"Counter({_entries(counts.most_common())})" if counts else "Counter()"


@implements("keelback.keywords.__repr__")
def keywords_repr(keywords: Value) -> Value:
    return _entries(keywords.items())


@attribute("builtins.BaseException.args")
def arguments_of(error: Value) -> Value:
    if op.defines(error, "__new__"):
        name = op.own_class_name(error)
        reject(f"the text and `args` of {name} are not known in compiled code", "raise it again")
    return exception_arguments(error)


@implements("builtins.BaseException.__repr__")
def exception_repr(error: Value) -> Value:
    return _call(op.own_class_name(error), error.args)


@implements("builtins.BaseException.__str__")
def exception_text(error: Value) -> Value:
    arguments = error.args
    if isinstance(error, (UnicodeDecodeError, UnicodeEncodeError)):
        return _codec_complaint(*arguments)
    if len(arguments) != 1:
        return repr(arguments) if arguments else ""
    return repr(arguments[0]) if isinstance(error, KeyError) else str(arguments[0])


def _codec_complaint(codec: str, source: Value, start: int, end: int, reason: str) -> Value:
    verb, noun = ("decode", "byte") if isinstance(source, bytes) else ("encode", "character")
    if end != start + 1:
        return f"'{codec}' codec can't {verb} {noun}s in position {start}-{end - 1}: {reason}"
    shown = f"{source[start]:#04x}" if isinstance(source, bytes) else ascii(source[start])
    return f"'{codec}' codec can't {verb} {noun} {shown} in position {start}: {reason}"


@implements("numpy.ndarray.__str__")
def array_text(a: Array) -> Value:
    return str(op.load(a, ())) if op.rank(a) == 0 else _laid_out(a, text(""))


@implements("numpy.ndarray.__repr__")
def array_repr(a: Array) -> Value:
    return _laid_out(a, text(f"{a.dtype}"))


@outlined
def _laid_out(a: Array, dtype: Value) -> Value:
    lengths, is_summarized = op.shape(a), op.less(_LONGEST_IN_FULL, size_of(a))
    shown = tuple(op.select(is_summarized, op.minimum(n, 2 * _EDGE), n) for n in lengths)
    count = op.variable(2 if kind(a) == "c" else 1)
    shape = new_column(UINT64, op.rank(a))
    for axis in up_to(op.rank(a)):
        put(shape, axis, op.convert(lengths[axis], UINT64))
        count = op.mul(count, shown[axis])
    words, place = new_column(UINT64, count), op.variable(0)
    if op.less(0, count):
        for at in Nest(shown, "C"):
            index = tuple(_shown_at(*axis) for axis in zip(at, shown, lengths))
            place = _put_element(words, place, op.load(a, index))
    element = op.convert(ord(kind(a)), BYTE), op.convert(op.itemsize(a), BYTE)
    values = shape, op.rank(a), words, count, is_summarized
    return produce(
        "", "array_text", op.add(op.mul(count, 24), 80), *values, *element, *operand(dtype)
    )


def _shown_at(k: int, shown: int, length: int) -> Value:
    return op.select(op.less(k, _EDGE), k, op.add(k, op.sub(length, shown)))


def _put_element(words: Pointer, place: int, x: Value) -> Value:
    if kind(x) == "c":
        return _put_element(words, _put_element(words, place, x.real), x.imag)
    put(words, place, op.reinterpret(cast(x, FLOAT), UINT64) if kind(x) == "f" else cast(x, UINT64))
    return op.add_exact(place, 1)
