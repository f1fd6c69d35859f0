//! Runs an innermost `For`'s first iteration apart if it is a special case, as in `a[i - 1]` from
//! zero or `x if i == 0 else y`. The simplifier then removes that branch from the loop proper.

use keelback_ir::Value;
use keelback_ir::low::{Arithmetic, Binary, Body, Builder, Kind, Op};

use crate::analysis::{Definitions, Summaries};
use crate::edit::{self, CountedLoop, Emit};

const LARGEST_LOOP: usize = 150;

pub fn run(body: &mut Body) -> bool {
    let (definitions, summaries) = (Definitions::of(body), Summaries::of(body));
    edit::replace_innermost_loops(body, |out, counted, cold| {
        let summary = summaries[counted.region];
        let (mut is_special, mut regroups) = (false, false);
        out.body.walk(counted.region, &mut |inst| match inst.kind {
            Kind::If(..) | Kind::Op(Op::Arithmetic(Arithmetic::Select)) => {
                is_special |= singles_out_first(inst.args[0], counted, &definitions);
            }
            Kind::Op(Op::Arithmetic(Arithmetic::Binary(op))) => {
                regroups |= matches!(op, Binary::AddAnyOrder | Binary::MulAnyOrder);
            }
            _ => {}
        });
        // The order of a regrouped sum must not depend on which checks are on.
        let peels =
            is_special && !regroups && !cold && summary.exits == 0 && summary.size <= LARGEST_LOOP;
        if peels {
            peel(out, counted);
        }
        peels
    })
}

fn singles_out_first(condition: Value, counted: &CountedLoop, definitions: &Definitions) -> bool {
    let Some((op, a, b)) = definitions.binary(condition) else { return false };
    // What an operand is on the first iteration, if it steps with the index.
    let first = |value| {
        let form = definitions.wrapping_form(value);
        let start = definitions.wrapping_form(counted.start);
        (form.factor(counted.index) == 1)
            .then(|| form.without(counted.index).plus_multiple(&start, 1))?
    };
    let starts_at =
        |x, y, gap| first(x).is_some_and(|first| first.plus(gap) == definitions.wrapping_form(y));
    match op {
        Binary::Below => first(a).and_then(|first| first.as_constant()) == Some(-1),
        Binary::Eq | Binary::Ne => starts_at(a, b, 0) || starts_at(b, a, 0),
        Binary::Lt => starts_at(a, b, 1) || starts_at(b, a, 0),
        Binary::Le => starts_at(a, b, 0) || starts_at(b, a, 1),
        _ => false,
    }
}

fn peel(out: &mut Builder<'_>, counted: &CountedLoop) {
    let run = |out: &mut Builder<'_>| {
        let firsts = edit::one_iteration(
            out,
            counted.region,
            &[&[counted.start], &counted.firsts[..]].concat(),
        );
        let start = out.with_int(Binary::AddExact, counted.start, 1);
        let results = CountedLoop { start, firsts, ..counted.clone() }.emit(out);
        out.finish(&results);
    };
    counted.unless_empty(out, run);
}
