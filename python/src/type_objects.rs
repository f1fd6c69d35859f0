//! Between the compiler's types and the objects of `keelback.types`.

use keelback_compiler::Signature;
use keelback_types::{
    ArrayType, BuiltinRecord, ClassKind, DType, Elements, Number, Order, Static, TextKind, Type,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::marshal::containers::Kind;
use crate::marshal::containers::typing::container_type;
use crate::{classes, dtypes, foreign, package};

const CONTAINERS: [(Kind, &str, &str); 3] = [
    (Kind::List, "List", "ListType"),
    (Kind::Dict, "DictType", "DictType"),
    (Kind::Set, "Set", "Set"),
];

fn member<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    package::find(py, "keelback.types")?.getattr(name)
}

pub fn to_python<'py>(py: Python<'py>, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
    match &ty.stored() {
        Type::Number(number) if number.dtype == DType::BOOL => member(py, "boolean"),
        Type::Number(number) => member(py, &number.dtype.to_string()),
        Type::Static(Static::None) => member(py, "none"),
        _ if let Some(kind) = ty.text_kind() => member(py, text_name(kind)),
        _ if let Some(foreign) = ty.as_foreign() => foreign::to_python(py, &foreign),
        Type::Record(_) if ty.dtype_kind().is_some() => {
            member(py, "from_dtype")?.call1((dtypes::object(py, ty)?,))
        }
        _ if let Some((BuiltinRecord::Void, [Type::Array(cell)])) = ty.as_builtin_record() => {
            to_python(py, &cell.element)
        }
        Type::Array(array) => {
            let element = to_python(py, &array.element)?;
            let layout = array.order.to_string();
            member(py, "Array")?.call1((element, array.rank, layout, !array.writable))
        }
        Type::Tuple(items) => member(py, "Tuple")?.call1((all_to_python(py, items)?,)),
        Type::Union(members) if members.len() == 2 && members[0] == Type::NONE => {
            member(py, "Optional")?.call1((to_python(py, &members[1])?,))
        }
        Type::Object(of) | Type::Record(of)
            if let Some(class) = of.class.host().and_then(|id| classes::find(py, id))
                && !matches!(of.class.kind, ClassKind::Data | ClassKind::Exception) =>
        {
            match of.class.kind {
                ClassKind::Jit => class.getattr("class_type")?.getattr("instance_type"),
                ClassKind::Enum => member(py, "enum_member")?.call1((class,)),
                _ => member(py, "NamedTuple")?.call1((all_to_python(py, &of.fields)?, class)),
            }
        }
        Type::Object(object)
            if let Some(elements) = ty.elements()
                && let Some(class) = container_class(&object.class.name, elements) =>
        {
            member(py, class)?.call1(all_to_python(py, &elements.types)?)
        }
        other => member(py, "Opaque")?.call1((other.to_string(),)),
    }
}

/// The class of a container's type object. Python's own containers have open element types.
fn container_class(class: &str, elements: &Elements) -> Option<&'static str> {
    let (_, open, closed) = CONTAINERS.iter().find(|(kind, ..)| kind.name() == class)?;
    let is_complete = elements.types.len() == Kind::named(class)?.columns();
    is_complete.then_some(if elements.open.is_some() { open } else { closed })
}

pub fn all_to_python<'py>(py: Python<'py>, types: &[Type]) -> PyResult<Bound<'py, PyTuple>> {
    let objects = types.iter().map(|ty| to_python(py, ty));
    PyTuple::new(py, objects.collect::<PyResult<Vec<_>>>()?)
}

/// The dtype of one of the number types, such as `keelback.float32`.
fn as_dtype(object: &Bound<'_, PyAny>) -> Option<DType> {
    let py = object.py();
    let is = |class| object.is_instance(&member(py, class).ok()?).ok();
    (is("Number")? || is("Boolean")?).then_some(())?;
    let name: String = object.getattr("name").ok()?.extract().ok()?;
    DType::all().find(|dtype| dtype.to_string() == name)
}

/// The element type of arrays of one of the objects of `keelback.types`.
pub fn as_element(object: &Bound<'_, PyAny>) -> Option<Type> {
    object.is_instance(&member(object.py(), "_Scalar").ok()?).ok()?.then_some(())?;
    match as_dtype(object) {
        Some(dtype) => Some(Number::numpy(dtype).into()),
        None => dtypes::element(&object.getattr("dtype").ok()?),
    }
}

