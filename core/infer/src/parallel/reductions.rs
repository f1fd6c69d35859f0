//! Variables that a loop only folds values into, so that each part of it can have its own.

use keelback_syntax::Name;
use keelback_syntax::tree::{Argument, BinaryOp, Expr, ExprKind, Stmt, StmtKind};
use keelback_syntax::visit::Node;

use super::{is_name, mentions, walk};
use crate::frame::Frame;

/// Functions for which `f(x, x)` is `x`, and grouping does not matter.
const EXTREMES: &[&str] =
    &["builtins.max", "builtins.min", "numpy.fmax", "numpy.fmin", "numpy.maximum", "numpy.minimum"];

/// How the results of a loop's parts are put together.
#[derive(Clone, PartialEq)]
pub(super) enum Combiner {
    Operator {
        op: BinaryOp,
        in_place: bool,
    },
    Function(Name),
    /// An array, to whose elements the loop only adds.
    Elements,
}

impl Frame<'_, '_> {
    /// `None` unless every mention of `name` is in a statement that folds into it, all in one way.
    pub(super) fn combiner(&mut self, name: &Name, body: &[Stmt]) -> Option<Combiner> {
        let (mut folds, mut explained) = (Vec::new(), 0);
        walk(body, &mut |node| {
            let Node::Stmt(statement) = node else { return };
            let (fold, own_mentions) = match &statement.kind {
                StmtKind::Augmented { target, op, .. } if is_name(target, name) => {
                    (undoing(*op).map(|op| Combiner::Operator { op, in_place: true }), 1)
                }
                StmtKind::Assign { targets, value } if matches!(&targets[..], [only] if is_name(only, name)) => {
                    (self.fold_into(name, value), 2)
                }
                _ => return,
            };
            folds.push(fold);
            explained += own_mentions;
        });
        let first = folds.first()?.clone();
        let is_array = self.held(name).is_some_and(|value| self.ty(value).as_number().is_none());
        let agrees = |fold: &Option<Combiner>| match (fold, &first) {
            (Some(Combiner::Operator { op, .. }), Some(Combiner::Operator { op: first, .. }))
                if !is_array =>
            {
                op == first
            }
            _ => *fold == first,
        };
        first.clone().filter(|_| folds.iter().all(agrees) && explained == mentions(body, name))
    }

    fn fold_into(&mut self, name: &Name, value: &Expr) -> Option<Combiner> {
        match &value.kind {
            ExprKind::Binary(op, left, right) => {
                let combiner = Combiner::Operator { op: undoing(*op)?, in_place: false };
                let leads_to_name = |frame: &mut Self, side: &Expr| {
                    is_name(side, name) || frame.fold_into(name, side).as_ref() == Some(&combiner)
                };
                let commutes = undoing(*op) == Some(*op);
                (leads_to_name(self, left) || commutes && leads_to_name(self, right))
                    .then_some(combiner)
            }
            ExprKind::Call(_, arguments) if arguments.len() > 1 => {
                let mut operands = arguments.iter().map(|argument| match argument {
                    Argument::Positional(operand) => Some(is_name(operand, name)),
                    _ => None,
                });
                operands.try_fold(false, |found, is_it| Some(found || is_it?))?.then_some(())?;
                let path =
                    self.called_builtin(value).filter(|path| EXTREMES.contains(&path.as_str()))?;
                (arguments.len() == 2 || path.starts_with("builtins."))
                    .then_some(Combiner::Function(path))
            }
            _ => None,
        }
    }
}

/// The operator that joins parts that were folded with `op`.
pub(super) fn undoing(op: BinaryOp) -> Option<BinaryOp> {
    use BinaryOp::*;
    match op {
        Add | Sub => Some(Add),
        Mul | Div => Some(Mul),
        And | Or | Xor => Some(op),
        _ => None,
    }
}

/// Rewrites `total += x` and `total = total + x` to call `accumulate`, which may be vectorized.
pub(super) fn regroup_sums(block: &mut [Stmt], sums: &[&Name], accumulate: &Expr) {
    for statement in block {
        let (total, term) = match &mut statement.kind {
            StmtKind::Augmented { target, op: BinaryOp::Add, value } => {
                (target.clone(), value.clone())
            }
            StmtKind::Assign {
                targets,
                value: Expr { kind: ExprKind::Binary(BinaryOp::Add, left, right), .. },
            } if let [Expr { kind: ExprKind::Name(name), .. }] = &targets[..]
                && is_name(left, name) =>
            {
                (targets[0].clone(), (**right).clone())
            }
            StmtKind::If { then: body, otherwise, .. }
            | StmtKind::For { body, otherwise, .. }
            | StmtKind::While { body, otherwise, .. } => {
                [body, otherwise]
                    .into_iter()
                    .for_each(|inner| regroup_sums(inner, sums, accumulate));
                continue;
            }
            _ => continue,
        };
        if sums.iter().any(|name| is_name(&total, name)) {
            let arguments = vec![Argument::Positional(total.clone()), Argument::Positional(term)];
            let value = Expr {
                kind: ExprKind::Call(Box::new(accumulate.clone()), arguments),
                span: statement.span,
            };
            statement.kind = StmtKind::Assign { targets: vec![total], value };
        }
    }
}
