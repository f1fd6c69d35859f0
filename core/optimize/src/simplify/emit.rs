//! Emitting pure expressions: each is simplified, looked up among those in scope, and otherwise
//! placed outside every loop that its operands are outside.
//!
//! A loop joins its parent region only when it is complete, so hoisting is just appending to an
//! outer region. Nothing is hoisted out of cold code, which would move work onto the common path.

use keelback_ir::Value;
use keelback_ir::low::{Access, Arithmetic, Binary, Inst, Kind, Op, Scalar, Ty, Unary, Word};

use super::Simplifier;
use crate::analysis::Expression;

impl Simplifier<'_> {
    pub fn pure(&mut self, expression: Expression) -> Value {
        self.rewrite(expression).unwrap_or_else(|| self.number(expression))
    }

    /// The value of an expression just as it is written.
    pub fn number(&mut self, expression: Expression) -> Value {
        let Expression { op, ty, .. } = expression;
        let range = match op {
            Op::Arithmetic(op) => Some(self.facts.range_after(op, expression.args(), ty.scalar)),
            _ => None,
        };
        if let Some(number) = range.and_then(|range| range.only()) {
            return self.constant(ty, number as Word);
        }
        let value = self.numbered_value(expression);
        let Some(range) = range else { return value };
        self.facts.narrow(value, range);
        self.constant_if_known(value)
    }

    /// Like [`number`](Self::number), but using no facts.
    pub fn numbered_value(&mut self, expression: Expression) -> Value {
        if let Some(&value) =
            self.numbered.get(&expression).filter(|&&old| !self.hidden.contains(old))
        {
            return value;
        }
        let is_constant = matches!(expression.op, Op::Const(_));
        let depth = if is_constant { 0 } else { self.outermost_depth(&expression) };
        let value = self.fresh_value(expression.ty, depth, Some(expression));
        self.numbered.insert(expression, value);
        let (kind, args) = (Kind::Op(expression.op), expression.args().into());
        let insts = if is_constant { &mut self.constants } else { &mut self.levels[depth].insts };
        insts.push(Inst { kind, args, results: [value][..].into(), site: self.site });
        value
    }

    fn outermost_depth(&self, expression: &Expression) -> usize {
        self.depth_outside_loops(expression.args(), Access::Constant)
            .filter(|_| self.facts.definitions.is_speculatable(expression))
            .unwrap_or(self.depth())
    }

    /// Where to put something that only depends on these values and this memory, if it can leave
    /// any loop.
    pub fn depth_outside_loops(&self, values: &[Value], memory: Access) -> Option<usize> {
        let innermost = values.iter().map(|&value| self.facts.depth(value)).max().unwrap_or(0);
        let levels = self.levels.iter().enumerate().skip(innermost + 1).rev();
        levels
            .take_while(|(_, level)| {
                !level.cold && !level.loop_writes.is_some_and(|writes| writes.contains(memory))
            })
            .filter(|(_, level)| level.loop_writes.is_some())
            .last()
            .map(|(depth, _)| depth - 1)
    }

    pub fn fresh_value(&mut self, ty: Ty, depth: usize, expression: Option<Expression>) -> Value {
        let value = self.new.new_value(ty);
        self.facts.define(value, ty, depth, expression);
        value
    }

    pub fn constant_if_known(&mut self, value: Value) -> Value {
        match self.facts.range(value).only() {
            Some(number) if self.facts.definitions.constant(value).is_none() => {
                self.constant(self.ty(value), number as Word)
            }
            _ => value,
        }
    }

    pub fn ty(&self, value: Value) -> Ty {
        *self.new.ty(value)
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Value {
        self.number(expression(Op::Const(ty.scalar.normalize(bits)), &[], ty))
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.constant(Ty::I64, value as Word)
    }

    pub fn arithmetic(&mut self, op: Arithmetic, args: &[Value], ty: Ty) -> Value {
        self.pure(expression(Op::Arithmetic(op), args, ty))
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let operand = self.ty(a);
        let ty = if op.is_test() { Ty { scalar: Scalar::Bool, ..operand } } else { operand };
        self.arithmetic(Arithmetic::Binary(op), &[a, b], ty)
    }

    pub fn with_constant(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.arithmetic(Arithmetic::Unary(Unary::Not), &[value], self.ty(value))
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.arithmetic(Arithmetic::Select, &[condition, a, b], self.ty(a))
    }
}

pub fn expression(op: Op, args: &[Value], ty: Ty) -> Expression {
    Expression::new(op, args, ty).expect("it has few operands")
}
