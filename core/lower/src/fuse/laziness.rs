//! Decides which maps are never computed: one pass forward to find each map's uses, and one
//! backward, so that a map is judged after the maps over it.
//!
//! A lazy map's kernel runs later than Python would run it, and perhaps more or less often. That
//! cannot be seen if the kernel neither fails nor writes, and nothing between the map and its loads
//! may write what it reads. "What it reads" takes in every array below it. So a map over it counts
//! as a load at that map's own position: from there on, that map answers for both.
//!
//! It pays if no element is worked out twice, unless that costs less than storing it would. A load
//! in a loop visits each element once if the loop belongs to the same library call, which is when
//! the two have the same site, and the index changes with it.

use cranelift_entity::{EntitySet, SecondaryMap};
use keelback_ir::low::{Arithmetic, Binary, Unary, Word};
use keelback_ir::{FuncId, Region, Site, Value};
use keelback_types::Type;
use keelback_types::typed::{Body, Inst, Kind, Op};
use smallvec::SmallVec;

use super::is_lazy_use;
use crate::Functions;
use crate::calls::CallGraph;
use crate::effects::{Effects, runs_foreign_code, written};
use crate::outline::{Outline, Position};
use crate::roots::{Root, Roots};

/// The most that an element may cost, in additions, and still be worked out repeatedly.
const CHEAP: u32 = 12;
/// The cost of reading an operand from memory.
const LOAD_COST: u32 = 2;
/// How many whole passes over a cheap map cost less than storing it.
const MOST_PASSES: usize = 4;

// Past any of these limits a map is computed, which keeps time and stack depth linear.
const MOST_NESTING: u32 = 64;
const MOST_ROOTS: usize = 32;
const MOST_WRITES: usize = 256;
const MOST_CONSUMERS: usize = 64;

pub fn decide(
    body: &Body,
    functions: &Functions,
    graph: &CallGraph,
    effects: &mut Effects,
) -> EntitySet<Value> {
    let outline = Outline::of(body);
    let mut survey = Survey {
        body,
        outline: &outline,
        maps: Vec::new(),
        numbers: SecondaryMap::new(),
        roots: Roots::default(),
        writes: Vec::new(),
        varies: SecondaryMap::new(),
        constants: SecondaryMap::new(),
        packed: SecondaryMap::new(),
        resumes: SecondaryMap::with_default(Position::MAX),
    };
    for (at, &(inst, region)) in outline.insts.iter().enumerate() {
        survey.roots.note(inst);
        survey.note_control(inst, region);
        survey.note_uses(inst, at);
        let mut writes_anything = runs_foreign_code(inst);
        match inst.kind {
            Kind::Call(callee) => writes_anything = effects.of(callee, functions, graph).writes,
            Kind::Op(Op::Map { kernel, .. }) => {
                let does = effects.of(kernel, functions, graph);
                writes_anything = does.writes;
                survey.add_map(
                    inst,
                    at,
                    cost(kernel, functions),
                    does.reads,
                    does.fails || does.writes,
                );
            }
            _ => {}
        }
        survey.note_writes(inst, at, writes_anything);
    }
    (0..survey.maps.len()).rev().for_each(|number| survey.judge(number));
    let mut lazy = EntitySet::new();
    lazy.extend(survey.maps.iter().filter(|map| !map.is_computed).map(|map| map.value));
    lazy
}

struct Survey<'a> {
    body: &'a Body,
    outline: &'a Outline<'a, Op>,
    maps: Vec<Map>,
    /// Each map's index in `maps`.
    numbers: SecondaryMap<Value, Option<usize>>,
    roots: Roots,
    writes: Vec<Write>,
    /// A bit for the depth of each enclosing loop with whose iterations a value may change.
    varies: SecondaryMap<Value, u64>,
    constants: SecondaryMap<Value, Option<Word>>,
    /// The items of each tuple that is built here, and of each view's or map's shape.
    packed: SecondaryMap<Value, &'a [Value]>,
    /// The earliest position at which control goes on after leaving each region. A repeat counts as
    /// leaving its loop, which is how a counted loop ends.
    resumes: SecondaryMap<Region, Position>,
}

struct Map {
    value: Value,
    at: Position,
    /// Of one element, with all the maps below it.
    cost: u32,
    reads: SmallVec<[Root; 4]>,
    loads: SmallVec<[Position; 4]>,
    /// The maps over it, and whether each repeats its elements.
    users: SmallVec<[(usize, bool); 2]>,
    is_computed: bool,
    /// Only meaningful once it is judged lazy.
    demand: Demand,
}

