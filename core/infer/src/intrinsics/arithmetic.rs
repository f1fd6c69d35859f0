//! Intrinsics on numbers, and calls of routines.

use keelback_ir::low::{Arithmetic, Binary, ErrorId, Routine, Scalar, Unary};
use keelback_ir::{Value, Values};
use keelback_types::typed::{Kind, Op};
use keelback_types::{DType, Number, NumberKind, Static, Type};

use crate::coerce::{Conversion, nearest_word};
use crate::failure::Flow;
use crate::frame::Frame;

impl Frame<'_, '_> {
    pub(super) fn arithmetic_intrinsic(
        &mut self,
        name: &str,
        values: &[Value],
    ) -> Flow<Option<Value>> {
        Ok(Some(match (name, values) {
            (_, [_]) if let Some(op) = unary(name) => {
                self.uniform(Arithmetic::Unary(op), values)?
            }
            (_, [_, _]) if let Some(op) = binary(name) => {
                self.uniform(Arithmetic::Binary(op), values)?
            }
            ("fma", [_, _, _]) => self.uniform(Arithmetic::Fma, values)?,
            ("select", &[condition, if_true, if_false]) => {
                let condition = self.truth(condition)?;
                if let Some(holds) = self.constant_int(condition) {
                    return Ok(Some(if holds != 0 { if_true } else { if_false }));
                }
                let (number, sides) = self.unify(&[if_true, if_false])?;
                self.arithmetic(Arithmetic::Select, &[condition, sides[0], sides[1]], number.into())
            }
            ("convert", &[value, to]) => self.machine_convert(value, self.real_type(to)?)?,
            ("reinterpret", &[value, to]) => {
                let (value, to) = (self.widen(value)?, self.real_type(to)?);
                if self.real_type(value)?.dtype.bytes != to.dtype.bytes {
                    return Ok(None);
                }
                self.arithmetic(Arithmetic::Reinterpret, &[value], to.into())
            }
            ("assume", &[value, ..]) if self.ty(value).is_static() => value,
            ("assume", &[value, min, max]) => {
                let (min, max) = (self.known_int(min)? as i64, self.known_int(max)? as i64);
                self.arithmetic(Arithmetic::Assume { min, max }, &[value], self.ty(value).clone())
            }
            ("unlikely", &[condition]) => condition,
            ("make_complex", [_, _]) => {
                let (part, parts) = self.unify(values)?;
                if part.dtype.kind != NumberKind::Float {
                    return Ok(None);
                }
                let dtype = DType::new(NumberKind::Complex, 2 * part.dtype.bytes);
                self.pack(Number { dtype, ..part }.into(), &parts)
            }
            ("real_part" | "imag_part", &[z])
                if self.ty(z).is_number_of(|kind| kind == NumberKind::Complex) =>
            {
                self.field(z, usize::from(name == "imag_part"))
            }
            ("routine", &[name, ref arguments @ ..]) => self.routine(name, arguments)?,
            ("in_parallel", []) if self.compilation.target.threads => {
                self.effect(Op::InParallel, &[])
            }
            ("in_parallel", []) => self.constant(Static::None),
            ("stop", []) => {
                let reason = self.body.new_value(Type::Never);
                self.effect(Op::Raise(ErrorId::STOPPED), &[reason]);
                return self.fail();
            }
            _ => return Ok(None),
        }))
    }

    fn uniform(&mut self, op: Arithmetic, values: &[Value]) -> Flow<Value> {
        let (number, operands) = self.unify(values)?;
        if number.dtype == DType::FLOAT16 {
            return Err(self.misuse(values));
        }
        let is_test = matches!(op, Arithmetic::Binary(op) if op.is_test());
        let dtype = if is_test { DType::BOOL } else { number.dtype };
        Ok(self.arithmetic(op, &operands, Number { dtype, ..number }.into()))
    }

    /// Gives constants and Python floats the type of the other operands, which must agree.
    fn unify(&mut self, values: &[Value]) -> Flow<(Number, Values)> {
        let numbers: Vec<Number> =
            values.iter().map(|&value| self.real_type(value)).collect::<Flow<_>>()?;
        let firmness = |&(&value, number): &(&Value, &Number)| {
            (!self.ty(value).is_static(), !number.python, number.dtype.kind == NumberKind::Unsigned)
        };
        let (_, &number) =
            values.iter().zip(&numbers).max_by_key(firmness).expect("there are operands");
        let mut operands = Values::new();
        for (&value, &own) in values.iter().zip(&numbers) {
            let is_weak = own == Number::FLOAT && number.dtype.kind == NumberKind::Float;
            if self.ty(value).as_number().is_none()
                || !(is_weak || self.ty(value).is_static() || own.dtype == number.dtype)
            {
                return Err(self.misuse(values));
            }
            operands.push(self.machine_convert(value, number)?);
        }
        Ok((number, operands))
    }

