//! Modules that import nothing, and export functions over plain numbers and addresses.

use keelback_ir::Region;
use keelback_ir::low::{self, Arithmetic, Body, Kind, Op, Scalar};
use keelback_runtime::{Context, Effect, header};
use wasm_encoder::ValType::{self, F32, F64, I32, I64};
use wasm_encoder::{BlockType, ExportKind, Function, InstructionSink};

use crate::Error;
use crate::function::{Compiled, at_offset};
use crate::heap::Part;
use crate::module::{Assembly, MemoryOwner};

/// The exports that every such module has.
const RESERVED: [&str; 4] = ["memory", "malloc", "free", "error"];
/// How much of the engine's stack recursion may use. Browsers and Node have about 1 MiB.
const ENGINE_STACK_BYTES: i32 = 512 << 10;
/// The most parameters, or results, that engines let a function have.
const MOST_VALUES: usize = 1000;
/// With no host to stop it, code always goes on.
const POLL: &str = "poll";
const WORD: u32 = 8;

pub struct Export<'a> {
    pub name: &'a str,
    pub program: &'a low::Module,
    /// One for each argument word.
    pub params: Vec<Passed>,
    pub results: Vec<Passed>,
    /// What `error` calls each of the program's errors.
    pub errors: Vec<String>,
}

/// How a word crosses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passed {
    Scalar(Scalar),
    /// An argument has none, so it takes no parameter. A result's is the address to `free`.
    Owner,
}

pub fn emit_standalone(exports: &[Export<'_>]) -> Result<Vec<u8>, Error> {
    let programs: Vec<_> = exports.iter().map(|export| export.program).collect();
    let mut assembly = Assembly::new(&programs)?;
    let last_error = assembly.add_data(&[0; 4])?;
    let missing = assembly.add_data(b"NotImplementedError\0")?;
    for program in &programs {
        program
            .functions
            .values()
            .try_for_each(|it| require_no_host(&it.body, it.body.entry, false))?;
    }
    for routine in assembly.needs.routines.clone() {
        assembly.define(routine.name, (vec![I32], vec![I64]), |code| match routine.name {
            POLL => _ = code.i64_const(1),
            _ => {
                _ = code
                    .i32_const(0)
                    .i32_const(missing as i32)
                    .i32_store(at_offset(last_error))
                    .unreachable()
            }
        });
    }
    let mut tables = Vec::new();
    for (index, Export { name, params, results, errors, .. }) in exports.iter().enumerate() {
        if RESERVED.contains(name) || exports[..index].iter().any(|other| other.name == *name) {
            return Err(Error::Export(format!("the module already exports `{name}`")));
        }
        if params.len().max(results.len()) > MOST_VALUES {
            return Err(Error::Export(format!("`{name}` passes more than {MOST_VALUES} numbers")));
        }
        let width = errors.iter().map(String::len).max().unwrap_or(0) + 1;
        let padded = |text: &String| {
            text.bytes().chain([0].into_iter().cycle()).take(width).collect::<Vec<_>>()
        };
        let names = assembly.add_data(&errors.iter().flat_map(padded).collect::<Vec<_>>())?;
        tables.push((names as i32, width as i32));
    }
    let words = exports.iter().map(|it| it.params.len() + it.results.len()).max().unwrap_or(0);
    let frame_bytes = size_of::<Context>() as u32 + words as u32 * WORD;
    let frame = assembly.add_data(&vec![0; frame_bytes as usize])?;
    let calls = assembly.compile(&programs)?;

    let [allocate, release] = [Part::Allocate, Part::Release].map(|it| assembly.symbols.heap(it));
    let shared = Shared { frame, frame_bytes, last_error, release };
    for ((export, call), names) in exports.iter().zip(calls).zip(tables) {
        let params: Vec<_> = export.given().map(|(_, scalar)| value_type(scalar)).collect();
        let results = export.results.iter().map(|passed| value_type(passed.scalar())).collect();
        let scratch = params.len() as u32;
        assembly.export(export.name, (params, results), |code| {
            shared.call(code, export, call);
            code.i32_eqz().if_(BlockType::Empty);
            shared.fail(code, names, scratch);
            code.end();
            shared.results(code, export, scratch);
        });
    }
    assembly.export("malloc", (vec![I32], vec![I32]), |code| {
        code.local_get(0).i64_extend_i32_u().i32_const(0).i32_const(0).i32_const(1).call(allocate);
        to_payload(code, 0);
    });
    assembly.export("free", (vec![I32], Vec::new()), |code| {
        code.local_get(0).i32_const(header::PAYLOAD as i32).i32_sub();
        code.i32_const(0).local_get(0).select().call(release);
    });
    assembly.export("error", (Vec::new(), vec![I32]), |code| {
        code.i32_const(0).i32_load(at_offset(last_error));
    });
    Ok(assembly.finish(MemoryOwner::Module).bytes)
}

/// A pure routine may stay in a cold region, where it serves only extreme operands.
fn require_no_host(body: &Body, region: Region, mut is_cold: bool) -> Result<(), Error> {
    is_cold |= body[region].cold;
    body[region].insts.iter().try_for_each(|inst| match inst.kind {
        Kind::Op(Op::Invoke(routine))
            if routine.name != POLL && !(is_cold && routine.effect == Effect::Pure) =>
        {
            Err(Error::NeedsHost(routine.name))
        }
        Kind::Op(Op::Arithmetic(Arithmetic::Fma)) if !is_cold => Err(Error::NeedsHost("fma")),
        _ => inst.kind.regions().try_for_each(|inner| require_no_host(body, inner, is_cold)),
    })
}

impl Export<'_> {
    /// The index and the type of each argument word that is a parameter.
    fn given(&self) -> impl Iterator<Item = (u32, Scalar)> {
        (0..)
            .zip(&self.params)
            .filter(|(_, it)| **it != Passed::Owner)
            .map(|(at, it)| (at, it.scalar()))
    }
}

