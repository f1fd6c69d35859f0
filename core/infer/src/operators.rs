//! Operators, as calls of the methods that Python's protocol picks.

use keelback_ir::Value;
use keelback_ir::low::{Arithmetic, Binary};
use keelback_syntax::tree::{BinaryOp, CompareOp, Expr, ExprKind, UnaryOp};
use keelback_types::typed::Op;
use keelback_types::{DType, Number, NumberKind, Origin, Static, Type};
use smol_str::format_smolstr;

use crate::classes::class_name;
use crate::failure::{Flow, Stop, describe, describe_all};
use crate::fold;
use crate::frame::Frame;

/// An operand below `%`, `&`, `//` or `>>`, where Python ints may outgrow 64 bits on the way.
#[derive(Clone, Copy)]
enum Operand {
    Computed(Value),
    Deferred(Value),
}

impl Frame<'_, '_> {
    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Flow<Value> {
        self.for_members(&[operand], &|frame, operand| {
            if let Some(folded) =
                frame.as_static(operand[0]).and_then(|constant| fold::unary(op, constant))
            {
                return Ok(frame.constant(folded));
            }
            let method = format_smolstr!("__{}__", op.name());
            let plain = frame.operand_for(operand[0], &method)?;
            let result = frame.try_method(plain, &method, &[])?;
            result.ok_or_else(|| frame.bad_operands(op.symbol(), operand))
        })
    }

