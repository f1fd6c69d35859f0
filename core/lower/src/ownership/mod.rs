//! Ownership: where references are retained and released.
//!
//! It works on leaves, where a view or a tuple is the very reference that it was made from, and so
//! borrows with no bookkeeping. [`lifetimes`] decides which references the function owns and for
//! how long; this pass then walks the body with the references that each open region owns.
//!
//! Each path gives up each owned reference once: by moving it to a new owner at its last use, by
//! releasing it after that use, or on a jump out of the region that owns it. Failure takes none of
//! those paths. A reference that is owned across something that may fail is therefore also kept in
//! a frame slot, which is null at all other times, and each `Try` releases the slots of the
//! references defined inside it.

mod lifetimes;

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::fmt;

use cranelift_entity::SecondaryMap;
use keelback_ir::low::{self, Access, Op, Ty};
use keelback_ir::{Body, Inst, Kind, Operation, Region, RegionData, Site, Value, Values};

use self::lifetimes::Lifetimes;
use crate::outline::{Outline, Position};

/// An exit that leaves more references behind shares the code that releases them.
const MOST_RELEASES: usize = 8;

/// A low operation, or a statement about references that this pass turns into counting.
///
/// A reference that no mark introduces, such as a parameter, outlives the function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flat {
    Low(Op),
    /// `(reference)`: the function has just been given a share of it.
    Own,
    /// `(reference, block)`: it was just loaded from that block, which has a share of it.
    Borrow,
    /// `(reference)`: it was just put somewhere that needs a share of it.
    Share,
    /// `(references...)`: they were needed up to here.
    Keep,
    /// Any block may lose its share of any reference from here on.
    Displace,
}

impl Operation for Flat {
    type Type = Ty;

    fn is_removable(&self) -> bool {
        matches!(self, Self::Low(op) if op.is_removable())
    }
}

impl fmt::Display for Flat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

/// Whatever may fail while the function owns something must lie in a `Try`.
pub fn count_references(source: &Body<Flat>) -> low::Body {
    let outline = Outline::of(source);
    let lifetimes = Lifetimes::of(source, &outline);
    let empty = |region: &RegionData<Flat>| RegionData {
        params: region.params.clone(),
        insts: Vec::with_capacity(region.insts.len()),
        cold: region.cold,
    };
    let body = Body {
        values: source.values.clone(),
        regions: source.regions.values().map(empty).collect(),
        entry: source.entry,
        results: source.results.clone(),
    };
    let (slots, swept) = (SecondaryMap::new(), SecondaryMap::new());
    let mut counter = Counter {
        source,
        outline: &outline,
        lifetimes: &lifetimes,
        body,
        null: None,
        slots,
        swept,
        abandoned: SecondaryMap::new(),
        scopes: Vec::new(),
    };
    counter.make_slots();
    counter.region(source.entry, &[]);
    counter.body
}

struct Counter<'a> {
    source: &'a Body<Flat>,
    outline: &'a Outline<'a, Flat>,
    lifetimes: &'a Lifetimes,
    body: low::Body,
    null: Option<Value>,
    slots: SecondaryMap<Value, Option<Value>>,
    /// The slots that the handler of each guarded region empties.
    swept: SecondaryMap<Region, Vec<Value>>,
    /// The slots that exits from each region have left full.
    abandoned: SecondaryMap<Region, BTreeSet<Value>>,
    /// The open regions, outermost first.
    scopes: Vec<Scope>,
}

struct Scope {
    region: Region,
    /// What it owns, by last use.
    owned: BinaryHeap<Reverse<(Position, Value)>>,
    site: Site,
}

