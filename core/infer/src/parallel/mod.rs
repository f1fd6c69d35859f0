//! `prange` loops.
//!
//! The loop becomes an inner function of a part of the range and of its reductions, which the
//! library calls for each part. A loop whose iterations can be seen to depend on each other is
//! typed as any other instead, which gives Python's answer, and a remark says why.

mod indices;
mod reductions;
mod streams;

use std::sync::Arc;

use keelback_ir::{Value, Values};
use keelback_syntax::tree::{
    BinaryOp, Expr, ExprKind, Function, Import, Param, ParamKind, Scope, Stmt, StmtKind,
};
use keelback_syntax::visit::Node;
use keelback_syntax::{Name, Span};
use keelback_types::typed::{Remark, Topic};
use keelback_types::{Options, Static, Type};

use self::reductions::Combiner;
use crate::failure::Flow;
use crate::frame::Frame;
use crate::liveness::Point;
use crate::variables::Variable;

pub(crate) const NAME: &str = "<prange>";
/// Names in the inner function that no source can spell.
const PART: &str = ".part";
const ACCUMULATE: &str = ".accumulate";

/// Why a loop must run in order.
pub(super) struct Obstacle {
    span: Span,
    reason: String,
}

struct Reduction {
    name: Name,
    combiner: Combiner,
}

impl Frame<'_, '_> {
    /// Types a `for` statement as a parallel loop, if it is one and can be.
    pub fn parallel_loop(&mut self, statement: &Stmt) -> Flow<bool> {
        let StmtKind::For { target, iterable, body, otherwise } = &statement.kind else {
            return Ok(false);
        };
        if !self.callee.options.parallel
            || self.in_library()
            || self.called_builtin(iterable).as_deref() != Some("keelback.prange")
        {
            return Ok(false);
        }
        let reductions = match self.plan(statement, target, body) {
            Ok(reductions) => reductions,
            Err(Obstacle { span, reason }) => {
                let text = format!(
                    "this loop runs in order: line {} {reason}",
                    self.location(span).line()
                );
                let remark = Remark {
                    location: self.location(iterable.span),
                    topic: Topic::Parallelism,
                    text,
                };
                self.compilation.interface.remarks.push(remark);
                return Ok(false);
            }
        };
        let items = self.expression(iterable)?;
        self.span = iterable.span;
        let (mut combiners, mut initial) = (Values::new(), Values::new());
        for Reduction { name, combiner } in &reductions {
            initial.push(self.name(name)?);
            combiners.push(match combiner {
                Combiner::Operator { op, in_place } => {
                    self.constant_str(&format!("{}{}", if *in_place { "i" } else { "" }, op.name()))
                }
                Combiner::Elements => self.constant_str("elements"),
                Combiner::Function(path) => self.constant(Static::Builtin(path.clone())),
            });
        }
        let sums: Vec<&Name> = (reductions.iter().zip(&initial))
            .filter(|(reduction, value)| {
                reduction.combiner.is_sum() && self.ty(**value).as_number().is_some()
            })
            .map(|(reduction, _)| &reduction.name)
            .collect();
        let new = Arc::new(self.as_function(statement, &reductions, &sums));
        let known = self.compilation.inner_functions.entry((
            Arc::as_ptr(&self.callee.tree),
            statement.span,
            new.params.len() + sums.len(),
        ));
        let tree = known.or_insert(new).clone();
        let options = Options { parallel: false, in_iteration: true, ..self.callee.options };
        let function = self.closure_with(&tree, options)?;

        let arguments = [items, function, self.tuple(&combiners), self.tuple(&initial)];
        let totals = self.run_in_parts(arguments)?;
        for slot in self.assigned_by(body) {
            self.variables.set(slot, Variable::Unset);
        }
        for (Reduction { name, combiner }, total) in reductions.iter().zip(self.fields(totals)) {
            if *combiner != Combiner::Elements {
                self.bind_name(name, total)?;
            }
        }
        self.statements(otherwise).map(|()| true)
    }

    fn plan(
        &mut self,
        statement: &Stmt,
        target: &Expr,
        body: &[Stmt],
    ) -> Result<Vec<Reduction>, Obstacle> {
        if let Some(span) = crate::jumps::way_out(body, false) {
            return Err(Obstacle { span, reason: "may leave the loop".into() });
        }
        let mut assigned: Vec<(Name, Span)> = Vec::new();
        let mut note = |name: &Name, span| {
            assigned.extend(
                assigned.iter().all(|(known, _)| known != name).then(|| (name.clone(), span)),
            )
        };
        keelback_syntax::visit::target_names(target, &mut note);
        keelback_syntax::visit::bound_names(body, &mut note);

        let mut found = Vec::new();
        for (name, span) in assigned {
            let obstacle =
                |reason: &str| Obstacle { span, reason: format!("assigns `{name}`, {reason}") };
            let slot = self.slot(&name).filter(|&slot| self.cell(slot).is_none());
            let slot = slot.ok_or_else(|| obstacle("which other functions can see"))?;
            if self.mirrors.iter().any(|&(mirrored, _)| mirrored == slot) {
                return Err(obstacle("which an exception handler reads"));
            }
            if self.locals.is_live(slot, Point::Header(statement.span)) {
                let is_numeric =
                    |ty: &Type| ty.as_number().is_some() || matches!(ty, Type::Array(_));
                let combiner = self.held(&name).filter(|&value| is_numeric(self.ty(value)));
                let combiner = combiner.and_then(|_| self.combiner(&name, body));
                let combiner = combiner.ok_or_else(|| {
                    obstacle("which outlives the iteration and is not a reduction")
                })?;
                found.push(Reduction { name, combiner });
            }
        }
        for (name, span) in indices::shared_sums(self, target, body)? {
            let is_summable = |ty: &Type| matches!(ty, Type::Array(array) if array.writable && array.element.as_number().is_some());
            if !self.held(&name).is_some_and(|value| is_summable(self.ty(value))) {
                return Err(Obstacle {
                    span,
                    reason: format!("updates parts of `{name}` that other iterations may update"),
                });
            }
            found.push(Reduction { name, combiner: Combiner::Elements });
        }
        Ok(found)
    }

