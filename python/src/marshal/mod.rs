//! Values, between Python objects and [leaves](keelback_types::layout), on every back end.
//!
//! A new kind of value needs an arm in [`crate::typing`], in [`push`] and in [`Reader::read`].

pub mod closures;
pub mod containers;
pub mod fields;
pub mod guest;
pub mod instances;
pub mod native;
pub mod number;
pub mod text;
pub mod views;

use std::sync::Arc;

use keelback_compiler::library;
use keelback_runtime::{Heap, Word};
use keelback_types::{
    ArrayType, BuiltinRecord, Class, ClassKind, Composite, DType, Foreign, NumberKind, Order,
    Static, Type,
};
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::containers::Ledger;
use crate::array::{Array, View};
use crate::objects::{Objects, has_no_object};
use crate::package::{self, Lean};
use crate::{classes, dtypes, foreign, streams, typing};

pub type Words = SmallVec<[Word; 32]>;

/// The memory that one call runs in.
pub trait Memory<'py> {
    fn heap(&mut self) -> &mut dyn Heap;

    /// Whether it is this process's own, which typed containers are in.
    fn is_native(&self) -> bool;

    /// Made when it is first asked for, as most calls have no containers.
    fn ledger(&mut self) -> &mut Ledger<'py>;

    fn has_ledger(&self) -> bool;

    /// The owning block and the address that the call sees for `array`. They last as `self` does.
    fn lend(&mut self, array: &Array<'py>) -> Lean<[Word; 2]>;

    /// Likewise for `bytes`, which `object` keeps alive and unchanged.
    fn lend_bytes(&mut self, object: &Bound<'py, PyAny>, bytes: &[u8]) -> Lean<[Word; 2]>;

    /// A block that keeps `object` alive, and lasts as `self` does.
    fn lend_object(&mut self, object: &Bound<'py, PyAny>) -> Lean<Word> {
        Err(package::typing_error(object.py(), &keelback_compiler::not_native()).into())
    }

    /// Keeps an array that the caller does not have alive for as long as `self`.
    fn hold(&mut self, array: &Array<'py>) -> Lean<()>;

    /// Likewise for a random generator's state, which is at zero if the call cannot see it.
    fn lend_stream(&mut self, generator: &Bound<'py, PyAny>) -> Lean<[Word; 2]>;

    /// The handles of the generators that were lent, unless the code is trusted with any.
    fn stream_handles(&self) -> Option<Vec<Word>>;

    /// The Python array for one that the call gave back.
    ///
    /// # Safety
    /// `owner` and `view` are the leaves of a live array in this memory.
    unsafe fn adopt(
        &mut self,
        py: Python<'py>,
        owner: Word,
        view: View<'py>,
    ) -> PyResult<Array<'py>>;
}

/// Appends the leaves of `value`, converted to `ty`. They borrow from `memory`.
#[inline(always)]
pub fn push<'py>(
    memory: &mut impl Memory<'py>,
    value: &Bound<'py, PyAny>,
    ty: &Type,
    words: &mut Words,
) -> Lean<()> {
    match ty {
        Type::Number(wanted) => {
            let (found, mut leaves) = number::read(value).ok_or_else(|| mismatch(value, ty))?;
            if found.dtype != wanted.dtype {
                leaves = number::convert(value.py(), found.dtype, leaves, wanted.dtype)?;
            }
            words.push(leaves[0]);
            if wanted.dtype.kind == NumberKind::Complex {
                words.push(leaves[1]);
            }
            Ok(())
        }
        Type::Array(wanted) => {
            let array =
                Array::of(value).filter(|array| array.shape().len() == usize::from(wanted.rank));
            push_array(memory, array.ok_or_else(|| mismatch(value, ty))?, wanted, words)
        }
        _ => push_other(memory, value, ty, words),
    }
}

#[inline(always)]
fn push_array<'py>(
    memory: &mut impl Memory<'py>,
    array: &Array<'py>,
    ty: &ArrayType,
    words: &mut Words,
) -> Lean<()> {
    let [owner, address] = memory.lend(array)?;
    words.push(owner);
    words.push(address);
    array.shape().iter().for_each(|&length| words.push(length as Word));
    if ty.order == Order::Any {
        array.strides().iter().for_each(|&stride| words.push(stride as Word));
    }
    Ok(())
}

fn push_other<'py>(
    memory: &mut impl Memory<'py>,
    value: &Bound<'py, PyAny>,
    ty: &Type,
    words: &mut Words,
) -> Lean<()> {
    match (ty, value.cast::<PyTuple>()) {
        (Type::Static(_), _) => Ok(()),
        _ if closures::is_closure(ty) => closures::push_closure(memory, value, ty, words),
        _ if ty.user_class().is_some() => instances::push_instance(memory, value, ty, words),
        _ if let Some(kind) = ty.as_run_time_text() => text::push(memory, value, kind, words),
        _ if ty.is_static() && ty.as_builtin_record().is_some() => Ok(()),
        _ if ty.as_foreign().is_some() => foreign::push(memory, value, ty, words),
        _ if ty.as_builtin_record().is_some() => views::push(memory, value, ty, words),
        (Type::Object(container), _) => {
            containers::lend(memory, value, container).map(|block| words.push(block))
        }
        (Type::Record(_), _) if streams::Kind::of(value).is_some_and(|kind| kind.ty() == ty) => {
            words.push(value.as_ptr().expose_provenance() as Word);
            memory.lend_stream(value).map(|state| words.extend(state))
        }
        (Type::Record(record), _) if let Some((_, fields)) = crate::wrappers::record(value) => {
            push(memory, &fields, &Type::tuple(record.fields.iter().cloned()), words)
        }
        (Type::Tuple(types), Ok(items)) if items.len() == types.len() => {
            let mut items = items.as_slice().iter().zip(&types[..]);
            items.try_for_each(|(item, ty)| push(memory, item, ty, words))
        }
        (Type::Union(members), _) => {
            let is_its_class = |class: &Arc<Class>| classes::is_of(value, class);
            let exact = (members.iter().position(|member| typing::has_type(value, member)))
                .or_else(|| {
                    members.iter().position(|it| it.user_class().is_some_and(is_its_class))
                });
            let held = exact.or_else(|| members.iter().position(|member| !member.is_static()));
            let held = held.ok_or_else(|| mismatch(value, ty))?;
            words.push(held as Word);
            for (index, member) in members.iter().enumerate() {
                if index == held {
                    push(memory, value, member, words)?;
                } else {
                    words.resize(words.len() + member.leaf_count(), 0);
                }
            }
            Ok(())
        }
        _ => Err(mismatch(value, ty)),
    }
}

