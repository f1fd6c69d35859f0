//! The C interface: values of ctypes and cffi, and compiled functions that are called by address.

pub mod closure;
mod entry;

use keelback_backend_native::NativeHeap;
use keelback_runtime::Word;
use keelback_syntax::Diagnostic;
use keelback_types::{BuiltinRecord, Foreign, Prototype, Static, Type};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCFunction;
use pyo3::{IntoPyObjectExt, intern};

use self::closure::Closure;
use crate::marshal::{Memory, Words};
use crate::objects::Objects;
use crate::package::{self, Lean};
use crate::type_objects::{self, all_declared, declared};

/// A type object, already in the compiler's terms.
#[pyclass(frozen, module = "keelback._native")]
pub struct Declared(Type);

#[pymethods]
impl Declared {
    #[new]
    fn new(ty: &Bound<'_, PyAny>) -> PyResult<Self> {
        declared(ty).map(Self)
    }
}

/// It imports ctypes, which most programs should not wait for.
static VALUES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

fn values(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    let import = || Ok(py.import("keelback.foreign.values")?.into_any().unbind());
    VALUES.get_or_try_init(py, import).map(|module| module.bind(py))
}

/// `None` unless it is one of the C interface's values.
pub fn type_of(
    value: &Bound<'_, PyAny>,
    objects: &mut Objects,
) -> Result<Option<Type>, Diagnostic> {
    let py = value.py();
    if let Some(closure) = Closure::of(value) {
        return Ok(Some(closure.get().ty().clone()));
    }
    if VALUES.get(py).is_none() && !may_be_foreign(value) {
        return Ok(None);
    }
    let found = values(py).and_then(|it| it.call_method1(intern!(py, "describe"), (value,)));
    let found = found.map_err(|error| package::reason(py, &error))?;
    Ok(match (found.cast::<Declared>(), found.extract().ok()) {
        (Ok(declared), _) => Some(declared.get().0.clone()),
        (_, Some("library")) => Some(Static::Namespace(objects.keep(value)).into()),
        (_, Some("ffi")) => Some(BuiltinRecord::Ffi.of(Vec::new())),
        _ => None,
    })
}

/// Whether the value, or what it is a builtin method of, has a class from ctypes or cffi.
fn may_be_foreign(value: &Bound<'_, PyAny>) -> bool {
    let owner = value.cast::<PyCFunction>().ok().and_then(|it| it.getattr("__self__").ok());
    owner.as_ref().unwrap_or(value).get_type().mro().iter().any(|class| {
        let module = class.getattr("__module__").map(|it| it.to_string()).unwrap_or_default();
        matches!(module.as_str(), "ctypes" | "_ctypes" | "cffi.api" | "_cffi_backend")
    })
}

/// Appends the leaves of a value that is of this type, or that it accepts.
pub fn push<'py>(
    memory: &mut impl Memory<'py>,
    value: &Bound<'py, PyAny>,
    ty: &Type,
    words: &mut Words,
) -> Lean<()> {
    let py = value.py();
    let (owner, address) = match ty.as_builtin_record() {
        Some((BuiltinRecord::Function, _)) => {
            let closure = match Closure::of(value).filter(|closure| closure.get().ty() == ty) {
                Some(closure) => closure,
                None => adapter(value, ty)?.getattr("current")?.cast_into().map_err(PyErr::from)?,
            };
            (closure.clone().into_any(), closure.get().handle())
        }
        _ => {
            (value.clone(), values(py)?.call_method1(intern!(py, "address"), (value,))?.extract()?)
        }
    };
    words.extend([memory.lend_object(&owner)?, address]);
    Ok(())
}

/// An object whose `current` attribute is the function as a [`Closure`] of this type.
pub fn adapter<'py>(function: &Bound<'py, PyAny>, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
    let (py, ty) = (function.py(), type_objects::to_python(function.py(), ty)?);
    py.import("keelback.foreign.functions")?.call_method1("adapter", (function, ty))
}

/// The Python object for a value. `keeper` gives something that keeps a pointer's memory alive.
///
/// # Safety
/// These are the leaves of a live value of this type.
pub unsafe fn read<'py>(
    py: Python<'py>,
    foreign: &Foreign,
    [owner, address]: [Word; 2],
    keeper: impl FnOnce() -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    match foreign {
        Foreign::Pointer(Type::Static(Static::None)) => address.into_bound_py_any(py),
        Foreign::Pointer(_) => {
            values(py)?.call_method1("pointer", (to_python(py, foreign)?, address, keeper()?))
        }
        // SAFETY: only `push` makes functions, and their blocks hold the object that it was given.
        _ => unsafe {
            let object = NativeHeap::foreign_data(owner).expect("it is a foreign block") as usize;
            let object =
                Bound::from_borrowed_ptr(py, std::ptr::with_exposed_provenance_mut(object));
            Ok(object.cast::<Closure>().map_or(object.clone(), |it| it.get().source(py)))
        },
    }
}

pub fn to_python<'py>(py: Python<'py>, foreign: &Foreign) -> PyResult<Bound<'py, PyAny>> {
    let types = package::find(py, "keelback.types")?;
    let (class, Prototype { result, params }) = match foreign {
        Foreign::Pointer(Type::Static(Static::None)) => return types.getattr("voidptr"),
        Foreign::Pointer(target) => {
            return types.call_method1("CPointer", (type_objects::to_python(py, target)?,));
        }
        Foreign::CFunction(prototype) => ("ExternalFunctionPointer", prototype),
        Foreign::Function(prototype) => ("FunctionType", prototype),
    };
    let parts = (type_objects::to_python(py, result)?, type_objects::all_to_python(py, params)?);
    types.call_method1(class, (types.call_method1("Signature", parts)?,))
}

/// What a type object declares, if it is one of the C interface's.
pub fn declared_by(object: &Bound<'_, PyAny>) -> PyResult<Option<Type>> {
    let types = package::find(object.py(), "keelback.types")?;
    let is = |class| object.is_instance(&types.getattr(class)?);
    let prototype = || {
        let signature = object.getattr("signature")?;
        let result = declared(&signature.getattr("return_type")?)?;
        PyResult::Ok(Prototype { result, params: all_declared(&signature.getattr("args")?)? })
    };
    Ok(Some(Type::from(if is("RawPointer")? {
        Foreign::Pointer(Type::NONE)
    } else if is("CPointer")? {
        let target = object.getattr("dtype")?;
        Foreign::Pointer(type_objects::as_element(&target).map_or_else(|| declared(&target), Ok)?)
    } else if is("FunctionType")? {
        Foreign::Function(prototype()?)
    } else if is("ExternalFunctionPointer")? {
        Foreign::CFunction(prototype()?)
    } else {
        return Ok(None);
    })))
}
