//! Takes the step of a running sum or product out of the branch that holds it, so that only the step
//! is serial: `if c: total += f(x)` becomes `total += f(x) if c else -0.0`.
//!
//! Inside the branch, the identity takes the place of the total. Each path has at most one step, and
//! combining anything with the identity is exact, so the result is the same.

use keelback_ir::low::{Arithmetic, Binary, Body, Builder, Inst, Kind, Op, Ty, Unary};
use keelback_ir::{Copier, Region, Value};
use rustc_hash::FxHashMap;

use crate::analysis::Summaries;
use crate::edit::{self, Emit};

/// A branch with fewer instructions than this, and no slow one, gains nothing from vectors.
const SMALLEST_BRANCH: usize = 16;
const MOST_TOTALS: usize = 8;

/// A loop that has been swapped for a rewritten copy.
pub struct Swap {
    parent: Region,
    position: usize,
    original: Region,
    /// The copy's.
    pub index: Value,
}

impl Swap {
    pub fn undo(&self, body: &mut Body) {
        body[self.parent].insts[self.position].kind = Kind::For(self.original);
    }
}

/// Rewrites each innermost `For` in `parent` that has such a step.
pub fn separate(body: &mut Body, parent: Region, summaries: &Summaries, swaps: &mut Vec<Swap>) {
    for position in 0..body[parent].insts.len() {
        match body[parent].insts[position].kind.clone() {
            Kind::For(original) if summaries[original].loops == 0 => {
                if let Some(copy) = rewritten(body, original, summaries) {
                    body[parent].insts[position].kind = Kind::For(copy);
                    swaps.push(Swap { parent, position, original, index: body[copy].params[0] });
                }
            }
            kind => {
                for inner in kind.regions().filter(|&inner| summaries[inner].loops > 0) {
                    if !body[inner].cold {
                        separate(body, inner, summaries, swaps);
                    }
                }
            }
        }
    }
}

fn rewritten(body: &mut Body, original: Region, summaries: &Summaries) -> Option<Region> {
    let (summary, data) = (summaries[original], &body[original]);
    let joins = |inst: &Inst| inst.kind.regions().next().is_some() && !inst.results.is_empty();
    let is_candidate = (2..=MOST_TOTALS + 1).contains(&data.params.len())
        && summary.size <= super::LARGEST_LOOP
        && (summary.repeats > 1 || data.insts.iter().any(joins));
    let region = is_candidate.then(|| with_one_repeat(body, original, summary.repeats))?;
    let (mut totals, mut changed) = (body[region].params[1..].to_vec(), false);
    edit::rebuild(body, region, |out, mut inst| {
        let mut steps = Vec::new();
        if is_heavy(out.body, &inst) {
            for total in &mut totals {
                let step = extract(out, &mut inst, *total);
                steps.extend(step.inspect(|step| *total = step.results[0]));
            }
        }
        changed |= !steps.is_empty();
        out.body[region].insts.extend([inst].into_iter().chain(steps));
        None
    });
    changed.then_some(region)
}

/// A copy of a loop's region, in which a `continue` leaves a block.
fn with_one_repeat(body: &mut Body, original: Region, repeats: usize) -> Region {
    if repeats == 1 {
        return Copier::new(None).region(body, original);
    }
    let types: Vec<_> = body[original].params.iter().map(|&param| *body.ty(param)).collect();
    let (site, region) = (body[original].insts[0].site, body.new_region(types));
    let (params, mut out) = (body[region].params.clone(), Builder::new(body, region, site));
    let next = edit::one_iteration(&mut out, original, &params);
    out.jump(Kind::Repeat(region), &next);
    edit::retarget(body, region, Kind::Exit(original), Kind::Exit(region));
    region
}

fn is_heavy(body: &Body, inst: &Inst) -> bool {
    let mut size = 0;
    for region in inst.kind.regions().filter(|&region| !body[region].cold) {
        body.walk(region, &mut |inner| {
            size += match inner.kind {
                Kind::Op(Op::Arithmetic(
                    Arithmetic::Unary(Unary::Sqrt) | Arithmetic::Binary(Binary::Div),
                )) => SMALLEST_BRANCH,
                _ => 1,
            };
        });
    }
    size >= SMALLEST_BRANCH
}