pub fn as_text_kind(object: &Bound<'_, PyAny>) -> Option<TextKind> {
    let is = |kind: &TextKind| {
        member(object.py(), text_name(*kind)).is_ok_and(|it| it.get_type().is(object.get_type()))
    };
    [TextKind::Str, TextKind::Bytes].into_iter().find(is)
}

fn text_name(kind: TextKind) -> &'static str {
    match kind {
        TextKind::Str => "unicode_type",
        TextKind::Bytes => "bytes_type",
    }
}

/// The type that one of the objects of `keelback.types` declares.
pub fn as_declared(object: &Bound<'_, PyAny>) -> Option<Type> {
    object.is_instance(&member(object.py(), "Type").ok()?).ok()?.then(|| declared(object).ok())?
}

/// The type that a declaration means. A number is Python's own kind where Python has that dtype.
pub fn declared(object: &Bound<'_, PyAny>) -> PyResult<Type> {
    let py = object.py();
    let is = |class| object.is_instance(&member(py, class)?);
    if let Some(dtype) = as_dtype(object) {
        Ok(Number::declared(dtype).into())
    } else if let Some(kind) = as_text_kind(object) {
        Ok(kind.ty())
    } else if let Some(element) = as_element(object) {
        let cell = Type::Array(ArrayType::new(element.clone(), 0, Order::C, true));
        Ok(element.structure_size().map_or(element, |_| BuiltinRecord::Void.of(vec![cell])))
    } else if is("NoneType")? {
        Ok(Type::NONE)
    } else if is("DeferredType")? {
        declared(&object.call_method0("get")?)
    } else if is("UnionType")? {
        Ok(all_declared(&object.getattr("types")?)?
            .iter()
            .fold(Type::Never, |all, it| all.union(it)))
    } else if let Some(class) = object.getattr_opt("instance_class")? {
        let class = classes::required(&class)?;
        Ok(match class.kind {
            ClassKind::Jit => class.instance_type(),
            ClassKind::Enum => Type::record(class, vec![Type::INT]),
            ClassKind::NamedTuple => Type::record(class, all_declared(&object.getattr("types")?)?),
            _ => return Err(PyTypeError::new_err(format!("the type {object} cannot be declared"))),
        })
    } else if is("BaseTuple")? {
        Ok(Type::tuple(all_declared(&object.getattr("types")?)?))
    } else if is("Optional")? {
        Ok(Type::NONE.union(&declared(&object.getattr("type")?)?))
    } else if is("Container")? {
        let class: String = object.getattr("python_class")?.extract()?;
        let kind = Kind::named(&class).ok_or_else(|| PyTypeError::new_err(class))?;
        let types = all_declared(&object.getattr("element_types")?)?;
        Ok(Type::Object(container_type(kind, Elements { open: None, types }, None)))
    } else if is("Array")?
        && let Some(element) = as_element(&object.getattr("dtype")?)
    {
        let order = match object.getattr("layout")?.extract()? {
            'C' => Order::C,
            'F' => Order::F,
            _ => Order::Any,
        };
        let rank = object.getattr("ndim")?.extract()?;
        let writable = object.getattr("mutable")?.is_truthy()?;
        Ok(Type::Array(ArrayType::new(element, rank, order, writable)))
    } else if let Some(foreign) = foreign::declared_by(object)? {
        Ok(foreign)
    } else {
        Err(PyTypeError::new_err(format!("the type {object} cannot be declared")))
    }
}

pub fn all_declared(objects: &Bound<'_, PyAny>) -> PyResult<Vec<Type>> {
    objects.try_iter()?.map(|object| declared(&object?)).collect()
}

/// What a `keelback.types.Signature` declares.
pub fn signature(object: &Bound<'_, PyAny>) -> PyResult<Signature> {
    let result = Some(object.getattr("return_type")?).filter(|result| !result.is_none());
    Ok(Signature {
        params: all_declared(&object.getattr("args")?)?,
        result: result.as_ref().map(declared).transpose()?,
    })
}
