//! A group's branches and inner loops.
//!
//! A construct that is not masked is copied. A masked one becomes straight code, or a loop that runs
//! until no lane repeats it. There a jump only records its lanes and their values, which wait in
//! slots until the target is reached. Code that needs a lane to have got there, or that takes long,
//! is skipped if none has.

use keelback_ir::low::{Access, Binary, Builder, Inst, Kind, Op, Scalar, Ty, Word};
use keelback_ir::{Region, Value};

use super::groups::Group;
use super::shapes::Shape;
use super::values::{Wide, not};
use crate::analysis::Expression;
use crate::edit::{self, Emit};

/// The most instructions that are worth running to avoid a test for any active lane.
const UNTESTED: usize = 24;

/// The lanes that run the current code.
#[derive(Clone, Copy)]
pub struct Mask {
    /// `None` stands for all.
    pub lanes: Option<Value>,
    may_be_empty: bool,
}

impl Mask {
    pub const ALL: Self = Self { lanes: None, may_be_empty: false };

    pub fn of(lanes: Value) -> Self {
        Self { lanes: Some(lanes), may_be_empty: true }
    }

    pub fn and(self, out: &mut Builder<'_>, condition: Value) -> Value {
        self.lanes.map_or(condition, |lanes| out.binary(Binary::And, lanes, condition))
    }
}

/// A slot that holds one value, and will become a register.
#[derive(Clone, Copy)]
pub struct Variable {
    slot: Value,
    ty: Ty,
}

impl Variable {
    pub fn zeroed(out: &mut Builder<'_>, ty: Ty) -> Self {
        let variable = Self { slot: out.value(Op::Slot { bytes: ty.bytes() }, &[], Ty::PTR), ty };
        let zero = out.constant(ty, 0);
        variable.set(out, zero);
        variable
    }

    pub fn get(self, out: &mut Builder<'_>) -> Value {
        out.value(Op::Load(Access::Elements), &[self.slot], self.ty)
    }

    pub fn set(self, out: &mut Builder<'_>, value: Value) {
        out.effect(Op::Store(Access::Elements), &[self.slot, value]);
    }

    /// Changes only the active lanes.
    pub fn blend(self, out: &mut Builder<'_>, mut value: Value, mask: Mask) {
        if let Some(lanes) = mask.lanes {
            let old = self.get(out);
            value = out.select(lanes, value, old);
        }
        self.set(out, value);
    }

    /// Adds lanes to the mask that it holds.
    pub fn include(self, out: &mut Builder<'_>, mask: Mask) {
        let lanes = match mask.lanes {
            Some(lanes) => {
                let old = self.get(out);
                out.binary(Binary::Or, old, lanes)
            }
            None => out.constant(self.ty, 1),
        };
        self.set(out, lanes);
    }
}

/// Where jumps meet: the end of a construct, or the start of a loop.
#[derive(Clone, Default)]
struct Join {
    /// Each value that it defines, and where that waits.
    variables: Vec<(Value, Variable)>,
    /// The lanes that have arrived, if that is needed.
    arrived: Option<Variable>,
    /// Until something arrives, the number of loops around it.
    unused_at: Option<u32>,
}

/// The joins of a construct.
#[derive(Clone, Default)]
pub struct Target {
    exit: Join,
    repeat: Join,
    /// For one that is not masked, the real jumps to each.
    jumps: Option<[Kind; 2]>,
}

pub fn any(out: &mut Builder<'_>, lanes: Value) -> Value {
    out.value(Op::AnyLane, &[lanes], Ty::BOOL)
}

/// Runs what `then` builds if `condition` holds.
pub fn when(
    out: &mut Builder<'_>,
    condition: Value,
    cold: bool,
    then: impl FnOnce(&mut Builder<'_>),
) {
    let then = |out: &mut Builder<'_>| {
        out.body[out.region].cold = cold;
        then(out);
        out.finish(&[]);
    };
    out.if_else(condition, then, |out| out.finish(&[]), []);
}

