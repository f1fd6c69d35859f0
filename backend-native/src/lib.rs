//! Low IR to machine code, and what that code needs in order to run.
//!
//! A generator turns each function's [`flow::Graph`] into an [`image::Image`], which holds names
//! where addresses will go. Loading it looks those names up in [`symbols`].

#![cfg_attr(not(feature = "llvm"), allow(dead_code))]

mod cache;
mod call;
mod cranelift;
mod flow;
mod heap;
mod image;
#[cfg_attr(not(feature = "llvm"), path = "llvm/absent.rs")]
mod llvm;
mod symbols;
pub mod threads;
mod tiers;
mod x86;

use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use keelback_ir::Kind;
use keelback_ir::low::{Module, Op, Target};
use keelback_runtime::{Context, Environment, Word};
use memmap2::Mmap;

use crate::image::Image;
use crate::tiers::Tiers;

pub use cache::Cache;
pub use call::is_stack_exhausted;
pub use heap::{Finalizer, NativeHeap, Spared};
pub use llvm::{assembly, llvm_ir};
#[cfg(feature = "llvm")]
pub use llvm::{cpu_name, llvm_version};
pub use tiers::background;
pub use x86::target;

/// Whether this build has [`Generator::Llvm`].
pub const HAS_LLVM: bool = cfg!(feature = "llvm");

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
    code: Code,
    generator: Generator,
    /// Stack that the module's slots may take between two checks for exhaustion.
    frame_bytes: Word,
    /// What replaces `code` once it is hot, if anything may.
    tiers: Option<Arc<Tiers>>,
}

/// A loaded image.
struct Code {
    entry: call::Entry,
    _memory: Mmap,
}

impl Code {
    fn load(image: &Image, module: &Module) -> Result<Self, Error> {
        let memory = image.load(module)?;
        // SAFETY: generators put the entry function there, with the C calling convention.
        let entry = unsafe {
            std::mem::transmute::<*const u8, call::Entry>(memory[image.entry..].as_ptr())
        };
        Ok(Self { entry, _memory: memory })
    }
}

/// Each way to make one takes a legal module.
impl Executable {
    pub fn compile(module: &Module, generator: Generator) -> Result<Self, Error> {
        let image = match generator {
            Generator::Llvm => llvm::generate(module)?,
            Generator::Cranelift => cranelift::generate(module)?,
        };
        Ok(Self::new(module, Code::load(&image, module)?, generator))
    }

    /// LLVM's code, from the cache or else into it.
    pub fn cached(module: &Module, cache: &Cache) -> Result<Self, Error> {
        let code = cache.find(module).map_or_else(|| cache.compile(module), Ok)?;
        Ok(Self::new(module, code, Generator::Llvm))
    }

    /// Cranelift's code until LLVM's is ready, which is at once if the cache has it.
    pub fn tiered(module: &Module, cache: Option<&Cache>) -> Result<Self, Error> {
        if !HAS_LLVM {
            return Self::compile(module, Generator::Cranelift);
        }
        if let Some(code) = cache.and_then(|cache| cache.find(module)) {
            return Ok(Self::new(module, code, Generator::Llvm));
        }
        let (tiers, code) = Tiers::new(module)?;
        if let Some(cache) = cache {
            tiers.clone().fill(module.clone(), cache.clone());
        }
        Ok(Self { tiers: Some(tiers), ..Self::new(module, code, Generator::Cranelift) })
    }

    fn new(module: &Module, code: Code, generator: Generator) -> Self {
        Self { code, generator, frame_bytes: slot_bytes(module), tiers: None }
    }

    /// Of the entry function, which C can call with that function's own parameters.
    pub fn address(&self) -> Word {
        (self.code.entry as *const ()).expose_provenance() as Word
    }

    /// Whose code the next call starts in.
    pub fn generator(&self) -> Generator {
        let best = self.tiers.as_ref().and_then(|tiers| tiers.best.get());
        best.map_or(self.generator, |_| Generator::Llvm)
    }

    /// How many times a running function has moved over to LLVM's code.
    pub fn moves(&self) -> u64 {
        self.tiers.as_ref().map_or(0, |tiers| tiers.moves.load(Ordering::Relaxed))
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
        let best = self.tiers.as_ref().and_then(|tiers| tiers.best.get());
        let entry = best.unwrap_or(&self.code).entry;
        // SAFETY: `self` keeps the code mapped, and the caller vouches for the rest.
        let succeeded = unsafe {
            call::enter(entry, self.frame_bytes, context, arguments, results, environment)
        };
        if let (Some(tiers), None) = (&self.tiers, best) {
            // SAFETY: the call has set it.
            tiers.count_call(unsafe { (*context.as_ptr()).fuel });
        }
        succeeded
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
