//! The LLVM generator.
//!
//! The module is written as text and parsed. That takes a few percent of the compile time, treats
//! scalars and vectors alike, and makes malformed IR an error where the C API would crash.

mod arithmetic;
mod elf;
mod function;
mod syntax;

use std::ffi::CStr;
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::support::LLVMString;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetMachine};
use keelback_ir::low::Module;

use crate::image::Image;
use crate::{Error, Generator, x86};

/// The core has already inlined, folded and removed checks, so this is the loop half of `-O3`.
const PIPELINE: &[&str] = &[
    "sroa",
    "early-cse<memssa>",
    "correlated-propagation",
    "simplifycfg",
    COMBINE,
    "reassociate",
    "loop-mssa(licm,loop-rotate,licm,simple-loop-unswitch<nontrivial>)",
    "simplifycfg",
    COMBINE,
    "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full)",
    "sroa",
    "gvn",
    COMBINE,
    // `indvars` makes some of the remaining checks invariant. Once they are out, loops vectorize.
    "correlated-propagation",
    "simplifycfg",
    "loop-mssa(licm,simple-loop-unswitch<nontrivial>)",
    "loop(indvars)",
    "dse",
    "simplifycfg",
    "loop-vectorize",
    "loop-load-elim",
    COMBINE,
    "simplifycfg<hoist-common-insts;sink-common-insts;no-keep-loops>",
    "slp-vectorizer",
    "vector-combine",
    // Unrolling scalar loops of unknown length gains little, and slows strength reduction badly.
    "loop-unroll<O3;no-runtime>",
    // A sum's lanes have fixed places by now. Reading half of a stored vector would stall.
    "sroa",
    COMBINE,
    "loop-mssa(licm)",
    "div-rem-pairs",
    "simplifycfg",
];
const COMBINE: &str = "instcombine<no-verify-fixpoint>";

/// Settings that LLVM takes only as a command line. They reach no other copy of it in the process.
const COMMAND_LINE: &[&CStr] = &[
    c"keelback",
    // Otherwise CodeGenPrepare starts the function again after most changes, in quadratic time.
    c"-cgpp-huge-func=0",
    x86::KEEP_CONDITIONAL_MOVES,
];

thread_local!(static MACHINE: TargetMachine = host_machine());

pub(crate) fn generate(module: &Module) -> Result<Image, Error> {
    link(&object(module)?, module)
}

pub(crate) fn object(module: &Module) -> Result<Vec<u8>, Error> {
    emit(module, FileType::Object)
}

pub(crate) fn link(object: &[u8], module: &Module) -> Result<Image, Error> {
    elf::link(object, &syntax::function_name(module, module.entry))
}

/// All that decides the module's [`object`]. The low IR is there as this build writes it for LLVM.
pub(crate) fn recipe(module: &Module) -> Result<String, Error> {
    MACHINE.with(|machine| {
        let build = (env!("CARGO_PKG_VERSION"), llvm_version(), PIPELINE, COMMAND_LINE);
        let cpu = (cpu_name(), machine.get_feature_string());
        Ok(format!("{build:?} {cpu:?} {}", function::module_text(module, machine)?))
    })
}

/// The module's LLVM IR, optimized.
pub fn llvm_ir(module: &Module) -> Result<String, Error> {
    with_optimized(module, |optimized, _| Ok(optimized.print_to_string().to_string()))
}

/// The assembly code that LLVM generates for the module.
pub fn assembly(module: &Module) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&emit(module, FileType::Assembly)?).into_owned())
}

/// LLVM's name for this machine's CPU.
pub fn cpu_name() -> String {
    TargetMachine::get_host_cpu_name().to_string()
}

pub fn llvm_version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}

fn emit(module: &Module, kind: FileType) -> Result<Vec<u8>, Error> {
    with_optimized(module, |optimized, machine| {
        Ok(machine.write_to_memory_buffer(optimized, kind).map_err(failed)?.as_slice().to_vec())
    })
}

fn with_optimized<T>(
    module: &Module,
    finish: impl FnOnce(&inkwell::module::Module<'_>, &TargetMachine) -> Result<T, Error>,
) -> Result<T, Error> {
    MACHINE.with(|machine| {
        // The parser stops at a NUL, which it expects just past the end of its buffer.
        let text = function::module_text(module, machine)? + "\0";
        let context = Context::create();
        let buffer =
            MemoryBuffer::create_from_memory_range(&text.as_bytes()[..text.len() - 1], "keelback");
        let parsed = context.create_module_from_ir(buffer).map_err(failed)?;
        if cfg!(debug_assertions) {
            parsed.verify().map_err(failed)?;
        }
        let pipeline = format!("function({})", PIPELINE.join(","));
        parsed.run_passes(&pipeline, machine, PassBuilderOptions::create()).map_err(failed)?;
        finish(&parsed, machine)
    })
}

fn host_machine() -> TargetMachine {
    static INITIALIZED: Once = Once::new();
    INITIALIZED.call_once(|| {
        x86::initialize_llvm();
        let words: Vec<_> = COMMAND_LINE.iter().map(|word| word.as_ptr()).collect();
        // SAFETY: the strings are static, and no thread compiles until this has finished.
        unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) };
    });
    let triple = TargetMachine::get_default_triple();
    // Separate loads measured up to 8x faster than gathers on strided arrays, on AMD EPYC.
    let features = TargetMachine::get_host_cpu_features().to_string()
        + ",+prefer-no-gather,+prefer-no-scatter";
    let (level, model) = (OptimizationLevel::Default, CodeModel::Small);
    Target::from_triple(&triple)
        .ok()
        .and_then(|target| {
            target.create_target_machine(
                &triple,
                &cpu_name(),
                &features,
                level,
                RelocMode::PIC,
                model,
            )
        })
        .expect("LLVM is linked with the target that it runs on")
}

fn failed(message: LLVMString) -> Error {
    Error::Generate(Generator::Llvm, message.to_string_lossy().into_owned())
}
