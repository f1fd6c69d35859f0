//! Python source to Keelback's syntax tree, and diagnostics.

mod diagnostic;
mod source;
pub mod tree;

pub use diagnostic::{Diagnostic, Label};
pub use source::{Location, Source, Span};

pub type Name = smol_str::SmolStr;
