//! Constant folding and algebraic identities. Float rules keep every bit but those of a NaN.
//!
//! Each rule gives something smaller or nearer to the canonical form, in which a constant is the
//! right operand, sums of addresses run from the outermost term in, and integer arithmetic that
//! cannot overflow is exact.

use keelback_ir::Value;
use keelback_ir::low::Binary::*;
use keelback_ir::low::{Arithmetic, Binary, Op, Scalar, Ty, Unary, Word};
use smallvec::SmallVec;

use super::Simplifier;
use super::emit::expression;
use crate::analysis::{Expression, Interval};

impl Simplifier<'_> {
    /// A better way to compute a pure expression, if there is one.
    pub fn rewrite(&mut self, expression: Expression) -> Option<Value> {
        let (ty, args) = (expression.ty, expression.args());
        if let Some(word) = self.fold(&expression) {
            return Some(self.constant(ty, word));
        }
        match (expression.op, args) {
            (Op::Offset, &[pointer, bytes]) => Some(self.address(pointer, bytes)),
            (Op::Arithmetic(op), _) if ty.lanes == 1 => match (op, args) {
                (Arithmetic::Unary(op), &[a]) => self.rewrite_unary(op, a),
                (Arithmetic::Binary(op), &[a, b]) => self.rewrite_binary(op, a, b),
                (Arithmetic::Select, &[condition, a, b]) => self.rewrite_select(condition, a, b),
                (Arithmetic::Convert | Arithmetic::Reinterpret, &[a]) => {
                    self.rewrite_cast(op, a, ty)
                }
                (Arithmetic::Assume { min, max }, &[a]) => {
                    self.facts.range(a).is_within(Interval::new(min, max)).then_some(a)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn fold(&self, expression: &Expression) -> Option<Word> {
        let args = expression.args();
        let words = args.iter().map(|&arg| self.word(arg)).collect::<Option<SmallVec<[_; 3]>>>()?;
        match expression.op {
            Op::Arithmetic(op) => {
                op.evaluate(&words, self.ty(*args.last()?).scalar, expression.ty.scalar)
            }
            Op::Routine(routine) => routine.evaluate(&words),
            Op::Splat | Op::Lane(_) | Op::AnyLane => Some(words[0]),
            _ => None,
        }
    }

    fn word(&self, value: Value) -> Option<Word> {
        self.facts.definitions.constant(value)
    }

    /// Adds one term at a time, so that the invariant ones are hoisted, neighbouring elements share
    /// all but a constant, and that constant is left for an addressing mode.
    fn address(&mut self, pointer: Value, bytes: Value) -> Value {
        let definitions = &self.facts.definitions;
        let (outer, inner) = (definitions.address(pointer), definitions.wrapping_form(bytes));
        let Some(mut offset) = inner.plus_multiple(&outer.offset, 1) else {
            return self.number(expression(Op::Offset, &[pointer, bytes], Ty::PTR));
        };
        offset.terms.sort_by_key(|&(atom, _)| self.facts.depth(atom));
        let mut pointer = outer.root;
        for (atom, factor) in offset.terms {
            let bytes = self.with_constant(Mul, atom, factor as Word);
            pointer = self.number(expression(Op::Offset, &[pointer, bytes], Ty::PTR));
        }
        if offset.constant as i64 != 0 {
            let bytes = self.int(offset.constant as i64);
            pointer = self.number(expression(Op::Offset, &[pointer, bytes], Ty::PTR));
        }
        pointer
    }

    fn rewrite_unary(&mut self, op: Unary, a: Value) -> Option<Value> {
        let definitions = &self.facts.definitions;
        match op {
            Unary::Not if let Some((test @ (Eq | Ne), x, y)) = definitions.binary(a) => {
                Some(self.binary(if test == Eq { Ne } else { Eq }, x, y))
            }
            Unary::Not | Unary::Neg => definitions.operand(a, Arithmetic::Unary(op)),
            Unary::Abs => (self.ty(a).scalar.is_int() && self.facts.range(a).min >= 0).then_some(a),
            _ => None,
        }
    }

    fn rewrite_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let rank = |value| (self.word(value).is_some(), value);
        if commutes(op) && rank(a) > rank(b) {
            return Some(self.binary(op, b, a));
        }
        let scalar = self.ty(a).scalar;
        if scalar.is_float() {
            return self.rewrite_float(op, a, self.word(b)?, scalar);
        }
        match op {
            Eq | Le | Ne | Lt | Below if a == b => {
                Some(self.constant(Ty::BOOL, matches!(op, Eq | Le).into()))
            }
            Sub | SubExact | Xor if a == b => Some(self.constant(self.ty(a), 0)),
            And | Or | Min | Max if a == b => Some(a),
            Min | Max if self.facts.is_ordered(a, b, 0) => Some(if op == Min { a } else { b }),
            Min | Max if self.facts.is_ordered(b, a, 0) => Some(if op == Min { b } else { a }),
            // A periodic index, as in `(i + 1) % n`, needs no division.
            Rem if self.word(b).is_none()
                && self.facts.range(a).min >= 0
                && self.facts.is_ordered(a, b, 0) =>
            {
                let (wraps, zero) = (self.binary(Le, b, a), self.constant(self.ty(a), 0));
                Some(self.select(wraps, zero, a))
            }
            Eq | Ne => self.rewrite_equality(op, a, self.word(b)?),
            _ => (self.word(b).and_then(|word| self.rewrite_with_constant(op, a, word)))
                .or_else(|| self.make_exact(op, a, b)),
        }
    }

    fn rewrite_float(&mut self, op: Binary, a: Value, word: Word, scalar: Scalar) -> Option<Value> {
        let widen = |word| Arithmetic::Convert.evaluate(&[word], scalar, Scalar::F64);
        let number = f64::from_bits(widen(word)?);
        match op {
            Mul | Div if number == 1.0 => Some(a),
            Add if number == 0.0 && number.is_sign_negative() => Some(a),
            Sub if word == 0 => Some(a),
            // The reciprocal of a power of two is exact, if the type can hold it.
            Div if number.to_bits() << 12 == 0 && number.is_normal() => {
                let exact = number.recip().to_bits();
                let reciprocal = Arithmetic::Convert.evaluate(&[exact], Scalar::F64, scalar)?;
                (widen(reciprocal)? == exact).then(|| self.with_constant(Mul, a, reciprocal))
            }
            _ => None,
        }
    }

    fn rewrite_with_constant(&mut self, op: Binary, a: Value, word: Word) -> Option<Value> {
        let (ty, range) = (self.ty(a), self.facts.range(a));
        let number = Interval::exactly(word, ty.scalar).min;
        let is_power_of_two = number > 0 && word.is_power_of_two();
        let is_mask = number >= 0 && word & word.wrapping_add(1) == 0;
        match (op, number) {
            (Add | AddExact | Sub | SubExact | Or | Xor | Shl | Shr, 0) => Some(a),
            (Mul | MulExact | Div, 1) | (And, -1) => Some(a),
            (Xor, 1) if ty == Ty::BOOL => Some(self.not(a)),
            (And, _) if is_mask && range.is_within(Interval::new(0, number)) => Some(a),
            (Rem, _) if range.min >= 0 && range.max < number => Some(a),
            (Div, _) if is_power_of_two && range.min >= 0 => {
                Some(self.with_constant(Shr, a, word.trailing_zeros().into()))
            }
            (Rem, _) if is_power_of_two && range.min >= 0 => {
                Some(self.with_constant(And, a, word - 1))
            }
            (Sub | SubExact, _) if ty == Ty::I64 => {
                let negated = (word as i64).checked_neg()?;
                Some(self.with_constant(if op == Sub { Add } else { AddExact }, a, negated as Word))
            }
            (Add | AddExact | Mul | MulExact, _) => {
                let (_, x, y) = self.facts.definitions.binary(a).filter(|inner| inner.0 == op)?;
                let both = [self.word(y)?, word];
                let merged = Arithmetic::Binary(op).evaluate(&both, ty.scalar, ty.scalar)?;
                Some(self.with_constant(op, x, merged))
            }
            _ => None,
        }
    }

    /// Only exact operations have linear forms.
    fn make_exact(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        if self.ty(a) != Ty::I64 {
            return None;
        }
        let exact = match op {
            Add => AddExact,
            Sub => SubExact,
            Mul => MulExact,
            AddExact | SubExact => {
                let form = self.facts.unbounded_form(op, a, b)?;
                return matches!((&form.terms[..], form.constant), ([(_, 1)], 0))
                    .then(|| form.terms[0].0);
            }
            _ => return None,
        };
        let range = Interval::unbounded(op, self.facts.range(a), self.facts.range(b))?;
        range.is_within(Interval::of(Scalar::I64)).then(|| self.binary(exact, a, b))
    }

    fn rewrite_equality(&mut self, op: Binary, a: Value, word: Word) -> Option<Value> {
        let definitions = &self.facts.definitions;
        let equal = match definitions.arithmetic(a) {
            _ if self.ty(a) == Ty::BOOL => {
                if word == 0 {
                    self.not(a)
                } else {
                    a
                }
            }
            _ if self.ty(a) == Ty::PTR => {
                let address = definitions.address(a);
                let is_inside =
                    address.offset.as_constant().is_some_and(|at| (0..1 << 16).contains(&at));
                let (root, _) = definitions.op(address.root).filter(|_| is_inside)?;
                matches!(root, Op::Slot { .. } | Op::Data(_)).then(|| self.constant(Ty::BOOL, 0))?
            }
            Some((Arithmetic::Convert, &[from])) if self.ty(a).scalar.is_int() => {
                let same_test = match self.ty(from).scalar {
                    Scalar::Bool => word <= 1,
                    Scalar::Ptr => word == 0,
                    _ => false,
                };
                same_test.then(|| self.with_constant(Eq, from, word))?
            }
            Some((Arithmetic::Select, &[condition, x, y])) => {
                let [x, y] = [self.word(x)?, self.word(y)?]
                    .map(|arm| self.constant(Ty::BOOL, (arm == word).into()));
                self.select(condition, x, y)
            }
            _ => return None,
        };
        Some(if op == Eq { equal } else { self.not(equal) })
    }

    fn rewrite_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(truth) = self.facts.truth(condition).or((a == b).then_some(true)) {
            return Some(if truth { a } else { b });
        }
        if let Some(opposite) = self.facts.definitions.negation(condition) {
            return Some(self.select(opposite, b, a));
        }
        let ty = self.ty(a);
        if ty.scalar.is_float() {
            return None;
        }
        match self.facts.definitions.binary(condition) {
            Some((op, x, y)) if (x, y) == (a, b) || (x, y) == (b, a) => match op {
                Eq => return Some(b),
                Ne => return Some(a),
                Lt | Le => return Some(self.binary(if x == a { Min } else { Max }, a, b)),
                _ => {}
            },
            _ => {}
        }
        let (condition, other, word) = match (self.word(a), self.word(b)) {
            (_, Some(word)) if ty == Ty::BOOL => (condition, a, word),
            (Some(word), _) if ty == Ty::BOOL => (self.not(condition), b, word),
            (Some(1), Some(0)) => {
                return Some(self.arithmetic(Arithmetic::Convert, &[condition], ty));
            }
            (Some(0), Some(1)) => {
                let opposite = self.not(condition);
                return Some(self.arithmetic(Arithmetic::Convert, &[opposite], ty));
            }
            _ => return None,
        };
        Some(if word == 0 {
            self.binary(And, condition, other)
        } else {
            let opposite = self.not(condition);
            self.binary(Or, opposite, other)
        })
    }

    fn rewrite_cast(&mut self, op: Arithmetic, a: Value, to: Ty) -> Option<Value> {
        let through = self.ty(a).scalar;
        if through == to.scalar {
            return Some(a);
        }
        let source = self.facts.definitions.operand(a, op)?;
        let from = self.ty(source).scalar;
        let is_whole = |scalar: Scalar| scalar.is_int() || scalar == Scalar::Bool;
        let can_skip = op == Arithmetic::Reinterpret
            || (from, through, to.scalar) == (Scalar::F32, Scalar::F64, Scalar::F32)
            || (is_whole(from) && through.is_int() && to.scalar != Scalar::Ptr)
                && (self.facts.range(source).is_within(Interval::of(through))
                    || to.scalar.is_int() && to.scalar.bytes() <= through.bytes());
        can_skip.then(|| self.arithmetic(op, &[source], to))
    }
}

fn commutes(op: Binary) -> bool {
    matches!(op, Add | AddExact | AddOverflows | Mul | MulExact | MulOverflows)
        || matches!(op, Min | Max | And | Or | Xor | Eq | Ne)
}
