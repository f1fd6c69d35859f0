//! Which references a function owns, and until when.
//!
//! A construct's result or a loop's carried value is a borrow if all that flows into it is kept
//! alive by references from outside the construct. That is a least fixed point, on how recently the
//! youngest of those lenders was defined. A reference loaded from a block is a borrow if nothing
//! can displace it while it is needed. Each use of a borrow is a use of its lenders.

use cranelift_entity::SecondaryMap;
use keelback_ir::{Body, Inst, Kind, Region, Value};
use smallvec::{SmallVec, smallvec};

use super::Flat;
use crate::outline::{Outline, Position};

#[derive(Default)]
pub struct Lifetimes {
    references: SecondaryMap<Value, Reference>,
    pub held: Vec<Held>,
}

/// One frame slot.
pub struct Held {
    /// A counted loop's carried value shares its slot with the result that it becomes.
    pub references: SmallVec<[Value; 2]>,
    /// The guarded region whose failure releases it.
    pub guard: Region,
}

#[derive(Clone, Copy, Default)]
struct Reference {
    kind: Tenure,
    /// Where it is defined; for a borrowed join, where its youngest lender is. Zero if it has none.
    born: Position,
    /// The position of its last use, or of a borrower's.
    last_use: Position,
    may_move: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tenure {
    /// Borrowed, or not a reference at all.
    #[default]
    Borrowed,
    /// Loaded from a block, and borrowed from it.
    Loaded,
    Owned,
}

/// A construct's result or a loop's carried value.
#[derive(Clone, Copy)]
struct Join {
    construct: Position,
    defined: Position,
}

/// The operands of a jump or of a loop, each with the value that receives it.
pub fn receivers<'a>(
    body: &'a Body<Flat>,
    outline: &Outline<'a, Flat>,
    inst: &'a Inst<Flat>,
) -> impl Iterator<Item = (Value, Value)> + use<'a> {
    let receivers: &[Value] = match inst.kind {
        Kind::Loop(region) => &body[region].params,
        Kind::For(region) => &body[region].params[1..],
        Kind::Repeat(region) => &body[region].params,
        Kind::Exit(region) if region != body.entry => &outline.owner(region).results,
        _ => &[],
    };
    inst.args.iter().copied().rev().zip(receivers.iter().copied().rev())
}

impl Lifetimes {
    pub fn of(body: &Body<Flat>, outline: &Outline<Flat>) -> Self {
        let mut analysis = Analysis {
            body,
            outline,
            lifetimes: Self::default(),
            joins: SecondaryMap::new(),
            outflows: SecondaryMap::new(),
            lenders: SecondaryMap::new(),
            twins: SecondaryMap::new(),
            counted: Vec::new(),
            failures: Vec::new(),
            displacements: Vec::new(),
        };
        let is_counted =
            |(inst, _): &(&Inst<Flat>, _)| matches!(inst.kind, Kind::Op(Flat::Own | Flat::Borrow));
        if outline.insts.iter().any(is_counted) {
            analysis.survey();
            analysis.classify_joins();
            analysis.extend_lenders();
            analysis.classify_loads();
            analysis.assign_slots();
        }
        analysis.lifetimes
    }

    pub fn is_owned(&self, value: Value) -> bool {
        self.references[value].kind == Tenure::Owned
    }

    pub fn last_use(&self, value: Value) -> Position {
        self.references[value].last_use
    }

    /// Whether some use could take over the function's share.
    pub fn may_move(&self, value: Value) -> bool {
        self.references[value].may_move
    }
}

struct Analysis<'a> {
    body: &'a Body<Flat>,
    outline: &'a Outline<'a, Flat>,
    lifetimes: Lifetimes,
    joins: SecondaryMap<Value, Option<Join>>,
    /// The joins that each value flows into.
    outflows: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    /// What flows into each join, or the block that a reference was loaded from.
    lenders: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    /// For a counted loop's carried value, the result that it becomes, and the other way round.
    twins: SecondaryMap<Value, Option<Value>>,
    /// The references that are owned or loaded, and the joins that borrow from those.
    counted: Vec<Value>,
    failures: Vec<Position>,
    displacements: Vec<Position>,
}

