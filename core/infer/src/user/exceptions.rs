//! Users' exceptions that have their own `__init__`.
//!
//! An exception is only its constructor's arguments, from which the host makes the real one. So
//! `__init__` never runs here, and an attribute is worked out when it is read, from the expression
//! that `__init__` assigns to it. That needs the expression to depend on the arguments alone.

use std::sync::Arc;

use keelback_ir::{Value, Values};
use keelback_syntax::Name;
use keelback_syntax::tree::{
    Argument, Expr, ExprKind, Function, Param, ParamKind, Scope, Stmt, StmtKind,
};
use keelback_syntax::visit::{Node, bound_names};
use keelback_types::{Class, ClassKind, Closure, Home, Origin, Static, Type};

use super::model::{Ancestor, HostClass, Member};
use crate::arguments::Arguments;
use crate::compilation::Callee;
use crate::failure::Flow;
use crate::frame::Frame;

impl Frame<'_, '_> {
    pub(super) fn user_exception(
        &mut self,
        class: &Arc<Class>,
        described: &HostClass,
        arguments: &Arguments,
    ) -> Flow<Value> {
        let mut values = arguments.values.clone();
        if !arguments.keywords.is_empty() {
            let is_positional = |param: &Param| param.kind == ParamKind::Ordinary;
            let Some((init, _)) = (self.initializer(&described.ancestors)?)
                .filter(|(init, _)| init.tree.params.iter().all(is_positional))
            else {
                let message = format!("these arguments do not fit `{}`", class.short_name());
                return Err(self.error(message).help("pass each argument by position"));
            };
            values = self.initializer_arguments(&init, arguments)?[1..].into();
        }
        Ok(self.pack(Type::record(class.clone(), self.types(&values)), &values))
    }

    /// An attribute that `__init__` gives an exception, or the `args` that it passes on.
    pub fn exception_attribute(&mut self, exception: Value, name: &Name) -> Flow<Option<Value>> {
        let class = self.ty(exception).user_class().expect("it is a user's").clone();
        let described = self.described(&class)?;
        let is_plain = |it: &str| described.member(it).is_none();
        if is_plain("__init__") || !is_plain("__new__") || !is_plain(name) || name.starts_with("__")
        {
            return Ok(None);
        }
        let mut arguments = self.call_export("hooks.exception_arguments", &[exception])?;
        let (mut ancestors, mut found) = (&described.ancestors[..], None);
        while let Some((init, later)) = self.initializer(ancestors)? {
            let Some(steps) = steps(&init.tree) else {
                let class = class.short_name();
                return Err(self
                    .error(format!("`{name}` of `{class}` is not known in compiled code"))
                    .help("have `__init__` only assign expressions of its arguments to `self`"));
            };
            let given = self.fields(arguments);
            let bound = self.initializer_arguments(&init, &given.into())?;
            let (mut passes_on, mut is_final) = (false, false);
            for (target, expr) in steps {
                match target {
                    Some(target) if target == name => {
                        found = Some(self.evaluate_in(&init, expr, &bound)?);
                        is_final = passes_on;
                    }
                    Some(_) => {}
                    None => (arguments, passes_on) = (self.evaluate_in(&init, expr, &bound)?, true),
                }
            }
            if !passes_on || is_final {
                break;
            }
            ancestors = later;
        }
        Ok(found.or((name == "args").then_some(arguments)))
    }

