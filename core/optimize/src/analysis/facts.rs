//! Range analysis: what is known about bools and integers at one point of a top-down walk.
//!
//! Each value has an [`Interval`]. An `i64` made by exact arithmetic also equals a [`Linear`] form,
//! and each atom has symbolic bounds, from loops and from dominating conditions, in terms of atoms
//! that are further out or earlier. An inequality is proved by Fourier-Motzkin elimination under a
//! fixed budget: its innermost atom is replaced by a bound, until intervals settle what is left.
//!
//! Forms follow from definitions alone. Intervals and bounds also depend on the path, so they are
//! logged and undone at the end of their scope.
//!
//! An exact operation, or an assumption, may be computed where it does not hold. What is known of
//! its result is true wherever that result is used, and nothing is inferred about its operands.

use cranelift_entity::SecondaryMap;
use keelback_ir::Value;
use keelback_ir::low::{Arithmetic, Binary, Op, Scalar, Ty};
use smallvec::SmallVec;

use super::{Definitions, Expression, Interval, Linear};

/// Eliminations for one proof.
const BUDGET: u32 = 20;
/// How many of an atom's bounds, the most recent, are looked at.
const BOUNDS_TRIED: usize = 8;
/// How far `And`, `Or` and `Not` are looked through.
const LOGIC_DEPTH: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    /// The side of an atom that bounds its multiple from below.
    pub fn lowering(factor: i64) -> Self {
        if factor > 0 { Self::Lower } else { Self::Upper }
    }

    pub fn of(self, range: Interval) -> i128 {
        if self == Self::Lower { range.min } else { range.max }
    }
}

pub enum Bound {
    One(Linear),
    /// One of these is a bound, but it is not known which.
    Either(Linear, Linear),
}

#[derive(Default)]
pub struct Facts {
    pub definitions: Definitions,
    known: SecondaryMap<Value, Known>,
    forms: SecondaryMap<Value, Option<Box<Linear>>>,
    bounds: Vec<Recorded>,
    /// The interval that each narrowing replaced.
    trail: Vec<(Value, Interval)>,
}

#[derive(Clone, Copy, Default)]
struct Known {
    range: Interval,
    scalar: Option<Scalar>,
    /// How many regions enclose its definition.
    depth: u32,
    last_bound: Option<u32>,
}

struct Recorded {
    atom: Value,
    side: Side,
    form: Linear,
    previous: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Mark {
    bounds: usize,
    trail: usize,
}

impl Facts {
    pub fn define(&mut self, value: Value, ty: Ty, depth: usize, expression: Option<Expression>) {
        let scalar = (ty.lanes == 1).then_some(ty.scalar);
        let range = match expression {
            Some(Expression { op: Op::Const(word), .. }) => Interval::exactly(word, ty.scalar),
            _ => Interval::of(ty.scalar),
        };
        self.known[value] = Known { range, scalar, depth: depth as u32, last_bound: None };
        self.definitions.add(value, expression);
        if ty == Ty::I64
            && let Some((op, a, b)) = self.definitions.binary(value)
            && matches!(op, Binary::AddExact | Binary::SubExact | Binary::MulExact)
        {
            self.forms[value] = self.unbounded_form(op, a, b).map(Box::new);
        }
    }

    pub fn depth(&self, value: Value) -> usize {
        self.known[value].depth as usize
    }

    pub fn mark(&self) -> Mark {
        Mark { bounds: self.bounds.len(), trail: self.trail.len() }
    }

    /// Forgets all that was learned since `mark`.
    pub fn undo(&mut self, mark: Mark) {
        for bound in self.bounds.drain(mark.bounds..).rev() {
            self.known[bound.atom].last_bound = bound.previous;
        }
        for (value, range) in self.trail.drain(mark.trail..).rev() {
            self.known[value].range = range;
        }
    }

    pub fn range(&self, value: Value) -> Interval {
        let own = self.known[value].range;
        self.forms[value].as_ref().map_or(own, |form| own.meet(self.range_of(form)))
    }

