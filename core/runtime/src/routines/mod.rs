//! Every routine. Native symbols, wasmtime imports and the library's names all derive from here.

mod environment;
mod floats;
mod fused;
mod integers;
mod ordering;
mod strings;
mod sums;

use crate::Signature;

pub(crate) const TABLES: &[&[Signature]] = &[
    environment::TABLE,
    fused::TABLE,
    floats::TABLE,
    integers::TABLE,
    strings::TABLE,
    ordering::TABLE,
    sums::TABLE,
];
