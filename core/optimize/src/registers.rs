//! Scalar replacement: a slot that is only loaded and stored at constant offsets becomes values.
//!
//! Each offset is a *cell*. This is SSA construction for structured code: a construct gains a result
//! for each cell that it assigns, a loop also a parameter, and each jump passes the current values.
//! Failure passes no values, so a slot that is assigned inside a `Try` and outlives it stays.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use keelback_ir::low::{Body, Builder, Inst, Kind, Op, Ty};
use keelback_ir::{Region, Value};

use crate::analysis::Definitions;
use crate::edit::{self, Aliases};

/// A slot with more cells would be spilled anyway.
const CELLS: usize = 32;

pub fn run(body: &mut Body) -> bool {
    let mut has_slots = false;
    body.walk(body.entry, &mut |inst| has_slots |= matches!(inst.kind, Kind::Op(Op::Slot { .. })));
    if !has_slots {
        return false;
    }
    let mut survey = Survey { definitions: Definitions::of(body), ..Survey::default() };
    survey.region(body, body.entry, 0);
    let mut types = Vec::new();
    for slot in &mut survey.slots {
        slot.is_replaced &= slot.has_distinct_cells();
        for cell in slot.cells.values_mut().filter(|_| slot.is_replaced) {
            cell.number = types.len();
            types.push(cell.ty);
        }
    }
    if !survey.slots.iter().any(|slot| slot.is_replaced) {
        return false;
    }
    let (assigned, aliases) = Default::default();
    let mut renamer =
        Renamer { survey, current: vec![None; types.len()], types, assigned, aliases };
    renamer.find_assignments(body, body.entry);
    renamer.region(body, body.entry);
    true
}

#[derive(Default)]
struct Survey {
    definitions: Definitions,
    slots: Vec<Slot>,
    /// The slot that each pointer is in, and where.
    pointers: SecondaryMap<Value, Option<(usize, i64)>>,
}

struct Slot {
    is_replaced: bool,
    /// How many `Try`s guard its definition.
    guards: usize,
    cells: BTreeMap<i64, Cell>,
    /// The bytes that are zeroed by wide stores.
    cleared: Vec<std::ops::Range<i64>>,
}

struct Cell {
    ty: Ty,
    number: usize,
}

impl Slot {
    fn has_distinct_cells(&self) -> bool {
        let ends = || self.cells.iter().map(|(&at, cell)| at + i64::from(cell.ty.bytes()));
        let splits = |edge| self.cells.keys().zip(ends()).any(|(&at, end)| at < edge && edge < end);
        self.cells.len() <= CELLS
            && ends().zip(self.cells.keys().skip(1)).all(|(end, &next)| end <= next)
            && !self.cleared.iter().any(|bytes| splits(bytes.start) || splits(bytes.end))
    }
}

impl Survey {
    fn region(&mut self, body: &Body, region: Region, guards: usize) {
        for inst in &body[region].insts {
            if let Kind::Op(Op::Slot { .. }) = inst.kind {
                self.pointers[inst.results[0]] = Some((self.slots.len(), 0));
                let (cells, cleared) = Default::default();
                self.slots.push(Slot { is_replaced: true, guards, cells, cleared });
            }
            for (position, &arg) in inst.args.iter().enumerate() {
                if let Some((slot, at)) = self.pointers[arg] {
                    let is_simple =
                        position == 0 && self.access(body, inst, slot, at, guards).is_some();
                    self.slots[slot].is_replaced &= is_simple;
                }
            }
            for inner in inst.kind.regions() {
                let is_guarded = matches!(inst.kind, Kind::Try(guarded, _) if guarded == inner);
                self.region(body, inner, guards + usize::from(is_guarded));
            }
        }
    }

    fn access(
        &mut self,
        body: &Body,
        inst: &Inst,
        index: usize,
        at: i64,
        guards: usize,
    ) -> Option<()> {
        let slot = &mut self.slots[index];
        let ty = match inst.kind {
            Kind::Op(Op::Offset) => {
                let bytes = i32::try_from(self.definitions.int(inst.args[1])?).ok()?;
                self.pointers[inst.results[0]] = Some((index, at + i64::from(bytes)));
                return Some(());
            }
            Kind::Op(Op::Load(_)) => *body.ty(inst.results[0]),
            Kind::Op(Op::Store(_)) if guards == slot.guards => *body.ty(inst.args[1]),
            _ => return None,
        };
        let stores_zero =
            inst.args.get(1).is_some_and(|&arg| self.definitions.constant(arg) == Some(0));
        if ty.lanes > 1 && stores_zero {
            slot.cleared.push(at..at + i64::from(ty.bytes()));
            return Some(());
        }
        (slot.cells.entry(at).or_insert(Cell { ty, number: 0 }).ty == ty).then_some(())
    }

