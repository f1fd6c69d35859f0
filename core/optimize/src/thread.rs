//! Jump threading, for the two shapes that inlining and short-circuit operators leave.
//!
//! - A block with a few early exits becomes nested `If`s, which the simplifier can turn to selects.
//! - When a construct computes a bool only for the next `If`, each of its exits goes straight to the
//!   arm that it would choose. An arm that only one exit can reach is moved there, where the facts
//!   that led to it are known.
//!
//! Both only re-route control: the same instructions run in the same order.

use cranelift_entity::EntitySet;
use keelback_ir::low::{Body, Builder, Inst, Kind};
use keelback_ir::{Region, Value, Values};

use crate::analysis::{Definitions, Summaries};
use crate::edit::{self, Emit};

/// The most exits of a block that is turned into `If`s, each of which nests one deeper.
const NESTED_EXITS: usize = 5;
/// The largest construct that is searched for exits.
const SEARCHED_SIZE: usize = 400;

pub fn run(body: &mut Body) -> bool {
    let mut threader = Threader {
        summaries: Summaries::of(body),
        definitions: Definitions::of(body),
        shared: edit::shared_values(body),
        changed: false,
    };
    threader.region(body, body.entry);
    threader.changed
}

struct Threader {
    summaries: Summaries,
    definitions: Definitions,
    shared: EntitySet<Value>,
    changed: bool,
}

/// An exit of the construct that computes a condition.
struct Source {
    /// The region that it ends.
    region: Region,
    condition: Value,
    truth: Option<bool>,
    /// Whether a loop or a `Try` lies between it and the construct.
    is_enclosed: bool,
}

/// How sources reach one arm.
#[derive(Clone, Copy)]
enum Route {
    /// The arm is only a jump, which each copies.
    Copy,
    Move,
    /// The arm follows this block.
    Leave(Region),
}

impl Threader {
    fn region(&mut self, body: &mut Body, region: Region) {
        edit::rebuild(body, region, |out, inst| {
            inst.kind.regions().for_each(|inner| self.region(out.body, inner));
            match inst.kind {
                Kind::Block(block) => self.nest(out.body, block, &inst.results),
                Kind::If(..) => return self.thread(out, inst),
                _ => {}
            }
            Some(inst)
        });
    }

    fn nest(&mut self, body: &mut Body, block: Region, results: &[Value]) {
        let leaves = |region: Region| {
            body[region].insts.last().is_some_and(|last| last.kind == Kind::Exit(block))
        };
        let early_exit = |(index, inst): (usize, &Inst)| {
            let Kind::If(a, b) = inst.kind else { return None };
            let (taken, skipped) = if leaves(a) { (a, b) } else { (b, a) };
            let is_plain =
                leaves(taken) && self.summaries[taken].exits == 0 && edit::is_empty(body, skipped);
            is_plain.then_some((index, taken, skipped))
        };
        let early: Vec<_> = body[block].insts.iter().enumerate().filter_map(early_exit).collect();
        let exits = early.len() + usize::from(leaves(block));
        if exits != self.summaries[block].exits || exits > NESTED_EXITS {
            return;
        }
        for (index, taken, skipped) in early.into_iter().rev() {
            body[skipped].insts = body[block].insts.split_off(index + 1);
            for arm in [taken, skipped] {
                let last = body[arm].insts.last_mut().filter(|last| last.kind == Kind::Exit(block));
                last.into_iter().for_each(|last| last.kind = Kind::Exit(arm));
            }
            let branch = body[block].insts.pop().expect("the `If` is now last");
            let mut out = Builder::new(body, block, branch.site);
            let merged = out.push(branch.kind, &branch.args, out.types(results));
            out.finish(&merged);
            self.changed = true;
        }
    }

