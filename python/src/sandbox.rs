//! The sandbox, for `keelback.sandbox`.

use std::io;
use std::time::Duration;

use keelback_sandbox::{Error, Limits, Running};
use pyo3::exceptions::{PyMemoryError, PyTimeoutError};
use pyo3::prelude::*;

/// The default limits, in seconds and in bytes, and the longest source.
#[pyfunction]
pub fn sandbox_limits() -> (f64, u64, usize) {
    let Limits { time, memory_bytes } = Limits::default();
    (time.as_secs_f64(), memory_bytes, keelback_syntax::MAX_SOURCE_BYTES)
}

/// Gives the class and the report of the script's own failure, if there is one.
#[pyfunction]
pub fn run_in_sandbox(
    py: Python<'_>,
    source: &str,
    path: &str,
    seconds: f64,
    memory_bytes: u64,
    write: Py<PyAny>,
) -> PyResult<Option<(String, String)>> {
    let time = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    let mut write = |text: &str| {
        let written = Python::attach(|py| {
            py.check_signals()?;
            if text.is_empty() { Ok(()) } else { write.call1(py, (text,)).map(drop) }
        });
        written.map_err(io::Error::other)
    };
    // With the GIL held, no other thread is in the compiler's front end.
    let running = Running::start(source, path, Limits { time, memory_bytes });
    let outcome = running.and_then(|running| py.detach(|| running.finish(&mut write)));
    let reason = |error: Error| error.to_string().split_once(": ").unwrap_or_default().1.to_owned();
    match outcome {
        Ok(()) => Ok(None),
        Err(Error::Failed { class, report }) => Ok(Some((class, report))),
        Err(error @ Error::Timeout(_)) => Err(PyTimeoutError::new_err(reason(error))),
        Err(error @ Error::Memory(_)) => Err(PyMemoryError::new_err(reason(error))),
        Err(Error::Io(error)) => Err(error.into()),
    }
}