/// How a lazy map's elements are asked for, directly or through the maps over it.
#[derive(Default)]
struct Demand {
    consumers: SmallVec<[Consumer; 2]>,
    /// How many maps deep it lies.
    nesting: u32,
    /// The loops with which the index of every load changes.
    varies: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Consumer {
    /// A library call that loads one element.
    Element(Site),
    /// A library call that loops over the elements.
    Pass(Site),
    /// The computation of this map.
    Computation(Value),
}

struct Write {
    at: Position,
    root: Root,
    /// The array that the store is known to leave alone, for the rest of its loop.
    source: Option<Value>,
}

impl<'a> Survey<'a> {
    fn note_control(&mut self, inst: &'a Inst, region: Region) {
        let outline = self.outline;
        let mut varies = inst.args.iter().fold(0, |all, &arg| all | self.varies[arg]);
        for inner in inst.kind.regions() {
            for &param in &self.body[inner].params {
                self.varies[param] = varies | self.bit(inner);
            }
            varies = self.bit(inner) - 1;
        }
        inst.results.iter().for_each(|&result| self.varies[result] = varies);
        match &inst.kind {
            Kind::Exit(target) | Kind::Repeat(target) => {
                let (after, depth) = (outline.spans[*target].after, outline.spans[*target].depth);
                for left in
                    outline.outward(region).take_while(|&left| outline.spans[left].depth >= depth)
                {
                    self.resumes[left] = self.resumes[left].min(after);
                }
            }
            Kind::Op(Op::Constant(words)) => {
                self.constants[inst.results[0]] = words.first().copied()
            }
            Kind::For(inner) => {
                self.varies[self.body[*inner].params[0]] =
                    self.varies[inst.args[0]] | self.bit(*inner)
            }
            Kind::Op(Op::Pack) => self.packed[inst.results[0]] = &inst.args,
            Kind::Op(Op::View) => self.packed[inst.results[0]] = self.packed[inst.args[1]],
            Kind::Op(Op::Map { .. }) => self.packed[inst.results[0]] = self.packed[inst.args[0]],
            _ => {}
        }
    }

    fn bit(&self, region: Region) -> u64 {
        1 << self.outline.spans[region].depth.min(63)
    }

    fn note_uses(&mut self, inst: &Inst, at: Position) {
        for (place, &arg) in inst.args.iter().enumerate() {
            let Some(number) = self.numbers[arg] else { continue };
            match (&inst.kind, place) {
                (Kind::Op(Op::Load), 0) => self.maps[number].loads.push(at),
                (Kind::Op(Op::Map { .. }), _) => {
                    let user = (self.maps.len(), self.broadcasts(arg, inst));
                    self.maps[number].users.push(user);
                }
                (kind, _) => self.maps[number].is_computed |= !is_lazy_use(kind, place),
            }
        }
    }

    /// Whether a map is known to repeat the elements of one of its operands.
    fn broadcasts(&self, operand: Value, map: &Inst) -> bool {
        let rank = |array| match self.body.ty(array) {
            Type::Array(array) => array.rank,
            _ => 0,
        };
        let ones = |shape: Value| {
            self.packed[shape].iter().filter(|&&n| self.constants[n] == Some(1)).count()
        };
        rank(operand) < rank(map.results[0]) || ones(operand) > ones(map.args[0])
    }

    fn note_writes(&mut self, inst: &Inst, at: Position, writes_anything: bool) {
        let source = inst.args.get(3).copied().filter(|_| inst.kind == Kind::Op(Op::Store));
        let roots = written(self.body, inst).into_iter().map(|target| self.roots.of(target));
        let roots = roots.chain(writes_anything.then(Root::anything));
        self.writes.extend(roots.map(|root| Write { at, root, source }));
    }

    fn add_map(
        &mut self,
        inst: &Inst,
        at: Position,
        mut cost: u32,
        reads_anything: bool,
        has_effects: bool,
    ) {
        let (value, mut reads) = (inst.results[0], SmallVec::<[Root; 4]>::new());
        for &operand in
            inst.args[1..].iter().filter(|&&arg| matches!(self.body.ty(arg), Type::Array(_)))
        {
            let below = self.numbers[operand]
                .map(|number| &self.maps[number])
                .filter(|map| !map.is_computed);
            cost = cost.saturating_add(below.map_or(LOAD_COST, |map| map.cost));
            for &root in below.iter().flat_map(|map| &map.reads).chain([&self.roots.of(operand)]) {
                if !reads.contains(&root) {
                    reads.push(root);
                }
            }
        }
        if reads_anything || reads.len() > MOST_ROOTS {
            reads = [Root::Existing(value)][..].into();
        }
        self.numbers[value] = Some(self.maps.len());
        let (loads, users, demand) = Default::default();
        self.maps.push(Map {
            value,
            at,
            cost,
            reads,
            loads,
            users,
            is_computed: has_effects,
            demand,
        });
    }

    fn judge(&mut self, number: usize) {
        let map = &self.maps[number];
        match (!map.is_computed).then(|| self.demand(map)).flatten() {
            Some(demand) if demand.nesting <= MOST_NESTING && !self.may_go_stale(map) => {
                self.maps[number].demand = demand
            }
            _ => self.maps[number].is_computed = true,
        }
    }

