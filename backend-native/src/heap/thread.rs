//! Each thread's free lists of small blocks, and its share of the count of live ones.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI64};

use keelback_runtime::header::Header;

use super::Link;
use super::system::{self, GRAIN, Room};

/// Payloads up to this size have a list for each multiple of [`GRAIN`].
const SMALL: usize = 1024;
const BLOCKS_PER_LIST: u32 = 32;

thread_local!(static LOCAL: Local = Local::new());

struct Local {
    lists: [FreeList; SMALL / GRAIN + 1],
    tally: &'static Tally,
}

/// Memory for a header and `bytes` of payload.
#[inline]
pub fn take(bytes: usize, zeroed: bool) -> Option<(NonNull<Header>, Room)> {
    let reused = LOCAL.try_with(|local| {
        let block = local.lists.get(bytes.div_ceil(GRAIN))?.pop()?;
        local.tally.add(1);
        Some(block)
    });
    match reused {
        // SAFETY: the block is ours, and has room for `bytes`.
        Ok(Some(block)) => Some(unsafe { system::reuse(block, bytes, zeroed) }),
        _ => take_from_system(bytes, zeroed),
    }
}

/// # Safety
/// `block` came from [`take`], its header holds its room, and nothing uses it any more.
#[inline]
pub unsafe fn give_back(block: NonNull<Header>) {
    // SAFETY: the caller hands the block over.
    unsafe {
        let kept = LOCAL.try_with(|local| {
            local.tally.add(-1);
            let list = local.lists.get(Room::of(block).capacity() / GRAIN);
            list.is_some_and(|list| list.push(block))
        });
        if !kept.unwrap_or_else(|_| count_while_exiting(-1)) {
            system::give_back(block);
        }
    }
}

pub fn live_blocks() -> i64 {
    let tallies = std::iter::successors(Some(&EXITING), |tally| tally.next.get().map(|it| &**it));
    tallies.map(|tally| tally.blocks.load(Relaxed)).sum()
}

#[inline(never)]
fn take_from_system(bytes: usize, zeroed: bool) -> Option<(NonNull<Header>, Room)> {
    let taken = system::take(bytes, zeroed)?;
    if LOCAL.try_with(|local| local.tally.add(1)).is_err() {
        count_while_exiting(1);
    }
    Some(taken)
}

/// Gives false, as a thread that has lost its locals has no list to keep a block in.
#[cold]
fn count_while_exiting(change: i64) -> bool {
    EXITING.blocks.fetch_add(change, Relaxed);
    false
}

impl Local {
    fn new() -> Self {
        let mut tally = &EXITING;
        loop {
            tally = tally.next.get_or_init(|| Box::new(Tally::new()));
            if !tally.claimed.swap(true, Acquire) {
                return Self { lists: std::array::from_fn(|_| FreeList::default()), tally };
            }
        }
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        for list in &self.lists {
            while let Some(block) = list.pop() {
                // SAFETY: blocks on a list are unused.
                unsafe { system::give_back(block) };
            }
        }
        self.tally.claimed.store(false, Release);
    }
}

/// Unused blocks of one capacity, linked through their first words.
#[derive(Default)]
struct FreeList {
    first: Cell<Link>,
    len: Cell<u32>,
}

impl FreeList {
    /// False if the list is full.
    ///
    /// # Safety
    /// Nothing else uses `block`.
    #[inline]
    unsafe fn push(&self, block: NonNull<Header>) -> bool {
        let fits = self.len.get() < BLOCKS_PER_LIST;
        if fits {
            // SAFETY: the block is ours to write.
            unsafe { block.cast::<Link>().write(self.first.replace(Some(block))) };
            self.len.set(self.len.get() + 1);
        }
        fits
    }

    #[inline]
    fn pop(&self) -> Link {
        let block = self.first.get()?;
        // SAFETY: `push` wrote the link.
        self.first.set(unsafe { block.cast::<Link>().read() });
        self.len.set(self.len.get() - 1);
        Some(block)
    }
}

/// Blocks made, less blocks freed, by the threads that have claimed this tally in turn.
#[repr(align(64))]
struct Tally {
    blocks: AtomicI64,
    claimed: AtomicBool,
    next: OnceLock<Box<Tally>>,
}

/// Shared by threads whose locals are gone. It heads the list of all tallies.
static EXITING: Tally = Tally::new();

impl Tally {
    const fn new() -> Self {
        Self { blocks: AtomicI64::new(0), claimed: AtomicBool::new(false), next: OnceLock::new() }
    }

    /// Only its claimant writes a tally, so the change need not be indivisible.
    #[inline]
    fn add(&self, change: i64) {
        self.blocks.store(self.blocks.load(Relaxed) + change, Relaxed);
    }
}
