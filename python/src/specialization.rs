//! A function compiled for one signature and one state of the names that it reads.

use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::rc::Rc;
use std::slice;

use keelback_backend_native::Spared;
use keelback_compiler::{Compiled, Failure, Host, Signature};
use keelback_ir::low::ErrorId;
use keelback_runtime::{Context, Word};
use keelback_syntax::{Diagnostic, Location};
use keelback_types::Type;
use keelback_types::typed::{Interface, Topic};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit};
use rustc_hash::FxHashSet;

use crate::backend::{self, Backend, Executable, Invocation, Machine, Program};
use crate::borrowing::Detached;
use crate::dispatcher::Dispatcher;
use crate::environment::{self, Gil};
use crate::generator::Generator;
use crate::guard::{Guard, Key};
use crate::host::LiveHost;
use crate::marshal::{self, Words, containers, guest::Guest, native::Native};
use crate::objects::Objects;
use crate::package::{self, Lean, UnderGil};
use crate::parameters::Values;
use crate::settings::{Interpreter, Settings};
use crate::streams::Streams;
use crate::{exception, loans, type_objects, typing};

#[pyclass(frozen, module = "keelback._native")]
pub struct Specialization(UnderGil<Inner>);

struct Inner {
    signature: Signature,
    /// Other argument types, which are converted to the signature's.
    converted: RefCell<Rc<Vec<Vec<Type>>>>,
    guards: Vec<Guard>,
    /// The indices of the guards that are not checked as their values are passed.
    unpassed: Vec<usize>,
    objects: Objects,
    /// `None` if the function cannot be compiled, which is not worth finding out on each call.
    code: Option<Code>,
}

pub struct Code {
    pub program: Program,
    pub interface: Interface,
    variables: Vec<(Location, Type)>,
    result_words: usize,
    /// Whether an array that is passed in may outlive the call, or come back from it.
    keeps_arrays: bool,
    /// Likewise for a text. One that comes back is copied, so only an object can keep it.
    keeps_texts: bool,
    /// Whether it is given objects that Python can change while it runs.
    shares_objects: bool,
    gil: Gil,
    /// Whether the original function may run after a result that the types cannot hold.
    reruns: bool,
}

pub enum Outcome<'py> {
    Returned(Bound<'py, PyAny>),
    Raised(Box<PyErr>),
    Interpret,
}

impl Specialization {
    /// Compiles. If that fails, the specialization stands for the interpreter, and comes with why.
    pub fn new(
        dispatcher: &Bound<'_, Dispatcher>,
        signature: &Signature,
        mut objects: Objects,
        restless: &FxHashSet<Key>,
    ) -> PyResult<(Self, Option<Diagnostic>)> {
        let py = dispatcher.py();
        let settings = dispatcher.get().settings(py);
        let declared = Type::tuple(signature.params.iter().chain(&signature.result).cloned());
        objects.include(py, &objects.named_by(py, &declared));
        let host = LiveHost::new(dispatcher, objects, restless);
        let compiled = compile(&host, signature, &settings, &mut |_, _| {});
        let mut findings = host.finish();
        if let Some(interruption) = findings.interruption {
            return Err(interruption);
        }
        let (code, failure) = match compiled
            .and_then(|c| Code::new(dispatcher, c, &settings, findings.shares_stream))
        {
            Ok(code) => (Some(code), None),
            Err(Failure::Rejected(diagnostic)) => (None, Some(diagnostic)),
            Err(Failure::Internal(problem)) if settings.interpreter == Interpreter::Never => {
                return Err(package::internal_error(py, &problem));
            }
            Err(Failure::Internal(problem)) => (None, Some(Diagnostic::new(problem))),
        };
        if failure.is_some() {
            findings.guards.push(crate::overloads::guard_all(py)?);
        }
        let passed = || code.iter().flat_map(|code| &code.interface.globals);
        let is_unpassed = |&index: &usize| passed().all(|(id, _)| id.0 as usize != index);
        let this = Self(UnderGil::new(Inner {
            unpassed: (0..findings.guards.len()).filter(is_unpassed).collect(),
            signature: signature.clone(),
            converted: RefCell::default(),
            guards: findings.guards,
            objects: findings.objects,
            code,
        }));
        if failure.is_none() && package::debugs_inference(py) {
            let show = package::find(py, "keelback.inspection.show_inference")?;
            show.call1((dispatcher, this.arguments(py)?, this.result(py)?, this.variables(py)?))?;
        }
        Ok((this, failure))
    }

