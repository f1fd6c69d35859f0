//! Passes on the low IR. `docs/optimizer.md` is the guide to them.

mod analysis;
mod checks;
mod count;
mod edit;
mod hoist;
mod legalize;
mod peel;
mod polls;
mod predicate;
mod promote;
mod prune;
mod registers;
mod regroup;
mod simplify;
mod specialize;
#[cfg(test)]
mod tests;
mod thread;
mod vectorize;

use keelback_ir::low::{Body, ErrorId, Module, Target};
use keelback_ir::{FuncId, Site};

use crate::analysis::Summaries;
use crate::simplify::Versioning;
use crate::vectorize::Tuning;

/// How often one round of simplification may lead to another.
const ROUNDS: usize = 3;

/// Optimizes `module`, and leaves it in [legal form](keelback_ir::low). No result depends on the
/// target. Gives the place and the error of each check that stays in a loop.
///
/// # Panics
/// If `verify` is set and the module is malformed, on entry or after any pass.
pub fn optimize(module: &mut Module, target: Target, verify: bool) -> Vec<(Site, ErrorId)> {
    prune::run(module);
    if verify {
        expect_valid(module.verify(false), "lowering");
    }
    for function in module.functions.keys() {
        let mut passes = Passes { module, function, verify };
        passes.improve();
        passes.finish(Tuning::of(target));
    }
    prune::run(module);
    let checks = checks::in_loops(module);
    legalize::run(module);
    if verify {
        expect_valid(module.verify(true), "legalize");
    }
    checks
}

/// Runs passes on one function. Each says whether it changed anything.
struct Passes<'a> {
    module: &'a mut Module,
    function: FuncId,
    verify: bool,
}

impl Passes<'_> {
    fn improve(&mut self) {
        self.simplify(Versioning::Off);
        for _ in 0..ROUNDS {
            let changed = self.run("thread", thread::run)
                | self.run("promote", promote::run)
                | self.run("registers", registers::run);
            if !changed {
                break;
            }
            self.simplify(Versioning::Off);
        }
        let body = &self.module.functions[self.function].body;
        if Summaries::of(body)[body.entry].loops == 0 {
            return;
        }
        if self.run("count", count::run) {
            self.simplify(Versioning::Off);
        }
        self.run("peel", peel::run);
        self.simplify(Versioning::On);
        if self.run("specialize", specialize::run) {
            self.simplify(Versioning::Off);
        }
        if self.run("regroup", regroup::run) | self.run("hoist", hoist::run) {
            self.simplify(Versioning::Off);
        }
    }

    /// Passes whose output the simplifier must not see.
    fn finish(&mut self, tuning: Tuning) {
        if self.run("vectorize", |body| vectorize::run(body, tuning)) {
            self.run("registers", |body| {
                registers::run(body);
                body.remove_dead_code();
                true
            });
        }
        if self.run("polls", polls::run) {
            self.run("registers", registers::run);
        }
        self.run("predicate", predicate::run);
    }

    fn simplify(&mut self, versioning: Versioning) {
        self.run("simplify", |body| {
            simplify::run(body, versioning);
            true
        });
    }

    fn run(&mut self, name: &str, pass: impl FnOnce(&mut Body) -> bool) -> bool {
        let changed = pass(&mut self.module.functions[self.function].body);
        if changed && self.verify {
            expect_valid(self.module.verify_function(self.function, false), name);
        }
        changed
    }
}

fn expect_valid(verdict: Result<(), String>, stage: &str) {
    if let Err(problem) = verdict {
        panic!("malformed low IR after {stage}: {problem}");
    }
}
