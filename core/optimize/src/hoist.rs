//! Keeps in a register what an innermost `For` loads from an invariant address.
//!
//! The load moves before the loop, under a test that the loop runs. It must come before any branch
//! in the loop, so the first iteration would have made it anyway. Each store in the loop must then:
//!
//! - lie apart from it; or
//! - be to the same place, as in `y[row] += ...`. The stored value is carried to the next iteration.
//!   The store itself moves after the loop if nothing in between could see the difference; or
//! - walk forward with the index, after the load, as in `d[i, j] = f(d[i, k])`. Such a store can
//!   reach the place on one iteration, which is computed. The loop pauses after it and loads again.
//!   So overlapping operands need no second version, and run as fast as separate ones.

use keelback_ir::low::{Binary, Body, Builder, Inst, Kind, Op, Ty};
use keelback_ir::{Value, Values};
use rustc_hash::FxHashSet;

use crate::analysis::{Definitions, Expression, Kinds, Place, Summaries};
use crate::edit::{self, CountedLoop, Emit};

/// Limits on one loop, which keep the pass linear and the registers free.
const MOST_ACCESSES: usize = 64;
const MOST_LOADS: usize = 8;
const MOST_PAUSES: usize = 3;

pub fn run(body: &mut Body) -> bool {
    let (definitions, summaries) = (Definitions::of(body), Summaries::of(body));
    edit::replace_innermost_loops(body, |out, counted, cold| {
        let summary = summaries[counted.region];
        // With one `Repeat`, at the end, each iteration that goes on has made every plain store.
        let ends_in_repeat = out.body[counted.region]
            .insts
            .last()
            .is_some_and(|last| last.kind == Kind::Repeat(counted.region));
        if cold || summary.repeats != 1 || !ends_in_repeat || summary.exits > 0 {
            return false;
        }
        let kept = Survey::of(out.body, counted, &definitions, &summaries).plan();
        if !kept.is_empty() {
            keep_in_registers(out, counted, &kept);
        }
        !kept.is_empty()
    })
}

struct Touch {
    place: Place,
    pointer: Value,
    is_store: bool,
    /// Of the instruction in the loop's region that is or holds it.
    position: usize,
    is_nested: bool,
}

struct Survey<'a> {
    insts: &'a [Inst],
    definitions: &'a Definitions,
    index: Value,
    variant: FxHashSet<Value>,
    touches: Vec<Touch>,
    /// What is written other than by stores.
    clobbered: Kinds,
    /// The position of the first instruction that is more than a load, a store or arithmetic.
    first_obstacle: Option<usize>,
}

/// A place whose contents stay in a register.
struct Kept {
    load: Inst,
    place: Place,
    position: usize,
    /// The position of the store to it, if it has one.
    store: Option<usize>,
    sinks_store: bool,
    /// The stores that may walk over it.
    walkers: Vec<Place>,
}

impl<'a> Survey<'a> {
    fn of(
        body: &'a Body,
        counted: &CountedLoop,
        definitions: &'a Definitions,
        summaries: &Summaries,
    ) -> Self {
        let mut survey = Self {
            insts: &body[counted.region].insts,
            definitions,
            index: counted.index,
            variant: edit::defined_in(body, counted.region),
            touches: Vec::new(),
            clobbered: Kinds::NONE,
            first_obstacle: None,
        };
        for (position, inst) in survey.insts.iter().enumerate() {
            survey.note(body, summaries, inst, position, false);
        }
        survey
    }

    fn note(
        &mut self,
        body: &Body,
        summaries: &Summaries,
        inst: &Inst,
        position: usize,
        is_nested: bool,
    ) {
        let (access, element, is_store) = match inst.kind {
            Kind::Op(Op::Load(access)) => (access, inst.results[0], false),
            Kind::Op(Op::Store(access)) => (access, inst.args[1], true),
            Kind::Repeat(_) => return,
            _ if Expression::of(inst, body).is_some_and(|expression| expression.is_pure()) => {
                return;
            }
            _ => {
                self.first_obstacle.get_or_insert(position);
                self.clobbered |= Kinds::written_by(&inst.kind);
                for inner in inst.kind.regions().filter(|&inner| !summaries[inner].doomed) {
                    body[inner]
                        .insts
                        .iter()
                        .for_each(|inst| self.note(body, summaries, inst, position, true));
                }
                return;
            }
        };
        let pointer = inst.args[0];
        let place = self.definitions.place(pointer, access, *body.ty(element));
        self.touches.push(Touch { place, pointer, is_store, position, is_nested });
    }

    fn plan(&self) -> Vec<Kept> {
        let is_candidate = |touch: &&Touch| {
            !touch.is_store
                && self.touches.len() <= MOST_ACCESSES
                && self.first_obstacle.is_none_or(|obstacle| touch.position < obstacle)
                && !self.variant.contains(&touch.pointer)
                && !self.clobbered.contains(touch.place.access)
        };
        let mut pauses = 0;
        let candidates =
            self.touches.iter().filter(is_candidate).filter_map(|load| self.keep(load));
        let mut kept: Vec<_> = candidates.take(MOST_LOADS).collect();
        kept.retain(|kept| {
            pauses += kept.walkers.len();
            kept.walkers.is_empty() || pauses <= MOST_PAUSES
        });
        kept
    }

