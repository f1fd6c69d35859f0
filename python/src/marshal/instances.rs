//! Instances of users' classes, between Python objects and compiled code's.
//!
//! Namedtuples and enums are values. A jitclass's instance is a block of this process, which native
//! code is simply given. Otherwise, as for a dataclass or in Wasm, each object that the call can
//! reach is copied in once, and the fields that the call changed are copied back.

use std::rc::Rc;
use std::sync::Arc;

use keelback_backend_native::NativeHeap;
use keelback_runtime::{Heap, Word};
use keelback_types::{ClassKind, Composite, Static, Type};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyFrozenSet, PySet, PyString, PyTuple};
use pyo3::{ffi, intern};
use rustc_hash::FxHashMap;

use super::containers::{self, Kind};
use super::fields::Fields;
use super::native::Native;
use super::{Memory, Reader, Words, mismatch, push};
use crate::classes::instance::Instance;
use crate::objects::Objects;
use crate::package::{self, Lean};
use crate::{borrowing, classes};

/// An object's fields are copied at once, so that it can be hashed, unless it is nested deeper.
const DEEPEST_RECURSION: usize = 8;

/// The objects that have been copied in one call, in either direction.
#[derive(Default)]
pub struct Copies<'py> {
    all: Vec<Copy<'py>>,
    /// The index in `all`, by the address of the Python object.
    by_object: FxHashMap<usize, usize>,
    by_block: FxHashMap<Word, usize>,
    shapes: Vec<Rc<Fields>>,
    /// The values of their fields, whose addresses must stay theirs.
    lent: Vec<Bound<'py, PyAny>>,
    /// Those whose fields are still to be copied.
    waiting: Vec<usize>,
    depth: usize,
    /// How many of `all` were copied in. The rest were made by the call.
    lent_count: usize,
}

/// We own a share of the block.
#[derive(Clone)]
struct Copy<'py> {
    object: Bound<'py, PyAny>,
    block: Word,
    fields: Rc<Fields>,
    /// The leaves of each field when both sides last agreed. All that they refer to lasts as long
    /// as the call's memory, so no address in them is reused.
    agreed: Rc<[Words]>,
}

impl<'py> Copies<'py> {
    pub fn release(self, heap: &mut dyn Heap) {
        // SAFETY: we own these shares.
        self.all.iter().for_each(|copy| unsafe { heap.release(copy.block) });
    }

    fn fields(&mut self, ty: &Arc<Composite>) -> Rc<Fields> {
        let known = self.shapes.iter().find(|fields| fields.ty == *ty).cloned();
        known.unwrap_or_else(|| self.shapes.push_mut(Rc::new(Fields::new(ty.clone()))).clone())
    }

    fn add(&mut self, object: &Bound<'py, PyAny>, block: Word, fields: Rc<Fields>) -> usize {
        let index = self.all.len();
        self.by_object.insert(object.as_ptr().addr(), index);
        self.by_block.insert(block, index);
        self.all.push(Copy { object: object.clone(), block, fields, agreed: Rc::new([]) });
        index
    }
}

/// Runs `copy` on the object now or later, so that a long chain takes no long recursion.
fn in_turn<'py, M: Memory<'py>>(
    memory: &mut M,
    index: usize,
    copy: &dyn Fn(&mut M, usize) -> PyResult<()>,
) -> PyResult<()> {
    let copies = &mut memory.ledger().instances;
    let depth = copies.depth;
    if depth >= DEEPEST_RECURSION {
        copies.waiting.push(index);
        return Ok(());
    }
    copies.depth += 1;
    let mut outcome = copy(memory, index);
    while depth == 0
        && let Some(next) = memory.ledger().instances.waiting.pop()
    {
        outcome = outcome.and_then(|()| copy(memory, next));
    }
    memory.ledger().instances.depth = depth;
    outcome
}

/// Appends the leaves of an instance, a namedtuple or an enum's member.
#[inline]
pub(super) fn push_instance<'py>(
    memory: &mut impl Memory<'py>,
    value: &Bound<'py, PyAny>,
    ty: &Type,
    words: &mut Words,
) -> Lean<()> {
    let (Type::Object(of) | Type::Record(of)) = ty else { return Err(mismatch(value, ty)) };
    let py = value.py();
    match of.class.kind {
        ClassKind::Jit if let Some(instance) = Instance::of(value, &of.class) => {
            words.push(match memory.is_native() {
                true => instance.block(py),
                false => lend(memory, value, &instance.fields(py).ty)?,
            });
        }
        _ if !classes::is_of(value, &of.class) => return Err(mismatch(value, ty)),
        ClassKind::Data => words.push(lend(memory, value, of)?),
        ClassKind::Enum if let Some(index) = member_index(value, of) => {
            words.extend((!ty.is_static()).then_some(index as Word));
        }
        ClassKind::NamedTuple => {
            return push(memory, value, &Type::tuple(of.fields.iter().cloned()), words);
        }
        _ => return Err(mismatch(value, ty)),
    }
    Ok(())
}