    /// Runs, unless the arguments have other types or a name has changed.
    #[inline(always)]
    pub fn try_call<'py>(
        this: &Bound<'py, Self>,
        values: &[Bound<'py, PyAny>],
    ) -> Option<Outcome<'py>> {
        let py = this.py();
        let inner = this.get().0.get(py);
        let applies = (have_types(values, &inner.signature.params) || inner.converts(values))
            && inner.unpassed.iter().all(|&index| inner.guards[index].holds(py));
        if !applies {
            return None;
        }
        let Some(code) = &inner.code else { return Some(Outcome::Interpret) };
        let mut hidden = Values::new();
        inner.read_hidden(py, code, &mut hidden)?;
        let call = Call { py, code, objects: &inner.objects, values, hidden: &hidden };
        Some(match code.interface.yields {
            false if code.keeps_arrays && values.iter().any(loans::is_loan) => {
                loans::with_copies(values, |values| Call { values, ..call }.start())
            }
            false => call.start(),
            true => Generator::start(this, &call).map_or_else(Outcome::Raised, Outcome::Returned),
        })
    }

    /// A call that has its arguments already.
    pub fn resumption<'a, 'py: 'a>(&'a self, py: Python<'py>) -> Call<'a, 'py> {
        let code = self.code(py).expect("it made a generator");
        Call { py, code, objects: self.objects(py), values: &[], hidden: &[] }
    }

    pub fn signature<'a>(&'a self, py: Python<'_>) -> &'a Signature {
        &self.0.get(py).signature
    }

    pub fn objects<'a>(&'a self, py: Python<'_>) -> &'a Objects {
        &self.0.get(py).objects
    }

    /// The places that no longer hold what was compiled for.
    pub fn changes(&self, py: Python<'_>) -> Vec<Key> {
        let failing = self.0.get(py).guards.iter().filter(|guard| !guard.holds(py));
        failing.map(|guard| guard.key.clone()).collect()
    }

    /// Takes arguments of these types too, by converting them.
    pub fn accept(&self, py: Python<'_>, types: Vec<Type>) {
        Rc::make_mut(&mut self.0.get(py).converted.borrow_mut()).push(types);
    }

    pub fn accept_only_own(&self, py: Python<'_>) {
        self.0.get(py).converted.take();
    }

    /// The present values of the hidden arguments, unless one has changed type.
    pub fn hidden<'py>(&self, py: Python<'py>) -> Option<Values<'py>> {
        let mut hidden = Values::new();
        self.0.get(py).read_hidden(py, self.code(py).ok()?, &mut hidden).map(|()| hidden)
    }

    pub fn code<'a>(&'a self, py: Python<'_>) -> PyResult<&'a Code> {
        let code = self.0.get(py).code.as_ref();
        code.ok_or_else(|| PyValueError::new_err("the function runs in the interpreter"))
    }
}

impl Inner {
    #[inline(always)]
    fn read_hidden<'py>(
        &self,
        py: Python<'py>,
        code: &Code,
        hidden: &mut Values<'py>,
    ) -> Option<()> {
        for (id, _) in &code.interface.globals {
            let guard = &self.guards[id.0 as usize];
            hidden.push(guard.place.read(py).filter(|value| guard.accepts(Some(value)))?);
        }
        Some(())
    }

    fn converts(&self, values: &[Bound<'_, PyAny>]) -> bool {
        let converted = self.converted.borrow().clone();
        converted.iter().any(|types| have_types(values, types))
    }
}

