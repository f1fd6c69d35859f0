//! Inner functions in Python's hands. What one has captured becomes Python objects, which are passed
//! like any argument when it is called, and a variable that may still change becomes a Python cell.

use std::sync::Arc;

use keelback_runtime::{Heap, Word};
use keelback_types::{Class, Composite, Elements, OpenId, Origin, Type};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::containers::require_exact;
use super::fields::Fields;
use super::{Memory, Reader, Words, push};
use crate::objects::Objects;
use crate::package::Lean;
use crate::typing::{Refusal, Typer};

const CONTENTS: &str = "cell_contents";

#[pyclass(frozen, module = "keelback._native")]
pub struct Closure {
    class: Arc<Class>,
    /// As it was made. Only constants and cells must keep their types.
    types: Vec<Type>,
    captures: Py<PyTuple>,
    objects: Objects,
    is_native: bool,
}

#[pymethods]
impl Closure {
    #[pyo3(signature = (*args, **keywords))]
    fn __call__<'py>(
        this: Bound<'py, Self>,
        args: Bound<'py, PyTuple>,
        keywords: Option<Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let is_native = this.get().is_native;
        this.py()
            .import("keelback.closures")?
            .getattr("call")?
            .call1((this, args, keywords, is_native))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.captures)?;
        self.objects.traverse(visit)
    }
}

pub fn is_closure(ty: &Type) -> bool {
    matches!(ty, Type::Record(record) if matches!(record.class.origin, Origin::Closure(_)))
}

impl Typer<'_> {
    pub fn closure(&mut self, closure: &Bound<'_, Closure>, depth: usize) -> Result<Type, Refusal> {
        let Closure { class, types, captures, objects, .. } = closure.get();
        self.objects.include(closure.py(), objects);
        let fields =
            types.iter().zip(captures.bind(closure.py())).map(|(made, value)| match made {
                _ if made.is_static() => Ok(made.clone()),
                _ if made.is_cell() => {
                    let held = value.getattr(CONTENTS).ok().map(|held| self.element(&held, depth));
                    Ok(Type::cell(Elements {
                        open: Some(OpenId::ARGUMENT),
                        types: held.transpose()?.into_iter().collect(),
                    }))
                }
                _ => self.element(&value, depth),
            });
        Ok(Type::record(class.clone(), fields.collect::<Result<_, Refusal>>()?))
    }
}

/// The cells that have crossed in one call. We own a share of each block.
#[derive(Default)]
pub struct Cells<'py>(Vec<(Bound<'py, PyAny>, Word, Arc<Composite>)>);

impl Cells<'_> {
    pub fn release(self, heap: &mut dyn Heap) {
        // SAFETY: we own these shares.
        self.0.iter().for_each(|&(_, block, _)| unsafe { heap.release(block) });
    }
}

pub(super) fn captures<'py>(value: &Bound<'py, PyAny>) -> Option<Vec<Bound<'py, PyAny>>> {
    let captures = value.cast::<Closure>().ok()?.get().captures.bind(value.py());
    Some(captures.iter().map(|capture| capture.getattr(CONTENTS).unwrap_or(capture)).collect())
}

pub(super) fn push_closure<'py>(
    memory: &mut impl Memory<'py>,
    value: &Bound<'py, PyAny>,
    ty: &Type,
    words: &mut Words,
) -> Lean<()> {
    let closure = value.cast::<Closure>().map_err(PyErr::from)?;
    for (capture, ty) in
        closure.get().captures.bind(value.py()).iter().zip(ty.parts().unwrap_or_default())
    {
        match ty {
            _ if ty.is_static() => {}
            Type::Object(cell) if ty.is_cell() => words.push(lend_cell(memory, capture, cell)?),
            _ => push(memory, &capture, ty, words)?,
        }
    }
    Ok(())
}

fn lend_cell<'py>(
    memory: &mut impl Memory<'py>,
    cell: Bound<'py, PyAny>,
    ty: &Arc<Composite>,
) -> Lean<Word> {
    if let Some((_, block, known)) =
        memory.ledger().cells.0.iter().find(|(known, ..)| known.is(&cell))
    {
        return match known.fields[1].closed() == ty.fields[1].closed() {
            true => Ok(*block),
            false => Err(super::mismatch(&cell, &ty.fields[1])),
        };
    }
    let fields = Fields::new(ty.clone());
    let block = fields.allocate(memory.heap())?;
    memory.ledger().cells.0.push((cell.clone(), block, ty.clone()));
    if let Ok(held) = cell.getattr(CONTENTS) {
        let mut words = Words::new();
        require_exact(&held, &ty.fields[1])?;
        push(memory, &held, &ty.fields[1], &mut words)?;
        // SAFETY: we own the block, and `memory` has just lent the value.
        unsafe {
            fields.write(memory.heap(), block, 1, &words)?;
            fields.write(memory.heap(), block, 2, &[1])?;
        }
    }
    Ok(block)
}

/// Gives each of Python's cells what its copy now holds.
pub(super) fn copy_back<'py>(memory: &mut impl Memory<'py>, objects: &Objects) -> PyResult<()> {
    (0..memory.ledger().cells.0.len()).try_for_each(|index| copy_out(memory, objects, index))
}

fn copy_out<'py>(memory: &mut impl Memory<'py>, objects: &Objects, index: usize) -> PyResult<()> {
    let (cell, block, ty) = memory.ledger().cells.0[index].clone();
    let fields = Fields::new(ty.clone());
    // SAFETY: we own a share of the block.
    let (words, is_set) =
        unsafe { (fields.read(memory.heap(), block, 1)?, fields.read(memory.heap(), block, 2)?) };
    match is_set[0] {
        0 => cell.delattr(CONTENTS),
        _ => cell.setattr(
            CONTENTS,
            Reader { py: cell.py(), memory, objects, words: &words, shares: false }
                .read(&ty.fields[1])?,
        ),
    }
}

impl<'py, M: Memory<'py>> Reader<'_, 'py, M> {
    pub(super) fn closure(&mut self, record: &Composite) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        let captures = record.fields.iter().map(|ty| match ty {
            _ if ty.is_static() => Ok(py.None().into_bound(py)),
            Type::Object(cell) if ty.is_cell() => self.cell(cell),
            _ => self.read(ty),
        });
        let captures = PyTuple::new(py, captures.collect::<PyResult<Vec<_>>>()?)?.unbind();
        let (class, types, objects) =
            (record.class.clone(), record.fields.clone(), self.objects.clone_ref(py));
        Ok(Bound::new(
            py,
            Closure { class, types, captures, objects, is_native: self.memory.is_native() },
        )?
        .into_any())
    }

    fn cell(&mut self, ty: &Arc<Composite>) -> PyResult<Bound<'py, PyAny>> {
        let block = self.next(1)[0];
        let cells = &mut self.memory.ledger().cells.0;
        if let Some((cell, ..)) = cells.iter().find(|&&(_, known, _)| known == block) {
            return Ok(cell.clone());
        }
        let (cell, index) = (self.py.import("types")?.call_method0("CellType")?, cells.len());
        cells.push((cell.clone(), block, ty.clone()));
        // SAFETY: these are the leaves of a live closure.
        unsafe { self.memory.heap().retain(block) };
        copy_out(self.memory, self.objects, index).map(|()| cell)
    }
}