    /// Emits `branch` joined with the construct before it, or else gives it back.
    fn thread(&mut self, out: &mut Builder<'_>, branch: Inst) -> Option<Inst> {
        let Some(sources) = self.sources(out.body, out.region, branch.args[0]) else {
            return Some(branch);
        };
        self.changed = true;
        let end = out.body.new_region([]);
        let mut arms = branch.kind.regions().zip([true, false]).map(|(arm, truth)| {
            let reaching: Vec<_> =
                sources.iter().filter(|source| source.truth != Some(!truth)).collect();
            let is_jump = matches!(&out.body[arm].insts[..], [only] if only.kind != Kind::Fail);
            let route = match reaching[..] {
                _ if is_jump => Route::Copy,
                [only] if !only.is_enclosed => Route::Move,
                _ => Route::Leave(out.body.new_region([])),
            };
            (arm, route)
        });
        let arms = [arms.next()?, arms.next()?];
        let enter = |out: &mut Builder<'_>, arm| {
            let results = out.push(Kind::Block(arm), &[], out.types(&branch.results));
            out.jump(Kind::Exit(end), &results);
        };
        let go = |out: &mut Builder<'_>, (arm, route): (Region, Route)| {
            let is_alone = out.body[out.region].insts.is_empty();
            out.body[out.region].cold |= is_alone && out.body[arm].cold;
            match route {
                Route::Move => enter(out, arm),
                Route::Leave(block) => out.jump(Kind::Exit(block), &[]),
                Route::Copy => {
                    let Inst { kind, args, .. } = out.body[arm].insts[0].clone();
                    out.jump(if kind == Kind::Exit(arm) { Kind::Exit(end) } else { kind }, &args);
                }
            }
        };
        for source in sources {
            out.body[source.region].insts.pop();
            let mut out = out.at(source.region);
            if let Some(truth) = source.truth {
                go(&mut out, arms[usize::from(!truth)]);
            } else {
                out.if_else(source.condition, |out| go(out, arms[0]), |out| go(out, arms[1]), []);
                out.jump(Kind::Unreachable, &[]);
            }
        }

        let construct = out.body[out.region].insts.pop().expect("it had sources");
        let mut inside = out.at(end);
        inside.push(construct.kind, &construct.args, []);
        inside.jump(Kind::Unreachable, &[]);
        for (arm, route) in arms {
            if let Route::Leave(block) = route {
                inside.body[block].insts = std::mem::take(&mut inside.body[end].insts);
                inside.push(Kind::Block(block), &[], []);
                enter(&mut inside, arm);
            }
        }
        Some(Inst { kind: Kind::Block(end), args: Values::new(), ..branch })
    }

    /// The exits of the last construct in `region`, if threading them to `condition`'s user pays.
    fn sources(&self, body: &Body, region: Region, condition: Value) -> Option<Vec<Source>> {
        let construct = body[region].insts.last()?;
        let is_candidate = matches!(construct.kind, Kind::If(..) | Kind::Block(_))
            && construct.results[..] == [condition]
            && !self.shared.contains(condition)
            && construct.kind.regions().all(|inner| self.summaries[inner].size <= SEARCHED_SIZE);
        let mut sources = Vec::new();
        for inner in construct.kind.regions().filter(|_| is_candidate) {
            self.find_sources(body, inner, inner, false, &mut sources);
        }
        sources.iter().any(|source| source.truth.is_some()).then_some(sources)
    }

    fn find_sources(
        &self,
        body: &Body,
        target: Region,
        region: Region,
        is_enclosed: bool,
        found: &mut Vec<Source>,
    ) {
        for inst in &body[region].insts {
            if inst.kind == Kind::Exit(target) {
                let truth = self.definitions.constant(inst.args[0]).map(|word| word != 0);
                found.push(Source { region, condition: inst.args[0], truth, is_enclosed });
            }
            let is_enclosed = is_enclosed || !matches!(inst.kind, Kind::If(..) | Kind::Block(_));
            inst.kind
                .regions()
                .for_each(|inner| self.find_sources(body, target, inner, is_enclosed, found));
        }
    }
}