    /// The first `__init__` among these, and the ancestors after its own.
    fn initializer<'a>(&mut self, all: &'a [Ancestor]) -> Flow<Option<(Callee, &'a [Ancestor])>> {
        for (index, ancestor) in all.iter().enumerate() {
            if let Some(Member::Method(id)) = ancestor.member("__init__") {
                let function = Static::Function(Home::Host(id)).into();
                let callee = self.compilation.callee(&function, self.callee.options);
                let callee = callee.map_err(|refusal| self.report(refusal))?;
                return Ok(callee.map(|callee| (callee, &all[index + 1..])));
            }
        }
        Ok(None)
    }

    fn initializer_arguments(&mut self, init: &Callee, arguments: &Arguments) -> Flow<Values> {
        let (function, none) = (self.body.new_value(init.ty.clone()), self.constant(Static::None));
        self.bind_arguments(function, init, "__init__", &arguments.clone().with_first(none))
    }

    /// The value of `expr`, where the parameters of `init` have these values.
    fn evaluate_in(&mut self, init: &Callee, expr: Expr, values: &[Value]) -> Flow<Value> {
        let plain =
            |param: &Param| Param { kind: ParamKind::Ordinary, default: None, ..param.clone() };
        let params: Vec<Param> = init.tree.params.iter().map(plain).collect();
        let body = vec![Stmt { span: expr.span, kind: StmtKind::Return(Some(expr)) }];
        let scope = Scope::of(&params, &body, Vec::new(), Vec::new());
        let tree = Arc::new(Function { params, body, scope, ..(*init.tree).clone() });
        let origin = Origin::Closure(Closure { tree, home: init.home, options: init.options });
        let class =
            Class { origin, ..(*Class::builtin("builtins.function", ClassKind::Record)).clone() };
        let function = self.body.new_value(Type::record(class.into(), Vec::new()));
        self.call_positional(function, values)
    }
}

/// Each attribute that `init` assigns with its value, and under no name the tuple that it passes to
/// `super().__init__`. `None` if it does anything else.
fn steps(init: &Function) -> Option<Vec<(Option<&Name>, Expr)>> {
    let this = &init.params.first()?.name;
    let is_named = |expr: &Expr, name: &str| matches!(&expr.kind, ExprKind::Name(it) if it == name);
    let mut steps = Vec::new();
    for statement in &init.body {
        if let StmtKind::Return(None | Some(Expr { kind: ExprKind::None, .. })) = statement.kind {
            break;
        }
        let (target, value) = match &statement.kind {
            StmtKind::Pass | StmtKind::Expr(Expr { kind: ExprKind::Str(_), .. }) => continue,
            StmtKind::Assign { targets, value } if let [target] = &targets[..] => (target, value),
            StmtKind::Annotated { target, value: Some(value), .. } => (target, value),
            StmtKind::Expr(Expr { kind: ExprKind::Call(callee, arguments), span })
                if let ExprKind::Attribute(object, method) = &callee.kind
                    && matches!(&object.kind, ExprKind::Call(it, _) if is_named(it, "super"))
                    && method == "__init__" =>
            {
                let item = |argument: &Argument| match argument {
                    Argument::Positional(item) => Some(item.clone()),
                    _ => None,
                };
                let items = arguments.iter().map(item).collect::<Option<_>>()?;
                steps.push((None, Expr { kind: ExprKind::Tuple(items), span: *span }));
                continue;
            }
            _ => return None,
        };
        let ExprKind::Attribute(object, name) = &target.kind else { return None };
        is_named(object, this).then(|| steps.push((Some(name), value.clone())))?;
    }
    let mut binds_names = false;
    bound_names(&init.body, &mut |_, _| binds_names = true);
    let is_plain = |(_, expr): &(_, Expr)| is_plain(Node::Expr(expr), this);
    (!binds_names && steps.iter().all(is_plain)).then_some(steps)
}

/// Whether evaluating it later, or twice, gives the same.
fn is_plain(node: Node<'_>, this: &Name) -> bool {
    let mut plain = match node {
        Node::Expr(Expr { kind: ExprKind::Name(name), .. }) => name != this,
        Node::Expr(Expr { kind, .. }) => !matches!(
            kind,
            ExprKind::Call(..)
                | ExprKind::Attribute(..)
                | ExprKind::Subscript(..)
                | ExprKind::List(_)
                | ExprKind::Set(_)
                | ExprKind::Dict(_)
                | ExprKind::Comprehension(_)
        ),
        _ => false,
    };
    node.for_each_child(&mut |child| plain = plain && is_plain(child, this));
    plain
}
