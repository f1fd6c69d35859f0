//! What passes know about a body. Nothing here changes one.

mod counters;
mod definitions;
mod facts;
mod interval;
mod linear;
mod memory;
mod summary;

pub use counters::{Counter, Counters};
pub use definitions::{Definitions, Expression};
pub use facts::{Bound, Facts, Mark, Side};
pub use interval::Interval;
pub use linear::Linear;
pub use memory::{Kinds, Place};
pub use summary::Summaries;
