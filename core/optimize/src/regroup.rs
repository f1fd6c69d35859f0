//! Spreads a sum or product that may be taken in any order over interleaved accumulators.
//!
//! With `K` accumulators, iteration `i` of each whole run of `K` goes to accumulator `i % K`. They
//! are combined by halving, that result joins the first value, and the iterations left over follow
//! in order. `K` depends on the type alone, and every version of a loop is treated alike, so the
//! result depends only on the type and the length.
//!
//! Iterations keep their order, so all else in the loop is unaffected. The accumulators are a slot,
//! indexed by an inner loop of `K` iterations that are independent and so can be vectorized.

use keelback_ir::low::{Access, Arithmetic, Binary, Body, Builder, Kind, Op, Scalar, Ty};
use keelback_ir::{Region, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::{self, CountedLoop, Emit};

/// The room that the accumulators of one sum fill.
const BYTES: u32 = 128;
pub const FEWEST_ACCUMULATORS: usize = BYTES as usize / size_of::<f64>();
/// More sums than this in one loop already keep the processor busy.
const MOST_REDUCTIONS: usize = 8;

pub fn run(body: &mut Body) -> bool {
    edit::replace_innermost_loops(body, |out, counted, _| {
        let carried = &out.body[counted.region].params[1..];
        let floats = (0..carried.len()).filter(|&at| out.body.ty(carried[at]).scalar.is_float());
        let reductions: Vec<_> = floats
            .take(MOST_REDUCTIONS)
            .filter_map(|position| Reduction::find(out.body, counted.region, position))
            .collect();
        let Some(count) = reductions.iter().map(|reduction| BYTES / reduction.ty.bytes()).min()
        else {
            return false;
        };
        regroup(out, counted, &reductions, count);
        true
    })
}

struct Reduction {
    /// Among the carried values.
    position: usize,
    ty: Ty,
    /// `Add` or `Mul`.
    op: Binary,
}

impl Reduction {
    /// A carried value is a reduction if it only passes through one kind of regroupable operation,
    /// and through choices between such partial results, on its way to the next iteration.
    fn find(body: &Body, region: Region, position: usize) -> Option<Self> {
        let param = body[region].params[position + 1];
        let mut web = Web {
            body,
            region,
            position,
            op: None,
            partial: FxHashSet::default(),
            exits: FxHashMap::default(),
        };
        web.partial.insert(param);
        web.follow(region)?;
        Some(Self { position, ty: *body.ty(param), op: web.op? })
            .filter(|found| found.ty.lanes == 1)
    }
}

struct Web<'a> {
    body: &'a Body,
    region: Region,
    position: usize,
    op: Option<Binary>,
    partial: FxHashSet<Value>,
    /// Which results are partial, for each inner region that has been left.
    exits: FxHashMap<Region, Vec<bool>>,
}

impl Web<'_> {
    fn follow(&mut self, region: Region) -> Option<()> {
        for inst in &self.body[region].insts {
            let partial: Vec<_> = inst.args.iter().map(|arg| self.partial.contains(arg)).collect();
            let count = partial.iter().filter(|&&is_partial| is_partial).count();
            let is_allowed = match inst.kind {
                Kind::Repeat(target) if target == self.region => {
                    count == 1 && partial[self.position]
                }
                Kind::Exit(target) => {
                    let agrees =
                        *self.exits.entry(target).or_insert_with(|| partial.clone()) == partial;
                    agrees && target != self.region
                }
                _ if count == 0 => true,
                Kind::Op(Op::Arithmetic(op)) => {
                    self.partial.insert(inst.results[0]);
                    let plain = match op {
                        Arithmetic::Binary(Binary::AddAnyOrder) => Binary::Add,
                        Arithmetic::Binary(Binary::MulAnyOrder) => Binary::Mul,
                        Arithmetic::Select if count == 2 => continue,
                        _ => return None,
                    };
                    count == 1 && *self.op.get_or_insert(plain) == plain
                }
                _ => false,
            };
            is_allowed.then_some(())?;
            inst.kind.regions().try_for_each(|inner| self.follow(inner))?;
            let mut arrivals = inst.kind.regions().filter_map(|inner| self.exits.remove(&inner));
            if let Some(partial) = arrivals.next() {
                arrivals.all(|other| other == partial).then_some(())?;
                self.partial.extend(
                    inst.results.iter().zip(partial).filter(|pair| pair.1).map(|pair| pair.0),
                );
            }
        }
        let leaks = || self.exits.values().flatten().any(|&is_partial| is_partial);
        (region != self.region || !leaks()).then_some(())
    }
}

