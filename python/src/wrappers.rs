//! Ufuncs and stencils, which compiled code sees as constant records of the library's.

use keelback_compiler::library;
use keelback_syntax::Diagnostic;
use keelback_types::Type;
use pyo3::intern;
use pyo3::prelude::*;

use crate::objects::Objects;
use crate::{package, typing};

/// The name of the library's class for a `keelback.wrappers.Wrapper`, and a tuple of its fields.
pub fn record<'py>(object: &Bound<'py, PyAny>) -> Option<(String, Bound<'py, PyAny>)> {
    let py = object.py();
    let class = package::imported(py, "keelback.wrappers")?.getattr(intern!(py, "Wrapper")).ok()?;
    object.get_type().is_subclass(&class).ok()?.then_some(())?;
    object.getattr(intern!(py, "_record")).ok()?.extract().ok()
}

pub fn identify(
    object: &Bound<'_, PyAny>,
    objects: &mut Objects,
) -> Option<Result<Type, Diagnostic>> {
    let (name, fields) = record(object)?;
    let fields = typing::constant_type(&fields, objects).map_err(typing::Refusal::into_diagnostic);
    let instance = |fields: Type| library().instance(&name, fields.parts()?.iter().cloned());
    Some(fields.map(instance).transpose()?.map(|record| Type::Record(record.into())))
}
