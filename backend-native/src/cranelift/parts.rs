//! How a value of any width is held in Cranelift's.
//!
//! A vector of numbers is cut into 128-bit parts. A narrower one, or one of bools or pointers, has
//! a part for each lane. A bool is an `i8` that is 0 or 1.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use keelback_ir::low::{Scalar, Ty};
use smallvec::{SmallVec, smallvec};

pub type Parts = SmallVec<[Value; 4]>;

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

pub fn part_type(ty: Ty) -> Type {
    let (scalar, lanes) = (scalar_type(ty.scalar), PART_BYTES / ty.scalar.bytes());
    let is_number = ty.scalar.is_int() || ty.scalar.is_float();
    scalar.by(lanes).filter(|_| is_number && u32::from(ty.lanes) >= lanes).unwrap_or(scalar)
}

pub fn part_types(ty: Ty) -> impl ExactSizeIterator<Item = Type> {
    let part = part_type(ty);
    std::iter::repeat_n(part, usize::from(ty.lanes) / part.lane_count() as usize)
}

pub fn splat(code: &mut FuncCursor<'_>, scalar: Value, ty: Ty) -> Parts {
    let part = part_type(ty);
    let value = if part.is_vector() { code.ins().splat(part, scalar) } else { scalar };
    smallvec![value; part_types(ty).len()]
}

pub fn lane(code: &mut FuncCursor<'_>, parts: &[Value], lane: u8) -> Value {
    match code.func.dfg.value_type(parts[0]).lane_count() as u8 {
        1 => parts[usize::from(lane)],
        lanes => code.ins().extractlane(parts[usize::from(lane / lanes)], lane % lanes),
    }
}

pub fn from_lanes(code: &mut FuncCursor<'_>, lanes: &[Value], ty: Ty) -> Parts {
    let part = part_type(ty);
    if !part.is_vector() {
        return lanes.into();
    }
    let pack = |lanes: &[Value]| {
        let first = code.ins().splat(part, lanes[0]);
        (1..).zip(&lanes[1..]).fold(first, |all, (at, &one)| code.ins().insertlane(all, one, at))
    };
    lanes.chunks(part.lane_count() as usize).map(pack).collect()
}
