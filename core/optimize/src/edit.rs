//! What the passes that edit a body in place have in common.

use cranelift_entity::{EntitySet, SecondaryMap};
use keelback_ir::low::{Arithmetic, Binary, Body, Builder, Inst, Kind, Op, Ty};
use keelback_ir::{Copier, Region, Value, Values};

/// Has `visit` emit a replacement for each instruction of `region`, or else give it back.
pub fn rebuild(
    body: &mut Body,
    region: Region,
    mut visit: impl FnMut(&mut Builder<'_>, Inst) -> Option<Inst>,
) {
    let insts = std::mem::take(&mut body[region].insts);
    body[region].insts.reserve(insts.len());
    for inst in insts {
        let kept = visit(&mut Builder::new(body, region, inst.site), inst);
        body[region].insts.extend(kept);
    }
}

/// Offers each `For` that holds no other loop to `replace`, with whether it is in cold code.
/// Says whether any was replaced, which `replace` does by emitting code and giving true.
pub fn replace_innermost_loops(
    body: &mut Body,
    mut replace: impl FnMut(&mut Builder<'_>, &CountedLoop, bool) -> bool,
) -> bool {
    fn visit(
        body: &mut Body,
        region: Region,
        cold: bool,
        replace: &mut impl FnMut(&mut Builder<'_>, &CountedLoop, bool) -> bool,
    ) -> bool {
        let (cold, mut has_loops) = (cold || body[region].cold, false);
        for index in (0..body[region].insts.len()).rev() {
            let mut holds_loops = false;
            for inner in body[region].insts[index].kind.regions() {
                holds_loops |= visit(body, inner, cold, replace);
            }
            let inst = &body[region].insts[index];
            has_loops |= holds_loops || matches!(inst.kind, Kind::Loop(_) | Kind::For(_));
            let Some(counted) = CountedLoop::of(inst, body).filter(|_| !holds_loops) else {
                continue;
            };
            // The replacement is built aside, and takes the loop's place as one block.
            let (site, block) = (inst.site, body.new_region([]));
            if replace(&mut Builder::new(body, block, site), &counted, cold) {
                let inst = &mut body[region].insts[index];
                (inst.kind, inst.args) = (Kind::Block(block), Values::new());
            }
        }
        has_loops
    }
    let mut changed = false;
    visit(body, body.entry, false, &mut |out, counted, cold| {
        let replaced = replace(out, counted, cold);
        changed |= replaced;
        replaced
    });
    changed
}

/// The parts of a `For`.
#[derive(Clone)]
pub struct CountedLoop {
    pub region: Region,
    pub index: Value,
    pub start: Value,
    pub stop: Value,
    /// The first carried values.
    pub firsts: Values,
}

impl CountedLoop {
    pub fn of(inst: &Inst, body: &Body) -> Option<Self> {
        let (&Kind::For(region), [start, stop, firsts @ ..]) = (&inst.kind, &inst.args[..]) else {
            return None;
        };
        let index = body[region].params[0];
        Some(Self { region, index, start: *start, stop: *stop, firsts: firsts.into() })
    }

    pub fn emit(&self, out: &mut Builder<'_>) -> Values {
        let args = [&[self.start, self.stop], &self.firsts[..]].concat();
        out.push(Kind::For(self.region), &args, out.types(&self.firsts))
    }

    /// Finishes the current region with what `run` finishes its own with, if the loop has any
    /// iterations, and otherwise with its first values.
    pub fn unless_empty(&self, out: &mut Builder<'_>, run: impl FnOnce(&mut Builder<'_>)) {
        let runs = out.binary(Binary::Lt, self.start, self.stop);
        let results =
            out.if_else(runs, run, |out| out.finish(&self.firsts), out.types(&self.firsts));
        out.finish(&results);
    }

    /// Emits the loop as a run of shorter ones. `segment` is given the rest of the loop, and emits
    /// at least one iteration of it, if it has any. It gives where it stopped, and the results.
    pub fn emit_in_segments(
        &self,
        out: &mut Builder<'_>,
        segment: impl FnOnce(&mut Builder<'_>, Self) -> (Value, Values),
    ) -> Values {
        let args = [&[self.start], &self.firsts[..]].concat();
        let outer = out.body.new_region(out.types(&args));
        retarget(out.body, self.region, Kind::Exit(self.region), Kind::Exit(outer));
        let params = out.body[outer].params.clone();
        let mut inside = out.at(outer);
        let rest = Self { start: params[0], firsts: params[1..].into(), ..self.clone() };
        let (end, results) = segment(&mut inside, rest);
        let is_done = inside.binary(Binary::Le, self.stop, end);
        inside.if_else(
            is_done,
            |done| done.jump(Kind::Exit(outer), &results),
            |more| more.finish(&[]),
            [],
        );
        inside.jump(Kind::Repeat(outer), &[&[end], &results[..]].concat());
        out.push(Kind::Loop(outer), &args, out.types(&self.firsts))
    }
}

/// A `For` from zero, whose `iteration` is given the index and the carried values.
pub fn count_up(
    out: &mut Builder<'_>,
    stop: Value,
    firsts: &[Value],
    iteration: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> Values,
) -> Values {
    let region = out.body.new_region([Ty::I64].into_iter().chain(out.types(firsts)));
    let params = out.body[region].params.clone();
    let next = iteration(&mut out.at(region), params[0], &params[1..]);
    out.at(region).jump(Kind::Repeat(region), &next);
    CountedLoop { region, index: params[0], start: out.int(0), stop, firsts: firsts.into() }
        .emit(out)
}

/// A copy of a loop's region that runs once, on these parameters, and gives the next carried values.
pub fn one_iteration(out: &mut Builder<'_>, region: Region, inputs: &[Value]) -> Values {
    let (mut copier, block) = (Copier::new(None), out.body.new_region([]));
    copier.values.extend(out.body[region].params.iter().copied().zip(inputs.iter().copied()));
    copier.contents(out.body, region, block);
    retarget(out.body, block, Kind::Repeat(region), Kind::Exit(block));
    out.push(Kind::Block(block), &[], out.types(&inputs[1..]))
}

/// Replaces one jump by another throughout a region.
pub fn retarget(body: &mut Body, region: Region, from: Kind, to: Kind) {
    body.walk_mut(region, &mut |inst| {
        if inst.kind == from {
            inst.kind = to.clone();
        }
    });
}

/// The values that a region defines, nested ones included.
pub fn defined_in(body: &Body, region: Region) -> rustc_hash::FxHashSet<Value> {
    let mut defined: rustc_hash::FxHashSet<_> = body[region].params.iter().copied().collect();
    body.walk(region, &mut |inst| {
        defined.extend(&inst.results);
        inst.kind.regions().for_each(|inner| defined.extend(&body[inner].params));
    });
    defined
}

/// Values that stand for others, applied to each instruction as a top-down walk reaches it.
#[derive(Default)]
pub struct Aliases(SecondaryMap<Value, Option<Value>>);

impl Aliases {
    pub fn insert(&mut self, old: Value, new: Value) {
        self.0[old] = Some(new);
    }

    pub fn apply(&self, inst: &mut Inst) {
        inst.args.iter_mut().for_each(|arg| *arg = self.0[*arg].unwrap_or(*arg));
    }
}

/// Whether a region does nothing but finish.
pub fn is_empty(body: &Body, region: Region) -> bool {
    matches!(&body[region].insts[..], [only] if only.kind == Kind::Exit(region) && only.args.is_empty())
}

/// The values that are used more than once.
pub fn shared_values(body: &Body) -> EntitySet<Value> {
    let (mut used, mut shared) = (EntitySet::new(), EntitySet::new());
    body.walk(body.entry, &mut |inst| {
        for &arg in &inst.args {
            if !used.insert(arg) {
                shared.insert(arg);
            }
        }
    });
    shared
}

pub trait Emit {
    fn types(&self, values: &[Value]) -> Vec<Ty>;
    fn jump(&mut self, terminator: Kind, args: &[Value]);
    fn with_int(&mut self, op: Binary, left: Value, right: i64) -> Value;
    fn convert(&mut self, value: Value, ty: Ty) -> Value;
    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value;
    /// Each builder ends its own region.
    fn if_else(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Builder<'_>),
        otherwise: impl FnOnce(&mut Builder<'_>),
        results: impl IntoIterator<Item = Ty>,
    ) -> Values;
}

impl Emit for Builder<'_> {
    fn types(&self, values: &[Value]) -> Vec<Ty> {
        values.iter().map(|&value| *self.body.ty(value)).collect()
    }

    fn jump(&mut self, terminator: Kind, args: &[Value]) {
        self.push(terminator, args, []);
    }

    fn with_int(&mut self, op: Binary, left: Value, right: i64) -> Value {
        let right = self.int(right);
        self.binary(op, left, right)
    }

    fn convert(&mut self, value: Value, ty: Ty) -> Value {
        self.value(Op::Arithmetic(Arithmetic::Convert), &[value], ty)
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.value(Op::Arithmetic(Arithmetic::Select), &[condition, a, b], *self.body.ty(a))
    }

    fn if_else(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Builder<'_>),
        otherwise: impl FnOnce(&mut Builder<'_>),
        results: impl IntoIterator<Item = Ty>,
    ) -> Values {
        let (first, second) = (self.body.new_region([]), self.body.new_region([]));
        then(&mut self.at(first));
        otherwise(&mut self.at(second));
        self.push(Kind::If(first, second), &[condition], results)
    }
}
