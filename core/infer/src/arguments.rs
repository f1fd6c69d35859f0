//! A call's arguments, and their binding to a function's parameters.

use keelback_ir::{Value, Values};
use keelback_syntax::Name;
use keelback_syntax::tree::{Argument, Expr, Param, ParamKind};
use keelback_types::{Class, ClassKind, Elements, Home, LibraryId, Origin, Type};

use crate::compilation::{Callee, Question};
use crate::failure::Flow;
use crate::frame::Frame;

/// The class of a `**` parameter: a record whose fields are named after the keywords.
const KEYWORDS: &str = "keelback.keywords";
/// The library parameter through which a new container gets its [element types](crate::elements).
const ELEMENTS: &str = "_types";

#[derive(Clone, Default)]
pub(crate) struct Arguments {
    /// The positional arguments, then those that `keywords` names.
    pub values: Values,
    pub keywords: Vec<Name>,
}

impl<T: AsRef<[Value]>> From<T> for Arguments {
    fn from(positional: T) -> Self {
        Self { values: positional.as_ref().into(), keywords: Vec::new() }
    }
}

impl Arguments {
    pub fn positional(&self) -> &[Value] {
        &self.values[..self.values.len() - self.keywords.len()]
    }

    pub fn named(&self) -> impl Iterator<Item = (&Name, Value)> {
        self.keywords.iter().zip(self.values[self.positional().len()..].iter().copied())
    }

    pub fn with_values(&self, values: &[Value]) -> Self {
        Self { values: values.into(), keywords: self.keywords.clone() }
    }

    fn remove(&mut self, keyword: &Name) {
        if let Some(index) = self.keywords.iter().position(|other| other == keyword) {
            self.values.remove(self.positional().len() + index);
            self.keywords.remove(index);
        }
    }

    pub fn with_first(mut self, first: Value) -> Self {
        self.values.insert(0, first);
        self
    }
}

pub(crate) fn keywords_type(fields: Vec<Name>, types: Vec<Type>) -> Type {
    let (name, kind, origin) = (KEYWORDS.into(), ClassKind::Record, Origin::Builtin);
    Type::record(Class { name, kind, origin, fields }.into(), types)
}

impl Frame<'_, '_> {
    pub fn arguments(
        &mut self,
        written: &[Argument],
        evaluate: fn(&mut Self, &Expr) -> Flow<Value>,
    ) -> Flow<Arguments> {
        let mut arguments = Arguments::default();
        for argument in written {
            match argument {
                Argument::Positional(expr) => self.spread(expr, evaluate, &mut arguments.values)?,
                Argument::Keyword(name, expr) => {
                    arguments.values.push(evaluate(self, expr)?);
                    arguments.keywords.push(name.clone());
                }
                Argument::Keywords(expr) => {
                    let keywords = self.expression(expr)?;
                    match self.ty(keywords) {
                        Type::Record(record) if record.class.name == KEYWORDS => {
                            if self.in_library() {
                                record.class.fields.iter().for_each(|name| arguments.remove(name));
                            }
                            arguments.keywords.extend_from_slice(&record.class.fields)
                        }
                        _ => {
                            let error =
                                self.error("the names after `**` must be known at compile time");
                            return Err(
                                error.help("only a function's own `**` parameter can be passed on")
                            );
                        }
                    }
                    arguments.values.extend(self.fields(keywords));
                }
            }
        }
        Ok(arguments)
    }

    /// One value for each of the callee's parameters. `name` is what the user called.
    pub fn bind_arguments(
        &mut self,
        function: Value,
        callee: &Callee,
        name: &str,
        arguments: &Arguments,
    ) -> Flow<Values> {
        let params = &callee.tree.params;
        let mut positional = arguments.positional();
        let mut bound: Vec<Option<Value>> = Vec::with_capacity(params.len());
        for param in params {
            bound.push(match param.kind {
                ParamKind::PositionalOnly | ParamKind::Ordinary => {
                    positional.split_off_first().copied()
                }
                ParamKind::Rest => Some(self.tuple(std::mem::take(&mut positional))),
                ParamKind::KeywordOnly | ParamKind::Keywords => None,
            });
        }
        let refuse = |frame: &Self, problem: String| {
            frame
                .error(format!("`{name}` {problem}"))
                .help("check the call against the function's parameters")
        };
        if !positional.is_empty() {
            return Err(refuse(
                self,
                format!("got {} more arguments than it takes", positional.len()),
            ));
        }
        let takes_any = params.last().is_some_and(|last| last.kind == ParamKind::Keywords);
        let mut others = Arguments::default();
        for (keyword, value) in arguments.named() {
            let takes = |param: &Param| {
                param.name == *keyword
                    && matches!(param.kind, ParamKind::Ordinary | ParamKind::KeywordOnly)
            };
            let problem = match (params.iter().position(takes), callee.home) {
                (Some(index), _) if bound[index].replace(value).is_none() => continue,
                (Some(_), _) => format!("got two values for `{keyword}`"),
                (None, _) if takes_any => {
                    others.keywords.push(keyword.clone());
                    others.values.push(value);
                    continue;
                }
                (None, Home::Library(_)) => {
                    format!("does not support the keyword `{keyword}` in compiled code")
                }
                (None, Home::Host(_)) => format!("has no parameter `{keyword}`"),
            };
            return Err(refuse(self, problem));
        }
        if takes_any {
            let ty = keywords_type(others.keywords, self.types(&others.values));
            bound[params.len() - 1] = Some(self.pack(ty, &others.values));
        }
        let complete =
            params.iter().zip(bound).map(|(param, value)| match (value, &param.default) {
                (Some(value), _) => Ok(value),
                (None, Some(default)) => self.default(function, callee, &param.name, default),
                (None, None) => {
                    Err(refuse(self, format!("is missing its argument `{}`", param.name)))
                }
            });
        complete.collect()
    }

    fn default(
        &mut self,
        function: Value,
        callee: &Callee,
        param: &Name,
        default: &Expr,
    ) -> Flow<Value> {
        if let Some(value) = self.closure_default(function, param) {
            return Ok(value);
        }
        match callee.home {
            Home::Host(function) => self.ask(Question::Default, function, param),
            Home::Library(LibraryId(id)) if param == ELEMENTS => {
                let closed = Elements { open: None, types: Vec::new() };
                let elements =
                    if self.in_library() { closed } else { self.open_elements(id as usize) };
                Ok(self.body.new_value(elements.into()))
            }
            Home::Library(_) => {
                let outer = self
                    .foreign
                    .replace((callee.home, self.foreign.map_or(self.span, |(_, call)| call)));
                let value = self.expression(default);
                self.foreign = outer;
                value
            }
        }
    }
}
