//! One function: its control flow, its calls, and where each value lives.
//!
//! Two hidden parameters follow a program function's own: the shadow stack pointer, and an estimate
//! of the engine's stack that is left. Each function lowers its copies on entry, so nothing is
//! restored on return, and a trap leaves no state behind.

mod arithmetic;
mod control;
mod convert;
mod locals;
mod memory;
mod operand;
mod vector;
mod vector_arithmetic;

use cranelift_entity::SecondaryMap;
use keelback_ir::low::{Body, Inst, Kind, Op, Ty};
use keelback_ir::{Operation, Region, Site, Value};
use locals::Locals;
pub(crate) use memory::at_offset;
use operand::{Operand, Place};
use vector::Vector;
use wasm_encoder::Instruction::{self, *};
use wasm_encoder::{BranchHint, Encode, Function, ValType};

use crate::heap;
use crate::module::Symbols;

/// A generous guess at what a frame takes on the engine's stack, beside its locals.
const ENGINE_FRAME_BYTES: u32 = 256;
/// Bounds the recursion that emits an expression.
const MAX_EXPRESSION_DEPTH: u8 = 24;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    Program,
    /// Has no hidden parameters and no frame, and calls only other [parts](heap::Part).
    Heap,
}

pub(crate) struct Compiled {
    pub ty: u32,
    pub function: Function,
    pub hints: Vec<BranchHint>,
    /// Where in the function the code of each site starts.
    pub sites: Vec<(usize, Site)>,
    /// What it takes of the shadow stack.
    pub frame_bytes: u64,
}

impl Compiled {
    pub fn plain(ty: u32, function: Function) -> Self {
        Self { ty, function, hints: Vec::new(), sites: Vec::new(), frame_bytes: 0 }
    }
}

pub(crate) fn compile(body: &Body, unit: Unit, symbols: &mut Symbols) -> Compiled {
    let mut emitter = Emitter {
        body,
        unit,
        symbols,
        code: Vec::new(),
        hints: Vec::new(),
        sites: Vec::new(),
        locals: Locals::default(),
        uses: count_uses(body),
        homes: SecondaryMap::new(),
        labels: SecondaryMap::new(),
        depth: 0,
        stack: 0,
        engine_stack: 0,
        frame_bytes: 0,
    };
    emitter.declare(body.params());
    if unit == Unit::Program {
        emitter.stack = emitter.locals.take(ValType::I32);
        emitter.engine_stack = emitter.locals.take(ValType::I32);
    }
    let params = emitter.locals.types().to_vec();
    emitter.region(body.entry);
    emitter.finish(params)
}

struct Emitter<'a> {
    body: &'a Body,
    unit: Unit,
    symbols: &'a mut Symbols,
    code: Vec<u8>,
    /// Offsets are into `code`.
    hints: Vec<BranchHint>,
    sites: Vec<(usize, Site)>,
    locals: Locals,
    uses: SecondaryMap<Value, Uses>,
    homes: SecondaryMap<Value, Option<Home<'a>>>,
    labels: SecondaryMap<Region, Option<control::Label<'a>>>,
    /// How many Wasm blocks are open.
    depth: u32,
    /// The locals of the hidden parameters.
    stack: u32,
    engine_stack: u32,
    frame_bytes: u64,
}

