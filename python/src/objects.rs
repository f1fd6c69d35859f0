//! Objects that compiled code knows by identity: functions, classes, modules and dtypes.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use keelback_compiler::{builtin, builtin_modules};
use keelback_syntax::Diagnostic;
use keelback_types::{Class, ClassKind, Home, HostId, Number, NumberKind, Origin, Static, Type};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFunction, PyType};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit, intern};
use rustc_hash::FxHashMap;

use crate::dispatcher::Dispatcher;
use crate::{array, classes, dtypes, overloads, package, type_objects};

/// The objects behind some [`HostId`]s. An id is an address, so it lasts while its object is here.
#[derive(Default)]
pub struct Objects(FxHashMap<HostId, Py<PyAny>>);

type Builtins = FxHashMap<HostId, (Py<PyAny>, Type)>;

/// The objects that have been found to be the library's, which takes a search of its modules.
fn builtins<T>(visit: impl FnOnce(&mut Builtins) -> T) -> T {
    static KNOWN: LazyLock<Mutex<Builtins>> = LazyLock::new(Mutex::default);
    visit(&mut KNOWN.lock().unwrap_or_else(PoisonError::into_inner))
}

pub fn id_of(object: &Bound<'_, PyAny>) -> HostId {
    HostId(object.as_ptr().addr() as u64)
}

impl Objects {
    pub fn keep(&mut self, object: &Bound<'_, PyAny>) -> HostId {
        let id = id_of(object);
        self.0.entry(id).or_insert_with(|| object.clone().unbind());
        id
    }

