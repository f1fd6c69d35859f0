//! What each region does, nested regions included, from one bottom-up walk.

use std::ops::Index;

use cranelift_entity::SecondaryMap;
use keelback_ir::Region;
use keelback_ir::low::{Body, Kind};

use super::Kinds;

#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// Instructions.
    pub size: usize,
    /// Loops, at any depth.
    pub loops: usize,
    /// How deep those loops nest.
    pub height: usize,
    /// What it may write on a path that does not end in failure.
    pub writes: Kinds,
    /// How many `Exit`s name it.
    pub exits: usize,
    /// How many `Repeat`s name it.
    pub repeats: usize,
    /// Whether it jumps to a region around it.
    pub escapes: bool,
    /// Whether every path through it fails.
    pub doomed: bool,
    depth: usize,
}

pub struct Summaries(SecondaryMap<Region, Summary>);

impl Summaries {
    pub fn of(body: &Body) -> Self {
        let mut summaries = Self(SecondaryMap::with_capacity(body.regions.len()));
        summaries.visit(body, body.entry, 0);
        summaries
    }

    /// Gives the depth of the outermost region that anything in this one jumps to.
    fn visit(&mut self, body: &Body, region: Region, depth: usize) -> usize {
        let mut total = Summary { size: body[region].insts.len(), depth, ..Summary::default() };
        let mut outermost = usize::MAX;
        self.0[region].depth = depth;
        for inst in &body[region].insts {
            total.writes |= Kinds::written_by(&inst.kind);
            if let Kind::Exit(target) | Kind::Repeat(target) = inst.kind {
                let target = &mut self.0[target];
                *if matches!(inst.kind, Kind::Exit(_)) {
                    &mut target.exits
                } else {
                    &mut target.repeats
                } += 1;
                outermost = outermost.min(target.depth);
            }
            let is_loop = usize::from(matches!(inst.kind, Kind::Loop(_) | Kind::For(_)));
            for inner in inst.kind.regions() {
                outermost = outermost.min(self.visit(body, inner, depth + 1));
                let inner = &self.0[inner];
                total.size += inner.size;
                total.loops += inner.loops + is_loop;
                total.height = total.height.max(inner.height + is_loop);
                total.writes |= if inner.doomed { Kinds::NONE } else { inner.writes };
            }
        }
        let Summary { exits, repeats, .. } = self.0[region];
        let (escapes, doomed) = (outermost < depth, outermost > depth);
        self.0[region] = Summary { exits, repeats, escapes, doomed, ..total };
        outermost
    }
}

impl Index<Region> for Summaries {
    type Output = Summary;

    fn index(&self, region: Region) -> &Summary {
        &self.0[region]
    }
}
