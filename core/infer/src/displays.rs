//! Displays, and whatever else has items that are known at compile time.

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
            _ => self.transient(expr),
        }
    }

    /// What NumPy will make an array of, in which tuples can stand for list displays at any depth.
    pub fn array_like(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.kind {
            ExprKind::List(items) | ExprKind::Tuple(items) => {
                self.at(expr.span, |frame| frame.tuple_display(items, Self::array_like))
            }
            _ => self.transient(expr),
        }
    }

    /// The items of an expression that is consumed whole, whose length must be known.
    pub fn all_items(&mut self, expr: &Expr) -> Flow<Values> {
        if let ExprKind::Comprehension(comprehension) = &expr.kind
            && matches!(comprehension.kind, ComprehensionKind::Generator | ComprehensionKind::List)
        {
            let items = self.all_items(&comprehension.clauses[0].iterable)?;
            return self.unroll_comprehension(comprehension, items);
        }
        let value = self.read_only(expr)?;
        self.at(expr.span, |frame| frame.required_items(value))
    }

    pub fn required_items(&mut self, value: Value) -> Flow<Values> {
        if let Some(items) = self.try_method(value, "__spread__", &[])? {
            return Ok(self.fields(items));
        }
        self.known_items(value)?.ok_or_else(|| {
            let ty = describe(self.ty(value));
            self.error(format!("the length of this {ty} is not known at compile time"))
                .help("a tuple's length is part of its type, so build it from other tuples")
                .for_lack_of_a_constant()
        })
    }

    /// The items of a value, if their number is known at compile time.
    pub fn known_items(&mut self, value: Value) -> Flow<Option<Values>> {
        Ok(match self.ty(value).clone() {
            ty if ty.items().is_some() && !self.defines(value, "__iter__")? => {
                Some(self.fields(value))
            }
            Type::Static(Static::Str(text)) => {
                Some(text.chars().map(|c| self.constant_str(c.encode_utf8(&mut [0; 4]))).collect())
            }
            _ => self.try_method(value, "__items__", &[])?.map(|items| self.fields(items)),
        })
    }

    /// A list or a set. Items after a starred one are added one at a time.
    pub fn collection_display(
        &mut self,
        hook: &str,
        extend: &str,
        add: &str,
        items: &[Expr],
    ) -> Flow<Value> {
        let plain =
            items.iter().take_while(|item| !matches!(item.kind, ExprKind::Starred(_))).count();
        let values: Values =
            items[..plain].iter().map(|item| self.expression(item)).collect::<Flow<_>>()?;
        let collection = self.call_export(hook, &values)?;
        for item in &items[plain..] {
            let (method, value) = match &item.kind {
                ExprKind::Starred(inner) => (extend, self.read_only(inner)?),
                _ => (add, self.expression(item)?),
            };
            self.method(collection, method, &[value])?;
        }
        Ok(collection)
    }

    pub fn dict_display(&mut self, entries: &[(Option<Expr>, Expr)]) -> Flow<Value> {
        let mut pairs = Values::new();
        for (key, value) in entries.iter().map_while(|(key, value)| Some((key.as_ref()?, value))) {
            let pair = [self.expression(key)?, self.expression(value)?];
            pairs.push(self.tuple(&pair));
        }
        let dict = self.call_export("hooks.dict_display", &pairs)?;
        for (key, value) in &entries[pairs.len()..] {
            let key = key.as_ref().map(|key| self.expression(key)).transpose()?;
            let value = self.expression(value)?;
            match key {
                Some(key) => self.set_item(dict, key, value)?,
                None => drop(self.method(dict, "update", &[value])?),
            }
        }
        Ok(dict)
    }

    /// The elements of a comprehension whose first clause runs over `items`.
    pub fn unroll_comprehension(
        &mut self,
        comprehension: &Comprehension,
        items: Values,
    ) -> Flow<Values> {
        let mut elements = Values::new();
        self.unroll_clauses(&comprehension.clauses, items, &comprehension.element, &mut elements)?;
        Ok(elements)
    }

    fn unroll_clauses(
        &mut self,
        clauses: &[Clause],
        items: Values,
        element: &Expr,
        out: &mut Values,
    ) -> Flow<()> {
        let (clause, inner) = clauses.split_first().expect("a comprehension has a clause");
        self.scoped(|frame| {
            visit::target_names(&clause.target, &mut |name, _| {
                frame.add_name(name.clone());
            });
            items.into_iter().try_for_each(|item| {
                frame.unrolling(item, |frame| {
                    frame.assign(&clause.target, item)?;
                    match (frame.all_hold(&clause.conditions)?, inner.first()) {
                        (false, _) => Ok(()),
                        (true, None) => frame.expression(element).map(|value| out.push(value)),
                        (true, Some(next)) => {
                            let items = frame.all_items(&next.iterable)?;
                            frame.unroll_clauses(inner, items, element, out)
                        }
                    }
                })
            })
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
                    return Err(error.for_lack_of_a_constant());
                }
            }
        }
        Ok(true)
    }
}
