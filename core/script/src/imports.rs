//! What a script may import. `numba` and `scijitclass` are other names for Keelback's modules.

use keelback_compiler::{builtin, builtin_modules, library};
use keelback_library::DefinitionKind;
use keelback_syntax::{Diagnostic, Name};
use keelback_types::HostId;

use crate::evaluate::Value;
use crate::{decorators, types};

/// The first of a module's objects.
pub const NAMESPACES: &[&str] = &[
    "keelback",
    "keelback.types",
    "keelback.typed",
    "keelback.experimental",
    "keelback.scijitclass",
];

/// Modules whose names only appear in annotations and in the definitions of classes.
const DECLARATIVE: &[&str] =
    &["__future__", "abc", "collections.abc", "dataclasses", "enum", "numpy.typing", "typing"];

/// The dotted name under which the library or this crate knows what is imported as `path`.
fn canonical(path: &str) -> String {
    let rest = |package: &str| {
        path.strip_prefix(package).filter(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    if let Some(rest) = rest("numba.core").or(rest("numba")) {
        format!("keelback{rest}")
    } else if let Some(rest) = rest("scijitclass") {
        format!("keelback.scijitclass{rest}")
    } else {
        path.to_owned()
    }
}

pub fn resolve(path: &str) -> Option<Value> {
    let path = canonical(path);
    let (module, name) = path.rsplit_once('.').unwrap_or_default();
    if matches!(module, "keelback" | "keelback.types")
        && let Some(ty) = types::named(name)
    {
        return Some(Value::Type(ty));
    }
    let is_declarative = DECLARATIVE.contains(&module) || DECLARATIVE.contains(&path.as_str());
    let exists = is_declarative
        || namespace(&path).is_some()
        || builtin(&path).is_some()
        || decorators::is_known(&path)
        || (module == "keelback.types" && types::CONSTRUCTORS.contains(&name))
        || path == "keelback.optional";
    exists.then(|| Value::Path(path.into()))
}

pub fn namespace(path: &str) -> Option<HostId> {
    NAMESPACES.iter().position(|known| *known == path).map(|index| HostId(index as u64))
}

/// The names that `from module import *` binds.
pub fn members(module: &str) -> Vec<Name> {
    let prefix = canonical(module) + ".";
    let exported = library().exports().map(|(path, _)| path).chain(builtin_modules());
    let paths = exported.chain(decorators::DECORATORS.iter().copied());
    let own = paths.filter_map(|path| path.strip_prefix(&prefix));
    let names = own
        .chain(types::names())
        .chain(decorators::GUARDS.iter().copied())
        .filter(|name| !name.contains('.'));
    let is_public = |name: &&str| !name.starts_with('_') && *name != "bool";
    let names = names.filter(is_public).filter(|name| resolve(&(prefix.clone() + name)).is_some());
    let mut names: Vec<Name> = names.map(Name::from).collect();
    names.sort();
    names.dedup();
    names
}

pub fn unavailable(path: &str) -> Diagnostic {
    let help = match path.split('.').next() {
        Some("matplotlib") => "draw with `keelback.show(array)`",
        _ => "a script may import what is in the table of supported functions",
    };
    Diagnostic::new(format!("`{path}` cannot be imported here")).help(help)
}

/// Whether it is a value, such as `math.pi`, that compiled code gets by calling the library.
pub fn is_computed(path: &str) -> bool {
    library()
        .export(path)
        .is_some_and(|id| library().definition(id).kind == DefinitionKind::Attribute)
}