fn regroup(out: &mut Builder<'_>, counted: &CountedLoop, reductions: &[Reduction], count: u32) {
    let end = out.binary(Binary::Max, counted.start, counted.stop);
    let trips = out.binary(Binary::Sub, end, counted.start);
    let trips = out.convert(trips, Ty::of(Scalar::U64));
    let shift = out.constant(Ty::of(Scalar::U64), count.ilog2().into());
    let runs = out.binary(Binary::Shr, trips, shift);
    let runs = out.convert(runs, Ty::I64);
    let is_short = out.with_int(Binary::Eq, runs, 0);
    let firsts = out.if_else(
        is_short,
        |out| out.finish(&counted.firsts),
        |out| whole_runs(out, counted, reductions, count, runs),
        out.types(&counted.firsts),
    );
    let done = out.with_int(Binary::Mul, runs, count.into());
    let start = out.binary(Binary::Add, counted.start, done);
    let results = CountedLoop { start, firsts, ..counted.clone() }.emit(out);
    out.finish(&results);
}

/// The reductions' own carried values pass through both new loops unchanged.
fn whole_runs(
    out: &mut Builder<'_>,
    counted: &CountedLoop,
    reductions: &[Reduction],
    count: u32,
    runs: Value,
) {
    let slots: Values =
        reductions.iter().map(|reduction| accumulators(out, reduction, count)).collect();
    let mut results = edit::count_up(out, runs, &counted.firsts, |out, run, carried| {
        let done = out.with_int(Binary::Mul, run, count.into());
        let first = out.binary(Binary::Add, counted.start, done);
        let lanes = out.int(count.into());
        edit::count_up(out, lanes, carried, |out, lane, carried| {
            let mut inputs: Values = carried.into();
            let mut cells = Values::new();
            for (reduction, &slot) in reductions.iter().zip(&slots) {
                let offset = out.with_int(Binary::Mul, lane, reduction.ty.bytes().into());
                let cell = out.value(Op::Offset, &[slot, offset], Ty::PTR);
                inputs[reduction.position] =
                    out.value(Op::Load(Access::Elements), &[cell], reduction.ty);
                cells.push(cell);
            }
            inputs.insert(0, out.binary(Binary::Add, first, lane));
            let mut outputs = edit::one_iteration(out, counted.region, &inputs);
            for (&Reduction { position, .. }, cell) in reductions.iter().zip(cells) {
                out.effect(Op::Store(Access::Elements), &[cell, outputs[position]]);
                outputs[position] = carried[position];
            }
            outputs
        })
    });
    for (reduction, slot) in reductions.iter().zip(slots) {
        let total = combine(out, reduction, slot, count);
        results[reduction.position] = out.binary(reduction.op, results[reduction.position], total);
    }
    out.finish(&results);
}

fn accumulators(out: &mut Builder<'_>, reduction: &Reduction, count: u32) -> Value {
    let Reduction { ty, op, .. } = *reduction;
    let identity: f64 = if op == Binary::Add { -0.0 } else { 1.0 };
    let identity = out.constant(Ty::F64, identity.to_bits());
    let identity = out.convert(identity, ty);
    let all = out.value(Op::Splat, &[identity], Ty { lanes: count as u8, ..ty });
    let slot = out.value(Op::Slot { bytes: BYTES }, &[], Ty::PTR);
    out.effect(Op::Store(Access::Elements), &[slot, all]);
    slot
}

/// Combines the four quarters as vectors, and then their lanes.
fn combine(out: &mut Builder<'_>, reduction: &Reduction, slot: Value, count: u32) -> Value {
    let quarter = Ty { lanes: count as u8 / 4, ..reduction.ty };
    let load = |index| {
        let pointer = out.offset(slot, index * quarter.bytes());
        out.value(Op::Load(Access::Elements), &[pointer], quarter)
    };
    let quarters = (0..4).map(load).collect();
    let vector = halve(out, reduction.op, quarters);
    let lanes =
        (0..quarter.lanes).map(|lane| out.value(Op::Lane(lane), &[vector], reduction.ty)).collect();
    halve(out, reduction.op, lanes)
}

fn halve(out: &mut Builder<'_>, op: Binary, mut values: Values) -> Value {
    while values.len() > 1 {
        let (low, high) = values.split_at(values.len() / 2);
        values = low.iter().zip(high).map(|(&a, &b)| out.binary(op, a, b)).collect();
    }
    values[0]
}
