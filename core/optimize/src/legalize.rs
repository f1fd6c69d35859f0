//! Puts a module in [legal form](keelback_ir::low): failure becomes a status and plain jumps.
//!
//! Failure paths outnumber all other code, so each is only a jump. The function, and each `Try`,
//! is wrapped in one block for every shape of payload that it raises and one for failed calls. The
//! code after such a block writes the context once, for all the jumps that leave it.
//!
//! Exact operations and assumptions become plain ones. Passes have moved them to where they need
//! not hold, and branch on what they give there, which LLVM would take for undefined behaviour.

use cranelift_entity::EntitySet;
use keelback_ir::low::{
    Access, Arithmetic, Binary, Body, Builder, ErrorId, Inst, Kind, Module, Op, Routine, Scalar,
    Ty, Word,
};
use keelback_ir::{FuncId, Region, Site, Value, Values};
use keelback_runtime::Context;
use rustc_hash::FxHashMap;

use crate::edit::Emit;

const U32: Ty = Ty::of(Scalar::U32);
const U64: Ty = Ty::of(Scalar::U64);
const WORD_BYTES: u32 = size_of::<Word>() as u32;

pub fn run(module: &mut Module) {
    let fallible = fallible_functions(module);
    for (id, function) in &mut module.functions {
        legalize(&mut function.body, fallible.contains(id), &fallible);
    }
}

/// The functions that return a status: those that can fail, and those whose callers cannot tell.
fn fallible_functions(module: &Module) -> EntitySet<FuncId> {
    let mut pending = vec![module.entry];
    let mut callers: FxHashMap<FuncId, Vec<FuncId>> = FxHashMap::default();
    for (id, function) in &module.functions {
        function.body.walk(function.body.entry, &mut |inst| match inst.kind {
            Kind::Fail | Kind::Op(Op::CallIndirect) => pending.push(id),
            Kind::Op(Op::FunctionAddress(target)) => pending.push(target),
            Kind::Call(callee) => callers.entry(callee).or_default().push(id),
            _ => {}
        });
    }
    let mut fallible = EntitySet::new();
    while let Some(id) = pending.pop() {
        fallible.insert(id);
        pending.extend(callers.remove(&id).unwrap_or_default());
    }
    fallible
}

fn legalize(body: &mut Body, returns_status: bool, fallible: &EntitySet<FuncId>) {
    let entry = body.entry;
    let mut spilled_words = 0;
    body.walk(entry, &mut |inst| {
        if let Kind::Op(Op::Routine(_)) = inst.kind {
            spilled_words = spilled_words.max(inst.args.len() as u32).max(1);
        }
    });
    let insts = std::mem::take(&mut body[entry].insts);
    let context = body.new_value(Ty::PTR);
    body[entry].params.insert(0, context);
    let mut out = Builder::new(body, entry, Site::CALLER);
    let bytes = spilled_words * WORD_BYTES;
    let spill = (bytes > 0).then(|| out.value(Op::Slot { bytes }, &[], Ty::PTR));
    let (aliases, handlers) = Default::default();
    let mut legalizer = Legalizer { fallible, returns_status, context, spill, aliases, handlers };
    legalizer.guarded(&mut out, insts);
    if returns_status {
        out.body.results.insert(0, Ty::BOOL);
        let zeros: Values =
            out.body.results.clone().iter().map(|&ty| out.constant(ty, 0)).collect();
        out.finish(&zeros);
    } else {
        out.push(Kind::Unreachable, &[], []);
    }
    body.remove_dead_code();
}

struct Legalizer<'a> {
    fallible: &'a EntitySet<FuncId>,
    returns_status: bool,
    context: Value,
    /// Room for the argument words of any routine.
    spill: Option<Value>,
    aliases: FxHashMap<Value, Value>,
    /// The block that stands for each `Try`, by the region of its handler.
    handlers: FxHashMap<Region, Region>,
}

/// Where failures go from within one function or `Try`.
struct Scope {
    failed: Region,
    pads: Vec<(Pad, Region)>,
}

/// Code that failures share on their way out.
#[derive(PartialEq)]
enum Pad {
    /// Takes an [`error_code`] and a payload of these types.
    Raise(Vec<Ty>),
    /// Takes the site of a call that failed.
    Trace,
}

impl Scope {
    fn jump(&mut self, out: &mut Builder<'_>, pad: Pad, args: &[Value]) {
        let index = self.pads.iter().position(|(known, _)| *known == pad).unwrap_or_else(|| {
            self.pads.push((pad, out.body.new_region([])));
            self.pads.len() - 1
        });
        out.push(Kind::Exit(self.pads[index].1), args, []);
    }
}

