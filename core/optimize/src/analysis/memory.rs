//! Addresses, and whether two accesses can touch the same bytes.

use std::ops::{BitOr, BitOrAssign};

use keelback_ir::Value;
use keelback_ir::low::{Access, Kind, Op, Ty};
use keelback_runtime::Effect;

use super::{Definitions, Linear};

#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    pub root: Value,
    /// In bytes, modulo 2⁶⁴.
    pub offset: Linear,
}

/// What one load or store touches.
#[derive(Clone, PartialEq, Eq)]
pub struct Place {
    pub address: Address,
    pub access: Access,
    pub ty: Ty,
}

impl Place {
    pub fn bytes(&self) -> i64 {
        self.ty.bytes().into()
    }
}

impl Definitions {
    pub fn address(&self, pointer: Value) -> Address {
        const MAX_OFFSETS: usize = 12;
        let mut address = Address { root: pointer, offset: Linear::default() };
        for _ in 0..MAX_OFFSETS {
            let Some((Op::Offset, &[root, bytes])) = self.op(address.root) else { break };
            match self.wrapping_form(bytes).plus_multiple(&address.offset, 1) {
                Some(offset) => address = Address { root, offset },
                None => break,
            }
        }
        address
    }

    pub fn place(&self, pointer: Value, access: Access, ty: Ty) -> Place {
        Place { address: self.address(pointer), access, ty }
    }

    /// Whether two places may overlap, when each of their values has one meaning in both.
    pub fn may_overlap(&self, a: &Place, b: &Place) -> bool {
        if !self.may_share_block(a, b) {
            return false;
        }
        let (from, to) = (&a.address, &b.address);
        let distance = (to.offset.constant - from.offset.constant) as i64;
        from.root != to.root
            || from.offset.terms != to.offset.terms
            || (-b.bytes() < distance && distance < a.bytes())
    }

    /// Whether two places may overlap for any offsets.
    pub fn may_share_block(&self, a: &Place, b: &Place) -> bool {
        let (same_kind, a, b) = (a.access == b.access, a.address.root, b.address.root);
        let is_new = |root| matches!(self.op(root), Some((Op::Allocate(_) | Op::Slot { .. }, _)));
        // Nothing that existed before a block can point into it.
        same_kind && (a == b || !is_new(if self.comes_before(a, b) { b } else { a }))
    }
}

/// A set of [`Access`] kinds. Distant fields may share a member.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    pub fn of(access: Access) -> Self {
        Self(match access {
            Access::Constant => 0,
            Access::Elements => 1,
            Access::Context => 2,
            Access::Held => 4,
            Access::Field(offset) => 8 << (offset / 8 % 61),
        })
    }

    /// What an instruction itself may write, its regions aside.
    pub fn written_by(kind: &Kind) -> Self {
        match *kind {
            Kind::Op(Op::Store(access)) => Self::of(access),
            Kind::Op(Op::Move) => Self::of(Access::Elements),
            Kind::Op(Op::Raise(_)) => Self::of(Access::Context),
            Kind::Op(Op::Routine(routine)) => match routine.effect {
                Effect::Pure => Self::NONE,
                Effect::Memory => Self::of(Access::Elements),
                Effect::Environment => Self::ALL,
            },
            Kind::Op(Op::Atomic(_) | Op::Invoke(_) | Op::CallIndirect | Op::CallForeign) => {
                Self::ALL
            }
            // A handler resumes after writes that summaries leave out.
            Kind::Call(_) | Kind::Try(..) => Self::ALL,
            _ => Self::NONE,
        }
    }

    pub fn contains(self, access: Access) -> bool {
        self.0 & Self::of(access).0 != 0
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}
