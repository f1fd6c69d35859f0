"""What the compiler gives the library. Nothing here checks its operands at run time."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeAlias, TypeVar, dataclass_transform

# Annotations are for readers and mypy. The compiler specializes on the actual types.
Array: TypeAlias = Any
Number: TypeAlias = Any
Pointer: TypeAlias = Any
Type: TypeAlias = Any
Value: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]

_T = TypeVar("_T")

# Declarations. Their arguments are string literals.

def implements(*names: str) -> Callable[[_T], _T]:
    """Provides functions ("numpy.sum") or methods ("numpy.ndarray.sum") under these names."""

def attribute(*names: str) -> Callable[[_T], _T]:
    """Provides attributes ("numpy.ndarray.shape"), or with no parameter, constants ("math.pi")."""

@dataclass_transform(frozen_default=True)
def record(name: str) -> Callable[[_T], _T]:
    """Declares an immutable class, built from its annotated fields in order. Constants stay so."""

@dataclass_transform()
def shared(name: str) -> Callable[[_T], _T]:
    """Like `record`, but instances are counted blocks whose fields can be assigned."""

class Counted:
    """A base that tells mypy of a class with `__bounds__` and `__item__`."""

    def __iter__(self) -> Iterator[Any]: ...

def outlined(function: _T) -> _T:
    """Keeps a function out of line. All other library functions are inlined."""

# Compile time. A `Type` parameter also takes a dtype, a number, or an array for its elements.

def reject(message: str, help: str = ...) -> NoReturn:
    """A `TypingError` at the user's call. In an f-string, any value shows as its type."""

def option(name: str) -> bool:
    """One of the caller's options: "check_overflow", "check_bounds", "check_division",
    "reassociate", "contract", "reciprocal", "numba_dialect", "parallel"; the target's "fma"; or
    "in_iteration", which holds in the body of a parallel loop and in all that it calls."""

def is_constant(value: Value) -> bool:
    """Whether the value is known at compile time. Floats never are."""

def literally(value: _T) -> _T:
    """The value, which must be known at compile time."""

def variable(value: _T) -> _T:
    """The value as an ordinary number, or tuple of them, rather than as a constant."""

def is_number(value: Value) -> bool: ...
def type_of(value: Value) -> Type:
    """Also `type(value)`. Types compare with `==`, and number types can be called."""

def stored_type(value: Value) -> Type:
    """The type as a container holds it, in which no number or text is a constant."""

def class_name(value: Value) -> str:
    """The dotted name of the value's class, such as "numpy.float32" or "builtins.tuple"."""

def element_type(of: Type) -> Type:
    """The type of an array's or dtype's elements, or what a pointer points at. A number's own."""

def dtype_of(element: Type) -> Value:
    """The `numpy.dtype` object. A Python number type gives NumPy's default for it."""

def kind(of: Type) -> str:
    """As `numpy.dtype.kind`; "O" for whatever no array holds."""

def itemsize(of: Type) -> int: ...
def is_python(of: Type) -> bool:
    """Whether it is Python's own bool, int, float or complex."""

def number_type(kind: str, itemsize: int, python: bool = False) -> Type: ...
def promote(first: Type, second: Type) -> Type:
    """`numpy.result_type`: Python numbers are weak, and two of them give a Python type."""

def join(first: Type, second: Type) -> Type:
    """The type that holds values of both of these types where paths join, or None."""

def coerce(value: Value, to: Type) -> Value:
    """The value as a type that its own joins to."""

def constant_range(start: int, stop: int, step: int = 1) -> tuple[int, ...]: ...
def rank(array: Array) -> int: ...
def order(array: Array) -> str:
    """Contiguous in "C" or "F" order, or "A" for any strides. Contiguous vectors are "C"."""

def is_writable(array: Array) -> bool: ...

# Machine arithmetic on real numbers of one dtype, float16 excepted. A constant, or a Python float,
# takes the other operand's dtype. The result is a Python number if every operand is. `low::Op`
# gives the meanings.

