//! Copying code with fresh values and regions, for inlining and for loop transformations.

use rustc_hash::FxHashMap;

use crate::{Body, Inst, Operation, Region, Value, Values};

/// Copies from another body, or within one if `source` is `None`.
pub struct Copier<'a, O: Operation> {
    source: Option<&'a Body<O>>,
    /// The copy of each value. Within one body, a value that is missing here stands for itself.
    pub values: FxHashMap<Value, Value>,
    /// The copy of each region. A region that is missing here stands for itself.
    pub regions: FxHashMap<Region, Region>,
}

impl<'a, O: Operation> Copier<'a, O> {
    pub fn new(source: Option<&'a Body<O>>) -> Self {
        Self { source, values: FxHashMap::default(), regions: FxHashMap::default() }
    }

    /// A copy of `inst` and its regions, for the caller to place in `target`.
    pub fn inst(&mut self, target: &mut Body<O>, inst: &Inst<O>) -> Inst<O> {
        let args = inst.args.iter().map(|&arg| self.value(target, arg)).collect();
        for region in inst.kind.regions() {
            self.region(target, region);
        }
        let kind = inst.kind.map(|old| self.regions.get(&old).copied().unwrap_or(old), O::clone);
        Inst { kind, args, results: self.define(target, &inst.results), site: inst.site }
    }

    pub fn region(&mut self, target: &mut Body<O>, region: Region) -> Region {
        let copy = target.new_region([]);
        self.regions.insert(region, copy);
        let original = &self.source.unwrap_or(target)[region];
        let (params, cold) = (original.params.clone(), original.cold);
        target[copy].cold = cold;
        target[copy].params = self.define(target, &params);
        self.contents(target, region, copy);
        copy
    }

    /// Appends a copy of `region`'s instructions to `into`. The caller maps its parameters.
    pub fn contents(&mut self, target: &mut Body<O>, region: Region, into: Region) {
        for index in 0..self.source.unwrap_or(target)[region].insts.len() {
            let original = self.source.unwrap_or(target)[region].insts[index].clone();
            let copy = self.inst(target, &original);
            target[into].insts.push(copy);
        }
    }

    pub fn value(&mut self, target: &mut Body<O>, value: Value) -> Value {
        match (self.values.get(&value), self.source) {
            (Some(&copy), _) => copy,
            (None, None) => value,
            // Only a static value has no definition to have been copied.
            (None, Some(_)) => self.define(target, &[value])[0],
        }
    }

    fn define(&mut self, target: &mut Body<O>, values: &[Value]) -> Values {
        let mut copy_of = |value| {
            let copy = target.new_value(self.source.unwrap_or(target).ty(value).clone());
            self.values.insert(value, copy);
            copy
        };
        values.iter().map(|&value| copy_of(value)).collect()
    }
}
