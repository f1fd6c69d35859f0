//! Loops: what is known of their parameters, and unrolling of those with a few iterations.
//!
//! A parameter that never changes is its first value. One that changes by the same amount on every
//! iteration of a `For` is a linear function of the index. Any other [`Counter`] is bounded by its
//! first value on one side, and on the other by how long a program can run.

use keelback_ir::low::{Binary, Inst, Kind, Scalar, Ty, Word};
use keelback_ir::{Region, Value, Values};

use super::{Flow, Jump, Label, Level, Simplifier};
use crate::analysis::{Counter, Interval};
use crate::regroup::FEWEST_ACCUMULATORS;

/// The most instructions that unrolling may make of one nest.
const UNROLLED_SIZE: usize = 400;

impl Simplifier<'_> {
    pub fn repetition(&mut self, region: Region, args: &[Value], inst: &Inst) -> Flow {
        let summary = self.summaries[region];
        if let Kind::Loop(_) = inst.kind {
            if summary.repeats == 0 {
                self.bind(&self.old[region].params, args);
                return self.inline(region, inst);
            }
        } else if self.facts.is_ordered(args[1], args[0], 0) {
            return Ok(args[2..].into());
        } else if let Some(trips) = self.constant_trips(args[0], args[1]) {
            // A loop that is long enough to be regrouped must sum in that order.
            let size = trips.saturating_mul(self.copies * summary.size);
            let is_small = trips < FEWEST_ACCUMULATORS && size <= UNROLLED_SIZE;
            if trips == 1 || is_small {
                return self.unroll(region, trips, args, inst);
            }
        }
        self.version(region, args, inst)
    }

    fn constant_trips(&self, start: Value, stop: Value) -> Option<usize> {
        let trips = self.facts.range_of(&self.facts.slack(start, stop, 0)?).only()?;
        trips.try_into().ok().filter(|&trips| trips > 0)
    }

    fn unroll(&mut self, region: Region, trips: usize, args: &[Value], inst: &Inst) -> Flow {
        self.copies *= trips;
        let flow = self.block(inst, |this, exit| {
            let mut carried: Values = args[2..].into();
            for trip in 0..trips {
                let index = this.with_constant(Binary::AddExact, args[0], trip as Word);
                carried.insert(0, index);
                this.bind(&this.old[region].params, &carried);
                match this.block(inst, |this, repeat| {
                    this.labelled_contents(region, Label { exit, repeat })
                }) {
                    Ok(next) => carried = next,
                    Err(jump) => return jump,
                }
            }
            Jump::Exit(exit, carried)
        });
        self.copies /= trips;
        flow
    }

    /// A new loop, for the caller to place, whose operands are `args`.
    pub fn loop_like(&mut self, old: Region, args: &[Value], inst: &Inst) -> Kind {
        let writes = self.summaries[old].writes;
        self.memory.forget(writes);
        let is_for = matches!(inst.kind, Kind::For(_));
        let new =
            self.region(Level { loop_writes: Some(writes), ..Level::default() }, |this, new| {
                let old_params = &this.old[old].params;
                let params = this.fresh_values(old_params);
                this.new[new].params = params.clone();
                let firsts = &args[usize::from(is_for)..];
                let mut meanings = params.clone();
                let mut results = params.clone();
                for position in usize::from(is_for)..params.len() {
                    let Some(counter) = this.counters.get(old_params[position]) else { continue };
                    if counter.net == Some(0) {
                        (meanings[position], results[position]) =
                            (firsts[position], firsts[position]);
                    } else {
                        this.bound_counter(params[position], firsts[position], counter);
                    }
                }
                if is_for {
                    this.arrive(new, &results[1..]);
                    this.bound_index(params[0], args[0], args[1]);
                    for position in 1..params.len() {
                        if let Some(counter) = this.counters.get(old_params[position])
                            && let Some(value) =
                                this.induction(params[0], args[0], firsts[position], counter)
                        {
                            this.facts.narrow(value, this.facts.range(meanings[position]));
                            meanings[position] = value;
                        }
                    }
                }
                this.bind(old_params, &meanings);
                this.contents(old, new)
            });
        if is_for { Kind::For(new) } else { Kind::Loop(new) }
    }

    fn bound_index(&mut self, index: Value, start: Value, stop: Value) {
        self.facts.learn_order(start, stop, 1);
        let reach = self.facts.range(start).plus(Interval::new(0, Counter::FEASIBLE_STEPS));
        self.facts.narrow(index, Interval::of(Scalar::I64).meet(reach));
        self.facts.learn_order(start, index, 0);
        self.facts.learn_order(index, stop, 1);
    }

    fn bound_counter(&mut self, param: Value, first: Value, counter: Counter) {
        let Some(range) = counter.range(self.facts.range(first)) else { return };
        self.facts.narrow(param, range);
        if counter.steps.min == 0 {
            self.facts.learn_order(first, param, 0);
        } else if counter.steps.max == 0 {
            self.facts.learn_order(param, first, 0);
        }
    }

    /// A counter's value in terms of the index, if it has a constant step.
    fn induction(
        &mut self,
        index: Value,
        start: Value,
        first: Value,
        counter: Counter,
    ) -> Option<Value> {
        let step = counter.net.filter(|&step| step != 0 && self.ty(first) == Ty::I64)?;
        let trips = self.binary(Binary::SubExact, index, start);
        self.facts.narrow(trips, Interval::new(0, Counter::FEASIBLE_STEPS));
        let distance = self.with_constant(Binary::Mul, trips, step as Word);
        let is_exact = counter.exact && self.facts.range(distance) != Interval::of(Scalar::I64);
        Some(self.binary(if is_exact { Binary::AddExact } else { Binary::Add }, first, distance))
    }
}
