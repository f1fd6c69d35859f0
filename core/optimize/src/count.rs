//! Turns a `Loop` that counts by one towards a fixed limit into a `For`, so that `while i < n` is
//! optimized as a range is.
//!
//! The loop's first branch must leave it when the counter reaches the limit. That test becomes the
//! `For`'s own, and its jump follows the `For`. A counter that goes down is the complement of the
//! index, which reverses the order and cannot overflow.

use keelback_ir::low::{Arithmetic, Binary, Body, Builder, Inst, Kind, Op, Ty};
use keelback_ir::{Region, Value, Values};

use crate::analysis::{Counters, Definitions, Expression};
use crate::edit::{self, CountedLoop, Emit};

pub fn run(body: &mut Body) -> bool {
    let mut has_loops = false;
    body.walk(body.entry, &mut |inst| has_loops |= matches!(inst.kind, Kind::Loop(_)));
    has_loops && visit(body, body.entry, &Definitions::of(body), &Counters::of(body))
}

fn visit(body: &mut Body, region: Region, definitions: &Definitions, counters: &Counters) -> bool {
    let mut changed = false;
    edit::rebuild(body, region, |out, inst| {
        inst.kind
            .regions()
            .for_each(|inner| changed |= visit(out.body, inner, definitions, counters));
        let Kind::Loop(region) = inst.kind else { return Some(inst) };
        let Some(test) = Test::find(out.body, region, definitions, counters) else {
            return Some(inst);
        };
        changed = true;
        let block = out.body.new_region([]);
        convert(&mut out.at(block), region, &inst.args, test);
        Some(Inst { kind: Kind::Block(block), args: Values::new(), ..inst })
    });
    changed
}

/// The branch that ends a loop.
struct Test {
    /// Its position in the loop's region.
    branch: usize,
    /// The counter's position among the parameters.
    counter: usize,
    counts_up: bool,
    limit: Value,
    /// Whether the loop still runs when the counter equals the limit.
    is_inclusive: bool,
    jump: Inst,
}

impl Test {
    fn find(
        body: &Body,
        region: Region,
        definitions: &Definitions,
        counters: &Counters,
    ) -> Option<Self> {
        let (params, insts) = (&body[region].params, &body[region].insts);
        let is_cheap =
            |inst| Expression::of(inst, body).is_some_and(|expression| expression.is_cheap());
        let branch = insts.iter().position(|inst| !is_cheap(inst))?;
        let Kind::If(then, otherwise) = insts[branch].kind else { return None };
        let goes_on_if = edit::is_empty(body, then);
        let (skip, leave) = if goes_on_if { (then, otherwise) } else { (otherwise, then) };
        let [jump] = &body[leave].insts[..] else { return None };
        let (op @ (Binary::Lt | Binary::Le), a, b) = definitions.binary(insts[branch].args[0])?
        else {
            return None;
        };
        let (low, high) = if goes_on_if { (a, b) } else { (b, a) };
        let is_inclusive = (op == Binary::Le) == goes_on_if;
        let steps_by = |value, net| {
            params.contains(&value) && counters.get(value).is_some_and(|c| c.net == Some(net))
        };
        let counts_up = steps_by(low, 1);
        let (counter, limit) = if counts_up { (low, high) } else { (high, low) };
        let is_outside = |value| definitions.comes_before(value, params[0]);
        let is_counted = (counts_up || steps_by(high, -1))
            && is_outside(limit)
            && (!is_inclusive
                || definitions.int(limit).is_some_and(|limit| limit.unsigned_abs() < 1 << 62))
            && edit::is_empty(body, skip)
            && matches!(jump.kind, Kind::Exit(target) if target != leave)
            && jump.args.iter().all(|arg| is_outside(*arg) || params.contains(arg));
        let counter = params.iter().position(|&param| param == counter).filter(|_| is_counted)?;
        Some(Self { branch, counter, counts_up, limit, is_inclusive, jump: jump.clone() })
    }
}

fn convert(out: &mut Builder<'_>, region: Region, firsts: &[Value], mut test: Test) {
    let (block, params) = (out.region, out.body[region].params.clone());
    out.body[region].insts.remove(test.branch);
    edit::retarget(out.body, region, Kind::Exit(region), Kind::Exit(block));

    // The counter is still carried, for its last value, but inside it follows from the index.
    let index = out.body.new_value(Ty::I64);
    out.body[region].params[test.counter] = out.body.new_value(Ty::I64);
    out.body[region].params.insert(0, index);
    let origin = out.int(if test.counts_up { 0 } else { -1 });
    let op = if test.counts_up { Binary::AddExact } else { Binary::SubExact };
    let kind = Kind::Op(Op::Arithmetic(Arithmetic::Binary(op)));
    let (args, results) = ([origin, index][..].into(), [params[test.counter]][..].into());
    out.body[region].insts.insert(0, Inst { kind, args, results, site: out.site });

    let start = out.binary(op, origin, firsts[test.counter]);
    let stop = out.binary(op, origin, test.limit);
    let stop = out.with_int(Binary::AddExact, stop, test.is_inclusive.into());
    let lasts = CountedLoop { region, index, start, stop, firsts: firsts.into() }.emit(out);
    for arg in &mut test.jump.args {
        *arg =
            params.iter().position(|param| param == arg).map_or(*arg, |position| lasts[position]);
    }
    let kind =
        if test.jump.kind == Kind::Exit(region) { Kind::Exit(block) } else { test.jump.kind };
    out.jump(kind, &test.jump.args);
}
