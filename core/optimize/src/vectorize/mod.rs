//! Runs consecutive iterations of a `For` side by side, as the lanes of vectors.
//!
//! A *group* of iterations is first *speculated*, with no effect: values that are the same in every
//! lane stay scalar, branches that differ become masks, and stores wait in registers. If any lane
//! would fail, take a rare path that has no vector form, or touch what another lane stores, the group
//! *gives up*, and the original loop runs it instead. Otherwise it *commits*. Each lane does its own
//! iteration's operations in their order, so results are the same to the bit, and the original loop
//! raises every error.
//!
//! What depends on the iteration before, such as an ordered sum, is *serial*: it runs a lane at a
//! time as the group commits, on the values that were speculated.
//!
//! | Module | What it does |
//! |---|---|
//! | [`terms`] | Takes the steps of sums out of branches |
//! | [`shapes`] | Finds how each value and branch differs between lanes |
//! | [`plan`] | Finds what is serial, and which accesses need a test for overlap |
//! | [`cost`] | Estimates the gain, and picks the number of lanes |
//! | [`groups`] | Emits the loop over groups, the serial part and the original loop |
//! | [`values`], [`control`], [`memory`] | Emit a group's arithmetic, branches and accesses |

mod control;
mod cost;
mod groups;
mod memory;
mod plan;
mod shapes;
mod terms;
mod values;

use keelback_ir::low::{Body, Builder, Kind, Target};
use keelback_ir::{Region, Values};

use self::cost::Estimate;
use self::plan::Plan;
use crate::analysis::{Counters, Definitions, Summaries};
use crate::edit::CountedLoop;

/// Limits on one loop, which keep the pass linear.
const LARGEST_LOOP: usize = 2000;
const TALLEST_NEST: usize = 3;

#[derive(Clone, Copy)]
pub struct Tuning {
    pub target: Target,
    /// The least estimated speed-up that is worth a copy of a loop.
    pub least_gain: f32,
    /// How many times better an outer loop must be than one inside it, which has less to go wrong.
    pub outer_advantage: f32,
    /// A group gives up after this many iterations of inner loops that not all of its lanes run.
    /// One of them may be endless, in an iteration that an error would have prevented.
    pub patience: i64,
}

impl Tuning {
    pub fn of(target: Target) -> Self {
        Self { target, least_gain: 1.3, outer_advantage: 1.5, patience: 1 << 24 }
    }
}

struct Analyses {
    definitions: Definitions,
    summaries: Summaries,
    counters: Counters,
    tuning: Tuning,
}

/// A loop to vectorize, and where it is.
struct Choice {
    parent: Region,
    position: usize,
    plan: Plan,
    estimate: Estimate,
}

/// Leaves values in slots, for [`registers`](crate::registers) to replace.
pub fn run(body: &mut Body, tuning: Tuning) -> bool {
    let mut summaries = Summaries::of(body);
    if summaries[body.entry].loops == 0 {
        return false;
    }
    let mut swaps = Vec::new();
    terms::separate(body, body.entry, &summaries, &mut swaps);
    if !swaps.is_empty() {
        summaries = Summaries::of(body);
    }
    let (definitions, counters) = (Definitions::of(body), Counters::of(body));
    let analyses = Analyses { definitions, summaries, counters, tuning };
    let mut choices = Vec::new();
    choose(body, body.entry, &analyses, &mut choices);
    for swap in swaps {
        if choices.iter().all(|choice| choice.plan.shapes.is_invariant(swap.index)) {
            swap.undo(body);
        }
    }
    for Choice { parent, position, plan, estimate } in &choices {
        let (site, block) = (body[*parent].insts[*position].site, body.new_region([]));
        groups::emit(&mut Builder::new(body, block, site), plan, estimate, &analyses);
        let inst = &mut body[*parent].insts[*position];
        (inst.kind, inst.args) = (Kind::Block(block), Values::new());
    }
    !choices.is_empty()
}

/// Picks at most one loop on each path into a nest. Gives the best gain in the region.
fn choose(body: &Body, region: Region, analyses: &Analyses, choices: &mut Vec<Choice>) -> f32 {
    let mut best = 0f32;
    for (position, inst) in body[region].insts.iter().enumerate() {
        let outside = choices.len();
        let regions = inst.kind.regions().filter(|&inner| !body[inner].cold);
        let inner = regions.map(|inner| choose(body, inner, analyses, choices)).fold(0.0, f32::max);
        best = best.max(inner);
        let is_modest = |counted: &CountedLoop| {
            let summary = analyses.summaries[counted.region];
            summary.size <= LARGEST_LOOP && summary.height < TALLEST_NEST
        };
        let Some(counted) = CountedLoop::of(inst, body).filter(is_modest) else { continue };
        let Some(plan) = Plan::of(body, counted, analyses) else { continue };
        let Some(estimate) = Estimate::of(body, &plan, analyses) else { continue };
        if estimate.gain >= analyses.tuning.least_gain.max(analyses.tuning.outer_advantage * inner)
        {
            best = best.max(estimate.gain);
            choices.truncate(outside);
            if !(analyses.tuning.target.vectorizes && plan.is_plain && estimate.is_light) {
                choices.push(Choice { parent: region, position, plan, estimate });
            }
        }
    }
    best
}
