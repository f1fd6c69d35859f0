//! Bottom-up inlining.
//!
//! Each function is simplified once, after its callees, and what its callers copy is the result.
//! Nothing in a cycle is inlined, so the process ends. A user's function is only duplicated while
//! it is small, or out of a fixed budget, so the program grows linearly.

use cranelift_entity::SecondaryMap;
use keelback_ir::{FuncId, Value};
use keelback_types::Inlining;
use keelback_types::typed::{Body, Inst, Kind, Op};

use crate::Functions;
use crate::calls::CallGraph;
use crate::forward::forward_fields;
use crate::simplify::{Flow, Rewrite, Simplifier};
use crate::sites::Sites;

/// Sizes count typed instructions, of which a checked `a[i]` takes about a dozen.
const SMALL: usize = 150;
/// The largest function that is duplicated so that arrays fuse or allocations vanish.
const PROFITABLE: usize = 2_000;
/// The largest function that is inlined because it is called once, or because the user asked.
const LARGE: usize = 10_000;
/// How much the duplication of functions that are not small may add to a program.
const BUDGET: usize = 20_000;

pub fn inline(functions: &mut Functions, graph: &CallGraph, sites: &mut Sites) {
    let (mut sizes, mut budget) = (SecondaryMap::new(), BUDGET);
    for &id in &graph.bottom_up {
        let mut inliner = Inliner { functions, graph, sizes: &sizes, budget: &mut budget };
        let mut body = Simplifier::run(&functions[id].body, &mut inliner, sites);
        if !functions[id].in_library {
            forward_fields(&mut body);
            sizes[id] = body.size(body.entry);
        }
        functions[id].body = body;
    }
}

/// Whether calls of the function can be replaced by its body at all.
pub fn is_inlinable(function: FuncId, functions: &Functions, graph: &CallGraph) -> bool {
    functions[function].inlining != Inlining::Never && !graph.is_recursive(function)
}

struct Inliner<'a> {
    functions: &'a Functions,
    graph: &'a CallGraph,
    sizes: &'a SecondaryMap<FuncId, usize>,
    budget: &'a mut usize,
}

impl Rewrite for Inliner<'_> {
    fn rewrite(
        &mut self,
        out: &mut Simplifier,
        source: &Body,
        inst: &Inst,
        args: &[Value],
    ) -> Flow {
        match inst.kind {
            Kind::Call(callee) if self.should_inline(out, callee, args) => {
                out.inline(&self.functions[callee].body, args, self)
            }
            // Fusion decides the others, whose targets may yet turn out to be maps.
            Kind::Op(Op::Overwrite { store })
                if matches!(out.definition(args[0]), Some((Op::View, _))) =>
            {
                out.inline(&self.functions[store].body, args, self)
            }
            _ => out.copy(source, inst, args),
        }
    }
}

impl Inliner<'_> {
    fn should_inline(&mut self, out: &Simplifier, callee: FuncId, args: &[Value]) -> bool {
        if !is_inlinable(callee, self.functions, self.graph) {
            return false;
        }
        let (function, size) = (&self.functions[callee], self.sizes[callee]);
        if function.in_library || size <= SMALL || self.graph.uses[callee] == 1 && size <= LARGE {
            return true;
        }
        let is_new = |&arg: &Value| {
            matches!(out.definition(arg), Some((Op::Map { .. } | Op::New | Op::Cast, _)))
        };
        let is_profitable =
            args.iter().any(is_new) || function.body.results.iter().any(|ty| ty.holds_references());
        let limit = match function.inlining {
            Inlining::Always => LARGE,
            _ if is_profitable => PROFITABLE,
            _ => 0,
        };
        let fits = size <= limit.min(*self.budget);
        if fits {
            *self.budget -= size;
        }
        fits
    }
}
