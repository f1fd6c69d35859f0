//! Lets a running function move from one generator's code to another's, at a poll.
//!
//! The first tier asks at each poll for a *continuation*: a module whose entry is the rest of the
//! function from there. If there is one, it stores its live values in a block, calls it, and returns
//! what that gives. Its frame stays, so pointers to its slots are values like any other.
//!
//! A continuation finishes the current iteration of each loop around the poll, innermost first,
//! and after each runs a whole copy of that loop. So every loop keeps its one entrance and its form.

use cranelift_entity::{EntitySet, SecondaryMap};
use keelback_ir::low::{
    Access, Arithmetic, Binary, Body, Builder, Function, Inst, Kind, Module, Op, Ty, Word,
};
use keelback_ir::{Copier, FuncId, Region, Site, Value, Values};
use keelback_runtime::Context;

/// A poll with more live values is no crossing, which keeps the first tier's size linear.
const MOST_LIVE: usize = 200;

/// A poll at which a function can move over.
pub struct Crossing {
    function: FuncId,
    /// The place of each construct around the poll, outermost first, and then its own.
    path: Vec<(Region, usize)>,
    live: Vec<Value>,
}

/// Gathers the slots of each function at its start, where every poll can see them.
pub fn prepare(module: &mut Module) -> Vec<Crossing> {
    let mut crossings = Vec::new();
    // Generators need not agree on how to call the functions whose addresses a program keeps.
    if module.functions.values().any(|f| holds(&f.body, |op| op == Op::CallIndirect)) {
        return crossings;
    }
    for (function, Function { body, .. }) in &mut module.functions {
        if !holds(body, is_poll) {
            continue;
        }
        let mut slots = Vec::new();
        take_slots(body, body.entry, &mut slots);
        let entry = body.entry;
        body[entry].insts.splice(..0, slots);
        let mut lifetimes = Lifetimes::default();
        lifetimes.measure(body, entry);
        let mut finder = Finder {
            function,
            last_uses: lifetimes.last_uses,
            position: 0,
            path: Vec::new(),
            live: Vec::new(),
            crossings: &mut crossings,
        };
        finder.region(body, entry);
    }
    crossings
}

/// The module, with a call of `ask(state, number)` at each crossing. That is a C function which
/// gives the entry of the crossing's continuation, or null.
pub fn first_tier(module: &Module, crossings: &[Crossing], ask: Word, state: Word) -> Module {
    let mut module = module.clone();
    let mut numbers = 0..;
    for group in crossings.chunk_by(|a, b| a.function == b.function) {
        let body = &mut module.functions[group[0].function].body;
        let (entry, context, results) = (body.entry, body.params()[0], body.results.clone());
        let live_bytes = |it: &Crossing| it.live.iter().map(|&v| room(*body.ty(v))).sum::<u32>();
        let result_bytes = results.iter().map(|&ty| room(ty)).sum();
        let bytes = group.iter().map(live_bytes).fold(result_bytes, u32::max);
        let block = body.new_value(Ty::PTR);
        // From the last, so that the places of the others stay as they are.
        for (crossing, number) in
            group.iter().zip(&mut numbers).collect::<Vec<_>>().into_iter().rev()
        {
            let (region, index) = *crossing.path.last().expect("a path ends at its poll");
            let rest = body[region].insts.split_off(index);
            let mut out = Builder::new(body, region, Site::CALLER);
            let [ask, state, number] = [ask, state, number].map(|word| out.int(word as i64));
            let ask = out.value(Op::Arithmetic(Arithmetic::Convert), &[ask], Ty::PTR);
            let target = out.value(Op::CallForeign, &[ask, state, number], Ty::PTR);
            let null = out.constant(Ty::PTR, 0);
            let is_ready = out.binary(Binary::Ne, target, null);
            out.if_rare(is_ready, |out| {
                store(out, block, &crossing.live);
                out.value(Op::CallForeign, &[target, context, block, block], Ty::BOOL);
                let returned = out.body.new_values(results.iter().copied());
                load(out, block, &returned);
                out.push(Kind::Exit(entry), &returned, []);
            });
            body[region].insts.extend(rest);
        }
        let (kind, results) = (Kind::Op(Op::Slot { bytes }), [block][..].into());
        body[entry]
            .insts
            .insert(0, Inst { kind, args: Values::new(), results, site: Site::CALLER });
    }
    module
}

