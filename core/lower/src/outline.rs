//! A body as one list of instructions, each construct before its contents.
//!
//! Control only goes back to an earlier position by repeating a loop, so analyses can speak of
//! intervals of positions rather than of paths.

use std::iter::successors;

use cranelift_entity::SecondaryMap;
use keelback_ir::{Body, Inst, Kind, Operation, Region};

pub type Position = usize;

pub struct Outline<'a, O> {
    /// Each instruction, with the region that holds it.
    pub insts: Vec<(&'a Inst<O>, Region)>,
    pub spans: SecondaryMap<Region, Span>,
}

#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: Position,
    pub end: Position,
    /// Where the construct that owns the region is. Zero for the entry.
    pub construct: Position,
    /// The position that follows all of that construct's regions.
    pub after: Position,
    pub parent: Option<Region>,
    /// How many regions enclose it.
    pub depth: u32,
    pub is_loop: bool,
    /// Whether it is the first region of a `Try`.
    pub is_guarded: bool,
}

impl Span {
    pub fn contains(&self, position: Position) -> bool {
        (self.start..self.end).contains(&position)
    }
}

impl<'a, O: Operation> Outline<'a, O> {
    pub fn of(body: &'a Body<O>) -> Self {
        let insts = Vec::with_capacity(body.values.len());
        let mut outline = Self { insts, spans: SecondaryMap::with_capacity(body.regions.len()) };
        outline.add(body, body.entry, Span::default());
        outline.spans[body.entry].after = outline.insts.len();
        outline
    }

    fn add(&mut self, body: &'a Body<O>, region: Region, span: Span) {
        let start = self.insts.len();
        for inst in &body[region].insts {
            let construct = self.insts.len();
            self.insts.push((inst, region));
            for inner in inst.kind.regions() {
                let is_loop = matches!(inst.kind, Kind::Loop(_) | Kind::For(_));
                let is_guarded = matches!(inst.kind, Kind::Try(first, _) if first == inner);
                let (parent, depth) = (Some(region), span.depth + 1);
                self.add(
                    body,
                    inner,
                    Span { construct, parent, depth, is_loop, is_guarded, ..span },
                );
            }
            for inner in inst.kind.regions() {
                self.spans[inner].after = self.insts.len();
            }
        }
        self.spans[region] = Span { start, end: self.insts.len(), ..span };
    }

    /// The region and those around it, innermost first.
    pub fn outward(&self, region: Region) -> impl Iterator<Item = Region> {
        successors(Some(region), |&inner| self.spans[inner].parent)
    }

    /// The regions that hold `inside` but not `outside`, innermost first.
    pub fn between(&self, inside: Position, outside: Position) -> impl Iterator<Item = Region> {
        let regions = self.outward(self.insts[inside].1);
        regions.take_while(move |&region| !self.spans[region].contains(outside))
    }

    /// The end of the interval in which something made at `made` is needed by its use at `used`:
    /// a use in a loop needs it throughout.
    pub fn needed_until(&self, made: Position, used: Position) -> Position {
        let spans = self.between(used, made).map(|region| self.spans[region]);
        spans.filter(|span| span.is_loop).last().map_or(used + 1, |span| span.end)
    }

    /// The construct that owns a region other than the entry.
    pub fn owner(&self, region: Region) -> &'a Inst<O> {
        self.insts[self.spans[region].construct].0
    }
}