impl Legalizer<'_> {
    /// Emits `insts` as a block that finishes only if they fail.
    fn guarded(&mut self, out: &mut Builder<'_>, insts: Vec<Inst>) {
        let mut scope = Scope { failed: out.body.new_region([]), pads: Vec::new() };
        self.fill(&mut out.at(scope.failed), insts, &mut scope);
        for (pad, label) in scope.pads {
            out.body[label].insts = std::mem::take(&mut out.body[scope.failed].insts);
            let mut out = out.at(scope.failed);
            let types = match &pad {
                Pad::Raise(payload) => [&[U64], &payload[..]].concat(),
                Pad::Trace => vec![U32],
            };
            let args = out.push(Kind::Block(label), &[], types);
            let shared = out.body.new_region([]);
            match pad {
                Pad::Raise(_) => self.store_error(&mut out.at(shared), args[0], &args[1..]),
                Pad::Trace => self.extend_trace(&mut out.at(shared), args[0]),
            }
            out.at(shared).push(Kind::Exit(scope.failed), &[], []);
            end_in_cold_block(&mut out, shared);
        }
        out.push(Kind::Block(scope.failed), &[], []);
    }

    fn region(&mut self, out: &mut Builder<'_>, region: Region, scope: &mut Scope) {
        let insts = std::mem::take(&mut out.body[region].insts);
        self.fill(&mut out.at(region), insts, scope);
    }

    fn fill(&mut self, out: &mut Builder<'_>, insts: Vec<Inst>, scope: &mut Scope) {
        let mut insts = insts.into_iter().peekable();
        while let Some(mut inst) = insts.next() {
            out.site = inst.site;
            for arg in &mut inst.args {
                *arg = self.aliases.get(arg).copied().unwrap_or(*arg);
            }
            match inst.kind {
                Kind::Op(Op::Context) => drop(self.aliases.insert(inst.results[0], self.context)),
                Kind::Op(Op::Arithmetic(Arithmetic::Assume { .. })) => {
                    self.aliases.insert(inst.results[0], inst.args[0]);
                }
                Kind::Op(Op::Routine(routine)) => self.invoke(out, routine, &inst),
                Kind::Op(Op::Raise(error)) => {
                    let code = out.constant(U64, error_code(error, inst.site));
                    if insts.next_if(|next| next.kind == Kind::Fail).is_some() {
                        let payload = inst.args.iter().map(|&arg| *out.body.ty(arg)).collect();
                        scope.jump(out, Pad::Raise(payload), &[&[code], &inst.args[..]].concat());
                    } else {
                        self.store_error(out, code, &inst.args);
                    }
                }
                Kind::Op(Op::CallIndirect) => self.call(out, inst, 1, true, scope),
                Kind::Call(callee) => {
                    self.call(out, inst, 0, self.fallible.contains(callee), scope)
                }
                Kind::Fail => drop(out.push(Kind::Exit(scope.failed), &[], [])),
                _ => {
                    self.rewrite(out, &mut inst, scope);
                    out.body[out.region].insts.push(inst);
                }
            }
        }
    }

    /// Legalizes an instruction that stays one instruction.
    fn rewrite(&mut self, out: &mut Builder<'_>, inst: &mut Inst, scope: &mut Scope) {
        match &mut inst.kind {
            Kind::Op(Op::Arithmetic(Arithmetic::Binary(op))) => match op {
                Binary::AddAnyOrder | Binary::AddExact => *op = Binary::Add,
                Binary::MulAnyOrder | Binary::MulExact => *op = Binary::Mul,
                Binary::SubExact => *op = Binary::Sub,
                _ => {}
            },
            Kind::Exit(target) if *target == out.body.entry && self.returns_status => {
                inst.args.insert(0, out.constant(Ty::BOOL, 1));
            }
            Kind::Exit(target) => *target = self.handlers.get(target).copied().unwrap_or(*target),
            &mut Kind::Try(guarded, handler) => {
                let insts = std::mem::take(&mut out.body[guarded].insts);
                self.guarded(&mut out.at(guarded), insts);
                self.handlers.insert(handler, guarded);
                self.region(out, handler, scope);
                end_in_cold_block(&mut out.at(guarded), handler);
                inst.kind = Kind::Block(guarded);
            }
            kind => kind.regions().for_each(|inner| self.region(out, inner, scope)),
        }
    }

    fn call(
        &self,
        out: &mut Builder<'_>,
        mut call: Inst,
        first_argument: usize,
        returns_status: bool,
        scope: &mut Scope,
    ) {
        call.args.insert(first_argument, self.context);
        let status = returns_status.then(|| out.body.new_value(Ty::BOOL));
        call.results.insert_many(0, status);
        out.body[out.region].insts.push(call);
        let Some(status) = status else { return };
        let (succeeded, failed) = (out.body.new_region([]), out.body.new_region([]));
        out.at(succeeded).finish(&[]);
        out.body[failed].cold = true;
        if out.site == Site::CALLER {
            out.at(failed).push(Kind::Exit(scope.failed), &[], []);
        } else {
            let site = out.site.as_u32().into();
            let site = out.at(failed).constant(U32, site);
            scope.jump(&mut out.at(failed), Pad::Trace, &[site]);
        }
        out.push(Kind::If(succeeded, failed), &[status], []);
    }

    fn invoke(&mut self, out: &mut Builder<'_>, routine: Routine, inst: &Inst) {
        let spill = self.spill.expect("a function that calls routines has a slot for their words");
        store_words(out, spill, 0, &inst.args);
        let word = out.value(Op::Invoke(routine), &[self.context, spill], U64);
        if let Some(&result) = inst.results.first() {
            let value = from_word(out, word, *out.body.ty(result));
            self.aliases.insert(result, value);
        }
    }

    fn store_error(&self, out: &mut Builder<'_>, code: Value, payload: &[Value]) {
        let half = out.constant(U64, 32);
        let site = out.binary(Binary::Shr, code, half);
        let caller = out.constant(U64, Site::CALLER.as_u32().into());
        let has_site = out.binary(Binary::Ne, site, caller);
        let fields =
            [(Context::ERROR, code), (Context::TRACE_LEN, has_site), (Context::TRACE, site)];
        for (field, value) in fields {
            let value = out.convert(value, U32);
            store(out, self.context, field, value);
        }
        store_words(out, self.context, Context::PAYLOAD, payload);
    }

    /// A full trace keeps its innermost sites and its outermost one.
    fn extend_trace(&self, out: &mut Builder<'_>, site: Value) {
        let field = out.offset(self.context, Context::TRACE_LEN);
        let len = out.value(Op::Load(Access::Context), &[field], U32);
        let last = out.constant(U32, Context::TRACE_SITES as Word - 1);
        let index = out.binary(Binary::Min, len, last);
        let one = out.constant(U32, 1);
        let len = out.binary(Binary::Add, index, one);
        out.effect(Op::Store(Access::Context), &[field, len]);
        let (index, site_bytes) = (out.convert(index, Ty::I64), out.int(U32.scalar.bytes().into()));
        let bytes = out.binary(Binary::Mul, index, site_bytes);
        let shifted = out.value(Op::Offset, &[self.context, bytes], Ty::PTR);
        store(out, shifted, Context::TRACE, site);
    }
}

