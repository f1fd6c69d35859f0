//! Lists, dicts, sets and their kin, between Python objects and the library's.
//!
//! Python's own are copied in, once each however often they are reached, and what the call changed
//! is copied back. A [typed](shared) one is the library's object itself.

mod blocks;
mod kinds;
pub mod shared;
pub mod typing;

use std::rc::Rc;
use std::sync::Arc;

use keelback_runtime::Word;
use keelback_types::{Composite, Type};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use self::blocks::{Column, Plan};
pub use self::kinds::Kind;
use self::shared::Container;
use super::instances::{self, Copies};
use super::{Memory, Reader, Words, mismatch, number, push};
use crate::objects::Objects;
use crate::package::Lean;

/// The containers that have crossed in one call, in either direction.
#[derive(Default)]
pub struct Ledger<'py> {
    pub(super) cells: super::closures::Cells<'py>,
    lent: Vec<Lent<'py>>,
    /// The index in `lent`, by [`identity`].
    by_identity: FxHashMap<usize, usize>,
    by_block: FxHashMap<Word, Bound<'py, PyAny>>,
    pub(super) instances: Copies<'py>,
}

/// A copy that the call was given. We own a share of it, and of all that `before` refers to.
struct Lent<'py> {
    object: Bound<'py, PyAny>,
    plan: Rc<Plan>,
    block: Word,
    before: Vec<Column>,
}

impl<'py> Ledger<'py> {
    /// Forgets the containers that were copied out, whose blocks may be changed or freed.
    pub fn forget_results(&mut self) {
        self.by_block = self.lent.iter().map(|lent| (lent.block, lent.object.clone())).collect();
    }

    pub fn release(self, heap: &mut dyn keelback_runtime::Heap) {
        self.instances.release(heap);
        self.cells.release(heap);
        for lent in self.lent {
            // SAFETY: we own these shares.
            unsafe {
                heap.release(lent.block);
                lent.before.iter().flat_map(Column::references).for_each(|it| heap.release(it));
            }
        }
    }
}

/// The block that the call sees for a container. It lasts as `memory` does.
pub(super) fn lend<'py>(
    memory: &mut impl Memory<'py>,
    value: &Bound<'py, PyAny>,
    ty: &Arc<Composite>,
) -> Lean<Word> {
    let wrong = || mismatch(value, &Type::Object(ty.clone()));
    let plan = Plan::of(ty).ok_or_else(wrong)?;
    let typed = match value.cast::<Container>() {
        Ok(typed) => typed.get().block_as(value.py(), &plan).map_err(|()| wrong())?,
        Err(_) if Kind::of(value) == Some(plan.kind) => None,
        Err(_) => return Err(wrong()),
    };
    if let Some(block) = typed.filter(|_| memory.is_native()) {
        let ledger = memory.ledger();
        if ledger.by_block.insert(block, value.clone()).is_none() {
            // Our share outlasts the object, which may be an element that the call removes.
            ledger.lent.push(Lent { object: value.clone(), plan, block, before: Vec::new() });
            // SAFETY: the object owns a share of its block.
            unsafe { memory.heap().retain(block) };
        }
        return Ok(block);
    }
    let identity = identity(value).ok_or_else(wrong)?;
    let ledger = memory.ledger();
    if let Some(&index) = ledger.by_identity.get(&identity) {
        let earlier = &ledger.lent[index];
        return match Rc::ptr_eq(&earlier.plan, &plan) || earlier.plan.closed == plan.closed {
            true => Ok(earlier.block),
            false => Err(used_in_two_ways(&earlier.plan, &plan).into()),
        };
    }
    let (block, before) = copy_in(memory, value, &plan, typed.is_some())?;
    let ledger = memory.ledger();
    ledger.by_identity.insert(identity, ledger.lent.len());
    ledger.by_block.insert(block, value.clone());
    ledger.lent.push(Lent { object: value.clone(), plan, block, before });
    Ok(block)
}

/// What tells a container from all others. Many objects may stand for one typed container.
pub fn identity(value: &Bound<'_, PyAny>) -> Option<usize> {
    let own = value.as_ptr().addr();
    match value.cast::<Container>() {
        Ok(typed) => Some(typed.get().block(value.py()).map_or(own, |block| block as usize)),
        Err(_) => Kind::of(value).map(|_| own),
    }
}

