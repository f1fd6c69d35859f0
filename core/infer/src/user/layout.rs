//! Where a jitclass keeps its fields, and which of them may be read before they are set.
//!
//! The layout is the fields, then a flag for each that says whether it is set. A field has no flag,
//! and so no check, if construction sets it before anything could read it. That is found by a
//! definite-assignment analysis of `__init__`, which follows the methods that it calls on `self`.
//! Any other use of `self` lets unknown code see the fields as they are then.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use keelback_syntax::tree::{Argument, Expr, ExprKind, Function, Stmt, StmtKind};
use keelback_syntax::visit::{Node, bound_names};
use keelback_syntax::{Diagnostic, Name};
use keelback_types::{Class, Composite, Home, HostId, Options, Static, Type};

use super::model::{FieldDefault, HostClass, Member};
use crate::Binding;
use crate::compilation::{Compilation, Question};

/// How many calls the analysis of one constructor follows.
const MOST_CALLS: usize = 64;

/// The index in `layout` of the bool that says whether a field is set, unless it always is.
pub fn flag(layout: &Composite, field: usize) -> Option<usize> {
    let index = layout.class.fields.len() + field;
    (layout.fields.get(index) == Some(&Type::BOOL)).then_some(index)
}

pub fn unset(class: &Class, field: usize) -> String {
    format!(
        "the field `{}` of `{}` is read before it is set",
        class.fields[field],
        class.short_name()
    )
}

pub fn wrong_type(class: &Class, field: usize, held: &Type, given: &str) -> String {
    let (class, name) = (class.short_name(), &class.fields[field]);
    format!("the field `{name}` of `{class}` holds {held}, and cannot take {given}")
}

impl Compilation<'_> {
    pub fn layout(&mut self, class: &Arc<Class>) -> Result<Arc<Composite>, Diagnostic> {
        let described = self.class(class.host().expect("it is a user's class"))?;
        if let Some(known) = described.layout.get() {
            return Ok(known.clone());
        }
        let mut set = FixedBitSet::with_capacity(class.fields.len());
        let init = described.member("__init__");
        for (index, field) in described.fields.iter().enumerate() {
            let is_given = matches!(init, Some(Member::Generated));
            set.set(index, is_given || field.default == FieldDefault::Value);
        }
        let doubtful = FixedBitSet::with_capacity(set.len());
        let (compilation, calls) = (self, 0);
        let mut analysis =
            Analysis { compilation, class, described: &described, set, doubtful, calls };
        if let Some(Member::Method(init)) = init {
            analysis.follow(init);
        }
        analysis.expose();
        let flag = |index| if analysis.doubtful.contains(index) { Type::BOOL } else { Type::NONE };
        let types = described.fields.iter().map(|field| field.ty.clone());
        let fields = types.chain((0..class.fields.len()).map(flag)).collect();
        Ok(described
            .layout
            .get_or_init(|| Composite { class: class.clone(), fields }.into())
            .clone())
    }
}

struct Analysis<'a, 'h> {
    compilation: &'a mut Compilation<'h>,
    class: &'a Class,
    described: &'a HostClass,
    /// On every path to here. Where no path leads, all are.
    set: FixedBitSet,
    doubtful: FixedBitSet,
    calls: usize,
}

/// A method that is being followed.
struct Method<'t> {
    id: HostId,
    tree: &'t Function,
    /// What is set at every `return` so far.
    returned: FixedBitSet,
}

impl Method<'_> {
    fn is_self(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Name(name) if *name == self.tree.params[0].name)
    }
}

impl Analysis<'_, '_> {
    fn expose(&mut self) {
        self.doubtful.extend(self.set.zeroes());
    }

    fn follow(&mut self, id: HostId) {
        self.calls += 1;
        let function = Static::Function(Home::Host(id)).into();
        let callee = self.compilation.callee(&function, Options::default()).ok().flatten();
        let tree = callee.map(|callee| callee.tree).filter(|tree| keeps_self(tree));
        let Some(tree) = tree.filter(|_| self.calls <= MOST_CALLS) else { return self.expose() };
        let mut method = Method { id, tree: &tree, returned: self.set.clone() };
        method.returned.insert_range(..);
        self.block(&mut method, &tree.body);
        self.set.intersect_with(&method.returned);
    }

    fn block(&mut self, method: &mut Method, block: &[Stmt]) {
        block.iter().for_each(|statement| self.statement(method, statement));
    }

    /// Code that may not run, or not to its end.
    fn perhaps(&mut self, walk: impl FnOnce(&mut Self)) {
        let before = self.set.clone();
        walk(self);
        self.set = before;
    }

