//! Which block a pointer, an array or an object lies in, as far as one function can tell.
//!
//! The simplifier numbers values in program order. So a block that an instruction allocates is
//! apart from whatever any lower-numbered value points at.

use cranelift_entity::SecondaryMap;
use keelback_ir::Value;
use keelback_types::typed::{Inst, Kind, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Root {
    /// Bytes that never change.
    Constant,
    /// The block that was allocated for this value.
    Fresh(Value),
    /// Any block that existed when this value was defined.
    Existing(Value),
}

impl Root {
    pub fn anything() -> Self {
        Self::Existing(Value::from_u32(u32::MAX - 1))
    }

    pub fn may_alias(self, other: Self) -> bool {
        match (self, other) {
            (Self::Constant, _) | (_, Self::Constant) => false,
            (Self::Fresh(first), Self::Fresh(second)) => first == second,
            (Self::Fresh(fresh), Self::Existing(seen))
            | (Self::Existing(seen), Self::Fresh(fresh)) => fresh < seen,
            (Self::Existing(_), Self::Existing(_)) => true,
        }
    }
}

#[derive(Default)]
pub struct Roots(SecondaryMap<Value, Option<Root>>);

impl Roots {
    /// Call this on each instruction, in order.
    pub fn note(&mut self, inst: &Inst) {
        let (Kind::Op(op), &[result]) = (&inst.kind, &inst.results[..]) else { return };
        self.0[result] = Some(match op {
            Op::Allocate { .. } | Op::New | Op::Map { .. } => Root::Fresh(result),
            Op::Bytes(_) => Root::Constant,
            Op::Global(_) | Op::IterationStream(_) => Root::Existing(Value::from_u32(0)),
            Op::Offset
            | Op::Cast
            | Op::View
            | Op::Data
            | Op::Field(_)
            | Op::Inject(_)
            | Op::Project(_) => self.of(inst.args[0]),
            _ => return,
        });
    }

    pub fn of(&self, value: Value) -> Root {
        self.0[value].unwrap_or(Root::Existing(value))
    }
}
