//! Class definitions. Each decorator gives a subclass of what it was given.

mod annotations;
mod decorators;
mod guards;

use std::sync::{Arc, OnceLock};

use keelback_compiler::class::{
    Ancestor, CallTable, Field, FieldDefault, Guard, HostClass, Member,
};
use keelback_compiler::{Binding, builtin};
use keelback_syntax::tree::{self, Argument, Expr, ExprKind, Stmt, StmtKind};
use keelback_syntax::{Diagnostic, Name};
use keelback_types::{self as types, ClassKind, Composite, Home, HostId, Origin, Static, Type};
use smol_str::format_smolstr;

use crate::evaluate::Value;
use crate::host::{Module, Object};
use crate::top_level::Reader;

/// Each class keeps a list of its ancestors, which this bounds.
const MOST_ANCESTORS: usize = 100;

#[derive(Clone)]
pub struct Class {
    name: Name,
    kind: ClassKind,
    /// The ancestors after the class itself.
    bases: Vec<Base>,
    members: Members,
    /// Inherited ones first. An enum's are its members, with their values as defaults.
    fields: Vec<Declared>,
    /// The annotated names of its own body, which a decorator may make fields.
    annotated: Vec<Declared>,
    /// What each `Member::Value` is, inherited ones included. Later ones hide earlier ones.
    values: Vec<(Name, Binding)>,
    is_frozen: bool,
    calls: Option<Calls>,
    layout: Arc<OnceLock<Arc<Composite>>>,
}

type Members = Vec<(Name, Member)>;

#[derive(Clone)]
struct Base {
    class: Static,
    members: Members,
}

#[derive(Clone)]
struct Calls {
    entries: Option<Vec<(Name, Option<Guard>)>>,
    is_strict: bool,
}

#[derive(Clone)]
struct Declared {
    name: Name,
    /// It may name a class that is defined later, so `ty` is only set once the script is read.
    annotation: Option<Expr>,
    ty: Type,
    default: Option<(FieldDefault, Binding)>,
}

impl Declared {
    fn new(name: &str, ty: Type) -> Self {
        Self { name: name.into(), annotation: None, ty, default: None }
    }
}

impl Class {
    fn new(name: &str, kind: ClassKind) -> Self {
        Self {
            name: name.into(),
            kind,
            bases: Vec::new(),
            members: Vec::new(),
            fields: Vec::new(),
            annotated: Vec::new(),
            values: Vec::new(),
            is_frozen: false,
            calls: None,
            layout: Arc::default(),
        }
    }

    /// The class as compiled code knows it.
    fn constant(&self, id: HostId) -> Static {
        let name = format_smolstr!("__main__.{}", self.name);
        let fields = self.fields.iter().map(|field| field.name.clone()).collect();
        Static::Class(Arc::new(types::Class {
            name,
            kind: self.kind,
            origin: Origin::Host(id),
            fields,
        }))
    }

    fn ancestors(&self, id: HostId) -> Vec<Base> {
        let own = Base { class: self.constant(id), members: self.members.clone() };
        [own].into_iter().chain(self.bases.iter().cloned()).collect()
    }

    pub fn describe(&self, id: HostId) -> HostClass {
        let ancestor = |Base { class, members }| Ancestor { class, members };
        let field = |declared: &Declared| Field {
            ty: declared.ty.clone(),
            default: declared.default.as_ref().map_or(FieldDefault::None, |default| default.0),
        };
        HostClass {
            ancestors: self.ancestors(id).into_iter().map(ancestor).collect(),
            fields: self.fields.iter().map(field).collect(),
            is_frozen: self.is_frozen,
            calls: self
                .calls
                .clone()
                .map(|Calls { entries, is_strict }| CallTable { entries, is_strict }),
            layout: self.layout.clone(),
        }
    }

    pub fn value(&self, name: &str) -> Option<Binding> {
        self.values.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone())
    }

    pub fn default(&self, name: &str) -> Option<Binding> {
        let field = self.fields.iter().find(|field| field.name == name)?;
        field.default.clone().map(|(_, value)| value)
    }

    /// Adds a field, or declares an inherited one again in its place.
    fn declare(&mut self, field: Declared) {
        match self.fields.iter_mut().find(|known| known.name == field.name) {
            Some(known) => *known = field,
            None => self.fields.push(field),
        }
    }

    fn define(&mut self, name: &Name, member: Member) {
        self.members.retain(|(own, _)| own != name);
        self.members.push((name.clone(), member));
    }

    fn set(&mut self, name: &Name, value: Binding) {
        self.define(name, Member::Value);
        self.values.push((name.clone(), value));
    }
}

impl Module {
    pub fn defined_class(&self, id: HostId) -> &Class {
        match self.object(id) {
            Object::Class(class) => class,
            _ => unreachable!("the id is a class's"),
        }
    }

