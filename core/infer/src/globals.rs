//! Global variables that the program assigns. Each lives in a [cell](crate::cells) that the
//! embedder supplies.
//!
//! A function that has such a name among its locals too, as a script's top level does, reads its
//! own copy and only writes the cell.

use keelback_ir::Value;
use keelback_syntax::Name;
use keelback_types::typed::Op;
use keelback_types::{Elements, Home, HostId, Type};

use crate::Binding;
use crate::compilation::Question;
use crate::elements::{Holder, Place};
use crate::failure::Flow;
use crate::frame::Frame;
use crate::variables::Variable;

impl Frame<'_, '_> {
    /// The global that assigning to `name` here changes.
    pub fn assigned_global(&mut self, name: &Name) -> Option<HostId> {
        let Home::Host(function) = self.callee.home else { return None };
        let is_hidden = self.slot(name).is_some_and(|slot| slot >= self.locals.count());
        (!is_hidden && self.callee.tree.scope.globals.contains(name)).then_some(())?;
        match self.compilation.ask(Question::Global, function, name) {
            Ok(Binding::Assigned(key)) => Some(key),
            _ => None,
        }
    }

    pub fn read_global(&mut self, key: HostId, name: &str) -> Flow<Value> {
        let elements = self.compilation.open.at(Place::Argument(Holder::Global(key), 0));
        let cell = self.global_cell(key, elements);
        let Variable::Set { value, is_set: Some(is_set), .. } = self.read_cell(cell) else {
            return self.undefined(name);
        };
        self.branch(is_set, |_| Ok(None), |frame| frame.undefined(name).map(Some))?;
        Ok(value)
    }

    /// With no value, deletes it.
    pub fn write_global(&mut self, key: HostId, value: Option<Value>) -> Flow<()> {
        let mut elements = self.compilation.open.at(Place::Argument(Holder::Global(key), 0));
        let mut variable = Variable::Unset;
        if let Some(value) = value {
            let value = self.started(value)?;
            let (ty, open) = (self.ty(value).stored(), &mut self.compilation.open);
            // Widening before the cell is typed spares a pass for each global.
            elements = match open.admit(&elements, std::slice::from_ref(&ty), None) {
                Ok(widened) => widened,
                Err(_) => self.admit(&elements, &[elements.types[0].union(&ty)])?,
            };
            variable = Variable::Set { value, is_set: None, bound_at: self.span };
        }
        let cell = self.global_cell(key, elements);
        self.write_cell(cell, variable)
    }

    pub fn undefined<T>(&mut self, name: &str) -> Flow<T> {
        self.raise_builtin("builtins.NameError", &format!("name '{name}' is not defined"))
    }

    fn global_cell(&mut self, key: HostId, elements: Elements) -> Value {
        self.compilation.open.note_built(&elements);
        let ty = Type::cell(elements);
        let (index, _) = self.compilation.global(key, &ty);
        self.value(Op::Global(index), &[], ty)
    }
}
