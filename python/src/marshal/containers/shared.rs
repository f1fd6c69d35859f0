//! The base of `keelback.typed.List` and `keelback.typed.Dict`: one share of a library object.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use keelback_backend_native::NativeHeap;
use keelback_runtime::{Heap, Word};
use keelback_types::{ClassKind, Composite, Elements, Type};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::blocks::{Column, Plan};
use super::{Kind, copy_in, typing};
use crate::marshal::native::Native;
use crate::marshal::{Memory, Reader};
use crate::objects::Objects;
use crate::package::{self, UnderGil};
use crate::type_objects;

/// It has no block until the types of its elements are known.
#[pyclass(frozen, subclass, module = "keelback._native")]
pub struct Container(UnderGil<OnceCell<Held>>);

struct Held {
    ty: Arc<Composite>,
    block: Word,
    /// Those that the type refers to.
    objects: Objects,
}

impl Container {
    /// # Safety
    /// `block` is a live container of this type in this process's memory.
    pub(super) unsafe fn over<'py>(
        py: Python<'py>,
        plan: &Plan,
        block: Word,
        objects: &Objects,
    ) -> PyResult<Bound<'py, PyAny>> {
        let object = Self::blank(py, plan.kind)?;
        // SAFETY: the block is live.
        unsafe { NativeHeap.retain(block) };
        object.get().hold(py, plan, block, objects);
        Ok(object.into_any())
    }

    pub(super) fn copy_of<'py>(
        plain: &Bound<'py, PyAny>,
        plan: &Plan,
        objects: &Objects,
    ) -> PyResult<Bound<'py, PyAny>> {
        let object = Self::blank(plain.py(), plan.kind)?;
        object.get().fill(plain, plan, objects).map(|()| object.into_any())
    }

    fn blank(py: Python<'_>, kind: Kind) -> PyResult<Bound<'_, Self>> {
        let name = if kind == Kind::List { "List" } else { "Dict" };
        let class = py.import("keelback.typed")?.getattr(name)?;
        Ok(class.call_method1("__new__", (&class,))?.cast_into()?)
    }

    fn fill(&self, plain: &Bound<'_, PyAny>, plan: &Plan, objects: &Objects) -> PyResult<()> {
        let (block, columns) =
            copy_in(&mut Native::new(true, true), plain, plan, true).map_err(|e| *e)?;
        // SAFETY: `copy_in` gave us a share of each.
        columns
            .iter()
            .flat_map(Column::references)
            .for_each(|it| unsafe { NativeHeap.release(it) });
        self.hold(plain.py(), plan, block, objects);
        Ok(())
    }

    /// Takes over a share of `block`, unless it has one already.
    fn hold(&self, py: Python<'_>, plan: &Plan, block: Word, objects: &Objects) {
        let Type::Object(ty) = plan.closed.clone() else { unreachable!("containers are objects") };
        let objects = objects.named_by(py, &plan.closed);
        drop(self.0.get(py).set(Held { ty, block, objects }));
    }

    pub fn ty(&self, py: Python<'_>) -> Option<Arc<Composite>> {
        Some(self.0.get(py).get()?.ty.clone())
    }

    pub(super) fn block(&self, py: Python<'_>) -> Option<Word> {
        Some(self.0.get(py).get()?.block)
    }

    /// Until it has elements, it is like an empty one of Python's.
    pub fn type_of(this: &Bound<'_, Self>, objects: &mut Objects) -> Type {
        let Some(held) = this.get().0.get(this.py()).get() else {
            let kind = if this.hasattr("keys").unwrap_or(false) { Kind::Dict } else { Kind::List };
            return typing::open_type(kind, vec![Type::Never; kind.columns()], None);
        };
        objects.include(this.py(), &held.objects);
        Type::Object(held.ty.clone())
    }

    /// Its block, unless it has no type yet. It is an error if it has another type.
    pub(super) fn block_as(&self, py: Python<'_>, plan: &Plan) -> Result<Option<Word>, ()> {
        match self.0.get(py).get() {
            Some(held) if held.ty != plan.ty && Type::Object(held.ty.clone()) != plan.closed => {
                Err(())
            }
            held => Ok(held.map(|held| held.block)),
        }
    }

    pub(super) fn contents<'py>(&self, py: Python<'py>) -> PyResult<Vec<Vec<Bound<'py, PyAny>>>> {
        let Some(held) = self.0.get(py).get() else { return Ok(vec![Vec::new(); 2]) };
        let (plan, memory) = (held.plan(), &mut Native::new(false, false));
        // SAFETY: we own a share of the block. Making objects may run code that changes the
        // container, so its elements are given shares of their own until they have been read.
        unsafe {
            let columns = plan.read(memory.heap(), held.block)?.columns;
            let references = || columns.iter().flat_map(Column::references);
            references().for_each(|it| NativeHeap.retain(it));
            let mut reader =
                Reader { py, memory, objects: &held.objects, words: &[], shares: true };
            let objects = reader.columns(&plan, &columns);
            references().for_each(|it| NativeHeap.release(it));
            objects
        }
    }
}

#[pymethods]
impl Container {
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Self(UnderGil::new(OnceCell::new()))
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        let Some(held) = self.0.get(py).get() else { return Ok(0) };
        // SAFETY: we own a share of the block.
        Ok(unsafe { held.plan().word(&mut NativeHeap, held.block, "_size")? } as usize)
    }

    #[getter]
    fn _typed(&self, py: Python<'_>) -> bool {
        self.ty(py).is_some()
    }

    /// Its `keelback.types` object, or `None` while it has no type.
    #[getter]
    fn _numba_type_<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.ty(py).map(|ty| type_objects::to_python(py, &Type::Object(ty))).transpose()
    }

    /// Its items, or its keys and its values.
    fn _columns<'py>(&self, py: Python<'py>) -> PyResult<Vec<Vec<Bound<'py, PyAny>>>> {
        self.contents(py)
    }

    /// Starts as a copy of a list or a dict, with the declared type or else that of its elements.
    #[pyo3(signature = (plain, declared=None))]
    fn _start(
        &self,
        plain: &Bound<'_, PyAny>,
        declared: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let mut objects = Objects::default();
        let ty = match declared {
            Some(declared) => type_objects::declared(declared)?,
            None => crate::typing::type_of(plain, &mut objects)
                .map_err(|refusal| refusal.into_error(plain.py(), package::typing_error))?,
        };
        if ty.mentions(&|inner| inner.is_a(ClassKind::Data)) {
            return Err(PyTypeError::new_err(
                "a typed container cannot share a dataclass; make the class a jitclass",
            ));
        }
        let is_known =
            |held: &Elements| !held.types.iter().any(|it| it.mentions(&|ty| *ty == Type::Never));
        match (&ty.closed(), ty.elements().is_some_and(is_known)) {
            (Type::Object(ty), true)
                if let Some(plan) = Plan::of(ty)
                    && Kind::of(plain) == Some(plan.kind) =>
            {
                self.fill(plain, &plan, &objects)
            }
            _ => Err(PyTypeError::new_err(format!("cannot tell the type of the elements of {ty}"))),
        }
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.0.during_collection(&visit).get().map_or(Ok(()), |held| held.objects.traverse(visit))
    }
}

impl Held {
    fn plan(&self) -> Rc<Plan> {
        Plan::of(&self.ty).expect("it is a list or a dict")
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: we own one share of it.
        unsafe { NativeHeap.release(self.block) };
    }
}
