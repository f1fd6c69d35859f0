//! The Python object for an instance of a jitclass: one share of its block.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use keelback_backend_native::NativeHeap;
use keelback_compiler::class::{flag, wrong_type};
use keelback_compiler::keeps_kinds;
use keelback_runtime::{Heap, Word};
use keelback_types::{Class, ClassKind, Type};
use pyo3::exceptions::{PyAttributeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit, ffi, intern};
use rustc_hash::FxHashMap;

use super::model::Model;
use crate::dispatcher::Dispatcher;
use crate::marshal::fields::Fields;
use crate::marshal::instances;
use crate::objects::Objects;
use crate::package::{self, Lean, UnderGil};
use crate::parameters::{Arguments, Values};
use crate::typing;
use crate::vectorcall::{self, Callable};

#[pyclass(frozen, subclass, module = "keelback._native")]
pub struct Instance {
    slot: vectorcall::Slot,
    model: Py<Model>,
    state: UnderGil<State>,
}

#[derive(Default)]
struct State {
    /// Null only while the object is being made.
    block: Cell<Word>,
    /// The object's own, under which it is in [`OBJECTS`].
    address: Cell<usize>,
    /// Whether compiled code may have it. That reads a field with no flag without any check.
    is_usable: Cell<bool>,
    /// The fields with no flag that are still to be set.
    missing: RefCell<Vec<usize>>,
}

/// The address of the object for each block that has one, so that there is never a second.
static OBJECTS: LazyLock<UnderGil<RefCell<FxHashMap<Word, usize>>>> =
    LazyLock::new(|| UnderGil::new(RefCell::default()));

impl Instance {
    /// The object that a block has already.
    pub fn find(py: Python<'_>, block: Word) -> Option<Bound<'_, PyAny>> {
        let object = std::ptr::with_exposed_provenance_mut(*OBJECTS.get(py).borrow().get(&block)?);
        // SAFETY: an object leaves the table before it is freed. One with no references is dying.
        unsafe { (ffi::Py_REFCNT(object) > 0).then(|| Bound::from_borrowed_ptr(py, object)) }
    }

    /// # Safety
    /// `block` is a live instance of `class` in this process's memory.
    pub unsafe fn over<'py>(class: &Bound<'py, PyAny>, block: Word) -> PyResult<Bound<'py, Self>> {
        let object = Self::without_block(class)?;
        // SAFETY: the block is live.
        unsafe { NativeHeap.retain(block) };
        Self::hold(&object, block);
        object.get().complete(class.py());
        Ok(object)
    }

    /// A new instance with no field set.
    pub fn blank<'py>(class: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Self>> {
        let (py, object) = (class.py(), Self::without_block(class)?);
        let fields = object.get().fields(py);
        Self::hold(&object, fields.allocate(&mut NativeHeap)?);
        let missing =
            (0..fields.ty.class.fields.len()).filter(|&it| flag(&fields.ty, it).is_none());
        let state = object.get().state.get(py);
        state.missing.replace(missing.collect());
        state.is_usable.set(state.missing.borrow().is_empty());
        Ok(object)
    }

    fn without_block<'py>(class: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Self>> {
        let (py, model) = (class.py(), Model::of(class)?);
        model.get().prepare(class)?;
        let new = py.get_type::<Self>().getattr(intern!(py, "__new__"))?;
        let object: Bound<'_, Self> = new.call1((class, model))?.cast_into()?;
        object.get().slot.offer(&object);
        Ok(object)
    }

    /// Takes over a share of `block`.
    fn hold(this: &Bound<'_, Self>, block: Word) {
        let (state, address) = (this.get().state.get(this.py()), this.as_ptr().expose_provenance());
        state.block.set(block);
        state.address.set(address);
        OBJECTS.get(this.py()).borrow_mut().insert(block, address);
    }

    /// Notes that every field with no flag has been set, by something other than this object.
    pub fn complete(&self, py: Python<'_>) {
        let state = self.state.get(py);
        state.missing.take();
        state.is_usable.set(true);
    }

    #[inline]
    pub fn fields(&self, py: Python<'_>) -> &Fields {
        self.model.get().fields(py)
    }

    #[inline]
    pub fn block(&self, py: Python<'_>) -> Word {
        self.state.get(py).block.get()
    }

    /// The object, if it is an instance of this very jitclass.
    #[inline]
    pub fn of<'a>(value: &'a Bound<'_, PyAny>, class: &Class) -> Option<&'a Self> {
        let is_one = class.kind == ClassKind::Jit && super::is_of(value, class);
        // SAFETY: every jitclass derives from `Instance`.
        let this = is_one.then(|| unsafe { value.cast_unchecked::<Self>() })?.get();
        (this.block(value.py()) != 0 && this.fields(value.py()).ty.class.origin == class.origin)
            .then_some(this)
    }

    #[inline]
    pub fn is_usable(&self, py: Python<'_>) -> bool {
        self.state.get(py).is_usable.get()
    }

    /// Why compiled code may not have it.
    pub fn incompleteness(&self, py: Python<'_>) -> Option<String> {
        if self.block(py) == 0 {
            return Some("this object was not made by calling its class".into());
        }
        let (class, state) = (&self.fields(py).ty.class, self.state.get(py));
        let field =
            &class.fields[*state.missing.borrow().first().filter(|_| !self.is_usable(py))?];
        Some(format!("the field `{field}` of this `{}` has not been set", class.short_name()))
    }
}

