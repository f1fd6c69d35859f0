//! A decorated function: finds, or compiles, the specialization for each call.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::rc::Rc;
use std::sync::Arc;

use keelback_compiler::{Host, HostFunction, Signature};
use keelback_syntax::{Diagnostic, Location, tree};
use keelback_types::Type;
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFunction, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::guard::{Entry, Key, Place};
use crate::host::LiveHost;
use crate::objects::Objects;
use crate::package::{self, Lean, UnderGil};
use crate::parameters::{Arguments, Parameters, Values};
use crate::settings::{Given, Interpreter, Settings};
use crate::specialization::{Outcome, Specialization};
use crate::typing::{self, Refusal};
use crate::{literals, type_objects, vectorcall};

/// Beyond these, the oldest specialization is dropped.
const MOST_SPECIALIZATIONS: usize = 256;
const MOST_FOR_ONE_SIGNATURE: usize = 8;
/// A name that has forced this many compilations becomes a hidden argument.
const CHANGES_BEFORE_PASSING: u32 = 2;
/// Other threads may rebind names during a compilation, but not for ever.
const MOST_ATTEMPTS: usize = 16;

#[pyclass(frozen, subclass, module = "keelback._native")]
pub struct Dispatcher {
    slot: vectorcall::Slot,
    function: Py<PyFunction>,
    /// Of [`Specialization`]s, oldest first.
    specializations: Py<PyList>,
    /// Under `freeze_globals`, the value that each name had when it was first read.
    frozen: Py<PyDict>,
    state: UnderGil<State>,
}

struct State {
    parameters: RefCell<Rc<Parameters>>,
    settings: RefCell<Rc<Settings>>,
    /// If there are any, no other signature is compiled.
    declared: RefCell<Vec<Signature>>,
    changes: RefCell<FxHashMap<Key, u32>>,
    has_warned: Cell<bool>,
    is_being_decorated: Cell<bool>,
}

/// How a call that found no specialization goes on.
enum Next {
    SearchAgain,
    Interpret,
}

