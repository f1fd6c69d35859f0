//! The stack that Wasm code runs on.
//!
//! wasmtime uses the stack that it is called on, and assumes that it is large enough. So each call
//! moves to one of a known size, whatever its thread's is. Routines move back, since an interpreter
//! or native code that they reach measures recursion against the thread's own stack.

use std::cell::Cell;
use std::mem::MaybeUninit;

use corosensei::stack::{DefaultStack, Stack, StackPointer};
use corosensei::{ScopedCoroutine, Yielder};

use crate::Error;

/// What recursion may use, by the code's own estimate. Only touched pages cost memory.
pub(super) const RECURSION_LIMIT: u32 = 64 << 20;
/// Where the engine traps, if the estimate was far too low.
pub(super) const ENGINE_LIMIT: usize = 2 * RECURSION_LIMIT as usize;
/// The rest is for the engine's own functions.
pub const SIZE: usize = ENGINE_LIMIT + (1 << 20);

/// The way back to the thread's own stack.
pub(super) type Parent = Yielder<(), ()>;

thread_local! {
    static IDLE: Cell<Option<DefaultStack>> = const { Cell::new(None) };
}

pub(super) fn run<T>(task: impl FnOnce(&Parent) -> T) -> Result<T, Error> {
    let stack = IDLE.take().map_or_else(|| DefaultStack::new(SIZE), Ok);
    let mut stack =
        stack.map_err(|error| Error::Engine(format!("no room for a stack: {error}")))?;
    let coroutine = ScopedCoroutine::with_stack(&mut stack, |parent, ()| task(parent));
    let result = coroutine.scope(|mut running| running.resume(())).as_return();
    IDLE.set(Some(stack));
    Ok(result.expect("the task never yields"))
}

pub(super) fn on_parent<T>(parent: &Parent, task: impl FnOnce() -> T) -> T {
    struct SameThread<F>(F);
    // SAFETY: the task changes stacks, not threads, and nothing here yields through a `Parent`.
    unsafe impl<F> Send for SameThread<F> {}

    let task = SameThread(task);
    parent.on_parent_stack(move || ({ task }.0)())
}

/// Room within the guest's stack, on which a routine that has moved off it can enter the guest again.
#[repr(align(16))]
pub(super) struct Spare([MaybeUninit<u8>; 64 << 10]);

impl Spare {
    pub const EMPTY: Self = Self([MaybeUninit::uninit(); _]);

    /// `task` must not recurse, as nothing guards the end.
    pub fn run<T>(&mut self, task: impl FnOnce() -> T) -> T {
        corosensei::on_stack(self, task)
    }

    fn at(&self, offset: usize) -> StackPointer {
        StackPointer::new(self.0.as_ptr().expose_provenance() + offset).expect("it is not at 0")
    }
}

// SAFETY: the room is aligned, and is several times what the heap's functions need.
unsafe impl Stack for Spare {
    fn base(&self) -> StackPointer {
        self.at(self.0.len())
    }

    fn limit(&self) -> StackPointer {
        self.at(0)
    }
}
