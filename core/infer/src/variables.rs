//! What each local variable holds at the point being typed.

use std::rc::Rc;

use keelback_ir::Value;
use keelback_syntax::tree::Stmt;
use keelback_syntax::{Diagnostic, Name, Span, visit};
use keelback_types::Type;

use crate::coerce::Conversion;
use crate::failure::{Flow, Stop, describe};
use crate::frame::Frame;

/// The index of a variable in its function.
pub(crate) type Slot = usize;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Variable {
    #[default]
    Unset,
    Set {
        value: Value,
        /// A run-time bool, if only some paths have assigned it.
        is_set: Option<Value>,
        bound_at: Span,
    },
    /// Paths left it with types that do not join, which is only an error if it is read.
    Conflict(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Conflict(pub [(Span, Type); 2]);

/// Copied at every branch, so it is shared in pages: a branch costs what it assigns.
#[derive(Clone, Default)]
pub(crate) struct Variables {
    pages: Vec<Rc<[Variable; PAGE]>>,
}

const PAGE: usize = 16;

impl Variables {
    pub fn get(&self, slot: Slot) -> Variable {
        self.pages.get(slot / PAGE).map_or(Variable::Unset, |page| page[slot % PAGE])
    }

    pub fn set(&mut self, slot: Slot, variable: Variable) {
        if self.pages.len() <= slot / PAGE {
            self.pages.resize(slot / PAGE + 1, Rc::default());
        }
        Rc::make_mut(&mut self.pages[slot / PAGE])[slot % PAGE] = variable;
    }

    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Slot> + 'a {
        let is_shared = |&page: &usize| match (self.pages.get(page), other.pages.get(page)) {
            (Some(ours), Some(theirs)) => Rc::ptr_eq(ours, theirs),
            _ => false,
        };
        (0..self.pages.len().max(other.pages.len()))
            .filter(move |page| !is_shared(page))
            .flat_map(|page| page * PAGE..(page + 1) * PAGE)
            .filter(|&slot| self.get(slot) != other.get(slot))
    }
}

impl Frame<'_, '_> {
    pub fn slot(&self, name: &Name) -> Option<Slot> {
        let extra = self.extra_names.iter().rev().find(|(extra, _)| extra == name);
        extra.map(|&(_, slot)| slot).or_else(|| self.locals.slot(name))
    }

    /// Brings a name that is not one of the function's locals into view.
    pub fn add_name(&mut self, name: Name) -> Slot {
        let slot = self.locals.count() + self.extra_names.len();
        self.extra_names.push((name, slot));
        self.variables.set(slot, Variable::Unset);
        slot
    }

    /// Runs `build`, then drops the names that it added.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.extra_names.len();
        let result = build(self);
        for (_, slot) in self.extra_names.drain(outer..) {
            self.variables.set(slot, Variable::Unset);
        }
        result
    }

    pub fn bind(&mut self, slot: Slot, value: Value) {
        self.variables.set(slot, Variable::Set { value, is_set: None, bound_at: self.span });
    }

    pub fn bind_name(&mut self, name: &Name, mut value: Value) -> Flow<()> {
        if let Some(key) = self.assigned_global(name) {
            self.write_global(key, Some(value))?;
            if self.slot(name).is_none() {
                self.bindings.push((self.location(self.span), self.ty(value).widened()));
                return Ok(());
            }
        }
        let is_assignable = |&slot: &Slot| {
            self.cell(slot).is_some() || !self.callee.tree.scope.nonlocals.contains(name)
        };
        let Some(slot) = self.slot(name).filter(is_assignable) else {
            let message = format!("compiled code cannot assign to `{name}`, which is not local");
            return Err(self.error(message).help("return the value, or keep it in an array"));
        };
        let mut declared = self.callee.declared.iter().flat_map(|function| &function.locals);
        if let Some((_, ty)) = declared.find(|(declared, _)| declared == name) {
            value = self.convert(value, ty, Conversion::Narrow)?;
        }
        if !self.in_library() {
            self.bindings.push((self.location(self.span), self.ty(value).widened()));
        }
        self.update(slot, Variable::Set { value, is_set: None, bound_at: self.span })
    }

    pub fn unbind(&mut self, slot: Slot) -> Flow<()> {
        self.update(slot, Variable::Unset)
    }

    fn update(&mut self, slot: Slot, variable: Variable) -> Flow<()> {
        if let Some(cell) = self.cell(slot) {
            return self.write_cell(cell, variable);
        }
        self.variables.set(slot, variable);
        let mirrors: Vec<_> =
            self.mirrors.iter().filter(|(mirrored, _)| *mirrored == slot).copied().collect();
        mirrors.into_iter().try_for_each(|(_, cell)| self.write_cell(cell, variable))
    }

    /// The variables that a block may assign, other than those in cells.
    pub fn assigned_by(&self, block: &[Stmt]) -> Vec<Slot> {
        let mut assigned = Vec::new();
        visit::bound_names(block, &mut |name, _| assigned.extend(self.slot(name)));
        assigned.retain(|&slot| self.cell(slot).is_none());
        assigned.sort_unstable();
        assigned.dedup();
        assigned
    }

    pub fn read_variable(&mut self, name: &Name, slot: Slot) -> Flow<Value> {
        let unbound = |frame: &mut Self| {
            if frame.callee.tree.name == keelback_syntax::tree::MODULE {
                return frame.undefined(name);
            }
            let message = format!(
                "cannot access local variable '{name}' where it is not associated with a value"
            );
            frame.raise_builtin("builtins.UnboundLocalError", &message)
        };
        let cell = self.cell(slot);
        match cell.map_or(self.variables.get(slot), |cell| self.read_cell(cell)) {
            Variable::Set { value, is_set: None, .. } => Ok(value),
            Variable::Set { value, is_set: Some(is_set), bound_at } => {
                self.branch(is_set, |_| Ok(None), |frame| unbound(frame).map(Some))?;
                if cell.is_none() {
                    self.variables.set(slot, Variable::Set { value, is_set: None, bound_at });
                }
                Ok(value)
            }
            Variable::Unset => unbound(self),
            Variable::Conflict(index) => {
                let error = self.conflict(&format!("`{name}`"), &self.conflicts[index]);
                Err(error.help("give it one type on every path, or use two variables"))
            }
        }
    }

    pub fn conflict(&self, what: &str, Conflict(sides): &Conflict) -> Stop {
        let [first, second] = sides.each_ref().map(|(_, ty)| describe(ty));
        let headline = Diagnostic::new(format!("{what} can be either {first} or {second}"));
        let labelled = sides.iter().rev().fold(headline, |diagnostic, (span, ty)| {
            diagnostic.label(self.location(*span), describe(ty))
        });
        self.report(labelled)
    }
}
