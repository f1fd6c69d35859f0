//! What a name that is not a local variable means.

use keelback_ir::Value;
use keelback_library::{DefinitionKind, Meaning, library};
use keelback_syntax::Name;
use keelback_syntax::tree::Import;
use keelback_types::typed::Op;
use keelback_types::{Home, HostId, LibraryId, Static, Type};
use smol_str::format_smolstr;

use crate::compilation::Question;
use crate::failure::Flow;
use crate::frame::Frame;
use crate::{Binding, builtin};

impl Frame<'_, '_> {
    pub fn name(&mut self, name: &Name) -> Flow<Value> {
        if let Some(slot) = self.slot(name).filter(|_| self.foreign.is_none()) {
            return self.read_variable(name, slot);
        }
        match self.foreign.map_or(self.callee.home, |(home, _)| home) {
            Home::Host(function) => self.ask(Question::Global, function, name),
            Home::Library(function) => {
                let builtin = || Meaning::Path(format_smolstr!("builtins.{name}"));
                self.meaning(library().resolve(function, name).unwrap_or_else(builtin))
            }
        }
    }

    pub fn import(&mut self, import: &Import) -> Flow<()> {
        self.span = import.span;
        let value = self.meaning(Meaning::Path(import.path.as_str().into()))?;
        self.bind_name(&import.binds, value)
    }

    pub fn ask(&mut self, question: Question, of: HostId, name: &Name) -> Flow<Value> {
        let binding = self.compilation.ask(question, of, name);
        self.bound(binding.map_err(|refusal| self.report(refusal))?, name)
    }

    pub fn bound(&mut self, binding: Binding, name: &str) -> Flow<Value> {
        Ok(match binding {
            Binding::Constant(ty, words) => self.constant_words(ty, &words),
            Binding::Variable(ty, key) => {
                let (index, ty) = self.compilation.global(key, &ty);
                self.value(Op::Global(index), &[], ty)
            }
            Binding::Assigned(key) => self.read_global(key, name)?,
        })
    }

    pub fn meaning(&mut self, meaning: Meaning) -> Flow<Value> {
        match meaning {
            Meaning::Definition(id) => self.definition(id),
            Meaning::Module(module) => Ok(self.constant(Static::LibraryModule(module))),
            Meaning::Path(path) if path.starts_with("intrinsics") => {
                Ok(self.constant(Static::Builtin(path)))
            }
            Meaning::Path(path) => {
                self.try_builtin(&path)?.ok_or_else(|| self.not_in_library(&path))
            }
        }
    }

    pub fn not_in_library(&self, path: &str) -> crate::failure::Stop {
        let name = path.trim_start_matches("builtins.");
        self.error(format!("`{name}` is not supported in compiled code"))
            .help("see the table of supported functions")
    }

    /// What the library has under a dotted Python name.
    pub fn try_builtin(&mut self, path: &Name) -> Flow<Option<Value>> {
        if path.starts_with("intrinsics.") {
            return Ok(Some(self.constant(Static::Builtin(path.clone()))));
        }
        match library().export(path) {
            Some(id) if library().definition(id).kind == DefinitionKind::Attribute => {
                self.definition(id).map(Some)
            }
            _ => Ok(builtin(path).map(|ty: Type| self.body.new_value(ty))),
        }
    }

    pub fn definition(&mut self, id: LibraryId) -> Flow<Value> {
        let kind = &library().definition(id).kind;
        if let DefinitionKind::Class(class) = kind {
            return Ok(self.constant(Static::Class(class.clone())));
        }
        let function = self.constant(Static::Function(Home::Library(id)));
        let takes_nothing = || library().tree(id).is_ok_and(|tree| tree.params.is_empty());
        match *kind != DefinitionKind::Function && takes_nothing() {
            true => self.call_positional(function, &[]),
            false => Ok(function),
        }
    }
}
