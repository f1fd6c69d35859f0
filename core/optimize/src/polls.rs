//! Lets the embedder stop a long computation: work spends the context's fuel, and when that is gone
//! the `poll` routine runs.
//!
//! | Code | Spends | Polls |
//! |---|---|---|
//! | A `For` with few, constant iterations | As part of what is around it | Never |
//! | A light innermost `For` that walks memory, which bounds it | Once, after it | Never |
//! | Any other innermost `For` | After each strip of iterations | Before each strip |
//! | A `For` over the rows that such a loop walks | On each iteration | Never |
//! | Any other loop | On each iteration | On each iteration |
//! | A recursive function | On entry | On entry |
//! | A routine or a move | By the length of its slices | Never |
//!
//! So no innermost `For` gains an instruction, unless it calls or allocates. Whatever never polls
//! takes bounded time, and can only be repeated by something that does. A nest that calls nothing
//! keeps the fuel in a slot, which then becomes a register.

use cranelift_entity::SecondaryMap;
use keelback_ir::low::{
    Access, Binary, Body, Builder, ErrorId, Inst, Kind, Op, Routine, Scalar, Ty,
};
use keelback_ir::{Region, Value, Values};
use keelback_runtime::Context;

use crate::analysis::{Definitions, Expression, Kinds, Linear, Summaries};
use crate::edit::{self, CountedLoop, Emit};

/// A unit of fuel is about a nanosecond.
const INSTRUCTIONS_PER_UNIT: i64 = 8;
/// What a call costs, in instructions, beyond whatever it spends itself.
const CALL: i64 = 64;
/// The most instructions that a whole loop may run and still count as straight code.
const SHORT_LOOP: i64 = 1 << 14;
/// A loop with more instructions than this is too slow to be bounded by memory.
const LIGHT_ITERATION: i64 = 48;

/// Says whether fuel was put in any slot.
pub fn run(body: &mut Body) -> bool {
    let mut poller = Poller {
        definitions: Definitions::of(body),
        summaries: Summaries::of(body),
        work: SecondaryMap::new(),
        depths: SecondaryMap::new(),
        leaving: Vec::new(),
        slot: None,
        made_slot: false,
    };
    let work = poller.measure(body, body.entry);
    if work.spends || work.recurses {
        let owed = if work.recurses { Owed::FuelAndPoll } else { Owed::Nothing };
        poller.region(body, body.entry, 0, owed);
    }
    poller.made_slot
}

/// What one run of a region does.
#[derive(Clone, Copy, Default)]
struct Work {
    /// Leaving out long loops and cold code.
    instructions: i64,
    /// Whether anything in it spends fuel of its own.
    spends: bool,
    recurses: bool,
    /// Whether it is the region of a loop that counts as straight code.
    is_short_loop: bool,
}

impl Work {
    fn units(self) -> i64 {
        1 + self.instructions / INSTRUCTIONS_PER_UNIT
    }
}

/// What a region does each time that it starts.
#[derive(Clone, Copy, PartialEq)]
enum Owed {
    Nothing,
    Fuel,
    FuelAndPoll,
}

/// What to do on a jump out of a loop.
#[derive(Clone, Copy)]
enum Leaving {
    /// Spends for the iterations from `start` to `index`.
    Spend { start: Value, index: Value, units: i64 },
    /// Puts the slot's fuel back in the context.
    Save,
}

struct Poller {
    definitions: Definitions,
    summaries: Summaries,
    work: SecondaryMap<Region, Work>,
    depths: SecondaryMap<Region, usize>,
    /// Each applies to jumps whose target is less deep than this.
    leaving: Vec<(usize, Leaving)>,
    /// Where the fuel is, if not in the context.
    slot: Option<Value>,
    made_slot: bool,
}

