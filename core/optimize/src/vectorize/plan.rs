//! Splits a loop into what a group speculates and what is serial, and pairs up the accesses that
//! may overlap.
//!
//! The unit is an instruction of the loop's own region, with all that it holds. A speculated store
//! must go to a *cell*: an address that steps with the index and depends on nothing else in the
//! loop. All stores take effect after all speculated loads, so a load must not read what an earlier
//! lane stores. Where it visibly would, it is serial, and where it might, it is tested.

use keelback_ir::low::{Access, Arithmetic, Binary, Body, Inst, Kind, Op, Scalar, Ty};
use keelback_ir::{Region, Value};
use rustc_hash::FxHashSet;

use super::Analyses;
use super::shapes::{Shape, Shapes};
use crate::analysis::{Expression, Kinds, Place};
use crate::edit::CountedLoop;

const MOST_ACCESSES: usize = 96;
const MOST_TESTS: usize = 48;
/// The most lanes in a group.
pub const MOST_LANES: u32 = 64;
/// The longest step between the lanes of a store, in bytes, which keeps a group's span below 2³¹.
pub const LONGEST_STEP: i64 = 1 << 24;

pub struct Plan {
    pub counted: CountedLoop,
    /// The step of each carried value that is a counter.
    pub steps: Vec<Option<i64>>,
    pub shapes: Shapes,
    /// For each instruction of the loop's region.
    pub is_serial: Vec<bool>,
    /// The cheap instructions that depend only on counters and invariants, in order.
    pub prelude: Vec<Inst>,
    /// Their results, and the counters.
    fixed: FxHashSet<Value>,
    pub touches: Vec<Touch>,
    /// A store, and another access that may overlap it, among the touches.
    pub tests: Vec<(usize, usize)>,
    /// Whether it is an innermost loop with no check and no order to keep, as any vectorizer takes.
    pub is_plain: bool,
    /// Whether a group may give up where a later one would not.
    pub retries: bool,
}

/// A load or a store.
pub struct Touch {
    pub pointer: Value,
    pub place: Place,
    pub shape: Shape,
    pub is_store: bool,
    /// Whether its address is known when the group starts.
    pub is_fixed: bool,
    pub is_in_loop: bool,
    /// Of the instruction in the loop's region that is or holds it.
    pub position: usize,
}

impl Touch {
    /// Whether each lane has an address of its own, as far as is known before it runs.
    pub fn is_cell(&self) -> bool {
        let Shape::Stepping(step) = self.shape else { return false };
        let is_apart =
            |step: i64| (self.place.bytes()..=LONGEST_STEP).contains(&step.wrapping_abs());
        self.is_fixed && step.is_none_or(is_apart)
    }
}

/// What one instruction of the loop's region does, leaving out abandoned arms.
#[derive(Default)]
struct Traits {
    /// Its operands, abandoned arms included.
    uses: Vec<Value>,
    has_no_vector_form: bool,
    /// Whether it may only run where the program would run it.
    is_unsafe: bool,
    checks: bool,
    loops: bool,
    /// Whether it may start the next iteration.
    repeats: bool,
    /// Whether an abandoned arm writes, and then goes on.
    writes_rarely: bool,
    touches_memory: bool,
    stores: bool,
}

impl Plan {
    pub fn of(body: &Body, counted: CountedLoop, analyses: &Analyses) -> Option<Self> {
        let region = counted.region;
        let summary = analyses.summaries[region];
        if summary.repeats == 0 || summary.writes.contains(Access::Held) {
            return None;
        }
        let step = |&param: &Value| analyses.counters.get(param)?.net;
        let params = &body[region].params;
        let steps: Vec<_> = params[1..].iter().map(step).collect();
        let shapes = Shapes::of(body, &counted, &steps, analyses);
        let fixed = params.iter().copied().filter(|&param| shapes.get(param) != Shape::Varying);
        let (fixed, (is_serial, prelude, touches, tests)) = (fixed.collect(), Default::default());
        let plan = Self {
            counted,
            steps,
            shapes,
            is_serial,
            prelude,
            fixed,
            touches,
            tests,
            is_plain: false,
            retries: false,
        };
        let mut planner = Planner { body, analyses, plan, traits: Vec::new(), open: Vec::new() };
        for inst in &body[region].insts {
            planner.survey(inst)?;
        }
        (planner.plan.touches.len() <= MOST_ACCESSES).then_some(())?;
        planner.split()?;
        planner.pair_up()?;
        planner.plan.is_plain = planner.is_plain();
        planner.plan.retries = planner.traits.iter().any(|traits| traits.checks || traits.loops)
            || planner.plan.tests.iter().any(|&pair| !planner.plan.is_tested_once(pair));
        Some(planner.plan)
    }

    pub fn is_fixed(&self, value: Value) -> bool {
        self.shapes.is_invariant(value) || self.fixed.contains(&value)
    }

