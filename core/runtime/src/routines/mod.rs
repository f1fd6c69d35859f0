//! Every routine. Native symbols, wasmtime imports and the library's names all derive from here.

mod environment;
mod fused;
mod floats;
mod integers;

use crate::Signature;

pub(crate) const TABLES: &[&[Signature]] = &[environment::TABLE, fused::TABLE, floats::TABLE, integers::TABLE];
