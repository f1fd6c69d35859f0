//! Translates a function to Cranelift's IR: control flow, memory and calls.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{
    self, AbiParam, AtomicRmwOp, BlockArg, ExtFuncData, ExternalName, FuncRef, GlobalValueData,
    InstBuilder, MemFlagsData, Signature, StackSlotData, StackSlotKind, TrapCode,
};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use keelback_ir::low::{Atomic, Body, Module, Op, Scalar, Ty};
use keelback_ir::{FuncId, Value};
use keelback_runtime::Context;
use smallvec::{SmallVec, smallvec};

use super::arithmetic::{self, reinterpret};
use super::parts::{self, Parts, part_types, scalar_type};
use super::{Name, Names};
use crate::flow::{Action, BlockId, Edge, End, Graph, Step};
use crate::{Error, symbols};

const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

pub fn translate(
    module: &Module,
    body: &Body,
    isa: &dyn TargetIsa,
    names: &mut Names,
    function: &mut ir::Function,
) -> Result<(), Error> {
    let graph = &Graph::new(body)?;
    function.signature.call_conv = isa.default_call_conv();
    let mut translator = Translator {
        module,
        graph,
        names,
        blocks: graph.blocks.keys().map(|_| function.dfg.make_block()).collect(),
        code: FuncCursor::new(function),
        values: SecondaryMap::with_capacity(graph.types.len()),
    };
    translator.code.func.signature = translator.signature_of(body);
    graph.order.iter().for_each(|&block| translator.block(block));
    Ok(())
}

struct Translator<'a> {
    module: &'a Module,
    graph: &'a Graph,
    names: &'a mut Names,
    code: FuncCursor<'a>,
    blocks: PrimaryMap<BlockId, ir::Block>,
    values: SecondaryMap<Value, Parts>,
}

