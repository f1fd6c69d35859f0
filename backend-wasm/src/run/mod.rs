//! Running a module under wasmtime.
//!
//! The engine checks every access with explicit code and installs no signal handler, since the
//! process is someone else's: `faulthandler` alone may replace a handler at any time. It starts no
//! thread either, so it survives `fork`.

mod heap;
mod host;
mod stack;

use std::sync::{Arc, LazyLock};

use heap::Exports;
use host::Host;
use keelback_ir::low;
use keelback_runtime::{Context, Environment, Heap, Word, header};
pub use stack::SIZE as STACK_BYTES;
use wasmtime::{AsContextMut, Config, Engine, InstancePre, Module, Store, TypedFunc};

use crate::Error;

static ENGINE: LazyLock<Result<Engine, String>> = LazyLock::new(|| {
    let mut config = Config::new();
    config.signals_based_traps(false).wasm_branch_hinting(true);
    config.max_wasm_stack(stack::ENGINE_LIMIT).async_stack_size(stack::ENGINE_LIMIT);
    // A memory that never moves has a base that stays in a register, and grows with no copying.
    config.memory_may_move(false);
    // A copy-on-write image would hold a file descriptor for each module.
    config.memory_init_cow(false);
    config.wasm_backtrace_max_frames(None).native_unwind_info(false).generate_address_map(false);
    Engine::new(&config).map_err(|error| format!("{error:#}"))
});

fn engine_error(error: wasmtime::Error) -> Error {
    Error::Engine(format!("{error:#}"))
}

fn trap(error: wasmtime::Error) -> Error {
    if error.is::<Error>() {
        return Error::OutOfMemory;
    }
    Error::Trap(error.root_cause().to_string().trim_start_matches("wasm trap: ").to_owned())
}

/// A program in machine code. Clones share it.
#[derive(Clone)]
pub struct Executable(InstancePre<Host>);

impl Executable {
    pub fn compile(program: &low::Module) -> Result<Self, Error> {
        let engine = ENGINE.as_ref().map_err(|reason| Error::Engine(reason.clone()))?;
        let module = Module::from_binary(engine, &crate::emit(program)?).map_err(engine_error)?;
        host::link(&module).map(Self).map_err(engine_error)
    }

    /// A fresh memory, with an empty heap.
    pub fn instantiate(&self) -> Result<Instance, Error> {
        Instance::new(&self.0).map_err(engine_error)
    }
}

pub struct Instance {
    store: Store<Host>,
    call: TypedFunc<(u32, u32, u32, u32), u32>,
    live_blocks: TypedFunc<(), u64>,
}

/// How a call that did not trap ended.
pub struct Outcome {
    pub succeeded: bool,
    /// After a failure, the caller owns the references in its payload.
    pub context: Context,
}

impl Instance {
    fn new(module: &InstancePre<Host>) -> wasmtime::Result<Self> {
        let mut store = Store::new(module.module().engine(), Host::default());
        let instance = module.instantiate(&mut store)?;
        store.data_mut().heap = Some(Arc::new(Exports::of(&instance, &mut store)?));
        Ok(Self {
            call: instance.get_typed_func(&mut store, "call")?,
            live_blocks: instance.get_typed_func(&mut store, "live_blocks")?,
            store,
        })
    }

    /// Makes a memory that cannot grow end the call with [`Error::OutOfMemory`], where code would
    /// otherwise see an exception that it can catch.
    pub fn stop_when_out_of_memory(&mut self) {
        self.store.limiter(|host| host);
    }

    /// Runs the entry function. After an [`Error::Trap`], drop the instance.
    pub fn call(
        &mut self,
        arguments: &[Word],
        results: &mut [Word],
        environment: &mut dyn Environment,
    ) -> Result<Outcome, Error> {
        let arguments_at = size_of::<Context>();
        let results_at = arguments_at + size_of_val(arguments);
        let bytes = results_at + size_of_val(results);
        let block = self.allocate(bytes as u64, 0, 0).ok_or(Error::OutOfMemory)?;
        let start = block as u32 + header::PAYLOAD;

        let frame = self.range(start.into(), bytes).ok_or(Error::OutOfMemory)?;
        frame.fill(0);
        for (to, word) in frame[arguments_at..].as_chunks_mut().0.iter_mut().zip(arguments) {
            *to = word.to_le_bytes();
        }
        let params =
            (start, start + arguments_at as u32, start + results_at as u32, stack::RECURSION_LIMIT);
        let (store, call) = (&mut self.store, &self.call);
        let succeeded = stack::run(|parent| {
            Host::serving(store, environment, parent, |store| call.call(store, params))
        });
        let succeeded = succeeded?.map_err(trap)? != 0;

        let frame = self.range(start.into(), bytes).expect("memory never shrinks");
        for (word, from) in results.iter_mut().zip(frame[results_at..].as_chunks().0) {
            *word = Word::from_le_bytes(*from);
        }
        // SAFETY: the frame starts with a context's worth of bytes, and any bytes make a context.
        let context = unsafe { frame.as_ptr().cast::<Context>().read_unaligned() };
        // SAFETY: we own the frame.
        unsafe { self.release(block) };
        Ok(Outcome { succeeded, context })
    }

    /// How many blocks are allocated and not yet freed.
    pub fn live_blocks(&mut self) -> u64 {
        self.live_blocks.call(&mut self.store, ()).expect("reading a counter cannot trap")
    }

    fn range(&mut self, address: Word, len: usize) -> Option<&mut [u8]> {
        heap::range(self.store.as_context_mut(), address, len)
    }
}