    fn keep(&self, load: &Touch) -> Option<Kept> {
        let (mut store, mut walkers, mut is_read) = (None, Vec::new(), false);
        for other in self.touches.iter().filter(|other| !std::ptr::eq(*other, load)) {
            let is_invariant = !self.variant.contains(&other.pointer);
            if !self.definitions.may_share_block(&load.place, &other.place)
                || is_invariant && !self.definitions.may_overlap(&load.place, &other.place)
            {
                continue;
            }
            if !other.is_store {
                is_read = true;
            } else if other.position < load.position {
                return None;
            } else if other.place == load.place && !other.is_nested && store.is_none() {
                store = Some(other.position);
            } else {
                walkers.push(self.walks(&other.place).then(|| other.place.clone())?);
            }
        }
        // Pausing costs more than a load, which from another array hardly holds the loop back.
        let root = load.place.address.root;
        if store.is_none() && walkers.iter().any(|walker| walker.address.root != root) {
            return None;
        }
        Some(Kept {
            load: self.insts[load.position].clone(),
            place: load.place.clone(),
            position: load.position,
            store,
            sinks_store: !is_read && walkers.is_empty() && self.first_obstacle.is_none(),
            walkers,
        })
    }

    /// Whether a place moves forward by a power of two on each iteration.
    fn walks(&self, place: &Place) -> bool {
        let offset = &place.address.offset;
        let is_fixed = |atom| atom == self.index || !self.variant.contains(&atom);
        let stride = offset.factor(self.index);
        (1..=64).contains(&stride)
            && stride.count_ones() == 1
            && !self.variant.contains(&place.address.root)
            && offset.terms.iter().all(|term| is_fixed(term.0))
    }
}

fn keep_in_registers(out: &mut Builder<'_>, counted: &CountedLoop, kept: &[Kept]) {
    let run = |out: &mut Builder<'_>| {
        let results = if kept.iter().all(|kept| kept.walkers.is_empty()) {
            load_and_run(out, counted.clone(), kept)
        } else {
            counted.emit_in_segments(out, |out, rest| {
                let stop = next_pause(out, &rest, kept);
                (stop, load_and_run(out, CountedLoop { stop, ..rest }, kept))
            })
        };
        out.finish(&results);
    };
    counted.unless_empty(out, run);
}

/// Each load's result becomes a carried value, which for a place with no store never changes.
fn load_and_run(out: &mut Builder<'_>, mut counted: CountedLoop, kept: &[Kept]) -> Values {
    let (region, own) = (counted.region, counted.firsts.len());
    let mut insts: Vec<_> = out.body[region].insts.drain(..).map(Some).collect();
    let (mut nexts, mut sunk) = (Values::new(), Vec::new());
    for kept in kept {
        let value = kept.load.results[0];
        counted.firsts.extend(out.push(kept.load.kind.clone(), &kept.load.args, [kept.place.ty]));
        out.body[region].params.push(value);
        insts[kept.position] = None;
        nexts.push(
            kept.store.and_then(|at| insts[at].as_ref()).map_or(value, |store| store.args[1]),
        );
        sunk.push(kept.store.filter(|_| kept.sinks_store).and_then(|at| insts[at].take()));
    }
    out.body[region].insts.extend(insts.into_iter().flatten());
    out.body[region].insts.last_mut().expect("it ends in a repeat").args.extend(nexts);
    let mut results = counted.emit(out);
    for ((last, store), kept) in results.drain(own..).zip(sunk).zip(kept) {
        if let Some(store) = store {
            out.push(store.kind, &[kept.load.args[0], last], []);
        }
    }
    results
}

/// The end of the first iteration, of those that are left, that may store to a kept place.
fn next_pause(out: &mut Builder<'_>, rest: &CountedLoop, kept: &[Kept]) -> Value {
    let mut stop = rest.stop;
    for (kept, walker) in kept.iter().flat_map(|kept| kept.walkers.iter().map(move |w| (kept, w))) {
        let stride = walker.address.offset.factor(rest.index);
        let mut at = out.int(walker.address.offset.constant as i64);
        for &(atom, factor) in &walker.address.offset.terms {
            let term = out.with_int(
                Binary::Mul,
                if atom == rest.index { rest.start } else { atom },
                factor,
            );
            at = out.binary(Binary::Add, at, term);
        }
        let at = out.value(Op::Offset, &[walker.address.root, at], Ty::PTR);
        let at = out.convert(at, Ty::I64);
        let target = out.convert(kept.load.args[0], Ty::I64);
        let distance = out.binary(Binary::Sub, target, at);
        // The store ends at or before the place for this many iterations.
        let room = out.with_int(Binary::Add, distance, stride - walker.bytes());
        let clear = out.with_int(Binary::Shr, room, stride.ilog2().into());
        let clear = out.with_int(Binary::Max, clear, 0);
        let left = out.binary(Binary::Sub, stop, rest.start);
        let is_reached = out.binary(Binary::Below, clear, left);
        let is_passed = out.with_int(Binary::Le, distance, -kept.place.bytes());
        let hit = out.binary(Binary::Add, rest.start, clear);
        let pause = out.with_int(Binary::Add, hit, 1);
        let pause = out.select(is_reached, pause, stop);
        stop = out.select(is_passed, stop, pause);
    }
    stop
}
