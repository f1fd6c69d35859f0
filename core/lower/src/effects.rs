//! What a call may do, summed over the callee and all that it calls.

use std::ops::BitOrAssign;

use cranelift_entity::SecondaryMap;
use keelback_ir::{FuncId, Value};
use keelback_runtime::Effect;
use keelback_types::Type;
use keelback_types::typed::{Body, Inst, Kind, Op, callees};
use smallvec::{SmallVec, smallvec};

use crate::Functions;
use crate::calls::CallGraph;
use crate::roots::{Root, Roots};

/// Memory that the call itself allocates does not count.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub fails: bool,
    pub reads: bool,
    pub writes: bool,
    /// Whether it may take a reference out of a block, and so free what that referred to.
    pub displaces: bool,
}

impl BitOrAssign for Summary {
    fn bitor_assign(&mut self, other: Self) {
        self.fails |= other.fails;
        self.reads |= other.reads;
        self.writes |= other.writes;
        self.displaces |= other.displaces;
    }
}

/// Summaries, made on demand from simplified bodies.
#[derive(Default)]
pub struct Effects(SecondaryMap<FuncId, Option<Summary>>);

impl Effects {
    pub fn of(&mut self, function: FuncId, functions: &Functions, graph: &CallGraph) -> Summary {
        if let Some(known) = self.0[function] {
            return known;
        }
        // The members of a cycle share one summary, to which their calls of each other add nothing.
        let component = graph.component(function);
        let mut summary = Summary { fails: graph.is_recursive(function), ..Summary::default() };
        component.iter().for_each(|&member| self.0[member] = Some(summary));
        for &member in component {
            let (body, mut roots) = (&functions[member].body, Roots::default());
            body.walk(body.entry, &mut |inst| {
                roots.note(inst);
                summary |= own_effects(body, inst, &roots);
                callees(&inst.kind).for_each(|callee| summary |= self.of(callee, functions, graph));
            });
        }
        component.iter().for_each(|&member| self.0[member] = Some(summary));
        summary
    }
}

fn own_effects(body: &Body, inst: &Inst, roots: &Roots) -> Summary {
    let is_outside = |&value: &Value| matches!(roots.of(value), Root::Existing(_));
    let reads = match inst.kind {
        Kind::Op(Op::Read | Op::Load | Op::GetField(_)) => is_outside(&inst.args[0]),
        Kind::Op(Op::Move) => is_outside(&inst.args[1]),
        Kind::Op(Op::Routine(_)) => pointers(body, inst).iter().any(is_outside),
        Kind::Op(Op::CallForeign) => true,
        _ => false,
    };
    Summary {
        fails: matches!(inst.kind, Kind::Fail | Kind::Op(Op::New)),
        reads,
        writes: runs_foreign_code(inst) || written(body, inst).iter().any(is_outside),
        displaces: runs_foreign_code(inst) || displaces(body, inst) && is_outside(&inst.args[0]),
    }
}

/// The pointers, arrays and objects that an operation writes through.
pub fn written(body: &Body, inst: &Inst) -> SmallVec<[Value; 4]> {
    match inst.kind {
        Kind::Op(Op::Write | Op::Move | Op::Store | Op::SetField(_)) => smallvec![inst.args[0]],
        Kind::Op(Op::Routine(routine)) => {
            let slices = pointers(body, inst).into_iter().zip(routine.writes());
            slices.filter_map(|(pointer, is_written)| is_written.then_some(pointer)).collect()
        }
        _ => SmallVec::new(),
    }
}

/// Whether the operation hands control to the embedder or to C, which may do anything.
pub fn runs_foreign_code(inst: &Inst) -> bool {
    match inst.kind {
        Kind::Op(Op::Routine(routine)) => routine.effect == Effect::Environment,
        _ => inst.kind == Kind::Op(Op::CallForeign),
    }
}

/// Whether the operation overwrites references in the block that its first operand leads to.
pub fn displaces(body: &Body, inst: &Inst) -> bool {
    match inst.kind {
        Kind::Op(Op::Write | Op::SetField(_)) => body.ty(inst.args[1]).holds_references(),
        Kind::Op(Op::Store) => body.ty(inst.args[2]).holds_references(),
        Kind::Op(Op::Move) => {
            matches!(body.ty(inst.args[0]), Type::Pointer(target) if target.holds_references())
        }
        _ => false,
    }
}

fn pointers(body: &Body, inst: &Inst) -> SmallVec<[Value; 4]> {
    inst.args.iter().copied().filter(|&arg| matches!(body.ty(arg), Type::Pointer(_))).collect()
}