    fn machine_convert(&mut self, value: Value, to: Number) -> Flow<Value> {
        if let Some(word) =
            self.constant_int(value).and_then(|constant| nearest_word(constant, to.dtype))
        {
            return Ok(self.constant_words(to.into(), &[word]));
        }
        match *self.ty(value) {
            Type::Number(from) if from.dtype == to.dtype => {
                self.convert(value, &to.into(), Conversion::Widen)
            }
            Type::Number(from)
                if from.dtype.kind != NumberKind::Complex
                    && ![from.dtype, to.dtype].contains(&DType::FLOAT16) =>
            {
                Ok(self.arithmetic(Arithmetic::Convert, &[value], to.into()))
            }
            _ => Err(self.misuse(&[value])),
        }
    }

    fn real_type(&self, of: Value) -> Flow<Number> {
        let number = self.element_type(of).as_number();
        number
            .filter(|number| number.dtype.kind != NumberKind::Complex)
            .ok_or_else(|| self.misuse(&[of]))
    }

    fn routine(&mut self, name: Value, values: &[Value]) -> Flow<Value> {
        let routine = Routine::named(&self.constant_name(name)?);
        let routine = routine.filter(|routine| routine.words().count() == values.len());
        let routine = routine.ok_or_else(|| self.misuse(values))?;
        let mut arguments = Values::new();
        for (&value, scalar) in values.iter().zip(routine.words()) {
            arguments.push(match (self.ty(value), number_of(scalar)) {
                (Type::Pointer(_), None) => value,
                (Type::Number(own), Some(_)) if own.dtype.scalar() == scalar => value,
                (Type::Static(_), Some(number)) => self.machine_convert(value, number)?,
                _ => return Err(self.misuse(values)),
            });
        }
        let result = routine.result.and_then(number_of).map_or(Static::None.into(), Type::Number);
        Ok(self.push(Kind::Op(Op::Routine(routine)), &arguments, [result])[0])
    }
}

/// The number that a routine's scalar is: Python's, where Python has that type.
fn number_of(scalar: Scalar) -> Option<Number> {
    let dtype = DType::all().find(|dtype| dtype.scalar() == scalar)?;
    Some(Number { dtype, python: matches!(scalar, Scalar::Bool | Scalar::I64 | Scalar::F64) })
}

fn unary(name: &str) -> Option<Unary> {
    Some(match name {
        "neg" => Unary::Neg,
        "absolute" => Unary::Abs,
        "invert" => Unary::Not,
        "sqrt" => Unary::Sqrt,
        "floor" => Unary::Floor,
        "ceil" => Unary::Ceil,
        "trunc" => Unary::Trunc,
        "round_even" => Unary::Round,
        "leading_zeros" => Unary::LeadingZeros,
        "trailing_zeros" => Unary::TrailingZeros,
        "count_ones" => Unary::CountOnes,
        _ => return None,
    })
}

fn binary(name: &str) -> Option<Binary> {
    Some(match name {
        "add" => Binary::Add,
        "sub" => Binary::Sub,
        "mul" => Binary::Mul,
        "add_exact" => Binary::AddExact,
        "sub_exact" => Binary::SubExact,
        "mul_exact" => Binary::MulExact,
        "add_overflows" => Binary::AddOverflows,
        "sub_overflows" => Binary::SubOverflows,
        "mul_overflows" => Binary::MulOverflows,
        "add_any_order" => Binary::AddAnyOrder,
        "mul_any_order" => Binary::MulAnyOrder,
        "mul_high" => Binary::MulHigh,
        "div" => Binary::Div,
        "rem" => Binary::Rem,
        "minimum" => Binary::Min,
        "maximum" => Binary::Max,
        "copy_sign" => Binary::CopySign,
        "bit_and" => Binary::And,
        "bit_or" => Binary::Or,
        "bit_xor" => Binary::Xor,
        "shift_left" => Binary::Shl,
        "shift_right" => Binary::Shr,
        "equal" => Binary::Eq,
        "not_equal" => Binary::Ne,
        "less" => Binary::Lt,
        "less_equal" => Binary::Le,
        "below" => Binary::Below,
        _ => return None,
    })
}
