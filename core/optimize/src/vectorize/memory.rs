//! A group's loads and stores, and its tests for overlap. No lane touches an address that its own
//! iteration would not: one that is not active is pointed at a slot instead.

use keelback_ir::low::{Access, Arithmetic, Binary, Builder, Inst, Kind, Op, Scalar, Ty, Unary};
use keelback_ir::{Value, Values};

use super::control::{Mask, Variable, any, when};
use super::groups::Group;
use super::plan::{LONGEST_STEP, Touch};
use super::shapes::Shape;
use super::values::{Wide, add, not};
use crate::analysis::Place;
use crate::edit::{self, Emit};

/// More lanes than this are accessed by a loop.
const MOST_UNROLLED: u8 = 16;

/// The contents of a place that steps with the index, which the group stores, or loads repeatedly.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    touch: &'a Touch,
    value: Variable,
    /// The lanes in which `value` is known, and those in which it is to be stored.
    known: Lanes,
    stored: Lanes,
}

#[derive(Clone, Copy)]
struct Lanes {
    mask: Variable,
    /// Whether the code so far sets them all.
    is_full: bool,
}

/// The bytes that all lanes of an access lie in.
struct Span {
    first: Value,
    step: Value,
    lowest: Value,
    length: Value,
}

impl<'a> Group<'a> {
    pub fn open_cells(&mut self, out: &mut Builder<'_>) {
        let plan = self.plan;
        for touch in plan.touches.iter().filter(|touch| !plan.is_serial[touch.position]) {
            let is_kept = touch.is_cell() && (touch.is_store || touch.is_in_loop);
            if is_kept && self.cell(touch).is_none() {
                let value = Variable::zeroed(out, self.vector_type(touch.place.ty));
                let [known, stored] = [(); 2].map(|()| Lanes {
                    mask: Variable::zeroed(out, self.vector_type(Ty::BOOL)),
                    is_full: false,
                });
                self.cells.push(Cell { touch, value, known, stored });
            }
        }
    }

    fn cell(&self, touch: &Touch) -> Option<usize> {
        self.cells.iter().position(|cell| cell.touch.place == touch.place)
    }

