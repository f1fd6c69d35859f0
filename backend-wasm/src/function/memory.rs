//! Scalar loads and stores, and the frame.

use keelback_ir::Value;
use keelback_ir::low::{Atomic, Binary, Scalar};
use keelback_runtime::Context;
use wasm_encoder::Instruction::*;
use wasm_encoder::{BlockType, MemArg, MemArgTarget};

use super::Emitter;
use super::operand::{Operand, Place};
use crate::module::FIRST_ADDRESS;

pub(crate) fn at_offset(offset: u32) -> MemArg {
    MemArg { offset: offset.into(), align: 0, target: MemArgTarget::Memory(0), ordering: None }
}

impl<'a> Emitter<'a> {
    pub(super) fn slot(&mut self, bytes: u32) -> Place<'a> {
        let offset = self.frame_bytes as u32;
        self.frame_bytes += u64::from(bytes).next_multiple_of(16);
        Place::Address { base: self.stack, offset }
    }

    pub(super) fn stack_exhausted(&mut self, context: Operand<'a>) {
        self.emit([LocalGet(self.stack)]);
        let limit = self.address(context, Context::STACK_LIMIT);
        self.emit([I32Load(limit), I32LtU]);
        self.emit([LocalGet(self.engine_stack), I32Const(0), I32LtS, I32Or]);
    }

    /// `pointer` plus a constant.
    pub(super) fn displace(&mut self, pointer: Operand<'a>, bytes: u32) -> Place<'a> {
        match pointer.place {
            Place::Const(address) => Place::Const((address as u32).wrapping_add(bytes).into()),
            Place::Address { base, offset } => {
                Place::Address { base, offset: offset.wrapping_add(bytes) }
            }
            _ => Place::Address { base: self.pin(pointer).local(), offset: bytes },
        }
    }

    /// Pushes the base of an access `bytes` past `pointer`, and gives the rest of its address.
    pub(super) fn address(&mut self, pointer: Operand<'a>, bytes: u32) -> MemArg {
        let place = if bytes == 0 { pointer.place } else { self.displace(pointer, bytes) };
        let (place, offset) = match place {
            // An instruction's offset does not wrap. But a base that is this near to a valid
            // address has not wrapped either.
            Place::Address { base, offset } if offset <= FIRST_ADDRESS => {
                (Place::Local(base), offset)
            }
            _ => (place, 0),
        };
        self.push(Operand { scalar: Scalar::Ptr, place });
        at_offset(offset)
    }

    pub(super) fn load(&mut self, pointer: Operand<'a>, scalar: Scalar) {
        let at = self.address(pointer, 0);
        match scalar {
            Scalar::Bool => self.emit([I32Load8U(at), I32Const(0), I32Ne]),
            Scalar::I8 => self.emit([I32Load8S(at)]),
            Scalar::U8 => self.emit([I32Load8U(at)]),
            Scalar::I16 => self.emit([I32Load16S(at)]),
            Scalar::U16 => self.emit([I32Load16U(at)]),
            _ => self.by_type(scalar, [I32Load(at), I64Load(at), F32Load(at), F64Load(at)]),
        }
    }

    pub(super) fn store(&mut self, pointer: Operand<'a>, value: Operand<'a>) {
        let at = self.address(pointer, 0);
        self.push(value);
        match value.scalar {
            Scalar::Bool | Scalar::I8 | Scalar::U8 => self.emit([I32Store8(at)]),
            Scalar::I16 | Scalar::U16 => self.emit([I32Store16(at)]),
            Scalar::Ptr => self.emit([I64ExtendI32U, I64Store(at)]),
            other => self.by_type(other, [I32Store(at), I64Store(at), F32Store(at), F64Store(at)]),
        }
    }

    pub(super) fn move_bytes(&mut self, args: &[Value]) {
        let [to, from, bytes] = [0, 1, 2].map(|index| self.pin(self.operand(args[index])));
        // An empty run may be anywhere, but `memory.copy` would still check its addresses.
        self.push(bytes);
        self.emit([I64Const(0), I64Ne, If(BlockType::Empty)]);
        self.push_all([to, from, bytes]);
        self.emit([I32WrapI64, MemoryCopy { src_mem: 0, dst_mem: 0 }, End]);
    }

    /// An instance has one thread, so a load and a store are indivisible.
    pub(super) fn atomic(&mut self, atomic: Atomic, args: &[Value]) {
        let (pointer, operand) = (self.pin(self.operand(args[0])), self.operand(args[1]));
        self.load(pointer, operand.scalar);
        let old = self.keep(operand.scalar);
        match atomic {
            Atomic::Add => self.binary(Binary::Add, old, operand),
            Atomic::Min => self.binary(Binary::Min, old, operand),
            Atomic::Max => self.binary(Binary::Max, old, operand),
            Atomic::And => self.binary(Binary::And, old, operand),
            Atomic::Or => self.binary(Binary::Or, old, operand),
            Atomic::Xor => self.binary(Binary::Xor, old, operand),
            Atomic::Swap => self.push(operand),
            Atomic::CompareAndSwap => {
                self.push_all([self.operand(args[2]), old]);
                self.binary(Binary::Eq, old, operand);
                self.emit([Select]);
            }
        }
        let new = self.keep(operand.scalar);
        self.store(pointer, new);
        self.push(old);
    }
}
