//! Writes a module's functions as LLVM text: control flow, memory and calls.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt::{Display, Write};

use cranelift_entity::SecondaryMap;
use inkwell::targets::TargetMachine;
use keelback_ir::low::{Access, Atomic, Module, Op, Scalar, Ty};
use keelback_ir::{FuncId, Value};
use keelback_runtime::{Context, Effect};
use rustc_hash::FxHashMap;

use super::syntax::{Operand, Type, byte_array, extension, function_name, list, return_type};
use crate::Error;
use crate::flow::{Action, BlockId, End, Graph, Step};
use crate::symbols::{self, ALLOCATE, INVOKE, RELEASE, RETAIN};

/// The numbers of the metadata nodes that every module has.
const LIKELY: &str = "!0";
const UNLIKELY: &str = "!1";
const EMPTY: &str = "!2";
const MEMORY: &str = "!3";
const COLD_LOOP: &str = "!4";
const FIRST_ALIAS_TAG: usize = 5;

pub fn module_text(module: &Module, machine: &TargetMachine) -> Result<String, Error> {
    let triple = machine.get_triple();
    let layout = machine.get_target_data().get_data_layout();
    let vector_bits = 8 * crate::target().vector_bytes;
    let mut text = format!(
        r#"target triple = "{}"
target datalayout = "{}"
declare noalias align 16 ptr @{ALLOCATE}(i64, i32, i32, i32) nounwind nonlazybind willreturn memory(inaccessiblemem: readwrite)
declare void @{RETAIN}(ptr captures(none)) nounwind nonlazybind willreturn memory(argmem: readwrite)
declare void @{RELEASE}(ptr) nounwind nonlazybind
declare i64 @{INVOKE}(ptr, ptr, ptr captures(none) readonly) nounwind nonlazybind
attributes #0 = {{ nounwind "probe-stack"="inline-asm" "prefer-vector-width"="{vector_bits}" }}
{LIKELY} = !{{!"branch_weights", i32 2000, i32 1}}
{UNLIKELY} = !{{!"branch_weights", i32 1, i32 2000}}
{EMPTY} = !{{}}
{MEMORY} = !{{!"memory"}}
{COLD_LOOP} = distinct !{{{COLD_LOOP}, !{{!"llvm.loop.disable_nonforced"}}, !{{!"llvm.loop.unswitch.nontrivial.disable"}}}}
"#,
        triple.as_str().to_string_lossy(),
        layout.as_str().to_string_lossy(),
    );
    for (id, bytes) in &module.data {
        // LLVM may fold loads from it, but leaves the bytes themselves to the loader.
        let (name, bytes) = (symbols::data(id), byte_array(bytes));
        line(&mut text, format_args!("@{name} = available_externally constant {bytes}, align 16"));
    }
    let mut mentions = Mentions::default();
    for (id, function) in &module.functions {
        let graph = Graph::new(&function.body)?;
        let writer = Writer {
            module,
            graph: &graph,
            mentions: &mut mentions,
            operands: SecondaryMap::new(),
            slots: String::new(),
            text: String::new(),
            registers: 0,
        };
        writer.function(id, &mut text);
    }
    for name in mentions.routines {
        line(&mut text, format_args!("@{name} = external constant i8"));
    }
    for (access, tag) in mentions.alias_tags {
        let ty = tag + 1;
        line(&mut text, format_args!("!{tag} = !{{!{ty}, !{ty}, i64 0}}"));
        line(&mut text, format_args!("!{ty} = !{{!\"{access:?}\", {MEMORY}, i64 0}}"));
    }
    Ok(text)
}

/// What functions have referred to, and the module must declare.
#[derive(Default)]
struct Mentions {
    routines: BTreeSet<String>,
    alias_tags: FxHashMap<Access, usize>,
}

pub struct Writer<'a> {
    module: &'a Module,
    graph: &'a Graph,
    mentions: &'a mut Mentions,
    operands: SecondaryMap<Value, Option<Operand>>,
    /// The `alloca`s, which belong in the entry block.
    slots: String,
    /// The current block's instructions.
    text: String,
    registers: usize,
}

