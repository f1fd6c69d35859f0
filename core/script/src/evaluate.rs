//! The values of expressions that need no running: constants, types, decorators and their like.

use std::rc::Rc;

use keelback_compiler::{Binding, Signature, builtin};
use keelback_syntax::tree::{Argument, Expr, ExprKind, Stmt, StmtKind, UnaryOp};
use keelback_syntax::{Diagnostic, Name, Source, parse_module};
use keelback_types::{ClassKind, Home, HostId, Static, Type};
use smol_str::format_smolstr;

use crate::top_level::Reader;
use crate::{decorators, imports, types};

/// Larger tuples are built when the script runs.
const MOST_ITEMS: usize = 256;

#[derive(Clone)]
pub enum Value {
    Constant(Static),
    Float(f64),
    Tuple(Rc<[Value]>),
    List(Rc<[Value]>),
    /// Its keys are strings.
    Dict(Rc<[(Name, Value)]>),
    /// `:` or `::1`
    Axis {
        is_dense: bool,
    },
    /// Something imported or built in, by its dotted name.
    Path(Name),
    Type(Type),
    /// A constant of one of the library's classes.
    Record(Binding),
    Signature(Signature),
    /// A call of a decorator or one of its helpers, which takes effect where it is used.
    Call(Name, Rc<Arguments>),
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(Name, Value)>,
}

/// Why an expression has no value yet.
pub enum Unknown {
    /// It has to be run.
    Dynamic,
    Invalid(Diagnostic),
}

pub type Known<T> = Result<T, Unknown>;

pub fn invalid(message: impl Into<String>) -> Unknown {
    Unknown::Invalid(Diagnostic::new(message))
}

impl Value {
    pub fn function(id: HostId) -> Self {
        Self::Constant(Static::Function(Home::Host(id)))
    }

    /// The value as compiled code has it, if that is a constant.
    pub fn binding(&self) -> Option<Binding> {
        Some(match self {
            Self::Constant(constant) => Binding::of(constant.clone()),
            Self::Float(value) => Binding::Constant(Type::FLOAT, vec![value.to_bits()]),
            Self::Tuple(items) => {
                let (mut types, mut words) = (Vec::new(), Vec::new());
                for item in items.iter() {
                    let Binding::Constant(ty, leaves) = item.binding()? else { return None };
                    types.push(ty);
                    words.extend(leaves);
                }
                Binding::Constant(Type::tuple(types), words)
            }
            Self::Path(path) if let Some(id) = imports::namespace(path) => {
                Binding::of(Static::Namespace(id))
            }
            // The library's constants, such as `math.pi`, are read through their modules.
            Self::Path(path) if imports::is_computed(path) => return None,
            Self::Path(path) => Binding::of(builtin(path)?),
            Self::Record(record) => record.clone(),
            Self::Type(ty) => Binding::of(Static::Type(ty.clone().into())),
            _ => return None,
        })
    }

    /// Whether it serves to define functions and classes, so that nothing need compute it.
    pub fn is_declaration(&self) -> bool {
        match self {
            Self::Type(_) | Self::Signature(_) | Self::Call(..) => true,
            Self::Path(path) => builtin(path).is_none(),
            Self::Tuple(items) | Self::List(items) => items.iter().any(Self::is_declaration),
            Self::Dict(entries) => entries.iter().any(|(_, value)| value.is_declaration()),
            _ => false,
        }
    }

    pub fn items(&self) -> Option<&[Self]> {
        match self {
            Self::Tuple(items) | Self::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Constant(Static::Str(text)) => Some(text),
            _ => None,
        }
    }

    pub fn count(&self) -> Option<usize> {
        match self {
            Self::Constant(Static::Int(value)) => (*value).try_into().ok(),
            _ => None,
        }
    }

    pub fn flag(&self) -> Option<bool> {
        match self {
            Self::Constant(Static::Bool(value)) => Some(*value),
            _ => None,
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::Constant(Static::None))
    }