#[inline]
fn have_types(values: &[Bound<'_, PyAny>], types: &[Type]) -> bool {
    values.len() == types.len()
        && values.iter().zip(types).all(|(value, ty)| typing::has_type(value, ty))
        && containers::typing::has_aliases(values, types)
}

fn compile(
    host: &LiveHost<'_, '_>,
    signature: &Signature,
    settings: &Settings,
    observe: keelback_compiler::Observer<'_>,
) -> Result<Compiled, Failure> {
    let request = keelback_compiler::Settings {
        target: settings.backend.target(),
        track_changes: settings.interpreter == Interpreter::AsFallback,
        verify: settings.verify,
    };
    let compiled = keelback_compiler::compile(host, host.entry(), signature, request, observe)?;
    let interface @ Interface { result, errors, callbacks, .. } = &compiled.interface;
    let leaving = callbacks
        .iter()
        .map(|callback| &callback.arguments)
        .chain([interface.item().unwrap_or(result)]);
    if let Some(ty) = errors.values().chain(leaving).find(|ty| !marshal::can_return(ty)) {
        let tree = &host.function(host.entry()).map_err(Failure::Rejected)?.tree;
        let at = Location { source: tree.source.clone(), span: tree.span };
        let diagnostic = Diagnostic::new(format!("a value of type {ty} cannot be given to Python"))
            .label(at, "when this is called from Python")
            .help("return numbers, tuples, arrays or containers");
        return Err(Failure::Rejected(diagnostic));
    }
    Ok(compiled)
}

impl Code {
    fn new(
        dispatcher: &Bound<'_, Dispatcher>,
        compiled: Compiled,
        settings: &Settings,
        shares_stream: bool,
    ) -> Result<Self, Failure> {
        let Compiled { module, interface, variables, .. } = compiled;
        let backend = settings.backend;
        let (py, program) = (dispatcher.py(), Program::new(module, settings));
        if !dispatcher.get().is_being_decorated(py) {
            program.generate(py).map_err(Failure::Internal)?;
        }
        let inputs = || interface.params.iter().chain(interface.globals.iter().map(|(_, ty)| ty));
        let outputs = || interface.errors.values().chain([&interface.result]);
        let has_object = |ty: &Type| ty.mentions(&|inner| matches!(inner, Type::Object(_)));
        let has_array =
            |ty: &Type| ty.mentions(&|inner| matches!(inner, Type::Array(_) | Type::Pointer(_)));
        let keeps_texts =
            interface.calls_interpreter() || inputs().chain(outputs()).any(has_object);
        let keeps_arrays = keeps_texts || outputs().any(has_array);
        Ok(Self {
            program,
            variables,
            result_words: interface.result.leaf_count(),
            keeps_arrays,
            keeps_texts,
            shares_objects: inputs().any(has_object) && !matches!(backend, Backend::Wasm),
            gil: match (settings.nogil && !shares_stream, inputs().any(Type::holds_references)) {
                // Copying arrays back from a guest would undo other threads' writes.
                (_, true) if matches!(backend, Backend::Wasm) => Gil::Held,
                (true, _) => Gil::Released,
                (_, true) => Gil::Held,
                _ => Gil::Shared,
            },
            reruns: settings.interpreter == Interpreter::AsFallback && !interface.yields,
            interface,
        })
    }
}

/// One call into compiled code.
pub struct Call<'a, 'py> {
    pub py: Python<'py>,
    pub code: &'a Code,
    pub objects: &'a Objects,
    pub values: &'a [Bound<'py, PyAny>],
    pub hidden: &'a [Bound<'py, PyAny>],
}

