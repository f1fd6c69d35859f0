//! Running Python for compiled code, which leaves the arguments in a block and waits for the result.

use keelback_compiler::Signature;
use keelback_runtime::{Heap, Word};
use keelback_types::Type;
use keelback_types::typed::{Action, Callback};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::marshal::guest::Guest;
use crate::marshal::native::Native;
use crate::marshal::{self, Memory, Words};
use crate::objects::Objects;
use crate::package::Lean;
use crate::typing;

pub struct Request<'a, 'py> {
    pub py: Python<'py>,
    pub callback: &'a Callback,
    pub objects: &'a Objects,
    /// The exception that last stopped the call.
    pub error: Option<&'a PyErr>,
}

impl<'py> Request<'_, 'py> {
    /// # Safety
    /// `block` holds live arguments for the callback and a blank result, in `guest` or else natively.
    pub unsafe fn serve(&self, block: &mut [u8], guest: Option<&mut dyn Heap>) -> Lean<()> {
        // SAFETY: the caller's promise.
        unsafe {
            let Some(mut heap) = guest else {
                let result = self.answer(block, &mut Native::new(true, true))?;
                return self.reply(block, &result, &mut Native::new(true, true));
            };
            let mut arguments = Guest::new(&mut heap, [].into_iter())?;
            let result = self.answer(block, &mut arguments);
            arguments.copy_in()?;
            drop(arguments);
            let result = result?;
            self.reply(block, &result, &mut Guest::new(&mut heap, [&result].into_iter())?)
        }
    }

    unsafe fn answer(
        &self,
        block: &[u8],
        memory: &mut impl Memory<'py>,
    ) -> Lean<Bound<'py, PyAny>> {
        let Self { py, callback, objects, error } = *self;
        let words: Words = self.layout().read(block).collect();
        // SAFETY: the block starts with the arguments' leaves.
        let arguments =
            unsafe { marshal::borrow(py, memory, objects, &callback.arguments, &words)? };
        let error = || error.expect("a handler asks about it").value(py);
        let result = match callback.action {
            Action::Call(function) => objects
                .get(py, function)
                .call1(arguments.cast_into::<PyTuple>().map_err(PyErr::from)?)?,
            Action::IsErrorInstance => {
                error().is_instance(&arguments.get_item(0)?)?.into_bound_py_any(py)?
            }
            Action::Invoke { .. } => unreachable!("it needs no interpreter"),
            Action::ErrorText => error().str()?.into_any(),
        };
        marshal::instances::refresh(memory)?;
        Ok(result)
    }

    unsafe fn reply(
        &self,
        block: &mut [u8],
        result: &Bound<'py, PyAny>,
        memory: &mut impl Memory<'py>,
    ) -> Lean<()> {
        let declared = Signature { params: vec![self.callback.result.clone()], result: None };
        let found = typing::type_of(result, &mut Objects::default()).ok();
        if found.as_ref().is_none_or(|found| {
            Signature::select(&[declared], std::slice::from_ref(found)).is_none()
        }) {
            let list = |ty: &Type| {
                ty.parts()
                    .unwrap_or_default()
                    .iter()
                    .map(Type::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            let (found, wanted) = (
                found.as_ref().map_or_else(|| result.to_string(), list),
                list(&self.callback.result),
            );
            return Err(PyTypeError::new_err(format!(
                "an objmode block gave {found}, but declares {wanted}"
            ))
            .into());
        }
        let (layout, first) = (self.layout(), self.callback.arguments.leaf_count());
        let mut words: Words = layout.read(block).take(first).collect();
        marshal::push(memory, result, &self.callback.result, &mut words)?;
        let references =
            words.iter().zip(&layout.leaves).skip(first).filter(|(_, leaf)| leaf.is_reference);
        // SAFETY: `memory` has lent them, and the block takes a share.
        references
            .for_each(|(&reference, _): (&Word, _)| unsafe { memory.heap().retain(reference) });
        layout.write(&words, block);
        Ok(())
    }

    fn layout(&self) -> keelback_types::layout::Layout {
        keelback_types::layout::Layout::of(&[
            self.callback.arguments.clone(),
            self.callback.result.clone(),
        ])
    }
}
