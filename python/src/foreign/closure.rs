//! Compiled code together with the values of its names, which any thread can call without the GIL.

use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::OnceLock;

use keelback_backend_native::{self as native, NativeHeap};
use keelback_runtime::{Heap, Word};
use keelback_types::layout::Layout;
use keelback_types::typed::Interface;
use keelback_types::{ClassKind, Foreign, Prototype, Type};
use pyo3::exceptions::{PyRecursionError, PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit, intern};

use super::entry;
use crate::backend::Executable;
use crate::environment::{Gil, Interpreter};
use crate::marshal::native::Native;
use crate::marshal::{self, Words};
use crate::objects::Objects;
use crate::package::{self, Lean};
use crate::specialization::Specialization;
use crate::streams::{self, Streams};
use crate::type_objects;

#[pyclass(frozen, module = "keelback._native")]
pub struct Closure {
    callable: Box<Callable>,
    ty: Type,
    _entry: Option<native::Executable>,
}

/// What a value of a function type points at.
#[repr(C)]
pub struct Callable {
    /// Of the C entry, or 0. Compiled code reads it here.
    address: Word,
    /// The user's function.
    pub source: Py<PyAny>,
    specialization: Py<Specialization>,
    /// These three are within the specialization, which never moves or changes them.
    executable: NonNull<native::Executable>,
    interface: NonNull<Interface>,
    objects: NonNull<Objects>,
    /// Of the block in which compiled code passes the function and its arguments, and gets a result.
    block: Layout,
    pub argument_words: usize,
    names: OnceLock<Names>,
}

// SAFETY: without the GIL, only the code and the interface are read, and those are plain data.
unsafe impl Send for Callable {}
// SAFETY: as above.
unsafe impl Sync for Callable {}

/// The hidden arguments.
struct Names {
    values: Vec<Py<PyAny>>,
    words: Vec<Word>,
    /// The references among the words, of each of which we own a share.
    blocks: Vec<Word>,
    has_streams: bool,
}

impl Drop for Names {
    fn drop(&mut self) {
        // SAFETY: we own a share of each.
        self.blocks.iter().for_each(|&block| unsafe { NativeHeap.release(block) });
    }
}

impl Closure {
    /// The closure itself, or that of a cfunc.
    pub fn of<'py>(value: &Bound<'py, PyAny>) -> Option<Bound<'py, Self>> {
        let own = value.cast::<CFunc>().map(|_| value.getattr(intern!(value.py(), "_closure")));
        own.unwrap_or_else(|_| Ok(value.clone())).ok()?.cast_into().ok()
    }

    pub fn ty(&self) -> &Type {
        &self.ty
    }

    pub fn handle(&self) -> Word {
        ptr::from_ref(&*self.callable).expose_provenance() as Word
    }

    pub fn source<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        self.callable.source.bind(py).clone()
    }
}

/// The base of `keelback`'s class of this name, whose instances have a `_closure`.
#[pyclass(frozen, subclass, module = "keelback._native")]
pub struct CFunc;

#[pymethods]
impl CFunc {
    #[new]
    #[pyo3(signature = (*_arguments))]
    fn new(_arguments: &Bound<'_, pyo3::types::PyTuple>) -> Self {
        Self
    }
}

#[pymethods]
impl Closure {
    /// `specialization` must take and give the leaves that the function type `ty` does.
    #[new]
    fn new(
        specialization: Bound<'_, Specialization>,
        ty: &Bound<'_, PyAny>,
        source: Py<PyAny>,
        has_c_entry: bool,
    ) -> PyResult<Self> {
        let (py, ty) = (ty.py(), type_objects::declared(ty)?);
        let code = specialization.get().code(py)?;
        let Executable::Native(executable) = code.program.executable(py).map_err(|it| *it)? else {
            return Err(package::typing_error(py, &keelback_compiler::not_native()));
        };
        let leaves = |params: &[Type]| Type::tuple(params.to_vec()).leaves();
        let prototype = match ty.as_foreign() {
            Some(Foreign::Function(it))
                if leaves(&it.params) == leaves(&code.interface.params)
                    && it.result == code.interface.result =>
            {
                it
            }
            _ => return Err(PyTypeError::new_err(format!("the function is not a {ty}"))),
        };
        let Prototype { result, params } = &prototype;
        let mut callable = Box::new(Callable {
            address: 0,
            source,
            executable: executable.into(),
            interface: (&code.interface).into(),
            objects: specialization.get().objects(py).into(),
            specialization: specialization.clone().unbind(),
            block: Layout::of(&[ty.clone(), Type::tuple(params.clone()), result.clone()]),
            argument_words: leaves(params).len(),
            names: OnceLock::new(),
        });
        let entry = has_c_entry.then(|| entry::generate(&callable, &prototype)).transpose();
        let entry = entry.map_err(|error| package::internal_error(py, &error.to_string()))?;
        callable.address = entry.as_ref().map_or(0, native::Executable::address);
        Ok(Self { callable, ty, _entry: entry })
    }

