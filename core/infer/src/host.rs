//! What only the embedder knows.

use std::sync::Arc;

use keelback_runtime::Word;
use keelback_syntax::{Diagnostic, Name, tree};
use keelback_types::{HostId, Inlining, Options, Type};

use crate::Signature;
use crate::overloads::{Offer, Overload, Overloaded, Reply};
use crate::user::model::{HostClass, Subject};

/// Called on the compiling thread, with no lock held, so an answer may re-enter the compiler.
/// One compilation asks each question once.
pub trait Host {
    /// The source and options of a `Static::Function(Home::Host(function))`.
    fn function(&self, function: HostId) -> Result<Arc<HostFunction>, Diagnostic>;

    /// What `name` means in `function`: a closure variable, a global or a builtin. In a method,
    /// `__class__` is the class whose body holds it.
    fn global(&self, function: HostId, name: &str) -> Result<Binding, Diagnostic>;

    /// An attribute of a `Static::Namespace`, or a `Member::Value` of a class.
    fn attribute(&self, namespace: HostId, name: &str) -> Result<Binding, Diagnostic>;

    /// The generator behind the module `"numpy"` or `"python"`, as a variable of the library's
    /// class for it. Unless it `is_shared`, it is one that only compiled code draws from.
    fn stream(&self, module: &str, is_shared: bool) -> Result<Binding, Diagnostic>;

    /// The default of `function`'s parameter, which the tree says that it has. Of a class, the
    /// default of a field, or the value of an enum's member.
    fn default(&self, function: HostId, param: &str) -> Result<Binding, Diagnostic>;

    /// The function as a variable of a `Foreign::Function` type.
    fn adapter(&self, _function: HostId, _: &Type) -> Result<Binding, Diagnostic> {
        Err(crate::not_native())
    }

    /// The user's overloads, in the order in which to try them. This is asked at every use.
    fn overloads(&self, _: Overloaded<'_>) -> Vec<Overload> {
        Vec::new()
    }

    /// The function that one of those gives for some arguments.
    fn implementation(&self, _: &Offer) -> Reply {
        Err(None)
    }

    /// The definition of a class whose origin is `Origin::Host(class)`.
    fn class(&self, class: HostId) -> Result<Arc<HostClass>, Diagnostic>;

    /// What a `Guard::Host` or a `Test::Host` says. This may be asked more than once.
    fn accepts(&self, predicate: HostId, subject: Subject<'_>) -> Result<bool, Diagnostic>;

    /// Something to call with the block's inputs, and the types of the outputs that it gives.
    fn interpreted(&self, _: &InterpretedBlock) -> Result<(HostId, Vec<Type>), Diagnostic> {
        Err(Diagnostic::new("`objmode` needs a Python interpreter, and there is none here"))
    }
}

#[derive(Clone)]
pub struct HostFunction {
    pub tree: Arc<tree::Function>,
    /// `None` for a plain Python function, which takes its caller's.
    pub options: Option<Options>,
    pub inlining: Inlining,
    /// Variables whose types are declared. Assignments to them narrow by wrapping.
    pub locals: Vec<(Name, Type)>,
    /// If there are any, calls are converted to the one that fits best.
    pub signatures: Vec<Signature>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Compiled in, from its [leaves](keelback_types::layout). It holds no references.
    Constant(Type, Vec<Word>),
    /// Passed with each call, as one of the program's globals.
    Variable(Type, HostId),
    /// A variable that the program itself assigns, in the functions that declare it `global`. Its
    /// type is inferred. The program's global for it is an object, which starts zeroed.
    Assigned(HostId),
}

impl Binding {
    /// The binding of a value that its type alone determines.
    pub fn of(ty: impl Into<Type>) -> Self {
        Self::Constant(ty.into(), Vec::new())
    }
}

/// A `with objmode(...)` statement.
pub struct InterpretedBlock {
    pub function: HostId,
    pub statement: keelback_syntax::Location,
    pub inputs: Vec<Name>,
    /// Each with its declared type, or the text of that.
    pub outputs: Vec<(Name, keelback_types::Static)>,
}
