//! What the extension needs from the `keelback` package and from the interpreter.

use keelback_syntax::Diagnostic;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

/// A `PyResult` that fits in registers. Copying the real one would be most of a call's cost.
pub type Lean<T> = Result<T, Box<PyErr>>;

/// The object with a dotted name, such as `numpy.linalg.LinAlgError`.
pub fn find<'py>(py: Python<'py>, path: &str) -> PyResult<Bound<'py, PyAny>> {
    match path.rsplit_once('.') {
        Some((parent, name)) => find(py, parent)?.getattr(name),
        None => Ok(py.import(path)?.into_any()),
    }
}

/// A module, if the program has imported it.
pub fn imported<'py>(py: Python<'py>, name: &str) -> Option<Bound<'py, PyModule>> {
    // SAFETY: the interpreter lends its own table of modules.
    let modules = unsafe { Borrowed::from_ptr(py, ffi::PyImport_GetModuleDict()) };
    modules.cast::<PyDict>().ok()?.get_item(name).ok()??.cast_into().ok()
}

/// A class's name as users write it: `list`, `numpy.ma.MaskedArray`.
pub fn class_name(class: &Bound<'_, PyType>) -> String {
    class.fully_qualified_name().map_or_else(|_| "object".into(), |name| name.to_string())
}

pub fn typing_error(py: Python<'_>, diagnostic: &Diagnostic) -> PyErr {
    let class = match diagnostic.message.starts_with(keelback_compiler::class::AMBIGUOUS_CALL) {
        true => "keelback.errors.AmbiguousDispatch",
        false => "keelback.errors.TypingError",
    };
    error(py, class, render(py, diagnostic))
}

/// An exception's message, as the reason why something cannot be compiled.
pub fn reason(py: Python<'_>, error: &PyErr) -> Diagnostic {
    Diagnostic::new(error.value(py).to_string())
}

pub fn render(py: Python<'_>, diagnostic: &Diagnostic) -> String {
    if debugs_inference(py) { format!("{diagnostic:#}") } else { diagnostic.to_string() }
}

pub fn debugs_inference(py: Python<'_>) -> bool {
    find(py, "keelback.config.DEBUG_TYPEINFER").and_then(|on| on.is_truthy()).unwrap_or(false)
}

pub fn internal_error(py: Python<'_>, problem: &str) -> PyErr {
    let message = format!("{problem}\nThis is a fault in Keelback. Please report it.");
    error(py, "keelback.errors.InternalError", message)
}

fn error(py: Python<'_>, class: &str, message: String) -> PyErr {
    let exception = find(py, class).and_then(|class| class.call1((message.trim_end(),)));
    exception.map_or_else(|error| error, PyErr::from_value)
}

/// State that is only reached with the GIL held, so by one thread at a time. Another thread can get
/// its turn whenever Python code runs, so no `RefCell` in here is borrowed across that.
pub struct UnderGil<T>(T);

// SAFETY: `get` asks for proof of the GIL, and the interpreter drops objects while holding it.
unsafe impl<T> Send for UnderGil<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for UnderGil<T> {}

impl<T> UnderGil<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    #[inline]
    pub fn get(&self, _gil: Python<'_>) -> &T {
        &self.0
    }

    /// The garbage collector holds the GIL too.
    pub fn during_collection(&self, _collector: &pyo3::PyVisit<'_>) -> &T {
        &self.0
    }
}