    pub fn get<'py>(&self, py: Python<'py>, id: HostId) -> Bound<'py, PyAny> {
        self.find(py, id).expect("whatever holds a type keeps its objects")
    }

    /// A declared type brings no objects of its own, as its declaration keeps its classes.
    fn find<'py>(&self, py: Python<'py>, id: HostId) -> Option<Bound<'py, PyAny>> {
        self.0.get(&id).map(|object| object.bind(py).clone()).or_else(|| classes::find(py, id))
    }

    pub fn clone_ref(&self, py: Python<'_>) -> Self {
        Self(self.0.iter().map(|(id, object)| (*id, object.clone_ref(py))).collect())
    }

    pub fn include(&mut self, py: Python<'_>, other: &Self) {
        self.0.extend(other.clone_ref(py).0);
    }

    /// Those that a type refers to.
    pub fn named_by(&self, py: Python<'_>, ty: &Type) -> Self {
        let named = |inner: &Type| match inner {
            Type::Static(Static::Function(Home::Host(id)) | Static::Namespace(id)) => Some(*id),
            Type::Static(Static::Class(class)) if let Origin::Host(id) = class.origin => Some(id),
            Type::Record(of) | Type::Object(of) if let Origin::Host(id) = of.class.origin => {
                Some(id)
            }
            _ => None,
        };
        let kept = RefCell::new(Self::default());
        ty.mentions(&|inner| {
            named(inner)
                .and_then(|id| self.find(py, id))
                .inspect(|it| _ = kept.borrow_mut().keep(it));
            false
        });
        kept.into_inner()
    }

    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.0.values().try_for_each(|object| visit.call(object))
    }

    /// Whether `ty` stands for `object`, if its id alone tells.
    pub fn is_identified_by(object: &Bound<'_, PyAny>, ty: &Type) -> Option<bool> {
        match ty {
            Type::Static(Static::Function(Home::Host(id)) | Static::Namespace(id)) => {
                Some(*id == id_of(object))
            }
            Type::Static(Static::Class(class)) if let Some(id) = class.host() => {
                Some(id == id_of(object))
            }
            _ => builtins(|known| known.get(&id_of(object)).map(|(_, known)| known == ty)),
        }
    }

    /// The static type that stands for `object`.
    pub fn identify(&mut self, object: &Bound<'_, PyAny>) -> Result<Type, Diagnostic> {
        let py = object.py();
        let numpy = |dtype| Arc::new(Type::from(Number::numpy(dtype)));
        let class = object.cast::<PyType>().ok();
        Ok(Type::from(if object.is_none() {
            Static::None
        } else if object.is(py.Ellipsis()) {
            Static::Ellipsis
        } else if object.is(py.NotImplemented()) {
            Static::NotImplemented
        } else if object.is_instance_of::<Dispatcher>() {
            Static::Function(Home::Host(self.keep(object)))
        } else if object.is_instance_of::<PyModule>() {
            Static::Namespace(self.keep(object))
        } else if let Some(dtype) = dtypes::identify(object) {
            dtype
        } else if let Some(dtype) = class.and_then(|c| array::scalar_dtype(py, c.as_type_ptr())) {
            Static::Type(numpy(dtype))
        } else if let Some(kind) = type_objects::as_text_kind(object) {
            Static::Type(kind.ty().into())
        } else if let Some(element) = type_objects::as_element(object) {
            Static::Type(element.into())
        } else if let Some(declared) = type_objects::as_declared(object) {
            Static::Type(declared.into())
        } else if let Some(record) = crate::wrappers::identify(object, self) {
            return record;
        } else {
            return self.identify_by_name(object);
        }))
    }

    fn identify_by_name(&mut self, object: &Bound<'_, PyAny>) -> Result<Type, Diagnostic> {
        if let Some(ty) = builtins(|known| known.get(&id_of(object)).map(|(_, ty)| ty.clone())) {
            return Ok(ty);
        }
        let paths = library_paths(object);
        if let Some(ty) = paths.iter().find_map(|path| builtin(path)) {
            builtins(|known| known.insert(id_of(object), (object.clone().unbind(), ty.clone())));
            return Ok(ty);
        }
        if let Ok(class) = object.cast::<PyType>()
            && let Some(known) =
                classes::identify(class).map_err(|it| package::reason(object.py(), &it))?
        {
            self.keep(object);
            return Ok(Static::Class(known.class.clone()).into());
        }
        if overloads::exist_for(object) {
            return Ok(Static::Function(Home::Host(self.keep(object))).into());
        }
        if let Ok(Some(known)) = classes::identify(&object.get_type())
            && known.class.kind == ClassKind::Base
        {
            let class = package::class_name(&object.get_type());
            let message = format!("values of type `{class}` are not supported in compiled code");
            return Err(Diagnostic::new(message).help("make the class a jitclass or a dataclass"));
        }
        let subject = match (paths.first(), object.cast::<PyType>()) {
            (Some(path), _) => format!("`{}` is", path.trim_start_matches("builtins.")),
            _ if object.is_instance_of::<PyFunction>() && !is_in_library_package(object) => {
                return Ok(Static::Function(Home::Host(self.keep(object))).into());
            }
            (_, Ok(class)) => format!("the class `{}` is", package::class_name(class)),
            _ => match name_of(object).filter(|_| object.is_callable()) {
                Some(name) => format!("the function `{name}` is"),
                None => format!("values of type `{}` are", package::class_name(&object.get_type())),
            },
        };
        Err(Diagnostic::new(format!("{subject} not supported in compiled code"))
            .help("do that part in Python, and pass in numbers, tuples or arrays"))
    }

    /// The object that a static type stands for.
    pub fn materialize<'py>(&self, py: Python<'py>, value: &Static) -> PyResult<Bound<'py, PyAny>> {
        match value {
            Static::None => Ok(py.None().into_bound(py)),
            Static::Ellipsis => Ok(py.Ellipsis().into_bound(py)),
            Static::NotImplemented => Ok(py.NotImplemented().into_bound(py)),
            Static::Bool(truth) => truth.into_bound_py_any(py),
            Static::Int(int) => int.into_bound_py_any(py),
            Static::Str(text) => text.into_bound_py_any(py),
            Static::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
            Static::Type(ty) => self.class_of(py, ty),
            Static::DType(element) => dtypes::object(py, element),
            Static::Class(class) => self.class(py, class),
            Static::Function(Home::Host(id)) | Static::Namespace(id) => Ok(self.get(py, *id)),
            Static::Function(Home::Library(_)) | Static::LibraryModule(_) | Static::Elements(_) => {
                Err(has_no_object(value))
            }
            Static::Builtin(path) => package::find(py, path),
        }
    }

    pub fn class<'py>(&self, py: Python<'py>, class: &Class) -> PyResult<Bound<'py, PyAny>> {
        match class.origin {
            Origin::Host(id) => Ok(self.get(py, id)),
            _ => package::find(py, &class.name),
        }
    }

    /// What `type(x)` is for an `x` of this type.
    fn class_of<'py>(&self, py: Python<'py>, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
        let path = match ty {
            Type::Number(Number { dtype, python: false }) => {
                return array::dtype_object(py, *dtype)?.getattr("type");
            }
            Type::Number(number) => match number.dtype.kind {
                NumberKind::Bool => "builtins.bool",
                NumberKind::Unsigned | NumberKind::Signed => "builtins.int",
                NumberKind::Float => "builtins.float",
                NumberKind::Complex => "builtins.complex",
            },
            Type::Tuple(_) => "builtins.tuple",
            Type::Array(_) => "numpy.ndarray",
            Type::Static(value) => return Ok(self.materialize(py, value)?.get_type().into_any()),
            Type::Record(of) | Type::Object(of) => return self.class(py, &of.class),
            _ => return Err(has_no_object(ty)),
        };
        package::find(py, path)
    }
}

