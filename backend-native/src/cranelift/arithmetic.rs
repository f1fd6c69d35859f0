//! Translates arithmetic to Cranelift's IR.

use std::cmp::Ordering;

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Type, Value};
use keelback_ir::low::{Arithmetic, Binary, Scalar, Ty, Unary, Word};

use super::parts::{self, Parts, scalar_type};
use super::vector;

pub fn constant(code: &mut FuncCursor<'_>, scalar: Scalar, word: Word) -> Value {
    let bits = word & Word::MAX >> (64 - 8 * scalar.bytes());
    match scalar {
        Scalar::F32 => code.ins().f32const(Ieee32::with_bits(word as u32)),
        Scalar::F64 => code.ins().f64const(Ieee64::with_bits(word)),
        _ => code.ins().iconst(scalar_type(scalar), bits as i64),
    }
}

pub fn reinterpret(code: &mut FuncCursor<'_>, value: Value, ty: Type) -> Value {
    if code.func.dfg.value_type(value) == ty {
        return value;
    }
    code.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
}

pub fn apply(
    code: &mut FuncCursor<'_>,
    op: Arithmetic,
    operands: &[(Ty, &[Value])],
    result: Ty,
) -> Parts {
    let operand = operands[operands.len() - 1].0.scalar;
    if result.lanes == 1 {
        let args: Parts = operands.iter().map(|(_, parts)| parts[0]).collect();
        return Parts::from_elem(one(code, op, &args, operand, result.scalar), 1);
    }
    if let Some(parts) = vector::apply(code, op, operands, result) {
        return parts;
    }
    let lane = |lane: u8| {
        // A select's condition may be one bool for all lanes.
        let pick = |&(ty, parts): &(Ty, _)| parts::lane(code, parts, ty, lane % ty.lanes);
        let args: Parts = operands.iter().map(pick).collect();
        one(code, op, &args, operand, result.scalar)
    };
    let lanes: Parts = (0..result.lanes).map(lane).collect();
    parts::from_lanes(code, &lanes, result)
}

pub fn one(
    code: &mut FuncCursor<'_>,
    op: Arithmetic,
    args: &[Value],
    from: Scalar,
    to: Scalar,
) -> Value {
    match op {
        Arithmetic::Unary(op) => unary(code, op, args[0], from),
        Arithmetic::Binary(op) => binary(code, op, args[0], args[1], from),
        Arithmetic::Fma => code.ins().fma(args[0], args[1], args[2]),
        Arithmetic::Select => code.ins().select(args[0], args[1], args[2]),
        Arithmetic::Convert => convert(code, args[0], from, to),
        Arithmetic::Reinterpret => reinterpret(code, args[0], scalar_type(to)),
        Arithmetic::Assume { .. } => args[0],
    }
}

fn unary(code: &mut FuncCursor<'_>, op: Unary, a: Value, ty: Scalar) -> Value {
    let ins = code.ins();
    match op {
        Unary::Neg if ty.is_float() => ins.fneg(a),
        Unary::Neg => ins.ineg(a),
        Unary::Abs if ty.is_float() => ins.fabs(a),
        Unary::Abs if ty.is_signed() => ins.iabs(a),
        Unary::Abs => a,
        Unary::Not if ty == Scalar::Bool => ins.icmp_imm_u(IntCC::Equal, a, 0),
        Unary::Not => ins.bnot(a),
        Unary::Sqrt => ins.sqrt(a),
        Unary::Floor => ins.floor(a),
        Unary::Ceil => ins.ceil(a),
        Unary::Trunc => ins.trunc(a),
        Unary::Round => ins.nearest(a),
        Unary::LeadingZeros => ins.clz(a),
        Unary::TrailingZeros => ins.ctz(a),
        Unary::CountOnes => ins.popcnt(a),
    }
}