/// A typed container with the elements of one of Python's own, if those fit the type.
pub(super) fn typed_copy<'py>(
    plain: &Bound<'py, PyAny>,
    ty: &Arc<Composite>,
) -> Option<Bound<'py, PyAny>> {
    let given = crate::typing::stored_type(plain, &mut Objects::default()).ok()?;
    keelback_compiler::keeps_kinds(&given, &Type::Object(ty.clone())).then_some(())?;
    Container::copy_of(plain, &*Plan::of(ty)?, &Objects::default()).ok()
}

fn used_in_two_ways(first: &Plan, second: &Plan) -> PyErr {
    PyTypeError::new_err(format!(
        "one container is reached in two ways, and is used as {} and as {}",
        first.closed, second.closed
    ))
}

/// A new container with the contents of `value`, and those contents. The caller owns both.
fn copy_in<'py>(
    memory: &mut impl Memory<'py>,
    value: &Bound<'py, PyAny>,
    plan: &Plan,
    is_typed: bool,
) -> Lean<(Word, Vec<Column>)> {
    let (mut columns, mut words) = (Vec::new(), Words::new());
    for (items, (ty, layout)) in contents(value)?.iter().zip(&plan.elements) {
        let mut column = Column::with_capacity(layout, items.len());
        for item in items {
            words.clear();
            require_exact(item, ty)?;
            push(memory, item, ty, &mut words)?;
            column.push(&words);
        }
        columns.push(column);
    }
    let limit = plan.kind.limit(value)?;
    // SAFETY: the columns' references were lent by `memory`.
    let block = unsafe { plan.build(memory.heap(), &columns, is_typed, limit)? };
    for reference in columns.iter().flat_map(Column::references) {
        // SAFETY: the new container holds it. Our own share keeps its address from being reused.
        unsafe { memory.heap().retain(reference) };
    }
    Ok((block, columns))
}

/// An int among floats becomes one, as where paths join, unless that would change it.
#[inline]
pub(super) fn require_exact(item: &Bound<'_, PyAny>, ty: &Type) -> PyResult<()> {
    let Type::Number(wanted) = ty else {
        let parts = item.cast::<pyo3::types::PyTuple>().ok().zip(ty.parts());
        let mut pairs = parts.iter().flat_map(|(items, types)| items.as_slice().iter().zip(*types));
        return match ty {
            Type::Union(members) => members.iter().try_for_each(|ty| require_exact(item, ty)),
            _ => pairs.try_for_each(|(item, ty)| require_exact(item, ty)),
        };
    };
    match number::read(item) {
        Some((found, leaves)) if found.dtype != wanted.dtype && found.dtype.kind.is_int() => {
            let py = item.py();
            let held = number::convert(py, found.dtype, leaves, wanted.dtype)?;
            match number::object(py, wanted.dtype, held).eq(number::object(
                py,
                found.dtype,
                leaves,
            ))? {
                true => Ok(()),
                false => Err(PyOverflowError::new_err(format!("{ty} cannot hold {item}"))),
            }
        }
        _ => Ok(()),
    }
}

/// A container's items, or its keys and its values. Nothing if the value is no container.
pub fn contents<'py>(value: &Bound<'py, PyAny>) -> PyResult<Vec<Vec<Bound<'py, PyAny>>>> {
    match (Kind::of(value), value.cast::<Container>()) {
        (Some(kind), _) => kind.contents(value),
        (_, Ok(typed)) => typed.get().contents(value.py()),
        _ => Ok(Vec::new()),
    }
}

/// Gives each container that was copied in whatever the call did to the copy.
#[inline]
pub fn copy_back<'py>(memory: &mut impl Memory<'py>, objects: &Objects) -> Lean<()> {
    if memory.has_ledger() { Ok(copy_all_back(memory, objects)?) } else { Ok(()) }
}

