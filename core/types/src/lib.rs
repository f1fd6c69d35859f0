//! Types, their representation, and the typed IR.

mod builtin_records;
mod class;
mod display;
mod elements;
mod foreign;
mod join;
pub mod layout;
mod number;
mod options;
mod text;
mod ty;
pub mod typed;

pub use builtin_records::BuiltinRecord;
pub use class::{Class, ClassKind, Closure, Home, HostId, LibraryId, Origin};
pub use elements::{Elements, OpenId};
pub use foreign::{Foreign, Prototype};
pub use number::{DType, Number, NumberKind};
pub use options::{Dialect, FastMath, Inlining, Options};
pub use text::TextKind;
pub use ty::{ArrayType, Composite, Order, Static, Type};
