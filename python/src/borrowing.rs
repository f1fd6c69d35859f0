//! Keeping what a running call has borrowed from shared objects, while Python code replaces it.
//!
//! A call holds the GIL, so that can only be a signal handler, or under `nogil` another thread.

use std::cell::{Cell, RefCell};

use keelback_backend_native::Spared;
use pyo3::prelude::*;

use crate::package::UnderGil;

/// The calls that have shared objects and run without the GIL, and what is kept for them.
static DETACHED: UnderGil<(Cell<usize>, RefCell<Vec<Spared>>)> =
    UnderGil::new((Cell::new(0), RefCell::new(Vec::new())));

/// Stands for such a call while it runs.
pub struct Detached<'py>(Python<'py>);

impl<'py> Detached<'py> {
    pub fn begin(py: Python<'py>) -> Self {
        DETACHED.get(py).0.update(|count| count + 1);
        Self(py)
    }
}

impl Drop for Detached<'_> {
    fn drop(&mut self) {
        let (count, spared) = DETACHED.get(self.0);
        count.update(|count| count - 1);
        if count.get() == 0 {
            spared.take();
        }
    }
}

/// Runs something short that may take a reference out of a shared object.
pub fn replacing<T>(py: Python<'_>, work: impl FnOnce() -> T) -> T {
    let (count, kept) = DETACHED.get(py);
    if count.get() == 0 {
        return work();
    }
    let mut spared = Spared::default();
    let result = spared.during(work);
    kept.borrow_mut().extend((!spared.is_empty()).then_some(spared));
    result
}