#[cold]
fn mismatch(value: &Bound<'_, PyAny>, ty: &Type) -> Box<PyErr> {
    let class = package::class_name(&value.get_type());
    PyTypeError::new_err(format!("cannot convert `{class}` to {ty}")).into()
}

/// The leaves of a value whose type holds no references.
pub fn constant_leaves(value: &Bound<'_, PyAny>, ty: &Type) -> PyResult<Vec<Word>> {
    let mut words = Words::new();
    push(&mut native::Native::new(false, false), value, ty, &mut words).map_err(|error| *error)?;
    Ok(words.into_vec())
}

/// Visits every array that [`push`] would lend.
pub fn for_each_array<'py>(
    value: &Bound<'py, PyAny>,
    seen: &mut FxHashMap<usize, Bound<'py, PyAny>>,
    visit: &mut impl FnMut(&Array<'py>),
) {
    let mut waiting = vec![value.clone()];
    while let Some(value) = waiting.pop() {
        if let Some(array) = Array::of(&value) {
            visit(array);
        } else if let Ok(items) = value.cast::<PyTuple>() {
            waiting.extend(items);
        } else if let Some(identity) = containers::identity(&value) {
            let columns = seen
                .insert(identity, value.clone())
                .is_none()
                .then(|| containers::contents(&value));
            waiting.extend(columns.into_iter().flatten().flatten().flatten());
        } else if let Some((_, array)) = views::array_over(&value) {
            visit(&array);
        } else if !seen.contains_key(&value.as_ptr().addr())
            && let Some(fields) = instances::contents(&value).or_else(|| closures::captures(&value))
        {
            waiting.extend(fields);
            seen.insert(value.as_ptr().addr(), value);
        }
    }
}

