//! Calls: of functions, classes, builtins and intrinsics.

use keelback_ir::{Value, Values};
use keelback_library::library;
use keelback_syntax::tree::{Argument, Expr, ExprKind};
use keelback_types::typed::{Kind, Op};
use keelback_types::{Class, ClassKind, Composite, Home, Origin, Static, Type};
use std::sync::Arc;

use crate::Signature;
use crate::arguments::Arguments;
use crate::classes::method_namespace;
use crate::coerce::Conversion;
use crate::compilation::{Callee, Instance};
use crate::failure::{Blame, Flow, Stop, describe, describe_all};
use crate::frame::Frame;

impl Frame<'_, '_> {
    pub fn call_expression(&mut self, callee: &Expr, written: &[Argument]) -> Flow<Value> {
        let function = self.expression(callee)?;
        if let Some(Static::Builtin(path)) = self.as_static(function)
            && matches!(path.as_str(), "numpy.array" | "numpy.asarray")
            && let Some(array) = self.array_comprehension(written)?
        {
            return Ok(array);
        }
        let evaluate = match (self.ty(function), written) {
            (Type::Static(Static::Builtin(path)), [Argument::Positional(items)])
                if path == "builtins.tuple" =>
            {
                return self.all_items(items).map(|items| self.tuple(&items));
            }
            (Type::Static(Static::Builtin(path)), _) if path == "builtins.print" => {
                return self.print(written);
            }
            (Type::Static(Static::Builtin(path)), _) if path == "intrinsics.reject" => {
                Self::message
            }
            (Type::Static(Static::Builtin(path)), _) if path.starts_with("numpy.") => {
                Self::array_like
            }
            (Type::Static(Static::Class(class)), _) if class.kind == ClassKind::Exception => {
                Self::message
            }
            (Type::Static(Static::Builtin(_)), _) => Self::transient,
            (Type::Record(method), _)
                if method.class.kind == ClassKind::BoundMethod
                    && matches!(
                        method.fields[0],
                        Type::Static(Static::Function(Home::Library(_)))
                    ) =>
            {
                let is_numpys = method_namespace(&method.fields[1]).starts_with("numpy.");
                // An index means one thing as a list, and another as a tuple.
                let at = library().export("numpy.ufunc.at").map(Home::Library);
                let takes_index =
                    at.is_some_and(|at| method.fields[0] == Static::Function(at).into());
                if is_numpys && !takes_index { Self::array_like } else { Self::transient }
            }
            _ => Self::expression,
        };
        let arguments = self.arguments(written, evaluate)?;
        self.call(function, &arguments)
    }

    /// `print` takes each argument alone, so unions need no call for every combination of their
    /// members, and a starred argument may have any length.
    fn print(&mut self, written: &[Argument]) -> Flow<Value> {
        let mut values = Values::new();
        let count = written.iter().take_while(|it| matches!(it, Argument::Positional(_))).count();
        for argument in &written[..count] {
            let Argument::Positional(expr) = argument else { unreachable!("it was counted") };
            let ExprKind::Starred(items) = &expr.kind else {
                values.push(self.expression(expr)?);
                continue;
            };
            let items = self.read_only(items)?;
            match self.known_items(items)? {
                Some(items) => values.extend(items),
                None => values.push(self.call_export("hooks.spread", &[items])?),
            }
        }
        let mut arguments = self.arguments(&written[count..], Self::expression)?;
        arguments.values.insert_from_slice(0, &values);
        self.call_builtin("builtins.print", &arguments)
    }

    pub fn call_positional(&mut self, function: Value, values: &[Value]) -> Flow<Value> {
        self.call(function, &values.into())
    }

    pub fn call_export(&mut self, path: &str, values: &[Value]) -> Flow<Value> {
        let function =
            self.definition(library().export(path).ok_or_else(|| self.not_in_library(path))?)?;
        self.call_positional(function, values)
    }