#[derive(Clone)]
enum Home<'a> {
    Scalar(Operand<'a>),
    Vector(Vector<'a>),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Uses {
    #[default]
    None,
    Once(Region),
    Many,
}

fn count_uses(body: &Body) -> SecondaryMap<Value, Uses> {
    let (mut uses, mut regions) = (SecondaryMap::new(), vec![body.entry]);
    while let Some(region) = regions.pop() {
        for inst in &body[region].insts {
            regions.extend(inst.kind.regions());
            for &arg in &inst.args {
                uses[arg] = if uses[arg] == Uses::None { Uses::Once(region) } else { Uses::Many };
            }
        }
    }
    uses
}

/// The Wasm values that carry values of these types across a call or a jump.
fn carriers(types: impl IntoIterator<Item = Ty>) -> Vec<ValType> {
    let carrier = |ty: Ty| match ty.lanes {
        1 => std::iter::repeat_n(operand::value_type(ty.scalar), 1),
        _ => std::iter::repeat_n(ValType::V128, vector::carrier_parts(ty)),
    };
    types.into_iter().flat_map(carrier).collect()
}

impl<'a> Emitter<'a> {
    fn finish(mut self, params: Vec<ValType>) -> Compiled {
        let declared = &self.locals.types()[params.len()..];
        let mut function = Function::new_with_locals_types(declared.iter().copied());
        if self.unit == Unit::Program {
            let engine_frame = ENGINE_FRAME_BYTES + self.locals.bytes();
            let frames = [(self.stack, self.frame_bytes as u32), (self.engine_stack, engine_frame)];
            for (local, bytes) in frames.into_iter().filter(|&(_, bytes)| bytes > 0) {
                let mut code = function.instructions();
                code.local_get(local).i32_const(bytes as i32).i32_sub().local_set(local);
            }
        }
        for hint in &mut self.hints {
            hint.branch_func_offset += function.byte_len() as u32;
        }
        for (offset, _) in &mut self.sites {
            *offset += function.byte_len();
        }
        function.raw(self.code).instructions().end();
        let ty = self.symbols.types.index(params, carriers(self.body.results.iter().copied()));
        Compiled {
            ty,
            function,
            hints: self.hints,
            sites: self.sites,
            frame_bytes: self.frame_bytes,
        }
    }

    fn emit<const N: usize>(&mut self, instructions: [Instruction; N]) {
        instructions.iter().for_each(|instruction| instruction.encode(&mut self.code));
    }

    /// Notes that the code which follows is for `site`.
    fn mark(&mut self, site: Site) {
        if self.sites.last().is_none_or(|&(_, last)| last != site) {
            self.sites.push((self.code.len(), site));
        }
    }

    fn ty(&self, value: Value) -> Ty {
        *self.body.ty(value)
    }

    fn operation(&mut self, op: Op, inst: &'a Inst, region: Region) {
        if op.is_removable() && inst.results.iter().all(|&value| self.uses[value] == Uses::None) {
            return;
        }
        if op == Op::CallIndirect {
            return self.call_indirect(inst);
        }
        let Some(&result) = inst.results.first() else {
            return self.locals_scope(|this| this.effect(op, inst));
        };
        let ty = self.ty(result);
        self.homes[result] = Some(match ty.lanes {
            1 => Home::Scalar(Operand { scalar: ty.scalar, place: self.place(op, inst, region) }),
            _ => Home::Vector(self.vector_operation(op, inst, ty)),
        });
    }

    /// Decides where a scalar result lives, and computes it now only if it must.
    fn place(&mut self, op: Op, inst: &'a Inst, region: Region) -> Place<'a> {
        let result = inst.results[0];
        match op {
            Op::Const(word) => return Place::Const(word),
            Op::Data(id) => return Place::Const(self.symbols.data[id].into()),
            Op::FunctionAddress(id) => return Place::Const(self.symbols.address(id).into()),
            Op::Slot { bytes } => return self.slot(bytes),
            Op::Offset if let Place::Const(bytes) = self.operand(inst.args[1]).place => {
                return self.displace(self.operand(inst.args[0]), bytes as u32);
            }
            Op::Arithmetic(_) | Op::Offset if self.uses[result] == Uses::Once(region) => {
                // Locals change only when a region ends, so its operands will still be there.
                let depths = inst.args.iter().map(|&arg| self.operand(arg).depth());
                let depth = 1 + depths.max().unwrap_or(0);
                if depth < MAX_EXPRESSION_DEPTH {
                    return Place::Expression { inst, depth };
                }
            }
            _ => {}
        }
        self.compute(inst);
        self.keep(self.ty(result).scalar).place
    }

    /// Pushes the result of a scalar operation.
    fn compute(&mut self, inst: &'a Inst) {
        let Kind::Op(op) = inst.kind else { unreachable!("only operations are expressions") };
        let (args, scalar) = (&inst.args[..], self.ty(inst.results[0]).scalar);
        let user = self.sites.last().map_or(inst.site, |&(_, site)| site);
        self.mark(inst.site);
        self.locals_scope(|this| match op {
            Op::Arithmetic(_) | Op::Offset => {
                let operands: Vec<_> = args.iter().map(|&arg| this.operand(arg)).collect();
                this.lane_operation(op, &operands, scalar);
            }
            Op::Splat | Op::Lanes | Op::Lane(_) | Op::AnyLane if this.ty(args[0]).lanes == 1 => {
                this.push(this.operand(args[0]));
            }
            Op::Lane(lane) => this.push_lane(&this.vector(args[0]), lane),
            Op::AnyLane => this.any_lane(&this.vector(args[0])),
            Op::Load(_) => this.load(this.operand(args[0]), scalar),
            Op::Atomic(atomic) => this.atomic(atomic, args),
            Op::Allocate(block) => {
                this.push(this.operand(args[0]));
                let (references, stride) = (block.references as i32, block.stride as i32);
                this.emit([I32Const(references), I32Const(stride), I32Const(block.zeroed.into())]);
                this.emit([Call(this.symbols.heap(heap::Part::Allocate))]);
            }
            Op::Invoke(routine) => {
                this.push(this.operand(args[1]));
                this.emit([Call(this.symbols.routine(routine))]);
            }
            Op::StackExhausted => this.stack_exhausted(this.operand(args[0])),
            _ => unreachable!("`{op}` gives no scalar in legal IR"),
        });
        self.mark(user);
    }

    fn effect(&mut self, op: Op, inst: &'a Inst) {
        let args = &inst.args[..];
        match op {
            Op::Store(_) if self.ty(args[1]).lanes > 1 => {
                self.store_vector(self.operand(args[0]), self.vector(args[1]));
            }
            Op::Store(_) => self.store(self.operand(args[0]), self.operand(args[1])),
            Op::Move => self.move_bytes(args),
            Op::Retain | Op::Release => {
                let part = if op == Op::Retain { heap::Part::Retain } else { heap::Part::Release };
                self.push(self.operand(args[0]));
                self.emit([Call(self.symbols.heap(part))]);
            }
            _ => unreachable!("`{op}` is no statement in legal IR"),
        }
    }

    fn call(&mut self, callee: keelback_ir::FuncId, inst: &'a Inst) {
        self.push_values(&inst.args);
        match self.unit {
            Unit::Program => {
                let index = self.symbols.function(callee);
                self.emit([LocalGet(self.stack), LocalGet(self.engine_stack), Call(index)]);
            }
            Unit::Heap => self.emit([Call(self.symbols.heap(heap::Part::with_id(callee)))]),
        }
        self.declare(&inst.results);
        self.pop_values(&inst.results);
    }

    fn call_indirect(&mut self, inst: &'a Inst) {
        let (address, args) = (self.operand(inst.args[0]), &inst.args[1..]);
        let mut params = carriers(args.iter().map(|&arg| self.ty(arg)));
        params.extend([ValType::I32; 2]);
        let results = carriers(inst.results.iter().map(|&result| self.ty(result)));
        let type_index = self.symbols.types.index(params, results);
        self.push_values(args);
        self.emit([LocalGet(self.stack), LocalGet(self.engine_stack)]);
        self.push(address);
        self.emit([CallIndirect { type_index, table_index: 0 }]);
        self.declare(&inst.results);
        self.pop_values(&inst.results);
    }

    /// Gives each value locals of its own, for [`pop_values`](Self::pop_values) to fill.
    fn declare(&mut self, values: &[Value]) {
        for &value in values {
            let ty = self.ty(value);
            self.homes[value] = Some(match ty.lanes {
                1 => Home::Scalar(self.new_local(ty.scalar)),
                _ => Home::Vector(self.new_vector(ty)),
            });
        }
    }

    fn home(&self, value: Value) -> &Home<'a> {
        self.homes[value].as_ref().expect("a value is defined before it is used")
    }

    fn push_values(&mut self, values: &[Value]) {
        for &value in values {
            match self.home(value).clone() {
                Home::Scalar(operand) => self.push(operand),
                Home::Vector(vector) => self.locals_scope(|this| this.push_carrier(vector)),
            }
        }
    }

    fn pop_values(&mut self, declared: &[Value]) {
        for &value in declared.iter().rev() {
            match self.home(value).clone() {
                Home::Scalar(operand) => self.emit([LocalSet(operand.local())]),
                Home::Vector(vector) => {
                    vector.parts.iter().rev().for_each(|&part| self.emit([LocalSet(part)]));
                }
            }
        }
    }

    /// Locals that `emit` takes are free again afterwards.
    fn locals_scope(&mut self, emit: impl FnOnce(&mut Self)) {
        let mark = self.locals.mark();
        emit(self);
        self.locals.release(mark);
    }
}
