//! A dispatcher's options, which `keelback.options` has already checked.

use std::path::PathBuf;

use keelback_backend_native::Cache;
use keelback_syntax::Name;
use keelback_types::{Dialect, FastMath, Inlining, Options, Type};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::backend::Backend;
use crate::type_objects;

pub struct Settings {
    pub options: Options,
    pub inlining: Inlining,
    pub locals: Vec<(Name, Type)>,
    pub backend: Backend,
    pub cache: Option<Cache>,
    pub interpreter: Interpreter,
    pub nogil: bool,
    pub freeze_globals: bool,
    /// Whether to verify the IR after each pass.
    pub verify: bool,
}

/// When the original function runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interpreter {
    Never,
    AsFallback,
    Always,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Given<'py> {
    nopython: bool,
    forceobj: bool,
    fastmath: Vec<String>,
    boundscheck: bool,
    error_model: String,
    overflow: String,
    dialect: String,
    locals: Vec<(String, Bound<'py, PyAny>)>,
    inline: String,
    nogil: bool,
    parallel: bool,
    debug: bool,
    freeze_globals: bool,
    backend: String,
    /// The folder, and its greatest size.
    cache: Option<(PathBuf, u64)>,
}

impl Settings {
    pub fn new(given: Given<'_>) -> PyResult<Self> {
        let backend = Backend::NAMED.iter().find(|(name, _)| *name == given.backend);
        let locals = given.locals.iter();
        let locals = locals.map(|(name, ty)| Ok((name.into(), type_objects::declared(ty)?)));
        Ok(Self {
            options: Options {
                check_overflow: given.overflow != "wrap",
                check_bounds: given.boundscheck,
                check_division: given.error_model != "numpy",
                parallel: given.parallel,
                in_iteration: false,
                fastmath: FastMath::allowing(&given.fastmath),
                dialect: if given.dialect == "numba" { Dialect::Numba } else { Dialect::Python },
            },
            inlining: match given.inline.as_str() {
                "always" => Inlining::Always,
                "never" => Inlining::Never,
                _ => Inlining::Auto,
            },
            locals: locals.collect::<PyResult<_>>()?,
            backend: backend.ok_or_else(|| PyValueError::new_err("unknown back end"))?.1,
            interpreter: match (given.forceobj, given.nopython) {
                (true, _) => Interpreter::Always,
                (_, true) => Interpreter::Never,
                _ => Interpreter::AsFallback,
            },
            cache: given.cache.map(|(folder, most_bytes)| Cache { folder, most_bytes }),
            nogil: given.nogil,
            freeze_globals: given.freeze_globals,
            verify: given.debug || std::env::var_os("KEELBACK_VERIFY").is_some_and(|v| v == "1"),
        })
    }
}
