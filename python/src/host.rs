//! The compiler's questions, answered from live objects.

use std::cell::RefCell;
use std::sync::Arc;

use keelback_compiler::class::{HostClass, Subject};
use keelback_compiler::overload::{Offer, Overload, Overloaded, Reply};
use keelback_compiler::{Binding, Host, HostFunction, InterpretedBlock};
use keelback_syntax::{Diagnostic, INVALID_SYNTAX, Location, Source, parse_function, tree};
use keelback_types::{HostId, Inlining, Static, Type};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFunction, PyString, PyType};
use rustc_hash::FxHashSet;

use crate::classes::describe::{self, Members};
use crate::classes::{self, model::Model};
use crate::dispatcher::Dispatcher;
use crate::guard::{Entry, Expected, Guard, Key, Place};
use crate::objects::Objects;
use crate::parameters::{self, Parameters};
use crate::type_objects;
use crate::typing::{self, Refusal};
use crate::{marshal, overloads, package, streams};

/// Serves one compilation of `entry`.
pub struct LiveHost<'a, 'py> {
    entry: &'a Bound<'py, Dispatcher>,
    /// Places whose values are to be passed on each call, because they keep changing.
    restless: &'a FxHashSet<Key>,
    findings: RefCell<Findings>,
}

/// What a compilation depends on.
#[derive(Default)]
pub struct Findings {
    /// A hidden argument's [`HostId`] is the index of its guard.
    pub guards: Vec<Guard>,
    pub objects: Objects,
    /// Whether the code draws from a random stream that all threads share.
    pub shares_stream: bool,
    /// Such as a `KeyboardInterrupt`: no fault of the function's, and to be raised as it is.
    pub interruption: Option<PyErr>,
}

impl Host for LiveHost<'_, '_> {
    fn function(&self, id: HostId) -> Result<Arc<HostFunction>, Diagnostic> {
        let object = self.findings.borrow().objects.get(self.entry.py(), id);
        if !object.is_instance_of::<PyFunction>() && !object.is_instance_of::<Dispatcher>() {
            return Err(Diagnostic::new("compiled code has only the overloads of this function"));
        }
        let (function, dispatcher) = self.resolve(id);
        let code = parameters::code_of(&function).to_owned();
        self.findings.borrow_mut().guards.push(Guard {
            key: (function.as_ptr().addr(), "__code__".into()),
            place: Place::Code(function.clone().unbind()),
            expected: Expected::Same(code.unbind()),
        });
        let tree = self.tree(&function)?;
        Ok(Arc::new(match dispatcher {
            Some(dispatcher) => dispatcher.get().describe(function.py(), tree),
            None => HostFunction {
                tree,
                options: None,
                inlining: Inlining::Auto,
                locals: Vec::new(),
                signatures: Vec::new(),
            },
        }))
    }

    fn global(&self, id: HostId, name: &str) -> Result<Binding, Diagnostic> {
        let (function, dispatcher) = self.resolve(id);
        let (holder, place) = self.check(place_of_name(&function, name))?;
        self.bind((holder, name.into()), place, dispatcher.as_ref(), || {
            Diagnostic::new(format!("name `{name}` is not defined"))
                .help("define it before the first call")
        })
    }

    fn attribute(&self, namespace: HostId, name: &str) -> Result<Binding, Diagnostic> {
        let py = self.entry.py();
        let object = self.findings.borrow().objects.get(py, namespace);
        if !object.is_instance_of::<PyModule>() {
            let key = (object.as_ptr().addr(), name.into());
            let place = Place::Attribute(object.unbind(), PyString::intern(py, name).unbind());
            return self.bind(key, place, None, || {
                Diagnostic::new(format!("there is no attribute `{name}`"))
            });
        }
        // Asking first lets a lazy module import what it offers, and put it in its dict.
        let value = self.check(object.getattr_opt(name))?;
        let module = self.check(object.cast::<PyModule>().map_err(PyErr::from))?;
        let entry = Entry::new(module.dict(), name);
        let place = match (value, entry.read(py)) {
            (Some(value), Some(found)) if value.is(&found) => Place::Entry(entry),
            _ => Place::Attribute(object.clone().unbind(), PyString::intern(py, name).unbind()),
        };
        self.bind((module.dict().as_ptr().addr(), name.into()), place, None, || {
            let module = module.name().map(|name| name.to_string()).unwrap_or_default();
            Diagnostic::new(format!("module `{module}` has no attribute `{name}`"))
        })
    }

