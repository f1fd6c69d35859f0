//! `try` and `with`.
//!
//! The exceptions that a body can raise are known from its code, so a handler takes the pending one
//! as an ordinary union of their types. Variables that the body assigns and the handler needs are
//! mirrored in cells, because a failure can leave from anywhere.

use keelback_ir::low::{Arithmetic, Binary, ErrorId};
use keelback_ir::{Region, Value};
use keelback_syntax::tree::{Handler, Stmt, WithItem};
use keelback_types::typed::{Action, Kind, Op};
use keelback_types::{Static, TextKind, Type};

use crate::failure::{Flow, Stop, describe};
use crate::frame::Frame;
use crate::joins::{Edge, Mixing};
use crate::jumps::Jump;
use crate::liveness::Point;
use crate::loops::{Iteration, Step};
use crate::variables::{Slot, Variable};

impl<'c, 'h> Frame<'c, 'h> {
    pub fn try_statement(
        &mut self,
        statement: &Stmt,
        body: &[Stmt],
        handlers: &[Handler],
        otherwise: &[Stmt],
        finally: &[Stmt],
    ) -> Flow<()> {
        let guarded = |frame: &mut Self| match handlers {
            [] => frame.statements(body),
            _ => frame.try_except(statement, body, handlers, otherwise),
        };
        match finally {
            [] => guarded(self),
            _ => self.try_finally(statement, &guarded, &|frame| frame.statements(finally), None),
        }
    }

    pub fn with(&mut self, statement: &Stmt, items: &[WithItem], body: &[Stmt]) -> Flow<()> {
        let Some((item, inner)) = items.split_first() else { return self.statements(body) };
        let manager = self.expression(&item.manager)?;
        let entered =
            self.at(item.manager.span, |frame| frame.method(manager, "__enter__", &[]))?;
        if let Some(target) = &item.target {
            self.assign(target, entered)?;
        }
        let exit = |frame: &mut Self| {
            let none = frame.constant(Static::None);
            frame
                .at(item.manager.span, |frame| frame.method(manager, "__exit__", &[none; 3]))
                .map(drop)
        };
        let exit_with = |frame: &mut Self, exception: Value| {
            let class_of =
                |frame: &mut Self, it: &[Value]| frame.call_builtin("builtins.type", &it.into());
            let (class, traceback) =
                (frame.split(&[exception], 0, &class_of)?, frame.constant(Static::None));
            frame.span = item.manager.span;
            frame.method(manager, "__exit__", &[class, exception, traceback])
        };
        // None of the library's managers looks at the exception.
        let is_users = self.ty(manager).members().iter().any(|ty| ty.user_class().is_some());
        let guarded = |frame: &mut Self| frame.with(statement, inner, body);
        self.try_finally(statement, &guarded, &exit, is_users.then_some(&exit_with))
    }

    pub fn reraise(&mut self) -> Flow<()> {
        match self.handling.last() {
            Some(&exception) => self.raise_again(exception),
            None => self.raise_builtin("builtins.RuntimeError", "No active exception to reraise"),
        }
    }

    fn raise_again(&mut self, exception: Value) -> Flow<()> {
        let raise = |frame: &mut Self, member: &[Value]| {
            let error = frame.compilation.error_id(&frame.ty(member[0]).clone());
            let exception = frame.raised_value(error, member[0]);
            frame.effect(Op::Reraise(error), &[exception]);
            frame.fail()
        };
        self.split(&[exception], 0, &raise).map(drop)
    }

    fn try_except(
        &mut self,
        statement: &Stmt,
        body: &[Stmt],
        handlers: &[Handler],
        otherwise: &[Stmt],
    ) -> Flow<()> {
        let (before, assigned) = (self.variables.clone(), self.assigned_by(body));
        let mut handled = Vec::new();
        let (region, end) = self.arm(|frame| {
            let done = frame.region;
            let point = Point::Handlers(statement.span);
            let (construct, end) = frame.guard(
                &assigned,
                point,
                &|frame| frame.statements(body),
                |frame, errors| {
                    frame.dispatch(handlers, errors)?;
                    handled.push(frame.edge(done, None));
                    Err(Stop::Diverged)
                },
            )?;
            frame.join(construct, &[], end.into_iter().collect(), Point::Anywhere, Mixing::Join)?;
            frame.statements(otherwise).map(|()| None)
        });
        self.variables = before;
        self.close_block(region, end, handled, Point::Finally(statement.span)).map(drop)
    }