impl Counter<'_> {
    fn make_slots(&mut self) {
        let mut entry = low::Builder::new(&mut self.body, self.source.entry, Site::CALLER);
        for held in &self.lifetimes.held {
            let null = *self.null.get_or_insert_with(|| entry.constant(Ty::PTR, 0));
            let slot = entry.value(Op::Slot { bytes: 8 }, &[], Ty::PTR);
            entry.effect(Op::Store(Access::Held), &[slot, null]);
            held.references.iter().for_each(|&reference| self.slots[reference] = Some(slot));
            self.swept[held.guard].push(slot);
        }
    }

    /// `inherited` are the references that the region takes over from the one around it.
    fn region(&mut self, region: Region, inherited: &[Value]) {
        let source = self.source;
        let site = source[region].insts[0].site;
        self.scopes.push(Scope { region, owned: BinaryHeap::new(), site });
        self.own(inherited);
        self.own(&source[region].params);
        let mut at = self.outline.spans[region].start;
        for inst in &source[region].insts {
            self.scope().site = inst.site;
            let dead = self.take_dying(at);
            dead.iter().for_each(|&reference| self.release(reference));
            at = self.inst(inst, at);
        }
        self.scopes.pop();
    }

    /// Gives the position of the next instruction in the region.
    fn inst(&mut self, inst: &Inst<Flat>, at: Position) -> Position {
        let next =
            inst.kind.regions().next().map_or(at + 1, |inner| self.outline.spans[inner].after);
        let mut kind = inst.kind.map(|region| region, |_| Op::Context);
        match inst.kind {
            Kind::Op(Flat::Low(op)) => kind = Kind::Op(op),
            Kind::Op(mark) => {
                self.mark(mark, &inst.args, at);
                return next;
            }
            Kind::Call(_) | Kind::Fail | Kind::Unreachable => {}
            Kind::Exit(target) | Kind::Repeat(target) => {
                let depth = self.outline.spans[target].depth as usize;
                let left = self.scopes[depth..].iter().flat_map(|scope| &scope.owned);
                let mut dying: Values = left.map(|&Reverse((_, reference))| reference).collect();
                if inst.kind == Kind::Exit(target) && dying.len() > MOST_RELEASES {
                    self.abandon(&mut dying, target, &inst.args);
                }
                self.pass(inst, dying);
            }
            Kind::Loop(region) | Kind::For(region) => {
                let dying = self.take_dying(at + 1);
                self.pass(inst, dying);
                self.region(region, &[]);
            }
            Kind::Block(_) | Kind::If(..) => {
                // A reference that dies inside, and may be moved there, is handed to each arm.
                let dying = self.take_dying(next).into_iter();
                let (inherited, kept): (Values, Values) =
                    dying.partition(|&reference| self.lifetimes.may_move(reference));
                self.own(&kept);
                inst.kind.regions().for_each(|inner| self.region(inner, &inherited));
            }
            Kind::Try(body, handler) => {
                let slots = std::mem::take(&mut self.swept[body]);
                self.sweep(handler, inst.site, &slots);
                self.body[handler].cold = true;
                self.region(body, &[]);
                if slots.is_empty() && self.source[handler].insts[0].kind == Kind::Fail {
                    kind = Kind::Block(body);
                } else {
                    self.region(handler, &[]);
                }
            }
        }
        let copy =
            Inst { kind, args: inst.args.clone(), results: inst.results.clone(), site: inst.site };
        let region = self.scope().region;
        self.body[region].insts.push(copy);
        if inst.kind.regions().next().is_some() {
            self.own(&inst.results);
        }
        for inner in inst.kind.regions() {
            let slots = Vec::from_iter(std::mem::take(&mut self.abandoned[inner]));
            self.sweep(region, inst.site, &slots);
        }
        next
    }

    /// Leaves dying references in their slots, for one sweep after `target` that serves all its exits.
    fn abandon(&mut self, dying: &mut Values, target: Region, passed: &[Value]) {
        // The slot of a carried value may be about to hold the loop's result.
        let carried = &self.source[target].params;
        dying.retain(|reference| {
            let slot = self.slots[*reference]
                .filter(|_| !passed.contains(reference) && !carried.contains(reference));
            self.abandoned[target].extend(slot);
            slot.is_none()
        });
    }

    /// Releases whatever these slots hold, and empties them.
    fn sweep(&mut self, region: Region, site: Site, slots: &[Value]) {
        let mut builder = low::Builder::new(&mut self.body, region, site);
        for &slot in slots {
            let reference = builder.value(Op::Load(Access::Held), &[slot], Ty::PTR);
            builder.effect(Op::Store(Access::Held), &[slot, self.null.expect("there are slots")]);
            builder.effect(Op::Release, &[reference]);
        }
    }

    fn mark(&mut self, mark: Flat, args: &[Value], at: Position) {
        match mark {
            Flat::Own | Flat::Borrow if self.lifetimes.is_owned(args[0]) => {
                if mark == Flat::Borrow {
                    self.emit(Op::Retain, &args[..1]);
                }
                self.fill_slot(args[0], args[0]);
                self.own(&args[..1]);
            }
            Flat::Share => match self.take_dying(at + 1)[..] {
                [] => self.emit(Op::Retain, args),
                ref dying => {
                    if !dying.contains(&args[0]) {
                        self.emit(Op::Retain, args);
                    }
                    self.give_up(dying, args);
                }
            },
            _ => {}
        }
    }

    /// Hands the operands of a jump, or a loop's first values, to those that receive them, and
    /// gives up the references that go no further.
    fn pass(&mut self, inst: &Inst<Flat>, dying: Values) {
        let receivers = lifetimes::receivers(self.source, self.outline, inst);
        let mut passed: Vec<_> = receivers.filter(|&(_, to)| self.lifetimes.is_owned(to)).collect();
        let mut moved = Values::new();
        for &(reference, _) in &passed {
            if dying.contains(&reference) && !moved.contains(&reference) {
                moved.push(reference);
            } else {
                self.emit(Op::Retain, &[reference]);
            }
        }
        // A reference that a loop carries round unchanged stays in its slot.
        let mut dying = dying;
        dying.retain(|reference| !passed.contains(&(*reference, *reference)));
        passed.retain(|&(from, to)| from != to || !moved.contains(&from));
        self.give_up(&dying, &moved);
        passed.into_iter().for_each(|(reference, receiver)| self.fill_slot(receiver, reference));
    }

    /// Releases each dying reference, unless it has moved to a new owner.
    fn give_up(&mut self, dying: &[Value], moved: &[Value]) {
        for &reference in dying {
            if moved.contains(&reference) {
                self.clear_slot(reference)
            } else {
                self.release(reference)
            }
        }
    }

    /// Adds those of `values` that are owned to the current scope.
    fn own(&mut self, values: &[Value]) {
        let lifetimes = self.lifetimes;
        for &value in values.iter().filter(|&&value| lifetimes.is_owned(value)) {
            self.scope().owned.push(Reverse((lifetimes.last_use(value), value)));
        }
    }

    /// Takes from the current scope the references whose last use is before `end`.
    fn take_dying(&mut self, end: Position) -> Values {
        let (owned, mut dying) = (&mut self.scope().owned, Values::new());
        while let Some(&Reverse((_, reference))) =
            owned.peek().filter(|Reverse((last, _))| *last < end)
        {
            owned.pop();
            dying.push(reference);
        }
        dying
    }

    fn release(&mut self, reference: Value) {
        self.clear_slot(reference);
        self.emit(Op::Release, &[reference]);
    }

    fn clear_slot(&mut self, owner: Value) {
        if let Some(null) = self.null {
            self.fill_slot(owner, null);
        }
    }

    fn fill_slot(&mut self, owner: Value, contents: Value) {
        if let Some(slot) = self.slots[owner] {
            self.emit(Op::Store(Access::Held), &[slot, contents]);
        }
    }

    fn emit(&mut self, op: Op, args: &[Value]) {
        let Scope { region, site, .. } = *self.scope();
        low::Builder::new(&mut self.body, region, site).effect(op, args);
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("a region is open")
    }
}
