//! The whole core behind one call: a function and argument types to low IR.

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use keelback_infer::{
    Binding, Host, HostFunction, InterpretedBlock, Signature, builtin, builtin_modules, class,
    exception_ancestors, fold_binary, keeps_kinds, library, not_native, overload,
};
use keelback_ir::low::{Module, Target};
pub use keelback_lower::Observer;
use keelback_syntax::{Diagnostic, Location};
use keelback_types::typed::{Interface, Topic};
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
    /// The same for the functions that it calls, once for each list of argument types.
    pub callee_variables: Vec<(Location, Type)>,
}

#[derive(Debug)]
pub enum Failure {
    /// The user's code is at fault.
    Rejected(Diagnostic),
    /// The compiler is.
    Internal(String),
}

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
        let variables = program.functions[program.entry].variables.clone();
        let callees = program.functions.iter().filter(|(id, _)| *id != program.entry);
        let callee_variables = callees.flat_map(|(_, callee)| callee.variables.clone()).collect();
        let (mut module, mut interface) = keelback_lower::lower(
            program,
            keelback_lower::Settings { track_changes, verify },
            observe,
        );
        let checks = keelback_optimize::optimize(&mut module, target, verify).into_iter();
        let remark = |(site, error)| Some((site, check_remark(&interface.errors[error])?));
        let remarks: Vec<_> = checks.filter_map(remark).collect();
        interface.remark(Topic::Checks, remarks);
        observe("optimized", &module);
        Ok(Compiled { module, interface, variables, callee_variables })
    })?
}

fn check_remark(error: &Type) -> Option<String> {
    let Type::Record(exception) = error else { return None };
    Some(match exception.class.short_name() {
        "IndexError" => "an index check stays in the loop".into(),
        "OverflowError" => "an overflow check stays in the loop".into(),
        "ZeroDivisionError" => "a check for division by zero stays in the loop".into(),
        "MemoryError" => "this allocates in the loop".into(),
        class => format!("a check that may raise {class} stays in the loop"),
    })
}

/// Only finds out whether `function` can be typed for `signature`.
pub fn check(
    host: &dyn Host,
    function: HostId,
    signature: &Signature,
    target: Target,
) -> Result<(), Failure> {
    let typed = contain(|| keelback_infer::infer(host, function, signature, target))?;
    typed.map(drop).map_err(Failure::Rejected)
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
