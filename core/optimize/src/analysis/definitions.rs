//! The operation that defines each value.

use cranelift_entity::{EntityRef, SecondaryMap};
use keelback_ir::low::{Access, Arithmetic, Binary, Body, Inst, Kind, Op, Ty, Unary, Word};
use keelback_ir::{Region, Value};
use keelback_runtime::Effect;

use super::Linear;

/// An operation with one result and few operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Expression {
    pub op: Op,
    pub ty: Ty,
    len: u8,
    args: [Value; 3],
}

impl Expression {
    pub fn new(op: Op, args: &[Value], ty: Ty) -> Option<Self> {
        let mut padded = [Value::new(0); 3];
        padded.get_mut(..args.len())?.copy_from_slice(args);
        Some(Self { op, ty, len: args.len() as u8, args: padded })
    }

    pub fn of(inst: &Inst, body: &Body) -> Option<Self> {
        match (&inst.kind, &inst.results[..]) {
            (&Kind::Op(op), &[result]) => Self::new(op, &inst.args, *body.ty(result)),
            _ => None,
        }
    }

    pub fn args(&self) -> &[Value] {
        &self.args[..self.len.into()]
    }

    /// Whether equal operands always give an equal result.
    pub fn is_pure(&self) -> bool {
        match self.op {
            Op::Routine(routine) => routine.effect == Effect::Pure,
            Op::Load(access) => access == Access::Constant,
            Op::Const(_) | Op::Arithmetic(_) | Op::Offset => true,
            Op::Splat | Op::Lanes | Op::Lane(_) | Op::AnyLane => true,
            Op::Data(_) | Op::FunctionAddress(_) | Op::Context => true,
            _ => false,
        }
    }

    /// Whether it is safe anywhere, and takes about a cycle or a few.
    pub fn is_cheap(&self) -> bool {
        match self.op {
            Op::Routine(_) | Op::Load(_) | Op::Arithmetic(Arithmetic::Unary(Unary::Sqrt)) => false,
            Op::Arithmetic(Arithmetic::Binary(Binary::Div | Binary::Rem)) => false,
            _ => self.is_pure(),
        }
    }
}

#[derive(Default)]
pub struct Definitions {
    expressions: SecondaryMap<Value, Option<Expression>>,
    /// Of two values that are in scope together, the one with the lower number came first.
    order: SecondaryMap<Value, u32>,
    count: u32,
}

impl Definitions {
    pub fn of(body: &Body) -> Self {
        let mut definitions = Self::default();
        definitions.add_region(body, body.entry);
        definitions
    }

    fn add_region(&mut self, body: &Body, region: Region) {
        body[region].params.iter().for_each(|&param| self.add(param, None));
        for inst in &body[region].insts {
            inst.kind.regions().for_each(|inner| self.add_region(body, inner));
            inst.results.iter().for_each(|&result| self.add(result, Expression::of(inst, body)));
        }
    }

    pub fn add(&mut self, value: Value, expression: Option<Expression>) {
        self.count += 1;
        self.expressions[value] = expression;
        self.order[value] = self.count;
    }

    pub fn comes_before(&self, first: Value, second: Value) -> bool {
        self.order[first] < self.order[second]
    }

    pub fn get(&self, value: Value) -> Option<&Expression> {
        self.expressions[value].as_ref()
    }

    pub fn op(&self, value: Value) -> Option<(Op, &[Value])> {
        self.get(value).map(|expression| (expression.op, expression.args()))
    }

    pub fn arithmetic(&self, value: Value) -> Option<(Arithmetic, &[Value])> {
        match self.op(value)? {
            (Op::Arithmetic(op), args) => Some((op, args)),
            _ => None,
        }
    }

    pub fn binary(&self, value: Value) -> Option<(Binary, Value, Value)> {
        match self.arithmetic(value)? {
            (Arithmetic::Binary(op), &[a, b]) => Some((op, a, b)),
            _ => None,
        }
    }

    /// The operand, if `op` of it defines `value`.
    pub fn operand(&self, value: Value, op: Arithmetic) -> Option<Value> {
        self.arithmetic(value).filter(|found| found.0 == op).map(|(_, args)| args[0])
    }

    pub fn negation(&self, condition: Value) -> Option<Value> {
        self.operand(condition, Arithmetic::Unary(Unary::Not))
    }

    pub fn constant(&self, value: Value) -> Option<Word> {
        match self.get(value)?.op {
            Op::Const(word) => Some(word),
            _ => None,
        }
    }

    pub fn int(&self, value: Value) -> Option<i64> {
        self.constant(value).map(|word| word as i64)
    }

    /// Whether a pure expression may be computed where the program would not have computed it.
    pub fn is_speculatable(&self, expression: &Expression) -> bool {
        match (expression.op, expression.args()) {
            (Op::Arithmetic(Arithmetic::Binary(Binary::Div | Binary::Rem)), &[_, divisor]) => {
                expression.ty.scalar.is_float() || self.int(divisor).is_some_and(|d| d > 0)
            }
            // Only a check may keep a computed address inside its table.
            (Op::Load(Access::Constant), &[pointer]) => {
                self.address(pointer).offset.terms.is_empty()
            }
            _ => expression.is_pure(),
        }
    }

    /// An `i64` as a linear form that equals it modulo 2⁶⁴.
    pub fn wrapping_form(&self, value: Value) -> Linear {
        self.expand(value, &mut 24)
    }

    fn expand(&self, value: Value, budget: &mut u32) -> Linear {
        use Binary::*;
        if let Some(constant) = self.int(value) {
            return Linear::constant(constant);
        }
        let mut expanded = || {
            *budget = budget.checked_sub(1)?;
            match self.binary(value)? {
                (Add | AddExact, a, b) => {
                    self.expand(a, budget).plus_multiple(&self.expand(b, budget), 1)
                }
                (Sub | SubExact, a, b) => self.expand(a, budget).minus(&self.expand(b, budget)),
                (Mul | MulExact, a, b) => self.int(b).and_then(|b| self.expand(a, budget).times(b)),
                (Shl, a, b) => {
                    self.int(b).and_then(|b| self.expand(a, budget).times(1 << (b & 63)))
                }
                _ => None,
            }
        };
        expanded().unwrap_or_else(|| Linear::atom(value))
    }
}