impl Callable for Instance {
    #[inline]
    fn enter<'py>(
        this: &Bound<'py, Self>,
        arguments: Arguments<'_, 'py>,
    ) -> Lean<Bound<'py, PyAny>> {
        let method = this.get().model.get().method(this, arguments)?;
        let mut values = Values::new();
        values.push(this.clone().into_any());
        arguments.values.iter().for_each(|value| values.push(value.clone()));
        Dispatcher::enter(&method, Arguments { values: &values, ..arguments })
    }
}

#[pymethods]
impl Instance {
    #[new]
    fn new(model: Py<Model>) -> Self {
        let (slot, state) = (vectorcall::Slot::of::<Self>(), UnderGil::new(State::default()));
        Self { slot, model, state }
    }

    #[classmethod]
    fn _blank<'py>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, Self>> {
        Self::blank(class)
    }

    /// Runs the class's compiled `__init__`, which sets every field that has no flag.
    fn _initialize(
        this: &Bound<'_, Self>,
        arguments: &Bound<'_, PyTuple>,
        keywords: &Bound<'_, PyDict>,
    ) -> PyResult<()> {
        let (py, state) = (this.py(), this.get().state.get(this.py()));
        let init = this.getattr(intern!(py, "__init__"))?;
        let was_usable = state.is_usable.replace(this.get().block(py) != 0);
        let outcome = init.call(arguments, Some(keywords));
        state.is_usable.set(was_usable);
        outcome.map(|_| this.get().complete(py))
    }

    fn _require_complete(&self, py: Python<'_>) -> PyResult<()> {
        self.incompleteness(py).map_or(Ok(()), |problem| Err(PyAttributeError::new_err(problem)))
    }

    /// The `__call__` of a class that can be called.
    #[pyo3(signature = (*arguments, **keywords))]
    fn _call<'py>(
        this: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Arguments::unpack(arguments, keywords, |arguments| Self::enter(this, arguments))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.model)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the interpreter frees objects while it holds the GIL, and we own one share.
        unsafe {
            let py = Python::assume_attached();
            let (state, mut objects) = (self.state.get(py), OBJECTS.get(py).borrow_mut());
            if objects.get(&state.block.get()) == Some(&state.address.get()) {
                objects.remove(&state.block.get());
            }
            drop(objects);
            NativeHeap.release(state.block.get());
        }
    }
}

/// The descriptor of a field. Subclasses have their base's fields first, so one serves them all.
#[pyclass(frozen, module = "keelback._native")]
pub struct Field(usize);

impl Field {
    fn place<'a>(&self, instance: &'a Bound<'_, Instance>) -> PyResult<(&'a Fields, Word)> {
        let (py, instance) = (instance.py(), instance.get());
        match instance.block(py) {
            block if block != 0 && self.0 < instance.fields(py).ty.class.fields.len() => {
                Ok((instance.fields(py), block))
            }
            _ => Err(PyTypeError::new_err("this object does not have that field")),
        }
    }
}

#[pymethods]
impl Field {
    #[new]
    fn new(index: usize) -> Self {
        Self(index)
    }

    fn __get__<'py>(
        this: Bound<'py, Self>,
        instance: Option<Bound<'py, Instance>>,
        _class: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let Some(instance) = instance else { return Ok(this.into_any()) };
        let (py, index, (fields, block)) = (this.py(), this.get().0, this.get().place(&instance)?);
        // SAFETY: the object owns a share of its block, which has these fields.
        unsafe {
            let is_set = match flag(&fields.ty, index) {
                Some(flag) => fields.read(&mut NativeHeap, block, flag)?[0] != 0,
                None => !instance.get().state.get(py).missing.borrow().contains(&index),
            };
            if !is_set {
                return Err(PyAttributeError::new_err(keelback_compiler::class::unset(
                    &fields.ty.class,
                    index,
                )));
            }
            instances::shown(instances::get_field(py, fields, block, index)?)
        }
    }

    fn __set__(&self, instance: &Bound<'_, Instance>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, index, (fields, block)) = (value.py(), self.0, self.place(instance)?);
        let held = &fields.ty.fields[index];
        let value = instances::as_held(value, held)?;
        if let Some(given) = misfit(&value, held) {
            return Err(PyTypeError::new_err(wrong_type(&fields.ty.class, index, held, &given)));
        }
        // SAFETY: the object owns a share of its block, which has these fields.
        unsafe {
            instances::set_field(fields, block, index, &value)?;
            if let Some(flag) = flag(&fields.ty, index) {
                fields.write(&mut NativeHeap, block, flag, &[1])?;
            }
        }
        let state = instance.get().state.get(py);
        if !state.is_usable.get() {
            state.missing.borrow_mut().retain(|&other| other != index);
            state.is_usable.set(state.missing.borrow().is_empty());
        }
        Ok(())
    }
}

/// How the value's type reads, if a field cannot take it.
fn misfit(value: &Bound<'_, PyAny>, held: &Type) -> Option<String> {
    if held.members().iter().any(|member| typing::has_type(value, member)) {
        return None;
    }
    match typing::stored_type(value, &mut Objects::default()) {
        Ok(given) => (!keeps_kinds(&given, held)).then(|| given.to_string()),
        Err(typing::Refusal::Overflow) => Some("an int of more than 64 bits".into()),
        Err(_) => Some(package::class_name(&value.get_type())),
    }
}