impl Analysis<'_> {
    fn survey(&mut self) {
        let (body, outline) = (self.body, self.outline);
        let is_pointer = |value: Value| *body.ty(value) == keelback_ir::low::Ty::PTR;
        for (at, &(inst, _)) in outline.insts.iter().enumerate() {
            // A returned reference was last needed when it was shared with the caller.
            if inst.kind != Kind::Exit(body.entry) {
                for &arg in inst.args.iter().filter(|&&arg| is_pointer(arg)) {
                    self.lifetimes.references[arg].last_use = at;
                }
            }
            match inst.kind {
                Kind::Op(Flat::Own) => self.introduce(inst.args[0], Tenure::Owned, at),
                Kind::Op(Flat::Borrow) => {
                    self.introduce(inst.args[0], Tenure::Loaded, at);
                    self.lenders[inst.args[0]].push(inst.args[1]);
                }
                Kind::Op(Flat::Share) => self.lifetimes.references[inst.args[0]].may_move = true,
                Kind::Op(Flat::Displace) => self.displacements.push(at),
                Kind::Call(_) | Kind::Fail => self.failures.push(at),
                // The optimizer may add a poll to any loop.
                Kind::Loop(_) | Kind::For(_) => self.failures.push(at + 1),
                _ => {}
            }
            if let Some(region) = inst.kind.regions().next() {
                let span = outline.spans[region];
                let params = body[region].params.iter().map(|&param| (param, span.start));
                let results = inst.results.iter().map(|&result| (result, span.after));
                for (value, defined) in
                    params.chain(results).filter(|&(value, _)| is_pointer(value))
                {
                    self.joins[value] = Some(Join { construct: at, defined });
                }
            }
            if let Kind::For(region) = inst.kind {
                for (&param, &result) in body[region].params[1..].iter().zip(&inst.results) {
                    if is_pointer(param) {
                        (self.twins[param], self.twins[result]) = (Some(result), Some(param));
                        self.flow(param, result);
                        self.outflows[result].push(param);
                    }
                }
            }
            for (from, to) in receivers(body, outline, inst).filter(|&(from, _)| is_pointer(from)) {
                self.flow(from, to);
            }
        }
    }

    fn introduce(&mut self, value: Value, kind: Tenure, at: Position) {
        self.lifetimes.references[value] =
            Reference { kind, born: at, last_use: at, may_move: false };
        self.counted.push(value);
    }

    fn flow(&mut self, from: Value, to: Value) {
        self.outflows[from].push(to);
        self.lenders[to].push(from);
    }

    fn classify_joins(&mut self) {
        let references = &mut self.lifetimes.references;
        // The youngest go first, so that a join is seldom raised twice.
        let mut pending = self.counted.clone();
        while let Some(value) = pending.pop() {
            let born = references[value].born;
            for &receiver in &self.outflows[value] {
                let (join, reference) =
                    (self.joins[receiver].expect("joins receive"), &mut references[receiver]);
                if reference.kind == Tenure::Owned || born <= reference.born {
                    continue;
                }
                if reference.born == 0 {
                    self.counted.push(receiver);
                }
                reference.born = born;
                if born > join.construct {
                    (reference.kind, reference.born) = (Tenure::Owned, join.defined);
                }
                pending.push(receiver);
            }
        }
        for &value in &self.counted {
            let is_passed_on =
                self.outflows[value].iter().any(|&to| references[to].kind == Tenure::Owned);
            references[value].may_move |= is_passed_on;
        }
    }

    fn extend_lenders(&mut self) {
        let references = &mut self.lifetimes.references;
        let mut pending = self.counted.clone();
        pending.sort_unstable_by_key(|&value| references[value].last_use);
        while let Some(value) = pending.pop() {
            let Reference { kind, last_use, .. } = references[value];
            for &lender in self.lenders[value].iter().filter(|_| kind != Tenure::Owned) {
                if references[lender].last_use < last_use {
                    references[lender].last_use = last_use;
                    pending.push(lender);
                }
            }
        }
    }

    fn classify_loads(&mut self) {
        for &value in &self.counted {
            let reference = &mut self.lifetimes.references[value];
            if reference.kind == Tenure::Loaded {
                let until = self.outline.needed_until(reference.born, reference.last_use);
                if any_within(&self.displacements, reference.born, until) {
                    reference.kind = Tenure::Owned;
                }
            }
        }
    }

    fn assign_slots(&mut self) {
        let outline = self.outline;
        for &value in &self.counted {
            let Reference { kind, born, last_use, .. } = self.lifetimes.references[value];
            let is_carried =
                self.joins[value].is_some_and(|join| join.defined == join.construct + 1);
            if kind != Tenure::Owned || self.twins[value].is_some() && !is_carried {
                continue;
            }
            // It is released after whichever instruction of its own region holds its last use.
            let home =
                self.joins[value].map_or(born, |join| join.construct + usize::from(is_carried));
            let outermost = outline.between(last_use, home).last().filter(|_| last_use >= born);
            let released = outermost.map_or(last_use + 1, |region| outline.spans[region].after);
            if is_carried || any_within(&self.failures, born, released) {
                let mut around = outline.outward(outline.insts[home].1);
                let guard = around.find(|&region| outline.spans[region].is_guarded);
                let mut references: SmallVec<_> = smallvec![value];
                references.extend(self.twins[value]);
                self.lifetimes
                    .held
                    .push(Held { references, guard: guard.expect("failures are guarded") });
            }
        }
    }
}

fn any_within(sorted: &[Position], start: Position, end: Position) -> bool {
    sorted.get(sorted.partition_point(|&at| at < start)).is_some_and(|&at| at < end)
}
