//! Keeping what a running call has borrowed from shared objects, while Python code replaces it.
//!
//! A call holds the GIL, so that can only be a signal handler, or under `nogil` another thread.

use std::cell::RefCell;
use std::rc::Rc;

use keelback_backend_native::Spared;
use pyo3::prelude::*;

use crate::package::UnderGil;

/// What is kept for one call.
type Kept = RefCell<Vec<Rc<Spared>>>;

/// The calls that have shared objects and run without the GIL.
static DETACHED: UnderGil<RefCell<Vec<Rc<Kept>>>> = UnderGil::new(RefCell::new(Vec::new()));

/// Stands for such a call while it runs.
pub struct Detached<'py>(Python<'py>, Rc<Kept>);

impl<'py> Detached<'py> {
    pub fn begin(py: Python<'py>) -> Self {
        Self(py, DETACHED.get(py).borrow_mut().push_mut(Rc::default()).clone())
    }
}

impl Drop for Detached<'_> {
    fn drop(&mut self) {
        DETACHED.get(self.0).borrow_mut().retain(|other| !Rc::ptr_eq(other, &self.1));
    }
}

/// Runs something short that may take a reference out of a shared object.
pub fn replacing<T>(py: Python<'_>, work: impl FnOnce() -> T) -> T {
    let calls = DETACHED.get(py);
    if calls.borrow().is_empty() {
        return work();
    }
    let mut spared = Spared::default();
    let result = spared.during(work);
    if !spared.is_empty() {
        let spared = Rc::new(spared);
        calls.borrow().iter().for_each(|kept| kept.borrow_mut().push(spared.clone()));
    }
    result
}