    fn size(&self) -> usize {
        1 + self.items().unwrap_or_default().iter().map(Self::size).sum::<usize>()
    }
}

impl Arguments {
    /// An argument that may be given by position or by name.
    pub fn get(&self, index: usize, name: &str) -> Option<&Value> {
        self.positional.get(index).or(self.keyword(name))
    }

    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|(given, _)| given == name).map(|(_, value)| value)
    }
}

impl Reader {
    pub fn evaluate(&mut self, expr: &Expr) -> Known<Value> {
        self.evaluate_kind(&expr.kind).map_err(|unknown| match unknown {
            Unknown::Invalid(problem) if problem.labels.is_empty() && !self.is_in_text => {
                Unknown::Invalid(problem.label(self.location(expr.span), ""))
            }
            other => other,
        })
    }

    /// A string's value as an expression, in which the names of types need no import.
    pub fn unquoted(&mut self, value: &Value) -> Known<Value> {
        let Some(text) = value.text() else { return Ok(value.clone()) };
        let parsed = parse_module(Source::new("", text.trim(), 1)).unwrap_or_default();
        let [Stmt { kind: StmtKind::Expr(expr), .. }] = &parsed[..] else {
            return Err(invalid(format!("{text:?} is not a type or a signature")));
        };
        let outer = std::mem::replace(&mut self.is_in_text, true);
        let value = self.evaluate(expr);
        self.is_in_text = outer;
        value.map_err(|_| invalid(format!("{text:?} is not a type or a signature")))
    }

    fn evaluate_kind(&mut self, kind: &ExprKind) -> Known<Value> {
        Ok(match kind {
            ExprKind::None => Value::Constant(Static::None),
            ExprKind::Bool(value) => Value::Constant(Static::Bool(*value)),
            ExprKind::Int(value) if *value < i128::MAX => Value::Constant(Static::Int(*value)),
            ExprKind::Str(text) => Value::Constant(Static::Str(text.clone())),
            ExprKind::Float(value) => Value::Float(*value),
            ExprKind::Unary(UnaryOp::Neg, operand) => match self.evaluate(operand)? {
                Value::Constant(Static::Int(value)) => Value::Constant(Static::Int(-value)),
                Value::Float(value) => Value::Float(-value),
                _ => return Err(Unknown::Dynamic),
            },
            ExprKind::Binary(op, left, right) => {
                match (self.evaluate(left)?, self.evaluate(right)?) {
                    (Value::Constant(left @ Static::Int(_)), Value::Constant(right)) => {
                        let folded = keelback_compiler::fold_binary(*op, &left, &right);
                        Value::Constant(folded.ok_or(Unknown::Dynamic)?)
                    }
                    _ => return Err(Unknown::Dynamic),
                }
            }
            ExprKind::Name(name) => self.lookup(name).ok_or(Unknown::Dynamic)?,
            ExprKind::Tuple(items) => Value::Tuple(self.evaluate_all(items)?),
            ExprKind::List(items) | ExprKind::Set(items) => Value::List(self.evaluate_all(items)?),
            ExprKind::Dict(entries) => {
                let mut known = Vec::new();
                for (key, value) in entries {
                    let key = self.evaluate(key.as_ref().ok_or(Unknown::Dynamic)?)?;
                    known.push((key.text().ok_or(Unknown::Dynamic)?.into(), self.evaluate(value)?));
                }
                Value::Dict(known.into())
            }
            ExprKind::Slice([None, None, None]) => Value::Axis { is_dense: false },
            ExprKind::Slice([None, None, Some(step)]) if matches!(step.kind, ExprKind::Int(1)) => {
                Value::Axis { is_dense: true }
            }
            ExprKind::Attribute(object, name) => {
                let object = self.evaluate(object)?;
                self.evaluate_attribute(&object, name).ok_or(Unknown::Dynamic)?
            }
            ExprKind::Subscript(element, axes) => {
                let Value::Type(element) = self.evaluate(element)? else {
                    return Err(Unknown::Dynamic);
                };
                let array = types::array(&element, &self.evaluate(axes)?);
                Value::Type(array.ok_or_else(|| {
                    invalid("an array type is a number type, with `:` or `::1` for each axis")
                })?)
            }
            ExprKind::Call(callee, written) => {
                let callee = self.evaluate(callee)?;
                if !callee.is_declaration() && !matches!(callee, Value::Path(_)) {
                    return Err(Unknown::Dynamic);
                }
                let arguments = self.evaluate_arguments(written)?;
                self.call(&callee, arguments)?
            }
            _ => return Err(Unknown::Dynamic),
        })
    }

