//! The CPython extension behind the `keelback` package.
//!
//! A call goes from [`vectorcall`] to the [`dispatcher`], which binds the [`parameters`] and finds
//! a [`specialization`] whose types match and whose [`guard`]s hold. If there is none, it compiles
//! one, and the [`host`] answers the compiler's questions. Values cross through [`marshal`].

mod array;
mod backend;
mod borrowing;
mod callbacks;
mod classes;
mod dispatcher;
mod dtypes;
mod environment;
mod exception;
mod export;
mod foreign;
mod generator;
mod guard;
mod host;
mod literals;
mod loans;
mod marshal;
mod objects;
mod overloads;
mod package;
mod parameters;
mod sandbox;
mod settings;
mod specialization;
mod streams;
mod type_objects;
mod typing;
mod ufuncs;
mod vectorcall;
mod wrappers;

use pyo3::prelude::*;

// Dispatchers and specializations rely on the GIL for their state.
#[pymodule(gil_used = true)]
mod _native {
    use std::path::PathBuf;

    use keelback_backend_native::{Cache, background, threads};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::classes::instance::{Field, Instance};
    #[pymodule_export]
    use crate::classes::{model::Model, predicates::accepts};
    #[pymodule_export]
    use crate::dispatcher::Dispatcher;
    #[pymodule_export]
    use crate::export::wasm_module;
    #[pymodule_export]
    use crate::foreign::Declared;
    #[pymodule_export]
    use crate::foreign::closure::{CFunc, Closure};
    #[pymodule_export]
    use crate::marshal::containers::shared::Container;
    #[pymodule_export]
    use crate::sandbox::{run_in_sandbox, sandbox_limits};
    #[pymodule_export]
    use crate::specialization::Specialization;
    #[pymodule_export]
    use crate::ufuncs::{add_loop, new_ufunc, ufunc_owner};
    use crate::{backend, objects, package, type_objects, typing};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The type that compiled code gives to a value.
    #[pyfunction]
    #[pyo3(name = "typeof", signature = (value, /))]
    fn type_of<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let ty = typing::type_of(value, &mut objects::Objects::default())
            .map_err(|refusal| refusal.into_error(value.py(), package::typing_error))?;
        type_objects::to_python(value.py(), &ty)
    }

    /// How many of compiled code's blocks are alive, those leaked in Wasm instances included.
    #[pyfunction]
    fn live_blocks() -> i64 {
        backend::live_blocks()
    }

    /// Sets the most threads that a loop may use, if it is given, and gives it.
    #[pyfunction]
    fn thread_limit(limit: Option<usize>) -> usize {
        limit.inspect(|&limit| threads::set_limit(limit));
        threads::limit()
    }

    #[pyfunction]
    fn thread_count() -> usize {
        threads::count()
    }

    #[pyfunction]
    fn set_thread_count(count: usize) -> bool {
        threads::set_count(count)
    }

    /// The back ends that `backend=` may name, the default first.
    #[pyfunction]
    fn backends() -> Vec<&'static str> {
        backend::Backend::NAMED.iter().map(|(name, _)| *name).collect()
    }

    /// Waits until LLVM has compiled all that it was asked to.
    #[pyfunction]
    fn settle(py: Python<'_>) {
        py.detach(background::settle);
    }

    /// Waits until the cache has all that is meant for it. Other background work is dropped.
    #[pyfunction]
    fn finish_caching(py: Python<'_>) {
        py.detach(background::finish);
    }

    /// The path and the size of each entry.
    #[pyfunction]
    fn cache_entries(folder: PathBuf, most_bytes: u64) -> Vec<(PathBuf, u64)> {
        let entries = Cache { folder, most_bytes }.entries();
        entries.into_iter().map(|(path, data)| (path, data.len())).collect()
    }

    /// What the compiler assumes of this machine: its vector width in bytes, and fused multiply-add.
    #[pyfunction]
    fn native_target() -> (u32, bool) {
        let target = keelback_backend_native::target();
        (target.vector_bytes, target.fma)
    }
}
