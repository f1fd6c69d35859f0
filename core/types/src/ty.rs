//! The types of values in compiled code.

use std::sync::Arc;

use keelback_syntax::Name;

use crate::{Class, ClassKind, Elements, Home, HostId, LibraryId, Number, NumberKind, TextKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The result of something that never finishes.
    Never,
    /// One value, known at compile time, which takes no room at run time.
    Static(Static),
    Number(Number),
    Tuple(Arc<[Type]>),
    Array(ArrayType),
    /// One of two or more types, none of them a union. `None` comes first.
    Union(Arc<[Type]>),
    /// Immutable fields, passed by value.
    Record(Arc<Composite>),
    /// Mutable fields in a counted block.
    Object(Arc<Composite>),
    /// The address of values of this type, which keeps their block alive. Only the library has these.
    Pointer(Arc<Type>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Static {
    None,
    Ellipsis,
    NotImplemented,
    Bool(bool),
    Int(i128),
    Str(Arc<str>),
    Bytes(Arc<[u8]>),
    /// A type as a value: `float`, `numpy.int32`, or the result of `type(x)`.
    Type(Arc<Type>),
    /// The `numpy.dtype` of arrays with this element type.
    DType(Arc<Type>),
    Class(Arc<Class>),
    Elements(Arc<Elements>),
    /// A top-level function of the host's or of the library's.
    Function(Home),
    /// A function, class or module that the library provides, by its dotted Python name.
    Builtin(Name),
    /// An object whose attributes the host resolves, such as a module.
    Namespace(HostId),
    /// The library module that holds this definition.
    LibraryModule(LibraryId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub element: Arc<Type>,
    pub rank: u8,
    pub order: Order,
    pub writable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// Contiguous, the last index varying fastest. Contiguous arrays of rank 0 or 1 are always `C`.
    C,
    /// Contiguous, the first index varying fastest.
    F,
    /// Any strides.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Composite {
    pub class: Arc<Class>,
    pub fields: Vec<Type>,
}

impl Type {
    pub const NONE: Self = Self::Static(Static::None);
    pub const BOOL: Self = Self::Number(Number::BOOL);
    pub const INT: Self = Self::Number(Number::INT);
    pub const FLOAT: Self = Self::Number(Number::FLOAT);
    pub const COMPLEX: Self = Self::Number(Number::COMPLEX);

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(items.into_iter().collect())
    }

    /// The type of a shape, of strides, or of a full index.
    pub fn indices(rank: u8) -> Self {
        Self::tuple((0..rank).map(|_| Self::INT))
    }

    pub fn record(class: Arc<Class>, fields: Vec<Self>) -> Self {
        Self::Record(Arc::new(Composite { class, fields }))
    }

    /// Whether the type alone determines the value.
    pub fn is_static(&self) -> bool {
        match self {
            Self::Never | Self::Static(_) => true,
            _ => self.parts().is_some_and(|parts| parts.iter().all(Self::is_static)),
        }
    }

    /// The fields of a tuple or a record.
    pub fn parts(&self) -> Option<&[Self]> {
        match self {
            Self::Tuple(items) => Some(items),
            Self::Record(record) => Some(&record.fields),
            _ => None,
        }
    }

    /// The items of a tuple, named or not.
    pub fn items(&self) -> Option<&[Self]> {
        self.parts().filter(|_| matches!(self, Self::Tuple(_)) || self.is_a(ClassKind::NamedTuple))
    }

    /// The class of an instance, if it is one of the user's.
    pub fn user_class(&self) -> Option<&Arc<Class>> {
        let (Self::Record(of) | Self::Object(of)) = self else { return None };
        of.class.host().map(|_| &of.class)
    }

    pub fn is_a(&self, kind: ClassKind) -> bool {
        matches!(self, Self::Record(of) | Self::Object(of) if of.class.kind == kind)
    }

    /// The types that a value may turn out to have: a union's members, or else this one.
    pub fn members(&self) -> &[Self] {
        match self {
            Self::Union(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn is_exception(&self) -> bool {
        self.is_a(ClassKind::Exception)
    }

    /// The number type of a number, constant or not.
    pub fn as_number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Static(Static::Bool(_)) => Some(Number::BOOL),
            Self::Static(Static::Int(value)) => Some(Number::of_int(*value).unwrap_or(Number::INT)),
            _ => None,
        }
    }

    pub fn is_number_of(&self, test: impl FnOnce(NumberKind) -> bool) -> bool {
        self.as_number().is_some_and(|number| test(number.dtype.kind))
    }

    /// The type with constant bools and 64-bit ints, in tuples and enums too, made ordinary numbers.
    pub fn widened(&self) -> Self {
        match self {
            Self::Static(Static::Bool(_)) => Self::BOOL,
            Self::Static(Static::Int(value)) => {
                Number::of_int(*value).map_or_else(|| self.clone(), Self::Number)
            }
            _ if self.items().is_some() || self.is_a(ClassKind::Enum) => {
                self.map_inner(&mut Self::widened)
            }
            _ => self.clone(),
        }
    }

    /// The type as a container holds it: widened, with texts as run-time values too.
    pub fn stored(&self) -> Self {
        match self {
            _ if self.items().is_some() => self.map_inner(&mut Self::stored),
            Self::Union(members) if members.iter().any(|member| member.text_kind().is_some()) => {
                let stored =
                    |member: &Self| member.text_kind().map_or(member.clone(), TextKind::ty);
                self.map_inner(&mut { stored })
            }
            _ => self.text_kind().map_or_else(|| self.widened(), TextKind::ty),
        }
    }
}

impl ArrayType {
    pub fn new(element: Type, rank: u8, order: Order, writable: bool) -> Self {
        let order = if rank == 0 || (rank == 1 && order == Order::F) { Order::C } else { order };
        Self { element: Arc::new(element), rank, order, writable }
    }
}

impl From<Static> for Type {
    fn from(value: Static) -> Self {
        Self::Static(value)
    }
}

impl From<Number> for Type {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}
