//! Type expressions, such as `float64[:, ::1]`, and signatures.

use keelback_compiler::{Signature, library};
use keelback_types::{ArrayType, DType, Elements, Number, Order, Static, TextKind, Type};

use crate::evaluate::Value;

const MOST_AXES: usize = 64;
const MOST_ITEMS: usize = 10_000;

/// Each type's own name, and then its others.
const NAMES: &[&[&str]] = &[
    &["bool", "boolean", "bool_", "b1"],
    &["int8", "i1", "char"],
    &["int16", "i2", "short"],
    &["int32", "i4", "intc"],
    &["int64", "i8", "intp", "int_", "long_", "longlong", "ssize_t"],
    &["uint8", "u1", "byte", "uchar"],
    &["uint16", "u2", "ushort"],
    &["uint32", "u4", "uintc"],
    &["uint64", "u8", "uintp", "uint", "ulong", "ulonglong", "size_t"],
    &["float16", "f2"],
    &["float32", "f4"],
    &["float64", "f8", "double"],
    &["complex64", "c8"],
    &["complex128", "c16"],
    &["none", "void"],
    &["unicode_type", "string"],
    &["bytes_type"],
];

pub const CONSTRUCTORS: &[&str] =
    &["Array", "DictType", "List", "ListType", "Optional", "Set", "Tuple", "UniTuple", "optional"];

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    NAMES.iter().flat_map(|names| names.iter().copied())
}

/// Its numbers are NumPy's, as an array's elements are.
pub fn named(name: &str) -> Option<Type> {
    Some(match NAMES.iter().find(|names| names.contains(&name))?[0] {
        "none" => Type::NONE,
        "unicode_type" => TextKind::Str.ty(),
        "bytes_type" => TextKind::Bytes.ty(),
        own => Number::numpy(DType::all().find(|dtype| dtype.to_string() == own)?).into(),
    })
}

/// The type that a value declares, if it is one.
pub fn declared(value: &Value) -> Option<Type> {
    match value {
        Value::Type(Type::Number(number)) => Some(Number::declared(number.dtype).into()),
        Value::Type(ty) => Some(ty.clone()),
        _ => None,
    }
}

pub fn all_declared(values: &[Value]) -> Option<Vec<Type>> {
    values.iter().map(declared).collect()
}

/// `element[axes]`
pub fn array(element: &Type, axes: &Value) -> Option<Type> {
    let axes = axes.items().unwrap_or(std::slice::from_ref(axes));
    let is_dense = |axis: &Value| match axis {
        Value::Axis { is_dense } => Some(*is_dense),
        _ => None,
    };
    let dense: Vec<bool> = axes.iter().map(is_dense).collect::<Option<_>>()?;
    let order = match dense[..] {
        [] | [.., true] => Order::C,
        [true, ..] => Order::F,
        _ => Order::Any,
    };
    array_of(element, dense.len(), order, true)
}

fn array_of(element: &Type, rank: usize, order: Order, writable: bool) -> Option<Type> {
    (matches!(element, Type::Number(_)) && rank <= MOST_AXES)
        .then(|| Type::Array(ArrayType::new(element.clone(), rank as u8, order, writable)))
}

/// A call of one of the [`CONSTRUCTORS`].
pub fn construct(name: &str, arguments: &[Value], is_readonly: bool) -> Option<Type> {
    match (name, arguments) {
        ("Array", [Value::Type(element), rank, layout]) => {
            let orders = [Order::C, Order::F, Order::Any];
            let order = orders.into_iter().find(|it| layout.text() == Some(&it.to_string()))?;
            array_of(element, rank.count()?, order, !is_readonly)
        }
        ("Optional" | "optional", [some]) => Some(Type::NONE.union(&declared(some)?)),
        ("Tuple", [items]) => tuple(all_declared(items.items()?)?),
        ("UniTuple", [item, count]) => {
            tuple(vec![declared(item)?; count.count().filter(|&count| count <= MOST_ITEMS)?])
        }
        ("List" | "ListType", [_]) => container("builtins.list", all_declared(arguments)?),
        ("Set", [_]) => container("builtins.set", all_declared(arguments)?),
        ("DictType", [_, _]) => container("builtins.dict", all_declared(arguments)?),
        _ => None,
    }
}

pub fn tuple(items: Vec<Type>) -> Option<Type> {
    let leaves: usize = items.iter().map(Type::leaf_count).sum();
    (leaves <= MOST_ITEMS).then(|| Type::tuple(items))
}

pub fn container(class: &str, types: Vec<Type>) -> Option<Type> {
    let elements = Static::Elements(Elements { open: None, types }.into());
    Some(Type::Object(library().instance(class, [elements.into()])?.into()))
}

/// `float64(int64)`, or the parameters alone.
pub fn signature(value: &Value) -> Option<Signature> {
    match value {
        Value::Signature(signature) => Some(signature.clone()),
        Value::Tuple(params) => Some(Signature { params: all_declared(params)?, result: None }),
        _ => Some(Signature { params: vec![declared(value)?], result: None }),
    }
}
