//! The arithmetic that Cranelift does on whole 128-bit parts, where that takes more than the
//! instruction for one lane.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Value, ValueDef, types};
use keelback_ir::low::{Arithmetic, Binary, Scalar, Ty, Unary};

use super::arithmetic::{binary, constant, one, reinterpret};
use super::parts::{self, Parts, part_type, resize, width};

/// Gives `None`, and emits nothing, if the operation must go lane by lane.
pub fn apply(
    code: &mut FuncCursor<'_>,
    op: Arithmetic,
    operands: &[(Ty, &[Value])],
    result: Ty,
) -> Option<Parts> {
    use Binary::*;
    let mut types = operands.iter().map(|operand| operand.0).chain([result]);
    types.all(|ty| part_type(ty).is_vector()).then_some(())?;
    let (a, (from, b)) = (operands[0].1, operands[operands.len() - 1]);
    let (scalar, is_mask) = (from.scalar, from.scalar == Scalar::Bool);
    Some(match op {
        Arithmetic::Select => select(code, a, operands[1].1, b, is_mask),
        Arithmetic::Convert => convert(code, a, from, result)?,
        Arithmetic::Reinterpret if is_mask || result.scalar == Scalar::Bool => return None,
        Arithmetic::Reinterpret => map(code, a, |code, a| reinterpret(code, a, part_type(result))),
        Arithmetic::Unary(Unary::Not) => map(code, a, |code, a| code.ins().bnot(a)),
        Arithmetic::Unary(Unary::LeadingZeros | Unary::TrailingZeros | Unary::CountOnes)
        | Arithmetic::Binary(MulHigh | MulOverflows | Rem) => return None,
        Arithmetic::Binary(Div) if scalar.is_int() => return None,
        Arithmetic::Binary(Mul | MulExact) if scalar.bytes() == 1 => return None,
        Arithmetic::Binary(op) if is_mask => {
            let b = resize(code, b, width(code, a), true);
            zip(code, a, &b, |code, a, b| binary(code, op, a, b, Scalar::I64))
        }
        Arithmetic::Binary(op @ (Shl | Shr)) => {
            let count = splatted(code, b)?;
            map(code, a, |code, a| binary(code, op, a, count, scalar))
        }
        Arithmetic::Binary(CopySign) => {
            let sign = constant(code, scalar, 1 << (8 * scalar.bytes() - 1));
            let sign = code.ins().splat(part_type(from), sign);
            zip(code, a, b, |code, a, b| code.ins().bitselect(sign, b, a))
        }
        Arithmetic::Binary(op @ (AddOverflows | SubOverflows)) => {
            scalar.is_signed().then_some(())?;
            zip(code, a, b, |code, a, b| overflows(code, op, a, b, scalar))
        }
        _ => {
            let part = |index: usize| {
                let args: Parts = operands.iter().map(|(_, parts)| parts[index]).collect();
                one(code, op, &args, scalar, result.scalar)
            };
            (0..a.len()).map(part).collect()
        }
    })
}

fn select(
    code: &mut FuncCursor<'_>,
    mask: &[Value],
    a: &[Value],
    b: &[Value],
    of_masks: bool,
) -> Parts {
    let (mask, ty) = (resize(code, mask, width(code, a), true), code.func.dfg.value_type(a[0]));
    let b = if of_masks { resize(code, b, width(code, a), true) } else { b.into() };
    let part = |index: usize| {
        let mask = reinterpret(code, mask[index], ty);
        code.ins().bitselect(mask, a[index], b[index])
    };
    (0..a.len()).map(part).collect()
}

fn convert(code: &mut FuncCursor<'_>, a: &[Value], from: Ty, to: Ty) -> Option<Parts> {
    let ty = part_type(to);
    Some(match (from.scalar, to.scalar) {
        _ if from == to => a.into(),
        (_, Scalar::Bool) => {
            let zero = constant(code, from.scalar, 0);
            let zero = parts::splat(code, zero, from);
            zip(code, a, &zero, |code, a, zero| binary(code, Binary::Ne, a, zero, from.scalar))
        }
        (Scalar::Bool, to) if to.is_int() => {
            let mask = resize(code, a, to.bytes(), true);
            map(code, &mask, |code, mask| code.ins().ineg(mask))
        }
        (from, to) if from.is_int() && to.is_int() => resize(code, a, to.bytes(), from.is_signed()),
        (Scalar::I32, Scalar::F32) => map(code, a, |code, a| code.ins().fcvt_from_sint(ty, a)),
        (Scalar::F32, Scalar::F64) => {
            let mut halves = Parts::new();
            for &part in a {
                let upper = parts::shuffle(code, [part; 2], types::F32X4, |byte| 8 + byte % 8);
                halves.extend([part, upper].map(|half| code.ins().fvpromote_low(half)));
            }
            halves
        }
        (Scalar::F64, Scalar::F32) => {
            let pack = |pair: &[Value]| {
                let pair = [0, 1].map(|at| code.ins().fvdemote(pair[at]));
                parts::shuffle(code, pair, ty, |byte| byte / 8 * 16 + byte % 8)
            };
            a.chunks(2).map(pack).collect()
        }
        _ => return None,
    })
}

/// A signed sum overflows if its sign is that of neither term.
fn overflows(code: &mut FuncCursor<'_>, op: Binary, a: Value, b: Value, scalar: Scalar) -> Value {
    let [x, y, sum] = match op {
        Binary::AddOverflows => [a, b, code.ins().iadd(a, b)],
        _ => [a, code.ins().bnot(b), code.ins().isub(a, b)],
    };
    let [x, y] = [x, y].map(|term| code.ins().bxor(term, sum));
    let (both, zero) = (code.ins().band(x, y), code.ins().bxor(a, a));
    binary(code, Binary::Lt, both, zero, scalar)
}

/// The scalar that is in every lane, if that is how the vector was made.
fn splatted(code: &FuncCursor<'_>, parts: &[Value]) -> Option<Value> {
    let ValueDef::Result(inst, _) = code.func.dfg.value_def(parts[0]) else { return None };
    let InstructionData::Unary { opcode: Opcode::Splat, arg } = code.func.dfg.insts[inst] else {
        return None;
    };
    parts.iter().all(|&part| part == parts[0]).then_some(arg)
}

fn map(
    code: &mut FuncCursor<'_>,
    a: &[Value],
    mut part: impl FnMut(&mut FuncCursor<'_>, Value) -> Value,
) -> Parts {
    a.iter().map(|&a| part(code, a)).collect()
}

fn zip(
    code: &mut FuncCursor<'_>,
    a: &[Value],
    b: &[Value],
    mut part: impl FnMut(&mut FuncCursor<'_>, Value, Value) -> Value,
) -> Parts {
    a.iter().zip(b).map(|(&a, &b)| part(code, a, b)).collect()
}
