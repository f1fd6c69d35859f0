//! Structured SSA, and the low IR that back ends consume.
//!
//! Both of the compiler's IRs are a [`Body`]: they share control flow, text form, verifier and
//! dead-code removal, and differ in their [`Operation`]s.

mod body;
mod builder;
mod copy;
mod dead_code;
pub mod low;
mod print;
mod verify;

pub use body::{Body, FuncId, Inst, Kind, Operation, Region, RegionData, Site, Value, Values};
pub use builder::Builder;
pub use copy::Copier;
