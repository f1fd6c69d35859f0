//! Finds the loop-carried values that only ever change by constant steps, or not at all.
//!
//! One forward walk gives each value a *drift*: an earlier value, and the steps that lead from it.
//! A loop's parameter is a counter if every value repeated to it has drifted from it. When the loop
//! ends, the parameter itself is given a drift from its first value, so inner loops are seen
//! through.

use cranelift_entity::SecondaryMap;
use keelback_ir::low::{Arithmetic, Binary, Body, Inst, Kind, Op, Scalar, Ty};
use keelback_ir::{Region, Value};

use super::Interval;

#[derive(Clone, Copy)]
pub struct Counter {
    /// The sum of the steps, if it is the same on every path.
    pub net: Option<i64>,
    /// Holds each single step, and zero.
    pub steps: Interval,
    /// Whether no step can wrap.
    pub exact: bool,
}

impl Counter {
    /// More steps than any run lives to take: at one a cycle, they would take most of a year.
    pub const FEASIBLE_STEPS: i128 = 1 << 56;
    const STILL: Self = Self { net: Some(0), steps: Interval { min: 0, max: 0 }, exact: true };

    /// The values that the counter can have, if it starts in `first` and never wraps.
    pub fn range(&self, first: Interval) -> Option<Interval> {
        let all = Interval::of(Scalar::I64);
        let reach = first.plus(self.steps.times(Interval::new(0, Self::FEASIBLE_STEPS)));
        (self.exact || reach.is_within(all)).then(|| all.meet(reach))
    }

    fn then(self, next: Self) -> Self {
        Self { net: self.net.zip(next.net).and_then(|(a, b)| a.checked_add(b)), ..self.or(next) }
    }

    fn or(self, other: Self) -> Self {
        Self {
            net: self.net.filter(|_| self.net == other.net),
            steps: self.steps.union(other.steps),
            exact: self.exact && other.exact,
        }
    }
}

pub struct Counters(SecondaryMap<Value, Option<Counter>>);

impl Counters {
    pub fn of(body: &Body) -> Self {
        let (drifts, steps, exits, repeats, counters) = Default::default();
        let mut finder = Finder { body, drifts, steps, exits, repeats, counters };
        finder.region(body.entry);
        Self(finder.counters)
    }

    /// What one iteration does to a loop's parameter.
    pub fn get(&self, param: Value) -> Option<Counter> {
        self.0[param]
    }
}

type Drift = (Value, Counter);

struct Finder<'a> {
    body: &'a Body,
    drifts: SecondaryMap<Value, Option<Drift>>,
    /// The range of each value that is a constant, a bool as a number, or a choice of those.
    steps: SecondaryMap<Value, Option<(i64, i64)>>,
    exits: SecondaryMap<Region, Vec<&'a Inst>>,
    repeats: SecondaryMap<Region, Vec<&'a Inst>>,
    counters: SecondaryMap<Value, Option<Counter>>,
}

impl<'a> Finder<'a> {
    fn region(&mut self, region: Region) {
        let body = self.body;
        for inst in &body[region].insts {
            match inst.kind {
                Kind::Op(op) => self.op(op, inst),
                Kind::Exit(target) => self.exits[target].push(inst),
                Kind::Repeat(target) => self.repeats[target].push(inst),
                Kind::Call(_) | Kind::Fail | Kind::Unreachable => {}
                _ => self.construct(inst),
            }
        }
    }

    fn op(&mut self, op: Op, inst: &Inst) {
        use Binary::*;
        let Some(&result) = inst.results.first() else { return };
        if *self.body.ty(result) != Ty::I64 {
            return;
        }
        match (op, &inst.args[..]) {
            (Op::Const(word), _) => self.steps[result] = Some((word as i64, word as i64)),
            (Op::Arithmetic(Arithmetic::Convert), &[from]) if *self.body.ty(from) == Ty::BOOL => {
                self.steps[result] = Some((0, 1));
            }
            (Op::Arithmetic(Arithmetic::Select), &[_, a, b]) => self.join(result, &[a, b]),
            (Op::Arithmetic(Arithmetic::Assume { .. }), &[a]) => self.join(result, &[a]),
            (
                Op::Arithmetic(Arithmetic::Binary(op @ (Add | AddExact | Sub | SubExact))),
                &[a, b],
            ) => {
                let adds = matches!(op, Add | AddExact);
                let (from, by) = if adds && self.steps[b].is_none() { (b, a) } else { (a, b) };
                let Some((min, max)) = self.steps[by] else { return };
                let by =
                    if adds { Interval::new(min, max) } else { Interval::new(min, max).negated() };
                let step = Counter {
                    net: by.only().and_then(|net| net.try_into().ok()),
                    steps: by.union(Counter::STILL.steps),
                    exact: matches!(op, AddExact | SubExact),
                };
                let (origin, before) = self.drift(from);
                self.drifts[result] = Some((origin, before.then(step)));
            }
            _ => {}
        }
    }

    fn construct(&mut self, inst: &Inst) {
        let mut exits = Vec::new();
        let mut carried: &[Value] = &[];
        for inner in inst.kind.regions() {
            self.region(inner);
            exits.append(&mut self.exits[inner]);
            let is_for = matches!(inst.kind, Kind::For(_));
            let params = &self.body[inner].params[is_for.into()..];
            self.close_loop(inner, params, &inst.args[inst.args.len() - params.len()..]);
            carried = if is_for { params } else { &[] };
        }
        for (position, &result) in inst.results.iter().enumerate() {
            let sources = exits.iter().map(|exit| exit.args[position]);
            let sources: keelback_ir::Values =
                sources.chain(carried.get(position).copied()).collect();
            self.join(result, &sources);
        }
    }

    fn close_loop(&mut self, region: Region, params: &[Value], firsts: &[Value]) {
        let repeats = std::mem::take(&mut self.repeats[region]);
        for (position, (&param, &first)) in params.iter().zip(firsts).enumerate() {
            let nexts = repeats.iter().map(|repeat| repeat.args[position]);
            let Some((_, counter)) = self.common_drift(nexts).filter(|drift| drift.0 == param)
            else {
                continue;
            };
            self.counters[param] = Some(counter);
            let (origin, before) = self.drift(first);
            self.drifts[param] = Some((origin, before.then(counter.or(Counter::STILL))));
        }
    }

    fn join(&mut self, result: Value, sources: &[Value]) {
        self.drifts[result] = self.common_drift(sources.iter().copied());
        let steps = sources.iter().map(|&source| self.steps[source]);
        self.steps[result] =
            steps.reduce(|a, b| a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))).flatten();
    }

    fn common_drift(&self, values: impl Iterator<Item = Value>) -> Option<Drift> {
        let mut drifts = values.map(|value| self.drift(value));
        let first = drifts.next()?;
        drifts.try_fold(first, |all, one| (all.0 == one.0).then(|| (all.0, all.1.or(one.1))))
    }

    fn drift(&self, value: Value) -> Drift {
        let mut drift = (value, Counter::STILL);
        while let Some((origin, before)) = self.drifts[drift.0] {
            drift = (origin, before.then(drift.1));
        }
        drift
    }
}