def neg(x: Number) -> Number: ...
def absolute(x: Number) -> Number: ...
def invert(x: Number) -> Number: ...
def sqrt(x: Number) -> Number: ...
def floor(x: Number) -> Number: ...
def ceil(x: Number) -> Number: ...
def trunc(x: Number) -> Number: ...
def round_even(x: Number) -> Number: ...
def leading_zeros(x: Number) -> Number: ...
def trailing_zeros(x: Number) -> Number: ...
def count_ones(x: Number) -> Number: ...
def add(a: Number, b: Number) -> Number: ...
def sub(a: Number, b: Number) -> Number: ...
def mul(a: Number, b: Number) -> Number: ...
def add_exact(a: Number, b: Number) -> Number: ...
def sub_exact(a: Number, b: Number) -> Number: ...
def mul_exact(a: Number, b: Number) -> Number: ...
def add_overflows(a: Number, b: Number) -> bool: ...
def sub_overflows(a: Number, b: Number) -> bool: ...
def mul_overflows(a: Number, b: Number) -> bool: ...
def add_any_order(a: Number, b: Number) -> Number: ...
def mul_any_order(a: Number, b: Number) -> Number: ...
def mul_high(a: Number, b: Number) -> Number: ...
def div(a: Number, b: Number) -> Number: ...
def rem(a: Number, b: Number) -> Number: ...
def minimum(a: Number, b: Number) -> Number: ...
def maximum(a: Number, b: Number) -> Number: ...
def copy_sign(a: Number, b: Number) -> Number: ...
def bit_and(a: Number, b: Number) -> Number: ...
def bit_or(a: Number, b: Number) -> Number: ...
def bit_xor(a: Number, b: Number) -> Number: ...
def shift_left(a: Number, b: Number) -> Number: ...
def shift_right(a: Number, b: Number) -> Number: ...
def equal(a: Number, b: Number) -> bool: ...
def not_equal(a: Number, b: Number) -> bool: ...
def less(a: Number, b: Number) -> bool: ...
def less_equal(a: Number, b: Number) -> bool: ...
def below(a: Number, b: Number) -> bool: ...
def fma(a: Number, b: Number, c: Number) -> Number: ...
def select(condition: bool, if_true: Number, if_false: Number) -> Number: ...
def convert(x: Number, to: Type) -> Number: ...
def reinterpret(x: Number, to: Type) -> Number:
    """Also between float16 and uint16."""

def assume(x: int, lowest: int, highest: int) -> int: ...
def unlikely(condition: bool) -> bool:
    """Marks the whole test of an `if` as rarely true. A branch that raises needs no mark."""

def make_complex(real: Number, imag: Number) -> Number: ...
def real_part(z: Number) -> Number: ...
def imag_part(z: Number) -> Number: ...
def routine(name: str, *arguments: Value) -> Value:
    """Calls a routine of the runtime crate. A slice is a pointer and then a length."""

def in_parallel() -> None:
    """Lets threads share the enclosing `for`, which counts from 0 and carries no variable."""

def host_stream(module: str, is_shared: bool) -> Value:
    """The embedder's generator for "numpy" or "python": the module's own, or compiled code's."""

def iteration_stream(index: int) -> Pointer:
    """Eight words that are the running thread's own: 0 for `numpy.random`, and 1 for `random`."""

def stop() -> NoReturn:
    """Fails for the reason that the environment holds, after one of its routines gave False."""

# Memory. A pointer keeps its block alive.

def allocate(element: Type, count: int, zeroed: bool = False) -> Pointer:
    """Room for `count` values of exactly this type, at address 0 if it cannot be had."""

def constant_bytes(constant: str | bytes) -> tuple[Pointer, int]:
    """The bytes, in UTF-8 for a string, and how many there are."""

def offset(pointer: Pointer, bytes: int, element: Type = ...) -> Pointer: ...
def address(pointer_or_object: Value) -> int: ...
def read(pointer: Pointer) -> Value: ...
def write(pointer: Pointer, value: Value) -> None: ...
def move(to: Pointer, source: Pointer, bytes: int) -> None: ...