    fn touch(&self, out: &Builder<'_>, inst: &Inst) -> &'a Touch {
        let element = *inst.results.first().unwrap_or_else(|| &inst.args[1]);
        let is_it = |touch: &&Touch| {
            let Place { access, ty, .. } = touch.place;
            matches!(inst.kind, Kind::Op(Op::Load(own) | Op::Store(own)) if own == access)
                && (touch.pointer, ty) == (inst.args[0], *out.body.ty(element))
        };
        self.plan.touches.iter().find(is_it).expect("the plan has every access")
    }

    pub fn load(&mut self, out: &mut Builder<'_>, inst: &Inst, mask: Mask) {
        let touch = self.touch(out, inst);
        if !touch.is_fixed {
            self.test_load(out, touch, mask);
        }
        let wide = match self.cell(touch) {
            Some(cell) => Wide::Varying(self.read_cell(out, cell, mask)),
            None if touch.shape == Shape::Uniform => {
                let pointer = self.first(touch.pointer);
                Wide::Uniform(out.value(Op::Load(touch.place.access), &[pointer], touch.place.ty))
            }
            None => Wide::Varying(self.fetch(out, touch, mask)),
        };
        self.values.insert(inst.results[0], wide);
    }

    fn read_cell(&mut self, out: &mut Builder<'_>, index: usize, mask: Mask) -> Value {
        let Cell { touch, value, known, .. } = self.cells[index];
        if !known.is_full {
            let have = known.mask.get(out);
            let lack = not(out, have);
            let needed = mask.and(out, lack);
            let is_needed = any(out, needed);
            when(out, is_needed, self.loops > 0, |out| {
                let fetched = self.fetch(out, touch, mask);
                value.blend(out, fetched, Mask::of(needed));
                known.mask.include(out, mask);
            });
            self.cells[index].known.is_full = self.is_certain(mask);
        }
        value.get(out)
    }

    pub fn store(&mut self, out: &mut Builder<'_>, inst: &Inst, mask: Mask) {
        let index = self.cell(self.touch(out, inst)).expect("a speculated store has a cell");
        let (vector, is_certain) = (self.vector(out, inst.args[1]), self.is_certain(mask));
        let cell = &mut self.cells[index];
        cell.value.blend(out, vector, mask);
        for lanes in [&mut cell.known, &mut cell.stored] {
            lanes.mask.include(out, mask);
            lanes.is_full |= is_certain;
        }
    }

    /// Whether every lane of every group that commits runs the current code.
    fn is_certain(&self, mask: Mask) -> bool {
        mask.lanes.is_none() && self.branches == 0
    }

    fn fetch(&mut self, out: &mut Builder<'_>, touch: &Touch, mask: Mask) -> Value {
        let (ty, load) = (self.vector_type(touch.place.ty), Op::Load(touch.place.access));
        let whole =
            |this: &Self, out: &mut Builder<'_>| out.value(load, &[this.first(touch.pointer)], ty);
        match mask.lanes {
            _ if !is_contiguous(touch) => self.gather(out, touch, mask),
            None => whole(self, out),
            Some(lanes) => {
                let (idle, first) = (not(out, lanes), self.first(touch.pointer));
                let is_partial = any(out, idle);
                let partial = |out: &mut Builder<'_>| {
                    out.body[out.region].cold = !self.plan.shapes.is_erratic;
                    let vector = self.gather(out, touch, mask);
                    out.finish(&[vector]);
                };
                let full = |out: &mut Builder<'_>| {
                    let vector = out.value(load, &[first], ty);
                    out.finish(&[vector]);
                };
                out.if_else(is_partial, partial, full, [ty])[0]
            }
        }
    }

    fn gather(&mut self, out: &mut Builder<'_>, touch: &Touch, mask: Mask) -> Value {
        let (ty, load) = (touch.place.ty, Op::Load(touch.place.access));
        if let Some(pointers) = self.pointers(out, touch, mask) {
            let lanes: Values = pointers.iter().map(|&at| out.value(load, &[at], ty)).collect();
            return out.value(Op::Lanes, &lanes, self.vector_type(ty));
        }
        let vector_type = self.vector_type(ty);
        let slot = out.value(Op::Slot { bytes: vector_type.bytes() }, &[], Ty::PTR);
        self.for_each_lane(out, touch, mask, |out, lane, pointer| {
            let (value, place) = (out.value(load, &[pointer], ty), lane_of(out, slot, lane, ty));
            out.effect(Op::Store(Access::Elements), &[place, value]);
        });
        out.value(Op::Load(Access::Elements), &[slot], vector_type)
    }

    /// Stores the cells, but for the first `skipped` lanes, which are done.
    pub fn commit(&mut self, out: &mut Builder<'_>, skipped: Option<Value>) {
        for Cell { touch, value, stored, .. } in std::mem::take(&mut self.cells) {
            if !self.plan.touches.iter().any(|own| {
                own.is_store && own.place == touch.place && !self.plan.is_serial[own.position]
            }) {
                continue;
            }
            let value = value.get(out);
            let mut mask = if stored.is_full { Mask::ALL } else { Mask::of(stored.mask.get(out)) };
            if let Some(skipped) = skipped {
                let (numbers, skipped) = (self.multiples(out, 1), self.splat(out, skipped));
                let is_new = out.binary(Binary::Le, skipped, numbers);
                mask = Mask::of(mask.and(out, is_new));
            }
            let Some(lanes) = mask.lanes else {
                self.put(out, touch, value, Mask::ALL);
                continue;
            };
            let is_partial = match skipped.filter(|_| stored.is_full) {
                Some(skipped) => out.with_int(Binary::Ne, skipped, 0),
                None => {
                    let idle = not(out, lanes);
                    any(out, idle)
                }
            };
            let [partial, full] = [(); 2].map(|()| out.body.new_region([]));
            out.body[partial].cold = stored.is_full || !self.plan.shapes.is_erratic;
            let mut inside = out.at(partial);
            if stored.is_full && is_contiguous(touch) {
                let old = self.fetch(&mut inside, touch, Mask::ALL);
                let both = inside.select(lanes, value, old);
                self.put(&mut inside, touch, both, Mask::ALL);
            } else {
                let is_stored = any(&mut inside, lanes);
                when(&mut inside, is_stored, false, |out| self.put(out, touch, value, mask));
            }
            inside.finish(&[]);
            self.put(&mut out.at(full), touch, value, Mask::ALL);
            out.at(full).finish(&[]);
            out.push(Kind::If(partial, full), &[is_partial], []);
        }
    }

    fn put(&mut self, out: &mut Builder<'_>, touch: &Touch, vector: Value, mask: Mask) {
        let (ty, store) = (touch.place.ty, Op::Store(touch.place.access));
        if is_contiguous(touch) && mask.lanes.is_none() {
            return out.effect(store, &[self.first(touch.pointer), vector]);
        }
        let Some(pointers) = self.pointers(out, touch, mask) else {
            let slot = self.spill(out, vector);
            return self.for_each_lane(out, touch, mask, |out, lane, pointer| {
                let value = read_lane(out, slot, lane, ty);
                out.effect(store, &[pointer, value]);
            });
        };
        for (lane, pointer) in (0..).zip(pointers) {
            let value = out.value(Op::Lane(lane), &[vector], ty);
            out.effect(store, &[pointer, value]);
        }
    }

    /// Each lane's address, if accesses to them are worth writing out.
    fn pointers(&mut self, out: &mut Builder<'_>, touch: &Touch, mask: Mask) -> Option<Values> {
        match self.wide(touch.pointer) {
            _ if self.lanes > MOST_UNROLLED => None,
            Wide::Stepping { .. } if mask.lanes.is_some() && self.lanes > 4 => None,
            Wide::Stepping { first, step } if mask.lanes.is_none() => {
                let pointer = |lane: u8| {
                    let distance = out.with_int(Binary::Mul, step, lane.into());
                    add(out, first, distance)
                };
                Some((0..self.lanes).map(pointer).collect())
            }
            _ => {
                let addresses = self.addresses(out, touch, mask);
                let pointer = |lane| {
                    let address = out.value(Op::Lane(lane), &[addresses], Ty::I64);
                    out.convert(address, Ty::PTR)
                };
                Some((0..self.lanes).map(pointer).collect())
            }
        }
    }

    /// `visit` is given each lane's number and address.
    fn for_each_lane(
        &mut self,
        out: &mut Builder<'_>,
        touch: &Touch,
        mask: Mask,
        visit: impl FnOnce(&mut Builder<'_>, Value, Value),
    ) {
        let addresses = self.addresses(out, touch, mask);
        let (slot, lanes) = (self.spill(out, addresses), out.int(self.lanes.into()));
        edit::count_up(out, lanes, &[], |out, lane, _| {
            let pointer = read_lane(out, slot, lane, Ty::PTR);
            visit(out, lane, pointer);
            Values::new()
        });
    }

    fn addresses(&mut self, out: &mut Builder<'_>, touch: &Touch, mask: Mask) -> Value {
        let addresses = self.vector(out, touch.pointer);
        let Some(lanes) = mask.lanes else { return addresses };
        let spare = out.value(Op::Slot { bytes: 8 }, &[], Ty::PTR);
        let spare = self.splat(out, spare);
        out.select(lanes, addresses, spare)
    }

    /// A slot that holds a vector.
    pub fn spill(&self, out: &mut Builder<'_>, vector: Value) -> Value {
        let slot = out.value(Op::Slot { bytes: out.body.ty(vector).bytes() }, &[], Ty::PTR);
        out.effect(Op::Store(Access::Elements), &[slot, vector]);
        slot
    }

    /// Makes the tests on fixed addresses that serve every group, or else the others.
    pub fn test_for_overlap(&mut self, out: &mut Builder<'_>, once: bool) {
        let (plan, mut hazards) = (self.plan, Vec::new());
        for &(store, other) in &plan.tests {
            if plan.touches[other].is_fixed && plan.is_tested_once((store, other)) == once {
                hazards.push(self.hazard(out, store, other));
            }
        }
        let unknown = |touch: &&Touch| touch.is_cell() && touch.shape.step().is_none();
        for touch in plan.touches.iter().filter(|touch| once && touch.is_store).filter(unknown) {
            let step = self.step(out, touch.pointer);
            let step = absolute(out, step);
            let (is_short, longest) =
                (out.with_int(Binary::Lt, step, touch.place.bytes()), out.int(LONGEST_STEP));
            hazards.extend([is_short, out.binary(Binary::Lt, longest, step)]);
        }
        if let Some(hazard) = hazards.into_iter().reduce(|a, b| out.binary(Binary::Or, a, b)) {
            self.give_up_if(out, hazard);
        }
    }

    /// Tests a load whose address is not fixed against each store that it may overlap.
    fn test_load(&mut self, out: &mut Builder<'_>, touch: &Touch, mask: Mask) {
        let plan = self.plan;
        let is_it = |other: &Touch| other.pointer == touch.pointer && other.place == touch.place;
        for &(store, other) in plan.tests.iter().filter(|pair| is_it(&plan.touches[pair.1])) {
            let hazard = if touch.shape == Shape::Varying {
                let span = self.span(out, &plan.touches[store]);
                let [lowest, length] =
                    [span.lowest, span.length].map(|value| self.splat(out, value));
                let bytes = self.constant(out, Scalar::I64, touch.place.ty.bytes().into());
                let addresses = self.vector(out, touch.pointer);
                let meets = meet(out, [lowest, length], [addresses, bytes]);
                mask.and(out, meets)
            } else {
                self.hazard(out, store, other)
            };
            self.give_up_if(out, hazard);
        }
    }

    /// Whether a store may reach what another access touches later in the group's own order.
    fn hazard(&self, out: &mut Builder<'_>, store: usize, other: usize) -> Value {
        use Binary::*;
        let is_earlier = other < store;
        let (store, other) = (&self.plan.touches[store], &self.plan.touches[other]);
        let (stored, touched) = (self.span(out, store), self.span(out, other));
        let meets = meet(out, [stored.lowest, stored.length], [touched.lowest, touched.length]);
        if !other.is_fixed || store.shape != other.shape {
            return meets;
        }
        // With equal steps, the other access may lie between the store's lanes, or lead them.
        let distance = out.binary(Sub, touched.first, stored.first);
        let distance = out.convert(distance, Ty::of(Scalar::I32));
        let distance = out.convert(distance, Ty::I64);
        let (gap, step) = (absolute(out, distance), absolute(out, stored.step));
        let bytes = out.int(store.place.bytes().max(other.place.bytes()));
        let room = out.binary(Sub, step, bytes);
        let (is_past, is_before) = (out.binary(Le, bytes, gap), out.binary(Le, gap, room));
        let mut is_safe = out.binary(And, is_past, is_before);
        if !other.is_store && store.shape.step().is_some_and(|step| step >= other.place.bytes()) {
            let comes_first = is_earlier && !(store.is_in_loop && other.is_in_loop);
            let least = out.int(if comes_first { 0 } else { store.place.bytes() });
            let leads = out.binary(Le, least, distance);
            is_safe = out.binary(Or, is_safe, leads);
        }
        let are_in_step = out.binary(Eq, stored.step, touched.step);
        let is_safe = out.binary(And, is_safe, are_in_step);
        let is_unsafe = not(out, is_safe);
        out.binary(And, meets, is_unsafe)
    }

    fn span(&self, out: &mut Builder<'_>, touch: &Touch) -> Span {
        use Binary::*;
        let first = out.convert(self.first(touch.pointer), Ty::I64);
        let step = self.step(out, touch.pointer);
        let limited = out.with_int(Min, step, 1 << 32);
        let limited = out.with_int(Max, limited, -1 << 32);
        let reach = out.with_int(Mul, limited, i64::from(self.lanes) - 1);
        let (back, extent) = (out.with_int(Min, reach, 0), absolute(out, reach));
        let lowest = out.binary(Add, first, back);
        Span { first, step, lowest, length: out.with_int(Add, extent, touch.place.bytes()) }
    }
}