/// Whether [`take`] can make a Python object of a value of this type.
pub fn can_return(ty: &Type) -> bool {
    match ty {
        Type::Never | Type::Static(_) | Type::Number(_) => true,
        Type::Array(array) => array.element.dtype_kind().is_some(),
        Type::Tuple(types) | Type::Union(types) => types.iter().all(can_return),
        _ if let Some((BuiltinRecord::Ffi, _)) = ty.as_builtin_record() => false,
        _ if ty.as_run_time_text().is_some() || ty.as_builtin_record().is_some() => true,
        _ if ty.is_a(ClassKind::Jit) => true,
        Type::Object(cell) if ty.is_cell() => can_return(&cell.fields[1]),
        Type::Record(of) if closures::is_closure(ty) => {
            of.fields.iter().all(|ty| ty.is_static() || can_return(ty))
        }
        Type::Record(of) | Type::Object(of) if of.class.host().is_some() => {
            of.fields.iter().all(can_return)
        }
        Type::Record(record) => {
            let is_built_from_fields = match record.class.kind {
                ClassKind::Exception | ClassKind::Message => true,
                _ if library().inherits(&record.class.name, "keelback.NamedResult") => true,
                _ => matches!(record.class.name.as_str(), "builtins.range" | "builtins.slice"),
            };
            is_built_from_fields && record.fields.iter().all(can_return)
        }
        Type::Object(container) => containers::can_return(container),
        Type::Pointer(_) => false,
    }
}

/// Makes the Python object for a value, and gives up the references among its leaves.
///
/// # Safety
/// `words` starts with the leaves of a live value of type `ty` in `memory`, which the caller owns.
#[inline(always)]
pub unsafe fn take<'py>(
    py: Python<'py>,
    memory: &mut impl Memory<'py>,
    objects: &Objects,
    ty: &Type,
    words: &[Word],
) -> Lean<Bound<'py, PyAny>> {
    let mut reader = Reader { py, memory, objects, words, shares: false };
    match ty {
        Type::Number(number) => return Ok(reader.number(number.dtype)),
        Type::Static(Static::None) => return Ok(py.None().into_bound(py)),
        _ => {}
    }
    let object = reader.read(ty);
    let mut words = words.iter();
    ty.for_each_leaf(&mut |leaf| {
        if let Some(&block) = words.next().filter(|_| leaf.is_reference) {
            // SAFETY: the caller owns this reference. A union's other members are null.
            unsafe { memory.heap().release(block) };
        }
    });
    Ok(object?)
}

/// Makes the Python object for a value that its owner keeps.
///
/// # Safety
/// `words` starts with the leaves of a live value of type `ty` in `memory`.
pub unsafe fn borrow<'py>(
    py: Python<'py>,
    memory: &mut impl Memory<'py>,
    objects: &Objects,
    ty: &Type,
    words: &[Word],
) -> PyResult<Bound<'py, PyAny>> {
    Reader { py, memory, objects, words, shares: false }.read(ty)
}

/// Only [`take`] or [`borrow`] makes one, so `words` are the leaves of live values.
struct Reader<'a, 'py, M> {
    py: Python<'py>,
    memory: &'a mut M,
    objects: &'a Objects,
    words: &'a [Word],
    /// Whether the values are in a typed container, so that their lists and dicts are typed too.
    shares: bool,
}

