//! Calls into compiled code, and from there out to routines.

use std::any::Any;
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};

use keelback_runtime::{Context, Environment, Memory, Routine, Word};

pub(crate) type Entry = unsafe extern "C" fn(*mut Context, *const Word, *mut Word) -> bool;

/// What `Context::embedder` points to.
struct Embedder<'a> {
    environment: &'a mut dyn Environment,
    /// Compiled frames cannot be unwound, so a routine's panic waits here until they have returned.
    panic: Option<Box<dyn Any + Send>>,
}

/// # Safety
/// As for [`Executable::call`](crate::Executable::call).
#[inline]
pub(crate) unsafe fn enter(
    entry: Entry,
    frame_bytes: Word,
    context: &mut MaybeUninit<Context>,
    arguments: *const Word,
    results: *mut Word,
    environment: &mut dyn Environment,
) -> bool {
    let mut embedder = Embedder { environment, panic: None };
    let context = context.as_mut_ptr();
    // SAFETY: `context` is writable, and plain fields are assigned without being read. `embedder`
    // outlives the call.
    let succeeded = unsafe {
        (*context).fuel = Context::FUEL_PER_POLL;
        (*context).arguments = arguments.expose_provenance() as Word;
        (*context).stack_limit = stack_limit() + frame_bytes;
        (*context).embedder = (&raw mut embedder).expose_provenance() as Word;
        (*context).changed = 0;
        (*context).error = 0;
        (*context).trace_len = 0;
        entry(context, arguments, results)
    };
    if let Some(payload) = embedder.panic {
        panic::resume_unwind(payload);
    }
    succeeded
}

/// What a routine's symbol is the address of.
pub(crate) struct Callee {
    routine: Routine,
    words: usize,
}

impl Callee {
    pub fn new(routine: Routine) -> Self {
        Self { routine, words: routine.words().count() }
    }
}

/// `Op::Invoke`. After a panic every routine gives zero, which makes the next poll stop the call.
///
/// # Safety
/// `context` was set up by [`enter`], and `words` are valid arguments of the routine.
pub(crate) unsafe extern "C" fn invoke(
    callee: &Callee,
    context: *const Context,
    words: *const Word,
) -> Word {
    // SAFETY: `enter` stored the address of its `Embedder`, which it leaves alone during the call.
    let embedder: &mut Embedder<'_> =
        unsafe { &mut *std::ptr::with_exposed_provenance_mut((*context).embedder as usize) };
    if embedder.panic.is_some() {
        return 0;
    }
    let run = AssertUnwindSafe(|| {
        // SAFETY: the caller passes as many words as the routine takes, with valid slices in them.
        let result = unsafe {
            let words = match callee.words {
                0 => &[],
                len => std::slice::from_raw_parts(words, len),
            };
            callee.routine.call(words, Memory::PROCESS, embedder.environment)
        };
        result.unwrap_or_else(|_| {
            panic!("the routine {:?} was given misaligned or overlapping memory", callee.routine)
        })
    });
    panic::catch_unwind(run).unwrap_or_else(|payload| {
        embedder.panic = Some(payload);
        0
    })
}

/// The lowest address that recursion may reach on this thread.
#[inline]
fn stack_limit() -> Word {
    thread_local!(static LIMIT: Cell<Word> = const { Cell::new(0) });
    LIMIT.with(|limit| {
        if limit.get() == 0 {
            limit.set(find_stack_limit() as Word);
        }
        limit.get()
    })
}

#[cold]
fn find_stack_limit() -> usize {
    /// Left for routines, the embedder's callbacks and signal handlers.
    const HEADROOM: usize = 512 << 10;
    /// With no limit on the stack, endless recursion would otherwise take all memory.
    const DEEPEST: usize = 1 << 30;

    let mut attributes = MaybeUninit::uninit();
    let (mut bottom, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once they have been initialized.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            // Only the main thread's bounds can be unknown, where /proc is missing. Its stack is
            // several times this size.
            return (&raw const size).addr() - 2 * HEADROOM;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut bottom, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    bottom.addr() + HEADROOM.min(size / 2).max(size.saturating_sub(DEEPEST))
}