    /// The cells that a load or store of so many bytes touches, if its slot is replaced.
    fn cells(&self, pointer: Value, bytes: i64) -> Option<impl Iterator<Item = usize>> {
        let (slot, at) = self.pointers[pointer]?;
        let slot = Some(&self.slots[slot]).filter(|slot| slot.is_replaced)?;
        Some(slot.cells.range(at..at + bytes).map(|(_, cell)| cell.number))
    }

    /// The cells that an instruction gives a value, if it defines or stores to a replaced slot.
    fn assigned_by(&self, body: &Body, inst: &Inst) -> Option<Vec<usize>> {
        match inst.kind {
            Kind::Op(Op::Slot { .. }) => {
                let slot = &self.slots[self.pointers[inst.results[0]]?.0];
                slot.is_replaced.then(|| slot.cells.values().map(|cell| cell.number).collect())
            }
            Kind::Op(Op::Store(_)) => {
                Some(self.cells(inst.args[0], body.ty(inst.args[1]).bytes().into())?.collect())
            }
            _ => None,
        }
    }
}

struct Renamer {
    survey: Survey,
    types: Vec<Ty>,
    current: Vec<Option<Value>>,
    /// The cells, defined outside it, that the construct which owns each region assigns.
    assigned: SecondaryMap<Region, Vec<usize>>,
    aliases: Aliases,
}

impl Renamer {
    fn find_assignments(&mut self, body: &Body, region: Region) -> Vec<usize> {
        let (mut assigned, mut local) = (Vec::new(), Vec::new());
        for inst in &body[region].insts {
            let is_slot = matches!(inst.kind, Kind::Op(Op::Slot { .. }));
            let cells = self.survey.assigned_by(body, inst).unwrap_or_default();
            if is_slot { &mut local } else { &mut assigned }.extend(cells);
            let mut inside = Vec::new();
            inst.kind
                .regions()
                .for_each(|inner| inside.append(&mut self.find_assignments(body, inner)));
            inside.sort_unstable();
            inside.dedup();
            inst.kind.regions().for_each(|inner| self.assigned[inner] = inside.clone());
            assigned.append(&mut inside);
        }
        // Slots are numbered in order, so `local` is sorted.
        assigned.retain(|cell| local.binary_search(cell).is_err());
        assigned
    }

    fn region(&mut self, body: &mut Body, region: Region) {
        edit::rebuild(body, region, |out, mut inst| {
            self.aliases.apply(&mut inst);
            if let Some(cells) = self.survey.assigned_by(out.body, &inst) {
                for cell in cells {
                    let stored =
                        inst.args.get(1).filter(|&&value| *out.body.ty(value) == self.types[cell]);
                    let value =
                        stored.copied().unwrap_or_else(|| out.constant(self.types[cell], 0));
                    self.current[cell] = Some(value);
                }
                return None;
            }
            match inst.kind {
                Kind::Op(op @ (Op::Offset | Op::Load(_)))
                    if let Some(mut cells) = self.survey.cells(inst.args[0], 1) =>
                {
                    if op != Op::Offset {
                        self.aliases.insert(inst.results[0], self.value(cells.next()?));
                    }
                    return None;
                }
                Kind::Exit(target) | Kind::Repeat(target) => {
                    inst.args.extend(self.assigned[target].iter().map(|&cell| self.value(cell)));
                }
                _ => self.construct(out, &mut inst),
            }
            Some(inst)
        });
    }

    fn construct(&mut self, out: &mut Builder<'_>, inst: &mut Inst) {
        let Some(first) = inst.kind.regions().next() else { return };
        let cells = self.assigned[first].clone();
        let types: Vec<_> = cells.iter().map(|&cell| self.types[cell]).collect();
        let mut on_entry: keelback_ir::Values =
            cells.iter().map(|&cell| self.value(cell)).collect();
        if let Kind::Loop(_) | Kind::For(_) = inst.kind {
            inst.args.extend(std::mem::replace(&mut on_entry, out.body.new_values(types.clone())));
            out.body[first].params.extend_from_slice(&on_entry);
        }
        for inner in inst.kind.regions() {
            self.assign(&cells, &on_entry);
            self.region(out.body, inner);
        }
        let results = out.body.new_values(types);
        self.assign(&cells, &results);
        inst.results.extend(results);
    }

    fn value(&self, cell: usize) -> Value {
        self.current[cell].expect("a slot is defined before it is used")
    }

    fn assign(&mut self, cells: &[usize], values: &[Value]) {
        cells.iter().zip(values).for_each(|(&cell, &value)| self.current[cell] = Some(value));
    }
}
