//! The guards and tests of `keelback.scijitclass`, between their objects and the core's data.

use std::cell::RefCell;

use keelback_compiler::class::{Guard, Subject, Test};
use keelback_types::{HostId, Static, Type};
use pyo3::prelude::*;

use crate::objects::Objects;
use crate::type_objects;

/// The name and the operands of a built-in predicate.
fn rule<'py>(predicate: &Bound<'py, PyAny>) -> PyResult<Option<(String, Vec<Bound<'py, PyAny>>)>> {
    let class = predicate.py().import("keelback.classes.predicates")?.getattr("Rule")?;
    match predicate.is_instance(&class)? {
        true => Ok(Some((
            predicate.getattr("name")?.extract()?,
            predicate.getattr("operands")?.extract()?,
        ))),
        false => Ok(None),
    }
}

pub fn guard(predicate: &Bound<'_, PyAny>, objects: &mut Objects) -> PyResult<Guard> {
    let (name, operands) = rule(predicate)?.unwrap_or_default();
    Ok(match (name.as_str(), &operands[..]) {
        ("sig", tests) => {
            let is_required =
                |it: &&Bound<'_, PyAny>| !matches!(rule(it), Ok(Some((name, _))) if name == "Opt");
            let required = tests.iter().filter(is_required).count();
            let tests = tests.iter().map(|it| test(it, objects)).collect::<PyResult<_>>()?;
            Guard::Each { tests, required }
        }
        ("arity", [count]) => Guard::Arity(count.extract()?),
        ("all_scalar", _) => Guard::AllScalar,
        ("first_array", _) => Guard::FirstArray,
        _ => Guard::Host(objects.keep(predicate)),
    })
}

fn test(predicate: &Bound<'_, PyAny>, objects: &mut Objects) -> PyResult<Test> {
    let (name, operands) = rule(predicate)?.unwrap_or_default();
    Ok(match (name.as_str(), &operands[..]) {
        ("Opt", [inner]) => test(inner, objects)?,
        ("Any", _) => Test::Any,
        ("Scalar", _) => Test::Scalar,
        ("Integer", _) => Test::Integer,
        ("Float", _) => Test::Float,
        ("Complex", _) => Test::Complex,
        ("Boolean", _) => Test::Boolean,
        ("ArrayOf", [rank, dtype]) => {
            let element = (!dtype.is_none()).then(|| type_objects::declared(dtype)).transpose()?;
            let dtype = element.and_then(|it| it.as_number()).map(|number| number.dtype);
            Test::Array { rank: rank.extract()?, dtype }
        }
        ("String", _) => Test::String,
        ("Tuple", _) => Test::Tuple,
        ("Optional", _) => Test::Optional,
        ("Instance", [class]) => Test::Instance(objects.keep(class)),
        _ => Test::Host(objects.keep(predicate)),
    })
}

/// Calls one of the user's own predicates with type objects.
pub fn call(predicate: &Bound<'_, PyAny>, subject: Subject<'_>) -> PyResult<bool> {
    let py = predicate.py();
    let argument = match subject {
        Subject::Argument(ty) => type_objects::to_python(py, ty)?,
        Subject::Arguments(types) => type_objects::all_to_python(py, types)?.into_any(),
    };
    predicate.call1((argument,))?.is_truthy()
}

/// What a built-in guard says of a tuple of type objects, or a built-in test of one.
#[pyfunction]
pub fn accepts(
    predicate: &Bound<'_, PyAny>,
    types: Vec<Bound<'_, PyAny>>,
    is_guard: bool,
) -> PyResult<bool> {
    // No built-in test tells apart the types that cannot be declared.
    let declared = |it| type_objects::declared(it).unwrap_or(Static::Ellipsis.into());
    let types: Vec<Type> = types.iter().map(declared).collect();
    let (py, objects) = (predicate.py(), RefCell::new(Objects::default()));
    let ask = |id: HostId, subject: Subject<'_>| call(&objects.borrow().get(py, id), subject);
    if let ([ty], false) = (&types[..], is_guard) {
        let test = test(predicate, &mut objects.borrow_mut())?;
        return test.accepts(ty, &ask);
    }
    let guard = guard(predicate, &mut objects.borrow_mut())?;
    guard.accepts(&types, &ask)
}
