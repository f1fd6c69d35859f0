//! Scalar conversions. Each method replaces the top of the stack.

use keelback_ir::low::{Binary, Scalar, Word};
use wasm_encoder::Instruction::*;

use super::Emitter;
use super::operand::{Operand, is_wide};

impl Emitter<'_> {
    pub(super) fn convert(&mut self, from: Scalar, to: Scalar) {
        match (from, to) {
            _ if from == to => {}
            (_, Scalar::Bool) => {
                self.push_constant(from, 0);
                self.by_type(from, [I32Ne, I64Ne, F32Ne, F64Ne]);
            }
            (Scalar::F32, Scalar::F64) => self.emit([F64PromoteF32]),
            (Scalar::F64, Scalar::F32) => self.emit([F32DemoteF64]),
            (Scalar::F32 | Scalar::F64, _) => self.truncate(from, to),
            (_, Scalar::F32 | Scalar::F64) => self.by_type(
                from,
                match (to, from.is_signed()) {
                    (Scalar::F32, true) => [F32ConvertI32S, F32ConvertI64S],
                    (Scalar::F32, false) => [F32ConvertI32U, F32ConvertI64U],
                    (_, true) => [F64ConvertI32S, F64ConvertI64S],
                    (_, false) => [F64ConvertI32U, F64ConvertI64U],
                },
            ),
            _ => {
                match (is_wide(from), is_wide(to)) {
                    (true, false) => self.emit([I32WrapI64]),
                    (false, true) if from.is_signed() => self.emit([I64ExtendI32S]),
                    (false, true) => self.emit([I64ExtendI32U]),
                    _ => {}
                }
                self.wrap(to);
            }
        }
    }

    fn truncate(&mut self, from: Scalar, to: Scalar) {
        self.by_type(
            to,
            match (from, to.is_signed()) {
                (Scalar::F32, true) => [I32TruncSatF32S, I64TruncSatF32S],
                (Scalar::F32, false) => [I32TruncSatF32U, I64TruncSatF32U],
                (_, true) => [I32TruncSatF64S, I64TruncSatF64S],
                (_, false) => [I32TruncSatF64U, I64TruncSatF64U],
            },
        );
        if to.bytes() < 4 {
            let max: Word = (1 << (8 * to.bytes() - u32::from(to.is_signed()))) - 1;
            self.clamp(Binary::Min, Operand::constant(to, max));
            if to.is_signed() {
                self.clamp(Binary::Max, Operand::constant(to, !max));
            }
        }
    }

    fn clamp(&mut self, op: Binary, bound: Operand<'static>) {
        let value = self.keep(bound.scalar);
        self.binary(op, value, bound);
    }

    pub(super) fn reinterpret(&mut self, from: Scalar, to: Scalar) {
        match (from, to) {
            _ if from == to => {}
            (Scalar::F32, _) => self.emit([I32ReinterpretF32]),
            (Scalar::F64, _) => self.emit([I64ReinterpretF64]),
            (_, Scalar::F32) => self.emit([F32ReinterpretI32]),
            (_, Scalar::F64) => self.emit([F64ReinterpretI64]),
            _ => self.convert(from, to),
        }
    }

    /// Brings an `i32` into the range of a narrower type.
    pub(super) fn wrap(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::I8 => self.emit([I32Extend8S]),
            Scalar::I16 => self.emit([I32Extend16S]),
            Scalar::U8 => self.emit([I32Const(0xff), I32And]),
            Scalar::U16 => self.emit([I32Const(0xffff), I32And]),
            _ => {}
        }
    }
}
