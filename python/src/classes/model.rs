//! What all instances of one jitclass share: their layout, and what calling them runs.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use keelback_compiler::class::{self, Call, Selection};
use keelback_ir::low::Target;
use keelback_syntax::{Diagnostic, Name};
use keelback_types::{Composite, Type};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit, intern};
use rustc_hash::FxHashSet;

use crate::dispatcher::Dispatcher;
use crate::host::LiveHost;
use crate::marshal::fields::Fields;
use crate::objects::Objects;
use crate::package::{self, Lean, UnderGil};
use crate::parameters::Arguments;
use crate::typing;

/// Beyond these, the oldest choice of a method is forgotten.
const MOST_CHOICES: usize = 64;

#[pyclass(frozen, module = "keelback._native")]
pub struct Model {
    /// Every description of the class shares this, so that all code agrees on it.
    pub layout: Arc<OnceLock<Arc<Composite>>>,
    /// Any of its dispatchers, whose options the questions to the compiler take.
    context: Py<Dispatcher>,
    /// Its `__call__`. Without one, a call goes through its table.
    call: Option<Py<Dispatcher>>,
    state: UnderGil<State>,
}

#[derive(Default)]
struct State {
    fields: OnceCell<Fields>,
    choices: RefCell<Rc<Vec<Rc<Choice>>>>,
}

/// The method that a call table gives for arguments of some types.
struct Choice {
    types: Vec<Type>,
    keywords: Vec<Name>,
    objects: Objects,
    method: Py<Dispatcher>,
}

impl Model {
    /// That of the class itself, and not of a base.
    pub fn of<'py>(class: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Self>> {
        let py = class.py();
        Ok(class.getattr(intern!(py, "__dict__"))?.get_item(intern!(py, "_model_"))?.cast_into()?)
    }

    /// Works out the layout when it is first needed, by when deferred types are defined.
    pub fn prepare(&self, class: &Bound<'_, PyAny>) -> PyResult<&Fields> {
        let fields = &self.state.get(class.py()).fields;
        if let Some(fields) = fields.get() {
            return Ok(fields);
        }
        let own = super::required(class)?;
        let layout = self.consult(class.py(), Objects::default(), |host, target| {
            class::layout(host, &own, target)
        })?;
        Ok(fields.get_or_init(|| Fields::new(layout)))
    }

    /// Those of a class that has instances.
    #[inline]
    pub fn fields(&self, py: Python<'_>) -> &Fields {
        self.state.get(py).fields.get().expect("it was prepared before any instance was made")
    }

    fn consult<T>(
        &self,
        py: Python<'_>,
        objects: Objects,
        question: impl FnOnce(&LiveHost, Target) -> Result<T, Diagnostic>,
    ) -> PyResult<T> {
        let (context, restless) = (self.context.bind(py), FxHashSet::default());
        let host = LiveHost::new(context, objects, &restless);
        let target = context.get().settings(py).backend.target();
        let answer = keelback_compiler::contain(|| question(&host, target));
        host.finish().interruption.map_or(Ok(()), Err)?;
        match answer {
            Ok(answer) => answer.map_err(|refusal| package::typing_error(py, &refusal)),
            Err(failure) => Err(package::internal_error(py, &format!("{failure:?}"))),
        }
    }

    /// The method that these arguments call. The instance is not among them.
    #[inline]
    pub fn method<'py>(
        &self,
        instance: &Bound<'py, PyAny>,
        arguments: Arguments<'_, 'py>,
    ) -> Lean<Bound<'py, Dispatcher>> {
        let py = instance.py();
        if let Some(call) = &self.call {
            return Ok(call.bind(py).clone());
        }
        let choices = self.state.get(py).choices.borrow().clone();
        match choices.iter().find(|choice| choice.applies(arguments)) {
            Some(choice) => Ok(choice.method.bind(py).clone()),
            None => Ok(Python::attach(|_| self.choose(&instance.get_type(), arguments))?),
        }
    }

    #[cold]
    fn choose<'py>(
        &self,
        class: &Bound<'py, PyType>,
        arguments: Arguments<'_, 'py>,
    ) -> PyResult<Bound<'py, Dispatcher>> {
        let (py, mut objects) = (class.py(), Objects::default());
        let keywords: Vec<Name> =
            arguments.names().iter().map(|it| it.to_string().into()).collect();
        let (types, selection) = self.select(class, arguments.values, &keywords, &mut objects)?;
        let method: Bound<'_, Dispatcher> = match selection {
            Selection::Method(name) => class.getattr(name.as_str())?.cast_into()?,
            Selection::None(refusal) => {
                let lines = [&refusal.message].into_iter().chain(&refusal.notes).cloned();
                return Err(PyTypeError::new_err(lines.collect::<Vec<_>>().join("\n  ")));
            }
        };
        let choices = &self.state.get(py).choices;
        let mut all = Vec::clone(&choices.borrow());
        all.drain(..all.len().saturating_sub(MOST_CHOICES));
        all.push(Rc::new(Choice { types, keywords, objects, method: method.clone().unbind() }));
        choices.replace(Rc::new(all));
        Ok(method)
    }

    fn select(
        &self,
        class: &Bound<'_, PyType>,
        values: &[Bound<'_, PyAny>],
        keywords: &[Name],
        objects: &mut Objects,
    ) -> PyResult<(Vec<Type>, Selection)> {
        let (py, own) = (class.py(), super::required(class)?);
        let mut types = Vec::new();
        for value in values {
            match typing::type_of(value, objects) {
                Ok(ty) => types.push(ty),
                Err(typing::Refusal::Unsupported(reason)) => {
                    let (class, given) = (own.short_name(), package::class_name(&value.get_type()));
                    let refusal =
                        Diagnostic::new(format!("{class} has no method accepting {given}"));
                    return Ok((types, Selection::None(refusal.note(reason.message))));
                }
                Err(refusal) => return Err(refusal.into_error(py, package::typing_error)),
            }
        }
        let call = Call { class: &own, types: &types, keywords };
        let selection = self.consult(py, objects.clone_ref(py), |host, target| {
            class::select(host, &call, target)
        })?;
        Ok((types, selection))
    }
}

