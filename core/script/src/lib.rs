//! Compiles a whole script, with no Python interpreter.
//!
//! The top level becomes a function. Its imports, `def`s, classes and decorators are worked out at
//! compile time, and answer the compiler's questions as live objects otherwise would.
//!
//! To run a [`Script`]: give its module to a back end, and call that with [`Script::arguments`],
//! no results, and an `Environment` that takes its streams from a [`Streams`]. If the call fails,
//! [`Script::exception`] says why.

mod classes;
mod decorators;
mod evaluate;
mod exception;
mod host;
mod imports;
mod streams;
mod top_level;
mod types;
mod ufuncs;
mod usage;

pub use exception::{Exception, Frame};
pub use keelback_compiler::{Compiled, Failure, Observer};
use keelback_compiler::{Settings, Signature, contain};
use keelback_ir::low::Target;
use keelback_runtime::Word;
use keelback_syntax::Source;
use keelback_types::Type;
use keelback_types::layout::Layout;
pub use streams::Streams;

pub struct Script {
    pub compiled: Compiled,
}

/// `path` only names the script in messages. `observe` is shown the IR after each stage.
pub fn compile(
    source: &str,
    path: &str,
    target: Target,
    observe: Observer<'_>,
) -> Result<Script, Failure> {
    let source = Source::new(path, source, 1);
    let (module, main) = contain(|| top_level::read(source))?.map_err(Failure::Rejected)?;
    let signature = Signature { params: Vec::new(), result: None };
    let settings = Settings { target, track_changes: false, verify: cfg!(debug_assertions) };
    match keelback_compiler::compile(&module, main, &signature, settings, observe) {
        Ok(compiled) => Ok(Script { compiled }),
        Err(Failure::Rejected(mut diagnostic)) => {
            diagnostic.notes.retain(|note| !note.starts_with("while compiling <module>"));
            Err(Failure::Rejected(diagnostic))
        }
        Err(internal) => Err(internal),
    }
}

impl Script {
    /// The words to call the program with: a new block for each global variable. `allocate` is
    /// given a size in bytes, which is also the stride, and a count of references. It must zero
    /// the block.
    pub fn arguments(
        &self,
        mut allocate: impl FnMut(u32, u32) -> Option<Word>,
    ) -> Option<Vec<Word>> {
        let block = |(_, ty): &(_, Type)| {
            let Type::Object(cell) = ty else { unreachable!("a script's globals are cells") };
            let layout = Layout::of(&cell.fields);
            allocate(layout.bytes, layout.references)
        };
        self.compiled.interface.globals.iter().map(block).collect()
    }
}