    fn stream(&self, module: &str, is_shared: bool) -> Result<Binding, Diagnostic> {
        let py = self.entry.py();
        let streams = self.check(py.import("keelback.streams"))?;
        let (holder, place) = if is_shared {
            (streams.dict().into_any(), Place::Entry(Entry::new(streams.dict(), module)))
        } else {
            let own = self.check(streams.getattr("_own"))?;
            (own.clone(), Place::Attribute(own.unbind(), PyString::intern(py, module).unbind()))
        };
        let missing = || Diagnostic::new(format!("there is no random stream for `{module}`"));
        let value = place.read(py).ok_or_else(missing)?;
        let ty = streams::Kind::discover(&value)?.ok_or_else(missing)?.ty();
        // Not through `bind`, as freezing would tie all threads to one thread's stream.
        let mut findings = self.findings.borrow_mut();
        findings.shares_stream |= is_shared;
        let (key, expected) =
            ((holder.as_ptr().addr(), module.into()), Expected::Argument(ty.clone()));
        findings.guards.push(Guard { key, place, expected });
        Ok(Binding::Variable(ty.clone(), HostId(findings.guards.len() as u64 - 1)))
    }

    fn interpreted(&self, block: &InterpretedBlock) -> Result<(HostId, Vec<Type>), Diagnostic> {
        let ((function, _), py) = (self.resolve(block.function), self.entry.py());
        let Location { source, span } = &block.statement;
        let line_start = source.text[..span.start as usize].rfind('\n').map_or(0, |end| end + 1);
        let text = &source.text[line_start..span.end as usize];
        let prepared = (|| {
            let declared = block.outputs.iter().map(|(name, ty)| {
                let ty = match ty {
                    Static::Type(ty) => type_objects::to_python(py, ty),
                    text => Objects::default().materialize(py, text),
                };
                Ok((name.as_str(), ty?))
            });
            let inputs: Vec<_> = block.inputs.iter().map(|name| name.as_str()).collect();
            let arguments = (
                function,
                text,
                block.statement.line(),
                inputs,
                declared.collect::<PyResult<Vec<_>>>()?,
            );
            let prepared = package::find(py, "keelback.interpreted.prepare")?.call1(arguments)?;
            let (callable, types): (Bound<'_, PyAny>, Vec<Bound<'_, PyAny>>) =
                prepared.extract()?;
            Ok((callable, types.iter().map(type_objects::declared).collect::<PyResult<_>>()?))
        })();
        let (callable, types) = self.check(prepared)?;
        Ok((self.findings.borrow_mut().objects.keep(&callable), types))
    }

    fn default(&self, id: HostId, param: &str) -> Result<Binding, Diagnostic> {
        let missing = || Diagnostic::new(format!("the parameter `{param}` has lost its default"));
        if let Some(class) = classes::find(self.entry.py(), id) {
            let all =
                classes::ask(class.py(), "defaults", &class).and_then(|it| Ok(it.cast_into()?));
            let key = (class.as_ptr().addr(), format!("{param}=").into());
            return self.bind(
                key,
                Place::Entry(Entry::new(self.check(all)?, param)),
                None,
                missing,
            );
        }
        let (function, dispatcher) = self.resolve(id);
        let default = self.check(Parameters::of(&function))?.default_named(function.py(), param);
        let key = (function.as_ptr().addr(), param.into());
        let place = Place::Default(function.unbind(), default.ok_or_else(missing)?);
        self.bind(key, place, dispatcher.as_ref(), missing)
    }

    fn adapter(&self, function: HostId, ty: &Type) -> Result<Binding, Diagnostic> {
        let py = self.entry.py();
        let function = self.findings.borrow().objects.get(py, function);
        let adapter = self.check(crate::foreign::adapter(&function, ty))?;
        self.check(adapter.getattr("current"))?;
        let key = (adapter.as_ptr().addr(), "current".into());
        let place = Place::Attribute(adapter.unbind(), PyString::intern(py, "current").unbind());
        let guards = &mut self.findings.borrow_mut().guards;
        guards.push(Guard { key, place, expected: Expected::Argument(ty.clone()) });
        Ok(Binding::Variable(ty.clone(), HostId(guards.len() as u64 - 1)))
    }

