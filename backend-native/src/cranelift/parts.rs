//! How a value of any width is held in Cranelift's.
//!
//! A vector of numbers is cut into 128-bit parts. A narrower one, or one of pointers, has a part for
//! each lane. A bool is an `i8` that is 0 or 1. A vector of them is a mask, with lanes as wide as
//! those of the comparison that made it, or of 64 bits when it crosses a jump or a call.

use std::cmp::Ordering;

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use keelback_ir::low::{Scalar, Ty};
use smallvec::{SmallVec, smallvec};

pub type Parts = SmallVec<[Value; 4]>;

use super::arithmetic::reinterpret;

const PART_BYTES: u32 = 16;

pub fn scalar_type(scalar: Scalar) -> Type {
    match scalar {
        Scalar::Bool | Scalar::I8 | Scalar::U8 => types::I8,
        Scalar::I16 | Scalar::U16 => types::I16,
        Scalar::I32 | Scalar::U32 => types::I32,
        Scalar::I64 | Scalar::U64 | Scalar::Ptr => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
    }
}

pub fn is_mask(ty: Ty) -> bool {
    ty.scalar == Scalar::Bool && ty.lanes > 1
}

pub fn part_type(ty: Ty) -> Type {
    if is_mask(ty) {
        return types::I64X2;
    }
    let (scalar, lanes) = (scalar_type(ty.scalar), PART_BYTES / ty.scalar.bytes());
    let is_number = ty.scalar.is_int() || ty.scalar.is_float();
    scalar.by(lanes).filter(|_| is_number && u32::from(ty.lanes) >= lanes).unwrap_or(scalar)
}

pub fn part_types(ty: Ty) -> impl ExactSizeIterator<Item = Type> {
    let part = part_type(ty);
    std::iter::repeat_n(part, usize::from(ty.lanes) / part.lane_count() as usize)
}

pub fn splat(code: &mut FuncCursor<'_>, scalar: Value, ty: Ty) -> Parts {
    let (part, scalar) = (part_type(ty), as_lane(code, scalar, ty));
    let value = if part.is_vector() { code.ins().splat(part, scalar) } else { scalar };
    smallvec![value; part_types(ty).len()]
}

pub fn lane(code: &mut FuncCursor<'_>, parts: &[Value], ty: Ty, lane: u8) -> Value {
    let value = match code.func.dfg.value_type(parts[0]).lane_count() as u8 {
        1 => parts[usize::from(lane)],
        lanes => code.ins().extractlane(parts[usize::from(lane / lanes)], lane % lanes),
    };
    if is_mask(ty) { code.ins().icmp_imm_u(IntCC::NotEqual, value, 0) } else { value }
}

pub fn from_lanes(code: &mut FuncCursor<'_>, lanes: &[Value], ty: Ty) -> Parts {
    let part = part_type(ty);
    let lanes: Parts = lanes.iter().map(|&scalar| as_lane(code, scalar, ty)).collect();
    if !part.is_vector() {
        return lanes;
    }
    let pack = |lanes: &[Value]| {
        let first = code.ins().splat(part, lanes[0]);
        (1..).zip(&lanes[1..]).fold(first, |all, (at, &one)| code.ins().insertlane(all, one, at))
    };
    lanes.chunks(part.lane_count() as usize).map(pack).collect()
}

fn as_lane(code: &mut FuncCursor<'_>, scalar: Value, ty: Ty) -> Value {
    if !is_mask(ty) {
        return scalar;
    }
    let wide = code.ins().uextend(types::I64, scalar);
    code.ins().ineg(wide)
}

/// The bytes in each lane of these parts.
pub fn width(code: &FuncCursor<'_>, parts: &[Value]) -> u32 {
    code.func.dfg.value_type(parts[0]).lane_type().bytes()
}

/// Integers or a mask with lanes of another width, which must fill a part: cut short, or extended.
pub fn resize(code: &mut FuncCursor<'_>, parts: &[Value], to: u32, signed: bool) -> Parts {
    let mut parts: Parts = parts.into();
    loop {
        let (from, ty) = (width(code, &parts), code.func.dfg.value_type(parts[0]));
        parts = match from.cmp(&to) {
            Ordering::Equal => return parts,
            Ordering::Greater => {
                let (half, ty) = (from / 2, ty.split_lanes().expect("its lanes are wide"));
                let low_halves = |byte| byte / half * from + byte % half;
                parts
                    .chunks(2)
                    .map(|pair| shuffle(code, [pair[0], pair[1]], ty, low_halves))
                    .collect()
            }
            Ordering::Less => {
                let halves = |&part: &Value| match signed {
                    true => [code.ins().swiden_low(part), code.ins().swiden_high(part)],
                    false => [code.ins().uwiden_low(part), code.ins().uwiden_high(part)],
                };
                parts.iter().flat_map(halves).collect()
            }
        };
    }
}

/// A part of type `ty`, each byte of which comes from this place in a pair of others.
pub fn shuffle(
    code: &mut FuncCursor<'_>,
    pair: [Value; 2],
    ty: Type,
    source: impl Fn(u32) -> u32,
) -> Value {
    let [a, b] = pair.map(|part| reinterpret(code, part, types::I8X16));
    let sources = (0..PART_BYTES).map(|byte| source(byte) as u8).collect();
    let sources = code.func.dfg.immediates.push(sources);
    let bytes = code.ins().shuffle(a, b, sources);
    reinterpret(code, bytes, ty)
}
