//! Remembers what the most recently accessed places hold, to drop loads and stores of them.
//!
//! What is learned in a region is forgotten at its end, and what is overwritten anywhere stays
//! forgotten, so joins need no merging. A loop first forgets every kind of memory that it writes.

use keelback_ir::low::{Access, Arithmetic, Binary, Inst, Op, Ty};
use keelback_ir::{Value, Values};

use super::Simplifier;
use super::emit::expression;
use crate::analysis::{Kinds, Place};

/// Keeps each access constant-time.
const PLACES: usize = 24;

#[derive(Default)]
pub struct Contents {
    known: Vec<(Mark, Place, Value)>,
    clock: Mark,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Mark(u32);

impl Contents {
    pub fn mark(&self) -> Mark {
        self.clock
    }

    pub fn undo(&mut self, mark: Mark) {
        self.known.truncate(self.known.partition_point(|entry| entry.0 < mark));
    }

    pub fn forget(&mut self, kinds: Kinds) {
        if kinds != Kinds::NONE {
            self.known.retain(|(_, place, _)| !kinds.contains(place.access));
        }
    }

    fn get(&self, place: &Place) -> Option<Value> {
        self.known.iter().find(|entry| entry.1 == *place).map(|entry| entry.2)
    }

    fn set(&mut self, place: Place, value: Value) {
        if self.known.len() == PLACES {
            self.known.remove(0);
        }
        self.known.push((self.clock, place, value));
        self.clock.0 += 1;
    }
}

impl Simplifier<'_> {
    pub fn load(&mut self, access: Access, args: Values, inst: &Inst) -> Values {
        let place = self.facts.definitions.place(args[0], access, *self.old.ty(inst.results[0]));
        let value = self.memory.get(&place).unwrap_or_else(|| {
            let value = (self.hoist_field(&place, args[0], inst))
                .unwrap_or_else(|| self.push(inst.kind.clone(), args, &inst.results)[0]);
            self.memory.set(place, value);
            value
        });
        Values::from_elem(value, 1)
    }

    /// Loads a field before the loops that cannot change it. There, the object is either alive or
    /// null, and in place of a null one the context is read, to no effect.
    fn hoist_field(&mut self, place: &Place, pointer: Value, inst: &Inst) -> Option<Value> {
        // What a loop is known to write leaves out the paths that fail.
        if self.doomed || !matches!(place.access, Access::Field(_)) {
            return None;
        }
        let depth = self.depth_outside_loops(&[pointer], place.access)?;
        let null = self.constant(Ty::PTR, 0);
        // These go outside the loops, so they must not lean on what is known inside.
        let equal = Op::Arithmetic(Arithmetic::Binary(Binary::Eq));
        let is_null = self.numbered_value(expression(equal, &[place.address.root, null], Ty::BOOL));
        let context = self.numbered_value(expression(Op::Context, &[], Ty::PTR));
        let select = Op::Arithmetic(Arithmetic::Select);
        let safe = self.numbered_value(expression(select, &[is_null, context, pointer], Ty::PTR));
        let loaded = self.fresh_value(place.ty, depth, None);
        let (args, results) = (Values::from_elem(safe, 1), Values::from_elem(loaded, 1));
        self.levels[depth].insts.push(Inst { args, results, ..inst.clone() });
        if place.ty != Ty::PTR {
            return Some(loaded);
        }
        Some(self.numbered_value(expression(select, &[is_null, null, loaded], Ty::PTR)))
    }

    pub fn store(&mut self, access: Access, args: Values, inst: &Inst) -> Values {
        let definitions = &self.facts.definitions;
        let place = definitions.place(args[0], access, self.ty(args[1]));
        if self.memory.get(&place) == Some(args[1]) {
            return Values::new();
        }
        self.memory.known.retain(|(_, other, _)| !definitions.may_overlap(other, &place));
        self.memory.set(place, args[1]);
        self.push(inst.kind.clone(), args, &[])
    }

    /// Runs `build` on code after which nothing here runs, so that its writes cost no knowledge.
    pub fn aside<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let known = std::mem::take(&mut self.memory.known);
        let built = build(self);
        self.memory.known = known;
        built
    }
}
