//! Truth, short-circuiting, and what a test reveals about variables that hold unions.

use keelback_ir::Value;
use keelback_ir::low::{Arithmetic, Unary};
use keelback_syntax::tree::{Argument, CompareOp, Expr, ExprKind, LogicalOp, UnaryOp};
use keelback_types::{Static, Type};

use crate::coerce::Conversion;
use crate::failure::Flow;
use crate::frame::Frame;
use crate::joins::Mixing;
use crate::liveness::Point;
use crate::variables::{Slot, Variable};

pub(crate) struct Test {
    /// A Python bool, constant or not.
    pub holds: Value,
    is_rare: bool,
    reveals: Revealed,
}

/// The members that variables may hold when a test is false, and when it is true.
type Revealed = [Vec<(Slot, Vec<Type>)>; 2];

impl Frame<'_, '_> {
    pub fn test(&mut self, expr: &Expr) -> Flow<Test> {
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let Test { holds, reveals: [if_false, if_true], .. } = self.test(operand)?;
                Ok(Test { holds: self.negate(holds), is_rare: false, reveals: [if_true, if_false] })
            }
            ExprKind::Logical(op, operands) => self.test_logical(*op == LogicalOp::And, operands),
            _ => {
                let value = self.expression(expr)?;
                let holds = self.at(expr.span, |frame| frame.truth(value))?;
                let is_rare = self.in_library() && is_call_of(expr, "unlikely");
                Ok(Test { holds, is_rare, reveals: self.revealed_by(expr)? })
            }
        }
    }

    /// `goes_on` is the outcome of an operand for which the next is evaluated.
    fn test_logical(&mut self, goes_on: bool, operands: &[Expr]) -> Flow<Test> {
        let mut test = self.test(&operands[0])?;
        for operand in &operands[1..] {
            let mut later = None;
            let holds = self.short_circuit(
                &test,
                goes_on,
                |frame| Ok(later.insert(frame.test(operand)?).holds),
                |frame| Ok(frame.constant(Static::Bool(!goes_on))),
            )?;
            match later {
                Some(later) if self.ty(test.holds).is_static() => test = later,
                later => {
                    let (on, off) = (usize::from(goes_on), usize::from(!goes_on));
                    let revealed = later
                        .into_iter()
                        .flat_map(|mut later| std::mem::take(&mut later.reveals[on]));
                    test.reveals[on].extend(revealed);
                    test.reveals[off].clear();
                }
            }
            test.holds = holds;
        }
        Ok(test)
    }

    pub fn logical(&mut self, op: LogicalOp, operands: &[Expr]) -> Flow<Value> {
        let mut value = self.expression(&operands[0])?;
        for pair in operands.windows(2) {
            let holds = self.at(pair[0].span, |frame| frame.truth(value))?;
            let test = Test { holds, is_rare: false, reveals: self.revealed_by(&pair[0])? };
            let keep = |frame: &mut Self| {
                frame.span = pair[0].span;
                let some = frame.ty(value).members().iter().filter(|ty| **ty != Type::NONE);
                let some = some.cloned().collect();
                if op == LogicalOp::Or { frame.narrow(value, some) } else { Ok(value) }
            };
            value = self.short_circuit(
                &test,
                op == LogicalOp::And,
                |frame| frame.side(&pair[1]),
                keep,
            )?;
        }
        Ok(value)
    }

    /// `a < b < c` is `a < b and b < c`, with `b` evaluated once.
    pub fn comparisons(&mut self, left: Value, chain: &[(CompareOp, Expr)]) -> Flow<Value> {
        let ((op, operand), rest) = chain.split_first().expect("a comparison has an operator");
        let right = match op {
            CompareOp::In | CompareOp::NotIn => self.read_only(operand)?,
            _ => self.expression(operand)?,
        };
        let result = self.compare(*op, left, right)?;
        if rest.is_empty() {
            return Ok(result);
        }
        let test = Test { holds: self.truth(result)?, is_rare: false, reveals: Default::default() };
        let stop = |frame: &mut Self| match *frame.ty(result) == Type::BOOL {
            true => Ok(frame.constant(Static::Bool(false))),
            false => Ok(result),
        };
        self.short_circuit(&test, true, |frame| frame.comparisons(right, rest), stop)
    }

    pub fn conditional(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Flow<Value> {
        let test = self.test(test)?;
        self.short_circuit(&test, true, |frame| frame.side(then), |frame| frame.side(otherwise))
    }

    /// One side of a choice, which is the place to show if the sides conflict.
    fn side(&mut self, expr: &Expr) -> Flow<Value> {
        self.span = expr.span;
        self.expression(expr)
    }

    fn short_circuit(
        &mut self,
        test: &Test,
        goes_on: bool,
        go_on: impl FnOnce(&mut Self) -> Flow<Value>,
        stop: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let (go_on, stop) =
            (|frame: &mut Self| go_on(frame).map(Some), |frame: &mut Self| stop(frame).map(Some));
        let value = self.at(self.span, |frame| match goes_on {
            true => frame.branch_on(test, Point::Anywhere, go_on, stop),
            false => frame.branch_on(test, Point::Anywhere, stop, go_on),
        })?;
        Ok(value.expect("both arms give a value"))
    }

    /// Branches, with what the test reveals in force in each arm.
    pub fn branch_on(
        &mut self,
        test: &Test,
        point: Point,
        then: impl FnOnce(&mut Self) -> Flow<Option<Value>>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Option<Value>>,
    ) -> Flow<Option<Value>> {
        let is_rare = test.is_rare && !self.ty(test.holds).is_static();
        let then = |frame: &mut Self| {
            frame.body[frame.region].cold |= is_rare;
            frame.reveal(&test.reveals[1])?;
            then(frame)
        };
        let otherwise = |frame: &mut Self| {
            frame.reveal(&test.reveals[0])?;
            otherwise(frame)
        };
        self.branch_to(point, Mixing::Join, test.holds, then, otherwise)
    }

    pub fn truth(&mut self, value: Value) -> Flow<Value> {
        let known = match self.ty(value) {
            &Type::Number(number) if number.dtype == keelback_types::DType::BOOL => {
                return self.convert(value, &Type::BOOL, Conversion::Widen);
            }
            Type::Union(_) => {
                return self.for_members(&[value], &|frame, member| frame.truth(member[0]));
            }
            Type::Static(Static::Bool(_)) => return Ok(value),
            Type::Static(Static::None) => false,
            Type::Static(Static::Int(value)) => *value != 0,
            Type::Static(Static::Str(text)) => !text.is_empty(),
            Type::Static(Static::Bytes(bytes)) => !bytes.is_empty(),
            Type::Tuple(items) => !items.is_empty(),
            ty if ty.user_class().is_some() => return self.truth_of_instance(value),
            Type::Number(_) => {
                let zero = self.constant(Static::Int(0));
                let differs = self.compare(CompareOp::Ne, value, zero)?;
                return self.truth(differs);
            }
            _ => match self.try_method(value, "__bool__", &[])? {
                Some(answer) => return self.truth(answer),
                None => match self.try_method(value, "__len__", &[])? {
                    Some(length) => return self.truth(length),
                    None => true,
                },
            },
        };
        Ok(self.constant(Static::Bool(known)))
    }

    fn truth_of_instance(&mut self, value: Value) -> Flow<Value> {
        for method in ["__bool__", "__len__"] {
            if self.defines(value, method)? {
                return self.method(value, method, &[]).and_then(|answer| self.truth(answer));
            }
        }
        match self.enum_operand(value)? {
            Some(plain) => self.truth(plain),
            None => Ok(self.constant(Static::Bool(self.ty(value).items() != Some(&[])))),
        }
    }

    pub fn negate(&mut self, holds: Value) -> Value {
        match self.as_static(holds) {
            Some(&Static::Bool(known)) => self.constant(Static::Bool(!known)),
            _ => self.arithmetic(Arithmetic::Unary(Unary::Not), &[holds], Type::BOOL),
        }
    }

    /// What the truth of `x`, `x is None` or `isinstance(x, C)` says about a variable `x`.
    fn revealed_by(&mut self, expr: &Expr) -> Flow<Revealed> {
        let subject = match &expr.kind {
            ExprKind::Compare(subject, _) => subject,
            ExprKind::Call(_, arguments)
                if let [Argument::Positional(subject), _] = &arguments[..] =>
            {
                subject
            }
            _ => expr,
        };
        let (ExprKind::Name(name) | ExprKind::Walrus(name, _)) = &subject.kind else {
            return Ok(Default::default());
        };
        let held = self.slot(name).and_then(|slot| match self.variables.get(slot) {
            Variable::Set { value, .. } => Some((slot, self.ty(value).clone())),
            _ => None,
        });
        let Some((slot, Type::Union(members))) = held else { return Ok(Default::default()) };

        // Whether the test holds for each member, where that is certain.
        let outcomes: Vec<Option<bool>> = match &expr.kind {
            ExprKind::Compare(_, chain) => match &chain[..] {
                [(op @ (CompareOp::Is | CompareOp::IsNot), Expr { kind: ExprKind::None, .. })] => {
                    members
                        .iter()
                        .map(|ty| Some((*ty == Type::NONE) == (*op == CompareOp::Is)))
                        .collect()
                }
                _ => return Ok(Default::default()),
            },
            ExprKind::Call(callee, arguments) => {
                let Some(class) = self.class_tested_by(callee, &arguments[1])? else {
                    return Ok(Default::default());
                };
                let is_known =
                    |ty: &Type| crate::classes::class_name(ty) != crate::exceptions::STOPPED;
                members
                    .iter()
                    .map(|ty| self.is_instance(ty, &class).filter(|_| is_known(ty)))
                    .collect()
            }
            _ => members.iter().map(|ty| (*ty == Type::NONE).then_some(false)).collect(),
        };
        Ok([false, true].map(|outcome| {
            let possible =
                members.iter().zip(&outcomes).filter(|(_, known)| **known != Some(!outcome));
            vec![(slot, possible.map(|(ty, _)| ty.clone()).collect())]
        }))
    }

    fn class_tested_by(&mut self, callee: &Expr, class: &Argument) -> Flow<Option<Type>> {
        let (ExprKind::Name(_), Argument::Positional(class)) = (&callee.kind, class) else {
            return Ok(None);
        };
        // They have been evaluated already, so this time their code is thrown away.
        let scratch = self.body.new_region([]);
        Ok(self
            .within(scratch, |frame| {
                let callee = frame.expression(callee)?;
                if frame.as_static(callee) != Some(&Static::Builtin("builtins.isinstance".into())) {
                    return Ok(None);
                }
                frame.expression(class).map(|class| Some(frame.ty(class).clone()))
            })
            .flatten())
    }

    fn reveal(&mut self, revealed: &[(Slot, Vec<Type>)]) -> Flow<()> {
        for (slot, members) in revealed {
            if let Variable::Set { value, is_set, bound_at } = self.variables.get(*slot) {
                let value = self.narrow(value, members.clone())?;
                self.variables.set(*slot, Variable::Set { value, is_set, bound_at });
            }
        }
        Ok(())
    }

    /// A union that is known to hold one of `possible`, as just those.
    fn narrow(&mut self, value: Value, mut possible: Vec<Type>) -> Flow<Value> {
        let members = self.ty(value).members();
        possible.retain(|ty| members.contains(ty));
        match &possible[..] {
            _ if possible.is_empty() || possible.len() == members.len() => Ok(value),
            [only] => {
                let index = members.iter().position(|ty| ty == only).expect("it is a member");
                Ok(self.project(value, index))
            }
            _ => {
                let narrowed = Type::one_of(possible);
                self.split(&[value], 0, &|frame, member| match narrowed
                    .members()
                    .contains(frame.ty(member[0]))
                {
                    true => frame.convert(member[0], &narrowed, Conversion::Widen),
                    false => frame.unreachable(),
                })
            }
        }
    }
}

fn is_call_of(expr: &Expr, function: &str) -> bool {
    matches!(&expr.kind, ExprKind::Call(callee, _)
        if matches!(&callee.kind, ExprKind::Name(name) | ExprKind::Attribute(_, name) if name == function))
}
