//! The compiler's view of `keelback.overloads`.

use keelback_compiler::overload::{Offer, Overload, Overloaded, Reply};
use keelback_syntax::Diagnostic;
use keelback_types::{Static, Type};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

use crate::guard::{Entry, Expected, Guard, Place};
use crate::objects::{Objects, id_of};
use crate::{package, type_objects};

/// A tuple of overloads under each key. It is empty in most programs, which is quick to see.
fn table(py: Python<'_>) -> PyResult<&Bound<'_, PyDict>> {
    static TABLE: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    TABLE.import(py, "keelback.overloads", "table")
}

fn key_of(function: &Bound<'_, PyAny>) -> String {
    id_of(function).0.to_string()
}

pub fn exist_for(function: &Bound<'_, PyAny>) -> bool {
    table(function.py()).and_then(|table| table.contains(key_of(function))).unwrap_or(false)
}

/// Holds until another overload is registered.
pub fn guard_all(py: Python<'_>) -> PyResult<Guard> {
    Ok(guard(py.import("keelback.overloads")?.dict(), "newest").expect("the module defines it"))
}

fn guard(dict: Bound<'_, PyDict>, key: &str) -> Option<Guard> {
    let expected = Expected::Same(dict.get_item(key).ok()??.unbind());
    let place = Place::Entry(Entry::new(dict.clone(), key));
    Some(Guard { key: (dict.as_ptr().addr(), key.into()), place, expected })
}

/// The overloads that apply, and if there might be any, a guard that they are all.
pub fn find(
    py: Python<'_>,
    of: Overloaded<'_>,
    objects: &mut Objects,
) -> PyResult<Option<(Vec<Overload>, Guard)>> {
    let table = table(py)?;
    let key = match of {
        _ if table.is_empty() => return Ok(None),
        Overloaded::Function(function) => match objects.materialize(py, function) {
            Ok(function) => key_of(&function),
            Err(_) => return Ok(None),
        },
        Overloaded::Member(_, name) => format!(".{name}"),
        Overloaded::Protocol(name) => name.into(),
    };
    let Some(guard) = guard(table.clone(), &key) else { return Ok(None) };
    let mut found = Vec::new();
    for overload in table.as_any().get_item(key)?.try_iter()? {
        let overload = overload?;
        if let Overloaded::Member(ty, _) = of
            && !overload
                .call_method1("applies_to", (type_object(py, ty, objects)?,))?
                .is_truthy()?
        {
            continue;
        }
        found.push(Overload {
            id: objects.keep(&overload),
            name: overload.getattr("name")?.extract::<String>()?.into(),
            prefers_constants: overload.getattr("prefer_literal")?.is_truthy()?,
            is_attribute: overload.getattr("is_attribute")?.is_truthy()?,
        });
    }
    Ok(Some((found, guard)))
}

/// Runs the overload's typing function. An error is a fault in that, rather than a refusal.
pub fn reply(py: Python<'_>, offer: &Offer, objects: &mut Objects) -> PyResult<Reply> {
    let types = type_objects_of(py, &offer.types, objects)?;
    let keywords: Vec<&str> = offer.keywords.iter().map(|it| it.as_str()).collect();
    let overload = objects.get(py, offer.overload);
    let is = |error: &PyErr, class| package::find(py, class).map(|it| error.is_instance(py, &it));
    Ok(match overload.call_method1("implementation", (types, keywords)) {
        Ok(function) if function.is_none() => Err(None),
        Ok(function) => Ok(objects.keep(&function)),
        Err(error) if is(&error, "keelback.errors.TypingError")? => Err(Some(Diagnostic {
            wants_constant: is(&error, "keelback.errors.RequireLiteralValue")?,
            ..package::reason(py, &error)
        })),
        Err(error) => return Err(error),
    })
}

/// Unlike a signature's types, these show what is known at compile time.
fn type_object<'py>(py: Python<'py>, ty: &Type, objects: &Objects) -> PyResult<Bound<'py, PyAny>> {
    let member = |name| package::find(py, "keelback.types")?.getattr(name);
    match ty {
        Type::Tuple(items) => member("Tuple")?.call1((type_objects_of(py, items, objects)?,)),
        Type::Static(Static::DType(of)) => {
            member("DType")?.call1((type_objects::to_python(py, of)?,))
        }
        Type::Static(Static::Type(of)) => {
            let class = if of.as_number().is_some() { "NumberClass" } else { "TypeRef" };
            member(class)?.call1((type_objects::to_python(py, of)?,))
        }
        Type::Static(value @ (Static::Bool(_) | Static::Int(_) | Static::Str(_))) => {
            member("literal")?.call1((objects.materialize(py, value)?,))
        }
        Type::Static(value @ (Static::Function(_) | Static::Builtin(_)))
            if let Ok(function) = objects.materialize(py, value) =>
        {
            member("function_type")?.call1((function,))
        }
        _ => type_objects::to_python(py, ty),
    }
}

fn type_objects_of<'py>(
    py: Python<'py>,
    types: &[Type],
    objects: &Objects,
) -> PyResult<Bound<'py, PyTuple>> {
    let all = types.iter().map(|ty| type_object(py, ty, objects));
    PyTuple::new(py, all.collect::<PyResult<Vec<_>>>()?)
}
