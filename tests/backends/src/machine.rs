//! Runs a module on each back end.

use std::mem::MaybeUninit;
use std::sync::{Mutex, MutexGuard, PoisonError};

use keelback_backend_native::{Executable, Generator, NativeHeap};
use keelback_backend_wasm as wasm;
use keelback_ir::low::{Module, Word};
use keelback_runtime::{Environment, Heap, Stopped, header};

/// A back end with a module loaded.
pub trait Machine {
    /// The results, if the entry succeeded.
    fn run(&mut self, arguments: &[Word], results: usize, log: &mut Log) -> Option<Vec<Word>>;

    fn heap(&mut self) -> &mut dyn Heap;

    fn live_blocks(&mut self) -> i64;
}

/// Runs `test` on each back end, and checks that it leaves no block behind.
pub fn on_every_backend(module: &Module, test: impl Fn(&mut dyn Machine)) {
    on_native_backends(module, &test);
    println!("on Wasm");
    without_leaks(&mut wasm_instance(module), test);
}

pub fn wasm_instance(module: &Module) -> wasm::Instance {
    module.verify(true).unwrap();
    let executable = wasm::Executable::compile(module).unwrap_or_else(|e| panic!("{e}"));
    executable.instantiate().unwrap()
}

pub fn on_native_backends(module: &Module, test: impl Fn(&mut dyn Machine)) {
    for generator in [Generator::Llvm, Generator::Cranelift] {
        println!("on {generator:?}");
        module.verify(true).unwrap();
        let executable = Executable::compile(module, generator).unwrap_or_else(|e| panic!("{e}"));
        let _turn = native_heap_turn();
        without_leaks(&mut Native(executable, NativeHeap), &test);
    }
}

/// The native heap counts the blocks of all threads, so tests take turns with it.
pub fn native_heap_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn without_leaks(machine: &mut dyn Machine, test: impl Fn(&mut dyn Machine)) {
    let before = machine.live_blocks();
    test(machine);
    assert_eq!(machine.live_blocks(), before, "blocks leaked");
}

impl dyn Machine + '_ {
    pub fn call<const RESULTS: usize>(&mut self, arguments: &[Word]) -> [Word; RESULTS] {
        let results = self.run(arguments, RESULTS, &mut Log::default());
        results.expect("the entry succeeds").try_into().unwrap()
    }

    /// Calls the entry with the address of a copy of `bytes`, and copies them back.
    pub fn call_on(&mut self, bytes: &mut [u8]) {
        let block = self.heap().allocate(bytes.len() as u64, 0, 0).unwrap();
        let payload = block + Word::from(header::PAYLOAD);
        // SAFETY: the block is ours, and has that many bytes.
        unsafe {
            self.heap().bytes(payload, bytes.len()).unwrap().copy_from_slice(bytes);
            self.call::<0>(&[payload]);
            bytes.copy_from_slice(self.heap().bytes(payload, bytes.len()).unwrap());
            self.heap().release(block);
        }
    }

    pub fn release(&mut self, block: Word) {
        // SAFETY: tests release only what their modules gave them.
        unsafe { self.heap().release(block) }
    }
}

/// Records what is written, and stops the call at every poll.
#[derive(Default)]
pub struct Log(pub String);

impl Environment for Log {
    fn write(&mut self, text: &str) -> Result<(), Stopped> {
        self.0.push_str(text);
        Ok(())
    }

    fn poll(&mut self) -> Result<(), Stopped> {
        Err(Stopped)
    }
}

struct Native(Executable, NativeHeap);

impl Machine for Native {
    fn run(&mut self, arguments: &[Word], results: usize, log: &mut Log) -> Option<Vec<Word>> {
        let (mut context, mut results) = (MaybeUninit::uninit(), vec![0; results]);
        // SAFETY: each test passes what its module expects.
        unsafe { self.0.call(&mut context, arguments.as_ptr(), results.as_mut_ptr(), log) }
            .then_some(results)
    }

    fn heap(&mut self) -> &mut dyn Heap {
        &mut self.1
    }

    fn live_blocks(&mut self) -> i64 {
        NativeHeap::live_blocks()
    }
}

impl Machine for wasm::Instance {
    fn run(&mut self, arguments: &[Word], results: usize, log: &mut Log) -> Option<Vec<Word>> {
        let mut results = vec![0; results];
        self.call(arguments, &mut results, log).unwrap().succeeded.then_some(results)
    }

    fn heap(&mut self) -> &mut dyn Heap {
        self
    }

    fn live_blocks(&mut self) -> i64 {
        Self::live_blocks(self) as i64
    }
}