impl Choice {
    #[inline]
    fn applies(&self, arguments: Arguments<'_, '_>) -> bool {
        let names = arguments.names();
        (self.types.len(), self.keywords.len()) == (arguments.values.len(), names.len())
            && arguments.values.iter().zip(&self.types).all(|(it, ty)| typing::has_type(it, ty))
            && names
                .iter()
                .zip(&self.keywords)
                .all(|(name, ours)| name.eq(ours.as_str()).unwrap_or(false))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(context: Py<Dispatcher>, call: Option<Py<Dispatcher>>) -> Self {
        Self { layout: Arc::default(), context, call, state: UnderGil::new(State::default()) }
    }

    /// The name of the method that these values select, or `None`.
    fn resolve(
        &self,
        class: &Bound<'_, PyType>,
        values: &Bound<'_, PyTuple>,
    ) -> PyResult<Option<String>> {
        Ok(match self.select(class, values.as_slice(), &[], &mut Objects::default())?.1 {
            Selection::Method(name) => Some(name.into()),
            Selection::None(_) => None,
        })
    }

    /// Each method in the call table, and whether it has a guard.
    #[staticmethod]
    fn table(class: &Bound<'_, PyType>) -> PyResult<Vec<(String, bool)>> {
        let entries = super::describe::entries(class)?;
        Ok(entries.into_iter().map(|(name, guard)| (name.into(), guard.is_some())).collect())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.context)?;
        visit.call(&self.call)?;
        let Ok(choices) = self.state.during_collection(&visit).choices.try_borrow() else {
            return Ok(());
        };
        choices.iter().try_for_each(|choice| {
            visit.call(&choice.method).and_then(|()| choice.objects.traverse(visit))
        })
    }
}
