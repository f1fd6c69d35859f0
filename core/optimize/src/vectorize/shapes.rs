//! Divergence analysis: how each value of a loop differs between lanes, and where lanes part ways.
//!
//! A jump ties together the constructs that it passes through, since lanes that take it leave them
//! all. If any of those has a condition or bound that differs between lanes, all are *masked*. The
//! rest keep their branches. Shapes are raised until nothing changes.

use keelback_ir::low::{Arithmetic, Binary, Body, Inst, Kind, Op, Ty, Unary};
use keelback_ir::{Region, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Analyses;
use crate::analysis::Expression;
use crate::edit::CountedLoop;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// The same in all lanes that compute it.
    Uniform,
    /// An `i64` or a pointer that grows by one step from each lane to the next, modulo 2⁶⁴. The step
    /// is given if it is a constant.
    Stepping(Option<i64>),
    Varying,
}

impl Shape {
    pub fn step(self) -> Option<i64> {
        match self {
            Self::Uniform => Some(0),
            Self::Stepping(step) => step,
            Self::Varying => None,
        }
    }

    fn join(self, other: Self) -> Self {
        if self == other && self != Self::Stepping(None) { self } else { Self::Varying }
    }
}

#[derive(Default)]
pub struct Shapes {
    /// Of the values that the loop defines.
    values: FxHashMap<Value, Shape>,
    masked: FxHashSet<Region>,
    /// The arms on which a group gives up.
    abandoned: FxHashSet<Region>,
    /// Whether lanes part ways for other reasons than their indices, and so may do it in any group.
    pub is_erratic: bool,
}

impl Shapes {
    /// `steps` has the step of each carried value that is a counter.
    pub fn of(
        body: &Body,
        counted: &CountedLoop,
        steps: &[Option<i64>],
        analyses: &Analyses,
    ) -> Self {
        let (shapes, open) = (Self::default(), Vec::new());
        let mut finder = Finder { body, analyses, shapes, open, changed: true };
        let params = body[counted.region].params.iter();
        for (&param, step) in params.zip([Some(1)].iter().chain(steps)) {
            let shape = step.map_or(Shape::Varying, |step| Shape::Stepping(Some(step)));
            finder.shapes.values.insert(param, shape);
        }
        while std::mem::take(&mut finder.changed) {
            finder.region(counted.region, None);
        }
        finder.shapes
    }

    pub fn get(&self, value: Value) -> Shape {
        self.values.get(&value).copied().unwrap_or(Shape::Uniform)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.values.contains_key(&value)
    }

    pub fn is_masked(&self, region: Region) -> bool {
        self.masked.contains(&region)
    }

    pub fn is_abandoned(&self, region: Region) -> bool {
        self.abandoned.contains(&region)
    }

    /// Whether it is an `If` with an abandoned arm.
    pub fn is_check(&self, inst: &Inst) -> bool {
        inst.kind.regions().any(|arm| self.is_abandoned(arm))
    }

    /// The regions of a construct that a group runs.
    pub fn regions(&self, inst: &Inst) -> impl Iterator<Item = Region> {
        inst.kind.regions().filter(|&region| !self.is_abandoned(region))
    }
}

struct Finder<'a> {
    body: &'a Body,
    analyses: &'a Analyses,
    shapes: Shapes,
    /// The regions around the current instruction, with their constructs, which the loop's own lacks.
    open: Vec<(Region, Option<&'a Inst>)>,
    changed: bool,
}

impl<'a> Finder<'a> {
    fn region(&mut self, region: Region, owner: Option<&'a Inst>) {
        self.open.push((region, owner));
        for inst in &self.body[region].insts {
            match inst.kind {
                Kind::Exit(target) | Kind::Repeat(target) => self.jump(inst, target),
                Kind::Block(_) | Kind::If(..) | Kind::Loop(_) | Kind::For(_) => {
                    self.construct(inst)
                }
                _ => {
                    let shape = self.operation(inst);
                    self.shapes.values.extend(inst.results.iter().map(|&result| (result, shape)));
                }
            }
        }
        self.open.pop();
    }

    fn operation(&self, inst: &Inst) -> Shape {
        use Binary::*;
        let shape = |at: usize| self.shapes.get(inst.args[at]);
        let shapes = || (0..inst.args.len()).map(shape);
        if shapes().all(|shape| shape == Shape::Uniform) {
            return Shape::Uniform;
        }
        let (&Kind::Op(op), &[result]) = (&inst.kind, &inst.results[..]) else {
            return Shape::Varying;
        };
        let can_step = matches!(*self.body.ty(result), Ty::I64 | Ty::PTR);
        if !can_step || shapes().any(|shape| shape == Shape::Varying) {
            return Shape::Varying;
        }
        let both = |combine: fn(i64, i64) -> i64| Some(combine(shape(0).step()?, shape(1).step()?));
        let scaled = |at: usize, by: fn(i64, i64) -> i64| {
            Some(by(shape(at).step()?, self.analyses.definitions.int(inst.args[1 - at])?))
        };
        Shape::Stepping(match op {
            Op::Offset => both(i64::wrapping_add),
            Op::Arithmetic(Arithmetic::Assume { .. }) => shape(0).step(),
            Op::Arithmetic(Arithmetic::Unary(Unary::Neg)) => shape(0).step().map(i64::wrapping_neg),
            Op::Arithmetic(Arithmetic::Binary(op)) => match (op, shape(0), shape(1)) {
                (Add | AddExact, ..) => both(i64::wrapping_add),
                (Sub | SubExact, ..) => both(i64::wrapping_sub),
                (Mul | MulExact, _, Shape::Uniform) => scaled(0, i64::wrapping_mul),
                (Mul | MulExact, Shape::Uniform, _) => scaled(1, i64::wrapping_mul),
                (Shl, _, Shape::Uniform) => scaled(0, |step, count| step << (count & 63)),
                _ => return Shape::Varying,
            },
            _ => return Shape::Varying,
        })
    }

