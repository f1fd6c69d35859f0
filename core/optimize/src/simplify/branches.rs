//! Blocks, `If`s and `Try`s.
//!
//! Structure is kept only where control joins. A block that is left only at its end dissolves, and
//! so does the arm of an `If` whose other arm never finishes. What was learned in them then stays
//! known. An `If` whose arms are a little pure arithmetic becomes `Select`s.

use keelback_ir::low::{Inst, Kind};
use keelback_ir::{Region, Value, Values};
use smallvec::SmallVec;

use super::{Flow, Jump, Level, Simplifier};
use crate::analysis::{Expression, Kinds};

/// The most instructions and selects that are worth running to avoid a branch.
const SPECULATED: usize = 8;

impl Simplifier<'_> {
    /// Emits what `build` makes in the current region, given a label that leaves it. The code is
    /// wrapped in a block, with results like those of `inst`, only if anything jumps there early.
    pub fn block(&mut self, inst: &Inst, build: impl FnOnce(&mut Self, Region) -> Jump) -> Flow {
        let (label, start, scope) = (self.new.new_region([]), self.top().insts.len(), self.scope());
        match build(self, label) {
            jump if self.arrivals[label].is_some() => self.terminate(jump),
            Jump::Exit(target, results) if target == label => return Ok(results),
            jump => return Err(jump),
        }
        let insts = self.top().insts.split_off(start);
        self.close(label, insts, scope);
        self.construct(Kind::Block(label), Values::new(), inst)
    }

    /// Emits one of the regions of `inst`, which is known to run, in its place.
    pub fn inline(&mut self, region: Region, inst: &Inst) -> Flow {
        self.block(inst, |this, label| this.contents(region, label))
    }

    pub fn branch(&mut self, condition: Value, arms: [Region; 2], inst: &Inst) -> Flow {
        if let Some(opposite) = self.facts.definitions.negation(condition) {
            return self.branch(opposite, [arms[1], arms[0]], inst);
        }
        let arm = |truth: bool| arms[usize::from(!truth)];
        if let Some(truth) = self.facts.truth(condition) {
            return self.inline(arm(truth), inst);
        }
        let [cold_if_true, cold_if_false] = arms.map(|arm| self.old[arm].cold);
        let usual = cold_if_false;
        if cold_if_true != cold_if_false && self.speculate(condition, usual, arm(!usual)) {
            self.facts.learn(condition, usual);
            return self.inline(arm(usual), inst);
        }

        // The test before a versioned loop computes what its checks may not have allowed, so it
        // is no source of facts.
        let is_guard = arms.iter().any(|&arm| self.old[arm].cold && self.summaries[arm].loops > 0);
        let learn = |this: &mut Self, truth| {
            if !is_guard {
                this.assume(condition, truth);
            }
        };
        let build = |this: &mut Self, truth| {
            let (old, cold) = (arm(truth), this.old[arm(truth)].cold);
            let build = |this: &mut Self| {
                this.region(Level { cold, ..Level::default() }, |this, new| {
                    learn(this, truth);
                    this.contents(old, new)
                })
            };
            if this.summaries[old].doomed { this.aside(build) } else { build(this) }
        };
        let priority = |arm: Region| {
            let summary = &self.summaries[arm];
            (summary.exits > 0, !self.old[arm].cold, summary.size)
        };
        let truth = priority(arms[0]) <= priority(arms[1]);
        let in_order = |first, second| if truth { [first, second] } else { [second, first] };

        let first = build(self, truth);
        let keeps_coldness = self.old[arm(truth)].cold || !self.old[arm(!truth)].cold;
        if self.arrivals[first].is_none() && keeps_coldness {
            let skip = self.region(Level::default(), |_, skip| Jump::Exit(skip, Values::new()));
            let [then, otherwise] = in_order(first, skip);
            self.push(Kind::If(then, otherwise), Values::from_elem(condition, 1), &[]);
            learn(self, !truth);
            return self.inline(arm(!truth), inst);
        }
        let [then, otherwise] = in_order(first, build(self, !truth));
        self.convert_to_selects(condition, [then, otherwise]).map(Ok).unwrap_or_else(|| {
            self.construct(Kind::If(then, otherwise), Values::from_elem(condition, 1), inst)
        })
    }

    fn assume(&mut self, condition: Value, truth: bool) {
        self.facts.learn(condition, truth);
        self.versions.conditions.push((condition, truth));
    }

    fn convert_to_selects(&mut self, condition: Value, arms: [Region; 2]) -> Option<Values> {
        let mut speculated = SmallVec::<[(Value, Expression); SPECULATED]>::new();
        for arm in arms {
            let (exit, insts) = self.new[arm].insts.split_last()?;
            if self.new[arm].cold || exit.kind != Kind::Exit(arm) || insts.len() > SPECULATED {
                return None;
            }
            for inst in insts {
                let expression = Expression::of(inst, &self.new).filter(Expression::is_cheap)?;
                speculated.push((inst.results[0], expression));
            }
        }
        let [first, second] =
            arms.map(|arm| self.new[arm].insts.last().map(|exit| exit.args.clone()));
        let pairs: SmallVec<[_; 4]> = first?.into_iter().zip(second?).collect();
        if speculated.len() + pairs.iter().filter(|(a, b)| a != b).count() > SPECULATED {
            return None;
        }

        let mut moved = SmallVec::<[(Value, Value); SPECULATED]>::new();
        let find = |moved: &[(Value, Value)], value| {
            moved.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1)
        };
        for (result, expression) in speculated {
            let args: Values = expression.args().iter().map(|&arg| find(&moved, arg)).collect();
            let copy = self.pure(super::emit::expression(expression.op, &args, expression.ty));
            moved.push((result, copy));
        }
        let ranges = super::merge(self.arrivals[arms[0]].take(), self.arrivals[arms[1]].take())?;
        let select = |((a, b), (_, range))| {
            let value = self.select(condition, find(&moved, a), find(&moved, b));
            self.facts.narrow(value, range);
            value
        };
        Some(pairs.into_iter().zip(ranges).map(select).collect())
    }

    /// A `Try` stays even if nothing in it fails, since a poll may yet be added there.
    pub fn attempt(&mut self, body: Region, handler: Region, inst: &Inst) -> Flow {
        if let [Inst { kind: Kind::Fail, .. }] = self.old[handler].insts[..] {
            return self.inline(body, inst);
        }
        let body = self.region(Level::default(), |this, new| this.contents(body, new));
        self.memory.forget(Kinds::ALL);
        let level = Level { cold: true, ..Level::default() };
        let handler = self.region(level, |this, new| this.contents(handler, new));
        self.construct(Kind::Try(body, handler), Values::new(), inst)
    }
}
