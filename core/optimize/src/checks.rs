//! Which checks are still made on each iteration of a loop.

use keelback_ir::low::{Body, ErrorId, Kind, Module, Op};
use keelback_ir::{Region, Site};

/// The errors that hot loops may raise. A loop in a cold region is the fallback for one that was
/// checked ahead, so it does not count.
pub fn in_loops(module: &Module) -> Vec<(Site, ErrorId)> {
    let mut found = Vec::new();
    for function in module.functions.values() {
        visit(&function.body, function.body.entry, Place::default(), &mut found);
    }
    found
}

#[derive(Clone, Copy, Default)]
struct Place {
    is_looped: bool,
    is_cold: bool,
}

fn visit(body: &Body, region: Region, mut place: Place, found: &mut Vec<(Site, ErrorId)>) {
    place.is_cold |= body[region].cold;
    for inst in &body[region].insts {
        match inst.kind {
            Kind::Op(Op::Raise(error)) if place.is_looped => found.push((inst.site, error)),
            Kind::For(_) | Kind::Loop(_) if place.is_cold => {}
            Kind::For(inner) | Kind::Loop(inner) => {
                visit(body, inner, Place { is_looped: true, ..place }, found);
            }
            _ => inst.kind.regions().for_each(|inner| visit(body, inner, place, found)),
        }
    }
}