    pub fn has_serial_part(&self) -> bool {
        self.is_serial.contains(&true)
    }

    /// Whether a lane that has committed may be speculated again. It might then read what it stored,
    /// which must not lead it to other addresses: a load need not have a check.
    pub fn can_rerun(&self) -> bool {
        let loads = || self.touches.iter().filter(|touch| !touch.is_store);
        let is_stored =
            |load: &Touch| self.touches.iter().any(|t| t.is_store && t.place == load.place);
        let rereads = !self.tests.is_empty() || loads().any(is_stored);
        !rereads || !self.shapes.is_erratic && loads().all(|load| load.shape != Shape::Varying)
    }

    /// Whether two accesses stay the same distance apart, so that one test serves every group.
    pub fn is_tested_once(&self, (store, other): (usize, usize)) -> bool {
        let (store, other) = (&self.touches[store], &self.touches[other]);
        other.is_fixed && store.shape.step().is_some() && store.shape == other.shape
    }
}

struct Planner<'a> {
    body: &'a Body,
    analyses: &'a Analyses,
    plan: Plan,
    traits: Vec<Traits>,
    /// The inner regions around the current instruction, and whether each is a loop's.
    open: Vec<(Region, bool)>,
}

impl Planner<'_> {
    fn survey(&mut self, inst: &Inst) -> Option<()> {
        let mut traits = Traits { uses: inst.args.to_vec(), ..Traits::default() };
        for region in inst.kind.regions() {
            self.body.walk(region, &mut |inner| traits.uses.extend(&inner.args));
        }
        self.note(inst, &mut traits)?;
        self.traits.push(traits);
        Some(())
    }

    /// Gives `None` if the instruction rules out the whole loop.
    fn note(&mut self, inst: &Inst, traits: &mut Traits) -> Option<()> {
        match inst.kind {
            Kind::Op(Op::Raise(_)) | Kind::Fail => traits.checks = true,
            Kind::Op(op) => return self.operation(op, inst, traits),
            Kind::Call(_) | Kind::Try(..) => return None,
            Kind::Repeat(target) if target == self.plan.counted.region => traits.repeats = true,
            // Lanes past an early exit could read what only that exit keeps the loop from.
            Kind::Exit(target) | Kind::Repeat(target) => {
                self.open.iter().find(|open| open.0 == target)?;
            }
            _ => {}
        }
        let is_loop = matches!(inst.kind, Kind::Loop(_) | Kind::For(_));
        traits.loops |= is_loop;
        traits.is_unsafe |= is_loop;
        for region in inst.kind.regions() {
            if self.plan.shapes.is_abandoned(region) {
                let summary = self.analyses.summaries[region];
                traits.checks = true;
                traits.writes_rarely |= !summary.doomed && summary.writes != Kinds::NONE;
                continue;
            }
            self.open.push((region, is_loop));
            self.body[region].insts.iter().try_for_each(|inner| self.note(inner, traits))?;
            self.open.pop();
        }
        Some(())
    }

    fn operation(&mut self, op: Op, inst: &Inst, traits: &mut Traits) -> Option<()> {
        let (body, plan, definitions) = (self.body, &mut self.plan, &self.analyses.definitions);
        let values = || inst.args.iter().chain(&inst.results);
        values().all(|&value| body.ty(value).lanes == 1).then_some(())?;
        let is_pointer =
            |&value: &Value| *body.ty(value) == Ty::PTR && plan.shapes.get(value) != Shape::Uniform;
        if let Op::Load(access) | Op::Store(access) = op {
            let (pointer, is_store) = (inst.args[0], inst.results.is_empty());
            let element = if is_store { inst.args[1] } else { inst.results[0] };
            let ty = *body.ty(element);
            traits.has_no_vector_form |= is_pointer(&element) || is_store && ty == Ty::PTR;
            (traits.is_unsafe, traits.touches_memory) = (true, true);
            traits.stores |= is_store;
            plan.touches.push(Touch {
                pointer,
                place: definitions.place(pointer, access, ty),
                shape: plan.shapes.get(pointer),
                is_store,
                is_fixed: plan.is_fixed(pointer),
                is_in_loop: self.open.iter().any(|open| open.1),
                position: self.traits.len(),
            });
            return Some(());
        }
        let expression = Expression::of(inst, body).filter(Expression::is_pure)?;
        let shape = plan.shapes.get(inst.results[0]);
        traits.is_unsafe |= !definitions.is_speculatable(&expression);
        traits.has_no_vector_form |= match op {
            _ if shape == Shape::Uniform => false,
            Op::Offset | Op::Arithmetic(Arithmetic::Select) => false,
            Op::Arithmetic(_) => values().any(|&value| *body.ty(value) == Ty::PTR),
            _ => true,
        };
        let is_fixed = inst.args.iter().all(|&arg| plan.is_fixed(arg));
        if is_fixed && shape != Shape::Varying && expression.is_cheap() {
            plan.fixed.insert(inst.results[0]);
            plan.prelude.push(inst.clone());
        }
        Some(())
    }

    fn split(&mut self) -> Option<()> {
        let (plan, region) = (&self.plan, &self.body[self.plan.counted.region]);
        let mut is_serial: Vec<_> = self.traits.iter().map(|t| t.has_no_vector_form).collect();
        for (store, other) in self.pairs() {
            is_serial[plan.touches[other].position] |= self.depends(store, other);
        }
        for touch in plan.touches.iter().filter(|touch| touch.is_store && !touch.is_cell()) {
            is_serial[touch.position] = true;
        }
        let carried = region.params.iter().copied().filter(|&param| !plan.is_fixed(param));
        let mut values: FxHashSet<_> = carried.collect();
        loop {
            let before = is_serial.clone();
            let serial = || self.traits.iter().zip(&before).filter(|pair| *pair.1);
            let has_serial_part = !values.is_empty() || serial().next().is_some();
            // A serial access or failure must come between the stores of two lanes.
            let orders_stores = serial().any(|(traits, _)| traits.touches_memory || traits.checks);
            let (mut is_checked, mut is_skipped) = (false, false);
            for ((traits, is_serial), inst) in
                self.traits.iter().zip(&mut is_serial).zip(&region.insts)
            {
                *is_serial |= is_skipped
                    || is_checked && traits.is_unsafe
                    || has_serial_part && traits.repeats
                    || orders_stores && traits.stores
                    || traits.uses.iter().any(|value| values.contains(value));
                if *is_serial {
                    (!traits.loops && !traits.writes_rarely).then_some(())?;
                    is_checked |= traits.checks;
                    is_skipped |= traits.repeats;
                    values.extend(inst.results.iter().filter(|&&value| !plan.is_fixed(value)));
                }
            }
            if is_serial == before {
                self.plan.is_serial = is_serial;
                return Some(());
            }
        }
    }

    /// Each store, with each other access that may be in the same block.
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let touches = &self.plan.touches;
        let stores = (0..touches.len()).filter(|&store| touches[store].is_store);
        let all = stores.flat_map(|store| (0..touches.len()).map(move |other| (store, other)));
        all.filter(|&(store, other)| {
            let (a, b) = (&touches[store].place, &touches[other].place);
            store != other && self.analyses.definitions.may_share_block(a, b)
        })
    }

    /// Whether a test for overlap is impossible, or likely to fail.
    fn depends(&self, store: usize, other: usize) -> bool {
        let (store, other) = (&self.plan.touches[store], &self.plan.touches[other]);
        let (to, from) = (&store.place.address, &other.place.address);
        if !store.is_cell() || to.root != from.root {
            return !store.is_cell();
        }
        let distance = to.offset.constant - from.offset.constant;
        let lanes_later = |step: i128| (distance % step == 0).then(|| distance / step);
        let lanes = store.shape.step().and_then(|step| lanes_later(step.into()));
        !other.is_fixed
            || other.shape != store.shape
            || to.offset.terms == from.offset.terms
                && lanes.is_some_and(|lanes| (1..MOST_LANES.into()).contains(&lanes))
    }

    fn pair_up(&mut self) -> Option<()> {
        let (touches, is_serial) = (&self.plan.touches, &self.plan.is_serial);
        let mut tests = Vec::new();
        for (store, other) in self.pairs() {
            let (a, b) = (&touches[store], &touches[other]);
            if is_serial[b.position] || b.is_store && other < store {
                continue;
            }
            if a.place != b.place {
                tests.push((store, other));
            } else if is_serial[a.position] && store < other {
                return None;
            }
        }
        self.plan.tests = tests;
        (self.plan.tests.len() <= MOST_TESTS).then_some(())
    }

    fn is_plain(&self) -> bool {
        let insts = &self.body[self.plan.counted.region].insts;
        let is_integer = |&value: &Value| {
            self.body.ty(value).scalar.is_int() || self.body.ty(value).scalar == Scalar::Bool
        };
        let is_unordered = |inst: &Inst, traits: &Traits| {
            !traits.touches_memory && inst.results.iter().all(is_integer)
        };
        self.traits.iter().zip(insts).zip(&self.plan.is_serial).all(|((traits, inst), serial)| {
            !traits.checks && !traits.loops && (!serial || is_unordered(inst, traits))
        })
    }
}

/// Whether it is the step of a sum or product that [`regroup`](crate::regroup) has spread out.
pub fn is_regrouped(inst: &Inst) -> bool {
    let Kind::Op(Op::Arithmetic(Arithmetic::Binary(op))) = inst.kind else { return false };
    matches!(op, Binary::AddAnyOrder | Binary::MulAnyOrder)
}
