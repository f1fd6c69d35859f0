//! Walks over the syntax tree.

use crate::tree::*;
use crate::{Name, Span};

#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
    Pattern(&'a Pattern),
}

/// Calls `visit` for each place where `stmts` bind or delete a name of their own scope.
pub fn bound_names(stmts: &[Stmt], visit: &mut impl FnMut(&Name, Span)) {
    stmts.iter().for_each(|stmt| Node::Stmt(stmt).bound_names(visit));
}

/// Calls `visit` for each name that assigning to `target` binds.
pub fn target_names(target: &Expr, visit: &mut impl FnMut(&Name, Span)) {
    match &target.kind {
        ExprKind::Name(name) => visit(name, target.span),
        ExprKind::Tuple(items) | ExprKind::List(items) => {
            items.iter().for_each(|item| target_names(item, visit));
        }
        ExprKind::Starred(inner) => target_names(inner, visit),
        _ => {}
    }
}

impl<'a> Node<'a> {
    /// Visits the direct children. Of an inner function or class, these are the decorators,
    /// defaults and bases; its body is another scope. Annotations are not evaluated.
    pub fn for_each_child(self, visit: &mut dyn FnMut(Node<'a>)) {
        let mut children = Children(visit);
        match self {
            Node::Stmt(stmt) => children.of_stmt(stmt),
            Node::Expr(expr) => children.of_expr(expr),
            Node::Pattern(pattern) => children.of_pattern(pattern),
        }
    }

    /// As [`bound_names`], for one node and everything below it.
    pub fn bound_names(self, visit: &mut impl FnMut(&Name, Span)) {
        self.own_bindings(visit);
        self.for_each_child(&mut |child| child.bound_names(visit));
    }

    fn own_bindings(self, visit: &mut impl FnMut(&Name, Span)) {
        match self {
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Assign { targets, .. } | StmtKind::Delete(targets) => {
                    targets.iter().for_each(|target| target_names(target, visit));
                }
                StmtKind::Annotated { target, .. }
                | StmtKind::Augmented { target, .. }
                | StmtKind::For { target, .. } => target_names(target, visit),
                StmtKind::With { items, .. } => {
                    items.iter().flat_map(|item| &item.target).for_each(|t| target_names(t, visit));
                }
                StmtKind::Try { handlers, .. } => {
                    for handler in handlers {
                        handler.name.iter().for_each(|name| visit(name, handler.span));
                    }
                }
                StmtKind::Function(function) => visit(&function.name, function.span),
                StmtKind::Class(class) => visit(&class.name, class.span),
                StmtKind::Import(imports) => {
                    for import in imports.iter().filter(|import| import.binds != "*") {
                        visit(&import.binds, import.span);
                    }
                }
                _ => {}
            },
            Node::Expr(Expr { kind: ExprKind::Walrus(name, _), span }) => visit(name, *span),
            Node::Pattern(Pattern {
                kind:
                    PatternKind::Star(Some(name))
                    | PatternKind::Mapping { rest: Some(name), .. }
                    | PatternKind::Capture { name: Some(name), .. },
                span,
            }) => visit(name, *span),
            _ => {}
        }
    }
}

impl Stmt {
    /// See [`Node::for_each_child`].
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(Node<'a>)) {
        Node::Stmt(self).for_each_child(visit);
    }
}

impl Expr {
    /// See [`Node::for_each_child`].
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        Node::Expr(self).for_each_child(&mut |child| {
            if let Node::Expr(child) = child {
                visit(child);
            }
        });
    }
}

struct Children<'a, 'v>(&'v mut dyn FnMut(Node<'a>));