impl Dispatcher {
    #[inline(always)]
    pub fn call<'py>(
        this: &Bound<'py, Self>,
        arguments: Arguments<'_, 'py>,
    ) -> Lean<Bound<'py, PyAny>> {
        let (py, dispatcher) = (this.py(), this.get());
        let function = dispatcher.function(py);
        for _ in 0..MOST_ATTEMPTS {
            let parameters = dispatcher.parameters(py)?;
            let mut bound = Values::new();
            let values = if parameters.are_given_by(arguments) {
                arguments.values
            } else if parameters.bind(function, arguments, &mut bound)? {
                &bound
            } else {
                // The arguments do not fit, so this only raises Python's own error.
                return arguments.pass_to(function);
            };
            let next = match dispatcher.search(py, values) {
                Some(Outcome::Returned(result)) => return Ok(result),
                Some(Outcome::Raised(error)) => return Err(error),
                Some(Outcome::Interpret) => Next::Interpret,
                None => Python::attach(|_| Self::specialize(this, &parameters, values))?,
            };
            if let Next::Interpret = next {
                return arguments.pass_to(function);
            }
        }
        Err(PyRuntimeError::new_err("the names that the function reads keep changing type").into())
    }

    /// Runs the newest specialization that applies.
    #[inline(always)]
    fn search<'py>(&self, py: Python<'py>, values: &[Bound<'py, PyAny>]) -> Option<Outcome<'py>> {
        let list = self.specializations.bind(py);
        let mut index = list.len();
        loop {
            // A guard may have run code that shortened the list.
            index = index.min(list.len()).checked_sub(1)?;
            // SAFETY: the index is in range, and the list is ours and holds only specializations.
            let found = unsafe { list.get_item_unchecked(index).cast_into_unchecked() };
            if let Some(outcome) = Specialization::try_call(&found, values) {
                return Some(outcome);
            }
        }
    }

    #[cold]
    fn specialize(
        this: &Bound<'_, Self>,
        parameters: &Parameters,
        values: &[Bound<'_, PyAny>],
    ) -> PyResult<Next> {
        let (py, dispatcher) = (this.py(), this.get());
        if dispatcher.settings(py).interpreter == Interpreter::Always {
            return Ok(Next::Interpret);
        }
        let declared = dispatcher.state.get(py).declared.borrow().clone();
        let mut objects = Objects::default();
        let mut types = Vec::new();
        for (index, value) in values.iter().enumerate() {
            match typing::type_of(value, &mut objects) {
                Ok(ty) => types.push(ty),
                Err(Refusal::Unsupported(_)) if !declared.is_empty() => {
                    return Err(no_match(values, &declared));
                }
                Err(refusal) => return Self::refuse(this, parameters, index, refusal),
            }
        }
        crate::marshal::containers::typing::mark_aliases(values, &mut types);
        if declared.is_empty() {
            Self::compile(this, Signature { params: types, result: None }, objects, values)?;
        } else {
            let best = Signature::select(&declared, &types);
            let signature = declared[best.ok_or_else(|| no_match(values, &declared))?].clone();
            Self::compile(this, signature, Objects::default(), &[])?.get().accept(py, types);
        }
        Ok(Next::SearchAgain)
    }

    /// Deals with an argument that compiled code cannot take.
    fn refuse(
        this: &Bound<'_, Self>,
        parameters: &Parameters,
        index: usize,
        refusal: Refusal,
    ) -> PyResult<Next> {
        let (py, dispatcher) = (this.py(), this.get());
        let falls_back = dispatcher.settings(py).interpreter == Interpreter::AsFallback;
        if falls_back && dispatcher.state.get(py).has_warned.get() {
            return Ok(Next::Interpret);
        }
        match refusal {
            Refusal::Overflow if falls_back => Ok(Next::Interpret),
            Refusal::Overflow => Err(refusal.into_error(py, package::typing_error)),
            _ if parameters.ignore_if_unread(py, index)? => Ok(Next::SearchAgain),
            Refusal::Unsupported(mut diagnostic) => {
                let restless = FxHashSet::default();
                let host = LiveHost::new(this, Objects::default(), &restless);
                if let Ok(function) = host.function(host.entry()) {
                    let tree = &function.tree;
                    let at =
                        Location { source: tree.source.clone(), span: tree.params[index].span };
                    diagnostic = diagnostic.label(at, "passed as this argument");
                }
                dispatcher.fall_back(py, &diagnostic).map(|()| Next::Interpret)
            }
        }
    }

    /// Compiles ahead of any call.
    fn prepare(this: &Bound<'_, Self>, signature: Signature, objects: Objects) -> PyResult<()> {
        if this.get().settings(this.py()).interpreter != Interpreter::Always {
            Self::compile(this, signature, objects, &[])?;
        }
        Ok(())
    }

    /// The specialization for `signature` and the present values of names, which it adds if need be.
    /// If the function needs constants, it is specialized on some of the `values`, if they are given.
    fn compile<'py>(
        this: &Bound<'py, Self>,
        mut signature: Signature,
        objects: Objects,
        values: &[Bound<'_, PyAny>],
    ) -> PyResult<Bound<'py, Specialization>> {
        let (py, dispatcher) = (this.py(), this.get());
        let mut earlier = dispatcher.specializations(py);
        earlier.retain(|other| other.get().signature(py).params == signature.params);
        if let Some(newest) = earlier.last() {
            signature.result = signature.result.or(newest.get().signature(py).result.clone());
        }
        let mut same = earlier.iter().rev().filter(|other| *other.get().signature(py) == signature);
        if let Some(current) = same.find(|other| other.get().changes(py).is_empty()) {
            return Ok(current.clone());
        }
        let changed = earlier.last().map(|newest| newest.get().changes(py));
        let restless = dispatcher.note_changes(py, changed.unwrap_or_default());
        let build =
            |restless| Specialization::new(this, &signature, objects.clone_ref(py), restless);
        let none = FxHashSet::default();
        let (new, failure) = match build(&restless)? {
            // Some values, such as an index into a mixed tuple, have to be constants.
            (_, Some(_)) if !restless.is_empty() => build(&none)?,
            built => built,
        };
        if let Some(failure) = failure {
            if !values.is_empty()
                && let Some(literal) =
                    literals::signature(this, &signature, values, &objects, &failure)
            {
                return Self::compile(this, literal, objects, &[]);
            }
            dispatcher.fall_back(py, &failure)?;
        }
        let (new, list) = (Bound::new(py, new)?, dispatcher.specializations.bind(py));
        list.append(&new)?;
        if earlier.len() >= MOST_FOR_ONE_SIGNATURE {
            list.index(&earlier[0]).map_or(Ok(()), |oldest| list.del_item(oldest))?;
        } else if list.len() > MOST_SPECIALIZATIONS {
            list.del_item(0)?;
        }
        Ok(new)
    }

    /// Counts the changes, and gives the places that have changed too often.
    fn note_changes(&self, py: Python<'_>, changed: Vec<Key>) -> FxHashSet<Key> {
        let mut counts = self.state.get(py).changes.borrow_mut();
        changed.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
        let often = counts.iter().filter(|(_, count)| **count >= CHANGES_BEFORE_PASSING);
        often.map(|(key, _)| key.clone()).collect()
    }

    /// Under `@njit`, the error. Under `@jit`, a warning the first time.
    fn fall_back(&self, py: Python<'_>, reason: &Diagnostic) -> PyResult<()> {
        if self.settings(py).interpreter == Interpreter::Never {
            return Err(package::typing_error(py, reason));
        }
        let has_warned = &self.state.get(py).has_warned;
        if !has_warned.get() {
            let name = self.function(py).getattr("__qualname__")?;
            let reason = package::render(py, reason);
            let message = format!("`{name}` runs in the interpreter. Compiling it gave:\n{reason}");
            let message = CString::new(message.trim_end().replace('\0', "\\0"))?;
            PyErr::warn(py, &package::find(py, "keelback.errors.FallbackWarning")?, &message, 1)?;
            has_warned.set(true);
        }
        Ok(())
    }

    #[inline]
    pub fn function<'a, 'py>(&'a self, py: Python<'py>) -> &'a Bound<'py, PyFunction> {
        self.function.bind(py)
    }

    /// Reloaders replace a function's code, and so its parameters.
    #[inline]
    fn parameters(&self, py: Python<'_>) -> Lean<Rc<Parameters>> {
        let current = &self.state.get(py).parameters;
        if !current.borrow().describes(self.function(py)) {
            current.replace(Rc::new(Parameters::of(self.function(py))?));
        }
        Ok(current.borrow().clone())
    }

    pub fn settings(&self, py: Python<'_>) -> Rc<Settings> {
        self.state.get(py).settings.borrow().clone()
    }

    pub fn is_being_decorated(&self, py: Python<'_>) -> bool {
        self.state.get(py).is_being_decorated.get()
    }

    /// Whether `name`, which is now `value`, is this dispatcher's own once the decorator returns.
    pub fn is_about_to_be(
        &self,
        py: Python<'_>,
        name: &str,
        value: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<bool> {
        let function = self.function(py);
        if !self.is_being_decorated(py) || function.getattr("__name__")?.ne(name)? {
            return Ok(false);
        }
        let Some(value) = value else { return Ok(true) };
        // Running a definition again replaces the earlier one.
        let Ok(earlier) = value.cast::<Self>() else { return Ok(false) };
        let earlier = earlier.get().function(py);
        Ok(!earlier.is(function)
            && earlier.getattr("__qualname__")?.eq(function.getattr("__qualname__")?)?)
    }

    pub fn describe(&self, py: Python<'_>, tree: Arc<tree::Function>) -> HostFunction {
        let settings = self.settings(py);
        HostFunction {
            tree,
            options: Some(settings.options),
            inlining: settings.inlining,
            locals: settings.locals.clone(),
            signatures: self.state.get(py).declared.borrow().clone(),
        }
    }

    /// The place that keeps the first value seen under `key`, which is `value` if there was none.
    pub fn freeze(&self, key: &Key, value: Bound<'_, PyAny>) -> PyResult<(Key, Place)> {
        let (frozen, name) = (self.frozen.bind(value.py()), format!("{} in {}", key.1, key.0));
        frozen.call_method1("setdefault", (PyString::intern(value.py(), &name), value))?;
        let place = Place::Entry(Entry::new(frozen.clone(), &name));
        Ok(((frozen.as_ptr().addr(), name.into()), place))
    }

    fn specializations<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, Specialization>> {
        self.specializations.bind(py).iter().flat_map(Bound::cast_into).collect()
    }

    /// Gives a type for each parameter, taking those left out from their defaults.
    pub fn complete(&self, given: &Bound<'_, PyAny>) -> PyResult<Signature> {
        let (py, mut signature) = (given.py(), type_objects::signature(given)?);
        let (function, parameters) =
            (self.function(py), self.parameters(py).map_err(|error| *error)?);
        let count = signature.params.len();
        let default_type = |name: &Py<PyString>| {
            let default = parameters.default_named(py, name.to_str(py).ok()?)?.read(function)?;
            typing::type_of(&default, &mut Objects::default()).ok().filter(is_declarable)
        };
        signature.params.extend(parameters.names().skip(count).map_while(default_type));
        let (name, wanted) = (function.getattr("__qualname__")?, parameters.names().count());
        if signature.params.len() == wanted {
            return Ok(signature);
        }
        Err(PyTypeError::new_err(format!(
            "the signature {given} has {count} argument types, but `{name}` takes {wanted}"
        )))
    }
}

/// Whether the type means the same with no [`Objects`] beside it.
fn is_declarable(ty: &Type) -> bool {
    match ty {
        Type::Tuple(items) => items.iter().all(is_declarable),
        Type::Static(_) => *ty == Type::NONE,
        _ => true,
    }
}

fn no_match(values: &[Bound<'_, PyAny>], declared: &[Signature]) -> PyErr {
    let describe = |value| match typing::type_of(value, &mut Objects::default()) {
        Ok(ty) => {
            type_objects::to_python(value.py(), &ty).map_or(ty.to_string(), |t| t.to_string())
        }
        Err(_) => package::class_name(&value.get_type()),
    };
    let list = |types: Vec<String>| types.join(", ");
    let given = list(values.iter().map(describe).collect());
    let params = |known: &Signature| list(known.params.iter().map(Type::to_string).collect());
    let known: String = declared.iter().map(|known| format!("\n  ({})", params(known))).collect();
    PyTypeError::new_err(format!(
        "No matching definition for argument type(s) {given}\nThe function accepts:{known}"
    ))
}

#[pymethods]
impl Dispatcher {
    #[new]
    fn new(function: Bound<'_, PyFunction>, settings: Given<'_>) -> PyResult<Self> {
        let py = function.py();
        let state = State {
            parameters: RefCell::new(Rc::new(Parameters::of(&function)?)),
            settings: RefCell::new(Rc::new(Settings::new(settings)?)),
            declared: RefCell::default(),
            changes: RefCell::default(),
            has_warned: Cell::new(false),
            is_being_decorated: Cell::new(false),
        };
        Ok(Self {
            slot: vectorcall::Slot::of::<Self>(),
            function: function.unbind(),
            specializations: PyList::empty(py).unbind(),
            frozen: PyDict::new(py).unbind(),
            state: UnderGil::new(state),
        })
    }

    /// Turns on the fast way in for this dispatcher's class.
    fn _install(this: &Bound<'_, Self>) -> PyResult<()> {
        this.get().slot.install(this)
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Arguments::unpack(arguments, keywords, |arguments| Self::call(this, arguments))
    }

    fn __get__<'py>(
        this: Bound<'py, Self>,
        instance: Option<Bound<'py, PyAny>>,
        _class: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        match instance {
            Some(instance) => package::find(this.py(), "types.MethodType")?.call1((this, instance)),
            None => Ok(this.into_any()),
        }
    }

    /// The undecorated function.
    #[getter]
    fn py_func(&self, py: Python<'_>) -> Py<PyFunction> {
        self.function.clone_ref(py)
    }

    #[getter]
    fn _specializations<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, Specialization>> {
        self.specializations(py)
    }

    /// If there are any signatures, calls may use no others.
    fn _restrict(this: &Bound<'_, Self>, signatures: Vec<Bound<'_, PyAny>>) -> PyResult<()> {
        let (dispatcher, state) = (this.get(), this.get().state.get(this.py()));
        let signatures = signatures.iter().map(|signature| dispatcher.complete(signature));
        state.declared.replace(signatures.collect::<PyResult<_>>()?);
        Ok(())
    }

    fn _compile_declared(this: &Bound<'_, Self>) -> PyResult<()> {
        let state = this.get().state.get(this.py());
        let signatures = state.declared.borrow().clone();
        state.is_being_decorated.set(true);
        let mut signatures = signatures.into_iter();
        let outcome = signatures.try_for_each(|it| Self::prepare(this, it, Objects::default()));
        state.is_being_decorated.set(false);
        outcome
    }

    fn _compile(this: &Bound<'_, Self>, signature: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, dispatcher) = (this.py(), this.get());
        let signature = dispatcher.complete(signature)?;
        Self::prepare(this, signature.clone(), Objects::default())?;
        let mut declared = dispatcher.state.get(py).declared.borrow_mut();
        if !declared.is_empty() {
            declared.retain(|other| other.params != signature.params);
            declared.push(signature);
            // The new signature may fit some of the arguments that these convert.
            dispatcher.specializations(py).iter().for_each(|it| it.get().accept_only_own(py));
        }
        Ok(())
    }

    /// Forgets all code and frozen values, then compiles each signature again.
    fn _recompile(this: &Bound<'_, Self>, settings: Given<'_>) -> PyResult<()> {
        let (py, dispatcher) = (this.py(), this.get());
        let (state, earlier) = (dispatcher.state.get(py), dispatcher.specializations(py));
        state.settings.replace(Rc::new(Settings::new(settings)?));
        state.changes.take();
        dispatcher.frozen.bind(py).clear();
        dispatcher.specializations.bind(py).del_slice(0, usize::MAX)?;
        earlier.iter().map(Bound::get).try_for_each(|old| {
            Self::prepare(this, old.signature(py).clone(), old.objects(py).clone_ref(py))
        })
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.function)?;
        visit.call(&self.specializations)?;
        visit.call(&self.frozen)
    }
}
