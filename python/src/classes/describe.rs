//! A class's definition for the compiler, and the check that it still holds.

use std::cell::Cell;

use keelback_compiler::class::{Ancestor, CallTable, Guard, HostClass, Member};
use keelback_syntax::Name;
use keelback_types::Type;
use pyo3::prelude::*;
use pyo3::types::PyType;

use super::model::Model;
use super::{ask, predicates};
use crate::objects::Objects;

/// A member's name and sort, then its function or a property's two.
type Described<'py> = (String, String, Option<Bound<'py, PyAny>>, Option<Bound<'py, PyAny>>);

/// `objects` keeps all that the description refers to.
pub fn describe(class: &Bound<'_, PyType>, objects: &mut Objects) -> PyResult<HostClass> {
    Ok(HostClass { fields: super::fields(class)?, ..without_fields(class, objects)? })
}

fn without_fields(class: &Bound<'_, PyType>, objects: &mut Objects) -> PyResult<HostClass> {
    let py = class.py();
    let is_frozen = ask(py, "is_frozen", class)?.is_truthy()?;
    let mut described = HostClass { is_frozen, ..HostClass::default() };
    let ancestors: Vec<(Bound<'_, PyAny>, Vec<Described<'_>>)> =
        ask(py, "ancestors", class)?.extract()?;
    for (ancestor, members) in ancestors {
        // A base that compiled code cannot name is one that it cannot ask about.
        if let Ok(Type::Static(class)) = objects.identify(&ancestor) {
            let members = members.into_iter().map(|it| (it.0.as_str().into(), member(it, objects)));
            described.ancestors.push(Ancestor { class, members: members.collect() });
        }
    }
    if let Ok(model) = Model::of(class) {
        described.layout = model.get().layout.clone();
        described.calls = call_table(class, objects)?;
    }
    Ok(described)
}

/// The class's call table. It needs no field's type, so a deferred one may still be undefined.
pub fn entries(class: &Bound<'_, PyType>) -> PyResult<Vec<(Name, Option<Guard>)>> {
    Ok(without_fields(class, &mut Objects::default())?.call_entries())
}

fn member((_, sort, first, second): Described<'_>, objects: &mut Objects) -> Member {
    let mut keep = |function: Option<Bound<'_, PyAny>>| function.map(|it| objects.keep(&it));
    match (sort.as_str(), keep(first)) {
        ("method", Some(function)) => Member::Method(function),
        ("static", Some(function)) => Member::StaticMethod(function),
        ("class", Some(function)) => Member::ClassMethod(function),
        ("property", Some(get)) => Member::Property { get, set: keep(second) },
        ("generated", _) => Member::Generated,
        _ => Member::Value,
    }
}

fn call_table(class: &Bound<'_, PyType>, objects: &mut Objects) -> PyResult<Option<CallTable>> {
    type Entries<'py> = Vec<(String, Option<Bound<'py, PyAny>>)>;
    let table: Option<(Option<Entries<'_>>, bool)> = ask(class.py(), "calls", class)?.extract()?;
    let Some((entries, is_strict)) = table else { return Ok(None) };
    let mut entry = |(name, guard): (String, Option<Bound<'_, PyAny>>)| {
        Ok((name.into(), guard.map(|guard| predicates::guard(&guard, objects)).transpose()?))
    };
    let entries = entries.map(|all| all.into_iter().map(&mut entry).collect::<PyResult<_>>());
    Ok(Some(CallTable { entries: entries.transpose()?, is_strict }))
}

/// The members of a class that may be patched, as they were when something was compiled.
pub struct Members {
    pub class: Py<PyType>,
    pub known: Py<PyAny>,
    /// The class's version when they were last seen to be the same. No class has version 0.
    version: Cell<u32>,
}

impl Members {
    pub fn of(class: &Bound<'_, PyType>) -> PyResult<Self> {
        let known = ask(class.py(), "ancestors", class)?.unbind();
        Ok(Self { class: class.clone().unbind(), known, version: Cell::new(0) })
    }

    /// What is known, as long as it is true.
    #[inline]
    pub fn read<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        let (class, known) = (self.class.bind(py), self.known.bind(py));
        // SAFETY: the class is alive. Any change to it or to a base resets its version.
        let version = || unsafe { (*class.as_type_ptr()).tp_version_tag };
        if version() == 0 || version() != self.version.get() {
            ask(py, "ancestors", class).ok()?.eq(known).ok()?.then_some(())?;
            self.version.set(version());
        }
        Some(known.clone())
    }
}
