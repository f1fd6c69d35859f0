//! Every routine. Native symbols, wasmtime imports and the library's names all derive from here.

mod characters;
mod environment;
mod floats;
mod formatting;
mod fused;
mod integers;
pub(crate) mod numerics;
mod parsing;
mod random;
mod sorting;
mod special;
mod strings;
mod sums;

use crate::Signature;

pub(crate) const DRAWS: &[Signature] = random::TABLE;

pub(crate) const TABLES: &[&[Signature]] = &[
    characters::TABLE,
    environment::TABLE,
    formatting::TABLE,
    parsing::TABLE,
    fused::TABLE,
    floats::TABLE,
    integers::TABLE,
    strings::TABLE,
    sorting::TABLE,
    numerics::TABLE,
    sums::TABLE,
    random::TABLE,
    special::TABLE,
];
