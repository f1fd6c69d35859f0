//! Name resolution and type inference: syntax trees to typed IR.
//!
//! Inference is abstract interpretation. A [`Frame`](frame::Frame) walks one function for one list
//! of argument types, emitting IR as it goes; a branch on a constant is never looked at. Loops and
//! recursion are walked again until their types settle. Almost every operation becomes a call into
//! the library, so this crate knows Python's control flow and protocols but not its arithmetic.

mod arguments;
mod attributes;
mod builtins;
mod callbacks;
mod calls;
mod cells;
mod classes;
mod closures;
mod coerce;
mod compilation;
mod comprehensions;
mod conditions;
mod displays;
mod elements;
mod entry;
mod exceptions;
mod expressions;
mod failure;
mod fold;
mod foreign;
mod frame;
mod generators;
mod globals;
mod handlers;
mod host;
mod intrinsics;
mod joins;
mod jumps;
mod liveness;
mod loops;
mod names;
mod operators;
mod overloads;
mod parallel;
mod patterns;
mod raised;
mod signature;
mod statements;
mod templates;
mod user;
mod variables;

use keelback_ir::low::Target;
use keelback_syntax::Diagnostic;
use keelback_types::HostId;
use keelback_types::typed::Program;

pub use builtins::{builtin, builtin_modules};
pub use exceptions::ancestors as exception_ancestors;
pub use fold::binary as fold_binary;
pub use foreign::not_native;
pub use host::{Binding, Host, HostFunction, InterpretedBlock};
pub use keelback_library::library;
pub use signature::{Signature, keeps_kinds};

/// What a host needs to offer users' overloads.
pub mod overload {
    pub use crate::overloads::{Offer, Overload, Overloaded, Reply};
}

/// What a host needs to describe users' classes, and to work with their instances.
pub mod class {
    use std::sync::Arc;

    use keelback_ir::low::Target;
    use keelback_syntax::Diagnostic;
    use keelback_types::{Class, Composite};

    use crate::Host;
    use crate::compilation::Compilation;
    pub use crate::user::layout::{flag, unset, wrong_type};
    pub use crate::user::model::*;
    pub use crate::user::table::{AMBIGUOUS_CALL, Call, Selection};

    /// The fields in the block of a jitclass's instance: its own, then their [`flag`]s.
    pub fn layout(
        host: &dyn Host,
        class: &Arc<Class>,
        target: Target,
    ) -> Result<Arc<Composite>, Diagnostic> {
        Compilation::new(host, target).layout(class)
    }

    /// The method that a call of an instance runs. It is an error if several might.
    pub fn select(host: &dyn Host, call: &Call, target: Target) -> Result<Selection, Diagnostic> {
        Compilation::new(host, target).select(call)
    }
}

/// Types `function` for `signature`, along with everything that it calls.
pub fn infer(
    host: &dyn Host,
    function: HostId,
    signature: &Signature,
    target: Target,
) -> Result<Program, Diagnostic> {
    compilation::Compilation::new(host, target).run(function, signature)
}