    fn overloads(&self, of: Overloaded<'_>) -> Vec<Overload> {
        let findings = &mut *self.findings.borrow_mut();
        match overloads::find(self.entry.py(), of, &mut findings.objects) {
            Ok(None) => {}
            Ok(Some((overloads, guard))) => {
                if findings.guards.iter().all(|known| known.key != guard.key) {
                    findings.guards.push(guard);
                }
                return overloads;
            }
            Err(error) => _ = findings.interruption.get_or_insert(error),
        }
        Vec::new()
    }

    fn implementation(&self, offer: &Offer) -> Reply {
        let findings = &mut *self.findings.borrow_mut();
        findings.interruption.is_none().then_some(()).ok_or(None)?;
        // A fault in the user's typing function is theirs to see, with its traceback.
        overloads::reply(self.entry.py(), offer, &mut findings.objects).unwrap_or_else(|error| {
            findings.interruption = Some(error);
            Err(None)
        })
    }

    fn class(&self, id: HostId) -> Result<Arc<HostClass>, Diagnostic> {
        let (py, mut objects) = (self.entry.py(), Objects::default());
        let class = self.findings.borrow().objects.get(py, id);
        let class = class.cast::<PyType>().expect("the id is a class's");
        let described = self.check(describe::describe(class, &mut objects))?;
        // A jitclass lets none of its methods change.
        let members =
            Model::of(class).is_err().then(|| self.check(Members::of(class))).transpose()?;
        let mut findings = self.findings.borrow_mut();
        findings.objects.include(py, &objects);
        findings.guards.extend(members.map(|members| Guard {
            key: (class.as_ptr().addr(), "__dict__".into()),
            expected: Expected::Same(members.known.clone_ref(py)),
            place: Place::Members(members),
        }));
        Ok(Arc::new(described))
    }

    fn accepts(&self, id: HostId, subject: Subject<'_>) -> Result<bool, Diagnostic> {
        let predicate = self.findings.borrow().objects.get(self.entry.py(), id);
        // A fault in the user's guard is theirs to see, with its traceback.
        classes::predicates::call(&predicate, subject).map_err(|error| {
            self.findings.borrow_mut().interruption.get_or_insert(error);
            Diagnostic::new("a guard raised an exception")
        })
    }
}

impl<'a, 'py> LiveHost<'a, 'py> {
    pub fn new(
        entry: &'a Bound<'py, Dispatcher>,
        objects: Objects,
        restless: &'a FxHashSet<Key>,
    ) -> Self {
        let findings = RefCell::new(Findings { objects, ..Findings::default() });
        Self { entry, restless, findings }
    }

    pub fn entry(&self) -> HostId {
        self.findings.borrow_mut().objects.keep(self.entry.as_any())
    }

    pub fn finish(self) -> Findings {
        self.findings.into_inner()
    }

    fn resolve(&self, id: HostId) -> (Bound<'py, PyFunction>, Option<Bound<'py, Dispatcher>>) {
        let py = self.entry.py();
        let object = self.findings.borrow().objects.get(py, id);
        match object.cast::<Dispatcher>() {
            Ok(dispatcher) => (dispatcher.get().function(py).clone(), Some(dispatcher.clone())),
            Err(_) => (object.cast_into().expect("the id is a function's"), None),
        }
    }

    /// The one place where a function becomes a syntax tree.
    fn tree(&self, function: &Bound<'py, PyFunction>) -> Result<Arc<tree::Function>, Diagnostic> {
        let py = function.py();
        let find = package::find(py, "keelback.source.find");
        let found: Option<(String, String, u32)> =
            self.check(find.and_then(|find| find.call1((function,))?.extract()))?;
        let parsed = found.map(|(path, text, line)| parse_function(Source::new(path, text, line)));
        let refusal = match parsed {
            Some(Ok(tree)) => return Ok(tree),
            Some(Err(refusal)) if !refusal.message.starts_with(INVALID_SYNTAX) => {
                return Err(refusal);
            }
            refused => refused.and_then(Result::err),
        };
        let rebuilt = package::find(py, "keelback.source.rebuild")
            .and_then(|rebuild| rebuild.call1((function,))?.extract());
        let (text, lines) = self.check(rebuilt).map_err(|problem| refusal.unwrap_or(problem))?;
        let path = self.check(parameters::code_of(function).getattr("co_filename"))?.to_string();
        parse_function(Arc::new(Source { path, text, first_line: 1, rebuilt_from: Some(lines) }))
    }

