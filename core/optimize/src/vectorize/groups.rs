//! Emits a vectorized loop: groups for as long as they succeed, and then the original loop, for a
//! while if one gave up, and otherwise to the end.

use keelback_ir::low::{Binary, Builder, Inst, Kind, Op, Scalar, Ty};
use keelback_ir::{Copier, Region, Value, Values};
use rustc_hash::FxHashMap;

use super::Analyses;
use super::control::{Mask, Target, Variable};
use super::cost::Estimate;
use super::memory::Cell;
use super::plan::Plan;
use super::values::Wide;
use crate::edit::{self, CountedLoop, Emit};

/// If groups give up one after another, only one in this many is tried.
const BACK_OFF: i64 = 8;

/// The state of the group that is being emitted.
pub struct Group<'a> {
    pub plan: &'a Plan,
    pub analyses: &'a Analyses,
    pub lanes: u8,
    /// What each value of the original loop has become.
    pub values: FxHashMap<Value, Wide>,
    /// Where code goes that all groups share.
    pub preheader: Region,
    /// The vector of each invariant value.
    pub splats: FxHashMap<Value, Value>,
    /// What jumps to each original region do.
    pub targets: FxHashMap<Region, Target>,
    /// The arm that keeps the join of each masked arm.
    pub owners: FxHashMap<Region, Region>,
    pub is_in_masked_region: bool,
    pub cells: Vec<Cell<'a>>,
    /// Counts down to giving up.
    pub patience: Option<Variable>,
    /// The block to leave in order to give up, and its results.
    pub way_out: (Region, Values),
    pub may_give_up: bool,
    /// How many branches or loops, and how many loops, are around the code being emitted.
    pub branches: u32,
    pub loops: u32,
}

/// Finishes the current region with the loop's results.
pub fn emit(out: &mut Builder<'_>, plan: &Plan, estimate: &Estimate, analyses: &Analyses) {
    let counted = &plan.counted;
    let segment = |out: &mut Builder<'_>, rest: CountedLoop| {
        let end = out.binary(Binary::Max, rest.start, rest.stop);
        let trips = out.binary(Binary::Sub, end, rest.start);
        // Read as signed, this also leaves a range of 2⁶³ or more to the original loop.
        let is_short = out.with_int(Binary::Lt, trips, estimate.least_trips.into());
        let whole = [&[rest.start, rest.stop], &rest.firsts[..]].concat();
        let (types, mut finishes) = (out.types(&whole), false);
        let vectorized = |out: &mut Builder<'_>| {
            let (done, firsts, may_give_up) = groups(out, &rest, trips, plan, estimate, analyses);
            let start = out.binary(Binary::Add, rest.start, done);
            let stop = match plan.retries {
                true => next_try(out, &rest, [done, start], estimate.lanes.into()),
                false => rest.stop,
            };
            finishes = estimate.divides && !may_give_up;
            out.finish(&[&[start, stop], &firsts[..]].concat());
        };
        let left = out.if_else(is_short, |out| out.finish(&whole), vectorized, types);
        let left = CountedLoop { start: left[0], stop: left[1], firsts: left[2..].into(), ..rest };
        (left.stop, if finishes { left.firsts } else { left.emit(out) })
    };
    let results = match plan.retries {
        true => counted.emit_in_segments(out, segment),
        false => segment(out, counted.clone()).1,
    };
    out.finish(&results);
}

/// Where the original loop pauses, if it takes over at `start`, after `done` iterations.
fn next_try(
    out: &mut Builder<'_>,
    rest: &CountedLoop,
    [done, start]: [Value; 2],
    lanes: i64,
) -> Value {
    let (longest, left) = (out.int(BACK_OFF * lanes), out.binary(Binary::Sub, rest.stop, start));
    let run = out.binary(Binary::Sub, longest, done);
    let run = out.with_int(Binary::Max, run, lanes);
    let run = out.binary(Binary::Min, run, left);
    out.binary(Binary::Add, start, run)
}

/// Gives how many iterations are done, the carried values then, and whether a group may give up.
fn groups(
    out: &mut Builder<'_>,
    rest: &CountedLoop,
    trips: Value,
    plan: &Plan,
    estimate: &Estimate,
    analyses: &Analyses,
) -> (Value, Values, bool) {
    let (lanes, zero) = (i64::from(estimate.lanes), out.int(0));
    let untouched: Values = [zero].iter().chain(&rest.firsts).copied().collect();
    let (types, preheader) = (out.types(&untouched), out.body.new_region([]));
    let (values, splats, targets, owners, cells) = Default::default();
    let mut group = Group {
        plan,
        analyses,
        lanes: estimate.lanes,
        values,
        preheader,
        splats,
        targets,
        owners,
        is_in_masked_region: plan.shapes.is_masked(rest.region),
        cells,
        patience: None,
        way_out: (preheader, untouched),
        may_give_up: false,
        branches: 0,
        loops: 0,
    };
    let mut before = out.at(preheader);
    group.start(&mut before, rest, zero);
    group.test_for_overlap(&mut before, true);

    // A last group is worth running for a quarter of its lanes.
    let slack = if estimate.overlaps { lanes - lanes / 4 } else { 0 };
    let reach = before.with_int(Binary::Min, trips, i64::MAX - slack);
    let reach = before.with_int(Binary::Add, reach, slack);
    let count = before.with_int(Binary::Shr, reach, lanes.ilog2().into());
    let last = before.with_int(Binary::Sub, trips, lanes);
    let carried = edit::count_up(&mut before, count, &rest.firsts, |out, number, carried| {
        let done = out.with_int(Binary::Mul, number, lanes);
        group.way_out.1 = [done].iter().chain(carried).copied().collect();
        let first = if estimate.overlaps { out.binary(Binary::Min, done, last) } else { done };
        let skipped = estimate.overlaps.then(|| out.binary(Binary::Sub, done, first));
        group.start(out, rest, first);
        group.speculate(out);
        group.commit(out, skipped);
        if plan.has_serial_part() { group.serial(out, skipped, carried) } else { carried.into() }
    });
    let done = before.with_int(Binary::Mul, count, lanes);
    let done = before.binary(Binary::Min, done, trips);
    before.finish(&[&[done], &carried[..]].concat());

    let results = out.push(Kind::Block(preheader), &[], types);
    let mut carried: Values = results[1..].into();
    for (position, step) in plan.steps.iter().enumerate() {
        if let Some(step) = *step {
            carried[position] = advance(out, rest.firsts[position], results[0], step);
        }
    }
    (results[0], carried, group.may_give_up)
}