    fn statement(&mut self, method: &mut Method, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Expr(value) => self.expression(method, value),
            StmtKind::Assign { targets, value } => {
                self.expression(method, value);
                targets.iter().for_each(|target| self.assign(method, target));
            }
            StmtKind::Annotated { target, value: Some(value), .. } => {
                self.expression(method, value);
                self.assign(method, target);
            }
            StmtKind::Augmented { target, value, .. } => {
                [target, value].into_iter().for_each(|part| self.expression(method, part));
                self.assign(method, target);
            }
            StmtKind::If { test, then, otherwise } => {
                self.expression(method, test);
                let before = self.set.clone();
                self.block(method, then);
                let first = std::mem::replace(&mut self.set, before);
                self.block(method, otherwise);
                self.set.intersect_with(&first);
            }
            StmtKind::Return(_) | StmtKind::Raise { .. } => {
                self.parts(method, Node::Stmt(statement));
                if let StmtKind::Return(_) = statement.kind {
                    method.returned.intersect_with(&self.set);
                }
                self.set.insert_range(..);
            }
            StmtKind::Function(inner) if captures_self(method, inner) => self.expose(),
            _ => self.parts(method, Node::Stmt(statement)),
        }
    }

    /// Walks each part as if none of the others had run.
    fn parts(&mut self, method: &mut Method, node: Node<'_>) {
        node.for_each_child(&mut |part| {
            self.perhaps(|this| match part {
                Node::Stmt(statement) => this.statement(method, statement),
                Node::Expr(expr) => this.expression(method, expr),
                Node::Pattern(_) => this.parts(method, part),
            })
        });
    }

    fn assign(&mut self, method: &mut Method, target: &Expr) {
        match &target.kind {
            ExprKind::Tuple(items) | ExprKind::List(items) => {
                items.iter().for_each(|item| self.assign(method, item));
            }
            ExprKind::Attribute(object, name) if method.is_self(object) => {
                match (self.class.field(name), self.described.member(name)) {
                    (Some(index), _) => self.set.insert(index),
                    (_, Some(Member::Property { set: Some(set), .. })) => self.follow(set),
                    _ => self.expose(),
                }
            }
            _ => self.expression(method, target),
        }
    }

    fn expression(&mut self, method: &mut Method, expr: &Expr) {
        match &expr.kind {
            ExprKind::Call(callee, arguments)
                if let Some((called, skipped)) = self.method_called(method, callee, arguments) =>
            {
                for Argument::Positional(it) | Argument::Keyword(_, it) | Argument::Keywords(it) in
                    &arguments[skipped..]
                {
                    self.expression(method, it);
                }
                called.into_iter().for_each(|called| self.follow(called));
            }
            ExprKind::Attribute(object, name) if method.is_self(object) => {
                match (self.class.field(name), self.described.member(name)) {
                    (Some(index), _) if !self.set.contains(index) => self.doubtful.insert(index),
                    (Some(_), _) | (_, Some(Member::Value | Member::StaticMethod(_))) => {}
                    _ => self.expose(),
                }
            }
            ExprKind::Name(name) if method.is_self(expr) || name == "super" => self.expose(),
            ExprKind::Lambda(inner) if captures_self(method, inner) => self.expose(),
            _ => self.parts(method, Node::Expr(expr)),
        }
    }

    /// For `self.f(...)`, `super().f(...)` and `Base.f(self, ...)`: the method, unless it is that
    /// of `object`, and how many of the arguments are `self`.
    fn method_called(
        &mut self,
        method: &Method,
        callee: &Expr,
        arguments: &[Argument],
    ) -> Option<(Option<HostId>, usize)> {
        let ExprKind::Attribute(object, name) = &callee.kind else { return None };
        let ancestors = &self.described.ancestors;
        let (found, skipped) = match (&object.kind, arguments.first()) {
            _ if method.is_self(object) => {
                (self.described.member(name).filter(|_| self.class.field(name).is_none()), 0)
            }
            (ExprKind::Call(callee, none), _)
                if none.is_empty()
                    && self.constant(method, callee)? == Static::Builtin(super::SUPER.into()) =>
            {
                let own = self.global(method, &"__class__".into())?;
                let after = ancestors.iter().position(|ancestor| ancestor.class == own)? + 1;
                match HostClass::search(&ancestors[after..], name) {
                    None if name == "__init__" => return Some((None, 0)),
                    found => (found.map(|(_, member)| member), 0),
                }
            }
            (_, Some(Argument::Positional(first))) if method.is_self(first) => {
                let Static::Class(base) = self.constant(method, object)? else { return None };
                (self.compilation.class(base.host()?).ok()?.member(name), 1)
            }
            _ => return None,
        };
        let Member::Method(id) = found? else { return None };
        Some((Some(id), skipped))
    }

    fn constant(&mut self, method: &Method, expr: &Expr) -> Option<Static> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        (!method.tree.scope.locals.contains(name)).then(|| self.global(method, name))?
    }

    fn global(&mut self, method: &Method, name: &Name) -> Option<Static> {
        match self.compilation.ask(Question::Global, method.id, name).ok()? {
            Binding::Constant(Type::Static(constant), _) => Some(constant),
            _ => None,
        }
    }
}

/// Whether the function runs when it is called, and its first parameter is the instance throughout.
fn keeps_self(function: &Function) -> bool {
    use keelback_syntax::tree::ParamKind::{Ordinary, PositionalOnly};
    let Some(first) = function.params.first() else { return false };
    let mut is_rebound = false;
    bound_names(&function.body, &mut |name, _| is_rebound |= *name == first.name);
    matches!(first.kind, Ordinary | PositionalOnly) && !is_rebound && !function.scope.is_generator
}

fn captures_self(method: &Method, inner: &Function) -> bool {
    inner.scope.free.contains(&method.tree.params[0].name)
}
