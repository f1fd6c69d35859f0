//! `match`. A pattern's tests and bindings run in order, and a test that fails leaves for the next case.

use std::cell::RefCell;

use keelback_ir::{Region, Value, Values};
use keelback_syntax::tree::{Case, CompareOp, Expr, Pattern, PatternKind, Stmt};
use keelback_syntax::{Name, tree::BinaryOp};
use keelback_types::typed::Kind;
use keelback_types::{Static, Type};

use crate::classes::class_name;
use crate::failure::{Flow, Stop};
use crate::frame::Frame;
use crate::joins::{Edge, Mixing};
use crate::liveness::Point;

/// The sequences whose length is only known at run time.
const SEQUENCES: &[&str] = &["builtins.list", "builtins.range", "collections.deque"];

/// Where a failed test goes.
struct Mismatch {
    target: Region,
    edges: RefCell<Vec<Edge>>,
}

impl Frame<'_, '_> {
    pub fn match_statement(
        &mut self,
        statement: &Stmt,
        subject: &Expr,
        cases: &[Case],
    ) -> Flow<()> {
        let subject = self.expression(subject)?;
        let each_case = |frame: &mut Self, case: &Case, mismatch: &Mismatch| {
            frame.pattern(&case.pattern, subject, mismatch)?;
            if let Some(guard) = &case.guard {
                let holds = frame.test(guard)?.holds;
                frame.require(holds, mismatch)?;
            }
            frame.statements(&case.body)
        };
        self.first_of(cases, Point::After(statement.span), each_case, |_| Ok(()))
    }

    /// Tries each alternative until one finishes, or else runs `otherwise`.
    fn first_of<T>(
        &mut self,
        alternatives: &[T],
        point: Point,
        attempt: impl Fn(&mut Self, &T, &Mismatch) -> Flow<()>,
        otherwise: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let before = self.variables.clone();
        let mut finished = Vec::new();
        let (region, end) = self.arm(|frame| {
            let done = frame.region;
            for alternative in alternatives {
                let before = frame.variables.clone();
                let mismatch =
                    Mismatch { target: frame.body.new_region([]), edges: RefCell::default() };
                frame.within(mismatch.target, |frame| {
                    attempt(frame, alternative, &mismatch)
                        .map(|()| finished.push(frame.edge(done, None)))
                });
                frame.variables = before;
                frame.join(
                    Kind::Block(mismatch.target),
                    &[],
                    mismatch.edges.take(),
                    Point::Anywhere,
                    Mixing::Join,
                )?;
            }
            otherwise(frame).map(|()| None)
        });
        self.variables = before;
        self.close_block(region, end, finished, point).map(drop)
    }

    fn require(&mut self, holds: Value, mismatch: &Mismatch) -> Flow<()> {
        let holds = self.truth(holds)?;
        self.branch(holds, |_| Ok(None), |frame| frame.leave(mismatch)).map(drop)
    }

    fn require_that(
        &mut self,
        op: CompareOp,
        left: Value,
        right: Value,
        mismatch: &Mismatch,
    ) -> Flow<()> {
        let holds = self.compare(op, left, right)?;
        self.require(holds, mismatch)
    }

    fn leave<T>(&mut self, mismatch: &Mismatch) -> Flow<T> {
        mismatch.edges.borrow_mut().push(self.edge(mismatch.target, None));
        Err(Stop::Diverged)
    }

