//! Expressions: the dispatch on their kind, and constants.

use keelback_ir::Value;
use keelback_syntax::tree::{Expr, ExprKind, UnaryOp};
use keelback_types::{Static, Type};

use crate::failure::Flow;
use crate::frame::Frame;

impl Frame<'_, '_> {
    pub fn expression(&mut self, expr: &Expr) -> Flow<Value> {
        let value = self.transient(expr)?;
        match self.in_library() {
            true => Ok(value),
            false => self.at(expr.span, |frame| frame.started(value)),
        }
    }

    /// An expression that goes straight to the library or to a loop, so an iterator needs no state.
    pub fn transient(&mut self, expr: &Expr) -> Flow<Value> {
        let outer = std::mem::replace(&mut self.span, expr.span);
        let value = self.evaluate(expr)?;
        self.span = outer;
        Ok(value)
    }

    /// An expression that is `None` when it is left out.
    pub fn optional(&mut self, expr: Option<&Expr>) -> Flow<Value> {
        match expr {
            Some(expr) => self.expression(expr),
            None => Ok(self.constant(Static::None)),
        }
    }

    fn evaluate(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.kind {
            ExprKind::None => Ok(self.constant(Static::None)),
            ExprKind::Ellipsis => Ok(self.constant(Static::Ellipsis)),
            ExprKind::Bool(value) => Ok(self.constant(Static::Bool(*value))),
            ExprKind::Int(i128::MAX) => {
                Err(self.error("this integer is too large to compile").help("write it as a float"))
            }
            ExprKind::Int(value) => Ok(self.constant(Static::Int(*value))),
            ExprKind::Float(value) => Ok(self.constant_words(Type::FLOAT, &[value.to_bits()])),
            ExprKind::Imaginary(value) => {
                Ok(self.constant_words(Type::COMPLEX, &[0, value.to_bits()]))
            }
            ExprKind::Str(text) => Ok(self.constant(Static::Str(text.clone()))),
            ExprKind::Bytes(bytes) => Ok(self.constant(Static::Bytes(bytes.clone()))),
            ExprKind::Format(parts) => self.format_string(parts),
            ExprKind::Name(name) => self.name(name),
            ExprKind::Tuple(items) => self.tuple_display(items, Self::expression),
            ExprKind::List(items) => {
                self.collection_display("hooks.list_display", "extend", "append", items)
            }
            ExprKind::Set(items) => {
                self.collection_display("hooks.set_display", "update", "add", items)
            }
            ExprKind::Dict(entries) => self.dict_display(entries),
            ExprKind::Comprehension(comprehension) => self.comprehension(expr, comprehension),
            ExprKind::Starred(_) => Err(self.unsupported("a `*` here")),
            ExprKind::Unary(UnaryOp::Not, _) => Ok(self.test(expr)?.holds),
            ExprKind::Unary(UnaryOp::Neg, operand) if let ExprKind::Float(value) = operand.kind => {
                Ok(self.constant_words(Type::FLOAT, &[(-value).to_bits()]))
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.expression(operand)?;
                self.unary(*op, operand)
            }
            ExprKind::Binary(op, left, right) => self.binary_expression(*op, left, right),
            ExprKind::Logical(op, operands) => self.logical(*op, operands),
            ExprKind::Compare(first, rest) => {
                let first = self.expression(first)?;
                self.comparisons(first, rest)
            }
            ExprKind::Conditional { test, then, otherwise } => {
                self.conditional(test, then, otherwise)
            }
            ExprKind::Walrus(name, value) => {
                let value = self.expression(value)?;
                self.bind_name(name, value)?;
                Ok(value)
            }
            ExprKind::Attribute(object, name) => {
                let object = self.expression(object)?;
                self.attribute(object, name)
            }
            ExprKind::Subscript(object, index) => {
                let (object, index) = (self.expression(object)?, self.expression(index)?);
                self.item(object, index)
            }
            ExprKind::Slice([start, stop, step]) => {
                let start = self.optional(start.as_deref())?;
                let stop = self.optional(stop.as_deref())?;
                let step = self.optional(step.as_deref())?;
                let bounds = self.all_without_enums(&[start, stop, step])?;
                self.call_export("builtins.slice", &bounds)
            }
            ExprKind::Call(callee, arguments) => self.call_expression(callee, arguments),
            ExprKind::Lambda(function) => self.closure(function),
            ExprKind::Yield(item) => {
                let item = self.optional(item.as_deref())?;
                self.yield_value(item)
            }
            ExprKind::YieldFrom(_) => Err(self.unsupported("the value of a `yield from`")),
        }
    }
}
