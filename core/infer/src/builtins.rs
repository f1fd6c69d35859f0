//! The names that compiled code knows without the host, and the few builtins that must see types.

use keelback_ir::Value;
use keelback_library::library;
use keelback_types::{Class, ClassKind, DType, Number, Static, Type};

use crate::classes::{ABSTRACT_CLASSES, class_name};
use crate::failure::{Flow, describe};
use crate::frame::Frame;

/// Implemented in [`Frame::builtin_function`], or only used as classes.
const OWN: &[&str] = &[
    "builtins.bytes",
    "builtins.callable",
    "builtins.getattr",
    "builtins.hasattr",
    "builtins.isinstance",
    "builtins.issubclass",
    "builtins.len",
    "builtins.list",
    "builtins.object",
    "builtins.str",
    "builtins.super",
    "builtins.tuple",
    "builtins.type",
    "enum.IntEnum",
    "enum.StrEnum",
    "numpy.ndarray",
];

/// What the library provides under a dotted Python name, such as `numpy.sum`.
pub fn builtin(path: &str) -> Option<Type> {
    let constant = match path {
        "builtins.Ellipsis" => Static::Ellipsis,
        "builtins.NotImplemented" => Static::NotImplemented,
        "numpy.newaxis" => Static::None,
        _ if let Some(number) = number_class(path) => Static::Type(Type::from(number).into()),
        _ if library().export(path).is_some() => Static::Builtin(path.into()),
        _ if crate::exceptions::is_builtin_exception(path) => {
            Static::Class(Class::builtin(path, ClassKind::Exception))
        }
        _ if OWN.contains(&path) || is_namespace(path) => Static::Builtin(path.into()),
        _ if ABSTRACT_CLASSES.iter().any(|(name, ..)| *name == path) => {
            Static::Builtin(path.into())
        }
        _ => return None,
    };
    Some(constant.into())
}

/// The modules whose attributes [`builtin`] may know. Some of these names are classes.
pub fn builtin_modules() -> impl Iterator<Item = &'static str> {
    let known = library().namespaces().iter().map(|name| name.as_str());
    known.chain(["builtins", "enum", "numbers", "numpy", "numpy.exceptions", "numpy.linalg"])
}

fn is_namespace(path: &str) -> bool {
    let is_within = |name: &str| {
        name.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    builtin_modules().any(is_within)
}

fn number_class(path: &str) -> Option<Number> {
    let name = match path {
        "builtins.bool" => return Some(Number::BOOL),
        "builtins.int" => return Some(Number::INT),
        "builtins.float" => return Some(Number::FLOAT),
        "builtins.complex" => return Some(Number::COMPLEX),
        _ => path.strip_prefix("numpy.")?,
    };
    let name = match name {
        "bool_" => "bool",
        "intp" | "int_" | "longlong" => "int64",
        "uintp" | "ulonglong" => "uint64",
        "double" => "float64",
        _ if name == "bool" || name.ends_with(['2', '4', '6', '8']) => name,
        _ => return None,
    };
    DType::all().find(|dtype| dtype.to_string() == name).map(Number::numpy)
}

impl Frame<'_, '_> {
    /// Applies a builtin that is answered from types, if this is one for these arguments.
    pub fn builtin_function(&mut self, path: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let constant = match (path.strip_prefix("builtins."), arguments) {
            (Some("super"), _) => return self.super_object(arguments).map(Some),
            (Some("len"), &[value]) if self.defines(value, "__len__")? => return Ok(None),
            (Some("len"), &[value]) => match self.ty(value) {
                ty if let Some(items) = ty.items() => Static::Int(items.len() as i128),
                Type::Static(Static::Str(text)) => Static::Int(text.chars().count() as i128),
                Type::Static(Static::Bytes(bytes)) => Static::Int(bytes.len() as i128),
                _ => return Ok(None),
            },
            (Some("ord"), &[value]) => match self.as_static(value) {
                Some(Static::Str(text)) if let Ok(c) = text.parse::<char>() => {
                    Static::Int(u32::from(c).into())
                }
                Some(Static::Bytes(bytes)) if let [byte] = **bytes => Static::Int(byte.into()),
                _ => return Ok(None),
            },
            (Some("tuple"), []) => return Ok(Some(self.tuple(&[]))),
            (Some("tuple"), &[value]) => {
                return self.required_items(value).map(|items| Some(self.tuple(&items)));
            }
            (Some("type"), &[value]) => class_of(self.ty(value)),
            (Some("isinstance"), &[value, class])
                if !self.in_library()
                    && class_name(self.ty(value)) == crate::exceptions::STOPPED =>
            {
                return self
                    .call_back(keelback_types::typed::Action::IsErrorInstance, &[class], Type::BOOL)
                    .map(Some);
            }
            (Some("isinstance"), &[value, class]) => {
                let answer = self.is_instance(&self.ty(value).clone(), &self.ty(class).clone());
                Static::Bool(answer.ok_or_else(|| {
                    self.error(format!(
                        "`isinstance` needs a class, not {}",
                        describe(self.ty(class))
                    ))
                })?)
            }
            (Some("issubclass"), &[class, base]) => {
                let instance = match self.as_static(class) {
                    Some(Static::Class(class)) => Some(Type::record(class.clone(), Vec::new())),
                    Some(Static::Type(ty)) => Some((**ty).clone()),
                    _ => None,
                };
                let answer = instance.and_then(|it| self.is_instance(&it, &self.ty(base).clone()));
                Static::Bool(answer.ok_or_else(|| self.error("`issubclass` needs two classes"))?)
            }
            (Some("callable"), &[value]) => Static::Bool(self.is_callable(value)),
            (Some("hasattr"), &[value, name]) => {
                let name = self.constant_name(name)?;
                if let Some(is_set) = self.has_field(value, &name)? {
                    return Ok(Some(is_set));
                }
                let scratch = self.body.new_region([]);
                let region = std::mem::replace(&mut self.region, scratch);
                let found = matches!(self.try_attribute(value, &name), Ok(Some(_)));
                self.region = region;
                Static::Bool(found)
            }
            (Some("getattr"), &[value, name]) => {
                return self.attribute(value, &self.constant_name(name)?).map(Some);
            }
            (Some("getattr"), &[value, name, default])
                if let Some(is_set) = self.has_field(value, &self.constant_name(name)?)? =>
            {
                let name = self.constant_name(name)?;
                let read = |frame: &mut Self| frame.attribute(value, &name).map(Some);
                return self.branch(is_set, read, |_| Ok(Some(default)));
            }
            (Some("getattr"), &[value, name, default]) => {
                return Ok(Some(
                    self.try_attribute(value, &self.constant_name(name)?)?.unwrap_or(default),
                ));
            }
            _ => return Ok(None),
        };
        Ok(Some(self.constant(constant)))
    }

    pub fn constant_name(&self, value: Value) -> Flow<keelback_syntax::Name> {
        match self.as_static(value) {
            Some(Static::Str(text)) => Ok((**text).into()),
            _ => Err(self
                .error(format!("expected a constant string, not {}", describe(self.ty(value))))
                .amend(|failure| failure.wants_constant = true)),
        }
    }
}

/// Python's `type(value)`.
fn class_of(ty: &Type) -> Static {
    match (ty.as_number(), ty) {
        (Some(number), _) if number.python && number.dtype.kind.is_int() => {
            Static::Type(Type::INT.into())
        }
        (Some(number), _) => Static::Type(Type::from(number).into()),
        (_, Type::Record(composite) | Type::Object(composite)) => {
            Static::Class(composite.class.clone())
        }
        _ => Static::Builtin(class_name(ty)),
    }
}