    fn add_class(&mut self, class: Class) -> Static {
        let id = self.add(Object::Class(class.into()));
        self.defined_class(id).constant(id)
    }
}

/// The host's handle for a class that the script defines.
fn defined(value: &Value) -> Option<HostId> {
    match value {
        Value::Constant(Static::Class(class)) => class.host(),
        _ => None,
    }
}

impl Reader {
    /// The class without its decorators.
    pub fn class(&mut self, tree: &tree::Class) -> Result<Value, Diagnostic> {
        let mut class = self.inheriting(tree)?;
        let (first_function, mut aliases) = (self.module.objects.len(), Vec::new());
        for statement in &tree.body {
            match &statement.kind {
                StmtKind::Function(method) => self.method(&mut class, method)?,
                StmtKind::Assign { targets, value }
                    if let [Expr { kind: ExprKind::Name(name), .. }] = &targets[..] =>
                {
                    if class.kind == ClassKind::Enum && !name.starts_with('_') {
                        aliases.extend(self.enum_member(&mut class, name, value)?);
                    } else {
                        let value = self.kept(value)?;
                        class.set(name, value);
                    }
                }
                StmtKind::Annotated { target, annotation, value }
                    if let ExprKind::Name(name) = &target.kind =>
                {
                    self.annotated(&mut class, name, annotation, value.as_ref())?;
                }
                _ if does_nothing(statement) => {}
                _ => {
                    let message =
                        "a class's body may hold only methods, assignments and annotations";
                    return Err(self.error(message, statement.span));
                }
            }
        }
        if class.kind == ClassKind::NamedTuple && class.fields.is_empty() {
            class.fields = std::mem::take(&mut class.annotated);
            class.members.retain(|(name, _)| class.fields.iter().all(|field| field.name != *name));
        }
        let constant = class.constant(HostId(self.module.objects.len() as u64));
        for (alias, index) in aliases {
            let Static::Class(outline) = constant.clone() else { unreachable!("it is a class") };
            let member = Type::record(outline, vec![Static::Int(index as i128).into()]);
            class.set(&alias, Binding::of(member));
        }
        for object in &mut self.module.objects[first_function..] {
            if let Object::Function(function) = object {
                function.owner = Some(constant.clone());
            }
        }
        Ok(Value::Constant(self.module.add_class(class)))
    }

    /// An empty class with these bases.
    fn inheriting(&mut self, tree: &tree::Class) -> Result<Class, Diagnostic> {
        let mut class = Class::new(&tree.name, ClassKind::Base);
        let mut lines = Vec::new();
        for argument in tree.bases.iter().rev() {
            let (Argument::Positional(expr)
            | Argument::Keyword(_, expr)
            | Argument::Keywords(expr)) = argument;
            let base = self.value_of(expr)?.filter(|_| matches!(argument, Argument::Positional(_)));
            lines.push(match &base {
                Some(base) if let Some(id) = defined(base) => {
                    let parent = self.module.defined_class(id);
                    parent.fields.iter().for_each(|field| class.declare(field.clone()));
                    class.values.extend(parent.values.iter().cloned());
                    class.calls = parent.calls.clone().or(class.calls);
                    class.is_frozen |= parent.is_frozen;
                    if !matches!(parent.kind, ClassKind::Base | ClassKind::Jit) {
                        class.kind = parent.kind;
                    }
                    parent.ancestors(id)
                }
                Some(Value::Path(path)) if let Some((kind, line)) = built_in_base(path) => {
                    class.kind = if kind == ClassKind::Base { class.kind } else { kind };
                    line
                }
                _ => return Err(self.error("a script's class cannot inherit from this", expr.span)),
            });
        }
        lines.reverse();
        let refusal = || self.error("these bases have no consistent order", tree.span);
        class.bases = linearize(lines).ok_or_else(refusal)?;
        if class.bases.len() > MOST_ANCESTORS {
            let message = format!("a class may have at most {MOST_ANCESTORS} ancestors");
            return Err(self.error(message, tree.span));
        }
        Ok(class)
    }

    fn method(&mut self, class: &mut Class, tree: &Arc<tree::Function>) -> Result<(), Diagnostic> {
        let function = Value::function(self.function(tree)?);
        let (function, rest) = self.decorated(function, &tree.decorators)?;
        let refusal = |this: &Self| {
            this.error("a script's method cannot have this decorator", tree.decorators[0].span)
        };
        let Value::Constant(Static::Function(Home::Host(id))) = function else {
            return Err(refusal(self));
        };
        let earlier = class.members.iter().find(|(name, _)| *name == tree.name).map(|it| it.1);
        let member = match (rest, earlier) {
            ([], _) => Member::Method(id),
            ([Expr { kind: ExprKind::Name(name), .. }], _) => match name.as_str() {
                "staticmethod" => Member::StaticMethod(id),
                "classmethod" => Member::ClassMethod(id),
                "property" => Member::Property { get: id, set: None },
                _ => return Err(refusal(self)),
            },
            (
                [Expr { kind: ExprKind::Attribute(_, role), .. }],
                Some(Member::Property { get, .. }),
            ) if role == "setter" => Member::Property { get, set: Some(id) },
            _ => return Err(refusal(self)),
        };
        class.define(&tree.name, member);
        Ok(())
    }