impl Writer<'_> {
    fn function(mut self, id: FuncId, out: &mut String) {
        let (graph, body) = (self.graph, &self.module.functions[id].body);
        let mut incoming = SecondaryMap::<BlockId, Vec<(BlockId, &[Value])>>::new();
        let mut texts = Vec::new();
        for &block in &graph.order {
            let data = &graph.blocks[block];
            for &param in &data.params {
                let operand = Operand { ty: graph.types[param], name: format!("%{param}") };
                self.operands[param] = Some(operand);
            }
            if data.relay {
                // This is no instruction in the end, but keeps the block from being merged away.
                self.effect("call void @llvm.sideeffect() nomerge");
            }
            data.steps.iter().for_each(|step| self.step(step));
            self.end(&data.end, &body.results);
            data.end.edges().iter().for_each(|edge| incoming[edge.to].push((block, &edge.args)));
            texts.push(std::mem::take(&mut self.text));
        }

        let linkage = if id == self.module.entry { "dso_local zeroext" } else { "internal" };
        let params = list(self.operands(body.params()));
        let (returned, name) = (return_type(&body.results), function_name(self.module, id));
        line(out, format_args!("define {linkage} {returned} @{name}({params}) #0 {{"));
        for (&block, text) in graph.order.iter().zip(texts) {
            line(out, format_args!("{block}:"));
            if block == graph.order[0] {
                out.push_str(&self.slots);
            } else {
                for (index, &param) in graph.blocks[block].params.iter().enumerate() {
                    let sources = incoming[block].iter().map(|(from, args)| {
                        format!("[{}, %{from}]", self.operand(args[index]).name)
                    });
                    let ty = Type(graph.types[param]);
                    line(out, format_args!("%{param} = phi {ty} {}", list(sources)));
                }
            }
            out.push_str(&text);
        }
        line(out, "}");
    }

    fn end(&mut self, end: &End, results: &[Ty]) {
        // Cold loops are not worth copying. LLVM reads this only on a branch that repeats a loop.
        let cold = end.edges().first().is_some_and(|edge| self.graph.blocks[edge.to].coldness > 0);
        let hints = if cold { format!(", !llvm.loop {COLD_LOOP}") } else { String::new() };
        match end {
            End::Jump(edge) => self.effect(format_args!("br label %{}{hints}", edge.to)),
            End::Branch(condition, [then, otherwise]) => {
                let (then, otherwise, blocks) = (then.to, otherwise.to, &self.graph.blocks);
                let weights = match blocks[then].coldness.cmp(&blocks[otherwise].coldness) {
                    Ordering::Less => format!(", !prof {LIKELY}"),
                    Ordering::Greater => format!(", !prof {UNLIKELY}"),
                    Ordering::Equal => String::new(),
                };
                let condition = self.operand(*condition);
                self.effect(format_args!(
                    "br {condition}, label %{then}, label %{otherwise}{weights}{hints}"
                ));
            }
            End::Return(values) => {
                let ty = return_type(results);
                let value = match &self.operands(values)[..] {
                    [] => String::new(),
                    [only] => only.name.clone(),
                    many => many.iter().enumerate().fold("poison".into(), |all, (index, one)| {
                        self.register(format_args!("insertvalue {ty} {all}, {one}, {index}"))
                    }),
                };
                self.effect(format_args!("ret {ty} {value}"));
            }
            End::Unreachable => self.effect("unreachable"),
        }
    }

    fn step(&mut self, step: &Step) {
        let args = self.operands(&step.args);
        let types: Vec<Ty> = step.results.iter().map(|&value| self.graph.types[value]).collect();
        let results = match step.action {
            Action::Call(callee) => {
                let callee = function_name(self.module, callee);
                self.call(format_args!("@{callee}({})", list(&args)), &types)
            }
            Action::Op(Op::CallIndirect) => {
                self.call(format_args!("{}({})", args[0].name, list(&args[1..])), &types)
            }
            Action::Op(Op::CallForeign) => {
                let passed = args[1..]
                    .iter()
                    .map(|Operand { ty, name }| format!("{} {} {name}", Type(*ty), extension(*ty)));
                self.call(format_args!("{}({})", args[0].name, list(passed)), &types)
            }
            Action::Op(op) => match types[..] {
                [ty] => vec![self.operation(op, &args, ty)],
                _ => return self.side_effect(op, &args),
            },
        };
        for (&value, operand) in step.results.iter().zip(results) {
            self.operands[value] = Some(operand);
        }
    }

    fn call(&mut self, call: impl Display, results: &[Ty]) -> Vec<Operand> {
        let returned = return_type(results);
        let call = format_args!("call {returned} {call} nounwind");
        match *results {
            [] => {
                self.effect(call);
                Vec::new()
            }
            [ty] => vec![self.value(ty, call)],
            _ => {
                let all = self.register(call);
                let extract = |(index, &ty)| {
                    self.value(ty, format_args!("extractvalue {returned} {all}, {index}"))
                };
                results.iter().enumerate().map(extract).collect()
            }
        }
    }

    fn operation(&mut self, op: Op, args: &[Operand], ty: Ty) -> Operand {
        match (op, args) {
            (Op::Const(word), []) => Operand::constant(ty, word),
            (Op::Arithmetic(op), _) => self.arithmetic(op, args, ty),
            (Op::Splat | Op::Lanes | Op::Lane(_) | Op::AnyLane, [only]) if only.ty == ty => {
                only.clone()
            }
            (Op::Splat, [_]) => {
                let first = self.operation(Op::Lanes, args, ty);
                let (other, mask) = (Type(ty), Type(Ty { scalar: Scalar::I32, ..ty }));
                let shuffle =
                    format_args!("shufflevector {first}, {other} poison, {mask} zeroinitializer");
                self.value(ty, shuffle)
            }
            (Op::Lanes, _) => {
                let empty = Operand { ty, name: "poison".into() };
                args.iter().enumerate().fold(empty, |vector, (lane, scalar)| {
                    self.value(ty, format_args!("insertelement {vector}, {scalar}, i64 {lane}"))
                })
            }
            (Op::Lane(lane), [vector]) => {
                self.value(ty, format_args!("extractelement {vector}, i64 {lane}"))
            }
            (Op::AnyLane, [_]) => self.intrinsic("vector.reduce.or", args, ty),
            (Op::Offset, [pointer, bytes]) => {
                self.value(ty, format_args!("getelementptr i8, {pointer}, {bytes}"))
            }
            (Op::Data(id), []) => Operand { ty, name: format!("@{}", symbols::data(id)) },
            (Op::FunctionAddress(id), []) => {
                Operand { ty, name: format!("@{}", function_name(self.module, id)) }
            }
            (Op::Slot { bytes }, []) => {
                let name = self.fresh_name();
                // A load must wait for a vector store that crosses a cache line to finish.
                let align = if bytes >= 64 { 64 } else { 16 };
                line(
                    &mut self.slots,
                    format_args!("{name} = alloca [{bytes} x i8], align {align}"),
                );
                Operand { ty, name }
            }
            (Op::Load(access), [pointer]) => {
                let (stored, tag) = (in_memory(ty), self.alias_tag(access));
                let load = format_args!("load {}, {pointer}, align 1, {tag}", Type(stored));
                let loaded = self.value(stored, load);
                self.convert(&loaded, ty)
            }
            (Op::Atomic(op), [pointer, operands @ ..]) => self.atomic(op, pointer, operands, ty),
            (Op::Allocate(block), [bytes]) => {
                let fields = [block.zeroed.into(), block.references, block.stride];
                let fields = list(fields.map(|field| format!("i32 {field}")));
                self.value(ty, format_args!("call ptr @{ALLOCATE}({bytes}, {fields})"))
            }
            (Op::Invoke(routine), [context, words]) => {
                let name = symbols::routine(routine);
                let effects = match routine.effect {
                    Effect::Pure => "willreturn memory(argmem: read)",
                    Effect::Memory | Effect::Environment => "",
                };
                let call = format!("call i64 @{INVOKE}(ptr @{name}, {context}, {words}) {effects}");
                self.mentions.routines.insert(name);
                self.value(ty, call)
            }
            (Op::StackExhausted, [context]) => {
                let offset = Operand::constant(Ty::I64, Context::STACK_LIMIT.into());
                let field = self.operation(Op::Offset, &[context.clone(), offset], Ty::PTR);
                let limit = self.operation(Op::Load(Access::Context), &[field], Ty::PTR);
                let top = self.intrinsic("stacksave", &[], Ty::PTR);
                self.value(ty, format_args!("icmp ult {top}, {}", limit.name))
            }
            _ => unreachable!("`{op}` has the wrong number of operands or results"),
        }
    }

    fn side_effect(&mut self, op: Op, args: &[Operand]) {
        match (op, args) {
            (Op::Store(access), [pointer, value]) => {
                let (value, tag) =
                    (self.convert(value, in_memory(value.ty)), self.alias_tag(access));
                self.effect(format_args!("store {value}, {pointer}, align 1, {tag}"));
            }
            (Op::Move, [_, _, _]) => {
                let tag = self.alias_tag(Access::Elements);
                self.effect(format_args!(
                    "call void @llvm.memmove({}, i1 false), {tag}",
                    list(args)
                ));
            }
            (Op::Retain, [block]) => self.effect(format_args!("call void @{RETAIN}({block})")),
            (Op::Release, [block]) => self.effect(format_args!("call void @{RELEASE}({block})")),
            _ => unreachable!("`{op}` has the wrong number of operands or results"),
        }
    }

    fn atomic(&mut self, op: Atomic, pointer: &Operand, operands: &[Operand], ty: Ty) -> Operand {
        let (float, signed) = (ty.scalar.is_float(), ty.scalar.is_signed());
        let name = match op {
            Atomic::Add if float => "fadd",
            Atomic::Add => "add",
            Atomic::Min if signed => "min",
            Atomic::Min => "umin",
            Atomic::Max if signed => "max",
            Atomic::Max => "umax",
            Atomic::And => "and",
            Atomic::Or => "or",
            Atomic::Xor => "xor",
            Atomic::Swap => "xchg",
            Atomic::CompareAndSwap => {
                let operands = list(operands);
                let pair =
                    self.register(format_args!("cmpxchg {pointer}, {operands} seq_cst seq_cst"));
                return self.value(ty, format_args!("extractvalue {{{}, i1}} {pair}, 0", Type(ty)));
            }
        };
        self.value(ty, format_args!("atomicrmw {name} {pointer}, {} seq_cst", operands[0]))
    }

    /// Each kind of access is a type of its own in LLVM's type-based alias analysis.
    fn alias_tag(&mut self, access: Access) -> String {
        let tags = &mut self.mentions.alias_tags;
        let next = FIRST_ALIAS_TAG + 2 * tags.len();
        let tag = *tags.entry(access).or_insert(next);
        match access {
            Access::Constant => format!("!tbaa !{tag}, !invariant.load {EMPTY}"),
            _ => format!("!tbaa !{tag}"),
        }
    }

    /// The parser infers an intrinsic's declaration and overload from the call.
    pub fn intrinsic(&mut self, name: &str, args: &[Operand], ty: Ty) -> Operand {
        self.value(ty, format_args!("call {} @llvm.{name}({})", Type(ty), list(args)))
    }

    pub fn value(&mut self, ty: Ty, instruction: impl Display) -> Operand {
        Operand { ty, name: self.register(instruction) }
    }

    /// An instruction whose result has a type that the low IR lacks.
    pub fn register(&mut self, instruction: impl Display) -> String {
        let name = self.fresh_name();
        self.effect(format_args!("{name} = {instruction}"));
        name
    }

    pub fn effect(&mut self, instruction: impl Display) {
        line(&mut self.text, instruction);
    }

    fn fresh_name(&mut self) -> String {
        self.registers += 1;
        format!("%t{}", self.registers)
    }

    fn operand(&self, value: Value) -> Operand {
        self.operands[value].clone().unwrap_or_else(|| panic!("{value} is used but not defined"))
    }

    fn operands(&self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.operand(value)).collect()
    }
}

fn in_memory(ty: Ty) -> Ty {
    if ty.scalar == Scalar::Bool { Ty { scalar: Scalar::U8, ..ty } } else { ty }
}

fn line(text: &mut String, content: impl Display) {
    writeln!(text, "{content}").expect("strings grow as needed");
}
