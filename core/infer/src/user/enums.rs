//! Enums. A member is a record of its index, which is a constant until paths join.

use std::sync::Arc;

use keelback_ir::{Value, Values};
use keelback_types::{Class, ClassKind, Static, Type};

use crate::arguments::Arguments;
use crate::failure::Flow;
use crate::frame::Frame;

impl Frame<'_, '_> {
    pub fn enum_member(&mut self, class: &Arc<Class>, index: usize) -> Value {
        self.body.new_value(Type::record(class.clone(), vec![Static::Int(index as i128).into()]))
    }

    /// The value of a member that is itself an int, a float or a string, as an `IntEnum`'s are.
    pub fn enum_operand(&mut self, value: Value) -> Flow<Option<Value>> {
        let ty = self.ty(value).clone();
        if ty.user_class().is_none_or(|class| class.kind != ClassKind::Enum) {
            return Ok(None);
        }
        let plain = ["builtins.int", "builtins.float", "builtins.str"].map(crate::builtin);
        match self.is_instance(&ty, &Type::tuple(plain.into_iter().flatten())) {
            Some(true) => self.call_export("enum.Enum._value_", &[value]).map(Some),
            _ => Ok(None),
        }
    }

    /// The operand for `method`, which an enum has from its values unless it defines its own.
    pub fn operand_for(&mut self, value: Value, method: &str) -> Flow<Value> {
        match self.defines(value, method)? {
            true => Ok(value),
            false => Ok(self.enum_operand(value)?.unwrap_or(value)),
        }
    }

    /// The arguments with each [`enum_operand`](Self::enum_operand) in its place, if there are any.
    pub fn without_enums(&mut self, arguments: &Arguments) -> Flow<Option<Arguments>> {
        let values = self.all_without_enums(&arguments.values)?;
        Ok((values != arguments.values).then(|| arguments.with_values(&values)))
    }

    pub fn all_without_enums(&mut self, values: &[Value]) -> Flow<Values> {
        let is_enum = |ty: &Type| ty.user_class().is_some_and(|it| it.kind == ClassKind::Enum);
        let plain = |&value: &Value| match self.ty(value) {
            ty @ Type::Tuple(_) if ty.mentions(&is_enum) => {
                let items = self.fields(value);
                let plain = self.all_without_enums(&items)?;
                Ok(if plain == items { value } else { self.tuple(&plain) })
            }
            _ => Ok(self.enum_operand(value)?.unwrap_or(value)),
        };
        values.iter().map(plain).collect()
    }
}
