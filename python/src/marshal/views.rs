//! Times, structured scalars and buffers, each of which crosses as an array over its memory.

use keelback_runtime::Word;
use keelback_types::{BuiltinRecord, Type};
use pyo3::prelude::*;

use super::{Memory, Reader, Words, mismatch, push_array};
use crate::array::Array;
use crate::package::{self, Lean};
use crate::{dtypes, typing};

/// The class of a value that is one of these, and an array over it.
pub fn array_over<'py>(value: &Bound<'py, PyAny>) -> Option<(BuiltinRecord, Array<'py>)> {
    let class = match &*package::class_name(&value.get_type()) {
        "bytearray" => BuiltinRecord::ByteArray,
        "memoryview" => BuiltinRecord::MemoryView,
        "numpy.record" => BuiltinRecord::Void,
        name => BuiltinRecord::named(name)?,
    };
    let array = dtypes::helper(value.py(), "array_over").ok()?.call1((value,));
    Some((class, Array::of(&array.ok()?)?.clone()))
}

pub(super) fn push<'py>(
    memory: &mut impl Memory<'py>,
    value: &Bound<'py, PyAny>,
    ty: &Type,
    words: &mut Words,
) -> Lean<()> {
    let (_, array) = array_over(value).ok_or_else(|| mismatch(value, ty))?;
    if let Some(wanted) = ty.viewed_array() {
        // The array also keeps a buffer from being resized.
        memory.hold(&array)?;
        return push_array(memory, &array, wanted, words);
    }
    if !typing::has_type(value, ty) {
        return Err(mismatch(value, ty));
    }
    let ticks = std::ptr::with_exposed_provenance::<Word>(array.address());
    // SAFETY: the array's one element is a time, of 8 bytes.
    words.push(unsafe { ticks.read_unaligned() });
    Ok(())
}

impl<'py, M: Memory<'py>> Reader<'_, 'py, M> {
    pub(super) fn view(&mut self, class: BuiltinRecord, ty: &Type) -> PyResult<Bound<'py, PyAny>> {
        if let Some(array) = ty.viewed_array() {
            let restore = dtypes::helper(self.py, "restore")?;
            return restore.call1((class.name(), self.array(array)?));
        }
        let bytes = Array::copy_of(self.py, &self.next(1)[0].to_ne_bytes())?;
        bytes.object().call_method1("view", (dtypes::object(self.py, ty)?,))?.get_item(0)
    }
}