    /// A call that leaves the function's overloads aside.
    pub fn call_as_defined(&mut self, function: Value, arguments: &Arguments) -> Flow<Value> {
        match self.ty(function).clone() {
            Type::Union(_) => {
                self.for_members(&[function], &|frame, function| frame.call(function[0], arguments))
            }
            Type::Static(Static::Builtin(path)) => match path.strip_prefix("intrinsics.") {
                Some(name) => self.intrinsic(name, arguments),
                None => self.for_members(&arguments.values, &|frame, values| {
                    frame.call_builtin(&path, &arguments.with_values(values))
                }),
            },
            Type::Static(Static::Class(class)) if class.host().is_some() => {
                self.construct_users(&class, arguments)
            }
            Type::Static(Static::Class(class)) => self.construct(class, arguments),
            Type::Record(record) if record.class.kind == ClassKind::BoundMethod => {
                let (method, object) = (self.field(function, 0), self.field(function, 1));
                let arguments = arguments.clone().with_first(object);
                match &record.fields[0] {
                    Type::Static(Static::Str(name)) => {
                        self.call_overloaded_method(name, &arguments)
                    }
                    _ => self.call_on_members(method, &arguments),
                }
            }
            ty => {
                let callee = self.compilation.callee(&ty, self.callee.options);
                if let Some(callee) = callee.map_err(|refusal| self.report(refusal))? {
                    return self.call_function(function, &callee, &callee.tree.name, arguments);
                }
                if let Some(result) = self.call_through_table(function, arguments)? {
                    return Ok(result);
                }
                match self.try_attribute(function, &"__call__".into())? {
                    Some(method) => self.call(method, arguments),
                    None => Err(self.error(format!("{} cannot be called", describe(&ty)))),
                }
            }
        }
    }

    /// Methods of numbers, arrays and types take no unions, so each member gets its own call.
    fn call_on_members(&mut self, method: Value, arguments: &Arguments) -> Flow<Value> {
        let is_users = matches!(self.as_static(method), Some(Static::Function(Home::Host(_))));
        if is_users || matches!(self.ty(arguments.values[0]), Type::Object(_)) {
            return self.call(method, arguments);
        }
        self.for_members(&arguments.values, &|frame, values| {
            frame.call(method, &arguments.with_values(values))
        })
    }

    pub fn is_callable(&mut self, value: Value) -> bool {
        if let Some(class) = self.ty(value).user_class().cloned() {
            return self.described(&class).is_ok_and(|class| {
                class.member("__call__").is_some() || !class.call_entries().is_empty()
            });
        }
        match self.ty(value) {
            _ if self.member(value, "__call__").is_some() => true,
            Type::Static(
                Static::Function(_) | Static::Builtin(_) | Static::Class(_) | Static::Type(_),
            ) => true,
            Type::Record(record) => {
                matches!(record.class.origin, Origin::Closure(_))
                    || record.class.kind == ClassKind::BoundMethod
            }
            _ => false,
        }
    }

    pub fn call_builtin(&mut self, path: &str, arguments: &Arguments) -> Flow<Value> {
        if arguments.keywords.is_empty()
            && let Some(result) = self.builtin_function(path, &arguments.values)?
        {
            return Ok(result);
        }
        let function =
            self.definition(library().export(path).ok_or_else(|| self.not_in_library(path))?)?;
        let ty = self.ty(function).clone();
        match self
            .compilation
            .callee(&ty, self.callee.options)
            .map_err(|refusal| self.report(refusal))?
        {
            Some(callee) => self.call_function(
                function,
                &callee,
                path.trim_start_matches("builtins."),
                arguments,
            ),
            None => self.call(function, arguments),
        }
    }

    fn call_function(
        &mut self,
        function: Value,
        callee: &Callee,
        name: &str,
        arguments: &Arguments,
    ) -> Flow<Value> {
        let mut values = self.bind_arguments(function, callee, name, arguments)?;
        if callee.tree.scope.is_generator {
            if let Home::Host(_) = callee.home {
                values = values.into_iter().map(|value| self.widen(value)).collect::<Flow<_>>()?;
            }
            return Ok(self.pending(function, &values));
        }
        let types = self.types(&values);
        let instance = match callee.home {
            Home::Library(_) => match self.instance(callee, types, None, &arguments.values) {
                // Where a member of an `IntEnum` will not do as itself, its value may.
                Err(Stop::Failed(_))
                    if !self.in_library()
                        && let Some(plain) = self.without_enums(arguments)? =>
                {
                    return self.call_function(function, callee, name, &plain);
                }
                outcome => outcome?,
            },
            Home::Host(_) => {
                let (params, instance) = self.user_instance(callee, types)?;
                for (value, param) in values.iter_mut().zip(&params) {
                    *value = self.convert(*value, param, Conversion::Narrow)?;
                }
                instance
            }
        };
        if instance.is_trivial {
            return Ok(self.body.new_value(instance.result));
        }
        values.extend(matches!(callee.ty, Type::Record(_)).then_some(function));
        let result = self.push(Kind::Call(instance.id), &values, [instance.result])[0];
        if *self.ty(result) == Type::Never { self.unreachable() } else { Ok(result) }
    }

