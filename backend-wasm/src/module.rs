//! A module's memory layout and sections.
//!
//! Memory holds, from the bottom: the heap's bookkeeping, the data, the shadow stack, the heap.

use cranelift_entity::{EntityRef, PrimaryMap};
use keelback_ir::low::{self, Arithmetic, DataId, Kind, Op, Routine, Scalar};
use keelback_ir::{FuncId, Site};
use keelback_runtime::{Context, header};
use rustc_hash::FxHashMap;
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    BranchHints, CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType,
    ExportKind, ExportSection, Function, FunctionSection, ImportSection, MemorySection, MemoryType,
    Module, NameMap, NameSection, RefType, TableSection, TableType, TypeSection, ValType,
};

use crate::function::{self, Compiled, Unit, at_offset};
use crate::{Error, heap};

/// The module name under which routines are imported.
pub const IMPORTS: &str = "keelback";

pub(crate) const PAGE: u32 = 1 << 16;
/// One page short of 4 GiB, so that the address just past a block never wraps.
const MAX_PAGES: u64 = (1 << 16) - 1;
/// No data, slot or block lies below this address.
pub(crate) const FIRST_ADDRESS: u32 = 4096;
/// The table's entry before this stands for null.
const FIRST_ENTRY: u32 = 1;
/// The shadow stack has room to recurse this deep, unless that takes more than `MAX_RECURSION_BYTES`.
const RECURSION_DEPTH: u64 = 1 << 16;
const MAX_RECURSION_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum MemoryOwner {
    Module,
    /// The module imports `memory`, so that the embedder can limit it and share it with routines.
    Embedder,
}

pub struct Emitted {
    pub bytes: Vec<u8>,
    /// The memory's initial size.
    pub pages: u64,
    /// Where in `bytes` the code of each site starts, in order.
    pub sites: Vec<(usize, Site)>,
}

/// The bytes of a Wasm module that does what the legal `program` does.
pub fn emit(program: &low::Module) -> Result<Vec<u8>, Error> {
    emit_with(program, MemoryOwner::Module).map(|emitted| emitted.bytes)
}

pub fn emit_with(program: &low::Module, owner: MemoryOwner) -> Result<Emitted, Error> {
    let mut assembly = Assembly::new(&[program])?;
    let Assembly { needs, symbols, sections, .. } = &mut assembly;
    let routine_type = symbols.types.index(vec![I32], vec![I64]);
    for routine in &needs.routines {
        sections.imports.import(IMPORTS, routine.name, EntityType::Function(routine_type));
    }
    for part in heap::Part::ALL.into_iter().filter(|part| part.is_exported()) {
        sections.exports.export(part.name(), ExportKind::Func, symbols.heap(part));
    }
    let calls = assembly.compile(&[program])?;
    assembly.sections.exports.export("call", ExportKind::Func, calls[0]);
    Ok(assembly.finish(owner))
}

/// A module in the making. Its first functions must be its routines, imported or defined.
pub(crate) struct Assembly {
    pub needs: Needs,
    pub symbols: Symbols,
    pub sections: Sections,
    data: Vec<u8>,
    table: Vec<u32>,
    pages: u64,
}

impl Assembly {
    pub fn new(programs: &[&low::Module]) -> Result<Self, Error> {
        let needs = Needs::of(programs)?;
        let symbols = Symbols { routines: needs.routines.clone(), ..Symbols::default() };
        let (sections, data, table) = Default::default();
        Ok(Self { needs, symbols, sections, data, table, pages: 0 })
    }

    /// Gives its address. The stack lies above the data, so this comes before `compile`.
    pub fn add_data(&mut self, bytes: &[u8]) -> Result<u32, Error> {
        let address = u32::try_from(FIRST_ADDRESS as usize + self.data.len());
        self.data.extend_from_slice(bytes);
        self.data.resize(self.data.len().next_multiple_of(16), 0);
        address.map_err(|_| Error::OutOfMemory)
    }

