//! Users' classes: finding their members, and making their instances.
//!
//! Every instance has its exact class in its type, so each method is found at compile time. What a
//! class does not define comes from the library, under the name of its kind.

mod construction;
mod enums;
mod exceptions;
mod fields;
pub(crate) mod layout;
pub(crate) mod model;
pub(crate) mod table;

use std::sync::Arc;

use keelback_ir::Value;
use keelback_library::library;
use keelback_syntax::Name;
use keelback_types::{Class, ClassKind, Home, HostId, Static, Type};
use smol_str::format_smolstr;

use self::model::{Ancestor, HostClass, Member};
use crate::compilation::Question;
use crate::failure::{Flow, describe};
use crate::frame::Frame;

/// The class of what `super()` gives: a record of the class to search after, and the instance.
const SUPER: &str = "builtins.super";

/// What a class has to say about a name.
pub(crate) enum Lookup {
    Found(Value),
    /// Not even the library's member applies.
    Refused,
    Undefined,
}

impl Frame<'_, '_> {
    pub fn described(&mut self, class: &Class) -> Flow<Arc<HostClass>> {
        let id = class.host().expect("it is a user's class");
        self.compilation.class(id).map_err(|refusal| self.report(refusal))
    }

    /// An attribute of a user's class, of its instance or of `super()`, short of the fields.
    pub fn user_member(&mut self, object: Value, name: &Name) -> Flow<Lookup> {
        let (after, subject) = match self.ty(object) {
            Type::Record(record) if record.class.name == SUPER => {
                let after = self.field(object, 0);
                (self.as_static(after).cloned(), self.field(object, 1))
            }
            _ => (None, object),
        };
        let (class, instance) = match self.ty(subject) {
            Type::Static(Static::Class(class)) if class.host().is_some() => (class.clone(), None),
            ty if let Some(class) = ty.user_class() => (class.clone(), Some(subject)),
            _ => return Ok(Lookup::Undefined),
        };
        let described = self.described(&class)?;
        let is_skipped = |ancestor: &Ancestor| Some(&ancestor.class) == after.as_ref();
        let first = described.ancestors.iter().position(is_skipped).map_or(0, |last| last + 1);
        let ancestors = &described.ancestors[first..];
        if name == "__hash__" && is_unhashable(ancestors) {
            return Ok(Lookup::Refused);
        }
        let function = |id| Static::Function(Home::Host(id));
        Ok(Lookup::Found(match (HostClass::search(ancestors, name), instance) {
            (Some((_, Member::Method(id))), Some(instance)) => {
                let method = self.constant(function(id));
                self.bound_method(method, instance)
            }
            (Some((_, Member::Method(id) | Member::StaticMethod(id))), _) => {
                self.constant(function(id))
            }
            (Some((_, Member::ClassMethod(id))), _) => {
                let (method, class) =
                    (self.constant(function(id)), self.constant(Static::Class(class)));
                self.bound_method(method, class)
            }
            (Some((_, Member::Property { get, .. })), Some(instance)) => {
                let get = self.constant(function(get));
                self.call_positional(get, &[instance])?
            }
            (Some((owner, Member::Value)), _) => {
                let owner = match owner {
                    Static::Class(owner) if after.is_some() => owner,
                    _ => &class,
                };
                self.ask(Question::Attribute, owner.host().expect("it has members"), name)?
            }
            (Some((_, Member::Generated)), Some(instance)) => {
                return self.provided(instance, "keelback.dataclass", name);
            }
            (Some(_), None) => return Ok(Lookup::Refused),
            (None, _) => return self.implied_member(&class, subject, name, after.is_some()),
        }))
    }

    /// What a class has by being of its kind.
    fn implied_member(
        &mut self,
        class: &Arc<Class>,
        subject: Value,
        name: &Name,
        is_super: bool,
    ) -> Flow<Lookup> {
        let is_class = self.as_static(subject).is_some();
        Ok(Lookup::Found(match (name.as_str(), class.kind) {
            ("__name__", _) if is_class => self.constant_str(class.short_name()),
            ("__spellings__", ClassKind::Enum) => {
                let described = self.described(class)?;
                let members = described.ancestors.iter().flat_map(|it| &it.members);
                let mut names = class.fields.clone();
                for (name, _) in members.filter(|(_, member)| matches!(member, Member::Value)) {
                    let value = self.compilation.ask(
                        Question::Attribute,
                        class.host().expect("it is a user's"),
                        name,
                    );
                    if matches!(value, Ok(crate::Binding::Constant(ty, _)) if ty.user_class() == Some(class))
                    {
                        names.push(name.clone());
                    }
                }
                let names = names.iter().map(|name| Static::Str(name.as_str().into()).into());
                self.body.new_value(Type::tuple(names))
            }
            ("__class__", _) if !is_class => self.constant(Static::Class(class.clone())),
            (_, ClassKind::Enum) if let Some(index) = class.field(name) => {
                self.enum_member(class, index)
            }
            ("__init__", ClassKind::Jit) if is_super => {
                return self.provided(subject, "keelback.object", name);
            }
            (_, ClassKind::NamedTuple) if !is_class => {
                match self.provided(subject, "keelback.namedtuple", name)? {
                    Lookup::Undefined if is_super => {
                        return self.provided(subject, "builtins.tuple", name);
                    }
                    found => return Ok(found),
                }
            }
            _ if is_super => {
                let namespace = crate::classes::method_namespace(self.ty(subject));
                return self.provided(subject, &namespace, name);
            }
            _ => return Ok(Lookup::Undefined),
        }))
    }

