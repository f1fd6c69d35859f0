//! Legal low IR to a Wasm module and, behind the `run` feature, running it under wasmtime.
//!
//! A module brings its own memory and heap, and needs only Wasm 2.0. It imports the routines that
//! it uses from [`IMPORTS`], each as `(words: i32) -> i64`, and has these exports:
//!
//! | Export | Type |
//! |---|---|
//! | `memory` | |
//! | `call` | `(context, arguments, results, engine_stack_bytes) -> succeeded`, all `i32` |
//! | `allocate` | `(bytes: i64, references: i32, stride: i32, zeroed: i32) -> i32` |
//! | `retain`, `release` | `(block: i32)` |
//! | `live_blocks` | `() -> i64` |
//!
//! `call` takes a zeroed [`Context`](keelback_runtime::Context), and how much of the engine's own
//! stack recursion may use.

mod function;
mod heap;
mod module;
#[cfg(feature = "run")]
mod run;
mod standalone;

use keelback_ir::low;
pub use module::{Emitted, IMPORTS, MemoryOwner, emit, emit_with};
#[cfg(feature = "run")]
pub use run::{Executable, Instance, Outcome, STACK_BYTES};
pub use standalone::{Export, Passed, emit_standalone};

/// What the core may know of Wasm.
pub fn target() -> low::Target {
    low::Target { fma: false, vector_bytes: 16, threads: false, native: false, vectorizes: false }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Wasm code cannot call a C function")]
    ForeignCall,
    #[error("a stand-alone module has no host to run the routine `{0}`")]
    NeedsHost(&'static str),
    #[error("{0}")]
    Export(String),
    #[error("the program does not fit in Wasm's memory")]
    OutOfMemory,
    #[error("the Wasm engine failed: {0}")]
    Engine(String),
    /// The instance's heap is in an unknown state afterwards.
    #[error("Wasm code trapped: {0}")]
    Trap(String),
}
