//! Passes on the typed IR, and its lowering to low IR. `docs/lowering.md` is the tour.

mod calls;
mod changes;
mod effects;
mod flatten;
mod forward;
mod fuse;
mod inline;
mod outline;
mod ownership;
mod parallel;
mod roots;
mod simplify;
mod sites;

use std::fmt::{self, Display};

use keelback_ir::{FuncId, low};
use keelback_types::typed::{Interface, Program, Topic};

use crate::calls::CallGraph;
use crate::effects::Effects;
use crate::sites::Sites;

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Set `Context::changed` before anything that can be seen from outside the call.
    pub track_changes: bool,
    /// Panic if any pass is given, or leaves, malformed IR.
    pub verify: bool,
}

/// Is shown the name and the result of each stage.
pub type Observer<'a> = &'a mut dyn FnMut(&str, &dyn Display);

/// The module is not yet legal. The interface gains the sites of inlined calls.
pub fn lower(
    mut program: Program,
    settings: Settings,
    observe: Observer<'_>,
) -> (low::Module, Interface) {
    let optimized = optimize(&mut program, settings.verify, observe);
    let module = flatten::flatten(&program, optimized, settings.track_changes);
    if settings.verify {
        module.verify(false).unwrap_or_else(|problem| panic!("after flattening, {problem}"));
    }
    observe("lowered", &module);
    (module, program.interface)
}

/// What the passes on the typed IR learned about a program.
struct Optimized {
    /// The entry, then each function that is still called.
    kept: Vec<FuncId>,
    graph: CallGraph,
    effects: Effects,
}

fn optimize(program: &mut Program, should_verify: bool, observe: Observer<'_>) -> Optimized {
    let check = |program: &Program, functions: &[FuncId], stage: &str| {
        for &id in functions.iter().filter(|_| should_verify) {
            let function = &program.functions[id];
            if let Err(problem) = function.body.verify(|callee| &program.functions[callee].body) {
                panic!("{stage}, in {id} {}: {problem}", function.name);
            }
        }
    };
    let mut graph = CallGraph::of(program);
    let mut sites = Sites::new(std::mem::take(&mut program.interface.sites));
    let mut effects = Effects::default();
    observe("typed", &listing(program, graph.bottom_up.iter().rev()));
    check(program, &graph.bottom_up, "before inlining");
    inline::inline(&mut program.functions, &graph, &mut sites);
    check(program, &graph.bottom_up, "after inlining");
    let mut decisions = fuse::Decisions::new();
    let mut kept = fuse::fuse(program, &graph, &mut effects, &mut sites, &mut decisions);
    program.interface.sites = sites.into_table();
    let remark = |(site, is_computed)| match is_computed {
        true => (site, "this is computed into a new array".into()),
        false => (site, "this is fused into what uses it, with no array of its own".into()),
    };
    program.interface.remark(Topic::Fusion, decisions.into_iter().map(remark));
    if parallel::outline(program, &mut kept) {
        graph = CallGraph::of(program);
    }
    check(program, &kept, "after fusion");
    observe("fused", &listing(program, kept.iter()));
    Optimized { kept, graph, effects }
}

fn listing<'a>(program: &Program, ids: impl Iterator<Item = &'a FuncId> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        ids.clone().try_for_each(|&id| write!(f, "function {id} {}", program.functions[id]))
    })
}

type Functions = cranelift_entity::PrimaryMap<FuncId, keelback_types::typed::Function>;