    /// Takes the present values of the names. It is a step of its own, as one may be this closure.
    fn bind(&self, py: Python<'_>) -> PyResult<()> {
        let specialization = self.callable.specialization.get();
        let types = specialization.code(py)?.interface.globals.iter().map(|(_, ty)| ty);
        let is_copied = |ty: &Type| {
            ty.is_a(ClassKind::Data) || ty.elements().is_some_and(|it| it.open.is_some())
        };
        if let Some(ty) = types.clone().find(|ty| ty.mentions(&is_copied)) {
            let message = format!("a function that is called by address cannot share a {ty}");
            let refusal = keelback_syntax::Diagnostic::new(message)
                .help("make that global a tuple, an array, a typed container or a jitclass");
            return Err(package::typing_error(py, &refusal));
        }
        let values = specialization.hidden(py);
        let values = values.ok_or_else(|| PyRuntimeError::new_err("a name has changed type"))?;
        let (mut memory, mut words) = (Native::new(true, true), Words::new());
        for (value, ty) in values.iter().zip(types.clone()) {
            marshal::push(&mut memory, value, ty, &mut words).map_err(|error| *error)?;
        }
        let leaves = types.flat_map(Type::leaves).zip(&words);
        let blocks: Vec<Word> = leaves.filter(|it| it.0.is_reference).map(|it| *it.1).collect();
        // SAFETY: `memory` has lent them.
        blocks.iter().for_each(|&block| unsafe { NativeHeap.retain(block) });
        _ = self.callable.names.set(Names {
            has_streams: values.iter().any(|value| streams::Kind::of(value).is_some()),
            values: values.into_iter().map(Bound::unbind).collect(),
            words: words.into_vec(),
            blocks,
        });
        Ok(())
    }

    /// Whether the names still have the values that it was bound to.
    fn is_current(&self, py: Python<'_>) -> bool {
        let specialization = self.callable.specialization.get();
        let now = specialization.hidden(py).filter(|_| specialization.changes(py).is_empty());
        let both = now.zip(self.callable.names.get());
        both.is_some_and(|(now, then)| now.iter().zip(&then.values).all(|(a, b)| a.is(b)))
    }

    #[getter]
    fn address(&self) -> Word {
        self.callable.address
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        let names = self.callable.names.get();
        names.iter().flat_map(|names| &names.values).try_for_each(|value| visit.call(value))?;
        visit.call(&self.callable.source)?;
        visit.call(&self.callable.specialization)
    }
}

impl Callable {
    /// Serves an `Action::Invoke`, whose function's handle is at `offset`.
    ///
    /// # Safety
    /// `block` holds a live function, then its arguments, then a blank result.
    pub unsafe fn invoke(block: &mut [u8], offset: u32, gil: Gil) -> Lean<()> {
        let handle = block[offset as usize..].first_chunk().expect("it is in the block");
        // SAFETY: the block keeps the closure alive, and its arguments are of the function's types.
        unsafe {
            let this: &Self = &*ptr::with_exposed_provenance(usize::from_le_bytes(*handle));
            let mut words: Words = this.block.read(block).collect();
            let (arguments, results) = words[2..].split_at_mut(this.argument_words);
            this.call(arguments, results, gil)?;
            this.block.write(&words, block);
        }
        Ok(())
    }

    /// # Safety
    /// These are live leaves of the parameters' types, and room for the result's.
    #[inline]
    pub unsafe fn call(&self, arguments: &[Word], results: &mut [Word], gil: Gil) -> Lean<()> {
        if native::is_stack_exhausted() {
            return Err(PyRecursionError::new_err("maximum recursion depth exceeded").into());
        }
        let unbound = || PyRuntimeError::new_err("the function's names could not be bound");
        let names = self.names.get().ok_or_else(unbound)?;
        let joined: Words;
        let mut words = arguments;
        if !names.words.is_empty() {
            joined = arguments.iter().chain(&names.words).copied().collect();
            words = &joined;
        }
        // SAFETY: the caller's promise, and `names` keeps the hidden arguments alive.
        let mut run = || unsafe { self.run(words, results, gil) };
        // The GIL is what guards the state of a random generator.
        if names.has_streams { Python::attach(|_| run()) } else { run() }
    }

    #[inline]
    unsafe fn run(&self, arguments: &[Word], results: &mut [Word], gil: Gil) -> Lean<()> {
        let mut context = MaybeUninit::uninit();
        // SAFETY: `specialization` keeps what is pointed at, and the caller vouches for the words.
        unsafe {
            let (callbacks, objects) = (&self.interface.as_ref().callbacks, self.objects.as_ref());
            let mut environment = Interpreter::new(gil, Streams::new(None), callbacks, objects);
            let (code, results) = (self.executable.as_ref(), results.as_mut_ptr());
            if code.call(&mut context, arguments.as_ptr(), results, &mut environment) {
                return Ok(());
            }
            let failure = Python::try_attach(|py| {
                let call = self.specialization.get().resumption(py);
                call.fail(&mut Native::new(true, true), context.as_ptr(), environment.error.take())
            });
            failure.unwrap_or_else(|| Err(PyRuntimeError::new_err("Python has ended").into()))
        }
    }
}