    fn pattern(&mut self, pattern: &Pattern, subject: Value, mismatch: &Mismatch) -> Flow<()> {
        self.span = pattern.span;
        match &pattern.kind {
            PatternKind::Capture { pattern: None, name } => self.capture(name.as_ref(), subject),
            _ if matches!(self.ty(subject), Type::Union(_)) => {
                let each = |frame: &mut Self, member: &[Value]| {
                    frame
                        .pattern(pattern, member[0], mismatch)
                        .map(|()| frame.constant(Static::None))
                };
                self.split(&[subject], 0, &each).map(drop)
            }
            PatternKind::Capture { pattern: Some(inner), name } => {
                self.pattern(inner, subject, mismatch)?;
                self.capture(name.as_ref(), subject)
            }
            PatternKind::Value(expr) | PatternKind::Singleton(expr) => {
                let op = if matches!(pattern.kind, PatternKind::Value(_)) {
                    CompareOp::Eq
                } else {
                    CompareOp::Is
                };
                let expected = self.expression(expr)?;
                self.require_that(op, subject, expected, mismatch)
            }
            PatternKind::Or(patterns) => {
                let attempt = |frame: &mut Self, pattern: &Pattern, next: &Mismatch| {
                    frame.pattern(pattern, subject, next)
                };
                self.first_of(patterns, Point::Anywhere, attempt, |frame| frame.leave(mismatch))
            }
            PatternKind::Sequence(patterns) => self.sequence_pattern(patterns, subject, mismatch),
            PatternKind::Star(name) => self.capture(name.as_ref(), subject),
            PatternKind::Mapping { entries, rest } => {
                self.mapping_pattern(entries, rest.as_ref(), subject, mismatch)
            }
            PatternKind::Class { class, positional, named } => {
                let class = self.expression(class)?;
                let is_instance =
                    self.builtin_function("builtins.isinstance", &[subject, class])?;
                self.require(is_instance.expect("it is answered from types"), mismatch)?;
                let names = self
                    .try_attribute(subject, &"__match_args__".into())?
                    .map(|names| self.fields(names));
                for (index, pattern) in positional.iter().enumerate() {
                    let part = match names.as_ref().map(|names| names.get(index)) {
                        None if index == 0 => subject,
                        Some(Some(&name)) => self.attribute(subject, &self.constant_name(name)?)?,
                        _ => return Err(self.error("this class takes fewer positional patterns")),
                    };
                    self.pattern(pattern, part, mismatch)?;
                }
                named.iter().try_for_each(|(name, pattern)| {
                    match self.try_attribute(subject, name)? {
                        Some(part) => self.pattern(pattern, part, mismatch),
                        None => self.leave(mismatch),
                    }
                })
            }
        }
    }

    fn capture(&mut self, name: Option<&Name>, value: Value) -> Flow<()> {
        name.map_or(Ok(()), |name| self.bind_name(name, value))
    }

    fn sequence_pattern(
        &mut self,
        patterns: &[Pattern],
        subject: Value,
        mismatch: &Mismatch,
    ) -> Flow<()> {
        let tuple = Static::Builtin("builtins.tuple".into()).into();
        if self.is_instance(&self.ty(subject).clone(), &tuple) != Some(true)
            && !SEQUENCES.contains(&&*class_name(self.ty(subject)))
        {
            return self.leave(mismatch);
        }
        let star = patterns.iter().position(|pattern| matches!(pattern.kind, PatternKind::Star(_)));
        let length = self.call_builtin("builtins.len", &[subject].into())?;
        let needed =
            self.constant(Static::Int((patterns.len() - usize::from(star.is_some())) as i128));
        self.require_that(
            if star.is_some() { CompareOp::Ge } else { CompareOp::Eq },
            length,
            needed,
            mismatch,
        )?;
        for (index, pattern) in patterns.iter().enumerate() {
            let from_end = index as i128 - patterns.len() as i128;
            let position =
                if star.is_some_and(|star| index > star) { from_end } else { index as i128 };
            let position = self.constant(Static::Int(position));
            let item = match &pattern.kind {
                PatternKind::Star(None) => continue,
                PatternKind::Star(_) => {
                    let (after, none) =
                        (self.constant(Static::Int(from_end + 1)), self.constant(Static::None));
                    let stop = self.binary(BinaryOp::Add, length, after)?;
                    let slice = self.call_export("builtins.slice", &[position, stop, none])?;
                    let rest = self.item(subject, slice)?;
                    self.at(pattern.span, |frame| frame.call_export("builtins.list", &[rest]))?
                }
                _ => self.item(subject, position)?,
            };
            self.pattern(pattern, item, mismatch)?;
        }
        Ok(())
    }

    fn mapping_pattern(
        &mut self,
        entries: &[(Expr, Pattern)],
        rest: Option<&Name>,
        subject: Value,
        mismatch: &Mismatch,
    ) -> Flow<()> {
        if self.member(subject, "keys").is_none() {
            return self.leave(mismatch);
        }
        let (span, mut keys) = (self.span, Values::new());
        for (key, pattern) in entries {
            let key = self.expression(key)?;
            self.require_that(CompareOp::In, key, subject, mismatch)?;
            let value = self.item(subject, key)?;
            self.pattern(pattern, value, mismatch)?;
            keys.push(key);
        }
        let Some(rest) = rest else { return Ok(()) };
        self.span = span;
        let others = self.call_export("builtins.dict", &[subject])?;
        keys.into_iter()
            .try_for_each(|key| self.method(others, "__delitem__", &[key]).map(drop))?;
        self.bind_name(rest, others)
    }
}
