//! One run of a program: its call, and the routines that it imports.
//!
//! Routines can only reach this module's memory. So each slice is copied in from the program's,
//! and copied back if the routine may have written to it.

use std::iter;

use keelback_runtime::random::Stream;
use keelback_runtime::{
    Clock, Context, Environment, Memory, Routine, Scalar, Stopped, Word, header,
};
use keelback_script::{Script, Streams};
use wasm_bindgen::prelude::*;

use crate::Program;

#[wasm_bindgen(typescript_custom_section)]
const HOST: &str = "
export interface Host {
  memoryBytes(): number;
  read(address: number, into: Uint8Array): void;
  write(address: number, from: Uint8Array): void;
  allocate(bytes: number, references: number): number;
  print(text: string): void;
  show(shape: Float64Array, values: Float64Array): void;
  poll(): void;
  now(isWall: boolean): number;
  entropy(into: Uint32Array): void;
}";

#[wasm_bindgen]
extern "C" {
    /// The worker's side of a run. Slices are views, which last only for the call.
    #[wasm_bindgen(typescript_type = "Host")]
    pub type Host;

    #[wasm_bindgen(method, js_name = memoryBytes)]
    fn memory_bytes(this: &Host) -> usize;
    #[wasm_bindgen(method)]
    fn read(this: &Host, address: usize, into: &mut [u8]);
    #[wasm_bindgen(method)]
    fn write(this: &Host, address: usize, from: &[u8]);
    /// A zeroed block in the program's heap, or 0.
    #[wasm_bindgen(method)]
    fn allocate(this: &Host, bytes: u32, references: u32) -> u32;
    #[wasm_bindgen(method)]
    fn print(this: &Host, text: &str);
    #[wasm_bindgen(method)]
    fn show(this: &Host, shape: &[f64], values: &[f64]);
    #[wasm_bindgen(method)]
    fn poll(this: &Host);
    /// In milliseconds.
    #[wasm_bindgen(method)]
    fn now(this: &Host, is_wall: bool) -> f64;
    #[wasm_bindgen(method)]
    fn entropy(this: &Host, into: &mut [u32]);
}

impl Host {
    /// The address and size, if the program's memory has these bytes.
    fn range(&self, address: Word, bytes: Word) -> Result<(usize, usize), JsError> {
        let fits = address.checked_add(bytes).is_some_and(|end| end <= self.memory_bytes() as Word);
        fits.then_some((address as usize, bytes as usize))
            .ok_or_else(|| JsError::new("RuntimeError: an address is outside the program's memory"))
    }

    fn copy(&self, address: Word, bytes: usize) -> Result<Vec<u8>, JsError> {
        let (address, bytes) = self.range(address, bytes as Word)?;
        let mut copy = vec![0; bytes];
        self.read(address, &mut copy);
        Ok(copy)
    }
}

fn out_of_memory() -> JsError {
    JsError::new("MemoryError")
}

#[wasm_bindgen]
pub struct Session {
    script: Script,
    browser: Browser,
    routines: Vec<Routine>,
    /// The copies of one call's slices.
    staging: Vec<u8>,
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new(program: Program, host: Host) -> Self {
        let mut seed = [0; 4];
        host.entropy(&mut seed);
        let browser = Browser { host, streams: Streams::new(seed) };
        let routines = Routine::all().collect();
        Self { script: program.script, browser, routines, staging: Vec::new() }
    }

    /// The index by which [`invoke`](Self::invoke) knows a routine.
    pub fn routine(&self, name: &str) -> Option<usize> {
        self.routines.iter().position(|routine| routine.name == name)
    }

    /// Gives the addresses of the context and of the arguments, for the program's `call`.
    pub fn prepare(&self) -> Result<Vec<u32>, JsError> {
        let host = &self.browser.host;
        let allocate =
            |bytes, references| Some(host.allocate(bytes, references)).filter(|&block| block != 0);
        let words =
            self.script.arguments(|bytes, references| allocate(bytes, references).map(Word::from));
        let bytes: Vec<u8> =
            words.ok_or_else(out_of_memory)?.into_iter().flat_map(Word::to_le_bytes).collect();
        let frame = allocate((size_of::<Context>() + bytes.len()) as u32, 0);
        let context = frame.ok_or_else(out_of_memory)? + header::PAYLOAD;
        let arguments = context + size_of::<Context>() as u32;
        host.write(arguments as usize, &bytes);
        Ok(vec![context, arguments])
    }

    /// Calls a routine with the words at `address` in the program's memory.
    pub fn invoke(&mut self, routine: usize, address: u32) -> Result<u64, JsError> {
        let (routine, host) = (self.routines[routine], &self.browser.host);
        let bytes = host.copy(address.into(), routine.words().count() * size_of::<Word>())?;
        let mut words: Vec<Word> =
            bytes.as_chunks().0.iter().copied().map(Word::from_le_bytes).collect();

        let pointers = routine.words().enumerate().filter(|&(_, word)| word == Scalar::Ptr);
        let mut written = Vec::new();
        self.staging.clear();
        for ((at, _), (size, writes)) in
            pointers.zip(iter::zip(routine.element_bytes(), routine.writes()))
        {
            if words[at + 1] == 0 {
                continue;
            }
            let (address, bytes) =
                host.range(words[at], words[at + 1].saturating_mul(size as Word))?;
            // The allocator aligns any buffer to a word, as much as an element needs.
            let start = self.staging.len().next_multiple_of(size_of::<Word>());
            self.staging.try_reserve(bytes + size_of::<Word>()).map_err(|_| out_of_memory())?;
            self.staging.resize(start + bytes, 0);
            host.read(address, &mut self.staging[start..]);
            words[at] = start as Word;
            written.extend(writes.then_some((address, start..start + bytes)));
        }

        let memory = Memory::guest(&mut self.staging);
        // SAFETY: nothing else uses `staging` until the call returns.
        let result = unsafe { routine.call(&words, memory, &mut self.browser, None) };
        for (address, range) in written {
            self.browser.host.write(address, &self.staging[range]);
        }
        result
            .map_err(|_| JsError::new(&format!("`{}` was given an invalid address", routine.name)))
    }

    /// Why the call with the context at this address failed.
    pub fn traceback(&self, context: u32) -> Result<String, JsError> {
        let host = &self.browser.host;
        let bytes = host.copy(context.into(), size_of::<Context>())?;
        // SAFETY: these are a context's worth of bytes, and any bytes make a context.
        let context = unsafe { bytes.as_ptr().cast::<Context>().read_unaligned() };
        Ok(self
            .script
            .exception(&context, |address, bytes| host.copy(address, bytes).ok())
            .to_string())
    }
}

struct Browser {
    host: Host,
    streams: Streams,
}

impl Environment for Browser {
    fn write(&mut self, text: &str) -> Result<(), Stopped> {
        self.host.print(text);
        Ok(())
    }

    fn show(&mut self, shape: &[u64], values: &[f64]) -> Result<(), Stopped> {
        let shape: Vec<f64> = shape.iter().map(|&length| length as f64).collect();
        self.host.show(&shape, values);
        Ok(())
    }

    fn now(&mut self, clock: Clock) -> Option<i64> {
        Some((self.host.now(matches!(clock, Clock::Wall)) * 1e6) as i64)
    }

    fn stream(&mut self, handle: Word) -> Option<Stream<'_>> {
        self.streams.get(handle)
    }

    fn entropy(&mut self, words: &mut [u32]) -> bool {
        self.host.entropy(words);
        true
    }

    fn poll(&mut self) -> Result<(), Stopped> {
        self.host.poll();
        Ok(())
    }
}
