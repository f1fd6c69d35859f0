//! The identities of classes and functions.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use keelback_syntax::{Name, tree};

use crate::{Composite, Options, Type};

/// The host's handle for one of its objects. Equal handles mean the same object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostId(pub u64);

/// A top-level definition in the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LibraryId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    /// The dotted name that Python knows it by, such as `builtins.range`. Methods are looked up in
    /// the library under this name.
    pub name: Name,
    pub kind: ClassKind,
    pub origin: Origin,
    /// Empty if the fields have no names.
    pub fields: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClassKind {
    /// Instances are immutable, and passed by value.
    Record,
    /// Instances live in counted blocks, and are shared by reference.
    Object,
    /// Instances are records of the constructor's arguments.
    Exception,
    /// Text that is only formatted once an exception leaves compiled code: a record of a constant
    /// `str.format` template, then its arguments.
    Message,
    /// A record of a function or an overloaded method's name, then the first argument to call it with.
    BoundMethod,
    /// A `jitclass`. Instances are objects whose type lists no fields, so that those may refer to it.
    Jit,
    /// A dataclass. Instances are objects, which the host copies in and back.
    Data,
    /// Instances are records of their items.
    NamedTuple,
    /// Members are records of their index in `fields`.
    Enum,
    /// Any other class of the user's. It may be inherited from, but has no instances.
    Base,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Known by its name alone.
    Builtin,
    Library(LibraryId),
    Host(HostId),
    /// An inner function, as a record of the variables that it captured, then its defaults.
    Closure(Closure),
    /// A generator, whose function takes these options unless it has its own.
    Generator(Options),
}

#[derive(Clone, Debug)]
pub struct Closure {
    pub tree: Arc<tree::Function>,
    pub home: Home,
    pub options: Options,
}

/// The top-level function whose global names some code sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    Library(LibraryId),
    Host(HostId),
}

impl Class {
    pub fn builtin(name: &str, kind: ClassKind) -> Arc<Self> {
        Arc::new(Self { name: name.into(), kind, origin: Origin::Builtin, fields: Vec::new() })
    }

    /// The host's handle, if it is a user's class.
    pub fn host(&self) -> Option<HostId> {
        match self.origin {
            Origin::Host(id) => Some(id),
            _ => None,
        }
    }

    pub fn field(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field == name)
    }

    /// The type of a [`ClassKind::Jit`]'s instances.
    pub fn instance_type(self: &Arc<Self>) -> Type {
        Type::Object(Arc::new(Composite { class: self.clone(), fields: Vec::new() }))
    }

    /// The name without its module.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

impl Closure {
    fn identity(&self) -> impl Eq + Hash {
        (Arc::as_ptr(&self.tree), self.home, self.options)
    }
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Closure {}

impl Hash for Closure {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
