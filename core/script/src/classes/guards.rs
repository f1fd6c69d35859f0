//! A `scijitclass`'s `dispatch` table.

use keelback_compiler::class::{Guard, Test};
use keelback_syntax::Name;
use keelback_types::{Static, Type};

use super::defined;
use crate::evaluate::{Known, Value, invalid};

pub fn entries(table: &Value) -> Known<Vec<(Name, Option<Guard>)>> {
    let entry = |entry: &Value| match entry.items() {
        Some([name, none]) if none.is_none() => Some((name.text()?.into(), None)),
        Some([name, given]) => Some((name.text()?.into(), Some(guard(given)?))),
        _ => Some((entry.text()?.into(), None)),
    };
    table.items().and_then(|items| items.iter().map(entry).collect()).ok_or_else(|| {
        invalid("each entry of `dispatch` is a name, or a name and one of the module's own guards")
    })
}

/// The name of one of the module's members, and the arguments that it was called with.
fn parts(value: &Value) -> Option<(&str, &[Value])> {
    let (path, arguments) = match value {
        Value::Path(path) => (path, &[][..]),
        Value::Call(path, given) => (path, &given.positional[..]),
        _ => return None,
    };
    Some((path.strip_prefix("keelback.scijitclass.")?, arguments))
}

fn guard(value: &Value) -> Option<Guard> {
    Some(match parts(value)? {
        ("sig", given) => {
            let is_optional = |value: &Value| matches!(parts(value), Some(("Opt", _)));
            let required = given.iter().rposition(|it| !is_optional(it)).map_or(0, |last| last + 1);
            Guard::Each { tests: given.iter().map(test).collect::<Option<_>>()?, required }
        }
        ("arity", [count]) => Guard::Arity(count.count()?),
        ("all_scalar", []) => Guard::AllScalar,
        ("first_array", []) => Guard::FirstArray,
        ("is_scalar", []) => Guard::Each { tests: vec![Test::Scalar], required: 1 },
        ("is_array", []) => {
            Guard::Each { tests: vec![Test::Array { rank: None, dtype: None }], required: 1 }
        }
        _ => return None,
    })
}

fn test(value: &Value) -> Option<Test> {
    Some(match (parts(value)?, value) {
        (("Opt", [inner]), _) => test(inner)?,
        (("Instance", [class]), _) => Test::Instance(defined(class)?),
        (("ArrayOf", _), Value::Call(_, given)) => {
            let argument = |index, name| given.get(index, name).filter(|it| !it.is_none());
            let rank = argument(0, "ndim").map(|rank| rank.count()?.try_into().ok());
            let dtype = argument(1, "dtype").map(|dtype| match dtype.binding()? {
                keelback_compiler::Binding::Constant(Type::Static(Static::Type(ty)), _) => {
                    Some(ty.as_number()?.dtype)
                }
                _ => None,
            });
            let is_valid = rank != Some(None) && dtype != Some(None);
            is_valid.then(|| Test::Array { rank: rank.flatten(), dtype: dtype.flatten() })?
        }
        (("Array", []), _) => Test::Array { rank: None, dtype: None },
        (("Any", []), _) => Test::Any,
        (("Scalar", []), _) => Test::Scalar,
        (("Integer", []), _) => Test::Integer,
        (("Float", []), _) => Test::Float,
        (("Complex", []), _) => Test::Complex,
        (("Boolean", []), _) => Test::Boolean,
        (("String", []), _) => Test::String,
        (("Tuple", []), _) => Test::Tuple,
        (("Optional", []), _) => Test::Optional,
        _ => return None,
    })
}
