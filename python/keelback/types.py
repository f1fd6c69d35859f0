"""The types of compiled code, as objects. Their names and printed forms are Numba's."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_MOST_AXES = 64
_MOST_ITEMS = 10_000


class Type:
    """Types are immutable, and equal if they print alike."""

    # Those of all the tuples in it.
    _items = 0

    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __call__(self, *arguments: Any) -> Any:
        """The signature with this result, such as `float64(int64)`; or a cast, `int32(2.5)`."""
        if len(arguments) == 1 and not isinstance(arguments[0], Type):
            return self.cast_python_value(arguments[0])
        return Signature(self, arguments)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> Any:
        """An array of this type: `[:]` has any strides, `[:, ::1]` is C and `[::1, :]` is F."""
        axes = axes if isinstance(axes, tuple) else (axes,)
        if not all(axis in (slice(None), slice(None, None, 1)) for axis in axes):
            raise TypeError("each axis of an array type is written `:` or `::1`")
        is_dense = [axis.step == 1 for axis in axes] or [True]
        return Array(self, len(axes), "C" if is_dense[-1] else "F" if is_dense[0] else "A")

    def cast_python_value(self, value: Any) -> Any:
        raise TypeError(f"a value cannot be cast to {self}")


class _Scalar(Type):
    def cast_python_value(self, value: Any) -> Any:
        import numpy as np

        dtype = as_dtype(self)
        if dtype.kind in "iu" and isinstance(value, int):
            # Compiled casts wrap, where NumPy's would raise.
            value = np.uint64(value % 2**64)
        return np.asarray(value).astype(dtype)[()]


class Boolean(_Scalar):
    bitwidth = 8


class Number(_Scalar):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.bitwidth = int("".join(filter(str.isdigit, name)))


class Integer(Number):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.signed = name.startswith("int")
        self.minval = -(1 << self.bitwidth - 1) if self.signed else 0
        self.maxval = self.minval + (1 << self.bitwidth) - 1

    @classmethod
    def from_bitwidth(cls, bitwidth: int, signed: bool = True) -> Integer:
        return cls(f"{'int' if signed else 'uint'}{bitwidth}")


class Float(Number):
    pass


class Complex(Number):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.underlying_float = Float(f"float{self.bitwidth // 2}")


class _Time(_Scalar):
    _stem: str

    def __init__(self, unit: str) -> None:
        super().__init__(f"{self._stem}[{unit}]")
        self.unit = unit

    @property
    def dtype(self) -> Any:
        import numpy as np

        return np.dtype(f"{self._stem}[{self.unit or 'generic'}]")


class NPDatetime(_Time):
    _stem = "datetime64"


class NPTimedelta(_Time):
    _stem = "timedelta64"


class NestedArray(Type):
    """A field that is an array of a fixed shape."""

    def __init__(self, dtype: Type, shape: tuple[int, ...]) -> None:
        super().__init__(f"nestedarray({dtype}, {shape})")
        self.dtype = dtype
        self.shape = shape


class Record(_Scalar):
    """A structured dtype. Each field is a name and a dict of its `type` and `offset`."""

    def __init__(self, fields: Iterable[tuple[str, Any]], size: int, aligned: bool) -> None:
        self.fields = {name: (info["type"], info["offset"]) for name, info in fields}
        shown = (f"{name}[type={ty};offset={at}]" for name, (ty, at) in self.fields.items())
        super().__init__(f"Record({','.join(shown)};{size};{aligned})")
        self.size = size
        self.aligned = aligned

    @staticmethod
    def make_c_struct(name_types: Iterable[tuple[str, Type]]) -> Type:
        """A record with these fields, laid out as a C compiler would."""
        import numpy as np

        return from_dtype(np.dtype([(name, as_dtype(ty)) for name, ty in name_types], align=True))

    def __len__(self) -> int:
        return len(self.fields)

    def typeof(self, key: str) -> Any:
        return self.fields[key][0]

    def offset(self, key: str) -> Any:
        return self.fields[key][1]

    @property
    def members(self) -> list[tuple[str, Type]]:
        return [(name, self.typeof(name)) for name in sorted(self.fields, key=self.offset)]

    @property
    def dtype(self) -> Any:
        import numpy as np

        layout: Any = {
            "names": list(self.fields),
            "formats": [as_dtype(ty) for ty, _ in self.fields.values()],
            "offsets": [offset for _, offset in self.fields.values()],
            "itemsize": self.size,
        }
        return np.dtype(layout, align=self.aligned)


class NoneType(Type):
    pass


class UnicodeType(Type):
    pass


class BytesType(Type):
    pass


class Opaque(Type):
    """A type that can be shown but not declared, such as a function's."""