fn advance(out: &mut Builder<'_>, first: Value, iterations: Value, step: i64) -> Value {
    let distance = out.with_int(Binary::Mul, iterations, step);
    out.binary(Binary::Add, first, distance)
}

impl Group<'_> {
    /// Computes the counters and the prelude, for a group that follows this many iterations.
    fn start(&mut self, out: &mut Builder<'_>, rest: &CountedLoop, iterations: Value) {
        let params = out.body[rest.region].params.clone();
        let firsts = [&rest.start].into_iter().chain(&rest.firsts);
        for (param, &first) in params.into_iter().zip(firsts) {
            if let Some(step) = self.plan.shapes.get(param).step() {
                let first = advance(out, first, iterations, step);
                self.values.insert(param, Wide::Stepping { first, step: out.int(step) });
            }
        }
        for inst in &self.plan.prelude {
            self.arithmetic(out, inst, Mask::ALL);
        }
    }

    fn speculate(&mut self, out: &mut Builder<'_>) {
        self.test_for_overlap(out, false);
        self.open_cells(out);
        self.patience = Some(self.counter(out, self.analyses.tuning.patience));
        let region = self.plan.counted.region;
        if !self.plan.has_serial_part() {
            return self.iteration(out, region);
        }
        let insts = self.part(out, false);
        self.run(out, &insts, Mask::ALL);
    }

    /// Runs the serial instructions for each lane in turn, and gives the carried values.
    fn serial(
        &mut self,
        out: &mut Builder<'_>,
        skipped: Option<Value>,
        carried: &[Value],
    ) -> Values {
        let (original, insts) = (self.plan.counted.region, self.part(out, true));
        let mut inputs = Vec::new();
        for inst in &insts {
            inputs.extend(&inst.args);
            for region in inst.kind.regions() {
                out.body.walk(region, &mut |inner| inputs.extend(&inner.args));
            }
        }
        inputs.retain(|input| self.values.contains_key(input));
        inputs.sort_unstable();
        inputs.dedup();
        let spill = |&input: &Value| match self.values[&input] {
            Wide::Varying(vector) => Wide::Varying(self.spill(out, vector)),
            other => other,
        };
        let sources: Vec<_> = inputs.iter().map(spill).collect();

        let region = out.body.new_region([Ty::I64].into_iter().chain(out.types(carried)));
        let (params, mut copier) = (out.body[region].params.clone(), Copier::new(None));
        let pairs = out.body[original].params.iter().copied().zip(params.iter().copied());
        copier.values.extend(pairs);
        let mut inside = out.at(region);
        for (input, source) in inputs.into_iter().zip(sources) {
            let ty = *inside.body.ty(input);
            let value = match source {
                Wide::Uniform(value) => value,
                Wide::Stepping { first, step } => {
                    let distance = inside.binary(Binary::Mul, params[0], step);
                    super::values::add(&mut inside, first, distance)
                }
                Wide::Varying(slot) => super::memory::read_lane(&mut inside, slot, params[0], ty),
            };
            copier.values.insert(input, value);
        }
        copier.regions.insert(original, region);
        for inst in &insts {
            let copy = copier.inst(out.body, inst);
            out.body[region].insts.push(copy);
        }
        let (start, stop) = (skipped.unwrap_or_else(|| out.int(0)), out.int(self.lanes.into()));
        CountedLoop { region, index: params[0], start, stop, firsts: carried.into() }.emit(out)
    }

    /// The loop's serial instructions, or its others.
    fn part(&self, out: &Builder<'_>, serial: bool) -> Vec<Inst> {
        let insts = out.body[self.plan.counted.region].insts.iter().zip(&self.plan.is_serial);
        insts.filter(|pair| *pair.1 == serial).map(|pair| pair.0.clone()).collect()
    }

    /// Ends the current region by giving up.
    pub fn give_up(&mut self, out: &mut Builder<'_>) {
        self.may_give_up = true;
        out.jump(Kind::Exit(self.way_out.0), &self.way_out.1);
    }

    /// `condition` is a bool, or a mask of which any lane counts.
    pub fn give_up_if(&mut self, out: &mut Builder<'_>, mut condition: Value) {
        if out.body.ty(condition).lanes > 1 {
            condition = out.value(Op::AnyLane, &[condition], Ty::of(Scalar::Bool));
        }
        out.if_rare(condition, |out| self.give_up(out));
    }
}
