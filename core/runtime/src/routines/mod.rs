//! Every routine. Native symbols, wasmtime imports and the library's names all derive from here.

mod environment;
mod floats;
mod integers;

use crate::Signature;

pub(crate) const TABLES: &[&[Signature]] = &[environment::TABLE, floats::TABLE, integers::TABLE];
