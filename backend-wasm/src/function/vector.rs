//! Vectors of any width, as runs of `v128`s.
//!
//! Lanes lie as they do in memory, and one that is narrower than a `v128` leaves the rest of it
//! unspecified. Bools are masks, with lanes as wide as those of the comparison that made them.

use keelback_ir::Value;
use keelback_ir::low::{Inst, Op, Scalar, Ty, Word};
use smallvec::SmallVec;
use wasm_encoder::Instruction::{self, *};
use wasm_encoder::ValType;

use super::operand::Operand;
use super::{Emitter, Home};

#[derive(Clone)]
pub(super) struct Vector<'a> {
    pub ty: Ty,
    /// The bytes in a lane.
    pub width: u32,
    /// Locals.
    pub parts: SmallVec<[u32; 4]>,
    /// What every lane holds, if that is known.
    pub splat: Option<Operand<'a>>,
}

impl Vector<'_> {
    fn bytes(&self) -> u32 {
        self.width * u32::from(self.ty.lanes)
    }
}

/// The lane width with which a vector crosses a call or a jump.
fn carrier_width(ty: Ty) -> u32 {
    match ty.scalar {
        Scalar::Bool => (16 / u32::from(ty.lanes)).max(1),
        scalar => scalar.bytes(),
    }
}

pub(super) fn carrier_parts(ty: Ty) -> usize {
    part_count(ty, carrier_width(ty))
}

fn part_count(ty: Ty, width: u32) -> usize {
    (u32::from(ty.lanes) * width).div_ceil(16) as usize
}

/// The choice for lanes of 1, 2, 4 or 8 bytes.
pub(super) fn by_width<T: Clone>(width: u32, choices: [T; 4]) -> T {
    choices[width.ilog2() as usize].clone()
}

/// A `v128` with the low bytes of `word` in every lane.
pub(super) fn repeated(word: Word, width: u32) -> Instruction<'static> {
    let bytes = std::array::from_fn(|index| word.to_le_bytes()[index % width as usize]);
    V128Const(i128::from_le_bytes(bytes))
}

pub(super) fn shuffle(source: impl Fn(u32) -> u32) -> Instruction<'static> {
    I8x16Shuffle(std::array::from_fn(|byte| source(byte as u32) as u8))
}

