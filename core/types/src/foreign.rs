//! The types of the C interface, and of functions as run-time values. Each is a [`BuiltinRecord`] of
//! constants and then one pointer, which keeps its target alive if anything can.

use crate::{BuiltinRecord, DType, Home, Number, Order, Static, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Foreign {
    /// To an element type or another pointer, or to `None` for `void *`.
    Pointer(Type),
    CFunction(Prototype),
    /// Any compiled function with this prototype. It points at the host's own record of that, which
    /// starts with the address of its C entry, or 0.
    Function(Prototype),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prototype {
    pub result: Type,
    pub params: Vec<Type>,
}

impl From<Foreign> for Type {
    fn from(foreign: Foreign) -> Self {
        let named = |ty: Self| Self::from(Static::Type(ty.into()));
        let address = Self::Pointer(Self::from(Number::numpy(DType::UINT8)).into());
        let (class, Prototype { result, params }) = match foreign {
            Foreign::Pointer(target) => {
                return BuiltinRecord::CPointer.of(vec![named(target), address]);
            }
            Foreign::CFunction(prototype) => (BuiltinRecord::CFunction, prototype),
            Foreign::Function(prototype) => (BuiltinRecord::Function, prototype),
        };
        class.of(vec![named(result), Self::tuple(params.into_iter().map(named)), address])
    }
}

impl Type {
    pub fn as_foreign(&self) -> Option<Foreign> {
        let named = |ty: &Self| match ty {
            Self::Static(Static::Type(ty)) => Some((**ty).clone()),
            _ => None,
        };
        let (class, fields) = self.as_builtin_record()?;
        let prototype = || {
            let params = fields[1].parts()?.iter().map(named).collect::<Option<_>>()?;
            Some(Prototype { result: named(&fields[0])?, params })
        };
        match class {
            BuiltinRecord::CPointer => named(&fields[0]).map(Foreign::Pointer),
            BuiltinRecord::CFunction => prototype().map(Foreign::CFunction),
            BuiltinRecord::Function => prototype().map(Foreign::Function),
            _ => None,
        }
    }

    /// Whether it is `void *`, which passes as a 64-bit integer too.
    pub fn is_void_pointer(&self) -> bool {
        self.as_foreign() == Some(Foreign::Pointer(Self::NONE))
    }
}

impl Foreign {
    /// Whether a value of another type can be passed as this one.
    pub fn accepts(&self, from: &Type) -> bool {
        match (self, from) {
            (Self::Function(_), Type::Static(Static::Function(Home::Host(_)))) => true,
            (Self::Pointer(_), Type::Static(Static::None)) => true,
            (Self::Pointer(target), Type::Array(array)) => {
                let is_plain = array.order == Order::C && array.writable;
                is_plain && (*target == Type::NONE || *target == *array.element)
            }
            (Self::Pointer(target), _) => match from.as_foreign() {
                Some(Self::Pointer(own)) => [target, &own].contains(&&Type::NONE) || own == *target,
                Some(_) => *target == Type::NONE,
                None => *target == Type::NONE && from.is_number_of(|kind| kind.is_int()),
            },
            _ => false,
        }
    }
}

impl std::fmt::Display for Foreign {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (class, Prototype { result, params }) = match self {
            Self::Pointer(Type::Static(Static::None)) => return f.write_str("void*"),
            Self::Pointer(target) => return write!(f, "{target}*"),
            Self::CFunction(prototype) => ("ExternalFunctionPointer", prototype),
            Self::Function(prototype) => ("FunctionType", prototype),
        };
        let params: Vec<String> = params.iter().map(Type::to_string).collect();
        write!(f, "{class}[{result}({})]", params.join(", "))
    }
}
