//! Links one relocatable ELF object into an image.

use object::read::elf::ElfFile64;
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionFlags, elf,
};
use rustc_hash::FxHashMap;

use crate::image::{Image, Linker, Symbol};
use crate::{Error, x86};

pub fn link(bytes: &[u8], entry: &str) -> Result<Image, Error> {
    let file = ElfFile64::<Endianness>::parse(bytes).map_err(malformed)?;
    let loaded = || {
        file.sections().filter(|section| {
            matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(elf::SHF_ALLOC) != 0)
        })
    };

    let mut linker = Linker::default();
    let mut starts = FxHashMap::default();
    for section in loaded() {
        let data = section.data().map_err(malformed)?;
        starts.insert(section.index(), linker.append(data, section.align() as usize));
    }
    let offset_of = |section, address: u64| Some(starts.get(&section?)? + address as usize);

    for section in loaded() {
        for (offset, relocation) in section.relocations() {
            let unsupported = || Error::Link(format!("{relocation:?} is not supported"));
            let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index)) =
                (relocation.flags(), relocation.target())
            else {
                return Err(unsupported());
            };
            let reference = x86::elf_reference(r_type).ok_or_else(unsupported)?;
            let symbol = file.symbol_by_index(index).map_err(malformed)?;
            let target = match offset_of(symbol.section_index(), symbol.address()) {
                Some(offset) => Symbol::Own(offset),
                None => Symbol::Imported(symbol.name().map_err(malformed)?.to_owned()),
            };
            let at = starts[&section.index()] + offset as usize;
            linker.refer(at, reference, target, relocation.addend())?;
        }
    }

    let symbol = file.symbol_by_name(entry);
    let offset = symbol.and_then(|symbol| offset_of(symbol.section_index(), symbol.address()));
    Ok(linker.finish(offset.ok_or_else(|| Error::Link(format!("{entry} is not defined")))?))
}

fn malformed(error: object::Error) -> Error {
    Error::Link(error.to_string())
}