    pub fn range_of(&self, form: &Linear) -> Interval {
        let constant = Interval::new(form.constant, form.constant);
        form.terms.iter().fold(constant, |sum, &(atom, factor)| {
            sum.plus(self.known[atom].range.times(Interval::new(factor, factor)))
        })
    }

    /// The range of an operation's result, were it computed here.
    pub fn range_after(&self, op: Arithmetic, args: &[Value], result: Scalar) -> Interval {
        let ranges: SmallVec<[_; 3]> = args.iter().map(|&arg| self.range(arg)).collect();
        match self.known[args[args.len() - 1]].scalar {
            Some(operand) => Interval::after(op, &ranges, operand, result),
            None => Interval::of(result),
        }
    }

    /// A form that equals an `i64`.
    pub fn form(&self, value: Value) -> Linear {
        match (&self.forms[value], self.definitions.int(value)) {
            (Some(form), _) => Linear::clone(form),
            (_, Some(constant)) => Linear::constant(constant),
            _ => Linear::atom(value),
        }
    }

    /// The form of a sum, difference or product of `i64`s of any flavour, in unbounded integers.
    pub fn unbounded_form(&self, op: Binary, a: Value, b: Value) -> Option<Linear> {
        use Binary::*;
        match op {
            AddExact | AddOverflows => self.form(a).plus_multiple(&self.form(b), 1),
            SubExact | SubOverflows => self.form(a).minus(&self.form(b)),
            MulExact | MulOverflows => self.form(a).times(self.definitions.int(b)?),
            _ => None,
        }
    }

    /// The term whose atom is defined furthest in, or else last.
    pub fn innermost(&self, form: &Linear) -> Option<(Value, i64)> {
        form.terms.iter().copied().max_by_key(|&(atom, _)| (self.known[atom].depth, atom))
    }

    /// The symbolic bounds on one side of an atom.
    pub fn bounds(&self, atom: Value, side: Side) -> SmallVec<[Bound; 4]> {
        let recorded = |index: Option<u32>| index.map(|index| &self.bounds[index as usize]);
        let mut bounds: SmallVec<_> =
            std::iter::successors(recorded(self.known[atom].last_bound), |last| {
                recorded(last.previous)
            })
            .take(BOUNDS_TRIED)
            .filter(|bound| bound.side == side)
            .map(|bound| Bound::One(bound.form.clone()))
            .collect();
        let one = |value| Bound::One(self.form(value));
        let either = |a, b| Bound::Either(self.form(a), self.form(b));
        let is_natural = |value| self.range(value).min >= 0;
        match self.definitions.arithmetic(atom) {
            Some((Arithmetic::Assume { .. }, &[a])) => bounds.push(one(a)),
            Some((Arithmetic::Select, &[condition, a, b])) => {
                bounds.push(either(a, b));
                let [first, second] = [(a, true), (b, false)]
                    .map(|(arm, truth)| self.bound_if(condition, truth, arm, side));
                if first.is_some() || second.is_some() {
                    bounds.push(Bound::Either(
                        first.unwrap_or_else(|| self.form(a)),
                        second.unwrap_or_else(|| self.form(b)),
                    ));
                }
            }
            Some((Arithmetic::Binary(op), &[a, b])) => match (op, side) {
                (Binary::Min, Side::Upper) | (Binary::Max, Side::Lower) => {
                    bounds.extend([one(a), one(b)]);
                }
                (Binary::Min | Binary::Max, _) => bounds.push(either(a, b)),
                (Binary::Rem, Side::Upper) if is_natural(b) => {
                    bounds.push(Bound::One(self.form(b).plus(-1)));
                }
                (Binary::Div | Binary::Shr, Side::Upper) if is_natural(a) => bounds.push(one(a)),
                (Binary::And, Side::Upper) => {
                    bounds.extend([a, b].into_iter().filter(|&mask| is_natural(mask)).map(one));
                }
                _ => {}
            },
            _ => {}
        }
        bounds
    }

