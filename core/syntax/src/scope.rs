//! Which names a function binds, and which it takes from outside.

use rustc_hash::FxHashSet;

use crate::Name;
use crate::tree::*;
use crate::visit::{Node, bound_names, target_names};

impl Scope {
    /// The scope of a function whose body holds these `global` and `nonlocal` declarations.
    pub fn of(params: &[Param], body: &[Stmt], globals: Vec<Name>, nonlocals: Vec<Name>) -> Self {
        let mut seen: FxHashSet<Name> = globals.iter().chain(&nonlocals).cloned().collect();
        let mut locals = Vec::new();
        let mut bind = |name: &Name| {
            if seen.insert(name.clone()) {
                locals.push(name.clone());
            }
        };
        params.iter().for_each(|param| bind(&param.name));
        bound_names(body, &mut |name, _| bind(name));

        let scope =
            Scope { locals, free: nonlocals.clone(), globals, nonlocals, is_generator: false };
        let mut uses = Uses { scope, seen, targets: Vec::new() };
        body.iter().for_each(|stmt| uses.node(Node::Stmt(stmt)));
        uses.scope
    }
}

struct Uses {
    scope: Scope,
    /// The names that `scope` already lists.
    seen: FxHashSet<Name>,
    /// The targets of the comprehensions around the current node.
    targets: Vec<Name>,
}

impl Uses {
    fn node(&mut self, node: Node) {
        match node {
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Name(name) => self.name(name),
                ExprKind::Lambda(inner) => self.inner(&inner.scope),
                ExprKind::Yield(_) | ExprKind::YieldFrom(_) => self.scope.is_generator = true,
                ExprKind::Comprehension(inner) => return self.comprehension(expr, inner),
                _ => {}
            },
            Node::Stmt(Stmt { kind: StmtKind::Function(inner), .. }) => self.inner(&inner.scope),
            Node::Stmt(Stmt { kind: StmtKind::Class(class), .. }) => {
                class.body.iter().for_each(|stmt| self.node(Node::Stmt(stmt)));
            }
            _ => {}
        }
        node.for_each_child(&mut |child| self.node(child));
    }

    /// Only the first iterable is evaluated outside the comprehension's own scope.
    fn comprehension(&mut self, expr: &Expr, comprehension: &Comprehension) {
        let first = &comprehension.clauses[0].iterable;
        self.node(Node::Expr(first));
        let outer = self.targets.len();
        for clause in &comprehension.clauses {
            target_names(&clause.target, &mut |name, _| self.targets.push(name.clone()));
        }
        expr.for_each_child(&mut |child| {
            if !std::ptr::eq(child, first) {
                self.node(Node::Expr(child));
            }
        });
        self.targets.truncate(outer);
    }

    fn inner(&mut self, scope: &Scope) {
        scope.free.iter().for_each(|name| self.name(name));
    }

    fn name(&mut self, name: &Name) {
        if !self.targets.contains(name) && self.seen.insert(name.clone()) {
            self.scope.free.push(name.clone());
        }
    }
}
