//! Users' overloads, which come before whatever a function, an operator or an attribute would mean.

use keelback_ir::{Value, Values};
use keelback_syntax::{Diagnostic, Name};
use keelback_types::{Home, HostId, Static, Type};

use crate::arguments::Arguments;
use crate::coerce::Conversion;
use crate::compilation::Compilation;
use crate::failure::{Flow, Stop, describe_all};
use crate::frame::Frame;

/// What may have overloads.
#[derive(Clone, Copy)]
pub enum Overloaded<'a> {
    Function(&'a Static),
    /// A method or an attribute of values of this type.
    Member(&'a Type, &'a str),
    /// The operator or the builtin that stands for this special method.
    Protocol(&'a str),
}

#[derive(Clone, Debug)]
pub struct Overload {
    pub id: HostId,
    /// That of the function or the member.
    pub name: Name,
    /// Whether it is offered the arguments as constants first, rather than last.
    pub prefers_constants: bool,
    pub is_attribute: bool,
}

/// An overload, and the types of the positional arguments and then of those that are named.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Offer {
    pub overload: HostId,
    pub types: Vec<Type>,
    pub keywords: Vec<Name>,
}

/// An implementation, or else perhaps why there is none.
pub type Reply = Result<HostId, Option<Diagnostic>>;

/// What a call means if no overload takes it: `None` if nothing.
type Otherwise<'a, 'c, 'h> = &'a dyn Fn(&mut Frame<'c, 'h>, &Arguments) -> Flow<Option<Value>>;

impl<'c, 'h> Frame<'c, 'h> {
    pub fn call(&mut self, function: Value, arguments: &Arguments) -> Flow<Value> {
        let overloads = match self.as_static(function) {
            Some(Static::Function(Home::Library(_))) | None => Vec::new(),
            Some(Static::Builtin(path)) if path.starts_with("intrinsics.") => Vec::new(),
            Some(users @ Static::Function(_)) => {
                self.compilation.host.overloads(Overloaded::Function(users))
            }
            Some(other) => self.overloads(Overloaded::Function(other), &arguments.values),
        };
        if overloads.is_empty() {
            return self.call_as_defined(function, arguments);
        }
        self.call_overloaded(&overloads, arguments, &|frame, arguments| {
            let callee =
                frame.compilation.callee(&frame.ty(function).clone(), frame.callee.options);
            // The body of an overloaded function is for the interpreter, unless it is decorated.
            let has_meaning = callee.is_ok_and(|callee| {
                callee.and_then(|it| it.declared).is_none_or(|it| it.options.is_some())
            });
            has_meaning.then(|| frame.call_as_defined(function, arguments)).transpose()
        })
    }

    pub fn try_attribute(&mut self, object: Value, name: &Name) -> Flow<Option<Value>> {
        let overloads = self.overloads(Overloaded::Member(self.ty(object), name), &[object]);
        let (attributes, methods): (Vec<_>, _) =
            overloads.into_iter().partition(|it| it.is_attribute);
        if let Some(value) = self.try_overloads(&attributes, &[object].into(), &mut Vec::new())? {
            return Ok(Some(value));
        }
        if methods.is_empty() {
            return self.attribute_as_defined(object, name);
        }
        // Which method it is depends on the arguments, so only its name is bound.
        let name = self.constant_str(name);
        Ok(Some(self.bound_method(name, object)))
    }

    /// The first argument is the object.
    pub fn call_overloaded_method(&mut self, name: &str, arguments: &Arguments) -> Flow<Value> {
        let object = arguments.values[0];
        let mut overloads =
            self.compilation.host.overloads(Overloaded::Member(self.ty(object), name));
        overloads.retain(|overload| !overload.is_attribute);
        self.call_overloaded(&overloads, arguments, &|frame, arguments| {
            let method = frame.attribute_as_defined(object, &name.into())?;
            method
                .map(|it| frame.call(it, &arguments.with_values(&arguments.values[1..])))
                .transpose()
        })
    }

