//! Who binds and who reads each of a script's global names.

use keelback_syntax::Name;
use keelback_syntax::tree::{Expr, ExprKind, Stmt, StmtKind};
use keelback_syntax::visit::{Node, bound_names};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Usage {
    /// How many places in the top level bind each name.
    pub bindings: FxHashMap<Name, usize>,
    /// The names that a function declares `global` and binds.
    pub written: FxHashSet<Name>,
    /// The names that a function may read from the top level.
    pub read: FxHashSet<Name>,
}

impl Usage {
    pub fn of(body: &[Stmt]) -> Self {
        let mut usage = Self::default();
        bound_names(body, &mut |name, _| *usage.bindings.entry(name.clone()).or_default() += 1);
        body.iter().for_each(|statement| usage.visit(Node::Stmt(statement), true));
        usage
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
            _ => {}
        }
        node.for_each_child(&mut |child| self.visit(child, is_top_level));
    }
}
