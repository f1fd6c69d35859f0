//! The closed list of operations that the library is written over. `intrinsics.pyi` describes each.

mod arithmetic;
mod containers;
mod memory;
mod statics;
mod text;

use keelback_ir::Value;
use keelback_types::{BuiltinRecord, Static, Type};

use crate::arguments::Arguments;
use crate::failure::{Flow, Stop, describe_all};
use crate::frame::Frame;

impl Frame<'_, '_> {
    /// Keywords only document an argument: each is taken in the position where it is written.
    pub fn intrinsic(&mut self, name: &str, arguments: &Arguments) -> Flow<Value> {
        let values = &arguments.values[..];
        for group in [
            Self::static_intrinsic,
            Self::arithmetic_intrinsic,
            Self::memory_intrinsic,
            Self::text_intrinsic,
            Self::container_intrinsic,
            Self::foreign_intrinsic,
        ] {
            if let Some(result) = group(self, name, values)? {
                return Ok(result);
            }
        }
        Err(self.misuse(values))
    }

    fn misuse(&self, values: &[Value]) -> Stop {
        self.error(format!("unexpected types: {}", describe_all(&self.types(values))))
    }

    /// The type that a value stands for: a class's, a dtype's or a container's elements, or its own.
    fn element_type(&self, value: Value) -> Type {
        let ty = match self.ty(value) {
            Type::Static(Static::Type(ty) | Static::DType(ty)) => ty,
            ty => ty,
        };
        match ty {
            Type::Array(array) => (*array.element).clone(),
            Type::Pointer(target) => (**target).clone(),
            _ if let Some((BuiltinRecord::Void, [Type::Array(cell)])) = ty.as_builtin_record() => {
                (*cell.element).clone()
            }
            ty => ty.as_number().map_or_else(|| ty.widened(), Type::Number),
        }
    }

    /// Exactly the type that a constant names.
    fn named_type(&self, value: Value) -> Flow<Type> {
        match self.as_static(value) {
            Some(Static::Type(ty) | Static::DType(ty)) => Ok((**ty).clone()),
            _ => Err(self.misuse(&[value])),
        }
    }

    fn known_int(&self, value: Value) -> Flow<i128> {
        let unknown = || self.misuse(&[value]).for_lack_of_a_constant();
        self.constant_int(value).ok_or_else(unknown)
    }
}