pub fn member_index(member: &Bound<'_, PyAny>, of: &Composite) -> Option<usize> {
    let name = member.getattr(intern!(member.py(), "_name_")).ok()?;
    of.class.field(name.cast::<PyString>().ok()?.to_str().ok()?)
}

/// The block of the object's copy, which lasts as `memory` does.
#[inline(never)]
fn lend<'py, M: Memory<'py>>(
    memory: &mut M,
    value: &Bound<'py, PyAny>,
    layout: &Arc<Composite>,
) -> PyResult<Word> {
    let copies = &mut memory.ledger().instances;
    if let Some(&index) = copies.by_object.get(&value.as_ptr().addr()) {
        let [first, second] =
            [&copies.all[index].fields.ty, layout].map(|it| Type::Object(it.clone()));
        return match first.closed() == second.closed() {
            true => Ok(copies.all[index].block),
            false => Err(PyTypeError::new_err(format!(
                "one instance is reached in two ways, and is used as {first} and as {second}"
            ))),
        };
    }
    let fields = copies.fields(layout);
    let block = fields.allocate(memory.heap())?;
    let index = memory.ledger().instances.add(value, block, fields);
    memory.ledger().instances.lent_count = index + 1;
    Python::attach(|_| in_turn(memory, index, &copy_in))?;
    Ok(block)
}

fn copy_in<'py>(memory: &mut impl Memory<'py>, index: usize) -> PyResult<()> {
    let Copy { object, block, fields, .. } = memory.ledger().instances.all[index].clone();
    let mut agreed = Vec::new();
    for (field, ty) in fields.ty.fields.iter().enumerate() {
        let words = agreed.push_mut(leaves_of(memory, own_field(&object, &fields, field)?, ty)?);
        // SAFETY: we own a share of the block, and `memory` has just lent the value.
        unsafe { fields.write(memory.heap(), block, field, words) }?;
    }
    memory.ledger().instances.all[index].agreed = agreed.into();
    Ok(())
}

fn leaves_of<'py>(memory: &mut impl Memory<'py>, own: Own<'py>, ty: &Type) -> PyResult<Words> {
    let mut words = Words::new();
    match own {
        Own::Leaves(leaves) => words.extend(leaves),
        Own::Object(value) => {
            containers::require_exact(&value, ty)?;
            push(memory, &value, ty, &mut words).map_err(|error| *error)?;
            memory.ledger().instances.lent.extend(ty.holds_references().then_some(value));
        }
    }
    Ok(words)
}

enum Own<'py> {
    /// They refer to nothing, so they mean the same in any memory.
    Leaves(Vec<Word>),
    Object(Bound<'py, PyAny>),
}

/// What a field of a Python object holds.
fn own_field<'py>(object: &Bound<'py, PyAny>, fields: &Fields, field: usize) -> PyResult<Own<'py>> {
    let py = object.py();
    let Ok(instance) = object.cast::<Instance>() else {
        return object.getattr(fields.ty.class.fields[field].as_str()).map(Own::Object);
    };
    let block = instance.get().block(py);
    // SAFETY: the object owns a share of its block. A field that is not zero is set.
    unsafe {
        let leaves = fields.read(&mut NativeHeap, block, field)?;
        match is_plain(&fields.ty.fields[field], &leaves) {
            true => Ok(Own::Leaves(leaves.into_vec())),
            false => get_field(py, fields, block, field).map(Own::Object),
        }
    }
}

fn is_plain(ty: &Type, leaves: &[Word]) -> bool {
    !ty.holds_references() || leaves.iter().all(|&leaf| leaf == 0)
}

/// The values in an instance that may lead to arrays. `None` if the value is no instance.
pub(super) fn contents<'py>(value: &Bound<'py, PyAny>) -> Option<Vec<Bound<'py, PyAny>>> {
    let class = classes::of_instance(value).ok()??.class.clone();
    if class.kind == ClassKind::Data {
        return Some(class.fields.iter().flat_map(|name| value.getattr(name.as_str())).collect());
    }
    let fields = Instance::of(value, &class)?.fields(value.py());
    let object = |field| match own_field(value, fields, field) {
        Ok(Own::Object(value)) => Some(value),
        _ => None,
    };
    Some((0..class.fields.len()).filter_map(object).collect())
}

/// Gives each object that was copied in whatever the call did to the copy.
pub(super) fn copy_back<'py>(memory: &mut impl Memory<'py>, objects: &Objects) -> PyResult<()> {
    let count = memory.ledger().instances.all.len();
    (0..count).try_for_each(|index| Python::attach(|_| copy_out(memory, objects, index)))
}

