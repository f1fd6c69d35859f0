//! A group's arithmetic. Lanes that are not active compute garbage, so exact operations and
//! assumptions become plain ones, and divisors are made harmless.

use keelback_ir::Value;
use keelback_ir::Values;
use keelback_ir::low::{Arithmetic, Binary, Builder, Inst, Kind, Op, Scalar, Ty, Unary, Word};

use super::control::Mask;
use super::groups::Group;
use super::shapes::Shape;
use crate::edit::Emit;

/// A value in all lanes.
#[derive(Clone, Copy)]
pub enum Wide {
    Uniform(Value),
    Stepping {
        first: Value,
        step: Value,
    },
    /// Pointers are held as `i64`s.
    Varying(Value),
}

/// Adds to an `i64` or a pointer.
pub fn add(out: &mut Builder<'_>, base: Value, distance: Value) -> Value {
    match *out.body.ty(base) {
        Ty::PTR => out.value(Op::Offset, &[base, distance], Ty::PTR),
        _ => out.binary(Binary::Add, base, distance),
    }
}

pub fn not(out: &mut Builder<'_>, value: Value) -> Value {
    out.value(Op::Arithmetic(Arithmetic::Unary(Unary::Not)), &[value], *out.body.ty(value))
}

impl Group<'_> {
    pub fn wide(&self, value: Value) -> Wide {
        self.values.get(&value).copied().unwrap_or(Wide::Uniform(value))
    }

    /// What the first lane has, of a value that does not vary.
    pub fn first(&self, value: Value) -> Value {
        match self.wide(value) {
            Wide::Uniform(first) | Wide::Stepping { first, .. } => first,
            Wide::Varying(_) => unreachable!("{value} varies"),
        }
    }

    pub fn step(&self, out: &mut Builder<'_>, value: Value) -> Value {
        match self.wide(value) {
            Wide::Stepping { step, .. } => step,
            _ => out.int(0),
        }
    }

    pub fn vector_type(&self, ty: Ty) -> Ty {
        Ty { scalar: if ty == Ty::PTR { Scalar::I64 } else { ty.scalar }, lanes: self.lanes }
    }

    pub fn vector(&mut self, out: &mut Builder<'_>, value: Value) -> Value {
        match self.wide(value) {
            Wide::Varying(vector) => vector,
            Wide::Stepping { first, step } => {
                let distances = match self.plan.shapes.get(value).step() {
                    Some(step) => self.multiples(out, step),
                    None => {
                        let (lanes, step) = (self.multiples(out, 1), self.splat(out, step));
                        out.binary(Binary::Mul, lanes, step)
                    }
                };
                let first = self.splat(out, first);
                out.binary(Binary::Add, first, distances)
            }
            Wide::Uniform(scalar) if !self.plan.shapes.is_invariant(value) => {
                self.splat(out, scalar)
            }
            Wide::Uniform(_) if let Some(&vector) = self.splats.get(&value) => vector,
            Wide::Uniform(_) => {
                let vector = self.splat(&mut out.at(self.preheader), value);
                self.splats.insert(value, vector);
                vector
            }
        }
    }

    pub fn splat(&self, out: &mut Builder<'_>, mut scalar: Value) -> Value {
        let ty = self.vector_type(*out.body.ty(scalar));
        if let Some(word) = self.analyses.definitions.constant(scalar) {
            return out.constant(ty, word);
        }
        if *out.body.ty(scalar) == Ty::PTR {
            scalar = out.convert(scalar, Ty::I64);
        }
        out.value(Op::Splat, &[scalar], ty)
    }

    pub fn constant(&self, out: &mut Builder<'_>, scalar: Scalar, word: Word) -> Value {
        out.at(self.preheader).constant(Ty { scalar, lanes: self.lanes }, word)
    }

    /// Each lane's number, times `step`.
    pub fn multiples(&self, out: &mut Builder<'_>, step: i64) -> Value {
        let mut out = out.at(self.preheader);
        let lanes: Values =
            (0..self.lanes).map(|lane| out.int(step.wrapping_mul(lane.into()))).collect();
        out.value(Op::Lanes, &lanes, self.vector_type(Ty::I64))
    }

    /// Emits any pure operation.
    pub fn arithmetic(&mut self, out: &mut Builder<'_>, inst: &Inst, mask: Mask) {
        let (&Kind::Op(op), result) = (&inst.kind, inst.results[0]) else {
            unreachable!("it is an operation")
        };
        let binary = |op| Op::Arithmetic(Arithmetic::Binary(op));
        let op = match op {
            Op::Arithmetic(Arithmetic::Assume { .. }) => {
                self.values.insert(result, self.wide(inst.args[0]));
                return;
            }
            Op::Arithmetic(Arithmetic::Binary(Binary::AddExact)) => binary(Binary::Add),
            Op::Arithmetic(Arithmetic::Binary(Binary::SubExact)) => binary(Binary::Sub),
            Op::Arithmetic(Arithmetic::Binary(Binary::MulExact)) => binary(Binary::Mul),
            other => other,
        };
        let (shapes, ty) = (&self.plan.shapes, *out.body.ty(result));
        let in_first_lane = |this: &Self, out: &mut Builder<'_>| {
            let args: Values = inst.args.iter().map(|&arg| this.first(arg)).collect();
            out.value(op, &args, ty)
        };
        let wide = match shapes.get(result) {
            Shape::Uniform => Wide::Uniform(in_first_lane(self, out)),
            Shape::Stepping(Some(step)) => {
                Wide::Stepping { first: in_first_lane(self, out), step: out.int(step) }
            }
            Shape::Stepping(None) => {
                let scales = op == binary(Binary::Mul) || op == binary(Binary::Shl);
                let operand = |&arg: &Value| match shapes.get(arg) {
                    Shape::Uniform if scales => self.first(arg),
                    _ => self.step(out, arg),
                };
                let args: Values = inst.args.iter().map(operand).collect();
                let linear = if op == Op::Offset { binary(Binary::Add) } else { op };
                let step = out.value(linear, &args, Ty::I64);
                Wide::Stepping { first: in_first_lane(self, out), step }
            }
            Shape::Varying => {
                let op = if op == Op::Offset { binary(Binary::Add) } else { op };
                Wide::Varying(self.vector_operation(out, op, inst, mask))
            }
        };
        self.values.insert(result, wide);
    }

    fn vector_operation(
        &mut self,
        out: &mut Builder<'_>,
        op: Op,
        inst: &Inst,
        mask: Mask,
    ) -> Value {
        use Binary::*;
        let mut args: Values = inst.args.iter().map(|&arg| self.vector(out, arg)).collect();
        if let Op::Arithmetic(Arithmetic::Binary(op)) = op {
            let scalar = out.body.ty(args[0]).scalar;
            let constant = self.analyses.definitions.int(inst.args[1]);
            match (op, mask.lanes) {
                (Div | Rem, Some(lanes)) if scalar.is_int() && constant.is_none_or(|d| d <= 0) => {
                    let one = self.constant(out, scalar, 1);
                    args[1] = out.select(lanes, args[1], one);
                }
                (AddOverflows | MulOverflows, _) if scalar == Scalar::I64 => {
                    if let Some(constant) = constant.filter(|&constant| constant != 0) {
                        return self.overflows_with(out, op, args[0], constant);
                    }
                    if op == MulOverflows && self.plan.retries {
                        return self.require_small_factors(out, &args, mask);
                    }
                }
                _ => {}
            }
        }
        out.value(op, &args, self.vector_type(*out.body.ty(inst.results[0])))
    }

    /// Whether a sum or product with a constant overflows, as a test of the other operand's range.
    fn overflows_with(&self, out: &mut Builder<'_>, op: Binary, vector: Value, by: i64) -> Value {
        let limits = [i64::MIN, i64::MAX].map(i128::from);
        let [a, b] = limits.map(|limit| match op {
            Binary::AddOverflows => limit - i128::from(by),
            _ => limit / i128::from(by),
        });
        self.is_outside(out, vector, a.min(b).max(limits[0]) as i64, a.max(b).min(limits[1]) as i64)
    }

    /// No target tests a vector product for overflow, but one of 32-bit factors has none.
    fn require_small_factors(
        &mut self,
        out: &mut Builder<'_>,
        args: &[Value],
        mask: Mask,
    ) -> Value {
        let [a, b] =
            [0, 1].map(|at| self.is_outside(out, args[at], i32::MIN.into(), i32::MAX.into()));
        let is_large = out.binary(Binary::Or, a, b);
        let is_large = mask.and(out, is_large);
        self.give_up_if(out, is_large);
        self.constant(out, Scalar::Bool, 0)
    }

    fn is_outside(&self, out: &mut Builder<'_>, vector: Value, min: i64, max: i64) -> Value {
        let [least, most] = [min, max].map(|bound| self.constant(out, Scalar::I64, bound as Word));
        let (below, above) =
            (out.binary(Binary::Lt, vector, least), out.binary(Binary::Lt, most, vector));
        match (min, max) {
            (i64::MIN, _) => above,
            (_, i64::MAX) => below,
            _ => out.binary(Binary::Or, below, above),
        }
    }
}
