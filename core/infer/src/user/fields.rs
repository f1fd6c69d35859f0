//! Reading and assigning the fields of instances.

use std::sync::Arc;

use keelback_ir::Value;
use keelback_syntax::Name;
use keelback_types::typed::Op;
use keelback_types::{Class, ClassKind, Composite, Home, Static, Type};

use super::model::Member;
use crate::coerce::Conversion;
use crate::entry::holds_tables;
use crate::failure::{Flow, describe};
use crate::frame::Frame;
use crate::signature::keeps_kinds;

impl Frame<'_, '_> {
    pub fn layout(&mut self, class: &Arc<Class>) -> Flow<Arc<Composite>> {
        self.compilation.layout(class).map_err(|refusal| self.report(refusal))
    }

    /// The instance as an object whose type lists its fields, and that list.
    fn opened(&mut self, object: Value) -> Flow<(Value, Arc<Composite>)> {
        let Type::Object(own) = self.ty(object).clone() else { unreachable!("it has fields") };
        if own.class.kind != ClassKind::Jit {
            return Ok((object, own));
        }
        let layout = self.layout(&own.class)?;
        Ok((self.value(Op::Cast, &[object], Type::Object(layout.clone())), layout))
    }

    /// Whether an instance's field is set, if that is only known at run time.
    pub fn has_field(&mut self, object: Value, name: &str) -> Flow<Option<Value>> {
        let class = self.ty(object).user_class().filter(|class| class.kind == ClassKind::Jit);
        let Some(index) = class.and_then(|class| class.field(name)) else { return Ok(None) };
        let (block, layout) = self.opened(object)?;
        let flag = super::layout::flag(&layout, index);
        Ok(flag.map(|flag| self.value(Op::GetField(flag as u32), &[block], Type::BOOL)))
    }

    pub fn load_field(&mut self, object: Value, index: usize) -> Flow<Value> {
        let (block, layout) = self.opened(object)?;
        if let Some(is_set) = self.has_field(object, &layout.class.fields[index])? {
            let message = super::layout::unset(&layout.class, index);
            let unset = |frame: &mut Self| frame.raise_builtin("builtins.AttributeError", &message);
            self.branch(is_set, |_| Ok(None), unset)?;
        }
        let value = self.value(Op::GetField(index as u32), &[block], layout.fields[index].clone());
        // The host may have put it there, and no walk on entry could reach every instance.
        if holds_tables(self.ty(value)) {
            let receive = |frame: &mut Self, member: &[Value]| {
                let hook = frame.hook_instance("hooks.receive", frame.types(member))?;
                frame.compilation.receivers.push(hook.id);
                frame.call_export("hooks.receive", member)
            };
            self.for_members(&[value], &receive)?;
        }
        Ok(value)
    }

    pub fn store_field(&mut self, object: Value, index: usize, value: Value) -> Flow<()> {
        let (block, layout) = self.opened(object)?;
        let value = self.started(value)?;
        let value =
            self.for_members(&[value], &|frame, value| frame.as_field(&layout, index, value[0]))?;
        self.effect(Op::SetField(index as u32), &[block, value]);
        if let Some(flag) = super::layout::flag(&layout, index) {
            let set = self.constant_words(Type::BOOL, &[1]);
            self.effect(Op::SetField(flag as u32), &[block, set]);
        }
        Ok(())
    }

    /// A number may lose precision, as in an array, but not its kind.
    fn as_field(&mut self, layout: &Composite, index: usize, value: Value) -> Flow<Value> {
        let (given, held) = (self.ty(value).clone(), &layout.fields[index]);
        self.compilation.open.unify(held, &given);
        if !keeps_kinds(&given, held) {
            if let Some(plain) = self.enum_operand(value)? {
                return self.as_field(layout, index, plain);
            }
            let refusal = super::layout::wrong_type(&layout.class, index, held, &describe(&given));
            return Err(self.error(refusal).help("convert the value, or change the field's type"));
        }
        if layout.class.kind == ClassKind::Jit && given.elements().is_some() {
            self.call_export("keelback.typed._shared", &[value])?;
        }
        let mut numbers = held.members().iter().filter(|member| matches!(member, Type::Number(_)));
        let value = match (given.as_number(), numbers.next(), numbers.next()) {
            (Some(from), Some(to @ Type::Number(number)), None) if from.dtype != number.dtype => {
                let to = self.constant_type(to.clone());
                self.call_export("hooks.field_number", &[value, to])?
            }
            _ => value,
        };
        self.convert(value, held, Conversion::Narrow)
    }

    /// `object.name = value`, for an instance of the user's `class`.
    pub fn assign_member(
        &mut self,
        object: Value,
        class: &Class,
        name: &Name,
        value: Value,
    ) -> Flow<()> {
        let (described, owner) = (self.described(class)?, class.short_name());
        let is_mutable = matches!(self.ty(object), Type::Object(_)) && !described.is_frozen;
        let problem = match (class.field(name), described.member(name)) {
            (Some(index), _) if is_mutable => return self.store_field(object, index, value),
            (None, Some(Member::Property { set: Some(set), .. })) => {
                let set = self.constant(Static::Function(Home::Host(set)));
                return self.call_positional(set, &[object, value]).map(drop);
            }
            (None, Some(Member::Property { .. })) => {
                format!("the property `{name}` of `{owner}` has no setter")
            }
            _ if !is_mutable => format!("cannot assign to `{name}`: `{owner}` is immutable"),
            _ => {
                let error = self.error(format!("`{owner}` has no field `{name}`"));
                return Err(error.help("declare it in the spec, or with an annotation"));
            }
        };
        Err(self.error(problem))
    }
}