    fn lookup(&self, name: &Name) -> Option<Value> {
        let in_types = || imports::resolve(&format!("keelback.types.{name}"));
        let built_in = || imports::resolve(&format!("builtins.{name}"));
        let is_bound = self.usage.bindings.contains_key(name) || self.usage.written.contains(name);
        match self.known.get(name) {
            _ if self.is_in_text && name == "types" => imports::resolve("keelback.types"),
            _ if self.is_in_text && in_types().is_some() => in_types(),
            None if !is_bound => built_in(),
            known => known.cloned(),
        }
    }

    fn evaluate_attribute(&self, object: &Value, name: &Name) -> Option<Value> {
        match object {
            Value::Path(path) => imports::resolve(&format_smolstr!("{path}.{name}")),
            Value::Constant(Static::Class(class)) if class.kind == ClassKind::Jit => {
                (name == "class_type").then(|| Value::Type(class.instance_type()))
            }
            Value::Type(Type::Object(_)) if name == "instance_type" => Some(object.clone()),
            _ => None,
        }
    }

    fn evaluate_all(&mut self, items: &[Expr]) -> Known<Rc<[Value]>> {
        let values: Rc<[Value]> =
            items.iter().map(|item| self.evaluate(item)).collect::<Known<_>>()?;
        let is_small = values.iter().map(Value::size).sum::<usize>() <= MOST_ITEMS;
        is_small.then_some(values).ok_or(Unknown::Dynamic)
    }

    fn evaluate_arguments(&mut self, written: &[Argument]) -> Known<Arguments> {
        let mut arguments = Arguments::default();
        for argument in written {
            match argument {
                Argument::Positional(expr) => arguments.positional.push(self.evaluate(expr)?),
                Argument::Keyword(name, expr) => {
                    arguments.named.push((name.clone(), self.evaluate(expr)?));
                }
                Argument::Keywords(expr) => match self.evaluate(expr)? {
                    Value::Dict(entries) => arguments.named.extend(entries.iter().cloned()),
                    _ => return Err(Unknown::Dynamic),
                },
            }
        }
        Ok(arguments)
    }

    pub fn call(&mut self, callee: &Value, arguments: Arguments) -> Known<Value> {
        match callee {
            Value::Type(_) => {
                let params = types::all_declared(&arguments.positional).ok_or(Unknown::Dynamic)?;
                Ok(Value::Signature(Signature { params, result: types::declared(callee) }))
            }
            Value::Path(path) if decorators::is_known(path) => self.call_known(path, arguments),
            Value::Path(path)
                if let Some(("keelback" | "keelback.types", name)) = path.rsplit_once('.')
                    && types::CONSTRUCTORS.contains(&name) =>
            {
                let is_readonly = arguments.keyword("readonly").and_then(Value::flag) == Some(true);
                let ty = types::construct(name, &arguments.positional, is_readonly);
                ty.map(Value::Type).ok_or(Unknown::Dynamic)
            }
            Value::Call(path, given) if let [subject] = &arguments.positional[..] => {
                self.decorate(path, given, subject)
            }
            _ => Err(Unknown::Dynamic),
        }
    }
}
