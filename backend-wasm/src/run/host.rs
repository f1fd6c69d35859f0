//! The routines that a module imports.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::Arc;

use keelback_runtime::{Environment, Fault, Memory, Routine, Word};
use smallvec::SmallVec;
use wasmtime::{Caller, InstancePre, Linker, Module, ResourceLimiter, Store, format_err};

use super::heap::{Exports, Waiting};
use super::stack::{Parent, Spare};
use crate::{Error, IMPORTS};

#[derive(Default)]
pub(super) struct Host {
    pub heap: Option<Arc<Exports>>,
    /// Set by each call, and only read while that call runs.
    call: Option<Borrowed>,
}

#[derive(Clone, Copy)]
struct Borrowed {
    environment: NonNull<dyn Environment>,
    parent: NonNull<Parent>,
}

// SAFETY: the pointers are only followed during the call that lent them, on its thread.
unsafe impl Send for Borrowed {}
// SAFETY: nothing follows them through a shared reference.
unsafe impl Sync for Borrowed {}

impl Host {
    /// Lends `environment` and the `parent` stack to the routines that `call` reaches.
    pub fn serving<T>(
        store: &mut Store<Self>,
        environment: &mut dyn Environment,
        parent: &Parent,
        call: impl FnOnce(&mut Store<Self>) -> T,
    ) -> T {
        // SAFETY: only the lifetime changes, and the pointer is not followed after `call`.
        let environment = unsafe {
            std::mem::transmute::<&mut dyn Environment, NonNull<dyn Environment>>(environment)
        };
        store.data_mut().call = Some(Borrowed { environment, parent: parent.into() });
        let result = call(store);
        store.data_mut().call = None;
        result
    }
}

impl ResourceLimiter for Host {
    fn memory_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        Err(Error::OutOfMemory.into())
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

pub(super) fn link(module: &Module) -> wasmtime::Result<InstancePre<Host>> {
    let mut linker = Linker::new(module.engine());
    for routine in module.imports().filter_map(|import| Routine::named(import.name())) {
        let count = routine.words().count();
        linker.func_wrap(IMPORTS, routine.name, move |caller: Caller<'_, Host>, words: u32| {
            invoke(caller, routine, words as usize, count)
                .map_err(|Fault| format_err!("`{}` was given invalid arguments", routine.name))
        })?;
    }
    linker.instantiate_pre(module)
}

fn invoke(
    mut caller: Caller<'_, Host>,
    routine: Routine,
    address: usize,
    count: usize,
) -> Result<Word, Fault> {
    let Host { heap: Some(ref heap), call: Some(mut call) } = *caller.data() else {
        unreachable!("only the entry function reaches a routine")
    };
    let bytes = { heap.memory }.data_mut(&mut caller);
    let words = bytes.get(address..).and_then(|rest| rest.as_chunks().0.get(..count));
    let words: SmallVec<[Word; 8]> =
        words.ok_or(Fault)?.iter().copied().map(Word::from_le_bytes).collect();
    // SAFETY: `Host::serving` is still running, and holds both borrows.
    let (parent, environment) = unsafe { (call.parent.as_ref(), call.environment.as_mut()) };
    let (memory, mut spare) = (Memory::guest(bytes), Spare::EMPTY);
    let mut heap = Waiting { caller, spare: &mut spare };
    // SAFETY: the guest is waiting, and its memory never moves or shrinks.
    let run = || unsafe { routine.call(&words, memory, environment, Some(&mut heap)) };
    // Slices that are in bounds may still disagree with each other, which is the guest's fault too.
    super::stack::on_parent(parent, || catch_unwind(AssertUnwindSafe(run)).unwrap_or(Err(Fault)))
}
