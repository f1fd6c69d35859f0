//! A function's local variables, and where each may still be read.
//!
//! Joins skip dead variables, so a temporary needs no single type and costs a loop no second pass.
//! The analysis is the usual backward one, over the syntax tree.

use std::cell::OnceCell;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use keelback_syntax::tree::{Expr, ExprKind, Function, Stmt, StmtKind};
use keelback_syntax::visit::Node;
use keelback_syntax::{Name, Span};
use rustc_hash::FxHashMap;

use crate::variables::Slot;

pub(crate) struct Locals {
    tree: Arc<Function>,
    slots: FxHashMap<Name, Slot>,
    live: OnceCell<FxHashMap<Point, Live>>,
}

/// A place where paths join.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Point {
    /// After the statement with this span.
    After(Span),
    /// Before each iteration of the loop with this span, and before its `else`.
    Header(Span),
    /// Where this `try` statement's `except` clauses start.
    Handlers(Span),
    /// Where its `finally` block starts, or would.
    Finally(Span),
    /// Inside an expression, where every variable counts as live.
    Anywhere,
}

type Live = FixedBitSet;

impl Locals {
    pub fn new(tree: Arc<Function>) -> Self {
        let slots = tree.scope.locals.iter().cloned().zip(0..).collect();
        Self { tree, slots, live: OnceCell::new() }
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    pub fn slot(&self, name: &Name) -> Option<Slot> {
        self.slots.get(name).copied()
    }

    pub fn is_live(&self, slot: Slot, point: Point) -> bool {
        let analyze = || {
            let (points, jumps) = Default::default();
            let mut analysis = Analysis { locals: self, points, jumps, is_recording: true };
            analysis.block(&self.tree.body, Live::new());
            analysis.points
        };
        point == Point::Anywhere
            || slot >= self.count()
            || self.live.get_or_init(analyze).get(&point).is_none_or(|live| live.contains(slot))
    }
}

struct Analysis<'a> {
    locals: &'a Locals,
    points: FxHashMap<Point, Live>,
    jumps: Jumps,
    is_recording: bool,
}

/// What is live at the targets of `break`, `continue`, `return` and leaving blocks.
#[derive(Clone, Default)]
struct Jumps {
    after_loop: Live,
    header: Live,
    returning: Live,
    labels: Vec<(u32, Live)>,
}

