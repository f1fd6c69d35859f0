//! `objmode` blocks, and whatever else running code asks the host's interpreter to do.

use keelback_ir::{Value, Values};
use keelback_syntax::tree::{Argument, ExprKind, Scope, Stmt, WithItem};
use keelback_syntax::{Name, visit};
use keelback_types::typed::{Action, Callback};
use keelback_types::{Home, Static, Type};

use crate::failure::Flow;
use crate::frame::Frame;
use crate::host::InterpretedBlock;
use crate::liveness::Point;
use crate::variables::Variable;

impl Frame<'_, '_> {
    /// Types a `with` statement as an `objmode` block, if it is one.
    pub fn objmode(&mut self, statement: &Stmt, items: &[WithItem], body: &[Stmt]) -> Flow<bool> {
        let ([WithItem { manager, .. }], Home::Host(function)) = (items, self.callee.home) else {
            return Ok(false);
        };
        let (callee, keywords) = match &manager.kind {
            ExprKind::Call(callee, keywords) => (&**callee, &keywords[..]),
            _ => (manager, &[][..]),
        };
        if self.named_builtin(callee).as_deref() != Some("keelback.objmode") {
            return Ok(false);
        }
        if let Some(span) = crate::jumps::way_out(body, true) {
            self.span = span;
            return Err(self
                .error("an `objmode` block can only be left by its end, or by raising")
                .help("assign a variable, and test that after the block"));
        }
        self.span = manager.span;
        let outputs = self.declared_outputs(keywords)?;
        let mut assigned = Vec::new();
        visit::bound_names(body, &mut |name, span| assigned.push((name.clone(), span)));
        for (name, span) in
            assigned.iter().filter(|(name, _)| outputs.iter().all(|(output, _)| output != name))
        {
            let slot = self.slot(name);
            if slot.is_some_and(|slot| {
                self.cell(slot).is_some() || self.locals.is_live(slot, Point::After(statement.span))
            }) {
                self.span = *span;
                let error = self.error(format!(
                    "`{name}` is used after the `objmode` block, but has no declared type"
                ));
                return Err(error.help(format!("declare it, as in `objmode({name}=\"float64\")`")));
            }
        }

        let (mut inputs, mut values) = (Vec::new(), Values::new());
        let used = Scope::of(&[], body, Vec::new(), Vec::new());
        let unassigned = outputs
            .iter()
            .map(|(name, _)| name)
            .filter(|name| !used.locals.contains(name) && !used.free.contains(name));
        for name in used.free.iter().chain(&used.locals).chain(unassigned) {
            let is_input = self.slot(name).is_some_and(|slot| {
                !used.locals.contains(name)
                    || matches!(self.variables.get(slot), Variable::Set { is_set: None, .. })
            });
            if is_input {
                values.push(self.name(name)?);
                inputs.push(name.clone());
            }
        }
        let block = InterpretedBlock {
            function,
            statement: self.location(statement.span),
            inputs,
            outputs,
        };
        let (callable, types) =
            self.compilation.host.interpreted(&block).map_err(|refusal| self.report(refusal))?;
        let results = self.call_back(Action::Call(callable), &values, Type::tuple(types))?;
        for (name, _) in &assigned {
            self.slot(name).into_iter().for_each(|slot| {
                if self.cell(slot).is_none() {
                    self.variables.set(slot, Variable::Unset)
                }
            });
        }
        for ((name, _), value) in block.outputs.iter().zip(self.fields(results)) {
            self.bind_name(name, value)?;
        }
        Ok(true)
    }

    fn declared_outputs(&mut self, keywords: &[Argument]) -> Flow<Vec<(Name, Static)>> {
        let mut outputs = Vec::new();
        for keyword in keywords {
            let declared = match keyword {
                Argument::Keyword(name, ty) => Some((name, self.expression(ty)?)),
                _ => None,
            };
            match declared.map(|(name, ty)| (name, self.as_static(ty))) {
                Some((name, Some(ty @ (Static::Str(_) | Static::Type(_))))) => {
                    outputs.push((name.clone(), ty.clone()))
                }
                _ => {
                    return Err(self
                        .error("`objmode` takes a constant type for each variable")
                        .help("write it as in `objmode(x=\"float64[:]\")`"));
                }
            }
        }
        Ok(outputs)
    }

    pub fn call_back(&mut self, action: Action, arguments: &[Value], result: Type) -> Flow<Value> {
        let arguments = self.tuple(arguments);
        let callback =
            Callback { action, arguments: self.ty(arguments).clone(), result: result.clone() };
        let callbacks = &mut self.compilation.interface.callbacks;
        let index = callbacks.iter().position(|known| *known == callback).unwrap_or_else(|| {
            callbacks.push(callback);
            callbacks.len() - 1
        });
        let (index, blank) = (self.constant(Static::Int(index as i128)), self.placeholder(&result));
        let answer = self.call_export("hooks.call_back", &[index, arguments, blank])?;
        if crate::entry::holds_tables(&result) {
            self.call_export("hooks.receive", &[answer])?;
        }
        Ok(answer)
    }
}