    /// A `Try` of `body`, and the edge by which that ends. `handle` is told what may be pending.
    fn guard(
        &mut self,
        assigned: &[Slot],
        point: Point,
        body: Step<'_, 'c, 'h>,
        handle: impl FnOnce(&mut Self, Vec<ErrorId>) -> Flow<Option<Value>>,
    ) -> Flow<(Kind, Option<Edge>)> {
        let outer = self.mirrors.len();
        let mut mirrors = Vec::new();
        for &slot in
            assigned.iter().filter(|&&slot| self.locals.is_live(slot, point)).collect::<Vec<_>>()
        {
            let cell = self.new_cell(slot);
            self.write_cell(cell, self.variables.get(slot))?;
            mirrors.push((slot, cell));
        }
        let before = self.variables.clone();
        self.mirrors.extend(&mirrors);
        let (guarded, end) = self.arm(|frame| body(frame).map(|()| None));
        self.mirrors.truncate(outer);

        self.variables = before.clone();
        let (handler, _) = self.arm(|frame| {
            assigned.iter().for_each(|&slot| frame.variables.set(slot, Variable::Unset));
            for (slot, cell) in mirrors {
                let variable = frame.read_cell(cell);
                frame.variables.set(slot, variable);
            }
            let errors = frame.compilation.errors_from(&frame.body, guarded);
            handle(frame, errors)
        });
        self.variables = before;
        Ok((Kind::Try(guarded, handler), end))
    }

    /// Runs the first handler that matches the pending error, or passes it on.
    fn dispatch(&mut self, handlers: &[Handler], mut errors: Vec<ErrorId>) -> Flow<()> {
        let Some((handler, later)) = handlers.split_first() else { return self.fail() };
        self.span = handler.span;
        let class = handler.class.as_ref().map(|class| self.expression(class)).transpose()?;
        let mut caught = Vec::new();
        for error in std::mem::take(&mut errors) {
            let exception = self.compilation.exception(error);
            let matches = class
                .map_or(Some(true), |class| self.is_instance(&exception, &self.ty(class).clone()));
            let refusal = || {
                self.error(format!(
                    "cannot catch {}",
                    class.map_or_else(String::new, |class| describe(self.ty(class)))
                ))
            };
            let matches = matches.ok_or_else(refusal)?;
            // Only the embedder knows the class of its own exception.
            let is_unknown = error == ErrorId::STOPPED
                && class.is_some()
                && (matches || self.compilation.interface.calls_interpreter());
            caught.extend((matches || is_unknown).then_some(error));
            errors.extend((!matches || is_unknown).then_some(error));
        }
        let mut matches = self.constant(Static::Bool(!caught.is_empty()));
        for (index, &error) in caught.iter().enumerate().filter(|_| !errors.is_empty()) {
            let mut is_pending = self.value(Op::IsPending(error), &[], Type::BOOL);
            if let Some(class) = class.filter(|_| errors.contains(&error)) {
                let ask = |frame: &mut Self| {
                    frame.call_back(Action::IsErrorInstance, &[class], Type::BOOL).map(Some)
                };
                let other = |frame: &mut Self| Ok(Some(frame.constant(Static::Bool(false))));
                is_pending = self.branch(is_pending, ask, other)?.expect("both arms give one");
            }
            let either = Arithmetic::Binary(Binary::Or);
            matches = if index == 0 {
                is_pending
            } else {
                self.arithmetic(either, &[matches, is_pending], Type::BOOL)
            };
        }
        let handle = |frame: &mut Self| frame.handle(handler, &caught).map(|()| None);
        self.branch(matches, handle, |frame| frame.dispatch(later, errors).map(|()| None)).map(drop)
    }

    fn handle(&mut self, handler: &Handler, errors: &[ErrorId]) -> Flow<()> {
        let exception = self.catch(errors)?;
        if let Some(name) = &handler.name {
            self.bind_name(name, exception)?;
        }
        self.handling.push(exception);
        let finished = self.statements(&handler.body);
        self.handling.pop();
        finished?;
        handler
            .name
            .iter()
            .try_for_each(|name| self.unbind(self.slot(name).expect("it is a local")))
    }

