//! Types as users read them, which is as Numba prints them where it has them.

use std::fmt::{self, Display, Formatter};

use crate::{ArrayType, BuiltinRecord, ClassKind, DType, NumberKind, Order, Origin, Static, Type};

impl Display for DType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let stem = match self.kind {
            NumberKind::Bool => return f.write_str("bool"),
            NumberKind::Unsigned => "uint",
            NumberKind::Signed => "int",
            NumberKind::Float => "float",
            NumberKind::Complex => "complex",
        };
        write!(f, "{stem}{}", 8 * u32::from(self.bytes))
    }
}

impl Display for Order {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::C => "C",
            Self::F => "F",
            Self::Any => "A",
        })
    }
}

impl Display for ArrayType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let access = if self.writable { "" } else { "readonly " };
        write!(f, "{access}array({}, {}d, {})", self.element, self.rank, self.order)
    }
}

impl Display for Static {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Ellipsis => f.write_str("..."),
            Self::NotImplemented => f.write_str("NotImplemented"),
            Self::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Self::Int(value) => write!(f, "{value}"),
            Self::Str(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Self::Type(ty) => write!(f, "class({ty})"),
            Self::DType(element) => write!(f, "dtype({element})"),
            Self::Class(class) => write!(f, "class({})", class.short_name()),
            Self::Elements(elements) => f.write_str(&list(&elements.types, ", ")),
            Self::Function(_) => f.write_str("function"),
            Self::Builtin(name) => f.write_str(name.trim_start_matches("builtins.")),
            Self::Namespace(_) | Self::LibraryModule(_) => f.write_str("module"),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Never => f.write_str("never"),
            Self::Static(value) => value.fmt(f),
            Self::Number(number) => number.dtype.fmt(f),
            Self::Array(array) => array.fmt(f),
            Self::Pointer(target) => write!(f, "pointer({target})"),
            Self::Tuple(items) => match &items[..] {
                [first, rest @ ..] if rest.iter().all(|item| item == first) => {
                    write!(f, "UniTuple({first} x {})", items.len())
                }
                _ => write!(f, "Tuple({})", list(items, ", ")),
            },
            Self::Union(members) => match &members[..] {
                [Self::Static(Static::None), some] => write!(f, "Optional({some})"),
                _ => f.write_str(&list(members, " | ")),
            },
            _ if let Some(foreign) = self.as_foreign() => foreign.fmt(f),
            _ if let Some((class, fields)) = self.as_builtin_record() => {
                builtin_record(f, class, fields)
            }
            Self::Record(composite) | Self::Object(composite) => {
                let class = &composite.class;
                match (&class.origin, class.kind) {
                    (Origin::Closure(_), _) => f.write_str("function"),
                    (Origin::Generator(_), _) => f.write_str("generator"),
                    _ if let Some(held) = self.elements() => {
                        write!(f, "{}({})", class.short_name(), list(&held.types, ", "))
                    }
                    (_, ClassKind::NamedTuple | ClassKind::Data) => {
                        write!(f, "{}({})", class.short_name(), list(&composite.fields, ", "))
                    }
                    (_, ClassKind::BoundMethod) => f.write_str("method"),
                    _ => f.write_str(class.short_name()),
                }
            }
        }
    }
}

fn builtin_record(f: &mut Formatter<'_>, class: BuiltinRecord, fields: &[Type]) -> fmt::Result {
    let name = class.name().rsplit('.').next().unwrap_or_default();
    match (class, fields) {
        (_, [Type::Static(Static::Str(unit)), _]) => write!(f, "{name}[{unit}]"),
        (BuiltinRecord::Void, [Type::Array(cell)]) => cell.element.fmt(f),
        (_, [Type::Array(array)]) => {
            write!(f, "{name}({}, {}d, {})", array.element, array.rank, array.order)
        }
        (_, [_, Type::Tuple(fields), _]) => {
            let names = fields.iter().filter_map(|field| field.parts()?.first().cloned());
            write!(f, "Record({})", list(&names.collect::<Vec<_>>(), ", "))
        }
        _ => f.write_str(name),
    }
}

fn list(types: &[Type], separator: &str) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(separator)
}
