//! The back ends, behind one interface.

use std::cell::OnceCell;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicI64, Ordering};

use keelback_backend_native::{self as native, Cache, Generator, NativeHeap};
use keelback_backend_wasm::{self as wasm, Instance};
use keelback_compiler::Failure;
use keelback_ir::low::{Module, Target};
use keelback_runtime::{Context, Word};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

use crate::environment::{Gil, Interpreter};
use crate::marshal::Memory;
use crate::marshal::guest::Guest;
use crate::marshal::native::Native;
use crate::package::{self, Lean};
use crate::settings::Settings;

/// Blocks that were still live when their instance's call was over.
static LEAKED_IN_GUESTS: AtomicI64 = AtomicI64::new(0);

#[derive(Clone, Copy)]
pub enum Backend {
    /// Cranelift, then LLVM.
    Tiered,
    Native(Generator),
    Wasm,
}

pub enum Executable {
    Native(native::Executable),
    Wasm(wasm::Executable),
}

impl Backend {
    /// The first is the default.
    pub const NAMED: &[(&str, Self)] = &[
        ("auto", Self::Tiered),
        #[cfg(feature = "llvm")]
        ("llvm", Self::Native(Generator::Llvm)),
        ("cranelift", Self::Native(Generator::Cranelift)),
        ("wasm", Self::Wasm),
    ];

    pub fn target(self) -> Target {
        match self {
            Self::Tiered if native::HAS_LLVM => Generator::Llvm.target(),
            Self::Tiered => Generator::Cranelift.target(),
            Self::Native(generator) => generator.target(),
            Self::Wasm => wasm::target(),
        }
    }

    fn load(self, module: &Module, cache: Option<&Cache>) -> Result<Executable, String> {
        let native = match (self, cache) {
            (Self::Tiered, _) => native::Executable::tiered(module, cache),
            (Self::Native(Generator::Llvm), Some(cache)) => {
                native::Executable::cached(module, cache)
            }
            (Self::Native(generator), _) => native::Executable::compile(module, generator),
            (Self::Wasm, _) => {
                return wasm::Executable::compile(module).map(Executable::Wasm).map_err(text);
            }
        };
        native.map(Executable::Native).map_err(text)
    }
}

/// A module, whose code is generated when it is first needed.
pub struct Program {
    pub module: Module,
    backend: Backend,
    cache: Option<Cache>,
    executable: OnceCell<Executable>,
}

impl Program {
    pub fn new(module: Module, settings: &Settings) -> Self {
        let (backend, cache) = (settings.backend, settings.cache.clone());
        Self { module, backend, cache, executable: OnceCell::new() }
    }

    #[inline]
    pub fn executable(&self, py: Python<'_>) -> Lean<&Executable> {
        match self.executable.get() {
            Some(executable) => Ok(executable),
            None => self.generate(py).map_err(|it| package::internal_error(py, &it).into()),
        }
    }

    #[cold]
    pub fn generate(&self, py: Python<'_>) -> Result<&Executable, String> {
        let Self { module, backend, cache, .. } = self;
        let load = || keelback_compiler::contain(|| backend.load(module, cache.as_ref()));
        let loaded = py.detach(load).unwrap_or_else(|failure| match failure {
            Failure::Internal(problem) => Err(problem),
            Failure::Rejected(diagnostic) => Err(text(diagnostic)),
        })?;
        Ok(self.executable.get_or_init(|| loaded))
    }

    /// Whose code the next call starts in, and how many running functions have moved to LLVM's.
    pub fn tier(&self) -> Option<(&'static str, u64)> {
        Some(match self.executable.get()? {
            Executable::Native(code) if code.generator() == Generator::Llvm => {
                ("llvm", code.moves())
            }
            Executable::Native(code) => ("cranelift", code.moves()),
            Executable::Wasm(_) => ("wasm", 0),
        })
    }
}

/// The linker sends this library's requests for destructors at exit here, where they are dropped.
/// So the process can end at once while LLVM compiles, without pulling its tables from under it.
#[unsafe(no_mangle)]
extern "C" fn __wrap___cxa_atexit(_: *const (), _: *const (), _: *const ()) -> i32 {
    0
}

pub fn assembly(module: &Module) -> Result<String, String> {
    native::assembly(module).map_err(text)
}

pub fn llvm_ir(module: &Module) -> Result<String, String> {
    native::llvm_ir(module).map_err(text)
}

pub fn live_blocks() -> i64 {
    NativeHeap::live_blocks() + LEAKED_IN_GUESTS.load(Ordering::Relaxed)
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

/// What one call is given.
pub struct Invocation<'a, 'e> {
    pub arguments: &'a [Word],
    pub results: &'a mut [Word],
    /// After a failure, its scalar fields are set, and as much of the rest as those say.
    pub context: &'a mut MaybeUninit<Context>,
    pub environment: &'a mut Interpreter<'e>,
}

/// A memory that code can run in.
pub trait Machine<'py>: Memory<'py> {
    type Code;

    /// Says whether the call succeeded.
    ///
    /// # Safety
    /// The arguments are live leaves of the types that `code` takes, and the results have room.
    unsafe fn run(
        &mut self,
        py: Python<'py>,
        code: &Self::Code,
        call: Invocation<'_, '_>,
    ) -> Lean<bool>;
}

impl<'py> Machine<'py> for Native<'py> {
    type Code = native::Executable;

    #[inline(always)]
    unsafe fn run(
        &mut self,
        py: Python<'py>,
        code: &Self::Code,
        call: Invocation<'_, '_>,
    ) -> Lean<bool> {
        let Invocation { arguments, results, context, environment } = call;
        // SAFETY: the caller's promise is the one that this needs.
        Ok(with_gil_as(py, environment.gil, || unsafe {
            code.call(context, arguments.as_ptr(), results.as_mut_ptr(), environment)
        }))
    }
}

impl<'py> Machine<'py> for Guest<'_, 'py, Instance> {
    /// An instance has its code in it.
    type Code = ();

    unsafe fn run(&mut self, py: Python<'py>, (): &(), call: Invocation<'_, '_>) -> Lean<bool> {
        let Invocation { arguments, results, context, environment } = call;
        let instance = &mut *self.heap;
        let outcome =
            with_gil_as(py, environment.gil, || instance.call(arguments, results, environment));
        self.copy_back()?;
        let outcome = outcome.map_err(guest_error)?;
        context.write(outcome.context);
        Ok(outcome.succeeded)
    }
}

/// Each call has a fresh instance, so calls may overlap, and no memory is held between them.
#[inline(never)]
pub fn in_instance<T>(
    code: &wasm::Executable,
    call: impl FnOnce(&mut Instance) -> Lean<T>,
) -> Lean<T> {
    let mut instance = instantiate(code)?;
    let result = call(&mut instance)?;
    retire(&mut instance);
    Ok(result)
}

pub fn instantiate(code: &wasm::Executable) -> PyResult<Instance> {
    code.instantiate().map_err(guest_error)
}

/// Counts what an instance that is no longer needed still holds.
pub fn retire(instance: &mut Instance) {
    LEAKED_IN_GUESTS.fetch_add(instance.live_blocks() as i64, Ordering::Relaxed);
}

fn guest_error(error: wasm::Error) -> PyErr {
    match error {
        wasm::Error::OutOfMemory => PyMemoryError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

#[inline(always)]
fn with_gil_as<T: Send>(py: Python<'_>, gil: Gil, call: impl FnOnce() -> T + Send) -> T {
    if gil == Gil::Released { py.detach(call) } else { call() }
}
