//! Raising, and the messages of exceptions.

use keelback_ir::low::ErrorId;
use keelback_ir::{Value, Values};
use keelback_runtime::Context;
use keelback_syntax::tree::{Expr, ExprKind, FormatPart};
use keelback_types::typed::{Kind, Op};
use keelback_types::{Class, ClassKind, Static, Type};

use crate::failure::{Flow, Stop, describe};
use crate::frame::Frame;
use crate::liveness::Point;

/// What a handler sees when the environment has stopped the call.
pub(crate) const STOPPED: &str = "keelback.Stopped";

/// Each class that the library may name, and one of its bases.
const BASES: &[(&str, &str)] = &[
    ("builtins.ArithmeticError", "builtins.Exception"),
    ("builtins.AssertionError", "builtins.Exception"),
    ("builtins.AttributeError", "builtins.Exception"),
    ("builtins.BaseException", "builtins.object"),
    ("builtins.Exception", "builtins.BaseException"),
    ("builtins.FloatingPointError", "builtins.ArithmeticError"),
    ("builtins.IndexError", "builtins.LookupError"),
    ("builtins.KeyError", "builtins.LookupError"),
    ("builtins.KeyboardInterrupt", "builtins.BaseException"),
    ("builtins.LookupError", "builtins.Exception"),
    ("builtins.MemoryError", "builtins.Exception"),
    ("builtins.NameError", "builtins.Exception"),
    ("builtins.NotImplementedError", "builtins.RuntimeError"),
    ("builtins.OverflowError", "builtins.ArithmeticError"),
    ("builtins.RecursionError", "builtins.RuntimeError"),
    ("builtins.RuntimeError", "builtins.Exception"),
    ("builtins.StopIteration", "builtins.Exception"),
    ("builtins.TypeError", "builtins.Exception"),
    ("builtins.UnboundLocalError", "builtins.NameError"),
    ("builtins.UnicodeDecodeError", "builtins.UnicodeError"),
    ("builtins.UnicodeEncodeError", "builtins.UnicodeError"),
    ("builtins.UnicodeError", "builtins.ValueError"),
    ("builtins.ValueError", "builtins.Exception"),
    ("builtins.ZeroDivisionError", "builtins.ArithmeticError"),
    ("numpy.exceptions.AxisError", "builtins.IndexError"),
    ("numpy.exceptions.AxisError", "builtins.ValueError"),
    ("numpy.linalg.LinAlgError", "builtins.ValueError"),
    (STOPPED, "builtins.KeyboardInterrupt"),
];

pub(crate) fn is_builtin_exception(path: &str) -> bool {
    BASES.iter().any(|(class, _)| *class == path)
}

/// A built-in exception, then its ancestors below `object`, nearest first.
pub fn ancestors(path: &str) -> Option<Vec<&'static str>> {
    let mut found: Vec<_> = BASES.iter().map(|(class, _)| *class).collect();
    found.dedup();
    found.retain(|ancestor| inherits(path, ancestor));
    let depth = |class: &&str| BASES.iter().filter(|(other, _)| inherits(class, other)).count();
    found.sort_by_key(|class| std::cmp::Reverse(depth(class)));
    is_builtin_exception(path).then_some(found)
}

pub(crate) fn inherits(class: &str, ancestor: &str) -> bool {
    keelback_library::library().inherits(class, ancestor)
        || BASES.iter().any(|&(own, base)| own == class && inherits(base, ancestor))
}

pub(crate) fn exception_type(class: &str, message: &str) -> Type {
    Type::record(
        Class::builtin(class, ClassKind::Exception),
        vec![Static::Str(message.into()).into()],
    )
}

impl Frame<'_, '_> {
    pub fn raise<T>(&mut self, mut exception: Value) -> Flow<T> {
        if let Type::Union(_) = self.ty(exception) {
            self.for_members(&[exception], &|frame, member| frame.raise(member[0]))?;
        }
        if let Some(Static::Class(_)) = self.as_static(exception) {
            exception = self.call_positional(exception, &[])?;
        }
        let ty = self.ty(exception).clone();
        if !ty.is_exception() {
            return Err(self
                .error(format!("cannot raise {}", describe(&ty)))
                .help("raise an exception"));
        }
        if ty.leaf_count() > Context::PAYLOAD_WORDS {
            let limit = Context::PAYLOAD_WORDS;
            return Err(self.error(format!("an exception can carry at most {limit} numbers")));
        }
        let error = self.compilation.error_id(&ty);
        let exception = self.raised_value(error, exception);
        self.effect(Op::Raise(error), &[exception]);
        self.fail()
    }