    fn construct(&mut self, inst: &'a Inst) {
        let body = self.body;
        let mut deciders: &[Value] = &[];
        match inst.kind {
            Kind::If(then, otherwise) => {
                for arm in [then, otherwise] {
                    if self.analyses.summaries[arm].doomed || body[arm].cold && !self.is_pure(arm) {
                        self.shapes.abandoned.insert(arm);
                    }
                }
                deciders = if self.shapes.is_check(inst) { &[] } else { &inst.args };
            }
            Kind::Loop(region) => self.arrive(&body[region].params, &inst.args),
            Kind::For(region) => {
                self.arrive(&body[region].params[..1], &inst.args[..1]);
                self.arrive(&body[region].params[1..], &inst.args[2..]);
                self.arrive(&inst.results, &body[region].params[1..]);
                let [start, stop] = [0, 1].map(|at| self.shapes.get(inst.args[at]));
                let are_in_step = start == stop && start.step().is_some();
                deciders = if are_in_step { &[] } else { &inst.args[..2] };
            }
            _ => {}
        }
        if deciders.iter().any(|&value| self.shapes.get(value) != Shape::Uniform) {
            self.mask(inst);
            let is_rare = inst.kind.regions().any(|arm| body[arm].cold);
            self.shapes.is_erratic |= !is_rare && !deciders.iter().all(|&v| self.is_regular(v, 4));
        }
        for region in inst.kind.regions() {
            if !self.shapes.is_abandoned(region) {
                self.region(region, Some(inst));
            }
        }
        // The results of a `For` share their slots with its carried values.
        if let Kind::For(region) = inst.kind
            && !self.shapes.is_masked(region)
        {
            self.arrive(&body[region].params[1..], &inst.results);
        }
        // Nothing has arrived if the only exits are abandoned.
        for &result in &inst.results {
            self.shapes.values.entry(result).or_insert(Shape::Varying);
        }
    }

    /// Whether a value is the same in all lanes, or in step, for long runs of the index.
    fn is_regular(&self, value: Value, depth: u32) -> bool {
        use Binary::*;
        let Some((op, args)) = self.analyses.definitions.arithmetic(value) else {
            return self.shapes.get(value) != Shape::Varying;
        };
        let keeps_runs = match op {
            Arithmetic::Binary(And | Or) => *self.body.ty(value) == Ty::BOOL,
            Arithmetic::Binary(Eq | Ne | Lt | Le | Below | Min | Max) => true,
            _ => matches!(op, Arithmetic::Unary(Unary::Not) | Arithmetic::Select),
        };
        self.shapes.get(value) != Shape::Varying
            || keeps_runs && depth > 0 && args.iter().all(|&arg| self.is_regular(arg, depth - 1))
    }

    /// Whether an arm does nothing but arithmetic, and then finishes.
    fn is_pure(&self, arm: Region) -> bool {
        let mut is_pure = !self.analyses.summaries[arm].escapes;
        self.body.walk(arm, &mut |inst| {
            is_pure &= match inst.kind {
                Kind::Op(Op::Arithmetic(_)) => Expression::of(inst, self.body)
                    .is_some_and(|e| self.analyses.definitions.is_speculatable(&e)),
                Kind::If(..) | Kind::Block(_) | Kind::Exit(_) | Kind::Unreachable => true,
                _ => false,
            };
        });
        is_pure
    }

    fn jump(&mut self, inst: &Inst, target: Region) {
        let Some(depth) = self.open.iter().rposition(|open| open.0 == target) else { return };
        if self.open[depth..].iter().any(|open| self.shapes.is_masked(open.0)) {
            for at in depth..self.open.len() {
                match self.open[at] {
                    (_, Some(owner)) => self.mask(owner),
                    (region, None) => self.changed |= self.shapes.masked.insert(region),
                }
            }
        }
        let Some(owner) = self.open[depth].1 else { return };
        if inst.kind == Kind::Exit(target) {
            return self.arrive(&owner.results, &inst.args);
        }
        let params = &self.body[target].params;
        let carried = &params[params.len() - inst.args.len()..];
        self.arrive(carried, &inst.args);
        // All lanes that go on come through a single, final `Repeat` together.
        if self.shapes.is_masked(target) && depth + 1 < self.open.len() {
            carried.iter().for_each(|&param| self.raise(param, Shape::Varying));
        }
    }

    fn mask(&mut self, inst: &Inst) {
        inst.kind.regions().for_each(|region| self.changed |= self.shapes.masked.insert(region));
        inst.results.iter().for_each(|&result| self.raise(result, Shape::Varying));
    }

    fn arrive(&mut self, values: &[Value], args: &[Value]) {
        values.iter().zip(args).for_each(|(&value, &arg)| self.raise(value, self.shapes.get(arg)));
    }

    fn raise(&mut self, value: Value, shape: Shape) {
        let old = self.shapes.values.get(&value).copied();
        let new = old.unwrap_or(shape).join(shape);
        self.changed |= old != Some(new);
        self.shapes.values.insert(value, new);
    }
}