    fn provided(&mut self, object: Value, namespace: &str, name: &str) -> Flow<Lookup> {
        match library().export(&format_smolstr!("{namespace}.{name}")) {
            Some(member) => self.library_member(object, member).map(Lookup::Found),
            None => Ok(Lookup::Undefined),
        }
    }

    /// Whether the value's class is a user's, and has this member from the user.
    pub fn defines(&mut self, value: Value, name: &str) -> Flow<bool> {
        let Some(class) = self.ty(value).user_class().cloned() else { return Ok(false) };
        Ok(self.described(&class)?.member(name).is_some())
    }

    /// Whether Python tries the `reflected` operator of `right` first, for being of a subclass.
    pub fn overrides(&mut self, right: Value, left: Value, reflected: &str) -> Flow<bool> {
        let classes = self.ty(right).user_class().cloned().zip(self.ty(left).user_class().cloned());
        let Some((derived, base)) = classes.filter(|(a, b)| a != b) else { return Ok(false) };
        let (derived, base) = (self.described(&derived)?, Static::Class(base));
        let Some(own) = derived.ancestors.iter().position(|it| it.class == base) else {
            return Ok(false);
        };
        let is_comparison = !reflected.starts_with('r');
        let name = format_smolstr!("__{reflected}__");
        Ok(is_comparison || HostClass::search(&derived.ancestors[..own], &name).is_some())
    }

    /// `super()`, or `super(class, instance)`.
    pub fn super_object(&mut self, arguments: &[Value]) -> Flow<Value> {
        let fields = match (arguments, self.callee.tree.params.first(), self.callee.home) {
            (&[class, instance], ..) => [class, instance],
            ([], Some(first), Home::Host(method)) if self.as_method(method) => {
                let class = self.ask(Question::Global, method, &"__class__".into())?;
                [class, self.name(&first.name)?]
            }
            _ => return Err(self.error("`super()` can only be called in a method's own body")),
        };
        let instance = match self.ty(fields[1]) {
            Type::Static(Static::Class(class)) => Type::record(class.clone(), Vec::new()),
            ty => ty.clone(),
        };
        let class = self.ty(fields[0]).clone();
        if instance.user_class().is_none() || self.is_instance(&instance, &class) != Some(true) {
            let (instance, class) = (describe(&instance), describe(&class));
            return Err(self.error(format!("`super` needs an instance of {class}, not {instance}")));
        }
        let record = Type::record(Class::builtin(SUPER, ClassKind::Record), self.types(&fields));
        Ok(self.pack(record, &fields))
    }

    fn as_method(&self, function: HostId) -> bool {
        self.callee.ty == Static::Function(Home::Host(function)).into()
    }

    /// What a loop over an instance runs: a generator, or something else that the library knows.
    pub fn user_iterator(&mut self, object: Value) -> Flow<Option<Value>> {
        let iterator = match self.defines(object, "__iter__")? {
            true => self.method(object, "__iter__", &[])?,
            false => object,
        };
        if self.defines(iterator, "__next__")? {
            return self.call_export("hooks.advance", &[iterator]).map(Some);
        }
        if iterator != object && self.ty(iterator).user_class().is_some() {
            let (owner, given) = (describe(self.ty(object)), describe(self.ty(iterator)));
            let message = format!("`{owner}.__iter__` returns {given}, which has no `__next__`");
            return Err(self.error(message));
        }
        let is_indexed = iterator == object && self.ty(object).items().is_none();
        if is_indexed && self.defines(object, "__getitem__")? {
            return self.call_export("hooks.index_in_turn", &[object]).map(Some);
        }
        Ok((iterator != object).then_some(iterator))
    }
}

/// As in Python, a class that says what is equal must also say how to hash it.
fn is_unhashable(ancestors: &[Ancestor]) -> bool {
    let decides = |it: &&Ancestor| it.member("__eq__").or(it.member("__hash__")).is_some();
    ancestors.iter().find(decides).is_some_and(|it| it.member("__hash__").is_none())
}
