//! The whole core behind one call: a function and argument types to low IR.

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use keelback_infer::{Binding, Host, HostFunction, Signature, builtin, builtin_modules};
use keelback_ir::low::{Module, Target};
use keelback_ir::{FuncId, Kind};
use keelback_syntax::{Diagnostic, Location};
use keelback_types::typed::{Interface, Op, Program};
use keelback_types::{HostId, Type};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub target: Target,
    /// Whether the code says if it has changed anything outside the call.
    pub track_changes: bool,
    /// Whether to verify the IR after each pass.
    pub verify: bool,
}

pub struct Compiled {
    /// In legal form.
    pub module: Module,
    pub interface: Interface,
    /// The type of each of the function's variables, at each place where it is bound.
    pub variables: Vec<(Location, Type)>,
}

#[derive(Debug)]
pub enum Failure {
    /// The user's code is at fault.
    Rejected(Diagnostic),
    /// The compiler is.
    Internal(String),
}

/// Is shown the name and the result of each stage.
pub type Observer<'a> = &'a mut dyn FnMut(&str, &dyn Display);

/// Compiles `function` for `signature`, along with everything that it calls.
pub fn compile(
    host: &dyn Host,
    function: HostId,
    signature: &Signature,
    settings: Settings,
    observe: Observer<'_>,
) -> Result<Compiled, Failure> {
    let Settings { target, track_changes, verify } = settings;
    contain(|| {
        let program =
            keelback_infer::infer(host, function, signature, target).map_err(Failure::Rejected)?;
        observe("typed", &Reached(&program));
        let variables = program.functions[program.entry].variables.clone();
        let (mut module, interface) =
            keelback_lower::lower(program, keelback_lower::Settings { track_changes, verify });
        observe("lowered", &module);
        keelback_optimize::optimize(&mut module, target, verify);
        observe("optimized", &module);
        Ok(Compiled { module, interface, variables })
    })?
}

/// Turns a panic in some part of the compiler into an error.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    // Each compilation owns all that it changes, so a panic leaves nothing half done.
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        Failure::Internal(format!("the compiler failed: {text}"))
    })
}

/// Shows the functions that the entry reaches. The others need not be well formed.
struct Reached<'a>(&'a Program);

impl Display for Reached<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut seen = std::collections::HashSet::from([self.0.entry]);
        let mut pending: Vec<FuncId> = vec![self.0.entry];
        while let Some(id) = pending.pop() {
            let function = &self.0.functions[id];
            write!(f, "function {id} {function}")?;
            function.body.walk(function.body.entry, &mut |inst| {
                if let Kind::Call(callee) | Kind::Op(Op::Map { kernel: callee, .. }) = inst.kind
                    && seen.insert(callee)
                {
                    pending.push(callee);
                }
            });
        }
        Ok(())
    }
}