    /// Adds the heap and the programs. Gives the index of each program's `call`.
    pub fn compile(&mut self, programs: &[&low::Module]) -> Result<Vec<u32>, Error> {
        for part in heap::Part::ALL {
            self.sections.define(part.name(), part.compile(&mut self.symbols));
        }
        // No chain of calls between two tests of the stack enters a function twice.
        let (mut reserve, mut entries) = (0, Vec::new());
        for program in programs {
            let addresses = program.data.values().map(|run| self.add_data(run));
            self.symbols.data = addresses.collect::<Result<_, _>>()?;
            self.symbols.earlier_functions = self.table.len() as u32;
            for function in program.functions.values() {
                let compiled = function::compile(&function.body, Unit::Program, &mut self.symbols);
                reserve += compiled.frame_bytes;
                self.table.push(self.sections.define(&function.name, compiled));
            }
            entries.push(self.symbols.function(program.entry));
        }

        let deepest = if self.needs.recursion { RECURSION_DEPTH } else { 0 };
        let stack_limit = u64::from(FIRST_ADDRESS) + self.data.len() as u64 + reserve;
        let stack_top = stack_limit + MAX_RECURSION_BYTES.min(reserve * deepest);
        self.pages = (stack_top + u64::from(header::PAYLOAD)).div_ceil(PAGE.into());
        if self.pages > MAX_PAGES {
            return Err(Error::OutOfMemory);
        }
        let call = |entry| {
            let call = entry_wrapper(entry, stack_limit, stack_top, &mut self.symbols);
            self.sections.define("call", call)
        };
        Ok(entries.into_iter().map(call).collect())
    }

    pub fn finish(mut self, owner: MemoryOwner) -> Emitted {
        self.sections.exports.export("memory", ExportKind::Memory, 0);
        let table = self.needs.table.then_some(&self.table[..]);
        self.sections.finish(&self.symbols.types, table, self.pages, self.data, owner)
    }
}

/// What must be known of the whole program before any function is compiled.
#[derive(Default)]
pub(crate) struct Needs {
    pub routines: Vec<Routine>,
    recursion: bool,
    table: bool,
}

impl Needs {
    fn of(programs: &[&low::Module]) -> Result<Self, Error> {
        let (mut needs, mut foreign) = (Self::default(), false);
        for low::Function { body, .. } in programs.iter().flat_map(|it| it.functions.values()) {
            body.walk(body.entry, &mut |inst| match inst.kind {
                Kind::Op(Op::Invoke(routine)) => needs.routines.push(routine),
                Kind::Op(Op::Arithmetic(Arithmetic::Fma)) => {
                    needs.routines.push(fma_routine(body.ty(inst.args[0]).scalar));
                }
                Kind::Op(Op::StackExhausted) => needs.recursion = true,
                Kind::Op(Op::CallIndirect) => needs.table = true,
                Kind::Op(Op::CallForeign) => foreign = true,
                _ => {}
            });
        }
        needs.routines.sort_by_key(|routine| routine.name);
        needs.routines.dedup();
        if foreign { Err(Error::ForeignCall) } else { Ok(needs) }
    }
}

/// Wasm has no strict fused multiply-add.
pub(crate) fn fma_routine(scalar: Scalar) -> Routine {
    Routine::named(if scalar == Scalar::F32 { "fma_f32" } else { "fma_f64" })
        .expect("the runtime has a fused multiply-add")
}

/// The `call` export: it fills in the context, and starts both stacks.
fn entry_wrapper(entry: u32, limit: u64, top: u64, symbols: &mut Symbols) -> Compiled {
    let (context, arguments, results, engine_stack) = (0, 1, 2, 3);
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.local_get(context).i64_const(Context::FUEL_PER_POLL).i64_store(at_offset(Context::FUEL));
    code.local_get(context).local_get(arguments).i32_store(at_offset(Context::ARGUMENTS));
    code.local_get(context).i64_const(limit as i64).i64_store(at_offset(Context::STACK_LIMIT));
    code.local_get(context).local_get(arguments).local_get(results);
    code.i32_const(top as i32).local_get(engine_stack).call(entry).end();
    Compiled::plain(symbols.types.index(vec![I32; 4], vec![I32]), function)
}

