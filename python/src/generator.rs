//! A compiled generator in Python's hands. It keeps the memory and the arguments of the call that
//! made it, and each step calls the same code again with the generator's state.

use std::cell::RefCell;

use keelback_backend_wasm::Instance;
use keelback_runtime::Word;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::backend::{self, Executable, Machine};
use crate::marshal::guest::Guest;
use crate::marshal::native::Native;
use crate::marshal::{self, Memory, Words, containers, instances};
use crate::package::{Lean, UnderGil};
use crate::specialization::{Call, Specialization};

#[pyclass(frozen, module = "keelback._native")]
pub struct Generator(UnderGil<Inner>);

struct Inner {
    specialization: Py<Specialization>,
    /// `None` once it has finished.
    running: RefCell<Option<Running>>,
}

/// Its references to Python objects are only used, and dropped, with the GIL held.
struct Running {
    memory: Kept,
    /// The entry's arguments, among them the state, of which we own a share.
    arguments: Words,
    state: Word,
}

enum Kept {
    Native(Native<'static>),
    /// The guest borrows the instance, and is dropped first.
    Wasm(Option<Guest<'static, 'static, Instance>>, *mut Instance),
}

// SAFETY: it is only reached through `UnderGil`, and nothing in it belongs to one thread.
unsafe impl Send for Running {}

impl Generator {
    pub fn start<'py>(
        specialization: &Bound<'py, Specialization>,
        call: &Call<'_, 'py>,
    ) -> Lean<Bound<'py, PyAny>> {
        // SAFETY: only lifetimes change. See `Running` for why the GIL is held whenever it matters.
        let call: &Call<'_, 'static> = unsafe { std::mem::transmute(call) };
        let mut memory = match call.code.program.executable(call.py)? {
            Executable::Native(_) => Kept::Native(Native::new(true, true)),
            Executable::Wasm(code) => {
                Kept::Wasm(None, Box::into_raw(Box::new(backend::instantiate(code)?)))
            }
        };
        let mut arguments = Words::new();
        match &mut memory {
            Kept::Native(native) => call.push_arguments(native, &mut arguments)?,
            Kept::Wasm(guest, instance) => {
                // SAFETY: the instance lasts until `memory` is dropped.
                let new =
                    Guest::new(unsafe { &mut **instance }, call.values.iter().chain(call.hidden))?;
                call.push_arguments(guest.insert(new), &mut arguments)?
            }
        };
        let mut running = Running { memory, arguments, state: 0 };
        running.step(call)?;
        let inner = Inner {
            specialization: specialization.clone().unbind(),
            running: RefCell::new(Some(running)),
        };
        Ok(Bound::new(specialization.py(), Self(UnderGil::new(inner)))?.into_any())
    }
}

#[pymethods]
impl Generator {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        let inner = self.0.get(py);
        let mut running = inner.running.try_borrow_mut().map_err(|_| already_running())?;
        let Some(unfinished) = &mut *running else { return Ok(None) };
        // SAFETY: the GIL is held for as long as the token is used.
        let call = inner.specialization.get().resumption(unsafe { Python::assume_attached() });
        let item = unfinished.step(&call);
        running.take_if(|_| !matches!(item, Ok(Some(_))));
        item.map_err(|error| *error)
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.0.get(py).running.try_borrow_mut().map_err(|_| already_running())?.take();
        Ok(())
    }
}

fn already_running() -> PyErr {
    PyValueError::new_err("generator already executing")
}

impl Running {
    fn step(&mut self, call: &Call<'_, 'static>) -> Lean<Option<Py<PyAny>>> {
        let Self { memory, arguments, state } = self;
        match (memory, call.code.program.executable(call.py)?) {
            (Kept::Native(native), Executable::Native(code)) => {
                step(call, code, native, arguments, state)
            }
            (Kept::Wasm(Some(guest), _), _) => {
                guest.forget_results();
                guest.copy_in()?;
                step(call, &(), guest, arguments, state)
            }
            _ => unreachable!("the memory was made for this code"),
        }
    }
}

fn step<M: Machine<'static>>(
    call: &Call<'_, 'static>,
    code: &M::Code,
    machine: &mut M,
    arguments: &mut Words,
    state: &mut Word,
) -> Lean<Option<Py<PyAny>>> {
    let interface = &call.code.interface;
    let mut results = Words::new();
    instances::refresh(machine)?;
    call.invoke(code, machine, arguments, &mut results)?;
    let &[started, has_item, ref item @ ..] = &results[..] else { unreachable!("they come first") };
    if *state == 0 {
        *state = started;
        arguments[interface.params.iter().map(|ty| ty.leaf_count()).sum::<usize>() - 1] = started;
    }
    let copied = containers::copy_back(machine, call.objects);
    let ty = interface.item().expect("it yields");
    // SAFETY: a step that has an item gives us its leaves.
    let item =
        (has_item != 0).then(|| unsafe { marshal::take(call.py, machine, call.objects, ty, item) });
    if machine.has_ledger() {
        machine.ledger().forget_results();
        instances::forget_results(machine);
    }
    copied.and(item.transpose()).map(|item| item.map(Bound::unbind))
}

impl Drop for Running {
    fn drop(&mut self) {
        let heap = match &mut self.memory {
            Kept::Native(native) => native.heap(),
            Kept::Wasm(guest, _) => guest.as_mut().expect("it was made before this").heap(),
        };
        // SAFETY: we own a share of it.
        unsafe { heap.release(self.state) };
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if let Self::Wasm(guest, instance) = self {
            guest.take();
            // SAFETY: it came from a box, and nothing borrows it any more.
            backend::retire(&mut *unsafe { Box::from_raw(*instance) });
        }
    }
}