    pub fn binary_expression(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Flow<Value> {
        let narrows =
            matches!(op, BinaryOp::Mod | BinaryOp::And | BinaryOp::FloorDiv | BinaryOp::Shr);
        if !narrows || self.in_library() || !self.callee.options.check_overflow {
            let (left, right) = (self.expression(left)?, self.expression(right)?);
            return self.binary(op, left, right);
        }
        let left = self.deferred(left)?;
        let right = match op {
            BinaryOp::And => self.deferred(right)?,
            _ => Operand::Computed(self.expression(right)?),
        };
        match (left, right) {
            (Operand::Computed(left), Operand::Computed(right)) => self.binary(op, left, right),
            _ => match self.exactly("hooks.finish", op, left, right)? {
                Operand::Computed(value) | Operand::Deferred(value) => Ok(value),
            },
        }
    }

    fn deferred(&mut self, expr: &Expr) -> Flow<Operand> {
        use BinaryOp::*;
        if let ExprKind::Unary(op @ (UnaryOp::Neg | UnaryOp::Invert), operand) = &expr.kind {
            let operand = self.deferred(operand)?;
            return self.at(expr.span, |frame| frame.deferred_unary(*op, operand));
        }
        let ExprKind::Binary(op @ (Add | Sub | Mul | Shl | Pow | Xor | Or), left, right) =
            &expr.kind
        else {
            return self.expression(expr).map(Operand::Computed);
        };
        let left = self.deferred(left)?;
        let right = match op {
            Shl | Pow => Operand::Computed(self.expression(right)?),
            _ => self.deferred(right)?,
        };
        self.at(expr.span, |frame| frame.exactly("hooks.defer", *op, left, right))
    }

    /// `-x` is `0 - x` and `~x` is `-1 - x`, which need deferring if `x` may exceed `int64`.
    fn deferred_unary(&mut self, op: UnaryOp, operand: Operand) -> Flow<Operand> {
        match operand {
            Operand::Computed(x) if *self.ty(x) != Number::python(DType::UINT64).into() => {
                self.unary(op, x).map(Operand::Computed)
            }
            _ => {
                let from = self.constant(Static::Int(if op == UnaryOp::Neg { 0 } else { -1 }));
                self.exactly("hooks.defer", BinaryOp::Sub, Operand::Computed(from), operand)
            }
        }
    }

    /// Hands an operation to `hook` if it is on Python ints, or else computes it.
    fn exactly(
        &mut self,
        hook: &str,
        op: BinaryOp,
        left: Operand,
        right: Operand,
    ) -> Flow<Operand> {
        let [(a, a_is_int), (b, b_is_int)] = [left, right].map(|operand| match operand {
            Operand::Deferred(value) => (value, true),
            Operand::Computed(value) => (
                value,
                self.ty(value).as_number().is_some_and(|n| n.python && n.dtype.kind.is_int()),
            ),
        });
        let is_reciprocal =
            op == BinaryOp::Pow && self.constant_int(b).is_some_and(|power| power < 0);
        if a_is_int && b_is_int && !is_reciprocal && self.fold_binary(op, a, b).is_none() {
            let (a, b) = self.number_operands(op.name(), a, b)?;
            let name = self.constant_str(op.name());
            return self.call_export(hook, &[name, a, b]).map(Operand::Deferred);
        }
        let mut compute = |operand| match operand {
            Operand::Deferred(value) => self.call_export("hooks.evaluate", &[value]),
            Operand::Computed(value) => Ok(value),
        };
        let (left, right) = (compute(left)?, compute(right)?);
        self.binary(op, left, right).map(Operand::Computed)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow<Value> {
        self.for_members(&[left, right], &|frame, operands| {
            let (left, right) = (operands[0], operands[1]);
            if let Some(folded) = frame.fold_binary(op, left, right) {
                return Ok(frame.constant(folded));
            }
            let result =
                frame.operator(op.name(), &format_smolstr!("r{}", op.name()), left, right)?;
            result.ok_or_else(|| frame.bad_operands(op.symbol(), operands))
        })
    }

    fn fold_binary(&self, op: BinaryOp, left: Value, right: Value) -> Option<Static> {
        fold::binary(op, self.as_static(left)?, self.as_static(right)?)
    }

    pub fn in_place(&mut self, op: BinaryOp, target: Value, operand: Value) -> Flow<Value> {
        self.for_members(&[target, operand], &|frame, operands| {
            if frame.ty(operands[0]).as_number().is_none() {
                let method = format_smolstr!("__i{}__", op.name());
                if let Some(result) = frame.try_method(operands[0], &method, &operands[1..])? {
                    return Ok(result);
                }
                let both = [operands[0], operands[1]];
                if let Some(result) = frame.try_operator(both[0], "__inplace__", op.name(), both)? {
                    return Ok(result);
                }
            }
            frame.binary(op, operands[0], operands[1])
        })
    }

    pub fn compare(&mut self, op: CompareOp, left: Value, right: Value) -> Flow<Value> {
        self.for_members(&[left, right], &|frame, operands| {
            let (left, right) = (operands[0], operands[1]);
            if let Some(known) = fold::compare(op, frame.ty(left), frame.ty(right)) {
                return Ok(frame.constant(Static::Bool(known)));
            }
            let mirror = match op {
                CompareOp::Is => return frame.identity(left, right),
                CompareOp::In => {
                    let right = frame.operand_for(right, "__contains__")?;
                    let found = frame.try_method(right, "__contains__", &[left])?;
                    return frame.truth(found.ok_or_else(|| frame.bad_operands("in", operands))?);
                }
                CompareOp::IsNot | CompareOp::NotIn => {
                    let positive =
                        if op == CompareOp::IsNot { CompareOp::Is } else { CompareOp::In };
                    return frame.compare(positive, left, right).map(|holds| frame.negate(holds));
                }
                CompareOp::Lt => CompareOp::Gt,
                CompareOp::Le => CompareOp::Ge,
                CompareOp::Gt => CompareOp::Lt,
                CompareOp::Ge => CompareOp::Le,
                CompareOp::Eq | CompareOp::Ne => op,
            };
            match (frame.operator(op.name(), mirror.name(), left, right)?, op) {
                (Some(result), _) => Ok(result),
                (None, CompareOp::Eq) => frame.identity(left, right),
                (None, CompareOp::Ne) => {
                    let equal = frame.compare(CompareOp::Eq, left, right)?;
                    frame.truth(equal).map(|equal| frame.negate(equal))
                }
                (None, _) => Err(frame.bad_operands(op.symbol(), operands)),
            }
        })
    }

    /// Tries the left operand's method, then the right one's reflected method.
    fn operator(
        &mut self,
        name: &str,
        reflected: &str,
        left: Value,
        right: Value,
    ) -> Flow<Option<Value>> {
        let (left, right) = self.plain_operands(name, reflected, left, right)?;
        let is_number = |frame: &Self, value| frame.ty(value).as_number().is_some();
        if is_number(self, left) && is_number(self, right) {
            let (left, right) = self.number_operands(name, left, right)?;
            return self.try_method(left, &format_smolstr!("__{name}__"), &[right]);
        }
        if is_number(self, left)
            && let Some(result) =
                self.overloaded_protocol(&format_smolstr!("__{name}__"), &[left, right])?
        {
            return Ok(Some(result));
        }
        let mut attempts = [(name, left, right), (reflected, right, left)];
        if self.overrides(right, left, reflected)? {
            attempts.reverse();
        }
        for (method, ours, theirs) in attempts {
            if is_number(self, ours) {
                continue;
            }
            if let Some(result) =
                self.try_method(ours, &format_smolstr!("__{method}__"), &[theirs])?
            {
                return Ok(Some(result));
            }
            if let Some(result) = self.try_operator(ours, "__operator__", name, [left, right])? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// Members of an `IntEnum` stand for their values, unless the user has defined the operator.
    fn plain_operands(
        &mut self,
        name: &str,
        reflected: &str,
        left: Value,
        right: Value,
    ) -> Flow<(Value, Value)> {
        if self.ty(left).user_class().or(self.ty(right).user_class()).is_none()
            || self.defines(left, &format_smolstr!("__{name}__"))?
            || self.defines(right, &format_smolstr!("__{reflected}__"))?
            || name == "mod" && self.ty(left).text_kind().is_some()
        {
            return Ok((left, right));
        }
        Ok((self.enum_operand(left)?.unwrap_or(left), self.enum_operand(right)?.unwrap_or(right)))
    }

    /// Constants become variables where that loses nothing, so `x + 1` and `x + 2` share their code.
    /// A constant divisor, exponent, count or mask has shortcuts, and so has one beside a float.
    fn number_operands(&mut self, name: &str, left: Value, right: Value) -> Flow<(Value, Value)> {
        let has_shortcuts =
            matches!(name, "pow" | "truediv" | "floordiv" | "mod" | "lshift" | "rshift" | "and");
        let compares_float = matches!(name, "eq" | "ne" | "lt" | "le" | "gt" | "ge")
            && [left, right].iter().any(|&value| *self.ty(value) == Type::FLOAT);
        let mut operand = |value, is_kept: bool| match self.constant_int(value) {
            Some(constant) if !is_kept && i64::try_from(constant).is_ok() => self.widen(value),
            _ => Ok(value),
        };
        Ok((operand(left, compares_float)?, operand(right, has_shortcuts || compares_float)?))
    }

    fn identity(&mut self, left: Value, right: Value) -> Flow<Value> {
        let known = match (self.ty(left), self.ty(right)) {
            (Type::Static(left), Type::Static(right)) => fold::identical(left, right),
            (Type::Static(_), Type::Record(function))
            | (Type::Record(function), Type::Static(_))
                if matches!(function.class.origin, Origin::Closure(_)) =>
            {
                false
            }
            (a, b) if class_name(a) != class_name(b) => false,
            (a, _) if a.is_number_of(|kind| kind == NumberKind::Bool) => {
                let equal = self.compare(CompareOp::Eq, left, right)?;
                return self.truth(equal);
            }
            (Type::Object(_), Type::Object(_)) => {
                let addresses =
                    [left, right].map(|object| self.value(Op::Address, &[object], Type::INT));
                return Ok(self.arithmetic(Arithmetic::Binary(Binary::Eq), &addresses, Type::BOOL));
            }
            _ if left == right => true,
            _ => {
                let same = self.try_method(left, "__is__", &[right])?;
                return same.ok_or_else(|| {
                    self.bad_operands("is", &[left, right]).help("compare with `==`")
                });
            }
        };
        Ok(self.constant(Static::Bool(known)))
    }

    fn bad_operands(&self, symbol: &str, operands: &[Value]) -> Stop {
        let types = self.types(operands);
        let message = match &types[..] {
            [left, right] => {
                format!(
                    "unsupported operand types for {symbol}: {} and {}",
                    describe(left),
                    describe(right)
                )
            }
            _ => format!("unsupported operand type for {symbol}: {}", describe_all(&types)),
        };
        self.error(message).help("convert the operands to types that the operator accepts")
    }
}
