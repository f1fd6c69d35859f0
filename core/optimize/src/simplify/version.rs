//! Loop versioning: a rare condition inside a loop is traded for a test before it.
//!
//! While a loop is rebuilt, each rare condition is restated as linear forms that must not be
//! negative. Atoms defined inside the loop are replaced by their symbolic bounds, which leaves
//! invariant forms that are no greater. If those hold, the condition is false on every iteration,
//! so its branch is dropped and they join the loop's [`Guard`]. When the guard fails, a second copy
//! of the loop runs with its checks in place, so errors happen exactly where they would have.
//!
//! A condition goes to the outermost loop for which its test is not known to fail. Dominating
//! conditions give alternatives: their bounds, and, if they are invariant, their being false. The
//! second copy is not versioned again, so code grows by one copy for each guard around it.

use keelback_ir::low::{Binary, Inst, Kind, Ty};
use keelback_ir::{Region, Value, Values};
use smallvec::{SmallVec, smallvec};

use super::guard::{Clause, Derived, Guard, Test};
use super::{Flow, Jump, Level, Simplifier, Versioning};
use crate::analysis::{Bound, Interval, Kinds, Linear, Side};

/// A loop that holds others is copied for the sake of its own checks only up to this size.
const SMALL_NEST: usize = 200;
/// Eliminations for one form.
const BUDGET: u32 = 24;
/// The most alternatives of each kind in one clause.
const ALTERNATIVES: usize = 3;

pub struct State {
    versioning: Versioning,
    /// The loops under construction, outermost first.
    open: Vec<OpenLoop>,
    /// The conditions that dominate the current code.
    pub conditions: Vec<(Value, bool)>,
}

struct OpenLoop {
    /// The depth of its region. Values defined further out are invariant.
    depth: usize,
    /// How many of the dominating conditions also dominate the loop.
    conditions: usize,
    /// `None` if the loop holds several nests, each of which is better off with its own.
    guard: Option<Guard>,
    size: usize,
    is_innermost: bool,
}

impl State {
    pub fn new(versioning: Versioning) -> Self {
        Self { versioning, open: Vec::new(), conditions: Vec::new() }
    }
}

/// One condition on its way to one loop's guard.
struct Attempt {
    depth: usize,
    clauses: Vec<Clause>,
    derived: Vec<(Value, Derived)>,
    budget: u32,
}

type Forms = SmallVec<[Linear; ALTERNATIVES]>;

