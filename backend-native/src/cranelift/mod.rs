//! The Cranelift generator, which gives up loop optimizations to have code ready at once.

mod arithmetic;
mod function;
mod parts;
mod vector;

use std::sync::LazyLock;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExternalName, LibCall, UserExternalName};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use cranelift_entity::PrimaryMap;
use keelback_ir::FuncId;
use keelback_ir::low::Module;

use crate::image::{Image, Linker, Symbol};
use crate::{Error, Generator, x86};

/// What code refers to before it is laid out.
enum Name {
    Function(FuncId),
    Imported(String),
    /// A place in the function itself.
    Offset(FuncId, u32),
}

/// Cranelift knows each name by its index here.
#[derive(Default)]
struct Names(Vec<Name>);

impl Names {
    fn add(&mut self, name: Name) -> UserExternalName {
        self.0.push(name);
        UserExternalName::new(0, self.0.len() as u32 - 1)
    }
}

/// Past this many instructions, the usual register allocator's time grows faster than the function.
const LARGE_FUNCTION: usize = 50_000;

type Isa = LazyLock<Result<OwnedTargetIsa, String>>;

static THOROUGH: Isa = LazyLock::new(|| host_isa("speed", "backtracking"));
static HASTY: Isa = LazyLock::new(|| host_isa("none", "backtracking"));
static LINEAR: Isa = LazyLock::new(|| host_isa("none", "single_pass"));

pub(crate) fn generate(module: &Module) -> Result<Image, Error> {
    generate_with(module, &THOROUGH, &THOROUGH)
}

/// For code that LLVM's will replace if it is hot.
pub(crate) fn generate_in_haste(module: &Module) -> Result<Image, Error> {
    generate_with(module, &HASTY, &LINEAR)
}

fn generate_with(module: &Module, usual: &Isa, for_large: &Isa) -> Result<Image, Error> {
    let isa = &**usual.as_ref().map_err(failed)?;
    let (mut linker, mut names, mut context) =
        (Linker::default(), Names::default(), Context::new());
    let mut starts = PrimaryMap::<FuncId, usize>::new();
    let mut references = Vec::new();
    for (id, function) in &module.functions {
        context.clear();
        function::translate(module, &function.body, isa, &mut names, &mut context.func)?;
        let is_large = context.func.dfg.num_insts() > LARGE_FUNCTION;
        let isa = if is_large { &**for_large.as_ref().map_err(failed)? } else { isa };
        if let Err(error) = context.compile(isa, &mut ControlPlane::default()) {
            return Err(failed(format_args!("{:?}", error.inner)));
        }
        let code = &context.compiled_code().expect("it has just been compiled").buffer;
        let start = linker.append(code.data(), code.alignment.max(32) as usize);
        starts.push(start);
        for relocation in code.relocs() {
            let unsupported = || Error::Link(format!("{relocation:?} is not supported"));
            let name = match relocation.target {
                FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                    context.func.params.user_named_funcs()[name].clone()
                }
                FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)) => {
                    names.add(Name::Imported(c_name(call).ok_or_else(unsupported)?.to_owned()))
                }
                FinalizedRelocTarget::ExternalName(_) => return Err(unsupported()),
                FinalizedRelocTarget::Func(offset) => names.add(Name::Offset(id, offset)),
            };
            let reference = x86::cranelift_reference(relocation.kind).ok_or_else(unsupported)?;
            references.push((
                start + relocation.offset as usize,
                reference,
                name,
                relocation.addend,
            ));
        }
    }

    for (at, reference, name, addend) in references {
        let symbol = match names.0[name.index as usize] {
            Name::Function(id) => Symbol::Own(starts[id]),
            Name::Imported(ref name) => Symbol::Imported(name.clone()),
            Name::Offset(id, offset) => Symbol::Own(starts[id] + offset as usize),
        };
        linker.refer(at, reference, symbol, addend)?;
    }
    Ok(linker.finish(starts[module.entry]))
}

fn host_isa(optimization: &str, allocator: &str) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", optimization),
        ("regalloc_algorithm", allocator),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("enable_multi_ret_implicit_sret", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|e| e.to_string())
}

/// The C function that stands in for an instruction which this CPU lacks.
fn c_name(call: LibCall) -> Option<&'static str> {
    Some(match call {
        LibCall::CeilF32 => "ceilf",
        LibCall::CeilF64 => "ceil",
        LibCall::FloorF32 => "floorf",
        LibCall::FloorF64 => "floor",
        LibCall::TruncF32 => "truncf",
        LibCall::TruncF64 => "trunc",
        LibCall::NearestF32 => "nearbyintf",
        LibCall::NearestF64 => "nearbyint",
        LibCall::FmaF32 => "fmaf",
        LibCall::FmaF64 => "fma",
        _ => return None,
    })
}

fn failed(message: impl ToString) -> Error {
    Error::Generate(Generator::Cranelift, message.to_string())
}