/// A module whose entry takes the crossing's live values, and gives its function's results.
pub fn continuation(module: &Module, crossing: &Crossing) -> Module {
    let Function { name, body: original } = &module.functions[crossing.function];
    let mut body = original.clone();
    let entry = body.new_region([Ty::PTR; 3]);
    let [context, arguments, results] = [0, 1, 2].map(|index| body[entry].params[index]);
    // The old entry becomes garbage, so its values can be defined anew.
    original.walk(original.entry, &mut |inst| {
        if is_constant(inst) {
            body[entry].insts.push(inst.clone());
        }
    });
    let mut out = Builder::new(&mut body, entry, Site::CALLER);
    load(&mut out, arguments, &crossing.live);

    let (mut copier, rest) = (Copier::new(None), out.body.new_region([]));
    copier.regions.insert(original.entry, rest);
    resume(&mut out.at(rest), &mut copier, original, &crossing.path);
    let returned = out.push(Kind::Block(rest), &[], original.results.iter().copied());
    store(&mut out, results, &returned);
    // With no fuel left, the caller reaches a poll soon, and can move over too.
    let (field, spent) = (out.offset(context, Context::FUEL), out.int(-1));
    out.effect(Op::Store(Access::Context), &[field, spent]);
    let succeeded = out.constant(Ty::BOOL, 1);
    out.finish(&[succeeded]);
    (body.entry, body.results) = (entry, vec![Ty::BOOL]);
    body.remove_dead_code();

    let mut module = module.clone();
    module.entry = module.functions.push(Function { name: name.clone(), body });
    empty_unreached(&mut module);
    module
}

/// Emits the rest of the first region of `path`, from where the path ends.
fn resume(
    out: &mut Builder<'_>,
    copier: &mut Copier<'_, Op>,
    original: &Body,
    path: &[(Region, usize)],
) {
    let ((region, index), inner) = (path[0], &path[1..]);
    let mut rest = &original[region].insts[index..];
    if let Some(&(entered, _)) = inner.first() {
        let (construct, after) = (&rest[0], out.body.new_region([]));
        let types = || construct.results.iter().map(|&value| *original.ty(value));
        copier.regions.insert(entered, after);
        if let Kind::Loop(_) | Kind::For(_) = construct.kind {
            let (mut out, again) = (out.at(after), original[entered].params.clone());
            let iteration = out.body.new_region([]);
            resume(&mut out.at(iteration), copier, original, inner);
            out.body.walk_mut(iteration, &mut |inst| {
                if inst.kind == Kind::Repeat(after) {
                    inst.kind = Kind::Exit(iteration);
                }
            });
            let is_counted = matches!(construct.kind, Kind::For(_));
            let carried = again[usize::from(is_counted)..].iter().map(|&value| *original.ty(value));
            let mut args = out.push(Kind::Block(iteration), &[], carried);
            if is_counted {
                let one = out.int(1);
                let next = out.binary(Binary::Add, again[0], one);
                args.insert_many(0, [next, construct.args[1]]);
            }
            let copy = copier.region(out.body, entered);
            out.body[copy].cold = false;
            let results = out.push(construct.kind.map(|_| copy, |op| *op), &args, types());
            out.finish(&results);
        } else {
            resume(&mut out.at(after), copier, original, inner);
        }
        let results = out.push(Kind::Block(after), &[], types());
        copier.values.extend(construct.results.iter().copied().zip(results));
        rest = &rest[1..];
    }
    for inst in rest {
        let copy = copier.inst(out.body, inst);
        out.body[out.region].insts.push(copy);
    }
}

/// Empties the functions that the entry does not reach, which leaves the others their numbers.
fn empty_unreached(module: &mut Module) {
    let (mut reached, mut pending) = (EntitySet::new(), vec![module.entry]);
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            let body = &module.functions[id].body;
            body.walk(body.entry, &mut |inst| {
                if let Kind::Call(callee) | Kind::Op(Op::FunctionAddress(callee)) = inst.kind {
                    pending.push(callee);
                }
            });
        }
    }
    for (_, function) in module.functions.iter_mut().filter(|(id, _)| !reached.contains(*id)) {
        let mut body = Body::new([Ty::PTR], Vec::new());
        let entry = body.entry;
        Builder::new(&mut body, entry, Site::CALLER).finish(&[]);
        function.body = body;
    }
}