impl Translator<'_> {
    fn block(&mut self, id: BlockId) {
        let (data, block) = (&self.graph.blocks[id], self.blocks[id]);
        self.code.insert_block(block);
        if data.coldness > 0 {
            self.code.func.layout.set_cold(block);
        }
        for &param in &data.params {
            let add = |ty| self.code.func.dfg.append_block_param(block, ty);
            self.values[param] = part_types(self.graph.types[param]).map(add).collect();
        }
        data.steps.iter().for_each(|step| self.step(step));

        let mut edge = |Edge { to, args }: &Edge| -> (_, SmallVec<[BlockArg; 8]>) {
            (self.blocks[*to], self.parts(args).into_iter().map(BlockArg::Value).collect())
        };
        match &data.end {
            End::Jump(only) => {
                let (to, args) = edge(only);
                self.code.ins().jump(to, &args)
            }
            End::Branch(condition, edges) => {
                let [then, otherwise] = edges.each_ref().map(edge);
                let condition = self.values[*condition][0];
                self.code.ins().brif(condition, then.0, &then.1, otherwise.0, &otherwise.1)
            }
            End::Return(values) => {
                let values = self.parts(values);
                self.code.ins().return_(&values)
            }
            End::Unreachable => self.code.ins().trap(TrapCode::unwrap_user(1)),
        };
    }

    fn step(&mut self, step: &Step) {
        let args = match step.action {
            Action::Op(Op::Arithmetic(_)) => Parts::new(),
            Action::Op(Op::Lane(_) | Op::AnyLane) => self.values[step.args[0]].clone(),
            _ => self.parts(&step.args),
        };
        let made = match step.action {
            Action::Call(callee) => {
                let callee = self.function(callee);
                let call = self.code.ins().call(callee, &args);
                self.code.func.dfg.inst_results(call).into()
            }
            Action::Op(op) => self.operation(op, step, &args),
        };
        if let [result] = step.results[..] {
            self.values[result] = made;
            return;
        }
        let mut made = made.into_iter();
        for &result in &step.results {
            let len = part_types(self.graph.types[result]).len();
            self.values[result] = made.by_ref().take(len).collect();
        }
    }

    /// `args` are the parts of all the operands, and it gives those of all the results.
    fn operation(&mut self, op: Op, step: &Step, args: &[ir::Value]) -> Parts {
        let (types, code) = (&self.graph.types, &mut self.code);
        let result = || types[step.results[0]];
        match op {
            Op::Const(word) => {
                let scalar = arithmetic::constant(code, result().scalar, word);
                parts::splat(code, scalar, result())
            }
            Op::Arithmetic(op) => {
                let operands: SmallVec<[_; 3]> =
                    step.args.iter().map(|&arg| (types[arg], &self.values[arg][..])).collect();
                arithmetic::apply(code, op, &operands, result())
            }
            Op::Splat => parts::splat(code, args[0], result()),
            Op::Lanes => parts::from_lanes(code, args, result()),
            Op::Lane(lane) => smallvec![parts::lane(code, args, types[step.args[0]], lane)],
            Op::AnyLane => {
                let all = args[1..].iter().fold(args[0], |a, &b| code.ins().bor(a, b));
                smallvec![if types[step.args[0]].lanes > 1 {
                    code.ins().vany_true(all)
                } else {
                    all
                }]
            }
            Op::Offset => smallvec![code.ins().iadd(args[0], args[1])],
            Op::Data(id) => smallvec![self.address(Name::Imported(symbols::data(id)))],
            Op::Slot { bytes } => {
                let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes, 4);
                let slot = code.func.create_sized_stack_slot(slot);
                smallvec![code.ins().stack_addr(I64, slot, 0)]
            }
            Op::Load(_) if result().scalar == Scalar::Bool => {
                let load = |lane: u8| {
                    let byte = code.ins().load(I8, UNALIGNED, args[0], i32::from(lane));
                    code.ins().icmp_imm_u(IntCC::NotEqual, byte, 0)
                };
                let lanes: Parts = (0..result().lanes).map(load).collect();
                parts::from_lanes(code, &lanes, result())
            }
            Op::Load(_) => {
                let load = |(index, ty): (i32, ir::Type)| {
                    code.ins().load(ty, UNALIGNED, args[0], index * ty.bytes() as i32)
                };
                (0..).zip(part_types(result())).map(load).collect()
            }
            Op::Store(_) => {
                let (ty, mut stored) = (types[step.args[1]], Parts::from(&args[1..]));
                if parts::is_mask(ty) {
                    stored =
                        (0..ty.lanes).map(|lane| parts::lane(code, &stored, ty, lane)).collect();
                }
                for (index, &part) in (0..).zip(&stored) {
                    let offset = index * code.func.dfg.value_type(part).bytes() as i32;
                    code.ins().store(UNALIGNED, part, args[0], offset);
                }
                Parts::new()
            }
            Op::Move => self.call_import("memmove", args, None),
            Op::Atomic(op) => smallvec![self.atomic(op, args, result().scalar)],
            Op::Allocate(block) => {
                let [zeroed, references, stride] =
                    [block.zeroed.into(), block.references, block.stride]
                        .map(|field| code.ins().iconst(I32, i64::from(field)));
                self.call_import(
                    symbols::ALLOCATE,
                    &[args[0], zeroed, references, stride],
                    Some(I64),
                )
            }
            Op::Retain => self.call_import(symbols::RETAIN, args, None),
            Op::Release => self.call_import(symbols::RELEASE, args, None),
            Op::Invoke(routine) => {
                let routine = self.address(Name::Imported(symbols::routine(routine)));
                self.call_import(symbols::INVOKE, &[routine, args[0], args[1]], Some(I64))
            }
            Op::FunctionAddress(id) => {
                let function = self.function(id);
                smallvec![self.code.ins().func_addr(I64, function)]
            }
            Op::CallIndirect | Op::CallForeign => {
                let [params, results] = [&step.args[1..], &step.results]
                    .map(|values| values.iter().map(|&value| types[value]));
                let signature = self.signature(params, results);
                self.call_address(args[0], signature, &args[1..])
            }
            Op::StackExhausted => {
                let limit = code.ins().load(I64, UNALIGNED, args[0], Context::STACK_LIMIT as i32);
                let top = code.ins().get_stack_pointer(I64);
                smallvec![code.ins().icmp(IntCC::UnsignedLessThan, top, limit)]
            }
            Op::Context | Op::Routine(_) | Op::Raise(_) => unreachable!("the graph is legal"),
        }
    }

    fn atomic(&mut self, op: Atomic, args: &[ir::Value], scalar: Scalar) -> ir::Value {
        let (code, flags) = (&mut self.code, MemFlagsData::trusted());
        let (pointer, ty) = (args[0], scalar_type(scalar));
        let op = match op {
            Atomic::CompareAndSwap => {
                return code.ins().atomic_cas(flags, pointer, args[1], args[2]);
            }
            Atomic::Add if scalar.is_float() => return self.atomic_float_add(pointer, args[1], ty),
            Atomic::Add => AtomicRmwOp::Add,
            Atomic::Min if scalar.is_signed() => AtomicRmwOp::Smin,
            Atomic::Min => AtomicRmwOp::Umin,
            Atomic::Max if scalar.is_signed() => AtomicRmwOp::Smax,
            Atomic::Max => AtomicRmwOp::Umax,
            Atomic::And => AtomicRmwOp::And,
            Atomic::Or => AtomicRmwOp::Or,
            Atomic::Xor => AtomicRmwOp::Xor,
            Atomic::Swap => AtomicRmwOp::Xchg,
        };
        let operand = reinterpret(code, args[1], ty.as_int());
        let old = code.ins().atomic_rmw(ty.as_int(), flags, op, pointer, operand);
        reinterpret(code, old, ty)
    }

    fn atomic_float_add(&mut self, pointer: ir::Value, term: ir::Value, ty: ir::Type) -> ir::Value {
        let (code, flags) = (&mut self.code, MemFlagsData::trusted());
        let [attempt, done] = [(); 2].map(|()| code.func.dfg.make_block());
        code.ins().jump(attempt, &[]);
        code.insert_block(attempt);
        let expected = code.ins().atomic_load(ty.as_int(), flags, pointer);
        let old = reinterpret(code, expected, ty);
        let sum = code.ins().fadd(old, term);
        let sum = reinterpret(code, sum, ty.as_int());
        let found = code.ins().atomic_cas(flags, pointer, expected, sum);
        let stored = code.ins().icmp(IntCC::Equal, found, expected);
        code.ins().brif(stored, done, &[], attempt, &[]);
        code.insert_block(done);
        old
    }

    fn call_import(&mut self, name: &str, args: &[ir::Value], result: Option<ir::Type>) -> Parts {
        let function = &self.code.func;
        let signature = Signature {
            params: args.iter().map(|&arg| AbiParam::new(function.dfg.value_type(arg))).collect(),
            returns: result.into_iter().map(AbiParam::new).collect(),
            call_conv: function.signature.call_conv,
        };
        let address = self.address(Name::Imported(name.to_owned()));
        self.call_address(address, signature, args)
    }

    fn call_address(
        &mut self,
        address: ir::Value,
        signature: Signature,
        args: &[ir::Value],
    ) -> Parts {
        let signature = self.code.func.import_signature(signature);
        let call = self.code.ins().call_indirect(signature, address, args);
        self.code.func.dfg.inst_results(call).into()
    }

    fn address(&mut self, name: Name) -> ir::Value {
        let colocated = !matches!(name, Name::Imported(_));
        let name = self.external(name);
        let symbol = GlobalValueData::Symbol { name, offset: 0.into(), colocated, tls: false };
        let symbol = self.code.func.create_global_value(symbol);
        self.code.ins().symbol_value(I64, symbol)
    }

    fn function(&mut self, id: FuncId) -> FuncRef {
        let signature = self.signature_of(&self.module.functions[id].body);
        let signature = self.code.func.import_signature(signature);
        let name = self.external(Name::Function(id));
        self.code.func.import_function(ExtFuncData {
            name,
            signature,
            colocated: true,
            patchable: false,
        })
    }

    fn external(&mut self, name: Name) -> ExternalName {
        ExternalName::User(self.code.func.declare_imported_user_function(self.names.add(name)))
    }

    fn signature_of(&self, body: &Body) -> Signature {
        let params = body.params().iter().map(|&param| *body.ty(param));
        self.signature(params, body.results.iter().copied())
    }

    /// Every function is called as C would call it.
    fn signature(
        &self,
        params: impl Iterator<Item = Ty>,
        results: impl Iterator<Item = Ty>,
    ) -> Signature {
        let extended = |ty: Ty| {
            part_types(ty).map(move |part| match part {
                I8 | I16 if ty.scalar.is_signed() => AbiParam::new(part).sext(),
                I8 | I16 => AbiParam::new(part).uext(),
                _ => AbiParam::new(part),
            })
        };
        Signature {
            params: params.flat_map(extended).collect(),
            returns: results.flat_map(part_types).map(AbiParam::new).collect(),
            call_conv: self.code.func.signature.call_conv,
        }
    }

    /// The parts of values, as they cross a jump or a call.
    fn parts(&mut self, values: &[Value]) -> Parts {
        let parts = |&value: &Value| match parts::is_mask(self.graph.types[value]) {
            true => parts::resize(&mut self.code, &self.values[value], 8, true),
            false => self.values[value].clone(),
        };
        values.iter().flat_map(parts).collect()
    }
}
