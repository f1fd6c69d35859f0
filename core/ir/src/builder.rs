//! Appending instructions to a body.

use crate::{Body, Inst, Kind, Operation, Region, Site, Value, Values};

pub struct Builder<'a, O: Operation> {
    pub body: &'a mut Body<O>,
    /// Instructions go at the end of this region.
    pub region: Region,
    pub site: Site,
}

impl<'a, O: Operation> Builder<'a, O> {
    pub fn new(body: &'a mut Body<O>, region: Region, site: Site) -> Self {
        Self { body, region, site }
    }

    /// A builder for another region, at the same site.
    pub fn at(&mut self, region: Region) -> Builder<'_, O> {
        Builder::new(self.body, region, self.site)
    }

    pub fn push(
        &mut self,
        kind: Kind<O>,
        args: &[Value],
        results: impl IntoIterator<Item = O::Type>,
    ) -> Values {
        let results = self.body.new_values(results);
        let inst = Inst { kind, args: args.into(), results: results.clone(), site: self.site };
        self.body[self.region].insts.push(inst);
        results
    }

    /// An operation with one result.
    pub fn value(&mut self, op: O, args: &[Value], ty: O::Type) -> Value {
        self.push(Kind::Op(op), args, [ty])[0]
    }

    /// An operation with no result.
    pub fn effect(&mut self, op: O, args: &[Value]) {
        self.push(Kind::Op(op), args, []);
    }

    /// Leaves the construct that owns the current region.
    pub fn finish(&mut self, results: &[Value]) {
        self.push(Kind::Exit(self.region), results, []);
    }

    /// Runs what `then` builds if `condition` holds, which is rare. `then` ends its region.
    pub fn if_rare(&mut self, condition: Value, then: impl FnOnce(&mut Builder<'_, O>)) {
        let (taken, skipped) = (self.body.new_region([]), self.body.new_region([]));
        self.body[taken].cold = true;
        then(&mut self.at(taken));
        self.at(skipped).finish(&[]);
        self.push(Kind::If(taken, skipped), &[condition], []);
    }
}
