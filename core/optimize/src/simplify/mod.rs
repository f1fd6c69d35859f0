//! The simplifier: rebuilds a body in one top-down walk, doing every optimization that needs only
//! what dominates an instruction. They feed each other, so one walk does the work of many passes.
//!
//! | Module | What it does as it goes |
//! |---|---|
//! | [`emit`] | Value numbering, and hoisting of invariant arithmetic |
//! | [`algebra`] | Constant folding, identities, canonical addresses |
//! | [`forward`] | Store-to-load forwarding, redundant loads and stores |
//! | [`branches`] | Folding by [`Facts`], flattening, if-conversion |
//! | [`loops`] | Counters, unrolling |
//! | [`version`], [`guard`] | Moving rare conditions out of loops |
//!
//! It leaves unused code behind for dead-code removal.

mod algebra;
mod branches;
mod emit;
mod forward;
mod guard;
mod loops;
mod version;

use cranelift_entity::{EntitySet, SecondaryMap};
use keelback_ir::low::{Body, Inst, Kind, Op};
use keelback_ir::{Region, Site, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Counters, Expression, Facts, Interval, Kinds, Mark, Summaries};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Versioning {
    Off,
    On,
}

pub fn run(body: &mut Body, versioning: Versioning) {
    let params = body.params().iter().map(|&param| *body.ty(param));
    let simplifier = Simplifier {
        old: body,
        summaries: Summaries::of(body),
        counters: Counters::of(body),
        new: Body::new(params, body.results.clone()),
        values: vec![None; body.values.len()],
        labels: vec![None; body.regions.len()],
        arrivals: SecondaryMap::new(),
        levels: vec![Level::default()],
        constants: Vec::new(),
        facts: Facts::default(),
        numbered: FxHashMap::default(),
        hidden: EntitySet::new(),
        memory: forward::Contents::default(),
        versions: version::State::new(versioning),
        copies: 1,
        doomed: false,
        site: Site::CALLER,
    };
    *body = simplifier.finish();
    body.remove_dead_code();
}

struct Simplifier<'a> {
    old: &'a Body,
    summaries: Summaries,
    counters: Counters,
    new: Body,
    /// What each old value has become. Code that is copied overwrites its entries.
    values: Vec<Option<Value>>,
    /// What jumps to each old region have become.
    labels: Vec<Option<Label>>,
    /// The exits so far from each new region.
    arrivals: SecondaryMap<Region, Option<Arrivals>>,
    /// The regions under construction, outermost first.
    levels: Vec<Level>,
    constants: Vec<Inst>,
    facts: Facts,
    numbered: FxHashMap<Expression, Value>,
    /// Values whose scope has ended.
    hidden: EntitySet<Value>,
    memory: forward::Contents,
    versions: version::State,
    /// How many times unrolling repeats the current code.
    copies: usize,
    /// Whether the current code can only end in failure.
    doomed: bool,
    site: Site,
}

#[derive(Default)]
struct Level {
    insts: Vec<Inst>,
    /// If it is a loop, what that may write.
    loop_writes: Option<Kinds>,
    cold: bool,
}

#[derive(Clone, Copy)]
struct Label {
    exit: Region,
    /// In an unrolled loop, this is the block of one iteration, and repeating is leaving it.
    repeat: Region,
}

/// For each result: its value, if all exits agree on it, and its range.
type Arrivals = SmallVec<[(Option<Value>, Interval); 2]>;

/// A terminator that is not yet emitted, since it may turn out to go to the next instruction.
enum Jump {
    Exit(Region, Values),
    Repeat(Region, Values),
    Fail,
    Unreachable,
}

/// A construct's results, or else the way that control leaves without finishing it.
type Flow = Result<Values, Jump>;

/// What was known at the start of a scope.
#[derive(Clone, Copy)]
struct Scope {
    facts: Mark,
    memory: forward::Mark,
    conditions: usize,
}

