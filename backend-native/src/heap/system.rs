//! Memory from the C library, with a cache of large blocks in front.
//!
//! `free` hands large blocks back to the kernel, so that a loop which makes a big temporary would
//! spend most of its time on page faults.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Mutex;

use keelback_runtime::Word;
use keelback_runtime::header::Header;

/// Capacities are multiples of this, and payloads are aligned to it.
pub const GRAIN: usize = 16;
/// Payloads from this size up start on a cache line.
const ALIGNED: usize = 256;
const CACHE_LINE: usize = 64;
/// Blocks from this size up are cached.
const LARGE: usize = 32 << 10;
const CACHED_BLOCKS: usize = 64;
const CACHED_BYTES: usize = 256 << 20;
/// Beyond this, zeros come from the kernel, which spends nothing on pages that stay untouched.
const LARGEST_CLEARED: usize = 32 << 20;
const HUGE_PAGE: usize = 2 << 20;
/// More than any address space holds.
const ABSURD: usize = 1 << 55;

/// A header's `heap` word: the payload's capacity, the padding before the header, and a flag.
#[derive(Clone, Copy)]
pub struct Room(pub Word);

impl Room {
    pub const FOREIGN: Word = 1;

    fn new(capacity: usize, padding: usize) -> Self {
        Self((capacity << 8 | padding) as Word)
    }

    /// # Safety
    /// `block` has a header.
    #[inline]
    pub unsafe fn of(block: NonNull<Header>) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { (*block.as_ptr()).heap } & !Self::FOREIGN)
    }

    #[inline]
    pub fn capacity(self) -> usize {
        (self.0 >> 8) as usize
    }

    fn padding(self) -> usize {
        (self.0 as u8).into()
    }
}

/// Oldest first. Nobody waits for the lock, so it is harmless if `fork` copies it while it is held.
static CACHE: Mutex<VecDeque<Unused>> = Mutex::new(VecDeque::new());

/// Dropping it frees the block.
struct Unused {
    block: NonNull<Header>,
    capacity: usize,
}

// SAFETY: an unused block belongs to whoever holds this, and C may free it on any thread.
unsafe impl Send for Unused {}

pub fn take(bytes: usize, zeroed: bool) -> Option<(NonNull<Header>, Room)> {
    if bytes >= ABSURD {
        return None;
    }
    if bytes < LARGE {
        return fresh(bytes.next_multiple_of(GRAIN), zeroed);
    }
    // Sizes that differ by less than a sixteenth can share a block.
    let capacity = bytes.next_multiple_of(1 << (bytes.ilog2() - 4));
    if (!zeroed || bytes <= LARGEST_CLEARED)
        && let Some(block) = cached(capacity)
    {
        // SAFETY: the block is ours, and has room for `bytes`.
        return Some(unsafe { reuse(block, bytes, zeroed) });
    }
    fresh(capacity, zeroed).or_else(|| {
        CACHE.try_lock().ok()?.clear();
        fresh(capacity, zeroed)
    })
}

/// # Safety
/// `block` came from [`take`], its header holds its room, and nothing uses it any more.
pub unsafe fn give_back(block: NonNull<Header>) {
    // SAFETY: the caller's promise.
    let unused = Unused { block, capacity: unsafe { Room::of(block) }.capacity() };
    if (LARGE..=CACHED_BYTES).contains(&unused.capacity)
        && let Ok(mut cache) = CACHE.try_lock()
    {
        cache.push_back(unused);
        let mut bytes: usize = cache.iter().map(|unused| unused.capacity).sum();
        while bytes > CACHED_BYTES || cache.len() > CACHED_BLOCKS {
            bytes -= cache.pop_front().map_or(0, |oldest| oldest.capacity);
        }
    }
}

/// # Safety
/// `block` is the caller's alone, and its header holds its room, which is at least `bytes`.
#[inline]
pub unsafe fn reuse(block: NonNull<Header>, bytes: usize, zeroed: bool) -> (NonNull<Header>, Room) {
    // SAFETY: the caller's promise.
    unsafe {
        if zeroed {
            block.add(1).cast::<u8>().write_bytes(0, bytes);
        }
        (block, Room::of(block))
    }
}

/// The newest such block is the likeliest to be in the CPU's caches.
fn cached(capacity: usize) -> Option<NonNull<Header>> {
    let mut cache = CACHE.try_lock().ok()?;
    let index = cache.iter().rposition(|unused| unused.capacity == capacity)?;
    cache.remove(index).map(|unused| ManuallyDrop::new(unused).block)
}

fn fresh(capacity: usize, zeroed: bool) -> Option<(NonNull<Header>, Room)> {
    let align = if capacity >= ALIGNED { CACHE_LINE } else { GRAIN };
    let size = size_of::<Header>() + capacity + (align - GRAIN);
    // SAFETY: C aligns to `GRAIN`, so the padding is within the `align - GRAIN` bytes added for it.
    // The advice covers whole pages of the new memory, and does not change their contents.
    unsafe {
        let start = NonNull::new(if zeroed { libc::calloc(size, 1) } else { libc::malloc(size) })?;
        if capacity >= 2 * HUGE_PAGE {
            let skipped = start.addr().get().wrapping_neg() % HUGE_PAGE;
            let len = (size - skipped) / HUGE_PAGE * HUGE_PAGE;
            libc::madvise(start.byte_add(skipped).as_ptr(), len, libc::MADV_HUGEPAGE);
        }
        let padding = (start.addr().get() + size_of::<Header>()).wrapping_neg() % align;
        Some((start.byte_add(padding).cast(), Room::new(capacity, padding)))
    }
}

impl Drop for Unused {
    fn drop(&mut self) {
        // SAFETY: the block is unused, and C's allocation starts at its padding.
        unsafe { libc::free(self.block.byte_sub(Room::of(self.block).padding()).as_ptr().cast()) }
    }
}