impl Simplifier<'_> {
    /// Emits a loop, in two versions if the first needs a guard.
    pub fn version(&mut self, old: Region, args: &[Value], inst: &Inst) -> Flow {
        let (summary, versioning) = (self.summaries[old], self.versions.versioning);
        let is_one_nest = summary.height <= 1 || summary.loops == summary.height;
        let is_candidate = versioning == Versioning::On && is_one_nest && !self.is_cold(0);
        self.versions.open.push(OpenLoop {
            depth: self.levels.len(),
            conditions: self.versions.conditions.len(),
            guard: is_candidate.then(Guard::default),
            size: summary.size,
            is_innermost: summary.loops == 0,
        });
        let fast = self.loop_like(old, args, inst);
        let guard = self.versions.open.pop().and_then(|open| open.guard);
        let Some(guard) = guard.filter(|guard| !guard.is_empty()) else {
            return self.construct(fast, args.into(), inst);
        };

        let holds = self.evaluate(guard);
        let finish = |this: &mut Self, arm, kind| match this.construct(kind, args.into(), inst) {
            Ok(results) => Jump::Exit(arm, results),
            Err(jump) => jump,
        };
        let fast = self.region(Level::default(), |this, arm| finish(this, arm, fast));
        let checked = self.region(Level { cold: true, ..Level::default() }, |this, arm| {
            let checked = this.loop_like(old, args, inst);
            finish(this, arm, checked)
        });
        self.construct(Kind::If(fast, checked), Values::from_elem(holds, 1), inst)
    }

    fn is_cold(&self, from_depth: usize) -> bool {
        self.levels[from_depth..].iter().any(|level| level.cold)
    }

    /// Tries to have a guard ensure that `condition` is `truth`, so that the `rare` arm never runs.
    pub fn speculate(&mut self, condition: Value, truth: bool, rare: Region) -> bool {
        let Some(innermost) = self.versions.open.last() else { return false };
        if innermost.guard.is_none() || self.is_cold(innermost.depth) {
            return false;
        }
        // An arm that does real work is a way of running the loop, and would take all others with it.
        let rare = &self.summaries[rare];
        let is_a_mode = !rare.doomed && rare.writes != Kinds::NONE;
        if rare.loops > 0 || is_a_mode && self.facts.depth(condition) < innermost.depth {
            return false;
        }
        let is_hottest = innermost.is_innermost;
        (0..self.versions.open.len()).any(|index| {
            let open = &self.versions.open[index];
            let is_worthwhile =
                |guard: &Guard| is_hottest || !guard.is_empty() || open.size <= SMALL_NEST;
            open.guard.as_ref().is_some_and(is_worthwhile)
                && self.add_to_guard(index, condition, truth)
        })
    }

    fn add_to_guard(&mut self, index: usize, condition: Value, truth: bool) -> bool {
        let OpenLoop { depth, conditions, .. } = self.versions.open[index];
        let mut attempt = Attempt { depth, clauses: Vec::new(), derived: Vec::new(), budget: 0 };
        if self.require(&mut attempt, condition, truth, 3).is_none() {
            return false;
        }
        let ways_around: Clause = self.versions.conditions[conditions..]
            .iter()
            .take(BUDGET as usize)
            .filter(|&&(condition, _)| self.facts.depth(condition) < depth)
            .map(|&(condition, truth)| Test::Is(condition, !truth))
            .take(ALTERNATIVES)
            .collect();
        let guard = self.versions.open[index].guard.as_mut().expect("it is a candidate");
        guard.define(attempt.derived);
        for mut clause in attempt.clauses {
            clause.extend(ways_around.iter().cloned());
            guard.add(clause);
        }
        true
    }

    fn require(
        &mut self,
        attempt: &mut Attempt,
        condition: Value,
        truth: bool,
        nesting: u32,
    ) -> Option<()> {
        use Binary::*;
        if let Some(known) = self.facts.truth(condition) {
            return (known == truth).then_some(());
        }
        if self.facts.depth(condition) < attempt.depth {
            attempt.clauses.push(smallvec![Test::Is(condition, truth)]);
            return Some(());
        }
        if let Some(opposite) = self.facts.definitions.negation(condition) {
            return self.require(attempt, opposite, !truth, nesting);
        }
        let (op, a, b) = self.facts.definitions.binary(condition)?;
        if let (And, true) | (Or, false) = (op, truth) {
            self.require(attempt, a, truth, nesting.checked_sub(1)?)?;
            return self.require(attempt, b, truth, nesting - 1);
        }
        if self.ty(a) != Ty::I64 {
            return None;
        }
        let facts = &self.facts;
        let forms: SmallVec<[Linear; 4]> = match (op, truth) {
            (Lt | Le, true) => smallvec![facts.slack(a, b, (op == Lt).into())?],
            (Lt | Le, false) => smallvec![facts.slack(b, a, (op == Le).into())?],
            // A form that is within bounds is also the value that it wraps to.
            (Below, true) => {
                let index = facts.definitions.wrapping_form(a);
                smallvec![facts.form(b).plus(-1).minus(&index)?, index]
            }
            (MulOverflows, false) if facts.definitions.constant(b).is_none() => {
                let limit = Linear::constant(i32::MAX);
                let sides = [(a, 1), (a, -1), (b, 1), (b, -1)].into_iter();
                let forms =
                    sides.map(|(x, sign)| limit.clone().plus_multiple(&facts.form(x), sign));
                forms.collect::<Option<_>>()?
            }
            (AddOverflows | SubOverflows | MulOverflows, false) => {
                facts.no_overflow(op, a, b)?.into_iter().collect()
            }
            _ => return None,
        };
        forms.into_iter().try_for_each(|form| self.require_natural(attempt, form))
    }

    fn require_natural(&mut self, attempt: &mut Attempt, form: Linear) -> Option<()> {
        if self.facts.proves(Some(form.clone())) {
            return Some(());
        }
        attempt.budget = BUDGET;
        let mut bounds = self.invariant_lower_bounds(attempt, form);
        bounds.retain(|bound| !self.facts.proves(Linear::constant(-1).minus(bound)));
        let clause: Clause = bounds.into_iter().take(ALTERNATIVES).map(Test::Natural).collect();
        (!clause.is_empty()).then(|| attempt.clauses.push(clause))
    }

    /// Forms whose atoms are invariant, each of which is at most `form` whenever this code runs.
    fn invariant_lower_bounds(&mut self, attempt: &mut Attempt, form: Linear) -> Forms {
        let inside = |&(atom, _): &(Value, i64)| self.facts.depth(atom) >= attempt.depth;
        let Some((atom, factor)) = self.facts.innermost(&form).filter(inside) else {
            return smallvec![form];
        };
        let Some(budget) = attempt.budget.checked_sub(1) else { return Forms::new() };
        attempt.budget = budget;
        let (rest, side) = (form.without(atom), Side::lowering(factor));
        let mut bounds = self.facts.bounds(atom, side);
        bounds.extend(self.product_bound(attempt, atom, side).map(Bound::One));

        // The range of data says little about the data that a loop will meet, unless the range is
        // tiny, or there is so much room that it hardly matters.
        let limit = side.of(self.facts.range(atom));
        let is_roomy = limit.abs().saturating_mul(factor.abs().into()) < rest.constant >> 3;
        if limit.abs() <= 16 || is_roomy || !bounds.is_empty() && limit.abs() < 1 << 32 {
            let is_known =
                |bound: &Bound| matches!(bound, Bound::One(form) if form.terms.is_empty());
            if !bounds.iter().any(is_known) {
                bounds.push(Bound::One(Linear::constant(limit)));
            }
        }

        let mut found = Forms::new();
        for bound in bounds {
            let mut through = |bound: &Linear| match rest.clone().plus_multiple(bound, factor) {
                Some(form) => self.invariant_lower_bounds(attempt, form),
                None => Forms::new(),
            };
            let forms = match bound {
                Bound::One(bound) => through(&bound),
                Bound::Either(first, second) => {
                    let pair = through(&first).into_iter().zip(through(&second)).next();
                    pair.map(|(a, b)| self.derive(attempt, Derived::Least(a, b)))
                        .into_iter()
                        .collect()
                }
            };
            for form in forms {
                match found.iter_mut().find(|other| other.terms == form.terms) {
                    Some(other) => other.constant = other.constant.max(form.constant),
                    None => found.push(form),
                }
            }
        }
        found
    }

    /// Bounds `variant * invariant`, as in a flat index, by the product of the former's bound.
    fn product_bound(&mut self, attempt: &mut Attempt, atom: Value, side: Side) -> Option<Linear> {
        let (Binary::MulExact, a, b) = self.facts.definitions.binary(atom)? else { return None };
        let (variant, scale) = if self.facts.depth(b) < attempt.depth { (a, b) } else { (b, a) };
        if self.facts.depth(scale) >= attempt.depth {
            return None;
        }
        let sign = if side == Side::Lower { 1 } else { -1 };
        let form = self.facts.form(variant).times(sign)?;
        let bound = self.invariant_lower_bounds(attempt, form).first()?.times(sign)?;
        Some(self.derive(attempt, Derived::Product(bound, scale)))
    }

    /// An atom that only the guard will compute.
    fn derive(&mut self, attempt: &mut Attempt, derived: Derived) -> Linear {
        let atom = self.fresh_value(Ty::I64, 0, None);
        if let Derived::Least(a, b) = &derived {
            let most = self.facts.range_of(a).max.min(self.facts.range_of(b).max);
            self.facts.narrow(atom, Interval::new(i64::MIN, most));
        }
        attempt.derived.push((atom, derived));
        Linear::atom(atom)
    }
}
