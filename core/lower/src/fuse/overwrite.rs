//! Keeps `h = f(a); h += g(b)` one expression.
//!
//! Until a map is used for something other than reading, its value is the only way to reach its
//! elements. So overwriting all of them is the same as giving that value's later uses another map.
//! The overwrite must be in the map's own region, so that it is on every path to those uses.

use cranelift_entity::SecondaryMap;
use keelback_ir::{FuncId, Region, Value};
use keelback_types::typed::{Body, Inst, Kind, Op};

use super::is_lazy_use;
use crate::Functions;
use crate::simplify::{Flow, Rewrite, Simplifier};
use crate::sites::Sites;

/// Removes each `Overwrite` from a function, by renaming its target or by inlining its store.
pub fn resolve(functions: &mut Functions, id: FuncId, sites: &mut Sites) {
    let body = &mut functions[id].body;
    Renamer::default().region(body, body.entry);
    functions[id].body = Simplifier::run(&functions[id].body, &mut Stores(functions), sites);
}

#[derive(Default)]
struct Renamer {
    /// The region of each map that has only been read so far.
    private: SecondaryMap<Value, Option<Region>>,
    /// The map that each value now stands for.
    current: SecondaryMap<Value, Option<Value>>,
}

impl Renamer {
    fn region(&mut self, body: &mut Body, region: Region) {
        let mut insts = std::mem::take(&mut body[region].insts);
        insts.retain_mut(|inst| self.inst(body, inst, region));
        body[region].insts = insts;
    }

    /// Whether the instruction stays.
    fn inst(&mut self, body: &mut Body, inst: &mut Inst, region: Region) -> bool {
        inst.args.iter_mut().for_each(|arg| *arg = self.latest(*arg));
        if let (Kind::Op(Op::Overwrite { .. }), &[target, source]) = (&inst.kind, &inst.args[..])
            && [self.private[target], self.private[source]] == [Some(region); 2]
            && body.ty(target) == body.ty(source)
        {
            self.current[target] = Some(source);
            return false;
        }
        for (place, &arg) in inst.args.iter().enumerate() {
            if !is_lazy_use(&inst.kind, place) {
                self.private[arg] = None;
            }
        }
        if let Kind::Op(Op::Map { .. }) = inst.kind {
            self.private[inst.results[0]] = Some(region);
        }
        inst.kind.regions().for_each(|inner| self.region(body, inner));
        true
    }

    fn latest(&mut self, value: Value) -> Value {
        let latest = std::iter::successors(self.current[value], |&next| self.current[next]).last();
        self.current[value] = latest;
        latest.unwrap_or(value)
    }
}

struct Stores<'a>(&'a Functions);

impl Rewrite for Stores<'_> {
    fn rewrite(
        &mut self,
        out: &mut Simplifier,
        source: &Body,
        inst: &Inst,
        args: &[Value],
    ) -> Flow {
        match inst.kind {
            Kind::Op(Op::Overwrite { store }) => out.inline(&self.0[store].body, args, self),
            _ => out.copy(source, inst, args),
        }
    }
}