class Literal(Type):
    """For overloads: a value of `literal_type` that is known at compile time."""

    literal_type: Type

    def __init__(self, value: Any, literal_type: Type) -> None:
        vars(self).update(vars(literal_type), literal_type=literal_type, literal_value=value)
        Type.__init__(self, f"Literal[{type(value).__name__}]({value})")


class IntegerLiteral(Literal, Integer):
    def __init__(self, value: int) -> None:
        super().__init__(value, uint64 if value > int64.maxval else int64)


class BooleanLiteral(Literal, Boolean):
    def __init__(self, value: bool) -> None:
        super().__init__(value, boolean)


class StringLiteral(Literal, UnicodeType):
    def __init__(self, value: str) -> None:
        super().__init__(value, unicode_type)


class Omitted(Type):
    """An argument that was left out. Overloads get their own defaults instead."""

    def __init__(self, value: object) -> None:
        super().__init__(f"omitted(default={value!r})")
        self.value = value


class DType(Type):
    """For overloads: the `numpy.dtype` of arrays with this element type."""

    def __init__(self, dtype: Type) -> None:
        super().__init__(f"dtype({dtype})")
        self.dtype = dtype


class TypeRef(Type):
    """For overloads: a type as a value."""

    def __init__(self, instance_type: Type) -> None:
        super().__init__(f"class({instance_type})")
        self.instance_type = self.dtype = instance_type


class NumberClass(TypeRef):
    pass


class Function(Type):
    """For overloads: this very function."""

    def __init__(self, function: object) -> None:
        super().__init__(f"Function({function!r})")
        self.typing_key = function


class Dispatcher(Function):
    @property
    def dispatcher(self) -> Any:
        return self.typing_key


class Array(Type):
    """`layout` is "C" or "F" for a contiguous array, and "A" for any strides."""

    def __init__(
        self, dtype: Type, ndim: int, layout: str, readonly: bool = False, aligned: bool = True
    ) -> None:
        if not isinstance(dtype, _Scalar):
            raise TypeError(f"an array's elements must be numbers, times or records, not {dtype!r}")
        if not isinstance(ndim, int) or not 0 <= ndim <= _MOST_AXES:
            raise ValueError(f"an array has 0 to {_MOST_AXES} axes, not {ndim!r}")
        if layout not in ("C", "F", "A"):
            raise ValueError(f"an array's layout is 'C', 'F' or 'A', not {layout!r}")
        super().__init__(f"{'readonly ' if readonly else ''}array({dtype}, {ndim}d, {layout})")
        self.dtype = dtype
        self.ndim = ndim
        self.layout = layout
        self.mutable = not readonly
        self.aligned = aligned

    def __repr__(self) -> str:
        fields = f"{self.dtype}, {self.ndim}, {self.layout!r}, {not self.mutable}"
        return f"Array({fields}, aligned={self.aligned})"

    @property
    def is_c_contig(self) -> bool:
        return self.layout == "C" or (self.layout == "F" and self.ndim <= 1)

    @property
    def is_f_contig(self) -> bool:
        return self.layout == "F" or (self.layout == "C" and self.ndim <= 1)

    @property
    def is_contig(self) -> bool:
        return self.layout != "A"

    def copy(
        self,
        dtype: Type | None = None,
        ndim: int | None = None,
        layout: str | None = None,
        readonly: bool | None = None,
    ) -> Array:
        """This type, with whatever is given changed."""
        return Array(
            self.dtype if dtype is None else dtype,
            self.ndim if ndim is None else ndim,
            self.layout if layout is None else layout,
            not self.mutable if readonly is None else readonly,
        )


