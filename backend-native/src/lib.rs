//! Low IR to machine code, and what that code needs in order to run.
//!
//! A generator turns each function's [`flow::Graph`] into an [`image::Image`], which holds names
//! where addresses will go. Loading it looks those names up in [`symbols`].

mod call;
mod cranelift;
mod flow;
mod heap;
mod image;
mod llvm;
mod symbols;
pub mod threads;
mod x86;

use std::mem::MaybeUninit;

use keelback_ir::Kind;
use keelback_ir::low::{Module, Op, Target};
use keelback_runtime::{Context, Environment, Word};
use memmap2::Mmap;

pub use heap::{Finalizer, NativeHeap};
pub use llvm::{assembly, cpu_name, llvm_ir, llvm_version};
pub use x86::target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generator {
    /// The fastest code.
    Llvm,
    /// The shortest wait. Results are the same.
    Cranelift,
}

impl Generator {
    /// This machine, as the generator uses it.
    pub fn target(self) -> Target {
        match self {
            Self::Llvm => target(),
            Self::Cranelift => Target { vector_bytes: 16, vectorizes: false, ..target() },
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the low IR is not legal: it holds {0}")]
    Illegal(String),
    #[error("{0:?} could not generate code: {1}")]
    Generate(Generator, String),
    #[error("machine code could not be linked: {0}")]
    Link(String),
    #[error("machine code could not be mapped into memory: {0}")]
    Map(#[from] std::io::Error),
}

/// A module's machine code, loaded in this process until it is dropped.
pub struct Executable {
    entry: call::Entry,
    /// Stack that the module's slots may take between two checks for exhaustion.
    frame_bytes: Word,
    _code: Mmap,
}

impl Executable {
    /// `module` must be legal.
    pub fn compile(module: &Module, generator: Generator) -> Result<Self, Error> {
        let image = match generator {
            Generator::Llvm => llvm::generate(module)?,
            Generator::Cranelift => cranelift::generate(module)?,
        };
        let code = image.load(module)?;
        // SAFETY: generators put the entry function there, with the C calling convention.
        let entry =
            unsafe { std::mem::transmute::<*const u8, call::Entry>(code[image.entry..].as_ptr()) };
        Ok(Self { entry, frame_bytes: slot_bytes(module), _code: code })
    }

    /// Runs the entry function, and says whether it succeeded. Of `context`, this initializes the
    /// scalar fields alone.
    ///
    /// # Safety
    /// `arguments` and `results` are the blocks of words that the module expects, and whatever the
    /// arguments point to is valid for what the module does with it.
    ///
    /// # Panics
    /// Once the code has returned, if a routine that it called panicked or was given a bad slice.
    #[inline]
    pub unsafe fn call(
        &self,
        context: &mut MaybeUninit<Context>,
        arguments: *const Word,
        results: *mut Word,
        environment: &mut dyn Environment,
    ) -> bool {
        // SAFETY: `self` keeps the code mapped, and the caller vouches for the rest.
        unsafe {
            call::enter(self.entry, self.frame_bytes, context, arguments, results, environment)
        }
    }
}

/// Calls that do not recurse pass through each function at most once.
fn slot_bytes(module: &Module) -> Word {
    let mut total = 0;
    for function in module.functions.values() {
        function.body.walk(function.body.entry, &mut |inst| {
            if let Kind::Op(Op::Slot { bytes }) = inst.kind {
                total += Word::from(bytes).next_multiple_of(16);
            }
        });
    }
    total
}