impl Poller {
    fn measure(&mut self, body: &Body, region: Region) -> Work {
        let mut total = Work::default();
        for inst in &body[region].insts {
            total.instructions += match inst.kind {
                Kind::Op(Op::Const(_) | Op::Offset) => 0,
                Kind::Op(Op::Routine(_) | Op::Allocate(_) | Op::CallIndirect | Op::CallForeign) => {
                    CALL
                }
                Kind::Call(_) => CALL,
                // Some generators take a wide vector in parts.
                Kind::Op(Op::Arithmetic(_)) => body.ty(inst.results[0]).bytes().div_ceil(16).into(),
                _ => 1,
            };
            total.spends |= !self.lengths(inst).is_empty();
            total.recurses |= inst.kind == Kind::Op(Op::StackExhausted);
            for inner in inst.kind.regions() {
                let work = self.measure(body, inner);
                let instructions = match inst.kind {
                    Kind::Loop(_) | Kind::For(_) => self.short_loop(inst, inner),
                    _ => Some(if body[inner].cold { 0 } else { work.instructions }),
                };
                total.instructions += instructions.unwrap_or(0);
                // Of the work on the way to a failure, only a loop can be endless.
                let matters = !self.summaries[inner].doomed || self.summaries[inner].loops > 0;
                total.spends |= instructions.is_none() || work.spends && matters;
                total.recurses |= work.recurses;
            }
        }
        self.work[region] = total;
        total
    }

    /// The instructions that a loop runs in all, if they are few.
    fn short_loop(&mut self, inst: &Inst, region: Region) -> Option<i64> {
        let work = self.work[region];
        if inst.kind != Kind::For(region) || work.spends || self.calls(region) {
            return None;
        }
        let trips =
            self.definitions.int(inst.args[1])?.checked_sub(self.definitions.int(inst.args[0])?)?;
        let all = trips.max(0).checked_mul(work.instructions).filter(|&all| all <= SHORT_LOOP)?;
        self.work[region].is_short_loop = true;
        Some(all)
    }

    fn calls(&self, region: Region) -> bool {
        self.summaries[region].writes == Kinds::ALL
    }

    /// The operands that say how much work an operation does, unless they are small constants.
    fn lengths(&self, inst: &Inst) -> Values {
        let mut lengths = match inst.kind {
            Kind::Op(Op::Move) => inst.args[2..].into(),
            Kind::Op(Op::Allocate(block)) if block.zeroed => inst.args.clone(),
            Kind::Op(Op::Routine(routine)) => {
                let pairs = routine.words().zip(inst.args.iter().skip(1));
                pairs.filter(|pair| pair.0 == Scalar::Ptr).map(|pair| *pair.1).collect()
            }
            _ => Values::new(),
        };
        lengths
            .retain(|&mut length| self.definitions.int(length).is_none_or(|length| length > CALL));
        lengths
    }

    fn region(&mut self, body: &mut Body, region: Region, depth: usize, mut owed: Owed) {
        self.depths[region] = depth;
        edit::rebuild(body, region, |out, inst| {
            if owed != Owed::Nothing && !self.is_prologue(out.body, &inst) {
                let units = out.int(self.work[region].units());
                let fuel = self.spend(out, units);
                if std::mem::replace(&mut owed, Owed::Nothing) == Owed::FuelAndPoll {
                    self.poll_if_spent(out, fuel);
                }
            }
            self.inst(out, inst, depth)
        });
    }

    /// A poll may fail, so it must follow the stores that tell error paths what a loop carries.
    fn is_prologue(&self, body: &Body, inst: &Inst) -> bool {
        match inst.kind {
            Kind::Op(Op::Store(Access::Held)) => self.definitions.constant(inst.args[1]).is_none(),
            _ => Expression::of(inst, body).is_some_and(|expression| expression.is_cheap()),
        }
    }

    fn inst(&mut self, out: &mut Builder<'_>, inst: Inst, depth: usize) -> Option<Inst> {
        match inst.kind {
            Kind::Loop(region) | Kind::For(region) if !self.work[region].is_short_loop => {
                return Some(self.long_loop(out, inst, region, depth));
            }
            Kind::Exit(target) | Kind::Repeat(target) => {
                let depth = self.depths[target];
                for &(_, action) in self.leaving.iter().rev().take_while(|entry| depth < entry.0) {
                    self.leave(out, action);
                }
            }
            _ => {
                for length in self.lengths(&inst) {
                    let length = out.with_int(Binary::Max, length, 0);
                    let units = out.with_int(Binary::Min, length, Context::FUEL_PER_POLL);
                    self.spend(out, units);
                }
                inst.kind
                    .regions()
                    .for_each(|inner| self.region(out.body, inner, depth + 1, Owed::Nothing));
            }
        }
        Some(inst)
    }