pub fn binary(code: &mut FuncCursor<'_>, op: Binary, a: Value, b: Value, ty: Scalar) -> Value {
    let (ins, float, signed) = (code.ins(), ty.is_float(), ty.is_signed());
    match op {
        Binary::Add if float => ins.fadd(a, b),
        Binary::Add | Binary::AddExact => ins.iadd(a, b),
        Binary::Sub if float => ins.fsub(a, b),
        Binary::Sub | Binary::SubExact => ins.isub(a, b),
        Binary::Mul if float => ins.fmul(a, b),
        Binary::Mul | Binary::MulExact => ins.imul(a, b),
        Binary::AddOverflows if signed => ins.sadd_overflow(a, b).1,
        Binary::AddOverflows => ins.uadd_overflow(a, b).1,
        Binary::SubOverflows if signed => ins.ssub_overflow(a, b).1,
        Binary::SubOverflows => ins.usub_overflow(a, b).1,
        Binary::MulOverflows if signed => ins.smul_overflow(a, b).1,
        Binary::MulOverflows => ins.umul_overflow(a, b).1,
        Binary::MulHigh if signed => ins.smulhi(a, b),
        Binary::MulHigh => ins.umulhi(a, b),
        Binary::Div if float => ins.fdiv(a, b),
        Binary::Div if signed => ins.sdiv(a, b),
        Binary::Div => ins.udiv(a, b),
        Binary::Rem if signed => ins.srem(a, b),
        Binary::Rem => ins.urem(a, b),
        Binary::Min if signed => ins.smin(a, b),
        Binary::Min => ins.umin(a, b),
        Binary::Max if signed => ins.smax(a, b),
        Binary::Max => ins.umax(a, b),
        Binary::CopySign => ins.fcopysign(a, b),
        Binary::And => ins.band(a, b),
        Binary::Or => ins.bor(a, b),
        Binary::Xor => ins.bxor(a, b),
        Binary::Shl => ins.ishl(a, b),
        Binary::Shr if signed => ins.sshr(a, b),
        Binary::Shr => ins.ushr(a, b),
        Binary::Eq if float => ins.fcmp(FloatCC::Equal, a, b),
        Binary::Eq => ins.icmp(IntCC::Equal, a, b),
        Binary::Ne if float => ins.fcmp(FloatCC::NotEqual, a, b),
        Binary::Ne => ins.icmp(IntCC::NotEqual, a, b),
        Binary::Lt if float => ins.fcmp(FloatCC::LessThan, a, b),
        Binary::Lt if signed => ins.icmp(IntCC::SignedLessThan, a, b),
        Binary::Lt | Binary::Below => ins.icmp(IntCC::UnsignedLessThan, a, b),
        Binary::Le if float => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
        Binary::Le if signed => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
        Binary::Le => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
        Binary::AddAnyOrder | Binary::MulAnyOrder => unreachable!("the graph is legal"),
    }
}

fn convert(code: &mut FuncCursor<'_>, a: Value, from: Scalar, to: Scalar) -> Value {
    let ty = scalar_type(to);
    match (from, to) {
        _ if from == to => a,
        (_, Scalar::Bool) => {
            let zero = constant(code, from, 0);
            binary(code, Binary::Ne, a, zero, from)
        }
        (Scalar::F32, Scalar::F64) => code.ins().fpromote(ty, a),
        (Scalar::F64, Scalar::F32) => code.ins().fdemote(ty, a),
        (Scalar::U64, _) if to.is_float() => code.ins().fcvt_from_uint(ty, a),
        _ if to.is_float() => {
            let wide = convert(code, a, from, Scalar::I64);
            code.ins().fcvt_from_sint(ty, wide)
        }
        _ if from.is_float() => saturate(code, a, to),
        _ => match from.bytes().cmp(&to.bytes()) {
            Ordering::Less if from.is_signed() => code.ins().sextend(ty, a),
            Ordering::Less => code.ins().uextend(ty, a),
            Ordering::Equal => a,
            Ordering::Greater => code.ins().ireduce(ty, a),
        },
    }
}

/// Cranelift converts floats only to integers of 32 bits and more.
fn saturate(code: &mut FuncCursor<'_>, float: Value, to: Scalar) -> Value {
    let ty = scalar_type(to);
    if to.bytes() >= 4 {
        return match to.is_signed() {
            true => code.ins().fcvt_to_sint_sat(ty, float),
            false => code.ins().fcvt_to_uint_sat(ty, float),
        };
    }
    let size = 1i64 << ty.bits();
    let min = if to.is_signed() { -size / 2 } else { 0 };
    let [min, max] = [min, min + size - 1].map(|bound| constant(code, Scalar::I32, bound as Word));
    let wide = saturate(code, float, Scalar::I32);
    let above = code.ins().smax(wide, min);
    let inside = code.ins().smin(above, max);
    code.ins().ireduce(ty, inside)
}