class BaseTuple(Type):
    def __init__(self, name: str, types: Iterable[Type]) -> None:
        super().__init__(name)
        self.types = _checked(types)
        self.count = len(self.types)
        self._items = _limited(self.count + sum(ty._items for ty in self.types))

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Type]:
        return iter(self.types)

    def __getitem__(self, index: Any) -> Any:
        return self.types[index]

    @staticmethod
    def from_types(types: Iterable[Type]) -> BaseTuple:
        return Tuple(types)


class UniTuple(BaseTuple):
    """A tuple whose items all have one type."""

    def __init__(self, dtype: Type, count: int) -> None:
        super().__init__(f"UniTuple({dtype} x {count})", [dtype] * _limited(count))
        self.dtype = dtype

    def __repr__(self) -> str:
        return f"UniTuple({self.dtype!r}, {self.count})"


class Tuple(BaseTuple):
    """A tuple with a type for each item. If those are all alike, this gives a `UniTuple`."""

    def __new__(cls, types: Iterable[Type] = ()) -> Any:
        types = _checked(types)
        if len(set(types)) == 1:
            return UniTuple(types[0], len(types))
        self = super().__new__(cls)
        BaseTuple.__init__(self, f"Tuple({', '.join(map(str, types))})", types)
        return self

    def __init__(self, types: Iterable[Type] = ()) -> None:
        """`__new__` has done everything, and may have used up an iterator."""


class BaseNamedTuple(BaseTuple):
    def __init__(self, types: Iterable[Type], cls: Any) -> None:
        types = _checked(types)
        if not hasattr(cls, "_fields") or len(cls._fields) != len(types):
            raise TypeError(f"{cls!r} is not a namedtuple of {len(types)} fields")
        super().__init__(f"{cls.__name__}({', '.join(map(str, types))})", types)
        self.instance_class = cls
        self.fields = cls._fields


class NamedTuple(BaseNamedTuple):
    """An instance of the namedtuple `cls`, with a type for each field."""


class NamedUniTuple(BaseNamedTuple):
    def __init__(self, dtype: Type, count: int, cls: type) -> None:
        super().__init__([dtype] * _limited(count), cls)
        self.dtype = dtype


class EnumMember(Type):
    def __init__(self, cls: type, dtype: Type | None = None) -> None:
        super().__init__(f"{type(self).__name__.removesuffix('Member')}({cls.__name__})")
        self.instance_class = cls


class IntEnumMember(EnumMember):
    pass


def enum_member(cls: type) -> EnumMember:
    return IntEnumMember(cls) if issubclass(cls, int) else EnumMember(cls)


class ClassInstanceType(Type):
    """An instance of a jitclass, and not of its subclasses."""

    def __init__(self, class_type: Any, cls: type) -> None:
        super().__init__(f"instance.jitclass.{cls.__name__}#{id(cls):x}")
        self.class_type = class_type
        self.instance_class = cls
        self.classname = cls.__name__

    def __getattr__(self, name: str) -> Any:
        if name in ("struct", "jit_methods", "jit_static_methods", "jit_props"):
            return getattr(self.class_type, name)
        raise AttributeError(name)

    def __reduce__(self) -> Any:
        return getattr, (self.instance_class, "_numba_type_")


class StructRef(Type):
    """The base of `experimental.structref`'s types. Each field is a name and a type."""

    def __init__(self, fields: Iterable[tuple[str, Type]]) -> None:
        self.field_dict = dict(self.preprocess_fields(tuple(fields)))
        _checked(self.field_dict.values())
        shown = ", ".join(f"{name}: {ty}" for name, ty in self.field_dict.items())
        super().__init__(f"{type(self).__name__}#{id(type(self)):x}({shown})")

    def preprocess_fields(self, fields: Any) -> Any:
        """For a subclass to change the fields' types."""
        return fields

    @property
    def instance_class(self) -> Any:
        from keelback.experimental import structref

        return structref.class_of(self)