    /// The user's functions are specialized on types, and only on constants if they need them.
    fn user_instance(&mut self, callee: &Callee, types: Vec<Type>) -> Flow<(Vec<Type>, Instance)> {
        let signatures = callee.declared.as_ref().map_or(&[][..], |declared| &declared.signatures);
        if !signatures.is_empty() {
            let Some(index) = Signature::select(signatures, &types) else {
                let message = format!(
                    "no signature of `{}` accepts ({})",
                    callee.tree.name,
                    describe_all(&types)
                );
                return Err(self.error(message).help("convert the arguments, or add a signature"));
            };
            let Signature { params, result } = signatures[index].clone();
            return Ok((params.clone(), self.instance(callee, params, result, &[])?));
        }
        let mut params: Vec<Type> = types.iter().map(Type::stored).collect();
        let mut outcome = self.instance(callee, params.clone(), None, &[]);
        // A constant string often picks between branches whose types conflict.
        let with_strings: Vec<Type> = types.iter().map(Type::widened).collect();
        if matches!(outcome, Err(Stop::Failed(_))) && with_strings != params {
            params = with_strings;
            outcome = self.instance(callee, params.clone(), None, &[]);
        }
        match outcome {
            Err(Stop::Failed(failure)) if failure.wants_constant && params != types => {
                Ok((types.clone(), self.instance(callee, types, None, &[])?))
            }
            outcome => Ok((params, outcome?)),
        }
    }

    /// `shown` are the arguments to name if the library refuses them.
    pub fn instance(
        &mut self,
        callee: &Callee,
        params: Vec<Type>,
        result: Option<Type>,
        shown: &[Value],
    ) -> Flow<Instance> {
        if !self.in_library() {
            self.compilation.user_call = Some(self.location(self.span));
        }
        self.compilation.instance(callee, params, result).map_err(|mut failure| {
            let here = self.location(self.span);
            match (failure.blame, self.in_library()) {
                (Blame::User, true) => {}
                (Blame::User, false) if !failure.diagnostic.notes.is_empty() => {}
                (Blame::User, false) => {
                    let note = format!("called from {}:{}", here.source.path, here.line());
                    failure.diagnostic.notes.push(note);
                }
                (_, true) => *failure.diagnostic = failure.diagnostic.label(here, ""),
                (_, false) => failure.blame_user(here, &self.types(shown)),
            }
            failure.into()
        })
    }

    fn construct(&mut self, class: Arc<Class>, arguments: &Arguments) -> Flow<Value> {
        let is_ours = matches!(class.origin, Origin::Library(_)) && self.in_library();
        if !is_ours && class.kind != ClassKind::Exception {
            return self.call_builtin(&class.name, arguments);
        }
        let mut fields = Values::from_slice(arguments.positional());
        for name in class.fields.iter().skip(fields.len()) {
            fields.extend(
                arguments.named().find(|(keyword, _)| *keyword == name).map(|(_, value)| value),
            );
        }
        if fields.len() != arguments.values.len() || (is_ours && fields.len() != class.fields.len())
        {
            let message = format!("these arguments do not fit `{}`", class.short_name());
            return Err(self.error(message).help("pass each argument by position"));
        }
        if class.kind != ClassKind::Object {
            return Ok(self.pack(Type::record(class, self.types(&fields)), &fields));
        }
        let fields: Values =
            fields.into_iter().map(|field| self.widen(field)).collect::<Flow<_>>()?;
        let ty = Type::Object(Arc::new(Composite { class, fields: self.types(&fields) }));
        ty.elements().inspect(|elements| self.compilation.open.note_built(elements));
        Ok(self.value(Op::New, &fields, ty))
    }
}