    fn annotated(
        &mut self,
        class: &mut Class,
        name: &Name,
        annotation: &Expr,
        value: Option<&Expr>,
    ) -> Result<(), Diagnostic> {
        let mut field = Declared::new(name, Type::Never);
        field.annotation = Some(annotation.clone());
        if let Some(value) = value {
            if let Some(Value::Call(path, given)) = self.value_of(value)?
                && path == "dataclasses.field"
            {
                field.default = Some(decorators::field_default(&given).ok_or_else(|| {
                    self.error(
                        "`field` takes one constant `default` or `default_factory`",
                        value.span,
                    )
                })?);
            } else {
                let value = self.kept(value)?;
                field.default = Some((FieldDefault::Value, value.clone()));
                class.set(name, value);
            }
        }
        if !self.location(annotation.span).text().contains("ClassVar") {
            class.annotated.push(field);
        }
        Ok(())
    }

    /// Adds a member, or gives the index of the one that it is another name for.
    fn enum_member(
        &mut self,
        class: &mut Class,
        name: &Name,
        value: &Expr,
    ) -> Result<Option<(Name, usize)>, Diagnostic> {
        let values = || class.fields.iter().flat_map(|field| &field.default).map(|it| &it.1);
        let is_text =
            class.bases.iter().any(|it| it.class == Static::Builtin("enum.StrEnum".into()));
        let value = match self.value_of(value)? {
            Some(Value::Call(path, _)) if path == "enum.auto" && is_text => {
                Binding::of(Static::Str(name.to_lowercase().into()))
            }
            Some(Value::Call(path, _)) if path == "enum.auto" => {
                let ints = values().filter_map(|value| match value {
                    Binding::Constant(Type::Static(Static::Int(value)), _) => Some(*value),
                    _ => None,
                });
                Binding::of(Static::Int(ints.max().unwrap_or(0).saturating_add(1)))
            }
            known => known.as_ref().and_then(Value::binding).ok_or_else(|| {
                self.error("the value of an enum's member must be a constant", value.span)
            })?,
        };
        if let Some(index) = values().position(|other| *other == value) {
            return Ok(Some((name.clone(), index)));
        }
        let default = Some((FieldDefault::Value, value));
        class.fields.push(Declared { default, ..Declared::new(name, Type::Never) });
        Ok(None)
    }
}

fn does_nothing(statement: &Stmt) -> bool {
    matches!(
        statement.kind,
        StmtKind::Pass | StmtKind::Expr(Expr { kind: ExprKind::Str(_) | ExprKind::Ellipsis, .. })
    )
}

/// The kind of class that inheriting from `path` makes, and the ancestors that it brings.
fn built_in_base(path: &str) -> Option<(ClassKind, Vec<Base>)> {
    let (kind, names): (_, &[&str]) = match path {
        "builtins.object" | "abc.ABC" => (ClassKind::Base, &[]),
        "builtins.int" | "builtins.float" | "builtins.str" => (ClassKind::Base, &[path]),
        "typing.NamedTuple" => (ClassKind::NamedTuple, &["builtins.tuple"]),
        "enum.Enum" => (ClassKind::Enum, &[path]),
        "enum.IntEnum" => (ClassKind::Enum, &[path, "builtins.int", "enum.Enum"]),
        "enum.StrEnum" => (ClassKind::Enum, &[path, "builtins.str", "enum.Enum"]),
        _ => (ClassKind::Exception, &keelback_compiler::exception_ancestors(path)?),
    };
    let base = |name: &&str| match builtin(name)? {
        Type::Static(class) => Some(Base { class, members: Vec::new() }),
        _ => None,
    };
    Some((kind, names.iter().filter_map(base).collect()))
}

/// The C3 merge of each base's ancestors.
fn linearize(mut lines: Vec<Vec<Base>>) -> Option<Vec<Base>> {
    lines.push(lines.iter().filter_map(|line| line.first().cloned()).collect());
    let mut order = Vec::new();
    while lines.iter().any(|line| !line.is_empty()) {
        let is_next = |head: &&Base| {
            lines.iter().all(|line| line.iter().skip(1).all(|later| later.class != head.class))
        };
        let next = lines.iter().filter_map(|line| line.first()).find(is_next)?.clone();
        lines.iter_mut().for_each(|line| line.retain(|base| base.class != next.class));
        order.push(next);
    }
    Some(order)
}
