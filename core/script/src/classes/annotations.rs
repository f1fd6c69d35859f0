//! The types that fields' annotations declare.

use keelback_compiler::builtin;
use keelback_syntax::tree::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};
use keelback_syntax::{Source, parse_module};
use keelback_types::{ClassKind, Static, TextKind, Type};

use crate::evaluate::Value;
use crate::host::Object;
use crate::top_level::Reader;
use crate::types;

impl Reader {
    /// Gives every annotated field its type, where compiled code knows that.
    pub fn complete_classes(&mut self) {
        for index in 0..self.module.objects.len() {
            let Object::Class(class) = &self.module.objects[index] else { continue };
            let mut class = class.clone();
            for field in &mut class.fields {
                if let Some(annotation) = &field.annotation {
                    field.ty = self.annotation(annotation, false).unwrap_or(Type::Never);
                }
            }
            self.module.objects[index] = Object::Class(class);
        }
    }

    /// The type of a value that is one of Keelback's types, or a class.
    pub(super) fn declared(&self, value: &Value) -> Option<Type> {
        match value {
            Value::Constant(Static::None) => Some(Type::NONE),
            Value::Constant(Static::Class(class)) => match class.kind {
                ClassKind::Jit => Some(class.instance_type()),
                ClassKind::Enum => Some(Type::record(class.clone(), vec![Type::INT])),
                ClassKind::NamedTuple => {
                    let fields = &self.module.defined_class(class.host()?).fields;
                    Some(Type::record(
                        class.clone(),
                        fields.iter().map(|it| it.ty.clone()).collect(),
                    ))
                }
                _ => None,
            },
            Value::Path(path) if path == "builtins.str" => Some(TextKind::Str.ty()),
            Value::Path(path) if path == "builtins.bytes" => Some(TextKind::Bytes.ty()),
            Value::Path(path) if let Some(Type::Static(Static::Type(ty))) = builtin(path) => {
                types::declared(&Value::Type((*ty).clone()))
            }
            _ => types::declared(value),
        }
    }

    fn annotation(&mut self, expr: &Expr, is_quoted: bool) -> Option<Type> {
        match &expr.kind {
            ExprKind::Str(text) if !is_quoted => {
                let parsed = parse_module(Source::new("", text.trim(), 1)).ok()?;
                let [Stmt { kind: StmtKind::Expr(inner), .. }] = &parsed[..] else { return None };
                self.annotation(inner, true)
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                Some(self.annotation(left, is_quoted)?.union(&self.annotation(right, is_quoted)?))
            }
            ExprKind::Subscript(origin, parts)
                if let Ok(Value::Path(path)) = self.evaluate(origin) =>
            {
                let parts = match &parts.kind {
                    ExprKind::Tuple(parts) => parts,
                    _ => std::slice::from_ref(&**parts),
                };
                let parts = parts.iter().map(|part| self.annotation(part, is_quoted));
                generic(&path.rsplit('.').next()?.to_lowercase(), parts.collect::<Option<_>>()?)
            }
            _ => self.evaluate(expr).ok().and_then(|value| self.declared(&value)),
        }
    }
}

/// `origin[parts]`
fn generic(origin: &str, parts: Vec<Type>) -> Option<Type> {
    match (origin, &parts[..]) {
        ("optional", [some]) => Some(Type::NONE.union(some)),
        ("union", _) => parts.into_iter().reduce(|all, part| all.union(&part)),
        ("tuple", _) => types::tuple(parts),
        ("list" | "set", [_]) | ("dict", [_, _]) => {
            types::container(&format!("builtins.{origin}"), parts)
        }
        _ => None,
    }
}
