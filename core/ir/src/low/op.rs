//! The low IR's operations. Operands are given in parentheses.

use std::fmt;

use keelback_runtime::Effect;

use super::{DataId, ErrorId, Routine, Ty, Word};
use crate::{FuncId, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// In a vector, every lane. The only pointer constant is null.
    Const(Word),
    Arithmetic(Arithmetic),

    /// `(scalar)`: a vector with it in every lane.
    Splat,
    /// `(scalars...)`: a vector of them.
    Lanes,
    /// `(vector)`: one lane.
    Lane(u8),
    /// `(bools)`: whether any lane is true.
    AnyLane,

    /// `(pointer, bytes: i64)`. The result may be outside any block if it is not accessed.
    Offset,
    Data(DataId),
    /// The address of uninitialized, 16-byte-aligned room in the frame. Each such instruction has
    /// its own, the same each time that it runs, which lasts until the function returns.
    Slot {
        bytes: u32,
    },
    /// `(pointer)`, aligned or not. A vector's lanes are adjacent.
    Load(Access),
    /// `(pointer, value)`, aligned or not.
    Store(Access),
    /// `(to, from, bytes: i64)`: copies [`Access::Elements`] memory, which may overlap.
    Move,
    /// `(pointer, operands...)`: changes an aligned value indivisibly, and gives the old one.
    Atomic(Atomic),

    /// `(bytes: i64)`: a counted block with that much payload and one owner, or null if `bytes`
    /// is negative or more than the heap can give. It points at the block's header.
    Allocate(Block),
    /// `(block)`: adds an owner. Null is ignored.
    Retain,
    /// `(block)`: removes an owner; the last frees it and releases what it holds. Null is ignored.
    Release,

    /// `(context, words)`: calls a routine on a block of argument words, and gives its result
    /// word as a `u64`.
    Invoke(Routine),
    FunctionAddress(FuncId),
    /// `(address, arguments...)`: calls what `FunctionAddress` gave. Before the module is legal it
    /// can fail, as a direct call can.
    CallIndirect,
    /// `(address, arguments...)`: calls a C function with at most one result.
    CallForeign,
    /// `(context)`: whether too little stack is left to recurse.
    StackExhausted,

    /// Not legal. The address of the call's [`Context`](keelback_runtime::Context).
    Context,
    /// Not legal. `(words...)`: calls a routine, and gives its result if it has one.
    Routine(Routine),
    /// Not legal. `(payload...)`: makes an error pending, with this instruction's site as its trace.
    Raise(ErrorId),
}

/// Pure functions of numbers, lane by lane on vectors. Floats follow IEEE 754 strictly: a back end
/// never reorders or contracts them. The typed IR shares these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Unary(Unary),
    /// Both operands have one type.
    Binary(Binary),
    /// `(a, b, c)`: `a * b + c`, rounded once.
    Fma,
    /// `(condition, if_true, if_false)`, of any type.
    Select,
    /// Keeps the value as far as the result type can. Integers wrap; floats round to nearest;
    /// floats become integers by truncating and saturating, NaN giving 0; anything but zero is
    /// true. Pointers convert to and from `i64`.
    Convert,
    /// The same bits, as another number type of the same size.
    Reinterpret,
    /// Gives its `i64` operand, which is known to lie in this inclusive range.
    Assume {
        min: i64,
        max: i64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Integers wrap.
    Neg,
    /// Integers wrap.
    Abs,
    /// Bools and integers, bit by bit.
    Not,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// To the nearest whole float, ties to even.
    Round,
    /// Integers. The width, for zero.
    LeadingZeros,
    /// Integers. The width, for zero.
    TrailingZeros,
    CountOnes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// Integers wrap, as they do in `Sub` and `Mul`.
    Add,
    Sub,
    Mul,
    /// Integers, whose result is only used if it does not overflow. It may be computed anywhere.
    AddExact,
    SubExact,
    MulExact,
    /// Whether the integer operation overflows its type.
    AddOverflows,
    SubOverflows,
    MulOverflows,
    /// Not legal. A float sum that the core may regroup with others of its kind.
    AddAnyOrder,
    /// Not legal. A float product that the core may regroup with others of its kind.
    MulAnyOrder,
    /// The upper half of a 64-bit integer product.
    MulHigh,
    /// Integers truncate, and must not divide by zero or overflow.
    Div,
    /// Integers. It has the dividend's sign, and the limits of `Div`.
    Rem,
    /// Integers.
    Min,
    /// Integers.
    Max,
    /// Floats.
    CopySign,
    /// Bools and integers, as are `Or` and `Xor`.
    And,
    Or,
    Xor,
    /// The count is taken modulo the width, as it is in `Shr`.
    Shl,
    /// Arithmetic if the type is signed.
    Shr,
    /// Of any type, as is `Ne`. With a NaN, only `Ne` holds.
    Eq,
    Ne,
    /// Integers and floats, as is `Le`.
    Lt,
    Le,
    /// `Lt` on integers read as unsigned. With `n >= 0`, `Below(i, n)` is `0 <= i < n`.
    Below,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// Integers and floats, as is `Swap`. The others take integers.
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
    /// `(pointer, expected, new)`, on integers.
    CompareAndSwap,
}

/// What a load or store touches. Accesses of different kinds never alias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Array elements, buffer items, and whatever else a raw pointer reaches.
    Elements,
    /// The object field at this offset in its block's payload.
    Field(u32),
    /// The context, and blocks of argument and result words.
    Context,
    /// A frame slot that tells error paths about a block to release.
    Held,
    /// Memory that does not change during the call, and is always safe to load.
    Constant,
}

/// What a new block holds. See [`header`](keelback_runtime::header).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// Always set if there are references.
    pub zeroed: bool,
    pub references: u32,
    pub stride: u32,
}

impl Binary {
    /// Whether the result is a bool, rather than of the operands' type.
    pub fn is_test(self) -> bool {
        use Binary::*;
        matches!(self, AddOverflows | SubOverflows | MulOverflows | Eq | Ne | Lt | Le | Below)
    }
}

impl Operation for Op {
    type Type = Ty;

    fn is_removable(&self) -> bool {
        match self {
            Self::Routine(routine) => routine.effect == Effect::Pure,
            Self::Store(_)
            | Self::Move
            | Self::Atomic(_)
            | Self::Retain
            | Self::Release
            | Self::Invoke(_)
            | Self::CallIndirect
            | Self::CallForeign
            | Self::Raise(_) => false,
            _ => true,
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(word) => write!(f, "const {}", *word as i64),
            Self::Arithmetic(op) => op.fmt(f),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

impl fmt::Display for Arithmetic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Unary(op) => format!("{op:?}"),
            Self::Binary(op) => format!("{op:?}"),
            Self::Assume { min, max } => format!("assume({min}..={max})"),
            _ => format!("{self:?}"),
        };
        f.write_str(&name.to_lowercase())
    }
}