fn copy_all_back<'py>(memory: &mut impl Memory<'py>, objects: &Objects) -> PyResult<()> {
    super::closures::copy_back(memory, objects)?;
    for index in 0..memory.ledger().lent.len() {
        let lent = &memory.ledger().lent[index];
        let (object, plan, block) = (lent.object.clone(), lent.plan.clone(), lent.block);
        if lent.before.is_empty() {
            continue;
        }
        // SAFETY: we own a share of the block, which the plan describes.
        let after = unsafe { plan.read(memory.heap(), block)?.columns };
        let before = &memory.ledger().lent[index].before;
        if after == *before {
            continue;
        }
        let before = before.clone();
        let py = object.py();
        Python::attach(|_| {
            // What has stayed in its place stays the same object.
            let mut columns = contents(&object)?;
            columns.truncate(after.len());
            let keeps_places =
                columns[0].len() == after[0].len() && before[0].len() == after[0].len();
            let mut changed = Vec::new();
            for (which, items) in columns.iter_mut().enumerate() {
                if items.len() != before[which].len() {
                    items.clear();
                }
                items.truncate(after[which].len());
                let mut reader =
                    Reader { py, memory: &mut *memory, objects, words: &[], shares: false };
                for place in 0..after[which].len() {
                    if place < items.len()
                        && before[which].bytes(place) == after[which].bytes(place)
                    {
                        continue;
                    }
                    let item = reader.element(&after[which], place, &plan.elements[which].0)?;
                    match items.get_mut(place) {
                        Some(old) => *old = item,
                        None => items.push(item),
                    }
                    changed.push(place);
                }
            }
            match keeps_places && plan.kind.can_assign(after[0] == before[0]) {
                true => plan.kind.assign(&object, &columns, &changed),
                false => plan.kind.refill(&object, columns),
            }
        })?;
    }
    instances::copy_back(memory, objects)
}

impl<'py, M: Memory<'py>> Reader<'_, 'py, M> {
    pub(super) fn container(
        &mut self,
        ty: &Arc<Composite>,
        block: Word,
    ) -> PyResult<Bound<'py, PyAny>> {
        if let Some(known) = self.memory.ledger().by_block.get(&block) {
            return Ok(known.clone());
        }
        let plan =
            Plan::of(ty).ok_or_else(|| crate::objects::has_no_object(&Type::Object(ty.clone())))?;
        let py = self.py;
        // SAFETY: the block is live, and the plan describes it.
        let is_typed = plan.kind.can_be_typed()
            && (self.shares || unsafe { plan.is_typed(self.memory.heap(), block)? });
        let object = if is_typed && self.memory.is_native() {
            // SAFETY: as above, and it is in this process's memory.
            unsafe { Container::over(py, &plan, block, self.objects)? }
        } else {
            // SAFETY: as above.
            let found = unsafe { plan.read(self.memory.heap(), block)? };
            let columns = self.columns(&plan, &found.columns)?;
            let factory = plan.factory().map(|factory| self.objects.materialize(py, factory));
            let copy = plan.kind.make(py, columns, found.limit, factory.transpose()?)?;
            if is_typed { Container::copy_of(&copy, &plan, self.objects)? } else { copy }
        };
        self.memory.ledger().by_block.insert(block, object.clone());
        Ok(object)
    }

    fn columns(
        &mut self,
        plan: &Plan,
        columns: &[Column],
    ) -> PyResult<Vec<Vec<Bound<'py, PyAny>>>> {
        let mut objects = Vec::new();
        for (column, (ty, _)) in columns.iter().zip(&plan.elements) {
            let items = objects.push_mut(Vec::with_capacity(column.len()));
            for place in 0..column.len() {
                items.push(self.element(column, place, ty)?);
            }
        }
        Ok(objects)
    }

    #[inline]
    fn element(&mut self, column: &Column, place: usize, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
        let words: Words = column.leaves(place).collect();
        let (py, objects, shares) = (self.py, self.objects, self.shares);
        Reader { py, memory: &mut *self.memory, objects, words: &words, shares }.read(ty)
    }
}

/// Whether a container of this type has a Python object.
pub(super) fn can_return(ty: &Arc<Composite>) -> bool {
    Plan::of(ty).is_some_and(|plan| plan.elements.iter().all(|(ty, _)| super::can_return(ty)))
}
