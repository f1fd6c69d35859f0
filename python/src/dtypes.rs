//! Between `numpy.dtype` objects and element types. `keelback.dtypes` takes apart and builds those
//! that are not numbers, and the answers are kept, since each call from Python needs them.

use std::sync::{LazyLock, Mutex, PoisonError};

use keelback_types::{BuiltinRecord, Number, Static, Type};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};
use rustc_hash::FxHashMap;

use crate::objects::{Objects, has_no_object};
use crate::{array, typing};

#[pyclass(frozen, module = "keelback._native")]
struct Element(Type);

/// A function of `keelback.dtypes`, which is imported late because it imports NumPy.
pub fn helper<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    MODULE
        .get_or_try_init(py, || py.import("keelback.dtypes").map(Bound::unbind))?
        .bind(py)
        .getattr(name)
}

/// The element type of arrays with this dtype, if compiled code has one.
pub fn element(dtype: &Bound<'_, PyAny>) -> Option<Type> {
    static KNOWN: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    if let Some(number) = array::as_dtype(dtype) {
        return Some(Number::numpy(number).into());
    }
    let py = dtype.py();
    let known = KNOWN.get_or_init(py, || PyDict::new(py).unbind()).bind(py);
    // Dtypes that differ only in this flag are equal.
    let key = (dtype, dtype.getattr(intern!(py, "isalignedstruct")).ok()?);
    if let Some(found) = known.get_item(&key).ok()? {
        return Some(found.cast::<Element>().ok()?.get().0.clone());
    }
    let described = helper(py, "describe").ok()?.call1((dtype,)).ok()?;
    let (class, constants): (String, Bound<'_, PyAny>) = described.extract().ok()?;
    let class = BuiltinRecord::named(&class)?;
    let constants = typing::constant_type(&constants, &mut Objects::default()).ok()?;
    let mut fields = constants.parts().filter(|_| constants.is_static())?.to_vec();
    fields.extend(class.is_time().then_some(Type::INT));
    let ty = class.of(fields);
    known.set_item(key, Element(ty.clone())).ok()?;
    Some(ty)
}

/// The `numpy.dtype` object for an element type.
#[inline]
pub fn object<'py>(py: Python<'py>, element: &Type) -> PyResult<Bound<'py, PyAny>> {
    match element.as_number() {
        Some(number) => array::dtype_object(py, number.dtype),
        None => other_object(py, element),
    }
}

fn other_object<'py>(py: Python<'py>, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
    static BUILT: LazyLock<Mutex<FxHashMap<Type, Py<PyAny>>>> = LazyLock::new(Mutex::default);
    let built = || BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    let earlier = built().get(ty).map(|dtype| dtype.bind(py).clone());
    // A program may have renamed the fields of one that it was given.
    if let Some(dtype) = earlier.filter(|dtype| element(dtype).as_ref() == Some(ty)) {
        return Ok(dtype);
    }
    let (class, fields) = ty.as_builtin_record().ok_or_else(|| has_no_object(ty))?;
    let constants = constant(py, &Type::tuple(fields.iter().filter(|it| it.is_static()).cloned()))?;
    let dtype = helper(py, "build")?.call1((class.name(), constants))?;
    let replaced = built().insert(ty.clone(), dtype.clone().unbind());
    drop(replaced);
    Ok(dtype)
}

fn constant<'py>(py: Python<'py>, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
    match ty {
        Type::Tuple(items) => {
            let items = items.iter().map(|item| constant(py, item));
            Ok(PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
        Type::Static(value) => Objects::default().materialize(py, value),
        _ => Err(has_no_object(ty)),
    }
}

/// The constant that stands for `object`, if it is a dtype that compiled code has.
pub fn identify(object: &Bound<'_, PyAny>) -> Option<Static> {
    array::is_dtype(object).then(|| Some(Static::DType(element(object)?.into())))?
}
