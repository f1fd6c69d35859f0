//! Turns a generator's body into a state object and a function that resumes it.
//!
//! Control flow is structured, so there is no jumping to a `yield`. Instead `resume` walks down to
//! it: the code between yields is cut into *segments*, each skipped while a yield is being sought,
//! and each construct is only entered if it holds that yield. Values that cross from one segment
//! to another live in the state.

use std::sync::Arc;

use keelback_ir::low::{Arithmetic, Binary, Word};
use keelback_ir::{FuncId, Region, Site, Value, Values};
use keelback_types::typed::{Body, Builder, Inst, Kind, Op};
use keelback_types::{Class, ClassKind, Composite, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::find_yielding;

/// The yield that the next call resumes from: 0 at the start, and [`FINISHED`] while running, so
/// that an exception ends the generator.
const RESUME_AT: u32 = 0;
/// The yield that this call has still to reach, or 0.
const SEEKING: u32 = 1;
const FINISHED: i64 = -1;

#[derive(Clone, Copy)]
pub(crate) struct Machine {
    /// `(arguments...) -> state`
    pub start: FuncId,
    /// `(state) -> (has_item, item)`
    pub resume: FuncId,
}

/// Only `start` and `resume` know the state's fields, so a generator can hold others like itself.
pub(crate) fn opaque_state() -> Type {
    state_type(Vec::new())
}

fn state_type(fields: Vec<Type>) -> Type {
    Type::Object(Arc::new(Composite {
        class: Class::builtin("keelback.state", ClassKind::Object),
        fields,
    }))
}

/// The bodies of `start` and `resume`.
pub(crate) fn build(generator: &Body, item: &Type) -> (Body, Body) {
    let mut body = generator.clone();
    let inner = body.entry;
    let mut yielding = FxHashSet::from_iter([inner]);
    find_yielding(&body, inner, &mut yielding);
    let step = Type::tuple([Type::BOOL, item.clone()]);
    body.entry = body.new_region([opaque_state()]);
    body.results = vec![step.clone()];
    let state = body.new_value(opaque_state());
    let (fields, landings, segments) = Default::default();
    let types = vec![Type::INT, Type::INT];
    let mut cutter = Cutter { body, state, yielding, fields, types, landings, segments, yields: 0 };
    for &param in generator.params() {
        cutter.field(param);
    }
    let none = cutter.body.new_value(Type::NONE);
    cutter.landings.insert(inner, (Values::new(), Values::from_slice(&[none])));
    cutter.region(inner);
    cutter.close_segments();

    let Cutter { mut body, types, .. } = cutter;
    body.values[state] = state_type(types.clone());
    let (entry, opaque) = (body.entry, body.params()[0]);
    let cast = Inst {
        kind: Kind::Op(Op::Cast),
        args: [opaque][..].into(),
        results: [state][..].into(),
        site: Site::CALLER,
    };
    body[entry].insts.push(cast);
    let mut builder = Builder::new(&mut body, entry, Site::CALLER);
    let exhausted = placeholder(&mut builder, &step);
    let resume_at = builder.value(Op::GetField(RESUME_AT), &[state], Type::INT);
    let is_finished = compare(&mut builder, Binary::Eq, resume_at, FINISHED);
    builder
        .if_rare(is_finished, |finished| drop(finished.push(Kind::Exit(entry), &[exhausted], [])));
    builder.effect(Op::SetField(SEEKING), &[state, resume_at]);
    set(&mut builder, state, RESUME_AT, FINISHED);
    builder.push(Kind::Block(inner), &[], []);
    builder.finish(&[exhausted]);
    (start(generator, types), body)
}

fn start(generator: &Body, fields: Vec<Type>) -> Body {
    let params = generator.params().iter().map(|&param| generator.ty(param).clone());
    let mut body = Body::new(params, vec![opaque_state()]);
    let (entry, params) = (body.entry, Values::from_slice(body.params()));
    let mut builder = Builder::new(&mut body, entry, Site::CALLER);
    let mut values: Values = fields.iter().map(|ty| placeholder(&mut builder, ty)).collect();
    values[2..2 + params.len()].copy_from_slice(&params);
    let state = builder.value(Op::New, &values, state_type(fields));
    let opaque = builder.value(Op::Cast, &[state], opaque_state());
    builder.finish(&[opaque]);
    body
}

struct Cutter {
    body: Body,
    state: Value,
    yielding: FxHashSet<Region>,
    fields: FxHashMap<Value, u32>,
    types: Vec<Type>,
    /// For each yielding region, the values that repeating it and leaving it define.
    landings: FxHashMap<Region, (Values, Values)>,
    /// Each segment that falls through or yields, with the instructions that end it.
    segments: Vec<(Region, Vec<Inst>)>,
    yields: i64,
}

impl Cutter {
    fn region(&mut self, region: Region) {
        self.body[region].params.clear();
        let mut run = Vec::new();
        for mut inst in std::mem::take(&mut self.body[region].insts) {
            if inst.kind == Kind::Op(Op::Yield) {
                self.segment(region, std::mem::take(&mut run), Some(inst));
                let mut builder = Builder::new(&mut self.body, region, Site::CALLER);
                let is_here = test_seeking(&mut builder, self.state, Binary::Eq, self.yields);
                when(&mut builder, is_here, |found| set(found, self.state, SEEKING, 0));
            } else if inst.kind.regions().any(|inner| self.yielding.contains(&inner)) {
                self.simplify(&mut inst);
                if let Kind::Loop(inner) = inst.kind {
                    let params = self.body[inner].params.clone();
                    run.extend(self.stores(&params, &std::mem::take(&mut inst.args)));
                }
                self.segment(region, std::mem::take(&mut run), None);
                self.construct(region, inst);
            } else {
                run.push(inst);
            }
        }
        self.segment(region, run, None);
        Builder::new(&mut self.body, region, Site::CALLER).push(Kind::Unreachable, &[], []);
    }

    /// Rewrites a `For` as a `Loop`, and moves a `Try`'s handler out, as it cannot be entered.
    fn simplify(&mut self, inst: &mut Inst) {
        match inst.kind {
            Kind::For(inner) => {
                let (params, stop) = (self.body[inner].params.clone(), inst.args.remove(1));
                let rest = std::mem::take(&mut self.body[inner].insts);
                let mut builder = Builder::new(&mut self.body, inner, inst.site);
                let is_done = builder.value(binary(Binary::Le), &[stop, params[0]], Type::BOOL);
                builder
                    .if_rare(is_done, |done| drop(done.push(Kind::Exit(inner), &params[1..], [])));
                let one = int(&mut builder, 1);
                let next = builder.value(binary(Binary::AddExact), &[params[0], one], Type::INT);
                self.body[inner].insts.extend(rest);
                self.body.walk_mut(inner, &mut |jump| {
                    if jump.kind == Kind::Repeat(inner) {
                        jump.args.insert(0, next);
                    }
                });
                inst.kind = Kind::Loop(inner);
            }
            Kind::Try(guarded, handler) if !self.landings.contains_key(&handler) => {
                let (failed, stub) = (self.body.new_region([]), self.body.new_region([]));
                self.yielding.extend([failed, stub]);
                self.landings.insert(stub, Default::default());
                let types: Vec<Type> =
                    inst.results.iter().map(|&result| self.body.ty(result).clone()).collect();
                let mut builder = Builder::new(&mut self.body, failed, inst.site);
                builder.at(stub).push(Kind::Exit(failed), &[], []);
                let results = builder.push(Kind::Try(guarded, stub), &[], types);
                builder.push(Kind::Exit(handler), &results, []);
                let rest = std::mem::take(&mut self.body[handler].insts);
                Builder::new(&mut self.body, handler, inst.site).push(Kind::Block(failed), &[], []);
                self.body[handler].insts.extend(rest);
                self.body[handler].cold = false;
                inst.kind = Kind::Block(handler);
            }
            _ => {}
        }
    }

    fn construct(&mut self, outer: Region, inst: Inst) {
        let mut last_yields = Vec::new();
        for inner in inst.kind.regions() {
            self.landings.insert(inner, (self.body[inner].params.clone(), inst.results.clone()));
            self.region(inner);
            last_yields.push(self.yields);
        }
        let (state, condition) =
            (self.state, inst.args.first().map(|&condition| self.field(condition)));
        let mut builder = Builder::new(&mut self.body, outer, inst.site);
        let is_inside = test_seeking(&mut builder, state, Binary::Le, self.yields);
        when(&mut builder, is_inside, |inside| {
            let condition = condition.map(|field| {
                let is_running = test_seeking(inside, state, Binary::Eq, 0);
                let holds = inside.value(Op::GetField(field), &[state], Type::BOOL);
                let is_in_first = test_seeking(inside, state, Binary::Le, last_yields[0]);
                inside.value(
                    Op::Arithmetic(Arithmetic::Select),
                    &[is_running, holds, is_in_first],
                    Type::BOOL,
                )
            });
            inside.push(inst.kind, condition.as_slice(), []);
        });
    }

    /// Appends `run` to `outer`, followed by `yielded` if there is one.
    fn segment(&mut self, outer: Region, run: Vec<Inst>, yielded: Option<Inst>) {
        if run.is_empty() && yielded.is_none() {
            return;
        }
        let (segment, skipped) = (self.body.new_region([]), self.body.new_region([]));
        let jumps_away = run.last().is_some_and(|last| last.kind.is_terminator());
        self.body[segment].insts = run;
        let own_length = self.body[segment].insts.len();
        let mut builder = Builder::new(&mut self.body, segment, Site::CALLER);
        match yielded {
            Some(yielded) => {
                self.yields += 1;
                set(&mut builder, self.state, RESUME_AT, self.yields);
                let has_item = builder.value(Op::Constant([1].into()), &[], Type::BOOL);
                let step = builder.value(
                    Op::Pack,
                    &[has_item, yielded.args[0]],
                    builder.body.results[0].clone(),
                );
                builder.push(Kind::Exit(builder.body.entry), &[step], []);
            }
            None if jumps_away => {}
            None => builder.finish(&[]),
        }
        let ending_length = self.body[segment].insts.len() - own_length;
        self.store_landings(segment);
        self.load_foreign_values(segment);
        if !jumps_away {
            let insts = &mut self.body[segment].insts;
            self.segments.push((segment, insts.split_off(insts.len() - ending_length)));
        }
        let mut builder = Builder::new(&mut self.body, outer, Site::CALLER);
        builder.at(skipped).finish(&[]);
        let is_running = test_seeking(&mut builder, self.state, Binary::Eq, 0);
        builder.push(Kind::If(segment, skipped), &[is_running], []);
    }

    /// Makes jumps to yielding regions pass their values through the state.
    fn store_landings(&mut self, region: Region) {
        let inner: Vec<Region> =
            self.body[region].insts.iter().flat_map(|inst| inst.kind.regions()).collect();
        inner.into_iter().for_each(|inner| self.store_landings(inner));
        let mut jump = self.body[region].insts.pop().expect("a region has a terminator");
        let landing = match jump.kind {
            Kind::Repeat(target) => self.landings.get(&target).map(|landing| landing.0.clone()),
            Kind::Exit(target) => self.landings.get(&target).map(|landing| landing.1.clone()),
            _ => None,
        };
        if let Some(landing) = landing {
            let stores = self.stores(&landing, &std::mem::take(&mut jump.args));
            self.body[region].insts.extend(stores);
        }
        self.body[region].insts.push(jump);
    }

    fn load_foreign_values(&mut self, segment: Region) {
        let mut defined = FxHashSet::from_iter([self.state]);
        let mut foreign = Vec::new();
        self.body.walk(segment, &mut |inst| {
            foreign.extend(
                inst.args
                    .iter()
                    .filter(|&&arg| !self.body.ty(arg).is_static() && defined.insert(arg)),
            );
            defined.extend(&inst.results);
            defined.extend(inst.kind.regions().flat_map(|inner| &self.body[inner].params));
        });
        let own = std::mem::take(&mut self.body[segment].insts);
        let mut loaded = FxHashMap::default();
        for value in foreign {
            let (field, ty) = (self.field(value), self.body.ty(value).clone());
            let mut builder = Builder::new(&mut self.body, segment, Site::CALLER);
            loaded.insert(value, builder.value(Op::GetField(field), &[self.state], ty));
        }
        self.body[segment].insts.extend(own);
        self.body.walk_mut(segment, &mut |inst| {
            inst.args.iter_mut().for_each(|arg| *arg = loaded.get(arg).copied().unwrap_or(*arg));
        });
    }

    /// Ends each segment, having saved those of its values that others load.
    fn close_segments(&mut self) {
        for (segment, ending) in std::mem::take(&mut self.segments) {
            let defined = self.body[segment].insts.iter().flat_map(|inst| &inst.results);
            let saved: Values =
                defined.copied().filter(|value| self.fields.contains_key(value)).collect();
            let stores = self.stores(&saved, &saved);
            self.body[segment].insts.extend(stores.into_iter().chain(ending));
        }
    }

    fn stores(&mut self, targets: &[Value], values: &[Value]) -> Vec<Inst> {
        let mut stores = Vec::new();
        for (&target, &value) in targets.iter().zip(values) {
            if !self.body.ty(target).is_static() {
                let (kind, args) =
                    (Kind::Op(Op::SetField(self.field(target))), [self.state, value][..].into());
                stores.push(Inst { kind, args, results: Values::new(), site: Site::CALLER });
            }
        }
        stores
    }

    fn field(&mut self, value: Value) -> u32 {
        *self.fields.entry(value).or_insert_with(|| {
            self.types.push(self.body.ty(value).clone());
            self.types.len() as u32 - 1
        })
    }
}

fn binary(op: Binary) -> Op {
    Op::Arithmetic(Arithmetic::Binary(op))
}

fn int(builder: &mut Builder<'_>, value: i64) -> Value {
    builder.value(Op::Constant([value as Word].into()), &[], Type::INT)
}

fn placeholder(builder: &mut Builder<'_>, ty: &Type) -> Value {
    builder.value(Op::Constant(vec![0; ty.leaf_count()].into()), &[], ty.clone())
}

fn compare(builder: &mut Builder<'_>, op: Binary, value: Value, constant: i64) -> Value {
    let constant = int(builder, constant);
    builder.value(binary(op), &[value, constant], Type::BOOL)
}

fn test_seeking(builder: &mut Builder<'_>, state: Value, op: Binary, yield_number: i64) -> Value {
    let seeking = builder.value(Op::GetField(SEEKING), &[state], Type::INT);
    compare(builder, op, seeking, yield_number)
}

fn set(builder: &mut Builder<'_>, state: Value, field: u32, value: i64) {
    let value = int(builder, value);
    builder.effect(Op::SetField(field), &[state, value]);
}

fn when(builder: &mut Builder<'_>, condition: Value, then: impl FnOnce(&mut Builder<'_>)) {
    let regions = [builder.body.new_region([]), builder.body.new_region([])];
    then(&mut builder.at(regions[0]));
    regions.iter().for_each(|&region| builder.at(region).finish(&[]));
    builder.push(Kind::If(regions[0], regions[1]), &[condition], []);
}
