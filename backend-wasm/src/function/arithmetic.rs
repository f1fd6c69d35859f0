//! Scalar arithmetic. Each method pushes one result.

use keelback_ir::low::{Arithmetic, Binary, Op, Scalar, Unary, Word};
use wasm_encoder::Instruction::*;
use wasm_encoder::{BlockType, ValType};

use super::Emitter;
use super::operand::{Operand, Place, is_wide};
use crate::module::fma_routine;

impl<'a> Emitter<'a> {
    /// An operation that works lane by lane, on one lane.
    pub(super) fn lane_operation(&mut self, op: Op, operands: &[Operand<'a>], result: Scalar) {
        let first = operands[0];
        let Op::Arithmetic(op) = op else {
            self.push_all([first, operands[1]]);
            return self.emit([I32WrapI64, I32Add]);
        };
        match op {
            Arithmetic::Unary(op) => self.unary(op, first),
            Arithmetic::Binary(op) => self.binary(op, first, operands[1]),
            Arithmetic::Fma => self.fma(operands),
            Arithmetic::Select => {
                self.push_all([operands[1], operands[2], first]);
                self.emit([Select]);
            }
            Arithmetic::Convert => {
                self.push(first);
                self.convert(first.scalar, result);
            }
            Arithmetic::Reinterpret => {
                self.push(first);
                self.reinterpret(first.scalar, result);
            }
            Arithmetic::Assume { .. } => self.push(first),
        }
    }

    fn unary(&mut self, op: Unary, operand: Operand<'a>) {
        let scalar = operand.scalar;
        if scalar.is_float() {
            self.push(operand);
            let [single, double] = match op {
                Unary::Neg => [F32Neg, F64Neg],
                Unary::Abs => [F32Abs, F64Abs],
                Unary::Sqrt => [F32Sqrt, F64Sqrt],
                Unary::Floor => [F32Floor, F64Floor],
                Unary::Ceil => [F32Ceil, F64Ceil],
                Unary::Trunc => [F32Trunc, F64Trunc],
                Unary::Round => [F32Nearest, F64Nearest],
                _ => unreachable!("{op:?} takes no float"),
            };
            return self.emit([if scalar == Scalar::F32 { single } else { double }]);
        }
        let constant = |word| Operand::constant(scalar, word);
        let bits = 8 * scalar.bytes();
        match op {
            Unary::Neg => self.binary(Binary::Sub, constant(0), operand),
            Unary::Abs if scalar.is_signed() => {
                let operand = self.pin(operand);
                self.unary(Unary::Neg, operand);
                self.push(operand);
                self.binary(Binary::Lt, operand, constant(0));
                self.emit([Select]);
            }
            Unary::Abs => self.push(operand),
            Unary::Not if scalar == Scalar::Bool => {
                self.push(operand);
                self.emit([I32Eqz]);
            }
            Unary::Not => self.binary(Binary::Xor, operand, constant(scalar.normalize(Word::MAX))),
            Unary::LeadingZeros | Unary::TrailingZeros | Unary::CountOnes if bits < 32 => {
                self.push(operand);
                self.emit([I32Const((1 << bits) - 1), I32And]);
                match op {
                    Unary::LeadingZeros => self.emit([I32Clz, I32Const(32 - bits as i32), I32Sub]),
                    Unary::TrailingZeros => self.emit([I32Const(1 << bits), I32Or, I32Ctz]),
                    _ => self.emit([I32Popcnt]),
                }
            }
            _ => {
                self.push(operand);
                self.by_type(
                    scalar,
                    match op {
                        Unary::LeadingZeros => [I32Clz, I64Clz],
                        Unary::TrailingZeros => [I32Ctz, I64Ctz],
                        Unary::CountOnes => [I32Popcnt, I64Popcnt],
                        _ => unreachable!("{op:?} takes no integer"),
                    },
                );
            }
        }
    }

    pub(super) fn binary(&mut self, op: Binary, left: Operand<'a>, right: Operand<'a>) {
        use Binary::*;
        let scalar = left.scalar;
        match op {
            AddOverflows => return self.overflows(Add, left, right),
            SubOverflows => return self.overflows(Sub, left, right),
            MulOverflows => return self.overflows(Mul, left, right),
            MulHigh => return self.multiply_high(left, right),
            Min | Max => {
                let (left, right) = (self.pin(left), self.pin(right));
                self.push_all(if op == Min { [left, right] } else { [right, left] });
                self.binary(Lt, left, right);
                return self.emit([Select]);
            }
            _ => self.push_all([left, right]),
        }
        if matches!(op, Shl | Shr) && scalar.bytes() < 4 {
            self.emit([I32Const(8 * scalar.bytes() as i32 - 1), I32And]);
        }
        match (op, scalar.is_signed()) {
            (Add | AddExact, _) => self.by_type(scalar, [I32Add, I64Add, F32Add, F64Add]),
            (Sub | SubExact, _) => self.by_type(scalar, [I32Sub, I64Sub, F32Sub, F64Sub]),
            (Mul | MulExact, _) => self.by_type(scalar, [I32Mul, I64Mul, F32Mul, F64Mul]),
            (Div, true) => self.by_type(scalar, [I32DivS, I64DivS]),
            (Div, false) => self.by_type(scalar, [I32DivU, I64DivU, F32Div, F64Div]),
            (Rem, true) => self.by_type(scalar, [I32RemS, I64RemS]),
            (Rem, false) => self.by_type(scalar, [I32RemU, I64RemU]),
            (CopySign, _) if scalar == Scalar::F32 => self.emit([F32Copysign]),
            (CopySign, _) => self.emit([F64Copysign]),
            (And, _) => self.by_type(scalar, [I32And, I64And]),
            (Or, _) => self.by_type(scalar, [I32Or, I64Or]),
            (Xor, _) => self.by_type(scalar, [I32Xor, I64Xor]),
            (Shl, _) => self.by_type(scalar, [I32Shl, I64Shl]),
            (Shr, true) => self.by_type(scalar, [I32ShrS, I64ShrS]),
            (Shr, false) => self.by_type(scalar, [I32ShrU, I64ShrU]),
            (Eq, _) => self.by_type(scalar, [I32Eq, I64Eq, F32Eq, F64Eq]),
            (Ne, _) => self.by_type(scalar, [I32Ne, I64Ne, F32Ne, F64Ne]),
            (Lt, true) => self.by_type(scalar, [I32LtS, I64LtS]),
            (Lt | Below, _) => self.by_type(scalar, [I32LtU, I64LtU, F32Lt, F64Lt]),
            (Le, true) => self.by_type(scalar, [I32LeS, I64LeS]),
            (Le, false) => self.by_type(scalar, [I32LeU, I64LeU, F32Le, F64Le]),
            _ => unreachable!("{op:?} is not legal"),
        }
        if matches!(op, Add | Sub | Mul | AddExact | SubExact | MulExact | Shl) {
            self.wrap(scalar);
        }
    }

    fn overflows(&mut self, op: Binary, left: Operand<'a>, right: Operand<'a>) {
        let scalar = left.scalar;
        match (left.place, right.place) {
            (_, Place::Const(word)) => return self.overflows_with(op, left, word),
            (Place::Const(word), _) if op != Binary::Sub => {
                return self.overflows_with(op, right, word);
            }
            _ => {}
        }
        let (left, right) = (self.pin(left), self.pin(right));
        if !is_wide(scalar) {
            let [left, right] = [left, right].map(|operand| {
                self.push(operand);
                self.convert(scalar, Scalar::I64);
                self.keep(Scalar::I64)
            });
            let exact = self.kept_binary(op, left, right);
            self.push_all([exact, exact]);
            self.convert(Scalar::I64, scalar);
            self.convert(scalar, Scalar::I64);
            return self.emit([I64Ne]);
        }
        match (op, scalar.is_signed()) {
            (Binary::Mul, _) => self.product_overflows(left, right),
            (Binary::Sub, false) => self.binary(Binary::Lt, left, right),
            (_, false) => {
                let sum = self.kept_binary(op, left, right);
                self.binary(Binary::Lt, sum, left);
            }
            (_, true) => {
                // The result's sign differs from the first operand's, and the second's forbids it.
                let result = self.kept_binary(op, left, right);
                self.binary(Binary::Xor, result, left);
                self.binary(Binary::Xor, if op == Binary::Add { result } else { left }, right);
                self.emit([I64And, I64Const(0), I64LtS]);
            }
        }
    }

    /// With a constant, the operands that do not overflow are a range.
    fn overflows_with(&mut self, op: Binary, operand: Operand<'a>, word: Word) {
        let scalar = operand.scalar;
        let span = 1_i128 << (8 * scalar.bytes());
        let min = if scalar.is_signed() { -span / 2 } else { 0 };
        let max = min + span - 1;
        let constant = if scalar.is_signed() { i128::from(word as i64) } else { word.into() };
        let (low, high) = match (op, constant) {
            (Binary::Add, _) => (min - constant, max - constant),
            (Binary::Sub, _) => (min + constant, max + constant),
            (_, 0) => (min, max),
            (_, 1..) => (min / constant, max / constant),
            _ => (max / constant, min / constant),
        };
        let (low, high) = (low.max(min), high.min(max));
        let bound = |value: i128| Operand::constant(scalar, value as Word);
        if low == min {
            self.binary(Binary::Lt, bound(high), operand);
        } else if high == max {
            self.binary(Binary::Lt, operand, bound(low));
        } else {
            self.push_all([operand, bound(low)]);
            self.by_type(scalar, [I32Sub, I64Sub]);
            self.push(bound(high - low));
            self.by_type(scalar, [I32GtU, I64GtU]);
        }
    }

    /// Factors that fit 32 bits need no wide product.
    fn product_overflows(&mut self, left: Operand<'a>, right: Operand<'a>) {
        let signed = left.scalar.is_signed();
        for factor in [left, right] {
            self.push(factor);
            self.emit([I64Const(i64::from(signed) << 31), I64Add]);
        }
        self.emit([I64Or, I64Const(32), I64ShrU, I64Eqz]);
        self.hint(true);
        self.emit([If(BlockType::Result(ValType::I32)), I32Const(0), Else]);
        self.multiply_high(left, right);
        if signed {
            self.binary(Binary::Mul, left, right);
            self.emit([I64Const(63), I64ShrS]);
        } else {
            self.emit([I64Const(0)]);
        }
        self.emit([I64Ne, End]);
    }

    /// Long multiplication in 32-bit digits. If the type is signed, so are the upper digits.
    fn multiply_high(&mut self, left: Operand<'a>, right: Operand<'a>) {
        let scalar = left.scalar;
        let (shift, mask) =
            (Operand::constant(scalar, 32), Operand::constant(scalar, (1 << 32) - 1));
        let [(a1, a0), (b1, b0)] = [left, right].map(|factor| {
            let factor = self.pin(factor);
            let high = self.kept_binary(Binary::Shr, factor, shift);
            (high, self.kept_binary(Binary::And, factor, mask))
        });
        self.binary(Binary::Mul, a0, b0);
        self.emit([I64Const(32), I64ShrU]);
        self.binary(Binary::Mul, a1, b0);
        self.emit([I64Add]);
        let first = self.keep(scalar);
        self.binary(Binary::And, first, mask);
        self.binary(Binary::Mul, a0, b1);
        self.emit([I64Add]);
        let second = self.keep(scalar);
        self.binary(Binary::Mul, a1, b1);
        for middle in [first, second] {
            self.binary(Binary::Shr, middle, shift);
            self.emit([I64Add]);
        }
    }

    fn fma(&mut self, operands: &[Operand<'a>]) {
        let scalar = operands[0].scalar;
        let words = Operand { scalar: Scalar::Ptr, place: self.slot(3 * 8) };
        for (offset, &operand) in (0..).step_by(8).zip(operands) {
            let word = Operand { place: self.displace(words, offset), ..words };
            self.store(word, operand);
        }
        self.push(words);
        self.emit([Call(self.symbols.routine(fma_routine(scalar)))]);
        let bits = if scalar == Scalar::F32 { Scalar::U32 } else { Scalar::U64 };
        self.convert(Scalar::U64, bits);
        self.reinterpret(bits, scalar);
    }

    fn kept_binary(&mut self, op: Binary, left: Operand<'a>, right: Operand<'a>) -> Operand<'a> {
        self.binary(op, left, right);
        self.keep(left.scalar)
    }
}