    /// Reads a place, and guards what the compilation may assume of it.
    fn bind(
        &self,
        mut key: Key,
        mut place: Place,
        reader: Option<&Bound<'py, Dispatcher>>,
        missing: impl FnOnce() -> Diagnostic,
    ) -> Result<Binding, Diagnostic> {
        let py = self.entry.py();
        let freezer =
            reader.into_iter().chain([self.entry]).find(|d| d.get().settings(py).freeze_globals);
        let mut value = place.read(py);
        if matches!(place, Place::Global { .. } | Place::Cell(_))
            && self.check(self.entry.get().is_about_to_be(py, &key.1, value.as_ref()))?
        {
            value = Some(self.entry.clone().into_any());
        }
        if let (Some(first), Some(freezer)) = (&value, freezer) {
            (key, place) = self.check(freezer.get().freeze(&key, first.clone()))?;
            value = place.read(py);
        }
        let mut findings = self.findings.borrow_mut();
        let Findings { guards, objects, .. } = &mut *findings;
        let expected = match &value {
            Some(value) => expectation(value, self.restless.contains(&key), objects)
                .map_err(Refusal::into_diagnostic),
            None => Err(missing()),
        };
        // Functions of one module share its names, and so their guards.
        let known =
            guards.iter().position(|guard| guard.key == key && guard.accepts(value.as_ref()));
        let binding = expected.as_ref().map_err(Diagnostic::clone).map(|expected| match expected {
            Expected::Constant(_, ty, leaves) => Binding::Constant(ty.clone(), leaves.clone()),
            Expected::Argument(ty) => {
                Binding::Variable(ty.clone(), HostId(known.unwrap_or(guards.len()) as u64))
            }
            _ => unreachable!("a usable value is a constant or an argument"),
        });
        if known.is_none() {
            let unusable = |_| Expected::Unusable(value.map(|value| value.get_type().unbind()));
            guards.push(Guard { key, place, expected: expected.unwrap_or_else(unusable) });
        }
        binding
    }

    fn check<T>(&self, result: PyResult<T>) -> Result<T, Diagnostic> {
        result.map_err(|error| {
            let diagnostic = package::reason(self.entry.py(), &error);
            if !error.is_instance_of::<PyException>(self.entry.py()) {
                self.findings.borrow_mut().interruption.get_or_insert(error);
            }
            diagnostic
        })
    }
}

fn expectation(
    value: &Bound<'_, PyAny>,
    is_restless: bool,
    objects: &mut Objects,
) -> Result<Expected, Refusal> {
    let ty = typing::constant_type(value, objects)?;
    if ty.holds_references() {
        return typing::type_of(value, objects).map(Expected::Argument);
    }
    if is_restless
        && let Ok(ty) = typing::type_of(value, objects)
        && !ty.is_static()
    {
        return Ok(Expected::Argument(ty));
    }
    let leaves =
        marshal::constant_leaves(value, &ty).map_err(|e| Diagnostic::new(e.to_string()))?;
    Ok(Expected::Constant(value.clone().unbind(), ty, leaves))
}

/// Where `function` finds a name that is not its own, and the address of what holds that.
fn place_of_name(function: &Bound<'_, PyFunction>, name: &str) -> PyResult<(usize, Place)> {
    let free: Vec<String> = parameters::code_of(function).getattr("co_freevars")?.extract()?;
    if let Some(index) = free.iter().position(|free| free == name) {
        let cell = function.getattr("__closure__")?.get_item(index)?;
        return Ok((cell.as_ptr().addr(), Place::Cell(cell.unbind())));
    }
    let dict = |name| PyResult::Ok(function.getattr(name)?.cast_into::<PyDict>()?);
    let globals = dict("__globals__")?;
    let holder = globals.as_ptr().addr();
    let builtins = Entry::new(dict("__builtins__")?, name);
    Ok((holder, Place::Global { globals: Entry::new(globals, name), builtins }))
}