impl Passed {
    fn scalar(self) -> Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Owner => Scalar::Ptr,
        }
    }
}

/// What all exports use. Nothing can call back into the module, so one frame is enough.
struct Shared {
    /// A context, the arguments and the results.
    frame: u32,
    frame_bytes: u32,
    last_error: u32,
    release: u32,
}

impl Shared {
    fn word(&self, index: u32) -> u32 {
        self.frame + size_of::<Context>() as u32 + index * WORD
    }

    /// Leaves whether it succeeded.
    fn call(&self, code: &mut InstructionSink<'_>, export: &Export<'_>, call: u32) {
        code.i32_const(self.frame as i32)
            .i32_const(0)
            .i32_const(self.frame_bytes as i32)
            .memory_fill(0);
        code.i32_const(0).i32_const(0).i32_store(at_offset(self.last_error));
        for (local, (index, scalar)) in (0..).zip(export.given()) {
            let place = at_offset(self.word(index));
            code.i32_const(0).local_get(local);
            match scalar {
                Scalar::Bool => code.i32_const(0).i32_ne().i32_store(place),
                Scalar::I64 | Scalar::U64 => code.i64_store(place),
                Scalar::F32 => code.f32_store(place),
                Scalar::F64 => code.f64_store(place),
                _ => code.i32_store(place),
            };
        }
        let (arguments, results) = (self.word(0), self.word(export.params.len() as u32));
        code.i32_const(self.frame as i32).i32_const(arguments as i32).i32_const(results as i32);
        code.i32_const(ENGINE_STACK_BYTES).call(call);
    }

    /// Notes the error's name, frees its payload, and traps.
    fn fail(&self, code: &mut InstructionSink<'_>, (names, width): (i32, i32), index: u32) {
        let field = |offset| at_offset(self.frame + offset);
        code.i32_const(0).i32_const(0).i32_load(field(Context::ERROR));
        code.i32_const(width)
            .i32_mul()
            .i32_const(names)
            .i32_add()
            .i32_store(at_offset(self.last_error));

        code.loop_(BlockType::Empty);
        code.i32_const(0).i64_load(field(Context::PAYLOAD_REFERENCES));
        code.local_get(index).i64_extend_i32_u().i64_shr_u().i32_wrap_i64().i32_const(1).i32_and();
        code.if_(BlockType::Empty);
        code.local_get(index).i32_const(WORD as i32).i32_mul().i32_load(field(Context::PAYLOAD));
        code.call(self.release).end();
        code.local_get(index).i32_const(1).i32_add().local_tee(index);
        code.i32_const(Context::PAYLOAD_WORDS as i32).i32_lt_u().br_if(0).end().unreachable();
    }

    fn results(&self, code: &mut InstructionSink<'_>, export: &Export<'_>, scratch: u32) {
        for (index, &passed) in (export.params.len() as u32..).zip(&export.results) {
            let place = at_offset(self.word(index));
            code.i32_const(0);
            match passed.scalar() {
                Scalar::Bool | Scalar::U8 => code.i32_load8_u(place),
                Scalar::I8 => code.i32_load8_s(place),
                Scalar::U16 => code.i32_load16_u(place),
                Scalar::I16 => code.i32_load16_s(place),
                Scalar::I64 | Scalar::U64 => code.i64_load(place),
                Scalar::F32 => code.f32_load(place),
                Scalar::F64 => code.f64_load(place),
                _ => code.i32_load(place),
            };
            if passed == Passed::Owner {
                to_payload(code, scratch);
            }
        }
    }
}

/// From a block on the stack to its payload. Null stays null.
fn to_payload(code: &mut InstructionSink<'_>, scratch: u32) {
    code.local_tee(scratch).i32_const(header::PAYLOAD as i32).i32_add();
    code.i32_const(0).local_get(scratch).select();
}

fn value_type(scalar: Scalar) -> ValType {
    match scalar {
        Scalar::I64 | Scalar::U64 => I64,
        Scalar::F32 => F32,
        Scalar::F64 => F64,
        _ => I32,
    }
}

/// A function's parameters and results.
type Shape = (Vec<ValType>, Vec<ValType>);

impl Assembly {
    /// The function has one `i32` local after its parameters.
    fn define(
        &mut self,
        name: &str,
        shape: Shape,
        write: impl FnOnce(&mut InstructionSink),
    ) -> u32 {
        let mut function = Function::new_with_locals_types([I32]);
        write(&mut function.instructions());
        function.instructions().end();
        let ty = self.symbols.types.index(shape.0, shape.1);
        self.sections.define(name, Compiled::plain(ty, function))
    }

    fn export(&mut self, name: &str, shape: Shape, write: impl FnOnce(&mut InstructionSink)) {
        let index = self.define(name, shape, write);
        self.sections.exports.export(name, ExportKind::Func, index);
    }
}