    /// Takes the pending error, which is one of `errors`.
    fn catch(&mut self, errors: &[ErrorId]) -> Flow<Value> {
        let mut edges = Vec::new();
        let (region, _) = self.arm(|frame| {
            let caught = frame.region;
            for &error in errors {
                let is_pending = match Some(&error) == errors.last() {
                    true => frame.constant(Static::Bool(true)),
                    false => frame.value(Op::IsPending(error), &[], Type::BOOL),
                };
                let take = |frame: &mut Self| {
                    let exception = frame.pending_exception(error)?;
                    edges.push(frame.edge(caught, Some(exception)));
                    Err(Stop::Diverged)
                };
                frame.branch(is_pending, take, |_| Ok(None))?;
            }
            Ok(None)
        });
        let exception =
            self.join(Kind::Block(region), &[], edges, Point::Anywhere, Mixing::Exact)?;
        Ok(exception.expect("each edge has one"))
    }

    fn pending_exception(&mut self, error: ErrorId) -> Flow<Value> {
        let ty = self.compilation.exception(error);
        match &ty {
            Type::Record(stopped)
                if error == ErrorId::STOPPED && self.compilation.interface.calls_interpreter() =>
            {
                let text = self.call_back(Action::ErrorText, &[], TextKind::Str.ty())?;
                Ok(self.pack(Type::record(stopped.class.clone(), self.types(&[text])), &[text]))
            }
            _ => Ok(self.value(Op::Catch(error), &[], ty)),
        }
    }

    /// Types `last` once for each way in which `guarded` is left. Each kind of jump first leaves a
    /// block of its own around the `Try`, so that `last` runs outside it. After a failure,
    /// `suppresses` runs instead if it is given, and says whether the exception ends there.
    fn try_finally(
        &mut self,
        statement: &Stmt,
        guarded: Step<'_, 'c, 'h>,
        last: Step<'_, 'c, 'h>,
        suppresses: Option<Iteration<'_, 'c, 'h, Value>>,
    ) -> Flow<()> {
        let (point, waiting) = (Point::Finally(statement.span), self.waiting());
        let (mut jumps, mut ends) = (Vec::new(), Vec::new());
        let assigned = self.assigned_by(std::slice::from_ref(statement));
        let (mut construct, end) = self.guard(&assigned, point, guarded, |frame, errors| {
            jumps = frame.take_since(&waiting);
            let exception = frame.catch(&errors)?;
            match suppresses {
                Some(suppresses) => {
                    let answer = suppresses(frame, exception).and_then(|it| frame.truth(it))?;
                    let go_on = |frame: &mut Self| {
                        ends.push(frame.edge(frame.region, None));
                        Err(Stop::Diverged)
                    };
                    frame.branch(answer, go_on, |_| Ok(None))?;
                }
                None => last(frame)?,
            }
            frame.raise_again(exception).map(|()| None)
        })?;
        if let Some((Jump::Yield, yields)) = jumps.last() {
            self.span = yields[0].span;
            let error =
                self.error("a `yield` cannot be compiled inside `with` or `try`...`finally`");
            return Err(error.help("a generator that is dropped early would never clean up"));
        }

        let before = self.variables.clone();
        let mut inner = None;
        let jumps = jumps.into_iter().map(|(jump, edges)| (Some(jump), edges));
        for (jump, edges) in std::iter::once((None, end.into_iter().collect())).chain(jumps) {
            let (region, _) = self.arm(|frame| {
                let value = frame.join(
                    construct.clone(),
                    &[],
                    retarget(edges, inner),
                    point,
                    Mixing::Union,
                )?;
                last(frame)?;
                match jump {
                    None => ends.push(frame.edge(frame.region, None)),
                    Some(jump) => frame.jump(jump, value)?,
                }
                Err(Stop::Diverged)
            });
            (construct, inner, self.variables) =
                (Kind::Block(region), Some(region), before.clone());
        }
        self.join(construct, &[], retarget(ends, inner), Point::After(statement.span), Mixing::Join)
            .map(drop)
    }
}

fn retarget(edges: Vec<Edge>, target: Option<Region>) -> Vec<Edge> {
    edges.into_iter().map(|edge| Edge { target: target.unwrap_or(edge.target), ..edge }).collect()
}