/// Instructions are numbered in the order of the text.
#[derive(Default)]
struct Lifetimes {
    position: usize,
    /// A use inside a loop, of a value from outside it, lasts until the loop's end.
    last_uses: SecondaryMap<Value, usize>,
    /// Where each enclosing loop ends, outermost first.
    loop_ends: Vec<usize>,
    /// How many loops are around each value's definition.
    depths: SecondaryMap<Value, usize>,
}

impl Lifetimes {
    fn measure(&mut self, body: &Body, region: Region) {
        self.define(&body[region].params);
        for inst in &body[region].insts {
            self.position += 1;
            inst.args.iter().for_each(|&arg| self.keep(arg));
            if let Kind::Loop(inner) | Kind::For(inner) = inst.kind {
                let end = self.position + body.size(inner);
                self.loop_ends.push(end);
                if inst.kind == Kind::For(inner) {
                    self.keep(inst.args[1]);
                    self.last_uses[body[inner].params[0]] = end;
                }
                self.measure(body, inner);
                self.loop_ends.pop();
            } else {
                inst.kind.regions().for_each(|inner| self.measure(body, inner));
            }
            self.define(&inst.results);
        }
    }

    fn define(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.depths[value] = self.loop_ends.len());
    }

    fn keep(&mut self, value: Value) {
        let until = *self.loop_ends.get(self.depths[value]).unwrap_or(&self.position);
        self.last_uses[value] = self.last_uses[value].max(until);
    }
}

struct Finder<'a> {
    function: FuncId,
    last_uses: SecondaryMap<Value, usize>,
    position: usize,
    path: Vec<(Region, usize)>,
    /// Those that were live at the last poll, and those defined since.
    live: Vec<Value>,
    crossings: &'a mut Vec<Crossing>,
}

impl Finder<'_> {
    fn region(&mut self, body: &Body, region: Region) {
        self.live.extend(&body[region].params);
        for (index, inst) in body[region].insts.iter().enumerate() {
            self.position += 1;
            self.path.push((region, index));
            if matches!(inst.kind, Kind::Op(op) if is_poll(op)) {
                self.live.retain(|&value| self.last_uses[value] >= self.position);
                if self.live.len() <= MOST_LIVE {
                    let (path, live) = (self.path.clone(), self.live.clone());
                    self.crossings.push(Crossing { function: self.function, path, live });
                }
            }
            inst.kind.regions().for_each(|inner| self.region(body, inner));
            self.path.pop();
            if !is_constant(inst) {
                self.live.extend(&inst.results);
            }
        }
    }
}

fn take_slots(body: &mut Body, region: Region, slots: &mut Vec<Inst>) {
    let mut insts = std::mem::take(&mut body[region].insts);
    slots.extend(insts.extract_if(.., |inst| matches!(inst.kind, Kind::Op(Op::Slot { .. }))));
    insts.iter().flat_map(|inst| inst.kind.regions()).for_each(|it| take_slots(body, it, slots));
    body[region].insts = insts;
}

fn holds(body: &Body, test: impl Fn(Op) -> bool) -> bool {
    let mut found = false;
    body.walk(body.entry, &mut |inst| found |= matches!(inst.kind, Kind::Op(op) if test(op)));
    found
}

fn is_poll(op: Op) -> bool {
    matches!(op, Op::Invoke(routine) if routine.name == "poll")
}

/// Constants are not passed, so that the continuation's generator can see them.
fn is_constant(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Op(Op::Const(_) | Op::Data(_) | Op::FunctionAddress(_)))
}

fn room(ty: Ty) -> u32 {
    ty.bytes().next_multiple_of(8)
}

fn store(out: &mut Builder<'_>, block: Value, values: &[Value]) {
    each_place(out, block, values, |out, place, value| {
        out.effect(Op::Store(Access::Context), &[place, value]);
    });
}

/// Defines `values`.
fn load(out: &mut Builder<'_>, block: Value, values: &[Value]) {
    each_place(out, block, values, |out, place, value| {
        let (args, results) = ([place][..].into(), [value][..].into());
        let inst =
            Inst { kind: Kind::Op(Op::Load(Access::Context)), args, results, site: out.site };
        out.body[out.region].insts.push(inst);
    });
}

fn each_place(
    out: &mut Builder<'_>,
    block: Value,
    values: &[Value],
    visit: impl Fn(&mut Builder<'_>, Value, Value),
) {
    let mut offset = 0;
    for &value in values {
        let place = out.offset(block, offset);
        visit(out, place, value);
        offset += room(*out.body.ty(value));
    }
}
