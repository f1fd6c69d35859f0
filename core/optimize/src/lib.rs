//! Passes on the low IR.

mod legalize;

use keelback_ir::low::{Module, Target};

/// Optimizes `module`, and leaves it in [legal form](keelback_ir::low).
///
/// # Panics
/// If `verify` is set and the module is malformed, on entry or after any pass.
pub fn optimize(module: &mut Module, _target: Target, verify: bool) {
    let check = |module: &Module, legal, stage| {
        if verify && let Err(problem) = module.verify(legal) {
            panic!("malformed low IR after {stage}: {problem}");
        }
    };
    check(module, false, "lowering");
    for function in module.functions.values_mut() {
        function.body.remove_dead_code();
    }
    legalize::run(module);
    check(module, true, "legalize");
}
