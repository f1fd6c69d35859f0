//! A Wasm instance's memory, to and from which arrays are copied.
//!
//! Arrays keep their strides, and those that overlap share one block, so that the call sees the
//! same aliasing as it would natively.

use std::ops::Range;
use std::{ptr, slice};

use keelback_runtime::{Heap, Word, header};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use super::containers::Ledger;
use super::{Memory, copy_out, for_each_array, outside_memory};
use crate::array::{Array, View};
use crate::package::Lean;

/// Copies keep their addresses modulo this, and so their alignment.
const ALIGNMENT: usize = 16;

pub struct Guest<'a, 'py, H: Heap> {
    pub heap: &'a mut H,
    /// The blocks of copied texts, of which we own one share each.
    texts: Vec<Word>,
    streams: Vec<Bound<'py, PyAny>>,
    /// In order of address.
    lent: Vec<Array<'py>>,
    /// Those of `lent`, in order of address.
    regions: Vec<Region<'py>>,
    /// Those and the ones that were copied out, by block.
    by_block: FxHashMap<Word, Region<'py>>,
    ledger: Option<Box<Ledger<'py>>>,
}

/// A guest's block, of which we own one share, and the host's memory that stands for its payload.
#[derive(Clone)]
struct Region<'py> {
    block: Word,
    host: Range<usize>,
    /// What is added to an address of the host's to give the guest's.
    shift: usize,
    /// Keeps `host` alive.
    base: Array<'py>,
}

