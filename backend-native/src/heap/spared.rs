//! Keeping blocks that would be freed while some compiled code is interrupted.
//!
//! That code may have borrowed a field or an element, which whatever runs in the meantime can
//! replace. So a block whose last owner goes then is given to the interrupted code instead.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use keelback_runtime::{Heap, Word};

use super::NativeHeap;

/// How many [`Spared::during`] are under way.
static SPARING: AtomicUsize = AtomicUsize::new(0);
/// What all of those share.
static CURRENT: Mutex<Option<Arc<Blocks>>> = Mutex::new(None);

/// One share of each.
#[derive(Default)]
struct Blocks(Mutex<Vec<Word>>);

/// Dropping it frees the blocks that it was given.
#[derive(Default)]
pub struct Spared(Vec<Arc<Blocks>>);

impl Spared {
    /// Runs `work`, keeping every block that any thread would free in that time.
    pub fn during<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let window = Window::open();
        let result = work();
        self.0.extend(window.close());
        result
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

struct Window;

impl Window {
    fn open() -> Self {
        SPARING.fetch_add(1, Ordering::SeqCst);
        Self
    }

    fn close(self) -> Option<Arc<Blocks>> {
        lock(&CURRENT).clone()
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let mut current = lock(&CURRENT);
        let finished = current.take_if(|_| SPARING.load(Ordering::SeqCst) == 1);
        SPARING.fetch_sub(1, Ordering::SeqCst);
        drop(current);
        drop(finished);
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        let blocks = std::mem::take(&mut *lock(&self.0));
        // SAFETY: we own one share of each.
        blocks.into_iter().for_each(|block| unsafe { NativeHeap.release(block) });
    }
}

#[inline]
pub(super) fn is_wanted() -> bool {
    SPARING.load(Ordering::Relaxed) != 0
}

/// Takes over the caller's share of `block`, unless nobody is interrupted after all.
#[cold]
pub(super) fn keep(block: Word) -> bool {
    let mut current = lock(&CURRENT);
    is_wanted().then(|| lock(&current.get_or_insert_default().0).push(block)).is_some()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
