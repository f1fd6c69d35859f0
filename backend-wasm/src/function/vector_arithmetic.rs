//! The arithmetic that Wasm has vector instructions for. Each method gives `None`, and emits
//! nothing, if it has none.

use keelback_ir::low::{Arithmetic, Binary, Op, Scalar, Ty, Unary};
use wasm_encoder::Instruction::{self, *};

use super::Emitter;
use super::operand::is_wide;
use super::vector::{Vector, by_width, repeated, shuffle};

type Simd = Instruction<'static>;

impl<'a> Emitter<'a> {
    pub(super) fn simd(&mut self, op: Op, operands: &[Vector<'a>], ty: Ty) -> Option<Vector<'a>> {
        let Op::Arithmetic(op) = op else { return None };
        let first = &operands[0];
        match op {
            Arithmetic::Unary(op) => Some(self.zip(ty, [first], &[unary(op, ty.scalar)?])),
            Arithmetic::Binary(op) => self.simd_binary(op, first, &operands[1], ty),
            Arithmetic::Select => {
                Some(self.zip(ty, [&operands[1], &operands[2], first], &[V128Bitselect]))
            }
            Arithmetic::Convert => self.simd_convert(first, ty),
            Arithmetic::Reinterpret | Arithmetic::Assume { .. } => {
                Some(Vector { ty, splat: None, ..first.clone() })
            }
            Arithmetic::Fma => None,
        }
    }

    /// Applies `code` to each part of the operands. Masks take the width of the first operand.
    fn zip<const N: usize>(
        &mut self,
        ty: Ty,
        operands: [&Vector<'a>; N],
        code: &[Simd],
    ) -> Vector<'a> {
        let width = operands[0].width;
        let operands = operands.map(|vector| self.resize(vector.clone(), width));
        self.build(ty, width, |this, part| {
            operands.iter().for_each(|vector| this.emit([LocalGet(vector.parts[part])]));
            code.iter().for_each(|instruction| this.emit([instruction.clone()]));
        })
    }

    fn simd_binary(
        &mut self,
        op: Binary,
        left: &Vector<'a>,
        right: &Vector<'a>,
        ty: Ty,
    ) -> Option<Vector<'a>> {
        let (scalar, width) = (left.ty.scalar, left.width);
        if let Some(instruction) = binary(op, scalar, width) {
            return Some(self.zip(ty, [left, right], &[instruction]));
        }
        let sign = repeated(1 << (8 * width - 1), width);
        Some(match op {
            _ if matches!(scalar, Scalar::Bool | Scalar::Ptr) => return None,
            Binary::CopySign => self.zip(ty, [right, left], &[sign, V128Bitselect]),
            Binary::Shl | Binary::Shr => {
                let count = right.splat?;
                let shift = by_width(
                    width,
                    match (op, scalar.is_signed()) {
                        (Binary::Shl, _) => [I8x16Shl, I16x8Shl, I32x4Shl, I64x2Shl],
                        (_, true) => [I8x16ShrS, I16x8ShrS, I32x4ShrS, I64x2ShrS],
                        (_, false) => [I8x16ShrU, I16x8ShrU, I32x4ShrU, I64x2ShrU],
                    },
                );
                self.build(ty, width, |this, part| {
                    this.emit([LocalGet(left.parts[part])]);
                    this.push(count);
                    if is_wide(scalar) {
                        this.emit([I32WrapI64]);
                    }
                    this.emit([shift.clone()]);
                })
            }
            // What is left of these is on 64-bit lanes, which only compare as signed.
            Binary::Lt | Binary::Le | Binary::Below => {
                let flip = [sign, V128Xor];
                let [left, right] = [left, right].map(|side| self.zip(side.ty, [side], &flip));
                self.zip(ty, [&left, &right], &[if op == Binary::Le { I64x2LeS } else { I64x2LtS }])
            }
            Binary::Min | Binary::Max => {
                let less = self.simd_binary(Binary::Lt, left, right, mask_of(ty))?;
                let (then, otherwise) =
                    if op == Binary::Min { (left, right) } else { (right, left) };
                self.zip(ty, [then, otherwise, &less], &[V128Bitselect])
            }
            Binary::AddOverflows | Binary::SubOverflows if scalar.is_signed() => {
                // Without overflow, the result is below `left` just when the step is downward.
                let zero = self.build(left.ty, width, |this, _| this.emit([V128Const(0)]));
                let (step, lesser, greater) = match op {
                    Binary::AddOverflows => (Binary::Add, right, &zero),
                    _ => (Binary::Sub, &zero, right),
                };
                let result = self.simd_binary(step, left, right, left.ty)?;
                let fell = self.simd_binary(Binary::Lt, &result, left, ty)?;
                let downward = self.simd_binary(Binary::Lt, lesser, greater, ty)?;
                self.zip(ty, [&fell, &downward], &[V128Xor])
            }
            _ => return None,
        })
    }

    fn simd_convert(&mut self, vector: &Vector<'a>, ty: Ty) -> Option<Vector<'a>> {
        let (from, to) = (vector.ty.scalar, ty.scalar);
        let retyped = |vector| Vector { ty, splat: None, ..vector };
        Some(match (from, to) {
            _ if from == to => vector.clone(),
            (Scalar::Ptr, _) | (_, Scalar::Ptr) => return None,
            (_, Scalar::Bool) => {
                self.zip(ty, [vector], &[V128Const(0), binary(Binary::Ne, from, vector.width)?])
            }
            (Scalar::Bool, _) => {
                let one = match to {
                    Scalar::F32 => 1_f32.to_bits().into(),
                    Scalar::F64 => 1_f64.to_bits(),
                    _ => 1,
                };
                let mask = self.resize(vector.clone(), to.bytes());
                self.zip(ty, [&mask], &[repeated(one, to.bytes()), V128And])
            }
            _ if from.is_int() && to.is_int() => retyped(self.resize(vector.clone(), to.bytes())),
            (Scalar::F32, Scalar::F64) => self.double(vector, ty, F64x2PromoteLowF32x4),
            (Scalar::F64, Scalar::F32) => self.halve(vector, ty, F32x4DemoteF64x2Zero),
            (Scalar::F32, Scalar::I32) => self.zip(ty, [vector], &[I32x4TruncSatF32x4S]),
            (Scalar::F32, Scalar::U32) => self.zip(ty, [vector], &[I32x4TruncSatF32x4U]),
            (Scalar::F64, Scalar::I32) => self.halve(vector, ty, I32x4TruncSatF64x2SZero),
            (Scalar::F64, Scalar::U32) => self.halve(vector, ty, I32x4TruncSatF64x2UZero),
            _ if from.is_int() && from.bytes() <= 4 => {
                let ints = self.resize(vector.clone(), 4);
                match (to, from == Scalar::U32) {
                    (Scalar::F32, false) => self.zip(ty, [&ints], &[F32x4ConvertI32x4S]),
                    (Scalar::F32, true) => self.zip(ty, [&ints], &[F32x4ConvertI32x4U]),
                    (_, false) => self.double(&ints, ty, F64x2ConvertLowI32x4S),
                    (_, true) => self.double(&ints, ty, F64x2ConvertLowI32x4U),
                }
            }
            _ => return None,
        })
    }

    /// Lanes of 4 bytes to lanes of 8, with an instruction that reads the lower two.
    fn double(&mut self, vector: &Vector<'a>, ty: Ty, convert: Simd) -> Vector<'a> {
        self.build(ty, 8, |this, index| {
            let part = vector.parts[index / 2];
            this.emit([LocalGet(part)]);
            if index % 2 == 1 {
                this.emit([LocalGet(part), shuffle(|byte| 8 + byte % 8)]);
            }
            this.emit([convert.clone()]);
        })
    }

    /// Lanes of 8 bytes to lanes of 4, with an instruction that writes the lower two.
    fn halve(&mut self, vector: &Vector<'a>, ty: Ty, convert: Simd) -> Vector<'a> {
        self.build(ty, 4, |this, index| {
            this.emit([LocalGet(vector.parts[2 * index]), convert.clone()]);
            if let Some(&upper) = vector.parts.get(2 * index + 1) {
                let lower_halves = shuffle(|byte| byte / 8 * 16 + byte % 8);
                this.emit([LocalGet(upper), convert.clone(), lower_halves]);
            }
        })
    }
}

fn mask_of(ty: Ty) -> Ty {
    Ty { scalar: Scalar::Bool, ..ty }
}

fn unary(op: Unary, scalar: Scalar) -> Option<Simd> {
    let float = |single, double| if scalar == Scalar::F32 { single } else { double };
    let int = |choices| by_width(scalar.bytes(), choices);
    Some(match op {
        Unary::Not => V128Not,
        Unary::Neg if scalar.is_float() => float(F32x4Neg, F64x2Neg),
        Unary::Neg => int([I8x16Neg, I16x8Neg, I32x4Neg, I64x2Neg]),
        Unary::Abs if scalar.is_float() => float(F32x4Abs, F64x2Abs),
        Unary::Abs if scalar.is_signed() => int([I8x16Abs, I16x8Abs, I32x4Abs, I64x2Abs]),
        Unary::Sqrt => float(F32x4Sqrt, F64x2Sqrt),
        Unary::Floor => float(F32x4Floor, F64x2Floor),
        Unary::Ceil => float(F32x4Ceil, F64x2Ceil),
        Unary::Trunc => float(F32x4Trunc, F64x2Trunc),
        Unary::Round => float(F32x4Nearest, F64x2Nearest),
        Unary::CountOnes if scalar.bytes() == 1 => I8x16Popcnt,
        _ => return None,
    })
}

/// The one instruction that does `op`, if there is one.
fn binary(op: Binary, scalar: Scalar, width: u32) -> Option<Simd> {
    use Binary::*;
    if scalar.is_float() {
        let [single, double] = match op {
            Add => [F32x4Add, F64x2Add],
            Sub => [F32x4Sub, F64x2Sub],
            Mul => [F32x4Mul, F64x2Mul],
            Div => [F32x4Div, F64x2Div],
            Eq => [F32x4Eq, F64x2Eq],
            Ne => [F32x4Ne, F64x2Ne],
            Lt => [F32x4Lt, F64x2Lt],
            Le => [F32x4Le, F64x2Le],
            _ => return None,
        };
        return Some(if width == 4 { single } else { double });
    }
    let choices: &[Simd] = match (op, scalar.is_signed()) {
        (And, _) => return Some(V128And),
        (Or, _) => return Some(V128Or),
        (Xor, _) => return Some(V128Xor),
        (Eq, _) => &[I8x16Eq, I16x8Eq, I32x4Eq, I64x2Eq],
        (Ne, _) => &[I8x16Ne, I16x8Ne, I32x4Ne, I64x2Ne],
        (Add | AddExact, _) => &[I8x16Add, I16x8Add, I32x4Add, I64x2Add],
        (Sub | SubExact, _) => &[I8x16Sub, I16x8Sub, I32x4Sub, I64x2Sub],
        (Mul | MulExact, _) if width == 1 => return None,
        (Mul | MulExact, _) => &[Unreachable, I16x8Mul, I32x4Mul, I64x2Mul],
        (Lt, true) => &[I8x16LtS, I16x8LtS, I32x4LtS, I64x2LtS],
        (Lt | Below, _) => &[I8x16LtU, I16x8LtU, I32x4LtU],
        (Le, true) => &[I8x16LeS, I16x8LeS, I32x4LeS, I64x2LeS],
        (Le, false) => &[I8x16LeU, I16x8LeU, I32x4LeU],
        (Min, true) => &[I8x16MinS, I16x8MinS, I32x4MinS],
        (Min, false) => &[I8x16MinU, I16x8MinU, I32x4MinU],
        (Max, true) => &[I8x16MaxS, I16x8MaxS, I32x4MaxS],
        (Max, false) => &[I8x16MaxU, I16x8MaxU, I32x4MaxU],
        _ => return None,
    };
    choices.get(width.ilog2() as usize).cloned()
}
