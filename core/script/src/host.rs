//! The compiler's questions, answered from a script's definitions.

use std::sync::Arc;

use keelback_compiler::class::{HostClass, Subject};
use keelback_compiler::{Binding, Host, HostFunction, builtin};
use keelback_syntax::{Diagnostic, Name};
use keelback_types::{HostId, Static};
use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use crate::classes::Class;
use crate::evaluate::Value;
use crate::{Streams, imports};

/// What a script defines. A [`HostId`] is an index into `objects`.
pub struct Module {
    pub objects: Vec<Object>,
    pub globals: FxHashMap<Name, Binding>,
}

#[derive(Clone)]
pub enum Object {
    /// One of Keelback's own modules, by its dotted name.
    Namespace(&'static str),
    Function(Function),
    Class(Box<Class>),
    /// A global that the program assigns, which needs only an identity.
    Variable,
}

#[derive(Clone)]
pub struct Function {
    pub definition: HostFunction,
    pub defaults: Vec<(Name, Binding)>,
    /// The class whose body holds it.
    pub owner: Option<Static>,
}

impl Module {
    pub fn new() -> Self {
        let objects = imports::NAMESPACES.iter().map(|path| Object::Namespace(path)).collect();
        let name = ("__name__".into(), Binding::of(Static::Str("__main__".into())));
        Self { objects, globals: [name].into_iter().collect() }
    }

    pub fn add(&mut self, object: Object) -> HostId {
        self.objects.push(object);
        HostId(self.objects.len() as u64 - 1)
    }

    pub fn object(&self, id: HostId) -> &Object {
        &self.objects[id.0 as usize]
    }

    pub fn defined_function(&self, id: HostId) -> &Function {
        match self.object(id) {
            Object::Function(function) => function,
            _ => unreachable!("the id is a function's"),
        }
    }
}

impl Host for Module {
    fn function(&self, function: HostId) -> Result<Arc<HostFunction>, Diagnostic> {
        Ok(Arc::new(self.defined_function(function).definition.clone()))
    }

    fn global(&self, function: HostId, name: &str) -> Result<Binding, Diagnostic> {
        if let ("__class__", Some(owner)) = (name, &self.defined_function(function).owner) {
            return Ok(Binding::of(owner.clone()));
        }
        let built_in = || builtin(&format!("builtins.{name}")).map(Binding::of);
        self.globals.get(name).cloned().or_else(built_in).ok_or_else(|| {
            Diagnostic::new(format!("name `{name}` is not defined, or not supported in a script"))
                .help("check the spelling and the table of supported functions")
        })
    }

    fn attribute(&self, namespace: HostId, name: &str) -> Result<Binding, Diagnostic> {
        let Object::Namespace(module) = self.object(namespace) else {
            let value = self.defined_class(namespace).value(name);
            return Ok(value.expect("the description says that it has one"));
        };
        let value = imports::resolve(&format_smolstr!("{module}.{name}"));
        value.as_ref().and_then(Value::binding).ok_or_else(|| {
            Diagnostic::new(format!("`{module}.{name}` is not supported in compiled code"))
        })
    }

    fn stream(&self, module: &str, is_shared: bool) -> Result<Binding, Diagnostic> {
        Ok(Streams::binding(module, is_shared))
    }

    fn default(&self, function: HostId, param: &str) -> Result<Binding, Diagnostic> {
        if let Object::Class(class) = self.object(function) {
            return Ok(class.default(param).expect("the description says that it has one"));
        }
        let mut defaults = self.defined_function(function).defaults.iter();
        let found = defaults.find(|(name, _)| name == param);
        Ok(found.expect("the tree says that it has one").1.clone())
    }

    fn class(&self, class: HostId) -> Result<Arc<HostClass>, Diagnostic> {
        Ok(Arc::new(self.defined_class(class).describe(class)))
    }

    fn accepts(&self, _: HostId, _: Subject<'_>) -> Result<bool, Diagnostic> {
        unreachable!("a script's call tables hold only the module's own guards")
    }
}
