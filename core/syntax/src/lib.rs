//! Python source to Keelback's syntax tree, and diagnostics.

mod diagnostic;
mod operators;
mod parse;
mod scope;
mod siblings;
mod source;
pub mod tree;
pub mod visit;

pub use diagnostic::{Diagnostic, Label};
pub use parse::{INVALID_SYNTAX, MAX_DEPTH, MAX_SOURCE_BYTES, parse_function, parse_module};
pub use source::{Location, Source, Span};

pub type Name = smol_str::SmolStr;
