//! The compiler and its routines as a Wasm module, for the playground's workers.
//!
//! A compiled program is another module with a memory of its own, which the worker instantiates.

#![cfg(target_family = "wasm")]

mod adapter;
mod listing;
mod session;

use keelback_backend_wasm::{Emitted, MemoryOwner, emit, emit_with, target};
use keelback_script::{Failure, Script};
use keelback_syntax::{Diagnostic, Location};
use wasm_bindgen::prelude::*;

/// What tracebacks and diagnostics call the source.
const PATH: &str = "playground.py";

/// A panic cannot unwind here. It becomes an exception, after which this instance must not be used.
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

/// A source, and what became of it.
#[wasm_bindgen]
pub struct Compilation(Result<Program, Diagnostic>);

#[wasm_bindgen]
pub struct Program {
    script: Script,
    emitted: Emitted,
}

/// Something said about a range of the source, in UTF-8 bytes.
#[wasm_bindgen(getter_with_clone)]
pub struct Note {
    pub from: u32,
    pub to: u32,
    pub text: String,
}

impl Note {
    /// `None` for a place in the library.
    fn at(location: &Location, text: String) -> Option<Self> {
        let span = location.span;
        (location.source.path == PATH).then_some(Self { from: span.start, to: span.end, text })
    }
}

#[wasm_bindgen]
impl Compilation {
    #[wasm_bindgen(constructor)]
    pub fn new(source: &str) -> Self {
        let script = keelback_script::compile(source, PATH, target(), &mut |_, _| {});
        let script = script.map_err(|failure| match failure {
            Failure::Rejected(diagnostic) => diagnostic,
            Failure::Internal(reason) => Diagnostic::new(reason),
        });
        Self(script.and_then(|script| {
            let emitted = emit_with(&script.compiled.module, MemoryOwner::Embedder);
            let emitted = emitted.map_err(|error| Diagnostic::new(error.to_string()))?;
            Ok(Program { script, emitted })
        }))
    }

    /// Where the error is, and then the places that it conflicts with.
    pub fn errors(&self) -> Vec<Note> {
        let Err(Diagnostic { message, labels, notes, help, .. }) = &self.0 else {
            return Vec::new();
        };
        let labels = labels.iter().filter_map(|at| Note::at(&at.location, at.message.clone()));
        let mut marks: Vec<Note> = labels.collect();
        if marks.is_empty() {
            marks.push(Note { from: 0, to: 0, text: String::new() });
        }
        let lines = [message, &marks[0].text].into_iter().chain(notes).chain(help);
        let lines: Vec<&str> = lines.map(String::as_str).filter(|line| !line.is_empty()).collect();
        marks[0].text = lines.join("\n");
        marks.retain(|mark| !mark.text.is_empty());
        marks
    }

    /// The error as a terminal would show it.
    pub fn report(&self) -> Option<String> {
        self.0.as_ref().err().map(Diagnostic::to_string)
    }

    #[wasm_bindgen(js_name = intoProgram)]
    pub fn into_program(self) -> Option<Program> {
        self.0.ok()
    }
}

#[wasm_bindgen]
impl Program {
    pub fn types(&self) -> Vec<Note> {
        let compiled = &self.script.compiled;
        let variables = compiled.variables.iter().chain(&compiled.callee_variables);
        variables.filter_map(|(location, ty)| Note::at(location, ty.to_string())).collect()
    }

    pub fn remarks(&self) -> Vec<Note> {
        let remarks = self.script.compiled.interface.remarks.iter();
        remarks.filter_map(|remark| Note::at(&remark.location, remark.text.clone())).collect()
    }

    /// The module to run, which imports its memory.
    pub fn module(&self) -> Vec<u8> {
        self.emitted.bytes.clone()
    }

    /// How many pages that memory starts with.
    pub fn pages(&self) -> u32 {
        self.emitted.pages as u32
    }

    /// The module to download, which has a memory of its own.
    pub fn download(&self) -> Result<Vec<u8>, JsError> {
        Ok(emit(&self.script.compiled.module)?)
    }
}
