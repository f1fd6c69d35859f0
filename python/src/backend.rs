//! The back ends, behind one interface.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicI64, Ordering};

use keelback_backend_native::{self as native, Generator, NativeHeap};
use keelback_backend_wasm::{self as wasm, Instance};
use keelback_ir::low::{Module, Target};
use keelback_runtime::{Context, Word};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

use crate::environment::{Gil, Interpreter};
use crate::marshal::Memory;
use crate::marshal::guest::Guest;
use crate::marshal::native::Native;
use crate::package::Lean;

/// Blocks that were still live when their instance's call was over.
static LEAKED_IN_GUESTS: AtomicI64 = AtomicI64::new(0);

#[derive(Clone, Copy)]
pub enum Backend {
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
        ("llvm", Self::Native(Generator::Llvm)),
        ("cranelift", Self::Native(Generator::Cranelift)),
        ("wasm", Self::Wasm),
    ];

    pub fn target(self) -> Target {
        match self {
            Self::Native(generator) => generator.target(),
            Self::Wasm => wasm::target(),
        }
    }

    pub fn load(self, module: &Module) -> Result<Executable, String> {
        match self {
            Self::Native(generator) => {
                native::Executable::compile(module, generator).map(Executable::Native).map_err(text)
            }
            Self::Wasm => wasm::Executable::compile(module).map(Executable::Wasm).map_err(text),
        }
    }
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

    #[inline]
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
