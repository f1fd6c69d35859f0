//! Which Python class each type is.

use keelback_syntax::Name;
use keelback_types::{BuiltinRecord, ClassKind, DType, Number, NumberKind, Origin, Static, Type};
use smol_str::format_smolstr;

use crate::exceptions::inherits;
use crate::fold::identical;
use crate::frame::Frame;

/// The abstract number classes: the `dtype.kind`s of their instances, and whether Python's own
/// numbers count.
pub(crate) const ABSTRACT_CLASSES: &[(&str, &str, bool)] = &[
    ("numbers.Number", "uifc", true),
    ("numbers.Complex", "uifc", true),
    ("numbers.Real", "uif", true),
    ("numbers.Integral", "ui", true),
    ("numpy.generic", "buifc", false),
    ("numpy.number", "uifc", false),
    ("numpy.integer", "ui", false),
    ("numpy.signedinteger", "i", false),
    ("numpy.unsignedinteger", "u", false),
    ("numpy.inexact", "fc", false),
    ("numpy.floating", "f", false),
    ("numpy.complexfloating", "c", false),
];

/// The dotted name of the class of a value of this type.
pub(crate) fn class_name(ty: &Type) -> Name {
    if let Some(number) = ty.as_number() {
        return number_class_name(number);
    }
    Name::new_static(match ty {
        Type::Record(composite) | Type::Object(composite) => return composite.class.name.clone(),
        Type::Tuple(_) => "builtins.tuple",
        Type::Array(_) => "numpy.ndarray",
        Type::Static(Static::None) => "builtins.NoneType",
        Type::Static(Static::Ellipsis) => "builtins.ellipsis",
        Type::Static(Static::NotImplemented) => "builtins.NotImplementedType",
        Type::Static(Static::Str(_)) => "builtins.str",
        Type::Static(Static::Bytes(_)) => "builtins.bytes",
        Type::Static(Static::DType(_)) => "numpy.dtype",
        Type::Static(Static::Type(_) | Static::Class(_)) => "builtins.type",
        Type::Static(Static::Function(_) | Static::Builtin(_)) => "builtins.function",
        Type::Static(Static::Namespace(_) | Static::LibraryModule(_)) => "builtins.module",
        _ => "builtins.object",
    })
}

/// The name under which the library has this type's methods.
pub(crate) fn method_namespace(ty: &Type) -> Name {
    Name::new_static(match ty {
        _ if ty.as_number().is_some() => "number",
        Type::Static(Static::Type(_)) => "type",
        _ if ty.is_exception() => "builtins.BaseException",
        _ if ty.items().is_some() => "builtins.tuple",
        _ if ty.is_a(ClassKind::Enum) => "enum.Enum",
        _ if ty.user_class().is_some() => "keelback.instance",
        Type::Static(Static::Class(class)) if class.kind == ClassKind::Enum => "enum.EnumType",
        Type::Static(Static::Class(class)) if class.kind == ClassKind::NamedTuple => {
            "keelback.namedtuple_class"
        }
        _ if crate::generators::is_generator(ty) => "builtins.generator",
        Type::Static(Static::Builtin(_)) => "numpy.ufunc",
        _ => return class_name(ty),
    })
}

/// The dotted name of a constant that may be a class.
pub(crate) fn name_of_class(class: &Static) -> Option<Name> {
    match class {
        Static::Type(ty) => Some(class_name(ty)),
        Static::Class(class) => Some(class.name.clone()),
        Static::Builtin(name) => Some(name.clone()),
        _ => None,
    }
}

impl Frame<'_, '_> {
    /// `isinstance`, or `None` if `class` is neither a class nor a tuple of them.
    pub fn is_instance(&mut self, ty: &Type, class: &Type) -> Option<bool> {
        let class = match class {
            Type::Static(class) => class,
            Type::Tuple(classes) => {
                return classes
                    .iter()
                    .try_fold(false, |found, class| Some(found | self.is_instance(ty, class)?));
            }
            _ => return None,
        };
        let name = name_of_class(class)?;
        if let Some(own) = ty.user_class().and_then(|own| own.host()) {
            let ancestors = &self.compilation.class(own).ok()?.ancestors;
            let is_tuple = name == "builtins.tuple" && ty.items().is_some();
            let descends = |ancestor: &Static| match ancestor {
                Static::Class(known) if known.origin == Origin::Builtin => {
                    inherits(&known.name, &name)
                }
                _ => false,
            };
            return Some(
                is_tuple
                    || name == "builtins.object"
                    || ancestors
                        .iter()
                        .any(|it| identical(&it.class, class) || descends(&it.class)),
            );
        }
        let is_hosts =
            matches!(class, Static::Class(class) if matches!(class.origin, Origin::Host(_)));
        let is_number = match (ty.as_number(), ty.as_builtin_record()) {
            (Some(number), _) => number_inherits(number, &name),
            // NumPy counts a timedelta among the signed integers.
            (_, Some((BuiltinRecord::Timedelta, _))) => {
                number_inherits(Number::numpy(DType::INT64), &name)
            }
            (_, Some((BuiltinRecord::Datetime | BuiltinRecord::Void, _))) => {
                name == "numpy.generic"
            }
            _ => false,
        };
        Some(
            !is_hosts
                && (is_number || name == "builtins.object" || inherits(&class_name(ty), &name)),
        )
    }
}

fn number_inherits(Number { dtype, python }: Number, ancestor: &str) -> bool {
    match ancestor {
        "builtins.int" => python && dtype == DType::BOOL,
        "builtins.float" => dtype == DType::FLOAT64,
        "builtins.complex" => dtype == DType::COMPLEX128,
        _ => ABSTRACT_CLASSES.iter().any(|&(class, kinds, counts_python)| {
            let kind = if python && dtype == DType::BOOL { "i" } else { dtype.kind.code() };
            class == ancestor && kinds.contains(kind) && (counts_python || !python)
        }),
    }
}

fn number_class_name(number: Number) -> Name {
    Name::new_static(match number.dtype.kind {
        _ if !number.python => return format_smolstr!("numpy.{}", number.dtype),
        NumberKind::Bool => "builtins.bool",
        NumberKind::Signed | NumberKind::Unsigned => "builtins.int",
        NumberKind::Float => "builtins.float",
        NumberKind::Complex => "builtins.complex",
    })
}
