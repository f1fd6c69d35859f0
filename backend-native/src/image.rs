//! Linked machine code that can be loaded at any address, in any process.

use keelback_ir::low::Module;
use memmap2::{Mmap, MmapMut};
use rustc_hash::FxHashMap;

use crate::{Error, symbols, x86};

/// Code and its read-only data.
#[derive(Default)]
pub struct Image {
    bytes: Vec<u8>,
    /// Where eight-byte addresses go: the place, the target, and what to add to it.
    addresses: Vec<(usize, Symbol, i64)>,
    /// The offset of the entry function.
    pub entry: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// An offset in the image.
    Own(usize),
    /// One of the [`symbols`].
    Imported(String),
}

/// How an instruction or datum refers to a symbol.
#[derive(Clone, Copy)]
pub enum Reference {
    /// By its 64-bit address.
    Absolute,
    /// By its 32-bit distance. Imports are too far away, and are called through a stub.
    Relative,
    /// By the 32-bit distance to a word that holds its address.
    RelativeToPointer,
}

impl Image {
    pub fn load(&self, module: &Module) -> Result<Mmap, Error> {
        let mut memory = MmapMut::map_anon(self.bytes.len())?;
        memory.copy_from_slice(&self.bytes);
        for &(at, ref symbol, addend) in &self.addresses {
            let address = match symbol {
                Symbol::Own(offset) => memory.as_ptr().addr() + offset,
                Symbol::Imported(name) => symbols::address(name, module)
                    .ok_or_else(|| Error::Link(format!("nothing is named {name}")))?,
            };
            memory[at..at + 8].copy_from_slice(&(address as i64 + addend).to_ne_bytes());
        }
        Ok(memory.make_exec()?)
    }
}

#[derive(Default)]
pub struct Linker {
    image: Image,
    stubs: FxHashMap<Symbol, usize>,
}

impl Linker {
    /// Gives the offset at which `bytes` now are.
    pub fn append(&mut self, bytes: &[u8], align: usize) -> usize {
        let offset = self.image.bytes.len().next_multiple_of(align.max(1));
        self.image.bytes.resize(offset, 0);
        self.image.bytes.extend_from_slice(bytes);
        offset
    }

    /// Makes the field at offset `at` refer to `symbol`.
    pub fn refer(
        &mut self,
        at: usize,
        reference: Reference,
        symbol: Symbol,
        addend: i64,
    ) -> Result<(), Error> {
        let target = match (reference, symbol) {
            (Reference::Absolute, symbol) => {
                self.image.addresses.push((at, symbol, addend));
                return Ok(());
            }
            (Reference::Relative, Symbol::Own(offset)) => offset,
            (Reference::Relative, symbol) => self.stub(symbol),
            (Reference::RelativeToPointer, symbol) => self.stub(symbol) + x86::STUB.len(),
        };
        let distance = i32::try_from(target as i64 + addend - at as i64)
            .map_err(|_| Error::Link("code and constants take more than 2 GiB".into()))?;
        self.image.bytes[at..at + 4].copy_from_slice(&distance.to_ne_bytes());
        Ok(())
    }

    pub fn finish(self, entry: usize) -> Image {
        Image { entry, ..self.image }
    }

    /// A jump to `symbol`, followed by its address.
    fn stub(&mut self, symbol: Symbol) -> usize {
        if let Some(&offset) = self.stubs.get(&symbol) {
            return offset;
        }
        let offset = self.append(&x86::STUB, 16);
        let address = self.append(&[0; 8], 1);
        self.image.addresses.push((address, symbol.clone(), 0));
        self.stubs.insert(symbol, offset);
        offset
    }
}
