//! This process's memory, which arrays enter and leave with no copy.

use std::ffi::c_int;
use std::ptr;

use keelback_backend_native::NativeHeap;
use keelback_runtime::header::{self, Header};
use keelback_runtime::{Heap, Word};
use pyo3::exceptions::PyMemoryError;
use pyo3::ffi;
use pyo3::prelude::*;
use smallvec::SmallVec;

use super::containers::Ledger;
use super::{Memory, copy_out};
use crate::array::{Array, View};
use crate::package::Lean;
use crate::streams;

pub struct Native<'py> {
    heap: NativeHeap,
    /// An array that cannot outlive the call needs no block to stand for it.
    keeps_arrays: bool,
    keeps_texts: bool,
    lent: SmallVec<[Word; 4]>,
    ledger: Option<Box<Ledger<'py>>>,
}

impl Native<'_> {
    #[inline]
    pub fn new(keeps_arrays: bool, keeps_texts: bool) -> Self {
        Self { heap: NativeHeap, keeps_arrays, keeps_texts, lent: SmallVec::new(), ledger: None }
    }

    fn block_for(&mut self, object: &Bound<'_, PyAny>) -> Lean<Word> {
        let object = object.as_ptr();
        // SAFETY: the block is given a reference to the object, which `let_go` gives up.
        let block = unsafe {
            let block = NativeHeap::foreign(let_go, object.expose_provenance() as Word);
            block.inspect(|_| ffi::Py_INCREF(object))
        };
        self.lent.extend(block);
        block.ok_or_else(|| PyMemoryError::new_err(()).into())
    }
}

impl<'py> Memory<'py> for Native<'py> {
    fn heap(&mut self) -> &mut dyn Heap {
        &mut self.heap
    }

    fn is_native(&self) -> bool {
        true
    }

    fn ledger(&mut self) -> &mut Ledger<'py> {
        self.ledger.get_or_insert_default()
    }

    #[inline]
    fn has_ledger(&self) -> bool {
        self.ledger.is_some()
    }

    #[inline]
    fn lend(&mut self, array: &Array<'py>) -> Lean<[Word; 2]> {
        let owner = if self.keeps_arrays { self.block_for(array.object())? } else { 0 };
        Ok([owner, array.address() as Word])
    }

    fn lend_object(&mut self, object: &Bound<'py, PyAny>) -> Lean<Word> {
        self.block_for(object)
    }

    fn hold(&mut self, array: &Array<'py>) -> Lean<()> {
        self.block_for(array.object()).map(drop)
    }

    #[inline]
    fn lend_bytes(&mut self, object: &Bound<'py, PyAny>, bytes: &[u8]) -> Lean<[Word; 2]> {
        let owner = if self.keeps_texts { self.block_for(object)? } else { 0 };
        Ok([owner, bytes.as_ptr().expose_provenance() as Word])
    }

    fn lend_stream(&mut self, generator: &Bound<'py, PyAny>) -> Lean<[Word; 2]> {
        let owner = if self.keeps_arrays { self.block_for(generator)? } else { 0 };
        Ok([owner, streams::inline_state(generator)])
    }

    #[inline]
    fn stream_handles(&self) -> Option<Vec<Word>> {
        None
    }

    unsafe fn adopt(
        &mut self,
        py: Python<'py>,
        owner: Word,
        view: View<'py>,
    ) -> PyResult<Array<'py>> {
        // SAFETY: the array is live, and its owner keeps its elements so. Foreign blocks are made
        // by `block_for`, and hold an object.
        unsafe {
            if owner == 0 {
                // It is in the code's own data, which goes when the code does.
                return copy_out(py, &mut self.heap, view);
            }
            let Some(object) = NativeHeap::foreign_data(owner) else {
                self.heap.retain(owner);
                return Array::over(&view, Bound::new(py, Block(owner))?.into_any());
            };
            let base = Bound::from_borrowed_ptr(py, ptr::with_exposed_provenance_mut(object as _));
            match Array::of(&base) {
                Some(array) if array.is(&view) => Ok(array.clone()),
                _ => Array::over(&view, base),
            }
        }
    }
}

impl Drop for Native<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(ledger) = self.ledger.take() {
            ledger.release(&mut self.heap);
        }
        // SAFETY: we own one share of each.
        self.lent.iter().for_each(|&block| unsafe { self.heap.release(block) });
    }
}

/// Never waits for the GIL, whose holder may be waiting for this thread.
///
/// # Safety
/// `object` is the address of a Python object, one reference to which is given up.
unsafe fn let_go(object: Word) {
    let object = ptr::with_exposed_provenance_mut::<ffi::PyObject>(object as usize);
    // SAFETY: without the GIL the object is not touched: dropping a `Py` leaves that until later.
    unsafe {
        if ffi::PyGILState_Check() != 0 {
            ffi::Py_DECREF(object);
        } else {
            drop(Bound::from_owned_ptr(Python::assume_attached(), object).unbind());
        }
    }
}

/// The `base` of an array that compiled code made: one share of its block.
#[pyclass(frozen, module = "keelback._native")]
struct Block(Word);

#[pymethods]
impl Block {
    /// NumPy asks for this before it lets an array be made writable again.
    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        buffer: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let block = ptr::with_exposed_provenance_mut::<Header>(this.get().0 as usize);
        // SAFETY: the block is live, and the buffer keeps `this`, and so the block.
        let status = unsafe {
            let (payload, bytes) = (block.byte_add(header::PAYLOAD as usize), (*block).bytes);
            ffi::PyBuffer_FillInfo(buffer, this.as_ptr(), payload.cast(), bytes as isize, 0, flags)
        };
        if status == 0 { Ok(()) } else { Err(PyErr::fetch(this.py())) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: we own one share of it.
        unsafe { NativeHeap.release(self.0) };
    }
}