    /// `None` if meeting it lazily would repeat too much work.
    fn demand(&self, map: &Map) -> Option<Demand> {
        let (mut consumers, mut nesting, mut varies) =
            (SmallVec::<[Consumer; 2]>::new(), 0, u64::MAX);
        let mut add = |consumer| {
            if !consumers.contains(&consumer) {
                consumers.push(consumer);
            }
            (consumers.len() <= MOST_CONSUMERS).then_some(())
        };
        for &at in &map.loads {
            let load = self.outline.insts[at].0;
            varies &= self.varies[load.args[1]];
            self.is_one_pass(at, map.at, self.varies[load.args[1]]).then_some(())?;
            let is_looped = self.loops(at, map.at).next().is_some();
            add(if is_looped { Consumer::Pass(load.site) } else { Consumer::Element(load.site) })?;
        }
        let mut is_repeated = false;
        for &(user, repeats) in &map.users {
            let user = &self.maps[user];
            varies &= user.demand.varies;
            self.is_one_pass(user.at, map.at, user.demand.varies).then_some(())?;
            is_repeated |= repeats;
            if user.is_computed {
                add(Consumer::Computation(user.value))?;
            } else {
                user.demand.consumers.iter().try_for_each(|&consumer| add(consumer))?;
                nesting = nesting.max(user.demand.nesting + 1);
            }
        }
        // A pass may load one element first, as `min` does.
        let all = consumers.clone();
        consumers.retain(
            |one| !matches!(*one, Consumer::Element(site) if all.contains(&Consumer::Pass(site))),
        );
        let passes = consumers.iter().filter(|one| !matches!(one, Consumer::Element(_))).count();
        let pays =
            !is_repeated && consumers.len() <= 1 || map.cost <= CHEAP && passes <= MOST_PASSES;
        pays.then_some(Demand { consumers, nesting, varies })
    }

    /// Whether the loops between a map and a use, whose index `varies`, visit no element twice.
    fn is_one_pass(&self, used: Position, made: Position, varies: u64) -> bool {
        let site = self.outline.insts[used].0.site;
        self.loops(used, made)
            .all(|around| self.outline.owner(around).site == site && varies & self.bit(around) != 0)
    }

    fn may_go_stale(&self, map: &Map) -> bool {
        let first = self.writes.partition_point(|write| write.at <= map.at);
        let users = map.users.iter().map(|&(user, _)| self.maps[user].at);
        map.loads.iter().copied().chain(users).any(|load| {
            let until = self.outline.needed_until(map.at, load);
            let writes = &self.writes[first..self.writes.partition_point(|write| write.at < until)];
            let traversal =
                self.loops(load, map.at).last().map(|region| self.outline.spans[region]);
            let spoils = |write: &Write| match traversal {
                Some(span) if span.contains(write.at) => write.source != Some(map.value),
                _ => self.reaches(write.at, load),
            };
            let touches = |write: &&Write| map.reads.iter().any(|root| root.may_alias(write.root));
            writes.len() > MOST_WRITES || writes.iter().filter(touches).any(spoils)
        })
    }

    /// Whether control may go from one position to a later one, without repeating a loop around both.
    fn reaches(&self, from: Position, to: Position) -> bool {
        let left = || self.outline.between(from, to);
        left().any(|region| self.outline.spans[region].is_guarded)
            || left().all(|region| self.resumes[region] <= to)
    }

    /// The loops that may repeat `inside` but not `outside`, innermost first.
    fn loops(&self, inside: Position, outside: Position) -> impl Iterator<Item = Region> {
        self.outline.between(inside, outside).filter(|&region| {
            let owner = self.outline.owner(region);
            match owner.kind {
                Kind::For(_) => {
                    [0, 1].map(|bound| self.constants[owner.args[bound]]) != [Some(0), Some(1)]
                }
                _ => matches!(owner.kind, Kind::Loop(_)),
            }
        })
    }
}

/// Roughly how many additions a kernel is worth.
fn cost(kernel: FuncId, functions: &Functions) -> u32 {
    let (body, mut total) = (&functions[kernel].body, 0_u32);
    body.walk(body.entry, &mut |inst| {
        total = total.saturating_add(match inst.kind {
            Kind::Op(Op::Arithmetic(
                Arithmetic::Binary(Binary::Div | Binary::Rem) | Arithmetic::Unary(Unary::Sqrt),
            )) => 8,
            Kind::Op(Op::Arithmetic(_) | Op::Load | Op::Read) | Kind::If(..) => 1,
            Kind::Op(Op::Routine(_) | Op::CallForeign | Op::Map { .. })
            | Kind::Call(_)
            | Kind::Loop(_)
            | Kind::For(_) => 100,
            _ => 0,
        });
    });
    total
}
