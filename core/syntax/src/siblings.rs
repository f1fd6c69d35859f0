//! Inner functions that call each other.
//!
//! A closure holds what it captures, so two cannot hold each other. Instead each is given its own
//! definitions of the others, which in turn see it as the function that they are inside.

use std::sync::Arc;

use crate::tree::{Function, Scope, Stmt, StmtKind};
use crate::visit::bound_names;

/// The copies grow with the factorial of this.
const LARGEST_CYCLE: usize = 5;

pub(crate) fn nest_cycles(body: &mut [Stmt]) {
    let plain = plain_definitions(body);
    for (position, function) in &plain {
        let in_cycle = |(_, other): &&(usize, Arc<Function>)| {
            other.name != function.name
                && reaches(&plain, function, other)
                && reaches(&plain, other, function)
        };
        let partners: Vec<_> = plain.iter().filter(in_cycle).collect();
        let is_shadowed = |(_, other): &&(usize, Arc<Function>)| {
            other
                .scope
                .free
                .iter()
                .chain([&other.name])
                .any(|name| function.scope.locals.contains(name))
        };
        if partners.is_empty()
            || partners.len() >= LARGEST_CYCLE
            || partners.iter().any(is_shadowed)
        {
            continue;
        }
        let copies = partners.iter().map(|(at, other)| Stmt {
            kind: StmtKind::Function(other.clone()),
            span: body[*at].span,
        });
        let mut inner: Vec<Stmt> = copies.collect();
        nest_cycles(&mut inner);
        inner.extend_from_slice(&function.body);
        let Scope { globals, nonlocals, .. } = function.scope.clone();
        let scope = Scope::of(&function.params, &inner, globals, nonlocals);
        body[*position].kind =
            StmtKind::Function(Arc::new(Function { body: inner, scope, ..(**function).clone() }));
    }
}

/// The `def`s among `body`'s own statements that mean the same wherever they are run.
fn plain_definitions(body: &[Stmt]) -> Vec<(usize, Arc<Function>)> {
    let mut plain = Vec::new();
    for (position, statement) in body.iter().enumerate() {
        if let StmtKind::Function(function) = &statement.kind
            && function.decorators.is_empty()
            && function.params.iter().all(|param| param.default.is_none())
        {
            plain.push((position, function.clone()));
        }
    }
    let mut bound = Vec::new();
    if plain.len() > 1 {
        bound_names(body, &mut |name, _| bound.push(name.clone()));
    }
    plain.retain(|(_, function)| bound.iter().filter(|name| **name == function.name).count() == 1);
    plain
}

fn reaches(all: &[(usize, Arc<Function>)], from: &Function, to: &Function) -> bool {
    let (mut seen, mut next) = (vec![from], 0);
    while let Some(&function) = seen.get(next) {
        next += 1;
        for (_, callee) in
            all.iter().filter(|(_, callee)| function.scope.free.contains(&callee.name))
        {
            seen.extend(seen.iter().all(|known| known.name != callee.name).then_some(&**callee));
        }
    }
    seen.iter().any(|function| function.name == to.name)
}