/// Rewrites a branch that only steps `total`, and gives the step to follow it.
fn extract(out: &mut Builder<'_>, branch: &mut Inst, total: Value) -> Option<Inst> {
    let (steps, exits) = ([(total, 0)].into_iter().collect(), FxHashMap::default());
    let mut web = Web { body: out.body, op: None, steps, exits };
    web.follow(branch)?;
    web.exits.values().flatten().all(Option::is_none).then_some(())?;
    let mut partial = (0..branch.results.len()).filter(|&at| web.has(branch.results[at]));
    let (Some(position), None, Some(op)) = (partial.next(), partial.next(), web.op) else {
        return None;
    };
    let ty = *out.body.ty(total);
    let number: f64 = if op == Binary::Add { -0.0 } else { 1.0 };
    let word = Arithmetic::Convert.evaluate(&[number.to_bits()], Ty::F64.scalar, ty.scalar)?;
    let (identity, term) = (out.constant(ty, word), out.body.new_value(ty));
    for region in branch.kind.regions() {
        out.body.walk_mut(region, &mut |inst| {
            inst.args.iter_mut().filter(|arg| **arg == total).for_each(|arg| *arg = identity);
        });
    }
    let result = std::mem::replace(&mut branch.results[position], term);
    let kind = Kind::Op(Op::Arithmetic(Arithmetic::Binary(op)));
    Some(Inst {
        kind,
        args: [total, term][..].into(),
        results: [result][..].into(),
        site: branch.site,
    })
}

/// Follows a total through a branch.
struct Web<'a> {
    body: &'a Body,
    /// `Add` or `Mul`.
    op: Option<Binary>,
    /// The most steps that lead from the total to each value.
    steps: FxHashMap<Value, u8>,
    /// The same for the results of each region that has been left.
    exits: FxHashMap<Region, Vec<Option<u8>>>,
}

impl Web<'_> {
    fn has(&self, value: Value) -> bool {
        self.steps.contains_key(&value)
    }

    /// Gives `None` if the total is used for anything else.
    fn follow(&mut self, inst: &Inst) -> Option<()> {
        use Binary::*;
        let steps: Vec<_> = inst.args.iter().map(|arg| self.steps.get(arg).copied()).collect();
        match (&inst.kind, &steps[..]) {
            (&Kind::Exit(target), _) => {
                let all = merge(self.exits.remove(&target), steps)?;
                self.exits.insert(target, all);
            }
            _ if steps.iter().all(Option::is_none) => {}
            (Kind::Op(Op::Arithmetic(Arithmetic::Select)), &[None, Some(a), Some(b)]) => {
                self.steps.insert(inst.results[0], a.max(b));
            }
            (&Kind::Op(Op::Arithmetic(Arithmetic::Binary(op))), _) => {
                let op = match (op, &steps[..]) {
                    (Add | AddExact, [Some(0), None] | [None, Some(0)])
                    | (Sub, [Some(0), None]) => Add,
                    (Mul, [Some(0), None] | [None, Some(0)]) => Mul,
                    _ => return None,
                };
                (*self.op.get_or_insert(op) == op).then_some(())?;
                self.steps.insert(inst.results[0], 1);
            }
            _ => return None,
        }
        let mut arrivals = None;
        for region in inst.kind.regions() {
            self.body[region].insts.iter().try_for_each(|inner| self.follow(inner))?;
            if let Some(steps) = self.exits.remove(&region) {
                arrivals = Some(merge(arrivals, steps)?);
            }
        }
        let results = inst.results.iter().zip(arrivals.unwrap_or_default());
        self.steps.extend(results.filter_map(|(&result, steps)| Some((result, steps?))));
        Some(())
    }
}

/// Two ways to reach the same results, which must agree on which come from the total.
fn merge(old: Option<Vec<Option<u8>>>, new: Vec<Option<u8>>) -> Option<Vec<Option<u8>>> {
    let Some(old) = old else { return Some(new) };
    old.into_iter().zip(new).map(|(a, b)| (a.is_some() == b.is_some()).then(|| a.max(b))).collect()
}
