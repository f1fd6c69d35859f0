//! A guest's heap, between calls and from inside a routine.
//!
//! Its functions trap only if unchecked code has overwritten it. That harms nothing outside the
//! instance, so there is nothing to undo.

use std::sync::Arc;

use keelback_runtime::{Heap, Word};
use wasmtime::{AsContextMut, Caller, Memory, Store, StoreContextMut, TypedFunc};

use super::host::Host;
use super::stack::Spare;

pub(super) struct Exports {
    pub memory: Memory,
    allocate: TypedFunc<(u64, u32, u32, u32), u32>,
    retain: TypedFunc<u32, ()>,
    release: TypedFunc<u32, ()>,
}

impl Exports {
    pub fn of(instance: &wasmtime::Instance, store: &mut Store<Host>) -> wasmtime::Result<Self> {
        Ok(Self {
            memory: instance
                .get_memory(&mut *store, "memory")
                .expect("modules export their memory"),
            allocate: instance.get_typed_func(&mut *store, "allocate")?,
            retain: instance.get_typed_func(&mut *store, "retain")?,
            release: instance.get_typed_func(&mut *store, "release")?,
        })
    }
}

fn exports(store: &StoreContextMut<'_, Host>) -> Arc<Exports> {
    store.data().heap.clone().expect("it is set on instantiation")
}

pub(super) fn range<'a>(
    store: StoreContextMut<'a, Host>,
    address: Word,
    len: usize,
) -> Option<&'a mut [u8]> {
    exports(&store).memory.data_mut(store).get_mut(usize::try_from(address).ok()?..)?.get_mut(..len)
}

/// A guest that is waiting for a routine, which runs on another stack than the engine expects.
pub(super) struct Waiting<'a> {
    pub caller: Caller<'a, Host>,
    pub spare: &'a mut Spare,
}

impl Waiting<'_> {
    fn store(&mut self) -> StoreContextMut<'_, Host> {
        self.caller.as_context_mut()
    }

    fn enter<T>(&mut self, call: impl FnOnce(&Exports, StoreContextMut<'_, Host>) -> T) -> T {
        let store = self.caller.as_context_mut();
        self.spare.run(|| call(&exports(&store), store))
    }
}

impl super::Instance {
    fn store(&mut self) -> StoreContextMut<'_, Host> {
        self.store.as_context_mut()
    }

    fn enter<T>(&mut self, call: impl FnOnce(&Exports, StoreContextMut<'_, Host>) -> T) -> T {
        let store = self.store();
        call(&exports(&store), store)
    }
}

macro_rules! heap {
    ($($guest:ty),*) => {$(
        impl Heap for $guest {
            fn allocate(&mut self, bytes: u64, references: u32, stride: u32) -> Option<Word> {
                let block = self.enter(|heap, store| heap.allocate.call(store, (bytes, references, stride, 0)));
                block.ok().filter(|&block| block != 0).map(Word::from)
            }

            unsafe fn retain(&mut self, block: Word) {
                _ = self.enter(|heap, store| heap.retain.call(store, block as u32));
            }

            unsafe fn release(&mut self, block: Word) {
                _ = self.enter(|heap, store| heap.release.call(store, block as u32));
            }

            unsafe fn bytes(&mut self, address: Word, len: usize) -> Option<&mut [u8]> {
                range(self.store(), address, len)
            }
        }
    )*};
}

heap!(super::Instance, Waiting<'_>);
