//! `str` and `bytes`. Compiled code holds them as CPython does, so their units need no conversion.

use keelback_runtime::{Text, Word};
use keelback_types::TextKind;
use pyo3::exceptions::PyRuntimeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use super::{Memory, Reader, Words, mismatch};
use crate::package::Lean;

#[inline]
pub fn kind_of(value: &Bound<'_, PyAny>) -> Option<TextKind> {
    match value.is_exact_instance_of::<PyString>() {
        true => Some(TextKind::Str),
        false => value.is_exact_instance_of::<PyBytes>().then_some(TextKind::Bytes),
    }
}

pub(super) fn push<'py>(
    memory: &mut impl Memory<'py>,
    value: &Bound<'py, PyAny>,
    kind: TextKind,
    words: &mut Words,
) -> Lean<()> {
    let data;
    let text = match (kind, value.cast_exact::<PyString>(), value.cast_exact::<PyBytes>()) {
        (TextKind::Str, Ok(string), _) => {
            // SAFETY: this is CPython's own layout of a string, on a target that PyO3 tests.
            data = unsafe { string.data() }?;
            Text { bytes: data.as_bytes(), shift: data.value_width_bytes().ilog2() as u8 }
        }
        (TextKind::Bytes, _, Ok(bytes)) => Text { bytes: bytes.as_bytes(), shift: 0 },
        _ => return Err(mismatch(value, &kind.ty())),
    };
    let [owner, address] = memory.lend_bytes(value, text.bytes)?;
    words.extend_from_slice(&[owner, address, text.len() as Word, text.shift.into()]);
    Ok(())
}

impl<'py, M: Memory<'py>> Reader<'_, 'py, M> {
    pub(super) fn text(&mut self, kind: TextKind) -> PyResult<Bound<'py, PyAny>> {
        let &[_, address, length, form] = self.next(4) else { unreachable!("there are four") };
        let shift = (form & 3) as u8;
        // SAFETY: these are the leaves of a live text.
        let bytes = unsafe { self.memory.heap().bytes(address, (length as usize) << shift) };
        let outside = || PyRuntimeError::new_err("a text lies outside the memory of compiled code");
        let bytes = bytes.ok_or_else(outside)?;
        match kind {
            TextKind::Str => string(self.py, Text { bytes, shift }),
            TextKind::Bytes => Ok(PyBytes::new(self.py, bytes).into_any()),
        }
    }
}

pub fn string<'py>(py: Python<'py>, text: Text<'_>) -> PyResult<Bound<'py, PyAny>> {
    let (kind, data) = (1 << text.shift, text.bytes.as_ptr().cast());
    // SAFETY: the call copies that many units, and returns a new reference or sets an exception.
    unsafe {
        let string = ffi::PyUnicode_FromKindAndData(kind, data, text.len() as isize);
        Bound::from_owned_ptr_or_err(py, string)
    }
}