impl Group<'_> {
    /// Emits the whole of the loop's region.
    pub fn iteration(&mut self, out: &mut Builder<'_>, region: Region) {
        let insts = out.body[region].insts.clone();
        if self.plan.shapes.is_masked(region) {
            self.targets.insert(region, Target::default());
            return self.run(out, &insts, Mask::ALL);
        }
        let block = out.body.new_region([]);
        let jumps = Some([Kind::Exit(block), Kind::Exit(block)]);
        self.targets.insert(region, Target { jumps, ..Target::default() });
        // After a `continue`, nothing is certain to run.
        let skips = u32::from(self.analyses.summaries[region].repeats > 1);
        self.branches += skips;
        self.run(&mut out.at(block), &insts, Mask::ALL);
        self.branches -= skips;
        out.push(Kind::Block(block), &[], []);
    }

    /// Emits instructions that no jump of theirs would be masked in, or that end a masked region.
    pub fn run(&mut self, out: &mut Builder<'_>, insts: &[Inst], mut mask: Mask) {
        for (position, inst) in insts.iter().enumerate() {
            out.site = inst.site;
            match inst.kind {
                Kind::Op(Op::Load(_)) => self.load(out, inst, mask),
                Kind::Op(Op::Store(_)) => self.store(out, inst, mask),
                Kind::Op(Op::Raise(_)) => {}
                Kind::Op(_) if self.plan.is_fixed(inst.results[0]) => {}
                Kind::Op(_) => self.arithmetic(out, inst, mask),
                Kind::Exit(target) | Kind::Repeat(target) => self.jump(out, inst, target, mask),
                Kind::Fail | Kind::Unreachable => self.dead_end(out, inst, mask),
                _ => {
                    if let Some(lanes) = self.construct(out, inst, mask) {
                        mask = Mask::of(lanes);
                        return self.run_if_any(out, &insts[position + 1..], mask, false);
                    }
                }
            }
        }
    }

    fn run_if_any(&mut self, out: &mut Builder<'_>, insts: &[Inst], mask: Mask, cold: bool) {
        let Some(lanes) = mask.lanes.filter(|_| mask.may_be_empty) else {
            return self.run(out, insts, mask);
        };
        if !cold && self.is_harmless(out, insts, &mut { UNTESTED }) {
            return self.run(out, insts, mask);
        }
        let is_reached = any(out, lanes);
        self.branches += 1;
        when(out, is_reached, cold, |out| {
            self.run(out, insts, Mask { may_be_empty: false, ..mask })
        });
        self.branches -= 1;
    }

    /// Whether instructions are few, and safe to run with no active lane.
    fn is_harmless(&self, out: &Builder<'_>, insts: &[Inst], budget: &mut usize) -> bool {
        let shapes = &self.plan.shapes;
        insts.iter().all(|inst| {
            let Some(left) = budget.checked_sub(1) else { return false };
            *budget = left;
            match inst.kind {
                Kind::Op(Op::Store(_)) => true,
                Kind::Op(Op::Load(_)) => shapes.get(inst.args[0]) != Shape::Uniform,
                Kind::Op(_) => Expression::of(inst, out.body)
                    .is_some_and(|e| self.analyses.definitions.is_speculatable(&e)),
                Kind::Loop(_) | Kind::For(_) | Kind::Fail => false,
                Kind::If(..)
                    if shapes.is_check(inst) && shapes.get(inst.args[0]) == Shape::Uniform =>
                {
                    false
                }
                _ => shapes
                    .regions(inst)
                    .all(|region| self.is_harmless(out, &out.body[region].insts, budget)),
            }
        })
    }

    fn dead_end(&mut self, out: &mut Builder<'_>, inst: &Inst, mask: Mask) {
        if !self.is_in_masked_region {
            self.give_up(out);
        } else if inst.kind == Kind::Fail {
            let lanes = self.lanes_of(out, mask);
            self.give_up_if(out, lanes);
        }
    }

    fn jump(&mut self, out: &mut Builder<'_>, inst: &Inst, region: Region, mask: Mask) {
        let repeats = inst.kind == Kind::Repeat(region);
        let Some(jumps) = self.targets[&region].jumps.clone() else {
            return self.arrive(out, region, repeats, &inst.args, mask);
        };
        self.arrive(out, region, repeats, &inst.args, Mask::ALL);
        out.jump(jumps[usize::from(repeats)].clone(), &[]);
    }

    fn arrive(
        &mut self,
        out: &mut Builder<'_>,
        region: Region,
        repeats: bool,
        args: &[Value],
        mask: Mask,
    ) {
        // Both arms of an `If` have one join, which is kept with the first.
        let target = self.targets.get_mut(&self.owners.get(&region).copied().unwrap_or(region));
        let target = target.expect("a construct is entered before it is left");
        let join = if repeats { &mut target.repeat } else { &mut target.exit };
        let is_first = join.unused_at.take() == Some(self.loops);
        let Join { variables, arrived, .. } = join.clone();
        self.assign(out, &variables, args, if is_first { Mask::ALL } else { mask });
        match arrived {
            Some(arrived) if is_first => {
                let lanes = self.lanes_of(out, mask);
                arrived.set(out, lanes);
            }
            Some(arrived) => arrived.include(out, mask),
            None => {}
        }
    }

    fn assign(
        &mut self,
        out: &mut Builder<'_>,
        variables: &[(Value, Variable)],
        args: &[Value],
        mask: Mask,
    ) {
        for (&(_, variable), &arg) in variables.iter().zip(args) {
            if variable.ty.lanes == 1 {
                variable.set(out, self.first(arg));
            } else {
                let vector = self.vector(out, arg);
                variable.blend(out, vector, mask);
            }
        }
    }

    /// Emits a construct. If lanes may have jumped past its end, gives those that are left.
    fn construct(&mut self, out: &mut Builder<'_>, inst: &Inst, mask: Mask) -> Option<Value> {
        let (shapes, summaries) = (&self.plan.shapes, &self.analyses.summaries);
        let regions: Vec<_> = shapes.regions(inst).collect();
        if shapes.is_check(inst) {
            self.check(out, inst, mask);
        }
        let Some(&region) = regions.first() else {
            let nothing = self.join(out, &inst.results);
            self.resume(out, &nothing);
            return None;
        };
        if shapes.is_check(inst) && edit::is_empty(out.body, region) {
            return None;
        }
        let is_masked = shapes.is_masked(region);
        let mut exit = self.join(out, &inst.results);
        if is_masked && regions.iter().any(|&region| summaries[region].escapes) {
            exit.arrived = Some(Variable::zeroed(out, self.vector_type(Ty::BOOL)));
        }
        let outer = std::mem::replace(&mut self.is_in_masked_region, is_masked);
        if !is_masked {
            self.copy(out, inst, &regions, &exit, mask);
        } else {
            self.owners.extend(regions.iter().map(|&arm| (arm, region)));
            let target = Target { exit: exit.clone(), ..Target::default() };
            self.targets.extend(regions.iter().map(|&arm| (arm, target.clone())));
            match (&inst.kind, &regions[..]) {
                (Kind::Loop(_) | Kind::For(_), _) => self.masked_loop(out, inst, region, mask),
                (_, &[then, otherwise]) => {
                    self.masked_branch(out, inst.args[0], [then, otherwise], mask)
                }
                _ => self.run(out, &out.body[region].insts.clone(), mask),
            }
        }
        self.is_in_masked_region = outer;
        self.resume(out, &exit);
        exit.arrived.map(|arrived| arrived.get(out))
    }

    fn check(&mut self, out: &mut Builder<'_>, inst: &Inst, mask: Mask) {
        let is_uniform = self.plan.shapes.get(inst.args[0]) == Shape::Uniform;
        let holds =
            if is_uniform { self.first(inst.args[0]) } else { self.vector(out, inst.args[0]) };
        for (arm, truth) in inst.kind.regions().zip([true, false]) {
            if self.plan.shapes.is_abandoned(arm) {
                let taken = if truth { holds } else { not(out, holds) };
                let taken = if is_uniform { taken } else { mask.and(out, taken) };
                self.give_up_if(out, taken);
            }
        }
    }

    /// Emits a construct that all active lanes go through together.
    fn copy(
        &mut self,
        out: &mut Builder<'_>,
        inst: &Inst,
        regions: &[Region],
        exit: &Join,
        mask: Mask,
    ) {
        let is_for = matches!(inst.kind, Kind::For(_));
        let is_loop = is_for || matches!(inst.kind, Kind::Loop(_));
        let params = out.body[regions[0]].params.clone();
        let carried = &params[is_for.into()..];
        let mut repeat = self.join(out, if is_for { &[] } else { carried });
        if is_for {
            let shared = exit.variables.iter().map(|pair| pair.1);
            repeat.variables = carried.iter().copied().zip(shared).collect();
        }
        self.assign(out, &repeat.variables, firsts(inst, carried), Mask::ALL);
        let steps = is_for && self.plan.shapes.get(params[0]) != Shape::Uniform;
        let trips = steps.then(|| self.common_trips(out, inst, mask));
        self.branches += 1;
        self.loops += u32::from(is_loop);
        let mut copy = |region: Region| {
            let copy = out.body.new_region(is_for.then_some(Ty::I64));
            out.body[copy].cold = out.body[region].cold;
            let jumps = Some([Kind::Exit(copy), Kind::Repeat(copy)]);
            self.targets
                .insert(region, Target { exit: exit.clone(), repeat: repeat.clone(), jumps });
            let mut inside = out.at(copy);
            if is_for {
                let count = inside.body[copy].params[0];
                let index = match self.wide(inst.args[0]) {
                    Wide::Stepping { first, step } => {
                        Wide::Stepping { first: inside.binary(Binary::Add, first, count), step }
                    }
                    _ => Wide::Uniform(count),
                };
                self.values.insert(params[0], index);
            }
            self.resume(&mut inside, &repeat);
            if is_loop && mask.lanes.is_some() {
                self.spend_patience(&mut inside);
            }
            let insts = inside.body[region].insts.clone();
            self.run(&mut inside, &insts, mask);
            copy
        };
        let copies: Vec<_> = regions.iter().map(|&region| copy(region)).collect();
        self.loops -= u32::from(is_loop);
        self.branches -= 1;
        let (kind, deciders) = match (&inst.kind, &copies[..]) {
            (_, &[then, otherwise]) => (Kind::If(then, otherwise), 1),
            (Kind::For(_), _) => (Kind::For(copies[0]), 2),
            (Kind::Loop(_), _) => (Kind::Loop(copies[0]), 0),
            _ => (Kind::Block(copies[0]), 0),
        };
        let args: Vec<_> = match trips {
            Some(trips) => vec![out.int(0), trips],
            None => inst.args[..deciders].iter().map(|&arg| self.first(arg)).collect(),
        };
        out.push(kind, &args, []);
    }

    /// The distance between the bounds of a `For` that step alike. It is each lane's number of
    /// iterations unless it wraps.
    fn common_trips(&mut self, out: &mut Builder<'_>, inst: &Inst, mask: Mask) -> Value {
        let trips = out.binary(Binary::Sub, self.first(inst.args[1]), self.first(inst.args[0]));
        let [start, stop] = [0, 1].map(|at| self.vector(out, inst.args[at]));
        let (runs, zero) = (out.binary(Binary::Lt, start, stop), out.int(0));
        let seems_to_run = out.binary(Binary::Lt, zero, trips);
        let seems_to_run = self.splat(out, seems_to_run);
        let wraps = out.binary(Binary::Xor, runs, seems_to_run);
        let wraps = mask.and(out, wraps);
        self.give_up_if(out, wraps);
        trips
    }

    fn masked_branch(
        &mut self,
        out: &mut Builder<'_>,
        condition: Value,
        arms: [Region; 2],
        mask: Mask,
    ) {
        let holds = self.vector(out, condition);
        let mut sides = [(arms[1], not(out, holds)), (arms[0], holds)];
        // The first arm's results need no select, so it should be the usual one.
        sides.sort_by_key(|side| out.body[side.0].cold);
        for (arm, taken) in sides {
            let (lanes, arm) = (mask.and(out, taken), out.body[arm].clone());
            self.run_if_any(out, &arm.insts, Mask::of(lanes), arm.cold);
        }
    }

    fn masked_loop(&mut self, out: &mut Builder<'_>, inst: &Inst, region: Region, mask: Mask) {
        let (params, is_for) = (out.body[region].params.clone(), inst.kind == Kind::For(region));
        let (index, carried) = params.split_at(is_for.into());
        let (index, mut repeat) = (self.join(out, index), self.join(out, carried));
        self.assign(out, &index.variables, &inst.args, Mask::ALL);
        self.assign(out, &repeat.variables, firsts(inst, carried), Mask::ALL);
        let active = Variable::zeroed(out, self.vector_type(Ty::BOOL));
        let lanes = self.lanes_of(out, mask);
        active.set(out, lanes);
        self.branches += 1;
        self.loops += 1;
        (repeat.arrived, repeat.unused_at) = (Some(active), Some(self.loops));

        let copy = out.body.new_region([]);
        let mut inside = out.at(copy);
        let mut mask = Mask { lanes: Some(active.get(&mut inside)), may_be_empty: false };
        let none = self.constant(&mut inside, Scalar::Bool, 0);
        active.set(&mut inside, none);
        self.resume(&mut inside, &repeat);
        self.resume(&mut inside, &index);
        self.targets.get_mut(&region).expect("it has been entered").repeat = repeat;
        if let [(_, variable)] = index.variables[..] {
            mask = self.leave_at_stop(&mut inside, region, inst.args[1], mask);
            let (now, one) = (variable.get(&mut inside), inside.constant(variable.ty, 1));
            let next = inside.binary(Binary::Add, now, one);
            variable.set(&mut inside, next);
        }
        self.spend_patience(&mut inside);
        let insts = inside.body[region].insts.clone();
        self.run(&mut inside, &insts, mask);
        let lanes = active.get(&mut inside);
        leave_unless_any(&mut inside, lanes);
        inside.jump(Kind::Repeat(copy), &[]);
        self.loops -= 1;
        self.branches -= 1;
        out.push(Kind::Loop(copy), &[], []);
    }

    /// Takes the lanes whose index has reached `stop` out of a masked `For`, and gives the rest.
    fn leave_at_stop(
        &mut self,
        out: &mut Builder<'_>,
        region: Region,
        stop: Value,
        mask: Mask,
    ) -> Mask {
        let (params, copy) = (out.body[region].params.clone(), out.region);
        if [params[0], stop].iter().all(|&bound| self.plan.shapes.get(bound) == Shape::Uniform) {
            let is_done = out.binary(Binary::Le, self.first(stop), self.first(params[0]));
            let leave = |out: &mut Builder<'_>| {
                self.arrive(out, region, false, &params[1..], mask);
                out.jump(Kind::Exit(copy), &[]);
            };
            out.if_else(is_done, leave, |out| out.finish(&[]), []);
            return mask;
        }
        let (index, stop) = (self.vector(out, params[0]), self.vector(out, stop));
        let goes_on = out.binary(Binary::Lt, index, stop);
        let is_done = not(out, goes_on);
        let (done, lanes) = (mask.and(out, is_done), mask.and(out, goes_on));
        self.arrive(out, region, false, &params[1..], Mask::of(done));
        leave_unless_any(out, lanes);
        Mask { lanes: Some(lanes), may_be_empty: false }
    }

    pub fn counter(&self, out: &mut Builder<'_>, first: i64) -> Variable {
        let (counter, first) = (Variable::zeroed(out, Ty::I64), out.int(first));
        counter.set(out, first);
        counter
    }

    fn spend_patience(&mut self, out: &mut Builder<'_>) {
        let patience = self.patience.expect("the group has started");
        let before = patience.get(out);
        let left = out.with_int(Binary::Sub, before, 1);
        patience.set(out, left);
        let is_spent = out.with_int(Binary::Eq, left, 0);
        self.give_up_if(out, is_spent);
    }

    fn join(&self, out: &mut Builder<'_>, values: &[Value]) -> Join {
        let variable = |&value: &Value| {
            let ty = *out.body.ty(value);
            let varies = self.plan.shapes.get(value) == Shape::Varying;
            (value, Variable::zeroed(out, if varies { self.vector_type(ty) } else { ty }))
        };
        let variables = values.iter().map(variable).collect();
        Join { variables, arrived: None, unused_at: Some(self.loops) }
    }

    /// Defines the values that have arrived at a join.
    fn resume(&mut self, out: &mut Builder<'_>, join: &Join) {
        for &(value, variable) in &join.variables {
            let held = variable.get(out);
            let wide = match self.plan.shapes.get(value) {
                Shape::Uniform => Wide::Uniform(held),
                Shape::Stepping(Some(step)) => Wide::Stepping { first: held, step: out.int(step) },
                _ => Wide::Varying(held),
            };
            self.values.insert(value, wide);
        }
    }

    pub fn lanes_of(&self, out: &mut Builder<'_>, mask: Mask) -> Value {
        mask.lanes.unwrap_or_else(|| self.constant(out, Scalar::Bool, Word::from(true)))
    }
}

/// The first values of a loop's carried parameters.
fn firsts<'a>(inst: &'a Inst, carried: &[Value]) -> &'a [Value] {
    &inst.args[inst.args.len() - carried.len()..]
}

/// Leaves the loop whose region is the current one.
fn leave_unless_any(out: &mut Builder<'_>, lanes: Value) {
    let (goes_on, region) = (any(out, lanes), out.region);
    out.if_else(goes_on, |out| out.finish(&[]), |out| out.jump(Kind::Exit(region), &[]), []);
}
