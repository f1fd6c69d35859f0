//! The low IR: scalars, vectors, pointers and calls, with no Python or NumPy rule left in them.
//!
//! It holds no address of the running process, so a module's hash identifies its machine code.
//!
//! # Legal form
//!
//! The optimizer's last pass removes whatever back ends would each have to implement alike. In a
//! legal module nothing fails: there is no `Try` or `Fail`, and none of the [`Op`]s listed as
//! *not legal*. Each function takes the [`Context`](keelback_runtime::Context)'s address first,
//! and one that could fail returns a leading bool that says whether it succeeded.
//!
//! The entry function is `(context: ptr, arguments: ptr, results: ptr) -> (bool)`. Arguments and
//! results are blocks of [`Word`]s.

mod eval;
mod op;
mod verify;

use std::fmt;

use cranelift_entity::{PrimaryMap, entity_impl};
pub use keelback_runtime::{Routine, Scalar, Word};
pub use op::{Access, Arithmetic, Atomic, Binary, Block, Op, Unary};

use crate::FuncId;

pub type Body = crate::Body<Op>;
pub type Builder<'a> = crate::Builder<'a, Op>;
pub type Inst = crate::Inst<Op>;
pub type Kind = crate::Kind<Op>;

#[derive(Clone)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
    /// Read-only bytes, each run aligned to 16.
    pub data: PrimaryMap<DataId, Box<[u8]>>,
    pub entry: FuncId,
}

#[derive(Clone)]
pub struct Function {
    /// For people to read. Not unique.
    pub name: String,
    pub body: Body,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DataId(u32);
entity_impl!(DataId, "d");

/// One of the exceptions that a program can raise.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ErrorId(u32);
entity_impl!(ErrorId, "e");

impl ErrorId {
    /// The [`Environment`](keelback_runtime::Environment) stopped the call, and knows why.
    pub const STOPPED: Self = Self(0);
}

/// What the core may know of the machine that will run its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Whether [`Arithmetic::Fma`] is one instruction.
    pub fma: bool,
    /// The width of the widest vector that is one register.
    pub vector_bytes: u32,
    /// Whether the context has a `fork` function.
    pub threads: bool,
    /// Whether code shares the embedder's addresses, and so can call C.
    pub native: bool,
    /// Whether the code generator itself vectorizes innermost loops that have no checks.
    pub vectorizes: bool,
}

/// A scalar, or a vector of a power-of-two number of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Ty {
    pub const BOOL: Self = Self::of(Scalar::Bool);
    pub const I64: Self = Self::of(Scalar::I64);
    pub const F64: Self = Self::of(Scalar::F64);
    pub const PTR: Self = Self::of(Scalar::Ptr);

    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    /// Size in memory.
    pub const fn bytes(self) -> u32 {
        self.scalar.bytes() * self.lanes as u32
    }
}

impl Builder<'_> {
    pub fn constant(&mut self, ty: Ty, word: Word) -> crate::Value {
        self.value(Op::Const(word), &[], ty)
    }

    pub fn int(&mut self, value: i64) -> crate::Value {
        self.constant(Ty::I64, value as Word)
    }

    pub fn binary(&mut self, op: Binary, left: crate::Value, right: crate::Value) -> crate::Value {
        let operand = *self.body.ty(left);
        let ty = if op.is_test() { Ty { scalar: Scalar::Bool, ..operand } } else { operand };
        self.value(Op::Arithmetic(Arithmetic::Binary(op)), &[left, right], ty)
    }

    /// The address `bytes` past `pointer`.
    pub fn offset(&mut self, pointer: crate::Value, bytes: u32) -> crate::Value {
        let bytes = self.int(bytes.into());
        self.value(Op::Offset, &[pointer, bytes], Ty::PTR)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => write!(f, "{}", self.scalar),
            lanes => write!(f, "{}x{lanes}", self.scalar),
        }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, bytes) in &self.data {
            writeln!(f, "data {id} = \"{}\"", bytes.escape_ascii())?;
        }
        for (id, function) in &self.functions {
            let kind = if id == self.entry { "entry" } else { "function" };
            write!(f, "{kind} {id} {} ", function.name)?;
            fmt::Display::fmt(&function.body, f)?;
        }
        Ok(())
    }
}