/// The indices and addresses that code refers to.
#[derive(Default)]
pub(crate) struct Symbols {
    /// Sorted by name.
    routines: Vec<Routine>,
    /// Those of the programs before the one being compiled.
    earlier_functions: u32,
    pub data: PrimaryMap<DataId, u32>,
    pub types: Types,
}

impl Symbols {
    pub fn routine(&self, routine: Routine) -> u32 {
        self.routines.partition_point(|other| other.name < routine.name) as u32
    }

    pub fn heap(&self, part: heap::Part) -> u32 {
        self.routines.len() as u32 + part as u32
    }

    pub fn function(&self, id: FuncId) -> u32 {
        (self.routines.len() + heap::Part::ALL.len() + id.index()) as u32 + self.earlier_functions
    }

    /// A function's place in the table.
    pub fn address(&self, id: FuncId) -> u32 {
        FIRST_ENTRY + self.earlier_functions + id.as_u32()
    }
}

#[derive(Default)]
pub(crate) struct Types {
    indices: FxHashMap<(Vec<ValType>, Vec<ValType>), u32>,
    section: TypeSection,
}

impl Types {
    pub fn index(&mut self, params: Vec<ValType>, results: Vec<ValType>) -> u32 {
        *self.indices.entry((params, results)).or_insert_with_key(|(params, results)| {
            self.section.ty().function(params.iter().copied(), results.iter().copied());
            self.section.len() - 1
        })
    }
}

#[derive(Default)]
pub(crate) struct Sections {
    imports: ImportSection,
    functions: FunctionSection,
    pub exports: ExportSection,
    hints: BranchHints,
    code: CodeSection,
    names: NameMap,
    /// Offsets are into `code`.
    sites: Vec<(usize, Site)>,
}

impl Sections {
    pub fn define(&mut self, name: &str, compiled: Compiled) -> u32 {
        let index = self.imports.len() + self.functions.len();
        self.functions.function(compiled.ty);
        self.code.function(&compiled.function);
        let end = self.code.byte_len();
        let start = end - compiled.function.byte_len();
        self.sites.extend(compiled.sites.iter().map(|&(offset, site)| (start + offset, site)));
        self.sites.push((end, Site::CALLER));
        self.names.append(index, name);
        if !compiled.hints.is_empty() {
            self.hints.function_hints(index, compiled.hints);
        }
        index
    }

    fn finish(
        mut self,
        types: &Types,
        table: Option<&[u32]>,
        pages: u64,
        data: Vec<u8>,
        owner: MemoryOwner,
    ) -> Emitted {
        let (mut tables, mut elements) = (TableSection::new(), ElementSection::new());
        if let Some(functions) = table {
            let size = functions.len() as u64 + 1;
            tables.table(TableType {
                element_type: RefType::FUNCREF,
                table64: false,
                minimum: size,
                maximum: Some(size),
                shared: false,
            });
            let first = ConstExpr::i32_const(FIRST_ENTRY as i32);
            elements.active(None, &first, Elements::Functions(functions.into()));
        }
        let mut memories = MemorySection::new();
        let memory = MemoryType {
            minimum: pages,
            maximum: Some(MAX_PAGES),
            memory64: false,
            shared: false,
            page_size_log2: None,
        };
        match owner {
            MemoryOwner::Module => _ = memories.memory(memory),
            MemoryOwner::Embedder => _ = self.imports.import(IMPORTS, "memory", memory),
        }
        let mut segments = DataSection::new();
        segments.active(0, &ConstExpr::i32_const(FIRST_ADDRESS as i32), data);
        let mut names = NameSection::new();
        names.functions(&self.names);

        let mut module = Module::new();
        module.section(&types.section).section(&self.imports).section(&self.functions);
        module.section(&tables).section(&memories).section(&self.exports).section(&elements);
        module.section(&self.hints).section(&self.code);
        for (offset, _) in &mut self.sites {
            *offset += module.len() - self.code.byte_len();
        }
        module.section(&segments).section(&names);
        Emitted { bytes: module.finish(), pages, sites: self.sites }
    }
}
