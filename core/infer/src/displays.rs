//! Tuple displays, and whatever else has items that are known at compile time.

use keelback_ir::{Value, Values};
use keelback_syntax::tree::{Clause, Comprehension, ComprehensionKind, Expr, ExprKind};
use keelback_syntax::visit;
use keelback_types::{Static, Type};

use crate::failure::{Flow, describe};
use crate::frame::Frame;

impl Frame<'_, '_> {
    pub fn tuple_display(
        &mut self,
        items: &[Expr],
        evaluate: fn(&mut Self, &Expr) -> Flow<Value>,
    ) -> Flow<Value> {
        let mut values = Values::new();
        for item in items {
            self.spread(item, evaluate, &mut values)?;
        }
        Ok(self.tuple(&values))
    }

    /// Appends an item's value, or all the values of a starred one.
    pub fn spread(
        &mut self,
        item: &Expr,
        evaluate: fn(&mut Self, &Expr) -> Flow<Value>,
        values: &mut Values,
    ) -> Flow<()> {
        match &item.kind {
            ExprKind::Starred(inner) => values.extend(self.all_items(inner)?),
            _ => values.push(evaluate(self, item)?),
        }
        Ok(())
    }

    /// An expression whose items are only read, so that a tuple can stand for a list display.
    pub fn read_only(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.kind {
            ExprKind::List(items) => {
                self.at(expr.span, |frame| frame.tuple_display(items, Self::expression))
            }
            _ => self.expression(expr),
        }
    }

    /// What NumPy will make an array of, in which tuples can stand for list displays at any depth.
    pub fn array_like(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.kind {
            ExprKind::List(items) | ExprKind::Tuple(items) => {
                self.at(expr.span, |frame| frame.tuple_display(items, Self::array_like))
            }
            _ => self.expression(expr),
        }
    }

    /// The items of an expression that is consumed whole, whose length must be known.
    pub fn all_items(&mut self, expr: &Expr) -> Flow<Values> {
        if let ExprKind::Comprehension(comprehension) = &expr.kind
            && matches!(comprehension.kind, ComprehensionKind::Generator | ComprehensionKind::List)
        {
            let mut items = Values::new();
            self.unroll_clauses(&comprehension.clauses, &comprehension.element, &mut items)?;
            return Ok(items);
        }
        let value = self.read_only(expr)?;
        self.at(expr.span, |frame| frame.required_items(value))
    }

    pub fn required_items(&mut self, value: Value) -> Flow<Values> {
        self.known_items(value)?.ok_or_else(|| {
            let ty = describe(self.ty(value));
            self.error(format!("the length of this {ty} is not known at compile time"))
                .help("a tuple's length is part of its type, so build it from other tuples")
                .amend(|failure| failure.wants_constant = true)
        })
    }

    /// The items of a value, if their number is known at compile time.
    pub fn known_items(&mut self, value: Value) -> Flow<Option<Values>> {
        Ok(match self.ty(value).clone() {
            Type::Tuple(_) => Some(self.fields(value)),
            Type::Static(Static::Str(text)) => {
                Some(text.chars().map(|c| self.constant_str(c.encode_utf8(&mut [0; 4]))).collect())
            }
            _ => self.try_method(value, "__items__", &[])?.map(|items| self.fields(items)),
        })
    }

    /// In the library, a comprehension is unrolled into a tuple.
    pub fn comprehension(&mut self, comprehension: &Comprehension) -> Flow<Value> {
        if !self.in_library() {
            return Err(self.unsupported("a comprehension"));
        }
        let mut items = Values::new();
        self.unroll_clauses(&comprehension.clauses, &comprehension.element, &mut items)?;
        Ok(self.tuple(&items))
    }

    /// What a starred assignment target gets.
    pub fn starred_rest(&mut self, _: &[Value]) -> Flow<Value> {
        Err(self.unsupported("a `*` target, which makes a list,"))
    }

    fn unroll_clauses(&mut self, clauses: &[Clause], element: &Expr, out: &mut Values) -> Flow<()> {
        let Some((clause, inner)) = clauses.split_first() else {
            out.push(self.unrolling(|frame| frame.expression(element))?);
            return Ok(());
        };
        let items = self.all_items(&clause.iterable)?;
        self.scoped(|frame| {
            visit::target_names(&clause.target, &mut |name, _| {
                frame.add_name(name.clone());
            });
            for item in items {
                frame.assign(&clause.target, item)?;
                if frame.all_hold(&clause.conditions)? {
                    frame.unroll_clauses(inner, element, out)?;
                }
            }
            Ok(())
        })
    }

    fn all_hold(&mut self, conditions: &[Expr]) -> Flow<bool> {
        for condition in conditions {
            let holds = self.test(condition)?.holds;
            match self.as_static(holds) {
                Some(Static::Bool(true)) => {}
                Some(_) => return Ok(false),
                None => {
                    self.span = condition.span;
                    let error =
                        self.error("a tuple's length cannot depend on a run-time condition");
                    return Err(error.amend(|failure| failure.wants_constant = true));
                }
            }
        }
        Ok(true)
    }
}