impl<'py> Call<'_, 'py> {
    #[inline(always)]
    fn start(&self) -> Outcome<'py> {
        let result = match self.code.program.executable(self.py) {
            Err(error) => Err(error),
            Ok(Executable::Native(code)) => {
                self.run(code, &mut Native::new(self.code.keeps_arrays, self.code.keeps_texts))
            }
            Ok(Executable::Wasm(code)) => backend::in_instance(code, |instance| {
                let mut guest = Guest::new(instance, self.values.iter().chain(self.hidden))?;
                let result = self.run(&(), &mut guest);
                marshal::instances::unlink(&mut guest)?;
                result
            }),
        };
        match result {
            Ok(Some(object)) => Outcome::Returned(object),
            Ok(None) => Outcome::Interpret,
            Err(error) => Outcome::Raised(error),
        }
    }

    /// `None` if the original function is to run instead.
    #[inline(always)]
    fn run<M: Machine<'py>>(
        &self,
        code: &M::Code,
        machine: &mut M,
    ) -> Lean<Option<Bound<'py, PyAny>>> {
        let mut words = Words::new();
        self.push_arguments(machine, &mut words)?;
        let mut results = Words::new();
        if !self.invoke(code, machine, &words, &mut results)? {
            return Ok(None);
        }
        let copied = containers::copy_back(machine, self.objects);
        // SAFETY: we own the result's leaves after a success.
        let result = unsafe {
            marshal::take(self.py, machine, self.objects, &self.code.interface.result, &results)
        };
        copied.and(result).map(Some)
    }

    /// A generator's state is left null.
    #[inline(always)]
    pub fn push_arguments(&self, machine: &mut impl Machine<'py>, words: &mut Words) -> Lean<()> {
        let interface = &self.code.interface;
        for (value, ty) in self.values.iter().zip(&interface.params) {
            marshal::push(machine, value, ty, words)?;
        }
        if interface.yields {
            words.push(0);
        }
        for (value, (_, ty)) in self.hidden.iter().zip(&interface.globals) {
            marshal::push(machine, value, ty, words)?;
        }
        Ok(())
    }

    /// Runs on arguments that `machine` has pushed. False if the original function is to run instead.
    #[inline(always)]
    pub fn invoke<M: Machine<'py>>(
        &self,
        code: &M::Code,
        machine: &mut M,
        arguments: &[Word],
        results: &mut Words,
    ) -> Lean<bool> {
        (0..self.code.result_words).for_each(|_| results.push(0));
        let (streams, callbacks) =
            (Streams::new(machine.stream_handles()), &self.code.interface.callbacks);
        let mut environment =
            environment::Interpreter::new(self.code.gil, streams, callbacks, self.objects);
        environment.spared = self.code.shares_objects.then(Spared::default);
        let _detached = (self.code.shares_objects && self.code.gil == Gil::Released)
            .then(|| Detached::begin(self.py));
        let mut context = MaybeUninit::uninit();
        let call =
            Invocation { arguments, results, context: &mut context, environment: &mut environment };
        // SAFETY: the words are the leaves that the interface lists, and `machine` keeps them live.
        unsafe {
            if machine.run(self.py, code, call)? {
                return Ok(true);
            }
            Python::attach(|_| self.fail(machine, context.as_ptr(), environment.error.take()))
                .map(|()| false)
        }
    }

    /// The call's exception, unless the original function is to run instead.
    ///
    /// # Safety
    /// `context` is that of a call that has just failed.
    #[cold]
    pub unsafe fn fail(
        &self,
        machine: &mut impl Machine<'py>,
        context: *const Context,
        stopped: Option<Box<PyErr>>,
    ) -> Lean<()> {
        let (py, interface) = (self.py, &self.code.interface);
        // SAFETY: a failure sets the scalar fields, and `trace_len` sites.
        let (id, has_changed, trace) = unsafe {
            let sites = Context::TRACE_SITES.min((*context).trace_len as usize);
            let trace = slice::from_raw_parts((&raw const (*context).trace).cast(), sites);
            (ErrorId::from_u32((*context).error), (*context).changed != 0, trace)
        };
        let error = match (interface.errors.get(id).filter(|_| id != ErrorId::STOPPED), stopped) {
            (Some(ty), _) => {
                // SAFETY: the payload starts with the pending error's leaves, which we own.
                let exception = unsafe {
                    let payload = (&raw const (*context).payload).cast();
                    marshal::take(
                        py,
                        machine,
                        self.objects,
                        ty,
                        slice::from_raw_parts(payload, ty.leaf_count()),
                    )
                };
                exception.map_or_else(|error| *error, PyErr::from_value)
            }
            (None, Some(error)) => *error,
            (None, None) => package::internal_error(py, "compiled code failed for no known reason"),
        };
        if self.code.reruns && !has_changed && error.is_instance_of::<PyOverflowError>(py) {
            return Ok(());
        }
        containers::copy_back(machine, self.objects)?;
        Err(exception::with_traceback(py, error, trace, interface).into())
    }
}

