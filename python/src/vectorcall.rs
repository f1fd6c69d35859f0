//! The interpreter's way into a dispatcher, with no tuple or dict of arguments built.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::{ptr, slice};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{ffi, intern};

use crate::dispatcher::Dispatcher;
use crate::package::{self, Lean};
use crate::parameters::Arguments;

/// What each dispatcher holds for the interpreter to find.
#[repr(transparent)]
pub struct Slot(ffi::vectorcallfunc);

/// A class whose instances have a [`Slot`].
pub trait Callable: Sized {
    fn enter<'py>(
        this: &Bound<'py, Self>,
        arguments: Arguments<'_, 'py>,
    ) -> Lean<Bound<'py, PyAny>>;
}

impl Callable for Dispatcher {
    #[inline(always)]
    fn enter<'py>(
        this: &Bound<'py, Self>,
        arguments: Arguments<'_, 'py>,
    ) -> Lean<Bound<'py, PyAny>> {
        if PROFILER.get().is_some_and(Profiler::is_active) {
            return call_in_frame(this, arguments);
        }
        Self::call(this, arguments)
    }
}

impl Slot {
    pub fn of<T: Callable>() -> Self {
        Self(enter::<T>)
    }

    /// Makes calls of the instances of a jitclass, if it has any `__call__`, go through this slot.
    pub fn offer(&self, instance: &Bound<'_, PyAny>) {
        let class = instance.get_type_ptr();
        // SAFETY: every instance of the class has its slot at this offset, and the `__call__` of a
        // jitclass always does what the slot does.
        unsafe {
            if (*class).tp_call.is_some() {
                (*class).tp_vectorcall_offset =
                    (ptr::from_ref(self).addr() - instance.as_ptr().addr()) as isize;
                (*class).tp_flags |= ffi::Py_TPFLAGS_HAVE_VECTORCALL;
            }
        }
    }

    /// Makes the interpreter call instances of `dispatcher`'s class through this slot of theirs.
    /// PyO3 has no way to declare that, and before Python 3.12 subclasses do not inherit it.
    pub fn install(&self, dispatcher: &Bound<'_, Dispatcher>) -> PyResult<()> {
        let py = dispatcher.py();
        if PROFILER.get().is_none() {
            let _ = PROFILER.set(Profiler::new(py)?);
        }
        let (class, base) = (dispatcher.get_type_ptr(), py.get_type::<Dispatcher>());
        let offset = ptr::from_ref(self).addr() - dispatcher.as_ptr().addr();
        // SAFETY: every instance of the class has its slot at this offset. The flags are only set
        // if the class has not replaced `__call__`, so that both ways in do the same.
        unsafe {
            (*class).tp_vectorcall_offset = offset as isize;
            let call = |class: *mut ffi::PyTypeObject| (*class).tp_call.map(|call| call as usize);
            if call(class) == call(base.as_type_ptr()) {
                (*class).tp_flags |=
                    ffi::Py_TPFLAGS_HAVE_VECTORCALL | ffi::Py_TPFLAGS_METHOD_DESCRIPTOR;
            }
        }
        Ok(())
    }
}

/// To save time, PyO3 is not told that the GIL is held. It then puts off dropping any `Py`, so code
/// below here that may drop one goes through `Python::attach`.
unsafe extern "C" fn enter<T: Callable>(
    callable: *mut ffi::PyObject,
    values: *const *mut ffi::PyObject,
    count: usize,
    keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: the interpreter holds the GIL, and lends a `T` and arguments in vectorcall's
    // form. A `Bound` is laid out as its pointer.
    let (py, this, arguments) = unsafe {
        let py = Python::assume_attached();
        let keywords = (!keywords.is_null())
            .then(|| Bound::ref_from_ptr(py, &keywords).cast_unchecked::<PyTuple>());
        let count = ffi::PyVectorcall_NARGS(count) as usize + keywords.map_or(0, |k| k.len());
        let values = if count == 0 { &[] } else { slice::from_raw_parts(values.cast(), count) };
        let this = Bound::ref_from_ptr(py, &callable).cast_unchecked::<T>();
        (py, this, Arguments { values, keywords })
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| T::enter(this, arguments)));
    match outcome {
        Ok(Ok(result)) => return result.into_ptr(),
        Ok(Err(error)) => error.restore(py),
        Err(_) => package::internal_error(py, "the dispatcher failed").restore(py),
    }
    ptr::null_mut()
}

/// Profilers only see Python frames and built-in functions, so this calls through a frame that has
/// the function's name.
#[cold]
fn call_in_frame<'py>(
    dispatcher: &Bound<'py, Dispatcher>,
    arguments: Arguments<'_, 'py>,
) -> Lean<Bound<'py, PyAny>> {
    arguments.pass_to(&dispatcher.getattr(intern!(dispatcher.py(), "_in_frame"))?)
}

static PROFILER: OnceLock<Profiler> = OnceLock::new();

/// The built-in function of `sys` that tells whether cProfile is on, called directly to save time.
struct Profiler {
    ask: ffi::PyCFunction,
    module: Py<PyAny>,
    argument: Option<Py<PyAny>>,
}

impl Profiler {
    fn new(py: Python<'_>) -> PyResult<Self> {
        let (function, argument) = match package::find(py, "sys.monitoring") {
            Ok(module) => (module.getattr("get_tool")?, Some(module.getattr("PROFILER_ID")?)),
            Err(_) => (package::find(py, "sys.getprofile")?, None),
        };
        // SAFETY: it gives null and sets an exception for anything but a built-in function.
        let ask = unsafe { ffi::PyCFunction_GetFunction(function.as_ptr()) };
        Ok(Self {
            ask: ask.ok_or_else(|| PyErr::fetch(py))?,
            module: function.getattr("__self__")?.unbind(),
            argument: argument.map(Bound::unbind),
        })
    }

    #[inline]
    fn is_active(&self) -> bool {
        let argument = self.argument.as_ref().map_or(ptr::null_mut(), Py::as_ptr);
        // SAFETY: only `enter` asks, with the GIL. The function takes one argument or none, cannot
        // fail on this one, and returns a new reference.
        unsafe {
            let profiler = (self.ask)(self.module.as_ptr(), argument);
            ffi::Py_DECREF(profiler);
            profiler != ffi::Py_None()
        }
    }
}