class DeferredType(Type):
    """Stands for the instances of a jitclass that is defined later."""

    def __init__(self) -> None:
        super().__init__(f"DeferredType#{id(self):x}")
        self._defined: Type | None = None

    def define(self, instance_type: Type) -> None:
        if self._defined is not None:
            raise TypeError("this deferred type is already defined")
        if not isinstance(instance_type, ClassInstanceType):
            raise TypeError(f"expected a jitclass's `instance_type`, not {instance_type!r}")
        self._defined = instance_type

    def get(self) -> Type:
        if self._defined is None:
            raise TypeError("a deferred type is used before its `define` has been called")
        return self._defined


class UnionType(Type):
    """A value of any one of these types."""

    def __init__(self, types: Iterable[Type]) -> None:
        self.types = _checked(types)
        super().__init__(f"Union[{', '.join(map(str, self.types))}]")


class Optional(Type):
    """`None`, or a value of `type`."""

    def __init__(self, type: Type) -> None:
        (self.type,) = _checked([type])
        super().__init__(f"OptionalType({type})")
        self._items = type._items


class Container(Type):
    def __init__(self, name: str, python_class: str, *element_types: Type) -> None:
        super().__init__(name)
        self.python_class = python_class
        self.element_types = _checked(element_types)


class ListType(Container):
    """A `typed.List`. In a signature, Python's own list is accepted too."""

    def __init__(self, itemty: Type) -> None:
        super().__init__(f"ListType[{itemty}]", "builtins.list", itemty)
        self.item_type = self.dtype = itemty


class DictType(Container):
    """A `typed.Dict`, or Python's own dict."""

    def __init__(self, keyty: Type, valty: Type) -> None:
        super().__init__(f"DictType[{keyty},{valty}]", "builtins.dict", keyty, valty)
        self.key_type = keyty
        self.value_type = valty


class List(Container):
    """Python's own list, whose changes are copied back. A `typed.List` is accepted too."""

    def __init__(self, dtype: Type, reflected: bool = True) -> None:
        super().__init__(f"reflected list({dtype})", "builtins.list", dtype)
        self.dtype = dtype


class Set(Container):
    def __init__(self, dtype: Type, reflected: bool = True) -> None:
        super().__init__(f"reflected set({dtype})", "builtins.set", dtype)
        self.dtype = dtype


class RawPointer(Type):
    """C's `void *`."""


class CPointer(Type):
    """A C pointer to an array's element, or to another pointer."""

    def __init__(self, dtype: Type) -> None:
        if not isinstance(dtype, (_Scalar, CPointer, RawPointer)):
            raise TypeError(f"a pointer is to a number, a record or a pointer, not {dtype!r}")
        super().__init__(f"{dtype}*")
        self.dtype: Type = dtype


class _Prototype(Type):
    def __init__(self, signature: Signature) -> None:
        if not isinstance(signature, Signature) or signature.return_type is None:
            raise TypeError(f"expected a signature such as float64(int64), not {signature!r}")
        listed = ", ".join(map(str, signature.args))
        super().__init__(f"{type(self).__name__}[{signature.return_type}({listed})]")
        self.signature = signature
        self.nargs = len(signature.args)


class FunctionType(_Prototype):
    """Any cfunc or compiled function with this signature, chosen at run time."""


class ExternalFunctionPointer(_Prototype):
    """A function of ctypes or cffi."""


class Signature:
    """The types of a function's arguments, and of its result unless that is left to inference."""

    def __init__(self, return_type: Type | None, args: Iterable[Type]) -> None:
        self.return_type = return_type
        self.args = _checked(args)

    def __repr__(self) -> str:
        return f"{self.args} -> {self.return_type}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signature) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.return_type, self.args))

    def as_type(self) -> FunctionType:
        return FunctionType(self)