fn copy_out<'py>(memory: &mut impl Memory<'py>, objects: &Objects, index: usize) -> PyResult<()> {
    let Copy { object, block, fields, agreed } = memory.ledger().instances.all[index].clone();
    let (py, instance) = (object.py(), object.cast::<Instance>().ok());
    for (field, ty) in fields.ty.fields.iter().enumerate() {
        // SAFETY: we own a share of the block.
        let words = unsafe { fields.read(memory.heap(), block, field) }?;
        // A jitclass lends a copy of a set, so changes to that have not reached the field.
        let is_indirect = instance.is_some() && ty.mentions(&is_copied);
        if agreed.get(field) == Some(&words) && !is_indirect {
            continue;
        }
        let shares = instance.is_some();
        let mut reader = Reader { py, memory: &mut *memory, objects, words: &words, shares };
        let Some(own) = instance.map(|instance| instance.get().block(py)) else {
            set_attribute(&object, &fields.ty.class.fields[field], &reader.read(ty)?)?;
            continue;
        };
        // SAFETY: an instance owns a share of its block, and plain leaves refer to nothing.
        unsafe {
            match is_plain(ty, &words) {
                true => fields.write(&mut NativeHeap, own, field, &words)?,
                false => set_field(&fields, own, field, &reader.read(ty)?)?,
            }
        }
    }
    instance.filter(|_| agreed.is_empty()).inspect(|made| made.get().complete(py));
    Ok(())
}

/// Gives the copies the numbers that Python has assigned to fields while the call was paused.
pub fn refresh<'py>(memory: &mut impl Memory<'py>) -> PyResult<()> {
    let count = if memory.has_ledger() { memory.ledger().instances.all.len() } else { 0 };
    for index in 0..count {
        let Copy { object, block, fields, agreed } = memory.ledger().instances.all[index].clone();
        let mut agreed = agreed.to_vec();
        for (field, ty) in fields.ty.fields.iter().enumerate() {
            // SAFETY: we own a share of the block.
            let mut words = unsafe { fields.read(memory.heap(), block, field) }?;
            if !ty.holds_references() {
                words = leaves_of(memory, own_field(&object, &fields, field)?, ty)?;
                // SAFETY: as above, and these leaves refer to nothing.
                unsafe { fields.write(memory.heap(), block, field, &words) }?;
            } else if agreed.get(field) != Some(&words) {
                // Its address may be reused, so it counts as changed from now on.
                words.clear();
            }
            agreed.get_mut(field).into_iter().for_each(|agreed| agreed.clone_from(&words));
        }
        memory.ledger().instances.all[index].agreed = agreed.into();
    }
    Ok(())
}

/// Lets go of the objects that the call made, which would pile up in a generator.
pub fn forget_results<'py>(memory: &mut impl Memory<'py>) {
    let copies = &mut memory.ledger().instances;
    let made = copies.all.split_off(copies.lent_count);
    for copy in &made {
        copies.by_block.remove(&copy.block);
        copies.by_object.remove(&copy.object.as_ptr().addr());
    }
    // SAFETY: we own these shares.
    made.iter().for_each(|copy| unsafe { memory.heap().release(copy.block) });
}

/// Empties a guest's copies once its call is over, so that a cycle among them is no leak.
pub fn unlink<'py>(memory: &mut impl Memory<'py>) -> PyResult<()> {
    for Copy { block, fields, .. } in memory.ledger().instances.all.clone() {
        for (field, ty) in fields.ty.fields.iter().enumerate() {
            // SAFETY: we own a share of the block, and nothing reads it again.
            unsafe { fields.write(memory.heap(), block, field, &vec![0; ty.leaf_count()]) }?;
        }
    }
    Ok(())
}

/// Whether it is a container that Python has no way to share.
fn is_copied(ty: &Type) -> bool {
    matches!(ty, Type::Object(it) if Kind::named(&it.class.name).is_some_and(|kind| !kind.can_be_typed()))
}

/// As `object.__setattr__`, which a frozen dataclass needs.
fn set_attribute(object: &Bound<'_, PyAny>, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
    let name = PyString::intern(object.py(), name);
    // SAFETY: it borrows its arguments, and sets an exception if it fails.
    let status =
        unsafe { ffi::PyObject_GenericSetAttr(object.as_ptr(), name.as_ptr(), value.as_ptr()) };
    if status == 0 { Ok(()) } else { Err(PyErr::fetch(object.py())) }
}