impl<'a, 'py, M: Memory<'py>> Reader<'a, 'py, M> {
    fn read(&mut self, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
        match ty {
            Type::Static(value) => self.objects.materialize(self.py, value),
            Type::Number(number) => Ok(self.number(number.dtype)),
            Type::Array(array) => self.array(array),
            Type::Tuple(types) => Ok(self.tuple(types)?.into_any()),
            _ if let Some(kind) = ty.as_run_time_text() => self.text(kind),
            _ if let Some(foreign) = ty.as_foreign() => self.foreign(&foreign),
            _ if let Some((class, _)) = ty.as_builtin_record() => self.view(class, ty),
            Type::Record(of) if of.class.host().is_some() && !ty.is_exception() => {
                self.user_record(of)
            }
            Type::Object(of) if of.class.host().is_some() => {
                let block = self.next(1)[0];
                self.instance(of, block)
            }
            Type::Record(record) if closures::is_closure(ty) => self.closure(record),
            Type::Record(record) => self.record(record),
            Type::Union(members) => {
                let held = self.next(1)[0] as usize;
                let mut object = Err(has_no_object(ty));
                for (index, member) in members.iter().enumerate() {
                    if index == held {
                        object = Ok(self.read(member)?);
                    } else {
                        self.next(member.leaf_count());
                    }
                }
                object
            }
            Type::Object(container) => {
                let block = self.next(1)[0];
                self.container(container, block)
            }
            Type::Never | Type::Pointer(_) => Err(has_no_object(ty)),
        }
    }

    #[inline]
    fn next(&mut self, count: usize) -> &'a [Word] {
        let (next, rest) = self.words.split_at(count);
        self.words = rest;
        next
    }

    #[inline]
    fn number(&mut self, dtype: DType) -> Bound<'py, PyAny> {
        let first = self.next(1)[0];
        let second = if dtype.kind == NumberKind::Complex { self.next(1)[0] } else { 0 };
        number::object(self.py, dtype, [first, second])
    }

    fn foreign(&mut self, ty: &Foreign) -> PyResult<Bound<'py, PyAny>> {
        let (py, leaves) = (self.py, self.next(2));
        let (owner, address) = (leaves[0], leaves[1] as usize);
        let keeper = || {
            let dtype = crate::array::dtype_object(py, DType::UINT8)?;
            let (shape, strides) = (smallvec![0], smallvec![1]);
            let view = View { dtype, address, shape, strides, writable: true };
            match owner {
                0 => Ok(py.None().into_bound(py)),
                // SAFETY: the block is live, and the view covers none of it.
                _ => Ok(unsafe { self.memory.adopt(py, owner, view) }?.into_object()),
            }
        };
        // SAFETY: these are the leaves of a live value.
        unsafe { foreign::read(py, ty, [owner, address as Word], keeper) }
    }

    fn tuple(&mut self, types: &[Type]) -> PyResult<Bound<'py, PyTuple>> {
        let items = types.iter().map(|ty| self.read(ty));
        let items = items.collect::<PyResult<SmallVec<[_; 8]>>>()?;
        PyTuple::new(self.py, items)
    }

    fn record(&mut self, record: &Composite) -> PyResult<Bound<'py, PyAny>> {
        let fields = self.tuple(&record.fields)?;
        match record.class.kind {
            ClassKind::Message => {
                fields.get_item(0)?.call_method1("format", fields.get_slice(1, fields.len()))
            }
            _ => self.objects.class(self.py, &record.class)?.call1(fields),
        }
    }

    fn array(&mut self, ty: &ArrayType) -> PyResult<Bound<'py, PyAny>> {
        let dtype = dtypes::object(self.py, &ty.element)?;
        let rank = usize::from(ty.rank);
        let signed = |words: &[Word]| words.iter().map(|&word| word as isize).collect();
        let (pointer, shape): (_, SmallVec<_>) = (self.next(2), signed(self.next(rank)));
        let (address, strides) = (pointer[1] as usize, SmallVec::new());
        let mut view = View { dtype, address, shape, strides, writable: ty.writable };
        view.strides = match ty.order {
            Order::Any => signed(self.next(rank)),
            order => contiguous_strides(&view.shape, view.item_size() as isize, order),
        };
        // SAFETY: these are the leaves of a live array.
        Ok(unsafe { self.memory.adopt(self.py, pointer[0], view) }?.into_object())
    }
}

/// A copy of an array that no block owns.
///
/// # Safety
/// The view is that of a live array in `heap`.
unsafe fn copy_out<'py>(
    py: Python<'py>,
    heap: &mut dyn Heap,
    view: View<'py>,
) -> PyResult<Array<'py>> {
    let extent = view.extent().ok_or_else(outside_memory)?;
    // SAFETY: the extent lies in the array's memory, and the copy holds all of it.
    unsafe {
        let bytes = heap.bytes(extent.start as Word, extent.len()).ok_or_else(outside_memory)?;
        let copy = Array::copy_of(py, bytes)?;
        let address = copy.address() + (view.address - extent.start);
        Array::over(&View { address, ..view }, copy.into_object())
    }
}

fn outside_memory() -> PyErr {
    PyRuntimeError::new_err("an array lies outside the memory of compiled code")
}

fn contiguous_strides(shape: &[isize], item: isize, order: Order) -> SmallVec<[isize; 4]> {
    let mut strides = smallvec![0; shape.len()];
    let mut stride = item;
    for step in 0..shape.len() {
        let axis = if order == Order::F { step } else { shape.len() - 1 - step };
        strides[axis] = stride;
        stride = stride.wrapping_mul(shape[axis].max(1));
    }
    strides
}
