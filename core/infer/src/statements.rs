//! Statements and assignment targets.

use keelback_ir::{Value, Values};
use keelback_syntax::tree::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};
use keelback_types::{Static, Type};

use crate::failure::{Flow, Stop};
use crate::frame::Frame;
use crate::jumps::Jump;
use crate::liveness::Point;
use crate::variables::Variable;

/// How many values one function may take, which only nested unrolling reaches.
const MAX_VALUES: usize = 2_000_000;

impl Frame<'_, '_> {
    pub fn statements(&mut self, block: &[Stmt]) -> Flow<()> {
        block.iter().try_for_each(|statement| {
            self.span = statement.span;
            if self.body.values.len() > MAX_VALUES {
                let error = self.error("this function is too large to compile");
                return Err(error.help("split it up, or loop over arrays rather than tuples"));
            }
            match self.statement(statement) {
                // A store that widens a container ends its path. This pass will be thrown away, so
                // going on only finds out about the other containers sooner.
                Err(Stop::Diverged)
                    if self.compilation.open.is_stale
                        && !self.in_library()
                        && may_store(statement) =>
                {
                    Ok(())
                }
                outcome => outcome,
            }
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Flow<()> {
        match &statement.kind {
            StmtKind::Expr(Expr { kind: ExprKind::YieldFrom(items), .. }) => self.yield_from(items),
            StmtKind::Expr(expr) => self.expression(expr).map(drop),
            StmtKind::Assign { targets, value } => {
                let is_unpacked = targets
                    .iter()
                    .all(|target| matches!(target.kind, ExprKind::Tuple(_) | ExprKind::List(_)));
                let value =
                    if is_unpacked { self.read_only(value) } else { self.expression(value) }?;
                targets.iter().try_for_each(|target| self.assign(target, value))
            }
            StmtKind::Annotated { target, value: Some(value), .. } => {
                let value = self.expression(value)?;
                self.assign(target, value)
            }
            StmtKind::Annotated { value: None, .. } | StmtKind::Pass => Ok(()),
            StmtKind::Augmented { target, op, value } => self.augmented(target, *op, value),
            StmtKind::Delete(targets) => targets.iter().try_for_each(|target| self.delete(target)),
            StmtKind::If { test, then, otherwise } => {
                let test = self.test(test)?;
                let then = |frame: &mut Self| frame.statements(then).map(|()| None);
                let otherwise = |frame: &mut Self| frame.statements(otherwise).map(|()| None);
                self.branch_on(&test, Point::After(statement.span), then, otherwise).map(drop)
            }
            StmtKind::While { test, body, otherwise } => {
                self.while_loop(statement, test, body, otherwise)
            }
            StmtKind::For { .. } if self.parallel_loop(statement)? => Ok(()),
            StmtKind::For { target, iterable, body, otherwise } => {
                self.for_loop(statement, target, iterable, body, otherwise)
            }
            StmtKind::Block { label, body } => self.labelled(statement, *label, body),
            StmtKind::Leave(label) => self.leave_block(*label),
            StmtKind::Break => self.jump(Jump::Break, None),
            StmtKind::Continue => self.jump(Jump::Continue, None),
            StmtKind::Return(value) => {
                let value = self.optional(value.as_ref())?;
                self.jump(Jump::Return, Some(value))
            }
            StmtKind::Raise { exception: Some(exception), cause } => {
                let exception = self.expression(exception)?;
                self.optional(cause.as_ref())?;
                self.raise(exception)
            }
            StmtKind::Assert { test, message } => self.assert(test, message.as_ref()),
            StmtKind::Function(function) => {
                self.span = function.span;
                let closure = self.closure(function)?;
                self.bind_name(&function.name, closure)
            }
            StmtKind::Import(imports) => imports.iter().try_for_each(|import| self.import(import)),
            StmtKind::Raise { exception: None, .. } => self.reraise(),
            StmtKind::Try { body, handlers, otherwise, finally } => {
                self.try_statement(statement, body, handlers, otherwise, finally)
            }
            StmtKind::With { items, body } if self.objmode(statement, items, body)? => Ok(()),
            StmtKind::With { items, body } => self.with(statement, items, body),
            StmtKind::Match { subject, cases } => self.match_statement(statement, subject, cases),
            StmtKind::Class(_) => Err(self.unsupported("a class definition")),
        }
    }

    pub fn assign(&mut self, target: &Expr, value: Value) -> Flow<()> {
        self.at(target.span, |frame| match &target.kind {
            ExprKind::Name(name) => frame.bind_name(name, value),
            ExprKind::Tuple(targets) | ExprKind::List(targets) => frame.unpack(targets, value),
            ExprKind::Attribute(object, name) => {
                let object = frame.expression(object)?;
                frame.set_attribute(object, name, value)
            }
            ExprKind::Subscript(object, index) => {
                let (object, index) = (frame.expression(object)?, frame.expression(index)?);
                frame.set_item(object, index, value)
            }
            _ => Err(frame.unsupported("this assignment")),
        })
    }

    fn unpack(&mut self, targets: &[Expr], value: Value) -> Flow<()> {
        let star = targets.iter().position(|target| matches!(target.kind, ExprKind::Starred(_)));
        let items = self.for_members(&[value], &|frame, value| {
            frame.items_for(value[0], targets.len(), star)
        })?;
        for (place, target) in targets.iter().enumerate() {
            // Tuples whose items have no join stay a union, and then so does each item.
            let item =
                self.for_members(&[items], &|frame, items| Ok(frame.field(items[0], place)))?;
            match &target.kind {
                ExprKind::Starred(rest) => self.assign(rest, item)?,
                _ => self.assign(target, item)?,
            }
        }
        Ok(())
    }

    /// A tuple with one item for each of `count` targets.
    fn items_for(&mut self, value: Value, count: usize, star: Option<usize>) -> Flow<Value> {
        let Some(mut items) = self.known_items(value)? else {
            if let Some(star) = star {
                let around =
                    [star, count - star - 1].map(|count| self.constant(Static::Int(count as i128)));
                return self.call_export("hooks.unpack_around", &[value, around[0], around[1]]);
            }
            let count = self.constant(Static::Int(count as i128));
            return self.call_export("hooks.unpack", &[value, count]);
        };
        let needed = count - usize::from(star.is_some());
        let problem = match items.len() {
            got if got < needed => {
                format!("not enough values to unpack (expected {needed}, got {got})")
            }
            got if got > needed && star.is_none() => {
                format!("too many values to unpack (expected {needed})")
            }
            got => {
                if let Some(star) = star {
                    let rest: Values = items.drain(star..star + got - needed).collect();
                    let rest = if self.in_library() {
                        self.tuple(&rest)
                    } else {
                        self.call_export("hooks.list_display", &rest)?
                    };
                    items.insert(star, rest);
                }
                return Ok(self.tuple(&items));
            }
        };
        self.raise_builtin("builtins.ValueError", &problem)
    }

    fn augmented(&mut self, target: &Expr, op: BinaryOp, value: &Expr) -> Flow<()> {
        let update = |frame: &mut Self, old| {
            let operand = frame.expression(value)?;
            frame.in_place(op, old, operand)
        };
        match &target.kind {
            ExprKind::Attribute(object, name) => {
                let object = self.expression(object)?;
                let old = self.at(target.span, |frame| frame.attribute(object, name))?;
                let new = update(self, old)?;
                self.set_attribute(object, name, new)
            }
            ExprKind::Subscript(object, index) => {
                let (object, index) = (self.expression(object)?, self.expression(index)?);
                let old = self.at(target.span, |frame| frame.item(object, index))?;
                let new = update(self, old)?;
                // A view that was updated in place has nothing to store back.
                if matches!(self.ty(old), Type::Array(_))
                    && self.try_method(object, "__is_view__", &[index])?.is_some()
                {
                    return Ok(());
                }
                self.set_item(object, index, new)
            }
            _ => {
                let old = self.expression(target)?;
                let new = update(self, old)?;
                self.assign(target, new)
            }
        }
    }

    fn delete(&mut self, target: &Expr) -> Flow<()> {
        self.span = target.span;
        match &target.kind {
            ExprKind::Name(name) if let Some(key) = self.assigned_global(name) => {
                self.name(name)?;
                self.write_global(key, None)?;
                self.slot(name).map_or(Ok(()), |slot| self.unbind(slot))
            }
            ExprKind::Name(name) if let Some(slot) = self.slot(name) => {
                if !matches!(self.variables.get(slot), Variable::Conflict(_)) {
                    self.read_variable(name, slot)?;
                }
                self.unbind(slot)
            }
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                targets.iter().try_for_each(|target| self.delete(target))
            }
            ExprKind::Subscript(object, index) => {
                let (object, index) = (self.expression(object)?, self.expression(index)?);
                self.method(object, "__delitem__", &[index]).map(drop)
            }
            _ => Err(self.unsupported("this `del`")),
        }
    }
}

/// `a.method(...)` or `a[i] = ...`, neither of which binds a name.
fn may_store(statement: &Stmt) -> bool {
    match &statement.kind {
        StmtKind::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) => {
            matches!(callee.kind, ExprKind::Attribute(..))
        }
        StmtKind::Assign { targets, .. } => {
            targets.iter().all(|target| matches!(target.kind, ExprKind::Subscript(..)))
        }
        _ => false,
    }
}
