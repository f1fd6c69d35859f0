//! Who binds and who reads each of a script's global names.

use keelback_syntax::tree::{Expr, ExprKind, Stmt, StmtKind};
use keelback_syntax::visit::{Node, bound_names};
use keelback_syntax::{Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Usage {
    /// How many places in the top level bind each name.
    pub bindings: FxHashMap<Name, usize>,
    /// The names that a function declares `global` and binds.
    pub written: FxHashSet<Name>,
    /// The names that a function may read from the top level.
    pub read: FxHashSet<Name>,
    /// The names that may be read before they are first bound.
    pub early: FxHashSet<Name>,
    /// The first `yield` outside a function.
    pub stray_yield: Option<Span>,
}

impl Usage {
    pub fn of(body: &[Stmt]) -> Self {
        let mut usage = Self::default();
        bound_names(body, &mut |name, _| *usage.bindings.entry(name.clone()).or_default() += 1);
        body.iter().for_each(|statement| usage.visit(Node::Stmt(statement), true));
        usage.find_early(body);
        usage
    }

    /// Mentioning a function or a class counts as reading all that it may read, from then on.
    fn find_early(&mut self, body: &[Stmt]) {
        let (mut bound, mut reached) = (FxHashSet::default(), FxHashSet::default());
        let mut behind: FxHashMap<Name, Vec<Name>> = FxHashMap::default();
        for statement in body {
            let mut pending = Vec::new();
            mentions(Node::Stmt(statement), &mut pending);
            let defined = match &statement.kind {
                StmtKind::Function(function) => Some(&function.name),
                StmtKind::Class(class) => Some(&class.name),
                _ => None,
            };
            if let Some(name) = defined.filter(|name| !reached.contains(*name)) {
                behind.entry(name.clone()).or_default().append(&mut pending);
            }
            while let Some(name) = pending.pop() {
                pending.extend(behind.remove(&name).unwrap_or_default());
                reached.insert(name);
            }
            Node::Stmt(statement).bound_names(&mut |name, _| {
                if bound.insert(name.clone()) && reached.contains(name) {
                    self.early.insert(name.clone());
                }
            });
        }
    }

    pub fn is_rebound(&self, name: &Name) -> bool {
        self.bindings.get(name).is_some_and(|&count| count > 1)
    }

    fn visit(&mut self, node: Node<'_>, is_top_level: bool) {
        match node {
            Node::Stmt(Stmt { kind: StmtKind::Function(function), .. })
            | Node::Expr(Expr { kind: ExprKind::Lambda(function), .. }) => {
                let scope = &function.scope;
                self.read.extend(scope.free.iter().filter(|_| is_top_level).cloned());
                self.read.extend(scope.globals.iter().cloned());
                bound_names(&function.body, &mut |name, _| {
                    self.written.extend(scope.globals.contains(name).then(|| name.clone()));
                });
                function.body.iter().for_each(|inner| self.visit(Node::Stmt(inner), false));
            }
            Node::Stmt(Stmt { kind: StmtKind::Class(class), .. }) => {
                class.body.iter().for_each(|inner| self.visit(Node::Stmt(inner), is_top_level));
            }
            Node::Expr(Expr { kind: ExprKind::Yield(_) | ExprKind::YieldFrom(_), span })
                if is_top_level =>
            {
                self.stray_yield.get_or_insert(*span);
            }
            _ => {}
        }
        node.for_each_child(&mut |child| self.visit(child, is_top_level));
    }
}

/// The global names that running `node`, or anything that it defines, may read.
fn mentions(node: Node<'_>, names: &mut Vec<Name>) {
    match node {
        Node::Expr(Expr { kind: ExprKind::Name(name), .. }) => names.push(name.clone()),
        Node::Stmt(Stmt { kind: StmtKind::Assign { targets, value }, .. })
            if targets.iter().all(|target| matches!(target.kind, ExprKind::Name(_))) =>
        {
            return mentions(Node::Expr(value), names);
        }
        Node::Stmt(Stmt {
            kind: StmtKind::Annotated { value: Some(value), target, .. }, ..
        }) if matches!(target.kind, ExprKind::Name(_)) => {
            return mentions(Node::Expr(value), names);
        }
        Node::Stmt(Stmt { kind: StmtKind::Function(function), .. })
        | Node::Expr(Expr { kind: ExprKind::Lambda(function), .. }) => {
            names.extend(function.scope.free.iter().chain(&function.scope.globals).cloned());
        }
        Node::Stmt(Stmt { kind: StmtKind::Class(class), .. }) => {
            class.body.iter().for_each(|inner| mentions(Node::Stmt(inner), names));
        }
        _ => {}
    }
    node.for_each_child(&mut |child| mentions(child, names));
}