impl Analysis<'_> {
    fn block(&mut self, block: &[Stmt], after: Live) -> Live {
        block.iter().rev().fold(after, |after, statement| self.statement(statement, after))
    }

    fn statement(&mut self, statement: &Stmt, mut live: Live) -> Live {
        match &statement.kind {
            StmtKind::If { test, then, otherwise } => {
                self.record(Point::After(statement.span), &live);
                live = union(self.block(then, live.clone()), &self.block(otherwise, live));
                self.read(test, &mut live);
            }
            StmtKind::While { test, body, otherwise } => {
                let mut exhausted = self.block(otherwise, live.clone());
                self.read(test, &mut exhausted);
                live = self.repeat(statement.span, None, body, exhausted, live);
            }
            StmtKind::For { target, iterable, body, otherwise } => {
                let exhausted = self.block(otherwise, live.clone());
                live = self.repeat(statement.span, Some(target), body, exhausted, live);
                self.read(iterable, &mut live);
            }
            StmtKind::Block { label, body } => {
                self.record(Point::After(statement.span), &live);
                self.jumps.labels.push((*label, live.clone()));
                live = self.block(body, live);
                self.jumps.labels.pop();
            }
            StmtKind::Leave(label) => {
                let target = self.jumps.labels.iter().rfind(|(own, _)| own == label);
                live = target.map(|(_, after)| after.clone()).unwrap_or_default();
            }
            StmtKind::Break => live = self.jumps.after_loop.clone(),
            StmtKind::Continue => live = self.jumps.header.clone(),
            StmtKind::Assign { targets, value } => {
                targets.iter().rev().for_each(|target| self.write(target, &mut live));
                self.read(value, &mut live);
            }
            StmtKind::Try { body, handlers, otherwise, finally } => {
                live = self.cleaned_up(statement.span, finally, live, |analysis, after| {
                    let mut caught = Live::new();
                    for handler in handlers {
                        caught.union_with(&analysis.block(&handler.body, after.clone()));
                        handler.class.iter().for_each(|class| analysis.read(class, &mut caught));
                    }
                    analysis.record(Point::Handlers(statement.span), &caught);
                    let finished = analysis.block(otherwise, after);
                    union(analysis.block(body, finished), &caught)
                });
            }
            StmtKind::With { items, body } => {
                live = self.cleaned_up(statement.span, &[], live, |analysis, after| {
                    analysis.block(body, after)
                });
                for item in items.iter().rev() {
                    item.target.iter().for_each(|target| self.write(target, &mut live));
                    self.read(&item.manager, &mut live);
                }
            }
            StmtKind::Match { cases, .. } => {
                self.record(Point::After(statement.span), &live);
                let after = live.clone();
                cases
                    .iter()
                    .for_each(|case| live.union_with(&self.block(&case.body, after.clone())));
                self.read_all(Node::Stmt(statement), &mut live);
            }
            kind => {
                if matches!(kind, StmtKind::Return(_) | StmtKind::Raise { .. }) {
                    live = self.jumps.returning.clone();
                }
                self.read_all(Node::Stmt(statement), &mut live);
            }
        }
        live
    }

    /// Analyzes `guarded`, every way out of which passes through `finally`.
    fn cleaned_up(
        &mut self,
        span: Span,
        finally: &[Stmt],
        after: Live,
        guarded: impl FnOnce(&mut Self, Live) -> Live,
    ) -> Live {
        self.record(Point::After(span), &after);
        let outer = self.jumps.clone();
        let targets = [&outer.header, &outer.after_loop, &outer.returning].into_iter();
        let anywhere = targets.chain(outer.labels.iter().map(|(_, live)| live)).fold(after, union);
        let cleanup = self.block(finally, anywhere);
        self.record(Point::Finally(span), &cleanup);
        self.jumps = Jumps {
            after_loop: cleanup.clone(),
            header: cleanup.clone(),
            returning: cleanup.clone(),
            labels: outer.labels.iter().map(|(label, _)| (*label, cleanup.clone())).collect(),
        };
        let live = union(guarded(self, cleanup.clone()), &cleanup);
        self.jumps = outer;
        live
    }

    /// What is live at a loop's header. Going round again reads nothing that one iteration does
    /// not, so a second walk is only needed to record the points inside.
    fn repeat(
        &mut self,
        span: Span,
        target: Option<&Expr>,
        body: &[Stmt],
        exhausted: Live,
        after: Live,
    ) -> Live {
        self.record(Point::After(span), &after);
        let inner = Jumps { after_loop: after, header: Live::new(), ..self.jumps.clone() };
        let outer = std::mem::replace(&mut self.jumps, inner);
        let was_recording = std::mem::replace(&mut self.is_recording, false);
        let mut iteration = self.block(body, Live::new());
        target.inspect(|target| self.write(target, &mut iteration));
        let header = union(iteration, &exhausted);
        self.is_recording = was_recording;
        if was_recording {
            self.record(Point::Header(span), &header);
            self.jumps.header = header.clone();
            self.block(body, header.clone());
        }
        self.jumps = outer;
        header
    }

    fn write(&self, target: &Expr, live: &mut Live) {
        match &target.kind {
            ExprKind::Name(name) => {
                if let Some(slot) = self.locals.slot(name).filter(|&slot| live.contains(slot)) {
                    live.remove(slot);
                }
            }
            ExprKind::Tuple(items) | ExprKind::List(items) => {
                items.iter().rev().for_each(|item| self.write(item, live));
            }
            _ => self.read(target, live),
        }
    }

    fn read(&self, expr: &Expr, live: &mut Live) {
        self.read_all(Node::Expr(expr), live);
    }

    fn read_all(&self, node: Node<'_>, live: &mut Live) {
        node.for_each_child(&mut |child| self.read_all(child, live));
        let names = match node {
            Node::Expr(Expr { kind: ExprKind::Name(name), .. }) => std::slice::from_ref(name),
            Node::Expr(Expr { kind: ExprKind::Lambda(function), .. })
            | Node::Stmt(Stmt { kind: StmtKind::Function(function), .. }) => &function.scope.free,
            _ => &[],
        };
        for slot in names.iter().filter_map(|name| self.locals.slot(name)) {
            live.grow_and_insert(slot);
        }
    }

    fn record(&mut self, point: Point, live: &Live) {
        if self.is_recording {
            self.points.insert(point, live.clone());
        }
    }
}

fn union(mut live: Live, other: &Live) -> Live {
    live.union_with(other);
    live
}