impl<'a> Emitter<'a> {
    pub(super) fn vector(&self, value: Value) -> Vector<'a> {
        let Home::Vector(vector) = self.home(value) else { unreachable!("{value} is a vector") };
        vector.clone()
    }

    pub(super) fn new_vector(&mut self, ty: Ty) -> Vector<'a> {
        let parts = (0..carrier_parts(ty)).map(|_| self.locals.take(ValType::V128)).collect();
        Vector { ty, width: carrier_width(ty), parts, splat: None }
    }

    /// A vector of what `push_part` pushes for each index.
    pub(super) fn build(
        &mut self,
        ty: Ty,
        width: u32,
        mut push_part: impl FnMut(&mut Self, usize),
    ) -> Vector<'a> {
        let part = |index| {
            self.locals_scope(|this| push_part(this, index));
            let local = self.locals.take(ValType::V128);
            self.emit([LocalSet(local)]);
            local
        };
        Vector { ty, width, parts: (0..part_count(ty, width)).map(part).collect(), splat: None }
    }

    pub(super) fn vector_operation(&mut self, op: Op, inst: &'a Inst, ty: Ty) -> Vector<'a> {
        let args = &inst.args[..];
        match op {
            Op::Const(word) => self.splat(Operand::constant(ty.scalar, word), ty),
            Op::Splat => self.splat(self.operand(args[0]), ty),
            Op::Lanes => self.gather(ty, |this, lane| this.push(this.operand(args[lane as usize]))),
            Op::Load(_) => self.load_vector(self.operand(args[0]), ty),
            Op::Arithmetic(_) | Op::Offset => {
                let widen = |&arg: &Value| match self.home(arg).clone() {
                    Home::Vector(vector) => vector,
                    Home::Scalar(one) => self.splat(one, Ty { scalar: one.scalar, ..ty }),
                };
                let operands: Vec<_> = args.iter().map(widen).collect();
                self.simd(op, &operands, ty).unwrap_or_else(|| self.by_lanes(op, &operands, ty))
            }
            _ => unreachable!("`{op}` gives no vector"),
        }
    }

    /// For what Wasm has no vector instruction.
    fn by_lanes(&mut self, op: Op, operands: &[Vector<'a>], ty: Ty) -> Vector<'a> {
        self.gather(ty, |this, lane| {
            let scalar = |vector: &Vector<'a>| {
                vector.splat.unwrap_or_else(|| {
                    this.push_lane(vector, lane);
                    this.keep(vector.ty.scalar)
                })
            };
            let scalars: Vec<_> = operands.iter().map(scalar).collect();
            this.lane_operation(op, &scalars, ty.scalar);
        })
    }

    /// A vector of the scalars that `push_lane` pushes.
    fn gather(&mut self, ty: Ty, mut push_lane: impl FnMut(&mut Self, u8)) -> Vector<'a> {
        let width = carrier_width(ty);
        let per_part = ty.lanes.min(16 / width as u8);
        self.build(ty, width, |this, part| {
            for lane in 0..per_part {
                this.locals_scope(|this| push_lane(this, part as u8 * per_part + lane));
                this.insert(ty.scalar, width, lane);
            }
        })
    }

    fn splat(&mut self, operand: Operand<'a>, ty: Ty) -> Vector<'a> {
        let (operand, width) = (self.pin(operand), carrier_width(ty));
        let local = self.locals.take(ValType::V128);
        self.push(operand);
        self.insert(ty.scalar, width, 0);
        self.emit([LocalSet(local)]);
        Vector {
            ty,
            width,
            parts: smallvec::smallvec![local; carrier_parts(ty)],
            splat: Some(operand),
        }
    }

    /// Pops a scalar. Lane zero starts a new `v128`; any other goes into the one on the stack.
    fn insert(&mut self, scalar: Scalar, width: u32, lane: u8) {
        if scalar == Scalar::Bool {
            self.emit([I32Const(-1), I32Mul]);
        }
        match scalar {
            Scalar::Bool if width == 8 => self.emit([I64ExtendI32S]),
            Scalar::Ptr => self.emit([I64ExtendI32U]),
            _ => {}
        }
        let (start, replace) = match (scalar, width) {
            (Scalar::F32, _) => (F32x4Splat, F32x4ReplaceLane(lane)),
            (Scalar::F64, _) => (F64x2Splat, F64x2ReplaceLane(lane)),
            (_, 1) => (I8x16Splat, I8x16ReplaceLane(lane)),
            (_, 2) => (I16x8Splat, I16x8ReplaceLane(lane)),
            (_, 4) => (I32x4Splat, I32x4ReplaceLane(lane)),
            _ => (I64x2Splat, I64x2ReplaceLane(lane)),
        };
        self.emit([if lane == 0 { start } else { replace }]);
    }

    pub(super) fn push_lane(&mut self, vector: &Vector<'a>, lane: u8) {
        let start = u32::from(lane) * vector.width;
        let (byte, lane) = ((start % 16) as u8, (start % 16 / vector.width) as u8);
        self.emit([LocalGet(vector.parts[start as usize / 16])]);
        match vector.ty.scalar {
            Scalar::Bool => self.emit([I8x16ExtractLaneU(byte), I32Const(1), I32And]),
            Scalar::I8 => self.emit([I8x16ExtractLaneS(lane)]),
            Scalar::U8 => self.emit([I8x16ExtractLaneU(lane)]),
            Scalar::I16 => self.emit([I16x8ExtractLaneS(lane)]),
            Scalar::U16 => self.emit([I16x8ExtractLaneU(lane)]),
            Scalar::I32 | Scalar::U32 | Scalar::Ptr => self.emit([I32x4ExtractLane(byte / 4)]),
            Scalar::I64 | Scalar::U64 => self.emit([I64x2ExtractLane(lane)]),
            Scalar::F32 => self.emit([F32x4ExtractLane(lane)]),
            Scalar::F64 => self.emit([F64x2ExtractLane(lane)]),
        }
    }

    pub(super) fn any_lane(&mut self, mask: &Vector<'a>) {
        self.emit([LocalGet(mask.parts[0])]);
        mask.parts[1..].iter().for_each(|&part| self.emit([LocalGet(part), V128Or]));
        if mask.bytes() < 16 {
            self.emit([V128Const((1 << (8 * mask.bytes())) - 1), V128And]);
        }
        self.emit([V128AnyTrue]);
    }

    pub(super) fn push_carrier(&mut self, vector: Vector<'a>) {
        let width = carrier_width(vector.ty);
        self.resize(vector, width).parts.iter().for_each(|&part| self.emit([LocalGet(part)]));
    }

    fn load_vector(&mut self, pointer: Operand<'a>, ty: Ty) -> Vector<'a> {
        let (pointer, width) = (self.pin(pointer), ty.scalar.bytes());
        self.build(ty, width, |this, part| {
            let at = this.address(pointer, 16 * part as u32);
            this.emit([match u32::from(ty.lanes) * width {
                2 => V128Load16Splat(at),
                4 => V128Load32Zero(at),
                8 => V128Load64Zero(at),
                _ => V128Load(at),
            }]);
            if ty.scalar == Scalar::Bool {
                this.emit([V128Const(0), I8x16Ne]);
            }
        })
    }

    pub(super) fn store_vector(&mut self, pointer: Operand<'a>, vector: Vector<'a>) {
        let (pointer, scalar) = (self.pin(pointer), vector.ty.scalar);
        let vector = self.resize(vector, scalar.bytes());
        for (offset, &part) in (0..).step_by(16).zip(&vector.parts) {
            let memarg = self.address(pointer, offset);
            self.emit([LocalGet(part)]);
            if scalar == Scalar::Bool {
                self.emit([I8x16Neg]);
            }
            self.emit([match vector.bytes() {
                2 => V128Store16Lane { memarg, lane: 0 },
                4 => V128Store32Lane { memarg, lane: 0 },
                8 => V128Store64Lane { memarg, lane: 0 },
                _ => V128Store(memarg),
            }]);
        }
    }

    /// Integers or masks with lanes of another width: cut short, or extended.
    pub(super) fn resize(&mut self, mut vector: Vector<'a>, to: u32) -> Vector<'a> {
        while vector.width != to {
            let Vector { ty, width, ref parts, .. } = vector;
            vector = if width > to {
                let half = width / 2;
                self.build(ty, half, |this, index| {
                    let upper = parts.get(2 * index + 1).unwrap_or(&parts[2 * index]);
                    let low_halves = shuffle(|byte| byte / half * width + byte % half);
                    this.emit([LocalGet(parts[2 * index]), LocalGet(*upper), low_halves]);
                })
            } else {
                let halves = match (width, ty.scalar.is_unsigned()) {
                    (1, true) => [I16x8ExtendLowI8x16U, I16x8ExtendHighI8x16U],
                    (1, false) => [I16x8ExtendLowI8x16S, I16x8ExtendHighI8x16S],
                    (2, true) => [I32x4ExtendLowI16x8U, I32x4ExtendHighI16x8U],
                    (2, false) => [I32x4ExtendLowI16x8S, I32x4ExtendHighI16x8S],
                    (_, true) => [I64x2ExtendLowI32x4U, I64x2ExtendHighI32x4U],
                    (_, false) => [I64x2ExtendLowI32x4S, I64x2ExtendHighI32x4S],
                };
                self.build(ty, 2 * width, |this, index| {
                    this.emit([LocalGet(parts[index / 2]), halves[index % 2].clone()]);
                })
            };
        }
        vector
    }
}
