//! Random numbers, in the same streams as NumPy's and CPython's.
//!
//! Every algorithm draws from a [`Stream`], which only borrows its state. Elementary functions are
//! the platform's, as NumPy's are, so that natively even the last bits agree.

mod bits;
mod continuous;
mod discrete;
mod layers;
mod python;
mod seeding;
mod selection;
mod ziggurat;

pub use bits::{BitGenerator, Bits, Pcg, Spare, Stream, TWISTER_WORDS, Twister};
