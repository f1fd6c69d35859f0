//! All that this crate knows about x86-64. Another architecture needs another file like this one.

use std::ffi::CStr;

use cranelift_codegen::binemit::Reloc;
use keelback_ir::low::Target;
use object::elf;

use crate::image::Reference;

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("the native back end runs on x86-64 Linux");

/// The machine that this process runs on.
pub fn target() -> Target {
    let vector_bytes = if is_x86_feature_detected!("avx512f") {
        64
    } else if is_x86_feature_detected!("avx") {
        32
    } else {
        16
    };
    Target {
        fma: is_x86_feature_detected!("fma"),
        vector_bytes,
        threads: true,
        native: true,
        vectorizes: true,
    }
}

#[cfg(feature = "llvm")]
pub fn initialize_llvm() {
    inkwell::targets::Target::initialize_x86(&inkwell::targets::InitializationConfig {
        asm_parser: false,
        disassembler: false,
        ..Default::default()
    });
}

/// LLVM would turn selects in loops into branches, guessing that they are predictable. Those on an
/// array's values seldom are.
pub const KEEP_CONDITIONAL_MOVES: &CStr = c"-x86-cmov-converter=false";

/// Code that jumps to the address in the eight bytes that follow it: `jmp [rip + 2]; ud2`.
pub const STUB: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b];

pub fn elf_reference(kind: u32) -> Option<Reference> {
    Some(match kind {
        elf::R_X86_64_64 => Reference::Absolute,
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => Reference::Relative,
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
            Reference::RelativeToPointer
        }
        _ => return None,
    })
}

pub fn cranelift_reference(kind: Reloc) -> Option<Reference> {
    Some(match kind {
        Reloc::Abs8 => Reference::Absolute,
        Reloc::X86PCRel4 | Reloc::X86CallPCRel4 => Reference::Relative,
        _ => return None,
    })
}
