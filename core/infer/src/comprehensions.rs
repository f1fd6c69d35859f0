//! Comprehensions, which become inner functions as they do in CPython.
//!
//! With one clause and no condition, the function gives the element for one item, and the library
//! maps it over the iterable, whose length it may then know. Otherwise it is a generator.

use std::sync::Arc;

use keelback_ir::Value;
use keelback_syntax::tree::{
    Argument, Comprehension, ComprehensionKind, Expr, ExprKind, Function, Param, ParamKind, Scope,
    Stmt, StmtKind,
};
use keelback_syntax::visit::Node;
use keelback_syntax::{Name, Source, Span};

use crate::failure::Flow;
use crate::frame::Frame;

pub(crate) const NAME: &str = "<comprehension>";
/// The function's parameter, which no source can spell.
const INPUT: &str = ".0";

impl Frame<'_, '_> {
    pub fn comprehension(&mut self, expr: &Expr, comprehension: &Comprehension) -> Flow<Value> {
        let iterable = self.read_only(&comprehension.clauses[0].iterable)?;
        if self.in_library()
            && let Some(items) = self.known_items(iterable)?
        {
            return self.unroll_comprehension(comprehension, items).map(|items| self.tuple(&items));
        }
        let items = self.lazy_items(expr, comprehension, iterable)?;
        match comprehension.kind {
            ComprehensionKind::Generator => Ok(items),
            ComprehensionKind::List => self.call_export("builtins.list", &[items]),
            ComprehensionKind::Set => self.call_export("builtins.set", &[items]),
            ComprehensionKind::Dict => self.call_export("builtins.dict", &[items]),
        }
    }

    /// `np.array([f(x) for x in xs], dtype)`, if that is what the arguments are. It needs no list.
    pub fn array_comprehension(&mut self, written: &[Argument]) -> Flow<Option<Value>> {
        let (expr, dtype) = match written {
            [Argument::Positional(expr)] => (expr, None),
            [Argument::Positional(expr), Argument::Positional(dtype)] => (expr, Some(dtype)),
            [Argument::Positional(expr), Argument::Keyword(name, dtype)] if name == "dtype" => {
                (expr, Some(dtype))
            }
            _ => return Ok(None),
        };
        let ExprKind::Comprehension(comprehension) = &expr.kind else { return Ok(None) };
        if comprehension.kind != ComprehensionKind::List || self.in_library() {
            return Ok(None);
        }
        let iterable = self.read_only(&comprehension.clauses[0].iterable)?;
        let arguments = [self.lazy_items(expr, comprehension, iterable)?, self.optional(dtype)?];
        self.call_export("hooks.array_of", &arguments).map(Some)
    }

    /// An iterator over the elements, given the first clause's iterable.
    fn lazy_items(
        &mut self,
        expr: &Expr,
        comprehension: &Comprehension,
        iterable: Value,
    ) -> Flow<Value> {
        let source = &self.callee.tree.source;
        let known =
            self.compilation.inner_functions.entry((Arc::as_ptr(&self.callee.tree), expr.span, 0));
        let tree =
            known.or_insert_with(|| Arc::new(as_function(expr, comprehension, source))).clone();
        let function = self.closure(&tree)?;
        match tree.scope.is_generator {
            true => self.call_positional(function, &[iterable]),
            false => self.call_export("builtins.map", &[function, iterable]),
        }
    }
}

/// The outer names that a comprehension reads.
pub(crate) fn names_used(comprehension: &Expr) -> Vec<Name> {
    let body = [Stmt { kind: StmtKind::Expr(comprehension.clone()), span: comprehension.span }];
    Scope::of(&[], &body, Vec::new(), Vec::new()).free
}

/// Whether an element may hold on to the loop's variable, which all elements must then share.
fn may_capture(expr: &Expr, is_kept: bool) -> bool {
    let (mut found, keeps_parts) = match &expr.kind {
        ExprKind::Lambda(_) => (true, false),
        ExprKind::Comprehension(inner) => {
            (is_kept && inner.kind == ComprehensionKind::Generator, is_kept)
        }
        kind => (false, is_kept && !matches!(kind, ExprKind::Call(..))),
    };
    expr.for_each_child(&mut |part| found = found || may_capture(part, keeps_parts));
    found
}

fn as_function(expr: &Expr, comprehension: &Comprehension, source: &Arc<Source>) -> Function {
    let Comprehension { element, clauses, .. } = comprehension;
    let statement = |kind, span: Span| Stmt { kind, span };
    let input = Expr { kind: ExprKind::Name(INPUT.into()), span: clauses[0].iterable.span };
    let body = match &clauses[..] {
        [only] if only.conditions.is_empty() && !may_capture(element, true) => vec![
            statement(
                StmtKind::Assign { targets: vec![only.target.clone()], value: input },
                only.target.span,
            ),
            statement(StmtKind::Return(Some(element.clone())), element.span),
        ],
        _ => {
            let yielded =
                Expr { kind: ExprKind::Yield(Some(Box::new(element.clone()))), span: element.span };
            let mut inner = statement(StmtKind::Expr(yielded), element.span);
            for (index, clause) in clauses.iter().enumerate().rev() {
                for test in clause.conditions.iter().rev() {
                    let kind = StmtKind::If {
                        test: test.clone(),
                        then: vec![inner],
                        otherwise: Vec::new(),
                    };
                    inner = statement(kind, test.span);
                }
                let (target, iterable) =
                    (clause.target.clone(), if index == 0 { &input } else { &clause.iterable });
                let kind = StmtKind::For {
                    target,
                    iterable: iterable.clone(),
                    body: vec![inner],
                    otherwise: Vec::new(),
                };
                inner = statement(kind, clause.target.span);
            }
            vec![inner]
        }
    };
    let span = clauses[0].iterable.span;
    let params =
        vec![Param { name: INPUT.into(), kind: ParamKind::PositionalOnly, default: None, span }];
    let mut assigned_outside = Vec::new();
    Node::Expr(expr).bound_names(&mut |name, _| assigned_outside.push(name.clone()));
    Function {
        name: NAME.into(),
        scope: Scope::of(&params, &body, Vec::new(), assigned_outside),
        params,
        body,
        decorators: Vec::new(),
        source: source.clone(),
        span: expr.span,
    }
}