pub fn has_no_object(what: &dyn std::fmt::Display) -> PyErr {
    PyTypeError::new_err(format!("a value of type {what} cannot leave compiled code"))
}

fn name_of(object: &Bound<'_, PyAny>) -> Option<String> {
    object.getattr(intern!(object.py(), "__name__")).ok()?.extract().ok()
}

/// The dotted names of `object` in the modules that the library covers, its own name first.
///
/// What a program has patched into one of those modules has no names, or only its true ones.
fn library_paths(object: &Bound<'_, PyAny>) -> Vec<String> {
    if object.is_instance_of::<PyFunction>() && !is_in_library_package(object) {
        return Vec::new();
    }
    let name = name_of(object);
    let mut paths = Vec::new();
    for module in builtin_modules() {
        let Some(entries) = package::imported(object.py(), module) else { continue };
        let keys = entries.dict().into_iter().filter(|(_, value)| value.is(object));
        let mut keys: Vec<String> = keys.map(|(key, _)| key.to_string()).collect();
        keys.sort_by_key(|key| Some(key) != name.as_ref());
        let is_genuine = match &name {
            Some(name) => keys.first() == Some(name),
            None => !keys.is_empty() && is_library_package(module_of(object)),
        };
        if is_genuine {
            paths.extend(keys.iter().map(|key| format!("{module}.{key}")));
        }
    }
    let home = module_of(object);
    let is_home = |path: &String| home.as_deref().map(package_of) == Some(package_of(path));
    if paths.iter().any(is_home) {
        paths.retain(is_home);
    }
    paths
}

/// The module that defines the object, or else its class.
fn module_of(object: &Bound<'_, PyAny>) -> Option<String> {
    let own = |object: &Bound<'_, PyAny>| object.getattr("__module__").ok()?.extract().ok();
    own(object).or_else(|| own(&object.get_type()))
}

/// `operator` for `_operator`, and `numpy` for `numpy.linalg.norm`.
fn package_of(path: &str) -> &str {
    path.trim_start_matches('_').split('.').next().unwrap_or_default()
}

/// Whether a Python function was written in one of the packages that the library stands in for.
fn is_in_library_package(function: &Bound<'_, PyAny>) -> bool {
    let globals = function.getattr(intern!(function.py(), "__globals__"));
    is_library_package(globals.and_then(|globals| globals.get_item("__name__")?.extract()).ok())
}

fn is_library_package(module: Option<String>) -> bool {
    module.is_some_and(|module| builtin_modules().any(|it| package_of(it) == package_of(&module)))
}