/// An error and its site as one constant, so that a failure path loads one register.
fn error_code(error: ErrorId, site: Site) -> Word {
    Word::from(site.as_u32()) << 32 | Word::from(error.as_u32())
}

/// Ends the current region with `region`, which always jumps out.
fn end_in_cold_block(out: &mut Builder<'_>, region: Region) {
    out.body[region].cold = true;
    out.push(Kind::Block(region), &[], []);
    out.push(Kind::Unreachable, &[], []);
}

fn store(out: &mut Builder<'_>, block: Value, offset: u32, value: Value) {
    let address = out.offset(block, offset);
    out.effect(Op::Store(Access::Context), &[address, value]);
}

fn store_words(out: &mut Builder<'_>, block: Value, start: u32, values: &[Value]) {
    for (&value, index) in values.iter().zip(0..) {
        let word = to_word(out, value);
        store(out, block, start + index * WORD_BYTES, word);
    }
}

fn to_word(out: &mut Builder<'_>, value: Value) -> Value {
    match out.body.ty(value).scalar {
        scalar if scalar.bytes() == WORD_BYTES => value,
        Scalar::F32 => {
            let bits = reinterpret(out, value, U32);
            out.convert(bits, U64)
        }
        _ => out.convert(value, Ty::I64),
    }
}

fn from_word(out: &mut Builder<'_>, word: Value, ty: Ty) -> Value {
    match ty.scalar {
        Scalar::F32 => {
            let bits = out.convert(word, U32);
            reinterpret(out, bits, ty)
        }
        Scalar::F64 | Scalar::I64 => reinterpret(out, word, ty),
        Scalar::U64 => word,
        _ => out.convert(word, ty),
    }
}

fn reinterpret(out: &mut Builder<'_>, value: Value, ty: Ty) -> Value {
    out.value(Op::Arithmetic(Arithmetic::Reinterpret), &[value], ty)
}
