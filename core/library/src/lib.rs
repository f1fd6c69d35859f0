//! The compiled library's Python source, and its index.
//!
//! The index comes from a scan of line starts, which Ruff's formatting makes reliable. Nothing is
//! parsed until it is used, so the library's size costs a first call almost nothing.

mod classes;
mod scan;

use std::sync::{Arc, LazyLock, OnceLock};

use keelback_syntax::tree::{Function, Scope, Stmt, StmtKind};
use keelback_syntax::{Diagnostic, Name, Source, parse_function, parse_module};
use keelback_types::{Class, LibraryId};
use rustc_hash::FxHashMap;

#[derive(rust_embed::Embed)]
#[folder = "library"]
struct Files;

pub fn library() -> &'static Library {
    static LIBRARY: LazyLock<Library> = LazyLock::new(scan::index);
    &LIBRARY
}

#[derive(Default)]
pub struct Library {
    modules: Vec<Module>,
    definitions: Vec<Definition>,
    /// By dotted Python name.
    exports: FxHashMap<Name, LibraryId>,
    /// What comes before a dot in any export: modules and classes.
    namespaces: Vec<Name>,
    /// By dotted Python name.
    classes: FxHashMap<Name, classes::Declaration>,
}

struct Module {
    /// Relative to the library, such as `arrays/index.py`.
    path: String,
    names: FxHashMap<Name, LibraryId>,
    import_text: String,
    imports: OnceLock<FxHashMap<Name, Meaning>>,
}

pub struct Definition {
    pub kind: DefinitionKind,
    pub outlined: bool,
    module: usize,
    text: &'static str,
    first_line: u32,
    tree: OnceLock<Result<Arc<Function>, Diagnostic>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Function,
    /// A function that is called whenever it is mentioned.
    Attribute,
    /// An assignment, which is compiled as an attribute with no parameters.
    Constant,
    Class(Arc<Class>),
}

/// What a name means at the top level of a library module.
#[derive(Clone, Debug)]
pub enum Meaning {
    Definition(LibraryId),
    /// Another of the library's modules, known by any one of its definitions.
    Module(LibraryId),
    /// A dotted name: one of Python's, or `intrinsics.<name>`.
    Path(Name),
}

impl Library {
    pub fn export(&self, path: &str) -> Option<LibraryId> {
        self.exports.get(path).copied().or_else(|| self.inherited(path))
    }

    pub fn exports(&self) -> impl Iterator<Item = (&str, LibraryId)> {
        self.exports.iter().map(|(name, &id)| (name.as_str(), id))
    }

    /// In sorted order.
    pub fn namespaces(&self) -> &[Name] {
        &self.namespaces
    }

    pub fn definition(&self, id: LibraryId) -> &Definition {
        &self.definitions[id.0 as usize]
    }

    pub fn tree(&self, id: LibraryId) -> Result<Arc<Function>, Diagnostic> {
        let definition = self.definition(id);
        let parse = || {
            let path = &self.modules[definition.module].path;
            let source = Source::new(path, definition.text, definition.first_line);
            match definition.kind {
                DefinitionKind::Constant => parse_constant(source),
                _ => parse_function(source),
            }
        };
        definition.tree.get_or_init(parse).clone()
    }

    /// The meaning of `name` in the module that holds `neighbour`.
    pub fn resolve(&self, neighbour: LibraryId, name: &str) -> Option<Meaning> {
        let module = &self.modules[self.definition(neighbour).module];
        if let Some(&id) = module.names.get(name) {
            return Some(Meaning::Definition(id));
        }
        module.imports.get_or_init(|| self.parse_imports(module)).get(name).cloned()
    }

    fn parse_imports(&self, module: &Module) -> FxHashMap<Name, Meaning> {
        let statements = parse_module(Source::new(&module.path, &module.import_text, 1));
        let imports = statements.expect("the library's imports parse").into_iter();
        imports
            .flat_map(|statement| match statement.kind {
                StmtKind::Import(imports) => imports,
                _ => Vec::new(),
            })
            .filter_map(|import| Some((import.binds, self.import(module, &import.path)?)))
            .collect()
    }

    fn import(&self, importer: &Module, path: &str) -> Option<Meaning> {
        let relative = path.trim_start_matches('.');
        let levels = path.len() - relative.len();
        if levels == 0 {
            return Some(Meaning::Path(path.into()));
        }
        let mut parts: Vec<&str> = importer.path.split('/').collect();
        parts.truncate(parts.len().checked_sub(levels)?);
        parts.extend(relative.split('.'));
        if parts[0] == "intrinsics" {
            return Some(Meaning::Path(parts.join(".").into()));
        }
        let module = |parts: &[&str]| {
            let path = parts.join("/") + ".py";
            self.modules.iter().find(|module| module.path == path)
        };
        if let Some(module) = module(&parts) {
            return module.names.values().min_by_key(|id| id.0).copied().map(Meaning::Module);
        }
        let name = parts.pop()?;
        module(&parts)?.names.get(name).copied().map(Meaning::Definition)
    }
}

fn parse_constant(source: Arc<Source>) -> Result<Arc<Function>, Diagnostic> {
    let Some(Stmt { kind, span }) = parse_module(source.clone())?.pop() else {
        unreachable!("the scan found a statement here");
    };
    let (StmtKind::Assign { value, .. } | StmtKind::Annotated { value: Some(value), .. }) = kind
    else {
        return Err(Diagnostic::new(format!("{} holds a stray statement", source.path)));
    };
    Ok(Arc::new(Function {
        name: "constant".into(),
        params: Vec::new(),
        body: vec![Stmt { kind: StmtKind::Return(Some(value)), span }],
        decorators: Vec::new(),
        scope: Scope::default(),
        source,
        span,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_definition_parses() {
        for (index, definition) in library().definitions.iter().enumerate() {
            if !matches!(definition.kind, DefinitionKind::Class(_))
                && let Err(error) = library().tree(LibraryId(index as u32))
            {
                panic!("{error}");
            }
        }
    }
}