/// Whether two ranges of bytes, each a start and a length, may meet. Pointers may have only 32 bits,
/// and wrap in a lane that is not active, so only that many are compared.
fn meet(out: &mut Builder<'_>, a: [Value; 2], b: [Value; 2]) -> Value {
    use Binary::*;
    let [one, low_bits] = [1, u32::MAX.into()].map(|word| out.constant(*out.body.ty(a[0]), word));
    let reach = out.binary(Sub, b[1], one);
    let origin = out.binary(Sub, a[0], reach);
    let distance = out.binary(Sub, b[0], origin);
    let (distance, both) = (out.binary(And, distance, low_bits), out.binary(Add, a[1], reach));
    out.binary(Lt, distance, both)
}

fn absolute(out: &mut Builder<'_>, value: Value) -> Value {
    out.value(Op::Arithmetic(Arithmetic::Unary(Unary::Abs)), &[value], Ty::I64)
}

fn is_contiguous(touch: &Touch) -> bool {
    touch.shape.step() == Some(touch.place.bytes())
}

/// One lane of a vector that is in a slot.
pub fn read_lane(out: &mut Builder<'_>, slot: Value, lane: Value, ty: Ty) -> Value {
    let (held, place) = (if ty == Ty::PTR { Ty::I64 } else { ty }, lane_of(out, slot, lane, ty));
    let value = out.value(Op::Load(Access::Elements), &[place], held);
    if held == ty { value } else { out.convert(value, ty) }
}

fn lane_of(out: &mut Builder<'_>, slot: Value, lane: Value, ty: Ty) -> Value {
    let bytes = out.with_int(Binary::Mul, lane, ty.bytes().into());
    add(out, slot, bytes)
}