    /// Gives a block that stands for the loop.
    fn long_loop(
        &mut self,
        out: &mut Builder<'_>,
        inst: Inst,
        region: Region,
        depth: usize,
    ) -> Inst {
        let block = out.body.new_region([]);
        let mut out = out.at(block);
        // Between strips, error paths would not know of the blocks that the loop carries.
        let is_plain =
            !self.work[region].spends && !self.summaries[region].writes.contains(Access::Held);
        let results = match CountedLoop::of(&inst, out.body).filter(|_| is_plain) {
            Some(counted) => self.innermost_loop(&mut out, &counted, depth),
            None => self.polling_loop(&mut out, &inst, region, depth),
        };
        out.finish(&results);
        Inst { kind: Kind::Block(block), args: Values::new(), ..inst }
    }

    fn polling_loop(
        &mut self,
        out: &mut Builder<'_>,
        inst: &Inst,
        region: Region,
        depth: usize,
    ) -> Values {
        let takes_slot = self.slot.is_none() && !self.calls(region);
        if takes_slot {
            let (fuel, slot) = (self.load(out), out.value(Op::Slot { bytes: 8 }, &[], Ty::PTR));
            (self.slot, self.made_slot) = (Some(slot), true);
            self.store(out, fuel);
            self.leaving.push((depth + 1, Leaving::Save));
        }
        let owed = if self.walks_rows(out.body, inst) { Owed::Fuel } else { Owed::FuelAndPoll };
        self.region(out.body, region, depth + 1, owed);
        let results = out.push(inst.kind.clone(), &inst.args, out.types(&inst.results));
        if takes_slot {
            self.leave(out, Leaving::Save);
            self.leaving.pop();
            self.slot = None;
        }
        results
    }

    fn innermost_loop(
        &mut self,
        out: &mut Builder<'_>,
        counted: &CountedLoop,
        depth: usize,
    ) -> Values {
        let units = self.work[counted.region].units();
        if self.walked_addresses(out.body, counted).next().is_some()
            || self.walks_groups(out.body, counted)
        {
            return self.run_and_spend(out, counted, units);
        }
        counted.emit_in_segments(out, |out, rest| {
            self.depths[out.region] = depth;
            let fuel = self.load(out);
            self.poll_if_spent(out, fuel);
            let strip = (Context::FUEL_PER_POLL / units).max(1);
            let start = out.with_int(Binary::Min, rest.start, i64::MAX - strip);
            let stop = out.with_int(Binary::Add, start, strip);
            let stop = out.binary(Binary::Min, stop, rest.stop);
            self.leaving
                .push((depth + 1, Leaving::Spend { start: rest.start, index: rest.index, units }));
            self.region(out.body, rest.region, depth + 1, Owed::Nothing);
            self.leaving.pop();
            (stop, self.run_and_spend(out, &CountedLoop { stop, ..rest }, units))
        })
    }

    fn run_and_spend(&self, out: &mut Builder<'_>, counted: &CountedLoop, units: i64) -> Values {
        let results = counted.emit(out);
        let index = out.binary(Binary::Max, counted.start, counted.stop);
        self.leave(out, Leaving::Spend { start: counted.start, index, units });
        results
    }

    /// The addresses that bound a light innermost loop, by being new on each of its iterations.
    fn walked_addresses(&self, body: &Body, counted: &CountedLoop) -> impl Iterator<Item = Linear> {
        let (summary, work) = (self.summaries[counted.region], self.work[counted.region]);
        let runs_through = summary.repeats == 1 && summary.exits == 0 && !summary.escapes;
        let is_light = !work.spends && work.instructions <= LIGHT_ITERATION;
        let insts = body[counted.region].insts.iter().filter(move |_| runs_through && is_light);
        insts
            .filter(|inst| matches!(inst.kind, Kind::Op(Op::Load(_) | Op::Store(_))))
            .map(|inst| self.definitions.address(inst.args[0]).offset)
            .filter(|offset| offset.factor(counted.index) != 0)
    }

