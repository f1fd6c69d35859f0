//! Calls into compiled code, and from there out to routines.

use std::any::Any;
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};

use keelback_runtime::{Context, Environment, Memory, Routine, Word};

pub(crate) type Entry = unsafe extern "C" fn(*mut Context, *const Word, *mut Word) -> bool;

/// What `Context::embedder` points to.
pub(crate) struct Embedder<'a> {
    pub environment: &'a mut dyn Environment,
    /// The most stack that a call between two checks of its depth can take.
    pub frame_bytes: Word,
    /// Compiled frames cannot be unwound, so a routine's panic waits here until they have returned.
    pub panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Embedder<'a> {
    #[inline]
    pub fn new(environment: &'a mut dyn Environment, frame_bytes: Word) -> Self {
        Self { environment, frame_bytes, panic: None }
    }

    /// # Safety
    /// `context` was set up by [`prepare`], and nothing else uses its embedder meanwhile.
    pub unsafe fn of(context: *const Context) -> &'a mut Self {
        // SAFETY: the caller's promise.
        unsafe { &mut *std::ptr::with_exposed_provenance_mut((*context).embedder as usize) }
    }
}

/// Sets up a context for this thread. It may be used for as long as `embedder` lives.
#[inline]
pub(crate) fn prepare(
    context: &mut MaybeUninit<Context>,
    arguments: Word,
    embedder: &mut Embedder<'_>,
) -> *mut Context {
    let context = context.as_mut_ptr();
    // SAFETY: `context` is writable, and plain fields are assigned without being read.
    unsafe {
        (*context).fuel = Context::FUEL_PER_POLL;
        (*context).arguments = arguments;
        (*context).stack_limit = stack_limit() + embedder.frame_bytes;
        (*context).embedder = std::ptr::from_mut(embedder).expose_provenance() as Word;
        (*context).fork = (crate::threads::fork as *const ()).expose_provenance() as Word;
        (*context).changed = 0;
        (*context).error = 0;
        (*context).trace_len = 0;
        (*context).payload_references = 0;
    }
    context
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
    let mut embedder = Embedder::new(environment, frame_bytes);
    let context = prepare(context, arguments.expose_provenance() as Word, &mut embedder);
    // SAFETY: the caller vouches for the words, and `embedder` outlives the call.
    let succeeded = unsafe { entry(context, arguments, results) };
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
    let embedder = unsafe { Embedder::of(context) };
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
            callee.routine.call(words, Memory::PROCESS, embedder.environment, None)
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

/// Whether too little of this thread's stack is left for calls to nest any further.
#[inline]
pub fn is_stack_exhausted() -> bool {
    let here = 0_u8;
    ((&raw const here).addr() as Word) < stack_limit()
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
