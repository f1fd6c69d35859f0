//! If-conversion of small arms that hold checks, such as `n // 2 if n % 2 == 0 else 3 * n + 1`.
//!
//! Without its checks such a branch would be a select, and never be mispredicted. So both arms run,
//! and each check, when it fires, first tests whether its arm was the chosen one. The arithmetic is
//! pure, so an arm that was not chosen has no effect.
//!
//! Exact operations may now overflow and be branched on, so no analysis may follow this pass.

use keelback_ir::Region;
use keelback_ir::low::{Arithmetic, Body, Builder, Inst, Kind, Op};

use crate::analysis::Expression;
use crate::edit;

/// The most instructions in both arms together.
const LARGEST: usize = 14;

pub fn run(body: &mut Body) -> bool {
    visit(body, body.entry, false)
}

fn visit(body: &mut Body, region: Region, is_hot: bool) -> bool {
    let mut changed = false;
    edit::rebuild(body, region, |out, inst| {
        for inner in inst.kind.regions() {
            if !out.body[inner].cold {
                changed |= visit(
                    out.body,
                    inner,
                    is_hot || matches!(inst.kind, Kind::Loop(_) | Kind::For(_)),
                );
            }
        }
        match inst.kind {
            Kind::If(then, otherwise) if is_hot && is_worthwhile(out.body, [then, otherwise]) => {
                changed = true;
                convert(out, &inst, [then, otherwise]);
                None
            }
            _ => Some(inst),
        }
    });
    changed
}

fn is_worthwhile(body: &Body, arms: [Region; 2]) -> bool {
    let is_plain = |arm: Region| {
        let (exit, insts) = body[arm].insts.split_last().expect("it has a terminator");
        let is_safe = |inst| {
            failing_arm(body, inst).is_some()
                || Expression::of(inst, body).is_some_and(|e| e.is_cheap())
        };
        !body[arm].cold
            && exit.kind == Kind::Exit(arm)
            && !exit.args.is_empty()
            && insts.iter().all(is_safe)
    };
    let size = |arm: Region| {
        body[arm].insts.len() + body[arm].insts.last().map_or(0, |exit| exit.args.len())
    };
    size(arms[0]) + size(arms[1]) <= LARGEST && arms.into_iter().all(is_plain)
}

/// The arm of a check that fails.
fn failing_arm(body: &Body, inst: &Inst) -> Option<Region> {
    let Kind::If(a, b) = inst.kind else { return None };
    let (failing, passing) = if body[a].cold { (a, b) } else { (b, a) };
    let (last, rest) = body[failing].insts.split_last()?;
    let fails = matches!(last.kind, Kind::Fail | Kind::Unreachable)
        && rest.iter().all(|inst| inst.kind.regions().next().is_none());
    (body[failing].cold && fails && edit::is_empty(body, passing)).then_some(failing)
}

fn convert(out: &mut Builder<'_>, branch: &Inst, arms: [Region; 2]) {
    let condition = branch.args[0];
    let [if_true, if_false] = [0, 1].map(|side| {
        let mut insts = std::mem::take(&mut out.body[arms[side]].insts);
        let exit = insts.pop().expect("it has a terminator");
        let failing: Vec<_> = insts.iter().filter_map(|inst| failing_arm(out.body, inst)).collect();
        for failing in failing {
            let (fail, pass) = (out.body.new_region([]), out.body.new_region([]));
            out.body[fail].insts = std::mem::take(&mut out.body[failing].insts);
            out.at(pass).finish(&[]);
            let kind = if side == 0 { Kind::If(fail, pass) } else { Kind::If(pass, fail) };
            out.at(failing).push(kind, &[condition], []);
            out.at(failing).finish(&[]);
        }
        out.body[out.region].insts.append(&mut insts);
        exit.args
    });
    for ((&result, a), b) in branch.results.iter().zip(if_true).zip(if_false) {
        let kind = Kind::Op(Op::Arithmetic(Arithmetic::Select));
        let (args, results) = ([condition, a, b][..].into(), [result][..].into());
        out.body[out.region].insts.push(Inst { kind, args, results, site: branch.site });
    }
}
