//! Scalars, and how they reach the operand stack.
//!
//! Bools, pointers and integers of up to 32 bits are `i32`s, extended as their [`Word`]s are.

use keelback_ir::Value;
use keelback_ir::low::{Inst, Scalar, Word};
use wasm_encoder::Instruction::{self, *};
use wasm_encoder::{Ieee32, Ieee64, ValType};

use super::{Emitter, Home};

#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub scalar: Scalar,
    pub place: Place<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Const(Word),
    Local(u32),
    /// A pointer plus a constant, which a load or a store can add itself.
    Address {
        base: u32,
        offset: u32,
    },
    /// Computed where it is used, which happens once.
    Expression {
        inst: &'a Inst,
        depth: u8,
    },
}

impl Operand<'_> {
    pub fn constant(scalar: Scalar, word: Word) -> Self {
        Self { scalar, place: Place::Const(word) }
    }

    pub fn depth(self) -> u8 {
        if let Place::Expression { depth, .. } = self.place { depth } else { 0 }
    }

    pub fn local(self) -> u32 {
        let Place::Local(local) = self.place else { unreachable!("the operand was given a local") };
        local
    }
}

pub(super) fn value_type(scalar: Scalar) -> ValType {
    match scalar {
        Scalar::I64 | Scalar::U64 => ValType::I64,
        Scalar::F32 => ValType::F32,
        Scalar::F64 => ValType::F64,
        _ => ValType::I32,
    }
}

pub(super) fn is_wide(scalar: Scalar) -> bool {
    value_type(scalar) == ValType::I64
}

impl<'a> Emitter<'a> {
    pub(super) fn operand(&self, value: Value) -> Operand<'a> {
        let Home::Scalar(operand) = self.home(value) else { unreachable!("{value} is a scalar") };
        *operand
    }

    pub(super) fn push(&mut self, operand: Operand<'a>) {
        match operand.place {
            Place::Const(word) => self.push_constant(operand.scalar, word),
            Place::Local(local) | Place::Address { base: local, offset: 0 } => {
                self.emit([LocalGet(local)]);
            }
            Place::Address { base, offset } => {
                self.emit([LocalGet(base), I32Const(offset as i32), I32Add]);
            }
            Place::Expression { inst, .. } => self.compute(inst),
        }
    }

    pub(super) fn push_all<const N: usize>(&mut self, operands: [Operand<'a>; N]) {
        operands.into_iter().for_each(|operand| self.push(operand));
    }

    pub(super) fn push_constant(&mut self, scalar: Scalar, word: Word) {
        self.emit([match value_type(scalar) {
            ValType::I64 => I64Const(word as i64),
            ValType::F32 => F32Const(Ieee32::new(word as u32)),
            ValType::F64 => F64Const(Ieee64::new(word)),
            _ => I32Const(word as i32),
        }]);
    }

    /// The same operand, fit to be pushed any number of times.
    pub(super) fn pin(&mut self, operand: Operand<'a>) -> Operand<'a> {
        let Place::Expression { inst, .. } = operand.place else { return operand };
        self.compute(inst);
        self.keep(operand.scalar)
    }

    pub(super) fn new_local(&mut self, scalar: Scalar) -> Operand<'a> {
        Operand { scalar, place: Place::Local(self.locals.take(value_type(scalar))) }
    }

    /// Pops the top of the stack into a new local.
    pub(super) fn keep(&mut self, scalar: Scalar) -> Operand<'a> {
        let operand = self.new_local(scalar);
        self.emit([LocalSet(operand.local())]);
        operand
    }

    /// Emits the choice for `scalar`'s Wasm type: `[i32, i64]` or `[i32, i64, f32, f64]`.
    pub(super) fn by_type<const N: usize>(&mut self, scalar: Scalar, choices: [Instruction; N]) {
        let index = match value_type(scalar) {
            ValType::I32 => 0,
            ValType::I64 => 1,
            ValType::F32 => 2,
            _ => 3,
        };
        self.emit([choices[index].clone()]);
    }
}
