//! Calls from a program to pure routines that never leave Wasm.
//!
//! A loop may call `pow` or `sin` millions of times, and a detour through JavaScript would cost
//! several times what the routine does. The adapter is a module that imports the program's memory
//! and [`evaluate`], and exports a function for each such routine, which loads the arguments.

use std::sync::LazyLock;

use keelback_backend_wasm::IMPORTS;
use keelback_runtime::{Effect, Routine, Word};
use wasm_bindgen::prelude::*;
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection, ImportSection,
    MemArg, MemArgTarget, MemoryType, Module, TypeSection,
};

const WORDS: usize = 4;

static ADAPTED: LazyLock<Vec<Routine>> = LazyLock::new(|| {
    let pure = Routine::all().filter(|routine| routine.effect == Effect::Pure);
    pure.filter(|routine| routine.words().count() <= WORDS).collect()
});

#[wasm_bindgen]
pub fn adapter() -> Vec<u8> {
    let (evaluate_type, routine_type, evaluate) = (0, 1, 0);
    let mut types = TypeSection::new();
    types.ty().function([I32, I64, I64, I64, I64], [I64]);
    types.ty().function([I32], [I64]);
    let memory = MemoryType {
        minimum: 0,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    let mut imports = ImportSection::new();
    imports.import(IMPORTS, "evaluate", EntityType::Function(evaluate_type));
    imports.import(IMPORTS, "memory", memory);

    let (mut functions, mut exports, mut code) =
        (FunctionSection::new(), ExportSection::new(), CodeSection::new());
    for (routine, index) in ADAPTED.iter().zip(0..) {
        let mut function = Function::new([]);
        let mut body = function.instructions();
        body.i32_const(index);
        for word in 0..WORDS {
            if word < routine.words().count() {
                let offset = (word * size_of::<Word>()) as u64;
                body.local_get(0).i64_load(MemArg {
                    offset,
                    align: 3,
                    target: MemArgTarget::Memory(0),
                    ordering: None,
                });
            } else {
                body.i64_const(0);
            }
        }
        body.call(evaluate).end();
        functions.function(routine_type);
        exports.export(routine.name, ExportKind::Func, functions.len());
        code.function(&function);
    }
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions).section(&exports).section(&code);
    module.finish()
}

#[wasm_bindgen]
pub fn evaluate(index: usize, a: u64, b: u64, c: u64, d: u64) -> u64 {
    ADAPTED[index].evaluate(&[a, b, c, d]).expect("a pure routine takes only scalars")
}
