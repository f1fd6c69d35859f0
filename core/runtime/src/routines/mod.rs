//! Every routine. Native symbols, wasmtime imports and the library's names all derive from here.

mod environment;

use crate::Signature;

pub(crate) const TABLES: &[&[Signature]] = &[environment::TABLE];