impl<'a, 'py, H: Heap> Guest<'a, 'py, H> {
    /// Copies in all the arrays among `values`.
    pub fn new<'v>(
        heap: &'a mut H,
        values: impl Iterator<Item = &'v Bound<'py, PyAny>>,
    ) -> PyResult<Self>
    where
        'py: 'v,
    {
        let mut guest = Self {
            heap,
            texts: Vec::new(),
            streams: Vec::new(),
            lent: Vec::new(),
            regions: Vec::new(),
            by_block: FxHashMap::default(),
            ledger: None,
        };
        let mut seen = FxHashMap::default();
        values.for_each(|value| {
            for_each_array(value, &mut seen, &mut |array| guest.lent.push(array.clone()))
        });
        guest.lent.sort_by_key(Array::address);
        let extent = |array: &Array<'py>| Some((array.view().extent()?, array.clone()));
        let extents: Option<Vec<_>> = guest.lent.iter().map(extent).collect();
        let mut extents = extents.ok_or_else(no_room)?;
        extents.sort_by_key(|(extent, _)| (extent.start, extent.is_empty()));
        extents.dedup_by(|(next, _), (merged, _)| {
            let overlaps = next.start < merged.end;
            if overlaps {
                merged.end = merged.end.max(next.end);
            }
            overlaps
        });
        for (host, base) in extents {
            let padding = host.start % ALIGNMENT;
            let block = guest.heap.allocate((padding + host.len()) as u64, 0, 0);
            let block = block.ok_or_else(no_room)?;
            let shift =
                (block as usize + header::PAYLOAD as usize + padding).wrapping_sub(host.start);
            let region = guest.regions.push_mut(Region { block, host, shift, base });
            guest.by_block.insert(block, region.clone());
        }
        guest.copy_in()?;
        Ok(guest)
    }

    /// Gives the guest what Python's arrays now hold, those that were copied out of it included.
    pub fn copy_in(&mut self) -> PyResult<()> {
        for region in self
            .by_block
            .values()
            .filter(|region| !self.is_lent(region.block))
            .cloned()
            .collect::<Vec<_>>()
        {
            let start = region.host.start.wrapping_add(region.shift) as Word;
            // SAFETY: the region's base is a copy of its block's payload.
            unsafe {
                let host = slice::from_raw_parts(
                    ptr::with_exposed_provenance(region.host.start),
                    region.host.len(),
                );
                self.heap
                    .bytes(start, host.len())
                    .ok_or_else(outside_memory)?
                    .copy_from_slice(host);
            }
        }
        // SAFETY: a run holds elements of an array that we keep alive.
        self.transfer(
            |_| true,
            |host, guest| unsafe {
                guest.copy_from_slice(slice::from_raw_parts(host, guest.len()));
            },
        )
    }

    /// Lets go of the blocks that were copied out, so that the next results are copied afresh.
    pub fn forget_results(&mut self) {
        let copied: Vec<Word> =
            self.by_block.keys().copied().filter(|&block| !self.is_lent(block)).collect();
        for block in copied {
            self.by_block.remove(&block);
            // SAFETY: we owned one share of it.
            unsafe { self.heap.release(block) };
        }
    }

    fn is_lent(&self, block: Word) -> bool {
        self.regions.iter().any(|region| region.block == block)
    }

    /// Gives the arrays that were copied in whatever the call wrote to them.
    pub fn copy_back(&mut self) -> PyResult<()> {
        // SAFETY: a run holds elements of a writable array that we keep alive.
        self.transfer(Array::is_writable, |host, guest| unsafe {
            slice::from_raw_parts_mut(host, guest.len()).copy_from_slice(guest);
        })
    }

    /// Copies elements alone, as what lies between them may not be the call's to see or change.
    fn transfer(
        &mut self,
        is_wanted: impl Fn(&Array<'py>) -> bool,
        copy: impl Fn(*mut u8, &mut [u8]),
    ) -> PyResult<()> {
        for view in self.lent.iter().filter(|array| is_wanted(array)).map(Array::view) {
            let (region, extent) = region_of(&self.regions, &view)?;
            let start = extent.start.wrapping_add(region.shift) as Word;
            // SAFETY: the extent is within the region's block.
            let bytes =
                unsafe { self.heap.bytes(start, extent.len()) }.ok_or_else(outside_memory)?;
            view.for_each_run(&mut |run| {
                let guest = &mut bytes[run.start - extent.start..run.end - extent.start];
                copy(ptr::with_exposed_provenance_mut(run.start), guest);
            });
        }
        Ok(())
    }

    /// Copies out a block that the call made. All the results that are views of it share the copy.
    ///
    /// # Safety
    /// `block` is live.
    unsafe fn copy_block(&mut self, py: Python<'py>, block: Word) -> PyResult<&Region<'py>> {
        let payload = block as usize + header::PAYLOAD as usize;
        // SAFETY: a block has a header, which gives the size of the payload that follows.
        let base = unsafe {
            let size = self.heap.bytes(block + Word::from(header::BYTES), size_of::<Word>());
            let size = size.and_then(|size| size.first_chunk()).ok_or_else(outside_memory)?;
            let size = Word::from_le_bytes(*size) as usize;
            let base = Array::copy_of(
                py,
                self.heap.bytes(payload as Word, size).ok_or_else(outside_memory)?,
            )?;
            self.heap.retain(block);
            base
        };
        let host = base.address()..base.address() + base.shape()[0] as usize;
        Ok(self.by_block.entry(block).or_insert(Region {
            block,
            shift: payload.wrapping_sub(host.start),
            host,
            base,
        }))
    }
}

impl<'py, H: Heap> Memory<'py> for Guest<'_, 'py, H> {
    fn heap(&mut self) -> &mut dyn Heap {
        self.heap
    }

    fn is_native(&self) -> bool {
        false
    }

    fn ledger(&mut self) -> &mut Ledger<'py> {
        self.ledger.get_or_insert_default()
    }

    #[inline]
    fn has_ledger(&self) -> bool {
        self.ledger.is_some()
    }

    fn lend(&mut self, array: &Array<'py>) -> Lean<[Word; 2]> {
        let (region, _) = region_of(&self.regions, &array.view())?;
        Ok([region.block, array.address().wrapping_add(region.shift) as Word])
    }

    fn hold(&mut self, _: &Array<'py>) -> Lean<()> {
        // `lent` has an array over the same memory.
        Ok(())
    }

    fn lend_bytes(&mut self, _: &Bound<'py, PyAny>, bytes: &[u8]) -> Lean<[Word; 2]> {
        let block = self.heap.allocate(bytes.len() as u64, 0, 0).ok_or_else(no_room)?;
        self.texts.push(block);
        let address = block + Word::from(header::PAYLOAD);
        // SAFETY: the block was just made with this size.
        let copy = unsafe { self.heap.bytes(address, bytes.len()) }.ok_or_else(outside_memory)?;
        copy.copy_from_slice(bytes);
        Ok([block, address])
    }

    fn lend_stream(&mut self, generator: &Bound<'py, PyAny>) -> Lean<[Word; 2]> {
        self.streams.push(generator.clone());
        Ok([0, 0])
    }

    fn stream_handles(&self) -> Option<Vec<Word>> {
        Some(self.streams.iter().map(|generator| generator.as_ptr().addr() as Word).collect())
    }

    unsafe fn adopt(
        &mut self,
        py: Python<'py>,
        owner: Word,
        view: View<'py>,
    ) -> PyResult<Array<'py>> {
        // SAFETY: the array is live, and so is its owner. A view is only made of memory that has
        // been seen to lie in a region, whose base keeps it alive.
        unsafe {
            if owner == 0 {
                return copy_out(py, self.heap, view);
            }
            let region = match self.by_block.get(&owner) {
                Some(region) => region,
                None => self.copy_block(py, owner)?,
            };
            let view = View { address: view.address.wrapping_sub(region.shift), ..view };
            let (is_inside, base) = (region.holds(&view).is_some(), region.base.clone());
            let here = &self.lent[self.lent.partition_point(|it| it.address() < view.address)..];
            let mut here = here.iter().take_while(|array| array.address() == view.address);
            match here.find(|array| array.is(&view)) {
                Some(array) => Ok(array.clone()),
                None if is_inside || view.is_empty() => Array::over(&view, base.into_object()),
                None => Err(outside_memory()),
            }
        }
    }
}

impl<H: Heap> Drop for Guest<'_, '_, H> {
    fn drop(&mut self) {
        if let Some(ledger) = self.ledger.take() {
            ledger.release(self.heap);
        }
        let blocks = self.by_block.keys().copied().chain(self.texts.drain(..));
        // SAFETY: we own one share of each.
        blocks.for_each(|block| unsafe { self.heap.release(block) });
    }
}

impl Region<'_> {
    /// The view's extent, if that is within the region.
    fn holds(&self, view: &View<'_>) -> Option<Range<usize>> {
        view.extent().filter(|it| self.host.start <= it.start && it.end <= self.host.end)
    }
}

fn region_of<'a, 'py>(
    regions: &'a [Region<'py>],
    view: &View<'_>,
) -> PyResult<(&'a Region<'py>, Range<usize>)> {
    let before = &regions[..regions.partition_point(|region| region.host.start <= view.address)];
    let found = before.iter().rev().find_map(|region| Some((region, region.holds(view)?)));
    found.ok_or_else(outside_memory)
}

fn no_room() -> PyErr {
    PyMemoryError::new_err("the arguments do not fit in WebAssembly's memory")
}
