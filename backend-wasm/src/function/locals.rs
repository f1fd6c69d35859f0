//! A function's locals, which are taken and released like a stack.

use rustc_hash::FxHashMap;
use wasm_encoder::ValType;

#[derive(Default)]
pub(super) struct Locals {
    types: Vec<ValType>,
    taken: Vec<u32>,
    free: FxHashMap<ValType, Vec<u32>>,
}

impl Locals {
    pub fn take(&mut self, ty: ValType) -> u32 {
        let local = self.free.get_mut(&ty).and_then(Vec::pop).unwrap_or_else(|| {
            self.types.push(ty);
            self.types.len() as u32 - 1
        });
        self.taken.push(local);
        local
    }

    pub fn mark(&self) -> usize {
        self.taken.len()
    }

    /// Frees what was taken since `mark`.
    pub fn release(&mut self, mark: usize) {
        for local in self.taken.drain(mark..) {
            self.free.entry(self.types[local as usize]).or_default().push(local);
        }
    }

    pub fn types(&self) -> &[ValType] {
        &self.types
    }

    /// What an engine needs to spill them all.
    pub fn bytes(&self) -> u32 {
        let is_wide = |ty| matches!(ty, ValType::V128 | ValType::F32 | ValType::F64);
        self.types.iter().map(|&ty| if is_wide(ty) { 16 } else { 8 }).sum()
    }
}
