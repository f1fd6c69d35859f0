//! The fields of an object, as they lie in its block.

use std::ops::Range;
use std::sync::Arc;

use keelback_runtime::{Heap, Word, header};
use keelback_types::Composite;
use keelback_types::layout::Layout;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

use super::Words;

pub struct Fields {
    pub ty: Arc<Composite>,
    layout: Layout,
    /// For each field, its leaves.
    leaves: Vec<Range<usize>>,
}

impl Fields {
    pub fn new(ty: Arc<Composite>) -> Self {
        let ranges = ty.fields.iter().scan(0, |next, field| {
            Some(std::mem::replace(next, *next + field.leaf_count())..*next)
        });
        Self { layout: Layout::of(&ty.fields), leaves: ranges.collect(), ty }
    }

    /// A block with one owner, in which every leaf is zero.
    pub fn allocate(&self, heap: &mut dyn Heap) -> PyResult<Word> {
        let Layout { bytes, references, .. } = self.layout;
        let block = heap.allocate(bytes.into(), references, bytes);
        let block = block.ok_or_else(|| PyMemoryError::new_err("no room for an instance"))?;
        // SAFETY: the block was just made this large.
        unsafe { self.payload(heap, block) }?.fill(0);
        Ok(block)
    }

    /// The leaves of a field, which borrow from the block.
    ///
    /// # Safety
    /// `block` is a live object of this type in `heap`.
    pub unsafe fn read(&self, heap: &mut dyn Heap, block: Word, field: usize) -> PyResult<Words> {
        // SAFETY: the caller's promise is the one that this needs.
        let payload = unsafe { self.payload(heap, block) }?;
        let word = |leaf: usize| {
            let mut bytes = [0; size_of::<Word>()];
            let place = self.place(leaf);
            bytes[..place.len()].copy_from_slice(&payload[place]);
            self.layout.leaves[leaf].scalar.normalize(Word::from_le_bytes(bytes))
        };
        Ok(self.leaves[field].clone().map(word).collect())
    }

    /// Gives the block a share of the new value, and gives up its share of the old one.
    ///
    /// # Safety
    /// As for [`read`](Self::read), and `words` are the leaves of a live value of the field's type.
    pub unsafe fn write(
        &self,
        heap: &mut dyn Heap,
        block: Word,
        field: usize,
        words: &[Word],
    ) -> PyResult<()> {
        // SAFETY: the caller's promises are the ones that these need.
        unsafe {
            let old = self.read(heap, block, field)?;
            self.references(field, words).for_each(|new| heap.retain(new));
            let payload = self.payload(heap, block)?;
            for (leaf, word) in self.leaves[field].clone().zip(words) {
                let place = self.place(leaf);
                payload[place.clone()].copy_from_slice(&word.to_le_bytes()[..place.len()]);
            }
            self.references(field, &old).for_each(|old| heap.release(old));
        }
        Ok(())
    }

    /// The references among the leaves of a field.
    pub fn references<'a>(&'a self, field: usize, words: &'a [Word]) -> impl Iterator<Item = Word> {
        let leaves = self.layout.leaves[self.leaves[field].clone()].iter();
        leaves.zip(words).filter(|(leaf, _)| leaf.is_reference).map(|(_, &word)| word)
    }

    fn place(&self, leaf: usize) -> Range<usize> {
        let start = self.layout.offsets[leaf] as usize;
        start..start + self.layout.leaves[leaf].scalar.bytes() as usize
    }

    unsafe fn payload<'h>(&self, heap: &'h mut dyn Heap, block: Word) -> PyResult<&'h mut [u8]> {
        let address = block.wrapping_add(header::PAYLOAD.into());
        // SAFETY: the caller says that the block has these fields.
        unsafe { heap.bytes(address, self.layout.bytes as usize) }.ok_or_else(|| {
            PyRuntimeError::new_err("an instance lies outside the memory of compiled code")
        })
    }
}