/// A variable's line, its name and its type.
type Variable<'py> = (u32, String, Bound<'py, PyAny>);

#[pymethods]
impl Specialization {
    #[getter]
    fn is_compiled(&self, py: Python<'_>) -> bool {
        self.0.get(py).code.is_some()
    }

    #[getter]
    fn arguments<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        type_objects::all_to_python(py, &self.signature(py).params)
    }

    #[getter]
    fn result<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let interface = &self.code(py)?.interface;
        match interface.item() {
            Some(item) => {
                package::find(py, "keelback.types.Opaque")?.call1((format!("generator({item})"),))
            }
            None => type_objects::to_python(py, &interface.result),
        }
    }

    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Vec<Variable<'py>>> {
        let variable = |(at, ty): &(Location, Type)| {
            Ok((at.line(), at.text().to_owned(), type_objects::to_python(py, ty)?))
        };
        self.code(py)?.variables.iter().map(variable).collect()
    }

    /// The line, the source and the text of each, and whether it is about parallelism.
    #[getter]
    fn remarks(&self, py: Python<'_>) -> PyResult<Vec<(u32, String, String, bool)>> {
        let remarks = self.code(py)?.interface.remarks.iter();
        Ok(remarks
            .map(|it| {
                (
                    it.location.line(),
                    it.location.text().into(),
                    it.text.clone(),
                    it.topic == Topic::Parallelism,
                )
            })
            .collect())
    }

    #[getter]
    fn tier(&self, py: Python<'_>) -> PyResult<Option<(&'static str, u64)>> {
        Ok(self.code(py)?.program.tier())
    }

    fn llvm(&self, py: Python<'_>) -> PyResult<String> {
        backend::llvm_ir(&self.code(py)?.program.module)
            .map_err(|e| package::internal_error(py, &e))
    }

    fn assembly(&self, py: Python<'_>) -> PyResult<String> {
        backend::assembly(&self.code(py)?.program.module)
            .map_err(|e| package::internal_error(py, &e))
    }

    /// Compiles again, to give the name and the text of each stage.
    fn stages(&self, dispatcher: &Bound<'_, Dispatcher>) -> PyResult<Vec<(String, String)>> {
        let (py, restless, mut stages) = (dispatcher.py(), FxHashSet::default(), Vec::new());
        let host = LiveHost::new(dispatcher, self.objects(py).clone_ref(py), &restless);
        let settings = dispatcher.get().settings(py);
        let compiled = compile(&host, self.signature(py), &settings, &mut |name, text| {
            stages.push((name.to_owned(), text.to_string()));
        });
        match compiled {
            Ok(_) => Ok(stages),
            Err(Failure::Rejected(diagnostic)) => Err(package::typing_error(py, &diagnostic)),
            Err(Failure::Internal(problem)) => Err(package::internal_error(py, &problem)),
        }
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        let inner = self.0.during_collection(&visit);
        inner.guards.iter().try_for_each(|guard| guard.traverse(visit))?;
        inner.objects.traverse(visit)
    }
}