    /// The bound that a comparison, when it has this truth, puts on an `i64` that it compares.
    fn bound_if(&self, condition: Value, truth: bool, value: Value, side: Side) -> Option<Linear> {
        let (op @ (Binary::Lt | Binary::Le), a, b) = self.definitions.binary(condition)? else {
            return None;
        };
        let (low, high) = if truth { (a, b) } else { (b, a) };
        let gap = i128::from((op == Binary::Lt) == truth);
        match side {
            Side::Upper => (value == low).then(|| self.form(high).plus(-gap)),
            Side::Lower => (value == high).then(|| self.form(low).plus(gap)),
        }
    }

    /// Whether `form >= 0` can be shown.
    pub fn proves(&self, form: Option<Linear>) -> bool {
        self.search(form, &mut BUDGET.clone())
    }

    fn search(&self, form: Option<Linear>, budget: &mut u32) -> bool {
        let Some(form) = form else { return false };
        let range = self.range_of(&form);
        if range.min >= 0 || range.max < 0 || *budget == 0 {
            return range.min >= 0;
        }
        *budget -= 1;
        let Some((atom, factor)) = self.innermost(&form) else { return false };
        let (rest, side) = (form.without(atom), Side::lowering(factor));
        let mut holds =
            |bound: &Linear| self.search(rest.clone().plus_multiple(bound, factor), budget);
        self.bounds(atom, side).iter().any(|bound| match bound {
            Bound::One(bound) => holds(bound),
            Bound::Either(first, second) => holds(first) && holds(second),
        }) || holds(&Linear::constant(side.of(self.known[atom].range)))
    }

    /// Whether `a + gap <= b` can be shown, for integers.
    pub fn is_ordered(&self, a: Value, b: Value, gap: i128) -> bool {
        let (low, high) = (self.range(a), self.range(b));
        low.max + gap <= high.min
            || (low.min + gap <= high.max && self.is_i64(a) && self.proves(self.slack(a, b, gap)))
    }

    /// A form that is not negative just when `a + gap <= b`.
    pub fn slack(&self, a: Value, b: Value, gap: i128) -> Option<Linear> {
        self.form(b).plus(-gap).minus(&self.form(a))
    }

    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.decide(condition, LOGIC_DEPTH)
    }

    fn decide(&self, condition: Value, depth: u32) -> Option<bool> {
        use Binary::*;
        if let Some(known) = self.known[condition].range.only() {
            return Some(known != 0);
        }
        let depth = depth.checked_sub(1)?;
        if let Some(opposite) = self.definitions.negation(condition) {
            return self.decide(opposite, depth).map(|truth| !truth);
        }
        let (op, a, b) = self.definitions.binary(condition)?;
        if let And | Or = op {
            let (a, b, dominant) = (self.decide(a, depth), self.decide(b, depth), Some(op == Or));
            return if a == dominant || b == dominant { dominant } else { a.and(b) };
        }
        if let Some(known) = self.range_after(Arithmetic::Binary(op), &[a, b], Scalar::Bool).only()
        {
            return Some(known != 0);
        }
        if !self.is_i64(a) {
            return None;
        }
        let settle = |holds: bool, fails: &dyn Fn() -> bool| (holds || fails()).then_some(holds);
        let less = |a, b| self.is_ordered(a, b, 1);
        let at_most = |a, b| self.is_ordered(a, b, 0);
        let is_natural = |a| self.range(a).min >= 0 || self.proves(Some(self.form(a)));
        match op {
            Lt => settle(less(a, b), &|| at_most(b, a)),
            Le => settle(at_most(a, b), &|| less(b, a)),
            Eq | Ne => settle(at_most(a, b) && at_most(b, a), &|| less(a, b) || less(b, a))
                .map(|equal| equal == (op == Eq)),
            Below => settle(is_natural(a) && less(a, b), &|| is_natural(b) && at_most(b, a)),
            _ => self
                .no_overflow(op, a, b)?
                .into_iter()
                .all(|form| self.proves(Some(form)))
                .then_some(false),
        }
    }

