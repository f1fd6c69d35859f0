//! An embedder's view of the memory that compiled code runs in.

use crate::Word;

/// Counted blocks, natively or inside a Wasm instance. Addresses are the compiled code's own.
pub trait Heap {
    /// A block with one owner, as `Op::Allocate` makes it. It is zeroed if it holds references.
    fn allocate(&mut self, bytes: u64, references: u32, stride: u32) -> Option<Word>;

    /// # Safety
    /// `block` is null or a live block.
    unsafe fn retain(&mut self, block: Word);

    /// # Safety
    /// `block` is null or a live block, of which the caller gives up one share.
    unsafe fn release(&mut self, block: Word);

    /// `None` if a guest's memory does not have these bytes.
    ///
    /// # Safety
    /// The bytes are in a live block, or in the data of loaded code.
    unsafe fn bytes(&mut self, address: Word, len: usize) -> Option<&mut [u8]>;
}

impl Heap for &mut dyn Heap {
    fn allocate(&mut self, bytes: u64, references: u32, stride: u32) -> Option<Word> {
        (**self).allocate(bytes, references, stride)
    }

    unsafe fn retain(&mut self, block: Word) {
        // SAFETY: the caller's promise is the same.
        unsafe { (**self).retain(block) }
    }

    unsafe fn release(&mut self, block: Word) {
        // SAFETY: the caller's promise is the same.
        unsafe { (**self).release(block) }
    }

    unsafe fn bytes(&mut self, address: Word, len: usize) -> Option<&mut [u8]> {
        // SAFETY: the caller's promise is the same.
        unsafe { (**self).bytes(address, len) }
    }
}
