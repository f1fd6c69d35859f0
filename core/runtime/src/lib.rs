//! What compiled code calls, and the memory it shares with its embedder.
//!
//! Every layout here is the same on every target: a pointer in memory fills one eight-byte
//! [`Word`], whatever the target's own pointer width.

mod context;
pub mod header;
mod heap;
pub mod random;
mod routine;
mod routines;
mod scalar;
mod sort;
mod text;

pub use context::{Clock, Context, Environment, Stopped};
pub use heap::Heap;
pub use routine::{Effect, Fault, Memory, Routine, Signature};
pub use routines::numerics::abort_when_out_of_memory;
pub use scalar::{Scalar, Word};
pub use text::Text;
pub use text::plain::Plain;