impl<'py, M: Memory<'py>> Reader<'_, 'py, M> {
    pub(super) fn instance(
        &mut self,
        ty: &Arc<Composite>,
        block: Word,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, objects) = (self.py, self.objects);
        if ty.class.kind == ClassKind::Jit && self.memory.is_native() {
            return Instance::find(py, block).map_or_else(
                // SAFETY: these are the leaves of a live instance.
                || Ok(unsafe { Instance::over(&objects.class(py, &ty.class)?, block) }?.into_any()),
                Ok,
            );
        }
        let copies = &mut self.memory.ledger().instances;
        if let Some(&index) = copies.by_block.get(&block) {
            return Ok(copies.all[index].object.clone());
        }
        let class = objects.class(py, &ty.class)?;
        let (object, layout) = if ty.class.kind == ClassKind::Jit {
            let blank = Instance::blank(&class)?;
            let layout = blank.get().fields(py).ty.clone();
            (blank.into_any(), layout)
        } else {
            (package::find(py, "builtins.object.__new__")?.call1((class,))?, ty.clone())
        };
        // SAFETY: these are the leaves of a live instance.
        unsafe { self.memory.heap().retain(block) };
        let copies = &mut self.memory.ledger().instances;
        let fields = copies.fields(&layout);
        let index = copies.add(&object, block, fields);
        Python::attach(|_| {
            in_turn(self.memory, index, &|memory, it| copy_out(memory, objects, it))
        })?;
        Ok(object)
    }

    /// A namedtuple or an enum's member.
    pub(super) fn user_record(&mut self, record: &Composite) -> PyResult<Bound<'py, PyAny>> {
        let (py, class) = (self.py, self.objects.class(self.py, &record.class)?);
        let index = match &record.fields[..] {
            _ if record.class.kind == ClassKind::NamedTuple => {
                let new = py.get_type::<PyTuple>().getattr(intern!(py, "__new__"))?;
                return new.call1((class, self.tuple(&record.fields)?));
            }
            &[Type::Static(Static::Int(index))] => index as usize,
            _ => self.next(1)[0] as usize,
        };
        class.get_item(record.class.fields.get(index).map(|name| name.as_str()))
    }
}

/// The value of a field of a jitclass's instance.
///
/// # Safety
/// `block` is a live instance in this process's memory, in which the field is set.
pub unsafe fn get_field<'py>(
    py: Python<'py>,
    fields: &Fields,
    block: Word,
    field: usize,
) -> PyResult<Bound<'py, PyAny>> {
    let (memory, objects) = (&mut Native::new(false, false), &Objects::default());
    // SAFETY: making an object may run code that assigns the field, so the value gets shares of its
    // own until it has been read.
    unsafe {
        let words = fields.read(&mut NativeHeap, block, field)?;
        fields.references(field, &words).for_each(|it| NativeHeap.retain(it));
        let value = Reader { py, memory, objects, words: &words, shares: true }
            .read(&fields.ty.fields[field]);
        fields.references(field, &words).for_each(|it| NativeHeap.release(it));
        value
    }
}

/// # Safety
/// `block` is a live instance in this process's memory.
pub unsafe fn set_field(
    fields: &Fields,
    block: Word,
    field: usize,
    value: &Bound<'_, PyAny>,
) -> PyResult<()> {
    let (ty, mut memory, mut words) =
        (&fields.ty.fields[field], Native::new(true, true), Words::new());
    containers::require_exact(value, ty)?;
    push(&mut memory, value, ty, &mut words).map_err(|error| *error)?;
    // SAFETY: the block is live, and `memory` has just lent the value.
    borrowing::replacing(value.py(), || unsafe {
        fields.write(&mut NativeHeap, block, field, &words)
    })
}

/// A field's value as Python sees it. A set is a copy, so it is one that cannot be changed.
pub fn shown(value: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyAny>> {
    match value.cast_exact::<PySet>() {
        Ok(set) => Ok(PyFrozenSet::new(value.py(), set)?.into_any()),
        Err(_) => Ok(value),
    }
}

/// What a field of this type keeps when it is assigned `value`.
pub fn as_held<'py>(value: &Bound<'py, PyAny>, held: &Type) -> PyResult<Bound<'py, PyAny>> {
    let py = value.py();
    Ok(match (held.members().last(), Kind::of(value)) {
        (Some(Type::Object(ty)), Some(kind))
            if kind.can_be_typed() && Kind::named(&ty.class.name) == Some(kind) =>
        {
            containers::typed_copy(value, ty).unwrap_or_else(|| value.clone())
        }
        (Some(Type::Object(_)), _) if let Ok(set) = value.cast_exact::<PyFrozenSet>() => {
            PySet::new(py, set)?.into_any()
        }
        (Some(Type::Number(_)), _) if value.is_instance_of::<pyo3::types::PyInt>() => {
            value.getattr_opt(intern!(py, "_value_"))?.unwrap_or_else(|| value.clone())
        }
        _ => value.clone(),
    })
}
