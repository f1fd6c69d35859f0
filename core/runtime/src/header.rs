//! The header that starts every counted heap block.
//!
//! A block's payload is a run of equal elements whose references come first. So the header alone
//! says what a block holds, and freeing it needs no compiled code and no recursion.

use std::mem::offset_of;

use crate::Word;

#[repr(C)]
pub struct Header {
    /// Owners. The block is freed when this reaches zero.
    pub count: Word,
    /// The payload's size in bytes.
    pub bytes: Word,
    /// How many words at the start of each element are references. Null ones are skipped.
    pub references: u32,
    /// An element's size in bytes. Only meaningful if it holds references.
    pub stride: u32,
    /// The heap's own.
    pub heap: Word,
}

pub const COUNT: u32 = offset_of!(Header, count) as u32;
pub const BYTES: u32 = offset_of!(Header, bytes) as u32;
pub const REFERENCES: u32 = offset_of!(Header, references) as u32;
pub const STRIDE: u32 = offset_of!(Header, stride) as u32;
/// Where the payload starts. It is aligned to at least 16 bytes.
pub const PAYLOAD: u32 = size_of::<Header>() as u32;
