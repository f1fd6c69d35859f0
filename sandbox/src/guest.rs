//! What the child does: compile the script, and run it.

use std::io::{PipeWriter, Write};
use std::time::{Instant, SystemTime};

use keelback_backend_wasm::{self as wasm, Executable};
use keelback_runtime::random::Stream;
use keelback_runtime::{Clock, Environment, Heap, Stopped, Word, header};
use keelback_script::{Failure, Script, Streams};

use crate::wire::Message;

/// The most that one message holds, which bounds what the parent keeps.
const CHUNK_BYTES: usize = 1 << 16;

pub fn run(source: &str, path: &str, pipe: &mut PipeWriter) -> Message {
    let failed = |class: &str, report| Message::Failed { class: class.into(), report };
    match keelback_script::compile(source, path, wasm::target(), &mut |_, _| {}) {
        Ok(script) => execute(&script, pipe).unwrap_or_else(|error| match error {
            wasm::Error::OutOfMemory => Message::OutOfMemory,
            _ => failed("RuntimeError", format!("RuntimeError: {error}")),
        }),
        Err(Failure::Rejected(problem)) => failed("TypingError", problem.to_string()),
        Err(Failure::Internal(reason)) => {
            failed("InternalError", format!("InternalError: {reason}"))
        }
    }
}

fn execute(script: &Script, pipe: &mut PipeWriter) -> Result<Message, wasm::Error> {
    let mut instance = Executable::compile(&script.compiled.module)?.instantiate()?;
    instance.stop_when_out_of_memory();
    keelback_runtime::abort_when_out_of_memory();
    let arguments = script.arguments(|bytes, references| {
        let block = instance.allocate(bytes.into(), references, bytes)?;
        // SAFETY: an instance checks every address.
        unsafe { instance.bytes(block + Word::from(header::PAYLOAD), bytes as usize) }?.fill(0);
        Some(block)
    });
    let mut entropy = [0; 4];
    fill_randomly(&mut entropy);
    let mut environment =
        Confined { pipe, streams: Streams::new(entropy), started: Instant::now() };
    let arguments = arguments.ok_or(wasm::Error::OutOfMemory)?;
    let outcome = instance.call(&arguments, &mut [], &mut environment)?;
    if outcome.succeeded {
        return Ok(Message::Finished);
    }
    let exception = script.exception(&outcome.context, |address, len| {
        // SAFETY: an instance checks every address.
        unsafe { instance.bytes(address, len) }.map(|bytes| bytes.to_vec())
    });
    Ok(Message::Failed { report: exception.to_string(), class: exception.class })
}

/// All that a script can reach.
struct Confined<'a> {
    pipe: &'a mut PipeWriter,
    streams: Streams,
    started: Instant,
}

impl Environment for Confined<'_> {
    fn write(&mut self, mut text: &str) -> Result<(), Stopped> {
        while !text.is_empty() {
            let (chunk, rest) = text.split_at(text.floor_char_boundary(CHUNK_BYTES));
            self.pipe.write_all(&Message::Output(chunk.into()).encode()).map_err(|_| Stopped)?;
            text = rest;
        }
        Ok(())
    }

    fn now(&mut self, clock: Clock) -> Option<i64> {
        let elapsed = match clock {
            Clock::Wall => SystemTime::UNIX_EPOCH.elapsed().ok()?,
            Clock::Monotonic | Clock::Process => self.started.elapsed(),
        };
        elapsed.as_nanos().try_into().ok()
    }

    fn stream(&mut self, handle: Word) -> Option<Stream<'_>> {
        self.streams.get(handle)
    }

    fn entropy(&mut self, words: &mut [u32]) -> bool {
        fill_randomly(words)
    }

    /// The parent keeps the time.
    fn poll(&mut self) -> Result<(), Stopped> {
        Ok(())
    }
}

fn fill_randomly(words: &mut [u32]) -> bool {
    // SAFETY: it writes no more than the size that it is given.
    unsafe { libc::getentropy(words.as_mut_ptr().cast(), size_of_val(words)) == 0 }
}
