//! The bools that are known where the simplifier stands: constants, and the conditions of the
//! branches that led there. This is how a loop under `IsDense` loses its broadcasting.

use cranelift_entity::SecondaryMap;
use keelback_ir::Value;
use rustc_hash::FxHashMap;

type Fact = (Value, bool);

/// How many consequences of one condition are followed, so that a branch costs constant time.
const CONSEQUENCES: usize = 512;

#[derive(Default)]
pub struct Facts {
    truths: SecondaryMap<Value, Option<bool>>,
    assumed: Vec<Value>,
    consequences: FxHashMap<Fact, [Fact; 2]>,
}

impl Facts {
    pub fn truth(&self, value: Value) -> Option<bool> {
        self.truths[value]
    }

    pub fn constant(&mut self, value: Value, truth: bool) {
        self.truths[value] = Some(truth);
    }

    /// Records what follows wherever `value` turns out to be `truth`.
    pub fn implies(&mut self, value: Value, truth: bool, consequences: [Fact; 2]) {
        self.consequences.insert((value, truth), consequences);
    }

    pub fn assume(&mut self, value: Value, truth: bool) {
        let (mut pending, limit) = (vec![(value, truth)], self.assumed.len() + CONSEQUENCES);
        while let Some(fact @ (value, truth)) = pending.pop() {
            if self.truths[value].is_none() && self.assumed.len() < limit {
                self.truths[value] = Some(truth);
                self.assumed.push(value);
                pending.extend(self.consequences.get(&fact).into_iter().flatten());
            }
        }
    }

    pub fn mark(&self) -> usize {
        self.assumed.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        for value in self.assumed.drain(mark..) {
            self.truths[value] = None;
        }
    }
}