    /// What an overload of the operator or the builtin behind a special method gives, if any does.
    pub fn overloaded_protocol(&mut self, method: &str, operands: &[Value]) -> Flow<Option<Value>> {
        let overloads = self.overloads(Overloaded::Protocol(method), operands);
        self.try_overloads(&overloads, &operands.into(), &mut Vec::new())
    }

    /// The library relies on its own meanings, so it sees overloads only for users' classes.
    fn overloads(&self, of: Overloaded<'_>, operands: &[Value]) -> Vec<Overload> {
        let is_users = |&operand: &Value| self.ty(operand).user_class().is_some();
        match !self.in_library() || operands.iter().any(is_users) {
            true => self.compilation.host.overloads(of),
            false => Vec::new(),
        }
    }

    fn call_overloaded(
        &mut self,
        overloads: &[Overload],
        arguments: &Arguments,
        otherwise: Otherwise<'_, 'c, 'h>,
    ) -> Flow<Value> {
        let mut reasons = Vec::new();
        if let Some(result) = self.try_overloads(overloads, arguments, &mut reasons)? {
            return Ok(result);
        }
        if arguments.values.iter().any(|&value| matches!(self.ty(value), Type::Union(_))) {
            return self.for_members(&arguments.values, &|frame, members| {
                frame.call_overloaded(overloads, &arguments.with_values(members), otherwise)
            });
        }
        let outcome = otherwise(self, arguments).transpose().unwrap_or_else(|| {
            let (name, types) = (&overloads[0].name, describe_all(&self.types(&arguments.values)));
            let error = self.error(format!("no overload of `{name}` accepts ({types})"));
            Err(error.help("convert the arguments, or add an overload").amend(|it| it.reject()))
        });
        outcome.map_err(|stop| {
            stop.amend(|failure| {
                for reason in reasons {
                    failure.wants_constant |= reason.wants_constant;
                    if !failure.diagnostic.notes.contains(&reason.message) {
                        failure.diagnostic.notes.push(reason.message);
                    }
                }
            })
        })
    }

    /// Calls the first implementation that is offered and can be typed. If some are offered and none
    /// can be, that is an error. `reasons` gains what overloads say in declining.
    fn try_overloads(
        &mut self,
        overloads: &[Overload],
        arguments: &Arguments,
        reasons: &mut Vec<Diagnostic>,
    ) -> Flow<Option<Value>> {
        let mut first_failure = None;
        for overload in overloads {
            let constants = self.types(&arguments.values);
            let mut turns = vec![constants.iter().map(Type::stored).collect(), constants];
            turns.dedup();
            if overload.prefers_constants {
                turns.reverse();
            }
            for types in turns {
                let keywords = arguments.keywords.clone();
                let offer = Offer { overload: overload.id, types, keywords };
                match self.compilation.offer(&offer).map(|it| self.implement(it, &offer, arguments))
                {
                    Ok(Err(failure @ Stop::Failed(_))) => _ = first_failure.get_or_insert(failure),
                    Ok(outcome) => return outcome.map(Some),
                    Err(reason) => reasons.extend(reason),
                }
            }
        }
        first_failure.map_or(Ok(None), Err)
    }

    /// An implementation only gets the constants that its overload was shown.
    fn implement(&mut self, function: HostId, offer: &Offer, given: &Arguments) -> Flow<Value> {
        let values = given.values.iter().zip(&offer.types);
        let values = values.map(|(&value, ty)| self.convert(value, ty, Conversion::Widen));
        let values: Values = values.collect::<Flow<_>>()?;
        let function = self.constant(Static::Function(Home::Host(function)));
        self.call_as_defined(function, &given.with_values(&values))
    }
}

impl Compilation<'_> {
    fn offer(&mut self, offer: &Offer) -> Reply {
        let ask = || self.host.implementation(offer);
        self.known.replies.entry(offer.clone()).or_insert_with(ask).clone()
    }
}