# Text. `text/units.py` describes its fields.

def make_text(like: Value, data: Pointer, length: int, form: int) -> Value:
    """A `str` or a `bytes`, whichever `like` is."""

def parse_template(template: str | bytes, is_percent: bool) -> tuple[Value, int]:
    """The pieces of a constant template, as `templates.rs` describes, and how many arguments they
    take in turn."""

def own_class_name(value: Value) -> str:
    """`type(value).__name__`."""

def name_of_class(of: Value) -> str:
    """The dotted name of a class or a builtin, without "builtins."."""

# Arrays. `typed::Op` gives the meanings. No axis is longer than 2**56.

def view(data: Pointer, shape: Shape, strides: Shape, order: str, writable: bool) -> Array: ...
def data(array: Array) -> Pointer: ...
def shape(array: Array) -> Shape: ...
def strides(array: Array) -> Shape: ...
def broadcast_length(a: int, b: int) -> int: ...
def load(array: Array, index: Shape) -> Value: ...
def store(array: Array, index: Shape, value: Value, source: Array = ...) -> None: ...
def lazy_map(kernel: Callable[..., Value], shape: Shape, order: str, *operands: Value) -> Array:
    """Computed, if ever, by the function that implements "hooks.compute"."""

def overwrite(target: Array, source: Array) -> None:
    """Calls "hooks.overwrite", unless the source, a map used nowhere else, replaces the target."""

def is_dense(array: Array, order: str) -> bool: ...
def overlaps(target: Array, source: Array) -> bool: ...

# Containers. A container's first field is `_types`, a constant that names its element types, and
# no other field may depend on them. A function that makes a container for the user takes the
# keyword `_types`, which the compiler fills in; the library may pass it on, once.

def admit(types: Value, *elements: Type) -> Value:
    """`types`, widened to hold these element types, for a new container."""

def held(types: Value, index: int) -> Type:
    """An element type, of `_types` or of a container. It is `never()` until something is stored."""

def fit(types: Value, index: int, value: Value) -> Value:
    """The value as that element type. Inference widens the type if it must and may."""

def never() -> Type:
    """The type of no value. Code that reads one is not typed any further."""

def item_type(iterable: Value) -> Type: ...
def placeholder(of: Type) -> Value:
    """An all-zero value, which must not be used as a real one."""

def holds_references(of: Type) -> bool: ...
def holds_tables(of: Type) -> bool:
    """Whether there is a dict or a set anywhere in it."""

def builtin_record(name: str, *fields: Value) -> Value:
    """One of the records that `BuiltinRecord` lists, such as a time, from its fields."""

def fields_of(record: Value) -> tuple[Value, ...]: ...
def field_names(of: Value) -> tuple[str, ...]:
    """Of a record, an object or a class. Those of an enum are its members."""

# Users' classes

def defines(instance: Value, name: str) -> bool:
    """Whether its class is a user's, and has this member from the user."""

def member_value(enum: Value, index: int) -> Value: ...

# The C interface. `keelback_types::Foreign` describes its records.

def require_native() -> None:
    """A `TypingError` if the target cannot call C."""

def pointer_at(address: int) -> Pointer:
    """A pointer to bytes, which keeps nothing alive."""

def as_parameters(function: Value, *arguments: Value) -> tuple[Value, ...]:
    """The arguments, converted to the types that a function behind a pointer takes."""

def call_foreign(result: Type, code: Pointer, *arguments: Value) -> Value:
    """Calls a C function, with real numbers and pointers."""

def invoke(function: Value, *arguments: Value) -> Value:
    """Calls a value of a `FunctionType`."""

# Generators

def is_generator(value: Value) -> bool: ...
def start(generator: Value) -> Value:
    """The generator with its own state, so that it can be resumed. Anything else is unchanged."""

def resume(started: Value) -> tuple[bool, Value]:
    """Whether there was another item, and the item or a placeholder."""
