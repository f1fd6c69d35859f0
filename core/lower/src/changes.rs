//! Which values may lead to memory that the call did not allocate.
//!
//! One flow-insensitive taint analysis covers the program. The entry's parameters and the globals
//! are tainted, and so is whatever is made from, or read out of, something tainted. What is put in
//! a block taints everything of its type that is read out of any block.

use keelback_ir::{FuncId, Value};
use keelback_types::Type;
use keelback_types::typed::{Body, Kind, Op, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::outline::Outline;

pub fn foreign_values(program: &Program, functions: &[FuncId]) -> FxHashSet<(FuncId, Value)> {
    let mut flows = Flows::default();
    for &param in program.functions[program.entry].body.params() {
        flows.add(Node::Outside, Node::Value(program.entry, param));
    }
    functions.iter().for_each(|&function| flows.add_function(program, function));
    let (mut foreign, mut pending) = (FxHashSet::default(), vec![Node::Outside]);
    while let Some(node) = pending.pop() {
        if let Node::Value(function, value) = node {
            foreign.insert((function, value));
        }
        pending.extend(flows.edges.remove(&node).into_iter().flatten());
    }
    foreign
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'a> {
    Outside,
    Value(FuncId, Value),
    Returned(FuncId),
    Stored(&'a Type),
}

#[derive(Default)]
struct Flows<'a> {
    edges: FxHashMap<Node<'a>, Vec<Node<'a>>>,
}

impl<'a> Flows<'a> {
    fn add(&mut self, from: Node<'a>, to: Node<'a>) {
        self.edges.entry(from).or_default().push(to);
    }

    fn add_function(&mut self, program: &'a Program, function: FuncId) {
        let body: &Body = &program.functions[function].body;
        let outline = Outline::of(body);
        let node = |value: &Value| Node::Value(function, *value);
        let is_tracked = |value: &&Value| body.ty(**value).holds_references();
        for &(inst, _) in &outline.insts {
            let mut pass = |args: &[Value], to: FuncId, receivers: &[Value]| {
                for (arg, &receiver) in args.iter().rev().zip(receivers.iter().rev()) {
                    if is_tracked(&arg) {
                        self.add(node(arg), Node::Value(to, receiver));
                    }
                }
            };
            let (args, results) =
                (inst.args.iter().filter(is_tracked), inst.results.iter().filter(is_tracked));
            match inst.kind {
                Kind::Loop(region) | Kind::Repeat(region) => {
                    pass(&inst.args, function, &body[region].params)
                }
                Kind::For(region) => {
                    pass(&inst.args, function, &body[region].params);
                    pass(&body[region].params, function, &inst.results);
                }
                Kind::Exit(region) if region != body.entry => {
                    pass(&inst.args, function, &outline.owner(region).results)
                }
                Kind::Exit(_) => args.for_each(|arg| self.add(node(arg), Node::Returned(function))),
                Kind::Call(callee) if program.receivers.contains(&callee) => {}
                Kind::Call(callee) => {
                    pass(&inst.args, callee, program.functions[callee].body.params());
                    results.for_each(|result| self.add(Node::Returned(callee), node(result)));
                }
                Kind::Op(Op::Fork { task }) => {
                    let params = program.functions[task].body.params();
                    pass(&inst.args[1..], task, &params[..params.len() - 1]);
                }
                Kind::Op(Op::Global(_) | Op::PointerAt | Op::CallForeign) => {
                    results.for_each(|result| self.add(Node::Outside, node(result)))
                }
                Kind::Op(Op::New | Op::Raise(_) | Op::Reraise(_)) => {
                    args.for_each(|arg| self.add(node(arg), Node::Stored(body.ty(*arg))))
                }
                Kind::Op(Op::Write | Op::SetField(_) | Op::Store) => {
                    args.skip(1).for_each(|arg| self.add(node(arg), Node::Stored(body.ty(*arg))));
                }
                Kind::Op(Op::Move) => {
                    if let Type::Pointer(moved) = body.ty(inst.args[1]) {
                        self.add(node(&inst.args[1]), Node::Stored(moved));
                    }
                }
                Kind::Op(ref op) => {
                    for result in results {
                        args.clone().for_each(|arg| self.add(node(arg), node(result)));
                        if matches!(op, Op::Read | Op::GetField(_) | Op::Load | Op::Catch(_)) {
                            self.add(Node::Stored(body.ty(*result)), node(result));
                        }
                    }
                }
                _ => {}
            }
        }
    }
}
