//! Unit-stride specialization: an innermost loop gets a second version for the usual case, in which
//! no operand is broadcast along it and every stride is the size of an element.
//!
//! Each invariant factor of the index, in an address, is tested for the value that makes the access
//! contiguous, and the copy has that constant in its place. So the copy does just what the loop
//! would. This is apart from versioning because the other case is no error, and keeps its speed.

use keelback_ir::low::{Arithmetic, Binary, Body, Builder, Kind, Op, Ty};
use keelback_ir::{Copier, Value};
use rustc_hash::FxHashSet;

use crate::analysis::Definitions;
use crate::edit::{self, CountedLoop, Emit};

/// Larger loops spend their time on other things than addresses.
const LARGEST_LOOP: usize = 1000;

pub fn run(body: &mut Body) -> bool {
    let definitions = Definitions::of(body);
    edit::replace_innermost_loops(body, |out, counted, cold| {
        let guesses = if cold { Vec::new() } else { guesses(out.body, counted, &definitions) };
        if !guesses.is_empty() {
            specialize(out, counted, &guesses);
        }
        !guesses.is_empty()
    })
}

fn specialize(out: &mut Builder<'_>, counted: &CountedLoop, guesses: &[(Value, i64)]) {
    let mut copier = Copier::new(None);
    let mut all_hold = out.constant(Ty::BOOL, 1);
    for &(factor, guess) in guesses {
        let guess = out.int(guess);
        copier.values.insert(factor, guess);
        let holds = out.binary(Binary::Eq, factor, guess);
        all_hold = out.binary(Binary::And, all_hold, holds);
    }
    let copy = CountedLoop { region: copier.region(out.body, counted.region), ..counted.clone() };
    let run = |out: &mut Builder<'_>, version: &CountedLoop| {
        let results = version.emit(out);
        out.finish(&results);
    };
    let types = out.types(&counted.firsts);
    let results = out.if_else(all_hold, |out| run(out, &copy), |out| run(out, counted), types);
    out.finish(&results);
}

/// The likely value of each invariant factor.
fn guesses(body: &Body, counted: &CountedLoop, definitions: &Definitions) -> Vec<(Value, i64)> {
    if body.size(counted.region) > LARGEST_LOOP {
        return Vec::new();
    }
    let variant = edit::defined_in(body, counted.region);
    let mut guesser = Guesser { definitions, variant, index: counted.index, guesses: Vec::new() };
    body.walk(counted.region, &mut |inst| {
        let element = match inst.kind {
            Kind::Op(Op::Load(_)) => inst.results[0],
            Kind::Op(Op::Store(_)) => inst.args[1],
            _ => return,
        };
        let address = definitions.address(inst.args[0]);
        for &(atom, scale) in &address.offset.terms {
            guesser.guess(atom, (scale == 1).then(|| body.ty(element).bytes().into()));
        }
    });
    guesser.guesses
}

struct Guesser<'a> {
    definitions: &'a Definitions,
    variant: FxHashSet<Value>,
    index: Value,
    guesses: Vec<(Value, i64)>,
}

impl Guesser<'_> {
    /// Whether the guesses make `value` step by one with the index, or by `stride` if there is one.
    fn guess(&mut self, value: Value, stride: Option<i64>) -> bool {
        let Some((Binary::Mul | Binary::MulExact, a, b)) = self.definitions.binary(value) else {
            return self.definitions.wrapping_form(value).factor(self.index) == 1;
        };
        let (steps, factor) = if self.variant.contains(&a) { (a, b) } else { (b, a) };
        if !self.variant.contains(&steps) || self.variant.contains(&factor) {
            return false;
        }
        let guess = match self.definitions.op(factor) {
            Some((Op::Arithmetic(Arithmetic::Convert), _)) => Some(1),
            // A product is the length of a row.
            Some((Op::Const(_) | Op::Arithmetic(Arithmetic::Binary(_)), _)) => None,
            _ => stride,
        };
        let Some(guess) = guess.filter(|_| self.guess(steps, None)) else { return false };
        if self.guesses.iter().all(|known| known.0 != factor) {
            self.guesses.push((factor, guess));
        }
        true
    }
}
