//! Splits the library's files into definitions by indentation, without parsing them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use keelback_syntax::Name;
use keelback_types::{Class, ClassKind, LibraryId, Origin};

use crate::classes::Declaration;
use crate::{Definition, DefinitionKind, Files, Library, Module};

pub(crate) fn index() -> Library {
    let mut library = Library::default();
    let mut paths: Vec<_> = Files::iter().filter(|path| path.ends_with(".py")).collect();
    paths.sort();
    for path in paths {
        let bytes: &'static [u8] = match Files::get(&path).expect("it was listed").data {
            Cow::Borrowed(embedded) => embedded,
            Cow::Owned(read) => read.leak(),
        };
        library.add_module(path.into(), str::from_utf8(bytes).expect("the library is UTF-8"));
    }
    library.complete_classes();
    let namespaces = library.exports.keys().filter_map(|name| Some(name.rsplit_once('.')?.0));
    let distinct: std::collections::BTreeSet<&str> = namespaces.collect();
    library.namespaces = distinct.into_iter().map(Name::from).collect();
    library
}

/// One statement, with its decorators.
struct Chunk {
    decorators: &'static str,
    text: &'static str,
    first_line: u32,
}

impl Library {
    fn add_module(&mut self, path: String, text: &'static str) {
        let (names, import_text, imports) = Default::default();
        self.modules.push(Module { path, names, import_text, imports });
        let module = self.modules.len() - 1;
        for chunk in chunks(text, 1, 0) {
            let (name, id) = match chunk.words() {
                ("import" | "from", _) => {
                    self.modules[module].import_text.push_str(chunk.text);
                    continue;
                }
                ("", _) => continue,
                ("def", name) => (name, self.add_function(&chunk)),
                ("class", name) => (name, self.add_class(&chunk, name)),
                (name, _) => (name, self.add(&chunk, DefinitionKind::Constant)),
            };
            self.modules[module].names.insert(name.into(), id);
        }
    }

    fn add_function(&mut self, chunk: &Chunk) -> LibraryId {
        let is_attribute = chunk.has("attribute") || chunk.has("property");
        let kind = if is_attribute { DefinitionKind::Attribute } else { DefinitionKind::Function };
        self.add(chunk, kind)
    }

    fn add_class(&mut self, chunk: &Chunk, own_name: &'static str) -> LibraryId {
        let declared = chunk.strings("record").chain(chunk.strings("shared")).next();
        let name = Name::from(declared.unwrap_or(own_name));
        let (heading, body) = chunk.text.split_once('\n').unwrap_or_default();
        let bases = heading.split(['(', ')']).nth(1).into_iter().flat_map(|list| list.split(", "));
        let mut fields = Vec::new();
        for member in chunks(body, chunk.first_line + 1, 4) {
            match member.words() {
                ("" | "pass", _) => {}
                ("def", method) => {
                    let id = self.add_function(&member);
                    self.add_export(format!("{name}.{method}").into(), id);
                }
                (field, _) => {
                    let annotation = member.text.split_whitespace().nth(1).unwrap_or_default();
                    fields.push((field, annotation));
                }
            }
        }
        let kind = if chunk.has("shared") { ClassKind::Object } else { ClassKind::Record };
        let id = LibraryId(self.definitions.len() as u32);
        self.classes
            .insert(name.clone(), Declaration { id, own_name, bases: bases.collect(), fields });
        let class = Class { name, kind, origin: Origin::Library(id), fields: Vec::new() };
        self.add(chunk, DefinitionKind::Class(Arc::new(class)))
    }

    fn add(&mut self, chunk: &Chunk, kind: DefinitionKind) -> LibraryId {
        let id = LibraryId(self.definitions.len() as u32);
        self.definitions.push(Definition {
            kind,
            outlined: chunk.has("outlined"),
            module: self.modules.len() - 1,
            text: chunk.text,
            first_line: chunk.first_line,
            tree: OnceLock::new(),
        });
        for name in chunk.strings("implements").chain(chunk.strings("attribute")) {
            self.add_export(name.into(), id);
        }
        id
    }

    fn add_export(&mut self, name: Name, id: LibraryId) {
        let earlier = self.exports.insert(name.clone(), id);
        assert!(earlier.is_none(), "the library implements {name} twice");
    }
}

impl Chunk {
    fn words(&self) -> (&'static str, &'static str) {
        let mut words = self.text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_');
        (words.next().unwrap_or_default(), words.next().unwrap_or_default())
    }

    fn decorator(&self, name: &str) -> Option<&'static str> {
        self.decorators.split('@').find(|decorator| decorator.starts_with(name))
    }

    fn has(&self, name: &str) -> bool {
        self.decorator(name).is_some()
    }

    /// The string arguments of a decorator.
    fn strings(&self, name: &str) -> impl Iterator<Item = &'static str> + use<> {
        self.decorator(name).unwrap_or_default().split('"').skip(1).step_by(2)
    }
}

/// The statements of `text` that start in column `indent`.
fn chunks(text: &'static str, first_line: u32, indent: usize) -> Vec<Chunk> {
    let mut starts = Vec::new();
    let (mut offset, mut decorators, mut in_docstring) = (0, None, false);
    for (line, number) in text.split_inclusive('\n').zip(first_line..) {
        let opener = line.strip_prefix(&"    "[..indent]).and_then(|rest| rest.bytes().next());
        let opener = opener.unwrap_or(b' ');
        if in_docstring {
            in_docstring = !line.contains("\"\"\"");
        } else if opener == b'@' {
            decorators.get_or_insert(offset);
        } else if opener.is_ascii_alphabetic() || matches!(opener, b'_' | b'"') {
            starts.push((decorators.take().unwrap_or(offset), offset, number));
            in_docstring = line.matches("\"\"\"").count() == 1;
        }
        offset += line.len();
    }
    let ends = starts.iter().skip(1).map(|&(next, ..)| next).chain([text.len()]);
    let chunk = |(&(decorators, start, first_line), end): (&(usize, usize, u32), usize)| Chunk {
        decorators: &text[decorators..start],
        text: &text[start..end],
        first_line,
    };
    starts.iter().zip(ends).map(chunk).collect()
}
