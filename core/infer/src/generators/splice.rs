//! Runs a loop over a generator as the generator's own body, with the loop's at each `yield`.
//!
//! The loop's carried values are threaded through every construct that holds a `yield`. Nothing
//! else can see the generator, so no state has to outlast the loop.

use keelback_ir::{Copier, Region, Site, Value, Values};
use keelback_types::typed::{Body, Builder, Kind, Op, SiteData};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Consumer, find_yielding};
use crate::compilation::Instance;
use crate::frame::Frame;

/// How many instructions the copies of a loop's body may take.
const MAX_COPIED: usize = 2000;

impl Frame<'_, '_> {
    pub(super) fn can_splice(&self, generator: &Instance, consumer: &Consumer) -> bool {
        let Some(body) = self.compilation.finished_body(generator.id) else { return false };
        let mut yielding = FxHashSet::default();
        find_yielding(body, body.entry, &mut yielding);
        // The generator's handlers must not see what the loop raises.
        let (mut yields, mut is_guarded) = (0, false);
        body.walk(body.entry, &mut |inst| match inst.kind {
            Kind::Op(Op::Yield) => yields += 1,
            Kind::Try(guarded, _) => is_guarded |= yielding.contains(&guarded),
            _ => {}
        });
        let can_copy =
            || consumer.can_be_copied && yields * self.body.size(consumer.region) <= MAX_COPIED;
        !is_guarded && (yields == 1 || can_copy())
    }

    pub(super) fn splice(
        &mut self,
        generator: &Instance,
        arguments: &[Value],
        consumer: &Consumer,
        initial: &[Value],
    ) -> Values {
        let (region, here) = (self.body.new_region([]), self.site());
        let source = self.compilation.finished_body(generator.id).expect("it can be spliced");
        let mut copier = Copier::new(Some(source));
        copier.values.extend(source.params().iter().copied().zip(arguments.iter().copied()));
        copier.regions.insert(source.entry, region);
        copier.contents(&mut self.body, source.entry, region);

        let (sites, mut moved) = (&mut self.compilation.interface.sites, FxHashMap::default());
        self.body.walk_mut(region, &mut |inst| {
            inst.site =
                *moved.entry(inst.site).or_insert_with(|| called_from(sites, inst.site, here));
            if inst.kind == Kind::Exit(region) {
                inst.args.clear();
            }
        });

        let mut yielding = FxHashSet::from_iter([region]);
        find_yielding(&self.body, region, &mut yielding);
        Threader { body: &mut self.body, consumer, yielding }.thread(region, initial.into());
        self.push(Kind::Block(region), &[], consumer.types.clone())
    }
}

fn called_from(
    sites: &mut cranelift_entity::PrimaryMap<Site, Option<SiteData>>,
    site: Site,
    call: Site,
) -> Site {
    let Some(data) = sites[site].clone() else { return call };
    let caller = called_from(sites, data.caller, call);
    sites.push(Some(SiteData { caller, ..data }))
}

struct Threader<'a> {
    body: &'a mut Body,
    consumer: &'a Consumer,
    yielding: FxHashSet<Region>,
}

impl Threader<'_> {
    fn thread(&mut self, region: Region, mut carried: Values) {
        for mut inst in std::mem::take(&mut self.body[region].insts) {
            match inst.kind {
                Kind::Op(Op::Yield) => {
                    let copy = match self.consumer.can_be_copied {
                        true => Copier::new(None).region(self.body, self.consumer.region),
                        false => self.consumer.region,
                    };
                    let mut builder = Builder::new(self.body, region, inst.site);
                    carried = self.consumer.run(&mut builder, copy, inst.args[0], &carried);
                    continue;
                }
                Kind::Exit(target) | Kind::Repeat(target) if self.yielding.contains(&target) => {
                    inst.args.extend_from_slice(&carried);
                }
                Kind::Loop(inner) | Kind::For(inner) if self.yielding.contains(&inner) => {
                    inst.args.extend_from_slice(&carried);
                    let params = self.new_carried();
                    self.body[inner].params.extend_from_slice(&params);
                    self.thread(inner, params);
                }
                _ => inst.kind.regions().for_each(|inner| self.thread(inner, carried.clone())),
            }
            if inst.kind.regions().any(|inner| self.yielding.contains(&inner)) {
                carried = self.new_carried();
                inst.results.extend_from_slice(&carried);
            }
            self.body[region].insts.push(inst);
        }
    }

    fn new_carried(&mut self) -> Values {
        self.body.new_values(self.consumer.types.iter().cloned())
    }
}