    /// Forms that are not negative just when an `i64` overflow test is false, less those that the
    /// operands' intervals settle.
    pub fn no_overflow(&self, op: Binary, a: Value, b: Value) -> Option<SmallVec<[Linear; 2]>> {
        let (form, all) = (self.unbounded_form(op, a, b)?, Interval::of(Scalar::I64));
        let range = Interval::unbounded(op, self.range(a), self.range(b))?;
        let mut forms = SmallVec::new();
        if range.max > all.max {
            forms.push(Linear::constant(all.max).minus(&form)?);
        }
        if range.min < all.min {
            forms.push(form.plus(-all.min));
        }
        Some(forms)
    }

    pub fn narrow(&mut self, value: Value, range: Interval) {
        let old = self.known[value].range;
        let new = old.meet(range);
        if new != old {
            self.trail.push((value, old));
            self.known[value].range = new;
        }
    }

    /// Records that a condition has this value from here on.
    pub fn learn(&mut self, condition: Value, truth: bool) {
        self.learn_within(condition, truth, LOGIC_DEPTH);
    }

    fn learn_within(&mut self, condition: Value, truth: bool, depth: u32) {
        use Binary::*;
        self.narrow(condition, Interval::new(truth, truth));
        let Some(depth) = depth.checked_sub(1) else { return };
        if let Some(opposite) = self.definitions.negation(condition) {
            return self.learn_within(opposite, !truth, depth);
        }
        let Some((op, a, b)) = self.definitions.binary(condition) else { return };
        if let (And, true) | (Or, false) = (op, truth) {
            self.learn_within(a, truth, depth);
            self.learn_within(b, truth, depth);
        } else if let And | Or = op {
            for (settled, other) in [(a, b), (b, a)] {
                if self.decide(settled, depth) == Some(!truth) {
                    self.learn_within(other, truth, depth);
                }
            }
        }
        if !self.known[a].scalar.is_some_and(Scalar::is_int) {
            return;
        }
        match (op, truth) {
            (Lt, true) | (Le, true) => self.learn_order(a, b, (op == Lt).into()),
            (Lt, false) | (Le, false) => self.learn_order(b, a, (op == Le).into()),
            (Below, _) => {
                let (low, high) = if truth { (a, b) } else { (b, a) };
                if self.range(high).min >= 0 {
                    self.learn_range(low, Interval::new(0, i128::MAX));
                    self.learn_order(low, high, truth.into());
                }
            }
            (Eq, true) | (Ne, false) => {
                self.learn_order(a, b, 0);
                self.learn_order(b, a, 0);
            }
            (Eq, false) | (Ne, true) if self.is_ordered(a, b, 0) => self.learn_order(a, b, 1),
            (Eq, false) | (Ne, true) if self.is_ordered(b, a, 0) => self.learn_order(b, a, 1),
            _ => {}
        }
    }

    /// Records that `a + gap <= b`, for integers.
    pub fn learn_order(&mut self, a: Value, b: Value, gap: i128) {
        let (low, high) = (self.range(a), self.range(b));
        self.learn_range(a, Interval::new(low.min, high.max - gap));
        self.learn_range(b, Interval::new(low.min + gap, high.max));
        if self.is_i64(a)
            && let Some(slack) = self.slack(a, b, gap)
            && slack.terms.len() > 1
            && let Some((atom, factor @ (1 | -1))) = self.innermost(&slack)
            && let Some(form) = slack.without(atom).times(-factor)
        {
            let previous = self.known[atom].last_bound.replace(self.bounds.len() as u32);
            self.bounds.push(Recorded { atom, side: Side::lowering(factor), form, previous });
        }
    }

    /// Narrows a value that is in use, and with it a lone atom that it is a function of.
    fn learn_range(&mut self, value: Value, range: Interval) {
        self.narrow(value, range);
        if let Some(form) = &self.forms[value]
            && let [(atom, factor)] = form.terms[..]
        {
            let multiple =
                self.known[value].range.plus(Interval::new(-form.constant, -form.constant));
            let Interval { min, max } = if factor > 0 { multiple } else { multiple.negated() };
            let factor = i128::from(factor.abs());
            self.narrow(atom, Interval::new(-(-min).div_euclid(factor), max.div_euclid(factor)));
        }
    }

    fn is_i64(&self, value: Value) -> bool {
        self.known[value].scalar == Some(Scalar::I64)
    }
}