    /// The value of a variable that is certainly set.
    fn held(&self, name: &Name) -> Option<Value> {
        match self.variables.get(self.slot(name)?) {
            Variable::Set { value, is_set: None, .. } => Some(value),
            _ => None,
        }
    }

    /// The library's name for the function that `expr` calls.
    pub(super) fn called_builtin(&mut self, expr: &Expr) -> Option<Name> {
        let ExprKind::Call(callee, _) = &expr.kind else { return None };
        self.named_builtin(callee)
    }

    /// The library's name for what a name or a dotted name means.
    pub(super) fn named_builtin(&mut self, callee: &Expr) -> Option<Name> {
        let mut root = callee;
        while let ExprKind::Attribute(inner, _) = &root.kind {
            root = inner;
        }
        let ExprKind::Name(_) = root.kind else { return None };
        let (scratch, variables, failure) =
            (self.body.new_region([]), self.variables.clone(), self.failure.clone());
        let function = self.within(scratch, |frame| frame.expression(callee));
        (self.variables, self.failure) = (variables, failure);
        match self.as_static(function?)? {
            Static::Builtin(path) => Some(path.clone()),
            _ => None,
        }
    }

    fn as_function(&self, statement: &Stmt, reductions: &[Reduction], sums: &[&Name]) -> Function {
        let StmtKind::For { target, iterable, body, .. } = &statement.kind else {
            unreachable!("it is a loop")
        };
        let span = iterable.span;
        let named = |name: &str| Expr { kind: ExprKind::Name(name.into()), span };
        let names =
            std::iter::once(PART).chain(reductions.iter().map(|reduction| reduction.name.as_str()));
        let params: Vec<_> = names
            .map(|name| Param {
                name: name.into(),
                kind: ParamKind::PositionalOnly,
                default: None,
                span,
            })
            .collect();
        let mut body = body.clone();
        reductions::regroup_sums(&mut body, sums, &named(ACCUMULATE));
        let totals = Expr {
            kind: ExprKind::Tuple(params[1..].iter().map(|param| named(&param.name)).collect()),
            span,
        };
        let body = vec![
            Stmt {
                kind: StmtKind::Import(vec![Import {
                    binds: ACCUMULATE.into(),
                    path: "hooks.accumulate".into(),
                    span,
                }]),
                span,
            },
            Stmt {
                kind: StmtKind::For {
                    target: target.clone(),
                    iterable: named(PART),
                    body,
                    otherwise: Vec::new(),
                },
                span: statement.span,
            },
            Stmt { kind: StmtKind::Return(Some(totals)), span },
        ];
        let Function { scope: outer, source, .. } = &*self.callee.tree;
        let scope = Scope::of(&params, &body, outer.globals.clone(), Vec::new());
        Function {
            name: NAME.into(),
            params,
            body,
            decorators: Vec::new(),
            scope,
            source: source.clone(),
            span,
        }
    }
}

impl Combiner {
    fn is_sum(&self) -> bool {
        matches!(self, Self::Operator { op: BinaryOp::Add, .. })
    }
}

/// Visits each node of a block, parents first.
fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(Node<'a>)) {
    block.iter().for_each(|statement| descend(Node::Stmt(statement), visit));
}

fn descend<'a>(node: Node<'a>, visit: &mut impl FnMut(Node<'a>)) {
    visit(node);
    node.for_each_child(&mut |child| descend(child, visit));
}

/// How often a block mentions a name. An inner function that captures it counts.
fn mentions(block: &[Stmt], name: &Name) -> usize {
    let mut count = 0;
    walk(block, &mut |node| {
        count += usize::from(match node {
            Node::Expr(Expr { kind: ExprKind::Name(other), .. }) => other == name,
            Node::Expr(Expr { kind: ExprKind::Lambda(inner), .. })
            | Node::Stmt(Stmt { kind: StmtKind::Function(inner), .. }) => {
                inner.scope.free.contains(name)
            }
            _ => false,
        });
    });
    count
}

fn is_name(expr: &Expr, name: &Name) -> bool {
    matches!(&expr.kind, ExprKind::Name(own) if own == name)
}
