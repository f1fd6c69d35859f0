//! The test before a versioned loop.
//!
//! Its forms are claims about unbounded integers, but it computes in 64 bits. So it either compares
//! atoms directly, or also demands that they be small enough for no sum to wrap. It may therefore
//! fail when its claims are true, but never pass when they are false.

use keelback_ir::Value;
use keelback_ir::low::Binary::*;
use keelback_ir::low::{Scalar, Ty, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Simplifier;
use crate::analysis::{Interval, Linear};

/// No sum that a guard computes is further from zero than this.
const LARGEST_SUM: i128 = 1 << 62;
/// Clauses this far apart are not merged, which keeps adding one constant-time.
const MERGE_WINDOW: usize = 64;

#[derive(Default)]
pub struct Guard {
    /// All must hold.
    clauses: Vec<Clause>,
    derived: FxHashMap<Value, Derived>,
}

/// One must hold.
pub type Clause = SmallVec<[Test; 1]>;

#[derive(Clone, PartialEq)]
pub enum Test {
    /// The form is not negative.
    Natural(Linear),
    Is(Value, bool),
}

/// The meaning of an atom that the program itself does not compute.
pub enum Derived {
    Least(Linear, Linear),
    /// Only a bound if the value is not negative.
    Product(Linear, Value),
}

impl Test {
    fn implies(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Natural(a), Self::Natural(b)) => a.terms == b.terms && a.constant <= b.constant,
            _ => self == other,
        }
    }
}

impl Guard {
    pub fn is_empty(&self) -> bool {
        self.clauses.is_empty()
    }

    pub fn define(&mut self, derived: Vec<(Value, Derived)>) {
        self.derived.extend(derived);
    }

    pub fn add(&mut self, clause: Clause) {
        let implies = |a: &Clause, b: &Clause| a.iter().all(|a| b.iter().any(|b| a.implies(b)));
        for old in self.clauses.iter_mut().rev().take(MERGE_WINDOW) {
            if implies(old, &clause) {
                return;
            } else if implies(&clause, old) {
                return *old = clause;
            }
        }
        self.clauses.push(clause);
    }
}

/// The atoms that a guard derives, and the bools that one of its tests has needed so far.
struct Needs<'a> {
    derived: &'a FxHashMap<Value, Derived>,
    all: Vec<Value>,
}

impl Simplifier<'_> {
    /// Emits a guard, and gives whether it holds.
    pub fn evaluate(&mut self, guard: Guard) -> Value {
        let mut all = Vec::new();
        for clause in &guard.clauses {
            let mut any = Vec::new();
            for test in clause {
                let mut needs = Needs { derived: &guard.derived, all: Vec::new() };
                self.test(test, &mut needs);
                match clause.len() {
                    1 => all.append(&mut needs.all),
                    _ => any.push(self.combine(And, needs.all)),
                }
            }
            all.extend((!any.is_empty()).then(|| self.combine(Or, any)));
        }
        self.combine(And, all)
    }

    /// Joins bools from the outermost in, so that an enclosing loop computes part of it only once.
    fn combine(&mut self, op: keelback_ir::low::Binary, mut bools: Vec<Value>) -> Value {
        let mut seen = FxHashSet::default();
        bools.retain(|&value| seen.insert(value));
        bools.sort_by_key(|&value| self.facts.depth(value));
        let identity = self.constant(Ty::BOOL, (op == And).into());
        bools.into_iter().fold(identity, |joined, next| self.binary(op, joined, next))
    }

    fn test(&mut self, test: &Test, needs: &mut Needs<'_>) {
        let holds = match *test {
            Test::Is(condition, true) => condition,
            Test::Is(condition, false) => self.not(condition),
            Test::Natural(ref form) => self.is_natural(form, needs),
        };
        needs.all.push(holds);
    }

    fn is_natural(&mut self, form: &Linear, needs: &mut Needs<'_>) -> Value {
        let all = Interval::of(Scalar::I64);
        match (&form.terms[..], form.constant) {
            (&[(high, 1), (low, -1)] | &[(low, -1), (high, 1)], gap @ (0 | -1)) => {
                let (low, high) = (self.atom(low, needs), self.atom(high, needs));
                self.binary(if gap == 0 { Le } else { Lt }, low, high)
            }
            (&[(atom, factor)], constant) => {
                let reach = constant.div_euclid(factor.abs().into());
                let limit = if factor > 0 { -reach } else { reach };
                if !Interval::new(limit, limit).is_within(all) {
                    return self.constant(Ty::BOOL, (reach > 0).into());
                }
                let (atom, limit) = (self.atom(atom, needs), self.int(limit as i64));
                if factor > 0 { self.binary(Le, limit, atom) } else { self.binary(Le, atom, limit) }
            }
            (_, constant) if constant >= LARGEST_SUM => {
                self.sum(form, needs);
                self.constant(Ty::BOOL, 1)
            }
            (_, constant) => {
                let least = self.int((-constant).min(all.max) as i64);
                let sum = self.sum(form, needs);
                self.binary(Le, least, sum)
            }
        }
    }

    /// The sum of a form's terms, without its constant.
    fn sum(&mut self, form: &Linear, needs: &mut Needs<'_>) -> Value {
        let weight: i128 = form.terms.iter().map(|term| i128::from(term.1.abs())).sum();
        // Most sums have little weight, and share the test of each atom if they round it up alike.
        let limit = LARGEST_SUM / (weight.max(32) as u128).next_power_of_two() as i128;
        let mut terms = form.terms.clone();
        terms.sort_by_key(|&(atom, _)| self.facts.depth(atom));
        let zero = self.int(0);
        terms.into_iter().fold(zero, |sum, (atom, factor)| {
            let atom = self.atom(atom, needs);
            if !self.facts.range(atom).is_within(Interval::new(-limit, limit)) {
                let shifted = self.with_constant(Add, atom, limit as Word);
                needs.all.push(self.with_constant(Below, shifted, 2 * limit as Word));
            }
            let term = self.with_constant(Mul, atom, factor.unsigned_abs());
            self.binary(if factor > 0 { Add } else { Sub }, sum, term)
        })
    }

    /// A form's value, or if that is too large, one that is still beyond any sum.
    fn whole(&mut self, form: &Linear, needs: &mut Needs<'_>) -> Value {
        let sum = self.sum(form, needs);
        let limit = LARGEST_SUM - 1;
        needs.all.push(self.constant(Ty::BOOL, (form.constant.abs() <= limit).into()));
        self.with_constant(Add, sum, form.constant as Word)
    }

    fn atom(&mut self, atom: Value, needs: &mut Needs<'_>) -> Value {
        match needs.derived.get(&atom) {
            Some(Derived::Least(a, b)) => {
                let (a, b) = (self.whole(a, needs), self.whole(b, needs));
                self.binary(Min, a, b)
            }
            Some(&Derived::Product(ref form, scale)) => {
                let (bound, zero) = (self.whole(form, needs), self.int(0));
                let overflows = self.binary(MulOverflows, bound, scale);
                needs.all.extend([self.binary(Le, zero, scale), self.not(overflows)]);
                self.binary(Mul, bound, scale)
            }
            // Looking a value up again restores the range that was learned inside the loop.
            None => match self.facts.definitions.get(atom) {
                Some(&expression) if expression.is_pure() => self.number(expression),
                _ => atom,
            },
        }
    }
}
