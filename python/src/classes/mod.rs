//! Users' classes: which Python classes they are, and [what the compiler is told](describe) of them.

pub mod describe;
pub mod instance;
pub mod model;
pub mod predicates;
pub mod typing;

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use keelback_compiler::class::{Field, FieldDefault};
use keelback_types::{Class, ClassKind, HostId, Origin, Type};
use pyo3::prelude::*;
use pyo3::types::{PyType, PyWeakrefMethods, PyWeakrefReference};
use rustc_hash::FxHashMap;

use crate::objects::id_of;
use crate::{package, type_objects};

/// What never changes about a class.
pub struct Known {
    pub class: Arc<Class>,
    /// A dataclass's fields, whose annotations every call needs.
    pub hints: Vec<Field>,
    object: Py<PyWeakrefReference>,
}

/// An id is a class's address. Whatever holds a type keeps the classes in it alive, perhaps
/// indirectly, so those are always here.
fn registry<T>(visit: impl FnOnce(&mut FxHashMap<HostId, Arc<Known>>) -> T) -> T {
    static KNOWN: LazyLock<Mutex<FxHashMap<HostId, Arc<Known>>>> = LazyLock::new(Mutex::default);
    visit(&mut KNOWN.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The class with this id, if it has been [identified](identify) and is alive.
pub fn find(py: Python<'_>, id: HostId) -> Option<Bound<'_, PyAny>> {
    registry(|known| known.get(&id)?.object.bind(py).upgrade())
}

/// `None` unless it is a user's class.
pub fn identify(class: &Bound<'_, PyType>) -> PyResult<Option<Arc<Known>>> {
    let (py, id) = (class.py(), id_of(class));
    let is_alive = |known: &Arc<Known>| known.object.bind(py).upgrade().is_some();
    if let Some(known) = registry(|known| known.get(&id).cloned()).filter(is_alive) {
        return Ok(Some(known));
    }
    let outline: Option<(String, String, Vec<String>)> = ask(py, "outline", class)?.extract()?;
    let Some((name, kind, fields)) = outline else { return Ok(None) };
    let kind = match kind.as_str() {
        "jit" => ClassKind::Jit,
        "data" => ClassKind::Data,
        "namedtuple" => ClassKind::NamedTuple,
        "enum" => ClassKind::Enum,
        "exception" => ClassKind::Exception,
        _ => ClassKind::Base,
    };
    let fields = fields.into_iter().map(Into::into).collect();
    let known = Arc::new(Known {
        class: Arc::new(Class { name: name.into(), kind, origin: Origin::Host(id), fields }),
        hints: if kind == ClassKind::Data { self::fields(class)? } else { Vec::new() },
        object: PyWeakrefReference::new(class)?.unbind(),
    });
    registry(|all| {
        if all.len() == all.capacity() {
            all.retain(|_, other| is_alive(other));
        }
        all.insert(id, known.clone());
    });
    Ok(Some(known))
}

/// The class of an instance of one of the user's classes, short of a `Base`.
pub fn of_instance(value: &Bound<'_, PyAny>) -> PyResult<Option<Arc<Known>>> {
    let has_instances = |kind| !matches!(kind, ClassKind::Base | ClassKind::Exception);
    // SAFETY: a live object has a live class.
    let flags = unsafe { pyo3::ffi::PyType_GetFlags(value.get_type_ptr()) };
    if flags & pyo3::ffi::Py_TPFLAGS_HEAPTYPE == 0 {
        return Ok(None);
    }
    Ok(identify(&value.get_type())?.filter(|known| has_instances(known.class.kind)))
}

/// Whether `value` is exactly of this class.
#[inline]
pub fn is_of(value: &Bound<'_, PyAny>, class: &Class) -> bool {
    class.origin == Origin::Host(HostId(value.get_type_ptr().addr() as u64))
}

fn fields(class: &Bound<'_, PyType>) -> PyResult<Vec<Field>> {
    let described: Vec<(Option<Bound<'_, PyAny>>, String)> =
        ask(class.py(), "fields", class)?.extract()?;
    let field = |(ty, default): (Option<Bound<'_, PyAny>>, String)| {
        let default = match default.as_str() {
            "value" => FieldDefault::Value,
            "factory" => FieldDefault::Factory,
            _ => FieldDefault::None,
        };
        Ok(Field { ty: ty.as_ref().map_or(Ok(Type::Never), type_objects::declared)?, default })
    };
    described.into_iter().map(field).collect()
}

/// Calls a function of `keelback.classes.description`.
pub fn ask<'py>(
    py: Python<'py>,
    question: &str,
    class: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    py.import("keelback.classes.description")?.getattr(question)?.call1((class,))
}

/// The user's class behind a type object or a predicate.
pub fn required(class: &Bound<'_, PyAny>) -> PyResult<Arc<Class>> {
    let class = class.cast::<PyType>()?;
    identify(class)?.map(|known| known.class.clone()).ok_or_else(|| {
        let name = package::class_name(class);
        pyo3::exceptions::PyTypeError::new_err(format!("`{name}` is not a class of the program's"))
    })
}