    /// Whether a loop is light but for one short loop, which walks a new group of addresses each
    /// time. A sum in lanes is one, and a poll in it would keep its accumulators out of registers.
    fn walks_groups(&self, body: &Body, outer: &CountedLoop) -> bool {
        let (summary, work) = (self.summaries[outer.region], self.work[outer.region]);
        let runs_through = summary.repeats == 1 && summary.exits == 0 && !summary.escapes;
        let mut inner =
            body[outer.region].insts.iter().filter_map(|inst| CountedLoop::of(inst, body));
        runs_through
            && inner.any(|inner| {
                let bounds =
                    self.definitions.int(inner.start).zip(self.definitions.int(inner.stop));
                let trips = bounds.map_or(0, |(start, stop)| stop.saturating_sub(start));
                let is_new = |offset: Linear| {
                    let step = |index| offset.factor(index).unsigned_abs();
                    step(outer.index) >= step(inner.index).saturating_mul(trips as u64)
                };
                trips > 0
                    && work.instructions <= trips.saturating_mul(LIGHT_ITERATION)
                    && self.walked_addresses(body, &inner).any(is_new)
            })
    }

    /// Whether a loop holds one other, which walks a new row of a contiguous array each time.
    fn walks_rows(&self, body: &Body, inst: &Inst) -> bool {
        let Some(outer) = CountedLoop::of(inst, body) else { return false };
        let product = |value| {
            self.definitions.binary(value).filter(|p| matches!(p.0, Binary::Mul | Binary::MulExact))
        };
        let is_row = |&(atom, factor): &(Value, i64)| {
            let is_row_of = |index, length| {
                product(length).is_some()
                    && self.definitions.wrapping_form(index).factor(outer.index) != 0
            };
            factor == 1 && product(atom).is_some_and(|(_, a, b)| is_row_of(a, b) || is_row_of(b, a))
        };
        let mut inner =
            body[outer.region].insts.iter().filter_map(|inst| CountedLoop::of(inst, body));
        self.summaries[outer.region].loops == 1
            && self.work[outer.region].instructions <= LIGHT_ITERATION
            && inner.any(|inner| {
                self.walked_addresses(body, &inner).any(|offset| offset.terms.iter().any(is_row))
            })
    }

    fn leave(&self, out: &mut Builder<'_>, action: Leaving) {
        match action {
            Leaving::Spend { start, index, units } => {
                let trips = out.binary(Binary::Sub, index, start);
                let spent = out.with_int(Binary::Mul, trips, units);
                self.spend(out, spent);
            }
            Leaving::Save => {
                let (fuel, field) = (self.load(out), fuel_field(out));
                out.effect(Op::Store(Access::Context), &[field, fuel]);
            }
        }
    }

    /// Gives the fuel that is left.
    fn spend(&self, out: &mut Builder<'_>, units: Value) -> Value {
        let before = self.load(out);
        let after = out.binary(Binary::Sub, before, units);
        self.store(out, after);
        after
    }

    fn poll_if_spent(&self, out: &mut Builder<'_>, fuel: Value) {
        let is_spent = out.with_int(Binary::Lt, fuel, 0);
        out.if_rare(is_spent, |out| {
            let poll = Routine::named("poll").expect("the runtime has it");
            let goes_on = out.value(Op::Routine(poll), &[], Ty::BOOL);
            let stop = |out: &mut Builder<'_>| {
                out.body[out.region].cold = true;
                out.effect(Op::Raise(ErrorId::STOPPED), &[]);
                out.jump(Kind::Fail, &[]);
            };
            out.if_else(goes_on, |out| out.finish(&[]), stop, []);
            let full = out.int(Context::FUEL_PER_POLL);
            self.store(out, full);
            out.finish(&[]);
        });
    }

    fn load(&self, out: &mut Builder<'_>) -> Value {
        let place = self.slot.unwrap_or_else(|| fuel_field(out));
        out.value(Op::Load(Access::Context), &[place], Ty::I64)
    }

    fn store(&self, out: &mut Builder<'_>, fuel: Value) {
        let place = self.slot.unwrap_or_else(|| fuel_field(out));
        out.effect(Op::Store(Access::Context), &[place, fuel]);
    }
}

fn fuel_field(out: &mut Builder<'_>) -> Value {
    let context = out.value(Op::Context, &[], Ty::PTR);
    out.offset(context, Context::FUEL)
}