def _limited(items: int) -> int:
    if not 0 <= items <= _MOST_ITEMS:
        raise ValueError(f"a tuple has 0 to {_MOST_ITEMS} items in all, not {items}")
    return items


def _checked(types: Iterable[Type]) -> tuple[Type, ...]:
    types = tuple(types)
    for ty in types:
        if not isinstance(ty, Type):
            raise TypeError(f"expected a type such as keelback.float64, not {ty!r}")
    return types


def literal(value: object) -> Literal:
    """The type of this very bool, int or string."""
    if isinstance(value, int):
        return BooleanLiteral(value) if isinstance(value, bool) else IntegerLiteral(value)
    if isinstance(value, str):
        return StringLiteral(value)
    raise TypeError(f"only a bool, an int or a string can be a literal, not {value!r}")


def unliteral(ty: Type) -> Type:
    """The type that a value has when it is not known at compile time."""
    if isinstance(ty, (Tuple, UniTuple)):
        return Tuple(map(unliteral, ty))
    return ty.literal_type if isinstance(ty, Literal) else ty


def function_type(function: object) -> Function:
    return Dispatcher(function) if hasattr(function, "py_func") else Function(function)


def from_dtype(dtype: Any) -> Type:
    """The type of the elements of arrays with this NumPy dtype."""
    import numpy as np

    from keelback.dtypes import describe

    dtype = np.dtype(dtype)
    if dtype.subdtype:
        return NestedArray(from_dtype(dtype.base), dtype.shape)
    if described := describe(dtype):
        if dtype.kind != "V":
            return (NPDatetime if dtype.kind == "M" else NPTimedelta)(*described[1])
        size, fields, aligned = described[1]
        infos = []
        for name, element, shape, offset, _ in fields:
            ty = Opaque(element) if isinstance(element, str) else from_dtype(element)
            infos.append(
                (name, {"type": NestedArray(ty, shape) if shape else ty, "offset": offset})
            )
        return Record(infos, size, aligned)
    found = [ty for ty in (boolean, *number_domain) if ty.name == dtype.name and dtype.isnative]
    if not found:
        raise TypeError(f"the dtype {dtype} is not supported")
    return found[0]


def as_dtype(ty: Type) -> Any:
    """The NumPy dtype of arrays with this element type."""
    import numpy as np

    if isinstance(ty, NestedArray):
        return np.dtype((as_dtype(ty.dtype), ty.shape))
    return ty.dtype if isinstance(ty, (Record, _Time)) else np.dtype(ty.name)


boolean = bool_ = b1 = Boolean("bool")
int8 = i1 = char = Integer("int8")
int16 = i2 = short = Integer("int16")
int32 = i4 = intc = Integer("int32")
int64 = i8 = intp = int_ = long_ = longlong = ssize_t = Integer("int64")
uint8 = u1 = byte = uchar = Integer("uint8")
uint16 = u2 = ushort = Integer("uint16")
uint32 = u4 = uintc = Integer("uint32")
uint64 = u8 = uintp = uint = ulong = ulonglong = size_t = Integer("uint64")
float16 = f2 = Float("float16")
float32 = f4 = Float("float32")
float64 = f8 = double = Float("float64")
complex64 = c8 = Complex("complex64")
complex128 = c16 = Complex("complex128")
none = void = NoneType("none")
unicode_type = string = UnicodeType("unicode_type")
bytes_type = BytesType("bytes_type")
voidptr = RawPointer("void*")
optional = Optional
deferred_type = DeferredType

signed_domain = frozenset({int8, int16, int32, int64})
unsigned_domain = frozenset({uint8, uint16, uint32, uint64})
integer_domain = signed_domain | unsigned_domain
real_domain = frozenset({float16, float32, float64})
complex_domain = frozenset({complex64, complex128})
number_domain = integer_domain | real_domain | complex_domain
