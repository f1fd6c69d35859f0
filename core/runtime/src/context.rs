//! The state of one call into compiled code.

use std::mem::offset_of;

use crate::random::Stream;
use crate::{Heap, Text, Word};

/// Lives in memory that compiled code can reach. Every compiled function is given its address.
#[repr(C)]
pub struct Context {
    /// Work left before the next poll. Loops count it down.
    pub fuel: i64,
    /// The address of the entry's argument words, through which any function reads globals.
    pub arguments: Word,
    /// The lowest stack address that recursion may reach. The back end sets and reads it.
    pub stack_limit: Word,
    /// The back end's own: how routines find their [`Environment`].
    pub embedder: Word,
    /// `(context, task, words, count) -> bool`, a C function that runs `task(context, words, index)`
    /// for each index on the back end's threads, if it has any.
    pub fork: Word,
    /// Non-zero once the call may have changed something outside itself, if it was asked to tell.
    pub changed: Word,
    /// What `numpy.random` and `random` draw from in a parallel loop. Each iteration seeds them.
    pub streams: [[Word; Self::STREAM_WORDS]; Self::STREAM_COUNT],
    /// Which of the program's errors is pending. Only meaningful after a failure.
    pub error: u32,
    /// How many entries of `trace` are filled.
    pub trace_len: u32,
    /// A bit for each word of `payload` that is a reference.
    pub payload_references: Word,
    /// The site that raised, then the site of each call that it failed, innermost first.
    pub trace: [u32; Self::TRACE_SITES],
    /// The pending error's arguments, one word for each leaf. It owns their references.
    pub payload: [Word; Self::PAYLOAD_WORDS],
}

impl Context {
    pub const STREAM_COUNT: usize = 2;
    pub const STREAM_WORDS: usize = 8;
    pub const TRACE_SITES: usize = 32;
    pub const PAYLOAD_WORDS: usize = 64;
    /// About a millisecond of loop iterations.
    pub const FUEL_PER_POLL: i64 = 1 << 20;

    pub const FUEL: u32 = offset_of!(Self, fuel) as u32;
    pub const ARGUMENTS: u32 = offset_of!(Self, arguments) as u32;
    pub const STACK_LIMIT: u32 = offset_of!(Self, stack_limit) as u32;
    pub const EMBEDDER: u32 = offset_of!(Self, embedder) as u32;
    pub const FORK: u32 = offset_of!(Self, fork) as u32;
    pub const PAYLOAD_REFERENCES: u32 = offset_of!(Self, payload_references) as u32;
    pub const CHANGED: u32 = offset_of!(Self, changed) as u32;
    pub const ERROR: u32 = offset_of!(Self, error) as u32;
    pub const TRACE_LEN: u32 = offset_of!(Self, trace_len) as u32;
    pub const TRACE: u32 = offset_of!(Self, trace) as u32;
    pub const PAYLOAD: u32 = offset_of!(Self, payload) as u32;

    /// The offset of one of the `streams`.
    pub const fn stream(index: u32) -> u32 {
        offset_of!(Self, streams) as u32 + index * size_of::<[Word; Self::STREAM_WORDS]>() as u32
    }
}

/// What only the embedder can do for running code.
pub trait Environment {
    /// Writes to standard output.
    fn write(&mut self, text: &str) -> Result<(), Stopped>;

    /// Like `write`, for an environment that can do better with a lone surrogate than replace it.
    fn write_any(&mut self, text: Text<'_>) -> Result<(), Stopped> {
        self.write(&text.to_string_lossy())
    }

    /// Sends on whatever `write` has held back.
    fn flush(&mut self) -> Result<(), Stopped> {
        Ok(())
    }

    /// Draws an array, given in C order, if there is anywhere to draw. Its shape is `(n,)` for a
    /// plot, `(rows, columns)` for an image, or `(rows, columns, 3)` with colours from 0 to 1.
    fn show(&mut self, _shape: &[u64], _values: &[f64]) -> Result<(), Stopped> {
        Ok(())
    }

    /// A clock's reading in nanoseconds, if code may know it.
    fn now(&mut self, _clock: Clock) -> Option<i64> {
        None
    }

    /// Serves one of the program's callbacks. `guest` is its heap, unless that is this process's.
    fn call_back(
        &mut self,
        _index: usize,
        _block: &mut [u8],
        _guest: Option<&mut dyn Heap>,
    ) -> Result<(), Stopped> {
        Err(Stopped)
    }

    /// The running thread's number within its parallel loop.
    fn thread_id(&mut self) -> usize {
        0
    }

    /// How many threads a parallel loop would use.
    fn thread_count(&mut self) -> usize {
        1
    }

    /// Says whether that many can be used.
    fn set_thread_count(&mut self, count: usize) -> bool {
        count == 1
    }

    /// The random generator that the embedder passed in under this handle.
    fn stream(&mut self, _handle: Word) -> Option<Stream<'_>> {
        None
    }

    /// Fills in unpredictable words, if code may have them.
    fn entropy(&mut self, _words: &mut [u32]) -> bool {
        false
    }

    /// Called now and then from long loops, so that the embedder can stop them.
    fn poll(&mut self) -> Result<(), Stopped>;
}

#[derive(Clone, Copy, Debug)]
pub enum Clock {
    /// Since 1970.
    Wall,
    Monotonic,
    /// The processor time that the process has used.
    Process,
}

/// The environment wants the call to fail, and keeps the reason itself.
#[derive(Clone, Copy, Debug)]
pub struct Stopped;