impl<'a> Children<'a, '_> {
    fn of_stmt(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Expr(value) => self.expr(value),
            StmtKind::Assign { targets, value } => self.expr(value).exprs(targets),
            StmtKind::Annotated { target, value, .. } => self.exprs(value).expr(target),
            StmtKind::Augmented { target, value, .. } => self.expr(target).expr(value),
            StmtKind::Delete(targets) => self.exprs(targets),
            StmtKind::If { test, then: body, otherwise }
            | StmtKind::While { test, body, otherwise } => {
                self.expr(test).stmts(body).stmts(otherwise)
            }
            StmtKind::For { target, iterable, body, otherwise } => {
                self.expr(iterable).expr(target).stmts(body).stmts(otherwise)
            }
            StmtKind::Return(value) => self.exprs(value),
            StmtKind::Raise { exception, cause } => self.exprs(exception).exprs(cause),
            StmtKind::Assert { test, message } => self.expr(test).exprs(message),
            StmtKind::Try { body, handlers, otherwise, finally } => handlers
                .iter()
                .fold(self.stmts(body), |to, handler| to.exprs(&handler.class).stmts(&handler.body))
                .stmts(otherwise)
                .stmts(finally),
            StmtKind::With { items, body } => items
                .iter()
                .fold(self, |to, item| to.expr(&item.manager).exprs(&item.target))
                .stmts(body),
            StmtKind::Match { subject, cases } => {
                cases.iter().fold(self.expr(subject), |to, case| {
                    to.patterns([&case.pattern]).exprs(&case.guard).stmts(&case.body)
                })
            }
            StmtKind::Function(function) => self.header(function),
            StmtKind::Class(class) => self.exprs(&class.decorators).arguments(&class.bases),
            StmtKind::Block { body, .. } => self.stmts(body),
            StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Leave(_)
            | StmtKind::Import(_)
            | StmtKind::Pass => self,
        };
    }

    fn of_expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::None
            | ExprKind::Ellipsis
            | ExprKind::Bool(_)
            | ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Imaginary(_)
            | ExprKind::Str(_)
            | ExprKind::Bytes(_)
            | ExprKind::Name(_) => self,
            ExprKind::Format(parts) => self.fields(parts),
            ExprKind::Tuple(items)
            | ExprKind::List(items)
            | ExprKind::Set(items)
            | ExprKind::Logical(_, items) => self.exprs(items),
            ExprKind::Dict(entries) => {
                entries.iter().fold(self, |to, (key, value)| to.exprs(key).expr(value))
            }
            ExprKind::Starred(inner)
            | ExprKind::Unary(_, inner)
            | ExprKind::Walrus(_, inner)
            | ExprKind::Attribute(inner, _)
            | ExprKind::YieldFrom(inner) => self.expr(inner),
            ExprKind::Binary(_, left, right) | ExprKind::Subscript(left, right) => {
                self.expr(left).expr(right)
            }
            ExprKind::Compare(first, rest) => self.expr(first).exprs(rest.iter().map(|(_, e)| e)),
            ExprKind::Conditional { test, then, otherwise } => {
                self.expr(test).expr(then).expr(otherwise)
            }
            ExprKind::Slice(parts) => self.exprs(parts.iter().filter_map(Option::as_deref)),
            ExprKind::Call(callee, arguments) => self.expr(callee).arguments(arguments),
            ExprKind::Lambda(function) => self.header(function),
            ExprKind::Comprehension(comprehension) => (comprehension.clauses.iter())
                .fold(self, |to, c| to.expr(&c.iterable).expr(&c.target).exprs(&c.conditions))
                .expr(&comprehension.element),
            ExprKind::Yield(value) => self.exprs(value.as_deref()),
        };
    }

    fn of_pattern(&mut self, pattern: &'a Pattern) {
        match &pattern.kind {
            PatternKind::Value(value) | PatternKind::Singleton(value) => self.expr(value),
            PatternKind::Sequence(items) | PatternKind::Or(items) => self.patterns(items),
            PatternKind::Star(_) => self,
            PatternKind::Mapping { entries, .. } => {
                entries.iter().fold(self, |to, (key, value)| to.expr(key).patterns([value]))
            }
            PatternKind::Class { class, positional, named } => {
                self.expr(class).patterns(positional).patterns(named.iter().map(|(_, p)| p))
            }
            PatternKind::Capture { pattern, .. } => self.patterns(pattern.as_deref()),
        };
    }

    fn expr(&mut self, expr: &'a Expr) -> &mut Self {
        (self.0)(Node::Expr(expr));
        self
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> &mut Self {
        exprs.into_iter().fold(self, Self::expr)
    }

    fn stmts(&mut self, stmts: &'a [Stmt]) -> &mut Self {
        for stmt in stmts {
            (self.0)(Node::Stmt(stmt));
        }
        self
    }

    fn patterns(&mut self, patterns: impl IntoIterator<Item = &'a Pattern>) -> &mut Self {
        for pattern in patterns {
            (self.0)(Node::Pattern(pattern));
        }
        self
    }

    fn header(&mut self, function: &'a Function) -> &mut Self {
        self.exprs(&function.decorators).exprs(function.params.iter().flat_map(|p| &p.default))
    }

    fn arguments(&mut self, arguments: &'a [Argument]) -> &mut Self {
        self.exprs(arguments.iter().map(|argument| match argument {
            Argument::Positional(e) | Argument::Keyword(_, e) | Argument::Keywords(e) => e,
        }))
    }

    fn fields(&mut self, parts: &'a [FormatPart]) -> &mut Self {
        parts.iter().fold(self, |to, part| match part {
            FormatPart::Text(_) => to,
            FormatPart::Field { value, spec, .. } => to.expr(value).fields(spec),
        })
    }
}