impl Simplifier<'_> {
    fn finish(mut self) -> Body {
        let (old, new) = (self.old.entry, self.new.entry);
        let params = self.new.params().to_vec();
        for &param in &params {
            self.facts.define(param, *self.new.ty(param), 0, None);
        }
        self.bind(self.old.params(), &params);
        let jump = self.contents(old, new);
        self.terminate(jump);
        self.constants.append(&mut self.levels[0].insts);
        self.new[new].insts = self.constants;
        self.new
    }

    /// Emits an old region's instructions here, with its exits going to `exit`.
    fn contents(&mut self, region: Region, exit: Region) -> Jump {
        self.labelled_contents(region, Label { exit, repeat: exit })
    }

    fn labelled_contents(&mut self, region: Region, label: Label) -> Jump {
        self.labels[region.as_u32() as usize] = Some(label);
        let was_doomed = self.doomed;
        self.doomed |= self.summaries[region].doomed;
        let jump = self.old[region].insts.iter().find_map(|inst| {
            self.inst(inst).map(|results| self.bind(&inst.results, &results)).err()
        });
        self.doomed = was_doomed;
        jump.expect("a region ends with a terminator")
    }

    fn inst(&mut self, inst: &Inst) -> Flow {
        self.site = inst.site;
        let args: Values = inst.args.iter().map(|&arg| self.translate(arg)).collect();
        let label = |region: Region| self.labels[region.as_u32() as usize].expect("it encloses");
        match inst.kind {
            Kind::Op(op) => Ok(self.operation(op, args, inst)),
            Kind::Call(_) => Ok(self.effect(inst, args)),
            Kind::Block(region) => self.inline(region, inst),
            Kind::If(then, otherwise) => self.branch(args[0], [then, otherwise], inst),
            Kind::Loop(region) | Kind::For(region) => self.repetition(region, &args, inst),
            Kind::Try(body, handler) => self.attempt(body, handler, inst),
            Kind::Exit(region) => Err(Jump::Exit(label(region).exit, args)),
            Kind::Repeat(region) => match label(region) {
                Label { exit, repeat } if exit == repeat => Err(Jump::Repeat(repeat, args)),
                Label { repeat, .. } => Err(Jump::Exit(repeat, args)),
            },
            Kind::Fail => Err(Jump::Fail),
            Kind::Unreachable => Err(Jump::Unreachable),
        }
    }

    fn operation(&mut self, op: Op, args: Values, inst: &Inst) -> Values {
        let ty = inst.results.first().map(|&result| *self.old.ty(result));
        if let Some(expression) = ty.and_then(|ty| Expression::new(op, &args, ty))
            && expression.is_pure()
        {
            return Values::from_elem(self.pure(expression), 1);
        }
        let is_zero = |value| self.facts.definitions.constant(value) == Some(0);
        match (op, &args[..]) {
            (Op::Load(access), _) => self.load(access, args, inst),
            (Op::Store(access), _) => self.store(access, args, inst),
            (Op::Retain | Op::Release, &[block]) if is_zero(block) => Values::new(),
            (Op::Move, &[_, _, bytes]) if is_zero(bytes) => Values::new(),
            _ => self.effect(inst, args),
        }
    }

    /// Emits a copy of an instruction that has no regions, and forgets what it may overwrite.
    fn effect(&mut self, inst: &Inst, args: Values) -> Values {
        self.memory.forget(Kinds::written_by(&inst.kind));
        self.push(inst.kind.clone(), args, &inst.results)
    }

    /// Emits an instruction whose results have the types of these old values.
    fn push(&mut self, kind: Kind, args: Values, like: &[Value]) -> Values {
        let results = self.fresh_values(like);
        if let (&Kind::Op(op), &[result]) = (&kind, &results[..]) {
            self.facts.definitions.add(result, Expression::new(op, &args, *self.new.ty(result)));
        }
        let inst = Inst { kind, args, results: results.clone(), site: self.site };
        self.top().insts.push(inst);
        results
    }

    fn fresh_values(&mut self, like: &[Value]) -> Values {
        like.iter().map(|&old| self.fresh_value(*self.old.ty(old), self.depth(), None)).collect()
    }

    fn translate(&mut self, old: Value) -> Value {
        let value = self.values[old.as_u32() as usize].expect("definitions precede uses");
        self.constant_if_known(value)
    }

    fn bind(&mut self, old: &[Value], new: &[Value]) {
        for (old, &new) in old.iter().zip(new) {
            self.values[old.as_u32() as usize] = Some(new);
        }
    }

    fn terminate(&mut self, jump: Jump) {
        let (kind, args) = match jump {
            Jump::Exit(region, args) => {
                self.arrive(region, &args);
                (Kind::Exit(region), args)
            }
            Jump::Repeat(region, args) => (Kind::Repeat(region), args),
            Jump::Fail => (Kind::Fail, Values::new()),
            Jump::Unreachable => (Kind::Unreachable, Values::new()),
        };
        self.push(kind, args, &[]);
    }

    fn arrive(&mut self, region: Region, args: &[Value]) {
        let these = args.iter().map(|&arg| (Some(arg), self.facts.range(arg))).collect();
        self.arrivals[region] = merge(self.arrivals[region].take(), Some(these));
    }

    /// Emits a construct whose regions are complete, in place of the old `inst`.
    fn construct(&mut self, kind: Kind, args: Values, inst: &Inst) -> Flow {
        let arrivals = kind.regions().map(|region| self.arrivals[region].take()).reduce(merge);
        self.site = inst.site;
        let results = self.push(kind, args, &inst.results);
        let arrivals = arrivals.flatten().ok_or(Jump::Unreachable)?;
        let resolve = |(result, (agreed, range)): (Value, (Option<Value>, Interval))| {
            let value = agreed.filter(|&agreed| !self.hidden.contains(agreed)).unwrap_or(result);
            self.facts.narrow(value, range);
            value
        };
        Ok(results.into_iter().zip(arrivals).map(resolve).collect())
    }

    /// A new region that `build` fills, in a scope of its own.
    fn region(&mut self, level: Level, build: impl FnOnce(&mut Self, Region) -> Jump) -> Region {
        let (region, scope) = (self.new.new_region([]), self.scope());
        self.new[region].cold = level.cold;
        self.levels.push(level);
        let jump = build(self, region);
        self.terminate(jump);
        let insts = self.levels.pop().expect("it was just pushed").insts;
        self.close(region, insts, scope);
        region
    }

    fn scope(&self) -> Scope {
        let conditions = self.versions.conditions.len();
        Scope { facts: self.facts.mark(), memory: self.memory.mark(), conditions }
    }

    fn close(&mut self, region: Region, insts: Vec<Inst>, scope: Scope) {
        for &value in insts.iter().flat_map(|inst| &inst.results).chain(&self.new[region].params) {
            self.hidden.insert(value);
        }
        self.new[region].insts = insts;
        self.facts.undo(scope.facts);
        self.memory.undo(scope.memory);
        self.versions.conditions.truncate(scope.conditions);
    }

    fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    fn top(&mut self) -> &mut Level {
        self.levels.last_mut().expect("the entry is always open")
    }
}

fn merge(first: Option<Arrivals>, second: Option<Arrivals>) -> Option<Arrivals> {
    let (Some(first), Some(second)) = (&first, &second) else { return first.or(second) };
    let both = first.iter().zip(second);
    Some(both.map(|(a, b)| (a.0.filter(|_| a.0 == b.0), a.1.union(b.1))).collect())
}
