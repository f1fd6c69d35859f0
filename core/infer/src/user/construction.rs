//! Calling a user's class.

use std::sync::Arc;

use keelback_ir::{Value, Values};
use keelback_types::typed::Op;
use keelback_types::{Class, ClassKind, Composite, Type};

use super::model::{FieldDefault, HostClass, Member};
use crate::arguments::Arguments;
use crate::coerce::Conversion;
use crate::compilation::Question;
use crate::failure::{Flow, Stop};
use crate::frame::Frame;

impl Frame<'_, '_> {
    pub fn construct_users(&mut self, class: &Arc<Class>, arguments: &Arguments) -> Flow<Value> {
        let described = self.described(class)?;
        let (name, init) = (class.short_name(), described.member("__init__"));
        match (class.kind, init) {
            (ClassKind::Enum, _) => {
                let class = self.constant(keelback_types::Static::Class(class.clone()));
                let lookup = self.try_builtin(&"hooks.enum_lookup".into())?.expect("it exists");
                self.call(lookup, &arguments.clone().with_first(class))
            }
            (ClassKind::Exception, _) => self.user_exception(class, &described, arguments),
            _ if described.member("__new__").is_some() => {
                Err(self.unsupported(&format!("making a `{name}`, which has its own `__new__`,")))
            }
            (ClassKind::NamedTuple, None) => {
                let items = self.field_values(class, &described, arguments)?;
                Ok(self.pack(Type::record(class.clone(), self.types(&items)), &items))
            }
            (ClassKind::Data, Some(Member::Generated)) => {
                let mut values = self.field_values(class, &described, arguments)?;
                for (value, field) in values.iter_mut().zip(&described.fields) {
                    let started = self.started(*value)?;
                    let ty = field.holding(&self.ty(started).stored());
                    *value = self.convert(started, &ty, Conversion::Widen)?;
                }
                let ty = Composite { class: class.clone(), fields: self.types(&values) };
                let object = self.value(Op::New, &values, Type::Object(ty.into()));
                self.try_method(object, "__post_init__", &[]).map(|_| object)
            }
            (ClassKind::Jit, _) => self.new_instance(class, &described, arguments),
            _ => Err(self
                .error(format!("an instance of `{name}` cannot be made in compiled code"))
                .help("decorate the class with `keelback.jitclass`")),
        }
    }

    fn new_instance(
        &mut self,
        class: &Arc<Class>,
        described: &HostClass,
        arguments: &Arguments,
    ) -> Flow<Value> {
        let layout = self.layout(class)?;
        let blanks: Values = layout.fields.iter().map(|ty| self.placeholder(ty)).collect();
        let block = self.value(Op::New, &blanks, Type::Object(layout));
        let object = self.value(Op::Cast, &[block], class.instance_type());
        if let Some(Member::Generated) = described.member("__init__") {
            let values = self.field_values(class, described, arguments)?;
            for (index, value) in values.into_iter().enumerate() {
                self.store_field(object, index, value)?;
            }
            return self.try_method(object, "__post_init__", &[]).map(|_| object);
        }
        for (index, field) in described.fields.iter().enumerate() {
            if field.default == FieldDefault::Value {
                let value = self.field_default(class, index)?;
                self.store_field(object, index, value)?;
            }
        }
        if described.member("__init__").is_some() {
            let init = self.attribute(object, &"__init__".into())?;
            self.call(init, arguments)?;
        } else if !arguments.values.is_empty() {
            return Err(self.misfit(class, "takes no arguments".into()));
        }
        Ok(object)
    }

    /// One value for each field, from a call whose parameters are the fields.
    fn field_values(
        &mut self,
        class: &Class,
        described: &HostClass,
        arguments: &Arguments,
    ) -> Flow<Values> {
        let (count, positional) = (class.fields.len(), arguments.positional());
        if positional.len() > count {
            let problem = format!("takes {count} arguments, but got {}", positional.len());
            return Err(self.misfit(class, problem));
        }
        let mut given: Vec<_> = (0..count).map(|index| positional.get(index).copied()).collect();
        for (keyword, value) in arguments.named() {
            let problem = match class.field(keyword) {
                Some(index) if given[index].replace(value).is_none() => continue,
                Some(_) => format!("got two values for `{keyword}`"),
                None => format!("has no field `{keyword}`"),
            };
            return Err(self.misfit(class, problem));
        }
        let mut values = Values::new();
        for (index, (value, field)) in given.into_iter().zip(&described.fields).enumerate() {
            values.push(match (value, field.default) {
                (Some(value), _) => value,
                (None, FieldDefault::Value) => self.field_default(class, index)?,
                (None, FieldDefault::Factory) => {
                    // Two lists from one call need not hold the same type.
                    let (factory, name) = (
                        self.field_default(class, index)?,
                        self.constant_str(&class.fields[index]),
                    );
                    self.unrolling(name, |frame| frame.call_positional(factory, &[]))?
                }
                (None, FieldDefault::None) => {
                    let problem = format!("is missing its argument `{}`", class.fields[index]);
                    return Err(self.misfit(class, problem));
                }
            });
        }
        Ok(values)
    }

    /// What is written after the `=` of a field, or of an enum's member.
    pub fn field_default(&mut self, class: &Class, index: usize) -> Flow<Value> {
        let id = class.host().expect("it is a user's class");
        self.ask(Question::Default, id, &class.fields[index])
    }

    fn misfit(&self, class: &Class, problem: String) -> Stop {
        self.error(format!("`{}` {problem}", class.short_name()))
            .help("check the call against the class's definition")
            .amend(crate::failure::Failure::reject)
    }
}