    /// The embedder keeps its own exception, so that has no payload.
    pub fn raised_value(&mut self, error: ErrorId, exception: Value) -> Value {
        if error == ErrorId::STOPPED { self.body.new_value(Type::Never) } else { exception }
    }

    pub fn raise_builtin<T>(&mut self, class: &str, message: &str) -> Flow<T> {
        let exception = self.body.new_value(exception_type(class, message));
        self.raise(exception)
    }

    pub fn fail<T>(&mut self) -> Flow<T> {
        self.push(Kind::Fail, &[], []);
        Err(Stop::Diverged)
    }

    pub fn assert(&mut self, test: &Expr, message: Option<&Expr>) -> Flow<()> {
        let test = self.test(test)?;
        let fail = |frame: &mut Self| {
            let class = Class::builtin("builtins.AssertionError", ClassKind::Exception);
            let class = frame.constant(Static::Class(class));
            let message = message.map(|message| frame.message(message)).transpose()?;
            let exception = frame.call_positional(class, message.as_slice())?;
            frame.raise(exception)
        };
        self.branch_on(&test, Point::Anywhere, |_| Ok(None), fail).map(drop)
    }

    /// An exception's argument. An f-string there is only formatted if someone reads it.
    pub fn message(&mut self, expr: &Expr) -> Flow<Value> {
        let ExprKind::Format(parts) = &expr.kind else { return self.expression(expr) };
        let (mut template, mut values) = (String::new(), Values::new());
        self.extend_template(parts, &mut template, &mut values)?;
        if values.is_empty() {
            return Ok(self.constant_str(&template.replace("{{", "{").replace("}}", "}")));
        }
        values.insert(0, self.constant_str(&template));
        let class = Class::builtin("keelback.Message", ClassKind::Message);
        Ok(self.pack(Type::record(class, self.types(&values)), &values))
    }

    /// An f-string. Each field becomes text before the next is evaluated, which might change it.
    pub fn format_string(&mut self, parts: &[FormatPart]) -> Flow<Value> {
        let (mut pieces, mut constant) = (Values::new(), String::new());
        for part in parts {
            let (value, conversion, spec) = match part {
                FormatPart::Text(text) => {
                    constant.push_str(text);
                    continue;
                }
                FormatPart::Field { value, conversion, spec } => {
                    (self.expression(value)?, conversion, spec)
                }
            };
            if let (Some(text), None, []) = (self.constant_text(value), conversion, &spec[..]) {
                constant.push_str(&text);
                continue;
            }
            let conversion = self.constant_str(&String::from_iter(conversion));
            let spec = self.format_string(spec)?;
            pieces.push(self.constant_str(&std::mem::take(&mut constant)));
            pieces.push(self.call_export("hooks.format_field", &[value, conversion, spec])?);
        }
        pieces.push(self.constant_str(&constant));
        match pieces[..] {
            [whole] => Ok(whole),
            _ => self.call_export("hooks.concatenate", &pieces),
        }
    }

    fn extend_template(
        &mut self,
        parts: &[FormatPart],
        template: &mut String,
        values: &mut Values,
    ) -> Flow<()> {
        let escaped = |text: &str| text.replace('{', "{{").replace('}', "}}");
        for part in parts {
            let (value, conversion, spec) = match part {
                FormatPart::Text(text) => {
                    template.push_str(&escaped(text));
                    continue;
                }
                FormatPart::Field { value, conversion, spec } => {
                    (self.expression(value)?, conversion, spec)
                }
            };
            if let (Some(text), None, []) = (self.constant_text(value), conversion, &spec[..]) {
                template.push_str(&escaped(&text));
                continue;
            }
            values.push(value);
            template.push('{');
            template.extend(conversion.iter().flat_map(|&conversion| ['!', conversion]));
            if !spec.is_empty() {
                template.push(':');
                self.extend_template(spec, template, values)?;
            }
            template.push('}');
        }
        Ok(())
    }

    /// `str(value)`, where it is known at compile time. The library shows types by their names.
    fn constant_text(&self, value: Value) -> Option<String> {
        match self.as_static(value)? {
            Static::Str(text) => Some(text.to_string()),
            Static::None => Some("None".into()),
            constant @ (Static::Int(_) | Static::Bool(_)) => Some(constant.to_string()),
            Static::DType(ty) => Some(ty.to_string()),
            Static::Type(ty) if self.in_library() => Some(describe(ty)),
            constant @ Static::Builtin(_) if self.in_library() => Some(constant.to_string()),
            _ => None,
        }
    }
}
