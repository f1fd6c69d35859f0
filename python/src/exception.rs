//! Python tracebacks for errors in compiled code.

use std::ffi::CString;
use std::{iter, ptr};

use keelback_ir::Site;
use keelback_types::typed::{Interface, SiteData};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// Adds a frame for each of the user's functions that `trace` passes through, innermost first.
pub fn with_traceback(py: Python<'_>, error: PyErr, trace: &[u32], interface: &Interface) -> PyErr {
    let data = |site| interface.sites.get(site)?.as_ref();
    let inlined = |&site: &u32| iter::successors(data(Site::from_u32(site)), |at| data(at.caller));
    let frames: Vec<_> = trace.iter().flat_map(inlined).flat_map(|site| frame(py, site)).collect();
    error.restore(py);
    for frame in frames {
        // SAFETY: it is a frame, and an exception is set.
        unsafe { ffi::PyTraceBack_Here(frame.as_ptr().cast()) };
    }
    PyErr::fetch(py)
}

fn frame<'py>(py: Python<'py>, site: &SiteData) -> PyResult<Bound<'py, PyAny>> {
    let path = CString::new(site.location.source.path.as_str())?;
    let name = CString::new(site.function.as_str())?;
    let (line, globals) = (site.location.line() as i32, PyDict::new(py));
    // SAFETY: both calls borrow their arguments, and return a new reference or set an exception.
    unsafe {
        let code = ffi::PyCode_NewEmpty(path.as_ptr(), name.as_ptr(), line);
        let code = Bound::from_owned_ptr_or_err(py, code.cast())?;
        let thread = ffi::PyThreadState_Get();
        let frame =
            ffi::PyFrame_New(thread, code.as_ptr().cast(), globals.as_ptr(), ptr::null_mut());
        Bound::from_owned_ptr_or_err(py, frame.cast())
    }
}
