//! Counted blocks in this process. Any thread may retain, release or free any block.

mod spared;
mod system;
mod thread;

use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU64, Ordering, fence};

use keelback_runtime::header::Header;
use keelback_runtime::{Heap, Word};

pub use spared::Spared;
use system::Room;

/// The process's one heap.
#[derive(Clone, Copy, Debug, Default)]
pub struct NativeHeap;

/// Lets go of an embedder's object. It runs on whichever thread frees the block, may use the heap,
/// and must not unwind.
pub type Finalizer = unsafe fn(Word);

/// The payload of a foreign block.
#[derive(Clone, Copy)]
struct Foreign {
    finalizer: Finalizer,
    data: Word,
}

impl NativeHeap {
    /// A block with one owner and nothing to read, which stands for an object of the embedder's.
    /// Freeing it calls `finalizer(data)`. `None` if memory has run out.
    ///
    /// # Safety
    /// That one call must be sound, on any thread that may release the block.
    #[inline]
    pub unsafe fn foreign(finalizer: Finalizer, data: Word) -> Option<Word> {
        let block = NonNull::new(allocate(size_of::<Foreign>() as i64, 0, 0, 0))?.as_ptr();
        // SAFETY: the block is new, and its payload has room for a `Foreign`.
        unsafe {
            (*block).heap |= Room::FOREIGN;
            block.add(1).cast::<Foreign>().write(Foreign { finalizer, data });
        }
        Some(block.expose_provenance() as Word)
    }

    /// The data word of `block`, if it is foreign.
    ///
    /// # Safety
    /// `block` is null or a live block.
    #[inline]
    pub unsafe fn foreign_data(block: Word) -> Option<Word> {
        // SAFETY: the block is live.
        NonNull::new(header(block)).and_then(|block| unsafe { foreign(block) }).map(|it| it.data)
    }

    /// How many blocks have been made and not freed, foreign ones included. It is exact while no
    /// other thread is using the heap.
    pub fn live_blocks() -> i64 {
        thread::live_blocks()
    }
}

impl Heap for NativeHeap {
    #[inline]
    fn allocate(&mut self, bytes: u64, references: u32, stride: u32) -> Option<Word> {
        let block = allocate(bytes.try_into().ok()?, references, references, stride);
        (!block.is_null()).then(|| block.expose_provenance() as Word)
    }

    #[inline]
    unsafe fn retain(&mut self, block: Word) {
        // SAFETY: the caller makes the same promise.
        unsafe { retain(header(block)) }
    }

    #[inline]
    unsafe fn release(&mut self, block: Word) {
        // SAFETY: the caller makes the same promise.
        unsafe { release(header(block)) }
    }

    #[inline]
    unsafe fn bytes(&mut self, address: Word, len: usize) -> Option<&mut [u8]> {
        let start = if len == 0 { ptr::dangling_mut() } else { header(address).cast() };
        // SAFETY: the caller promises that the bytes exist.
        Some(unsafe { std::slice::from_raw_parts_mut(start, len) })
    }
}

/// `Op::Allocate`. Anything but 0 in `zeroed` asks for zeros.
pub(crate) extern "C" fn allocate(
    bytes: i64,
    zeroed: u32,
    references: u32,
    stride: u32,
) -> *mut Header {
    let Some((block, room)) = thread::take(bytes as usize, zeroed != 0) else {
        return ptr::null_mut();
    };
    let header = Header { count: 1, bytes: bytes as Word, references, stride, heap: room.0 };
    // SAFETY: the memory is ours, and starts with room for a header.
    unsafe { block.write(header) };
    block.as_ptr()
}

/// Always atomic: even a block with one owner may be on loan to several threads.
///
/// # Safety
/// `block` is null or a live block.
pub(crate) unsafe extern "C" fn retain(block: *mut Header) {
    if let Some(block) = NonNull::new(block) {
        // SAFETY: the block is live.
        unsafe { count(block) }.fetch_add(1, Ordering::Relaxed);
    }
}

/// # Safety
/// `block` is null or a live block, of which the caller gives up one share.
pub(crate) unsafe extern "C" fn release(block: *mut Header) {
    // SAFETY: the caller's share keeps `block` live until it is given up. A dead block is ours
    // alone, and each reference in it is a share of a live block.
    unsafe {
        let mut dead = Dead(None);
        dead.give_up(block);
        while let Some(block) = dead.pop() {
            let Header { bytes, references, stride, .. } = block.read();
            if references != 0 {
                let (words, stride) = (references as usize, stride as usize);
                let (payload, mut start) = (block.add(1).cast::<*mut Header>(), 0);
                while start + words * size_of::<Word>() <= bytes as usize {
                    (0..words).for_each(|at| dead.give_up(payload.byte_add(start).add(at).read()));
                    start += stride.max(words * size_of::<Word>());
                }
            }
            let object = foreign(block);
            thread::give_back(block);
            if let Some(Foreign { finalizer, data }) = object {
                finalizer(data);
            }
        }
    }
}

/// Blocks with no owner left, linked through their counts so that freeing takes no other memory.
struct Dead(Link);

type Link = Option<NonNull<Header>>;

impl Dead {
    /// # Safety
    /// As for [`release`].
    #[inline]
    unsafe fn give_up(&mut self, block: *mut Header) {
        let Some(block) = NonNull::new(block) else { return };
        // SAFETY: the caller's share keeps the block live.
        let count = unsafe { count(block) };
        // Nobody can be racing with the only owner, so that case needs no atomic change.
        if count.load(Ordering::Relaxed) == 1 || count.fetch_sub(1, Ordering::Release) == 1 {
            fence(Ordering::Acquire);
            if spared::is_wanted() {
                count.store(1, Ordering::Relaxed);
                if spared::keep(block.as_ptr().expose_provenance() as Word) {
                    return;
                }
            }
            // SAFETY: nobody else can reach the block now.
            unsafe { block.cast::<Link>().write(self.0.replace(block)) };
        }
    }

    #[inline]
    fn pop(&mut self) -> Link {
        // SAFETY: `give_up` wrote the link, and the block is not freed while it is on the list.
        self.0.inspect(|block| self.0 = unsafe { block.cast::<Link>().read() })
    }
}

/// # Safety
/// `block` is live for as long as the result is used.
#[inline]
unsafe fn count<'a>(block: NonNull<Header>) -> &'a AtomicU64 {
    // SAFETY: a shared block's count is only ever changed atomically.
    unsafe { AtomicU64::from_ptr(&raw mut (*block.as_ptr()).count) }
}

/// # Safety
/// `block` has not been freed.
#[inline]
unsafe fn foreign(block: NonNull<Header>) -> Option<Foreign> {
    // SAFETY: the flag is set only along with such a payload.
    unsafe { ((*block.as_ptr()).heap & Room::FOREIGN != 0).then(|| block.add(1).cast().read()) }
}

#[inline]
fn header(block: Word) -> *mut Header {
    ptr::with_exposed_provenance_mut(block as usize)
}
