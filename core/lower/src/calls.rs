//! The call graph of what the entry reaches, and its cycles, by Tarjan's algorithm.
//!
//! A map counts as a call of its kernel and of its `compute`.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use keelback_ir::FuncId;
use keelback_types::typed::{Program, callees};

#[derive(Default)]
pub struct CallGraph {
    /// Callees come before their callers, and the members of a cycle are adjacent.
    pub bottom_up: Vec<FuncId>,
    /// How many instructions name each function.
    pub uses: SecondaryMap<FuncId, u32>,
    recursive: EntitySet<FuncId>,
    /// The part of `bottom_up` that holds each function's strongly connected component.
    components: SecondaryMap<FuncId, Range<usize>>,
}

impl CallGraph {
    pub fn of(program: &Program) -> Self {
        let mut search = Search {
            program,
            graph: Self::default(),
            open: Vec::new(),
            depths: SecondaryMap::new(),
        };
        search.visit(program.entry);
        search.graph
    }

    pub fn is_recursive(&self, function: FuncId) -> bool {
        self.recursive.contains(function)
    }

    /// The function, with all that it both calls and is called by.
    pub fn component(&self, function: FuncId) -> &[FuncId] {
        &self.bottom_up[self.components[function].clone()]
    }
}

struct Search<'a> {
    program: &'a Program,
    graph: CallGraph,
    /// The functions whose components are not yet complete.
    open: Vec<FuncId>,
    /// Each visited function's index in `open`, or `CLOSED`.
    depths: SecondaryMap<FuncId, Option<usize>>,
}

const CLOSED: usize = usize::MAX;

impl Search<'_> {
    /// The lowest index in `open` that the function reaches.
    fn visit(&mut self, function: FuncId) -> usize {
        if let Some(depth) = self.depths[function] {
            return depth;
        }
        let depth = self.open.len();
        self.depths[function] = Some(depth);
        self.open.push(function);
        let body = &self.program.functions[function].body;
        let mut lowest = CLOSED;
        body.walk(body.entry, &mut |inst| {
            for callee in callees(&inst.kind) {
                self.graph.uses[callee] += 1;
                lowest = lowest.min(self.visit(callee));
            }
        });
        if lowest <= depth {
            self.graph.recursive.insert(function);
        }
        if lowest < depth {
            return lowest;
        }
        let first = self.graph.bottom_up.len();
        let component = first..first + self.open.len() - depth;
        for member in self.open.drain(depth..) {
            self.depths[member] = Some(CLOSED);
            self.graph.components[member] = component.clone();
            self.graph.bottom_up.push(member);
        }
        CLOSED
    }
}
